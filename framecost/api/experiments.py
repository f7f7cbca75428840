"""Planning an experiment, and writing out the recorders that run it."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from framecost.api.arguments import Model, StrPath, keywords_override_config
from framecost.config import Config, Settings, settings_from
from framecost.errors import FramecostError
from framecost.files import write_files
from framecost.recorders.registry import choose_recorder

if TYPE_CHECKING:
    from framecost.experiments.schedule import Ranges, Schedule

SCHEDULE_FILE = "schedule.csv"


@keywords_override_config
def plan(
    model: "Model | None" = None,
    ranges: Mapping[str, tuple[int, int] | int | str] | None = None,
    config: Config = None,
    *,
    output: StrPath | None = None,
    seconds: float | None = None,
    frame_ms: float | None = None,
    settle: int | None = None,
    mixes: int | None = None,
    assets: StrPath | None = None,
    instances: int | None = None,
    seed: int | None = None,
) -> "Schedule":
    """Choose the counts to record next.

    Args:
        model: A model to improve. Without one, the result is a shuffled sweep of `ranges`.
        ranges: By kind, `(low, high)` or `"low..high"`. One number holds a kind still.
        config: A YAML file, or a dict of its keys. The keywords override it.
        output: A folder for schedule.csv, which the recorders follow.
        seconds: How long to record (120).
        frame_ms: About how long a frame takes (16.7, or the model's).
        settle: Frames to let pass after each change of counts (10).
        mixes: With a model, the most mixes of counts to visit.
        assets: A catalogue, whose assets are switched on in groups. So are a model's pooled assets,
            in frames no longer than `frame_ms`.
        instances: With no model, the most instances of assets at once (200).
        seed: Another one gives another shuffle.
    """
    from framecost.experiments.schedule import parse_ranges, schedule_from_ranges

    settings = settings_from(config)
    written = {
        name: "..".join(map(str, span)) if isinstance(span, tuple | list) else str(span)
        for name, span in (ranges or {}).items()
    }
    spans = parse_ranges(settings.scheduling.ranges | written)
    if model is None and settings.fitting.catalogue is None:
        if settings.scheduling.instances:
            raise FramecostError("--instances limits groups of assets. Name those with --assets.")
        schedule = schedule_from_ranges(spans, settings.scheduling)
    else:
        schedule = _plan_from_files(model, spans, settings)
    if settings.running.output is not None:
        write_files(
            Path(settings.running.output), {SCHEDULE_FILE: schedule.to_csv()}, manifest=True
        )
    return schedule


def _plan_from_files(model: "Model | None", spans: "Ranges", settings: Settings) -> "Schedule":
    from framecost.api.models import load
    from framecost.experiments.asset_groups import plan_groups
    from framecost.experiments.next_visits import plan_next_visits
    from framecost.model.cost_model import CostModel
    from framecost.readers.catalogue import read_catalogue

    fitted = model if model is None or isinstance(model, CostModel) else load(model)
    assets = settings.fitting.catalogue
    catalogue = read_catalogue(assets, settings.reading) if assets else None
    if fitted and not (catalogue or fitted.assets):
        return plan_next_visits(fitted, spans, settings.scheduling)
    return plan_groups(
        list(catalogue.rows) if catalogue else None, fitted, spans, settings.scheduling
    )


def write_recorder(engine: str, output: StrPath = ".") -> list[Path]:
    """Put a recorder into a game's project, and return its files.

    Args:
        engine: `"godot"`, `"c"`, `"unity"`, `"unreal"` or `"python"`. Godot's version is read
            from the project's file; `"godot3"` and `"godot4"` name it.
        output: The project's folder. A recorder there that was edited is not replaced.
    """
    return write_files(Path(output), choose_recorder(engine, Path(output)).read_files())
