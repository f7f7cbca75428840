"""A table's events, and the rows that `--between` keeps."""

import glob
from fnmatch import fnmatchcase
from functools import cache

import numpy as np
import polars as pl

from framecost.errors import at, nearest
from framecost.labels import HIDDEN, KNOWN, is_private, redact
from framecost.readers import limits
from framecost.readers.capture import Event
from framecost.readers.columns import hints
from framecost.readers.metadata import key_for
from framecost.readers.table import Table, Use

_MOST_OFFERED = 1000


def find_events(table: Table, *, hide_private: bool = True) -> list[Event]:
    """The markers in the event columns, and each change of a state, as in `map=cave`."""
    found: list[Event] = []
    clean = cache(redact) if hide_private else str
    for name in filter(table.columns.__contains__, table.used_as(Use.EVENT, Use.STATE)):
        cells = table.text(name)
        state = table.roles[name].use is Use.STATE
        rows = cells.is_not_null() & (cells.ne_missing(cells.shift()) if state else True)
        marks = pl.DataFrame({"row": rows.arg_true(), "text": cells.filter(rows)})
        more = len(marks) + int(marks["text"].str.count_matches(";").sum())
        limits.check(table.name, len(found) + more, limits.MAX_EVENTS, "events")
        if state and hide_private and not _may_print_state(table, name):
            found += [Event(row, f"{name}={HIDDEN}", True) for row in marks["row"]]
        elif state:
            found += [Event(row, f"{name}={clean(text)}", True) for row, text in marks.iter_rows()]
        else:
            each = ((row, t.strip()) for row, text in marks.iter_rows() for t in text.split(";"))
            found += [Event(row, clean(text)) for row, text in each if text]
    return sorted(found, key=lambda event: event.row)


def _may_print_state(table: Table, name: str) -> bool:
    """Whether a column is known to say where or how the game runs. Any other may hold anything."""
    known = key_for(name) in KNOWN or hints.has(name, hints.STATE, hints.SETTING)
    plain = not table.is_text(name) or table.text(name).str.contains("(?i)^(true|false)$").all()
    return (known or plain) and not is_private(name)


def keep_between(table: Table, start: str, end: str) -> Table:
    """The rows between two frame numbers, or from each `start` event up to the next `end`."""
    events = find_events(table, hide_private=False)
    numbered = table.used_as(Use.FRAME_NUMBER)
    frames = table.numbers(numbered[0]) if numbered else np.arange(float(len(table)))

    def rows_of(bound: str) -> list[int]:
        """Those of the events that are this text, end in it, match it as a glob, or hold it."""
        exact = glob.escape(bound)
        for pattern in (exact, f"*[/=]{exact}", bound, f"*{exact}*"):
            if found := [e.row for e in events if fnmatchcase(e.text.lower(), pattern.lower())]:
                return found
        known = list(dict.fromkeys(event.text for event in find_events(table)))
        hint = nearest(bound, known[:_MOST_OFFERED])
        raise at(table.name, f"has no event '{bound}' (--between). {hint}")

    inside = np.ones(len(table), bool)
    if start.isdecimal():
        inside &= frames >= float(start)
    if end.isdecimal():
        inside &= frames <= float(end)
    opens = [int(inside.argmax())] if start.isdecimal() else rows_of(start)
    closes = np.array([len(table)] if end.isdecimal() else rows_of(end))
    spans = np.zeros(len(table), bool)
    for row in opens:
        if not spans[row] and (after := np.searchsorted(closes, row, "right")) < len(closes):
            spans[row : closes[after]] = True
    if not (inside & spans).any():
        cause = f"has no frames from {start} to {end} (--between)."
        span = f"{np.fmin.reduce(frames):.0f} to {np.fmax.reduce(frames):.0f}"
        raise at(table.name, f"{cause} Its frames run from {span}; give the earlier bound first.")
    return table.keep(inside & spans, "outside --between")
