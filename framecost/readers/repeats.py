"""Drops the frames that a logger wrote twice, by two handlers or a buffer that it never cleared."""

import numpy as np

from framecost.readers.table import SUMMARY_ROWS, TIMES, Table, Use


def drop_repeated_frames(table: Table) -> Table:
    """Without the rows that have the frame number, times, counts and labels of an earlier row."""
    numbered = table.numeric(table.used_as(Use.FRAME_NUMBER)).values()
    numbers = next(filter(np.ptp, numbered), None) if len(table) > SUMMARY_ROWS else None
    if numbers is None or (numbers[1:] > numbers[:-1]).all():
        return table
    _, first, frame = np.unique(numbers, return_index=True, return_inverse=True)
    original = first[frame]
    again = original < np.arange(len(table))
    copies = again.copy()
    for values in table.numeric(table.used_as(*TIMES, Use.CLOCK, Use.COUNT)).values():
        copies &= (values == values[original]) | np.isnan(values + values[original])
        # Replays under vsync repeat most rows too, but not all. The last line may be cut.
        if (copies != again)[:-1].any():
            return table
    if not all(table.text(n).equals(table.text(n)[original]) for n in table.used_as(Use.LABEL)):
        return table
    return table.keep(~copies, "written twice") if len(first) > SUMMARY_ROWS else table
