"""Dropout that draws few random numbers."""

import keras
from keras import ops

from qanet_tf.layers.tensors import Tensor

KEYED_MASKS = 256


class Dropout(keras.Layer):
    """Drops each element with probability `rate`, and the whole tensor with probability `skip`.

    The rows of [B, T, D] share one [T, D] mask. Each example still meets ordinary dropout, for 1/B of the random
    numbers, which on a CPU cost more than the layer's matrix product. The rows of [W, D] pick their masks by their
    `keys`. Either way, an example meets the same masks however its batch is divided among cores or devices.
    """

    def __init__(self, rate: float, *, skip: float = 0.0, name: str) -> None:
        super().__init__(name=name)
        self.rate, self.skip = rate, skip
        if rate or skip:
            self.seed = keras.random.SeedGenerator()

    def call(self, x: Tensor, keys: Tensor = None, training: bool = False) -> Tensor:
        if not training or not (self.rate or self.skip):
            return x
        rows = ops.shape(x)[1] if keys is None else KEYED_MASKS
        kept = keras.random.uniform((rows, x.shape[-1]), dtype="float32", seed=self.seed) >= self.rate
        if self.skip:
            kept &= keras.random.uniform((), dtype="float32", seed=self.seed) >= self.skip
        factors = ops.cast(kept, x.dtype) / ((1 - self.rate) * (1 - self.skip))
        return x * (factors if keys is None else ops.take(factors, keys % KEYED_MASKS, axis=0))
