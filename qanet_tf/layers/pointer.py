"""Logits for where an answer starts or ends. Place 0 is the null position, for no answer."""

import keras
from keras import ops

from qanet_tf.layers.base import Composite
from qanet_tf.layers.linear import Linear
from qanet_tf.layers.tensors import Tensor, masked_softmax, maxout, pool

IMPOSSIBLE = -1e9


def best_token(logits: Tensor) -> Tensor:
    """The likeliest context token [B] of logits [B, 1 + C]."""
    return ops.cast(ops.top_k(logits[:, 1:], 1)[1][:, 0], "int32")  # Keras's argmax has a step that ONNX lacks


class Pointer(Composite):
    """A linear or maxout layer over the tokens. The null logit is read from the tokens that it points at."""

    def __init__(self, width: int, *, has_null: bool, pool_size: int = 1, name: str) -> None:
        super().__init__(name=name)
        # Small at first: no norm follows the last block, and after 84 sublayers its output is large.
        small = keras.initializers.RandomNormal(stddev=0.01)
        self.pool_size, self.score = pool_size, Linear(pool_size, bias=pool_size > 1, start=small, name="score")
        self.null = (Linear(width, name="null_hidden"), Linear(1, name="null_score")) if has_null else None

    def call(self, x: Tensor, real: Tensor) -> Tensor:
        """[B, C, D] → float32 [B, 1 + C]"""
        scores = ops.cast(ops.squeeze(maxout(self.score(x), self.pool_size), -1), "float32")
        if self.null:
            hidden, score = self.null
            null = ops.cast(score(ops.relu(hidden(pool(x, masked_softmax(scores, real))))), "float32")
        else:
            null = ops.full_like(scores[:, :1], IMPOSSIBLE)
        return ops.concatenate([null, ops.where(real, scores, IMPOSSIBLE)], axis=1)
