"""Multi-head attention from the context to the question."""

from typing import Any

from keras import ops

from qanet_tf.layers.base import Layer, serializable
from qanet_tf.layers.linear import built_linear
from qanet_tf.layers.tensors import Shape, Tensor, head_width, masked_softmax, merge_heads, pairwise, split_heads


@serializable
class QuestionAttention(Layer):
    """[B, C, D], times `scale`. It lets a block look at the question again, whose few tokens make heads cheap."""

    def __init__(self, heads: int = 4, *, scale: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.heads, self.scale = heads, scale

    def build(self, context_shape: Shape, question_shape: Shape) -> None:
        width = context_shape[-1]
        self.queries = built_linear(self, "queries", width, width, scale=head_width(width, self.heads) ** -0.5)
        self.keys = built_linear(self, "keys", question_shape[-1], width, use_bias=False)
        self.values = built_linear(self, "values", question_shape[-1], width, use_bias=False)
        self.merge = built_linear(self, "merge", width, width, scale=self.scale)

    def call(self, context: Tensor, question: Tensor, question_mask: Tensor = None) -> Tensor:
        parts = self.queries(context), self.keys(question), self.values(question)
        queries, keys, values = (split_heads(part, self.heads) for part in parts)
        weights = masked_softmax(pairwise(queries, keys), question_mask)  # [B, H, C, Q]
        return self.merge(merge_heads(ops.matmul(weights, values)))
