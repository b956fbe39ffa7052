"""Encoder blocks in a row."""

from typing import Any

from qanet_tf.layers.base import Layer, part_of, serializable
from qanet_tf.layers.encoder_block import EncoderBlock, rising_rates
from qanet_tf.layers.layer_norm import layer_norm
from qanet_tf.layers.linear import built_linear
from qanet_tf.layers.tensors import Shape, Tensor, as_mask

_KERAS_OPTIONS = "name", "dtype", "trainable", "autocast", "activity_regularizer"


@serializable
class EncoderStack(Layer):
    """[B, T, any] → [B, T, width]. The defaults are QANet's model encoder, and other keywords go to each EncoderBlock.

    In training, sublayer l of the L in all blocks is dropped with probability layer_dropout·l/L.
    """

    def __init__(
        self,
        blocks: int = 7,
        width: int = 128,
        convs: int = 2,
        kernel: int = 5,
        *,
        layer_dropout: float = 0.1,
        **kwargs: Any,
    ) -> None:
        super().__init__(**{name: kwargs.pop(name) for name in _KERAS_OPTIONS if name in kwargs})
        self.width, each = width, convs + 2
        rates = rising_rates(layer_dropout, blocks * each)
        self.blocks = [
            EncoderBlock(
                width, convs, kernel, layer_dropout=rates[at * each :][:each], **kwargs, **part_of(self, f"block{at}")
            )
            for at in range(blocks)
        ]

    def build(self, x_shape: Shape, question_shape: Shape | None = None) -> None:
        self.project = built_linear(self, "project", x_shape[-1], self.width) if x_shape[-1] != self.width else None
        for block in self.blocks:
            block.build((*x_shape[:-1], self.width), question_shape)

    def call(
        self,
        x: Tensor,
        mask: Tensor = None,
        question: Tensor = None,
        question_mask: Tensor = None,
        x_mask: Tensor = None,  # where Keras puts the mask of x when there is a second input
        every_block: bool = False,
        training: bool = False,
    ) -> Tensor:
        """The last block's output or, with `every_block`, a list of the input and each block's output."""
        mask = as_mask(x_mask if mask is None else mask, x)
        if self.blocks[0].reread:
            question = layer_norm(question, as_mask(question_mask, question), centre=self.blocks[0].centre)
        outputs = [self.project(x) if self.project else x]
        for block in self.blocks:
            outputs.append(block(outputs[-1], mask, question=question, question_mask=question_mask, training=training))
        return outputs if every_block else outputs[-1]
