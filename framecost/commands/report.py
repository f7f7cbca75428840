"""`framecost report`."""

import typer

from framecost.commands import budget, options
from framecost.commands.output import print_json


def run(
    context: typer.Context,
    arguments: budget.ModelsAndCounts,
    output: options.Output = None,
    fps: budget.Fps = None,
    ms: budget.Ms = None,
    reserve: budget.Reserve = None,
    percentile: budget.Percentile = None,
    scene: budget.SceneName = None,
    earlier: budget.Earlier = None,
    json: options.Json = None,
    config: options.ConfigFile = None,
) -> None:
    """Write report.html, plots, costs.csv and summary.md from saved models."""
    from framecost.api.reporting import report

    settings = options.settings_of(context, "arguments", "fps", "ms")
    models, counts = budget.models_and_counts(arguments)
    written = report(models, config=settings, counts=counts, fps=fps, ms=ms)
    if settings.running.json:
        print_json({"files": [str(path) for path in written.files], "budget": written.budget})
    else:
        from framecost.reports.budget_terminal import print_report

        print_report(written.budget, written.files)
