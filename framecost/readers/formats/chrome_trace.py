"""Chrome's trace event JSON: slices (`X`, or `B` and `E`), counters (`C`) and instant marks."""

import re
from collections import defaultdict
from typing import Any

import msgspec
import numpy as np
import polars as pl

from framecost.readers.formats.base import CaptureFile, Format, Tables
from framecost.readers.formats.json_records import decoding
from framecost.readers.formats.slices import SAMPLES, SLICES, to_frames
from framecost.readers.table import Role, Tool, Use

_MOST_REPAIRS = 6
"""How many closing braces to step back over in search of a cut file's last whole event."""


class _TraceEvent(msgspec.Struct, gc=False):
    ph: str = ""
    name: str = ""
    ts: float = 0.0
    dur: float | None = None
    pid: int | str = 0
    tid: int | str = 0
    args: msgspec.Raw = msgspec.Raw(b"{}")


class _TraceFile(msgspec.Struct, rename="camel"):
    trace_events: list[_TraceEvent]


def _read(file: CaptureFile) -> Tables:
    start = file.json_start
    if not (b'"traceEvents"' in start or (start[:1] == b"[" and re.search(rb'"ph"\s*:', start))):
        return None
    slices, samples, marks = [], [], []
    open_slices: dict[tuple[int | str, int | str], list[_TraceEvent]] = defaultdict(list)
    with decoding(file):
        events, cut = _decode_events(file.data)
        for event in sorted(events, key=lambda event: event.ts):
            begin, ms = event, (event.dur or 0.0) / 1e3
            if event.ph == "B":
                open_slices[event.pid, event.tid].append(event)
            elif event.ph == "E" and open_slices[event.pid, event.tid]:
                begin = open_slices[event.pid, event.tid].pop()
                ms = (event.ts - begin.ts) / 1e3
            elif event.ph == "C":
                samples += _counter_samples(event)
            elif event.ph in ("i", "I", "R"):
                marks.append((event.ts / 1e3, event.name))
            if begin is not event or (event.ph == "X" and event.dur is not None):
                slices.append((begin.name, str(event.pid), str(event.tid), begin.ts / 1e3, ms))
    table = to_frames(
        file,
        Tool("Chrome trace"),
        pl.DataFrame(slices, SLICES, orient="row"),
        pl.DataFrame(samples, SAMPLES, orient="row"),
    )
    texts: list[list[str]] = [[] for _ in range(len(table) + 1)]
    rows = np.searchsorted(table.numbers("end"), [ms for ms, _ in marks])
    for row, (_, text) in zip(rows, marks, strict=True):
        texts[row].append(text)
    table.columns["events"] = pl.Series([";".join(row) or None for row in texts[:-1]]).cast(str)
    table.roles["events"] = Role(Use.EVENT)
    table.count_dropped("cut last event", cut)
    return [table]


def _decode_events(data: bytes) -> tuple[list[_TraceEvent], bool]:
    """The events, and whether the last was cut. A crash, or a lazy writer, leaves the list open."""
    decode = msgspec.json.Decoder(_TraceFile | list[_TraceEvent]).decode
    closing = b"]" if data.lstrip().startswith(b"[") else b"]}"
    text, end, first_error = data, len(data), None
    for _ in range(_MOST_REPAIRS):
        try:
            trace = decode(text)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError as error:
            first_error = first_error or error
            end = data.rfind(b"}", 0, end)
            text = data[: end + 1] + closing
            continue
        events: list[_TraceEvent] = trace if isinstance(trace, list) else trace.trace_events
        return events, bool(data[end + 1 :].strip(b", \t\r\n]"))
    raise first_error or msgspec.DecodeError


def _counter_samples(event: _TraceEvent) -> list[tuple[str, str, float, float]]:
    """A row of `SAMPLES` for each number in a counter event."""
    values: dict[str, Any] = msgspec.json.decode(event.args, type=dict)
    found = []
    for key, value in values.items():
        if re.fullmatch(r"-?[0-9]{1,30}(\.[0-9]*)?(e[-+]?[0-9]{1,2})?", str(value)):
            alone = len(values) == 1 and key in ("value", "count", "", event.name)
            label = event.name if alone else f"{event.name}.{key}"
            found.append((label, str(event.pid), event.ts / 1e3, float(value)))
    return found


FORMAT = Format(_read)
