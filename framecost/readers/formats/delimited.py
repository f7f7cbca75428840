"""Tables that are text, with any separator: CSV, TSV and spaced columns."""

import re
from codecs import BOM_UTF8
from collections.abc import Mapping
from io import BytesIO
from itertools import pairwise

import numpy as np
import polars as pl
from msgspec.structs import replace

from framecost import names
from framecost.labels import KNOWN
from framecost.readers import limits, metadata
from framecost.readers.columns.hints import is_counted, role_by_name, unit_in
from framecost.readers.columns.shapes import is_round
from framecost.readers.formats.base import CaptureFile, Format, Layout, Tables
from framecost.readers.remedies import MissingOptionsError, Way
from framecost.readers.table import SUMMARY_ROWS, TIMES, Column, Table, Tool, Use, floats
from framecost.readers.text import cells, wide
from framecost.readers.text.blocks import find_blocks
from framecost.readers.text.dialect import COMMENT, SPACED_CELL, SPACES, Dialect, split
from framecost.readers.text.encoding import count_byte, split_lines, whole_lines
from framecost.readers.text.long_file import LongFile
from framecost.readers.text.tidy import OVERFLOW, drop_other_lines

PLAIN_TABLE = Tool("table")
_SHEET_BYTES = 100_000
"""A larger file was written by a program, and holds one table."""
_MOST_UNNAMED = 100
"""More columns than this, with no header and fewer rows, are samples and no table."""
_NULLS = ["NA", "N/A", "NaN", "nan", "null"]


def read_sheet(file: CaptureFile) -> Tables:
    """The tables in a text: one, unless it is short and holds several."""
    if not (dialect := file.dialect):
        return None
    small = len(file.data) < _SHEET_BYTES and file.data.count(b"\n") <= len(file.lines)
    lines = [split(line, dialect.separator) for line in file.lines] if small else []
    # Prose, once it is split at its spaces, passes for tables.
    prose = dialect.separator == SPACES and len({len(row) for row in lines if row}) > 1
    if prose or not (blocks := lines and find_blocks(lines)):
        return [read_table(file, dialect)]
    tables = []
    for block in blocks:
        text = "".join("\t".join(c.replace("\t", " ") for c in row) + "\n" for row in block)
        part = replace(file, data=text.encode(), separator="\t")
        tables += [read_table(part, part.dialect)] if part.dialect else []
    titles = cells.distinct_names([next(iter(table.columns), "") for table in tables])
    for title, table in zip(titles, tables, strict=True):
        table.metadata = read_preamble(dialect.preamble, dialect.separator) | table.metadata
        if len(tables) > 1:
            table.part, table.metadata["table"] = "table", title
    return tables or None


def read_table(file: CaptureFile, dialect: Dialect, layout: Layout | None = None) -> Table:
    """The table's columns as numbers or text. Without a `layout`, the header may show one."""
    facts = read_preamble(dialect.preamble, dialect.separator)
    cut = _last_line_is_cut(file.data, dialect, recorded="framecost" in facts)
    data = whole_lines(file.data) if cut else file.data
    if data.endswith((b"\n\n", b"\n\r\n")):  # An empty row would make every column float64.
        data = data.rstrip(b"\r\n") + b"\n"
    split_commas = _has_split_commas(dialect)
    header = cells.distinct_names(dialect.header if split_commas else _name_columns(dialect))
    limits.check_table(file.name, 0, len(header))
    table = Table(file.name, PLAIN_TABLE, {}, np.arange(0), metadata=facts)
    table.titles = tuple(dialect.preamble[-5:])
    wanted = header
    if layout := layout or file.layout_of(header):
        table.tool, table.roles = layout.tool, layout.roles(header)
        unused = set(table.used_as(Use.IGNORED)) - table.asked_for(file.reading, header)
        wanted = [name for name in header if name not in unused]
    rows = count_byte(data, b"\n") + (data[-1:] != b"\n") - dialect.start
    # A format that has rewritten the text must have its own text parsed.
    long = (
        file.long if file.long and data.startswith(file.long.head.removeprefix(BOM_UTF8)) else None
    )
    rows += long.lines_between if long else 0
    limits.check_table(file.name, rows, len(wanted))
    if len(header) > max(rows, _MOST_UNNAMED) and not dialect.header:
        cause = f"has {len(header):,} cells in a row, and no header that names them."
        raise file.error(f"{cause} If each row is a label and its times, put 'case;ms' above them.")
    if split_commas:
        table.columns = _to_columns(_rejoin_decimals(file, data, dialect, header))
    elif file.reading.decimal != "comma":
        table.columns = _parse_clean(data, dialect, header, wanted, rows, long)
    table.columns = table.columns or _to_columns(_parse_as_text(data, dialect, header, wanted))
    first, parsed = dialect.start + 1, len(next(iter(table.columns.values())))
    table.lines = np.arange(first, first + parsed, dtype=np.int32)
    table.count_dropped("cut last line", cut)
    table = drop_other_lines(table, dialect, data)
    cells.convert(table, file.reading.decimal, dialect.separator)
    return layout.finish(table) if layout else table


def _to_columns(frame: pl.DataFrame) -> dict[str, Column]:
    return {s.name: s if s.dtype == pl.String else floats(s) for s in frame}


def read_preamble(lines: list[str], separator: str) -> dict[str, str]:
    """The metadata above the header: `# key: value` lines, or known keys above their values."""
    pairs: list[tuple[str, object]] = []
    for line, below in pairwise([*lines, ""]):
        if len(set(line.split(",", 3)[:3]) & set(KNOWN)) == 3:
            pairs += zip(split(line, ","), split(below, ","), strict=False)
        elif pair := re.match(r'[\s"]*(?:#+|//)?\s*([^\W\d][\w .-]{0,40})[:=](.*)', line[:500]):
            pairs.append((pair[1], pair[2].strip(f'"{separator} ')))
    return metadata.normalise(pair for pair in pairs if pair[0] != "sep")


def _name_columns(dialect: Dialect) -> list[str]:
    """The header, with a number for each column that it does not name."""
    header = dialect.header
    width = max([dialect.width, *map(len, dialect.rows)]) if not header else dialect.width
    if (
        header
        and len(header) == width - 1
        and (_starts_with_index(dialect) or _starts_with_tag(dialect))
    ):
        return ["row", *header]
    return [*header, *(str(place) for place in range(len(header) + 1, width + 1))]


def _starts_with_index(dialect: Dialect) -> bool:
    """Whether the first column is an unnamed row number, as R writes it."""
    firsts = [row[0] for row in dialect.rows[:5]]
    return (
        role_by_name(dialect.header[0]).use not in (Use.FRAME_NUMBER, Use.IGNORED, Use.CLOCK)
        and all(re.fullmatch("[0-9]{1,9}", first) for first in firsts)
        and set(np.diff([int(first) for first in firsts])) == {1}
    )


def _starts_with_tag(dialect: Dialect) -> bool:
    """Whether each row opens with one word that has no name, so that counts would hold text."""
    if len({row[0] for row in dialect.rows}) != 1 or cells.NUMBER.fullmatch(dialect.rows[0][0]):
        return False
    named = [at for at, name in enumerate(dialect.header) if is_counted(name) or unit_in(name)]
    numbers = {at for at, cell in enumerate(dialect.rows[0]) if cells.NUMBER.fullmatch(cell)}
    return not numbers.issuperset(named) and numbers.issuperset(at + 1 for at in named)


def _has_split_commas(dialect: Dialect) -> bool:
    return (
        dialect.separator == ","
        and 0 < len(dialect.header) < dialect.width
        and not any(re.search(r"\d\.\d", cell) for row in dialect.rows for cell in row)
    )


def _rejoin_decimals(
    file: CaptureFile, data: bytes, dialect: Dialect, header: list[str]
) -> pl.DataFrame:
    """A table whose decimal commas were not quoted, so that each such number became two cells."""
    extra = dialect.width - len(header)
    cause = f"has {dialect.width} cells under a header of {len(header)}"
    if file.reading.decimal != "comma":
        cause += ". Unless the header lacks names, its numbers have unquoted decimal commas."
        place = f"{file.name}, line {dialect.start + 1}"
        raise MissingOptionsError(place, cause, {Way.ONE: (("decimal", "comma"),)})
    timed = [name for name in header if role_by_name(name).use in TIMES]
    asked = [name for typed in file.reading.time if (name := names.find(typed, header))]
    halved = next((some for some in (timed, asked, header[1:], header) if len(some) == extra), None)
    if halved is None:
        remedy = "Name each column that has decimals with --time, or save the file with semicolons."
        raise file.error(f"{cause}, and it is unclear which numbers were split. {remedy}")
    # A whole number has no second half, which can be told only where one column is split.
    half = "(?:,[0-9]+)" + "?" * (extra == 1)
    row = ",".join(f"([^,]*{half if n in halved else ''})" for n in header)
    lines = split_lines(file.name, data)[dialect.start :].str.strip_chars()
    for line in (~lines.str.contains(f"^(?:{row},?|#.*|,*)$")).arg_true().head(1):
        cause = f"has not {dialect.width} cells, so its decimal commas cannot be found."
        raise file.error(f"{cause} Save the file with semicolons.", dialect.start + line + 1)
    return lines.str.extract_groups(f"^{row},?$").struct.rename_fields(header).struct.unnest()


def parse(
    data: bytes,
    start: int,
    types: Mapping[str, pl.DataType],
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
        encoding="utf8-lossy" if lenient else "utf8",
    )


def _parse_clean(
    data: bytes,
    dialect: Dialect,
    header: list[str],
    wanted: list[str],
    rows: int,
    long: LongFile | None,
) -> dict[str, Column]:
    """A clean table in one pass, or no columns where its cells need a closer look."""
    if dialect.separator in (SPACES, "|"):
        return {}
    types: dict[str, pl.DataType] = dict.fromkeys([*header, OVERFLOW], pl.String())
    needed = set(wanted)
    for place, name in enumerate(header):
        seen = [row[place] for row in dialect.rows if place < len(row)]
        seen = [cell for cell in seen if cell and cell not in _NULLS]
        if name not in needed or not seen:
            continue
        if all(map(cells.PLAIN.fullmatch, seen)):
            types[name] = pl.Float64()
        elif any(map(cells.NUMBER.fullmatch, seen)):
            return {}
    if _may_group_with_points(data, dialect):
        return {}
    # A cell that is only a quote makes polars panic.
    if b'"' in data and re.search(rb'"(?<![^,;\s]")(?:[,;\s]|$)', data):
        return {}
    wanted, separator = [*wanted, OVERFLOW], dialect.separator
    try:
        if long or len(wanted) > limits.WIDE_COLUMNS:
            narrow = wide.NarrowColumns(rows, {name: types[name] for name in wanted})
            start = dialect.start
            for text in long.pieces(start) if long else wide.cut_pieces(BytesIO(data), start):
                piece = parse(text, 0, types, wanted, separator, '"').head(narrow.room)
                narrow.append(piece, wide.to_matrix(piece))
            columns = narrow.finish()
            if long:
                long.was_parsed = not narrow.room
        else:
            columns = _to_columns(parse(data, dialect.start, types, wanted, separator, '"'))
    except pl.exceptions.PolarsError:
        return {}
    # A stray quote may have swallowed lines.
    return columns if len(columns[OVERFLOW]) == rows or b'"' not in data else {}


def _may_group_with_points(data: bytes, dialect: Dialect) -> bool:
    """Whether 1.200 may mean 1200, since no number such as 16.5 beside it shows a decimal point."""
    if len(data) >= _SHEET_BYTES:
        return False
    if dialect.separator != "," and not re.search(rb"\b0\.\d|\d\.(\d\d?|\d{4,})\b", data):
        return True
    return any(
        all(re.fullmatch(r"0|[1-9]\d{0,2}(\.\d{3})*", cell) for cell in column)
        and "." in "".join(column)
        and is_round(np.array([float(cell.replace(".", "")) for cell in column]))
        for column in zip(*dialect.rows, strict=False)
    )


def _parse_as_text(
    data: bytes, dialect: Dialect, header: list[str], wanted: list[str]
) -> pl.DataFrame:
    """Every cell as text, one row for each line."""
    separator = dialect.separator
    every, wanted = [*header, OVERFLOW], [*wanted, OVERFLOW]
    if separator not in (SPACES, "|") and b'"' not in data:
        types = dict.fromkeys(every, pl.String())
        return parse(data, dialect.start, types, wanted, separator, lenient=True)
    line = pl.col("line")
    if separator == SPACES:
        row = line.str.extract_all(SPACED_CELL)
    else:
        # A quote never reaches past its line, so a stray one cannot swallow the rows below.
        line = line.str.strip_chars().str.strip_prefix("|") if separator == "|" else line
        mark = f"\\x{ord(separator):02x}"
        row = (line + separator).str.extract_all(rf' *"(?:[^"]|"")*" *{mark}|[^{mark}]*{mark}')
    rows = pl.read_lines(data, name="line").lazy().slice(dialect.start).select(row)
    padding = f'"{separator} ' + "*`" * (separator == "|")
    return rows.select(
        pl.col("line").list.get(place, null_on_oob=True).str.strip_chars(padding).alias(column)
        for place, column in enumerate(every)
        if column in wanted
    ).collect(engine="streaming")


def _last_line_is_cut(data: bytes, dialect: Dialect, *, recorded: bool) -> bool:
    """Whether a last line with no ending was still being written, and is not just a typed one.

    It was if a recorder wrote the file, or it has fewer cells or digits than the rows above.
    """
    if data.endswith((b"\n", b"\r")):
        return False
    *above, line = data[-100_000:].decode(errors="replace").split("\n")
    rows = [split(row, dialect.separator) for row in above[1:][-SUMMARY_ROWS - 1 :]]
    rows = [row for row in rows if row and cells.NUMBER.fullmatch(row[-1][:60])]
    last = split(line, dialect.separator)
    if recorded or not last or line.startswith(COMMENT) or not re.search(r"\d", line):
        return recorded
    broken_off = re.search(r'\d[.eE-]$|[,;\t]"[^"]*$', line)
    if broken_off or len(last) < min(map(len, rows), default=0):
        return True
    ends_in_number = re.fullmatch(r"[-\d.,]+", line.split(dialect.separator)[-1].strip())
    if not rows or len(last) != len(rows[-1]) or not ends_in_number:
        return False
    *earlier, (digits, decimals) = (re.split("[.,]", row[-1] + ".")[:2] for row in [*rows, last])
    places = {len(fraction) for _, fraction in earlier}
    lost_digits = not decimals and len(digits) < len(earlier[-1][0])
    if len(rows) > SUMMARY_ROWS:
        # A number that is written to so many figures has fewer decimals as it grows.
        grown = len(places) > 1 and len(digits + decimals) >= len("".join(earlier[-1]))
        return lost_digits or (len(decimals) < min(places) and not grown)
    # A lost decimal does little harm, while the last row of a short table is its most telling.
    return lost_digits and len(rows) >= 4 and min(places) >= 2


FORMAT = Format(read_sheet, suffixes=(".csv", ".tsv", ".txt", ".dat"))
