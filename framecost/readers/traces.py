"""Traces, which hold slices and counters and no rows: Chrome's trace events and Tracy's export."""

import re
from collections import defaultdict
from typing import Any

import msgspec
import numpy as np
import polars as pl

from framecost.config.reading import Reading
from framecost.errors import at, listed, nearest
from framecost.readers.capture import Floats
from framecost.readers.cells import floats
from framecost.readers.content import check_width
from framecost.readers.names import words
from framecost.readers.table import Kind, Role, Rows, Table, counted, matching

_FRAME = re.compile(
    r"((main|game|run|engine|player|do|app) )*(frame|loop|mainloop|gameloop)( time| tick)?"
    r"|f engine loop( tick)?|main iteration"
)
_SLICES = {
    "name": pl.String,
    "process": pl.String,
    "thread": pl.String,
    "start": pl.Float64,
    "ms": pl.Float64,
}
_SAMPLES = {"name": pl.String, "process": pl.String, "at": pl.Float64, "value": pl.Float64}
_MOST_PARTS = 40


class _Event(msgspec.Struct, gc=False):
    ph: str = ""
    name: str = ""
    ts: float = 0.0
    dur: float | None = None
    pid: int | str = 0
    tid: int | str = 0
    args: msgspec.Raw = msgspec.Raw(b"{}")


class _Trace(msgspec.Struct, rename="camel"):
    trace_events: list[_Event]


def chrome(name: str, data: bytes, reading: Reading) -> Table:
    """A row for each frame slice of a Chrome trace, with the counters as they stood at its end."""
    events, cut = _events(data)
    slices, samples, marks = [], [], []
    open_slices: dict[tuple[int | str, int | str], list[_Event]] = defaultdict(list)
    for event in sorted(events, key=lambda event: event.ts):
        begin, ms = event, (event.dur or 0.0) / 1e3
        if event.ph == "B":
            open_slices[event.pid, event.tid].append(event)
        elif event.ph == "E" and open_slices[event.pid, event.tid]:
            begin = open_slices[event.pid, event.tid].pop()
            ms = (event.ts - begin.ts) / 1e3
        elif event.ph == "C":
            samples += _samples(event)
        elif event.ph in ("i", "I", "R"):
            marks.append((event.ts / 1e3, event.name))
        if begin is not event or (event.ph == "X" and event.dur is not None):
            slices.append((begin.name, str(event.pid), str(event.tid), begin.ts / 1e3, ms))
    table = _frames(
        name,
        "Chrome trace",
        pl.DataFrame(slices, _SLICES, orient="row"),
        pl.DataFrame(samples, _SAMPLES, orient="row"),
        reading,
    )
    texts: list[list[str]] = [[] for _ in range(len(table) + 1)]
    ends = table.numbers("end")
    for row, (_, text) in zip(np.searchsorted(ends, [m[0] for m in marks]), marks, strict=True):
        texts[row].append(text)
    table.columns["events"] = pl.Series(
        [";".join(row) or None for row in texts[:-1]], dtype=pl.String
    )
    table.roles["events"] = Role(Kind.EVENT)
    table.dropped |= counted(cut_last_event=cut)
    return table


def _events(data: bytes) -> tuple[list[_Event], bool]:
    """The events, and whether the last was cut. A crash, or a lazy writer, leaves the list open."""
    decode = msgspec.json.Decoder(_Trace | list[_Event]).decode
    closing = b"]" if data.lstrip().startswith(b"[") else b"]}"
    text, end, first_error = data, len(data), None
    for _ in range(6):
        try:
            trace = decode(text)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError as error:
            first_error = first_error or error
            end = data.rfind(b"}", 0, end)
            text = data[: end + 1] + closing
            continue
        events: list[_Event] = trace if isinstance(trace, list) else trace.trace_events
        return events, bool(data[end + 1 :].strip(b", \t\r\n]"))
    raise first_error or msgspec.DecodeError


def _samples(event: _Event) -> list[tuple[str, str, float, float]]:
    values: dict[str, Any] = msgspec.json.decode(event.args, type=dict)
    found = []
    for key, value in values.items():
        if re.fullmatch(r"-?[0-9]{1,30}(\.[0-9]*)?(e[-+]?[0-9]{1,2})?", str(value)):
            alone = len(values) == 1 and key in ("value", "count", "", event.name)
            label = event.name if alone else f"{event.name}.{key}"
            found.append((label, str(event.pid), event.ts / 1e3, float(value)))
    return found


def tracy(name: str, data: bytes, reading: Reading) -> Table:
    """A row for each frame zone of `tracy-csvexport -u -p`, with the plots as counts."""
    mark = f"\\x{data[4]:02x}"
    cut = not data.endswith(b"\n")
    lines = pl.read_lines(data[: data.rfind(b"\n") + 1]).to_series()[1:]
    # Nothing is quoted, and names and zone texts may hold the separator.
    cell, whole = f"[^{mark}]*", "-?[0-9]+"
    zone = (
        f"^(?P<name>.*?),{cell},[0-9]+,(?P<start>{whole}),(?P<ms>{whole})(?:,(?P<thread>{cell})|$)"
    )
    plot = f"^(?P<name>.*),,,(?P<at>{whole}),,,(?P<value>{cell})$"
    zones, plots = (
        lines.str.extract_groups(pattern.replace(",", mark))
        .struct.unnest()
        .with_columns(process=pl.lit(""))
        for pattern in (zone, plot)
    )
    unread = zones["start"].is_null() & plots["at"].is_null() & (lines.str.strip_chars() != "")
    slices = zones.drop_nulls("start").with_columns(
        pl.col("start", "ms").cast(pl.Float64) / 1e6, pl.col("thread").fill_null("")
    )
    samples = plots.drop_nulls("at").with_columns(
        pl.col("at").cast(pl.Float64) / 1e6, pl.col("value").cast(pl.Float64, strict=False)
    )
    table = _frames(name, "Tracy", slices, samples, reading)
    table.dropped |= counted(cut_last_line=cut, neither_zone_nor_plot=int(unread.sum()))
    return table


def _frames(
    name: str, reader: str, slices: pl.DataFrame, samples: pl.DataFrame, reading: Reading
) -> Table:
    slices = slices.with_columns(
        pl.col("name").str.replace(r"(?i)^(frame)[ _#:]*\d+$", "$1"),
        end=pl.col("start") + pl.col("ms"),
    ).sort("start", "ms", descending=[False, True])
    totals = (
        slices.group_by("name", "process", "thread", maintain_order=True)
        .agg(pl.len(), pl.col("ms").sum(), span=pl.col("end").max() - pl.col("start").min())
        .filter(pl.col("len") > 1)
        .sort("ms", descending=True, maintain_order=True)
    )
    table = Table(name, reader, {}, np.arange(0))
    time = _frame_slice(table, totals, reading)
    own = totals.filter(name=time).unique("process", keep="first", maintain_order=True)
    processes = own["process"].to_list()
    asked = {key.casefold(): value for key, value in reading.where.items()}.get("process")
    if len(processes) > 1 and asked not in processes:
        cause = f"has '{time}' slices from the processes {listed(processes)}."
        raise at(name, f"{cause} Keep one with --where process={processes[0]}.")
    process, thread = own.row(processes.index(asked) if asked in processes else 0)[1:3]
    table.metadata["process"] = process
    slices = slices.filter(process=process)
    frames = slices.filter(name=time, thread=thread)
    starts, ends = floats(frames["start"]), floats(frames["end"])
    table.lines = np.arange(1, len(frames) + 1)
    table.columns = {time: floats(frames["ms"]), "end": ends}
    table.roles = {time: Role(Kind.FRAME_TIME, "ms"), "end": Role(Kind.CLOCK, "ms")}
    table.units[time] = "ms"

    if process in samples["process"]:
        samples = samples.filter(process=process)
    check_width(name, samples["name"].n_unique())
    for (counter,), some in samples.sort("at", maintain_order=True).group_by(
        "name", maintain_order=True
    ):
        last = np.searchsorted(floats(some["at"]), ends, "left") - 1
        table.columns.setdefault(counter, np.where(last < 0, np.nan, floats(some["value"])[last]))

    others = [n for asked in reading.time[1:] for n in matching(asked, totals["name"], globs=False)]
    inner = slices.filter(pl.col("name") != time, thread=thread)
    inner = inner.filter(_row_of(inner, starts) >= 0)
    inner = inner.filter(floats(inner["end"]) <= ends[_row_of(inner, starts)] + 1e-3)
    # Only the frame's own children, so that no time is counted twice.
    children = inner.filter(
        pl.col("start") >= pl.col("end").cum_max().shift().fill_null(-np.inf) - 1e-6
    )
    dearest = children.group_by("name").agg(pl.col("ms").sum()).sort("ms", "name", descending=True)
    for part in dict.fromkeys([*others, *dearest["name"].head(_MOST_PARTS)]):
        some = (slices if part in others else children).filter(name=part)
        if part not in table.columns:
            rows = _row_of(some, starts) + 1
            table.columns[part] = np.bincount(rows, floats(some["ms"]), len(starts) + 1)[1:].astype(
                float
            )
            table.roles[part], table.units[part] = Role(Kind.PART, "ms"), "ms"
    return table


def _row_of(slices: pl.DataFrame, starts: Floats) -> Rows:
    return np.searchsorted(starts, floats(slices["start"]), "right") - 1


def _frame_slice(table: Table, totals: pl.DataFrame, reading: Reading) -> str:
    """The slice that the user named, or that is named as a frame, or that fills the trace."""
    known: list[str] = totals["name"].unique(maintain_order=True).to_list()
    if reading.time:
        if found := matching(reading.time[0], known, globs=False):
            return found[0]
        cause = f"has no slice '{reading.time[0]}' that repeats (--time)."
        raise at(table.name, f"{cause} {nearest(reading.time[0], known[:1000])}")
    if not known:
        raise at(table.name, "has no slice that repeats. Put one around each frame, named Frame.")
    if framed := [name for name in known if _FRAME.fullmatch(words(name))]:
        return framed[0]
    filling = totals.filter(pl.col("ms") > 0.8 * pl.col("span"), pl.col("len") >= 10)
    if filling["thread"].n_unique() != 1:
        cause = f"has no slice that is plainly the frame; the longest are {listed(known, 5)}."
        raise at(table.name, f"{cause} Name it with --time.")
    longest: str = filling["name"][0]
    table.note(
        "frame-slice", f"The slice '{longest}' is taken as the frame. Change it with --time."
    )
    return longest
