"""Chrome's trace event JSON: slices (`X`, `B` and `E`, `b` and `e`), counters (`C`) and marks."""

import re
from collections import defaultdict, deque
from typing import Any

import msgspec
import numpy as np
import polars as pl

from framecost import names
from framecost.readers.columns import hints
from framecost.readers.formats import web_trace
from framecost.readers.formats.base import CaptureFile, Format, Tables
from framecost.readers.formats.json_records import decoding, null_for_nan
from framecost.readers.formats.slices import (
    CPU_TIME,
    NUMBERED,
    SAMPLES,
    SLICES,
    is_frame_name,
    to_frames,
    typed_slice,
)
from framecost.readers.table import Role, Table, Tool, Use, floats

_MOST_REPAIRS = 6
"""How many closing braces to step back over in search of a cut file's last whole event."""
_BARE_EVENT = re.compile(rb'\{(?=[^\n]*"ph"\s*:)(?=[^\n]*"(ts|pid)"\s*:)')
_FRAME_MARK = re.compile(r"((begin|start|new|end) )?frame( (begin|start|end|mark(er)?))?")
_SLICES = SLICES | {CPU_TIME: float}
_SliceRow = tuple[str, str, str, float, float, float | None]
_MARKS = {"name": str, "process": str, "thread": str, "start": float}


class _TraceEvent(msgspec.Struct, gc=False):
    ph: str = ""
    name: str = ""
    cat: str | None = None
    ts: float = 0.0
    dur: float | None = None
    tts: float | None = None
    """Like `ts`, on a clock that runs only while the thread does. So is `tdur`."""
    tdur: float | None = None
    pid: int | str = 0
    tid: int | str = 0
    id: int | str | None = None
    id2: dict[str, int | str] | None = None
    args: msgspec.Raw = msgspec.Raw(b"{}")

    @property
    def own_id(self) -> str:
        """What tells it from other counters or asynchronous slices of its name, if anything."""
        found = next(iter(self.id2.values())) if self.id2 else self.id
        return "" if found is None else str(found)


class _TraceFile(msgspec.Struct, rename="camel"):
    trace_events: list[_TraceEvent]


class _Collector(msgspec.Struct):
    """Sorts events, given in the order of time, into rows of slices, samples and marks."""

    typed: str
    """The name that the user gave the frame, folded."""
    browser: bool
    slices: list[_SliceRow] = msgspec.field(default_factory=list)
    timers: list[_SliceRow] = msgspec.field(default_factory=list)
    """The slices that a web page timed itself."""
    samples: list[tuple[str, str, float, float]] = msgspec.field(default_factory=list)
    marks: list[tuple[str, str, str, float]] = msgspec.field(default_factory=list)
    begun: dict[tuple[object, ...], deque[_TraceEvent]] = msgspec.field(
        default_factory=lambda: defaultdict(deque)
    )

    def add(self, event: _TraceEvent) -> None:
        """Take in one event."""
        if event.ph == "X" and event.dur is not None:
            self._add_slice(event, event.dur, event.tdur)
        elif event.ph == "B":
            self.begun[event.pid, event.tid].append(event)
        elif event.ph == "E" and (stack := self.begun[event.pid, event.tid]):
            begin = stack.pop()
            running = None if event.tts is None or begin.tts is None else event.tts - begin.tts
            self._add_slice(begin, event.ts - begin.ts, running)
        elif event.ph == "C":
            self._add_samples(event, _read_counter(event))
        elif event.ph in ("i", "I", "R"):
            self._add_mark(event)
        # A browser has thousands of asynchronous slices of its own, which overlap all others.
        elif event.ph in ("b", "e", "S", "F") and (_is_pages(event) or self._is_frame(event)):
            queue = self.begun[event.pid, event.name, event.own_id]
            if event.ph in ("b", "S"):
                queue.append(event)
            elif queue:
                self._add_slice(queue[0], event.ts - queue.popleft().ts, None)

    def _is_frame(self, event: _TraceEvent) -> bool:
        return is_frame_name(event.name) or names.fold(event.name) == self.typed

    def _add_slice(self, begin: _TraceEvent, us: float, running_us: float | None) -> None:
        cpu_ms = None if running_us is None else running_us / 1e3
        rows = self.timers if _is_pages(begin) else self.slices
        rows.append((begin.name, *_place(begin), us / 1e3, cpu_ms))
        if _is_pages(begin):
            self._add_samples(begin, web_trace.read_page_data(begin.args).counts())
        elif len(begin.args) > len("{}") and self._is_frame(begin):
            self._add_samples(begin, _read_numbers(begin))

    def _add_mark(self, event: _TraceEvent) -> None:
        name, counts = event.name, {}
        if name == "TimeStamp" or (_is_pages(event) and event.ph != "R"):
            data = web_trace.read_page_data(event.args)
            name, counts = data.message or name, data.counts()
            if isinstance(data.start, float) and isinstance(data.end, float):
                start, ms = data.start / 1e3, (data.end - data.start) / 1e3
                self.timers.append((name, str(event.pid), str(event.tid), start, ms, None))
                return
            self._add_samples(event, counts)
            if counts and data.message:
                return
        elif self.browser:
            if names.fold(name) != self.typed:
                return
        elif self._is_frame(event):
            self._add_samples(event, _read_numbers(event))
        self.marks.append((name, *_place(event)))

    def _add_samples(self, event: _TraceEvent, values: dict[str, float]) -> None:
        self.samples += [(name, str(event.pid), event.ts / 1e3, n) for name, n in values.items()]


def _is_pages(event: _TraceEvent) -> bool:
    return (event.cat or "").startswith(web_trace.USER_CATEGORIES)


def _place(event: _TraceEvent) -> tuple[str, str, float]:
    return str(event.pid), str(event.tid), event.ts / 1e3


def _read(file: CaptureFile) -> Tables:
    start, data = file.json_start, file.data
    # DevTools puts its metadata first, with source maps of any length.
    wrapped = start[:1] == b"{" and b'"traceEvents"' in data
    if not wrapped and _BARE_EVENT.match(start):
        data = b"[" + re.sub(rb"\}[ \t\r]*\n(?=\{)", b"},\n", data)
    elif not (wrapped or (start[:1] == b"[" and re.search(rb'"ph"\s*:', start))):
        return None
    typed = typed_slice(file)
    found = _Collector(names.fold(typed or ""), bool(web_trace.BROWSER.search(data)))
    with decoding(file):
        events, cut = _decode_events(null_for_nan(data))
        for event in sorted(events, key=lambda event: event.ts):
            found.add(event)
    slices, timers = (pl.DataFrame(r, _SLICES, orient="row") for r in (found.slices, found.timers))
    slices = web_trace.nest_in_callbacks(slices, timers)
    marks = pl.DataFrame(found.marks, _MARKS, orient="row")
    marks = marks.with_columns(pl.col("name").str.replace(NUMBERED, "$1"))
    if frame := _choose_frame_mark(slices, marks, typed):
        to_next = pl.col("start").diff().shift(-1).over("process", "thread")
        between = marks.filter(name=frame).with_columns(ms=to_next).drop_nulls()
        slices = pl.concat([slices, between], how="diagonal")
    samples = pl.DataFrame(found.samples, SAMPLES, orient="row")
    table = to_frames(file, Tool("Chrome trace"), slices, samples, frame)
    _add_events(table, marks)
    table.count_dropped("cut last event", cut)
    return [table]


def _choose_frame_mark(slices: pl.DataFrame, marks: pl.DataFrame, typed: str | None) -> str | None:
    """The mark from each of which to the next is a frame, where no slice is the frame."""
    sliced = slices["name"].unique().to_list()
    repeated = marks["name"].filter(marks["name"].is_duplicated()).unique(maintain_order=True)
    if typed:
        return None if names.find(typed, sliced) else names.find(typed, repeated)
    framed = (name for name in repeated if _FRAME_MARK.fullmatch(hints.words(name)))
    return None if any(map(is_frame_name, sliced)) else next(framed, None)


def _add_events(table: Table, marks: pl.DataFrame) -> None:
    """Add the marks as events, but for those that come with most frames."""
    marks = marks.filter(pl.len().over("name") <= max(len(table) // 2, 1))
    texts: list[list[str]] = [[] for _ in range(len(table) + 1)]
    rows = np.searchsorted(table.numbers("end"), floats(marks["start"]))
    for row, text in zip(rows, marks["name"], strict=True):
        texts[row].append(text)
    table.columns["events"] = pl.Series([";".join(row) or None for row in texts[:-1]]).cast(str)
    table.roles["events"] = Role(Use.EVENT)


def _decode_events(data: bytes) -> tuple[list[_TraceEvent], bool]:
    """The events, and whether the last was cut. A crash, or a lazy writer, leaves the list open."""
    decode = msgspec.json.Decoder(_TraceFile | list[_TraceEvent], strict=False).decode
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


def _read_numbers(event: _TraceEvent) -> dict[str, float]:
    """The numbers among an event's arguments, which some writers quote."""
    values: Any = msgspec.json.decode(event.args)
    number = r"-?[0-9]{1,30}(\.[0-9]*)?(e[-+]?[0-9]{1,2})?"
    pairs = values.items() if isinstance(values, dict) else ()
    return {key: float(value) for key, value in pairs if re.fullmatch(number, str(value))}


def _read_counter(event: _TraceEvent) -> dict[str, float]:
    """A counter's series, named by its name, its id, and the key unless that says nothing."""
    name, values = ".".join(filter(None, [event.name, event.own_id])), _read_numbers(event)
    alone = len(values) == 1 and next(iter(values)) in ("value", "count", "", event.name)
    return {name if alone else f"{name}.{key}": value for key, value in values.items()}


FORMAT = Format(_read)
