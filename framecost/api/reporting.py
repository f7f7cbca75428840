"""`report`, and the files that `fit -o` writes."""

import os
import warnings
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from framecost.api.arguments import Model, Models, StrPath, as_list, keywords_override_config
from framecost.api.assets import apply_files
from framecost.api.budgets import open_earlier
from framecost.api.models import load, open_by_platform
from framecost.budgets.advice import Budget
from framecost.budgets.sheet import Scene, judge_models
from framecost.config import Budgeting, Config, Settings, settings_from
from framecost.config.fitting import Fitting
from framecost.errors import FramecostError, FramecostWarning, listed, valid_text
from framecost.files import MODEL_FILE, write_report
from framecost.findings import Finding
from framecost.model.cost_model import CostModel
from framecost.reports.escaping import file_names
from framecost.reports.files import Files, report_files

_ENTRIES = {
    "platform_fps": "the target of",
    "owners": "owner",
    "scenes": "scene",
    "platform_scenes": "the scenes of",
    "floors": "the floor of",
    "priorities": "the priority of",
}
"""The keys whose entries can be left out one by one, with what a warning calls an entry."""


class Report(msgspec.Struct, frozen=True):
    """The verdict, and the files that were written, report.html first."""

    budget: Budget
    files: list[Path]


@keywords_override_config
def report(
    models: Models,
    output: StrPath | None = None,
    config: Config = None,
    *,
    counts: Scene | None = None,
    fps: float | None = None,
    ms: float | None = None,
    platform_fps: Mapping[str, float] | None = None,
    memory: str | Mapping[str, str] | None = None,
    platform_memory: Mapping[str, str | Mapping[str, str]] | None = None,
    reserve: float | str | None = None,
    percentile: float | str | None = None,
    scene: str | None = None,
    scenes: Mapping[str, Scene] | None = None,
    platform_scenes: Mapping[str, Mapping[str, Scene]] | None = None,
    owners: Mapping[str, Mapping[str, Any]] | None = None,
    floors: Mapping[str, float | str] | None = None,
    priorities: Mapping[str, float] | None = None,
    earlier: "Models | None" = None,
    assets: StrPath | None = None,
    decimal: str | None = None,
) -> Report:
    """Write report.html, the plots, costs.csv and summary.md from saved models.

    Args:
        output: The folder. Its earlier report is replaced, and its models are kept.
        models, config, counts, fps, ms, platform_fps, memory, platform_memory, reserve, percentile,
            scene, scenes, platform_scenes, owners, floors, priorities, earlier, assets, decimal:
            As for `budget`. Without a target the report assumes one, and says so.
    """
    settings = settings_from(config)
    if settings.running.output is None:
        raise FramecostError("a report needs a folder. Add one, as in -o reports/today.")
    given = list(models.values()) if isinstance(models, Mapping) else as_list(models)
    named = open_by_platform(models if isinstance(models, Mapping) else given)
    folder = Path(settings.running.output)
    paths = [_lead_to(model, folder) for model in given]
    before = open_earlier(earlier, settings.budgeting)
    extended, settings = apply_files(named, settings)
    if any(extended[name] is not model for name, model in named.items()):
        paths += ["--assets", _lead_to(str(settings.fitting.assets), folder)]
    budget, files = report_files(extended, settings, counts or {}, before, paths=paths)

    def is_reported(path: Path) -> bool:
        try:
            return load(path).to_json() in (model.to_json() for model in named.values())
        except FramecostError:
            return False

    return Report(budget, write_report(folder, files, is_reported))


def _lead_to(model: Model, folder: Path) -> str:
    """The path from a report's folder to a model. A placeholder keeps a home folder private."""
    if not isinstance(model, CostModel):
        path, start = Path(model).absolute(), folder.resolve()
        home = Path(os.path.expanduser("~"))  # noqa: PTH111 (pathlib's raises if there is none)
        if path.anchor == start.anchor and path.is_relative_to(home) <= start.is_relative_to(home):
            return valid_text(Path(os.path.relpath(path, start)).as_posix())
    return "MODEL"


def write_fit(
    result: CostModel | dict[str, CostModel], settings: Settings, earlier: "Models | None"
) -> None:
    """Write the model with its report; for `--by`, a folder for each and a report of them all."""
    grouped = isinstance(result, dict)
    models = result if isinstance(result, dict) else open_by_platform(result)

    def render(options: Budgeting, before: "Models | None", skipped: Collection[str]) -> Files:
        # The reasons may hold the user's paths, so only the warnings give them.
        note = f"The report leaves out what does not apply to this fit: {listed(skipped)}."
        notes = [Finding("ignored", note)] if skipped else []
        shown = {name: replace(m, findings=[*notes, *m.findings]) for name, m in models.items()}
        own = replace(settings, budgeting=options, fitting=Fitting())
        return report_files(
            *apply_files(shown, own), {}, open_earlier(before, options), each=grouped
        )[1]

    skipped: dict[str, str] = {}
    try:
        files = render(settings.budgeting, earlier, [])
    except FramecostError:
        options, before, skipped = _usable_budget(models, settings.budgeting, earlier)
        files = render(options, before, skipped)
    for name, folder in file_names(models).items():
        files[f"{folder}/" * grouped + MODEL_FILE] = models[name].to_json()
    write_report(Path(str(settings.running.output)), files)
    for what, reason in skipped.items():
        warnings.warn(f"The report leaves out {what}: {reason}", FramecostWarning, stacklevel=2)


def _usable_budget(
    models: Mapping[str, CostModel], options: Budgeting, earlier: "Models | None"
) -> tuple[Budgeting, "Models | None", dict[str, str]]:
    """The budget options and earlier models that apply here, and why each other does not.

    One config serves a whole project, so it may name kinds or platforms that this capture lacks.
    """
    skipped = {}

    def applies(what: str, trial: Budgeting, before: "Models | None" = None) -> bool:
        try:
            judge_models(models, {}, open_earlier(before, trial), trial, assume=True)
        except FramecostError as error:
            skipped[what] = str(error).removeprefix(f"{what}: ")
            return False
        return True

    bare = replace(options, scene=None, earlier=(), memory={}, platform_memory={})
    bare = replace(bare, **{key: {} for key in _ENTRIES})
    judge_models(models, {}, {}, bare, assume=True)
    usable = bare
    for key, noun in _ENTRIES.items():
        entries = {
            name: entry
            for name, entry in getattr(options, key).items()
            if applies(f"{noun} '{name}'", replace(bare, **{key: {name: entry}}))
        }
        usable = replace(usable, **{key: entries})
    limited = replace(usable, memory=options.memory, platform_memory=options.platform_memory)
    if limited != usable and applies("the limits on memory", limited):
        usable = limited
    chosen = replace(usable, scene=options.scene)
    if options.scene is not None and applies("the choice of one scene", chosen):
        usable = chosen
    before = earlier or options.earlier
    return usable, before if applies("the earlier build", bare, before) else None, skipped
