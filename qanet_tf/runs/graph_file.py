"""A run's ONNX graph on disk. It derives from the weights, so a missing or outdated one is made again."""

import contextlib
import hashlib
import json
from pathlib import Path

import numpy as np

from qanet_tf.config.settings import ModelSettings
from qanet_tf.storage.archive import DAMAGE, load_arrays, save_arrays


def graph_key(settings: ModelSettings, weights: dict[str, np.ndarray]) -> str:
    """Tells the graph of this model from any other. A setting that a later release adds leaves it as it is."""
    chosen = {name: value for name, value in vars(settings).items() if value != getattr(ModelSettings, name)}
    key = hashlib.sha256(json.dumps(chosen, sort_keys=True).encode())
    for name, array in weights.items():
        key.update(name.encode() + array.tobytes())
    return key.hexdigest()[:32]


def save_graph(path: Path, key: str, graph: bytes) -> None:
    save_arrays(path, {key: np.frombuffer(graph, np.uint8)})


def load_graph(path: Path, key: str) -> bytes | None:
    with contextlib.suppress(*DAMAGE):
        return load_arrays(path)[key].tobytes()
    return None


def is_8_bit(graph: bytes) -> bool:
    return b"QuantizeLinear" in graph
