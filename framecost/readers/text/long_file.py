"""Lets a long table be parsed straight from the disk, so that its text is never held whole.

The formats are shown only the file's two ends. If one of them parses it as a clean table, the rows
come from the disk a piece at a time. Otherwise what they made of the ends is thrown away.
"""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import msgspec

from framecost.readers.text.encoding import count_line_ends
from framecost.readers.text.wide import cut_pieces

LONG_BYTES = 16_000_000
_END_BYTES = 250_000
"""More than any format looks at, at either end, to tell its layout."""


class LongFile(msgspec.Struct, dict=True):
    """The whole lines at each end of a text file, and the way to those between."""

    path: Path
    head: bytes
    tail: bytes
    was_parsed: bool = False
    """Set by the reader that has taken every row from `pieces`."""

    @classmethod
    def of(cls, path: Path) -> "LongFile | None":
        """None for a file that is short, or is no text."""
        if (size := path.stat().st_size) < LONG_BYTES:
            return None
        with path.open("rb") as stream:
            head = stream.read(_END_BYTES) + stream.readline(_END_BYTES)
            stream.seek(max(size - _END_BYTES, len(head)))
            tail = stream.read(_END_BYTES).partition(b"\n")[2]
        return cls(path, head, tail) if head.endswith(b"\n") and b"\0" not in head else None

    @cached_property
    def lines_between(self) -> int:
        """How many lines the ends leave out."""
        with self.path.open("rb") as stream:
            every = count_line_ends(stream)
        return every - self.head.count(b"\n") - self.tail.count(b"\n")

    def pieces(self, start: int) -> Iterator[bytes]:
        """The lines after the first `start`, for as long as they need no decoding or unquoting."""
        with self.path.open("rb") as stream:
            for piece in cut_pieces(stream, start):
                if not piece.isascii() or b'"' in piece or b"\0" in piece:
                    return
                yield piece
