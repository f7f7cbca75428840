"""The findings on whether a sum of immediate costs describes the capture at all."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from framecost.errors import listed
from framecost.fitting.problem import Fit
from framecost.fitting.products import find_unfitted_dependence
from framecost.regression import Floats
from framecost.units import amount, duration

Worded = Iterator[tuple[str, str, tuple[str, ...]]]
"""A code, a message and the names concerned."""

_FEW_KINDS = 10
"""More kinds than this are assets, which nobody tests in pairs."""
_BUILDS_UP = "A count that is logged with errors looks the same."
_FALLS_BACK = "If the game lowers its quality to keep up, record with that off."
_LINGERS = "If the dead stay for a while, log their count too."


def diagnose_form(fit: Fit) -> Worded:
    """A failed backtest, kinds that do not add up, and costs that take time to show."""
    yield from (*_misfit(fit), *_disturbance(fit), *_dependence(fit), *_slow_costs(fit))
    yield from _untested_sums(fit)


def diagnose_outliers(fit: Fit, ms: Floats, steady_ms: Floats) -> Worded:
    """A table's slow rows that were left out, where no other row tested the same counts.

    `ms` and `steady_ms` are the measured and the fitted times of all the pool's blocks.
    """
    problem = fit.problem
    slow = ms > steady_ms
    slow[problem.block] = False
    if not (fit.is_table and problem.counted and slow.any()):
        return
    mixes = np.column_stack([problem.pool.blocks.counts[kind] for kind in problem.counted])
    for row in np.flatnonzero(slow):
        if not (mixes[problem.block] == mixes[row]).all(axis=1).any():
            counts = zip(problem.counted, mixes[row], strict=True)
            names = tuple(f"{amount(count)} {kind}" for kind, count in counts)
            message = (
                f"The test of {listed(names)} took {duration(ms[row])}, where the others give "
                f"{duration(steady_ms[row])}, and was left out as a stall or a cold start. Repeat "
                "it to see whether those counts are really so slow."
            )
            yield "outlier", message, names


def _misfit(fit: Fit) -> Worded:
    if not (backtest := fit.backtest) or backtest.holds:
        return
    worst = backtest.loads[0]
    where = f"most of all near row {backtest.worst_row + 1:,}"
    if not worst.holds:
        where = (
            f"and {abs(worst.error):.0%} too {'high' if worst.error > 0 else 'low'} with about "
            f"{amount(worst.count)} {worst.kind}, where {duration(worst.measured_ms)} was measured"
        )
    message = (
        f"The fit does not reproduce the capture: it is {backtest.error:.0%} off on average, "
        f"{where}. Log what else changes there, such as how many are visible or active, or each "
        "sort within a count. Or fit only the range that you need, or record on a quieter machine."
    )
    if backtest.worse_than_mean:
        message = (
            "This capture tells no costs: its mean time is nearer to its frames than the fit is. "
            "Something that was not counted decides the time. Log it, or record a run in which "
            "only the counts change, as `framecost plan` writes."
        )
    yield "misfit", message, tuple(dict.fromkeys(c.kind for c in backtest.loads if not c.holds))


def _disturbance(fit: Fit) -> Worded:
    if fit.backtest and (slowness := fit.backtest.slowness):
        message = (
            "The system timers sped up and slowed down together, as on a busy machine, and the "
            f"frame took {slowness:.2f} times the fit on average. The costs are those of the calm "
            "spells, and the backtest allows for the speed. A quieter machine would be surer."
        )
        yield "disturbed", message, ()


def _dependence(fit: Fit) -> Worded:
    for kind, other, ms in (
        find_unfitted_dependence(fit) if fit.problem.is_automatic and fit.backtest else ()
    ):
        step = fit.problem.pool.kinds[other].spread
        message = (
            f"The kinds do not simply add up: one more of {kind} costs about "
            f"{duration(abs(ms) * step)} {'more' if ms > 0 else 'less'} for each {amount(step)} "
            f"more {other}. Their costs are averages over the play, and less sure than their "
            "intervals for any one scene. Log what they share, or "
            f"fit their product with --interaction {kind},{other}."
        )
        yield "interaction", message, (kind, other)


def _untested_sums(fit: Fit) -> Worded:
    """Kinds that a table changed only one at a time, so that it could not show their product."""
    problem = fit.problem
    pairs = list(combinations(problem.counted, 2)) if len(problem.counted) <= _FEW_KINDS else []
    if not (problem.is_automatic and fit.is_table) or fit.df_resid < 2 or problem.products:
        return
    moved = {}
    for kind in problem.counted if pairs else ():
        levels, rows = np.unique(problem.data[kind], return_counts=True)
        moved[kind] = problem.data[kind] != levels[rows.argmax()]
    apart = (pair for pair in pairs if not (moved[pair[0]] & moved[pair[1]]).any())
    if kinds := tuple(dict.fromkeys(kind for pair in apart for kind in pair)):
        message = (
            f"{listed(kinds)} were changed only one at a time, so their costs are assumed to add "
            "up. They do not where kinds act on each other, or load different processors. Add a "
            "test with many of each."
        )
        yield "one-at-a-time", message, kinds


def _slow_costs(fit: Fit) -> Worded:
    problem = fit.problem
    if (width := problem.width) > 1 or not problem.drifts:
        frames = width * problem.pool.blocks.frames.mean()
        message = (
            "Quick changes of the counts show other costs than slow ones, as when work is done in "
            "batches, the clock is coarse or two logs are out of step. The costs come from changes "
            f"that last {frames:,.0f} frames or more, so all that grew with the counts is in them."
        )
        yield "time-scales", message, ()
    if kind := problem.follower:
        message = (
            f"Over long spells {kind} explains time that the other kinds clearly take, as a count "
            "does that grows after slow frames. The costs come from quick changes, and its own "
            "may still be too high. Hold it at set values to be sure."
        )
        yield "feedback", message, (kind,)
    lags = {(t.role, t.name): t for t in problem.nuisances if t.role in ("lag", "linger")}
    # In a fit that fails, these terms stand in for whatever is missing.
    for lag in lags.values() if fit.backtest and fit.backtest.holds else ():
        share, error = fit.coefficient(lag)
        if abs(share) < max(0.15, 4 * error):
            continue
        change, how, other_cause = "changes", "builds up", _BUILDS_UP
        if lag.role == "linger":
            change, how, other_cause = "falls", "lingers", _LINGERS
        elif share < 0:
            how, other_cause = "falls back", _FALLS_BACK
        message = (
            f"After the count {change}, the cost of {lag.name or 'every kind'} {how} "
            f"over some {lag.span * problem.pool.blocks.frames.mean():,.0f} "
            f"frames, and is given as it settles. {other_cause}"
        )
        yield "settling", message, (lag.name,) * bool(lag.name)
