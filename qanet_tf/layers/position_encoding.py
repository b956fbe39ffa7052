"""The position encodings of Vaswani et al. (2017)."""

import numpy as np
from keras import ops

from qanet_tf.layers.tensors import Tensor


def position_encoding(length: Tensor, width: int) -> Tensor:
    """[T, D]: sines in the even channels and cosines in the odd ones, of wavelengths from 2π to 10,000·2π."""
    channels = np.arange(width)
    rates = (10_000.0 ** (-(channels // 2 * 2) / width)).astype("float32")
    phases = (channels % 2 * np.pi / 2).astype("float32")
    return ops.sin(ops.expand_dims(ops.cast(ops.arange(length, dtype="int32"), "float32"), 1) * rates + phases)
