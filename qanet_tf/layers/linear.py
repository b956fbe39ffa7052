"""A dense layer as one two-dimensional matrix product."""

from typing import Any

import keras
from keras import ops

from qanet_tf.layers.tensors import Tensor


def linear(x: Tensor, kernel: Tensor, bias: Tensor = None) -> Tensor:
    """x·kernel + bias over the last axis.

    Keras's Dense multiplies [B, T, D] as a batch, so its gradient is B matrices and their sum. Flat rows need one.
    """
    if len(x.shape) == 2:
        return ops.matmul(x, kernel) if bias is None else ops.matmul(x, kernel) + bias
    y = ops.matmul(ops.reshape(x, (-1, x.shape[-1])), kernel)
    return ops.reshape(y if bias is None else y + bias, (*ops.shape(x)[:-1], kernel.shape[-1]))


class Linear(keras.Layer):
    """scale·(x·W + b). The scale multiplies the weights, which are far fewer than the outputs."""

    def __init__(
        self, width: int, *, bias: bool = True, scale: float = 1.0, start: Any = "glorot_uniform", name: str
    ) -> None:
        super().__init__(name=name)
        self.width, self.has_bias, self.scale, self.start = width, bias, scale, start

    def build(self, shape: tuple[int, ...]) -> None:
        self.kernel = self.add_weight(shape=(shape[-1], self.width), initializer=self.start, name="kernel")
        if self.has_bias:
            self.bias = self.add_weight(shape=(self.width,), initializer="zeros", name="bias")

    def call(self, x: Tensor) -> Tensor:
        weights = (self.kernel, self.bias) if self.has_bias else (self.kernel,)
        return linear(x, *(weight if self.scale == 1 else weight * self.scale for weight in weights))
