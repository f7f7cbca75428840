"""Finds a log's sweeps: their count where no key names it, and which method each one ran."""

import re

import numpy as np
import polars as pl

from framecost.readers.capture import Floats
from framecost.readers.columns import hints
from framecost.readers.columns.labelled_counts import find_counts, has_count, name_kind
from framecost.readers.columns.shapes import MOST_SWEPT, choose_swept, is_swept, number_sweeps
from framecost.readers.table import Role, Table, Use, flags, floats
from framecost.readers.text.prose import MEASURED

_MOST_SECTIONS, _MOST_LINES = 50, 5000
_UNTITLED = "untitled"
_REPEAT = r"(?i)^(?:run|trial|repeat|repetition|attempt)\W*\d+(?:(?:/| of )\d+)?\W*$"
_LINES_ABOVE = 5
"""How far above a sweep's first row its title is looked for."""


def keep_counted_results(table: Table, lines: pl.Series) -> Table:
    """Without the few benchmarks whose names have no count, where those of the rest have one."""
    if has_count(table) or len(lines) > _MOST_LINES:
        return table
    own = lines.gather(table.lines - 1).str.extract(r"^(.*?)\s*; time: ").fill_null("")
    counted = flags(own.is_in(list(find_counts(own))))
    return table.keep(counted, "no count") if 2 * counted.sum() > len(table) else table


def add_unnamed_count(table: Table, lines: pl.Series) -> pl.Series | None:
    """Where a log has no count, take the one in each row's line, or else in a line above it.

    That may be a title, a benchmark's name or a command. Returns what else those lines say.
    """
    if has_count(table) or len(lines) > _MOST_LINES:
        return None
    texts = lines.str.replace_all(MEASURED, "").str.replace(r"\s*;.*", "").fill_null("").to_list()
    rows = (table.lines - 1).tolist()
    found = find_counts(texts[row] for row in rows)
    if not all(texts[row] in found for row in rows):
        others = sorted(set(range(len(texts))) - set(rows))
        found = find_counts(texts[place] for place in others)
        titles = [place for place in others if texts[place] in found]
        if not titles or titles[0] > rows[0]:
            return None
        rows = [titles[at - 1] for at in np.searchsorted(titles, rows)]
    counts = [found[texts[row]] for row in rows]
    if len({one.count for one in counts}) < 2 or "count" in table.columns:
        return None
    numbers = np.array([one.count for one in counts])
    if any(np.array_equal(numbers, table.numeric()[name]) for name in _named_counts(table)):
        return None
    if (kind := name_kind(counts)) in table.columns:
        kind = "count"
    table.columns[kind] = numbers
    cause = f"The count is the number in lines such as line {rows[0] + 1}."
    table.note("guessed-count", f"{cause} If it is none, give 'patterns' in a config.", kind)
    return pl.Series([one.rest.strip("=-#*[]:$| ") for one in counts])


def _named_counts(table: Table) -> list[str]:
    named = (n for n in table.numeric() if hints.role_by_name(n).use is Use.COUNT)
    return [n for n in named if n not in table.units and not hints.is_parallelism(n)]


def find_headings(table: Table, lines: pl.Series) -> list[pl.Series]:
    """For each level of heading in a short text, the one that each row stands under.

    The last and weakest level is that of any line of words that opens a paragraph.
    """
    hashes = "#+" if lines.str.contains("^## ").any() or table.file.endswith(".md") else "##+"
    levels = (
        r"^## +.*\w|^--+ +\pL",
        rf"^{hashes} +.*\w|^\s*[-=*#]{{3,}}\s*\w.*[-=*#]{{3,}}\s*$",
        r"^(?:\*\*\pL[^*]{0,60}\*\*:?|<b>\pL.{0,80}</b>[ \\]*|(?:[-*] )?\pL[^:]{0,60}:)\s*$",
    )
    lines = lines.str.replace_all(r"<(/?)(?:strong|h[1-6]|summary)>", "<${1}b>")
    lines = lines.str.replace_all(r"</?(?:[iup]|em|br ?/?)>", "")
    marked = [flags(lines.str.contains(level)) for level in levels]
    opening = flags(lines.shift().fill_null("").str.strip_chars() == "")
    marked.append(opening & flags(lines.str.contains(r"^\pL(?:\D{0,100}|[^:=]{0,60})$")))
    marked[-1] &= ~flags(lines.str.contains(MEASURED))
    # A result may itself be set as a heading.
    lines = lines.clone().scatter(table.lines - 1, None)
    lines = lines.str.replace_all(r"</?b>|\\\s*$", "")
    found = (lines.set(pl.Series(~own), None) for own in np.logical_or.accumulate(marked))
    return [
        titles.str.strip_chars("#*=-: \r").forward_fill().fill_null(_UNTITLED)[table.lines - 1]
        for titles in (found if len(table) <= MOST_SWEPT else ())
    ]


def label_sweeps(
    table: Table, lines: pl.Series, wording: pl.Series | None, headings: list[pl.Series]
) -> None:
    """Add the column `section`, where sweeps differ in their heading, title or wording."""
    things = [n for n in table.columns if hints.is_countable(n) and not hints.is_parallelism(n)]
    counts = table.numeric([n for n in things if not hints.unit_in(n)] or _named_counts(table))
    filled = {
        name: floats(pl.Series(n, nan_to_null=True).forward_fill().backward_fill())
        for name, n in counts.items()
    }
    swept = choose_swept(filled) or next(iter(filled if headings else ()), None)
    if swept is None or "section" in table.columns:
        return
    count = filled[swept]
    by_title, section = _by_title(table, lines, count), None
    for labels in (
        *headings[:-1],
        wording,
        by_title,
        _by_wording(table, lines),
        _by_line_above(table, lines),
        *headings[-1:],
    ):
        sections = labels.n_unique() if labels is not None else 0
        if (
            labels is None
            or not 1 < sections <= (MOST_SWEPT if labels is wording else _MOST_SECTIONS)
            or labels.str.contains(_REPEAT).all()
        ):
            continue
        # Methods are each measured at most of the counts; a remark that comes and goes is not.
        pairs = pl.DataFrame({"label": labels, "count": count}).unique()
        levels = pairs["label"].unique_counts()
        titled = labels is by_title and _UNTITLED not in labels
        full = (2 * levels > len(np.unique(count))) | ((levels > 2) & titled)
        # Under headings, or in one block for each label, the counts need not overlap.
        blocks = labels.rle_id()[-1] + 1 == sections and (levels > 2).all()
        if (blocks and is_swept(count)) or any(labels is own for own in (*headings, wording)):
            if (levels > 1).sum() < max(2, sections / 2):
                continue
        elif full.sum() <= max(1, sections / 2):
            continue
        for word in set(labels.unique()).intersection(table.columns):
            if not hints.is_parallelism(word):
                del table.columns[word]  # As in "naive: 100 bodies".
        both = labels if section is None else section + ": " + labels
        if section is None or both.n_unique() > section.n_unique():
            section = labels if both.n_unique() == sections else both
    if section is not None:
        table.columns["section"], table.roles["section"] = section, Role(Use.LABEL)


def _by_wording(table: Table, lines: pl.Series) -> pl.Series | None:
    """Each row's words that not all rows have, unless a column of text holds them already."""
    shapes = lines.gather(table.lines - 1).str.replace_all(
        r"[0-9]+(?:[.,][0-9]+)* ?(?:[mnuµ]?s\b)?", " "
    )
    if shapes.n_unique() > _MOST_SECTIONS:
        return None
    words = {shape: re.findall(r"\w+", shape) for shape in shapes.unique()}
    texts = (
        table.text(name).drop_nulls().unique() for name in table.columns if table.is_text(name)
    )
    known = {
        word
        for text in texts
        for cell in text.head(_MOST_SECTIONS)
        for word in re.findall(r"\w+", cell)
    }
    known |= set.intersection(*map(set, words.values()))
    labels = {shape: " ".join(w for w in own if w not in known) for shape, own in words.items()}
    first = {hints.words(label): label for label in sorted(labels.values())}  # "FrameTime" too.
    return shapes.replace_strict({shape: first[hints.words(own)] for shape, own in labels.items()})


def _by_line_above(table: Table, lines: pl.Series) -> pl.Series | None:
    """The line above each row, if each has one without numbers, as `naive:` above `time: 2 ms`."""
    if table.lines[0] < 2 or any(map(table.is_text, table.columns)):
        return None
    above = lines.gather(table.lines - 2).str.strip_chars("=-#*[]: \t\r")
    return above if above.str.contains(r"^\pL\D*$").all() else None


def _by_title(table: Table, lines: pl.Series, count: Floats) -> pl.Series | None:
    """For each row, the last line without counts above the row at which its sweep began."""
    # A fall of the count begins a sweep only in a log where other lines stand at every fall.
    falls = np.diff(number_sweeps(count), prepend=0) > 0
    again = (count == count[0]) | (falls & (np.diff(table.lines, prepend=0)[falls] > 1).all())
    starts = np.flatnonzero(again & (np.roll(count, 1) != count))
    if not 1 < len(starts) <= _MOST_SECTIONS or starts[0]:
        return None
    titles = []
    for start in starts:
        line = table.lines[start] - 1
        above = lines[
            int(max(line - _LINES_ABOVE, table.lines[start - 1] if start else 0)) : int(line)
        ]
        texts = (re.sub(r"[\d:./-]{8,}", "", text).strip("=-#*[]: ") for text in reversed(above))
        titles.append(next((t for t in texts if t and f"{count[start]:.0f}" not in t), _UNTITLED))
    # A title that comes again above other counts heads another experiment.
    firsts: dict[str, list[float]] = {}
    for at, (title, first) in enumerate(zip(titles, count[starts].tolist(), strict=True)):
        seen = firsts.setdefault(title, [])
        seen += [first] * (first not in seen)
        titles[at] += f" ({seen.index(first) + 1})" * (first != seen[0])
    return pl.Series(titles).gather(np.searchsorted(starts, np.arange(len(table)), "right") - 1)
