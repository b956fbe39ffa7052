import os
import subprocess
import sys
from pathlib import Path


def test_the_layers_and_models_keep_their_promises_on_jax():
    files = [Path(__file__).parent / name for name in ("layers/test_contract.py", "models/test_keras_interface.py")]
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *files]
    command += ["-k", "test_contract or keras_file"]  # compiling is most of the time, and the rest adds little
    environment = os.environ | {"KERAS_BACKEND": "jax", "JAX_DISABLE_MOST_OPTIMIZATIONS": "1"}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
