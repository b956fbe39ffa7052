"""The training batch of each step: a pure function of the seed and the step, so that a run can start anywhere."""

import functools

import numpy as np

from qanet_tf.config.settings import TrainSettings
from qanet_tf.data.batches import Batch, Batcher
from qanet_tf.data.windows import LENGTH, crop, targets, training_windows

_NEARBY = np.bartlett(21)


class TrainingBatches:
    def __init__(self, batcher: Batcher, settings: TrainSettings, *, has_null: bool) -> None:
        self.batcher, self.settings = batcher, settings
        self.windows = training_windows(batcher.corpus, batcher.settings.window, has_null=has_null)
        self.steps_per_epoch = -(-len(self.windows) // settings.batch_size)
        self._epoch = functools.lru_cache(maxsize=2)(self._shuffle)

    def windows_at(self, step: int, cropped: bool = False) -> np.ndarray:
        epoch, index = divmod(step, self.steps_per_epoch)
        windows = self.windows[self._epoch(epoch)[index]]
        if cropped:
            spans = targets(self.batcher.corpus, windows) - 1
            for row in np.flatnonzero(spans[:, 0] < 0):
                spans[row] = self._decoy(*windows[row])
            return crop(windows, spans, self.settings.crop_tokens, np.random.default_rng([self.settings.seed, 1, step]))
        return windows

    def shard(self, step: int, cropped: bool, index: int, shards: int) -> Batch:
        """One of the equal parts of a step's batch, with its `targets` [B, 2] and the `seed` of its dropout."""
        windows = self.windows_at(step, cropped)[index::shards]
        seed = np.random.default_rng([self.settings.seed, 2, step]).integers(2**30, size=2, dtype=np.int32)
        return self.batcher(windows) | {"targets": targets(self.batcher.corpus, windows), "seed": seed}

    def _decoy(self, example: int, start: int, length: int) -> int:
        """The token amid most of the question's words. A crop without them would be too easy to refuse."""
        corpus, lexicon = self.batcher.corpus, self.batcher.lexicon
        context = corpus.ids[corpus.contexts[example, 0] + start :][:length]
        question = corpus.ids[slice(*corpus.questions[example])]
        found = (lexicon.forms[2, context, None] == lexicon.forms[2, question]).any(axis=1) * lexicon.rarity[context]
        return int(np.convolve(found, _NEARBY)[len(_NEARBY) // 2 :][:length].argmax())

    def _shuffle(self, epoch: int) -> np.ndarray:
        """[steps, B] windows of like length, in random order. A few windows come twice, to fill the last batch."""
        random = np.random.default_rng([self.settings.seed, 0, epoch])
        order = np.resize(random.permutation(len(self.windows)), self.steps_per_epoch * self.settings.batch_size)
        order = order[np.argsort(self.batcher.padded_length(self.windows[order, LENGTH]), kind="stable")]
        return random.permutation(order.reshape(self.steps_per_epoch, -1))
