"""SQuAD and GloVe, downloaded once for a user who names no files."""

from pathlib import Path
from typing import Literal

from qanet_tf.config.errors import UserError
from qanet_tf.storage.cache import cache_dir, digest

# The address and the SHA-256 of each flag's default.
SOURCES = {
    "train_file": (
        "https://rajpurkar.github.io/SQuAD-explorer/dataset/train-v1.1.json",
        "3527663986b8295af4f7fcdff1ba1ff3f72d07d61a20f487cb238a6ef92fd955",
    ),
    "dev_file": (
        "https://rajpurkar.github.io/SQuAD-explorer/dataset/dev-v1.1.json",
        "95aa6a52d5d6a735563366753ca50492a658031da74f301ac5238b03966972c9",
    ),
    "vectors": (
        "https://nlp.stanford.edu/data/glove.840B.300d.zip",
        "c06db255e65095393609f19a4cfca20bf3a71e20cc53e892aafa490347e3849f",
    ),
}


def fetch(flag: Literal["train_file", "dev_file", "vectors"]) -> Path:
    """The default file for a flag, downloaded unless the cache holds an intact copy."""
    url, sha256 = SOURCES[flag]
    path = cache_dir() / "downloads" / url.rpartition("/")[2]
    # Pooch would check a cached file too, but by reading all of it each time.
    if path.is_file() and digest(path) == sha256:
        return path

    import pooch
    import requests

    path.parent.mkdir(parents=True, exist_ok=True)
    downloader = pooch.HTTPDownloader(progressbar=True, chunk_size=2**16)
    try:
        pooch.retrieve(url, f"sha256:{sha256}", path.name, path.parent, downloader=downloader)
    except requests.HTTPError as error:
        cause = f"the server refused ({error})"
    except requests.RequestException:
        cause = "the connection failed or broke off"
    except ValueError:
        cause = "what arrived has the wrong checksum"
    else:
        return path
    raise UserError(f"cannot download {path.name}: {cause}. Fetch it from {url} and pass it as --{flag}=FILE.")
