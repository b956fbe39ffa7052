"""Multi-head attention from the context to the question."""

from keras import ops

from qanet_tf.layers.base import Composite
from qanet_tf.layers.linear import Linear
from qanet_tf.layers.tensors import Tensor, masked_softmax, merge_heads, pairwise, split_heads


class QuestionAttention(Composite):
    """Lets a block look at the question again. It has few tokens, so heads cost next to nothing."""

    def __init__(self, width: int, heads: int, *, scale: float, name: str) -> None:
        super().__init__(name=name)
        self.heads = heads
        self.queries = Linear(width, scale=(width // heads) ** -0.5, name="queries")
        self.keys, self.values = Linear(width, bias=False, name="keys"), Linear(width, bias=False, name="values")
        self.merge = Linear(width, scale=scale, name="merge")

    def call(self, x: Tensor, question: Tensor, question_real: Tensor) -> Tensor:
        parts = self.queries(x), self.keys(question), self.values(question)
        queries, keys, values = (split_heads(part, self.heads) for part in parts)
        weights = masked_softmax(pairwise(queries, keys), question_real)  # [B, H, C, Q]
        return self.merge(merge_heads(ops.matmul(weights, values)))
