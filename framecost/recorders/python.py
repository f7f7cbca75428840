"""Logs each frame's wall time and entity counts, as a capture that framecost reads.

This file stands alone and uses only the standard library, so it can be copied into a game.

    with Recorder("capture.csv", ["actors", "lights"], build="1.4.2") as recorder:
        while playing:
            run_one_frame()
            recorder.frame({"actors": len(actors), "lights": len(lights)})

To time systems, pass `timers=["ai"]` and run each inside `with recorder.timer("ai"):`.
"""

from __future__ import annotations

import csv
import os
import platform
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from pathlib import Path
from time import perf_counter_ns
from typing import NamedTuple

# A killed game loses at most this much of its capture.
_WRITE_EVERY_NS = 500_000_000
OWN_COLUMNS = ("frame", "ms", "visit", "settle", "frames")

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
    as `build` or `engine`, become metadata. `clock_ns=time.thread_time_ns` logs the thread's CPU
    time instead of wall time.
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
        timers = [timers] if isinstance(timers, str) else timers
        self._timers = {name: Timer(self._clock_ns) for name in timers}
        timed = [f"{name}_ms" for name in self._timers]
        names = [name.casefold() for name in (*self._kinds, *timed, *OWN_COLUMNS)]
        if len(set(names)) < len(names):
            raise ValueError(
                f"Name each kind once, and none of them {', '.join((*OWN_COLUMNS, *timed))}."
            )
        self._steps: Iterator[str | None] | None = None
        if schedule is not None:
            if set_counts is None:
                raise ValueError("A schedule needs set_counts, a function that sets the counts.")
            self._steps = self._follow(read_schedule(schedule, self._kinds), set_counts)
        self._row_end: str | None = None
        self._rows: list[str] = []
        self._frame = -1
        self._stamp_ns = self._written_ns = self._clock_ns()

        Path(path).parent.mkdir(parents=True, exist_ok=True)
        self._file = Path(path).open("x", encoding="utf-8", newline="")  # noqa: SIM115
        for key, value in {**_machine(), **metadata}.items():
            if value:
                self._file.write(f"# {key}: {' '.join(str(value).split())}\n")
        header = ["frame", *self._kinds, "ms", *timed, *(["visit"] if self._steps else [])]
        csv.writer(self._file, lineterminator="\n").writerow(header)
        self._file.flush()

    def timer(self, name: str) -> Timer:
        """One of the `timers`, to put round a system's work: `with recorder.timer("ai"):`."""
        if name not in self._timers:
            raise ValueError(f"'{name}' is not among the recorder's timers, {list(self._timers)}.")
        return self._timers[name]

    def frame(self, counts: Mapping[str, float]) -> None:
        """Call at the end of every frame, with its counts. The first call only starts the clock."""
        now_ns = self._clock_ns()
        if self.finished:
            return
        timed = "".join([f",{timer.take_ms(now_ns):.4f}" for timer in self._timers.values()])
        if self._row_end is not None:
            cells = "".join([f"{counts[kind]}," for kind in self._kinds])
            ms = (now_ns - self._stamp_ns) / 1e6
            self._rows.append(f"{self._frame},{cells}{ms:.4f}{timed}{self._row_end}")
        self._frame += 1
        self._stamp_ns = now_ns
        self._row_end = next(self._steps, None) if self._steps else "\n"
        if now_ns - self._written_ns >= _WRITE_EVERY_NS:
            self._write()

    def close(self) -> None:
        """Write the last rows. Closing again does nothing."""
        self.finished = True
        self._write()
        self._file.close()

    def __enter__(self) -> Recorder:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _write(self) -> None:
        self._written_ns = self._stamp_ns
        if self._rows:
            self._file.write("".join(self._rows))
            self._file.flush()
            self._rows.clear()

    def _follow(self, visits: list[Visit], set_counts: SetCounts) -> Iterator[str | None]:
        """How the row of each coming frame ends, or None for a frame that is not logged."""
        for number, visit in enumerate(visits):
            set_counts(visit.counts)
            for _ in range(visit.settle):
                yield None
            for _ in range(visit.frames):
                yield f",{number}\n"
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
