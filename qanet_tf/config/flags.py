"""absl flags made from settings. Each command has flags of its own, so that names never collide."""

import dataclasses
import itertools
import os
import typing
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from absl import flags

from qanet_tf.config.errors import UserError
from qanet_tf.config.fields import REQUIRED, Settings, without_none

S = TypeVar("S", bound=Settings)

# A wheel holds the presets inside the package, and a checkout beside it.
_PACKAGE = Path(__file__).resolve().parents[1]
PRESETS = _PACKAGE / "flags" if (_PACKAGE / "flags").is_dir() else _PACKAGE.parent / "flags"

# A budget flag replaces whichever one a preset or an earlier flagfile gave.
BUDGETS = ("epochs", "max_steps", "max_minutes")

# The paths and texts that name no input. Given twice, they take the last value, as numbers and choices do.
NOT_INPUTS = ("preset", "language", "out_dir", "output", "no_answer_output")

# A command whose settings have a field of this name gets the arguments that are not flags there.
POSITIONAL = "paths"


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.flags"))


def parse_flags(settings: type[S], arguments: Sequence[str]) -> S:
    """The settings that `arguments` ask for: defaults, then the preset, then flagfiles, then typed flags."""
    values = _parse(settings, arguments)
    has_recipe = bool(values.get("preset")) or any(argument.startswith("--flagfile") for argument in arguments)
    if preset := values.get("preset"):
        if preset not in preset_names():
            raise UserError(f"--preset={preset}: choose one of {', '.join(preset_names())}.")
        values = _override(_parse(settings, [f"--flagfile={PRESETS / preset}.flags"]), values)
    return _build(settings, _override(settings.inherited(values, has_recipe=has_recipe), values))


def describe_flags(settings: type[Settings]) -> str:
    """The text of --help: one section for each group of settings."""
    lines = []
    for field in _own_fields(settings):
        flag = _flag_values([field])[field.name]
        shown = (",".join(map(str, field.default)) or None) if isinstance(field.default, tuple) else field.default
        note = " (required)" if field.default is REQUIRED else "" if shown is None else f" (default: {shown})"
        lines.append(f"  --{'[no]' if flag.boolean and field.default is not False else ''}{field.name}")
        text = field.metadata["help"] if _is_input(field) else flag.help
        lines.append(flags.text_wrap(text + note, length=100, indent=" " * 6))
    for group in _groups(settings).values():
        lines += ["", (group.__doc__ or "").splitlines()[0], describe_flags(group)]
    return "\n".join(lines)


def _groups(settings: type[Settings]) -> dict[str, type[Settings]]:
    return {
        field.name: field.type
        for field in dataclasses.fields(settings)
        if isinstance(field.type, type) and issubclass(field.type, Settings)
    }


def _own_fields(settings: type[Settings]) -> list[dataclasses.Field[Any]]:
    return [field for field in dataclasses.fields(settings) if "help" in field.metadata]


def _all_fields(settings: type[Settings]) -> list[dataclasses.Field[Any]]:
    return _own_fields(settings) + [field for group in _groups(settings).values() for field in _all_fields(group)]


def _is_input(field: dataclasses.Field[Any]) -> bool:
    return without_none(field.type) in (str, Path, tuple[str, ...], tuple[Path, ...]) and field.name not in NOT_INPUTS


class _ListParser(flags.ListParser):
    """Comma-separated values of one type."""

    def __init__(self, item: type) -> None:
        super().__init__()
        self.item = item

    def parse(self, argument: Any) -> list[Any]:
        return [self.item(value) for value in super().parse(argument if isinstance(argument, str) else [*argument])]


def _flag_values(fields: list[dataclasses.Field[Any]]) -> flags.FlagValues:
    values = flags.FlagValues()
    for field in fields:
        kind, text = without_none(field.type), field.metadata["help"]
        default: Any = None if field.default is REQUIRED or kind is Path else field.default
        if _is_input(field):
            flags.DEFINE_multi_string(field.name, None, text, flag_values=values)
        elif typing.get_origin(kind) is typing.Literal:
            flags.DEFINE_enum(field.name, default, typing.get_args(kind), text, flag_values=values)
        elif typing.get_origin(kind) is tuple:
            parser = _ListParser(typing.get_args(kind)[0])
            flags.DEFINE(parser, field.name, default, text, values, flags.CsvListSerializer(","))
        else:
            define: Any = {bool: flags.DEFINE_bool, int: flags.DEFINE_integer, float: flags.DEFINE_float}
            define.get(kind, flags.DEFINE_string)(field.name, default, text, flag_values=values)
    return values


def _parse(settings: type[Settings], arguments: Sequence[str]) -> dict[str, Any]:
    """The value of each flag that `arguments` name, directly or through --flagfile."""
    flagfiles, typed, remaining = [], [], iter(arguments)
    for argument in remaining:
        name, equals, path = argument.partition("=")
        if name == "--flagfile":
            flagfiles.append(path if equals else next(remaining, ""))
        else:
            typed.append(argument)
    values: dict[str, Any] = {}
    for layer in (*itertools.chain.from_iterable(map(_flagfile_layers, flagfiles)), typed):
        values = _override(values, _parse_layer(settings, layer))
    return values


def _flagfile_layers(name: str, including: tuple[Path, ...] = ()) -> Iterator[list[str]]:
    """A flagfile's flags, apart from those that it includes. absl joins them, so an override looks like a repeat."""
    path = _path("flagfile", name)
    if path.resolve() in including:
        raise UserError(f"--flagfile={path} includes itself. Remove that line.")
    try:
        lines = [line.strip() for line in path.read_text(encoding="utf-8-sig").splitlines()]
    except UnicodeDecodeError as error:
        raise UserError(f"--flagfile={path}: this is not UTF-8 text. Save the file as UTF-8.") from error
    layer: list[str] = []
    for line in lines:
        if line.startswith("--flagfile="):
            yield layer
            yield from _flagfile_layers(line.removeprefix("--flagfile="), (*including, path.resolve()))
            layer = []
        elif line and not line.startswith(("#", "//")):
            layer.append(line)
    yield layer


def _parse_layer(settings: type[Settings], arguments: list[str]) -> dict[str, Any]:
    """The values of flags that stand together, on the command line or in one flagfile."""
    fields = _all_fields(settings)
    parsed = _flag_values(fields)
    try:
        extra = parsed(["", *arguments])[1:]
    except flags.Error as error:
        raise UserError(f"{str(error).rstrip('.')}. See --help.") from error
    if extra and not hasattr(settings, POSITIONAL):
        raise UserError(f'unexpected argument "{extra[0]}". Write --name=value, and quote a value that has spaces.')
    return {
        field.name: _input(field, flag.value) if _is_input(field) else flag.value
        for field in fields
        if (flag := parsed[field.name]).present
    } | ({POSITIONAL: extra} if extra else {})


def _input(field: dataclasses.Field[Any], given: Any) -> str | list[str]:
    """The value of an input, from each time that its flag was given. None of them is dropped."""
    if typing.get_origin(without_none(field.type)) is tuple:
        return [item for value in given for item in _items(value)]
    if len(set(given)) > 1:
        raise UserError(f"--{field.name} is given more than once, but takes one value. Keep the one that you mean.")
    return given[0]


def _items(value: str) -> list[str]:
    """Commas separate values, unless they are part of an existing file's name."""
    is_name = os.path.exists(os.path.expanduser(value))  # noqa: PTH110, PTH111 - Path raises on a long list
    return [value] if is_name else flags.ListParser().parse(value)


def _path(flag: str, value: str) -> Path:
    if not value:
        raise UserError(f"--{flag} is empty. Give it a path.")
    return Path(os.path.expanduser(value))  # noqa: PTH111 - Path raises on a name such as ~draft.csv


def _override(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    replaced = BUDGETS if any(name in later for name in BUDGETS) else ()
    return {name: value for name, value in earlier.items() if name not in replaced} | later


def _build(settings: type[S], values: dict[str, Any]) -> S:
    chosen = {}
    for field in _own_fields(settings):
        value, kind = values.get(field.name), without_none(field.type)
        if field.default is REQUIRED and value in (None, []):
            raise UserError(f"--{field.name} is required. {field.metadata['help']}")
        if value is None:
            continue
        if kind is Path:
            value = _path(field.name, value)
        elif kind == tuple[Path, ...]:
            value = [_path(field.name, item) for item in value or [""]]
        chosen[field.name] = value
    if POSITIONAL in values and hasattr(settings, POSITIONAL):
        if "" in values[POSITIONAL]:
            raise UserError("an argument is empty. Give the path of a file or a folder.")
        chosen[POSITIONAL] = [_path(POSITIONAL, item) for item in values[POSITIONAL]]
    return settings(**chosen, **{name: _build(group, values) for name, group in _groups(settings).items()})
