"""Joins the readings of one memory column from all the captures."""

import msgspec
import numpy as np

from framecost.fitting.pool import Pool
from framecost.frames.memory import Readings
from framecost.frames.rows import SERIES_ROWS
from framecost.names import fold
from framecost.regression import Flags, Floats, Indices
from framecost.regression.robust import thinning
from framecost.units import BYTES_IN

_MOST_ROWS = 6000
ROWS_PER_COLUMN = 6
"""The fewest readings for each column that a fit is given beyond the counts."""
LEAST_EFFECT = 0.01
"""Of the range of the memory. Exact readings make the least trifle significant."""


class MemorySeries(msgspec.Struct, frozen=True):
    """One column's readings in all the captures that have it. Counts are readings × kinds."""

    unit: str
    kinds: list[str]
    constants: dict[str, float]
    run: Indices
    row: Indices
    values: Floats
    counts: Floats
    highest: Floats
    freed: Floats
    peak: float
    in_order: bool
    """Whether they are a series in time, and not the independent rows of a table."""
    places: dict[str, Flags] = {}
    """The readings in each map, if the counts change often enough to tell a map's own memory."""

    @property
    def place_columns(self) -> Floats:
        """Readings × maps: an indicator for each but the first."""
        return np.reshape([*self.places.values()][1:], (-1, len(self.run))).T.astype(float)

    @property
    def linked(self) -> Flags:
        """Which readings follow another of the same capture."""
        return np.diff(self.run, prepend=-1) == 0

    def difference(self, columns: Floats) -> Floats:
        """The change of each column since the reading before, and 0 where a capture starts."""
        steps = np.diff(columns, axis=0, prepend=columns[:1])
        steps[~self.linked] = 0
        return steps


def gather_series(pool: Pool, name: str) -> MemorySeries:
    """The readings in the first capture's unit, with the kinds that changed among them."""
    runs = {
        at: readings
        for at, capture in enumerate(pool.captures)
        for own, readings in capture.readings.items()
        if fold(own) == fold(name)
    }
    run = np.repeat(list(runs), [len(each.row) for each in runs.values()])
    some = thinning(len(run), max(_MOST_ROWS, 4 * len(runs)))

    def table(readings: Readings, columns: dict[str, Floats]) -> Floats:
        own, absent = {fold(k): n for k, n in columns.items()}, np.zeros(len(readings.row))
        return np.reshape([own.get(fold(k), absent) for k in pool.kinds], (-1, len(absent))).T

    counts = np.vstack([table(each, each.counts) for each in runs.values()])[some]
    highest = np.vstack([table(each, each.highest_counts) for each in runs.values()])[some]
    freed = np.vstack([table(each, each.freed_counts) for each in runs.values()])[some]
    unit = next(iter(runs.values())).unit
    scales = {at: BYTES_IN[each.unit] / BYTES_IN[unit] for at, each in runs.items()}
    timed = all(pool.captures[at].per_frame and pool.captures[at].ordered for at in runs)
    moves = dict(zip(pool.kinds, np.ptp(counts, axis=0) > 0, strict=True))
    row = np.concatenate([each.row for each in runs.values()])[some]
    in_order = timed and len(run) >= SERIES_ROWS
    changes = np.diff(counts, axis=0).any(axis=1).sum()
    places = pool.find_places(run[some], row) if in_order else {}
    return MemorySeries(
        unit=unit,
        kinds=[kind for kind in pool.kinds if moves[kind]],
        constants={k: float(n) for k, n in zip(pool.kinds, counts[0], strict=True) if not moves[k]},
        run=run[some],
        row=row,
        values=np.concatenate([each.values * scales[at] for at, each in runs.items()])[some],
        counts=counts[:, list(moves.values())],
        highest=highest[:, list(moves.values())],
        freed=freed[:, list(moves.values())],
        peak=max(each.peak * scales[at] for at, each in runs.items()),
        in_order=in_order,
        places=places if changes >= ROWS_PER_COLUMN * len(places) else {},
    )
