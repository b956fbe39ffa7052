"""The checkpoint: all that an unfinished run needs to go on, in one file that is replaced whole."""

import math
from pathlib import Path

import numpy as np

from qanet_tf.config.errors import UserError
from qanet_tf.storage.archive import DAMAGE, load_arrays, save_arrays
from qanet_tf.training.learner import Learner
from qanet_tf.training.schedule import Budget


def save_checkpoint(path: Path, learner: Learner, budget: Budget, best_f1: float) -> None:
    learner.sync()
    arrays = {str(index): np.asarray(variable.numpy()) for index, variable in enumerate(learner.state)}
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise FloatingPointError
    save_arrays(path, arrays | {"place": np.array([budget.step, budget.progress, budget.elapsed, best_f1])})


def restore_checkpoint(path: Path, learner: Learner, budget: Budget) -> float:
    """Put the learner and the budget back where they were, if there is a checkpoint. Returns the best F1 so far."""
    if not path.exists():
        return -math.inf
    try:
        arrays = load_arrays(path)
        step, progress, elapsed, best_f1 = arrays.pop("place").tolist()
        for variable, array in zip(learner.state, arrays.values(), strict=True):
            variable.assign(array)
    except DAMAGE as error:
        raise UserError(f"{path} is damaged ({error}). Remove it to train this run from the start.") from error
    budget.resume(int(step), progress, elapsed)
    return best_f1
