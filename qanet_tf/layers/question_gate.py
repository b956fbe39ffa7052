"""One summary of the question, which tells every context token what kind of answer is wanted."""

from keras import ops

from qanet_tf.layers.base import Composite
from qanet_tf.layers.linear import Linear
from qanet_tf.layers.tensors import Tensor, masked_softmax, pool


class QuestionGate(Composite):
    """x⊙2σ(Wp) + Up, where p is the question pooled by learned attention."""

    def __init__(self, width: int, *, name: str) -> None:
        super().__init__(name=name)
        self.score = Linear(1, bias=False, name="score")
        self.gate, self.shift = Linear(width, name="gate"), Linear(width, name="shift")

    def call(self, x: Tensor, question: Tensor, question_real: Tensor) -> Tensor:
        weights = masked_softmax(ops.squeeze(self.score(question), -1), question_real)  # [B, Q]
        pooled = ops.expand_dims(pool(question, weights), 1)  # [B, 1, D]
        return x * (2 * ops.sigmoid(self.gate(pooled))) + self.shift(pooled)
