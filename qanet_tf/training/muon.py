"""Muon in a few large products. Keras's starts fifteen small ones for each matrix, one after another."""

from collections import defaultdict
from typing import Any

import keras
from keras import ops

from qanet_tf.layers.tensors import Tensor


class StackedMuon(keras.optimizers.Muon):
    """The same update as Keras's, with the matrices of one shape orthogonalised as one stack."""

    def apply(self, grads: list[Tensor], trainable_variables: Any = None) -> None:
        self.__dict__["_waiting"] = defaultdict(list)  # past Keras, which tracks the variables in attributes
        super().apply(grads, trainable_variables)
        for group in self.__dict__.pop("_waiting").values():
            variables, directions = zip(*group, strict=True)
            updates = self.zeropower_via_newtonschulz5(ops.stack(directions), self.ns_steps)
            for variable, update in zip(variables, ops.unstack(updates), strict=True):
                self.assign_sub(variable, self.lr_adjust(self.learning_rate * update))

    def _muon_update_step(self, gradient: Tensor, variable: keras.Variable, lr: Tensor, m: keras.Variable) -> None:
        self.assign(m, gradient + self.momentum * m)
        self._waiting[tuple(variable.shape)].append((variable, gradient + self.momentum * m))
