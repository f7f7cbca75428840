"""report.html: one file that needs nothing else."""

from collections.abc import Mapping

import msgspec

from framecost.budgets.advice import Budget
from framecost.reports import (
    assets,
    budget_tables,
    budget_words,
    evidence,
    hitches,
    memory,
    systems,
)
from framecost.reports.figures import Plot
from framecost.reports.formatting import short_names
from framecost.reports.page import render
from framecost.reports.review import Review
from framecost.reports.what_if import Workbench


def report_page(
    budget: Budget,
    reviews: list[Review],
    plots: Mapping[str, Mapping[str, Plot]],
    colours: Mapping[str, str],
    workbench: Workbench,
) -> str:
    """The page. `plots` are by platform."""
    short = short_names(colours)
    return render(
        "report.html",
        budget=budget,
        reviews=reviews,
        plots=plots,
        colours=colours,
        workbench=msgspec.to_builtins(workbench),
        assets=assets,
        tables=budget_tables,
        words=budget_words,
        evidence=evidence,
        hitches=hitches,
        systems=systems,
        memory=memory,
        short=lambda name: short.get(name, name),
    )
