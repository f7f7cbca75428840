"""`compare`, `history` and `accept`."""

import glob
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias
from zlib import crc32

import msgspec

from framecost.api.stores import ACCEPTED, Models, json_files, opened, sort_of
from framecost.config import Config, Settings, settings_from
from framecost.errors import FramecostError, at, listed, nearest
from framecost.files import write_files
from framecost.gate.comparability import fingerprints, setup_of
from framecost.gate.comparison import compared
from framecost.gate.history import History
from framecost.gate.results import Comparison
from framecost.gate.store import (
    ACCEPTANCE_FORMAT,
    Acceptance,
    AcceptedRun,
    Night,
    series_of,
)
from framecost.model.cost_model import CostModel

if TYPE_CHECKING:
    import pandas as pd

Run: TypeAlias = "CostModel | str | PathLike[str] | pd.DataFrame"
Runs: TypeAlias = "Run | Sequence[Run]"


def compare(
    base: "Runs | None" = None, new: "Runs | None" = None, config: Config = None, **options: Any
) -> Comparison:
    """Whether `new` is slower than `base`: each one or more models, or captures to fit.

    With `history=FOLDER`, give only the new run. Other options are named as the config's keys
    are: `min_percent`, `detect_percent`, `fps`, `output`, and those of `fit`.
    """
    settings = settings_from(config, **options)
    if options.get("fps") is not None or options.get("ms") is not None:
        from framecost.api.budgets import budget_settings

        settings = budget_settings(config, **options)
    store_name = settings.gating.history
    if new is None:
        base, new = None, base
    if new is None or (base is None and store_name is None):
        raise FramecostError("compare needs BASE and NEW, or --history DIR and NEW.")
    if base is not None and options.get("history") is not None:
        raise FramecostError("--history gives the base. Name only the new run, or leave it out.")
    if base is not None:
        before = _side(base, settings, is_new=False)
        after = _side(new, settings, is_new=True)
        result = compared(before, after, settings)
    else:
        from framecost.gate.baseline import against_history

        store = opened(str(store_name), skip_bad=settings.running.skip_bad)
        after = _side(new, settings, is_new=True)
        result = against_history(after, store.nights, store.acceptances, settings)
        result = msgspec.structs.replace(result, findings=[*result.findings, *store.findings])
    if settings.running.output is not None:
        from framecost.reports.gate.files import comparison_files

        write_files(Path(settings.running.output), comparison_files(result))
    return result


def _side(runs: Runs, settings: Settings, *, is_new: bool) -> list[CostModel]:
    """The models as they are, and one more of all the captures."""
    given = list(runs) if isinstance(runs, Sequence) and not isinstance(runs, str) else [runs]
    if not given:
        raise FramecostError(f"the {'new' if is_new else 'base'} side has no runs. Name one.")
    stored = [run for run in given if _holds_models(run)]
    captures = [run for run in given if not any(run is other for other in stored)]
    store = opened(stored, skip_bad=settings.running.skip_bad)  # type: ignore[arg-type]
    for run in stored:
        if isinstance(run, str | PathLike):
            _refuse_unfitted(Path(run), store.nights)
    # The same run twice is no more evidence than once.
    models = list({tuple(fingerprints(n.model)): n.model for n in store.nights}.values())
    labels = {key.casefold(): value for key, value in settings.fitting.label.items()}
    # What is said of the setup holds for both sides; a build or a date is the new run's.
    labels = labels if is_new else setup_of(labels)
    if captures:
        from framecost.api.fitting import fit_with

        if settings.reading.by:
            raise FramecostError("compare judges one test at a time. Choose it with --where.")
        running = msgspec.structs.replace(settings.running, output=None)
        fitting = msgspec.structs.replace(settings.fitting, label=labels)
        own = msgspec.structs.replace(settings, running=running, fitting=fitting)
        fitted = fit_with(captures, own)  # type: ignore[arg-type]
        models += fitted.values() if isinstance(fitted, dict) else [fitted]
    if not models:
        raise FramecostError(store.findings[0].message)
    return [
        msgspec.structs.replace(
            model,
            labels=model.labels | labels,
            findings=[*model.findings, *store.findings],
        )
        for model in models
    ]


def _refuse_unfitted(folder: Path, nights: list[Night]) -> None:
    """A model that was left among the captures must not stand in for those that came after it."""
    fitted = {Path(capture.name).name for night in nights for capture in night.model.captures}
    tables = {path.name for path in folder.rglob("*.csv*")} - fitted - {"costs.csv", "history.csv"}
    if tables:
        raise at(
            fspath(folder),
            f"holds models, and captures that are in none of them: {listed(sorted(tables), 3)}. "
            f'Name the model, or the captures as in "{folder / "*.csv"}".',
        )


def _holds_models(run: Run) -> bool:
    if not isinstance(run, str | PathLike):
        return isinstance(run, CostModel)
    path = Path(run)
    if path.is_file():
        # A file that is cut short is still meant as what its beginning says.
        return sort_of(path) == "model" or path.name == "model.json"
    if not (path.is_dir() or glob.glob(fspath(run), recursive=True)):  # noqa: PTH207
        return False
    return any(sort_of(file) == "model" for file in json_files(run))


def history(models: "Models | None" = None, config: Config = None, **options: Any) -> History:
    """Each cost through the builds, and where it stepped or crept.

    `models` are model files, folders or globs of them, or `CostModel`s. They are put in order by
    their `build` labels, else by `date`, else taken as given.
    """
    from framecost.gate.trends import history_of

    settings = settings_from(config, **options)
    source = settings.gating.history if models is None or models == [] else models
    if source is None:
        raise FramecostError("history needs model files, or a folder of them.")
    store = opened(source, skip_bad=settings.running.skip_bad)
    nights = _chosen(store.nights, settings, source, options.get("where"))
    result = history_of(nights, store.acceptances, settings.gating)
    result.findings.extend(store.findings)
    if settings.running.output is not None:
        from framecost.reports.gate.files import history_files

        write_files(Path(settings.running.output), history_files(result))
    return result


def accept(
    folder: str | PathLike[str],
    build: str | int | None = None,
    config: Config = None,
    *,
    reason: str = "",
    **options: Any,
) -> Acceptance:
    """Make a stored build the start of the baseline: by default the latest of each series.

    `build` is its label or its file's name; `where={"platform": ...}` keeps to some series.
    """
    settings = settings_from(config, **options)
    if not Path(folder).is_dir():
        raise at(fspath(folder), "is no folder. Name the one that holds the history's models.")
    store = opened(folder, skip_bad=settings.running.skip_bad)
    nights = _chosen(store.nights, settings, folder, options.get("where"))
    runs = []
    for group in series_of(nights):
        series = [nights[at] for at in group]
        wanted = series[-1].build or series[-1].name if build is None else str(build)
        named = (n for n in series if wanted in (n.build, n.name, n.name.removesuffix(".json")))
        # A label that never changes, such as "dev", says nothing of which run is meant.
        unlabelled = build is None and series[0].build == series[-1].build
        if night := series[-1] if unlabelled else next(named, None):
            labels = setup_of(night.model.labels)
            runs.append(AcceptedRun(fingerprints(night.model), night.build, labels))
    if not runs:
        hint = nearest(str(build), [night.build or night.name for night in reversed(nights)])
        raise at(fspath(folder), f"has no build '{build}'. Store its model there first. {hint}")
    now = datetime.now(UTC).isoformat(timespec="seconds")
    acceptance = Acceptance(ACCEPTANCE_FORMAT, runs, reason, now)
    # A file for each, so that two jobs, or two branches of a repository, never collide.
    name = f"{crc32(msgspec.json.encode(runs)):08x}.json"
    content = msgspec.json.format(msgspec.json.encode(acceptance)) + b"\n"
    write_files(Path(folder, ACCEPTED), {name: content})
    return acceptance


def _chosen(
    nights: list[Night], settings: Settings, source: Models, asked: Mapping[str, str] | None
) -> list[Night]:
    if not nights:
        place = fspath(source) if isinstance(source, str | PathLike) else "the history"
        raise at(place, "holds no model. Write one with: framecost fit CAPTURE -o DIR/BUILD")
    where = {key.casefold(): value.casefold() for key, value in settings.reading.where.items()}
    known = dict.fromkeys(key for night in nights for key in night.model.labels)
    # A config's `where` may also name columns, which the fit has used already.
    if stray := [key for key in asked or {} if key.casefold() not in known]:
        raise FramecostError(f"no model has the label '{stray[0]}'. {nearest(stray[0], known)}")
    keys = [key for key in where if key in known]
    kept = [
        n for n in nights if all(n.model.labels.get(k, "").casefold() == where[k] for k in keys)
    ]
    if not kept:
        wanted = listed(f"{key}={where[key]}" for key in keys)
        values = [night.model.labels.get(keys[0], "") for night in nights]
        raise FramecostError(
            f"no model has {wanted}. {nearest(where[keys[0]], filter(None, values))}"
        )
    return kept
