"""The training step on JAX."""

import itertools
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import keras
import numpy as np

from qanet_tf.config.cores import cores
from qanet_tf.data.batches import Batch
from qanet_tf.data.order import TrainingBatches
from qanet_tf.layers.tensors import Tensor
from qanet_tf.models.backend import gpus
from qanet_tf.models.compiled import looked_up
from qanet_tf.training.engine import Engine
from qanet_tf.training.learner import Learner, flatten

FEEDERS = 6  # threads that make batches


class JaxEngine(Engine):
    holds_table = True  # a batch's vectors would be most of the bytes that go to the device

    def compute_capability(self) -> float:
        return float(capability) if "." in (capability := getattr(gpus()[0], "compute_capability", "")) else 0

    def compile(self, learner: Learner, batches: TrainingBatches) -> None:
        table = learner.network.table
        self._table = jax.device_put((table.codes, table.scales))

        def differentiate(trained: list[Tensor], fixed: list[Tensor], scale: Tensor, words: Any, batch: Batch) -> Any:
            batch = looked_up(batch, *words) if table.width else batch
            gradients, extras = jax.grad(learner.loss, has_aux=True)(trained, fixed, scale, batch)
            return flatten(gradients), extras

        def update(state: list[Tensor], gradient: Tensor, extras: Tensor, rate: Tensor) -> Tensor:
            with keras.StatelessScope(list(zip(learner.state, state, strict=True))) as scope:
                loss = learner.update(gradient, extras, rate)
            return loss, [scope.get_current_value(variable) for variable in learner.state]

        # Apart, so that each new shape of batch compiles the network and not the optimizer too.
        self._differentiate, self._update = jax.jit(differentiate), jax.jit(update)
        self._learner, self._batches = learner, batches

    def feed(self, first_step: int, cropped: bool) -> Iterator[Batch]:
        def make(step: int) -> Batch:
            return jax.device_put(self._batches.shard(step, cropped, 0, 1))

        with ThreadPoolExecutor(min(cores(), FEEDERS)) as pool:
            if gpus() and not cropped:  # all shapes at once, so that the GPU does not wait for one after another
                traced = (
                    self._differentiate.lower(*self._values(), make(s)) for s in self._batches.step_of_each_shape()
                )
                list(pool.map(lambda function: function.compile(), traced))
            made = (pool.submit(make, step) for step in itertools.count(first_step))
            waiting = deque(itertools.islice(made, 2 * FEEDERS))
            for batch in made:
                waiting.append(batch)
                yield waiting.popleft().result()

    def step(self, inputs: Batch, rate: float) -> Tensor:
        state = self._learner.state
        gradient, extras = self._differentiate(*self._values(), inputs)
        loss, values = self._update([variable.value for variable in state], gradient, extras, np.float32(rate))
        for variable, value in zip(state, values, strict=True):
            # `assign` checks the shape and the type each time, which takes longer than the step on a GPU.
            variable._direct_assign(value)
        return loss

    def _values(self) -> tuple[Any, ...]:
        learner = self._learner
        return (
            [v.value for v in learner.trained],
            [v.value for v in learner.fixed],
            learner.loss_scale.value,
            self._table,
        )
