"""Tries growth laws under the noise of an existing fit, without fitting it all again.

The other columns are projected out of the whitened rows (Frisch-Waugh-Lovell), so each trial is
a regression on one to three columns.
"""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TypeVar

import msgspec
import numpy as np

from framecost.fitting.problem import Fit
from framecost.model.laws import SHAPES
from framecost.model.laws.base import Law, NonlinearLaw
from framecost.model.laws.standard import Linear
from framecost.regression import Floats
from framecost.regression.least_squares import Span, qr_compress, solve
from framecost.regression.robust import quantiles, thinning

Key = TypeVar("Key")
_MOST_ROWS = 6000
_MOST_EXACT_ROWS = 1000
_KNOTS = 48
_PROFILE = np.linspace(0, 1, 17)
_CANDIDATES = list(dict.fromkeys(law for law in SHAPES.values() if law.penalty is not None))
_TIED = 0.999
"""A correlation between two counts."""


class Trial(msgspec.Struct, frozen=True):
    """A law, its coefficients, and the whitened residual sum of squares that it leaves."""

    law: Law
    coefs: Floats
    rss: float

    def curve(self, counts: Floats) -> Floats:
        """The time that it gives for these counts."""
        return self.coefs @ np.array(self.law.basis(counts))


def _partial_out(
    fit: Fit, kind: str | None, *beside: Floats
) -> tuple[Floats, Callable[[Floats], Floats]]:
    """The whitened times, and a function that removes from whitened columns all that the fit's
    free columns and those `beside` explain, but for this kind's. The times have been through it."""
    span, problem = fit.span, fit.problem
    own = problem.constraints.free[problem.places[kind] if kind else []].any(axis=0)
    if beside:
        span = Span.of(np.hstack([span.columns, fit.whiten(np.column_stack(beside))]), span.target)
    project = span.projector(np.append(own, np.zeros(len(beside), bool)))
    return project(span.target), project


def score_test(
    fit: Fit, columns: Mapping[Key, Floats], *beside: Floats
) -> dict[Key, tuple[float, float]]:
    """For each column, the coefficient that it would get if added alone, and its standard error.

    The columns `beside` are taken to be in the fit already.
    """
    if not columns:
        return {}
    resid, project = _partial_out(fit, None, *beside)
    whitened = fit.whiten(np.column_stack(list(columns.values())))
    return {
        key: (float(column @ resid / size), float(np.sqrt(fit.inflation / size)))
        for key, column, whole in zip(columns, project(whitened).T, whitened.T, strict=True)
        if (size := column @ column) > 1e-14 * (whole @ whole)
    }


def curvature_score_test(fit: Fit, kinds: list[str]) -> dict[str, tuple[float, float]]:
    """The score test of an added n², for each kind."""
    return score_test(fit, {kind: fit.problem.data[kind] ** 2 for kind in kinds})


def _is_tied(fit: Fit, kind: str) -> bool:
    """Whether other counts move almost as this one does.

    A law with no linear part would then leave that part to them, and so split the cost by its form.
    """
    problem = fit.problem
    closest = sorted(map(abs, problem.pool.kinds[kind].correlations))[-2:-1]
    return max(closest, default=0) > _TIED or bool(
        fit.solution.undecided[problem.places[kind]].any()
    )


def _has_line(law: Law) -> bool:
    """Whether a law's first column is the count itself."""
    counts = np.array([2.0, 3.0])
    member = law.at(0.5, counts) if isinstance(law, NonlinearLaw) else law
    return np.array_equal(member.basis(counts)[0], counts)


class LawTrials:
    """The trials of one kind."""

    @classmethod
    def of(cls, fit: Fit, kind: str) -> "LawTrials":
        """The choice of a law and the search for its alternatives share their trials."""
        if kind not in fit.law_trials:
            fit.law_trials[kind] = cls(fit, kind)
        return fit.law_trials[kind]

    def __init__(self, fit: Fit, kind: str) -> None:
        self.inflation, self.df_resid, self.is_table = fit.inflation, fit.df_resid, fit.is_table
        self.counts, whiten = fit.problem.data[kind], fit.whiten
        self.low, self.high = float(self.counts.min()), float(self.counts.max())
        some = thinning(len(self.counts), _MOST_ROWS)
        self.distinct, first = np.unique(self.counts[some], return_index=True)
        self.distinct_ms = np.abs(fit.problem.observed.ms[some][first]) + 1e-12
        self.levels = len(first)
        # A table's counts often double from row to row, so that most lie at the foot of its range.
        self.searched = self.distinct if fit.is_table else np.array([self.low, self.high])
        self.candidates = (
            list(filter(_has_line, _CANDIDATES)) if _is_tied(fit, kind) else _CANDIDATES
        )
        self.target, project = _partial_out(fit, kind)
        self.whiten: Callable[[Floats], Floats] = lambda columns: project(whiten(columns))
        if len(self.counts) > _MOST_EXACT_ROWS:
            self._interpolate()

    def _interpolate(self) -> None:
        """Try the laws at a few knots only, joined by lines, so that all are whitened at once."""
        evenly = np.linspace(0, 1, _KNOTS // 2)
        spaced = [*quantiles(self.distinct, evenly), *(self.low + evenly * (self.high - self.low))]
        knots = np.array(
            sorted({self.low, self.high, *(spaced if self.levels > _KNOTS else self.distinct)})
        )
        hats = np.column_stack([np.interp(self.counts, knots, one) for one in np.eye(len(knots))])
        triangle = qr_compress(np.vstack([self.whiten(hats).T, self.target])).T
        self.counts, self.target = knots, triangle[:, -1]
        self.whiten = lambda columns: triangle[:, :-1] @ columns

    def run(self, laws: list[Law]) -> list[Trial]:
        """One trial of each law."""
        bases = [law.basis(self.counts) for law in laws]
        columns = self.whiten(np.column_stack([c for b in bases for c in b]))
        designs, trials = np.split(columns, np.cumsum([len(b) for b in bases])[:-1], axis=1), []
        for law, design in zip(laws, designs, strict=True):
            coefs = solve(design, self.target).coefs
            resid = self.target - design @ coefs
            trials.append(Trial(law, coefs, float(resid @ resid) / self.inflation))
        return trials

    def best(self, law: Law, allowed: Callable[[Trial], bool], rounds: int = 3) -> Trial | None:
        """The best allowed member of a law's family, found on ever finer grids of its `theta`."""
        if not isinstance(law, NonlinearLaw):
            return next(filter(allowed, self.run([law])), None)
        centre, half, found = 0.5, 0.5, None
        for _ in range(rounds):
            grid = np.linspace(max(centre - half, 0), min(centre + half, 1), 9)
            trials = self.run([law.at(position, self.searched) for position in grid])
            fair = [pair for pair in zip(grid, trials, strict=True) if allowed(pair[1])]
            if not fair:
                break
            (centre, found), half = min(fair, key=lambda pair: pair[1].rss), half / 4
        return found

    def _rises(self, trial: Trial) -> bool:
        """More entities never take less time."""
        curve = trial.curve(np.linspace(self.low, self.high, 50))
        rising = np.diff(curve).min() >= -1e-3 * np.ptp(curve)
        return bool(rising and trial.law.admits(trial.coefs.tolist()))

    def rank(self) -> list[tuple[float, Trial]]:
        """The curves, best first, by their deviance gain over a line, less their penalty."""
        return self._gains(self._best_of_each)

    def most_explained(self) -> float:
        """The most that any curve takes off the line's sum of squares, less its penalty."""
        (line,) = self.run([Linear()])
        each = (line.rss - trial.rss - (trial.law.penalty or 0) for trial in self._best_of_each)
        return max(each, default=0.0)

    @cached_property
    def _best_of_each(self) -> list[Trial]:
        laws = [law for law in self.candidates if self.levels >= law.min_levels]
        return [trial for law in laws if (trial := self.best(law, self._rises))]

    def _gains(self, trials: list[Trial]) -> list[tuple[float, Trial]]:
        (line,) = self.run([Linear()])
        least, df_resid = min(trial.rss for trial in [line, *trials]), max(self.df_resid, 1)
        # A table knows its scatter only from the best law; a poor one must not set the scale.
        scale = max(least, 1e-12) if self.is_table and self.levels >= 6 else df_resid

        def deviance(trial: Trial) -> float:
            return float(df_resid * np.log1p((trial.rss - least) / scale))

        gains = [(deviance(line) - deviance(t) - (t.law.penalty or 0), t) for t in trials]
        return sorted(gains, key=lambda pair: -pair[0])

    def allowed(self, margin: float) -> list[Trial]:
        """Of each law, the member that rises most past the range, among those whose penalised gain
        is within `margin` of the best. A law may be too rich to be chosen and still be allowed."""
        members = [
            member
            for law in self.candidates
            for member in (
                [law.at(position, self.searched) for position in _PROFILE]
                if isinstance(law, NonlinearLaw)
                else [law]
            )
        ]
        trials = [*filter(self._rises, self.run(members)), *self._best_of_each]
        gains = self._gains(trials)
        least = max([0, *(gain for gain, _ in gains)]) - margin
        ends = self.high * np.array([1, 2])
        near = [trial for gain, trial in gains if gain > least]
        near.sort(key=lambda trial: np.nan_to_num(np.diff(trial.curve(ends))[0], nan=np.inf))
        return list({type(trial.law): trial for trial in near}.values())

    def gap_from_line(self, trial: Trial) -> float:
        """The RMS distance of a curve from its nearest line, as a share of the time."""
        curve = trial.curve(self.distinct) / self.distinct_ms
        line = np.column_stack([1 / self.distinct_ms, self.distinct / self.distinct_ms])
        return float(np.sqrt(((curve - line @ solve(line, curve).coefs) ** 2).mean()))
