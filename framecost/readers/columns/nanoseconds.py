"""Finds the timers among whole numbers in a log whose frame time is in nanoseconds.

Unity's profiler markers are logged so, under names such as `TerrainGeneration`. One that seldom
runs is 0 on most frames, and shows too little jitter for the tests in `evidence`.
"""

import numpy as np

from framecost.readers.capture import Floats
from framecost.readers.columns import hints
from framecost.readers.columns.shapes import SAMPLE_ROWS
from framecost.readers.table import SUMMARY_ROWS, Role, Table, Use

_LEAST_NS = 2000
_FEWEST_RUNS = 5


def find_sparse_timers(table: Table, among: list[str], ms: Floats) -> None:
    """Make a timer of each column that is large on single frames, and 0 on most others."""
    names = [n for n in among if table.roles[n].use in (Use.COUNT, Use.LABEL)]
    for name, values in table.numeric(names if len(table) > SUMMARY_ROWS else ()).items():
        ran = np.flatnonzero(values > 0)[:SAMPLE_ROWS]
        if hints.is_counted(name) or not _FEWEST_RUNS <= len(ran) < 0.9 * len(values):
            continue
        own = values[ran]
        passing = (np.diff(ran) > 1).mean() > 0.5  # Entities stay for a while.
        if passing and own.mean() >= _LEAST_NS and np.median(own / 1e6 - ms[ran]) <= 0:
            table.roles[name] = Role(Use.PART, "ns", "takes time on single frames, as a timer")
