"""Imports run one way, as docs/architecture.md lists the folders, and importing changes nothing in the process."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import qanet_tf

PACKAGE = Path(qanet_tf.__file__).parent
ABOVE_THE_WALL = ["teaching", "training", "deploying", "models", "layers"]
BELOW_THE_WALL = ["reading", "runs", "scoring", "data", "formats", "text", "storage", "config"]
ORDER = ABOVE_THE_WALL + BELOW_THE_WALL
CROSSING = "reading/through_keras.py", "qanet_tf.deploying.keras_runtime"
HEAVY = {"keras", "tensorflow", "jax", "tf2onnx", "onnx", "onnxscript", "torch", "transformers"}


def imports():
    """(file, its folder, a module that it imports) for all library files, inside functions too."""
    for path in PACKAGE.glob("*/**/*.py"):
        file = path.relative_to(PACKAGE)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((file.as_posix(), file.parts[0], alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{file} has a relative import"
                yield file.as_posix(), file.parts[0], node.module


def test_a_folder_imports_only_from_those_below_it():
    upward = set()
    for file, folder, module in imports():
        package, _, inside = module.partition(".")
        allowed = ["layers"] if folder == "layers" else ORDER[ORDER.index(folder) :]
        if package == "qanet_tf" and inside.partition(".")[0] not in allowed:
            upward.add((file, module))
    assert upward == {CROSSING}


def test_nothing_below_the_wall_imports_a_framework_and_layers_import_only_keras():
    for file, folder, module in imports():
        barred = HEAVY if folder in BELOW_THE_WALL else HEAVY - {"keras"} if folder == "layers" else ()
        assert module.partition(".")[0] not in barred, file


LIBRARY_USE = """
import os
from qanet_tf.models import QANet
import keras

QANet.from_preset("fast", width=8, model_blocks=0, dtype="mixed_bfloat16")
assert keras.config.dtype_policy().name == "float32"
assert not [name for name in os.environ if name.startswith(("KERAS_", "TF_NUM_", "TF_FORCE_", "ONEDNN_"))]
"""


def test_the_library_leaves_the_environment_and_the_dtype_policy_as_they_are():
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("KERAS_", "TF_", "ONEDNN_"))
    }
    subprocess.run([sys.executable, "-c", LIBRARY_USE], env=environment, check=True, timeout=300)
