"""Regresses a memory column on the counts, and on the further terms that its readings call for.

The costs come from quick changes of the counts, which collections and loading hardly touch. Memory
that is taken in chunks or freed late hides those, so the fit is repeated on longer blocks, and the
shortest that no longer ones contradict is kept.
"""

from enum import IntEnum
from itertools import count

import msgspec
import numpy as np

from framecost.fitting.garbage import Garbage, find_garbage
from framecost.fitting.memory_lags import choose_lags
from framecost.fitting.memory_series import LEAST_EFFECT, ROWS_PER_COLUMN, MemorySeries
from framecost.regression import Flags, Floats
from framecost.regression.gls import fit_series
from framecost.regression.least_squares import Constraints, Regression, solve
from framecost.regression.merged import fit_merged
from framecost.regression.noise import Observations
from framecost.regression.table import fit_line

_FEWEST_ROWS = 24
_LEAST_LADDER = 8
"""From this longest block on, one of middle length is tried too."""
_LEAST_GAP = 0.03
"""Costs on two time scales that differ by less than this share agree."""
_LEAST_DF = 3
_FAR_NEARER = 2.5
_MOST_LATE_KINDS = 30
_LEAST_BUILT_UP = 0.5
"""Of what collections free. Falls that nothing built up to are unloading, or a kind's own."""
_LEAKED_SHARES = 0.25, 1.4
"""The least and the most that spawns may leak, over what the captures gained. Less is a stand-in
for a cache that fills, and more was only freed late."""


class Holding(IntEnum):
    """The ways in which memory can follow one kind."""

    COUNT = 0
    POOL = 1
    """Its highest count so far."""
    SQUARE = 2
    SHARED = 3
    """Whether there is any, as for the meshes and textures that all of them share."""
    LATE = 4
    """How many more its memory still holds than there are, as when it is freed late."""
    LEAK = 5
    """How many were ever created."""
    CHURN = 6
    """Its count, summed over the frames since the last collection."""


class MemoryFit(msgspec.Struct, frozen=True):
    """The coefficients are the constant's, the `chosen` columns', the garbage's, and the rest."""

    regression: Regression
    columns: Floats
    """Readings × parts × kinds."""
    chosen: Flags
    """Parts × kinds."""
    collected: Flags
    garbage: Floats
    """The fitted garbage at each reading."""
    resid: Floats
    levels: Floats
    """What the map holds at each reading, beyond the first map."""

    def pick(self, part: Holding) -> Floats:
        """The matrix that takes each kind's coefficient of this part out of all: 0 for none."""
        kinds = np.flatnonzero(self.chosen[part])
        matrix = np.zeros((self.chosen.shape[1], len(self.regression.solution.coefs)))
        matrix[kinds, 1 + self.chosen[:part].sum() + np.arange(len(kinds))] = 1
        return matrix

    def coefs(self, part: Holding) -> Floats:
        """Each kind's coefficient of this part."""
        return self.pick(part) @ self.regression.solution.coefs

    def total(self, *parts: Holding) -> Floats:
        """What these parts hold at each reading."""
        return np.asarray(np.sum([self.columns[:, p] @ self.coefs(p) for p in parts], axis=0))

    def settle(self, values: Floats) -> Floats:
        """The readings with nothing late, in the heaviest map, and with all shared memory there."""
        shared = self.total(Holding.SHARED) - self.coefs(Holding.SHARED).sum()
        late = self.total(Holding.LATE)
        return np.asarray(values - late - shared + self.levels.max() - self.levels)


HELD = Holding.COUNT, Holding.POOL, Holding.SQUARE
"""The parts that make up what the kinds hold."""


def find_clear_z(tests: int) -> float:
    """The standard errors that make one of so many estimates clear."""
    return 3 + float(np.log(max(tests, 1))) / 4


def measure_rise(series: MemorySeries, values: Floats) -> float:
    """How much higher the floor is in the last tenth of a capture than in the first, summed."""
    runs = np.split(values, np.flatnonzero(~series.linked)[1:])
    return sum(float(v[-len(v) // 10 :].min() - v[: len(v) // 10 + 1].min()) for v in runs)


def fit_terms(series: MemorySeries) -> MemoryFit:
    """The fit with the terms that the readings call for, or with lags alone if those do far better.

    Memory that is let go some time after its kind looks like collections, pools and leaks.
    """
    few = series.in_order and 0 < len(series.kinds) <= _MOST_LATE_KINDS
    late = choose_lags(series) if few else 0 * series.counts
    fit = _fit_with_garbage(series, late)
    if not late.any():
        return fit
    chosen = np.zeros_like(fit.chosen)
    chosen[Holding.COUNT], chosen[Holding.LATE] = True, late.any(axis=0)
    lagged = _regress(series, Garbage.absent(series), fit.columns, chosen)
    return lagged if _FAR_NEARER * lagged.resid.std() < fit.resid.std() else fit


def _fit_with_garbage(series: MemorySeries, late: Floats) -> MemoryFit:
    """The fit with garbage, if what built up before the collections is what they freed."""
    fit = _select_terms(series, find_garbage(series), late)
    if fit.collected.any():
        falls = series.difference(np.column_stack([fit.garbage, fit.garbage + fit.resid]))
        built_up, freed = -falls[fit.collected].sum(axis=0)
        if not built_up > _LEAST_BUILT_UP * freed > 0:
            return _select_terms(series, Garbage.absent(series), late)
    return fit


def _select_terms(series: MemorySeries, garbage: Garbage, late: Floats) -> MemoryFit:
    """Fit the terms that pass a cheap screen, and again without those that prove unclear."""
    counts, timed = series.counts, series.in_order
    falls = (series.highest - counts).std(0) > 0.1 * counts.std(0)
    highest, created = (n * (falls & timed) for n in (series.highest, counts + series.freed))
    shared = (counts > 0) * (timed & ((counts > 1).mean(axis=0) > 0.1))
    columns = np.stack([counts, highest, counts**2, shared, late, created, garbage.churn], axis=1)
    spans = np.ptp(columns, axis=0)
    spans[Holding.SQUARE] = spans[Holding.COUNT] ** 2 / 4  # How far a parabola leaves its chord.
    least = LEAST_EFFECT * np.ptp(series.values) / np.where(spans, spans, np.nan)
    chosen = _screen(series, garbage, columns, least)
    # One pool's steps hide another's from the screen, which also takes pools for leaks.
    if chosen[[Holding.POOL, Holding.LEAK]].any() and len(counts) >= 2 * ROWS_PER_COLUMN * len(
        counts.T
    ):
        chosen[Holding.POOL] = np.isfinite(least[Holding.POOL])
    for attempt in count():
        fit = _regress(series, garbage, columns, chosen)
        refuted = chosen & ~_confirm(series, fit, least)
        if not refuted.any():
            break
        chosen, least[refuted] = chosen & ~refuted, np.nan
        if not attempt:  # A refuted term may have stood in for another.
            chosen |= _screen(series, garbage, columns, least)
    return fit


def _screen(series: MemorySeries, garbage: Garbage, columns: Floats, least: Floats) -> Flags:
    """Forward selection by least squares, on first differences if the readings are a series.

    Returns the counts, and each term whose coefficient is clearly above 0 and above its `least`.
    """
    rows, _, kinds = columns.shape
    chosen = np.zeros(least.shape, bool)
    chosen[Holding.COUNT] = True
    tried = np.flatnonzero(np.isfinite(least) & ~chosen)
    known = np.column_stack([np.ones(rows), series.counts, garbage.columns, series.place_columns])
    rest = np.column_stack([columns.reshape(rows, -1)[:, tried], series.values])
    spare = rows - known.shape[1] - _LEAST_DF
    if series.in_order:
        steady = series.linked & ~garbage.collected
        known[:, 0], spare = series.row, rows // ROWS_PER_COLUMN - kinds
        known, rest = (series.difference(each)[steady] for each in (known, rest))
    if spare <= 0:
        return chosen
    rounding = 1e-12 * np.einsum("ij,ij->j", rest, rest)
    basis = known @ solve(known, rest[:, -1]).cov_factor
    rest -= basis @ (basis.T @ rest)
    for taken in range(min(spare, len(tried))):
        norms, products = np.einsum("ij,ij->j", rest, rest), rest[:, -1] @ rest
        coefs = (products / np.where(norms > rounding, norms, np.inf))[:-1]
        gains = np.where(coefs > least.flat[tried], coefs * products[:-1], 0)
        best, df_resid = gains.argmax(), len(rest) - basis.shape[1] - taken - 1
        if gains[best] * df_resid <= find_clear_z(len(tried)) ** 2 * abs(norms[-1] - gains[best]):
            break
        chosen.flat[tried[best]] = True
        rest -= np.outer(rest[:, best], rest[:, best] @ rest / norms[best])
    return chosen


def _confirm(series: MemorySeries, fit: MemoryFit, least: Floats) -> Flags:
    """Which of the chosen terms the fit bears out."""
    solution, own = fit.regression.solution, slice(1, 1 + fit.chosen.sum())
    coefs, errors = solution.coefs[own], np.linalg.norm(solution.cov_factor[own], axis=1)
    clear = fit.chosen.copy()
    clear[fit.chosen] = coefs > np.maximum(find_clear_z(1) * errors, least[fit.chosen])
    clear[fit.chosen] &= ~solution.undecided[own]
    clear[Holding.COUNT] = True
    clear[Holding.POOL] &= fit.coefs(Holding.POOL) > np.abs(fit.coefs(Holding.COUNT))
    # Memory that wanders, or fills up, lends a little support to any slow column.
    for part in (Holding.LATE, Holding.SHARED):
        clear[part] &= (fit.resid + fit.total(part)).std() > _FAR_NEARER * fit.resid.std()
    gained = measure_rise(series, fit.settle(series.values) - fit.total(*HELD))
    low, high = np.multiply(_LEAKED_SHARES, gained)
    clear[Holding.LEAK] &= low < measure_rise(series, fit.total(Holding.LEAK)) < high
    return clear


def _regress(series: MemorySeries, garbage: Garbage, columns: Floats, chosen: Flags) -> MemoryFit:
    ones, own = np.ones(len(series.run)), slice(1, 1 + chosen.sum())
    design = np.column_stack([ones, columns[:, chosen], garbage.columns])
    waiting = slice(own.stop - chosen[Holding.CHURN].sum(), design.shape[1])
    if series.in_order:
        trends = _list_trends(series, columns, chosen)
        design = np.column_stack([design, series.place_columns, *trends])
        found = _fit_time_scales(series, design, slice(1, waiting.start))
    else:
        found = fit_line(design, series.values, ones, Constraints.of(design.shape[1], {}))
    coefs = found.solution.coefs
    resid = series.values - design @ coefs
    piled = design[:, waiting] @ coefs[waiting]
    places = slice(waiting.stop, waiting.stop + series.place_columns.shape[1])
    levels = design[:, places] @ coefs[places]
    return MemoryFit(found, columns, chosen, garbage.collected, piled, resid, levels)


def _list_trends(series: MemorySeries, columns: Floats, chosen: Flags) -> list[Floats]:
    """A leak, and a cache that fills. In a ramp the counts rise with time, and take these."""
    held = columns[:, : len(HELD)][:, chosen[: len(HELD)]]
    held = np.column_stack([np.ones(len(held)), held])
    basis = held @ solve(held, series.values).cov_factor
    trends = series.row.astype(float), np.log(series.row + 0.05 * series.row.max())
    return [each for each in trends if (each - basis @ (each @ basis)).std() > 0.1 * each.std()]


def _fit_time_scales(series: MemorySeries, design: Floats, own: slice) -> Regression:
    """The fit on the shortest blocks whose `own` coefficients no longer blocks contradict."""
    rows, width = design.shape
    ones, run = np.ones(rows), np.unique(series.run, return_inverse=True)[1]
    observed, free = Observations(series.values, ones, run, ones < 0), Constraints.of(width, {})
    fits = [fit_series(design, observed, free)]
    widest = rows // max(_FEWEST_ROWS, ROWS_PER_COLUMN * width, 2 * len(observed.starts))
    if widest >= 2:
        if widest >= _LEAST_LADDER:
            fits.append(fit_merged(design, observed, free, round(widest**0.5), drifts=True))
        fits.append(fit_merged(design, observed, free, widest, drifts=True))
    return next(
        fit for at, fit in enumerate(fits) if all(_agree(fit, slow, own) for slow in fits[at + 1 :])
    )


def _agree(quick: Regression, slow: Regression, own: slice) -> bool:
    first, second = (fit.solution for fit in (quick, slow))
    gaps = np.abs(first.coefs[own] - second.coefs[own])
    errors = np.maximum(*(np.linalg.norm(each.cov_factor[own], axis=1) for each in (first, second)))
    clear = gaps > find_clear_z(len(gaps)) * errors
    return not (clear & (gaps > _LEAST_GAP * np.abs(second.coefs[own]))).any()
