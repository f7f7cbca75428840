"""Takes out of a table the lines that are no rows: blanks, comments, summaries and titles."""

import re

import numpy as np
import polars as pl

from framecost.errors import at
from framecost.readers.cells import MISSING, trimmed
from framecost.readers.content import COMMENT
from framecost.readers.dialect import SUMMARY, Dialect
from framecost.readers.table import Kind, Mask, Role, Table, shown

SECTION = "section"
_NUMBER_OR_DATE = r"^[-+−'.,]?\d[\d\s.,'’:/T+-]*\S{0,12}$"


def rows_only(table: Table, dialect: Dialect, beyond: str) -> Table:
    """The table without those lines. `beyond` is the column that only too long rows fill."""
    text = {}
    filled = np.zeros(len(table), np.int32)
    for name, column in table.columns.items():
        if not isinstance(column, pl.Series):
            filled += ~np.isnan(column)
        elif column.count():
            table.columns[name] = text[name] = trimmed(column)
            filled += text[name].is_not_null().to_numpy()
    blank = filled == 0
    table = _without_text(table, dialect, text, blank, beyond) if text else table.keep(~blank)
    if beyond in table.columns:
        for row in table.text(beyond).is_not_null().arg_true().head(1):
            remedy = "Is the file cut or merged here, or is a separator in a cell not quoted?"
            cause = f"has more cells than the table has columns. {remedy}"
            raise at(table.name, cause, int(table.lines[row]))
        del table.columns[beyond]
    return table


def _flags(series: pl.Series) -> Mask:
    flags: Mask = series.fill_null(False).to_numpy()
    return flags


def _without_text(
    table: Table, dialect: Dialect, text: dict[str, pl.Series], blank: Mask, beyond: str
) -> Table:
    first = pl.DataFrame(text).select(pl.coalesce(pl.all())).to_series()
    numbered = np.zeros(len(table), bool)
    for column in table.columns.values():
        if not isinstance(column, pl.Series):
            numbered |= ~np.isnan(column)
    for column in text.values():
        numbered[~numbered] = _flags(column.filter(~numbered).str.contains(_NUMBER_OR_DATE))
    leading = text.get(next(iter(table.columns)))
    comment = np.zeros(len(table), bool)
    if leading is not None:
        comment = _flags(
            leading.str.contains(r"^(?:#|//)") & ~leading.str.contains(r"^#(\d+|\S+[!A])$")
        )
    wordy = ~numbered & ~blank & ~comment
    if wordy.any():
        blank = blank | (wordy & _flags(first.str.contains(r"^[-=:+_* ]{3,}$")))
        wordy &= ~blank & ~_flags(first.str.to_lowercase().is_in(MISSING))
    summary = _summaries(text, first, numbered) & ~comment
    data = ~(blank | comment | wordy | summary)
    sections = _sections(table, dialect, text, wordy, comment, blank, data, beyond)
    if sections is not None and SECTION not in table.columns:
        table.columns[SECTION] = sections
        table.roles[SECTION] = Role(Kind.LABEL)
    reasons = {"summary row": summary, "comment or title": (comment | wordy) & ~summary}
    table.dropped |= {why: int(rows.sum()) for why, rows in reasons.items() if rows.any()}
    return table.keep(data)


def _summaries(text: dict[str, pl.Series], first: pl.Series, numbered: Mask) -> Mask:
    """Rows labelled avg, max and so on, unless that is just one value of a column of labels."""
    found = np.zeros(len(first), bool)
    for column in text.values():
        labelled = _flags(column.str.contains(SUMMARY))
        if not labelled.any():
            continue
        others = column.filter(~labelled & numbered).drop_nulls()
        rows = np.flatnonzero(numbered & ~labelled)
        outside = len(rows) and not labelled[rows[0] : rows[-1]].any()
        once = column.filter(labelled).is_unique().all()
        if (len(rows) and 2 * others.str.contains(r"^[-+]?\d").sum() >= len(others)) or (
            outside and once
        ):
            found |= labelled
    return found


def _sections(
    table: Table,
    dialect: Dialect,
    text: dict[str, pl.Series],
    wordy: Mask,
    comment: Mask,
    blank: Mask,
    data: Mask,
    beyond: str,
) -> pl.Series | None:
    """Each row's title, where the file stacks several tables with a title above each."""
    rows = np.flatnonzero(data)
    header = {name.casefold() for name in dialect.header}
    above = [line.strip(dialect.separator + ' "#/') for line in dialect.preamble]
    opening = next((line for line in reversed(above) if line), "")
    titled = bool(opening) and not dialect.preamble[-1].startswith(COMMENT)
    is_metadata = not titled and re.match(r"[\w .-]+[:=]", opening)
    starts, titles = [0], [opening if opening and not is_metadata else "untitled"]
    worded = np.cumsum(wordy | comment)[rows]
    for gap in np.flatnonzero(np.diff(worded))[:200]:
        between = range(rows[gap] + 1, rows[gap + 1])
        lines = {
            row: [cell for column in text.values() if (cell := column[row])]
            for row in between[:20]
            if wordy[row] or comment[row]
        }
        title, headed = None, False
        for row, cells in lines.items():
            said = [cell.casefold().strip("#/ ") for cell in cells]
            named = [name.casefold() for name in text if name != beyond]
            if header and said == named[: len(said)] and len(said) > 1:
                headed = True
            elif (
                header
                and wordy[row]
                and len(cells) >= max(2, len(named))
                and (dialect.separator != " " or set(said) & header)
            ):
                cause = f"starts another table, with other columns ('{shown(', '.join(cells))}')."
                raise at(table.name, f"{cause} Save each in its own file.", int(table.lines[row]))
            elif not re.match(r"#\s*[\w ]+: ", cells[0]):
                title = (" ".join(cells).strip("#/ "), wordy[row])
        apart = blank[between.start : between.stop].any()
        if title and (headed or ((title[1] or opening) and apart) or (title[1] and titled)):
            starts.append(between.stop)
            titles.append(title[0])
    if len(set(titles)) == 1:
        return None
    return pl.Series(titles).gather(np.searchsorted(starts, np.arange(len(table)), "right") - 1)
