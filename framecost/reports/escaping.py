"""Keeps names from captures as text in Markdown, spreadsheets and file names."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from zlib import crc32

from framecost import errors

_MARKDOWN = re.compile(r"[\\`*\[\]|#!~${}@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_FORMULA_STARTS = ("=", "+", "-", "@")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)", re.IGNORECASE)
_LONGEST_NAME = 60

Cell = str | float | None


def printable(text: str) -> str:
    """Text on one line, without control characters."""
    return errors.printable(text, " ")


def markdown_text(text: str) -> str:
    """Text that Markdown shows as it is, inside a line or a table cell."""
    return _MARKDOWN.sub(r"\\\g<0>", printable(text)).translate(_ENTITIES)


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table whose every cell is escaped."""
    lines = [map(markdown_text, headings), ["---"] * len(headings)]
    lines += [map(markdown_text, row) for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def csv_text(rows: Iterable[Sequence[Cell]]) -> str:
    """A CSV in which no text is a formula. The byte order mark tells Excel that it is UTF-8."""
    stream = io.StringIO()
    csv.writer(stream).writerows([_cell(value) for value in row] for row in rows)
    return "\ufeff" + stream.getvalue()


def _cell(value: Cell) -> Cell:
    if not isinstance(value, str):
        return value
    # Where the list separator is a semicolon, a spreadsheet starts a new cell after each.
    pieces = printable(value).split(";")
    return ";".join("'" * p.lstrip(' "').startswith(_FORMULA_STARTS) + p for p in pieces)


def file_names(names: Iterable[str]) -> dict[str, str]:
    """A file name for each name: valid on any file system, and unique in any letter case."""
    safe = {name: re.sub(r"[^\w.-]+", "_", name)[:_LONGEST_NAME].strip("._-") for name in names}
    folded = [stem.casefold() for stem in safe.values()]
    return {
        name: stem
        if stem
        and (stem == name or folded.count(stem.casefold()) == 1)
        and sum(other.casefold() == stem.casefold() for other in safe) <= 1
        and not _WINDOWS_DEVICE.fullmatch(stem.partition(".")[0])
        else f"{crc32(name.encode(errors='replace')):08x}-{stem}".rstrip("-")
        for name, stem in safe.items()
    }
