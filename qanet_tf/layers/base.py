"""What all our layers share: masks pass through them, and their arguments are their config."""

from typing import Any, Self, get_args

import keras

serializable = keras.saving.register_keras_serializable(package="qanet_tf")


class Layer(keras.Layer):
    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        # Keras makes `get_config` from the arguments that it sees here, but only if they are plain values.
        return super().__new__(cls, *args, **{name: plain(value) for name, value in kwargs.items()})

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True


def plain(value: Any) -> Any:
    """A Keras object, such as an initializer or a layer, as its config; and any other value as it is."""
    return keras.saving.serialize_keras_object(value) if hasattr(value, "get_config") else value


def part_of(parent: keras.Layer, name: str) -> dict[str, Any]:
    """The keywords for a layer inside another. Left alone, it would take the global dtype policy, not its parent's."""
    return {"name": name, "dtype": parent.dtype_policy}


def copy_of(layer: keras.Layer | dict[str, Any], **changes: Any) -> keras.Layer:
    """A new layer with weights of its own, from a layer or from its `plain` form."""
    template = layer if isinstance(layer, keras.Layer) else keras.layers.deserialize(layer)
    return type(template).from_config(template.get_config() | changes)


def check_choice(name: str, value: str, choices: Any) -> None:
    """`choices` is a Literal type."""
    if value not in get_args(choices):
        raise ValueError(f"{name}={value!r}: choose one of {', '.join(get_args(choices))}.")
