"""The bytes, text and JSON of a file, gzipped or not, within limits."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qanet_tf.config.errors import UserError

MAX_BYTES = 2 << 30
_SPACE = re.compile(r"\s*")


def check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(f"{path}: its contents are over the limit of {MAX_BYTES / 2**30:g} GiB. Split the file.")


def read_bytes(path: Path) -> bytes:
    try:
        check_size(path, path.stat().st_size)
        data = path.read_bytes()
        if not data.startswith(b"\x1f\x8b"):
            return data
        # Gzip does not reliably say how large it unpacks, so measure that before spending the memory.
        with gzip.open(io.BytesIO(data)) as stream:
            while stream.read(1 << 17):
                check_size(path, stream.tell())
            size = stream.tell()
            stream.seek(0)
            return stream.read(size)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise UserError(f"{path}: the gzip data is damaged or cut short. Copy or download the file again.") from None
    except OSError as error:
        raise UserError(f"{path}: {error.strerror or error}.") from None


def decode(path: Path, data: bytes) -> str:
    """Line endings stay as they are, since offsets count them."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(
            f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8 (from a spreadsheet, as CSV UTF-8)."
        ) from None


def json_values(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    """Each value with the line that it starts on: one for a JSON file, many for JSON Lines."""
    decoder, line, start, end = json.JSONDecoder(), 1, 0, 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        line += text.count("\n", start, space.end())
        start = space.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
            near = text[max(error.pos - 10, 0) : error.pos + 20]
            cause = "it is cut short" if cut else f"{error.msg.removesuffix(' at')}, near {near!r}"
            raise UserError(f"{path}, line {error.lineno}, column {error.colno}: not valid JSON ({cause}).") from None
        except RecursionError:
            raise UserError(f"{path}, line {line}: the JSON is nested too deeply. Keep it within 500 levels.") from None
        except ValueError:
            raise UserError(f"{path}, line {line}: a number has too many digits. Put it in quotes.") from None
        yield line, value


def read_json(path: Path) -> Any:
    """The one JSON value that a file holds."""
    values = json_values(path, decode(path, read_bytes(path)))
    if (first := next(values, None)) is None:
        raise UserError(f"{path}: the file is empty, where JSON was expected.")
    if second := next(values, None):
        raise UserError(f"{path}, line {second[0]}: a second JSON value starts here, where the file should hold one.")
    return first[1]
