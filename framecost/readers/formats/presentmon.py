"""PresentMon's CSV, in all three layouts: one row for each present of each swap chain."""

from framecost.readers.formats.base import Format, fixed_layout
from framecost.readers.table import Role, Table, Tool, Use, flags

COLUMNS = {
    **dict.fromkeys(["application", "processid", "swapchainaddress"], Role(Use.LABEL)),
    **dict.fromkeys(["gpu", "cpu", "resolution", "frametype"], Role(Use.NOTE)),
    **dict.fromkeys(["runtime", "presentruntime"], Role(Use.NOTE)),
    **dict.fromkeys(["mscpubusy", "cpubusy", "cpuactive"], Role(Use.THREAD, "ms")),
    **dict.fromkeys(["msgpubusy", "gpubusy", "msgpuactive", "gpuactive"], Role(Use.THREAD, "ms")),
    **dict.fromkeys(["timeinms", "cpustarttimeinms", "cpustarttime"], Role(Use.CLOCK, "ms")),
    # Some versions write ms under this name, so the frame times decide its unit.
    "timeinseconds": Role(Use.CLOCK),
    "msbetweenpresents": Role(Use.FRAME_TIME, "ms"),
    "frametime": Role(Use.FRAME_TIME, "ms", rank=1),
    "msbetweenappstart": Role(Use.FRAME_TIME, "ms", rank=2),
}
"""Also those of the tools that are built on PresentMon."""
COMPOSITOR = ("dwm.exe",)


def _drop_generated_frames(table: Table) -> Table:
    """Frames that a driver generated cost the game nothing, and halve the time between presents."""
    if "FrameType" not in table.columns:
        return table
    generated = flags(table.text("FrameType").str.contains("(?i)fg|fmf|generated|repeated"))
    if generated.any() and "MsBetweenAppStart" in table.columns:
        table.roles["MsBetweenAppStart"] = Role(Use.FRAME_TIME, "ms", rank=-1)
    return table.keep(~generated, "generated frame")


_TOOL = Tool("PresentMon", bystanders=COMPOSITOR)
FORMAT = Format(
    layout=fixed_layout(_TOOL, ("application", "swapchainaddress"), COLUMNS, _drop_generated_frames)
)
