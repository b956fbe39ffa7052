"""The training step on JAX."""

import itertools
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import jax
import keras
import numpy as np

from qanet_tf.config.backend import gpus
from qanet_tf.data.batches import Batch
from qanet_tf.data.order import TrainingBatches
from qanet_tf.layers.tensors import Tensor
from qanet_tf.training.engine import AHEAD, Engine
from qanet_tf.training.learner import Learner, flatten


class JaxEngine(Engine):
    def compute_capability(self) -> float:
        return float(capability) if "." in (capability := getattr(gpus()[0], "compute_capability", "")) else 0

    def compile(self, learner: Learner, batches: TrainingBatches) -> None:
        def differentiate(trained: list[Tensor], fixed: list[Tensor], scale: Tensor, batch: Batch) -> Tensor:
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
        with ThreadPoolExecutor(2) as pool:
            made = (
                pool.submit(lambda step: jax.device_put(self._batches.shard(step, cropped, 0, 1)), step)
                for step in itertools.count(first_step)
            )
            waiting = deque(itertools.islice(made, AHEAD))
            for batch in made:
                waiting.append(batch)
                yield waiting.popleft().result()

    def step(self, inputs: Batch, rate: float) -> Tensor:
        learner = self._learner
        trained, fixed, state = ([v.value for v in group] for group in (learner.trained, learner.fixed, learner.state))
        gradient, extras = self._differentiate(trained, fixed, learner.loss_scale.value, inputs)
        loss, state = self._update(state, gradient, extras, np.float32(rate))
        for variable, value in zip(learner.state, state, strict=True):
            # `assign` checks the shape and the type each time, which takes longer than the step on a GPU.
            variable._direct_assign(value)
        return loss
