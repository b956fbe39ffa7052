"""Named arrays in one file: written whole or not at all, checksummed, and never a pickle."""

import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from qanet_tf.storage.outputs import atomic

# What reading a missing, cut or altered file of ours can raise.
DAMAGE = (OSError, ValueError, LookupError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


def save_arrays(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    with atomic(path) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def load_arrays(path: Path) -> dict[str, np.ndarray]:
    with zipfile.ZipFile(path) as archive:
        if damaged := archive.testzip():
            raise ValueError(f"{path.name} has a wrong checksum at {damaged}")
    with np.load(path, allow_pickle=False) as arrays:
        return dict(arrays)


def checksum(folder: Path) -> int:
    """A CRC-32 over the files directly in `folder`, but for hidden ones, which file browsers leave behind."""
    value = 0
    for path in sorted(folder.glob("[!.]*")):
        with path.open("rb") as file:
            while block := file.read(2**20):
                value = zlib.crc32(block, value)
    return value
