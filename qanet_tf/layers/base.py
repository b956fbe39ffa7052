"""The base of the layers that are made of other layers."""

from typing import Any

import keras


class Composite(keras.Layer):
    """Its parts build themselves on the first call. Without a `build`, Keras would first trace each level once more."""

    def build(self, shape: Any) -> None:
        pass
