"""The arguments that several commands share, and their way into settings."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from framecost.config import Settings, settings_from
from framecost.errors import FramecostError

_COLUMNS = "Choosing columns and rows"


def reading_option(name: str, metavar: str, text: str) -> Any:
    """An option that stands with the others that choose what is read."""
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel=_COLUMNS)


Captures = Annotated[
    list[str], typer.Argument(metavar="CAPTURE...", help="Files, folders or globs; - is stdin.")
]
ConfigFile = Annotated[
    Path | None, typer.Option("--config", "-c", metavar="YAML", help="A file of options.")
]
Json = Annotated[
    bool | None, typer.Option("--json", help="Print one JSON document and nothing else.")
]
Output = Annotated[
    str | None, typer.Option("--output", "-o", metavar="DIR", help="Write the files here.")
]
Time = Annotated[
    list[str] | None, reading_option("--time", "COL", "A time column; the frame time first.")
]
Count = Annotated[
    list[str] | None, reading_option("--count", "COL", "A count column, or a glob of them.")
]
Unit = Annotated[str | None, reading_option("--unit", "UNIT", "ms, us, ns, s or fps.")]
Decimal = Annotated[
    str | None, reading_option("--decimal", "point|comma", "Where 1,234 could be read two ways.")
]
Weight = Annotated[
    str | None, reading_option("--weight", "COL", "A column of weights or sample counts.")
]
FromPath = Annotated[
    str | None, reading_option("--from-path", "PATTERN", "Counts in the path: '{boids}_boids'.")
]
CountsFrom = Annotated[
    str | None,
    reading_option("--counts-from", "FILE", "A table of counts per file, frame or time."),
]
Where = Annotated[
    list[str] | None, reading_option("--where", "COL=VALUE", "Keep only these rows or captures.")
]
By = Annotated[str | None, reading_option("--by", "COL", "One result for each value of this.")]
Between = Annotated[
    tuple[str, str] | None,
    reading_option("--between", "START END", "Keep the frames between two events or numbers."),
]
Jobs = Annotated[
    int | None, typer.Option("--jobs", "-j", metavar="N", help="Captures to read at once.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Read the captures on this Dask cluster.")
]
SkipBad = Annotated[
    bool | None, typer.Option("--skip-bad", help="Go on without the files that cannot be read.")
]

_PAIRED = ("where", "shape", "pin", "label")


def pairs(arguments: Iterable[str]) -> dict[str, str]:
    """`name=value` arguments by name."""
    found: dict[str, str] = {}
    for argument in arguments:
        name, equals, value = (part.strip() for part in argument.partition("="))
        if not (name and equals):
            raise FramecostError(f"'{argument}' should be written NAME=VALUE, as in actors=200.")
        if name in found:
            raise FramecostError(f"'{name}' is given twice. Give it once.")
        found[name] = value
    return found


def settings_of(context: typer.Context, *arguments: str) -> Settings:
    """A command's options laid over its config; `arguments` are those that are no settings."""
    options: dict[str, Any] = {
        name: pairs(value) if name in _PAIRED else value
        for name, value in context.params.items()
        if name not in arguments and value is not None and value != () and value != []
    }
    return settings_from(options.pop("config", None), **options)
