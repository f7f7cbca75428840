"""`framecost inspect`."""

import typer

from framecost.commands import options
from framecost.commands.output import print_json


def run(
    context: typer.Context,
    captures: options.Captures,
    json: options.Json = None,
    config: options.ConfigFile = None,
    time: options.Time = None,
    count: options.Count = None,
    unit: options.Unit = None,
    decimal: options.Decimal = None,
    weight: options.Weight = None,
    from_path: options.FromPath = None,
    counts_from: options.CountsFrom = None,
    where: options.Where = None,
    by: options.By = None,
    between: options.Between = None,
) -> None:
    """Show what is in these files, and what fit would use."""
    from framecost.api.fitting import inspect

    settings = options.settings_of(context, "captures")
    inspection = inspect(captures, settings)
    if settings.running.json:
        print_json(inspection)
    else:
        from framecost.reports.inspection import print_inspection

        print_inspection(inspection)
