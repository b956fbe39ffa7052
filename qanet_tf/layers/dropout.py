"""Dropout that draws few random numbers."""

from typing import Any

import keras
from keras import ops

from qanet_tf.layers.base import Layer, serializable
from qanet_tf.layers.tensors import Tensor

KEYED_MASKS = 256


@serializable
class SharedDropout(Layer):
    """Drops each element with probability `rate`, and the whole tensor with probability `skip`.

    The rows of [B, T, D] share one [T, D] mask. Each example still meets ordinary dropout, for 1/B of the random
    numbers, which on a CPU cost more than the layer's matrix product. The rows of [W, D] can pick their masks by
    their `keys` [W]. Either way, an example meets the same masks however its batch is divided among cores or devices.
    """

    def __init__(self, rate: float = 0.1, *, skip: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if not (0 <= rate < 1 and 0 <= skip < 1):
            raise ValueError(f"rate={rate}, skip={skip}: a probability of dropping must be at least 0 and below 1.")
        self.rate, self.skip = rate, skip
        if rate or skip:
            self.seed = keras.random.SeedGenerator()

    def call(self, x: Tensor, keys: Tensor = None, training: bool = False) -> Tensor:
        if not training or not (self.rate or self.skip):
            return x
        shape = ops.shape(x)[1:] if keys is None else (KEYED_MASKS, x.shape[-1])
        kept = keras.random.uniform(shape, dtype="float32", seed=self.seed) >= self.rate
        if self.skip:
            kept &= keras.random.uniform((), dtype="float32", seed=self.seed) >= self.skip
        factors = ops.cast(kept, x.dtype) / ((1 - self.rate) * (1 - self.skip))
        return x * (factors if keys is None else ops.take(factors, keys % KEYED_MASKS, axis=0))
