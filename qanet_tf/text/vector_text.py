"""Reading the text format of GloVe, word2vec and fastText: on each line, a word and its numbers."""

import contextlib
import gzip
import io
import itertools
import re
import statistics
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from qanet_tf.config.errors import UserError

MAX_LINE = 2**20  # characters
FIRST_LINES = 20

_HEADER = re.compile(r"([0-9]{1,12}) ([1-9][0-9]{0,11})")
_NUMBER = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf(inity)?)", re.IGNORECASE)
_FRACTION = re.compile(r"[-+]?\d*\.\d+(e[-+]?\d+)?", re.IGNORECASE)
_FORMAT = "Give --vectors a GloVe, word2vec or fastText file in UTF-8 text; their binary formats are not read."
_TRUNCATED = "The file is truncated or damaged: fetch it again."


class Entry(NamedTuple):
    line: int
    word: str
    numbers: str  # left as text, because most lines of a large file are never needed


def read_entries(path: Path) -> Iterator[Entry]:
    """The file's entries in order, each with the same count of numbers."""
    lines = _read_lines(path)
    first = list(itertools.islice(lines, FIRST_LINES))
    if not first:
        raise UserError(f"{path} is empty. {_FORMAT}")
    if header := _HEADER.fullmatch(first[0][1]):
        promised, width = map(int, header.groups())
        line, _ = first.pop(0)
    else:
        # Several lines vote, since a word such as "route 66" makes its own line look wider.
        promised, width = 0, statistics.mode(_count_numbers(text) for _, text in first)
    if not width:
        raise UserError(f"{path}, line {first[0][0]}: expected a word and its numbers, between spaces. {_FORMAT}")

    found = 0
    for line, text in itertools.chain(first, lines):
        spaces = text.count(" ")
        word, _, numbers = text.partition(" ")
        if spaces > width:
            word = text.rsplit(" ", width)[0]
            numbers = text[len(word) + 1 :]
        # A word may hold spaces, but one that ends in a fraction has swallowed part of a vector.
        if spaces < width or (spaces > width and _FRACTION.fullmatch(word.rpartition(" ")[2])):
            advice = _TRUNCATED if numbers.isprintable() else _FORMAT
            raise UserError(f"{path}, line {line}: expected {width} numbers after the word, found {spaces}. {advice}")
        found += 1
        yield Entry(line, word, numbers)
    if found < promised:
        raise UserError(f"{path}, line {line}: ends after {found} of its header's {promised} vectors. {_TRUNCATED}")
    if not found:
        raise UserError(f"{path} has a header and no vectors. {_FORMAT}")


def parse_numbers(path: Path, entries: Sequence[Entry]) -> np.ndarray:
    """The entries' vectors, as float32 [N, width]."""
    with contextlib.suppress(ValueError):
        vectors = np.loadtxt([entry.numbers for entry in entries], np.float32, delimiter=" ", comments=None, ndmin=2)
        if np.isfinite(vectors).all():
            return vectors
    if len(entries) > 1:  # one at a time, to name the line
        return np.concatenate([parse_numbers(path, [entry]) for entry in entries])
    line, word, numbers = entries[0]
    advice = "Remove the line, or fetch the file again if it is truncated." if numbers.isprintable() else _FORMAT
    raise UserError(f"{path}, line {line}: the vector of {word[:40]!r} is not all finite numbers. {advice}")


def _count_numbers(text: str) -> int:
    return len(list(itertools.takewhile(_NUMBER.fullmatch, reversed(text.split(" ")[1:]))))


def _read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    line = 0
    try:
        # Only \n ends a line: other breaks occur inside words.
        with _open(path) as stream, io.TextIOWrapper(stream, encoding="utf-8-sig", newline="\n") as file:
            while text := file.readline(MAX_LINE + 1):
                line += 1
                if len(text) > MAX_LINE:
                    raise UserError(f"{path}, line {line}: longer than {MAX_LINE:,} characters. {_FORMAT}")
                if text := text.rstrip(" \r\n"):
                    yield line, text
    except UnicodeDecodeError as error:
        if error.reason == "unexpected end of data":
            raise UserError(f"{path}, line {line + 1}: ends inside a character. {_TRUNCATED}") from error
        raise UserError(f"{path} is not UTF-8 text. {_FORMAT}") from error
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        if getattr(error, "filename", None):  # the file would not open, and the error says why
            raise
        raise UserError(f"{path}, line {line + 1}: cannot be read. {_TRUNCATED}") from error
    except RuntimeError as error:  # how zipfile refuses passwords and unknown compression methods
        raise UserError(f"{path} is a kind of zip that cannot be read. Unpack it, and pass the file inside.") from error


def _open(path: Path) -> IO[bytes] | gzip.GzipFile:
    if path.suffix.lower() == ".gz":
        return gzip.open(path)
    if path.suffix.lower() != ".zip":
        return path.open("rb")
    with zipfile.ZipFile(path) as archive:  # an open member outlives its archive
        names = [
            name
            for name in archive.namelist()
            if not name.endswith("/") and not Path(name).name.lower().startswith((".", "readme", "licen"))
        ]
        names = [name for name in names if name.endswith((".txt", ".vec"))] or names
        if len(names) != 1:
            raise UserError(
                f"{path} holds {len(names)} files that could be vectors, {names[:8]}. "
                "Unpack the one you want, and pass it to --vectors."
            )
        if archive.getinfo(names[0]).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise NotImplementedError("other compression methods need modules that not every Python has")
        return archive.open(names[0])
