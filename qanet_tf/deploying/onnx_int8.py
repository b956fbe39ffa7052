"""A graph's large matrix products and depthwise convolutions in 8 bits, which a CPU computes two to four times as fast.

Each input has one fixed range, measured beforehand. A range taken from the batch would make an answer depend on it.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import onnx
import onnxscript
from onnxscript import ir
from onnxscript.rewriter import RewriteRule, rewrite

from qanet_tf.data.batches import Batch
from qanet_tf.deploying.onnx_fusion import constant
from qanet_tf.deploying.onnx_graph import serialised
from qanet_tf.reading.sessions import open_session

SMALLEST = 32  # a narrower matrix stays as it is
# Without VNNI, x86 adds two products in 16 bits, which weights of 8 bits would overflow.
WEIGHT_LIMIT = 64
CLIPPED = 1e-5  # the share of an input's values that may lie beyond each end of its range


def quantised(graph: bytes, batches: Iterable[Batch]) -> bytes:
    model = ir.from_proto(onnx.load_from_string(graph))
    ranges = _ranges(model, batches)

    def in_bytes(op: Any, x: Any) -> tuple[Any, Any, Any]:
        low, high = ranges[x.name]
        step = max(high - low, 1e-6) / 255
        scale, zero = constant(op, step), constant(op, round(-low / step), np.uint8)
        return op.QuantizeLinear(x, scale, zero), scale, zero

    def product(op: Any, x: Any, kernel: Any, bias: Any = None) -> Any:
        (x, scale, zero), (weights, steps) = in_bytes(op, x), _columns(kernel.const_value.numpy())
        inputs = x, constant(op, weights, np.int8), scale, constant(op, steps), zero, None, bias
        return op.MatMulIntegerToFloat(*inputs, _domain="com.microsoft")

    def fits(context: Any, x: Any, kernel: Any, bias: Any = None) -> bool:
        return _is_large(kernel) and (bias is None or (bias.const_value is not None and len(bias.shape) == 1))

    def filtered(op: Any, x: Any, kernel: Any, scale: Any, zero: Any, **_: Any) -> Any:
        weights, steps = _columns(kernel.const_value.numpy()[:, 0, :, 0].T)  # [kernel, D]
        size, width = weights.shape
        filters = constant(op, weights.T[:, None], np.int8), constant(op, steps), constant(op, 0, np.int8)
        options = {"channels_last": 1, "group": width, "pads": [(size - 1) // 2, size // 2]}
        return op.QLinearConv(*in_bytes(op, x), *filters, scale, zero, **options, _domain="com.microsoft")

    for rule in (
        RewriteRule(lambda op, x, kernel, bias: op.Add(op.MatMul(x, kernel), bias), product, fits),
        RewriteRule(lambda op, x, kernel: op.MatMul(x, kernel), product, fits),
        RewriteRule(_depthwise_then_bytes, filtered, lambda context, x, **_: x.name in ranges),
    ):
        model = rewrite(model, [rule])
    return serialised(onnxscript.optimizer.optimize(model))


def _depthwise_then_bytes(op: Any, x: Any, axis: Any, kernel: Any, scale: Any, zero: Any, back: Any) -> Any:
    filtered = op.Transpose(op.Conv(op.Transpose(op.Unsqueeze(x, axis)), kernel))
    return op.QuantizeLinear(op.Squeeze(filtered, back), scale, zero)


def _columns(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers, and the step of each column."""
    steps = np.maximum(np.abs(weights).max(axis=0), 1e-12) / WEIGHT_LIMIT
    return np.rint(weights / steps), steps


def _is_large(kernel: Any) -> bool:
    return kernel.const_value is not None and len(kernel.shape) == 2 and min(kernel.shape) >= SMALLEST


def _ranges(model: ir.Model, batches: Iterable[Batch]) -> dict[str, tuple[float, float]]:
    """For the input of each large product and depthwise convolution, a range with 0 and nearly all of its values."""
    inputs: list[Any] = []
    for node in model.graph:
        x: Any = node.inputs[0] if node.inputs else None
        if node.op_type == "MatMul" and _is_large(node.inputs[1]):
            inputs.append(x)
        elif node.op_type == "Conv" and node.attributes.get_int("group", 1) > 1:
            inputs.append(x.producer().inputs[0].producer().inputs[0])  # before it becomes an image
    probed = list(dict.fromkeys(inputs))
    model.graph.outputs.extend(probed)
    session = open_session(serialised(model), 1)
    for value in probed:
        model.graph.outputs.remove(value)
    names = [value.name for value in probed]
    tails = [[np.quantile(x, [CLIPPED, 1 - CLIPPED]) for x in session.run(names, batch)] for batch in batches]
    lows, highs = np.transpose(tails) if names else ([], [])
    return {name: (min(low.min(), 0), max(high.max(), 0)) for name, low, high in zip(names, lows, highs, strict=True)}
