"""Windows as the arrays that a network takes."""

from typing import Any

import numpy as np

from qanet_tf.config.settings import ModelSettings
from qanet_tf.data.corpus import Corpus
from qanet_tf.data.features import match_features
from qanet_tf.data.lexicon import Lexicon
from qanet_tf.data.windows import EXAMPLE, LENGTH, START
from qanet_tf.data.word_table import WordTable

# context [B, C] and question [B, Q] index the batch's W distinct words, and context_real and question_real are false
# on padding. words [W] are their numbers in the corpus. They come as vectors [W, width] or, for a learned table, as
# rows [W]; and as spellings [W, L] for characters.
# Match features are context_features [B, C, F] and question_features [B, Q, F].
Batch = dict[str, Any]


def variable_axes(name: str) -> int:
    """How many of the leading axes of a batch's array change from one batch to the next."""
    return 2 if name.startswith(("context", "question")) else 0 if name == "seed" else 1


class Batcher:
    """Pads a little, so that kernels meet the same shapes again; or with `few_shapes` a lot, as XLA compiles each."""

    def __init__(self, corpus: Corpus, table: WordTable, settings: ModelSettings, *, few_shapes: bool = False) -> None:
        self.corpus, self.settings, self.few_shapes = corpus, settings, few_shapes
        self.lexicon = Lexicon(corpus.words, table, settings.word_chars)
        self._longest_question = int(corpus.question_lengths.max(initial=1))

    def padded_length(self, lengths: Any) -> Any:
        """The bucket of each context length: 8 of them to each doubling, or 2 from 64 tokens on."""
        padded = _bucket(np.maximum(lengths, 64), 2) if self.few_shapes else _round_up(_bucket(lengths, 8), 8)
        return np.minimum(padded, self.settings.window)

    def __call__(self, windows: np.ndarray) -> Batch:
        corpus, lexicon = self.corpus, self.lexicon
        examples, lengths = windows[:, EXAMPLE], windows[:, LENGTH]
        context, context_real = self._pad(
            corpus.contexts[examples, 0] + windows[:, START], lengths, self.padded_length(lengths.max())
        )
        starts, ends = corpus.questions[examples].T
        size = (
            _round_up(self._longest_question, 32)
            if self.few_shapes
            else _round_up(_bucket((ends - starts).max(), 4), 4)
        )
        question, question_real = self._pad(starts, ends - starts, size)

        words, places = np.unique(np.concatenate([context, question], axis=1), return_inverse=True)
        places = places.astype(np.int32)
        batch = {"context": places[:, : context.shape[1]], "context_real": context_real}
        batch |= {"question": places[:, context.shape[1] :], "question_real": question_real}
        count = _round_up(len(words), places.size // 2 + 1) if self.few_shapes else _bucket(len(words), 4)
        real = (np.arange(count) < len(words))[:, None]
        batch["words"] = words = np.resize(words, count)
        if lexicon.table.width:
            batch["vectors"] = lexicon.table.vectors(lexicon.rows[words])
        else:
            batch["rows"] = lexicon.rows[words]
        if self.settings.chars:
            batch["spellings"] = lexicon.spellings[words] * real
        if self.settings.match_features:
            features = match_features(lexicon, context, context_real, question, question_real)
            batch["context_features"], batch["question_features"] = features
        return batch

    def _pad(self, starts: np.ndarray, lengths: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Word ids [B, size], padded with each row's first word so that padding adds none; and which are real."""
        real = np.arange(size) < lengths[:, None]
        return self.corpus.ids[starts[:, None] + np.arange(size) * real], real


def example_batch(settings: ModelSettings, table: WordTable) -> Batch:
    """A batch of one word, with the arrays and the fixed axes that every batch for this model has."""
    one = np.array([[0, 1]])
    corpus = Corpus([], ["a"], np.zeros(1, np.int32), one, one, one, one)
    return Batcher(corpus, table, settings)(np.array([[0, 0, 1]]))


def _bucket(value: Any, per_doubling: int) -> Any:
    """The next of the sizes that divide the way from one power of two to the next into equal steps."""
    return _round_up(value, 2 ** np.log2(np.maximum(value // per_doubling, 1)).astype(int))


def _round_up(value: Any, step: Any) -> Any:
    return -(-value // step) * step
