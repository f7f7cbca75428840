"""Finds, from the values, which columns are system timers and what they show of a capped frame."""

import numpy as np
from msgspec.structs import replace

from framecost.findings import Finding
from framecost.readers.capture import Capture, PartTimers, Processor
from framecost.regression import Floats, Indices
from framecost.regression.robust import median, quantile

_SUM = "sum of timers"
_RUNS = 80
_FEWEST_ROWS = 50
_MOST_TIMERS = 30
_CLEAR_Z = 3.5
_LEAST_SLOPE = 0.5
"""A time follows the jitter of a timer within it by 1, and that of any other by 0."""
_ROUNDING = 0.02
"""The share by which a timer may exceed what holds it, on the same share of the rows."""
_CLEAR_TREND = 0.5
"""A correlation."""
_NEAR_CAP = 0.08
"""If most frames lie within this share of their median, a cap may hold them there."""
_WHOLE = 0.75
"""A column that takes this share of the frame is a thread, whatever little lies beside it."""

_Columns = dict[str, Floats]


def settle_timers(capture: Capture) -> Capture:
    """Turn false threads into timers, and add the work that the timers show under a cap."""
    parts = capture.parts
    if parts is None or capture.timer_facts or len(parts.rows) < _FEWEST_ROWS:
        return capture
    # Runs of neighbouring rows, between which little but the jitter changes.
    starts = np.linspace(0, len(parts.rows) - _FEWEST_ROWS, _RUNS).astype(int)
    some = np.argsort(parts.rows)[np.unique(starts[:, None] + np.arange(_FEWEST_ROWS))]
    rows = parts.rows[some]
    frame_ms = capture.times[capture.time][rows]
    doubted = {name: capture.times[name][rows] for name in capture.guessed_threads}
    columns = {name: ms[some] for name, ms in parts.ms.items()} | doubted
    columns = {name: ms for name, ms in columns.items() if ms.mean() > 0 and np.ptp(ms) > 0}
    largest = sorted(columns, key=lambda name: -columns[name].mean())[:_MOST_TIMERS]
    columns = {name: columns[name] for name in largest}
    usual = np.abs(frame_ms - median(frame_ms)) < _NEAR_CAP * median(frame_ms)
    level = usual.mean() > 0.5 and usual.sum() >= _FEWEST_ROWS
    if not (level or doubted):
        return capture
    trends = _find_trends(capture, rows, columns) if level else {}
    wait = _find_wait(frame_ms[usual], {name: ms[usual] for name, ms in columns.items()}, trends)
    work_ms = frame_ms - columns.pop(wait) if wait else frame_ms
    held = level and not any(_follows(frame_ms[usual], ms[usual]) for ms in columns.values())
    # Where the frame waits for an unknown time, only the names can tell a thread from a timer.
    blind = held and not wait
    kept = {name for name in doubted if blind and name in capture.processors}
    if Processor.GAME_THREAD in map(capture.processors.get, kept):
        return capture
    kept |= {n for n in doubted if n in columns and columns[n].mean() > _WHOLE * work_ms.mean()}
    serial = _add_up({n: ms for n, ms in columns.items() if n not in kept}, work_ms, blind=blind)
    if wait or held or set(serial) - set(doubted):
        together = serial if len(serial) > 1 else []
        capture = _as_timers(capture, parts, [n for n in doubted if n in (*together, wait)])
    if Processor.GAME_THREAD in capture.processors.values():
        return capture
    if wait:
        return _add_work(capture, f"{capture.time} less {wait}", [wait], waits=True)
    timers = [name for name in serial if name not in capture.times]
    # A lone timer may be the wait, unless it rises with the counts.
    working = held and (len(timers) > 1 or any(trends[name] > _CLEAR_TREND for name in timers))
    return _add_work(capture, _SUM, timers, waits=False) if working else capture


def _find_trends(capture: Capture, rows: Indices, columns: _Columns) -> dict[str, float]:
    """Each column's strongest correlation with any count; 0 where none changes."""
    counts = np.array([n[rows] for n in capture.counts.values()]).reshape(-1, len(rows))
    counts = counts[np.ptp(counts, axis=1) > 0]
    counts = counts / counts.std(axis=1, keepdims=True) / len(rows)
    return {
        name: float(max(counts @ (ms - ms.mean()) / ms.std(), key=abs, default=0))
        for name, ms in columns.items()
    }


def _jitter(ms: Floats) -> Floats:
    """The steps from row to row, without the large ones of hitches and periodic work."""
    steps = np.diff(ms)
    return steps * (np.abs(steps) <= 5 * quantile(np.abs(steps), 0.6))


def _follows(outer: Floats, inner: Floats, shared: float = 0.0) -> bool:
    """Whether one time clearly has the jitter of another in it.

    `shared` is the relative variance of the steps that the machine's speed gives to every time.
    """
    x, y = _jitter(inner), _jitter(outer)
    common = shared * len(x) * inner.mean()
    covariance, variance = x @ y - common * outer.mean(), x @ x - common * inner.mean()
    return bool(covariance > max(_LEAST_SLOPE * variance, _CLEAR_Z * np.linalg.norm(x * y)))


def _has_room(outer: Floats, inner: Floats) -> bool:
    return bool((inner > (1 + _ROUNDING) * outer).mean() < _ROUNDING)


def _find_outermost(columns: _Columns) -> list[str]:
    """Those that lie within no other. The columns come from the longest on."""
    names, times = list(columns), list(columns.values())
    pairs = [(a, b) for b in range(len(names)) for a in range(b)]
    nested = [(a, b) for a, b in pairs if _has_room(times[a], times[b])]
    nested = [(a, b) for a, b in nested if _follows(times[a], times[b])]
    steps = [_jitter(ms) / ms.mean() for ms in times]
    apart = [np.mean(steps[a] * steps[b]) for a, b in set(pairs) - set(nested)]
    shared = max(median(np.array(apart)), 0) if apart else 0.0
    inner = {b for a, b in nested if _follows(times[a], times[b], shared)}
    return [name for at, name in enumerate(names) if at not in inner]


def _add_up(columns: _Columns, work_ms: Floats, *, blind: bool) -> list[str]:
    """The outermost columns that fit into the work one after another.

    Each must show its jitter there too, unless a cap has made the work `blind` to it.
    """
    serial, total = [], np.zeros(len(work_ms))
    for name in _find_outermost(columns):
        ms = columns[name]
        if _has_room(work_ms, total + ms) and (blind or _follows(work_ms - total, ms)):
            serial.append(name)
            total += ms
    return serial


def _find_wait(frame_ms: Floats, columns: _Columns, trends: dict[str, float]) -> str | None:
    """The timer that falls by as much as the others rise, and does not rise with the counts."""
    if not (falling := [name for name, trend in trends.items() if trend < _CLEAR_TREND]):
        return None
    # It takes up the jitter of all the others, so it has the most.
    wait = max(falling, key=lambda name: median(np.abs(np.diff(columns[name]))))
    others = {name: ms for name, ms in columns.items() if name != wait}
    if not (serial := _add_up(others, frame_ms - columns[wait], blind=False)):
        return wait if not others and trends[wait] < -_CLEAR_TREND else None
    return wait if _follows(-columns[wait], np.sum([others[n] for n in serial], axis=0)) else None


def _as_timers(capture: Capture, parts: PartTimers, names: list[str]) -> Capture:
    """The capture with these of its threads among its timers."""
    notes = (
        Finding(
            "timer",
            f"{name} is named like a thread, but fits into {capture.time} together with the system "
            f"timers, so it is taken as one of them. If it is a thread, add --time {capture.time} "
            f"--time {name}.",
            (name,),
        )
        for name in names
    )
    return replace(
        capture,
        times={name: ms for name, ms in capture.times.items() if name not in names},
        processors={name: p for name, p in capture.processors.items() if name not in names},
        parts=PartTimers(parts.rows, parts.ms | {n: capture.times[n][parts.rows] for n in names}),
        findings=(*capture.findings, *notes),
    )


def _add_work(capture: Capture, name: str, timers: list[str], *, waits: bool) -> Capture:
    """The capture with one more time: the timers' sum, or the frame less them if they are waits."""
    assert capture.parts
    ms = np.full(capture.frames, np.nan)
    ms[capture.parts.rows] = sum(capture.parts.ms[timer] for timer in timers)
    return replace(
        capture,
        times=capture.times | {name: capture.times[capture.time] - ms if waits else ms},
        processors=capture.processors | ({name: Processor.GAME_THREAD} if waits else {}),
        timed_work=name,
    )
