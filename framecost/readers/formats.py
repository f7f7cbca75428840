"""Tells a file's format from its content, and loads it. Each format is imported when it is met."""

import re
from pathlib import Path

import polars as pl

from framecost.config.reading import Reading
from framecost.errors import at
from framecost.labels import redact
from framecost.readers import content, delimited, tools, unreal, unreal_stats
from framecost.readers.dialect import sniff
from framecost.readers.table import Table

_LONG = 500_000
_JSON = re.compile(rb'\s*(\{\s*["}]|\[\s*(\{|\]\s*$))')


def load(name: str, source: Path | bytes, reading: Reading) -> list[Table]:
    """The file's tables: one, unless it holds several sheets, tests or benchmarks."""
    try:
        if isinstance(source, Path):
            size = source.stat().st_size
            if size > content.MAX_BYTES:
                raise at(name, "is over 4 GB, the limit for one file. Split it into several.")
            with source.open("rb") as stream:
                # Most of a long Unreal capture is never needed, so it is not brought into memory.
                if size > _LONG and _from_unreal(stream.read(_LONG).decode("latin-1").split("\n")):
                    return [unreal.read(name, source, reading)]
            source = source.read_bytes()
        return _load(name, source, reading)
    except OSError as error:
        raise at(name, f"cannot be read ({error.strerror or error}).") from error
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = redact(str(error).splitlines()[0])[:200]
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
    if re.match(rb'\s*\{\s*"format"\s*:\s*\d+\s*,\s*"time"', data[:100]):
        raise at(name, "is a model, not a capture. Give it to predict, budget, report or compare.")
    if not reading.patterns and _is_json(data[:100_000]):
        from framecost.readers import json_files

        return json_files.read(name, data, reading)
    return [text_table(name, data, reading)]


def _is_json(start: bytes) -> bool:
    """JSON, or JSON Lines among other output, or Unity's results inside NUnit's XML."""
    records = start.count(b'\n{"')
    among = records > 1 and 4 * records > start.count(b"\n")
    return bool(_JSON.match(start)) or among or b"##performancetestresult" in start


def text_table(name: str, data: bytes, reading: Reading, separator: str | None = None) -> Table:
    """The table or log that this UTF-8 text holds."""
    lines = content.head_lines(name, data)
    if summary := tools.aggregate(lines[0]):
        raise at(name, f"is {summary[0]}, which holds no frames. {summary[1]}")
    content.check_width(name, lines[0].count(","))
    if _from_unreal(lines):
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
    if dialect is None and len(lines) == 1 and re.search(r"\w[,;\t]\w", lines[0]):
        raise at(name, "has a header but no rows. Was the game stopped at once?")
    if dialect is None:
        raise at(
            name,
            "has no rows of numbers. A capture is a table with a time column, or a log with "
            "lines such as 'actors=8 frame=16.2ms'; other logs need 'patterns' in a config.",
        )
    if dialect.header and unreal_stats.is_unreal(dialect.header):
        return unreal.resaved(name, data, dialect, reading)
    return delimited.read_table(name, data, dialect, reading)


def _from_unreal(lines: list[str]) -> bool:
    """Whether these are the first lines of a capture as the engine wrote it, with no quoting."""
    header = lines[0].rstrip("\r").split(",")
    quoted = any(re.match(r'"[^"]*",|.*,"[\d.,]+"', line) for line in lines[1:3])
    return "EVENTS" in (header[0], header[-1]) and unreal_stats.is_unreal(header) and not quoted
