"""A table in text whose rows start from a name, and need hold no number. It is no capture."""

import csv
import io
import re
from collections import Counter
from itertools import accumulate

import polars as pl

from framecost.readers.formats.base import CaptureFile, Format, Tables
from framecost.readers.formats.delimited import PLAIN_TABLE
from framecost.readers.formats.typed import from_series
from framecost.readers.text.cells import NUMBER, PLAIN
from framecost.readers.text.dialect import COMMENT
from framecost.readers.text.markdown import RULE

_SEPARATORS = "\t;,|"
_Lines = list[tuple[int, list[str]]]
"""Each line's number and cells."""


def _read(file: CaptureFile) -> Tables:
    text = _strip_markdown(file.data.decode())
    ways = {mark: _split_lines(file, text, mark) for mark in file.separator or _SEPARATORS}
    tables = {mark: _skip_to_header(rows) for mark, rows in ways.items()}
    # A decimal comma may stand in every row, but only the separator is in the header too.
    separator = max(tables, key=lambda mark: len(tables[mark]) > 1 and len(tables[mark][0][1]))
    if len(table := tables[separator]) < 2:
        if any(rows and len(rows[0][1]) > 1 and not tables[mark] for mark, rows in ways.items()):
            remedy = "Start it with a line that names the columns, such as asset,count."
            raise file.error(f"has no header. {remedy}")
        raise file.error("has no rows under a header. Give it a name and a value in each row.")
    (_, header), *rows = table
    rows = [(line, cells) for line, cells in rows if cells != header]
    for line, cells in rows:
        if len(cells) > len(header):
            remedy = "Is a separator in a cell not quoted?"
            raise file.error(f"has more cells than the table has columns. {remedy}", line)
    columns = [
        pl.Series(name, [cells[at] if at < len(cells) else None for _, cells in rows], pl.String)
        for at, name in enumerate(header)
    ]
    # Where commas do not part the cells, 18.321 may be thousands. A workbook's cells are typed.
    point = separator == "," or bool(file.separator)
    return [from_series(file, PLAIN_TABLE, columns, [line for line, _ in rows], point=point)]


def _strip_markdown(text: str) -> str:
    """The text with empty lines for all that is outside its Markdown tables or code fences."""
    lines = io.StringIO(text, newline=None).read().split("\n")
    rules = [bool(RULE.fullmatch(line[:2000])) for line in lines]
    fences = [line.lstrip().startswith("```") for line in lines]
    if any(rules):
        kept = ["|" in line and not rule for line, rule in zip(lines, rules, strict=True)]
        lines = [re.sub(r"^\s*\||\*\*|`", "", line) for line in lines]
    elif sum(fences) > 1:
        kept = [bool(n % 2) and not own for n, own in zip(accumulate(fences), fences, strict=True)]
    else:
        return text
    return "\n".join(line * keep for line, keep in zip(lines, kept, strict=True))


def _is_comment(cells: list[str]) -> bool:
    """A name may start as a comment does, as `#1_Rock` or `//depot/rock`, but then has values."""
    if not cells[0].startswith(COMMENT):
        return False
    prose = re.match(r"[#/]+\s", cells[0]) and not any(map(NUMBER.fullmatch, cells[1:]))
    return len(cells) == 1 or bool(prose)


def _split_lines(file: CaptureFile, text: str, separator: str) -> _Lines:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    rows = []
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not _is_comment(cells):
                rows.append((reader.line_num, cells))
    except csv.Error as error:
        raise file.error(
            f"is no table ({error}). Is a quote left open?", reader.line_num
        ) from error
    return rows


def _skip_to_header(rows: _Lines) -> _Lines:
    """The lines from the first that is as wide as most and has no number."""
    widths = Counter(len(cells) for _, cells in rows)
    width = max(widths, key=lambda cells: (widths[cells], cells), default=0)
    for at, (_, cells) in enumerate(rows[:20]):
        if len(cells) >= max(width, 2) and not any(map(PLAIN.fullmatch, cells)):
            return rows[at:]
    return []


FORMAT = Format(_read)
