"""The tables in a README or a program's report: ruled ones, and lists such as `100 - 2.5`."""

import re
from collections import Counter
from itertools import groupby

from msgspec.structs import replace

from framecost.errors import FramecostError
from framecost.readers.columns import hints
from framecost.readers.columns.capacities import stack_capacities
from framecost.readers.columns.clocks import TIME_OF_DAY
from framecost.readers.columns.labelled_counts import find_counts, has_count, with_labelled_count
from framecost.readers.columns.shapes import MOST_SWEPT
from framecost.readers.formats.base import CaptureFile, Format, Tables
from framecost.readers.formats.delimited import read_preamble, read_sheet
from framecost.readers.table import TIMES, Table
from framecost.readers.text import cells
from framecost.readers.text.dialect import SPACES, sniff, split
from framecost.readers.text.markdown import RuledTable, find_tables

_DOCUMENT_BYTES, _SAMPLES_BYTES = 300_000, 5_000_000
_FEWEST_SAMPLES = 20
_CELL = r"[~≈]?\d[\d.,]*(?:e[-+]?\d+)?(?: ?[a-zA-Zµμ]{1,12})?"
_MARKS = {
    r"\s+[-–—/]+\s+": rf"{_CELL}|\w[\w ]*",
    r"\s*(?:-+>|=+>|→)\s*": rf"{_CELL}|\w[\w ]*",
    r"\s*[:=]\s*": _CELL,
    r"\s*[-–]\s*": _CELL,
    r"\s*[&/]\s*": _CELL,
    r",\s*": _CELL,
}
"""What may part the cells of a list, and what its first cell may then be."""
_ARRAY = r"(?m)^\s*(\w[\w ()]{0,60})[=:]\s*(?:[\w.]{1,30}\()?\[([-+\d\s.,e]+)\]"
_PER_ITEM = rf"(?i)\b(times?|[mµun]s)\b[\w ]{{0,20}}\bper (item|element|{hints.ENTITY.pattern})"
_TIMED = re.compile(r"(?i)\d ?(ms|fps)\b|(time|fps|ms|dt)\W{1,3}\d")
_MARGIN = re.compile(r"^\s*(?:[-*•]\s+|[(\[{](?=\d))?|(?:(?<=\d)[)\]}],?|\s*\\\\.*)?\s*$")


def _read(file: CaptureFile) -> Tables:
    if file.separator or file.reading.patterns:
        return None
    if (samples := _read_samples(file)) or len(file.data) > _DOCUMENT_BYTES:
        return samples
    ruled = any(mark in file.data for mark in (b"|", b"\xe2\x94", b"\xe2\x95", b"<table", b"```"))
    return (_read_ruled(file) if ruled else None) or _read_arrays(file) or _read_list(file)


def _read_tabbed(file: CaptureFile, text: str) -> Tables:
    """The tables in a part of the file, which has been rewritten with tabs between its cells."""
    return read_sheet(replace(file, data=text.encode(), separator="\t"))


def _read_samples(file: CaptureFile) -> Tables:
    """Lines that each hold a label, and then many times: `500 boids;1.2;1.3;...`.

    Each label has a count, unless a header names just the labels and the times.
    """
    header = re.split("[,;\t]", file.lines[0].strip()) if file.lines else []
    headed = len(header) == 2 and hints.role_by_name(header[1]).use in TIMES
    if len(file.data) > _SAMPLES_BYTES or not any(map(_split_samples, file.lines[headed:][:1])):
        return None
    lines = filter(str.strip, file.data.decode().split("\n")[headed:])
    parted = [_split_samples(line, fewest=1) for line in lines]
    rows = [row for row in parted if row]
    counts = (
        {} if headed else find_counts(label for label, _ in rows if re.search("[a-zA-Z]{2}", label))
    )
    if len(rows) < len(parted) or not (headed or all(label in counts for label, _ in rows)):
        return None
    if not headed:
        header = [counts[rows[0][0]].kind, "case", "time"]
        rows = [(f"{counts[label].count:.0f}\t{counts[label].rest}", own) for label, own in rows]
    text = "".join(f"{label}\t{time}\n" for label, times in rows for time in times)
    return _read_tabbed(file, "\t".join(header) + "\n" + text)


def _split_samples(line: str, fewest: int = _FEWEST_SAMPLES) -> tuple[str, list[str]] | None:
    """A line's label and its samples, which may stand in quotes or brackets."""
    mark = next((mark for mark in "\t;" if mark in line), ",")
    label, _, rest = line.strip().partition(mark)
    # Where the label's separator parts the samples too, a comma is a decimal mark.
    samples = re.split(f"{mark} ?" if mark in rest else "[, ]+", rest.strip('"[] ,;\t'))
    plain = all(cells.PLAIN.fullmatch(sample.replace(",", ".")) for sample in samples if sample)
    return (
        (label.strip('"'), list(filter(None, samples)))
        if plain and len(samples) >= fewest
        else None
    )


def _read_arrays(file: CaptureFile) -> Tables:
    """Columns that are each written as `name = [100, 200, 400]`, as for a plot.

    Neighbours of one length are a table.
    """
    if b"]" not in file.data:
        return None
    arrays = re.findall(_ARRAY, file.data.decode())
    columns = [[name.strip(), *numbers.replace(",", " ").split()] for name, numbers in arrays]
    names = {column[0] for column in columns}
    tables = [list(own) for _, own in groupby(columns, len)]
    sound = all(len(own) > 1 and len(own[0]) > 3 for own in tables)
    if len(names) < max(2, len(columns)) or not sound:
        return None
    texts = ("".join("\t".join(row) + "\n" for row in zip(*own, strict=True)) for own in tables)
    return _read_tabbed(file, "\n".join(texts))


def _read_list(file: CaptureFile) -> Tables:
    """Rows of numbers that are parted by a dash, an arrow or a colon, or stand in brackets."""
    rows = [line[:200] for line in file.lines[-30:] if re.search(r"\d", line)]
    if len(rows) < 3 or not any(re.search(r"\d.*[-–—/>→:=&)\]}]", row) for row in rows[-2:]):
        return None
    table = file.dialect
    if re.search(TIME_OF_DAY + r"|\d{4}-\d\d-\d\d", rows[-1]) or (
        table and table.certain and table.width > 1 and table.separator != SPACES
    ):
        return None
    for mark, first in _MARKS.items():
        row = re.compile(rf"(?:{first})((?:{mark}){_CELL})+")
        fitting = [line for line in (_MARGIN.sub("", own) for own in rows) if row.fullmatch(line)]
        # A pair with a unit, as in "300: 60 fps", is read with the sentences around it.
        bare = any(re.search(rf"\d$|\d(?:{mark}).*(?:{mark})\d", line) for line in fitting)
        listed = "," not in mark or rows[-1].lstrip()[0] in "([{"
        # A few lines of remarks may stand above a short list.
        closing = len(fitting) > 2 and all(
            row.fullmatch(own.strip()) for own in rows[-len(fitting) :]
        )
        if bare and listed and 4 * len(fitting) > (2 if closing else 3) * len(rows):
            lines = (_MARGIN.sub("", line[:2000]) for line in file.data.decode().split("\n"))
            width = len(re.split(mark, fitting[0]))
            text = "\n".join(_part_cells(line, mark, width) for line in lines)
            return _read_tabbed(file, text)
    return None


def _part_cells(line: str, mark: str, width: int) -> str:
    """A list's line with tabs between its cells. A header may be worded `Particles and FPS:`."""
    cells = re.split(mark, line)
    if len(cells) != width and not re.search(r"\d", line):
        cells = re.split(r"(?i)\s+(?:and|vs\.?|versus)\s+|\s*[,/]\s*", line.strip("#*: "))
        cells = cells if any(map(hints.unit_in, cells)) else []
    return "\t".join(cells) if len(cells) == width else line


def _read_ruled(file: CaptureFile) -> Tables:
    """The document's tables of results, unless they are only an aside in a log."""
    text = re.sub(r"(?ms)^```[^\n]*\n(.*?)^```", _rule_code_block, file.data.decode())
    found = [table for table in find_tables(text) if _count_number_rows(table)]
    others = (line for line in text.split("\n") if not re.search("[|│┃║]", line))
    shapes = Counter(re.sub(r"[\d.]+", "0", line) for line in others if _TIMED.search(line))
    if not found or max(shapes.values(), default=0) > max(3, sum(len(t.rows) for t in found)):
        return None
    found = _join_counted(found)
    read, errors, per_item = [], [], bool(re.search(_PER_ITEM, text))
    for title, ruled in zip(_name_tables(found), found, strict=True):
        lines = ("\t".join(ruled.rows.get(at, ())) + "\n" for at in range(max(ruled.rows) + 1))
        sheet = re.sub(r"(?m)^#[^\t]*", r'"\g<0>"', "".join(lines))  # "# Boids" is no comment.
        try:
            tables = _read_tabbed(file, sheet) or []
        except FramecostError as error:
            errors.append(error)
            continue
        for table in tables:
            table.titles, table.says_per_item = ruled.titles, per_item
            read.append((title, table))
    merits = [_merit(table, file) for _, table in read]
    if errors and max(merits, default=0) < 2:
        raise errors[0]
    if not any(merits):
        return None
    kept = [pair for pair, merit in zip(read, merits, strict=True) if merit == max(merits)]
    part = "section" if len({tuple(table.columns) for _, table in kept}) == 1 else "table"
    facts = read_preamble(text.split("\n")[: min(found[0].rows)], "|")
    for title, (_, table) in zip(cells.distinct_names([t for t, _ in kept]), kept, strict=True):
        table.metadata = facts | table.metadata
        if len(kept) > 1:
            table.part, table.metadata[part] = part, title
        if skipped := len(read) + len(errors) - len(kept):
            table.note("ignored", f"Skipped {skipped} of the tables: no time beside a count.")
        lost = (t for _, t in read if t.titles is table.titles and not any(t is k for _, k in kept))
        table.count_dropped("under another header", sum(map(len, lost)))
    return [table for _, table in kept]


def _rule_code_block(block: re.Match[str]) -> str:
    """A block of code that is wholly a table, with bars between its cells."""
    lines = block[1].splitlines()
    dialect = (
        sniff(lines) if 3 < len(lines) < MOST_SWEPT and not re.search("[|=:]", block[1]) else None
    )
    if not (dialect and dialect.certain and dialect.width == len(dialect.header) > 1):
        return block[0]
    rows = [dialect.header, *(split(line, dialect.separator) for line in lines[dialect.start :])]
    if dialect.preamble or any(len(row) != dialect.width for row in rows):
        return block[0]
    return "|-|\n" * dialect.start + "".join(f"|{'|'.join(row)}|\n" for row in rows) + "~~~"


def _count_number_rows(table: RuledTable) -> int:
    return sum(any(cells.NUMBER.fullmatch(c[:60]) for c in row) for row in table.rows.values())


def _merit(table: Table, file: CaptureFile) -> int:
    """2 for a table of a count and measurements, 1 for one of times alone, else 0."""
    table = with_labelled_count(stack_capacities(replace(table, findings=[])), file.reading)
    uses = [hints.role_by_name(name, table.units.get(name)).use for name in table.numeric()]
    measured = [n for n in table.numeric() if not (n in table.roles or hints.states_other_unit(n))]
    timed = any(use in TIMES for use in uses)
    return 2 if has_count(table) and (timed or len(measured) > 1) else int(timed)


def _name_tables(found: list[RuledTable]) -> list[str]:
    """The heading of each table, with the other titles that tell it from the rest."""
    names = []
    for table in found:
        heading = table.titles[-2:-1]
        alike = [other.titles for other in found if other.titles[-2:-1] == heading]
        apart = (t for t in table.titles if t in heading or not all(t in own for own in alike))
        names.append(": ".join(filter(None, apart)) or "untitled")
    return names


def _join_counted(found: list[RuledTable]) -> list[RuledTable]:
    """Make one table of those that differ only by the count in a title, with a column for it."""
    counts = find_counts(title for table in found for title in table.titles)
    joined: dict[object, RuledTable] = {}
    for table in found:
        (top, header), *rows = table.rows.items()
        title = next((title for title in reversed(table.titles) if title in counts), None)
        if title is None or any(map(hints.is_counted, header)):
            joined[top] = table
            continue
        one = counts[title]
        titles = tuple(one.rest if t == title else t for t in table.titles)
        whole = joined.setdefault((titles, *header), RuledTable(titles, {top: [one.kind, *header]}))
        whole.rows.update({place: [f"{one.count:.0f}", *row] for place, row in rows})
    return list(joined.values())


FORMAT = Format(_read)
