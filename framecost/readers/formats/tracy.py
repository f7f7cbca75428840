"""The output of `tracy-csvexport -u -p`: a line for each zone, and then for each plot's sample."""

import re

import polars as pl

from framecost.readers.formats.base import CaptureFile, Format, Tables
from framecost.readers.formats.slices import to_frames
from framecost.readers.table import Tool
from framecost.readers.text.encoding import split_lines, whole_lines

# Nothing is quoted, and names and zone texts may hold the separator, which is a comma here.
_ZONE = "^(?P<name>.*?),[^,]*,[0-9]+,(?P<start>-?[0-9]+),(?P<ms>-?[0-9]+)(?:,(?P<thread>[^,]*)|$)"
_PLOT = "^(?P<name>.*),,,(?P<at>-?[0-9]+),,,(?P<value>[^,]*)$"


def _read(file: CaptureFile) -> Tables:
    if not (header := re.match(rb"name(.)src_file.src_line.ns_since_start", file.data)):
        return None
    lines = split_lines(file.name, whole_lines(file.data))[1:]
    zones, plots = (
        lines.str.extract_groups(pattern.replace(",", f"\\x{header[1].hex()}"))
        .struct.unnest()
        .with_columns(process=pl.lit(""))
        for pattern in (_ZONE, _PLOT)
    )
    unread = zones["start"].is_null() & plots["at"].is_null() & (lines.str.strip_chars() != "")
    slices = zones.drop_nulls("start").with_columns(
        pl.col("start", "ms").cast(pl.Float64) / 1e6, pl.col("thread").fill_null("")
    )
    samples = plots.drop_nulls("at").with_columns(
        pl.col("at").cast(pl.Float64) / 1e6, pl.col("value").cast(pl.Float64, strict=False)
    )
    table = to_frames(file, Tool("Tracy"), slices, samples)
    table.count_dropped("cut last line", not file.data.endswith(b"\n"))
    table.count_dropped("neither zone nor plot", int(unread.sum()))
    return [table]


_TOTALS = ("Tracy's table of totals", "Export it with -u -p.")
FORMAT = Format(_read, summaries={"name.src_file.src_line.total_ns": _TOTALS})
