"""Building the word table that --vectors asks for: frequent words, and those that training needs."""

import itertools
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from qanet_tf.text import vector_pipeline, vector_text
from qanet_tf.text.word_table import WordTable, quantise

NO_VECTORS = "none"
CHUNK = 4096  # vectors held as floats at one time


def build_word_table(source: str, counts: Mapping[str, int], max_vectors: int) -> WordTable:
    """The first `max_vectors` vectors of `source`, and every other one that a training word in `counts` looks up."""
    if source == NO_VECTORS:
        return _from_counts(counts, max_vectors)
    if Path(source).is_file():
        return _from_text(Path(source), counts, max_vectors)
    return _from_pipeline(vector_pipeline.find_vocab(source), counts, max_vectors)


def check_vectors(source: str) -> None:
    """Refuse, before any long work, a source that is missing or that starts badly."""
    if source == NO_VECTORS:
        return
    if (path := Path(source)).is_file():
        vector_text.parse_numbers(path, list(itertools.islice(vector_text.read_entries(path), vector_text.FIRST_LINES)))
    else:
        vector_pipeline.map_vectors(vector_pipeline.find_vocab(source))


def vector_files(source: str) -> list[Path]:
    """The files whose content identifies `source`."""
    if source == NO_VECTORS:
        return []
    if Path(source).is_file():
        return [Path(source)]
    vocab = vector_pipeline.find_vocab(source)
    return [vocab / name for name in vector_pipeline.VOCAB_FILES]


def _from_counts(counts: Mapping[str, int], max_vectors: int) -> WordTable:
    lowered: Counter[str] = Counter()
    for word, count in counts.items():
        lowered[word.lower()] += count
    # Words seen once stay unknown, so that the model meets unknown words before it has to read them.
    words = sorted((word for word, count in lowered.items() if count > 1), key=lambda word: (-lowered[word], word))
    row_of = {word: row for row, word in enumerate(words[:max_vectors], 1)}
    return WordTable.from_rows(row_of, *_zeros(len(row_of) + 1, 0))


def _from_text(path: Path, counts: Mapping[str, int], max_vectors: int) -> WordTable:
    from tqdm import tqdm

    # Whether a word needs its lower case is known only at the end of the file, so both spellings are read.
    wanted = {*counts, *map(str.lower, counts)}
    found: dict[str, int] = {}
    pending: list[vector_text.Entry] = []
    chunks = []
    with tqdm(vector_text.read_entries(path), path.name, unit=" words", delay=2, disable=None) as entries:
        for entry in entries:
            if (len(found) < max_vectors or entry.word in wanted) and entry.word not in found:
                found[entry.word] = len(found)
                pending.append(entry)
                if len(pending) == CHUNK:
                    chunks.append(quantise(vector_text.parse_numbers(path, pending)))
                    pending.clear()
    # The last entry always goes along: it gives the width, and it is where a cut would be.
    chunks.append(quantise(vector_text.parse_numbers(path, [*pending, entry])))
    all_codes, all_scales = map(np.concatenate, zip(*chunks, strict=True))
    chunks.clear()

    row_of, kept = _select(found, counts, max_vectors)
    codes, scales = _zeros(len(kept) + 1, all_codes.shape[1])
    codes[1:], scales[1:] = all_codes[kept], all_scales[kept]
    return WordTable.from_rows(row_of, codes, scales)


def _from_pipeline(vocab: Path, counts: Mapping[str, int], max_vectors: int) -> WordTable:
    row_of, kept = _select(vector_pipeline.read_rows(vocab), counts, max_vectors)
    codes, scales = _zeros(len(kept) + 1, vector_pipeline.map_vectors(vocab).shape[1])
    # In file order and through a new map each time, so that the file is never resident as a whole.
    order = np.argsort(kept)
    for start in range(0, len(order), CHUNK):
        chunk = order[start : start + CHUNK]
        vectors = vector_pipeline.map_vectors(vocab)[kept[chunk]].astype(np.float32, copy=False)
        if not np.isfinite(vectors).all():
            raise vector_pipeline.damaged(vocab, "its vectors are not all finite numbers")
        codes[chunk + 1], scales[chunk + 1] = quantise(vectors)
    return WordTable.from_rows(row_of, codes, scales)


def _select(
    source_rows: Mapping[str, int], counts: Mapping[str, int], max_vectors: int
) -> tuple[dict[str, int], np.ndarray]:
    """The table row of each kept word, and the source rows that fill the table from row 1 on, in the words' order."""
    needed = [source_rows.get(word, source_rows.get(word.lower(), -1)) for word in counts]
    rows = np.fromiter(source_rows.values(), np.intp)
    ranked = rows[np.sort(np.unique(rows, return_index=True)[1])]  # each row once, where its first word stands
    kept = ranked[(np.arange(len(ranked)) < max_vectors) | np.isin(ranked, needed)]
    table_rows = np.zeros(rows.max(initial=0) + 1, np.intp)
    table_rows[kept] = np.arange(1, len(kept) + 1)
    return {word: row for word, row in zip(source_rows, table_rows[rows].tolist(), strict=True) if row}, kept


def _zeros(size: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    return np.zeros((size, width), np.int8), np.zeros(size, np.float32)
