"""Layer normalisation."""

import keras
from keras import ops

from qanet_tf.layers.tensors import Tensor

EPSILON = 1e-6


class LayerNorm(keras.Layer):
    def build(self, shape: tuple[int, ...]) -> None:
        self.scale = self.add_weight(shape=shape[-1:], initializer="ones", name="scale")
        self.bias = self.add_weight(shape=shape[-1:], initializer="zeros", name="bias")

    def call(self, x: Tensor) -> Tensor:
        wide = ops.cast(x, "float32")
        centred = wide - ops.mean(wide, axis=-1, keepdims=True)
        normal = centred * ops.rsqrt(ops.mean(ops.square(centred), axis=-1, keepdims=True) + EPSILON)
        return ops.cast(normal, x.dtype) * self.scale + self.bias
