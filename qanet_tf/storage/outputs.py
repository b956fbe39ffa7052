"""Writing results so that they are whole or absent, and never land on an input."""

import contextlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qanet_tf.config.errors import UserError

PARTIAL = ".partial-"


def check_output(output: Path, *inputs: Path | None) -> None:
    """Refuse, before any long work, an output file that cannot be written or that would replace an input."""
    if output.is_dir():
        raise UserError(f"{output} is a folder. Give the output a file name.")
    for path in inputs:
        if path and path.exists() and output.exists() and output.samefile(path):
            raise UserError(f"{output} is also an input, and would be overwritten. Choose another output.")
    output.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(output if _is_stream(output) else output.resolve().parent, os.W_OK):
        raise UserError(f"{output} cannot be written: permission denied. Choose another output.")


def check_new_folder(folder: Path, flag: str = "out_dir") -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"--{flag}={folder} already exists. Choose another, or remove it.")
    folder.parent.mkdir(parents=True, exist_ok=True)


@contextlib.contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A temporary name for a file or folder, which becomes `path` if the block ends well and is removed if not."""
    if _is_stream(path):
        yield path
        return
    path = path.resolve()
    partial = path.with_name(f"{PARTIAL}{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield partial
        if partial.is_file():
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        remove(partial)


def _is_stream(path: Path) -> bool:
    """Whether it is a pipe or a device, such as /dev/stdout, which is written in place."""
    return path.exists() and not (path.is_file() or path.is_dir())


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_json(path: Path, value: Any, indent: int | None = None) -> None:
    with atomic(path) as partial:
        partial.write_text(json.dumps(value, indent=indent) + "\n", encoding="utf-8")
