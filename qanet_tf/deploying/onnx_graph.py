"""A network as a graph of standard ONNX operators: traced by TensorFlow, translated by tf2onnx, and tidied."""

import contextlib
import logging
from collections.abc import Iterator
from typing import Any

import onnxscript
import tensorflow as tf
from onnxscript import ir
from onnxscript.rewriter import RewriteRule, rewrite
from tf2onnx import tf_loader
from tf2onnx.tfonnx import process_tf_graph

from qanet_tf.deploying.onnx_rnn import PLACEHOLDER, as_placeholders, to_onnx_rnn
from qanet_tf.layers.recurrent import recurrence
from qanet_tf.layers.tensors import FLAT_ROWS_SCOPE
from qanet_tf.models.compiled import reading_function
from qanet_tf.models.network import Network

OPSET = 18


def onnx_graph(network: Network, *, with_table: bool = False) -> ir.Model:
    """Maps a batch's arrays, by their names, to `logits` [B, 2, 1 + C] and `attention` [B, C, Q]."""
    with recurrence(as_placeholders):
        function = reading_function(network, with_table=with_table).get_concrete_function()
    inputs, outputs = ([tensor.name for tensor in tensors] for tensors in (function.inputs, function.outputs))
    names = [name.partition(":")[0] for name in inputs] + sorted(function.structured_outputs)
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(tf_loader.from_function(function, inputs, outputs), name="")
    # Without tf2onnx's optimizers, which miscompile reshapes and transposes that have two axes of unknown size.
    with _tf2onnx_silenced():
        translated = process_tf_graph(
            graph,
            opset=OPSET,
            custom_op_handlers={PLACEHOLDER: (to_onnx_rnn, []), "SelectV2": (_to_where, [])},
            input_names=inputs,
            output_names=outputs,
            tensors_to_rename=dict(zip(inputs + outputs, names, strict=True)),
        )
        translated.topological_sort(translated.get_nodes())
        model = ir.from_proto(translated.make_model("qanet-tf"))
    rules = [
        RewriteRule(_flat_affine, _affine, _is_our_linear),
        RewriteRule(_flat_product, _product, _is_our_linear),
        RewriteRule(_without_negative_zeros, _unchanged, remove_nodes=False),
    ]
    model = rewrite(model, rules)
    return onnxscript.optimizer.optimize(model)


def serialised(model: ir.Model) -> bytes:
    return bytes(ir.to_proto(model).SerializeToString())


@contextlib.contextmanager
def _tf2onnx_silenced() -> Iterator[None]:
    """It logs each shape that it cannot infer, and each operator that it leaves for the rules below."""
    logger = logging.getLogger("tf2onnx")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


def _to_where(graph: Any, node: Any, name: str, arguments: Any) -> Any:
    """tf2onnx would spell it out as casts and products."""
    node.type = "Where"
    return node


# `linear` flattens its input for the sake of the gradient. Here that would only add a dozen operators to each.
def _flat_product(op: Any, x: Any, flat: Any, kernel: Any, shape: Any) -> Any:
    return op.Reshape(op.MatMul(op.Reshape(x, flat), kernel), shape)


def _product(op: Any, x: Any, kernel: Any, **_: Any) -> Any:
    return op.MatMul(x, kernel)


def _flat_affine(op: Any, x: Any, flat: Any, kernel: Any, bias: Any, shape: Any) -> Any:
    return op.Reshape(op.Add(op.MatMul(op.Reshape(x, flat), kernel), bias), shape)


def _affine(op: Any, x: Any, kernel: Any, bias: Any, **_: Any) -> Any:
    return op.Add(op.MatMul(x, kernel), bias)


def _is_our_linear(context: Any, **_: Any) -> bool:
    """Another layer may reshape around a product for a reason of its own."""
    return FLAT_ROWS_SCOPE in context.root.name


# Keras's argmax and argmin first nudge -0.0 below 0.0, and read its sign with an operator that ONNX lacks.
def _without_negative_zeros(op: Any, x: Any, zero: Any, sign_bit: Any, no_bits: Any, nudged: Any) -> Any:
    negative = op.Less(op.Cast(op.BitwiseAnd(op.Bitcast(x), sign_bit)), no_bits)
    return op.Where(op.And(op.Equal(x, zero), negative), nudged, x)


def _unchanged(op: Any, x: Any, **_: Any) -> Any:
    return op.Identity(x)
