"""Muon in a few large products. Keras's starts fifteen small ones for each matrix, one after another."""

from collections import defaultdict
from collections.abc import Sequence

import keras
from keras import ops

from qanet_tf.layers.tensors import Tensor


class StackedMuon(keras.optimizers.Muon):
    """The same update as Keras's, with the matrices of one shape orthogonalised as one stack."""

    def apply(self, grads: Sequence[Tensor], trainable_variables: Sequence[keras.Variable]) -> None:
        """The variables are those that the optimizer was built for, in that order."""
        left_to_adam, by_shape = [], defaultdict(list)
        state = zip(grads, trainable_variables, self.momentums, self.adam_velocities, strict=True)
        for gradient, variable, momentum, adam_velocity in state:
            if adam_velocity is not None:
                left_to_adam.append((gradient, variable))
                continue
            self.assign(momentum, gradient + self.momentum * momentum)
            by_shape[tuple(variable.shape)].append((variable, gradient + self.momentum * momentum))  # Nesterov's
        super().apply(*map(list, zip(*left_to_adam, strict=True)))

        rate = self.learning_rate
        for group in by_shape.values():
            variables, directions = zip(*group, strict=True)
            updates = self.zeropower_via_newtonschulz5(ops.stack(directions), self.ns_steps)
            for variable, update in zip(variables, ops.unstack(updates), strict=True):
                decayed = variable - variable * self.weight_decay * rate if self.weight_decay else variable
                self.assign(variable, decayed - self.lr_adjust(rate * update))
