"""`framecost compare`."""

from framecost.commands import options
from framecost.commands.output import Exit, print_json
from framecost.commands.parameters import Argument
from framecost.config import Settings
from framecost.errors import FramecostError

OPTIONS = options.OUTPUT | options.RUNNING | options.MIN_PERCENT
OPTIONS |= options.group(
    "The gate",
    detect_percent=(float, "N", "A pass rules out a frame this much slower (10)."),
    noise_percent=(float, "N", "How far calm runs of one build differ (2.2)."),
    history=(str, "DIR", "Take the base from this folder of models."),
)
OPTIONS |= options.TARGET | options.READING | options.FITTING
_EXITS = {"pass": Exit.DONE, "regressed": Exit.FAILED, "unsure": Exit.CANNOT_TELL}
ARGUMENTS = [
    Argument(
        "runs",
        "[BASE] NEW",
        "Each a model, a capture, or a folder or quoted glob of either.",
        nargs=-1,
    )
]


def run(settings: Settings, runs: list[str], history: str | None) -> Exit:
    """Say whether a build got slower. Exits 0 for a pass, 1 if it regressed, 3 if unsure."""
    from framecost.api.gate import compare

    if len(runs) > 2:
        raise FramecostError(
            f"compare takes BASE and NEW, and got {len(runs)} paths. For several runs a side, "
            'name their folder, or quote the glob: "base/*.csv".'
        )
    base = runs[0] if len(runs) == 2 else None
    result = compare(base, runs[-1], settings, history=history)
    if settings.running.json:
        print_json(result)
    else:
        from framecost.reports.gate.terminal import print_comparison

        print_comparison(result, settings.running.output)
    return _EXITS[result.verdict]
