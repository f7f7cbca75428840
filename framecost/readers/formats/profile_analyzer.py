"""The export of single frames from Unity's Profile Analyzer."""

from framecost.readers.formats.base import Format, fixed_layout
from framecost.readers.table import Role, Tool, Use

_SIGNATURE = ("frame offset", "frame index", "frame time (ms)")
_COLUMNS = {
    "frame time (ms)": Role(Use.FRAME_TIME, "ms"),
    "frame index": Role(Use.FRAME_NUMBER),
    "time from first frame (ms)": Role(Use.CLOCK, "ms"),
}
_MARKERS = ("Profile Analyzer's table of markers", "Export 'Single Frame Times' instead.")
FORMAT = Format(
    layout=fixed_layout(Tool("Unity Profile Analyzer"), _SIGNATURE, _COLUMNS),
    summaries={"Name[,;] ?Median Time": _MARKERS},
)
