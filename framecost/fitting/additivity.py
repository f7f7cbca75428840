"""Tests whether the kinds add up, or one kind's cost depends on another's count."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from framecost.fitting.law_trials import score_test
from framecost.fitting.problem import Fit

_MOST_KINDS = 5
_LEAST_Z = 4.0
_LEAST_CHANGE = 0.12
"""The share by which a standard deviation of one count must change the other's cost."""


class Dependence(NamedTuple):
    """One more of `kind` costs `ms` more for each of `other`."""

    kind: str
    other: str
    ms: float


def find_dependence(fit: Fit) -> Iterator[Dependence]:
    """The clearest product of two of the largest kinds, by a score test, if it matters."""
    data, work = fit.problem.data, fit.work_by_kind()
    kinds = sorted(work, key=lambda kind: -work[kind].std())[:_MOST_KINDS]
    tests = score_test(fit, {(a, b): data[a] * data[b] for a, b in combinations(kinds, 2)})
    if not tests or fit.df_resid < 5:
        return
    pair, (ms, error) = max(tests.items(), key=lambda test: abs(test[1][0]) / test[1][1])
    # The product's swing is the same for both, so it is the larger share of the smaller kind's.
    other, kind = pair
    swing = abs(ms) * np.std(data[kind]) * np.std(data[other])
    if abs(ms) > _LEAST_Z * error and swing > _LEAST_CHANGE * work[kind].std():
        yield Dependence(kind, other, ms)
