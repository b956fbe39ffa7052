"""What to say where the slim install lacks a library."""

import importlib.util

from qanet_tf.config.errors import UserError

INSTALL_WHOLE = "Install the whole package, with `pip install .` in a clone."


def require_keras(task: str) -> None:
    if not importlib.util.find_spec("keras"):
        raise UserError(f"{task} needs TensorFlow and Keras, which the slim install leaves out. {INSTALL_WHOLE}")
