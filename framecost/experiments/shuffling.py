"""Orders the levels of each kind so that no kind can stand in for another, or for time."""

import numpy as np

from framecost.regression import Floats

_PASSES = 5
_SWAPS_PER_PASS = 16
_CANDIDATES = 256
_SLOW_WAVES = 4
# Telling the costs apart comes first; telling one kind's curve from another's cost comes second.
_CURVE_WEIGHT = 0.3


def decorrelate(columns: Floats, seed: int) -> Floats:
    """Shuffle each column of a visits × kinds table, then swap away what correlation is left.

    Chance alone leaves correlations near 1/√visits. Each swap lowers the sum of one column's
    squared correlations with the other columns, their squares, and slow waves in time.
    """
    random = np.random.default_rng(seed)
    table = random.permuted(columns, axis=0)
    visits, kinds = table.shape
    time = (np.arange(visits) + 0.5) / visits
    waves = np.cos(np.pi * np.outer(time, np.arange(2, min(_SLOW_WAVES, visits // 10) + 1)))
    drifts = _standardize(np.column_stack([time, waves]))
    for _ in range(_PASSES):
        for kind in range(kinds):
            others = _standardize(np.delete(table, kind, axis=1))
            confounders = np.column_stack([drifts, others, _CURVE_WEIGHT * _standardize(others**2)])
            _swap_away(table[:, kind], confounders, random)
    return table


def _swap_away(column: Floats, confounders: Floats, random: np.random.Generator) -> None:
    """Lower |confoundersᵀ·column|² in place, each time by the best of some random swaps."""
    for _ in range(_SWAPS_PER_PASS):
        first, second = random.integers(len(column), size=(2, _CANDIDATES))
        overlap = column @ confounders
        changes = (column[second] - column[first])[:, None] * (
            confounders[first] - confounders[second]
        )
        left = ((overlap + changes) ** 2).sum(axis=1)
        best = left.argmin()
        if left[best] < overlap @ overlap:
            column[[first[best], second[best]]] = column[[second[best], first[best]]]


def _standardize(columns: Floats) -> Floats:
    """Columns with mean 0 and length 1; one that does not vary becomes zeros."""
    centred = columns - columns.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    scaled: Floats = centred / np.where(lengths > 1e-9, lengths, np.inf)
    return scaled
