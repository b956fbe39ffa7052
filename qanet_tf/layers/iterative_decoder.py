"""The dynamic pointing decoder of the Dynamic Coattention Network (Xiong et al. 2017)."""

from typing import Any

import keras
from keras import ops

from qanet_tf.layers.base import Layer, part_of, serializable
from qanet_tf.layers.linear import Linear
from qanet_tf.layers.pointer import Pointer, best_token
from qanet_tf.layers.tensors import Shape, Tensor, as_mask, maxout, pool, token_positions


class HighwayMaxout(Layer):
    """A token u scores max W3·[m1, m2], where m2 = max W2·m1, m1 = max W1·[u, r] and r = tanh(W·state)."""

    def __init__(self, width: int, pool_size: int, *, has_null: bool, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.pool_size = pool_size
        self.summarise = Linear(width, use_bias=False, **part_of(self, "summarise"))
        self.from_token = Linear(pool_size * width, **part_of(self, "from_token"))
        self.from_state = Linear(pool_size * width, use_bias=False, **part_of(self, "from_state"))
        self.second = Linear(pool_size * width, **part_of(self, "second"))
        self.pointer = Pointer(has_null=has_null, null_width=width, pool_size=pool_size, **part_of(self, "pointer"))

    def build(self, tokens_shape: Shape, state_shape: Shape) -> None:
        self.summarise.build(state_shape)
        for layer in (self.from_token, self.from_state, self.second):
            layer.build(tokens_shape)
        self.pointer.build((*tokens_shape[:-1], 2 * tokens_shape[-1]))

    def call(self, tokens: Tensor, state: Tensor, mask: Tensor) -> Tensor:
        r = ops.tanh(self.summarise(state))  # [B, D]
        m1 = maxout(self.from_token(tokens) + ops.expand_dims(self.from_state(r), 1), self.pool_size)
        m2 = maxout(self.second(m1), self.pool_size)
        return self.pointer(ops.concatenate([m1, m2], axis=-1), mask)

    def compute_mask(self, tokens: Tensor, previous_mask: Tensor) -> None:
        """Logits have no mask."""


@serializable
class IterativeDecoder(Layer):
    """Re-estimates the start and the end in turn, each given the last estimate of both.

    It maps [B, C, any] to each step's logits of the start and the end, as a Pointer gives them: [B, steps, 2, 1 + C].
    """

    def __init__(
        self, width: int = 128, steps: int = 4, pool_size: int = 4, *, has_null: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.width, self.steps = width, steps
        self.project = Linear(width, **part_of(self, "project"))
        self.cell = keras.layers.LSTMCell(width, **part_of(self, "cell"))
        self.start, self.end = (
            HighwayMaxout(width, pool_size, has_null=has_null, **part_of(self, name)) for name in ("start", "end")
        )

    def build(self, x_shape: Shape) -> None:
        self.project.build(x_shape)
        self.cell.build((None, 2 * self.width))
        for scorer in (self.start, self.end):
            scorer.build((None, None, self.width), (None, 3 * self.width))

    def call(
        self,
        x: Tensor,
        mask: Tensor = None,
        span: Tensor = None,
        x_mask: Tensor = None,  # where Keras puts the mask of x when there is a second input
    ) -> Tensor:
        """`span` [B, 2] is the first estimate. By default it runs from the first token to the last."""
        mask, positions = as_mask(x_mask if mask is None else mask, x), token_positions(x)
        u = self.project(x)  # [B, C, D]

        def at(position: Tensor) -> Tensor:
            return pool(u, ops.expand_dims(position, 1) == positions)

        if span is None:
            u_start = at(ops.min(ops.where(mask, positions, ops.shape(x)[1]), axis=1))
            u_end = at(ops.max(ops.where(mask, positions, 0), axis=1))
        else:
            u_start, u_end = at(span[:, 0]), at(span[:, 1])
        memory, steps = [ops.zeros_like(u_start)] * 2, []
        for _ in range(self.steps):
            h, memory = self.cell(ops.concatenate([u_start, u_end], axis=-1), memory)
            start_logits = self.start(u, ops.concatenate([h, u_start, u_end], axis=-1), mask)
            u_start = at(best_token(start_logits))
            end_logits = self.end(u, ops.concatenate([h, u_start, u_end], axis=-1), mask)
            u_end = at(best_token(end_logits))
            steps.append(ops.stack([start_logits, end_logits], axis=1))
        return ops.stack(steps, axis=1)

    def compute_mask(self, x: Tensor, previous_mask: Tensor) -> None:
        """Logits have no mask."""
