"""How far a model supports each count, and the most of each kind that fits a budget."""

from collections.abc import Callable, Mapping
from math import inf

import msgspec
import numpy as np

from framecost.budgets.percentiles import judged_frame
from framecost.budgets.target import ROUNDING
from framecost.findings import Finding
from framecost.model.cost_model import CostModel
from framecost.model.prediction import MAX_COUNT, check_extrapolation, find_findings
from framecost.model.records import Channel
from framecost.model.waiting import bound_work
from framecost.regression import Flags, Floats
from framecost.units import amount

# A cost below zero that moves a thread by less than this share is noise about zero.
_NEGLIGIBLE = 0.02
_SCENES_AT_ONCE = 4000
_PRECISION = 1e-6


class MaxCount(msgspec.Struct, frozen=True):
    """The most that fit, with the 95% range of that number. None is unknown, never unlimited."""

    count: float | None = None
    low: float | None = None
    high: float | None = None
    extrapolated: bool = False
    note: str | None = None
    """Why there is no count, or why it is 0."""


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


def max_counts(
    model: CostModel,
    support: Support,
    counts: Mapping[str, float],
    budget_ms: float,
    percentile: float | None,
) -> dict[str, MaxCount]:
    """The most of each kind that fit, with the others held at the scene's counts."""
    found = {name: MaxCount(note=_why_no_limit(model, support, counts, name)) for name in counts}
    names = [name for name, most in found.items() if most.note is None]
    if not names:
        return found
    # Three searches a kind: where the time, the top of its interval and the bottom cross.
    searched, bound = np.repeat(names, 3), np.tile([0, 2, 1], len(names))

    def slack_ms(grid: Floats) -> Floats:
        slack = []
        pieces = -(-grid.size // _SCENES_AT_ONCE)
        for rows in np.array_split(np.arange(len(grid)), min(pieces, len(grid))):
            scenes = {
                name: np.where((searched[rows] == name)[:, None], grid[rows], count).ravel()
                for name, count in counts.items()
            }
            with np.errstate(all="ignore"):
                band = np.reshape(judged_frame(model, scenes, percentile), (3, len(rows), -1))
            slack.append(budget_ms * ROUNDING - band[bound[rows], np.arange(len(rows))])
        return np.vstack(slack)

    kinds = [model.counts[name] for name in searched]
    whole = np.array([kind.min % 1 == kind.max % 1 == 0 for kind in kinds])
    steps = np.concatenate([np.linspace(0, 1, 5), np.geomspace(2, 1e9, 8)])
    grid = np.column_stack(
        [np.outer([abs(kind.max) or 1 for kind in kinds], steps), [counts[n] for n in searched]]
    )
    tops = np.array([[min(support.ceilings[name], MAX_COUNT)] for name in searched])
    ends = _search_limits(slack_ms, np.sort(grid.clip(0, tops)), whole)
    for name, three, rounded in zip(names, ends.reshape(-1, 3).tolist(), whole[::3], strict=True):
        found[name] = _max_count(
            model, {**counts, name: three[0]}, three, int if rounded else float
        )
    return found


def _why_no_limit(
    model: CostModel, support: Support, counts: Mapping[str, float], name: str
) -> str | None:
    costs = [model.channels[thread].costs[name] for thread in model.threads]
    if all(cost.ms is None for cost in costs):
        return "its cost is unknown"
    if support.misfits:
        return "the fit failed its backtest"
    if name in support.negative or all((cost.low or 0) <= 0 for cost in costs):
        return "its cost is not clearly above zero"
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
    return msgspec.structs.replace(least, low=low, high=high)
