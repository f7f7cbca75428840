"""The one reader of tables that are text, with any separator."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

from framecost.config.reading import Reading
from framecost.errors import at
from framecost.readers import cells, metadata, tidy, tools
from framecost.readers.content import COMMENT, check_width
from framecost.readers.dialect import SPACED_CELL, SPACES, Dialect, split
from framecost.readers.names import role_by_name
from framecost.readers.table import Column, Kind, Table, matching, named_columns

_BEYOND = "\0beyond"
"""A column past the last, which is filled only in rows that have too many cells."""
_NULLS = ["NA", "N/A", "NaN", "nan", "null"]
_SUMMARY_ROWS = 30


def read_table(name: str, data: bytes, dialect: Dialect, reading: Reading) -> Table:
    """The table's columns as numbers or text, without the lines that are no rows."""
    facts = metadata.from_preamble(dialect.preamble, dialect.separator)
    cut = _last_line_is_cut(data, dialect, recorded="framecost" in facts)
    if cut:
        data = data[: data.rfind(b"\n") + 1]
    split_commas = _has_split_commas(dialect)
    names = distinct(dialect.header if split_commas else _names(name, dialect))
    check_width(name, len(names))
    tool = tools.recognise(names)
    table = Table(name, tool.reader if tool else "table", {}, np.arange(0), metadata=facts)
    wanted = names
    if tool:
        table.roles = tool.roles(names)
        asked = named_columns(reading, names)
        wanted = [n for n in names if table.roles[n].kind is not Kind.IGNORED or n in asked]
    if split_commas:
        frame = _rejoined(name, data, dialect, names, reading)
    else:
        typed = None if reading.decimal == "comma" else _typed(data, dialect, names, wanted)
        frame = _as_text(name, data, dialect, names, wanted) if typed is None else typed
    table.lines = np.arange(dialect.start + 1, dialect.start + 1 + frame.height)
    if cut:
        table.dropped["cut last line"] = 1
    table.columns = {series.name: _column(series) for series in frame}
    table = tidy.rows_only(table, dialect, _BEYOND)
    cells.convert(table, reading.decimal, dialect.separator)
    return tool.prepare(table) if tool else table


def _column(series: pl.Series) -> Column:
    return series if series.dtype == pl.String else cells.floats(series)


def distinct(names: list[str]) -> list[str]:
    """Names with a number for each that is blank, and a suffix for each that is repeated."""
    seen: Counter[str] = Counter()
    found = []
    for place, name in enumerate(names, 1):
        base = name = (
            " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ufeff\u200b]", " ", name).split())
            or f"unnamed {place}"
        )
        while name in seen:
            seen[base] += 1
            name = f"{base} ({seen[base]})"
        seen[name] = 1
        found.append(name)
    return found


def _names(name: str, dialect: Dialect) -> list[str]:
    header = dialect.header
    width = max([dialect.width, *map(len, dialect.rows)]) if not header else dialect.width
    if header and dialect.separator == SPACES and len(header) > width:
        cause = f"names {len(header)} columns, but the rows have {width}."
        raise at(name, f"{cause} Put two spaces, or commas, between the names.", dialect.start)
    if header and len(header) == width - 1 and _starts_with_index(dialect):
        return ["row", *header]
    return [*header, *(str(place) for place in range(len(header) + 1, width + 1))]


def _starts_with_index(dialect: Dialect) -> bool:
    """R writes each row's number with no name above it."""
    firsts = [row[0] for row in dialect.rows[:5]]
    return (
        role_by_name(dialect.header[0]).kind not in (Kind.FRAME_NUMBER, Kind.IGNORED, Kind.CLOCK)
        and all(re.fullmatch("[0-9]{1,9}", first) for first in firsts)
        and set(np.diff([int(first) for first in firsts])) == {1}
    )


def _has_split_commas(dialect: Dialect) -> bool:
    return (
        dialect.separator == ","
        and 0 < len(dialect.header) < dialect.width
        and not any(re.search(r"\d\.\d", cell) for row in dialect.rows for cell in row)
    )


def _rejoined(
    name: str, data: bytes, dialect: Dialect, names: list[str], reading: Reading
) -> pl.DataFrame:
    """A table whose decimal commas were not quoted, so that each such number became two cells."""
    extra = dialect.width - len(names)
    cause = f"has {dialect.width} cells under a header of {len(names)}"
    if reading.decimal != "comma":
        remedy = "If those are unquoted decimal commas, add --decimal comma; else mend the header."
        raise at(name, f"{cause}. {remedy}", dialect.start + 1)
    timed = [n for n in names if role_by_name(n).kind in tools.TIMES]
    asked = [n for time in reading.time for n in matching(time, names, globs=False)]
    halved = next((some for some in (timed, asked, names[1:], names) if len(some) == extra), None)
    if halved is None:
        remedy = "Name each column that has decimals with --time, or save the file with semicolons."
        raise at(name, f"{cause}, and it is unclear which numbers were split. {remedy}")
    # A whole number has no second half, which can be told only where one column is split.
    half = "(?:,[0-9]+)" + "?" * (extra == 1)
    row = ",".join(f"([^,]*{half if n in halved else ''})" for n in names)
    lines = pl.read_lines(data).to_series()[dialect.start :].str.strip_chars()
    for line in (~lines.str.contains(f"^(?:{row},?|#.*|,*)$")).arg_true().head(1):
        cause = f"has not {dialect.width} cells, so its decimal commas cannot be found."
        raise at(name, f"{cause} Save the file with semicolons.", dialect.start + line + 1)
    return lines.str.extract_groups(f"^{row},?$").struct.rename_fields(names).struct.unnest()


def parse(
    data: bytes | Path,
    start: int,
    types: dict[str, pl.DataType],
    wanted: list[str],
    separator: str = ",",
    quote: str | None = None,
    *,
    lenient: bool = False,
) -> pl.DataFrame:
    """The wanted columns of every line after `start`, with nulls where a row is short."""
    place = {name: i for i, name in enumerate(types)}
    return pl.read_csv(
        data,
        has_header=False,
        schema=types,
        columns=[place[name] for name in wanted],
        separator=separator,
        quote_char=quote,
        skip_lines=start,
        null_values=None if lenient else _NULLS,
        ignore_errors=lenient,
        truncate_ragged_lines=True,
        missing_columns="insert",
        extra_columns="ignore",
        raise_if_empty=False,
        glob=False,
        encoding="utf8-lossy" if isinstance(data, Path) else "utf8",
    )


def _typed(
    data: bytes, dialect: Dialect, names: list[str], wanted: list[str]
) -> pl.DataFrame | None:
    """A clean table in one pass, or None where its cells need a closer look."""
    if dialect.separator in (SPACES, "|"):
        return None
    types: dict[str, pl.DataType] = dict.fromkeys([*names, _BEYOND], pl.String())
    needed = set(wanted)
    for place, name in enumerate(names):
        seen = [row[place] for row in dialect.rows if place < len(row)]
        seen = [cell for cell in seen if cell and cell not in _NULLS]
        if name not in needed or not seen:
            continue
        if all(map(cells.PLAIN.fullmatch, seen)):
            types[name] = pl.Float64()
        elif any(map(cells.NUMBER.fullmatch, seen)):
            return None
    if dialect.separator != "," and _may_group_with_points(data):
        return None
    # A cell that is only a quote makes polars panic.
    if b'"' in data and re.search(rb'"(?<![^,;\s]")(?:[,;\s]|$)', data):
        return None
    try:
        frame = parse(data, dialect.start, types, [*wanted, _BEYOND], dialect.separator, '"')
    except pl.exceptions.PolarsError:
        return None
    if b'"' in data and frame.height != data.count(b"\n") + (data[-1:] != b"\n") - dialect.start:
        return None
    return frame


def _may_group_with_points(data: bytes) -> bool:
    """Whether no number shows that a point is a decimal mark, as 16.5 or 0.125 would."""
    return len(data) < 100_000 and not re.search(rb"\b0\.\d|\d\.(\d\d?|\d{4,})\b", data)


def _as_text(
    name: str, data: bytes, dialect: Dialect, names: list[str], wanted: list[str]
) -> pl.DataFrame:
    """Every cell as text, one row for each line."""
    separator = dialect.separator
    every, wanted = [*names, _BEYOND], [*wanted, _BEYOND]
    if separator not in (SPACES, "|") and b'"' not in data:
        return parse(
            data, dialect.start, dict.fromkeys(every, pl.String()), wanted, separator, lenient=True
        )
    line = pl.col("line")
    if separator == SPACES:
        row = line.str.extract_all(SPACED_CELL)
    else:
        # A quote never reaches past its line, so a stray one cannot swallow the rows below.
        line = line.str.strip_chars().str.strip_prefix("|") if separator == "|" else line
        mark = f"\\x{ord(separator):02x}"
        row = (line + separator).str.extract_all(rf' *"(?:[^"]|"")*" *{mark}|[^{mark}]*{mark}')
    rows = pl.read_lines(data, name="line").slice(dialect.start).select(row)
    padding = f'"{separator} ' + "*`" * (separator == "|")
    return rows.select(
        pl.col("line").list.get(place, null_on_oob=True).str.strip_chars(padding).alias(column)
        for place, column in enumerate(every)
        if column in wanted
    )


def _last_line_is_cut(data: bytes, dialect: Dialect, *, recorded: bool) -> bool:
    """A last line with no end may be whole, as in a typed table, or still being written."""
    if data.endswith((b"\n", b"\r")):
        return False
    *above, line = data[-100_000:].decode(errors="replace").split("\n")
    rows = [split(row, dialect.separator) for row in above[1:][-_SUMMARY_ROWS - 1 :]]
    rows = [row for row in rows if row and cells.NUMBER.fullmatch(row[-1][:60])]
    last = split(line, dialect.separator)
    if recorded or not last or line.startswith(COMMENT) or not re.search(r"\d", line):
        return recorded
    broken_off = re.search(r'\d[.eE-]$|[,;\t]"[^"]*$', line)
    if broken_off or len(last) < min(map(len, rows), default=0):
        return True
    if (
        not rows
        or len(last) != len(rows[-1])
        or not re.fullmatch(r"[-\d.,]+", line.split(dialect.separator)[-1].strip())
    ):
        return False
    decimals = [len(re.split("[.,]", row[-1] + ".")[1]) for row in [*rows, last]]
    own = decimals.pop()
    if len(rows) > _SUMMARY_ROWS:
        return own < sorted(decimals)[len(decimals) // 2] or (
            not own and len(last[-1]) < len(rows[-1][-1])
        )
    return len(rows) >= 4 and len(set(decimals)) == 1 and decimals[0] >= 2 and own < decimals[0]
