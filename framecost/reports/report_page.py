"""report.html: one file that needs nothing else."""

import re
from collections.abc import Mapping

import msgspec

from framecost.budgets.sheet import Budget
from framecost.errors import listed
from framecost.reports import budget_words, palette
from framecost.reports.bars import colour_of, frame_bar, thread_bars
from framecost.reports.charts import Chart, axis_over, svg_path
from framecost.reports.page import render
from framecost.reports.review import Review


def _short_names(kinds: list[str]) -> dict[str, str]:
    """Kinds without the engine's prefix, as in ActorCount/Enemy, where that confuses none."""
    bare = [re.sub(r"^\w+/(?=\w+$)", "", name) for name in kinds]
    return {name: own for name, own in zip(kinds, bare, strict=True) if bare.count(own) == 1}


def report_page(
    budget: Budget,
    reviews: list[Review],
    charts: Mapping[str, Mapping[str, Chart]],
    colours: Mapping[str, str],
    reserve: str,
) -> str:
    """The page. `charts` are by platform, and `reserve` is as the user wrote it."""
    frame, threads = frame_bar(budget, colours), thread_bars(budget, colours)
    ends = [min(bar.total.high or 0, 2 * (bar.total.ms or 0)) for bar in [frame, *threads]]
    scale = axis_over("ms", [0, budget.target.frame_ms, budget.ms or 0, *ends], ticks=7)
    scenes: dict[str, list[object]] = {}
    for cell in budget.sheet:
        scenes.setdefault(cell.scene, []).append(cell)
    short = _short_names(list(colours))
    tables = {
        "platforms": [review.what_if for review in reviews],
        "first": [review.platform.name for review in reviews].index(budget.platform),
        "reserve_is_share": "%" in reserve,
        "colours": list(colours.items()),
        "overhead": palette.OVERHEAD,
        "slow": palette.SLOW_FRAMES,
        "short_names": list(short.items()),
    }
    page = render(
        "report.html",
        budget=budget,
        reviews=reviews,
        charts=charts,
        colours=colours,
        frame=frame,
        threads=threads,
        scale=scale,
        scenes=scenes,
        tables=msgspec.to_builtins(tables),
        words=budget_words,
        palette=palette,
        colour_of=colour_of,
        short=lambda name: short.get(name, name),
        path=svg_path,
        listed=listed,
    )
    return re.sub(r"\n\s+", "\n", page)
