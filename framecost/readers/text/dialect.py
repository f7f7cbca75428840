"""Works out from its first lines how a table was saved: separator, header and first row."""

import csv
import re
from collections import Counter

import msgspec

from framecost.errors import at
from framecost.readers import limits
from framecost.readers.columns.hints import is_counted, unit_in
from framecost.readers.columns.labelled_counts import find_counts
from framecost.readers.text.cells import NUMBER, is_missing

COMMENT = ("#", "//")
SPACES = " "
SPACED_CELL = (
    r'"[^"]*"|(?:\b\d{1,3}(?: \d{3})? 000\b|[^\s"]+)(?: +± +\S+)?(?: (?:ms|[uµμn]s|s|fps|FPS)\b)?'
)
_SEPARATORS = ("\t", ";", "|", ",", SPACES)
_DIGIT, _QUOTED = re.compile(r"\d"), re.compile('"[^"]*"')
_ROWS_JUDGED = 12
_HEAD_LINES, _HEAD_ROWS, _HEAD_BYTES = 5000, 200, 300_000
"""The format is told from at most this many lines, lines that may be rows, or bytes."""


class Dialect(msgspec.Struct, frozen=True):
    """The layout of one table."""

    separator: str
    header: list[str]
    """Empty where there is none."""
    start: int
    """The number of lines above the first row."""
    preamble: list[str]
    rows: list[list[str]]
    """The cells of some rows."""
    width: int
    """The usual number of cells in a row, not counting empty ones at its end."""
    certain: bool
    """Most lines are rows of the table; otherwise the file may well be a log."""
    padded: bool
    """All lines have as many separators, as a sheet's do, so that extra cells shift no others."""


def _may_be_row(line: str) -> bool:
    return bool(_DIGIT.search(line)) and not line.lstrip().startswith(COMMENT)


def head_lines(name: str, data: bytes) -> list[str]:
    """The first lines of a text, from which its format is told."""
    lines: list[str] = []
    start = rows = 0
    while start < len(data) and len(lines) < _HEAD_LINES and rows < _HEAD_ROWS:
        end = data.find(b"\n", start) + 1 or len(data)
        if end - start > limits.MAX_LINE_BYTES:
            raise at(name, "is over 2 MB long, the limit. Is this a capture?", len(lines) + 1)
        lines.append(data[start:end].decode(errors="replace").rstrip("\r\n"))
        rows += _may_be_row(lines[-1])
        if (start := end) > _HEAD_BYTES and len(lines) >= 8:
            break
    limits.check_table(name, 0, lines[0].count(",") if lines else 0)
    return lines


def split(line: str, separator: str) -> list[str]:
    """A line's cells, without padding or the empty ones at its end."""
    if separator == SPACES:
        cells = [cell.strip('"') for cell in re.findall(SPACED_CELL, line)]
    elif '"' in line and len(line) < csv.field_size_limit() and "\r" not in line:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        cells = (line.strip().removeprefix("|") if separator == "|" else line).split(separator)
    cells = [cell.strip().strip("*`" * (separator == "|")) for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _numbers(cells: list[str]) -> set[int]:
    """The places of the cells that hold a number."""
    return {i for i, cell in enumerate(cells) if len(cell) < 60 and NUMBER.fullmatch(cell)}


def sniff(lines: list[str], separator: str | None = None) -> Dialect | None:
    """The table in these lines, if there is one."""
    if stated := re.match(r'"?sep=(\\t|[\t -~])', lines[0], re.IGNORECASE):
        separator = stated[1].replace("\\t", "\t")
    filled = [line for line in lines if _may_be_row(line)]
    # From two places, so that neither a long preamble nor a footer decides.
    middle = len(filled) // 2
    judged = filled[middle : middle + _ROWS_JUDGED // 2] + filled[middle:][6:][-_ROWS_JUDGED // 2 :]
    if len(filled) <= _ROWS_JUDGED:
        judged = filled
    present = [mark for mark in _SEPARATORS if any(mark in line.strip() for line in judged)]
    marks = [separator] if separator else present
    scored = [pair for mark in marks if (pair := _try_separator(mark, lines, judged))]
    # A table of one column has no separator.
    if not scored and (pair := _try_separator("\t", lines, judged)):
        return pair[1]
    return max(scored, key=lambda pair: pair[0])[1] if scored else None


def _try_separator(
    separator: str, lines: list[str], judged: list[str]
) -> tuple[float, Dialect] | None:
    """The table that this separator gives, with a score for how well it explains the lines."""
    shapes = [(cells, _numbers(cells)) for cells in (split(line, separator) for line in judged)]
    shapes = [(cells, numbers) for cells, numbers in shapes if numbers]
    if not shapes or (separator == SPACES and not _has_spaced_numbers(judged)):
        return None
    widths = Counter(len(cells) for cells, _ in shapes)
    width = max(widths, key=lambda cells: (widths[cells], cells))
    tally = Counter(i for _, numbers in shapes for i in numbers)
    numeric = {i for i in tally if 2 * tally[i] > len(shapes)} or set(tally)

    def is_row(cells: list[str]) -> bool:
        numbers = _numbers(cells)
        odd = [i for i in numeric - numbers if i < len(cells) and not is_missing(cells[i])]
        return not odd and 2 * len(numbers & numeric) > len(numeric) - (len(cells) >= width)

    rows = (i for i, line in enumerate(lines) if not line.lstrip().startswith(COMMENT))
    first = next((i for i in rows if is_row(split(lines[i], separator))), None)
    if first is None:
        return None
    place, header = _find_header(lines[:first], separator, width, numeric)
    if separator == SPACES and len(header) > max([width, *(len(cells) for cells, _ in shapes)]):
        header = []  # It is a title, or its names cannot be told apart.
    if len(header) < width:
        # What looked like a row may be a line of settings above the real header.
        later = _find_header(lines[: first + 8], separator, width, numeric)
        below = lines[later[0] + 1 : later[0] + 4]
        wide = len(later[1]) == width if separator == SPACES else len(later[1]) >= width
        if wide and any(is_row(split(line, separator)) for line in below):
            place, header = later
    if width == 1 and header and find_counts(lines[place:][:_HEAD_ROWS]).keys() >= {lines[place]}:
        header = []  # It is the first of the titles, as in "N=100".
    elif len(header) < width and (separator != SPACES or first == 0):
        top = next((i for i in range(first + 1) if len(split(lines[i], separator)) >= width), first)
        if _holds_counts(*(split(line, separator) for line in lines[top : top + 4])):
            place, header = top, split(lines[top], separator)
    if separator != SPACES and 1 < len(header) < width:
        # The lines that were judged may be a few ragged ones.
        own = [len(split(line, separator)) == len(header) for line in lines[place + 1 :]]
        width = len(header) if len(own) > 30 and 3 * sum(own) > 2 * len(own) else width
    start = place + 1 if header else first
    if header and separator != SPACES:
        header = _join_upper_row(split(lines[place - 1], separator) if place else [], header)
    if header and start < len(lines):
        start += _merge_units(header, split(lines[start], separator))
    fitting = [cells for cells, _ in shapes if is_row(cells)]
    score = sum(tally[i] for i in numeric) * (3 if len(header) >= max(width, 2) else 1)
    certain = 2 * len(fitting) >= len(judged) and len(header) >= width
    preamble = lines[: place if header else first]
    marks = {_QUOTED.sub("", line).count(separator) for line in lines[start:] if line}
    marks |= {lines[place].count(separator)} if header else set()
    padded = len(marks) == 1 and separator != SPACES
    return score, Dialect(separator, header, start, preamble, fitting, width, certain, padded)


def _holds_counts(cells: list[str], *below: list[str]) -> bool:
    """Whether a line of numbers is a header, as `100,200,400` above times or `N,8,27` is."""
    places = sorted(_numbers(cells))
    found = find_counts(cells[place] for place in places)
    counts = [one.count for one in found.values()]
    if len(cells) > 2 and 0 not in places and all(c.lower().endswith("fps") for c in cells[1:]):
        return all(cell.isdigit() for row in below for cell in row[1:])  # Counts at these rates.
    firsts = [0 in _numbers(row) for row in below if row]
    worded = all(one.kind != "count" for one in found.values())
    if len(firsts) > 1 and all(firsts) and places and 0 not in places and not is_missing(cells[0]):
        return all(cells[place].isdigit() or (worded and cells[place] in found) for place in places)
    if len(counts) < max(3, len(places)) or len(set(counts)) < len(counts):
        return False
    measured = [row[place] for row in below for place in places if place < len(row)]
    unlike = 2 * sum(not cell.isdigit() for cell in measured) > len(measured)
    return worded or (unlike and counts == sorted(counts))


def _join_upper_row(upper: list[str], header: list[str]) -> list[str]:
    """The header with the row above it, if that tells its columns apart or states their unit.

    An empty upper cell continues the one on its left, as merged cells are saved. A unit in the
    corner is that of the columns to its right.
    """
    if len(upper) < 2 or len(upper) > len(header) or upper[0].startswith(COMMENT):
        return header
    short = _is_unit(upper[0])
    unit = upper[0].strip("()[]") if short else is_counted(header[0]) and unit_in(upper[0])
    if unit and not any(map(unit_in, header)):
        header = [header[0], *(f"{name} ({unit})" for name in header[1:])]
        upper = ["", *upper[1:]]
    upper = upper + [""] * (len(header) - len(upper))
    spans = [next(filter(None, upper[place::-1]), "") for place in range(len(upper))]
    unclear = len(set(header)) < len(header) or (not header[0] and upper[0] and len(header) > 2)
    if not (unclear or (any(map(unit_in, upper)) and not any(map(unit_in, header)))):
        return header
    return [f"{above} {name}".strip() for above, name in zip(spans, header, strict=True)]


def _merge_units(header: list[str], cells: list[str]) -> bool:
    """If the cells below a header are its units, add them to its names and return True."""
    short = all(re.fullmatch(r"[(\[]?[^\d\s]{0,12}[)\]]?", cell) for cell in cells)
    if not short or cells == header or not any(map(_is_unit, cells)):
        return False
    for place, unit in enumerate(cells[: len(header)]):
        if unit_in(unit) and not unit_in(header[place]):
            header[place] += f" ({unit.strip('()[]')})"
    return True


def _is_unit(cell: str) -> bool:
    return len(cell.strip("()[]")) <= 3 and bool(unit_in(cell))


def _has_spaced_numbers(lines: list[str]) -> bool:
    return any(re.search(r'\s"?[-+.]?\d|\d"?\s', line.strip()) for line in lines[-3:])


def _find_header(
    lines: list[str], separator: str, width: int, numeric: set[int]
) -> tuple[int, list[str]]:
    """The index and cells of the last line that names the columns, or -1 and none.

    A line with a name for every column is preferred, and then one that is no comment.
    """
    best: tuple[tuple[bool, bool], int, list[str]] = ((False, False), -1, [])
    for place, line in enumerate(lines):
        bare = re.sub(r"^\s*(?:#+|//)(?!\s*(?:[,;|\t#]|of\b))\s*", "", line)
        cells = _spaced_names(bare, width) if separator == SPACES else split(bare, separator)
        named = [cell for cell in cells if re.search(r"[^\W\d_]", cell)]
        # "ms" alone above 16,5 heads one column with decimal commas.
        lone = (separator, width, len(cells)) == (",", 2, 1) and unit_in(cells[0])
        if 2 * len(named) < max(width, 3 * (width > 1)) and not lone:
            continue
        if _numbers(cells) & numeric and not _names_most(cells, width, numeric):
            continue
        if all(map(_is_unit, named)) and best[2]:
            continue
        commented = bare != line
        # Prose holds no tabs, so there the names may outnumber the cells that most rows fill.
        fits = len(cells) == width or (separator == "\t" and len(cells) > width)
        if commented and (not fits or re.match(r"[\w ]+(: |=)", bare)):
            continue
        # "# Boids" may begin the lower row of a header: it repeats names, or fills gaps above it.
        lower = best[2] and place == best[1] + 1
        lower = lower and (len(set(cells)) < len(cells) or _is_unit(best[2][0]) or "" in best[2])
        merit = (len(cells) >= width, bool(lower) or not commented)
        if merit >= best[0] and not (best[2] and place == best[1] + 1 and _is_units_row(cells)):
            best = (merit, place, [cell.strip("*`") for cell in cells])
    return best[1:]


def _names_most(cells: list[str], width: int, numeric: set[int]) -> bool:
    """Whether a line names the time and most other numbers, though a kind is called `3`."""
    names = [cells[i] for i in numeric - _numbers(cells) if i < len(cells)]
    return len(cells) >= width and 2 * len(names) > len(numeric) and any(map(unit_in, names))


def _is_units_row(cells: list[str]) -> bool:
    return any(re.fullmatch(r"[(\[]?(ms|[uµμn]?s|fps)[)\]]?", cell) for cell in cells) and all(
        re.fullmatch(r"[(\[].*[)\]]|ms|[uµμn]?s|fps|count|n|#|-|", cell) for cell in cells
    )


def _spaced_names(line: str, width: int) -> list[str]:
    """The names of a table laid out with spaces, which may hold spaces themselves."""
    line = re.sub(r"^\s*\w+:\s", "", line).strip()
    # JMH names the two halves of "2.5 ± 0.1".
    line = re.sub(r"(?<=Score) +Error(?= +Units)", "", line)
    apart = [name.strip('"') for name in re.split(r"\s{2,}|\t", line)]
    single = [name.strip('"') for name in re.findall(r'"[^"]*"|\S+(?: [(\[]\S+[)\]])?', line)]
    return apart if len(apart) == width else single
