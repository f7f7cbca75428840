"""The list of formats, and the loading of a file by the first of them that knows it."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import polars as pl
from msgspec.structs import replace

from framecost.config.reading import Reading
from framecost.errors import FramecostError, at
from framecost.labels import redact
from framecost.readers.formats.base import CaptureFile, Format
from framecost.readers.limits import MAX_BYTES, MAX_DECODED_BYTES, wait_if_large
from framecost.readers.table import Table
from framecost.readers.text import encoding
from framecost.readers.text.long_file import LongFile

# The modules of `formats/`, in the order in which they are tried. The general ones come last.
_MODULES = (
    "parquet",
    "workbook",
    "chrome_trace",
    "capframex",
    "unity",
    "google_benchmark",
    "json_records",
    "unreal",
    "recorder",
    "tracy",
    "frameview",
    "presentmon",
    "mangohud",
    "profile_analyzer",
    "ovr_metrics",
    "afterburner",
    "harnesses",
    "documents",
    "logs",
    "delimited",
)
FORMATS: tuple[Format, ...] = tuple(
    import_module(f"framecost.readers.formats.{module}").FORMAT for module in _MODULES
)
_OUT_OF_MEMORY = re.compile(r"(can't|not) spawn (worker )?thread|(Errno|os error|Os \{ code:) 12\b")
"""How Python and polars say that there is no room for a thread, or for data (ENOMEM)."""
_parsing_processes: set[int] = set()
"""This one, and any that it was forked from. A fork lacks polars' threads, and would hang."""
_FORKED = (
    "cannot be read in a process that was forked after reading another file. Start the processes "
    'with multiprocessing.get_context("spawn").'
)


def load(
    name: str, content: Path | bytes, reading: Reading, formats: Sequence[Format] | None = None
) -> list[Table]:
    """The file's tables: one, unless it holds several sheets, tests or benchmarks."""
    _parsing_processes.add(os.getpid())
    if len(_parsing_processes) > 1:
        raise at(name, _FORKED)
    file = CaptureFile(name, b"", reading, formats or FORMATS)
    try:
        if isinstance(content, Path):
            if (size := content.stat().st_size) > MAX_BYTES:
                raise at(name, "is over 4 GB, the limit for one file. Split it into several.")
            wait_if_large(size / MAX_DECODED_BYTES)
            for known in file.formats:
                if known.read_path and (tables := known.read_path(file, content)) is not None:
                    return tables
            if (long := LongFile.of(content)) and (tables := _stream(file, long)):
                return tables
            content = content.read_bytes()
        return _unpack(replace(file, data=content, stored_bytes=len(content)))
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        if _OUT_OF_MEMORY.search(str(error)):
            raise MemoryError from error
        if isinstance(error, OSError):
            raise at(name, f"cannot be read ({error.strerror or error}).") from error
        cause = redact(str(error).splitlines()[0])[:200]
        raise at(name, f"is damaged and cannot be read ({cause}). Save it again.") from error


def _stream(file: CaptureFile, long: LongFile) -> list[Table] | None:
    """The file's table, if it is clean enough to be parsed from the disk."""
    with suppress(FramecostError, pl.exceptions.PolarsError):
        ends = long.head + long.tail
        tables = _decode(replace(file, data=ends, stored_bytes=len(ends), long=long))
        return tables if long.was_parsed else None
    return None


def _unpack(file: CaptureFile) -> list[Table]:
    """Load a file that may be gzipped. One that was cut gives its whole lines."""
    if not file.data.startswith(b"\x1f\x8b"):
        return _decode(file)
    data, whole = encoding.gunzip(file.name, file.data)
    tables = _decode(replace(file, data=data if whole else encoding.whole_lines(data) or data))
    for table in [] if whole else tables:
        table.dropped["cut last line"] = 1
        table.note("unfinished", f"{table.file} is a gzip file that is cut off. Its start is read.")
    return tables


def _decode(file: CaptureFile) -> list[Table]:
    for known in file.formats:
        if known.read_bytes and (tables := known.read_bytes(file)) is not None:
            return tables
    data, guess = encoding.to_utf8(file.name, file.data, file.reading.encoding)
    file = replace(file, data=data)
    if re.match(rb'\s*\{\s*"format"\s*:\s*\d+\s*,\s*"time"', file.data[:100]):
        raise file.error(
            "is a model, not a capture. Give it to predict, budget, report or compare."
        )
    tables = file.read_text()
    for table in tables if guess else ():
        table.note(
            "encoding", f"The text is read as {guess}. If names are garbled, see --encoding."
        )
    return tables
