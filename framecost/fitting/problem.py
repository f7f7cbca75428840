"""One channel's regression: which blocks, which columns, and the estimator that suits them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from framecost.config.fitting import Fitting
from framecost.names import OVERHEAD
from framecost.regression import Z95, Flags, Floats, Indices
from framecost.regression.laws import Law
from framecost.regression.least_squares import Constraints, Solution, t95
from framecost.regression.noise import Noise, Runs
from framecost.regression.series import fit_series
from framecost.regression.table import TableFit, fit_line, fit_relative, fit_weighted


@dataclass(frozen=True, slots=True)
class Problem:
    """Times to explain by an overhead, each kind's law, and nuisances that are billed to none."""

    runs: Runs
    block: Indices
    """Where each row stands among the pool's blocks."""
    counts: dict[str, Floats]
    laws: dict[str, Law]
    fitting: Fitting
    per_frame: bool
    nuisances: dict[tuple[str, str], Floats] = field(default_factory=dict)
    """By what they are and whom they belong to, such as ("added", "projectiles")."""

    def only(self, kept: Flags) -> "Problem":
        """The same on some of the rows."""
        return replace(
            self,
            runs=self.runs.only(kept),
            block=self.block[kept],
            counts={name: n[kept] for name, n in self.counts.items()},
            nuisances={key: values[kept] for key, values in self.nuisances.items()},
        )

    def with_law(self, kind: str, law: Law) -> "Problem":
        """The same with another law for one kind."""
        return replace(self, laws=self.laws | {kind: law})

    def design(self) -> Floats:
        """The columns: the overhead's, each kind's, and last the nuisances."""
        terms = [law.terms(self.counts[kind]) for kind, law in self.laws.items()]
        return np.column_stack([np.ones(len(self.block)), *terms, *self.nuisances.values()])

    def columns(self) -> dict[str | tuple[str, str], range]:
        """Where each kind and each nuisance stands in the design."""
        widths: dict[str | tuple[str, str], int] = {OVERHEAD: 1}
        widths.update((kind, law.width) for kind, law in self.laws.items())
        widths.update((key, 1) for key in self.nuisances)
        places: dict[str | tuple[str, str], range] = {}
        start = 0
        for key, width in widths.items():
            places[key] = range(start, start + width)
            start += width
        return places

    def constraints(self) -> Constraints:
        """What the user pinned or declared equal. A pin on an exponential is its rate."""
        places = self.columns()
        pinned = {
            places[name][0]: ms
            for name, ms in self.fitting.pin.items()
            if name == OVERHEAD or self.laws[name].name != "exp"
        }
        if [law.name for law in self.laws.values()] == ["exp"]:
            pinned.setdefault(0, 0.0)
        equal = [[places[name][0] for name in group] for group in self.fitting.equal]
        return Constraints.of(sum(map(len, places.values())), pinned, equal)


@dataclass(frozen=True, slots=True)
class Fit:
    """A solved problem."""

    problem: Problem
    solution: Solution
    method: str
    whiten: Callable[[Floats], Floats]
    """Turns columns into independent rows whose errors have the variance `inflation`."""
    freedom: float
    inflation: float = 1.0
    run_spread: float = 0.0
    table: TableFit | None = None
    noise: Noise | None = None

    @property
    def fitted_ms(self) -> Floats:
        """The time of each row by the fit, nuisances included."""
        return self.problem.design() @ self.solution.coefficients

    @property
    def reach(self) -> float | None:
        """Standard errors to each side of a 95% interval."""
        if self.table is None:
            return Z95
        return t95(self.freedom) if self.freedom > 0 else None

    def nuisance(self, key: tuple[str, str]) -> tuple[float, float]:
        """A nuisance's coefficient and its standard error, which is infinite if it is hidden."""
        column = self.problem.columns()[key][0]
        error = np.linalg.norm(self.solution.root[column])
        hidden = self.solution.blind[column].any()
        return float(self.solution.coefficients[column]), np.inf if hidden else float(error)


def solved(problem: Problem, start: Fit | None = None) -> Fit:
    """Fit by the estimator that suits the rows, starting from a fit of the same rows if given."""
    design, runs, constraints = problem.design(), problem.runs, problem.constraints()
    timelike = problem.fitting.method == "auto" and runs.ms.min() > 0
    if timelike and problem.per_frame:
        series = fit_series(design, runs, constraints, start.noise if start else None)
        return Fit(
            problem,
            series.solution,
            "series",
            series.noise.whiten,
            series.freedom,
            series.inflation,
            series.run_spread,
            noise=series.noise,
        )
    bent = {kind for kind, law in problem.laws.items() if law.name != "linear"}
    exponential = any(law.name == "exp" for law in problem.laws.values())
    if not timelike or exponential:
        estimator = fit_weighted
    else:
        estimator = fit_relative if bent - problem.fitting.shape.keys() else fit_line
    table = estimator(design, runs.ms, runs.weight, constraints)
    method = "relative" if table.relative else "ols"
    return Fit(problem, table.solution, method, table.whiten, table.freedom, table=table)
