"""`compare`, `history` and `accept`."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from os import PathLike, fspath
from pathlib import Path
from typing import Any
from zlib import crc32

import msgspec
from msgspec.structs import replace

from framecost.api.arguments import (
    Captures,
    Models,
    Names,
    StrPath,
    as_list,
    expand_glob,
    keywords_override_config,
)
from framecost.api.models import check_one_result
from framecost.api.stores import ACCEPTED, classify_json, find_json_files, open_store
from framecost.config import Config, Settings, settings_from
from framecost.errors import FramecostError, at, listed, nearest, valid_text
from framecost.files import MODEL_FILE, write_files
from framecost.gate.comparability import fingerprints
from framecost.gate.comparison import compare_builds
from framecost.gate.history import History
from framecost.gate.order import order_each_series
from framecost.gate.results import Comparison
from framecost.gate.store import ACCEPTANCE_FORMAT, Acceptance, Night
from framecost.labels import fold_label, setup_of
from framecost.model.cost_model import CostModel

_OWN_TABLES = {"costs.csv", "history.csv", "schedule.csv"}


@keywords_override_config
def compare(
    base: "Models | Captures | None" = None,
    new: "Models | Captures | None" = None,
    config: Config = None,
    *,
    output: StrPath | None = None,
    history: StrPath | None = None,
    min_percent: float | None = None,
    detect_percent: float | None = None,
    noise_percent: float | None = None,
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
) -> Comparison:
    """Say whether a build got slower.

    Args:
        base, new: Each one or more models, or captures to fit. With `history`, give only `new`.
        config: A YAML file, or a dict of its keys. The keywords override it.
        output: A folder for compare.json, compare.html, compare.md and junit.xml.
        history: A folder of models to take the base from.
        min_percent: The least rise that counts, in percent of the frame (2).
        detect_percent: A pass rules out a frame that is this much slower (10).
        noise_percent: The standard deviation between calm runs of one build (2.2).
        label: What the new run is. Labels of the setup, such as `platform`, hold for both sides.
        time, count, kinds, unit, decimal, encoding, weight, from_path, counts_from, counts_offset,
            absent, patterns, where, between, method, assets, shape, pin, equal, part_of,
            interaction, no_interaction, non_negative, min_norm, jobs, scheduler, skip_bad: How to
            read and fit a side that is given as captures, as for `fit`.
        fps, ms, platform_fps, memory, platform_memory, reserve, percentile, scene, scenes,
            owners: A budget that the new build must not newly break, as for `budget`.
    """
    settings = settings_from(config)
    store_name = settings.gating.history
    if new is None:
        base, new = None, base
    if new is None or (base is None and store_name is None):
        raise FramecostError("compare needs BASE and NEW, or --history DIR and NEW.")
    if base is not None and history is not None:
        raise FramecostError("--history gives the base. Name only the new run, or leave it out.")
    if base is not None:
        before = _open_side(base, settings, is_new=False)
        after = _open_side(new, settings, is_new=True)
        result = compare_builds(before, after, settings)
    else:
        from framecost.gate.baseline import compare_with_history

        store = open_store(str(store_name), skip_bad=settings.running.skip_bad)
        after = _open_side(new, settings, is_new=True)
        result = compare_with_history(after, store.nights, store.acceptances, settings)
        result = replace(result, findings=[*result.findings, *store.findings])
    if settings.running.output is not None:
        from framecost.reports.gate.files import comparison_files

        write_files(Path(settings.running.output), comparison_files(result), manifest=True)
    return result


def _open_side(runs: Any, settings: Settings, *, is_new: bool) -> list[CostModel]:
    """One side's saved models, and one more that is fitted from all its captures."""
    given = as_list(runs.values() if isinstance(runs, Mapping) else runs)
    if not given:
        raise FramecostError(f"the {'new' if is_new else 'base'} side has no runs. Name one.")
    stored = [run for run in given if _holds_models(run)]
    captures = [run for run in given if not any(run is other for other in stored)]
    store = open_store(stored, skip_bad=settings.running.skip_bad)
    for run in stored:
        if isinstance(run, str | PathLike):
            check_one_result(Path(run))
            _refuse_unfitted(Path(run), store.nights)
    # The same run twice is no more evidence than once.
    models = list({tuple(fingerprints(n.model)): n.model for n in store.nights}.values())
    labels = {key.casefold(): value for key, value in settings.fitting.label.items()}
    # Labels of the setup hold for both sides; a build or a date is the new run's.
    labels = labels if is_new else setup_of(labels)
    if captures:
        from framecost.api.fitting import fit_captures

        if settings.reading.by:
            raise FramecostError("compare judges one test at a time. Choose it with --where.")
        running = replace(settings.running, output=None)
        fitting = replace(settings.fitting, label=labels)
        own = replace(settings, running=running, fitting=fitting)
        fitted = fit_captures(captures, own, repeats=True)
        models += fitted.values() if isinstance(fitted, dict) else [fitted]
    if not models:
        raise FramecostError(store.findings[0].message)
    return [
        replace(
            model,
            labels=model.labels | labels,
            findings=[*model.findings, *store.findings],
        )
        for model in models
    ]


def _refuse_unfitted(folder: Path, nights: list[Night]) -> None:
    """Refuse a folder of captures in which an old model would be judged in place of them."""
    fitted = {Path(capture.name).name for night in nights for capture in night.model.captures}
    tables = {valid_text(path.name) for path in folder.rglob("*.csv*")} - fitted - _OWN_TABLES
    if tables:
        raise at(
            fspath(folder),
            f"holds models, and captures that are in none of them: {listed(sorted(tables), 3)}. "
            f'Name the model, or the captures as in "{folder / "*.csv"}".',
        )


def _holds_models(run: object) -> bool:
    if not isinstance(run, str | PathLike):
        return isinstance(run, CostModel)
    path = Path(run)
    if path.is_file():
        # A model that is cut short is reported as a damaged model, not read as a capture.
        return classify_json(path) == "model" or path.name == MODEL_FILE
    return bool(expand_glob(run)) and "model" in map(classify_json, find_json_files(run))


@keywords_override_config
def history(
    models: "Models | None" = None,
    config: Config = None,
    *,
    output: StrPath | None = None,
    history: StrPath | None = None,
    where: Mapping[str, str | float] | None = None,
    min_percent: float | None = None,
    noise_percent: float | None = None,
    skip_bad: bool | None = None,
) -> History:
    """Follow each cost through the builds, and find where it stepped or crept.

    Args:
        models: Models, files, folders or globs. They are ordered by their `build` labels, else by
            `date`, else as given.
        config: A YAML file, or a dict of its keys. The keywords override it.
        output: A folder for history.html, history.csv and history.json.
        history: The folder to take the models from if none are given.
        where: Keep only the runs with these labels.
        min_percent, noise_percent, skip_bad: As for `compare`.
    """
    from framecost.gate.trends import build_history

    settings = settings_from(config)
    source = settings.gating.history if models is None or models == [] else models
    if source is None:
        raise FramecostError("history needs model files, or a folder of them.")
    store = open_store(source, skip_bad=settings.running.skip_bad)
    nights = _select_runs(store.nights, settings, source, where)
    nights, doubts = order_each_series(nights, store.acceptances)
    result = build_history(nights, store.acceptances, settings.gating)
    result.findings[:0] = [*doubts, *store.findings]
    if settings.running.output is not None:
        from framecost.reports.gate.files import history_files

        write_files(Path(settings.running.output), history_files(result), manifest=True)
    return result


@keywords_override_config
def accept(
    folder: StrPath,
    build: str | int | None = None,
    config: Config = None,
    *,
    reason: str = "",
    where: Mapping[str, str | float] | None = None,
    skip_bad: bool | None = None,
) -> Acceptance:
    """Make a stored build the start of the baseline.

    Args:
        folder: The history's folder of models.
        build: Its label, its commit's short hash or its file's name. It is accepted in the series
            that it changed. The default is the latest of each series.
        config: A YAML file, or a dict of its keys. The keywords override it.
        reason: Why the change is meant. It is stored.
        where: Keep to the series with these labels, as in `{"platform": "PS5"}`.
        skip_bad: Go on without the models that cannot be read.
    """
    from framecost.gate.acceptance import choose_runs

    settings = settings_from(config)
    if not Path(folder).is_dir():
        raise at(fspath(folder), "is no folder. Name the one that holds the history's models.")
    store = open_store(folder, skip_bad=settings.running.skip_bad)
    nights = _select_runs(store.nights, settings, folder, where)
    wanted = None if build is None else valid_text(str(build))
    runs = choose_runs(nights, store.acceptances, wanted, settings, valid_text(fspath(folder)))
    now = datetime.now(UTC).isoformat(timespec="seconds")
    acceptance = Acceptance(ACCEPTANCE_FORMAT, runs, valid_text(reason), now)
    # A file for each, so that two jobs, or two branches of a repository, never collide.
    identities = [
        {"fingerprints": r.fingerprints, "build": r.build, "labels": r.labels} for r in runs
    ]
    name = f"{crc32(msgspec.json.encode(identities)):08x}.json"
    content = msgspec.json.format(msgspec.json.encode(acceptance)) + b"\n"
    write_files(Path(folder, ACCEPTED), {name: content})
    return acceptance


def _select_runs(
    nights: list[Night], settings: Settings, source: Models, asked: Mapping[str, Any] | None
) -> list[Night]:
    """The runs whose labels match `where`. Keys in `asked` must be labels of some run."""
    if not nights:
        place = fspath(source) if isinstance(source, str | PathLike) else "the history"
        raise at(place, "holds no model. Write one with: framecost fit CAPTURE -o DIR/BUILD")
    where = {key.casefold(): value for key, value in settings.reading.where.items()}
    known = dict.fromkeys(key for night in nights for key in night.model.labels)
    # A config's `where` may also name columns, which the fit has used already.
    if unknown := [key for key in asked or {} if key.casefold() not in known]:
        raise FramecostError(f"no model has the label '{unknown[0]}'. {nearest(unknown[0], known)}")
    keys = [key for key in where if key in known]
    kept = [
        night
        for night in nights
        if all(
            fold_label(k, night.model.labels.get(k, "")) == fold_label(k, where[k]) for k in keys
        )
    ]
    if not kept:
        wanted = listed(f"{key}={where[key]}" for key in keys)
        values = [night.model.shown_labels.get(keys[0], "") for night in nights]
        raise FramecostError(
            f"no model has {wanted}. {nearest(where[keys[0]], filter(None, values))}"
        )
    return kept
