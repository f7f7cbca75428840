"""One channel's regression: which blocks, which terms, and the estimator that suits them."""

from collections.abc import Container, Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import asdict, replace

from framecost.config.fitting import Fitting
from framecost.fitting.pool import Pool
from framecost.model.laws.base import Law
from framecost.model.laws.standard import Exp
from framecost.model.records import Backtest
from framecost.model.terms.base import Data, Term, design_matrix, locate_columns
from framecost.model.terms.product import Product
from framecost.model.terms.standard import Count, Nuisance
from framecost.names import OVERHEAD
from framecost.regression import Flags, Floats, Indices
from framecost.regression.gls import fit_series
from framecost.regression.least_squares import Constraints, Regression, Span
from framecost.regression.merged import fit_merged
from framecost.regression.noise import Noise, Observations
from framecost.regression.table import fit_line, fit_relative, fit_weighted


class Problem(msgspec.Struct, frozen=True, dict=True):
    """Times to explain by the terms of a steady scene, and by nuisance terms."""

    pool: Pool
    observed: Observations
    block: Indices
    """Where each row stands among the pool's blocks."""
    terms: Sequence[Term]
    data: Data
    """The counts and, for each nuisance term, its column."""
    options: Fitting
    per_frame: bool
    width: int = 1
    """How many rows are averaged into one, so that quicker changes play no part."""
    drifts: bool = True
    """Whether slow changes of the time are put down to drift, as far as the counts allow."""
    relative: bool = False
    """Whether a table's errors are known to be a share of the time."""
    follower: str | None = None
    """A kind whose count follows the time, so that slow changes could not be used as a check."""
    provisional: bool = False
    """A count is still rough, and a search for terms or time scales would chase its errors."""

    @cached_property
    def nuisances(self) -> list[Nuisance]:
        """The nuisance terms, whose columns follow those of `terms`."""
        return [key for key in self.data if isinstance(key, Nuisance)]

    @cached_property
    def counted(self) -> dict[str, Count]:
        """The term of each kind."""
        return {term.kind: term for term in self.terms if isinstance(term, Count)}

    @cached_property
    def products(self) -> list[Product]:
        """The terms for pairs of kinds."""
        return [term for term in self.terms if isinstance(term, Product)]

    @cached_property
    def design(self) -> Floats:
        """The design matrix: rows × coefficients."""
        return design_matrix([*self.terms, *self.nuisances], self.data, len(self.block))

    @cached_property
    def places(self) -> dict[Hashable, range]:
        """Where each term's columns stand in the design, by the term's key."""
        every = [*self.terms, *self.nuisances]
        return dict(zip((t.key for t in every), locate_columns(every, self.data), strict=True))

    @cached_property
    def constraints(self) -> Constraints:
        """What the user pinned or declared equal. A pin on an exponential holds its rate."""
        rates = [kind for kind, term in self.counted.items() if isinstance(term.law, Exp)]
        pinned = {self.places[k][0]: ms for k, ms in self.options.pin.items() if k not in rates}
        if len(rates) == len(self.counted) == 1:
            pinned.setdefault(self.places[OVERHEAD][0], 0.0)
        equal = [[self.places[name][0] for name in group] for group in self.options.equal]
        return Constraints.of(self.design.shape[1], pinned, equal)

    @cached_property
    def changed(self) -> Flags:
        """The first row, and those on which a count differs from that of the row before."""
        changed = np.arange(len(self.block)) == 0
        for kind in self.counted:
            changed[1:] |= self.data[kind][1:] != self.data[kind][:-1]
        return changed

    @cached_property
    def changes(self) -> int:
        """How many such changes there are within runs."""
        return int((self.changed & self.observed.linked).sum())

    @property
    def changes_often(self) -> bool:
        """With few changes of the counts, a jump of the overhead cannot be told from a cost."""
        return self.changes >= 10 + 3 * len(self.counted)

    @property
    def is_automatic(self) -> bool:
        """Whether the estimator, the laws and the outliers are chosen from the data."""
        return self.options.method == "auto" and bool(self.observed.ms.min() > 0)

    def nuisance_columns(self, *roles: str) -> list[int]:
        """Where the nuisance terms with these roles stand in the design."""
        return [self.places[term][0] for term in self.nuisances if term.role in roles]

    def only(self, kept: Flags) -> "Problem":
        """The same on some of the rows."""
        data = {key: values[kept] for key, values in self.data.items()}
        return replace(self, observed=self.observed.only(kept), block=self.block[kept], data=data)

    def with_law(self, kind: str, law: Law) -> "Problem":
        """The same with another law for one kind."""
        return replace(self, terms=[Count(kind, law) if t.key == kind else t for t in self.terms])

    def with_nuisances(self, columns: Mapping[Nuisance, Floats]) -> "Problem":
        """The same with these nuisance terms added."""
        return replace(self, data={**self.data, **columns})

    def on_long_blocks(self, width: int, *, drifts: bool = True) -> "Problem":
        """The same on the means of so many rows, with no terms for spawning.

        Over long blocks those could stand in for any misfit.
        """
        dropped = {term for term in self.nuisances if term.role in ("create", "free")}
        return replace(self.without(dropped), width=width, drifts=drifts)

    def without(self, nuisances: Container[Hashable]) -> "Problem":
        """The same without these nuisance terms."""
        return replace(self, data={k: n for k, n in self.data.items() if k not in nuisances})

    def without_nuisances(self) -> "Problem":
        """The same with the steady terms alone."""
        return replace(self, data={kind: self.data[kind] for kind in self.counted})


class Fit(Regression, frozen=True, kw_only=True):
    """A solved problem."""

    problem: Problem
    backtest: Backtest | None = None

    @cached_property
    def fitted_ms(self) -> Floats:
        """The time of each row by the fit, nuisances included."""
        return self.problem.design @ self.solution.coefs

    @cached_property
    def span(self) -> Span:
        """The whitened free columns and times, for trials of further columns."""
        problem, limits = self.problem, self.problem.constraints
        target = problem.observed.ms - problem.design @ limits.fixed
        rows = self.whiten(np.column_stack([limits.free_columns(problem.design), target]))
        return Span.of(rows[:, :-1], rows[:, -1])

    @cached_property
    def law_trials(self) -> dict[str, Any]:
        """Where `LawTrials.of` keeps those that it has made."""
        return {}

    def with_backtest(self, backtest: Backtest | None) -> "Fit":
        """Unlike `replace`, this keeps what has been computed."""
        fit = replace(self, backtest=backtest)
        vars(fit).update(vars(self))
        return fit

    def work_by_kind(self) -> dict[str, Floats]:
        """The time that each kind adds to each row. Two kinds share their product equally."""
        problem, work = self.problem, dict[str, Floats]()
        for term in problem.terms:
            at = problem.places[term.key]
            ms = problem.design[:, at.start : at.stop] @ self.solution.coefs[at.start : at.stop]
            work |= {kind: work.get(kind, 0) + ms / len(term.kinds) for kind in term.kinds}
        return work

    def nuisance_ms(self, *roles: str) -> Floats:
        """The time that the nuisance terms with these roles add to each row."""
        columns = self.problem.nuisance_columns(*roles)
        return self.problem.design[:, columns] @ self.solution.coefs[columns]

    @property
    def log_errors(self) -> Floats:
        """How far each row lies from the fit, as the size of their log ratio."""
        return np.abs(np.log(np.maximum(self.fitted_ms / self.problem.observed.ms, 1e-3)))

    def coefficient(self, key: Hashable) -> tuple[float, float]:
        """A term's first coefficient and its standard error, which is infinite if it is open."""
        at, solution = self.problem.places[key][0], self.solution
        error = np.inf if solution.null_space[at].any() else np.linalg.norm(solution.cov_factor[at])
        return float(solution.coefs[at]), float(error)


def fit_problem(problem: Problem, start: Fit | None = None) -> Fit:
    """Fit by the estimator that suits the rows, starting from a fit of the same rows if given."""
    observed, options = problem.observed, problem.options
    if problem.is_automatic and problem.per_frame:
        noise = start.whiten if start and isinstance(start.whiten, Noise) else None
        if problem.width == 1 and problem.drifts:
            found = fit_series(problem.design, observed, problem.constraints, noise)
        else:
            found = fit_merged(
                problem.design, observed, problem.constraints, problem.width, drifts=problem.drifts
            )
        # However many frames there are, only each run and each change of the counts speak of costs.
        # Two more stand for what the frames themselves show of the noise.
        steady = found.solution.rank - len(problem.nuisances)
        changes = min(problem.changes, len(problem.block) // problem.width)
        found = replace(found, df_resid=changes + len(observed.starts) - steady + 2)
    else:
        curved = {kind: term.law for kind, term in problem.counted.items() if not term.is_linear}
        relative = problem.relative or curved.keys() - options.shape.keys()
        estimator = fit_relative if relative else fit_line
        if not problem.is_automatic or any(isinstance(law, Exp) for law in curved.values()):
            estimator = fit_weighted
        found = estimator(problem.design, observed.ms, observed.weight, problem.constraints)
    return Fit(**asdict(found), problem=problem)
