"""Tries growth laws for one kind under the noise of a fit, without fitting it all again."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from framecost.fitting.problem import Fit
from framecost.regression import Floats
from framecost.regression.laws import BENT, Law
from framecost.regression.least_squares import solve

# What each law must gain, in twice the log likelihood, for the freedom that it has.
PRICES = {"square": 0.0, "nlogn": 0.0, "quadratic": 3.0, "blowup": 4.0, "knee": 7.0}
_MOST_ROWS = 6000


@dataclass(frozen=True, slots=True)
class Trial:
    """A law, its coefficients, and the whitened squares that it leaves."""

    law: Law
    coefficients: Floats
    squares: float


class Comparison:
    """Every column but the kind's own is projected out, and so left free."""

    def __init__(self, fit: Fit, kind: str) -> None:
        problem = fit.problem
        self.fit, self.counts = fit, problem.counts[kind]
        self.low, self.high = float(self.counts.min()), float(self.counts.max())
        limits, design = problem.constraints(), problem.design()
        own = limits.free[problem.columns()[kind]].any(axis=0)
        rest = fit.whiten(
            np.column_stack(
                [design @ limits.free[:, ~own], problem.runs.ms - design @ limits.fixed]
            )
        )
        self.others = rest[:, :-1] @ solve(rest[:, :-1], rest[:, -1]).root
        self.target = self._apart(rest[:, -1])

    def _apart(self, columns: Floats) -> Floats:
        return columns - self.others @ (self.others.T @ columns)

    def trials(self, laws: list[Law]) -> list[Trial]:
        """Each law's coefficients, and the squares that it leaves."""
        terms = [law.terms(self.counts) for law in laws]
        columns = self._apart(self.fit.whiten(np.hstack(terms)))
        ends = np.cumsum([t.shape[1] for t in terms])[:-1]
        trials = []
        for law, design in zip(laws, np.split(columns, ends, axis=1), strict=True):
            coefficients = solve(design, self.target).coefficients
            miss = self.target - design @ coefficients
            trials.append(Trial(law, coefficients, float(miss @ miss) / self.fit.inflation))
        return trials

    def best(self, name: str, allowed: Callable[[Trial], bool], rounds: int = 2) -> Trial | None:
        """The family's best member, found on ever finer grids of its bend."""
        if name not in BENT:
            return next(filter(allowed, self.trials([Law(name)])), None)
        centre, reach, found = 0.5, 0.5, None
        for _ in range(rounds):
            grid = np.linspace(max(centre - reach, 0), min(centre + reach, 1), 9)
            trials = self.trials([Law(name).bend_at(p, self.low, self.high) for p in grid])
            fair = [pair for pair in zip(grid, trials, strict=True) if allowed(pair[1])]
            if not fair:
                break
            centre, found = min(fair, key=lambda pair: pair[1].squares)
            reach /= 4
        return found

    def rises(self, trial: Trial) -> bool:
        """More entities never take less time, and a parabola never turns down further on."""
        curve = trial.law.terms(np.linspace(self.low, self.high, 50)) @ trial.coefficients
        upward = trial.law.name != "quadratic" or trial.coefficients[1] > 0
        return bool(upward and np.diff(curve).min() >= -1e-3 * np.ptp(curve))

    def ranked(self) -> list[tuple[float, Trial]]:
        """The curves by their gain over a line less their price, best first."""
        levels = len(np.unique(self.counts[:: 1 + len(self.counts) // _MOST_ROWS]))
        names = [
            name for name in PRICES if levels >= (5 if name == "knee" else 4 if PRICES[name] else 3)
        ]
        trials = [trial for name in names if (trial := self.best(name, self.rises))]
        line = self.trials([Law()])[0]
        least = min(trial.squares for trial in [line, *trials])
        freedom = max(self.fit.freedom, 1)
        # A table knows its scatter only from the best law; a poor one must not set the scale.
        scatter = max(least, 1e-12) if self.fit.table and levels >= 6 else freedom

        def loss(trial: Trial) -> float:
            return float(freedom * np.log1p((trial.squares - least) / scatter))

        gains = [(loss(line) - loss(trial) - PRICES[trial.law.name], trial) for trial in trials]
        return sorted(gains, key=lambda pair: -pair[0])

    def gap(self, trial: Trial) -> tuple[float, int]:
        """How far the curve lies from its nearest line, as a share, over how many counts."""
        rows = slice(None, None, 1 + len(self.counts) // _MOST_ROWS)
        levels, first = np.unique(self.counts[rows], return_index=True)
        ms = np.abs(self.fit.problem.runs.ms[rows][first]) + 1e-12
        curve = trial.law.terms(levels) @ trial.coefficients / ms
        line = np.column_stack([1 / ms, levels / ms])
        gap = curve - line @ solve(line, curve).coefficients
        return float(np.sqrt((gap**2).mean())), len(levels)
