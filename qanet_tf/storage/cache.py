"""The user's cache folder, and the digests that key it by content."""

import contextlib
import hashlib
import json
import os
from pathlib import Path

from qanet_tf.storage.outputs import write_json

SMALL_FILE = 16 * 2**20  # bytes; such a file is hashed in a few hundredths of a second


def cache_dir() -> Path:
    """Where downloads and prepared data go. The folder may not exist yet."""
    if folder := os.environ.get("QANET_CACHE"):
        return Path(folder).expanduser()
    import pooch

    return Path(pooch.os_cache("qanet-tf"))


def digest(path: Path) -> str:
    """The SHA-256 of a file's content, in hexadecimal. A large file is read again only once it has changed."""
    stat = path.stat()
    if stat.st_size <= SMALL_FILE:
        return _sha256(path)
    # The change time shows an edit that kept the size and put the modification time back.
    stamp = f"{stat.st_size} {stat.st_ino} {stat.st_mtime_ns} {stat.st_ctime_ns}"
    note = cache_dir() / "digests" / f"{hashlib.sha256(bytes(path.resolve())).hexdigest()}.json"
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        return json.loads(note.read_bytes())[stamp]
    result = _sha256(path)
    with contextlib.suppress(OSError):  # a full or read-only cache only costs time
        note.parent.mkdir(parents=True, exist_ok=True)
        write_json(note, {stamp: result})
    return result


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
