"""Decides whether a column of labels tells unlike things apart, is a state of play or a remark."""

import numpy as np
import polars as pl

from framecost.readers.columns import hints
from framecost.readers.columns.shapes import (
    MOST_SWEPT,
    SAMPLE_ROWS,
    is_round,
    thin,
)
from framecost.readers.table import SUMMARY_ROWS, Role, Table, Use

_MOST_SETTINGS = 20
"""A column of numbers with more values than this is a measurement, and no label."""
MOST_SWEEP_ROWS = 1000
_SHORTEST_STATE = 10
"""The mean number of rows for which a value must last to be a state of the run, such as a map."""


def settle_labels(table: Table) -> str | None:
    """Make each label a note or a state if it is one. Returns the first that tells things apart."""
    for name in table.used_as(Use.LABEL):
        if name not in table.columns or table.is_constant(name):
            table.roles[name] = Role(Use.NOTE)
        elif name in table.guessed and _is_measurement(table, name):
            table.roles[name] = Role(Use.NOTE, reason="named as a setting, but has too many values")
        elif name in table.guessed and not hints.has(name, hints.VARIANT):
            table.roles[name] = Role(_label_use(table, name))
        if table.roles[name].use is Use.LABEL:
            return name
    return None


def _is_measurement(table: Table, name: str) -> bool:
    """Whether a column of numbers has too many values to be a setting or a state."""
    if table.is_text(name):
        return False
    values = np.asarray(table.columns[name])[:SAMPLE_ROWS]
    distinct, changes = len(np.unique(values)), np.count_nonzero(np.diff(values))
    lasting = changes * _SHORTEST_STATE < len(values)
    typed = np.allclose(values, values.round(4), rtol=0, atol=1e-7, equal_nan=True)
    many = distinct > (_MOST_SETTINGS if typed else 5) and not is_round(values)
    return not lasting and (many or distinct > max(3, 0.75 * len(values)))


def _label_use(table: Table, name: str) -> Use:
    """What a column of labels that varies is, judged by how it changes."""
    labels = table.text(name)
    lasts = len(table) / (int(labels.rle_id()[-1]) + 1)
    numbers = table.used_as(Use.FRAME_NUMBER)
    order = [table.columns.get(column) for column in numbers or table.used_as(Use.CLOCK)]
    state = hints.has(name, hints.STATE)
    if order and order[0] is not None:
        steps = pl.Series(order[0])
        # In runs of different things, the frames start again whenever the label changes.
        onward = (steps >= steps.shift()).filter(labels.ne_missing(labels.shift()))
        one_run = 2 * onward.sum() >= onward.count()
        lasting = one_run and lasts >= (3 if state else _SHORTEST_STATE)
        played = state and len(table) > MOST_SWEEP_ROWS
        if lasting and (played or not _repeats_sweep(table, labels)):
            return Use.STATE
        # One row for each frame, so a label that flickers is a remark on that frame.
        per_frame = numbers and len(table) > SUMMARY_ROWS and steps.is_unique().all()
        if one_run and per_frame and not lasting:
            return Use.NOTE
    elif state and lasts >= SUMMARY_ROWS:
        return Use.STATE
    if not table.is_text(name) and _rises_with_count(table, name):
        return Use.NOTE
    # A name for each mix of counts, such as "small" and "large", hides nothing.
    if counts := {f"n{i}": table.columns[n] for i, n in enumerate(table.used_as(Use.COUNT))}:
        mixes = pl.DataFrame(counts)
        if mixes.n_unique() == labels.n_unique() == mixes.with_columns(label=labels).n_unique():
            return Use.NOTE
    if not table.is_text(name) or labels.n_unique() < len(table) or hints.has(name, hints.SETTING):
        return Use.LABEL
    loads = table.numeric(table.used_as(Use.LOAD))
    if counts and len(table) <= MOST_SWEPT and all(map(table.is_constant, loads)):
        cause = f"Rows with the same counts differ in '{name}', and are pooled."
        table.note("pooled", f"{cause} To keep some of them, use --where with a glob.", name)
    return Use.NOTE


def _repeats_sweep(table: Table, labels: pl.Series) -> bool:
    """Whether an experiment went through the same chosen counts under each label."""
    counts = table.numeric(table.used_as(Use.COUNT))
    things = [
        own for n, own in counts.items() if hints.is_countable(n) and not table.is_constant(n)
    ]
    if (count := next(filter(is_round, things or counts.values()), None)) is None:
        return False
    pairs = pl.DataFrame({"label": labels, "count": count}).n_unique()
    return pairs > 0.8 * labels.n_unique() * len(np.unique(count))


def _rises_with_count(table: Table, name: str) -> bool:
    """Whether a setting only sized the scene: the higher it was, the more there were of a kind."""
    setting = thin(np.asarray(table.columns[name]))
    for count in table.numeric(table.used_as(Use.COUNT)).values():
        ranges = pl.DataFrame({"setting": setting, "n": thin(count)}).group_by("setting")
        means = ranges.agg(pl.median("n")).sort("setting")["n"]
        if len(means) > 3 and (means[1:] > means[:-1]).all() and means[-1] > 2 * means[0]:
            return True
    return False
