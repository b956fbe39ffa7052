"""Depthwise-separable convolution."""

import os

import keras
from keras import ops

from qanet_tf.layers.linear import Linear
from qanet_tf.layers.tensors import Tensor, zero_padding


class SeparableConv(keras.Layer):
    """Each channel filtered along the text by itself, then a pointwise layer and a ReLU."""

    def __init__(self, width: int, kernel: int, *, name: str) -> None:
        super().__init__(name=name)
        self.kernel, self.pointwise = kernel, Linear(width, name="pointwise")

    def build(self, x_shape: tuple[int, ...]) -> None:
        start = keras.initializers.RandomNormal(stddev=self.kernel**-0.5)
        self.depthwise = self.add_weight(shape=(self.kernel, x_shape[-1], 1), initializer=start, name="depthwise")

    def call(self, x: Tensor, real: Tensor) -> Tensor:
        # Zero the padding first: a convolution would otherwise leak it into the last real tokens.
        x = zero_padding(x, real)
        if os.environ.get("SHIFT", "0") == "0":
            return ops.relu(self.pointwise(ops.depthwise_conv(x, self.depthwise, padding="same")))
        kernel, length = self.depthwise.shape[0], ops.shape(x)[1]
        padded = ops.pad(x, ((0, 0), ((kernel - 1) // 2, kernel // 2), (0, 0)))
        taps = ops.unstack(ops.squeeze(self.depthwise, -1))
        return ops.relu(self.pointwise(sum(padded[:, at : at + length] * tap for at, tap in enumerate(taps))))
