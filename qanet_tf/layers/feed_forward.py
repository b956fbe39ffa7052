"""The feed-forward layer of an encoder block."""

from typing import Any

from keras import ops

from qanet_tf.layers.base import Layer, serializable
from qanet_tf.layers.linear import built_linear
from qanet_tf.layers.tensors import Shape, Tensor


@serializable
class FeedForward(Layer):
    """scale·(relu(x·W1 + b1)·W2 + b2), through `ratio` times the input's width and back."""

    def __init__(self, ratio: int = 1, *, scale: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.ratio, self.scale = ratio, scale

    def build(self, x_shape: Shape) -> None:
        width = x_shape[-1]
        self.up = built_linear(self, "up", width, self.ratio * width)
        self.down = built_linear(self, "down", self.ratio * width, width, scale=self.scale)

    def call(self, x: Tensor) -> Tensor:
        return self.down(ops.relu(self.up(x)))
