"""The table of kinds and the cut list, the same in the terminal, the page and the summary."""

from collections.abc import Mapping
from itertools import accumulate, chain, zip_longest
from typing import NamedTuple

from framecost.budgets.advice import Budget
from framecost.budgets.limits import MaxCount
from framecost.budgets.scene import Saving, SceneBudget
from framecost.budgets.split import Part
from framecost.errors import listed
from framecost.model.effects import Estimate
from framecost.reports.budget_words import name_scene, rest_of_frame
from framecost.reports.formatting import (
    column_unit,
    cost_or_bound,
    interval,
    may_be_zero,
    milliseconds,
)
from framecost.units import amount

CUT_HEADINGS = ["kind", "count", "cut to", "saves", "or cheaper by", "or alone by"]
MOST_ROWS = 200
LEFT_OUT = f"These lists stop at the {MOST_ROWS} largest. framecost budget --json has them all."
_LINE = 50
"""About so many letters of a cut list follow its first cut in the sheet."""
_NOTABLE = 0.1
"""Of the largest kind's time."""
_UNIT_ROWS = 15
"""So many of the largest kinds choose the unit."""


class KindRow(NamedTuple):
    """One line of the table of kinds. Kinds that only moved together have no count or most."""

    name: str
    kinds: list[str]
    """Empty for a total that is only the sum of its parts."""
    number: str
    thread: str
    """Where it costs most, if there are several. The cost is that there."""
    cost: str
    cost_note: str
    """The 95% interval of `cost`, or why there is none."""
    time: str
    """What it takes of the thread that decides the frame, so that the rows add up to that."""
    own_time: str
    """What it takes of `thread`, if that is another."""
    more: str
    most: str
    most_note: str
    """The 95% range of `most`, or why there is none."""
    extrapolated: bool


def place_parts(cell: SceneBudget) -> dict[str, tuple[str, Part]]:
    """Each part on the thread where it most surely costs most, the largest first."""
    placed: dict[str, tuple[str, Part]] = {}

    def weigh(part: Part) -> tuple[bool, float]:
        own = part.spend if part.each.ms is None else part.each
        return (own.low or 0) > 0, own.ms or 0

    threads = dict.fromkeys([cell.bottleneck, *cell.threads])
    for thread in threads:
        for name, part in cell.threads[thread].parts.items():
            if name not in placed or weigh(part) > weigh(placed[name][1]):
                placed[name] = thread, part
    spends = {name: part.spend.ms or 0 for name, (_, part) in placed.items()}
    ranked = sorted(placed, key=lambda name: -spends[name])
    # The threads take turns with their notable kinds, so that none crowds out the bottleneck's.
    notable = [name for name in ranked if spends[name] > _NOTABLE * spends[ranked[0]]]
    turns = zip_longest(*([n for n in notable if placed[n][0] == thread] for thread in threads))
    return {name: placed[name] for name in chain(*turns, ranked) if name is not None}


def kind_rows(budget: Budget) -> list[KindRow]:
    """Any sums, the kinds from the largest, and those whose own time is unknown."""
    placed, counts = place_parts(budget), budget.counts | budget.sums
    unit = column_unit(part.each for _, part in list(placed.values())[:_UNIT_ROWS])
    limits, deciding = budget.allowed_counts, budget.threads[budget.bottleneck].parts
    # Where no one kind can make room, the cut list says more than a column of "none".
    if _has_cut_list(budget) and not any(each.count or each.low for each in limits.values()):
        limits = {}
    rows = []
    for name in dict.fromkeys([*budget.sums, *placed, *budget.allowed_counts]):
        thread, part = placed.get(name, ("", Part([name], Estimate(), Estimate())))
        cost, note = cost_or_bound(part.each, unit), interval(part.each, unit)
        if name in budget.sums or len(part.kinds) > 1:
            cost, note = (
                "",
                "the sum of its parts" if name in budget.sums else "known only together",
            )
        rows.append(
            KindRow(
                name,
                part.kinds * (name not in budget.sums),
                amount(counts[name]) if name in counts else "",
                thread * (len(budget.threads) > 1),
                cost,
                "" if may_be_zero(part.each) else note,
                _show_spend(deciding.get(name)),
                _show_spend(part) * (thread != budget.bottleneck),
                *_describe_most(limits.get(name), counts.get(name, 0)),
            )
        )
    return rows


def _has_cut_list(cell: SceneBudget) -> bool:
    return bool(cell.cuts and cell.cuts.counts)


def _show_spend(part: Part | None) -> str:
    return "" if part is None or part.spend.ms is None else milliseconds(part.spend.ms)


def _describe_most(limit: MaxCount | None, now: float) -> tuple[str, str, str, bool]:
    if limit is None:
        return "", "", "", False
    bound_by = f", by {limit.limited_by}" * bool(limit.limited_by)
    if limit.count is None or limit.note:
        most = "unknown" if limit.count is None else "none"
        return "", most, f"{limit.note or ''}{bound_by}", limit.extrapolated
    more = limit.count - (round(now) if abs(limit.count) >= 10 else now)
    low, high = ("unknown" if end is None else amount(end) for end in (limit.low, limit.high))
    texts = "+" * (more > 0) + amount(more), amount(limit.count), f"{low} to {high}{bound_by}"
    return *texts, limit.extrapolated


def sum_up_rest(cell: SceneBudget, others: list[KindRow]) -> dict[str, float]:
    """The rest of the judged frame: the kinds that get no row, the overhead and slow frames."""
    parts = cell.threads[cell.bottleneck].parts
    ms = sum(parts[row.name].spend.ms or 0 for row in others if row.name in parts)
    return ({f"{len(others)} other kinds": ms} if others else {}) | rest_of_frame(cell)


def name_most(cell: SceneBudget) -> str:
    """The heading of the most that fit. Beside a cut list it says how the two differ."""
    return "most if cut alone" if _has_cut_list(cell) else "most that fit"


def tabulate_kinds(
    cell: SceneBudget, kinds: list[KindRow], rest: Mapping[str, float], *, intervals: bool
) -> tuple[list[str], list[list[str]]]:
    """The headings and rows of the table of kinds as plain text, with or without the costs'
    intervals."""
    rows = [
        [
            *(kind.name, kind.number, kind.thread, kind.cost, kind.cost_note * intervals),
            *(kind.own_time, kind.time, kind.more * (not _has_cut_list(cell)), kind.most),
            kind.most_note + ", extrapolated" * kind.extrapolated,
        ]
        for kind in kinds
    ]
    rows += [[name, *[""] * 5, milliseconds(ms), "", "", ""] for name, ms in rest.items()]
    time = f"on {cell.bottleneck}" if len(cell.threads) > 1 else "time"
    headings = ["kind", "count", "thread", "one more", "95% interval", "on it", time, "more"]
    return drop_empty_columns([*headings, name_most(cell), "95% range"], rows)


def tabulate_costs(cell: SceneBudget, kinds: list[str]) -> dict[str, list[tuple[str, bool]]]:
    """For each of these kinds that has a cost, that on each thread and whether it is clear."""
    costs = {
        kind: [s.parts[kind].each if kind in s.parts else Estimate() for s in cell.threads.values()]
        for kind in kinds
    }
    known = {kind: row for kind, row in costs.items() if any(each.ms is not None for each in row)}
    unit = column_unit(each for row in known.values() for each in row if not may_be_zero(each))
    return {
        kind: [(cost_or_bound(each, unit), not may_be_zero(each)) for each in row]
        for kind, row in known.items()
    }


def cut_rows(cell: SceneBudget) -> tuple[list[list[str]], list[list[str]]]:
    """Under `CUT_HEADINGS`: the kinds that are cut, the largest saving first, and the timers.

    One that is not cut is listed if making it cheaper would be enough.
    """
    if (cuts := cell.cuts) is None:
        return [], []

    # No saving of time frees memory.
    timed = all(use.verdict in (None, "fits") for use in cell.memory)

    def tabulate(savings: dict[str, Saving], counts: dict[str, list[str]]) -> list[list[str]]:
        rows = []
        for name, each in sorted(savings.items(), key=lambda e: -e[1].ms * (e[1].cheaper or 1e-9)):
            now, then = counts.get(name, ["", ""])
            cheaper = each.cheaper if now != then or not now else None
            saves = (
                [then, milliseconds(each.ms * cheaper), _percent(cheaper * timed)]
                if cheaper
                else None
            )
            if saves or each.cheaper_alone:
                rows.append([name, now, *(saves or [""] * 3), _percent(each.cheaper_alone)])
        return rows

    after = cuts.counts or cell.counts
    counts = {kind: [amount(count), amount(after[kind])] for kind, count in cell.counts.items()}
    members = {n: part.kinds for split in cell.threads.values() for n, part in split.parts.items()}
    joined = {
        name: [" + ".join(counts[kind][at] for kind in kinds) for at in (0, 1)]
        for name, kinds in members.items()
    }
    rows = tabulate(cuts.kinds, joined)
    shown = {kind for row in rows if row[2] for kind in members[row[0]]}
    # A kind may be cut for its memory, or to the most that were measured, and save no known time.
    moved = {k: [k, *pair, "", "", ""] for k, pair in counts.items() if pair[0] != pair[1]}
    unshown = [row for kind, row in moved.items() if kind not in shown]
    rows = [row for row in rows if row[0] in shown or row[0] not in moved]
    return sorted([*rows, *unshown], key=lambda row: not row[2]), tabulate(cuts.timers, {})


def _percent(share: float | None) -> str:
    """Rounded up, since less would not be enough."""
    return f"{min(-(-100 * share // 1), 100):.0f}%" if share else ""


def cut_sentence(cell: SceneBudget) -> str:
    """What the cut list achieves, or why there is none."""
    if cell.cuts is None:
        return ""
    if cell.cuts.counts is None:
        return f"No cut list fits. {cell.cuts.note}"
    where = f" on {listed(cell.cuts.platforms, 6)}" * any(cell.cuts.platforms)
    outside = " No such scene was measured." * cell.cuts.extrapolated
    return f"With these cuts, {name_scene(cell)} fits{where}.{outside}"


def explain_cuts(cell: SceneBudget) -> str:
    """How to read the last two columns of the cut list, and how to steer it."""
    kinds, timers = cut_rows(cell)
    nouns = [n for n, rows in (("kind", kinds), ("timer", timers)) if any(row[4] for row in rows)]
    ways = [f'every {noun} gets cheaper by its share under "or cheaper by"' for noun in nouns[:1]]
    ways += [f"every {noun} does" for noun in nouns[1:]]
    alone = any(row[5] for row in kinds + timers)
    ways += ['any one row gets cheaper by its share under "or alone by"'] * alone
    sentences = [f"The counts can stay if {', or if '.join(ways)}."] * bool(ways)
    steering = "To spare a kind, give it floors or priorities in a config."
    return " ".join(sentences + [steering] * (sum(bool(row[2]) for row in kinds) > 1))


def summarise_cuts(cell: SceneBudget) -> str:
    """The largest cuts, in one line."""
    cuts = [f"{name} to {then}" for name, _, then, *_ in cut_rows(cell)[0] if then]
    most = 1 + sum(length < _LINE for length in accumulate(map(len, cuts[1:])))
    return f"Cut {listed(cuts, most)}." if cuts else cut_sentence(cell)


def drop_empty_columns(
    headings: list[str], rows: list[list[str]]
) -> tuple[list[str], list[list[str]]]:
    """The table without the columns in which no row has anything."""
    used = [at for at in range(len(headings)) if any(row[at] for row in rows)]
    return [headings[at] for at in used], [[row[at] for at in used] for row in rows]
