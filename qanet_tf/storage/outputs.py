"""Writing results so that they are whole or absent, and never land on an input."""

import contextlib
import json
import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qanet_tf.config.errors import UserError

PARTIAL = ".partial-"
_DESCRIPTOR = re.compile(r"/(?:dev|proc/(\d+)(?:/task/\d+)?)/fd/(\d+)")


def check_output(output: Path, *inputs: Path | None) -> None:
    """Refuse, before any long work, an output file that cannot be written or that would replace an input."""
    if output.is_dir():
        raise UserError(f"{output} is a folder. Give the output a file name.")
    for path in inputs:
        if path and path.is_file() and output.exists() and output.samefile(path):
            raise UserError(f"{output} is also an input, and would be overwritten. Choose another output.")
    if (descriptor := _own_descriptor(output)) is not None:
        try:
            os.write(descriptor, b"")
        except OSError:
            raise UserError(f"{output} is not open for writing. Choose another output.") from None
        return
    output.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(output if _is_stream(output) else output.resolve().parent, os.W_OK):
        raise UserError(f"{output} cannot be written: permission denied. Choose another output.")


def check_new_folder(folder: Path, flag: str = "out_dir") -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"--{flag}={folder} already exists. Choose another, or remove it.")
    folder.parent.mkdir(parents=True, exist_ok=True)


@contextlib.contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A temporary name for a file or folder, which becomes `path` if the block ends well and is removed if not.

    It lies in a private folder, so nobody can open it before it has the permissions of what it replaces.
    """
    is_stream = _is_stream(path)
    path = path if is_stream else path.resolve()
    try:
        with tempfile.TemporaryDirectory(prefix=PARTIAL, dir=None if is_stream else path.parent) as private:
            yield (partial := Path(private, path.name))
            (_send if is_stream else _replace)(partial, path)
    except OSError as error:
        if error.errno and (error.filename is None or PARTIAL in str(error.filename)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise


def _replace(partial: Path, path: Path) -> None:
    if partial.is_file():
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
    if path.exists():
        with contextlib.suppress(PermissionError):  # some file systems, such as FAT, have no permissions to set
            _copy_permissions(path, partial)
    partial.replace(path)


def _copy_permissions(old: Path, new: Path) -> None:
    before, now = old.stat(), new.stat()
    if before.st_gid != now.st_gid:
        with contextlib.suppress(OSError):  # only a member may choose a group
            os.chown(new, -1, before.st_gid)
    shutil.copystat(old, new)  # the mode, and on Linux the access control list
    os.utime(new)
    if new.stat().st_gid != before.st_gid:  # those rights were another group's
        new.chmod(stat.S_IMODE(before.st_mode) & ~stat.S_IRWXG)
    if before.st_uid != now.st_uid:
        with contextlib.suppress(OSError):  # only root may give a file away
            os.chown(new, before.st_uid, -1)


def _send(partial: Path, stream: Path) -> None:
    """A descriptor is used as it stands. Opened anew, it would no longer share its position with the shell."""
    sys.stdout.flush()
    descriptor = _own_descriptor(stream)
    with (
        partial.open("rb") as source,
        stream.open("ab") if descriptor is None else open(descriptor, "wb", closefd=False) as target,
    ):
        shutil.copyfileobj(source, target)


def _is_stream(path: Path) -> bool:
    """Whether it is a pipe, a device or an open descriptor, which is written to and never replaced."""
    return bool(_descriptor(path)) or (path.exists() and not (path.is_file() or path.is_dir()))


def _descriptor(path: Path) -> re.Match[str] | None:
    """The process and the descriptor that a name such as /dev/stdout or /dev/fd/3 stands for."""
    for _ in range(40):  # links, of which Linux follows no more either
        path = path.parent.resolve() / path.name
        if (match := _DESCRIPTOR.fullmatch(str(path))) or not path.is_symlink():
            return match
        path = path.parent / path.readlink()
    raise UserError(f"{path} is a link that leads back to itself. Choose another output.")


def _own_descriptor(path: Path) -> int | None:
    match = _descriptor(path)
    return int(match[2]) if match and match[1] in (None, str(os.getpid())) else None


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_json(path: Path, value: Any, indent: int | None = None) -> None:
    with atomic(path) as partial:
        partial.write_text(json.dumps(value, indent=indent) + "\n", encoding="utf-8")
