"""Multi-head self-attention (Vaswani et al. 2017)."""

from typing import Any

import keras
import numpy as np
from keras import ops

from qanet_tf.layers.base import Layer, serializable
from qanet_tf.layers.linear import linear
from qanet_tf.layers.tensors import (
    Shape,
    Tensor,
    as_mask,
    head_width,
    masked_softmax,
    merge_heads,
    pairwise,
    split_heads,
    token_positions,
)


@serializable
class SelfAttention(Layer):
    """[B, T, D] → [B, T, D]: softmax(Q·Kᵀ / √(D/H))·V for each head, merged by a linear layer, times `scale`.

    With `distance_penalty`, the score of head h also loses exp(log_slope[h]) for each token of distance.
    """

    def __init__(self, heads: int = 8, *, distance_penalty: bool = False, scale: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.heads, self.distance_penalty, self.scale = heads, distance_penalty, scale

    def build(self, x_shape: Shape) -> None:
        width = x_shape[-1]
        self.temperature = head_width(width, self.heads) ** -0.5
        self.queries, self.keys, self.values, self.merge = (
            self.add_weight(shape=(width, width), initializer="glorot_uniform", name=name)
            for name in ("queries", "keys", "values", "merge")
        )
        # A bias on the keys cancels in the softmax, and one on the values is one on the output.
        self.query_bias, self.bias = (
            self.add_weight(shape=(width,), initializer="zeros", name=name) for name in ("query_bias", "bias")
        )
        if self.distance_penalty:
            # From a head that sees a phrase to one that sees a paragraph.
            slopes = np.linspace(-1, -5, self.heads + 2)[1:-1].reshape(-1, 1, 1)
            initializer = keras.initializers.Constant(slopes)
            self.log_slope = self.add_weight(shape=slopes.shape, initializer=initializer, name="log_slope")

    def call(self, x: Tensor, mask: Tensor = None) -> Tensor:
        mask = as_mask(mask, x)
        if self.heads == 1:
            return self._one_head_with_folded_projections(x, mask)
        queries = linear(x, self.queries * self.temperature, self.query_bias * self.temperature)
        parts = queries, linear(x, self.keys), linear(x, self.values)
        queries, keys, values = (split_heads(part, self.heads) for part in parts)
        attended = merge_heads(self._attend(queries, keys, values, mask))
        return linear(attended, self.merge * self.scale, self.bias * self.scale)

    def _one_head_with_folded_projections(self, x: Tensor, mask: Tensor) -> Tensor:
        """x·Wq·(x·Wk)ᵀ = x·(Wq·Wkᵀ)·xᵀ and A·x·Wv·Wo = A·x·(Wv·Wo): two of the four projections fold away."""
        to_queries, query_bias = self.queries * self.temperature, self.query_bias * self.temperature
        queries = linear(x, pairwise(to_queries, self.keys), ops.sum(self.keys * query_bias, axis=1))
        attended = self._attend(queries, x, x, mask)
        return linear(attended, ops.matmul(self.values, self.merge * self.scale), self.bias * self.scale)

    def _attend(self, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
        scores = pairwise(queries, keys)  # [B, H, T, T], or [B, T, T] for one head
        if self.distance_penalty:
            positions = token_positions(mask)
            nearness = -ops.abs(ops.expand_dims(positions, 0) - ops.expand_dims(positions, 1))
            scores += ops.exp(self.log_slope) * ops.cast(nearness, scores.dtype)
        return ops.matmul(masked_softmax(scores, mask), values)
