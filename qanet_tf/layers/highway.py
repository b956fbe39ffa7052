"""A highway layer (Srivastava et al. 2015)."""

from keras import ops

from qanet_tf.layers.base import Layer, serializable
from qanet_tf.layers.linear import built_linear
from qanet_tf.layers.tensors import Shape, Tensor


@serializable
class Highway(Layer):
    """g·relu(Wx) + (1 − g)·x, where g = σ(Ux)."""

    def build(self, x_shape: Shape) -> None:
        width = x_shape[-1]
        self.gate, self.transform = (built_linear(self, name, width, width) for name in ("gate", "transform"))

    def call(self, x: Tensor) -> Tensor:
        return x + ops.sigmoid(self.gate(x)) * (ops.relu(self.transform(x)) - x)
