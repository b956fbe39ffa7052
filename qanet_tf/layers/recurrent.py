"""Bidirectional RNNs over right-padded rows."""

from collections.abc import Callable, Sequence

import keras
from keras import ops

from qanet_tf.config.backend import gpus
from qanet_tf.layers.base import Composite
from qanet_tf.layers.dropout import Dropout
from qanet_tf.layers.linear import linear
from qanet_tf.layers.tensors import Tensor

# Runs each direction's RNN over its input [B, T, any], and gives its states [B, T, D].
Recurrence = Callable[[Sequence[keras.layers.RNN], Sequence[Tensor]], list[Tensor]]


def reverse_rows(x: Tensor, real: Tensor) -> Tensor:
    """[B, T, D] with each row's real tokens in reverse order, and its padding still at the end."""
    batch, length, width = ops.shape(x)
    places = ops.arange(length, dtype="int32")
    sources = ops.where(real, ops.sum(ops.cast(real, "int32"), axis=1, keepdims=True) - 1 - places, places)
    sources += ops.expand_dims(ops.arange(batch, dtype="int32"), 1) * length
    return ops.take(ops.reshape(x, (-1, width)), sources, axis=0)


def _lstm_step(gates: Tensor, from_state: Tensor, state: list[Tensor]) -> list[Tensor]:
    i, f, g, o = ops.split(gates + from_state, 4, axis=-1)
    c = ops.sigmoid(f) * state[1] + ops.sigmoid(i) * ops.tanh(g)
    return [ops.sigmoid(o) * ops.tanh(c), c]


def _gru_step(gates: Tensor, from_state: Tensor, state: list[Tensor]) -> list[Tensor]:
    (xz, xr, xn), (hz, hr, hn) = ops.split(gates, 3, axis=-1), ops.split(from_state, 3, axis=-1)
    new = ops.tanh(xn + ops.sigmoid(xr + hr) * hn)
    return [new + ops.sigmoid(xz + hz) * (state[0] - new)]


def with_keras(directions: Sequence[keras.layers.RNN], inputs: Sequence[Tensor]) -> list[Tensor]:
    """Keras's own layers, which reach cuDNN."""
    return [rnn(x) for rnn, x in zip(directions, inputs, strict=True)]


def with_scan(directions: Sequence[keras.layers.RNN], inputs: Sequence[Tensor]) -> list[Tensor]:
    """The same function with less in the loop: the inputs are projected before it, and it runs both directions."""
    cells, is_lstm = [direction.cell for direction in directions], isinstance(directions[0], keras.layers.LSTM)
    biases = [cell.bias if is_lstm else cell.bias[0] for cell in cells]
    projected = [linear(x, cell.kernel, bias) for x, cell, bias in zip(inputs, cells, biases, strict=True)]
    gates = ops.transpose(ops.stack(projected), (2, 0, 1, 3))  # [T, 2, B, gates × D]
    kernels = ops.stack([cell.recurrent_kernel.value for cell in cells])
    state_bias = None if is_lstm else ops.stack([cell.bias[1:] for cell in cells])

    def step(state: list[Tensor], gates: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        from_state = ops.matmul(state[0], kernels)
        state = _lstm_step(gates, from_state, state) if is_lstm else _gru_step(gates, from_state + state_bias, state)
        return state, state

    start = [ops.zeros_like(gates[0, :, :, : cells[0].units])] * (1 + is_lstm)
    _, states = ops.scan(step, start, gates)
    return ops.unstack(ops.transpose(states[0], (1, 2, 0, 3)))


class BiRNN(keras.Layer):
    """Both directions meet the padding last, so neither needs a mask, which would rule out cuDNN on JAX."""

    def __init__(self, kind: str, width: int, *, name: str) -> None:
        super().__init__(name=name)
        self.recur: Recurrence = with_keras if gpus() else with_scan
        rnn = keras.layers.LSTM if kind == "lstm" else keras.layers.GRU
        self.directions = [rnn(width, return_sequences=True, name=name) for name in ("forwards", "backwards")]

    def build(self, x_shape: tuple[int, ...]) -> None:
        for direction in self.directions:
            direction.build(x_shape)

    def call(self, x: Tensor, real: Tensor) -> Tensor:
        forwards, backwards = self.recur(self.directions, (x, reverse_rows(x, real)))
        return ops.concatenate([forwards, reverse_rows(backwards, real)], axis=-1)  # [B, T, 2D]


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
