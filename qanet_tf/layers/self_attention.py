"""Multi-head self-attention."""

import keras
import numpy as np
from keras import ops

from qanet_tf.layers.linear import linear
from qanet_tf.layers.tensors import Tensor, masked_softmax, merge_heads, pairwise, split_heads


class SelfAttention(keras.Layer):
    """Scaled dot-product attention. With `distance_penalty`, head h also loses exp(log_slope[h]) per token apart."""

    def __init__(self, heads: int, *, distance_penalty: bool, scale: float, name: str) -> None:
        super().__init__(name=name)
        self.heads, self.distance_penalty, self.scale = heads, distance_penalty, scale

    def build(self, x_shape: tuple[int, ...]) -> None:
        width = x_shape[-1]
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
            start = keras.initializers.Constant(slopes)
            self.log_slope = self.add_weight(shape=slopes.shape, initializer=start, name="log_slope")

    def call(self, x: Tensor, real: Tensor) -> Tensor:
        temperature = (x.shape[-1] // self.heads) ** -0.5
        to_queries, query_bias = self.queries * temperature, self.query_bias * temperature
        merge, bias = self.merge * self.scale, self.bias * self.scale
        if self.heads == 1:
            # x·Wq·(x·Wk)ᵀ = x·(Wq·Wkᵀ)·xᵀ and A·x·Wv·Wo = A·x·(Wv·Wo): two of the four projections fold away.
            queries = linear(x, pairwise(to_queries, self.keys), ops.sum(self.keys * query_bias, axis=1))
            return linear(self._attend(queries, x, x, real), ops.matmul(self.values, merge), bias)
        parts = linear(x, to_queries, query_bias), linear(x, self.keys), linear(x, self.values)
        queries, keys, values = (split_heads(part, self.heads) for part in parts)
        return linear(merge_heads(self._attend(queries, keys, values, real)), merge, bias)

    def _attend(self, queries: Tensor, keys: Tensor, values: Tensor, real: Tensor) -> Tensor:
        scores = pairwise(queries, keys)  # [B, H, T, T], or [B, T, T] for one head
        if self.distance_penalty:
            places = ops.arange(ops.shape(real)[1], dtype="int32")
            nearness = -ops.abs(ops.expand_dims(places, 0) - ops.expand_dims(places, 1))
            scores += ops.exp(self.log_slope) * ops.cast(nearness, scores.dtype)
        return ops.matmul(masked_softmax(scores, real), values)
