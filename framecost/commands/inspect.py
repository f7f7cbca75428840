"""`framecost inspect`."""

from framecost.commands import options
from framecost.commands.output import print_json
from framecost.config import Settings

OPTIONS = options.READING | options.BY
ARGUMENTS = [options.CAPTURES]


def run(settings: Settings, captures: list[str]) -> None:
    """Show what is in these files, and what fit would use."""
    from framecost.api.fitting import inspect

    inspection = inspect(captures, settings)
    if settings.running.json:
        print_json(inspection)
    else:
        from framecost.reports.inspection import print_inspection

        print_inspection(inspection)
