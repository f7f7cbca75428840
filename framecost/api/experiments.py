"""Planning an experiment, and writing out the recorders that run it."""

from collections.abc import Mapping
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from framecost.config import Config, settings_from
from framecost.errors import FramecostError, at
from framecost.files import write_files

if TYPE_CHECKING:
    from framecost.experiments.schedule import Schedule
    from framecost.model.cost_model import CostModel

SCHEDULE_FILE = "schedule.csv"

# For each engine: where a file goes in the game's project, and where it is in the package.
_RECORDERS = {
    "godot": {
        f"addons/framecost/{name}": f"godot/{name}"
        for name in ("recorder.gd", "plugin.gd", "plugin.cfg")
    },
    "python": {"framecost_recorder.py": "python.py"},
}


def plan(
    model: "CostModel | str | PathLike[str] | None" = None,
    ranges: Mapping[str, tuple[int, int] | int | str] | None = None,
    config: Config = None,
    **options: Any,
) -> "Schedule":
    """The counts to record next: a shuffled sweep of `ranges`, or the mixes that a model lacks.

    A range is `(low, high)` or `"low..high"`; one number holds a kind still. Options are named
    as the command's are: `seconds`, `frame_ms`, `settle`, `mixes`, `seed` and `output`.
    """
    from framecost.experiments.schedule import parse_ranges, schedule_from_ranges

    settings = settings_from(config, **options)
    written = {
        name: "..".join(map(str, span)) if isinstance(span, tuple | list) else str(span)
        for name, span in (ranges or {}).items()
    }
    spans = parse_ranges(settings.scheduling.ranges | written)
    if model is None:
        schedule = schedule_from_ranges(spans, settings.scheduling)
    else:
        from framecost.experiments.next_visits import next_visits
        from framecost.model.cost_model import CostModel, load

        fitted = model if isinstance(model, CostModel) else load(model)
        schedule = next_visits(fitted, spans, settings.scheduling)
    if settings.running.output is not None:
        write_files(Path(settings.running.output), {SCHEDULE_FILE: schedule.to_csv()})
    return schedule


def write_recorder(engine: str, output: str | PathLike[str] = ".") -> list[Path]:
    """Put the recorder for `godot` or `python` into a project's folder, and return its files."""
    sources = _RECORDERS.get(engine.casefold())
    if sources is None:
        raise FramecostError(
            f"No recorder ships for '{engine}': the choices are godot (version 3) and python. "
            "docs/unreal.md and docs/other-engines.md have snippets for other engines."
        )
    package = files("framecost.recorders")
    contents = {name: package.joinpath(source).read_bytes() for name, source in sources.items()}
    for name, content in contents.items():
        path = Path(output, name)
        if path.is_file() and path.read_bytes().splitlines() != content.splitlines():
            raise at(str(path), "differs from this recorder. Move it away to have it replaced.")
    return write_files(Path(output), contents)
