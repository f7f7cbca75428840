"""Runs the decoders of Parquet and workbooks in a child process, with a cap on its memory.

These native decoders trust the sizes that a file states, so a damaged one can make them abort the
process or fill the memory, and no exception is raised. The child imports little, to start quickly,
and is kept for the next file. It ends when its standard input is closed.
"""

import atexit
import io
import os
import pickle
import re
import subprocess
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

import polars as pl

from framecost.errors import FramecostError, at
from framecost.readers import limits

MAX_MEMORY_BYTES = 4_000_000_000
"""Room for the largest table within the limits. Only Linux enforces it."""

_Result = TypeVar("_Result")
_idle: list["subprocess.Popen[bytes]"] = []


def call(decoder: Callable[[str, bytes], _Result], name: str, data: bytes) -> _Result:
    """`decoder(name, data)`, run in a child. Whatever goes wrong there is an error in the file."""
    limits.wait_if_large()  # Only the child learns the size, so it is taken to be large.
    child = _get_child()
    assert child.stdin and child.stdout
    try:
        pickle.dump((decoder, name, data), child.stdin)
        child.stdin.flush()
        result: _Result | FramecostError = pickle.load(child.stdout)
    except (OSError, EOFError, pickle.UnpicklingError):
        cause = "is damaged, or takes over 4 GB, or more memory than is free, to decode."
        result = at(name, f"{cause} Free some memory, or save it again or as CSV.")
    if isinstance(result, FramecostError):
        _stop(child)
        raise result
    _idle.append(child)
    return result


def _get_child() -> "subprocess.Popen[bytes]":
    """An idle child, or a new one. Ctrl-C in a notebook may have ended those that were idle."""
    with suppress(IndexError):
        while (child := _idle.pop()).poll() is not None:
            _stop(child)
        return child
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # Each thread's stack and heap count towards the cap.
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "POLARS_MAX_THREADS": "2"},
    )


def _stop(*children: "subprocess.Popen[bytes]") -> None:
    for child in children:
        with suppress(OSError), child:
            child.kill()


atexit.register(lambda: _stop(*_idle))
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)


def serve() -> None:
    """The child's loop. Any exception but a `FramecostError` ends it, which the parent sees."""
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # A lower cap is set already.
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    while True:
        decoder, name, data = pickle.load(sys.stdin.buffer)
        try:
            result = decoder(name, data)
        except FramecostError as error:
            result = error
        pickle.dump(result, sys.stdout.buffer)
        sys.stdout.buffer.flush()


def try_parquet(name: str, data: bytes) -> list[int]:
    """The places of the columns that hold single values, once they have been decoded safely."""
    scan = pl.scan_parquet(data)
    types = scan.collect_schema().dtypes()
    places = [i for i, t in enumerate(types) if not t.is_nested() and t != pl.Binary]
    limits.check_table(name, scan.select(pl.len()).collect().item(), len(places))
    _check_text(name, scan.select(pl.nth(places)).collect_batches())
    return places


def _check_text(name: str, frames: Iterable[pl.DataFrame]) -> None:
    """A long text that is stored once can stand in every row, and is copied when it is trimmed."""
    lengths = pl.col(pl.String).str.len_bytes(), pl.col(pl.Categorical, pl.Enum).cat.len_bytes()
    size = sum(int(column.cast(int).sum()) for frame in frames for column in frame.select(lengths))
    limits.check(name, size, limits.MAX_DECODED_BYTES, "bytes of text")


def export_sheets(name: str, data: bytes) -> dict[str, bytes]:
    """Each sheet of a workbook as tab-separated text, with one empty column for each gap."""
    import zipfile
    import zlib

    import fastexcel

    damage = (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, NotImplementedError)
    sheets, cells = {}, 0
    try:
        if data.startswith(b"PK"):
            archive = zipfile.ZipFile(io.BytesIO(data))
            if sum(member.file_size for member in archive.infolist()) > limits.MAX_DECODED_BYTES:
                raise at(name, "unpacks to over 1 GB, the limit for a workbook. Save it as CSV.")
            members = [member for member in archive.namelist() if "worksheets/" in member]
            _check_extent(name, sum(_extent(archive.read(member)) for member in members))
        book = fastexcel.read_excel(data)
        for title in book.sheet_names:
            sheet = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            _check_extent(name, cells := cells + sheet.height * sheet.width)
            columns = pl.DataFrame(sheet).get_columns()
            pairs = zip(columns[:1] + columns, columns, strict=False)
            grid = pl.DataFrame(
                [own.cast(str) for left, own in pairs if left.count() or own.count()]
            )
            _check_text(name, [grid])
            lines = grid.select(pl.all().str.replace_all(r"\s+", " "))
            sheets[title] = lines.write_csv(include_header=False, separator="\t").encode()
    except (*damage, ValueError, EOFError) as error:
        cause = "is a damaged workbook, or an archive. Unpack it, or save the sheet as CSV."
        raise at(name, cause) from error
    return sheets


def _extent(xml: bytes) -> int:
    """The cells from A1 to the last filled row and column of an .xlsx sheet: all take memory."""
    # Columns A to Z are within the limit at any length, and most sheets have no others.
    if not (wide := set(re.findall(rb'<c r="([A-Z]{2,3})[0-9]+"[^>/]*>', xml))):
        return 0
    width = 0
    for letter in max(wide, key=lambda letters: (len(letters), letters)):
        width = 26 * width + letter - ord("@")
    last = re.match(rb'(?s).*<c r="[A-Z]+([0-9]{1,9})"[^>/]*>', xml)
    return width * int(last[1]) if last else 0


def _check_extent(name: str, cells: int) -> None:
    if cells > limits.MAX_SHEET_CELLS:
        cause = f"spans {cells:,} cells; the limit for a workbook is {limits.MAX_SHEET_CELLS:,}."
        raise at(name, f"{cause} Clear any stray cell far from the table, or save it as CSV.")
