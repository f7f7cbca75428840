"""`fit` and `inspect`."""

from collections.abc import Mapping, Sequence
from typing import Any

from framecost.api.arguments import Captures, Models, Names, StrPath, keywords_override_config
from framecost.api.captures import Progress, list_sources, reduce_captures
from framecost.config import Config, Settings, settings_from
from framecost.errors import FramecostError
from framecost.fitting.build import build_model
from framecost.fitting.survey import Inspection, survey_capture
from framecost.frames.reduction import Reduction
from framecost.model.cost_model import CostModel
from framecost.readers.assemble import survey_source
from framecost.readers.catalogue import read_catalogue


@keywords_override_config
def fit(
    captures: Captures,
    config: Config = None,
    *,
    output: StrPath | None = None,
    time: Names | None = None,
    count: Names | None = None,
    kinds: Mapping[str, Names] | None = None,
    unit: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    weight: str | None = None,
    from_path: str | None = None,
    counts_from: StrPath | None = None,
    counts_offset: float | None = None,
    absent: str | None = None,
    patterns: Names | None = None,
    where: Mapping[str, str | float] | None = None,
    by: str | None = None,
    between: tuple[str | float, str | float] | None = None,
    method: str | None = None,
    assets: StrPath | None = None,
    shape: Mapping[str, str] | None = None,
    pin: Mapping[str, float] | None = None,
    equal: Sequence[Sequence[str]] | None = None,
    part_of: Mapping[str, str] | None = None,
    interaction: Sequence[Sequence[str]] | None = None,
    no_interaction: Sequence[Sequence[str]] | None = None,
    non_negative: bool | None = None,
    min_norm: bool | None = None,
    label: Mapping[str, str | float] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    skip_bad: bool | None = None,
    fps: float | None = None,
    ms: float | None = None,
    platform_fps: Mapping[str, float] | None = None,
    memory: str | Mapping[str, str] | None = None,
    platform_memory: Mapping[str, str | Mapping[str, str]] | None = None,
    reserve: float | str | None = None,
    percentile: float | str | None = None,
    scene: str | None = None,
    scenes: Mapping[str, Mapping[str, float | str]] | None = None,
    owners: Mapping[str, Mapping[str, Any]] | None = None,
    earlier: "Models | None" = None,
) -> CostModel | Any:
    """Fit what one more of each kind costs. Returns the model; with `by`, a dict of models.

    Args:
        captures: Files, folders, globs or DataFrames.
        config: A YAML file, or a dict of its keys. The keywords override it.
        output: A folder for the model and its report.
        time, count, kinds, unit, decimal, encoding, weight, from_path, counts_from, counts_offset,
            absent, patterns, where, by, between: The columns and rows to read, as for `inspect`.
        method: `"auto"`, or `"ols"` for ordinary least squares on every row.
        assets: A catalogue: a table of the assets' names, traits and groups, to pool their costs.
            With `"none"`, even many rare kinds are each fitted alone.
        shape: A growth law by kind, as in `{"boids": "quadratic"}`.
        pin: Known costs in ms, as in `{"overhead": 0}`.
        equal: Groups of kinds that cost the same.
        part_of: The total that a count is a part of, as in `{"awake": "bodies"}`, or `"none"`.
        interaction: Pairs of kinds whose product is fitted, as in `[["bullets", "enemies"]]`.
        no_interaction: Pairs whose product is never fitted. The names may be globs.
        non_negative: Keep every cost at or above zero.
        min_norm: Split costs that cannot be separated by the minimum-norm solution.
        label: Labels to store in the model, as in `{"build": 1042}`.
        jobs: How many captures to read at once: by default up to 8 small files and a large one.
        scheduler: The address of a Dask cluster to read them on.
        skip_bad: Go on without the files that cannot be read.
        fps, ms, platform_fps, memory, platform_memory, reserve, percentile, scene, scenes, owners,
            earlier: The report's budget, as for `budget`. What does not apply to this model is
            left out with a warning.
    """
    return fit_captures(captures, settings_from(config), earlier=earlier)


def fit_captures(
    captures: Captures,
    settings: Settings,
    progress: Progress | None = None,
    earlier: "Models | None" = None,
    *,
    repeats: bool = False,
) -> CostModel | dict[str, CostModel]:
    """`fit` for settings that are already checked. `repeats` are known to be runs of one test."""
    assets = settings.fitting.catalogue
    catalogue = read_catalogue(assets, settings.reading) if assets else None
    listed = tuple(catalogue.rows) if catalogue else ()
    reductions, notes = reduce_captures(captures, settings, progress, listed, repeats=repeats)
    groups: dict[str, list[Reduction]] = {}
    for reduction in reductions:
        groups.setdefault(reduction.header.group or "", []).append(reduction)
    models = {
        name: build_model(group, settings.fitting, notes, catalogue)
        for name, group in groups.items()
    }
    result = models if settings.reading.by else models[""]
    if settings.running.output is not None:
        from framecost.api.reporting import write_fit

        write_fit(result, settings, earlier)
    return result


@keywords_override_config
def inspect(
    captures: Captures,
    config: Config = None,
    *,
    time: Names | None = None,
    count: Names | None = None,
    kinds: Mapping[str, Names] | None = None,
    unit: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    weight: str | None = None,
    from_path: str | None = None,
    counts_from: StrPath | None = None,
    counts_offset: float | None = None,
    absent: str | None = None,
    patterns: Names | None = None,
    where: Mapping[str, str | float] | None = None,
    by: str | None = None,
    between: tuple[str | float, str | float] | None = None,
) -> Inspection:
    """Show what is in these captures, and what `fit` would use.

    Args:
        captures: Files, folders, globs or DataFrames.
        config: A YAML file, or a dict of its keys. The keywords override it.
        time: The time columns, with the frame time first.
        count: The count columns, or globs of them.
        kinds: Counts under names of your own, each the sum of some columns or globs.
        unit: Of the times: `"ms"`, `"us"`, `"ns"`, `"s"` or `"fps"`.
        decimal: `"point"` or `"comma"`, where 1,234 could be read both ways.
        encoding: Of the text, as `"cp932"`, where the guess garbles names.
        weight: A column of weights or sample counts.
        from_path: A pattern that finds counts in each path, as in `"{boids}_boids"`.
        counts_from: A table of counts for each file, frame or time.
        counts_offset: Seconds to add to that table's clock to get the capture's.
        absent: `"unchanged"` or `"zero"`: the count of an asset that a long table's frame omits.
        patterns: Regular expressions for a log's lines. Each named group is a column.
        where: Keep only the rows or captures with these values.
        by: A column or label. Each of its values gets a result of its own. Several are written
            `"api,threads"`, and `"column"` gives one for each time column.
        between: Keep only the frames between two events or frame numbers.
    """
    settings = settings_from(config)
    found = [
        survey_capture(capture)
        for source in list_sources(captures, settings)
        for capture in survey_source(source, settings.reading)
    ]
    if not found:
        raise FramecostError("--where leaves no rows. Inspect without it to see the values.")
    return Inspection(found)
