"""The tools whose output is a table with known columns, as declarations."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from framecost.readers.names import ENTITY, role_by_name, words
from framecost.readers.table import Kind, Role, Table, ignored

TIMES = (Kind.FRAME_TIME, Kind.THREAD, Kind.PART)
_THREAD, _LABEL, _NOTE = Role(Kind.THREAD, "ms"), Role(Kind.LABEL), Role(Kind.NOTE)


def _frame(rank: int = 0, unit: str = "ms") -> Role:
    return Role(Kind.FRAME_TIME, unit, rank=rank)


@dataclass(frozen=True, slots=True)
class Tool:
    """A tool's table. Names are in lower case."""

    reader: str
    signature: tuple[str, ...]
    """Columns that together only this tool writes."""
    columns: dict[str, Role]
    prepare: Callable[[Table], Table] = lambda table: table

    def roles(self, names: list[str]) -> dict[str, Role]:
        """The role of each column. One that the user added and named as entities is a count."""
        own = ignored(f"a statistic of {self.reader}")
        added = {name: role_by_name(name) for name in names if ENTITY.search(words(name))}
        return {name: self.columns.get(name.casefold()) or added.get(name, own) for name in names}


def _application_frames(table: Table) -> Table:
    """Frames that a driver generated cost the game nothing, and halve the time between presents."""
    if "FrameType" not in table.columns:
        return table
    generated = table.text("FrameType").str.contains("(?i)fg|fmf|generated|repeated")
    if generated.any() and "MsBetweenAppStart" in table.columns:
        table.roles["MsBetweenAppStart"] = _frame(-1)
    return table.keep(~generated.fill_null(False).to_numpy(), "generated frame")


def _mangohud_units(table: Table) -> Table:
    """Older versions wrote microseconds, which the rate beside them shows."""
    if "frametime" in table.columns and len(table):
        product = table.numbers("frametime") * table.numbers("fps")
        if np.count_nonzero(product > 30_000) > len(table) / 2:
            table.roles["frametime"] = _frame(unit="us")
    return table


PRESENTS = {
    **dict.fromkeys(["application", "processid", "swapchainaddress"], _LABEL),
    **dict.fromkeys(["gpu", "cpu", "resolution", "runtime", "presentruntime", "frametype"], _NOTE),
    **dict.fromkeys(["mscpubusy", "cpubusy", "cpuactive"], _THREAD),
    **dict.fromkeys(["msgpubusy", "gpubusy", "msgpuactive", "gpuactive"], _THREAD),
    "msbetweenpresents": _frame(),
    "frametime": _frame(1),
    "msbetweenappstart": _frame(2),
    # Some versions write ms under this name, so the frame times decide its unit.
    "timeinseconds": Role(Kind.CLOCK),
    "timeinms": Role(Kind.CLOCK, "ms"),
    "cpustarttimeinms": Role(Kind.CLOCK, "ms"),
    "cpustarttime": Role(Kind.CLOCK, "ms"),
}

TOOLS = (
    Tool("FrameView", ("application", "gpu", "resolution", "msbetweenpresents"), PRESENTS),
    Tool("PresentMon", ("application", "swapchainaddress"), PRESENTS, _application_frames),
    Tool(
        "MangoHud",
        ("fps", "cpu_load", "gpu_load", "gpu_core_clock", "elapsed"),
        {"frametime": _frame(), "fps": _frame(1, "fps"), "elapsed": Role(Kind.CLOCK, "ns")},
        _mangohud_units,
    ),
    Tool(
        "Unity Profile Analyzer",
        ("frame offset", "frame index", "frame time (ms)"),
        {
            "frame time (ms)": _frame(),
            "frame index": Role(Kind.FRAME_NUMBER),
            "time from first frame (ms)": Role(Kind.CLOCK, "ms"),
        },
    ),
    Tool(
        "OVR Metrics",
        ("time stamp", "available_memory_mb", "app_gpu_time_microseconds"),
        {"app_gpu_time_microseconds": _frame(unit="us"), "time stamp": Role(Kind.CLOCK, "ms")},
    ),
)

_AGGREGATES = {
    r"TimeStamp,Application,Log Name": ("FrameView's summary", "Use the _Log.csv beside it."),
    r"0\.1% Min FPS,": ("MangoHud's summary", "Use the log beside it."),
    r"Name[,;] ?Median Time": (
        "Profile Analyzer's table of markers",
        "Export 'Single Frame Times' instead.",
    ),
    r"name.src_file.src_line.total_ns": ("Tracy's table of totals", "Export it with -u -p."),
}


def recognise(names: list[str]) -> Tool | None:
    """The tool that writes these columns."""
    folded = {name.casefold() for name in names}
    return next((tool for tool in TOOLS if folded.issuperset(tool.signature)), None)


def aggregate(first_line: str) -> tuple[str, str] | None:
    """What a file is and what to use instead, if it is a tool's summary and holds no frames."""
    return next((said for start, said in _AGGREGATES.items() if re.match(start, first_line)), None)
