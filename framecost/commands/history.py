"""`framecost history`."""

from framecost.commands import options
from framecost.commands.output import print_json
from framecost.commands.parameters import Argument
from framecost.config import Settings

OPTIONS = options.OUTPUT | options.STORE | options.MIN_PERCENT
ARGUMENTS = [
    Argument("models", "[MODEL...]", "Model files, or folders or globs of them.", required=False)
]


def run(settings: Settings, models: list[str], where: dict[str, str] | None) -> None:
    """Find the builds at which costs stepped, and slow creep. With -o, also draw the trends."""
    from framecost.api.gate import history

    result = history(models or None, settings, where=where)
    if settings.running.json:
        print_json(result)
    else:
        from framecost.reports.gate.terminal import print_history

        print_history(result, settings.running.output)
