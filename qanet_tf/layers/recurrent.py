"""Bidirectional RNNs over right-padded rows."""

import keras
from keras import ops

from qanet_tf.layers.base import Composite
from qanet_tf.layers.dropout import Dropout
from qanet_tf.layers.tensors import Tensor


def reverse_rows(x: Tensor, real: Tensor) -> Tensor:
    """[B, T, D] with each row's real tokens in reverse order, and its padding still at the end."""
    batch, length, width = ops.shape(x)
    places = ops.arange(length, dtype="int32")
    sources = ops.where(real, ops.sum(ops.cast(real, "int32"), axis=1, keepdims=True) - 1 - places, places)
    sources += ops.expand_dims(ops.arange(batch, dtype="int32"), 1) * length
    return ops.take(ops.reshape(x, (-1, width)), sources, axis=0)


class BiRNN(Composite):
    """Both directions meet the padding last, so neither needs a mask, which would rule out cuDNN on JAX."""

    def __init__(self, kind: str, width: int, *, name: str) -> None:
        super().__init__(name=name)
        rnn = {"lstm": keras.layers.LSTM, "gru": keras.layers.GRU}[kind]
        self.forwards = rnn(width, return_sequences=True, name="forwards")
        self.backwards = rnn(width, return_sequences=True, name="backwards")

    def call(self, x: Tensor, real: Tensor) -> Tensor:
        backwards = reverse_rows(self.backwards(reverse_rows(x, real)), real)
        return ops.concatenate([self.forwards(x), backwards], axis=-1)  # [B, T, 2D]


class RecurrentStack(Composite):
    """Bidirectional layers in a row, with dropout after each."""

    def __init__(self, kind: str, width: int, layers: int, dropout: float, *, name: str) -> None:
        super().__init__(name=name)
        self.rnns = [BiRNN(kind, width, name=f"{kind}{index}") for index in range(layers)]
        self.dropout = Dropout(dropout, name="dropout")

    def call(self, x: Tensor, real: Tensor, training: bool = False) -> Tensor:
        for rnn in self.rnns:
            x = self.dropout(rnn(x, real), training=training)
        return x
