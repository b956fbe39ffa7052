"""Depthwise-separable convolution."""

import keras
from keras import ops

from qanet_tf.layers.linear import Linear
from qanet_tf.layers.tensors import Tensor


class SeparableConv(keras.Layer):
    """Each channel filtered along the text by itself, then a pointwise layer and a ReLU.

    Its input must be zero on padding, which it would otherwise leak into the last real tokens.
    """

    def __init__(self, width: int, kernel: int, *, scale: float, name: str) -> None:
        super().__init__(name=name)
        self.kernel, self.pointwise = kernel, Linear(width, scale=scale, name="pointwise")

    def build(self, x_shape: tuple[int, ...]) -> None:
        start = keras.initializers.RandomNormal(stddev=self.kernel**-0.5)
        self.depthwise = self.add_weight(shape=(self.kernel, 1, x_shape[-1], 1), initializer=start, name="depthwise")

    def call(self, x: Tensor, real: Tensor) -> Tensor:
        # As an image of T × 1. For 1 × T, which Keras would choose, oneDNN takes three times as long over the gradient.
        filtered = ops.depthwise_conv(ops.expand_dims(x, 2), self.depthwise, padding="same")
        return ops.relu(self.pointwise(ops.squeeze(filtered, 2)))
