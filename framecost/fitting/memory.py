"""Fits each memory column on the model's kinds: costs, peaks, and whether they can be trusted."""

from collections.abc import Iterator
from itertools import compress

import numpy as np
from msgspec.structs import replace

from framecost.errors import listed
from framecost.findings import Finding
from framecost.fitting.columns import MAX_KINDS
from framecost.fitting.garbage import average_cycles, fit_heights
from framecost.fitting.leaks import Growth, find_growth
from framecost.fitting.memory_series import MemorySeries, gather_series
from framecost.fitting.memory_terms import (
    HELD,
    Holding,
    MemoryFit,
    find_clear_z,
    fit_terms,
    measure_rise,
)
from framecost.fitting.pool import Pool
from framecost.model.laws.standard import Knee, Linear, Quadratic
from framecost.model.memory import Memory, Size, list_sizes
from framecost.model.results import Results
from framecost.model.shares import Shares, list_parts
from framecost.model.terms.standard import Alternative, Count, Intercept
from framecost.names import fold
from framecost.regression import Z95, Floats
from framecost.regression.least_squares import qr_compress
from framecost.units import size

_LEAST_LEAK = 0.005
"""Of the mean memory, over one capture."""
_RUN_SD = 0.003
"""No two runs allocate quite alike, however exact the readings of one are."""
_COST_SD = 0.02
"""Nor does every one of a kind: in Godot, costs from play and from a planned run differ so much."""
_JUMPY = 3.0
"""Residuals that jump this many times more at a kind's new highs than elsewhere belong to it."""
_LEAST_SAVING = 0.05
"""Of the range of the memory. A cost below zero that moves it less is noise about zero."""
_MOST_MISS = 1.5
"""The residuals' spread over the readings'. Sound costs can pass 1 where memory also wanders."""
_EXACT = 1e-6


def fit_memory(pool: Pool, shares: Shares) -> tuple[dict[str, Memory], list[Finding]]:
    """Each memory column's fit, and what was found in them."""
    spellings = {fold(name): name for c in reversed(pool.captures) for name in c.readings}
    fitted, findings = {}, list[Finding]()
    for name in spellings.values():
        fitted[name], found = _fit_column(pool, shares, name)
        findings += found
    return fitted, findings


def _fit_column(pool: Pool, shares: Shares, name: str) -> tuple[Memory, list[Finding]]:
    series = gather_series(pool, name)
    if len(series.kinds) > MAX_KINDS:
        cause = f"{name} is not fitted on more than {MAX_KINDS} kinds"
        return _withhold(
            pool, series, name, cause, "For memory, sum them with 'kinds' in a config."
        )
    fit = fit_terms(series)
    recorded, series = series, replace(series, values=fit.settle(series.values))
    resid, mean = series.values - fit.total(*HELD), float(recorded.values.mean())
    # One more of a part is one more of its totals too, and may well hold less than the others.
    families = np.eye(len(series.kinds))
    for total in {share.of for share in shares.values()}.intersection(series.kinds):
        families[np.isin(series.kinds, list_parts(shares, total)), series.kinds.index(total)] = 1
    slopes = _list_slopes(series, fit)
    savings = np.minimum(families @ slopes @ fit.regression.solution.coefs, 0)
    jumps = _measure_jumps(series, fit.resid)
    # Nothing holds less than nothing, so the interval of a cost below zero reaches zero.
    results = _to_results(series, fit, resid, np.hypot(jumps, savings / Z95))
    empty = series.constants | dict.fromkeys(series.kinds, 0.0)
    base = list_sizes(results.contrast(empty).band(_EXACT))[0]
    if fault := _find_fault(series, fit, families @ slopes, savings, base):
        remedy = "Record in one level, with the counts changing and nothing loading."
        return _withhold(
            pool, recorded, name, f"{name} does not follow the counts: {fault}", remedy
        )
    peak_results, above = _fit_peaks(series, fit, results, resid)
    growth = _find_leak(pool, series, fit, resid)
    memory = Memory(
        unit=series.unit,
        base=base,
        costs=dict.fromkeys(pool.kinds, Size()) | _tell_costs(series, fit, results, jumps),
        mean=mean,
        peak=series.peak,
        excess=float(above.max() - above.mean() + series.peak - recorded.values.max()),
        results=results,
        peak_results=peak_results,
        pooled=list(compress(series.kinds, fit.chosen[Holding.POOL])),
        growth_per_minute=growth and growth.per_minute,
    )
    findings = [_describe_leak(name, series, fit, growth)] if growth else []
    findings += _describe_base(name, recorded, fit)
    if memory.pooled:
        message = (
            f"{name} does not fall again with {listed(memory.pooled, 4)}, as with a pool. For "
            "memory, give a scene the most that there will have been."
        )
        findings.append(Finding("memory-pool", message, (name, *memory.pooled)))
    return memory, findings


def _describe_base(name: str, series: MemorySeries, fit: MemoryFit) -> Iterator[Finding]:
    """What the base holds that not every scene has."""
    shared = dict(zip(series.kinds, fit.coefs(Holding.SHARED).tolist(), strict=True))
    parts = [
        f"{size(held, series.unit)} while there are any {k}" for k, held in shared.items() if held
    ]
    if np.ptp(fit.levels) > _LEAST_SAVING * series.values.mean():
        heaviest = next(place for place, at in series.places.items() if at[fit.levels.argmax()])
        more = size(float(np.ptp(fit.levels)), series.unit)
        parts += [f"{more} more in {heaviest or 'the first map'} than in the lightest map"]
    if parts:
        message = f"{name} holds {listed(parts, 4)}. That is in the base, and so in every scene."
        yield Finding("memory-base", message, (name,))


def _withhold(
    pool: Pool, series: MemorySeries, name: str, cause: str, remedy: str
) -> tuple[Memory, list[Finding]]:
    """A column of which only the readings are known."""
    message = (
        f"{cause}. Its costs and a scene's memory are unknown; the most recorded was "
        f"{size(series.peak, series.unit)}. {remedy}"
    )
    costs, mean = dict.fromkeys(pool.kinds, Size()), float(series.values.mean())
    memory = Memory(series.unit, Size(), costs, mean, series.peak, 0.0, Results(series.unit))
    return memory, [Finding("memory-misfit", message, (name,))]


def _list_slopes(series: MemorySeries, fit: MemoryFit) -> Floats:
    """The matrix that gives the cost of one more at the mean counts, and at a new high."""
    bend = 2 * series.counts.mean(axis=0)[:, None] * fit.pick(Holding.SQUARE)
    return np.asarray(fit.pick(Holding.COUNT) + fit.pick(Holding.POOL) + bend)


def _find_fault(
    series: MemorySeries, fit: MemoryFit, slopes: Floats, savings: Floats, base: Size
) -> str | None:
    """Why the fit cannot be true, if it cannot."""
    if not np.ptp(series.values):
        return None
    solution = fit.regression.solution
    errors = np.linalg.norm(slopes @ solution.cov_factor, axis=1)
    errors *= (fit.regression.critical_value or np.nan) / Z95
    negative = -savings > find_clear_z(len(savings)) * errors
    negative &= -savings * np.ptp(series.counts, axis=0) > _LEAST_SAVING * np.ptp(series.values)
    negative &= ~(np.abs(slopes @ solution.null_space) > _EXACT).any(axis=1)
    if negative.any():
        return f"it falls with more {listed(list(compress(series.kinds, negative)), 4)}"
    if (base.high or 0) < -_LEAST_SAVING * series.peak:
        return "an empty scene would hold less than nothing"
    live = series.values - fit.total(*HELD)
    if min(live.std(), fit.resid.std()) > _MOST_MISS * series.values.std():
        return "the fit misses the readings by more than they vary"
    return None


def _tell_costs(
    series: MemorySeries, fit: MemoryFit, results: Results, jumps: Floats
) -> dict[str, Size]:
    """The costs that are known, at the mean counts."""
    scene = series.constants | dict(zip(series.kinds, series.counts.mean(axis=0), strict=True))
    band = results.marginal(scene, series.kinds).band(_EXACT)
    # A cost that could be nothing is unknown if it could also be half of all that changed, or if
    # other kinds have pools and its own may never have had to grow.
    vague = ~(band.high * np.ptp(series.counts, axis=0) < np.ptp(series.values) / 2)
    stepping = jumps > np.abs(band.ms) / 2
    full = (np.ptp(series.highest, axis=0) == 0) & fit.chosen[Holding.POOL].any()
    unknown = stepping | (~(band.low > 0) & (vague | full | (stepping & vague).any()))
    return dict(compress(zip(series.kinds, list_sizes(band), strict=True), ~unknown))


def _find_leak(pool: Pool, series: MemorySeries, fit: MemoryFit, resid: Floats) -> Growth | None:
    """Steady growth, and what spawns leave behind."""
    least, left = _LEAST_LEAK * series.values.mean(), fit.total(Holding.LEAK)
    live = resid - fit.garbage
    runs = np.unique(series.run)
    if measure_rise(series, left) > least * len(runs):
        minutes = sum(pool.captures[at].minutes for at in runs)
        steady = find_growth(pool.captures, series.run, series.row, live - left, least)
        rate = series.difference(left).sum() / minutes + (steady.per_minute if steady else 0)
        return Growth(float(rate), minutes)
    return find_growth(pool.captures, series.run, series.row, live, least)


def _describe_leak(name: str, series: MemorySeries, fit: MemoryFit, growth: Growth) -> Finding:
    rate, left = size(growth.per_minute, series.unit), fit.coefs(Holding.LEAK)
    kinds = list(compress(series.kinds, left))
    if kinds:
        each = [f"{size(left[series.kinds.index(k)], series.unit)} for {k}" for k in kinds]
        seen = f"grew by {rate} a minute, and each spawn leaves some behind: {listed(each, 4)}"
    else:
        seen = growth.describe(rate)
    message = (
        f"{name} {seen}. It may be a leak, unless a collection was still to come. A longer capture "
        "would tell."
    )
    return Finding("leak", message, (name,))


def _measure_jumps(series: MemorySeries, resid: Floats) -> Floats:
    """For each kind, how far its cost may be off because its pool grows in rare, large steps."""
    linked = np.diff(series.run) == 0
    jumps = np.diff(resid)[linked] ** 2
    gains, steps = (np.diff(n, axis=0)[linked].T ** 2 for n in (series.highest, series.counts))
    calm = ~gains.any(axis=0)
    if not (series.in_order and calm.any()):
        return np.zeros(len(series.kinds))

    def jump_per_entity(moves: Floats) -> Floats:
        return np.asarray(np.sqrt((moves > 0) @ jumps / np.maximum(moves.sum(axis=1), 1e-300)))

    errors = jump_per_entity(gains)
    larger = (gains > 0) @ (jumps - _JUMPY**2 * jumps[calm].mean()) > 0
    return np.where(larger & (errors > _JUMPY * jump_per_entity(steps * calm)), errors, 0)


def _to_results(series: MemorySeries, fit: MemoryFit, resid: Floats, doubts: Floats) -> Results:
    """The base, the costs and their squares. `doubts` are further errors of the costs."""
    regression, solution = fit.regression, fit.regression.solution
    linear, square = fit.pick(Holding.COUNT) + fit.pick(Holding.POOL), fit.pick(Holding.SQUARE)
    held = np.sum([fit.columns[:, part].mean(axis=0) @ fit.pick(part) for part in HELD], axis=0)
    combine = np.vstack([-held, _interleave(fit, linear, square)])
    coefs = combine @ solution.coefs
    coefs[0] += series.values.mean()
    costs = _list_slopes(series, fit) @ solution.coefs
    error = resid.std() / np.sqrt(1 if series.in_order else max(regression.df_resid, 1))
    factor = [
        combine @ solution.cov_factor,
        np.eye(len(coefs), 1) * error,
        _tilt(series, fit, np.diag(np.hypot(doubts, _COST_SD * costs))),
    ]
    return Results(
        unit=series.unit,
        terms=[Intercept(), *_list_terms(series, fit)],
        coefs=coefs.tolist(),
        cov_factor=qr_compress(np.hstack(factor)).tolist(),
        null_space=[row for row in (combine @ solution.null_space).T.tolist() if any(row)],
        critical_value=regression.critical_value,
        run_sd=_RUN_SD,
        constants=series.constants,
    )


def _list_terms(series: MemorySeries, fit: MemoryFit) -> Iterator[Count]:
    """Each kind's law, with what else it may do past the measured range."""
    costs = _list_slopes(series, fit) @ fit.regression.solution.coefs
    squares, full = fit.coefs(Holding.SQUARE), np.ptp(series.highest, axis=0) == 0
    hidden = (full & series.in_order) | (np.ptp(series.values) == 0)
    for at, (kind, n) in enumerate(zip(series.kinds, series.counts.T, strict=True)):
        term = Count(kind, measured=(float(n.min()), float(n.max())))
        if squares[at]:
            # What bends within the measured range may go on straight.
            tangent = float(costs[at] + 2 * squares[at] * (n.max() - n.mean()))
            term = replace(term, law=Quadratic(), alternatives=[Alternative(Linear(), [tangent])])
        elif hidden[at] and n.max() > 0:
            # Any of the memory may be a pool that it never outgrew.
            rates = [float(costs[at]), float(series.values.min() / n.max())]
            term = replace(term, alternatives=[Alternative(Knee(float(n.max())), rates)])
        yield term


def _fit_peaks(
    series: MemorySeries, fit: MemoryFit, results: Results, resid: Floats
) -> tuple[Results | None, Floats]:
    """The fit with the garbage and leaks that follow the counts, if any, and its residuals.

    A collector that waits for the heap to grow by some share lets garbage pile up with what the
    kinds hold, and one that runs on a timer with what they allocate.
    """
    costs = _list_slopes(series, fit) @ fit.regression.solution.coefs
    drivers = np.column_stack([costs, fit.coefs(Holding.CHURN)])
    slopes, factor = fit_heights(series, fit.collected, resid, series.counts @ drivers)
    more = drivers @ slopes + fit.coefs(Holding.LEAK)
    if not more.any():
        return None, resid
    # Garbage outlasts a fall of the counts. The interval runs from the peak of a scene that stays
    # as it is to that of one which follows a heavier scene.
    above = resid - series.counts @ more
    lag = (series.counts - average_cycles(series, fit.collected, series.counts)) @ drivers @ slopes
    half_gap = np.eye(len(results.coefs), 1) * max(above.max() - (above + lag).max(), 0) / 2
    errors = [results.solution.cov_factor, _tilt(series, fit, drivers @ factor), half_gap / Z95]
    coefs = results.solution.coefs + (_tilt(series, fit, more[:, None]) - half_gap)[:, 0]
    factor = qr_compress(np.hstack(errors))
    return replace(results, coefs=coefs.tolist(), cov_factor=factor.tolist()), above


def _tilt(series: MemorySeries, fit: MemoryFit, costs: Floats) -> Floats:
    """For each column of changes to the costs, those to all coefficients that keep the mean."""
    return np.vstack([-series.counts.mean(axis=0) @ costs, _interleave(fit, costs, 0 * costs)])


def _interleave(fit: MemoryFit, linear: Floats, square: Floats) -> Floats:
    """Rows for the kinds in the order of the terms: each count, and then its square if fitted."""
    return np.stack([linear, square], axis=1)[fit.chosen[[Holding.COUNT, Holding.SQUARE]].T]
