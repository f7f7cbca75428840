"""Fits what periodic work costs for each kind.

The excess of the frames that do the work is regressed on the counts by the frame's own estimator.
It depends on few kinds, which forward selection finds.
"""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from framecost.config.fitting import Fitting
from framecost.errors import listed
from framecost.findings import Finding
from framecost.fitting.assets.unfolding import unfold_periodic
from framecost.fitting.breakdown import move_periodic
from framecost.fitting.costs import to_results
from framecost.fitting.law_trials import score_test
from framecost.fitting.pool import Pool
from framecost.fitting.problem import Fit, Problem, fit_problem
from framecost.fitting.products import choose_terms
from framecost.fitting.threads import FittedFrame
from framecost.frames.cycles import MOST_CYCLES
from framecost.frames.reduction import Cycle, Reduction, Sample
from framecost.model.cost_model import CostModel
from framecost.model.periodic import Period, Periodic
from framecost.model.terms.standard import Count, Intercept
from framecost.regression import Z95, Floats, Indices
from framecost.regression.noise import Observations
from framecost.regression.robust import quantile
from framecost.units import duration

_LEAST_WORK = 0.04
"""On a channel where the work is under this share of the time, it is another thread's."""
_FEWEST_FRAMES = 5
_SERIES_ROWS = 20
_MOST_KINDS = 6
_LEAST_Z = 2.5
"""Before a Bonferroni term for the number of kinds."""
_ROWS_PER_KIND = 5

Cycles = dict[str, Cycle]
"""One period's cycle in each capture that has it, by the capture's fingerprint."""


def _match_cycles(pool: Pool) -> list[tuple[Period, Cycles]]:
    """The periods that hold for most of the frames."""
    matched: list[tuple[Period, Cycles]] = []
    for capture, cycle in ((c, cycle) for c in pool.captures for cycle in c.cycles):
        like = (
            own
            for period, own in matched
            if period.matches(cycle.frames, cycle.interval_ms) and capture.fingerprint not in own
        )
        if (own := next(like, None)) is None:
            period = Period(cycle.frames or None, cycle.interval_ms or None, 0.0, cycle.in_steady)
            matched.append((period, own := {}))
        own[capture.fingerprint] = cycle
    frames = {capture.fingerprint: capture.trace.frames for capture in pool.captures}
    common = [
        each for each in matched if 3 * sum(map(frames.__getitem__, each[1])) > sum(frames.values())
    ]
    return [
        (replace(period, share=_share(list(own.values()))), own)
        for period, own in common[:MOST_CYCLES]
    ]


def _share(cycles: list[Cycle]) -> float:
    return float(np.mean([cycle.share for cycle in cycles]))


def add_periodic_work(
    model: CostModel, pool: Pool, frame: FittedFrame
) -> tuple[CostModel, Indices]:
    """The model with its periodic work, and for each sampled frame a bit for each work it did."""
    none = np.zeros(len(pool.gameplay.row), int)
    if not (matched := _match_cycles(pool)):
        return model, none
    channels = dict(model.channels)
    for name, fitted in frame.channels.items():
        if fitted.fit and fitted.channel.method == "series" and fitted.fit.problem.is_automatic:
            work = _fit_work(fitted.fit, name, matched)
            if fitted.asset_weights:
                work = [unfold_periodic(each, fitted.asset_weights, pool) for each in work]
            channels[name] = replace(channels[name], periodic=work)
    if not any(channel.periodic for channel in channels.values()):
        return model, none
    model = replace(model, periods=[period for period, _ in matched], channels=channels)
    channels = {name: move_periodic(model, name) for name in model.channels}
    model = replace(model, channels=channels, findings=[*_diagnose(model), *model.findings])
    return model, _sample_phases(pool, [cycles for _, cycles in matched])


def _fit_work(fit: Fit, channel: str, matched: list[tuple[Period, Cycles]]) -> list[Periodic]:
    """The work of each period that shows on this channel."""
    found, pool = [], fit.problem.pool
    typical = {name: kind.typical for name, kind in pool.kinds.items()}
    for at, (_, cycles) in enumerate(matched):
        if (problem := _excess_problem(fit, channel, cycles)) is None:
            continue
        results = to_results(choose_terms(_select_kinds(problem)))
        # The work of a kind that was not chosen is none, whatever its count.
        coefs = [results.coefs[0] - _lift_ms(fit), *results.coefs[1:]]
        results = replace(results, coefs=coefs, constants={})
        kinds, size = list(results.counted), results.predict(typical).first()
        costs = dict(zip(kinds, results.marginal(typical, kinds).band().estimates(), strict=True))
        found.append(
            Periodic(size.ms, size.low, size.high, period=at, costs=costs, results=results)
        )
    return found


def _lift_ms(fit: Fit) -> float:
    """What is added to each excess: the estimator's errors are relative, and these a frame's."""
    return float(fit.problem.observed.ms.mean())


def _excess_problem(fit: Fit, channel: str, cycles: Cycles) -> Problem | None:
    """The mean excess in each block that has some, with no terms yet. None if it is too slight."""
    problem, pool = fit.problem, fit.problem.pool
    none = Sample(np.arange(0), {})
    sample = pool.stack(
        lambda c: cycles[c.fingerprint].excess_ms if c.fingerprint in cycles else none
    )
    excess = sample.columns.get(channel, np.full(len(sample.row), np.nan))
    # Where a frame waited for a cap, some of the work hid in the wait.
    usable = np.isfinite(excess) & np.isin(sample.row, problem.block)
    block, place, frames = np.unique(sample.row[usable], return_inverse=True, return_counts=True)
    if usable.sum() < _FEWEST_FRAMES or len(block) < 3:
        return None
    ms, lift = np.bincount(place, excess[usable]) / frames, _lift_ms(fit)
    if quantile(ms, 0.75) < _LEAST_WORK * lift:
        return None
    run = np.unique(pool.capture[block], return_inverse=True)[1]
    observed = Observations(np.maximum(ms + lift, lift / 10), frames.astype(float), run, block < 0)
    data = {kind: pool.blocks.counts[kind][block] for kind in problem.counted}
    options = Fitting(no_interaction=problem.options.no_interaction)
    return Problem(pool, observed, block, [Intercept()], data, options, len(block) >= _SERIES_ROWS)


def _select_kinds(empty: Problem) -> Fit:
    """All kinds if they are few. Else those that the work clearly grows with, two at a time, so
    that of two that explain it about equally well both stay."""
    varying = {kind: n for kind, n in empty.data.items() if np.ptp(n)}
    room = min(_MOST_KINDS, max(len(empty.block) // _ROWS_PER_KIND, 1))
    needed = np.sqrt(_LEAST_Z**2 + 2 * np.log(max(len(varying), 1)))

    def fit_with(kinds: list[str]) -> Fit:
        return fit_problem(replace(empty, terms=[Intercept(), *map(Count, kinds)]))

    def clear(beside: list[str], kinds: list[str]) -> list[str]:
        fit = fit_with(beside + kinds)
        least = needed * (fit.critical_value or np.inf) / Z95
        return [k for k in kinds for ms, error in [fit.coefficient(k)] if ms > least * error]

    chosen = list(varying) if len(varying) <= room else []
    while len(chosen) < min(room, len(varying)):
        tests = score_test(fit_with(chosen), {k: n for k, n in varying.items() if k not in chosen})
        best = sorted(tests, key=lambda kind: -tests[kind][0] / tests[kind][1])[:2]
        if not (more := clear(chosen, best) or best * len(clear(chosen, best[:1]))):
            break
        chosen += more
    return fit_with(chosen)


def _sample_phases(pool: Pool, cycles: list[Cycles]) -> Indices:
    def flags(capture: Reduction) -> dict[str, Floats]:
        none = np.zeros(len(capture.gameplay.row))
        own = (each.get(capture.fingerprint) for each in cycles)
        return {"phase": sum((2**at * c.on for at, c in enumerate(own) if c), none)}

    return pool.sample_gameplay(flags).columns["phase"].astype(int)


def _diagnose(model: CostModel) -> Iterator[Finding]:
    """What each period's work takes, and for whom."""
    for name in model.threads:
        for work in model.channels[name].periodic:
            period, clear = model.periods[work.period], work.list_causes(model.typical)
            causes = [f"{duration(work.costs[kind].ms)} for each one of {kind}" for kind in clear]
            counted = (
                "The costs hold its mean, and budgets allow for the slow frames."
                if period.in_steady
                else "The costs leave it out, but budgets allow for it."
            )
            if period.in_steady and period.interval_ms and clear:
                counted += (
                    " A longer frame does that work more often, which bends the costs and makes "
                    "kinds multiply, even where all the code is linear."
                )
            message = (
                f"{period.describe(work.ms)} more"
                f"{f' on {name}' * (len(model.channels) > 1)}: "
                f"{listed(causes) or 'no kind clearly causes that'}. {counted}"
            )
            yield Finding("periodic", message, tuple(clear), name)
