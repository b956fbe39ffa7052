"""QANet's encoder block (figure 1 of Movva & Menon)."""

from collections.abc import Sequence

import keras
import numpy as np
from keras import ops

from qanet_tf.config.settings import ModelSettings
from qanet_tf.layers.base import Composite
from qanet_tf.layers.layer_norm import LayerNorm
from qanet_tf.layers.linear import Linear
from qanet_tf.layers.self_attention import SelfAttention
from qanet_tf.layers.separable_conv import SeparableConv
from qanet_tf.layers.tensors import Tensor


def position_encoding(length: Tensor, width: int) -> Tensor:
    """[T, D]: sines in the even channels and cosines in the odd ones, of wavelengths from 2π to 10,000·2π."""
    channels = np.arange(width)
    rates = (10_000.0 ** (-(channels // 2 * 2) / width)).astype("float32")
    phases = (channels % 2 * np.pi / 2).astype("float32")
    return ops.sin(ops.expand_dims(ops.cast(ops.arange(length, dtype="int32"), "float32"), 1) * rates + phases)


class FeedForward(Composite):
    def __init__(self, width: int, hidden: int, *, name: str) -> None:
        super().__init__(name=name)
        self.up, self.down = Linear(hidden, name="up"), Linear(width, name="down")

    def call(self, x: Tensor, real: Tensor) -> Tensor:
        return self.down(ops.relu(self.up(x)))


class Residual(Composite):
    """x + scale·dropout(f(layernorm(x))). In training, each example skips f with probability `skip`."""

    def __init__(self, branch: keras.Layer, *, scale: float, dropout: float, skip: float) -> None:
        super().__init__(name=branch.name)
        self.norm, self.branch, self.scale = LayerNorm(name="norm"), branch, scale
        self.dropout = keras.layers.Dropout(dropout, name="dropout")
        self.skip = keras.layers.Dropout(skip, noise_shape=(None, 1, 1), name="skip")

    def call(self, x: Tensor, real: Tensor, training: bool = False) -> Tensor:
        y = self.branch(self.norm(x), real)
        y = self.skip(self.dropout(y, training=training), training=training)
        return x + (y if self.scale == 1 else y * self.scale)


class EncoderBlock(Composite):
    """Position encoding, convolutions, self-attention and a feed-forward layer. `skips` has a rate for each sublayer."""

    def __init__(self, settings: ModelSettings, kernel: int, skips: Sequence[float], *, name: str) -> None:
        super().__init__(name=name)
        width, self.sinusoid = settings.width, settings.positions == "sinusoid"
        branches = [
            *(SeparableConv(width, kernel, name=f"conv{index}") for index in range(len(skips) - 2)),
            SelfAttention(width, settings.heads, distance_penalty=not self.sinusoid, name="attention"),
            FeedForward(width, width * settings.ffn_ratio, name="feed_forward"),
        ]
        self.sublayers = [
            Residual(branch, scale=settings.residual_scale, dropout=settings.dropout, skip=skip)
            for branch, skip in zip(branches, skips, strict=True)
        ]

    def call(self, x: Tensor, real: Tensor, training: bool = False) -> Tensor:
        if self.sinusoid:
            x += ops.cast(position_encoding(ops.shape(x)[1], x.shape[-1]), x.dtype)
        for sublayer in self.sublayers:
            x = sublayer(x, real, training=training)
        return x


class BlockStack(Composite):
    """Encoder blocks in a row. Sublayer l of all their L survives with probability 1 − layer_dropout·l/L."""

    def __init__(self, settings: ModelSettings, blocks: int, convs: int, kernel: int, *, name: str) -> None:
        super().__init__(name=name)
        total = blocks * ((0 if settings.no_conv else convs) + 2)
        skips = (settings.layer_dropout * np.arange(1, total + 1) / total).reshape(blocks, -1).tolist()
        self.width, self.project = settings.width, None
        self.blocks = [EncoderBlock(settings, kernel, rates, name=f"block{at}") for at, rates in enumerate(skips)]

    def build(self, x_shape: tuple[int, ...]) -> None:
        if x_shape[-1] != self.width:
            self.project = Linear(self.width, name="project")

    def call(self, x: Tensor, real: Tensor, training: bool = False) -> Tensor:
        x = self.project(x) if self.project else x
        for block in self.blocks:
            x = block(x, real, training=training)
        return x
