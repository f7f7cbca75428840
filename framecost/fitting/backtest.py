"""Predicts each stretch of the captures from a fit of the others, and says whether that holds."""

import numpy as np

from framecost.fitting.problem import Fit
from framecost.frames.spans import span_at, sums
from framecost.model.records import Backtest, LoadCheck
from framecost.regression import Z95, Flags, Floats, Indices
from framecost.regression.jackknife import held_out_shifts
from framecost.regression.least_squares import solve
from framecost.regression.robust import mad, quantiles

_STRETCHES = 12
_PIECES = 120
"""Frames are judged by the means of so many pieces, in which their jitter evens out."""
_LEAST_DF = 3
_EDGE = 0.15
"""The share of the rows that make a kind's light load, and its heavy one."""
_MOST_CHECKS = 12
_TYPICAL_LIMIT = 0.18
"""The mean absolute error. Drift alone gave up to 13% on the recorded plays."""
_LOAD_LIMIT = 0.08
"""How far off a load may be, beyond what the scatter between stretches explains."""


def run_backtest(fit: Fit) -> Backtest | None:
    """None where there is nothing to predict from, or too little to hold any out."""
    problem, observed = fit.problem, fit.problem.observed
    rows = len(observed.ms)
    if not problem.counted or min(fit.df_resid, rows - fit.solution.rank) < _LEAST_DF:
        return None
    stretches = _cut(fit)
    ends = np.append(stretches[1:], rows)
    shifts = _held_out_shifts(fit, stretches)
    predicted = fit.fitted_ms + np.concatenate(
        [problem.design[a:b] @ shift for a, b, shift in zip(stretches, ends, shifts, strict=True)]
    )
    pieces = np.union1d(stretches, np.arange(0, rows, 1 if fit.is_table else -(-rows // _PIECES)))

    weight, off = observed.weight, predicted - observed.ms
    piece_ms, piece_off, frames = (sums(each * weight, pieces) for each in (observed.ms, off, 1))
    # Where the loads span decades, a fit may be far off the lightest and yet good.
    least_ms = np.abs(piece_ms).sum() / frames.sum() / 2 + 1e-12
    scatter = mad(piece_off / np.maximum(piece_ms, least_ms * frames))
    stretch = span_at(stretches, pieces)

    def check(kind: str, load: str, at: Flags) -> LoadCheck:
        share = at * weight / weight[at].sum()
        seen = sums(share, pieces)
        offs = sums(share * off, pieces)[seen > 0] / seen[seen > 0]
        order = np.argsort(offs)
        # The weighted median, so that one slow spell of the machine fails no load.
        usual = offs[order][np.searchsorted(seen[seen > 0][order].cumsum(), 0.5)]
        visits = 1 / (np.bincount(stretch, seen) ** 2).sum()
        ms, count = float(share @ observed.ms), float(share @ problem.data[kind])
        limit = (_LOAD_LIMIT + 3 * scatter / np.sqrt(visits)) * max(ms, least_ms)
        return LoadCheck(kind, load, count, ms, float(ms + usual), bool(abs(usual) <= limit))

    checks = []
    for kind in problem.counted:
        counts = problem.data[kind]
        light, heavy = quantiles(counts, [_EDGE, 1 - _EDGE])
        checks += [check(kind, "light", counts <= light), check(kind, "heavy", counts >= heavy)]
    checks.sort(key=lambda each: (each.holds, -abs(each.error)))
    error = float(np.abs(piece_off).sum() / (np.abs(piece_ms).sum() + 1e-12))
    holds = error <= _TYPICAL_LIMIT and checks[0].holds
    return Backtest(holds, error, len(stretches), checks[:_MOST_CHECKS])


def misfit_errors(fit: Fit) -> tuple[Floats, float]:
    """Further columns for the covariance factor, and the relative error of any prediction.

    They are what would follow if all that a failed backtest missed went with the counts.
    A table's intervals already hold its scatter, and stay those of least squares.
    """
    if fit.is_table or not fit.backtest or fit.backtest.holds:
        return fit.solution.cov_factor[:, :0], 0.0
    problem, error = fit.problem, max(fit.backtest.error, abs(fit.backtest.loads[0].error) / 2)
    rows = problem.design / (problem.observed.ms.mean() * np.sqrt(len(problem.block)))
    factor = solve(rows, np.zeros(len(rows)), problem.constraints).cov_factor
    return factor * error / Z95 / np.sqrt(len(problem.counted)), error


def _cut(fit: Fit) -> Indices:
    """The first row of each stretch: a row of a short table, whole runs, or equal parts."""
    observed = fit.problem.observed
    units = np.arange(len(observed.ms)) if fit.is_table or fit.problem.changes else observed.starts
    number = min(len(units), 5 * _STRETCHES if fit.is_table else _STRETCHES)
    return units[np.arange(number) * len(units) // number]


def _held_out_shifts(fit: Fit, stretches: Indices) -> Floats:
    """How the coefficients change without each stretch, under the fit's own model of the noise."""
    problem = fit.problem
    rows = fit.whiten(np.column_stack([problem.design, problem.observed.ms - fit.fitted_ms]))
    spans = np.tile(np.arange(len(rows)), (2, 1)) if fit.row_spans is None else fit.row_spans
    first, last = span_at(stretches, spans)
    # A segment's own overhead is no cost, and only its own frames could show it.
    offsets = [problem.places[term][0] for term in problem.nuisances if term.role == "segment"]
    free = problem.constraints.free
    free = free[:, ~free[offsets].any(axis=0)]
    group = np.where(first == last, first, -1)
    return held_out_shifts(rows[:, :-1] @ free, rows[:, -1], group, len(stretches)) @ free.T
