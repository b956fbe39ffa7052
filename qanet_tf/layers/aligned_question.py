"""DrQA's aligned question embedding: a soft version of "this word is in the question"."""

from keras import ops

from qanet_tf.layers.base import Composite
from qanet_tf.layers.linear import Linear
from qanet_tf.layers.tensors import Tensor, masked_softmax, pairwise


class AlignedQuestion(Composite):
    """For each context token, the question's word vectors weighted by their likeness to its own, projected."""

    def __init__(self, width: int, *, name: str) -> None:
        super().__init__(name=name)
        self.project = Linear(width, bias=False, name="project")

    def call(self, context: Tensor, question: Tensor, question_real: Tensor) -> Tensor:
        likeness = pairwise(context, question * question.shape[-1] ** -0.5)  # [B, C, Q]
        return ops.matmul(masked_softmax(likeness, question_real), self.project(question))
