"""`framecost history`."""

from typing import Annotated

import typer

from framecost.commands import options
from framecost.commands.compare import MinPercent
from framecost.commands.output import print_json

Where = Annotated[
    list[str] | None, typer.Option(metavar="LABEL=VALUE", help="Only the runs with this label.")
]


def run(
    context: typer.Context,
    models: Annotated[
        list[str] | None,
        typer.Argument(metavar="MODEL...", help="Model files, or folders or globs of them."),
    ] = None,
    output: options.Output = None,
    json: options.Json = None,
    config: options.ConfigFile = None,
    where: Where = None,
    min_percent: MinPercent = None,
    skip_bad: options.SkipBad = None,
) -> None:
    """Find the builds at which costs stepped, and slow creep. With -o, also draw the trends."""
    from framecost.api.gate import history

    settings = options.settings_of(context, "models", "where")
    result = history(models or None, settings, where=options.pairs(where or []) or None)
    if settings.running.json:
        print_json(result)
    else:
        from framecost.reports.gate.terminal import print_history

        print_history(result, settings.running.output)
