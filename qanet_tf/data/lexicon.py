"""What a model may know of each distinct word of a corpus."""

import functools
from collections.abc import Iterable

import numpy as np

from qanet_tf.data.word_table import UNKNOWN, WordTable

# Characters up to Latin Extended-A have a row each, and the others share the rest. Row 0 is padding.
ALPHABET_SIZE, _OWN_ROWS = 1024, 384
STEM_LETTERS = 5
_RAREST_ROW = 400_000


class Lexicon:
    """Arrays with one entry for each of `words`, each computed when first needed."""

    def __init__(self, words: list[str], table: WordTable, word_chars: int) -> None:
        self.words, self.table, self._word_chars = words, table, word_chars
        self.rows = table.lookup(words)

    @functools.cached_property
    def forms(self) -> np.ndarray:
        """[3, V]: numbers that words share if they are equal as written, in lower case, and in their first letters."""
        lower = [word.lower() for word in self.words]
        stems = (word[:STEM_LETTERS] for word in lower)
        return np.array([range(len(lower)), _number(lower), _number(stems)], np.int32)

    @functools.cached_property
    def rarity(self) -> np.ndarray:
        """From 0 for the most frequent word to 1 for an unknown one. Tables list their words by frequency."""
        rank = np.where(self.rows == UNKNOWN, _RAREST_ROW, np.minimum(self.rows, _RAREST_ROW))
        return (np.log(rank) / np.log(_RAREST_ROW)).astype(np.float32)

    @functools.cached_property
    def shapes(self) -> np.ndarray:
        """[7, V]: capitalised, all capitals, has a digit, like a year, punctuation, has no vector, rarity."""
        bits = np.array([_shape(word) for word in self.words], np.float32).reshape(-1, 5)
        return np.ascontiguousarray(np.vstack([bits.T, self.rows == UNKNOWN, self.rarity]))

    @functools.cached_property
    def ends_sentence(self) -> np.ndarray:
        return np.array([word in {".", "?", "!", "。", "？", "！"} for word in self.words], bool)

    @functools.cached_property
    def spellings(self) -> np.ndarray:
        """[V, word_chars]. A longer word loses its middle."""
        size = self._word_chars
        short = [word if len(word) <= size else word[: size - size // 2] + word[-(size // 2) :] for word in self.words]
        points = np.array(short, f"U{size}").view(np.int32).reshape(-1, size)
        return np.where(points < _OWN_ROWS, points, _OWN_ROWS + points % (ALPHABET_SIZE - _OWN_ROWS))


def _number(keys: Iterable[str]) -> list[int]:
    numbers: dict[str, int] = {}
    return [numbers.setdefault(key, len(numbers)) for key in keys]


def _shape(word: str) -> tuple[bool, ...]:
    letters = word.isalpha()
    digit = not letters and any(map(str.isdigit, word))
    punctuation = not letters and not any(map(str.isalnum, word))
    return word[0].isupper(), len(word) > 1 and word.isupper(), digit, len(word) == 4 and word.isdigit(), punctuation
