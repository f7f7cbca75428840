"""`framecost accept`."""

from typing import Annotated

import typer

from framecost.commands import options
from framecost.commands.history import Where
from framecost.commands.output import print_json


def run(
    context: typer.Context,
    folder: Annotated[str, typer.Argument(metavar="DIR", help="The history's folder of models.")],
    build: Annotated[
        str | None, typer.Argument(help="Its label or its file's name; the latest if left out.")
    ] = None,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why the change is meant.")] = "",
    where: Where = None,
    json: options.Json = None,
    config: options.ConfigFile = None,
    skip_bad: options.SkipBad = None,
) -> None:
    """Accept a stored build's costs, so that later builds are compared with it."""
    from framecost.api.gate import accept

    settings = options.settings_of(context, "folder", "build", "reason", "where")
    chosen = options.pairs(where or []) or None
    acceptance = accept(folder, build, settings, reason=reason, where=chosen)
    if settings.running.json:
        print_json(acceptance)
    else:
        from framecost.reports.gate.terminal import print_acceptance

        print_acceptance(acceptance)
