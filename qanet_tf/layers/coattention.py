"""The co-attention of the Dynamic Coattention Network (Xiong et al. 2017), without sentinels."""

from typing import Any

from keras import ops

from qanet_tf.layers.base import Layer, serializable
from qanet_tf.layers.linear import built_linear
from qanet_tf.layers.tensors import Shape, Tensor, masked_softmax, merge_heads, pairwise, split_heads


@serializable
class Coattention(Layer):
    """[S̄·Q', S̄·S̿ᵀ·C] as [B, C, 2D], where Q' = tanh(Q·W) and S = C·Q'ᵀ. Each head has its own part of the channels."""

    def __init__(self, heads: int = 1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.heads = heads

    def build(self, context_shape: Shape, question_shape: Shape) -> None:
        self.project = built_linear(self, "project", question_shape[-1], context_shape[-1])

    def call(
        self, context: Tensor, question: Tensor, context_mask: Tensor = None, question_mask: Tensor = None
    ) -> Tensor:
        c, q = split_heads(context, self.heads), split_heads(ops.tanh(self.project(question)), self.heads)
        affinity = pairwise(c, q)  # [B, H, C, Q]
        to_question = masked_softmax(affinity, question_mask)
        summaries = ops.matmul(masked_softmax(ops.swapaxes(affinity, 2, 3), context_mask), c)  # [B, H, Q, D/H]
        return ops.concatenate([merge_heads(ops.matmul(to_question, part)) for part in (q, summaries)], axis=-1)
