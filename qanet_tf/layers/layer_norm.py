"""Layer normalisation, with its gradient written out.

It has no gain or bias of its own: a linear map always follows, whose weights and bias express the same.
"""

from collections.abc import Callable

from keras import ops

from qanet_tf.layers.tensors import Tensor

EPSILON = 1e-6


def layer_norm(x: Tensor, mask: Tensor, *, centre: bool = True) -> Tensor:
    """[B, T, D] with unit variance in each token, and zeros on padding. Without `centre`, it is RMS norm."""
    keep = ops.expand_dims(ops.cast(mask, "float32"), -1)
    return ops.cast((_centred if centre else _uncentred)(ops.cast(x, "float32"), keep), x.dtype)


def _mean(x: Tensor) -> Tensor:
    return ops.mean(x, axis=-1, keepdims=True)


def _normaliser(centre: Callable[[Tensor], Tensor]) -> Callable[[Tensor, Tensor], Tensor]:
    # On a CPU each operation is a pass over memory, and automatic differentiation makes twice as many.
    @ops.custom_gradient
    def normalise(x: Tensor, keep: Tensor) -> Tensor:
        x = centre(x)
        factor = keep * ops.rsqrt(_mean(ops.square(x)) + EPSILON)
        y = x * factor

        def gradient(*arguments: Tensor, upstream: Tensor = None) -> Tensor:
            dy = arguments[0] if upstream is None else upstream
            return centre(dy - y * _mean(dy * y)) * factor, ops.zeros_like(keep)

        return y, gradient

    return normalise


_centred, _uncentred = _normaliser(lambda x: x - _mean(x)), _normaliser(lambda x: x)
