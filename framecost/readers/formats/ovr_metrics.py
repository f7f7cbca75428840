"""The OVR Metrics Tool's log: a row a second, with the frame rate and the GPU's time."""

from msgspec.structs import replace

from framecost.names import fold
from framecost.readers.formats.base import Format, fixed_layout
from framecost.readers.table import Role, Tool, Use

_STATISTICS = {
    "average_frame_rate": Role(Use.FRAME_TIME, "fps"),
    "app_gpu_time_microseconds": Role(Use.THREAD, "us"),
}
_CLOCK = "time stamp"


def _matches(columns: list[str]) -> bool:
    """Each statistic can be switched off, so either will do."""
    folded = set(map(fold, columns))
    return _CLOCK in folded and not folded.isdisjoint(_STATISTICS)


_LAYOUT = fixed_layout(Tool("OVR Metrics"), (), _STATISTICS | {_CLOCK: Role(Use.CLOCK, "ms")})
FORMAT = Format(layout=replace(_LAYOUT, matches=_matches))
