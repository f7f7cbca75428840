"""Predicts each stretch of the captures from a fit of the others, and says whether that holds."""

from collections.abc import Hashable

import numpy as np

from framecost.fitting.law_trials import score_test
from framecost.fitting.pauses import find_pause_rows
from framecost.fitting.problem import Fit
from framecost.frames.spans import span_at, sums
from framecost.model.records import Backtest, LoadCheck
from framecost.regression import Z95, Flags, Floats, Indices
from framecost.regression.jackknife import held_out_shifts
from framecost.regression.least_squares import solve
from framecost.regression.robust import quantiles

_STRETCHES = 12
_PIECES = 120
"""Frames are judged by the means of so many pieces, in which their jitter evens out."""
_LEAST_DF = 3
_CHANGES_IN_A_RUN = 10
"""With so many changes of the counts, each run shows the costs by itself."""
_EDGE = 0.15
"""The share of the rows that make a kind's light load, and its heavy one."""
_MOST_CHECKS = 12
_TYPICAL_LIMIT = 0.18
"""The mean absolute error. Drift alone gave up to 13% on the recorded plays."""
_LOAD_LIMIT = 0.08
"""How far off a load may be, beyond what the scatter between stretches explains."""
_WORSE_THAN_MEAN = 1.25
"""The most that a fit's sum of squares may be over that about the mean: an R² of -0.25."""
_GROSS_LIMIT = 0.2
"""The same for any band of frame times, of which there are many."""
_MOST_ALLOWANCE = (0.2, 0.1)
"""For the scatter of a series, and of a table, since a misfit is in the scatter too."""
_BEND_Z = 4.0
_BAND_RATIO = 1.4
_BAND_SHARE = 0.02
"""A band of fewer frames may be a single slow spell."""
_SLIGHT_MS = 3.0
"""In a shorter frame, errors count as shares of this time."""


def run_backtest(fit: Fit, shift_ms: Floats | float = 0.0) -> Backtest | None:
    """None where there is nothing to predict from, or too little to hold any out.

    `shift_ms` is what holding out each row's stretch changes, beyond the fit's own coefficients.
    """
    problem, observed = fit.problem, fit.problem.observed
    rows = len(observed.ms)
    if not problem.counted or min(fit.df_resid, rows - fit.solution.rank) < _LEAST_DF:
        return None
    stretches = _cut_stretches(fit)
    ends = np.append(stretches[1:], rows)
    shifts = _held_out_shifts(fit, stretches)
    fitted = fit.fitted_ms
    predicted = (
        fitted
        + shift_ms
        + np.concatenate(
            [
                problem.design[a:b] @ shift
                for a, b, shift in zip(stretches, ends, shifts, strict=True)
            ]
        )
    )
    # The fit is that of the calm spells, and a disturbed machine is no fault of it.
    speed: Floats | float = 1 + fit.interference
    if len(observed.starts) > 1 and problem.changes >= _CHANGES_IN_A_RUN * len(observed.starts):
        # Runs differ in speed, which the intervals allow for. What is judged is how each one moves.
        levels = [sums(ms * observed.weight, observed.starts) for ms in (observed.ms, predicted)]
        speed = (levels[0] / np.maximum(levels[1], levels[0] / 3))[observed.run]
    # What happens within a pause says nothing of the costs.
    paused = find_pause_rows(problem)
    fitted, predicted = (np.where(paused, observed.ms, ms * speed) for ms in (fitted, predicted))
    pieces = np.array(
        sorted({*stretches, *range(0, rows, 1 if fit.is_table else -(-rows // _PIECES))})
    )
    piece_ms, piece_off = (
        sums(ms * observed.weight, pieces) for ms in (observed.ms, predicted - observed.ms)
    )
    checks = _check_loads(fit, fitted, predicted, pieces, span_at(stretches, pieces))
    checks.sort(key=lambda each: (each.holds, -round(abs(each.error), 9)))
    error = float(np.abs(piece_off).sum() / (np.abs(piece_ms).sum() + 1e-12))
    mean_ms = np.average(observed.ms, weights=observed.weight)
    missed, spread = (observed.weight @ (ms - observed.ms) ** 2 for ms in (fitted, mean_ms))
    useless = bool(missed > _WORSE_THAN_MEAN * spread and error > _LOAD_LIMIT / 2)
    holds = error <= _TYPICAL_LIMIT and checks[0].holds and not useless
    worst = problem.pool.blocks.row[problem.block[pieces[np.abs(piece_off).argmax()]]]
    return Backtest(
        holds, error, len(stretches), checks[:_MOST_CHECKS], int(worst), worse_than_mean=useless
    )


def _check_loads(
    fit: Fit, fitted: Floats, held_out: Floats, pieces: Indices, stretch: Indices
) -> list[LoadCheck]:
    """Each kind's light and heavy load, and any band of frame times that is grossly off."""
    problem, ms, weight = fit.problem, fit.problem.observed.ms, fit.problem.observed.weight
    # Where the loads span decades, a fit may be far off the lightest and yet good.
    least_ms = min(float(np.abs(ms).mean()) / 2, _SLIGHT_MS) + 1e-12
    scales = np.maximum(sums(ms * weight, pieces), least_ms * sums(weight, pieces))
    scatter = float((sums((held_out - ms) * weight, pieces) / scales).std())

    def check(kind: str, load: str, at: Flags, predicted: Floats, limit: float) -> LoadCheck:
        share = at * weight / weight[at].sum()
        seen = sums(share, pieces)
        limit += min(
            3 * scatter * np.linalg.norm(np.bincount(stretch, seen)), _MOST_ALLOWANCE[fit.is_table]
        )
        scale = np.maximum(sums(share * ms, pieces), least_ms * seen)[seen > 0]
        errors = sums(share * (predicted - ms), pieces)[seen > 0] / scale
        # The weighted median, so that one slow spell of the machine fails no load.
        order = np.argsort(errors)
        error = float(errors[order][np.searchsorted(seen[seen > 0][order].cumsum(), 0.5)])
        mean, count = float(share @ ms), float(share @ problem.data[kind])
        return LoadCheck(
            kind, load, count, mean, mean + error * max(mean, least_ms), bool(abs(error) <= limit)
        )

    checks = []
    for kind in problem.counted:
        counts = problem.data[kind]
        light, heavy = quantiles(counts, [_EDGE, 1 - _EDGE])
        for load, at in (("light", counts <= light), ("heavy", counts >= heavy)):
            # A table's last row is far from the others, so it is judged by whichever is nearer.
            ways = (held_out, fitted) if fit.is_table else (held_out,)
            each = (check(kind, load, at, predicted, _LOAD_LIMIT) for predicted in ways)
            checks.append(min(each, key=lambda found: not found.holds))
    band = np.log(np.maximum(fitted, least_ms)) // np.log(_BAND_RATIO)
    largest, _ = max(fit.work_by_kind().items(), key=lambda work: np.ptp(work[1]))
    for at in (band == value for value in set(band.tolist())):
        if fit.is_table or weight[at].sum() >= _BAND_SHARE * weight.sum():
            found = check(largest, "medium", at, fitted, _GROSS_LIMIT)
            checks += [] if found.holds else [found]
    return checks


def misfit_errors(fit: Fit) -> tuple[Floats, float]:
    """Further columns for the covariance factor, and the relative error of any prediction.

    They are what would follow if all that a failed backtest missed, or else a clear bend in the
    whole load, went with the counts. A table's covariance already holds its scatter.
    """
    none, problem, backtest = fit.solution.cov_factor[:, :0], fit.problem, fit.backtest
    if not (problem.is_automatic and backtest):
        return none, 0.0
    error = (
        0.0 if backtest.holds else min(max(backtest.error, abs(backtest.loads[0].error) / 2), 0.5)
    )
    if fit.is_table or not (missed := _measure_bend(fit) if backtest.holds else backtest.error):
        return none, error
    rows = problem.design / (problem.observed.ms.mean() * np.sqrt(len(problem.block)))
    factor = solve(rows, np.zeros(len(rows)), problem.constraints).cov_factor
    return factor * missed / Z95 / np.sqrt(len(problem.counted)), error


def _measure_bend(fit: Fit) -> float:
    """The share of the frame that the squared load would add, if it is clear (Ramsey's RESET).

    All kinds get dearer together as a cache fills, which the law of no one kind describes.
    """
    load = sum(fit.work_by_kind().values())
    square = np.square(load - np.mean(load))
    ms, error = score_test(fit, {0: square}).get(0, (0, 1))
    return float(abs(ms) * square.std() / fit.fitted_ms.mean()) * (abs(ms) > _BEND_Z * error)


def _cut_stretches(fit: Fit) -> Indices:
    """The first row of each stretch: a row of a short table, whole runs, or equal parts."""
    observed = fit.problem.observed
    units = np.arange(len(observed.ms)) if fit.is_table or fit.problem.changes else observed.starts
    number = min(len(units), 5 * _STRETCHES if fit.is_table else _STRETCHES)
    return units[np.arange(number) * len(units) // number]


def assign_stretches(fit: Fit, rows: int) -> tuple[Indices, Indices]:
    """The stretches' first rows, and the stretch of each whitened row, or -1 if it spans two."""
    stretches = _cut_stretches(fit)
    spans = np.tile(np.arange(rows), (2, 1)) if fit.row_spans is None else fit.row_spans
    first, last = span_at(stretches, spans)
    return stretches, np.where(first == last, first, -1)


def held_out_gain(fit: Fit, key: Hashable) -> float:
    """By how much one term lowers the whitened sum of squares of held-out stretches."""
    stretches = _cut_stretches(fit)
    design, resid, group, free = _whiten_stretches(fit)
    if (group < 0).all():
        return 0.0
    own = free[fit.problem.places[key]].any(axis=0)
    # Without the term, its time is part of the residual.
    wider = resid + design[:, own] @ (fit.solution.coefs @ free)[own]
    losses = []
    for columns, target in ((design[:, ~own], wider), (design, resid)):
        left = target - columns @ solve(columns, target).coefs
        shifts = held_out_shifts(columns, left, group, len(stretches))
        errors = (left - np.einsum("ij,ij->i", columns, shifts[group]))[group >= 0]
        losses.append(float(errors @ errors))
    return losses[0] - losses[1]


def _held_out_shifts(fit: Fit, stretches: Indices) -> Floats:
    """How the coefficients change without each stretch, under the fit's own model of the noise."""
    design, resid, group, free = _whiten_stretches(fit)
    return held_out_shifts(design, resid, group, len(stretches)) @ free.T


def _whiten_stretches(fit: Fit) -> tuple[Floats, Floats, Indices, Floats]:
    """The whitened free columns and residuals, each row's stretch or -1, and those columns."""
    problem = fit.problem
    rows = fit.whiten(np.column_stack([problem.design, problem.observed.ms - fit.fitted_ms]))
    # A segment's own overhead is no cost, and only its own frames could show it.
    offsets = problem.nuisance_columns("segment")
    free = problem.constraints.free
    kept = ~free[offsets].any(axis=0)
    design = problem.constraints.free_columns(rows[:, :-1])[:, kept]
    return design, rows[:, -1], assign_stretches(fit, len(rows))[1], free[:, kept]
