"""absl flags made from settings. Each command has flags of its own, so that names never collide."""

import dataclasses
import itertools
import typing
from collections.abc import Sequence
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
    return _build(settings, settings.inherited(values, has_recipe=has_recipe) | values)


def describe_flags(settings: type[Settings]) -> str:
    """The text of --help: one section for each group of settings."""
    lines = []
    for field in _own_fields(settings):
        flag = _flag_values([field])[field.name]
        shown = ",".join(map(str, field.default)) if isinstance(field.default, tuple) else field.default
        note = " (required)" if field.default is REQUIRED else "" if shown is None else f" (default: {shown})"
        lines.append(f"  --{'[no]' if flag.boolean and field.default is not False else ''}{field.name}")
        lines.append(flags.text_wrap(flag.help + note, length=100, indent=" " * 6))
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
        if typing.get_origin(kind) is typing.Literal:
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
    fields = _all_fields(settings)
    files, typed = _flag_values(fields), _flag_values(fields)
    # absl would take every argument that starts like this for a flagfile, in the order given.
    in_file = [
        argument.startswith("--flagfile") or previous == "--flagfile"
        for previous, argument in zip(["", *arguments], arguments, strict=False)
    ]
    try:
        lines = files.read_flags_from_files(list(itertools.compress(arguments, in_file)))
        # Some editors start a file with a byte-order mark, which hides from absl what its first line is.
        lines = [line for each in lines if (line := each.lstrip("\ufeff")) and not line.startswith("#")]
        extra = files(["", *lines])[1:] + typed(["", *itertools.compress(arguments, (not it for it in in_file))])[1:]
    except flags.Error as error:
        raise UserError(f"{str(error).rstrip('.')}. See --help.") from error
    except UnicodeDecodeError as error:
        raise UserError("--flagfile: this is not UTF-8 text. Save the file as UTF-8.") from error
    if extra:
        raise UserError(f'unexpected argument "{extra[0]}". Write --name=value, and quote a value that has spaces.')
    given = [{name: values[name].value for name in values if values[name].present} for values in (files, typed)]
    return _override(*given)


def _override(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    replaced = BUDGETS if any(name in later for name in BUDGETS) else ()
    return {name: value for name, value in earlier.items() if name not in replaced} | later


def _build(settings: type[S], values: dict[str, Any]) -> S:
    chosen = {}
    for field in _own_fields(settings):
        value, is_path = values.get(field.name), without_none(field.type) is Path
        if field.default is REQUIRED and value in (None, []):
            raise UserError(f"--{field.name} is required. {field.metadata['help']}")
        if is_path and value == "":
            raise UserError(f"--{field.name} is empty. {field.metadata['help']}")
        if value is not None:
            chosen[field.name] = Path(value).expanduser() if is_path else value
    return settings(**chosen, **{name: _build(group, values) for name, group in _groups(settings).items()})
