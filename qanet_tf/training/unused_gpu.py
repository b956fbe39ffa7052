"""Why a machine with an NVIDIA card trains on its CPU."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from qanet_tf.models.backend import gpus, on_jax

NVIDIA_CARDS = Path("/proc/driver/nvidia/gpus")  # one folder for each, where the driver is loaded


def why_gpu_is_unused() -> str | None:
    """None unless there is a card that the user has not hidden, and that the backend does not see."""
    if gpus() or os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") or not any(NVIDIA_CARDS.glob("*")):
        return None
    if on_jax():
        import jax

        try:
            jax.devices("cuda")
        except RuntimeError as error:
            return f"JAX says: {str(error).strip().splitlines()[0]}"
        return None
    if not find_spec("nvidia"):
        return 'CUDA\'s libraries are not installed. Run pip install "qanet-tf[gpu]".'
    return f"TensorFlow says: {_tensorflow_complaint()}"


def _tensorflow_complaint() -> str:
    """TensorFlow gives its reason only once, as it starts, and only in its log. So a new process asks again."""
    command = [sys.executable, "-c", "import tensorflow as tf; tf.config.list_physical_devices('GPU')"]
    verbose = {"TF_CPP_MIN_LOG_LEVEL": "0", "TF_CPP_VMODULE": "dso_loader=1"}
    log = subprocess.run(command, env=os.environ | verbose, capture_output=True, text=True).stderr
    found = re.findall(r"(?:Could not load dynamic library|failed call to|Ignoring visible gpu|Cannot dlopen).*", log)
    return next((line for line in found if "nvinfer" not in line), "nothing. Check the driver with nvidia-smi.")
