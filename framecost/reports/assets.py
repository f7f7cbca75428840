"""The tables on pooled assets, for the terminal, the summary and the page alike."""

from collections import defaultdict
from collections.abc import Iterator
from math import floor, log10
from statistics import median

from rich.text import Text

from framecost.assets.prices import Price, Prices
from framecost.errors import listed
from framecost.model.cost_model import CostModel
from framecost.model.effects import Estimate
from framecost.model.traits import Trait
from framecost.reports.formatting import FigureTable, interval
from framecost.reports.terminal import (
    VERDICT_STYLES,
    print_findings,
    print_lines,
    print_table,
    styled,
)
from framecost.units import amount, duration

_MOST_GROUPS = 12
_MOST_OUTLIERS = 15
_MOST_PRICES = 40
"""In the terminal, beside those that are not within their limits."""


def rank_prices(model: CostModel, prices: dict[str, Price]) -> list[tuple[str, Price, float]]:
    """Each price with its time in a typical frame, the largest first."""
    rows = [(name, p, (p.ms or 0) * model.counts[name].typical) for name, p in prices.items()]
    return sorted(rows, key=lambda row: (-row[2], -(row[1].ms or 0)))


def tabulate_groups(model: CostModel, channel: str) -> FigureTable | None:
    """The time of each group in the catalogue's first column of groups, the largest first."""
    costs = model.channels[channel].costs
    if not (model.assets and model.assets.features.levels):
        return None
    column, known = next(iter(model.assets.features.levels.items()))
    members = defaultdict(list)
    for name, asset in model.assets.catalogue.items():
        if costs[name].ms is not None:
            members[asset.groups[0] if asset.groups[0] in known else ""].append(name)

    def total_ms(group: str) -> float:
        return sum((costs[name].ms or 0) * model.counts[name].typical for name in members[group])

    named = sorted(filter(None, members), key=total_ms, reverse=True)
    for group in named[_MOST_GROUPS:]:
        members[""] += members.pop(group)
    rows = [
        [
            group or "all others",
            f"{len(names):,}",
            duration(median(costs[name].ms or 0 for name in names)),
            amount(sum(model.counts[name].typical for name in names)),
            duration(total_ms(group)),
            f"{sum(costs[name].share or 0 for name in names):z.0%}",
        ]
        for group in [*named[:_MOST_GROUPS], ""]
        if (names := members[group])
    ]
    headings = [column, "assets", "median cost", "typical", "in a frame", "share"]
    return FigureTable(f"By {column}", headings, rows, (1, 2, 3, 4, 5)) if named else None


def tabulate_traits(model: CostModel) -> FigureTable | None:
    """The rules of thumb, with a column for each channel."""
    channels = {name: c.pricing for name, c in model.channels.items() if c.pricing}
    if not (model.assets and model.assets.features.traits and channels):
        return None
    rows = []
    for trait in (trait for trait in model.assets.features.traits if trait.min < trait.max):
        step = _round_step(trait)
        label = f"{trait.name} +{step:,g}"
        cells = [_describe_rule(each.traits[trait.name], step) for each in channels.values()]
        rows.append([trait.name if (trait.min, trait.max) == (0, 1) else label, *cells])
    headings = [f"on {name}" if len(channels) > 1 else "adds (95% interval)" for name in channels]
    note = "What an asset costs more with more of one trait, on average over the measured ones."
    return FigureTable("Rules of thumb", ["trait", *headings], rows, (), note) if rows else None


def _round_step(trait: Trait) -> float:
    """A power of ten near the trait's usual size: 1,000 triangles, but 1 material."""
    return 1 if trait.flag else 10 ** floor(log10(trait.scale) + 0.7 * (trait.scale > 100))


def _describe_rule(cost: Estimate, step: float) -> str:
    if cost.ms is None or cost.low is None or cost.high is None:
        return "unknown"
    scaled = Estimate(cost.ms * step, cost.low * step, cost.high * step)
    figure = "unclear" if cost.low < 0 < cost.high else duration(scaled.ms)
    return f"{figure} ({interval(scaled)})"


def _tabulate_excess(model: CostModel, title: str, note: str, *, clear: bool) -> FigureTable:
    """The outliers, or else the suspects, by the time that mending them would save."""
    assert model.assets
    found = sorted(
        ((ms - expected) * model.counts[name].typical, name, thread, ms, expected)
        for thread, channel in model.channels.items()
        if (pricing := channel.pricing)
        for name, expected in (pricing.outliers if clear else pricing.suspects).items()
        if (ms := channel.costs[name].ms) and (clear or name not in model.assets.outliers)
    )
    rows, several = dict[str, list[str]](), len(model.channels) > 1
    for saved, name, thread, ms, expected in reversed(found):
        cost = duration(ms) if clear else interval(model.channels[thread].costs[name])
        gain = [f"{ms / expected:.1f}×", duration(saved)] * clear
        rows.setdefault(name, [name, cost, duration(expected), *gain, *[thread] * several])
    if (more := len(rows) - _MOST_OUTLIERS) > 0:
        note += f" {more} more are {'marked in the price list' if clear else 'in the model'}."
    headings = ["asset", "costs", "should cost", *["ratio", "saved in a frame"] * clear]
    shown, numeric = list(rows.values())[:_MOST_OUTLIERS], tuple(range(1, len(headings)))
    return FigureTable(title, headings + ["on"] * several, shown, numeric, note)


def list_tables(model: CostModel) -> Iterator[FigureTable]:
    """What is known of the assets beyond their costs. A table may have only its note."""
    pricings = [c.pricing for name in model.threads if (c := model.channels[name]).pricing]
    if not (model.assets and model.assets.catalogued and pricings):
        return
    yield from filter(None, [tabulate_traits(model)])
    title = "Assets that cost more than their traits explain"
    note = "Look for what the catalogue does not show: a script, a collider, a shader, overdraw."
    yield _tabulate_excess(
        model, title, note if model.assets.outliers else "None clearly does.", clear=True
    )
    unchecked = min(pricing.unchecked for pricing in pricings if pricing)
    note = f"{unchecked:,} more were seen too little to check. " * bool(unchecked)
    note += "To be sure, record a run from: framecost plan MODEL"
    unsure = _tabulate_excess(model, "Assets that may cost more", note, clear=False)
    if unsure.rows or unchecked:
        yield unsure


def describe_basis(price: Price) -> str:
    """Where a price comes from, and what is odd about it."""
    basis: str = "changed" if price.changed else price.basis
    if price.outlier and price.ms and price.expected_ms:
        basis += f", {price.ms / price.expected_ms:.1f}× its traits"
    if price.ms is None:
        return ""
    return basis + f", unmeasured {listed(price.outside, 2)}" * price.extrapolated


def print_prices(prices: Prices) -> None:
    """Print those that are over their limits first, then the dearest."""
    rank = {"over": 0, "unsure": 1}
    every = prices.assets
    order = sorted(every, key=lambda n: (rank.get(every[n].verdict or "", 2), -(every[n].ms or 0)))
    flagged = sum(price.verdict in rank for price in every.values())
    threads = any(len(price.channels) > 1 for price in every.values())
    batched, rows = any(price.presence_ms for price in every.values()), []
    for name in order[: max(flagged, _MOST_PRICES)]:
        price = every[name]
        row: list[str | Text] = [name, styled(duration(price.ms), "bold"), interval(price)]
        row += [duration(price.presence_ms)] * batched
        row += [*[price.channel] * threads, describe_basis(price)]
        if price.verdict:
            row += [duration(price.limit_ms), styled(price.verdict, VERDICT_STYLES[price.verdict])]
        rows.append(row)
    if prices.verdict:
        verdicts = [p.verdict and (p.verdict if p.ms else "unknown") for p in every.values()]
        tally = listed(
            f"{verdicts.count(verdict):,} {words}"
            for verdict, words in [
                ("over", "over the limit"),
                ("unsure", "that may be over it"),
                ("unknown", "with no price"),
                ("fits", "within it"),
                (None, "with no limit"),
            ]
            if verdict in verdicts
        )
        print_lines(
            styled(f"{prices.verdict.capitalize()}: {tally}.", VERDICT_STYLES[prices.verdict])
        )
    headings = [
        "asset",
        "one more",
        "95% interval",
        *["once a scene"] * batched,
        *["on"] * threads,
        "basis",
    ]
    headings += ["limit", ""] * bool(prices.verdict)
    print_table(headings, rows, (1,), gap=bool(prices.verdict))
    if batched and prices.verdict:
        print_lines("  A limit is for the first copy: one more, plus the time once a scene.")
    if rest := len(order) - len(rows):
        print_lines(
            f"  {rest:,} more are cheaper. Ask by name, group or glob, or open the model's "
            "report.html or costs.csv."
        )
    print_findings(prices.findings)
