"""Scoring a network while it trains, and keeping its best weights."""

import dataclasses
import math

import numpy as np

from qanet_tf.data.corpus import Corpus
from qanet_tf.data.prepared import Prepared
from qanet_tf.deploying.keras_runtime import KerasRuntime
from qanet_tf.models.backend import gpus, on_jax
from qanet_tf.reading.calibration import dev_summary, fit_penalties, score_on_dev
from qanet_tf.reading.loading import fast_runtime
from qanet_tf.reading.single import SingleRun
from qanet_tf.runs.folder import WEIGHTS, RunFolder
from qanet_tf.storage.archive import save_arrays
from qanet_tf.training.learner import Learner
from qanet_tf.training.monitor import Monitor
from qanet_tf.training.schedule import SCORING_SHARE, Budget


class Evaluator:
    def __init__(self, learner: Learner, data: Prepared, folder: RunFolder, *, xla: bool) -> None:
        self.learner, self.data, self.folder = learner, data, folder
        self.run = SingleRun(KerasRuntime(learner.network, xla=xla, frozen=False), folder.decoding)
        self.sample = _some(data.dev, learner.settings.eval_questions)
        self.best_f1 = -math.inf
        self.closing_tokens = sum(int(part.context_lengths.sum()) for part in (self.sample, data.held_out, data.dev))

    def keep_if_best(self, monitor: Monitor, *, scored: bool = True) -> None:
        """Save the weights, unless earlier ones did better on the dev sample."""
        network, weights, f1 = self.learner.network, self.learner.reading_weights(), 0.0
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise FloatingPointError
        if scored and len(self.sample):
            in_training = network.arrays()
            network.assign(weights)
            _, scores = score_on_dev(self.run, self.sample)
            network.assign(in_training)
            monitor.scores(scores)
            f1 = scores["f1"]
        if f1 >= self.best_f1:
            save_arrays(self.folder.path / WEIGHTS, weights)
            self.best_f1 = f1

    def close(self, budget: Budget, monitor: Monitor) -> dict[str, float | None]:
        """Fit and store how the best weights decode, and score them: on every dev question that there is time for."""
        self.keep_if_best(monitor, scored=self.best_f1 > -math.inf)
        converted = None if on_jax() else fast_runtime(self.folder, keep_in_run=True)
        if converted and not gpus():
            self.run.runtime = converted
        else:
            self.learner.network.assign(self.folder.parts[1])
        share = SCORING_SHARE * budget.seconds / max(budget.seconds_to_read(self.closing_tokens), 1e-9)
        held_out, dev = (_some(part, min(share, 1) * len(part)) for part in (self.data.held_out, self.data.dev))
        decoding = self.run.decoding = fit_penalties(self.run, held_out if share > 0.5 else _some(held_out, 0))
        scores: dict[str, float] = {}
        if len(dev):
            decoding, scores = score_on_dev(self.run, dev)
            monitor.scores(scores)
        dataclasses.replace(self.folder, decoding=decoding).write()
        return dev_summary(scores)


def _some(corpus: Corpus, count: float) -> Corpus:
    """The same random examples each time."""
    return corpus.select(np.sort(np.random.default_rng(0).permutation(len(corpus))[: math.ceil(count)]))
