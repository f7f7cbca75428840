"""What a format declares, and the file that it is given to read."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import msgspec

from framecost.config.reading import Reading
from framecost.errors import FramecostError, at
from framecost.names import fold
from framecost.readers.columns import hints
from framecost.readers.table import Role, Table, Tool, ignored
from framecost.readers.text.dialect import Dialect, head_lines, sniff
from framecost.readers.text.long_file import LongFile

Tables = list[Table] | None
"""A file's tables, or None if the file is not in the format that was asked to read it."""

_JSON = re.compile(rb'\s*(\{\s*["}]|\[\s*(\{|\[\s*[\d"]|\]\s*$))')


class Layout(msgspec.Struct, frozen=True):
    """A tool's table of known columns, in whatever file or DataFrame it arrives."""

    tool: Tool
    matches: Callable[[list[str]], bool]
    """Whether the tool writes a table with these column names."""
    roles: Callable[[list[str]], dict[str, Role]] = lambda columns: {}
    """The columns' roles. Those that it ignores are not loaded from text."""
    finish: Callable[[Table], Table] = lambda table: table
    """Mends what only the values show, such as a unit."""


def fixed_layout(
    tool: Tool,
    signature: Sequence[str],
    known: Mapping[str, Role],
    finish: Callable[[Table], Table] = lambda table: table,
) -> Layout:
    """The layout of a tool that writes all the columns of `signature`. Names are in lower case.

    Columns that are not `known` are ignored, unless a user added one and named it as entities.
    """
    other = ignored(f"a statistic of {tool.name}")

    def role(name: str) -> Role:
        added = hints.has(name, hints.ENTITY)
        return known.get(fold(name)) or (hints.role_by_name(name) if added else other)

    return Layout(
        tool,
        lambda columns: set(signature) <= set(map(fold, columns)),
        lambda columns: {name: role(name) for name in columns},
        finish,
    )


class Format(msgspec.Struct, frozen=True):
    """How to read one kind of file. Most formats set only `read_text`, or only `layout`.

    Every format's `read_path` is tried first, then every `read_bytes`, then every `read_text`.
    """

    read_text: Callable[["CaptureFile"], Tables] | None = None
    """Is given the file unpacked and as UTF-8."""
    read_bytes: Callable[["CaptureFile"], Tables] | None = None
    """Is given the file unpacked."""
    read_path: Callable[["CaptureFile", Path], Tables] | None = None
    """Is given no data, for a format that need not bring a long file into memory."""
    layout: Layout | None = None
    suffixes: tuple[str, ...] = ()
    """Files with these endings are looked for in a folder."""
    marker: str = ""
    """If set, only those of them that have this text near their start."""
    summaries: Mapping[str, tuple[str, str]] = msgspec.field(default_factory=dict)
    """The tool's files that hold no frames: by their start, what each is and what to use."""

    def summary(self, start: str) -> tuple[str, str] | None:
        """The entry of `summaries` for a file that starts with this text."""
        return next((s for pattern, s in self.summaries.items() if re.match(pattern, start)), None)


class CaptureFile(msgspec.Struct, frozen=True, dict=True):
    """A file's content and the options for reading it."""

    name: str
    data: bytes
    reading: Reading
    formats: Sequence[Format]
    """All of them, for a file that holds another, as a workbook holds a tool's table."""
    stored_bytes: int = 0
    """The size before it was unpacked."""
    separator: str | None = None
    """Set where the text is known to be a table with this separator."""
    long: LongFile | None = None
    """Set where `data` is only the two ends of a long file."""

    @cached_property
    def lines(self) -> list[str]:
        """The first lines of the text."""
        return head_lines(self.name, self.data)

    @cached_property
    def dialect(self) -> Dialect | None:
        """The layout of the table in the text, if there is one and no patterns were given."""
        return None if self.reading.patterns else sniff(self.lines, self.separator)

    @cached_property
    def json_start(self) -> bytes:
        """The start of the text if it is JSON, or JSON Lines among other output. Else empty."""
        start = b"" if self.reading.patterns or self.separator else self.data[:100_000]
        records = start.count(b'\n{"')
        among_output = records > 1 and 4 * records > start.count(b"\n")
        return start.lstrip() if _JSON.match(start) or among_output else b""

    def error(self, cause: str, line: int | None = None) -> FramecostError:
        """An error that names this file."""
        return at(self.name, cause, line)

    def layout_of(self, columns: list[str]) -> Layout | None:
        """The layout of the tool that writes these columns, if any does."""
        layouts = (known.layout for known in self.formats if known.layout and columns)
        return next((layout for layout in layouts if layout.matches(columns)), None)

    def read_text(self) -> list[Table]:
        """The tables in the text, by the first format that knows it."""
        start = self.data[:200].decode(errors="replace")
        for known in self.formats:
            if summary := known.summary(start):
                raise self.error(f"is {summary[0]}, which holds no frames. {summary[1]}")
            if known.read_text and (tables := known.read_text(self)) is not None:
                return tables
        if len(self.lines) == 1 and re.search(r"\w[,;\t]\w", self.lines[0]):
            raise self.error("has a header but no rows. Was the game stopped at once?")
        raise self.error(
            "has no rows of numbers. A capture is a table with a time column, or a log with "
            "lines such as 'actors=8 frame=16.2ms'; other logs need 'patterns' in a config."
        )
