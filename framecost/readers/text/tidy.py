"""Takes out of a table the lines that are no rows: blanks, comments, summaries and titles."""

import re

import msgspec
import numpy as np
import polars as pl

from framecost.errors import at
from framecost.readers.columns import hints
from framecost.readers.columns.shapes import MOST_SWEPT
from framecost.readers.table import SUMMARY_ROWS, TIMES, Mask, Role, Table, Use, flags, quote
from framecost.readers.text.cells import MISSING, trim
from framecost.readers.text.dialect import COMMENT, SPACES, Dialect
from framecost.readers.text.encoding import split_lines

OVERFLOW = "\0overflow"
"""A column past the last, which is filled only in rows that have too many cells."""

_NUMBER_OR_DATE = r"^[-+−'.,]?\d[\d\s.,'’:/T+-]*\S{0,12}$"
_SUMMARY = (
    r"(?i)^[*_ ]*(?:avg|average|mean|median|min(?:imum)?|max(?:imum)?|(?:grand |sub)?totals?|sum"
    r"|std\.? ?(?:dev)?|stdev|sd|standard deviation|variance|count|p\d\d|\d\d?(?:\.\d)?% ?(?:low)?"
    r"|\d\dth(?: percentile)?|mittelwert|durchschnitt|summe|gesamt|moyenne)"
    r"(?: (?:fps|ms|time|frame ?time)|_\d+)?[.:*_ ]*$"
)
_DITTO = r"""(?i)^(?:[~"”〃^↑]|''|-+ ?(?:"|//|\|\|) ?-+|ditto|idem|same(?: as above)?|同上)$"""
_REPEAT = r"(?i)\d+[-./]\d\d?[-./]\d+|\d\d?:\d\d[\d:.]*|(?:(?<=session)|(?<=\brun))\W*\d+(?![-./])"
"""Titles that differ only in a date, a time of day or a run's number head repeats of one test."""
_MOST_SECTIONS = 200
_MOST_RAGGED = 1 / 3
"""The share of a log's rows that may have too many cells. One such row alone is damage."""


class _LineTypes(msgspec.Struct, frozen=True):
    """What each line below the header is."""

    blank: Mask
    comment: Mask
    words: Mask
    """It has text and no number, as a title or a repeated header has."""
    summary: Mask
    data: Mask


def drop_other_lines(table: Table, dialect: Dialect, data: bytes) -> Table:
    """The table's rows of data. Stacked tables are told apart by a new column, `section`."""
    text = {}
    numbered = np.zeros(len(table), bool)
    for name, column in table.columns.items():
        if not isinstance(column, pl.Series):
            numbered |= ~np.isnan(column)
        elif column.count():
            table.columns[name] = text[name] = trim(column)
    if text:
        types = _classify_lines(table, text, numbered)
        sections = _find_sections(table, dialect, text, types)
        if sections is not None and "section" not in table.columns:
            table.columns["section"], table.roles["section"] = sections, Role(Use.LABEL)
        table.count_dropped("summary row", int(types.summary.sum()))
        titles = (types.comment | types.words) & ~types.summary
        table.count_dropped("comment or title", int(titles.sum()))
    table = table.keep(types.data if text else numbered)
    _fill_repeats(table)
    if OVERFLOW not in table.columns:
        return table
    extra = table.text(OVERFLOW)
    del table.columns[OVERFLOW]
    if dialect.padded or not extra.count():
        return table
    long = flags(extra.is_not_null())
    if dialect.separator in ",;\t":  # The first extra cell may be empty.
        lines = (
            split_lines(table.name, data).gather(table.lines - 1).str.replace_all('"[^"]*"', "x")
        )
        marks = lines.str.strip_chars_end(f"{dialect.separator} \r").str.count_matches(
            dialect.separator
        )
        long = long | flags(marks >= max(len(dialect.header), dialect.width))
    line = int(table.lines[long][0])
    if len(table) <= SUMMARY_ROWS or not 1 < long.sum() < _MOST_RAGGED * len(table):
        remedy = "Is the file cut or merged here, or is a separator in a cell not quoted?"
        raise at(table.name, f"has more cells than the table has columns. {remedy}", line)
    cause = f"{long.sum():,} rows, such as line {line}, have more cells than the header"
    table.note("ignored", f"{cause}, and are left out. Were they written by another version?")
    return table.keep(~long, "more cells than columns")


def _fill_repeats(table: Table) -> None:
    """Repeat the cell above for a ditto mark, and for the gaps that merged cells leave.

    Merged cells stand in the first columns, and each heads rows that the next column tells apart.
    """
    names = [name for name in table.columns if name != OVERFLOW]
    leading = True
    for name in names if 1 < len(table) <= MOST_SWEPT else ():
        cells = table.text(name)
        gaps = cells.str.contains(_DITTO).fill_null(False)
        if leading := leading and _is_merged(table, name, names):
            gaps |= cells.is_null()
        if gaps.any() and cells[0] and not gaps[0]:
            above = np.maximum.accumulate(np.where(flags(gaps), 0, np.arange(len(table))))
            table.columns[name] = table.columns[name][above]
        leading = leading or (name == names[0] and table.is_text(name) and not cells.has_nulls())


def _is_merged(table: Table, name: str, names: list[str]) -> bool:
    """Whether a label or a count is written only on the first of its rows."""
    cells = table.text(name)
    if not (cells[0] and 1 < cells.count() <= len(table) / 2) or hints.has(name, hints.EVENT):
        return False
    if name == names[0] and cells.drop_nulls().str.contains(r"\pL{2}|^\pL").all():
        return True
    # Rows are of one length under each count, where gaps in a measurement are not.
    spans = np.diff(np.flatnonzero(flags(cells.is_not_null())), append=len(table))
    timed = hints.role_by_name(name).use in TIMES
    return name != names[-1] and not timed and len(set(spans)) <= 1 + hints.is_counted(name)


def _classify_lines(table: Table, text: dict[str, pl.Series], numbered: Mask) -> _LineTypes:
    """The type of each line. `numbered` flags those with a value in a column of numbers."""
    first = pl.DataFrame(text).select(pl.coalesce(pl.all())).to_series()
    blank = ~numbered & flags(first.is_null())
    stored = numbered.copy()
    for column in text.values():
        numbered[~numbered] = flags(column.filter(~numbered).str.contains(_NUMBER_OR_DATE))
    if len(table) < _MOST_SECTIONS**2 and len(text) > 1:
        alone = flags(
            pl.DataFrame(text).select(pl.sum_horizontal(pl.all().is_not_null()) == 1)[:, 0]
        )
        numbered &= ~(alone & flags(first.str.contains(r"^\d\S* \pL{4,}:?$")) & ~stored)
    comment = np.zeros(len(table), bool)
    if (leading := text.get(next(iter(table.columns)))) is not None:
        # Neither "#3" nor a spreadsheet's "#N/A" is a comment.
        comment = flags(
            leading.str.contains("^(#|//)") & ~leading.str.contains(r"^#(\d+|\S+[!A])$")
        )
    words = ~numbered & ~blank & ~comment
    if words.any():
        blank |= words & flags(first.str.contains(r"^[-=:+_* ]+$"))
        words &= ~blank & ~flags(first.str.to_lowercase().is_in(MISSING))
        for column in list(text.values())[1:]:  # A run that failed is a row, and no title.
            words &= ~flags(column.str.to_lowercase().is_in(MISSING))
    summary = _find_summaries(text, numbered) & ~comment
    return _LineTypes(blank, comment, words, summary, ~(blank | comment | words | summary))


def _find_summaries(text: dict[str, pl.Series], numbered: Mask) -> Mask:
    """Rows labelled avg, max and so on, unless that is just one value of a column of labels."""
    found = np.zeros(len(numbered), bool)
    for column in text.values():
        labelled = flags(column.str.contains(_SUMMARY))
        if not labelled.any():
            continue
        others = column.filter(~labelled & numbered).drop_nulls()
        rows = np.flatnonzero(numbered & ~labelled)
        outside = len(rows) and not labelled[rows[0] : rows[-1]].any()
        once = column.filter(labelled).is_unique().all()
        among_numbers = len(rows) and 2 * others.str.contains(r"^[-+]?\d").sum() >= len(others)
        if among_numbers or (outside and once):
            found |= labelled
    return found


def _find_sections(
    table: Table, dialect: Dialect, text: dict[str, pl.Series], types: _LineTypes
) -> pl.Series | None:
    """Each row's title, where the file stacks several tables with a title above each."""
    rows = np.flatnonzero(types.data)
    header = {name.casefold() for name in dialect.header}
    named = [name.casefold() for name in text if name != OVERFLOW]
    above = [line.strip(dialect.separator + ' "#/') for line in dialect.preamble]
    opening = next((line for line in reversed(above) if line), "")
    titled = bool(opening) and not dialect.preamble[-1].startswith(COMMENT)
    written = types.words | types.comment
    if len(rows) and rows[0] and written[rows[0] - 1] and len(table) <= _MOST_SECTIONS:
        own = [cell for column in text.values() if (cell := column[int(rows[0]) - 1])]
        opening, titled = (own[0].strip("#/ "), True) if len(own) == 1 else (opening, titled)
    is_metadata = not titled and re.match(r"[\w .-]+[:=]", opening)
    opening = " ".join(opening.split())
    starts, titles = [0], [opening if opening and not is_metadata else "untitled"]
    for gap in np.flatnonzero(np.diff(np.cumsum(written)[rows]))[:_MOST_SECTIONS]:
        between = range(int(rows[gap]) + 1, int(rows[gap + 1]))
        title, plain, header_again = None, False, False
        for row in (row for row in between[:20] if written[row]):
            cells = [cell for column in text.values() if (cell := column[row])]
            said = [cell.casefold().strip("#/ ") for cell in cells]
            full = header and types.words[row] and len(cells) >= max(2, len(named))
            said = said[1:] if said[:1] == [""] else said
            if header and said == named[: len(said)] and len(said) > 1:
                header_again = True
            elif full and (dialect.separator != SPACES or set(said) & header):
                cause = f"starts another table, with other columns ('{quote(', '.join(cells))}')."
                raise at(table.name, f"{cause} Save each in its own file.", int(table.lines[row]))
            elif not re.match(r"#\s*[\w ]+: ", cells[0]):
                title, plain = " ".join(cells).strip("#/ "), types.words[row]
        apart = types.blank[between.start : between.stop].any()
        first = next(iter(table.columns.values()))
        restarts = len(table) <= MOST_SWEPT and first[between.stop] == first[int(rows[0])]
        restarts = restarts and first[between.start - 1] != first[between.stop]
        if title is not None and (
            header_again or restarts or (apart and (plain or opening)) or (plain and titled)
        ):
            starts.append(between.stop)
            titles.append(title)
    if len({re.sub(_REPEAT, "", title) for title in titles}) == 1:
        return None
    return pl.Series(titles).gather(np.searchsorted(starts, np.arange(len(table)), "right") - 1)
