"""`framecost report`."""

from framecost.commands import options
from framecost.commands.output import print_json
from framecost.config import Settings
from framecost.errors import valid_text

OPTIONS = options.OUTPUT | options.TARGET | options.SCENE | options.EARLIER
ARGUMENTS = [options.MODELS_AND_COUNTS]


def run(settings: Settings, arguments: list[str]) -> None:
    """Write report.html, plots, costs.csv and summary.md from saved models."""
    from framecost.api.reporting import report

    rest, settings = options.take_scene_file(arguments[1:], settings)
    models, counts = options.split_models_and_counts([arguments[0], *rest])
    written = report(models, config=settings, counts=counts)
    if settings.running.json:
        files = [valid_text(str(path)) for path in written.files]
        print_json({"files": files, "budget": written.budget})
    else:
        from framecost.reports.budget_terminal import print_report

        print_report(written.budget, written.files)
