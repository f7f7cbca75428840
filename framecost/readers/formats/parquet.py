"""Parquet files."""

import polars as pl

from framecost.readers import isolated
from framecost.readers.formats.base import CaptureFile, Format, Tables
from framecost.readers.formats.typed import from_series
from framecost.readers.table import Tool


def _read(file: CaptureFile) -> Tables:
    if not file.data.startswith(b"PAR1"):
        return None
    # Decoding twice is quicker than passing the columns from one process to the other.
    columns = isolated.call(isolated.try_parquet, file.name, file.data)
    frame = pl.scan_parquet(file.data).select(pl.nth(columns)).collect()
    return [from_series(file, Tool("Parquet"), frame.get_columns())]


FORMAT = Format(read_bytes=_read, suffixes=(".parquet",))
