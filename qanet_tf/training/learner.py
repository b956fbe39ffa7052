"""One training step in two halves, the loss and the update, written once for both backends."""

from collections.abc import Sequence

import keras
import numpy as np
from keras import ops

from qanet_tf.config.settings import TrainSettings
from qanet_tf.data.batches import Batch
from qanet_tf.layers.tensors import Tensor
from qanet_tf.models.network import Network, Weights
from qanet_tf.training.losses import soft_label_loss, span_loss
from qanet_tf.training.muon import StackedMuon

MUON_SMALLEST = 32  # a narrower matrix, such as an output layer, is left to Adam


def make_optimizer(settings: TrainSettings, variables: Sequence[keras.Variable]) -> keras.Optimizer:
    """Weight decay, like Muon, applies to the large matrices alone."""
    small = [v for v in variables if len(v.shape) != 2 or min(v.shape) < MUON_SMALLEST or "embedding" in v.path]
    rate, epsilon, decay = settings.learning_rate, settings.epsilon, settings.weight_decay or None
    if settings.optimizer == "muon":
        left_to_adam = [f"^{variable.path}$" for variable in small]
        optimizer = StackedMuon(
            rate, settings.beta1, settings.beta2, epsilon=epsilon, weight_decay=decay, exclude_layers=left_to_adam
        )
    elif settings.optimizer == "adadelta":
        optimizer = keras.optimizers.Adadelta(rate, rho=0.9, epsilon=epsilon, weight_decay=decay)
    else:
        optimizer = keras.optimizers.Adam(rate, settings.beta1, settings.beta2, epsilon, weight_decay=decay)
    optimizer.exclude_from_weight_decay(var_list=small)
    return optimizer


class Learner:
    """A network with its optimizer and its weight average."""

    def __init__(self, network: Network, settings: TrainSettings) -> None:
        self.network, self.settings = network, settings
        self.trained: list[keras.Variable] = network.trainable_variables
        self.fixed: list[keras.Variable] = network.non_trainable_variables
        self.statistics: list[keras.Variable] = network.non_trainable_weights  # of batch norm; the rest seed dropout
        self.optimizer = make_optimizer(settings, self.trained)
        self.optimizer.build(self.trained)
        self.averages = [keras.Variable(v.numpy()) for v in self.trained] if settings.weight_average else []
        # Small gradients underflow in float16, so the loss is scaled up as far as they stay finite. Keras's
        # LossScaleOptimizer checks and clips each variable apart: for `paper`, its update takes 40% longer to compile.
        self.scaled = network.compute_dtype == "float16"
        self.loss_scale = keras.Variable(1024.0)
        # All that changes in training. Dropout is seeded by the step, so no generator's state is among it.
        self.state = [*self.trained, *self.statistics, *self.optimizer.variables, *self.averages, self.loss_scale]
        # Values of `state` that a stateless engine has computed, and that `sync` has yet to assign.
        self.newer_state: list[Tensor] | None = None

    def sync(self) -> None:
        """Bring the variables up to date. Doing so at each step would take longer than the step on a GPU."""
        if self.newer_state is not None:
            for variable, value in zip(self.state, self.newer_state, strict=True):
                variable.assign(value)
        self.newer_state = None

    def loss(self, trained: list[Tensor], fixed: list[Tensor], scale: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """The scaled loss to differentiate; and, to add up over a batch's shards, the loss and the new statistics."""
        kept = {id(variable) for variable in self.statistics}
        seeded = [
            value if id(variable) in kept else ops.cast(batch["seed"] + np.array([index, 0], np.int32), variable.dtype)
            for index, (variable, value) in enumerate(zip(self.fixed, fixed, strict=True))
        ]
        inputs = {
            name: array for name, array in batch.items() if name not in ("seed", "targets", "probs", "no_answer_probs")
        }
        (logits, _), updated = self.network.stateless_call(trained, seeded, inputs, training=True, return_details=True)
        weight = self.settings.unanswerable_weight * self.network.has_null
        losses = (
            soft_label_loss(logits, batch, weight) if "probs" in batch else span_loss(logits, batch["targets"], weight)
        )
        loss = ops.sum(losses) / self.settings.batch_size
        fraction = ops.cast(ops.shape(losses)[0], "float32") / self.settings.batch_size
        after = dict(zip(map(id, self.fixed), updated, strict=True))
        return loss * scale if self.scaled else loss, flatten(
            [loss, *(fraction * after[id(variable)] for variable in self.statistics)]
        )

    def update(self, gradient: Tensor, extras: Tensor, rate: Tensor) -> Tensor:
        """Apply a whole batch's flat gradient, and return its loss."""
        settings = self.settings
        if self.scaled:
            finite = ops.all(ops.isfinite(gradient))
            gradient, rate = ops.where(finite, gradient / self.loss_scale, 0.0), ops.where(finite, rate, 0.0)
            self.loss_scale.assign(self.loss_scale * ops.where(finite, 2 ** (1 / 1000), 0.5))
        if settings.l2:
            gradient += settings.l2 * flatten(self.trained)
        if settings.clip_norm:
            gradient *= settings.clip_norm / ops.maximum(ops.sqrt(ops.sum(ops.square(gradient))), settings.clip_norm)
        self.optimizer.learning_rate.assign(rate)
        self.optimizer.apply(_unflatten(gradient, self.trained), self.trained)
        for variable, value in zip(self.statistics, _unflatten(extras[1:], self.statistics), strict=True):
            variable.assign(value)
        # Keras's own average has no warm-up, and would hold on to the initial weights for thousands of steps.
        steps = ops.cast(self.optimizer.iterations, "float32")
        share = 1 - ops.minimum(settings.weight_average, steps / (steps + 9))
        for average, variable in zip(self.averages, self.trained, strict=False):
            average.assign_add(share * (variable - average))
        return extras[0]

    def reading_weights(self) -> Weights:
        """The weights to read with: the averages, where there are any."""
        self.sync()
        names = {id(variable): name for name, variable in self.network.named_variables().items()}
        pairs = zip(self.trained, self.averages, strict=False)
        return self.network.arrays() | {names[id(variable)]: np.array(average.numpy()) for variable, average in pairs}


def flatten(tensors: Sequence[Tensor]) -> Tensor:
    """One vector, so that adding, clipping and sending a gradient are one operation each."""
    return ops.concatenate([ops.reshape(tensor, (-1,)) for tensor in tensors])


def _unflatten(flat: Tensor, like: Sequence[keras.Variable]) -> list[Tensor]:
    if not like:
        return []
    parts = ops.split(flat, np.cumsum([np.prod(variable.shape, dtype=int) for variable in like])[:-1].tolist())
    return [ops.reshape(part, variable.shape) for part, variable in zip(parts, like, strict=True)]
