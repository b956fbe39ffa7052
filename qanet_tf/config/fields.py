"""How a setting is declared: once, as a dataclass field with its help text and its allowed values."""

import dataclasses
import math
import types
import typing
from collections.abc import Callable
from typing import Any

from qanet_tf.config.errors import UserError

REQUIRED: Any = dataclasses.MISSING


def setting(default: Any, help: str, *, low: float | None = None, high: float | None = None) -> Any:
    """A field whose flag shows `help`, and whose numbers lie in [low, high]."""
    return dataclasses.field(default=default, metadata={"help": help, "low": low, "high": high})


def without_none(annotation: Any) -> Any:
    """X, given either X or `X | None`."""
    if typing.get_origin(annotation) in (types.UnionType, typing.Union):
        return typing.get_args(annotation)[0]
    return annotation


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    """A group of settings that checks its values, whether they come from flags, keywords or a saved run."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if isinstance(value, list):  # JSON has no tuples
                object.__setattr__(self, field.name, value := tuple(value))
            if value is not None:
                for item in value if isinstance(value, tuple) else (value,):
                    _check(field, item)

    @classmethod
    def inherited(cls, values: dict[str, Any], *, has_recipe: bool) -> dict[str, Any]:
        """Defaults that follow from the flags given. `has_recipe` says whether a preset or a flagfile is among them."""
        return {}


def overriding(settings: type[Settings]) -> Callable[[type], Any]:
    """A class decorator that adds each field of `settings` with the default None, for "leave it as it is"."""

    def decorate(cls: type) -> Any:
        fields = [
            (field.name, field.type | None, dataclasses.field(default=None, metadata=field.metadata))  # type: ignore[operator]
            for field in dataclasses.fields(settings)
        ]
        namespace = {"__doc__": cls.__doc__}
        return dataclasses.make_dataclass(cls.__name__, fields, bases=(cls,), namespace=namespace, frozen=True)

    return decorate


def _check(field: dataclasses.Field[Any], value: Any) -> None:
    kind = without_none(field.type)
    low, high = field.metadata.get("low"), field.metadata.get("high")
    if typing.get_origin(kind) is typing.Literal and value not in typing.get_args(kind):
        raise UserError(f"--{field.name}={value}: choose one of {', '.join(typing.get_args(kind))}.")
    if isinstance(value, float) and not math.isfinite(value):
        raise UserError(f"--{field.name}={value}: it must be a finite number.")
    if low is not None and value < low:
        raise UserError(f"--{field.name}={value}: it must be at least {low}.")
    if high is not None and value > high:
        raise UserError(f"--{field.name}={value}: it must be at most {high}.")
