"""The dynamic pointing decoder of the Dynamic Coattention Network (Xiong et al. 2017)."""

import keras
from keras import ops

from qanet_tf.config.settings import ModelSettings
from qanet_tf.layers.base import Composite
from qanet_tf.layers.linear import Linear
from qanet_tf.layers.pointer import Pointer, best_token
from qanet_tf.layers.tensors import Tensor, maxout, pool


class HighwayMaxout(Composite):
    """A token u scores max W3·[m1, m2], where m2 = max W2·m1, m1 = max W1·[u, r] and r = tanh(W·state)."""

    def __init__(self, width: int, pool_size: int, *, has_null: bool, name: str) -> None:
        super().__init__(name=name)
        self.pool_size = pool_size
        self.summarise = Linear(width, bias=False, name="summarise")
        self.from_token = Linear(pool_size * width, name="from_token")
        self.from_state = Linear(pool_size * width, bias=False, name="from_state")
        self.second = Linear(pool_size * width, name="second")
        self.pointer = Pointer(width, pool_size=pool_size, has_null=has_null, name="pointer")

    def call(self, tokens: Tensor, state: Tensor, real: Tensor) -> Tensor:
        r = ops.tanh(self.summarise(state))  # [B, D]
        m1 = maxout(self.from_token(tokens) + ops.expand_dims(self.from_state(r), 1), self.pool_size)
        m2 = maxout(self.second(m1), self.pool_size)
        return self.pointer(ops.concatenate([m1, m2], axis=-1), real)


class IterativeDecoder(Composite):
    """Re-estimates the start and the end in turn, each given the last estimate of both."""

    def __init__(self, settings: ModelSettings, *, has_null: bool, name: str) -> None:
        super().__init__(name=name)
        self.steps = settings.decoder_steps
        self.project = Linear(settings.width, name="project")
        self.cell = keras.layers.LSTMCell(settings.width, name="cell")
        self.start, self.end = (
            HighwayMaxout(settings.width, settings.decoder_pool, has_null=has_null, name=name)
            for name in ("start", "end")
        )

    def call(self, x: Tensor, real: Tensor, start: Tensor, end: Tensor) -> Tensor:
        """From the tokens `start` and `end` [B], the logits of each step, as [B, S, 2, 1 + C]."""
        u = self.project(x)  # [B, C, D]

        def at(place: Tensor) -> Tensor:
            return pool(u, ops.expand_dims(place, 1) == ops.arange(ops.shape(u)[1], dtype="int32"))

        u_start, u_end = at(start), at(end)
        memory, steps = [ops.zeros_like(u_start)] * 2, []
        for _ in range(self.steps):
            h, memory = self.cell(ops.concatenate([u_start, u_end], axis=-1), memory)
            start_logits = self.start(u, ops.concatenate([h, u_start, u_end], axis=-1), real)
            u_start = at(best_token(start_logits))
            end_logits = self.end(u, ops.concatenate([h, u_start, u_end], axis=-1), real)
            u_end = at(best_token(end_logits))
            steps.append(ops.stack([start_logits, end_logits], axis=1))
        return ops.stack(steps, axis=1)
