"""`framecost plan`."""

from os.path import isdir
from pathlib import Path

from framecost.commands import options
from framecost.commands.output import print_json
from framecost.commands.parameters import Argument
from framecost.config import Settings

OPTIONS = options.OUTPUT | options.group(
    seconds=(float, "S", "How long to record; 120 by default."),
    frame_ms=(float, "MS", "About how long a frame takes; 16.7, or the model's."),
    settle=(int, "N", "Frames to let pass after each change; 10 by default."),
    mixes=(int, "N", "With a model, the most mixes to visit."),
    assets=(str, "FILE", "A catalogue of assets, to switch on in groups."),
    instances=(int, "N", "With no model, the most instances of assets at once; 200 by default."),
    seed=(int, "N", "Gives another shuffle."),
)
ARGUMENTS = [
    Argument(
        "arguments",
        "[MODEL] [NAME=LOW..HIGH]...",
        "Ranges to sweep, or a model to improve. NAME=COUNT holds a kind still.",
        required=False,
    )
]


def run(settings: Settings, arguments: list[str]) -> None:
    """Say which counts to record next; -o writes the schedule that the recorders follow."""
    from framecost.api.experiments import SCHEDULE_FILE, plan

    ranges = list(arguments)
    model = next(filter(_is_model, ranges), None)
    if model is not None:
        ranges.remove(model)
    schedule = plan(model, options.parse_pairs(ranges), settings)
    if settings.running.json:
        print_json(schedule)
    else:
        from framecost.reports.schedule import print_schedule

        folder = settings.running.output
        print_schedule(schedule, None if folder is None else Path(folder, SCHEDULE_FILE))


def _is_model(argument: str) -> bool:
    """A path may hold an equals sign too, as in build=42/model.json."""
    return "=" not in argument or argument.endswith(".json") or isdir(argument)  # noqa: PTH112
