"""Depthwise-separable convolution (Chollet 2017)."""

from typing import Any

import keras
from keras import ops

from qanet_tf.layers.base import Layer, serializable
from qanet_tf.layers.linear import built_linear
from qanet_tf.layers.tensors import Shape, Tensor, zero_padding


@serializable
class SeparableConv(Layer):
    """[B, T, any] → [B, T, width]: each channel filtered along the text by itself, then relu(scale·(x·W + b))."""

    def __init__(self, width: int = 128, kernel: int = 7, *, scale: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.width, self.kernel, self.scale = width, kernel, scale

    def build(self, x_shape: Shape) -> None:
        initializer = keras.initializers.RandomNormal(stddev=self.kernel**-0.5)
        shape = (self.kernel, 1, x_shape[-1], 1)
        self.depthwise = self.add_weight(shape=shape, initializer=initializer, name="depthwise")
        self.pointwise = built_linear(self, "pointwise", x_shape[-1], self.width, scale=self.scale)

    def call(self, x: Tensor, mask: Tensor = None) -> Tensor:
        # Zero the padding first: the convolution would otherwise leak it into the last real tokens.
        # As an image of T × 1. For 1 × T, which Keras would choose, oneDNN takes three times as long over the gradient.
        image = ops.expand_dims(zero_padding(x, mask), 2)
        filtered = ops.depthwise_conv(image, self.depthwise, padding="same", data_format="channels_last")
        return ops.relu(self.pointwise(ops.squeeze(filtered, 2)))
