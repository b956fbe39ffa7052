"""Rewrites for ONNX Runtime, where a small network's time goes to the number of its operators."""

from typing import Any

import numpy as np
import onnxscript
from onnxscript import ir
from onnxscript.rewriter import RewriteRule, rewrite

from qanet_tf.layers.layer_norm import EPSILON
from qanet_tf.layers.tensors import HEADS_SCOPE


def fused(model: ir.Model) -> ir.Model:
    """The same function at every real token, with operators that other runtimes may lack."""
    rules = [
        RewriteRule(_rms_norm, _fused_norm),
        RewriteRule(_computed_shape, _constant_shape, _keeps_two_axes, remove_nodes=False),
        RewriteRule(_wrapped_index, _plain_index, _is_wrapping),
    ]
    model = rewrite(model, rules)
    model = rewrite(model, [RewriteRule(_zeroed_norm, _plain_norm, _no_convolution_follows)])
    return onnxscript.optimizer.optimize(model)


def constant(op: Any, value: Any, dtype: type = np.float32) -> Any:
    return op.Constant(value=ir.tensor(np.asarray(value, dtype)))


def _rms_norm(op: Any, x: Any, axes: Any, epsilon: Any, keep: Any) -> Any:
    return op.Mul(x, op.Mul(keep, op.Reciprocal(op.Sqrt(op.Add(op.ReduceMean(op.Mul(x, x), axes), epsilon)))))


def _fused_norm(op: Any, x: Any, keep: Any, **_: Any) -> Any:
    gain = constant(op, np.ones(x.shape[-1]))
    return op.Mul(op.SimplifiedLayerNormalization(x, gain, axis=-1, epsilon=EPSILON), keep)


def _zeroed_norm(op: Any, x: Any, gain: Any, keep: Any) -> Any:
    return op.Mul(op.SimplifiedLayerNormalization(x, gain, _outputs=["norm"]), keep, _outputs=["zeroed"])


def _plain_norm(op: Any, x: Any, gain: Any, **_: Any) -> Any:
    return op.SimplifiedLayerNormalization(x, gain, axis=-1, epsilon=EPSILON)


def _no_convolution_follows(context: Any, zeroed: Any, **_: Any) -> bool:
    """Attention masks the padding by itself, and the other layers treat each token alone."""
    return all(node.op_type in ("MatMul", "Transpose") for node in zeroed.consumers())


def _computed_shape(op: Any, x: Any) -> Any:
    return op.Reshape(x, op.Cast(op.Concat(_allow_other_inputs=True, _outputs=["shape"])))


def _keeps_two_axes(context: Any, shape: Any, **_: Any) -> bool:
    """As our own splitting into heads and merging do. Another layer's reshape may well change them."""
    return HEADS_SCOPE in context.root.name and all(
        size.const_value is not None for size in shape.producer().inputs[2:]
    )


def _constant_shape(op: Any, x: Any, shape: Any) -> Any:
    sizes = [size.const_value.numpy().item() for size in shape.producer().inputs[2:]]
    return op.Reshape(x, constant(op, [0, 0, *sizes], np.int64))


def _wrapped_index(op: Any, table: Any, index: Any, negative: Any, wrapped: Any) -> Any:
    return op.Gather(table, op.Where(negative, wrapped, index), axis=0)


def _plain_index(op: Any, table: Any, index: Any, **_: Any) -> Any:
    return op.Gather(table, index, axis=0)


def _is_wrapping(context: Any, negative: Any, **_: Any) -> bool:
    """Keras wraps negative indices around, as Gather does by itself."""
    return bool(negative.producer().op_type == "Less")
