"""Reading the vectors of a spaCy pipeline from its vocab folder, without loading the pipeline or running its code."""

import importlib.util
import json
from pathlib import Path

import numpy as np

from qanet_tf.config.errors import UserError
from qanet_tf.text.word_table import map_array

VOCAB_FILES = ("vectors", "key2row", "strings.json")

_OTHER = "Give --vectors a pipeline such as en_core_web_lg, a vector file, or none."


def find_vocab(source: str) -> Path:
    """The vocab folder of a pipeline that is given as a folder or as the name of an installed package."""
    folders = [Path(source)] if source and Path(source).is_dir() else []
    if source.isidentifier() and (package := importlib.util.find_spec(source)):
        folders += map(Path, package.submodule_search_locations or [])
    for folder in folders:
        # A package keeps its data one level down, in a folder named after its version.
        found = list(folder.glob("vocab/strings.json")) or list(folder.glob("*/vocab/strings.json"))
        if len(found) == 1:
            return found[0].parent
        if found:
            raise UserError(f"{source} holds {len(found)} spaCy pipelines. Give --vectors the folder of one.")
    if folders:
        raise UserError(f"{source} is not a spaCy pipeline: it has no vocab folder. {_OTHER}")
    raise UserError(
        f"--vectors={source}: no such file, folder or installed spaCy pipeline. "
        "Check the path, or install the pipeline with `python -m spacy download NAME`."
    )


def map_vectors(vocab: Path) -> np.ndarray:
    """The pipeline's vectors [N, width], memory-mapped."""
    settings, path = vocab / "vectors.cfg", vocab / "vectors"
    try:
        floret = settings.exists() and dict(json.loads(settings.read_bytes())).get("mode") == "floret"
        vectors = map_array(path) if path.exists() else np.empty(0)
    except (ValueError, TypeError) as error:
        raise damaged(vocab, "its vectors cannot be read") from error
    if floret:
        raise UserError(f"{vocab.parent} has floret vectors, which belong to n-grams and not to words. {_OTHER}")
    if vectors.ndim != 2 or not vectors.size:
        raise UserError(f"{vocab.parent} has no word vectors. {_OTHER}")
    return vectors


def read_rows(vocab: Path) -> dict[str, int]:
    """Each word's row of the vectors, most frequent word first. spaCy keeps its keys in that order, not its rows."""
    import srsly
    from spacy.strings import get_string_id
    from spacy.symbols import IDS

    try:
        # Words that are also spaCy's symbols, such as "agent" and "number", are not among the saved strings.
        strings = np.array([*json.loads((vocab / "strings.json").read_bytes()), *IDS], object)
        ids = np.fromiter(map(get_string_id, strings), np.uint64)
        key2row = srsly.read_msgpack(vocab / "key2row")
        keys, rows = np.fromiter(key2row, np.uint64), np.fromiter(key2row.values(), np.int64)
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise damaged(vocab, "its words cannot be read") from error
    _, named, names = np.intersect1d(keys, ids, return_indices=True)
    if not named.size or rows.min() < 0 or rows.max() >= len(map_vectors(vocab)):
        raise damaged(vocab, "its words do not match its vectors")
    order = np.argsort(named)
    return dict(zip(strings[names[order]], rows[named[order]].tolist(), strict=True))


def damaged(vocab: Path, cause: str) -> UserError:
    return UserError(f"{vocab.parent}: {cause}. The pipeline is truncated or damaged: install it again.")
