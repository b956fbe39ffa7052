"""Logits for where an answer starts or ends. Position 0 is the null position, for no answer."""

from typing import Any

import keras
from keras import ops

from qanet_tf.layers.base import Layer, part_of, serializable
from qanet_tf.layers.linear import Linear
from qanet_tf.layers.tensors import Shape, Tensor, as_mask, masked_softmax, maxout, pool

IMPOSSIBLE = -1e9


def best_token(logits: Tensor) -> Tensor:
    """The likeliest context token [B] of logits [B, 1 + C]."""
    return ops.cast(ops.top_k(logits[:, 1:], 1)[1][:, 0], "int32")


@serializable
class Pointer(Layer):
    """[B, C, D] → float32 logits [B, 1 + C], from a linear layer over the tokens or, with `pool_size`, a maxout layer.

    Padding is impossible, and so is the null position unless `has_null`. Its logit is then read, through a hidden
    layer of `null_width`, from the tokens that the pointer points at.
    """

    def __init__(self, *, has_null: bool = False, null_width: int = 128, pool_size: int = 1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.has_null, self.pool_size = has_null, pool_size
        # Small at first: no norm follows the last block, and after 84 sublayers its output is large.
        small = keras.initializers.RandomNormal(stddev=0.01)
        self.score = Linear(pool_size, use_bias=pool_size > 1, initializer=small, **part_of(self, "score"))
        if has_null:
            self.null_hidden = Linear(null_width, **part_of(self, "null_hidden"))
            self.null_score = Linear(1, **part_of(self, "null_score"))

    def build(self, x_shape: Shape) -> None:
        self.score.build(x_shape)
        if self.has_null:
            self.null_hidden.build(x_shape)
            self.null_score.build((None, self.null_hidden.width))

    def call(self, x: Tensor, mask: Tensor = None) -> Tensor:
        mask = as_mask(mask, x)
        scores = ops.cast(ops.squeeze(maxout(self.score(x), self.pool_size), -1), "float32")  # [B, C]
        if self.has_null:
            pointed_at = pool(x, masked_softmax(scores, mask))  # [B, D]
            null = ops.cast(self.null_score(ops.relu(self.null_hidden(pointed_at))), "float32")
        else:
            null = ops.full_like(scores[:, :1], IMPOSSIBLE)
        return ops.concatenate([null, ops.where(mask, scores, IMPOSSIBLE)], axis=1)

    def compute_mask(self, x: Tensor, previous_mask: Tensor) -> None:
        """Logits have no mask."""
