"""Leaves out the pauses and menus in which entities are counted, but are not run.

A stretch that is empty, or far slower than play, stays and gets an overhead of its own.
"""

import numpy as np

from framecost.readers.capture import Floats
from framecost.readers.columns import hints
from framecost.readers.columns.shapes import thin
from framecost.readers.table import SUMMARY_ROWS, Mask, Rows, Table, Use, flags, quote
from framecost.regression.robust import mad, median

_MOST_STATES, _MOST_COUNTS = 20, 50
_MOVES = 0.03
"""Of the time: the least by which the counts of a stretch should have moved it."""
_MATTERS, _MOST_SLOWER = 0.1, 2.0
"""Of the time in play: what a stretch's entities should have taken, and the most that it takes."""
_UNPAID = 0.3
"""Below this share of their usual cost, the entities of a stretch were not being run."""


def drop_pauses(table: Table, time: str) -> Table:
    """Without the rows of each state that is named as a pause, if its time ignores the counts."""
    counts = table.numeric(table.used_as(Use.COUNT))
    for name in [n for n in table.used_as(Use.STATE) if n in table.guessed]:
        labels = table.text(name)
        if not 0 < len(counts) <= _MOST_COUNTS or labels.n_unique() > _MOST_STATES:
            continue
        for value in labels.drop_nulls().unique(maintain_order=True):
            if not means_idle(name, value):
                continue
            rows = flags(table.text(name) == value)
            if _ignores_counts(table, time, rows):
                table = table.keep(~rows, f"{name} is {quote(value)}")
    return table


def means_idle(name: str, value: str) -> bool:
    """Whether a state's value is like `Menu`, `paused=1` or `has_focus=0`."""
    if value.lower() in ("0", "false"):
        return hints.has(name, hints.IN_PLAY)
    said = name if value.lower() in ("1", "true") else value
    return hints.has(said, hints.PAUSE) and not hints.has(said, hints.IN_PLAY)


def _ignores_counts(table: Table, time: str, rows: Mask) -> bool:
    """Whether these rows take too little time for their counts, or it does not move with them."""
    counts = table.numeric(table.used_as(Use.COUNT)).values()
    spell = thin(np.cumsum(np.diff(rows, prepend=False)))
    inside, ms = thin(rows.astype(float)) > 0, thin(table.ms(time))
    design = np.column_stack([np.ones(len(ms)), *map(thin, counts)])
    usable = np.isfinite(design).all(axis=1) & (ms > 0)
    inside, outside = inside & usable, ~inside & usable
    if min(inside.sum(), outside.sum()) < SUMMARY_ROWS:
        return False
    if median(ms[inside]) > _MOST_SLOWER * median(ms[outside]):
        return False
    coefs = np.linalg.lstsq(design[outside], ms[outside])[0]
    work = design @ coefs
    if mad((ms - work)[outside]) > 0.8 * mad(ms[outside]):
        return False  # The counts explain little elsewhere either.
    owed, spent = (median(each[inside] - coefs[0]) for each in (work, ms))
    if owed > _MATTERS * median(ms[outside]) and spent < _UNPAID * owed:
        return True
    due, paid = (_centre(each[inside], spell[inside].astype(int)) for each in (work, ms))
    return bool(due.std() > _MOVES * median(ms[outside]) and due @ paid < _UNPAID * (due @ due))


def _centre(values: Floats, spell: Rows) -> Floats:
    """The values less the mean of their own spell."""
    return values - (np.bincount(spell, values) / np.bincount(spell).clip(1))[spell]
