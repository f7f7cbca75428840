"""What the public calls accept, and its way into settings, paths and models."""

import glob
import inspect
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeAlias, TypeVar

from framecost.config import SECTION_OF, settings_from
from framecost.errors import FramecostWarning
from framecost.names import natural_key

if TYPE_CHECKING:
    import pandas as pd

    from framecost.model.cost_model import CostModel

StrPath: TypeAlias = str | PathLike[str]
Names: TypeAlias = str | Sequence[str]
Captures: TypeAlias = "StrPath | pd.DataFrame | Iterable[StrPath | pd.DataFrame]"
Table: TypeAlias = "StrPath | pd.DataFrame"
Model: TypeAlias = "CostModel | StrPath"
Models: TypeAlias = "Model | Iterable[Model] | Mapping[str, Model]"

# These parameters take more than a config can hold (models, tuples), so the call reads them.
_READ_BY_THE_CALL = ("earlier", "ranges")

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def keywords_override_config(
    call: Callable[_Parameters, _Result],
) -> Callable[_Parameters, _Result]:
    """Hand a call, as its `config`, the settings that its config and its keywords give together.

    A config key that is not among the call's parameters is taken too, with a warning.
    """
    signature = inspect.signature(call)

    @wraps(call)
    def configured(*args: Any, **keywords: Any) -> _Result:
        others = {key: keywords.pop(key) for key in [*keywords] if key not in signature.parameters}
        given = signature.bind(*args, **keywords).arguments
        own = {k: v for k, v in given.items() if k in SECTION_OF and k not in _READ_BY_THE_CALL}
        given["config"] = settings_from(given.get("config"), **own, **others)
        for key in others:
            message = f"'{key}' is not a parameter of {call.__name__}(), and may have no effect."
            remedy = "Give keys that several calls share as config={...}."
            warnings.warn(f"{message} {remedy}", FramecostWarning, stacklevel=2)
        return call(**given)  # type: ignore[call-arg]

    return configured


def as_list(given: Any) -> list[Any]:
    """Several paths, models or DataFrames as a list; a single one in a list of its own."""
    single = isinstance(given, str | bytes | Mapping) or hasattr(given, "columns")
    return list(given) if isinstance(given, Iterable) and not single else [given]


def expand_glob(pattern: StrPath) -> list[Path]:
    """The path itself if it exists, else its matches as a glob, in natural order."""
    name = fspath(pattern)
    matches = [name] if Path(name).exists() else glob.glob(name, recursive=True)  # noqa: PTH207
    return [Path(match) for match in sorted(matches, key=natural_key)]
