"""Logs each frame's wall time and entity counts, as a capture that framecost reads.

This file stands alone and uses only the standard library, so it can be copied into a game.

    with Recorder("capture.csv", ["actors", "lights"], build="1.4.2") as recorder:
        while playing:
            run_one_frame()
            recorder.frame({"actors": len(actors), "lights": len(lights)})

To time systems, pass `timers=["ai"]` and run each inside `with recorder.timer("ai"):`.
`recorder.event("autosave")` marks a frame, and `write_catalogue` lists the assets' traits.
"""

from __future__ import annotations

import csv
import io
import os
import platform
import sys
import time
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from pathlib import Path
from time import perf_counter_ns
from typing import NamedTuple, TextIO

# A killed game loses at most this much of its capture.
_WRITE_EVERY_NS = 500_000_000
OWN_COLUMNS = ("frame", "ms", "visit", "settle", "frames")
# Windows counts a thread's CPU time in steps of 15.6 ms, which say nothing about one frame.
_HAS_CPU_TIME = sys.platform != "win32" and hasattr(time, "thread_time_ns")
_cpu_time_ns = time.thread_time_ns if _HAS_CPU_TIME else lambda: 0

SetCounts = Callable[[dict[str, int]], object]


class Visit(NamedTuple):
    """One row of a schedule: frames to let pass, frames to log, and the counts to hold."""

    settle: int
    frames: int
    counts: dict[str, int]


class Timer:
    """Adds up the time spent inside its `with` blocks. A block within another counts once."""

    def __init__(self, clock_ns: Callable[[], int]) -> None:
        self._clock_ns = clock_ns
        self._total_ns = self._began_ns = self._depth = 0

    def __enter__(self) -> None:
        self._depth += 1
        if self._depth == 1:
            self._began_ns = self._clock_ns()

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
        if not self._depth:
            self._total_ns += self._clock_ns() - self._began_ns

    def take_ms(self, now_ns: int) -> float:
        """The time since the last call. A block that is still open goes on in the next frame."""
        total_ns = self._total_ns + (now_ns - self._began_ns if self._depth else 0)
        self._total_ns, self._began_ns = 0, now_ns
        return total_ns / 1e6


class Recorder:
    """Writes one row a frame to a new file; an existing file is never replaced.

    With `schedule` and `set_counts` it runs a file from `framecost plan`, and `finished` turns
    true after the last visit. Each of the `timers` gets a column, `NAME_ms`. Other keywords, such
    as `build` or `engine`, become metadata. With `clock_ns`, such as `time.thread_time_ns`, the
    frame and the timers are read from that clock. The columns `thread_cpu_ms` and `event` give way
    to a kind or a timer of that name.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        kinds: Iterable[str],
        *,
        schedule: str | os.PathLike[str] | None = None,
        set_counts: SetCounts | None = None,
        timers: Iterable[str] = (),
        clock_ns: Callable[[], int] | None = None,
        **metadata: object,
    ) -> None:
        self._clock_ns = clock_ns or perf_counter_ns
        self.finished = False
        self._kinds = tuple(kinds)
        self._seen_kinds = set(self._kinds)
        self._was_paused = False
        timers = [timers] if isinstance(timers, str) else timers
        self._timers = {name: Timer(self._clock_ns) for name in timers}
        timed = [f"{name}_ms" for name in self._timers]
        names = [name.casefold() for name in (*self._kinds, *timed, *OWN_COLUMNS)]
        if len(set(names)) < len(names):
            raise ValueError(
                f"Name each kind once, and none of them {', '.join((*OWN_COLUMNS, *timed))}."
            )
        self._logs_cpu = _HAS_CPU_TIME and not clock_ns and "thread_cpu_ms" not in names
        self._logs_events = "event" not in names
        times = ["ms", *["thread_cpu_ms"] * self._logs_cpu, *timed]
        self._row_format = "%d" + ",%s" * len(self._kinds) + ",%.4f" * len(times)
        self._events: list[str] = []
        self._steps: Iterator[str | None] | None = None
        if schedule is not None:
            if set_counts is None:
                raise ValueError("A schedule needs set_counts, a function that sets the counts.")
            self._steps = self._follow(read_schedule(schedule, self._kinds), set_counts)
        self._visit_cell: str | None = None  # None while the running frame is not to be logged.
        self._rows: list[str] = []
        self._frame = -1
        self._stamp_ns = self._written_ns = self._clock_ns()
        self._cpu_stamp_ns = 0

        self._file = _create(path)
        # It also runs if the game ends, or drops the recorder, without closing it.
        self._finish = weakref.finalize(self, _finish_file, self._file, self._rows, os.getpid())
        for key, value in {**_machine(), **metadata}.items():
            if value is not None and value != "":
                self._file.write(f"# {key}: {_one_line(value).strip()}\n")
        last = ["visit"] * bool(self._steps) + ["event"] * self._logs_events
        self._file.write(_csv_line(["frame", *self._kinds, *times, *last]))
        self._file.flush()

    def timer(self, name: str) -> Timer:
        """One of the `timers`, to put round a system's work: `with recorder.timer("ai"):`."""
        if name not in self._timers:
            raise ValueError(f"'{name}' is not among the recorder's timers, {list(self._timers)}.")
        return self._timers[name]

    def event(self, text: str) -> None:
        """Mark the running frame, or the next one that is logged, as with `"autosave"`."""
        if not self._logs_events:
            raise ValueError("A kind is named 'event', so events have no column. Rename the kind.")
        if not self.finished:
            self._events.append(str(text))

    def frame(self, counts: Mapping[str, float], *, paused: bool = False) -> None:
        """Call at the end of every frame, with its counts. The first call only starts the clock.

        A frame that begins or ends `paused` gets no row, and a schedule waits.
        """
        now_ns, cpu_ns = self._clock_ns(), _cpu_time_ns()
        if self.finished:
            return
        times = [(now_ns - self._stamp_ns) / 1e6]
        if self._logs_cpu:
            times.append((cpu_ns - self._cpu_stamp_ns) / 1e6)
        times += [timer.take_ms(now_ns) for timer in self._timers.values()]
        if not self._seen_kinds.issuperset(counts):
            self._warn_of_new_kinds(counts)
        if self._visit_cell is not None and not paused:
            cells = (self._frame, *[counts[kind] for kind in self._kinds], *times)
            self._rows.append(self._row_format % cells + self._visit_cell + self._take_events())
        self._frame += 1
        self._stamp_ns, self._cpu_stamp_ns = now_ns, cpu_ns
        if self._was_paused and not paused and self._logs_events:
            self.event("unpaused")
        self._was_paused = paused
        self._visit_cell = None if paused else next(self._steps, None) if self._steps else ""
        if now_ns - self._written_ns >= _WRITE_EVERY_NS:
            self._write()

    def close(self) -> None:
        """Write the last rows. Closing again does nothing."""
        self.finished = True
        self._finish()

    def __enter__(self) -> Recorder:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _warn_of_new_kinds(self, counts: Mapping[str, float]) -> None:
        new = [kind for kind in counts if kind not in self._seen_kinds]
        self._seen_kinds.update(new)
        message = (
            f"{new} have no column, and are not logged. Give Recorder every kind at the start."
        )
        warnings.warn(message, stacklevel=3)

    def _take_events(self) -> str:
        """The end of a row: the events since the row before."""
        if not self._events:
            return ",\n" if self._logs_events else "\n"
        events, self._events = self._events, []
        return _csv_line(["", ";".join(events)])

    def _write(self) -> None:
        self._written_ns = self._stamp_ns
        if self._rows:
            self._file.write("".join(self._rows))
            self._file.flush()
            self._rows.clear()

    def _follow(self, visits: list[Visit], set_counts: SetCounts) -> Iterator[str | None]:
        """The `visit` cell of each coming frame, or None for a frame that is not logged."""
        for number, visit in enumerate(visits):
            set_counts(visit.counts)
            for _ in range(visit.settle):
                yield None
            for _ in range(visit.frames):
                yield f",{number}"
        self.close()


def read_schedule(path: str | os.PathLike[str], kinds: Iterable[str]) -> list[Visit]:
    """The visits of a schedule, which may set only these kinds."""
    lines = Path(path).read_text(encoding="utf-8-sig").splitlines()
    # Spreadsheets in much of Europe save with semicolons.
    separator = ";" if lines and lines[0].casefold().startswith("settle;") else ","
    rows = [
        (line, [cell.strip() for cell in row])
        for line, row in enumerate(csv.reader(lines, delimiter=separator), 1)
        if "".join(row).strip()
    ]
    if len(rows) < 2 or [cell.casefold() for cell in rows[0][1][:2]] != ["settle", "frames"]:
        raise ValueError(f"{path} is not a schedule. Write one with 'framecost plan -o DIR'.")
    known = {kind.casefold(): kind for kind in kinds}
    for name in rows[0][1][2:]:
        if name.casefold() not in known:
            raise ValueError(f"{path} sets '{name}', but the kinds are {list(known.values())}.")
    names = [known[name.casefold()] for name in rows[0][1][2:]]
    visits = []
    for line, row in rows[1:]:
        if len(row) != len(names) + 2 or not all(cell.isdecimal() for cell in row):
            raise ValueError(f"{path}, line {line}: should be {len(names) + 2} whole numbers.")
        settle, frames, *counts = map(int, row)
        visits.append(Visit(settle, frames, dict(zip(names, counts, strict=True))))
    return visits


def write_catalogue(
    path: str | os.PathLike[str], assets: Mapping[str, Mapping[str, float | str]]
) -> None:
    """Write the table that `fit --assets` takes, to a new file.

    `assets` gives the traits of each kind, as in `{"oak": {"category": "tree", "triangles": 900}}`.
    """
    traits = list(dict.fromkeys(trait for own in assets.values() for trait in own))
    with _create(path) as file:
        file.write(_csv_line(["asset", *traits]))
        for name, own in assets.items():
            file.write(_csv_line([name, *(own.get(trait, "") for trait in traits)]))


def _create(path: str | os.PathLike[str]) -> TextIO:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return Path(path).open("x", encoding="utf-8", errors="replace", newline="")


def _finish_file(file: TextIO, rows: list[str], process: int) -> None:
    with file:
        if os.getpid() == process:  # A forked child has a copy of the rows.
            file.write("".join(rows))
        rows.clear()


def _one_line(value: object) -> str:
    return " ".join(str(value).splitlines())


def _csv_line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(map(_one_line, cells))
    return line.getvalue()


def _machine() -> dict[str, object]:
    """What tells captures apart, with nothing that names a person or a host."""
    return {
        "framecost": 1,
        "platform": platform.system(),
        "config": "optimized" if sys.flags.optimize else "default",
        "build": os.environ.get("FRAMECOST_BUILD"),
        "engine": f"Python {platform.python_version()}",
        "cpu": _cpu(),
        "date": datetime.now().astimezone().isoformat(timespec="seconds"),
        "csvid": os.urandom(16).hex(),
    }


def _cpu() -> str:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    models = [line.partition(":")[2] for line in lines if line.startswith("model name")]
    return models[0] if models else platform.processor() or platform.machine()
