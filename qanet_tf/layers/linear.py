"""A dense layer as one two-dimensional matrix product."""

from typing import Any

import keras
from keras import ops

from qanet_tf.layers.base import Layer, part_of, serializable
from qanet_tf.layers.tensors import FLAT_ROWS_SCOPE, Shape, Tensor


def linear(x: Tensor, kernel: Tensor, bias: Tensor = None) -> Tensor:
    """x·kernel + bias over the last axis.

    Keras's Dense multiplies [B, T, D] as a batch, so its gradient is B matrices and their sum. Flat rows need one.
    """
    if len(x.shape) == 2:
        return ops.matmul(x, kernel) if bias is None else ops.matmul(x, kernel) + bias
    with keras.name_scope(FLAT_ROWS_SCOPE):
        y = ops.matmul(ops.reshape(x, (-1, x.shape[-1])), kernel)
        return ops.reshape(y if bias is None else y + bias, (*ops.shape(x)[:-1], kernel.shape[-1]))


@serializable
class Linear(Layer):
    """scale·(x·W + b). The scale multiplies the weights, which are far fewer than the outputs."""

    def __init__(
        self,
        width: int,
        *,
        use_bias: bool = True,
        scale: float = 1.0,
        initializer: Any = "glorot_uniform",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.width, self.use_bias, self.scale, self.initializer = width, use_bias, scale, initializer

    def build(self, x_shape: Shape) -> None:
        self.kernel = self.add_weight(shape=(x_shape[-1], self.width), initializer=self.initializer, name="kernel")
        if self.use_bias:
            self.bias = self.add_weight(shape=(self.width,), initializer="zeros", name="bias")

    def call(self, x: Tensor) -> Tensor:
        weights = (self.kernel, self.bias) if self.use_bias else (self.kernel,)
        return linear(x, *(weight if self.scale == 1 else weight * self.scale for weight in weights))


def built_linear(parent: keras.Layer, name: str, inputs: int, outputs: int, **options: Any) -> Linear:
    """A Linear with its weights [inputs, outputs], for the `build` of the layer that holds it."""
    layer = Linear(outputs, **options, **part_of(parent, name))
    layer.build((None, inputs))
    return layer
