"""DrQA's aligned question embedding (Chen et al. 2017): a soft version of "this word is in the question"."""

from keras import ops

from qanet_tf.layers.base import Layer, serializable
from qanet_tf.layers.linear import built_linear
from qanet_tf.layers.tensors import Shape, Tensor, masked_softmax, pairwise


@serializable
class AlignedQuestion(Layer):
    """softmax(C·Qᵀ / √D)·Q·W: for each context token, the question's word vectors weighted by likeness to its own."""

    def build(self, context_shape: Shape) -> None:
        self.project = built_linear(self, "project", context_shape[-1], context_shape[-1], use_bias=False)

    def call(self, context: Tensor, question: Tensor, question_mask: Tensor = None) -> Tensor:
        likeness = pairwise(context, question * question.shape[-1] ** -0.5)  # [B, C, Q]
        return ops.matmul(masked_softmax(likeness, question_mask), self.project(question))  # [B, C, D]
