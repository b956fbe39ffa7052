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
from qanet_tf.runs.folder import GRAPH, WEIGHTS, RunFolder
from qanet_tf.runs.graph_file import graph_key, is_8_bit, load_graph
from qanet_tf.storage.archive import save_arrays
from qanet_tf.training import fine_tuning
from qanet_tf.training.learner import Learner
from qanet_tf.training.monitor import Monitor
from qanet_tf.training.schedule import SCORING_SHARE, Budget


class Evaluator:
    def __init__(
        self, learner: Learner, data: Prepared, folder: RunFolder, base: RunFolder | None, *, xla: bool
    ) -> None:
        self.learner, self.data, self.folder, self.base = learner, data, folder, base
        self.tuned_from = base if learner.settings.fine_tune else None
        self.run = SingleRun(KerasRuntime(learner.network, xla=xla, frozen=False), folder.decoding)
        self.sample = _some(data.dev, learner.settings.eval_questions)
        self.best_f1 = -math.inf
        self.closing_tokens = sum(int(part.context_lengths.sum()) for part in (self.sample, data.held_out, data.dev))

    def keep_if_best(self, monitor: Monitor, *, scored: bool = True) -> None:
        """Save the weights, unless earlier ones did better on the dev sample."""
        network, weights, f1 = self.learner.network, self.learner.reading_weights(), 0.0
        if self.base and self.learner.settings.base_weight:
            weights = fine_tuning.mixed(weights, self.base.parts[1], self.learner.settings.base_weight)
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
        self.learner.network.assign(self.folder.parts[1])
        if not on_jax():
            self._convert()
        share = SCORING_SHARE * budget.seconds / max(budget.seconds_to_read(self.closing_tokens), 1e-9)
        held_out, dev = (_some(part, min(share, 1) * len(part)) for part in (self.data.held_out, self.data.dev))
        if share > 0.5 and not self.tuned_from:  # a fine-tuned run keeps its base's, which suit more kinds of text
            self.run.decoding = fit_penalties(self.run, held_out)
        scores: dict[str, float] = {}
        if len(dev):
            self.run.decoding, scores = score_on_dev(self.run, dev)
            monitor.scores(scores)
        dataclasses.replace(self.folder, decoding=self.run.decoding).write()
        if self.tuned_from:
            return dev_summary(scores) | fine_tuning.before_and_after(self.tuned_from, self.run, dev or held_out)
        return dev_summary(scores)

    def _convert(self) -> None:
        """Leave a graph in the run, in 8 bits if it fine-tunes one that has those, and read through it on a CPU."""
        if self.tuned_from and _has_8_bit_graph(self.tuned_from):
            from qanet_tf.deploying.quantisation import save_8_bit_graph

            save_8_bit_graph(self.folder, self.learner.network, self.data.train)
        converted = fast_runtime(self.folder, keep_in_run=True)
        if not gpus():
            self.run.runtime = converted


def _has_8_bit_graph(run: RunFolder) -> bool:
    return is_8_bit(load_graph(run.path / GRAPH, graph_key(run.model_card().settings, run.parts[1])) or b"")


def _some(corpus: Corpus, count: float) -> Corpus:
    """The same random examples each time."""
    return corpus.select(np.sort(np.random.default_rng(0).permutation(len(corpus))[: math.ceil(count)]))
