"""`report`, and the files that `fit -o` writes."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from framecost.api.budgets import MAX_PLATFORMS, Models, budget_settings, named_models
from framecost.budgets.sheet import (
    Budget,
    Scene,
    check_names,
    decided,
    judged,
    platforms_of,
    scenes_of,
)
from framecost.config import Config, Settings
from framecost.errors import FramecostError, at
from framecost.files import write_files
from framecost.model.cost_model import CostModel
from framecost.model.curves import ranked_kinds
from framecost.reports import plots
from framecost.reports.budget_files import costs_csv, summary_markdown
from framecost.reports.charts import Chart
from framecost.reports.drawing import is_ours
from framecost.reports.escaping import file_names
from framecost.reports.images import image_files
from framecost.reports.palette import colours_of
from framecost.reports.report_page import report_page
from framecost.reports.review import Review, review_of

_Files = dict[str, str | bytes]


@dataclass(frozen=True, slots=True)
class Report:
    """The verdict, and the files that were written, report.html first."""

    budget: Budget
    files: list[Path]


def report(
    models: Models,
    output: str | PathLike[str] | None = None,
    config: Config = None,
    *,
    counts: Scene | None = None,
    earlier: Models | None = None,
    **options: Any,
) -> Report:
    """Write report.html, the plots, costs.csv and summary.md for a model, or one a platform.

    The options are those of `budget`. Without a target the report assumes one, and says so.
    """
    settings = budget_settings(config, output=output, **options)
    if settings.running.output is None:
        raise FramecostError("a report needs a folder. Add one, as in -o reports/today.")
    budget, files = _report_files(named_models(models), settings, counts or {}, earlier)
    return Report(budget, _written(Path(settings.running.output), files))


def write_fit(result: CostModel | dict[str, CostModel], settings: Settings) -> None:
    """Write the model with its report; for `--by`, a folder for each and a report of them all."""
    folder = Path(str(settings.running.output))
    models = [result] if isinstance(result, CostModel) else result.values()
    if any(Path(note.name).name == "costs.csv" for model in models for note in model.captures):
        with suppress(OSError), (folder / "costs.csv").open("rb") as stream:
            if b"name,channel," not in stream.read(100):
                raise at(stream.name, "is a capture that would be overwritten. Give another -o.")
    if isinstance(result, CostModel):
        files = _report_files(named_models(result), settings, {}, None)[1]
        files["model.json"] = result.to_json()
    else:
        files = _report_files(result, settings, {}, None, each=True)[1]
        files |= {
            f"{safe}/model.json": result[name].to_json()
            for name, safe in file_names(result).items()
        }
    _written(folder, files)


def _report_files(
    models: Mapping[str, CostModel],
    settings: Settings,
    counts: Scene,
    earlier: Models | None,
    *,
    each: bool = False,
) -> tuple[Budget, _Files]:
    """With `each`, every model's folder gets a whole report of its own."""
    options = settings.budgeting
    scenes = scenes_of(options, counts, models.values())
    check_names(models, scenes, options)
    before = earlier or options.earlier
    platforms = platforms_of(models, named_models(before) if before else {}, options, assume=True)
    sheet = judged(platforms, scenes, options)
    kinds = ranked_kinds(models.values())
    colours = colours_of(kinds)
    reviews = [review_of(platform, sheet, kinds, settings.scheduling) for platform in platforms]
    charts: dict[str, Mapping[str, Chart]] = {
        r.platform.name: plots.charts_of(r.platform.model, r.weakest, r.curves, colours)
        for r in reviews
    }

    def documents(chosen: list[Review]) -> _Files:
        own = {review.platform.name: review.platform.model for review in chosen}
        budget = decided([cell for cell in sheet if cell.platform in own])
        return {
            "report.html": report_page(budget, chosen, charts, colours, options.reserve),
            "summary.md": summary_markdown(budget, own),
            "costs.csv": costs_csv(own),
        }

    files: _Files = {"costs.csv": costs_csv(models)}
    if len(reviews) <= MAX_PLATFORMS:
        files = documents(reviews)
    for review, folder in zip(reviews, file_names(models).values(), strict=True):
        own_files = documents([review]) if each else {}
        own_files |= image_files(charts[review.platform.name])
        prefix = f"{folder}/" * (each or len(reviews) > 1)
        files |= {prefix + name: content for name, content in own_files.items()}
    return decided(sheet), files


def _written(folder: Path, files: _Files) -> list[Path]:
    """Write the files, and remove any plot of an earlier report that this one does not have."""
    written = write_files(folder, files)
    for place in {path.parent for path in written}:
        for path in (place / f"{name}.{end}" for name in plots.NAMES for end in ("png", "svg")):
            with suppress(OSError):
                if path not in written and is_ours(path.read_bytes()):
                    path.unlink()
    return written
