"""Tells a file's format from its content, and loads it. Each format is imported when it is met."""

import re

import polars as pl

from framecost.config.reading import Reading
from framecost.errors import at
from framecost.readers import content, delimited, tools, unreal
from framecost.readers.dialect import sniff
from framecost.readers.table import Table

_JSON = re.compile(rb'\s*(\{\s*["}]|\[\s*(\{|\]\s*$))')


def load(name: str, data: bytes, reading: Reading) -> list[Table]:
    """The file's tables: one, unless it holds several sheets, tests or benchmarks."""
    try:
        return _load(name, data, reading)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).splitlines()[0][:200]
        raise at(name, f"is damaged and cannot be read ({cause}). Save it again.") from error


def _load(name: str, data: bytes, reading: Reading) -> list[Table]:
    if data.startswith(b"\x1f\x8b"):
        data, whole = content.gunzipped(name, data)
        if not whole:
            tables = _unpacked(name, data[: data.rfind(b"\n") + 1] or data, reading)
            for table in tables:
                table.dropped["cut last line"] = 1
            return tables
    return _unpacked(name, data, reading)


def _unpacked(name: str, data: bytes, reading: Reading) -> list[Table]:
    if data.startswith(b"\x06CSVBIN"):
        raise at(name, "is Unreal's binary CSV. Use the .csv, or convert it with CSVConvert.")
    if data.startswith((b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from framecost.readers import stored

        return (stored.parquet if data.startswith(b"PAR1") else stored.workbook)(
            name, data, reading
        )
    data = content.utf8(name, data)
    if not reading.patterns and (_JSON.match(data) or b"##performancetestresult" in data[:200_000]):
        from framecost.readers import json_files

        return json_files.read(name, data, reading)
    return [text_table(name, data, reading)]


def text_table(name: str, data: bytes, reading: Reading, separator: str | None = None) -> Table:
    """The table or log that this UTF-8 text holds."""
    lines = content.head_lines(name, data)
    if summary := tools.aggregate(lines[0]):
        raise at(name, f"is {summary[0]}, which holds no frames. {summary[1]}")
    header = lines[0].split(",")
    content.check_width(name, len(header))
    if "EVENTS" in (header[0], header[-1]) and unreal.is_unreal(header) and _as_written(lines):
        return unreal.read(name, data, reading)
    if re.match(r"name.src_file.src_line.ns_since_start", lines[0]):
        from framecost.readers import traces

        return traces.tracy(name, data, reading)
    dialect = None if reading.patterns else sniff(lines, separator)
    if dialect is None or not dialect.certain:
        from framecost.readers import logs

        log = logs.read(name, data, reading)
        if log is not None and (dialect is None or not dialect.header or len(log) > 1):
            return log
    if dialect is None:
        raise at(
            name,
            "has no rows of numbers. A capture is a table with a time column, or a log with "
            "lines such as 'actors=8 frame=16.2ms'; other logs need 'patterns' in a config.",
        )
    if dialect.header and unreal.is_unreal(dialect.header):
        return unreal.resaved(name, data, dialect, reading)
    return delimited.read_table(name, data, dialect, reading)


def _as_written(lines: list[str]) -> bool:
    """Whether no spreadsheet has quoted the cells of an Unreal capture."""
    return not any(',"' in line and line.endswith('"') and line[0] != "[" for line in lines[1:3])
