"""Turns a YAML file and options into validated settings.

The keys of a config are flat and named as the options are. Each belongs to one section, and a
layer is handed only the section that it needs.
"""

import re
from collections.abc import Callable, Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any, get_args, get_origin

import msgspec
from msgspec.structs import replace

from framecost.config.budgeting import Budgeting
from framecost.config.fitting import Fitting
from framecost.config.gating import Gating
from framecost.config.pricing import Limiting
from framecost.config.reading import Reading
from framecost.config.running import Running
from framecost.config.scheduling import Scheduling
from framecost.errors import FramecostError, at, nearest, valid_text

__all__ = ["SECTION_OF", "Budgeting", "Config", "Settings", "settings_from"]

MAX_CONFIG_BYTES = 1_000_000
_SWITCHES = {"yes": True, "on": True, "no": False, "off": False}
# A path is kept as it is, even if it is not valid text.
_PATH_KEYS = ("output", "history", "earlier", "counts_from", "from_path", "assets")


class Settings(msgspec.Struct, frozen=True):
    """Every option, by section."""

    reading: Reading = Reading()
    fitting: Fitting = Fitting()
    running: Running = Running()
    budgeting: Budgeting = Budgeting()
    gating: Gating = Gating()
    scheduling: Scheduling = Scheduling()
    limiting: Limiting = Limiting()


Config = str | PathLike[str] | Mapping[str, Any] | Settings | None

SECTION_OF = {
    key: section
    for section, kind in Settings.__annotations__.items()
    for key in kind.__struct_fields__
}


def settings_from(config: Config = None, **options: Any) -> Settings:
    """The config's settings, overridden by each option that is not None.

    An `fps` or `ms` among the options replaces every target of the config, and `memory` every
    limit on memory.
    """
    if isinstance(config, Settings):
        settings = config
    elif config is None or isinstance(config, Mapping):
        settings = _override(Settings(), config or {}, "config")
    else:
        settings = _override(Settings(), _read_yaml(Path(config)), fspath(config))
    if options.get("fps") is not None or options.get("ms") is not None:
        untargeted = replace(settings.budgeting, fps=None, ms=None, platform_fps={})
        settings = replace(settings, budgeting=untargeted)
    if options.get("memory") is not None:
        settings = replace(settings, budgeting=replace(settings.budgeting, platform_memory={}))
    return _override(settings, options, "options")


def _read_yaml(path: Path) -> Mapping[str, Any]:
    from framecost.config.yaml_file import read_mapping

    try:
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise at(str(path), "is over 1 MB, too large for a config. Is it a capture?")
        return read_mapping(path)
    except OSError as error:
        raise at(str(path), f"cannot read this config ({error.strerror}).") from error


def _override(settings: Settings, values: Mapping[str, Any], place: str) -> Settings:
    for written, value in values.items():
        key = str(written).strip().casefold().replace("-", "_")
        if key not in SECTION_OF:
            raise at(place, f"'{written}' is not a setting. {nearest(key, SECTION_OF)}")
        if value is None:
            continue
        section = getattr(settings, SECTION_OF[key])
        kind = type(section).__annotations__[key]
        text = str if key in _PATH_KEYS else valid_text
        try:
            checked = msgspec.convert(_coerce(value, kind, text), kind, strict=False)
            section = replace(section, **{key: checked})
        except (msgspec.ValidationError, FramecostError) as error:
            raise at(place, f"'{written}' cannot be used: {_explain(error, kind)}") from error
        settings = replace(settings, **{SECTION_OF[key]: section})
    return settings


def _coerce(value: Any, kind: Any, text: Callable[[str], str]) -> Any:
    """Take a value as people write it: one name for a list of names, a number for a name."""
    arguments = [argument for argument in get_args(kind) if argument is not type(None)]
    if type(None) in get_args(kind) and len(arguments) == 1:
        return _coerce(value, arguments[0], text)
    if get_origin(kind) is tuple:
        items = value if isinstance(value, list | tuple) else [value]
        return [_coerce(item, arguments[0], text) for item in items]
    if get_origin(kind) is dict and isinstance(value, Mapping):
        return {text(str(name)): _coerce(item, arguments[1], text) for name, item in value.items()}
    if kind is str and isinstance(value, str | int | float | PathLike):
        return text(str(value))
    if kind is bool and isinstance(value, str):
        return _SWITCHES.get(value.casefold(), value)
    if kind is float and hasattr(value, "__float__"):
        return float(value)
    return value


def _explain(error: Exception, kind: Any) -> str:
    message = str(error).replace("`", "'").replace("$", "").replace(" - at '[...]'", "")
    if "got 'null'" in message:
        return "an entry has no value. Give it one, or remove it."
    if wrong := re.search(r"Invalid enum value '(.*)'", message):
        literal = next((inner for inner in get_args(kind) if get_args(inner)), kind)
        choices = [choice for choice in get_args(literal) if isinstance(choice, str)]
        if choices:
            return f"'{wrong[1]}' is not one of its values. {nearest(wrong[1], choices)}"
    return message.rstrip(".?") + "."
