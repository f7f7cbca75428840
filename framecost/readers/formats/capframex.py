"""CapFrameX's JSON: PresentMon's columns as arrays, for each of its runs."""

from typing import Any

import msgspec
import polars as pl

from framecost.readers import limits, metadata
from framecost.readers.formats.base import CaptureFile, Format, Tables, fixed_layout
from framecost.readers.formats.json_records import decode, to_series
from framecost.readers.formats.presentmon import COLUMNS
from framecost.readers.formats.typed import from_series, stack
from framecost.readers.table import Tool

_LAYOUT = fixed_layout(Tool("CapFrameX"), (), COLUMNS)


class _RecordedRun(msgspec.Struct, rename="pascal"):
    capture_data: dict[str, Any]


class _Recording(msgspec.Struct, rename="pascal"):
    runs: list[_RecordedRun]
    info: dict[str, Any] = {}


def _read(file: CaptureFile) -> Tables:
    """The frames of every run, one run after the other."""
    if b'"CaptureData"' not in file.json_start:
        return None
    recording: _Recording = decode(file, _Recording)
    runs = []
    for run in recording.runs:
        if not isinstance(frames := run.capture_data.get("MsBetweenPresents"), list):
            raise file.error("has a run with no 'MsBetweenPresents'. Record it again.")
        arrays = {key: cells for key, cells in run.capture_data.items() if isinstance(cells, list)}
        columns = [to_series(key, v) for key, v in arrays.items() if len(v) == len(frames)]
        runs.append(pl.DataFrame(columns))
    limits.check_table(file.name, sum(map(len, runs)), len({n for r in runs for n in r.columns}))
    table = from_series(file, _LAYOUT.tool, stack(runs))
    table.roles = _LAYOUT.roles(list(table.columns))
    table.metadata = metadata.normalise(recording.info.items())
    return [table]


FORMAT = Format(_read)
