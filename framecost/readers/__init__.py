"""Turns files and DataFrames into captures.

`sources` finds the files, `formats` loads each as a `Table`, `roles` and `choices` decide what its
columns are, `rows` which of its rows belong together, and `assemble` makes the `Capture`.
"""

from framecost.readers.assemble import read_source
from framecost.readers.capture import Capture, Event, PartTimers
from framecost.readers.sources import Source, find_sources

__all__ = ["Capture", "Event", "PartTimers", "Source", "find_sources", "read_source"]
