"""Dropout that draws few random numbers."""

import keras
from keras import ops

from qanet_tf.layers.tensors import Tensor


class Dropout(keras.Layer):
    """Drops each element with probability `rate`, and the whole tensor with probability `skip`.

    The rows of [B, T, D] share one [T, D] mask. Each example still meets ordinary dropout, for 1/B of the random
    numbers, which on a CPU cost more than the layer's matrix product.
    """

    def __init__(self, rate: float, *, skip: float = 0.0, name: str) -> None:
        super().__init__(name=name)
        self.rate, self.skip = rate, skip
        if rate or skip:
            self.seed = keras.random.SeedGenerator()

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        if not training or not (self.rate or self.skip):
            return x
        kept = keras.random.uniform(ops.shape(x)[-2:], dtype="float32", seed=self.seed) >= self.rate
        if self.skip:
            kept &= keras.random.uniform((), dtype="float32", seed=self.seed) >= self.skip
        return x * (ops.cast(kept, x.dtype) / ((1 - self.rate) * (1 - self.skip)))
