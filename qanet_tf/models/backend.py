"""Starting Keras, and what it runs on."""

import contextlib
import functools
import importlib
import os
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

from qanet_tf.config.backend import owns_process
from qanet_tf.config.errors import UserError
from qanet_tf.config.install import require_keras

BACKENDS = "tensorflow", "jax"


def start_keras() -> None:
    """Import Keras: in a command, without the logs of its native libraries."""
    if "keras" in sys.modules:
        return
    require_keras("running or converting this model")
    os.environ.setdefault("ENABLE_RUNTIME_UPTIME_TELEMETRY", "0")  # JAX turns it on where it finds a TPU
    if (backend := os.environ.get("KERAS_BACKEND", BACKENDS[0])) not in BACKENDS:
        raise UserError(f"KERAS_BACKEND={backend}: set it to tensorflow or jax, whichever is installed.")
    try:
        with _native_logs_hidden() if owns_process() else contextlib.nullcontext():
            importlib.import_module("keras")
            if owns_process():
                gpus()
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in BACKENDS:
            raise
        raise UserError(
            f"Keras needs {error.name}, which is not installed. Install it, or choose the other with KERAS_BACKEND."
        ) from error


def on_jax() -> bool:
    import keras

    return bool(keras.backend.backend() == "jax")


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
