"""Starting Keras: the choice of backend, its settings for speed, and silence while it loads."""

import atexit
import contextlib
import functools
import gc
import importlib.util
import os
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

from qanet_tf.config.cores import cores
from qanet_tf.config.errors import UserError


def own_process(*, xla: bool = False) -> None:
    """Settings for speed that affect the whole process, so a command makes them and a library call does not."""
    # Importing TensorFlow and tracing a graph make millions of objects that all stay, which the collector would rescan.
    gc.set_threshold(100_000, 50, 100)
    atexit.register(gc.freeze)
    share_cores(xla=xla)


def share_cores(*, xla: bool = False) -> None:
    """Let each operation run on one core, and the cores share the batches. XLA spreads a whole batch by itself.

    A program that has already imported TensorFlow keeps the threads that it has.
    """
    if "tensorflow" in sys.modules:
        return
    os.environ.setdefault("TF_NUM_INTRAOP_THREADS", str(cores() if xla else 1))
    os.environ.setdefault("TF_NUM_INTEROP_THREADS", str(cores()))


def start_keras() -> None:
    """Import Keras on TensorFlow, or on JAX where TensorFlow is absent. The user's environment variables win."""
    if "keras" in sys.modules:
        return
    backend = os.environ.setdefault("KERAS_BACKEND", "tensorflow" if importlib.util.find_spec("tensorflow") else "jax")
    if backend not in ("tensorflow", "jax") or not importlib.util.find_spec(backend):
        raise UserError(f"KERAS_BACKEND={backend}: set it to tensorflow or jax, whichever is installed.")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # off by default on AMD processors, where it is faster too
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "8192")  # a kernel for each layer and bucket
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    with _native_logs_hidden():
        importlib.import_module("keras")
        gpus()


def on_jax() -> bool:
    start_keras()
    return bool(sys.modules["keras"].backend.backend() == "jax")


def require_tensorflow(task: str) -> None:
    if on_jax():
        raise UserError(f"{task} needs TensorFlow, and Keras is running on JAX. Set KERAS_BACKEND=tensorflow.")


@functools.cache
def gpus() -> list[Any]:
    if on_jax():
        import jax

        return [device for device in jax.devices() if device.platform == "gpu"]
    import tensorflow as tf

    return tf.config.list_physical_devices("GPU")


@contextlib.contextmanager
def _native_logs_hidden() -> Iterator[None]:
    """TensorFlow writes its first messages to descriptor 2 before it reads its log level. A failure shows them."""
    sys.stderr.flush()
    saved = os.dup(2)
    with tempfile.TemporaryFile() as hidden:
        os.dup2(hidden.fileno(), 2)
        try:
            yield
        except Exception:
            hidden.seek(0)
            os.write(saved, hidden.read())
            raise
        finally:
            os.dup2(saved, 2)
            os.close(saved)
