"""`framecost accept`."""

from framecost.commands import options
from framecost.commands.output import print_json
from framecost.commands.parameters import Argument
from framecost.config import Settings

OPTIONS = options.STORE
ARGUMENTS = [
    Argument("folder", "DIR", "The history's folder of models."),
    Argument(
        "build",
        "[BUILD]",
        "Its label, short hash or file name; the latest if left out.",
        required=False,
    ),
    *options.group(reason=(str, "TEXT", "Why the change is meant.")).values(),
]


def run(
    settings: Settings,
    folder: str,
    build: str | None,
    reason: str | None,
    where: dict[str, str] | None,
) -> None:
    """Accept a stored build's costs, so that later builds are compared with it."""
    from framecost.api.gate import accept

    acceptance = accept(folder, build, settings, reason=reason or "", where=where)
    if settings.running.json:
        print_json(acceptance)
    else:
        from framecost.reports.gate.terminal import print_acceptance

        print_acceptance(acceptance)
