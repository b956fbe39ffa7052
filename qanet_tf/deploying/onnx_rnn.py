"""RNNs as ONNX's LSTM and GRU operators. tf2onnx cannot translate their loops, so a placeholder carries each across."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from qanet_tf.layers.tensors import Tensor

PLACEHOLDER = "PyFuncStateless"


def as_placeholders(directions: Sequence[keras.layers.RNN], inputs: Sequence[Tensor]) -> list[Tensor]:
    return [_placeholder(rnn, x) for rnn, x in zip(directions, inputs, strict=True)]


def _placeholder(rnn: keras.layers.RNN, x: Tensor) -> Tensor:
    cell, is_lstm = rnn.cell, isinstance(rnn, keras.layers.LSTM)

    def reordered(weight: keras.Variable) -> Tensor:
        """Keras keeps an LSTM's gates as i, f, c, o, and ONNX as i, o, f, c. They agree on a GRU's."""
        if not is_lstm:
            return weight.value
        i, f, c, o = tf.split(weight.value, 4, axis=-1)
        return tf.concat([i, o, f, c], axis=-1)

    bias = tf.stack([reordered(cell.bias), tf.zeros(cell.bias.shape)]) if is_lstm else cell.bias.value
    kernels = (tf.transpose(reordered(kernel))[None] for kernel in (cell.kernel, cell.recurrent_kernel))
    arguments = [tf.transpose(x, (1, 0, 2)), *kernels, tf.reshape(bias, (1, -1))]
    token = f"{'LSTM' if is_lstm else 'GRU'} {cell.units}"
    (states,) = tf.raw_ops.PyFuncStateless(input=arguments, token=token, Tout=[tf.float32])
    states.set_shape((None, 1, None, cell.units))  # [T, directions, B, D]
    return tf.transpose(tf.squeeze(states, 1), (1, 0, 2))


def to_onnx_rnn(graph: Any, node: Any, name: str, arguments: Any) -> Any:
    node.type, units = node.get_attr_str("token").split()
    node.attr.clear()
    node.set_attr("hidden_size", int(units))
    if node.type == "GRU":
        node.set_attr("linear_before_reset", 1)
    return node
