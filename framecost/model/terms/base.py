"""What every term provides."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from framecost.regression import Floats

Data = Mapping[Any, Floats]
"""Each kind's counts, by name. During a fit it also holds the column of each `Nuisance`."""


class Term(msgspec.Struct, frozen=True, tag=str.lower, omit_defaults=True):
    """One additive part of a channel's time: its columns times their coefficients.

    A subclass defines `propose`, `kinds` and `columns`. As in a growth law, `columns` uses only
    arithmetic, numpy ufuncs and `np.where`. Its fields are what the model file stores.
    """

    @classmethod
    def propose(cls, counts: Data) -> Sequence["Term"]:
        """The terms of this class with which a fit of these counts starts."""
        raise NotImplementedError(f"{cls.__name__} proposes no terms")

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds on whose counts the columns depend."""
        return ()

    @property
    def key(self) -> Hashable:
        """What tells it from the other terms of a fit."""
        return self

    def columns(self, data: Data) -> Sequence[Floats | float]:
        """The columns of the design matrix: one for each coefficient."""
        raise NotImplementedError(f"{type(self).__name__} defines no columns")

    def derivatives(self, data: Data, kind: str) -> Sequence[Floats | float]:
        """Each column's derivative by one kind's count; by default, a central difference."""
        step = 1e-6 * np.maximum(np.abs(data[kind]), 1e-3)
        own = {name: data[name] for name in self.kinds}
        below, above = (self.columns(own | {kind: data[kind] + by}) for by in (-step, step))
        return [(high - low) / (2 * step) for low, high in zip(below, above, strict=True)]

    def extrapolation_bounds(self, data: Data, coefs: Sequence[float]) -> tuple[Any, Any]:
        """How far to move the low and the high end of an interval, for doubt about the form."""
        return 0.0, 0.0


class KindTerm(Term, frozen=True):
    """A term of one kind's count, with which no fit starts."""

    kind: str

    @classmethod
    def propose(cls, counts: Data) -> list[Term]:
        return []

    @property
    def kinds(self) -> tuple[str, ...]:
        return (self.kind,)


def locate_columns(terms: Sequence[Term], data: Data) -> list[range]:
    """Where each term's columns stand in the design matrix."""
    ends = np.cumsum([0, *(len(term.columns(data)) for term in terms)]).tolist()
    return list(map(range, ends, ends[1:]))


def design_matrix(terms: Sequence[Term], data: Data, rows: int) -> Floats:
    """The columns of all the terms, side by side: rows × coefficients."""
    columns = [column for term in terms for column in term.columns(data)]
    design = np.empty((rows, len(columns)), order="F")
    for at, column in enumerate(columns):
        design[:, at] = column
    return design


def derivative_matrix(terms: Sequence[Term], scene: Data, kinds: Sequence[str]) -> Floats:
    """Each column's derivative by each of these kinds, in one scene: kinds × coefficients."""
    places, row_of = locate_columns(terms, scene), {kind: row for row, kind in enumerate(kinds)}
    rows = np.zeros((len(kinds), places[-1].stop if places else 1))
    for term, place in zip(terms, places, strict=True):
        for kind in filter(row_of.__contains__, term.kinds if place else ()):
            rows[row_of[kind], place] = term.derivatives(scene, kind)
    return rows
