"""The OVR Metrics Tool's log: a row a second, with the GPU's time and no frame time."""

from framecost.readers.formats.base import Format, fixed_layout
from framecost.readers.table import Role, Tool, Use

_COLUMNS = {
    "app_gpu_time_microseconds": Role(Use.FRAME_TIME, "us"),
    "time stamp": Role(Use.CLOCK, "ms"),
}
_SIGNATURE = (*_COLUMNS, "available_memory_mb")
FORMAT = Format(layout=fixed_layout(Tool("OVR Metrics"), _SIGNATURE, _COLUMNS))
