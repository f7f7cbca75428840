"""Tables that are not text: DataFrames, Parquet files and workbooks."""

import io
import re
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from framecost.config.reading import Reading
from framecost.errors import FramecostError, at
from framecost.readers import cells, tools, unreal_stats
from framecost.readers.content import MAX_JSON_BYTES, check_width
from framecost.readers.delimited import distinct
from framecost.readers.table import Rows, Table

if TYPE_CHECKING:
    from pandas import DataFrame

_MOST_CELLS = 500_000_000


def from_series(
    name: str, reader: str, columns: list[pl.Series], reading: Reading, lines: Rows | None = None
) -> Table:
    """A table of columns that already have types, one row for each of their values."""
    check_width(name, len(columns))
    names = distinct([series.name for series in columns])
    if lines is None:
        lines = np.arange(1, len(columns[0]) + 1 if columns else 0)
    table = Table(name, reader, {}, lines)
    for column, series in zip(names, columns, strict=True):
        if series.dtype == pl.Duration:
            series, table.units[column] = series.dt.total_nanoseconds() / 1e6, "ms"
        if series.dtype.is_numeric():
            table.columns[column] = cells.floats(series)
        elif not series.dtype.is_nested() and series.dtype not in (pl.Binary, pl.Object):
            table.columns[column] = series.cast(pl.String)
    cells.convert(table, reading.decimal)
    if names and unreal_stats.is_unreal(names):
        return unreal_stats.declared(table)
    if tool := tools.recognise(names):
        table.reader, table.roles = tool.reader, tool.roles(names)
        return tool.prepare(table)
    return table


def dataframe(name: str, frame: "DataFrame", reading: Reading) -> Table:
    """A pandas DataFrame. An index counts as a column where it has a name."""
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = []
    for label, values in frame.items():
        title = "/".join(filter(None, map(str, label))) if isinstance(label, tuple) else str(label)
        if values.dtype.kind in "iuf":
            columns.append(pl.Series(title, values.to_numpy(np.float64, na_value=np.nan)))
        elif values.dtype.kind == "m":
            columns.append(pl.Series(title, values.to_numpy("timedelta64[ns]")))
        else:
            text = values.astype("string").fillna("").tolist()
            columns.append(pl.Series(title, text, pl.String))
    return from_series(name, "DataFrame", columns, reading)


def parquet(name: str, data: bytes, reading: Reading) -> list[Table]:
    """A Parquet file's columns."""
    scan = pl.scan_parquet(io.BytesIO(data))
    if scan.select(pl.len()).collect().item() * len(scan.collect_schema()) > _MOST_CELLS:
        raise at(name, f"has over {_MOST_CELLS:,} cells, the limit. Split it into several files.")
    return [from_series(name, "Parquet", scan.collect().get_columns(), reading)]


def workbook(name: str, data: bytes, reading: Reading) -> list[Table]:
    """Each sheet that holds a table, read as if it had been saved as text."""
    import zipfile

    import fastexcel

    from framecost.readers.formats import text_table

    try:
        if data.startswith(b"PK"):
            members = zipfile.ZipFile(io.BytesIO(data)).infolist()
            if sum(member.file_size for member in members) > MAX_JSON_BYTES:
                raise at(name, "unpacks to over 1 GB, the limit for a workbook. Save it as CSV.")
        book = fastexcel.read_excel(data)
        sheets = {
            sheet: pl.DataFrame(
                book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string")
            )
            for sheet in book.sheet_names
        }
    except (fastexcel.FastExcelError, zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        cause = "is a damaged workbook, or an archive. Unpack it, or save the sheet as CSV."
        raise at(name, cause) from error
    tables, errors = [], {}
    for sheet, grid in sheets.items():
        if grid.is_empty():
            continue
        used = [column for column in grid if column.count()]
        lines = pl.DataFrame(used).select(pl.all().str.replace_all(r"\s+", " "))
        text = lines.write_csv(include_header=False, separator="\t").encode()
        try:
            table = text_table(name, text or b"\n", reading, "\t")
        except FramecostError as error:
            errors[sheet] = error
            continue
        table.reader = "workbook" if table.reader == "table" else table.reader
        if len(sheets) > 1:
            table.part, table.metadata["sheet"] = "sheet", sheet
        tables.append(table)
    if not tables:
        raise next(iter(errors.values()), at(name, "is a workbook with no cells."))
    for sheet, problem in errors.items():
        # A sheet with a damaged table is no sheet of notes.
        if not re.search("has no rows|but no rows", str(problem)):
            raise FramecostError(f"{problem} (This is in sheet '{sheet}'.)")
        for table in tables:
            table.note("ignored", f"Sheet '{sheet}' holds no rows of numbers, and was skipped.")
    return tables
