"""The most that one file may hold, so that a small file cannot take the machine's memory.

Compression, repeated values and short rows all let a few bytes stand for many cells, so each format
counts its rows and cells before it builds its columns. `docs/formats.md` lists the limits.

For the same reason a file's size on disk cannot say how many may be read at once. Threads instead
`share_memory`: they read small files side by side, and take turns once a count shows a large one.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar

from framecost.errors import at

MAX_BYTES = 4_000_000_000
MAX_DECODED_BYTES = 1_000_000_000
"""For JSON, and the text in a workbook or a Parquet file, which all grow when they are decoded."""
MAX_LINE_BYTES = 2_000_000
MAX_COLUMNS = 20_000
MAX_ROWS = 15_000_000
"""Nearly 70 hours at 60 frames a second."""
MAX_CELLS = 125_000_000
"""1 GB of numbers: 10,000,000 rows of 12 columns, or 25,000 rows of 5,000."""
WIDE_COLUMNS, LONG_ROWS = 500, 500_000
"""With more columns or rows than this, counts are held as small integers."""
MAX_LINES = 2 * MAX_ROWS
"""A log or a trace has more lines or events than frames."""
MAX_SHEET_CELLS = 30_000_000
"""A workbook's decoder takes several times more memory for a cell, even an empty one."""
MAX_EVENTS = 5_000_000
_LARGE_SHARE = 1 / 16
"""A file is large from this share of any limit, at which it takes about 200 MB."""

_when_large: ContextVar[Callable[[], object] | None] = ContextVar("when_large", default=None)


@contextmanager
def when_large(action: Callable[[], object]) -> Iterator[None]:
    """Within this block, `action` is called once the thread's file turns out to be large."""
    token = _when_large.set(action)
    try:
        yield
    finally:
        _when_large.reset(token)


@contextmanager
def share_memory(lock: AbstractContextManager[bool]) -> Iterator[None]:
    """Within this block, the thread holds `lock` from when its file turns out to be large."""
    with ExitStack() as stack, when_large(lambda: stack.enter_context(lock)):
        yield


def wait_if_large(share_of_limit: float = 1.0) -> None:
    """Call this before taking memory. For a large file, it waits until no other is being read."""
    if share_of_limit > _LARGE_SHARE and (act := _when_large.get()):
        act()
        _when_large.set(None)


def check(name: str, amount: int, limit: int, what: str) -> None:
    """Refuse the file `name` if its `amount` of `what`, such as "rows", is over the limit."""
    if amount > limit:
        raise at(name, f"has {amount:,} {what}; the limit is {limit:,}. Export fewer, or split it.")
    wait_if_large(amount / limit)


def check_table(name: str, rows: int, columns: int) -> None:
    """Refuse a table that would be too large to hold."""
    check(name, columns, MAX_COLUMNS, "columns")
    check(name, rows, MAX_ROWS, "rows")
    check(name, rows * columns, MAX_CELLS, "cells")


def check_counts(name: str, rows: int, row_bytes: int) -> None:
    """Refuse narrow columns of counts that would take more room than `MAX_CELLS` numbers."""
    check(name, rows * row_bytes, 8 * MAX_CELLS, "bytes of counts, at one or two a frame and asset")
