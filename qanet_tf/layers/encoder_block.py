"""QANet's encoder block (figure 1 of Yu et al. 2018, and of Movva & Menon)."""

import functools
from collections.abc import Sequence
from typing import Any, Literal

import keras
import numpy as np
from keras import ops

from qanet_tf.layers.base import Layer, check_choice, copy_of, part_of, serializable
from qanet_tf.layers.dropout import SharedDropout
from qanet_tf.layers.feed_forward import FeedForward
from qanet_tf.layers.layer_norm import layer_norm
from qanet_tf.layers.linear import built_linear
from qanet_tf.layers.position_encoding import position_encoding
from qanet_tf.layers.question_attention import QuestionAttention
from qanet_tf.layers.self_attention import SelfAttention
from qanet_tf.layers.separable_conv import SeparableConv
from qanet_tf.layers.tensors import Shape, Tensor, as_mask

Positions = Literal["sinusoid", "distance"]
Norm = Literal["layer", "rms"]


def rising_rates(layer_dropout: float, sublayers: int) -> list[float]:
    """Sublayer l of L is dropped with probability layer_dropout·l/L."""
    return (layer_dropout * np.arange(1, sublayers + 1) / sublayers).tolist()


@serializable
class EncoderBlock(Layer):
    """Position encoding, then convolutions, self-attention and a feed-forward layer, each as x + dropout(f(norm(x))).

    It maps [B, T, any] to [B, T, width], and first projects an input of another width.

    layer_dropout: the chance of dropping the last sublayer in training, or a list with that of each.
    positions: add sinusoids to the input, or let the attention learn a penalty for distance.
    residual_scale: the factor on each f.
    question_heads: with 1 or more, the block starts by attending to the `question` that it is given.
    attention: a layer to copy in place of SelfAttention. It maps [B, T, width] and a mask to [B, T, width].
    """

    def __init__(
        self,
        width: int = 128,
        convs: int = 4,
        kernel: int = 7,
        heads: int = 8,
        *,
        ffn_ratio: int = 1,
        dropout: float = 0.1,
        layer_dropout: float | Sequence[float] = 0.1,
        positions: Positions = "sinusoid",
        norm: Norm = "layer",
        residual_scale: float = 1.0,
        question_heads: int = 0,
        attention: keras.Layer | dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        check_choice("positions", positions, Positions)
        check_choice("norm", norm, Norm)
        skips = layer_dropout if isinstance(layer_dropout, Sequence) else rising_rates(layer_dropout, convs + 2)
        if len(skips) != convs + 2:
            raise ValueError(f"layer_dropout has {len(skips)} rates, and the block has {convs + 2} sublayers.")
        self.width, self.sinusoid, self.centre = width, positions == "sinusoid", norm == "layer"
        part, scale = functools.partial(part_of, self), residual_scale

        self.convs = [SeparableConv(width, kernel, scale=scale, **part(f"conv{index}")) for index in range(convs)]
        if attention is None:
            self.attention = SelfAttention(heads, distance_penalty=not self.sinusoid, scale=scale, **part("attention"))
        else:
            self.attention = copy_of(attention, **part("attention"))
        self.attention_scale = 1 if attention is None else scale  # ours folds the scale into its weights
        self.feed_forward = FeedForward(ffn_ratio, scale=scale, **part("feed_forward"))
        self.dropouts = [SharedDropout(dropout, skip=skip, **part(f"dropout{at}")) for at, skip in enumerate(skips)]
        self.reread = QuestionAttention(question_heads, scale=scale, **part("reread")) if question_heads else None

    def build(self, x_shape: Shape, question_shape: Shape | None = None) -> None:
        self.project = built_linear(self, "project", x_shape[-1], self.width) if x_shape[-1] != self.width else None
        shape = (*x_shape[:-1], self.width)
        if self.reread:
            if question_shape is None:
                raise ValueError("a block with question_heads needs the question: block(x, question=question).")
            self.reread.build(shape, question_shape)
        for conv in self.convs:
            conv.build(shape)
        if isinstance(self.attention, SelfAttention):  # another may have no `build`, and rely on its first call
            self.attention.build(shape)
        self.feed_forward.build(shape)

    def call(
        self,
        x: Tensor,
        mask: Tensor = None,
        question: Tensor = None,
        question_mask: Tensor = None,
        x_mask: Tensor = None,  # where Keras puts the mask of x when there is a second input
        training: bool = False,
    ) -> Tensor:
        mask = as_mask(x_mask if mask is None else mask, x)
        # The norm zeroes the padding, which a convolution would otherwise leak into the last real tokens.
        norm = functools.partial(layer_norm, mask=mask, centre=self.centre)
        *conv_dropouts, attention_dropout, feed_forward_dropout = self.dropouts

        if self.project:
            x = self.project(x)
        if self.reread:
            x += self.reread(norm(x), question, question_mask=question_mask)
        if self.sinusoid:
            x += ops.cast(position_encoding(ops.shape(x)[1], self.width), x.dtype)
        for conv, dropout in zip(self.convs, conv_dropouts, strict=True):
            x += dropout(conv(norm(x)), training=training)
        x += attention_dropout(self._attend(norm(x), mask), training=training)
        return x + feed_forward_dropout(self.feed_forward(norm(x)), training=training)

    def _attend(self, x: Tensor, mask: Tensor) -> Tensor:
        attended = self.attention(x, mask)
        return attended if self.attention_scale == 1 else attended * self.attention_scale
