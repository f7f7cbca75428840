"""Threads overlap, so each is fitted apart, and the frame follows the slowest."""

from dataclasses import dataclass, replace

import msgspec
import numpy as np

from framecost.errors import listed
from framecost.findings import Finding
from framecost.fitting.caps import find_cap
from framecost.fitting.channel import Fitted, Setup, fitted, problem_of, unfitted
from framecost.fitting.pool import Pool
from framecost.fitting.tails import tail_of
from framecost.model.records import Cap, Estimate
from framecost.regression import Floats
from framecost.regression.robust import median
from framecost.units import amount, duration

_SCALER_MOVED = 0.02
_MOSTLY_WAITING = 0.6


@dataclass(frozen=True, slots=True)
class Channels:
    """Every channel's fit, the frame time's first, and which of them decide the frame."""

    fitted: dict[str, Fitted]
    threads: list[str]
    gap_ms: float
    findings: list[Finding]

    @property
    def steady_ms(self) -> Floats:
        """The frame's steady work in each block."""
        return np.asarray(
            np.max([self.fitted[t].steady_ms for t in self.threads], axis=0) + self.gap_ms
        )


def fitted_channels(setup: Setup) -> Channels:
    """Fit the threads, and then the frame time as far as it has anything of its own to tell."""
    pool = setup.pool
    times, frame = pool.blocks.ms, pool.time
    auto = setup.problem.fitting.method == "auto" and times[frame].min() > 0
    faults = {name: fault_of(pool, name, auto=auto) for name in times if name != frame}
    others = [name for name, fault in faults.items() if not fault]
    findings = [
        Finding("set-aside", f"{name} was not fitted: it {fault}.", channel=name)
        for name, fault in faults.items()
        if fault
    ]
    busiest = np.fmax.reduce([times[name] for name in others]) if others else None
    cap = find_cap(problem_of(setup, frame), pool.gameplay[1][frame], busiest) if auto else None
    threads, gap = (
        _deciding(times[frame], busiest, cap) if auto and busiest is not None else (None, 0.0)
    )
    deciding = [frame] if threads is None else others if threads else [frame, *others]
    spoiled = _spoiled_by_scaling(pool, others, findings) if auto else set()
    each = {name: (unfitted if name in spoiled else fitted)(setup, name) for name in others}
    shares = _bottleneck_shares(times, deciding)
    follows = frame not in deciding and bool(setup.problem.laws)
    if frame in spoiled or (follows and cap and cap.share > _MOSTLY_WAITING):
        own = unfitted(setup, frame, cap)
    elif follows and (cap or max(shares.values()) < 0.95):
        own = _as_slowest_thread(setup, each, gap, cap)
    else:
        own = fitted(setup, frame, cap)
    channels = Channels({frame: own, **each}, deciding, gap, findings)
    if len(deciding) > 1 or frame not in deciding:
        findings.append(_bottleneck(setup, channels, shares))
        channels.fitted[frame] = _with_frame_tail(pool, channels)
    return channels


def fault_of(pool: Pool, name: str, *, auto: bool) -> str | None:
    """What makes a channel unfit to be fitted, if anything."""
    ms, frame = pool.blocks.ms[name], pool.blocks.ms[pool.time]
    logged = ms > 0 if auto else np.isfinite(ms)
    if logged.mean() < 0.5:
        return "is zero or missing on most frames"
    if not auto:
        return None
    usual = median(ms[logged])
    if pool.per_frame and not 0.003 < usual / median(frame) < 10:
        return f"is {duration(usual)} in a frame of {duration(median(frame))}, as no thread can be"
    return (
        "never changes, so it is no measurement"
        if np.ptp(ms[logged]) < 1e-9 and len(ms) > 3
        else None
    )


def _deciding(frame_ms: Floats, busiest_ms: Floats, cap: Cap | None) -> tuple[bool | None, float]:
    """Whether the other channels explain the frame time, and the gap if so.

    False where the so-called frame time is itself just one thread, and None where the others
    are only parts of it.
    """
    logged = np.isfinite(busiest_ms)
    if (busiest_ms[logged] > 1.1 * frame_ms[logged]).mean() > 0.2:
        return False, 0.0
    free = logged & (frame_ms > 1.08 * cap.ms) if cap else logged
    if cap and (cap.stepped or free.mean() < 0.1):
        return True, 0.0
    gaps = (frame_ms - busiest_ms)[free]
    gap = median(gaps)
    close = np.abs(gaps - gap) < 0.07 * frame_ms[free]
    return (
        (True, gap) if close.mean() > 0.7 and gap < 0.25 * median(frame_ms[free]) else (None, 0.0)
    )


def _bottleneck_shares(times: dict[str, Floats], threads: list[str]) -> dict[str, float]:
    slowest = np.argmax(np.nan_to_num([times[name] for name in threads]), axis=0)
    return {name: float((slowest == at).mean()) for at, name in enumerate(threads)}


def _spoiled_by_scaling(pool: Pool, others: list[str], findings: list[Finding]) -> set[str]:
    """Whose costs a moving resolution hides: the GPU's, and those of a frame that waits on it."""
    scalers = {name: pool.ranges[name] for capture in pool.captures for name in capture.scalers}
    moved = {
        n: (low, high)
        for n, (low, high) in scalers.items()
        if high - low > _SCALER_MOVED * abs(high)
    }
    if not moved:
        return set()
    gpu = [name for name in others if "gpu" in name.casefold()]
    shares = _bottleneck_shares(pool.blocks.ms, others) if gpu else {}
    spoiled = gpu if gpu and sum(shares[name] for name in gpu) < 0.02 else [pool.time, *gpu]
    changes = listed(
        f"{n} moved between {amount(a)} and {amount(b)}" for n, (a, b) in moved.items()
    )
    message = (
        f"{changes}. The engine traded quality for time, which makes entities look free, so the "
        f"costs on {listed(spoiled)} are withheld. Record with it fixed (in Unreal: "
        "r.DynamicRes.OperationMode 0)."
    )
    findings.append(Finding("scaling", message, tuple(moved)))
    return set(spoiled)


def _at(fitted: Fitted, counts: dict[str, float] | dict[str, Floats | float]) -> Floats:
    formula = fitted.channel.formula
    return formula.rows(counts) @ formula.coefficients if formula else np.full(1, -np.inf)


def _as_slowest_thread(
    setup: Setup, each: dict[str, Fitted], gap: float, cap: Cap | None
) -> Fitted:
    """A frame whose bottleneck switches follows no one line: one more costs what it does now."""
    typical = {name: kind.typical for name, kind in setup.kinds.items()}
    slowest = max(each.values(), key=lambda thread: _at(thread, typical)[0]).channel
    own = unfitted(setup, setup.pool.time, cap)
    ends = msgspec.structs.astuple(slowest.overhead)
    channel = msgspec.structs.replace(
        own.channel,
        overhead=Estimate(*(None if ms is None else ms + gap for ms in ends)),
        costs=slowest.costs,
        joint=slowest.joint,
        spawn=slowest.spawn,
        method="slowest thread",
    )
    return replace(own, channel=channel)


def _with_frame_tail(pool: Pool, channels: Channels) -> Fitted:
    own = channels.fitted[pool.time]
    if not pool.per_frame:
        return own
    blocks, frames = pool.gameplay
    work = frames[pool.time]
    if own.channel.cap or pool.time in channels.threads:
        work = np.fmax.reduce([frames[name] for name in channels.threads]) + channels.gap_ms
    tail = tail_of(work, channels.steady_ms[blocks])
    return replace(own, channel=msgspec.structs.replace(own.channel, tail=tail))


def _bottleneck(setup: Setup, channels: Channels, shares: dict[str, float]) -> Finding:
    typical = {name: kind.typical for name, kind in setup.kinds.items()}
    threads = {name: channels.fitted[name] for name in channels.threads}
    usual = max(shares, key=lambda name: shares[name])
    if all(thread.fit for thread in threads.values()):
        usual = max(threads, key=lambda name: _at(threads[name], typical)[0])
    switches: dict[str, list[str]] = {}
    for name, kind in setup.kinds.items():
        if not kind.spread or not all(thread.fit for thread in threads.values()):
            continue
        counts = np.linspace(kind.min, kind.max, 200)
        times = np.broadcast_arrays(*(_at(t, typical | {name: counts}) for t in threads.values()))
        slowest = np.array(list(threads))[np.argmax(times, axis=0)]
        if (other := np.flatnonzero(slowest != usual)).size:
            at = other[np.abs(counts[other] - kind.typical).argmin()]
            side = "above" if counts[at] > kind.typical else "below"
            switches.setdefault(slowest[at], []).append(f"{side} {amount(counts[at])} {name}")
    message = f"The frame follows its slowest thread: {usual} at the typical counts."
    if switches:
        takeovers = (f"{name} {', or '.join(when[:3])}" for name, when in switches.items())
        message += f" With the other counts held, it is {'; '.join(takeovers)}."
    elif shares[usual] < 0.95:
        message += f" Another was slower on {1 - shares[usual]:.0%} of the frames."
    return Finding("bottleneck", message, channel=usual)
