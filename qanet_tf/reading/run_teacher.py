"""A run as a teacher: its likeliest starts and ends, and its chance of no answer, as `SoftLabels.of` takes them."""

from collections.abc import Sequence

import numpy as np

from qanet_tf.config.errors import UserError
from qanet_tf.data.corpus import Corpus
from qanet_tf.data.soft_labels import CHOICES, Opinions
from qanet_tf.formats.examples import Example
from qanet_tf.reading.loading import load_run
from qanet_tf.reading.runs import ProbabilityRun
from qanet_tf.runs.folder import RunFolder
from qanet_tf.text.tokens import Tokenizer


class RunTeacher:
    def __init__(self, folder: RunFolder) -> None:
        run = load_run(folder)
        if not isinstance(run, ProbabilityRun):
            raise UserError(f"{folder.path} has no probabilities to teach. Use one run, or an average ensemble.")
        self.run, self.tokenize = run, Tokenizer(folder.language)

    def __call__(self, examples: Sequence[Example]) -> Opinions:
        corpus = Corpus.of(examples, self.tokenize)
        (positions, chances), no_answer_probs = np.zeros((2, len(corpus), 2, CHOICES)), np.zeros(len(corpus))
        for index, probabilities in enumerate(self.run.probabilities(corpus)):
            tokens = probabilities[:, 1:] / probabilities[:, 1:].sum(axis=1, keepdims=True)
            best = np.argsort(-tokens)[:, :CHOICES]
            offsets = corpus.offsets[slice(*corpus.contexts[index])].T
            positions[index, :, : best.shape[1]] = np.take_along_axis(offsets, best, axis=1)
            chances[index, :, : best.shape[1]] = np.take_along_axis(tokens, best, axis=1)
            no_answer_probs[index] = probabilities[:, 0].mean()
        return positions, chances, no_answer_probs
