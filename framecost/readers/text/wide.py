"""Holds the small whole numbers of a wide or long table in one or two bytes each, not eight."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from framecost.readers.capture import Floats
from framecost.readers.table import LARGEST, Column

_PIECE_BYTES = 5_000_000
"""Parsed, a piece of one-digit cells takes 20 MB. Smaller pieces would take longer."""


def narrow(counts: Floats) -> Floats:
    """Whole numbers of 0 or more as the smallest integers that hold them; others as they are."""
    if counts.itemsize <= 2:
        return counts
    fitting = (t for t in (np.int8, np.int16, np.int32) if counts.max(initial=0) <= np.iinfo(t).max)
    if (dtype := next(fitting, None)) is None or counts.min(initial=0) < 0:
        return counts
    small: Floats = counts.astype(dtype)
    return small if (small == counts).all() else counts


def cut_pieces(stream: BinaryIO, start: int) -> Iterator[bytes]:
    """The lines after the first `start`, a few MB at a time."""
    stream.seek(0)
    for _ in range(start):
        stream.readline()
    while True:
        # The end is found first, so that the piece is not copied to have its last line added.
        stream.seek((begin := stream.tell()) + _PIECE_BYTES)
        size = _PIECE_BYTES + len(stream.readline())
        stream.seek(begin)
        if not (piece := stream.read(size)):
            return
        yield piece


def to_matrix(piece: pl.DataFrame) -> Floats:
    """A parsed piece's columns of numbers, with NaN for whatever is no usable number."""
    numbers = piece.select(pl.col(pl.Float64)).to_numpy(order="fortran", writable=True)
    numbers[(numbers > LARGEST) | (numbers < -LARGEST)] = np.nan
    return numbers


class NarrowColumns:
    """Collects up to `rows` rows. A column is int16 while it holds counts, and else float64."""

    def __init__(self, rows: int, schema: dict[str, pl.DataType]) -> None:
        self._order = list(schema)
        self._numeric = [name for name in schema if schema[name] == pl.Float64]
        self._text = {n: pl.Series(n, [], pl.String) for n in schema if schema[n] != pl.Float64}
        self._small: NDArray[Any] = np.zeros((rows, len(self._numeric)), np.int16, order="F")
        self._large: dict[int, Floats] = {}
        self._rows = 0

    @property
    def room(self) -> int:
        """How many rows are still to come."""
        return len(self._small) - self._rows

    def append(self, piece: pl.DataFrame, numbers: Floats) -> None:
        """Add a piece's text, and its numbers as `to_matrix` gives them."""
        rows = slice(self._rows, self._rows + len(piece))
        with np.errstate(invalid="ignore"):
            small = numbers.astype(np.int16)
        exact = (small == numbers).all(axis=0) & (small.min(axis=0, initial=0) == 0)
        for place in np.flatnonzero(~exact).tolist():
            if place not in self._large:
                self._large[place] = np.empty(len(self._small))
                self._large[place][: self._rows] = self._small[: self._rows, place]
        # Pages that are never written take no memory.
        self._small.T[exact, rows] = small.T[exact]
        for place, column in self._large.items():
            column[rows] = numbers[:, place]
        for name, text in self._text.items():
            text.append(piece[name] if piece[name].count() else text.clear(len(piece)))
        self._rows = rows.stop

    def finish(self) -> dict[str, Column]:
        """The columns, in the order of the schema."""
        columns: dict[str, Column] = dict(self._text)
        for place, name in enumerate(self._numeric):
            columns[name] = self._large.get(place, self._small[:, place])[: self._rows]
        return {name: columns[name] for name in self._order}
