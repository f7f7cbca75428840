"""MangoHud's log, also as it was written in 2020: without a header, or a frame time."""

import re

import numpy as np
from msgspec.structs import replace

from framecost.readers.formats.base import CaptureFile, Format, Tables, fixed_layout
from framecost.readers.formats.delimited import read_table
from framecost.readers.table import Role, Table, Tool, Use

_SIGNATURE = ("fps", "cpu_load", "gpu_load", "gpu_core_clock", "elapsed")
_COLUMNS = {
    "frametime": Role(Use.FRAME_TIME, "ms"),
    "fps": Role(Use.FRAME_TIME, "fps", rank=1),
    "elapsed": Role(Use.CLOCK, "ns"),
}
_NO_HEADER = re.compile(rb"os,cpu,gpu,ram,kernel,driver\s*\n.*\n\d")
_SENSORS = ("cpu_temp", "gpu_temp", "gpu_core_clock", "gpu_mem_clock", "gpu_vram_used", "ram_used")


def _read_without_header(file: CaptureFile) -> Tables:
    if not (_NO_HEADER.match(file.data) and file.dialect):
        return None
    width = file.lines[2].count(",") + 1
    header = ["fps", "cpu_load", "gpu_load", *(_SENSORS if width > 4 else ()), "elapsed"]
    if width != len(header):
        raise file.error(f"has no header, and {width} columns where MangoHud wrote 4 or 10.", 3)
    dialect = replace(
        file.dialect, separator=",", header=header, start=2, preamble=file.lines[:2], width=width
    )
    return [read_table(file, dialect, _LAYOUT)]


def _detect_microseconds(table: Table) -> Table:
    """Older versions wrote µs: the frame time for some years, and the clock until `gpu_power`."""
    old = "frametime" not in table.columns
    if not old and len(table):
        # Time × rate is then about a million, where ms give a thousand.
        product = table.numbers("frametime") * table.numbers("fps")
        if old := bool(np.count_nonzero(product > 30_000) > len(table) / 2):
            table.roles["frametime"] = Role(Use.FRAME_TIME, "us")
    if old and "gpu_power" not in table.roles:
        table.roles["elapsed"] = Role(Use.CLOCK, "us")
    return table


_LAYOUT = fixed_layout(Tool("MangoHud"), _SIGNATURE, _COLUMNS, _detect_microseconds)
FORMAT = Format(
    _read_without_header,
    layout=_LAYOUT,
    summaries={r"0\.1% Min FPS,": ("MangoHud's summary", "Use the log beside it.")},
)
