"""MangoHud's log."""

import numpy as np

from framecost.readers.formats.base import Format, fixed_layout
from framecost.readers.table import Role, Table, Tool, Use

_SIGNATURE = ("fps", "cpu_load", "gpu_load", "gpu_core_clock", "elapsed")
_COLUMNS = {
    "frametime": Role(Use.FRAME_TIME, "ms"),
    "fps": Role(Use.FRAME_TIME, "fps", rank=1),
    "elapsed": Role(Use.CLOCK, "ns"),
}


def _detect_microseconds(table: Table) -> Table:
    """Older versions wrote µs. Time × rate is then about a million, where ms give a thousand."""
    if "frametime" in table.columns and len(table):
        product = table.numbers("frametime") * table.numbers("fps")
        if np.count_nonzero(product > 30_000) > len(table) / 2:
            table.roles["frametime"] = Role(Use.FRAME_TIME, "us")
    return table


FORMAT = Format(
    layout=fixed_layout(Tool("MangoHud"), _SIGNATURE, _COLUMNS, _detect_microseconds),
    summaries={r"0\.1% Min FPS,": ("MangoHud's summary", "Use the log beside it.")},
)
