"""From a fitted model: the few mixes to record next, and how far they should narrow each cost."""

from math import ceil, floor, lcm, sqrt

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost.config.scheduling import Scheduling
from framecost.errors import FramecostError, listed
from framecost.experiments.optimal_mixes import choose_mixes, posterior_errors
from framecost.experiments.schedule import (
    MAX_KINDS,
    Ranges,
    Schedule,
    build_schedule,
    divide_time,
    schedule_from_ranges,
)
from framecost.experiments.unknowns import list_unknowns
from framecost.findings import Finding
from framecost.model.cost_model import CostModel
from framecost.model.effects import known
from framecost.model.prediction import require_kind
from framecost.model.records import Cost
from framecost.model.results import Results
from framecost.model.shares import add_sums, follow_totals, group_parts

_LEVELS = 7
_FEW = 6
_FEWEST_ROUNDS = 4
_WORTHWHILE = 0.8
# Used only to choose the mixes, where the fit cannot tell its noise. Nothing is promised then.
_USUAL_NOISE = 0.03
_LEAST_NOISE = 1e-4


class Narrowing(msgspec.Struct, frozen=True):
    """A cost, with half the width of its 95% interval now and after. None where it is unknown."""

    ms: float | None
    within_ms: float | None
    expected_within_ms: float | None
    """For a cost that is still unknown, the plan's `floor` comes on top, in quadrature."""


class NextVisits(Schedule, frozen=True, kw_only=True):
    """A schedule that takes a few mixes in turn, to be fitted along with the earlier captures."""

    channel: str
    mixes: list[dict[str, int]] = msgspec.field(default_factory=list)
    """Empty where nothing was fitted, so that the visits are a plain sweep."""
    costs: dict[str, Narrowing] = msgspec.field(default_factory=dict)
    floor: float | None = None
    """The share of any cost by which whole runs may differ, which no choice of mixes narrows."""
    findings: list[Finding]


def plan_next_visits(model: CostModel, given: Ranges, options: Scheduling) -> NextVisits:
    """Plan for the slowest thread, within the measured ranges or those that are given."""
    name = max(model.threads, key=lambda thread: model.channels[thread].observed.steady_ms)
    channel = model.channels[name]
    ranges, findings = _choose_ranges(model, given, channel.costs)
    findings += _advise(model, name, ranges)
    if not channel.results.terms:
        frame_ms = options.frame_ms or model.frame.observed.steady_ms
        sweep = schedule_from_ranges(ranges, replace(options, frame_ms=frame_ms))
        plan = NextVisits(**msgspec.structs.asdict(sweep), channel=name, findings=findings)
    else:
        plan = _plan_mixes(model, name, ranges, options, findings)
    if not model.shares.keys() & ranges.keys():
        return plan
    visits, mixes = (
        [_hold_parts(model, mix) for mix in each] for each in (plan.visits, plan.mixes)
    )
    return replace(plan, visits=visits, mixes=mixes)


def _hold_parts(model: CostModel, mix: dict[str, int]) -> dict[str, int]:
    """The mix with each total raised, if need be, to hold the parts that were given a range."""
    every = add_sums(model.shares, follow_totals(model.shares, model.typical, mix))
    for total, parts in reversed(group_parts(model.shares).items()):
        every[total] = max(every[name] for name in (total, *parts))
    return {name: round(float(every[name])) for name in mix}


def _plan_mixes(
    model: CostModel,
    name: str,
    ranges: Ranges,
    options: Scheduling,
    findings: list[Finding],
) -> NextVisits:
    channel = model.channels[name]
    costs, results = channel.costs, channel.results
    levels = np.rint([np.linspace(low, high, _LEVELS) for low, high in ranges.values()])
    unknowns = list_unknowns(model, channel, list(ranges), levels)
    moving = [kind for kind, (low, high) in ranges.items() if low < high]
    wanted = sum(costs.get(kind, Cost()).ms is None for kind in moving)
    count = options.mixes or max(_FEW, wanted + 2)
    period = lcm(*(each.frames for each in model.periods if each.frames and each.in_steady))

    def timed(work_ms: float) -> tuple[float, int, int, float | None]:
        frame_ms = options.frame_ms or work_ms + model.gap_ms
        visits, frames = divide_time(options, frame_ms, count * _FEWEST_ROUNDS)
        # Whole periods, so that each visit has its share of the periodic work.
        frames -= frames % period if frames > period else 0
        rounds, noise = visits // count, results.runs.visit_sd
        if noise is not None:
            # A table gains one row for each mix, however often that is visited.
            noise = max(noise / (sqrt(rounds) if channel.tail else 1), _LEAST_NOISE)
        return frame_ms, rounds, frames, noise

    *_, noise = timed(unknowns.candidates.typical_ms)
    weighted = np.vstack([unknowns.costs / unknowns.sizes_ms[:, None], unknowns.products])
    chosen = choose_mixes(unknowns.candidates, noise or _USUAL_NOISE, weighted, count, options.seed)
    # The chosen mixes run faster or slower than the typical one, so more or fewer fit in the time.
    frame_ms, rounds, frames, noise = timed(float(unknowns.candidates.times_ms(chosen).mean()))
    errors = np.full(len(costs), np.inf)
    if noise:
        errors = posterior_errors(unknowns.candidates, noise, unknowns.costs, chosen)

    mixes = levels[np.arange(len(levels)), chosen]
    turns = np.tile(np.arange(count), (rounds, 1))
    order = np.random.default_rng(options.seed).permuted(turns, axis=1).ravel()
    schedule = build_schedule(list(ranges), mixes[order], frames, frame_ms, options)
    distinct = np.unique(mixes.astype(np.int64), axis=0).tolist()
    told = np.where(errors < unknowns.limits_ms, errors, np.nan).tolist()
    narrowings = {
        kind: _narrowing(cost, results, error, len(model.captures))
        for (kind, cost), error in zip(costs.items(), told, strict=True)
    }
    return NextVisits(
        **msgspec.structs.asdict(schedule),
        channel=name,
        mixes=[dict(zip(ranges, mix, strict=True)) for mix in distinct],
        costs=narrowings,
        floor=results.critical_value and results.critical_value * results.run_sd,
        findings=findings + _check_gain(list(narrowings.values())),
    )


def _check_gain(costs: list[Narrowing]) -> list[Finding]:
    for cost in costs:
        now, after = cost.within_ms, cost.expected_within_ms
        if now is None or after is None or after < _WORTHWHILE * now:
            return []
    message = "This recording would narrow no cost by much. Keep the model that you have."
    return [Finding("enough", message)]


def _narrowing(cost: Cost, results: Results, error: float, runs: int) -> Narrowing:
    within = None if cost.ms is None or cost.high is None else cost.high - cost.ms
    # The error already holds the offset of the runs' mean, which is a part of their spread.
    spread = results.run_sd * np.sqrt(runs / (runs + 1))
    expected = (results.critical_value or np.nan) * np.hypot(error, spread * (cost.ms or 0))
    return Narrowing(cost.ms, within, known(expected))


def _choose_ranges(
    model: CostModel, given: Ranges, costs: dict[str, Cost]
) -> tuple[Ranges, list[Finding]]:
    """The range of each count to set: no part, unless it is given one.

    Past the limit, the best known stay still.
    """
    named = {require_kind(model, name): span for name, span in given.items()}
    if len(named) < len(given):
        raise FramecostError(f"Two of {listed(given)} name the same count. Give it once.")
    seen = {name: np.array([n.min, n.max, n.typical]) for name, n in model.counts.items()}
    seen = add_sums(model.shares, seen)
    ranges = {
        name: named.get(name) or _default_range(*seen[name][:2])
        for name in seen
        if name in named or name not in model.shares
    }

    def uncertainty(name: str) -> tuple[bool, float]:
        cost = costs.get(name, Cost())
        return name in named, cost.high / cost.ms if cost.ms and cost.high else np.inf

    varied = sorted((name for name, (low, high) in ranges.items() if low < high), key=uncertainty)
    if not varied:
        raise FramecostError("No count is free to vary. Give a range, such as actors=0..200.")
    held = varied[:-MAX_KINDS]
    for name in held:
        ranges[name] = (max(0, round(seen[name][2])),) * 2
    message = f"A plan varies {MAX_KINDS} kinds at most, so it holds {listed(held)} still."
    return ranges, [Finding("held", message, tuple(held))] if held else []


def _default_range(least: float, most: float) -> tuple[int, int]:
    """The counts that were seen; for a count that never moved, from half of it to half again."""
    low, high = (least, most) if least < most else (least / 2, most * 1.5)
    return max(0, floor(low)), max(0, ceil(high))


def _advise(model: CostModel, name: str, ranges: Ranges) -> list[Finding]:
    channel, found = model.channels[name], []
    if channel.cap:
        message = "Frames waited for a cap. Record this plan with vsync and the limiter off."
        found.append(Finding("capped", message))
    if parts := [part for part in model.shares if part in model.counts and part not in ranges]:
        message = (
            f"The schedule does not set {listed(parts, 6)}: a part follows its total. If you can "
            f"set one, give it a range, such as {parts[0]}=0..{ceil(model.counts[parts[0]].max)}."
        )
        found.append(Finding("part-of", message, tuple(parts)))
    constant = {name for name, kind in model.counts.items() if not kind.spread}
    still = [name for name, (low, high) in ranges.items() if low == high and name in constant]
    if still:
        message = (
            f"Nothing here varies {listed(still)}, so no cost can come of it. "
            f"Give a range, such as {still[0]}=0..{max(10, 2 * ranges[still[0]][1])}."
        )
        found.append(Finding("constant", message, tuple(still)))
    return found
