"""The decoders of Parquet and workbooks, which run in a child process with a cap on its memory.

These native decoders trust the sizes that a file states, so a damaged one can make them abort the
process or fill the memory, and no exception is raised.
"""

import io
import re
from collections.abc import Callable, Iterable
from typing import TypeVar

import polars as pl

from framecost import processes
from framecost.errors import at
from framecost.readers import limits

_Result = TypeVar("_Result")


def call(decoder: Callable[[str, bytes], _Result], name: str, data: bytes) -> _Result:
    """`decoder(name, data)`, run in a child. Whatever goes wrong there is an error in the file."""
    limits.wait_if_large()  # Only the child learns the size, so it is taken to be large.
    try:
        return processes.call(decoder, name, data)
    except ChildProcessError:
        cause = "is damaged, or takes over 4 GB, or more memory than is free, to decode."
        raise at(name, f"{cause} Free some memory, or save it again or as CSV.") from None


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
