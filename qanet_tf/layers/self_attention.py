"""Multi-head self-attention."""

import keras
import numpy as np
from keras import ops

from qanet_tf.layers.linear import Linear
from qanet_tf.layers.tensors import Tensor, masked_softmax, merge_heads, pairwise, split_heads


class SelfAttention(keras.Layer):
    """Scaled dot-product attention. With `distance_penalty`, head h also loses exp(log_slope[h]) per token apart."""

    def __init__(self, width: int, heads: int, *, distance_penalty: bool, name: str) -> None:
        super().__init__(name=name)
        self.heads, self.distance_penalty = heads, distance_penalty
        self.queries = Linear(width, bias=False, name="queries")
        self.keys = Linear(width, bias=False, name="keys")
        self.values = Linear(width, bias=False, name="values")
        self.merge = Linear(width, name="merge")

    def build(self, x_shape: tuple[int, ...]) -> None:
        if self.distance_penalty:
            # From a head that sees a phrase to one that sees a paragraph.
            slopes = np.linspace(-1, -5, self.heads + 2)[1:-1].reshape(-1, 1, 1)
            start = keras.initializers.Constant(slopes)
            self.log_slope = self.add_weight(shape=slopes.shape, initializer=start, name="log_slope")

    def call(self, x: Tensor, real: Tensor) -> Tensor:
        queries, keys, values = (split_heads(part(x), self.heads) for part in (self.queries, self.keys, self.values))
        scores = pairwise(queries * queries.shape[-1] ** -0.5, keys)  # [B, H, T, T]
        if self.distance_penalty:
            places = ops.arange(ops.shape(x)[1], dtype="int32")
            distance = ops.abs(ops.expand_dims(places, 0) - ops.expand_dims(places, 1))
            scores -= ops.exp(self.log_slope) * ops.cast(distance, scores.dtype)
        return self.merge(merge_heads(ops.matmul(masked_softmax(scores, real), values)))
