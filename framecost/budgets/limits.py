"""How far a model supports each count, and the most of each kind that fits a budget."""

from collections.abc import Callable, Collection, Mapping, Sequence
from math import inf

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost.budgets.memory import MemoryUse
from framecost.budgets.percentiles import judged_frame
from framecost.budgets.target import ROUNDING
from framecost.errors import listed
from framecost.findings import Finding
from framecost.model.cost_model import CostModel
from framecost.model.effects import Band, Estimate
from framecost.model.portions import Portion
from framecost.model.prediction import MAX_COUNT, check_extrapolation, find_findings
from framecost.model.records import Channel
from framecost.model.results import Counts, Results
from framecost.model.shares import add_sums, group_parts, list_parts, move_count, vary_counts
from framecost.model.waiting import bound_work
from framecost.regression import Flags, Floats
from framecost.units import amount

# A cost below zero that moves a thread by less than this share is noise about zero.
_NEGLIGIBLE = 0.02
_SCENES_AT_ONCE = 4000
_MOST_KINDS, _MOST_SEARCHED = 500, 20
"""Each search evaluates whole scenes, so past so many kinds only so many are searched."""
_PRECISION = 1e-6
_NO_COST = "its cost is not clearly above zero"


class MaxCount(msgspec.Struct, frozen=True):
    """The most that fit, with the 95% range of that number. None is unknown, never unlimited."""

    count: float | None = None
    low: float | None = None
    high: float | None = None
    extrapolated: bool = False
    note: str | None = None
    """Why there is no count, or why it is 0."""
    limited_by: str | None = None
    """The memory column, or the owner, whose limit is reached before the frame's."""


class Support(msgspec.Struct, frozen=True):
    """Where a model's costs may carry a pass beyond the scenes that were measured."""

    ceilings: dict[str, float]
    """The count up to which each kind is known to add time, or was measured."""
    negative: list[str]
    """Kinds that seem to save time."""
    misfits: list[Finding] = []
    """The failed backtests of the channels that decide the frame. No predicted frame can pass."""
    hidden_ms: float = 0.0
    """How long work that no thread logged may have lasted under a cap."""


def find_support(model: CostModel) -> Support:
    """A kind whose cost is unknown or not above zero is supported only as far as measured."""
    threads = [model.channels[name] for name in model.threads]
    negative = [
        name
        for name in model.counts
        for cost in (thread.costs[name] for thread in threads)
        if (cost.high or 0) < 0
        and abs(cost.share or 0) > _NEGLIGIBLE
        # A slight saving on one thread does not undo a clear cost on another.
        and max(thread.costs[name].low or 0 for thread in threads) < -(cost.ms or 0)
    ]
    ceilings = {
        name: kind.max
        if name in negative
        else max(_rising_limit(t, name, kind.max) for t in threads)
        for name, kind in model.counts.items()
    }
    for total in group_parts(model.shares):
        # A total and its parts share their cost out, so it is enough that they clearly have one.
        family = {total, *list_parts(model.shares, total)} & ceilings.keys() - set(negative)
        if any((_step(model, t.results, model.typical, total).low or 0) > 0 for t in threads):
            lines = (k for k in family if all(t.costs[k].law in ("linear", None) for t in threads))
            ceilings |= dict.fromkeys(lines, inf)
    cap, misfits = model.frame.cap, find_findings(model, "misfit")
    _, (most_ms,) = bound_work(np.array([model.frame.observed.median_ms]), cap)
    hidden_ms = float(most_ms) if cap and cap.hides_work else 0.0
    return Support(ceilings, list(dict.fromkeys(negative)), misfits, hidden_ms)


def _rising_limit(thread: Channel, name: str, measured: float) -> float:
    cost = next((joint for joint in thread.joint if name in joint.mix), thread.costs[name])
    if (cost.low or 0) <= 0:
        return measured
    if thread.costs[name].ms is None or thread.results.counted[name].is_linear:
        return inf
    # A polynomial may turn down past the range that it was fitted to.
    counts = measured * np.geomspace(1, 1e6, 400)
    with np.errstate(all="ignore"):
        scenes = dict.fromkeys(thread.costs, 0.0) | thread.results.constants | {name: counts}
        falls = np.flatnonzero(np.diff(thread.results.contribution(scenes, [[name]]).values) <= 0)
    return float(counts[falls[0]]) if falls.size else inf


def _step(
    model: CostModel,
    results: Results,
    counts: Mapping[str, float],
    name: str,
    kept: Collection[str] = (),
) -> Estimate:
    """What one more of a total adds, with the parts that follow it."""
    now = add_sums(model.shares, counts)[name]
    before, after = (move_count(model.shares, counts, name, n, kept) for n in (now, now + 1))
    return results.contrast(after, before).band().first()


def describe_following(model: CostModel, kept: Collection[str]) -> list[Finding]:
    """Which parts follow their total in the most that fit, and which the scene holds."""
    findings = []
    for total, parts in group_parts(model.shares).items():
        shares = [f"{p} ({model.shares[p].typical:.0%})" for p in parts if p not in kept]
        ways = [f"{listed(shares, 6)} rising with them"] * bool(shares)
        held = [part for part in parts if part in kept]
        ways += [f"{listed(held, 6)} held as the scene says"] * bool(held)
        message = f"The most {total} that fit are with {', and '.join(ways)}."
        findings.append(Finding("part-of", message, (total, *parts)))
    return findings


def max_counts(
    model: CostModel,
    support: Support,
    counts: Mapping[str, float],
    budget_ms: float,
    percentile: float | None,
    kept: Collection[str] = (),
    memory: Sequence[MemoryUse] = (),
    largest: Sequence[str] = (),
) -> dict[str, MaxCount]:
    """The most of each kind that fit the frame and the memory, with the others held.

    A total's parts follow it, but for those that are `kept`. Of very many kinds, only the
    first of the `largest` are searched.
    """
    every = list(add_sums(model.shares, counts))
    found = dict.fromkeys(every, MaxCount(note="not among the largest kinds"))
    if len(counts) > _MOST_KINDS:
        every = list(largest[:_MOST_SEARCHED])
    notes = {name: _why_no_limit(model, support, counts, name, kept) for name in every}
    tops = {name: _find_top(model, support, name, kept) for name in every if not notes[name]}

    def frame(scenes: Counts) -> Band:
        return judged_frame(model, scenes, percentile)

    found |= {name: MaxCount(note=note) for name, note in notes.items()}
    found |= _search(model, counts, kept, tops, frame, budget_ms)
    for use in (use for use in memory if use.limit is not None):
        column = model.memory.get(use.column)
        tops = {name: inf for name in every if notes[name] in (None, _NO_COST)}
        if column is None:
            return found | dict.fromkeys(tops, MaxCount(note="its memory was not logged"))
        totals = group_parts(model.shares)
        for name, most in _search(
            model, counts, kept, tops, column.predict_peak, use.limit or 0
        ).items():
            most = replace(most, limited_by=use.column)
            if name in totals:
                cost = _step(model, column.results, counts, name, kept).ms
            else:
                cost = column.costs[name].value
            if cost is None:
                found[name] = MaxCount(note="its memory is unknown")
            elif found[name].note != _NO_COST:
                found[name] = _tighten(found[name], most)
            elif most.count is not None:
                # What takes no time is bound by memory alone, but is sure only as far as measured.
                scene = move_count(model.shares, counts, name, most.count, kept)
                if frame(scene).ms[0] <= budget_ms:
                    top = _find_top(model, support, name, kept)
                    found[name] = replace(most, low=most.low and min(most.low, top))
    return found


def limit_by_spend(
    model: CostModel,
    counts: Mapping[str, float],
    kept: Collection[str],
    most: dict[str, MaxCount],
    portion: Portion,
    allowance_ms: float,
    owner: str,
) -> dict[str, MaxCount]:
    """The most that fit, lowered for the kinds that an owner pays for to what it may spend."""
    paid = portion.kinds
    tops = {
        name: inf
        for name, limit in most.items()
        if (limit.count or limit.low)
        and not paid.isdisjoint([name, *list_parts(model.shares, name)])
    }
    found = _search(model, counts, kept, tops, portion.predict, allowance_ms)
    return most | {k: _tighten(most[k], replace(n, limited_by=owner)) for k, n in found.items()}


def _tighten(most: MaxCount, other: MaxCount) -> MaxCount:
    """What fits both. Another limit that is never met may still lower the low end of the range."""
    if other.count is None:
        lows = [low for low in (most.low, other.low) if low is not None]
        return most if most.count is None else replace(most, low=min(lows, default=None))
    if most.count is None and other.count <= (most.low or -1):
        return other
    return least_count([most, other])


def _find_top(model: CostModel, support: Support, name: str, kept: Collection[str]) -> float:
    """The count at which it, or a part that follows it, reaches its ceiling."""
    if not list_parts(model.shares, name):
        return support.ceilings[name]
    one = move_count(model.shares, dict.fromkeys(model.counts, 0.0), name, 1.0, kept)
    return min((support.ceilings[k] / float(n) for k, n in one.items() if n > 0), default=inf)


def _search(
    model: CostModel,
    counts: Mapping[str, float],
    kept: Collection[str],
    tops: Mapping[str, float],
    measure: Callable[[Counts], Band],
    limit: float,
) -> dict[str, MaxCount]:
    """For each count in `tops`, and up to its top, where the measure of the scene meets a limit."""
    if not tops:
        return {}
    # Three searches a kind: where the measure, the top of its interval and the bottom cross.
    searched, bound = np.repeat(list(tops), 3), np.tile([0, 2, 1], len(tops))

    def slack(grid: Floats) -> Floats:
        left = []
        pieces = -(-grid.size // _SCENES_AT_ONCE)
        for rows in np.array_split(np.arange(len(grid)), min(pieces, len(grid))):
            with np.errstate(all="ignore"):
                band = measure(vary_counts(model.shares, counts, searched[rows], grid[rows], kept))
            ends = np.reshape(band, (3, len(rows), -1))[bound[rows], np.arange(len(rows))]
            left.append(limit * ROUNDING - ends)
        return np.vstack(left)

    ranges = {k: np.array([kind.min, kind.max, counts[k]]) for k, kind in model.counts.items()}
    ranges = add_sums(model.shares, ranges)
    least, most, now = np.array([ranges[name] for name in searched]).T
    whole = (least % 1 == 0) & (most % 1 == 0)
    steps = np.concatenate([np.linspace(0, 1, 5), np.geomspace(2, 1e9, 8)])
    grid = np.column_stack([np.outer(np.where(most, np.abs(most), 1), steps), now])
    ceilings = np.array([[min(tops[name], MAX_COUNT)] for name in searched])
    ends = _search_limits(slack, np.sort(grid.clip(0, ceilings)), whole).reshape(-1, 3).tolist()
    found = {}
    for name, three, rounded in zip(tops, ends, whole[::3], strict=True):
        scene = move_count(model.shares, counts, name, three[0], kept)
        found[name] = _max_count(model, scene, three, int if rounded else float)
    return found


def _why_no_limit(
    model: CostModel,
    support: Support,
    counts: Mapping[str, float],
    name: str,
    kept: Collection[str],
) -> str | None:
    threads = [model.channels[thread] for thread in model.threads]
    if parts := list_parts(model.shares, name):
        costs = [_step(model, thread.results, counts, name, kept) for thread in threads]
    else:
        costs = [thread.costs[name] for thread in threads]
    if name not in counts and set(parts).intersection(counts) <= set(kept):
        return "the scene names all its parts"
    if all(cost.ms is None for cost in costs):
        return "its cost is unknown"
    if support.misfits:
        return "the fit failed its backtest"
    if name in support.negative or all((cost.low or 0) <= 0 for cost in costs):
        return _NO_COST
    if any(counts[other] > top for other, top in support.ceilings.items() if other != name):
        return "the scene has a cost that is unknown"
    return None


def _search_limits(slack_ms: Callable[[Floats], Floats], grid: Floats, whole: Flags) -> Floats:
    """For each row of counts, the last count of the first range that fits, by a grid search.

    NaN where the slack is unknown or never runs out, and -1 where there never is any.
    """
    rows = np.arange(len(grid))

    def bracket(grid: Floats) -> tuple[Floats, Floats, Flags, Floats]:
        grid = np.where(whole[:, None], np.floor(grid), grid)
        slack = slack_ms(grid)
        ends = (slack[:, :-1] >= 0) & ~(slack[:, 1:] >= 0)
        at = ends.argmax(axis=1)
        return grid[rows, at], grid[rows, at + 1], ends[rows, at], slack

    low, high, ended, slack = bracket(grid)
    never = ~(slack >= 0).any(axis=1) & (slack[:, 0] < 0)
    high = np.where(ended, high, low)
    steps = np.linspace(0, 1, int(np.clip(600 // len(grid), 5, 33)))
    while (high - low > np.maximum(whole, _PRECISION * np.maximum(high, 1e-3))).any():
        closer = bracket(np.outer(low, 1 - steps) + np.outer(high, steps) + 0.5 * whole[:, None])
        low, high = np.where(closer[2], closer[:2], low)
    return np.where(ended, low, np.where(never, -1, np.nan))


def _max_count(
    model: CostModel, scene: Mapping[str, float], ends: list[float], number: type[float]
) -> MaxCount:
    count, low, high = (None if np.isnan(end) else number(max(end, 0)) for end in ends)
    if count is None:
        return _at_least(low)
    if ends[0] < 0:
        return MaxCount(count, low, high, note="over even with none")
    return MaxCount(count, low, high, bool(check_extrapolation(model, scene)))


def _at_least(low: float | None) -> MaxCount:
    """A cost that levels off may never reach the budget, while the top of its interval does."""
    note = f"at least {amount(low)}" if low else "the captures cannot tell"
    return MaxCount(low=low or None, note=note)


def least_count(limits: list[MaxCount]) -> MaxCount:
    """What fits on every platform, from what fits on each."""
    if unknown := [limit for limit in limits if limit.count is None and not limit.low]:
        return unknown[0]
    if any(limit.count is None for limit in limits):
        return _at_least(min(limit.low or 0 for limit in limits))
    least = min(limits, key=lambda limit: limit.count or 0)
    low = min((limit.low for limit in limits if limit.low is not None), default=None)
    high = min((limit.high for limit in limits if limit.high is not None), default=None)
    return replace(least, low=low, high=high)
