"""`report`, and the files that `fit -o` writes."""

from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from framecost.api.budgets import Models, budget_settings, named_models
from framecost.budgets.sheet import Budget, Scene
from framecost.config import Config, Settings
from framecost.errors import FramecostError, at
from framecost.files import write_files
from framecost.model.cost_model import CostModel
from framecost.reports import plots
from framecost.reports.drawing import is_ours
from framecost.reports.escaping import file_names
from framecost.reports.files import Files, report_files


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
    named = named_models(models)
    budget, files = report_files(named, settings, counts or {}, _earlier(settings, earlier))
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
        files = report_files(named_models(result), settings, {}, _earlier(settings))[1]
        files["model.json"] = result.to_json()
    else:
        files = report_files(result, settings, {}, _earlier(settings), each=True)[1]
        files |= {
            f"{safe}/model.json": result[name].to_json()
            for name, safe in file_names(result).items()
        }
    _written(folder, files)


def _earlier(settings: Settings, given: Models | None = None) -> dict[str, CostModel]:
    earlier = given or settings.budgeting.earlier
    return named_models(earlier) if earlier else {}


def _written(folder: Path, files: Files) -> list[Path]:
    """Write the files, and remove any plot of an earlier report that this one does not have."""
    written = write_files(folder, files)
    for place in {path.parent for path in written}:
        for path in (place / f"{name}.{end}" for name in plots.NAMES for end in ("png", "svg")):
            with suppress(OSError):
                if path not in written and is_ours(path.read_bytes()):
                    path.unlink()
    return written
