"""Texts as tokens that remember their place."""

import bisect
import functools
import itertools
import os
import re
import threading
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from qanet_tf.config.errors import UserError
from qanet_tf.text.layout import token_layout
from qanet_tf.text.visible import VISIBLE

# A run of visible characters. The cap keeps spaCy, which is quadratic in a run's length, linear in the text's.
_RUN = re.compile(f"({VISIBLE}{{1,100}})")
# spaCy leaves these inside a token, as in "1914–18" or "Rome.[2]", where answers often start or end.
_MORE_INFIXES = (r"[–—\[\]()\"“”]", r"(?<=\w\w)\.(?=\[)")
_BLOCK = 2000  # texts, or runs, that are split at one time
# A word, a compound or a number with a few marks around it, which English rules always cut into these pieces.
_NUMBER = r"[0-9]+(?:[,.][0-9]+)*"
_ENGLISH = re.compile(
    rf"""[("]?(?:[A-Za-z]{{2,}}(?:-[A-Za-z]{{2,}})*(?:'s)?|{_NUMBER}%?)[)"]?(?:[,;:?!)"]|(?<=[a-z0-9)"])\.)?"""
)
_PIECE = re.compile(rf"[A-Za-z]+|'s|{_NUMBER}|.")
# Typesetters' soft hyphens and ligatures. NFKC would also change signs that mean something, such as ² and ½.
_TYPESET = {0xAD: ""} | {point: unicodedata.normalize("NFKC", chr(point)) for point in range(0xFB00, 0xFB07)}

# A fork waits for it, so that no child inherits spaCy in the middle of another thread's text.
_SPACY_LOCK = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_SPACY_LOCK.acquire, after_in_parent=_SPACY_LOCK.release, after_in_child=_SPACY_LOCK.release
    )

Cuts = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Texts:
    """Text t is the tokens bounds[t] to bounds[t + 1]. Token i is words[ids[i]], at characters offsets[i] of it."""

    words: list[str]
    ids: np.ndarray  # [N]
    offsets: np.ndarray  # [N, 2]
    layout: np.ndarray  # [N] rows of layout.FEATURES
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
        self._spacy, self._vocab, self._special = pipeline.tokenizer, pipeline.vocab, None
        if isinstance(self._spacy, spacy.tokenizer.Tokenizer):
            infixes = [*(pipeline.Defaults.infixes or ()), *_MORE_INFIXES]
            self._spacy.infix_finditer = spacy.util.compile_infix_regex(infixes).finditer
            self._special = self._spacy.rules or {}
            # Nothing reads the attributes that it would compute for each word.
            pipeline.vocab.lex_attr_getters = {}  # type: ignore[attr-defined]
        self._obvious = functools.lru_cache(1 << 15)(self._cut)
        self._is_english = language == "en"

    def __call__(self, texts: Sequence[str]) -> Texts:
        run_ids: dict[str, int] = defaultdict(itertools.count().__next__)
        blocks = [_find_runs(texts[at : at + _BLOCK], run_ids) for at in range(0, max(len(texts), 1), _BLOCK)]
        runs, run_starts, runs_per_text = map(np.concatenate, zip(*blocks, strict=True))

        distinct = list(run_ids)
        pieces = self._split(distinct)
        word_ids: dict[str, int] = defaultdict(itertools.count().__next__)
        words = [run[start:end] for run, cuts in zip(distinct, pieces, strict=True) for start, end in cuts]
        ids = np.array([word_ids[w if w.isascii() else _plain(w)] for w in words], np.int32)
        flat = itertools.chain.from_iterable
        places = np.fromiter(flat(flat(pieces)), np.int32, 2 * len(words)).reshape(-1, 2)

        # Each run of the texts becomes its pieces.
        sizes = np.fromiter(map(len, pieces), np.int64, len(pieces))
        counts = sizes[runs]
        firsts = np.concatenate([[0], counts.cumsum()])
        piece_of = np.repeat((sizes.cumsum() - sizes)[runs] - firsts[:-1], counts) + np.arange(firsts[-1])
        offsets = places[piece_of] + np.repeat(run_starts, counts)[:, None]
        bounds = firsts[np.append(0, runs_per_text.cumsum())]
        return Texts(list(word_ids), ids[piece_of], offsets, token_layout(texts, offsets, bounds), bounds)

    def _split(self, runs: list[str]) -> list[Cuts]:
        """Where the tokens of each run start and end in it."""
        pieces = [*map(self._obvious, runs)]
        others = [index for index, cuts in enumerate(pieces) if not cuts]
        for at in range(0, len(others), _BLOCK):
            block = others[at : at + _BLOCK]
            # In a memory zone, spaCy forgets the words that it meets, so a long-lived Reader does not grow.
            with _SPACY_LOCK, self._vocab.memory_zone():
                doc = self._spacy("\n".join(runs[index] for index in block))
                tokens: Any = doc.to_array(["IDX", "LENGTH"]).reshape(-1, 2).tolist()
            bases = [0, *itertools.accumulate(len(runs[index]) + 1 for index in block)]
            for start, size in tokens:
                rank = bisect.bisect(bases, start) - 1
                if (start := start - bases[rank]) < len(runs[block[rank]]):
                    pieces[block[rank]] += ((start, start + size),)
        return pieces

    def _cut(self, run: str) -> Cuts:
        """The tokens of a run that is not worth asking spaCy about, or none."""
        special, size = self._special, len(run)
        if special is None or run in special or not run.isascii():
            return ()
        if run.isalpha():
            return ((0, size),)
        if not (self._is_english and _ENGLISH.fullmatch(run)):
            return ()
        cuts = tuple(map(re.Match.span, _PIECE.finditer(run)))
        stretches = (run[start:end] for (start, _), (_, end) in itertools.combinations_with_replacement(cuts, 2))
        return () if any(each in special for each in stretches if each != "'s") else cuts


def _plain(word: str) -> str:
    return unicodedata.normalize("NFC", word.translate(_TYPESET)) or word


def _find_runs(texts: Sequence[str], run_ids: dict[str, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The id of each run, its offset in its text, and the number of runs in each text."""
    parts = _RUN.split("\n".join(texts))  # gap, run, gap, run, ..., gap
    starts = np.fromiter(map(len, parts), np.int64, len(parts)).cumsum()[:-1:2]
    text_starts = np.cumsum([0, *(len(text) + 1 for text in texts)])
    counts = np.diff(starts.searchsorted(text_starts))
    runs = np.fromiter(map(run_ids.__getitem__, parts[1::2]), np.int32, len(starts))
    return runs, (starts - np.repeat(text_starts[:-1], counts)).astype(np.int32), counts
