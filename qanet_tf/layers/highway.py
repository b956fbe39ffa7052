"""A highway layer (Srivastava et al. 2015)."""

from keras import ops

from qanet_tf.layers.base import Composite
from qanet_tf.layers.linear import Linear
from qanet_tf.layers.tensors import Tensor


class Highway(Composite):
    """g·relu(Wx) + (1 − g)·x, where g = σ(Ux)."""

    def __init__(self, width: int, *, name: str) -> None:
        super().__init__(name=name)
        self.gate, self.transform = Linear(width, name="gate"), Linear(width, name="transform")

    def call(self, x: Tensor) -> Tensor:
        return x + ops.sigmoid(self.gate(x)) * (ops.relu(self.transform(x)) - x)
