"""Words and their frozen vectors, stored at one byte a number."""

import json
import tokenize
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np

from qanet_tf.storage.outputs import atomic, write_json

UNKNOWN = 0
_ARRAYS = ("rows", "codes", "scales")


def quantise(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Int8 codes [N, width] and float32 scales [N], whose product is within half a scale of `vectors`."""
    scales = (np.abs(vectors).max(axis=1, initial=0) / 127).astype(np.float32)
    codes = vectors / np.maximum(scales, np.finfo(np.float32).tiny)[:, None]
    return np.rint(codes, out=codes).astype(np.int8), scales


class WordTable:
    """Maps words to rows, and rows to vectors. Words may share a row. Row 0 is the unknown word, and all zeros."""

    def __init__(self, words: list[str], rows: np.ndarray, codes: np.ndarray, scales: np.ndarray) -> None:
        self.words, self.rows = words, rows
        self.codes, self.scales = codes, scales  # [size, width], [size]
        self._row_of: dict[str, int] = dict(zip(words, rows.tolist(), strict=True))

    @classmethod
    def from_rows(cls, row_of: Mapping[str, int], codes: np.ndarray, scales: np.ndarray) -> Self:
        """A table without the spellings whose lower case leads to the same row, which halves a spaCy vocabulary."""
        words = [word for word, row in row_of.items() if (lower := word.lower()) == word or row_of.get(lower) != row]
        return cls(words, np.array([row_of[word] for word in words], np.int32), codes, scales)

    @property
    def size(self) -> int:
        """The number of rows, with the unknown word's."""
        return len(self.codes)

    @property
    def width(self) -> int:
        """The length of a vector, or 0 where the model learns the rows by itself."""
        return self.codes.shape[1]

    def lookup(self, words: Sequence[str]) -> np.ndarray:
        """The row of each word as written, else of its lower case, else the unknown word's."""
        row_of = self._row_of.get
        return np.array([row_of(word) or row_of(word.lower(), UNKNOWN) for word in words], np.int32)

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        """Float32 vectors [..., width] for rows [...]."""
        vectors = self.codes.take(rows, axis=0).astype(np.float32)
        vectors *= self.scales.take(rows)[..., None]
        return vectors

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        write_json(folder / "words.json", self.words)
        for name in _ARRAYS:
            # A new file, because the old one may be the very memory map that is being saved.
            with atomic(folder / f"{name}.npy") as partial:
                np.save(partial, getattr(self, name), allow_pickle=False)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """The table in `folder`, memory-mapped. A missing or damaged one raises OSError or ValueError."""
        try:
            words = json.loads((folder / "words.json").read_text(encoding="utf-8"))
            rows, codes, scales = (map_array(folder / f"{name}.npy") for name in _ARRAYS)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"the word table in {folder} is damaged: {error}") from error
        if not (
            isinstance(words, list)
            and set(map(type, words)) <= {str}
            and (rows.dtype, codes.dtype, scales.dtype) == (np.int32, np.int8, np.float32)
            and (rows.shape, codes.ndim, scales.shape) == ((len(words),), 2, codes.shape[:1])
            and np.all((rows > UNKNOWN) & (rows < len(codes)))
            and np.isfinite(scales).all()
            and scales[:1].tolist() == [0]
        ):
            raise ValueError(f"the word table in {folder} is damaged: its files do not fit together")
        return cls(words, rows, codes, scales)


def map_array(path: Path) -> np.ndarray:
    """A read-only view of a .npy file, never a pickle. A damaged file raises ValueError."""
    try:
        return np.asarray(np.lib.format.open_memmap(path, mode="r"))
    except (SyntaxError, TypeError, OverflowError, tokenize.TokenError) as error:  # NumPy parses the header as Python
        raise ValueError(f"{path.name} has no valid header") from error
