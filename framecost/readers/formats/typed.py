"""Makes a table of columns that already have types: those of a DataFrame, Parquet or JSON."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from framecost.readers import limits
from framecost.readers.formats.base import CaptureFile
from framecost.readers.table import Table, Tool, floats
from framecost.readers.text import cells, wide

if TYPE_CHECKING:
    from pandas import DataFrame


def from_series(
    file: CaptureFile,
    tool: Tool,
    columns: list[pl.Series],
    lines: list[int] | None = None,
    *,
    point: bool = True,
) -> Table:
    """A table of these columns, which hold no lists. `lines` gives each row's line in the file.

    `point` is as for `cells.convert`.
    """
    limits.check_table(file.name, 0, len(columns))
    names = cells.distinct_names([series.name for series in columns])
    places = np.arange(1, len(columns[0]) + 1 if columns else 0)
    table = Table(file.name, tool, {}, places if lines is None else np.array(lines))
    for name, series in zip(names, columns, strict=True):
        if series.dtype == pl.Duration:
            series, table.units[name] = series.dt.total_nanoseconds() / 1e6, "ms"
        if not series.dtype.is_numeric():
            table.columns[name] = series.cast(str)
        elif len(columns) > limits.WIDE_COLUMNS:
            table.columns[name] = wide.narrow(floats(series))
        else:
            table.columns[name] = floats(series)
    cells.convert(table, file.reading.decimal, point=point)
    if layout := file.layout_of(names):
        table.tool, table.roles = layout.tool, layout.roles(names)
    return layout.finish(table) if layout else table


def stack(frames: list[pl.DataFrame]) -> list[pl.Series]:
    """The columns of all these frames, with null on the rows of a frame that lacks one."""
    return pl.concat(frames, how="diagonal_relaxed").get_columns() if frames else []


def name_arguments(arguments: list[str]) -> dict[str, str]:
    """A benchmark's unnamed arguments as the columns `n`, or `n1`, `n2` and so on."""
    if len(arguments) == 1:
        return {"n": arguments[0]}
    return {f"n{place}": argument for place, argument in enumerate(arguments, 1)}


def from_dataframe(file: CaptureFile, frame: "DataFrame") -> Table:
    """A pandas DataFrame as a table. An index counts as a column where it has a name."""
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = []
    for label, values in frame.items():
        title = "/".join(filter(None, map(str, label))) if isinstance(label, tuple) else str(label)
        if isinstance(values.dtype, np.dtype) and values.dtype.kind in "iu":
            columns.append(pl.Series(title, values.to_numpy()))
        elif values.dtype.kind in "iuf":
            columns.append(pl.Series(title, values.to_numpy(np.float64, na_value=np.nan)))
        elif values.dtype.kind == "m":
            columns.append(pl.Series(title, values.to_numpy("timedelta64[ns]")))
        else:
            columns.append(pl.Series(title, values.astype("string").fillna("").tolist(), pl.String))
    return from_series(file, Tool("DataFrame"), columns)
