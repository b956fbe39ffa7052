"""Texts as tokens that remember their place."""

import functools
import itertools
import re
import threading
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qanet_tf.config.errors import UserError

# A run of visible characters. The cap keeps spaCy, which is quadratic in a run's length, linear in the text's.
# Control characters, zero-width spaces, byte-order marks and lone surrogates count as white space.
_RUN = re.compile(r"([^\s\x00-\x1f\u200b\ufeff\ud800-\udfff]{1,100})")
# spaCy leaves these inside a token, as in "1914–18" or "Rome.[2]", where answers often start or end.
_MORE_INFIXES = (r"[–—\[\]()\"“”]", r"(?<=\w\w)\.(?=\[)")
_BLOCK = 2000  # texts whose runs are held as strings at one time


@dataclass(frozen=True)
class Texts:
    """Text t is the tokens bounds[t] to bounds[t + 1]. Token i is words[ids[i]], at characters offsets[i] of it."""

    words: list[str]
    ids: np.ndarray  # [N]
    offsets: np.ndarray  # [N, 2]
    bounds: np.ndarray  # [texts + 1]


class Tokenizer:
    """spaCy's tokenizer, asked once for each distinct run between white space."""

    def __init__(self, language: str) -> None:
        # spaCy imports a module of this name, and a run folder must not choose what is imported.
        if not re.fullmatch("[a-z]{2,3}", language):
            raise UserError(f"--language={language}: give one of spaCy's language codes, such as en, de or zh.")
        import spacy

        try:
            pipeline = spacy.blank(language)
        except ImportError as error:
            cause = "spaCy has no such language" if "E048" in str(error) else str(error).rstrip(".")
            raise UserError(f"--language={language}: {cause}. See https://spacy.io/usage/models#languages.") from error
        self._spacy, self._special = pipeline.tokenizer, None
        if isinstance(self._spacy, spacy.tokenizer.Tokenizer):
            infixes = [*(pipeline.Defaults.infixes or ()), *_MORE_INFIXES]
            self._spacy.infix_finditer = spacy.util.compile_infix_regex(infixes).finditer
            self._special = self._spacy.rules or {}
            # Nothing reads the attributes that it would compute for each word.
            pipeline.vocab.lex_attr_getters = {}  # type: ignore[attr-defined]
        self._lock = threading.Lock()
        self._split = functools.lru_cache(maxsize=2**17)(self._split_run)

    def __call__(self, texts: Sequence[str]) -> Texts:
        run_ids: dict[str, int] = defaultdict(itertools.count().__next__)
        blocks = [_find_runs(texts[at : at + _BLOCK], run_ids) for at in range(0, max(len(texts), 1), _BLOCK)]
        runs, run_starts, runs_per_text = map(np.concatenate, zip(*blocks, strict=True))

        word_ids: dict[str, int] = defaultdict(itertools.count().__next__)
        splits = [self._split(run) for run in run_ids]
        pieces = [(word_ids[word], start, end) for split in splits for word, start, end in split]
        sizes = np.fromiter(map(len, splits), np.int64, len(splits))

        counts = sizes[runs]
        firsts = np.concatenate([[0], counts.cumsum()])
        piece_of = np.repeat((sizes.cumsum() - sizes)[runs] - firsts[:-1], counts) + np.arange(firsts[-1])
        tokens = np.array(pieces, np.int32).reshape(-1, 3)[piece_of]
        offsets = tokens[:, 1:] + np.repeat(run_starts, counts)[:, None]
        return Texts(list(word_ids), tokens[:, 0].copy(), offsets, firsts[np.append(0, runs_per_text.cumsum())])

    def _split_run(self, run: str) -> tuple[tuple[str, int, int], ...]:
        if self._special is not None and run.isascii() and run.isalpha() and run not in self._special:
            return ((run, 0, len(run)),)
        with self._lock:
            tokens = [(token.text, token.idx) for token in self._spacy(run)]
        return tuple((unicodedata.normalize("NFC", text), start, start + len(text)) for text, start in tokens)


def _find_runs(texts: Sequence[str], run_ids: dict[str, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The id of each run, its offset in its text, and the number of runs in each text."""
    parts = _RUN.split("\n".join(texts))  # gap, run, gap, run, ..., gap
    starts = np.fromiter(map(len, parts), np.int64, len(parts)).cumsum()[:-1:2]
    text_starts = np.cumsum([0, *(len(text) + 1 for text in texts)])
    counts = np.diff(starts.searchsorted(text_starts))
    runs = np.fromiter(map(run_ids.__getitem__, parts[1::2]), np.int32, len(starts))
    return runs, (starts - np.repeat(text_starts[:-1], counts)).astype(np.int32), counts
