"""One summary of the question, which tells every context token what kind of answer is wanted."""

from keras import ops

from qanet_tf.layers.base import Layer, serializable
from qanet_tf.layers.linear import built_linear
from qanet_tf.layers.tensors import Shape, Tensor, masked_softmax, pool


@serializable
class QuestionGate(Layer):
    """c⊙2σ(Wp) + Up as [B, C, D], where p is the question pooled by learned attention."""

    def build(self, context_shape: Shape, question_shape: Shape) -> None:
        self.score = built_linear(self, "score", question_shape[-1], 1, use_bias=False)
        self.gate = built_linear(self, "gate", question_shape[-1], context_shape[-1])
        self.shift = built_linear(self, "shift", question_shape[-1], context_shape[-1])

    def call(self, context: Tensor, question: Tensor, question_mask: Tensor = None) -> Tensor:
        weights = masked_softmax(ops.squeeze(self.score(question), -1), question_mask)  # [B, Q]
        pooled = ops.expand_dims(pool(question, weights), 1)  # [B, 1, D]
        return context * (2 * ops.sigmoid(self.gate(pooled))) + self.shift(pooled)
