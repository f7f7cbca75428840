"""A table in text whose rows start from a name, and need hold no number. It is no capture."""

import csv
import io
from collections import Counter

import polars as pl

from framecost.readers.formats.base import CaptureFile, Format, Tables
from framecost.readers.formats.delimited import PLAIN_TABLE
from framecost.readers.formats.typed import from_series
from framecost.readers.text.dialect import COMMENT

_SEPARATORS = "\t;,|"


def _read(file: CaptureFile) -> Tables:
    text = file.data.decode()
    # A decimal comma may stand in every row, but only the separator is in the header too.
    ways = [_find_table(file, text, separator) for separator in file.separator or _SEPARATORS]
    table = max(ways, key=lambda rows: len(rows) > 1 and len(rows[0][1]))
    if len(table) < 2:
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
    return [from_series(file, PLAIN_TABLE, columns, [line for line, _ in rows])]


def _find_table(file: CaptureFile, text: str, separator: str) -> list[tuple[int, list[str]]]:
    """Each line's number and cells, from the first that is as wide as most and has no number."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    rows = []
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not cells[0].startswith(COMMENT):
                rows.append((reader.line_num, cells))
    except csv.Error as error:
        raise file.error(
            f"is no table ({error}). Is a quote left open?", reader.line_num
        ) from error
    widths = Counter(len(cells) for _, cells in rows)
    width = max(widths, key=lambda cells: (widths[cells], cells), default=0)
    for at, (_, cells) in enumerate(rows[:20]):
        if len(cells) >= max(width, 2) and not any(cell.isdigit() for cell in cells):
            return rows[at:]
    return []


FORMAT = Format(_read)
