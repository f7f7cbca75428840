"""Assembles all the files of a report."""

from collections.abc import Mapping

from framecost.budgets.sheet import (
    Budget,
    Scene,
    check_names,
    decide,
    judge_sheet,
    make_platforms,
    select_scenes,
)
from framecost.config import Settings
from framecost.model.cost_model import CostModel
from framecost.model.curves import rank_kinds
from framecost.reports import matplotlib_setup  # noqa: F401
from framecost.reports.budget_files import costs_csv, summary_markdown
from framecost.reports.escaping import file_names
from framecost.reports.palette import assign_colours
from framecost.reports.plots import draw_plots
from framecost.reports.report_page import report_page
from framecost.reports.review import Review, review_platform

Files = dict[str, str | bytes]

_MAX_MODELS_ON_PAGE = 16
"""Each has a column in the budget sheet and plots of its own. More make the page too large."""


def report_files(
    models: Mapping[str, CostModel],
    settings: Settings,
    counts: Scene,
    earlier: Mapping[str, CostModel],
    *,
    each: bool = False,
) -> tuple[Budget, Files]:
    """Judge the models, and return the verdict with each file's content by its relative path.

    `models` and `earlier` are by platform. With several models, each one's plots go in a folder
    of its own. With `each`, that folder gets a whole report.
    """
    options = settings.budgeting
    scenes = select_scenes(options, counts, models.values())
    check_names(models, scenes, options)
    platforms = make_platforms(models, earlier, options, assume=True)
    sheet = judge_sheet(platforms, scenes, options)
    kinds = rank_kinds(models.values())
    colours = assign_colours(kinds)
    reviews = [
        review_platform(platform, sheet, kinds, settings.scheduling) for platform in platforms
    ]
    plots = {
        r.platform.name: draw_plots(r.platform.model, r.weakest, r.curves, colours) for r in reviews
    }

    def documents(chosen: list[Review]) -> Files:
        own = {review.platform.name: review.platform.model for review in chosen}
        budget = decide([cell for cell in sheet if cell.platform in own])
        return {
            "report.html": report_page(budget, chosen, plots, colours, options.reserve),
            "summary.md": summary_markdown(budget, own),
            "costs.csv": costs_csv(own),
        }

    files: Files = {"costs.csv": costs_csv(models)}
    if len(reviews) <= _MAX_MODELS_ON_PAGE:
        files = documents(reviews)
    for review, folder in zip(reviews, file_names(models).values(), strict=True):
        own_files = documents([review]) if each else {}
        for name, plot in plots[review.platform.name].items():
            own_files |= {f"{name}.{extension}": image for extension, image in plot.files.items()}
        prefix = f"{folder}/" * (each or len(reviews) > 1)
        files |= {prefix + name: content for name, content in own_files.items()}
    return decide(sheet), files
