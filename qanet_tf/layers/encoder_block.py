"""QANet's encoder block (figure 1 of Movva & Menon)."""

from collections.abc import Sequence

import keras
import numpy as np
from keras import ops

from qanet_tf.config.settings import ModelSettings
from qanet_tf.layers.base import Composite
from qanet_tf.layers.dropout import Dropout
from qanet_tf.layers.layer_norm import layer_norm
from qanet_tf.layers.linear import Linear
from qanet_tf.layers.question_attention import QuestionAttention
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
    def __init__(self, width: int, hidden: int, *, scale: float, name: str) -> None:
        super().__init__(name=name)
        self.up, self.down = Linear(hidden, name="up"), Linear(width, scale=scale, name="down")

    def call(self, x: Tensor, real: Tensor) -> Tensor:
        return self.down(ops.relu(self.up(x)))


class EncoderBlock(Composite):
    """Position encoding, then convolutions, self-attention and a feed-forward layer, each as x + dropout(f(norm(x))).

    In training, sublayer i is dropped with probability skips[i]. With `question_heads`, the block starts by attending
    to the question that it is given.
    """

    def __init__(
        self, settings: ModelSettings, kernel: int, skips: Sequence[float], question_heads: int = 0, *, name: str
    ) -> None:
        super().__init__(name=name)
        width, scale = settings.width, settings.residual_scale
        self.sinusoid, self.centre = settings.positions == "sinusoid", settings.norm == "layer"
        self.sublayers: list[keras.Layer] = [
            *(SeparableConv(width, kernel, scale=scale, name=f"conv{index}") for index in range(len(skips) - 2)),
            SelfAttention(settings.heads, distance_penalty=not self.sinusoid, scale=scale, name="attention"),
            FeedForward(width, width * settings.ffn_ratio, scale=scale, name="feed_forward"),
        ]
        self.dropouts = [Dropout(settings.dropout, skip=skip, name=f"dropout{at}") for at, skip in enumerate(skips)]
        self.reread = QuestionAttention(width, question_heads, scale=scale, name="reread") if question_heads else None

    def call(
        self, x: Tensor, real: Tensor, question: Tensor = None, question_real: Tensor = None, training: bool = False
    ) -> Tensor:
        if self.reread:
            x += self.reread(layer_norm(x, real, centre=self.centre), question, question_real)
        if self.sinusoid:
            x += ops.cast(position_encoding(ops.shape(x)[1], x.shape[-1]), x.dtype)
        for sublayer, dropout in zip(self.sublayers, self.dropouts, strict=True):
            x += dropout(sublayer(layer_norm(x, real, centre=self.centre), real), training=training)
        return x


class BlockStack(Composite):
    """Encoder blocks in a row. Sublayer l of all their L survives with probability 1 − layer_dropout·l/L."""

    def __init__(
        self, settings: ModelSettings, blocks: int, convs: int, kernel: int, question_heads: int = 0, *, name: str
    ) -> None:
        super().__init__(name=name)
        total = blocks * ((0 if settings.no_conv else convs) + 2)
        skips = (settings.layer_dropout * np.arange(1, total + 1) / total).reshape(blocks, -1).tolist()
        self.width = settings.width
        self.blocks = [
            EncoderBlock(settings, kernel, rates, question_heads, name=f"block{at}") for at, rates in enumerate(skips)
        ]

    def build(self, x_shape: tuple[int, ...]) -> None:
        self.project = Linear(self.width, name="project") if x_shape[-1] != self.width else None

    def call(
        self,
        x: Tensor,
        real: Tensor,
        question: Tensor = None,
        question_real: Tensor = None,
        every_block: bool = False,
        training: bool = False,
    ) -> Tensor:
        """The last block's output or, with `every_block`, a list of the input and each block's output."""
        outputs = [self.project(x) if self.project else x]
        for block in self.blocks:
            outputs.append(block(outputs[-1], real, question, question_real, training=training))
        return outputs if every_block else outputs[-1]
