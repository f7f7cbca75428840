"""Assembles all the files of a report."""

from collections.abc import Mapping, Sequence

from framecost.budgets.advice import Budget, advise, decide
from framecost.budgets.sheet import Scene, judge_models
from framecost.config import Settings
from framecost.model.cost_model import CostModel
from framecost.model.curves import rank_kinds
from framecost.reports import matplotlib_setup  # noqa: F401
from framecost.reports.budget_files import costs_csv, summary_markdown
from framecost.reports.budget_tables import place_parts
from framecost.reports.escaping import file_names
from framecost.reports.palette import KINDS, assign_colours
from framecost.reports.plots import draw_plots
from framecost.reports.report_page import report_page
from framecost.reports.review import Review, review_platform
from framecost.reports.what_if import build_workbench

Files = dict[str, str | bytes]

_MAX_MODELS_ON_PAGE = 16
"""Each has a column in the budget sheet and plots of its own. More make the page too large."""


def report_files(
    models: Mapping[str, CostModel],
    settings: Settings,
    counts: Scene,
    earlier: Mapping[str, CostModel],
    *,
    paths: Sequence[str] = (".",),
    each: bool = False,
) -> tuple[Budget, Files]:
    """Judge the models, and return the verdict with each file's content by its relative path.

    `models` and `earlier` are by platform. With several models, each one's plots go in a folder
    of its own. With `each`, that folder gets a whole report. `paths` lead from the report's folder
    to the models.
    """
    options = settings.budgeting
    platforms, sheet = judge_models(models, counts, earlier, options, assume=True)
    sheet = advise(platforms, sheet, options)
    verdict = decide(platforms, sheet, options)
    # The first screen's kinds get the colours, and the first sliders.
    first = [kind for _, part in place_parts(verdict).values() for kind in part.kinds]
    kinds = list(dict.fromkeys([*first[: len(KINDS)], *rank_kinds(models.values())]))
    colours = assign_colours(kinds)
    reviews = [
        review_platform(each, sheet, kinds, settings.scheduling) for each in platforms.values()
    ]
    plots = {
        r.platform.name: draw_plots(r.platform.model, r.weakest, r.curves, colours, r.prices)
        for r in reviews
    }

    def documents(chosen: list[Review], budget: Budget) -> Files:
        own = {review.platform.name: review.platform.model for review in chosen}
        workbench = build_workbench([r.platform for r in chosen], budget, colours, options, paths)
        return {
            "report.html": report_page(budget, chosen, plots, colours, workbench),
            "summary.md": summary_markdown(budget, own),
            "costs.csv": costs_csv(own),
        }

    files: Files = {"costs.csv": costs_csv(models)}
    if len(reviews) <= _MAX_MODELS_ON_PAGE:
        files = documents(reviews, verdict)
    folders = file_names(models)
    for review in reviews:
        cells = [cell for cell in sheet if cell.platform == review.platform.name]
        own_files = documents([review], decide(platforms, cells, options)) if each else {}
        for name, plot in plots[review.platform.name].items():
            own_files |= {f"{name}.{extension}": image for extension, image in plot.files.items()}
        prefix = f"{folders[review.platform.name]}/" * (each or len(models) > 1)
        files |= {prefix + name: content for name, content in own_files.items()}
    return verdict, files
