"""Options that say what to take from a capture."""

import re
from typing import Literal

import msgspec

from framecost.errors import FramecostError

BY_COLUMN = "column"
"""The value of `by` that fits each time column apart."""


class Reading(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Which columns and rows of a file make the capture."""

    time: tuple[str, ...] = ()
    count: tuple[str, ...] = ()
    kinds: dict[str, tuple[str, ...]] = {}
    """Counts under names of the user's own, each the sum of some columns or globs."""
    unit: Literal["ms", "us", "ns", "s", "fps"] | None = None
    decimal: Literal["point", "comma"] | None = None
    encoding: str | None = None
    weight: str | None = None
    from_path: str | None = None
    counts_from: str | None = None
    counts_offset: float = 0.0
    """Seconds to add to the clock of `counts_from` to get the capture's."""
    absent: Literal["unchanged", "zero"] | None = None
    """What the count is of an asset that a frame of a long table does not list."""
    patterns: tuple[str, ...] = ()
    """Regular expressions for the lines of a text log; each named group is a column."""
    where: dict[str, str] = {}
    by: str | None = None
    between: tuple[str, str] | None = None

    @property
    def by_keys(self) -> list[str]:
        """The columns or labels that `by` lists, with commas between them."""
        return [key.strip() for key in (self.by or "").split(",") if key.strip()]

    def __post_init__(self) -> None:
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, ValueError) as error:
            cause = f"'{self.encoding}' is no known encoding. Try utf-8, cp1252, cp932 or gbk."
            raise FramecostError(cause) from error
        for pattern in self.patterns:
            try:
                groups = re.compile(pattern).groupindex
            except (re.error, RecursionError, OverflowError) as error:
                raise FramecostError(f"'{pattern}' is no regular expression ({error})") from error
            if not groups:
                raise FramecostError(f"'{pattern}' names no column, as (?P<actors>\\d+) would")
