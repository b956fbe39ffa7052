"""The user's cache folder, its limit, and the digests that key it by content."""

import contextlib
import hashlib
import json
import os
import re
import sys
import time
import zipfile
from pathlib import Path
from typing import Literal

from qanet_tf.storage.outputs import PARTIAL, remove, write_json

SMALL_FILE = 16 * 2**20  # bytes; such a file is hashed in a few hundredths of a second
MAX_BYTES = 2**30  # of prepared data and graphs together
ABANDONED_SECONDS = 24 * 3600  # after which a half-written entry is taken to be a killed command's

Kind = Literal["prepared", "graphs"]

_in_use: dict[Kind, Path] = {}
_locks: dict[Kind, int] = {}


def cache_dir() -> Path:
    """Where downloads and prepared data go. The folder may not exist yet."""
    if folder := os.environ.get("QANET_CACHE"):
        return Path(folder).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("qanet-tf")


def cache_entry(kind: Kind, name: str) -> Path:
    """Where an entry is, or will be. It is in use until this process ends, or asks for another of its kind."""
    entry = _in_use[kind] = cache_dir() / kind / name
    if (earlier := _locks.pop(kind, None)) is not None:
        os.close(earlier)
    with contextlib.suppress(OSError):  # it does not exist yet, or the cache is read-only
        if (lock := _lock(entry, exclusive=False)) is not None:
            _locks[kind] = lock
        os.utime(entry)
    return entry


def trim_cache() -> None:
    """Call after writing an entry: the least recently used ones go, until the rest is within the limit."""
    spared = {cache_entry(kind, entry.name) for kind, entry in list(_in_use.items())}
    sizes = {}
    for entry in (*cache_dir().glob("prepared/*"), *cache_dir().glob("graphs/*")):
        with contextlib.suppress(OSError, zipfile.BadZipFile):  # another command may be removing it
            used = entry.stat().st_mtime
            if _is_ours(entry):
                sizes[used, entry] = sum(path.stat().st_size for path in (entry, *entry.rglob("*")) if path.is_file())
            elif _is_half_written(entry) and used < time.time() - ABANDONED_SECONDS:
                remove(entry)
    total = sum(sizes.values())
    for (_, entry), size in sorted(sizes.items()):
        if total > MAX_BYTES and entry not in spared:
            with contextlib.suppress(OSError), contextlib.ExitStack() as stack:  # it is in use, or not ours to remove
                if (lock := _lock(entry, exclusive=True)) is not None:
                    stack.callback(os.close, lock)
                remove(entry)
                total -= size


def _is_ours(entry: Path) -> bool:
    """By its name and its contents, since QANET_CACHE may be a folder that holds the user's files too."""
    if entry.is_symlink():
        return False
    if re.fullmatch("[0-9a-f]{24}", entry.name):
        return (entry / "prepared.json").is_file()
    if re.fullmatch(r"[0-9a-f]{32}\.npz", entry.name):
        with zipfile.ZipFile(entry) as archive:
            return archive.namelist() == [f"{entry.stem}.npy"]
    return False


def _is_half_written(entry: Path) -> bool:
    inside = " ".join(path.name for path in entry.iterdir()) if entry.name.startswith(PARTIAL) else ""
    return bool(re.fullmatch(r"[0-9a-f]{24}|[0-9a-f]{32}\.npz", inside))


def _lock(entry: Path, *, exclusive: bool) -> int | None:
    """A descriptor that holds a lock until it is closed. An exclusive lock fails where anyone else has one."""
    if sys.platform == "win32":  # which never removes a file that is open
        return None
    import fcntl

    # Network file systems give an exclusive lock on a file only to one who may write it.
    descriptor = os.open(entry, os.O_RDWR if exclusive and entry.is_file() else os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if exclusive else fcntl.LOCK_SH)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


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
