"""`framecost history`."""

from typing import Annotated

import typer

from framecost.commands import options
from framecost.commands.output import print_json
from framecost.config import Settings

OPTIONS = options.OUTPUT | options.STORE | options.MIN_PERCENT


def run(
    settings: Settings,
    models: Annotated[
        list[str] | None,
        typer.Argument(metavar="MODEL...", help="Model files, or folders or globs of them."),
    ] = None,
    where: dict[str, str] | None = None,
) -> None:
    """Find the builds at which costs stepped, and slow creep. With -o, also draw the trends."""
    from framecost.api.gate import history

    result = history(models or None, settings, where=where)
    if settings.running.json:
        print_json(result)
    else:
        from framecost.reports.gate.terminal import print_history

        print_history(result, settings.running.output)
