"""A network as a graph of standard ONNX operators: traced by TensorFlow, translated by tf2onnx, and tidied."""

import logging
from typing import Any

import onnxscript
import tensorflow as tf
from onnxscript import ir
from onnxscript.rewriter import RewriteRule, rewrite
from tf2onnx import tf_loader
from tf2onnx.tfonnx import process_tf_graph

from qanet_tf.deploying.onnx_rnn import PLACEHOLDER, as_placeholders, to_onnx_rnn
from qanet_tf.models.compiled import reading_function
from qanet_tf.models.network import Network

OPSET = 18
logging.getLogger("tf2onnx").setLevel(logging.ERROR)  # it warns of each shape that it cannot infer


def onnx_graph(network: Network, *, with_table: bool = False) -> ir.Model:
    """Maps a batch's arrays, by their names, to `logits` [B, 2, 1 + C] and `attention` [B, C, Q]."""
    function = reading_function(network.recur_with(as_placeholders), with_table=with_table).get_concrete_function()
    inputs, outputs = ([tensor.name for tensor in tensors] for tensors in (function.inputs, function.outputs))
    names = [name.partition(":")[0] for name in inputs] + sorted(function.structured_outputs)
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(tf_loader.from_function(function, inputs, outputs), name="")
    # Without tf2onnx's optimizers, which miscompile reshapes and transposes that have two axes of unknown size.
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
    model = rewrite(model, [RewriteRule(_flat_affine, _affine), RewriteRule(_flat_product, _product)])
    return onnxscript.optimizer.optimize(model)


def serialised(model: ir.Model) -> bytes:
    return bytes(ir.to_proto(model).SerializeToString())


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
