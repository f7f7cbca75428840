"""Lays out an experiment: which counts to visit, in what order and for how many frames."""

import csv
import io
import re
from collections.abc import Mapping
from itertools import repeat
from math import ceil
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from framecost import names
from framecost.config.scheduling import Scheduling
from framecost.errors import FramecostError, printable
from framecost.experiments.shuffling import decorrelate
from framecost.recorders.python import OWN_COLUMNS
from framecost.regression import Floats
from framecost.units import figure

if TYPE_CHECKING:
    import pandas as pd

MAX_KINDS = 30
MAX_COUNT = 1_000_000_000
MAX_VISITS = 1000
DEFAULT_FRAME_MS = 1000 / 60
WARM_UP_FRAMES = 120
_USUAL_FRAMES = 20
_FEWEST_FRAMES = 10
# Seven levels show a curve. The ends come twice, since they say most about a slope.
LEVELS = np.array([0, 6, 3, 1, 5, 2, 4, 0, 6]) / 6
_COUNT = r"\s*(\d{1,3}(?:,\d{3})+|\d+)\s*"
_RANGE = re.compile(rf"{_COUNT}(?:\.\.{_COUNT})?")

Ranges = dict[str, tuple[int, int]]


class Schedule(msgspec.Struct, frozen=True, kw_only=True):
    """Visits in the order to record them. Each lets `settle` frames pass, then logs `frames`."""

    visits: list[dict[str, int]]
    settle: int
    frames: int
    warm_up: int
    frame_ms: float
    seconds: float
    largest_correlation: float | None

    @property
    def columns(self) -> list[str]:
        """The kinds that it sets. One that a visit does not list is 0 there."""
        return list(self.visits[0])

    def to_frame(self) -> "pd.DataFrame":
        """The counts, with a row for each visit."""
        import pandas as pd

        return pd.DataFrame(self.visits, columns=self.columns).fillna(0).astype(int)

    def to_csv(self) -> str:
        """The file that the recorders follow. The warm-up is part of the first visit's settling."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(["settle", "frames", *self.columns])
        for number, counts in enumerate(self.visits):
            settle = self.settle + (0 if number else self.warm_up)
            writer.writerow([settle, self.frames, *map(counts.get, self.columns, repeat(0))])
        return text.getvalue()


def parse_ranges(written: Mapping[str, str]) -> Ranges:
    """`low..high` for each kind; a single number holds that kind still."""
    ranges: Ranges = {}
    for name, text in written.items():
        match = _RANGE.fullmatch(text) if len(text) < 100 else None
        if not match:
            raise FramecostError(
                f"'{name}={text}' is not a range. Write whole counts, as in {name}=0..200."
            )
        low, high = (int(end.replace(",", "")) for end in (match[1], match[2] or match[1]))
        if low > high:
            raise FramecostError(f"'{name}={text}' runs backwards. Write {name}={high}..{low}.")
        if high > MAX_COUNT:
            raise FramecostError(f"'{name}={text}' is past the limit of {MAX_COUNT:,}. Lower it.")
        check_name(name)
        if names.same(name, ranges):
            raise FramecostError(f"'{name}' is given twice. Give it once.")
        ranges[name] = (low, high)
    return ranges


def check_name(name: str) -> None:
    """Refuse a name that a recorder uses itself, or that a spreadsheet would run."""
    if name.casefold() in OWN_COLUMNS or not name.isprintable() or name[:1] in "=+-@":
        shown = printable(name)
        raise FramecostError(f"'{shown}' cannot head a column of counts. Choose another name.")


def schedule_from_ranges(ranges: Ranges, options: Scheduling) -> Schedule:
    """Visits that cover the ranges, with the kinds independent of each other and of time."""
    lows, highs = np.array(list(ranges.values()), dtype=float).reshape(-1, 2).T
    varied = highs > lows
    kinds = int(varied.sum())
    if not kinds:
        raise FramecostError("No count varies. Give a model, or a range such as actors=0..200.")
    if kinds > MAX_KINDS:
        raise FramecostError(
            f"{kinds} kinds vary, and a plan can take {MAX_KINDS}. "
            "Hold some still (name=count), and vary them in a second plan, or list them in a "
            "catalogue and give it as --assets."
        )
    frame_ms = options.frame_ms or DEFAULT_FRAME_MS
    # A slope and a curve for each kind, and enough to spare to measure the scatter.
    visits, frames = divide_time(options, frame_ms, fewest_visits=3 * kinds + 2 * len(LEVELS))
    table = np.rint(lows + np.outer(np.resize(LEVELS, visits), highs - lows))
    table[:, varied] = decorrelate(table[:, varied], options.seed)
    return build_schedule(list(ranges), table, frames, frame_ms, options)


def divide_time(options: Scheduling, frame_ms: float, fewest_visits: int) -> tuple[int, int]:
    """How many visits fit in the time, and the measured frames of each.

    Many short visits beat a few long ones, because the machine's speed drifts between them.
    """
    available = int(options.seconds * 1000 / frame_ms) - WARM_UP_FRAMES
    usual_visits = available // (options.settle + max(_USUAL_FRAMES, options.settle))
    visits = min(MAX_VISITS, max(fewest_visits, usual_visits))
    frames = available // visits - options.settle
    if frames < _FEWEST_FRAMES:
        needed = WARM_UP_FRAMES + 1 + visits * (options.settle + _FEWEST_FRAMES)
        raise FramecostError(
            f"{options.seconds:g} s is too short for the {visits} visits that this plan needs, at "
            f"{figure(frame_ms)} ms a frame. Give --seconds {ceil(needed * frame_ms / 1000)} or "
            "more, or --frame-ms if your frames are shorter."
        )
    return visits, frames


def build_schedule(
    kinds: list[str], table: Floats, frames: int, frame_ms: float, options: Scheduling
) -> Schedule:
    """The schedule that visits the rows of a table in order."""
    moving = np.column_stack([np.arange(len(table)), table[:, np.ptp(table, axis=0) > 0]])
    correlations = np.triu(np.atleast_2d(np.corrcoef(moving, rowvar=False)), 1)
    return Schedule(
        visits=[dict(zip(kinds, row, strict=True)) for row in table.astype(np.int64).tolist()],
        settle=options.settle,
        frames=frames,
        warm_up=WARM_UP_FRAMES,
        frame_ms=frame_ms,
        seconds=(WARM_UP_FRAMES + len(table) * (options.settle + frames)) * frame_ms / 1000,
        largest_correlation=float(np.abs(correlations).max()),
    )
