"""A dense layer as one two-dimensional matrix product."""

import keras
from keras import ops

from qanet_tf.layers.tensors import Tensor


class Linear(keras.Layer):
    """x·W + b over the last axis.

    Keras's Dense multiplies [B, T, D] as a batch, so its gradient is B matrices and their sum. Flat rows need one.
    """

    def __init__(self, width: int, *, bias: bool = True, name: str) -> None:
        super().__init__(name=name)
        self.width, self.has_bias = width, bias

    def build(self, shape: tuple[int, ...]) -> None:
        self.kernel = self.add_weight(shape=(shape[-1], self.width), initializer="glorot_uniform", name="kernel")
        if self.has_bias:
            self.bias = self.add_weight(shape=(self.width,), initializer="zeros", name="bias")

    def call(self, x: Tensor) -> Tensor:
        y = ops.matmul(ops.reshape(x, (-1, x.shape[-1])), self.kernel)
        return ops.reshape(y + self.bias if self.has_bias else y, (*ops.shape(x)[:-1], self.width))
