"""NVIDIA FrameView's log: PresentMon's columns, with the hardware beside them."""

from framecost.readers.formats.base import Format, fixed_layout
from framecost.readers.formats.presentmon import COLUMNS, COMPOSITOR
from framecost.readers.table import Tool

_SIGNATURE = ("application", "gpu", "resolution", "msbetweenpresents")
FORMAT = Format(
    layout=fixed_layout(Tool("FrameView", bystanders=COMPOSITOR), _SIGNATURE, COLUMNS),
    summaries={
        "TimeStamp,Application,Log Name": ("FrameView's summary", "Use the _Log.csv beside it.")
    },
)
