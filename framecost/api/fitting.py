"""`fit` and `inspect`."""

from typing import Any, overload

from framecost.api.captures import Inputs, Progress, reduced, sources_of
from framecost.config import Config, Settings, settings_from
from framecost.errors import FramecostError
from framecost.fitting.build import build_model
from framecost.fitting.survey import Inspection, surveyed
from framecost.frames.reduction import Reduction
from framecost.model.cost_model import CostModel
from framecost.readers import read_source


@overload
def fit(
    captures: Inputs, config: Config = None, *, by: str, **options: Any
) -> dict[str, CostModel]: ...
@overload
def fit(captures: Inputs, config: Config = None, **options: Any) -> CostModel: ...
def fit(
    captures: Inputs, config: Config = None, **options: Any
) -> CostModel | dict[str, CostModel]:
    """Fit the costs in files, folders, globs or DataFrames.

    Options are named as the command's are: `time`, `count`, `method`, `pin={"overhead": 0}`,
    `output` and so on. With `by`, the result is one model for each value.
    """
    return fit_with(captures, settings_from(config, **options))


def fit_with(
    captures: Inputs, settings: Settings, progress: Progress | None = None
) -> CostModel | dict[str, CostModel]:
    """`fit`, for settings that are already checked."""
    reductions, notes = reduced(captures, settings, progress)
    groups: dict[str, list[Reduction]] = {}
    for reduction in reductions:
        groups.setdefault(reduction.group or "", []).append(reduction)
    models = {name: build_model(group, settings.fitting, notes) for name, group in groups.items()}
    result = models if settings.reading.by else models[""]
    if settings.running.output is not None:
        from framecost.api.reporting import write_fit

        write_fit(result, settings)
    return result


def inspect(captures: Inputs, config: Config = None, **options: Any) -> Inspection:
    """What is in these captures, and what `fit` would use."""
    settings = settings_from(config, **options)
    found = [
        surveyed(capture)
        for source in sources_of(captures, settings)
        for capture in read_source(source, settings.reading, survey=True)
    ]
    if not found:
        raise FramecostError("--where leaves no rows. Inspect without it to see the values.")
    return Inspection(found)
