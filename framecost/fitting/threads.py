"""Threads overlap, so each is fitted apart, and the frame follows the slowest."""

from collections.abc import Mapping

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost.errors import listed
from framecost.findings import Finding
from framecost.fitting.assets.estimation import estimate_assets
from framecost.fitting.assets.folding import fold_pool, fold_problem
from framecost.fitting.caps import ABOVE_CAP, Limiter, find_limiter
from framecost.fitting.channel import FittedChannel, fit_channel, select_channel, unfitted_channel
from framecost.fitting.jumps import fit_cliff
from framecost.fitting.pool import Pool
from framecost.fitting.problem import Fit, Problem, fit_problem
from framecost.fitting.tails import fit_tail
from framecost.fitting.unlogged import (
    FEW_MISSED,
    MOST_GAP,
    STEADY_GAP,
    Misses,
    check_waits,
    find_unlogged_work,
    list_times_of,
)
from framecost.model.effects import Estimate
from framecost.model.results import Counts
from framecost.readers.capture import Processor
from framecost.regression import Floats
from framecost.regression.robust import median
from framecost.units import amount, duration

_SCALER_MOVED = 0.02
_MOSTLY_WAITING = 0.6
_NEARLY_ALL_WAITING = 0.9
"""Up to this share the frames above a cap are fitted, since they hold what no timer covers."""
_ALWAYS = 0.95
"""A thread that is the slowest in this share of the blocks is the only bottleneck."""


class FittedFrame(msgspec.Struct, frozen=True):
    """Every channel's fit, the frame time's first, and which of them decide the frame."""

    channels: dict[str, FittedChannel]
    threads: list[str]
    gap_ms: float
    findings: list[Finding]

    @property
    def steady_ms(self) -> Floats:
        """The frame's steady work in each block."""
        return np.max([self.channels[t].steady_ms for t in self.threads], axis=0) + self.gap_ms


def fit_channels(problem: Problem, camera: Fit | None) -> FittedFrame:
    """Fit the threads, and then the frame time as far as it has anything of its own to tell."""
    pool = problem.pool
    times, frame = pool.blocks.ms, pool.time
    auto = problem.is_automatic
    timed = {capture.header.timed_work for capture in pool.captures}
    faults = {n: find_fault(pool, n, auto=auto) for n in times if n not in {frame, *timed}}
    summed = {name for capture in pool.captures for name in capture.header.summed}
    others = [name for name, fault in faults.items() if not (fault or name in summed)]
    findings = [
        Finding("set-aside", f"{name} was not fitted: it {fault}.", channel=name)
        for name, fault in faults.items()
        if fault
    ]
    limiter, unlogged, threads, gap, spoiled = None, None, [frame], 0.0, list[str]()
    if auto:
        busiest = np.fmax.reduce([np.nan * times[frame], *(times[name] for name in others)])
        limiter = _find_frame_limiter(select_channel(problem, frame), busiest)
        if work_name := _choose_timed_work(pool, timed, limiter):
            others.append(work_name)
            busiest = np.fmax(busiest, times[work_name])
        if others:
            threads, gap = _choose_threads(pool, others, busiest, limiter)
        if frame not in threads and (unlogged := find_unlogged_work(pool, others, gap, limiter)):
            threads, gap = [frame, *others], 0.0
            findings.append(unlogged)
        if others and limiter:
            limiter = check_waits(pool, threads, others, limiter, findings)
        spoiled = _spoiled_by_scaling(pool, others, findings)
    each = {
        name: unfitted_channel(pool, name)
        if name in spoiled
        else fit_channel(problem, name, camera)
        for name in dict.fromkeys([*others, *(n for n, fault in faults.items() if not fault)])
    }
    shares = _bottleneck_shares(times, threads)
    follows = frame not in threads and bool(problem.counted)
    if frame in spoiled or (follows and limiter and limiter.cap.share > _MOSTLY_WAITING):
        own = unfitted_channel(pool, frame, limiter)
    elif follows and (limiter or max(shares.values()) < _ALWAYS):
        own = _copy_slowest_thread(pool, each, gap, limiter)
    else:
        own = fit_channel(problem, frame, camera, limiter)
    found = FittedFrame({frame: own, **each}, threads, gap, findings)
    if threads != [frame]:
        findings += [] if unlogged else [_describe_bottleneck(pool, found, shares)]
        if pool.per_frame and not any(map(pool.is_smoothed, [frame, *threads])):
            frames = pool.gameplay.columns
            work = np.fmax.reduce([frames[n] for n in (threads if frame in threads else [frame])])
            if limiter and (unlogged or frame not in threads):
                misses = Misses.find(pool, others, limiter)
                work = np.fmax(misses.busiest_ms + gap, misses.least_ms)
            tail = fit_tail(*(scatter := (work, found.steady_ms[pool.gameplay.row])))
            found.channels[frame] = replace(
                own, channel=replace(own.channel, tail=tail), scatter=scatter
            )
    return found


def _find_frame_limiter(problem: Problem, busiest_ms: Floats) -> Limiter | None:
    """The frame's cap. Assets whose weights are only guessed can make a plateau look like one."""
    pool = problem.pool
    limiter = find_limiter(problem, pool.gameplay.columns[pool.time], busiest_ms)
    # A line through a step falls below the times at its foot, as work does below a cap.
    slight = limiter and not limiter.cap.stepped and limiter.cap.share < _MOSTLY_WAITING
    if slight and not pool.assets and (stepped := fit_cliff(fit_problem(problem))):
        return find_limiter(stepped.problem, pool.gameplay.columns[pool.time], busiest_ms)
    if not (limiter and pool.assets) or limiter.cap.stepped:
        return limiter
    found = estimate_assets(problem, pool.assets, fit_problem)
    folded = fold_problem(problem, fold_pool(pool, found[1].weights)) if found else problem
    return find_limiter(folded, pool.gameplay.columns[pool.time], busiest_ms)


def find_fault(pool: Pool, name: str, *, auto: bool) -> str | None:
    """What makes a channel unfit to be fitted, if anything."""
    ms, frame = pool.blocks.ms[name], median(pool.blocks.ms[pool.time])
    logged = ms > 0 if auto else np.isfinite(ms)
    if logged.mean() < 0.5:
        return "is zero or missing on most frames"
    if auto and pool.per_frame and not 0.003 < (usual := median(ms[logged])) / frame < 10:
        return f"is {duration(usual)} in a frame of {duration(frame)}, as no thread can be"
    if auto and np.ptp(ms[logged]) < 1e-9 and len(ms) > 3:
        return "never changes, so it is no measurement"
    return None


def _choose_timed_work(pool: Pool, names: set[str | None], limiter: Limiter | None) -> str | None:
    """The work that the timers of all captures show, if a cap leaves too little of the frame's."""
    name, *more = names
    needed = limiter and limiter.cap.share > _NEARLY_ALL_WAITING
    return name if name and needed and not (more or find_fault(pool, name, auto=True)) else None


def _choose_threads(
    pool: Pool, others: list[str], busiest_ms: Floats, limiter: Limiter | None
) -> tuple[list[str], float]:
    """The channels whose slowest decides the frame, and what the frame takes beyond that."""
    frame_ms, logged = pool.blocks.ms[pool.time], np.isfinite(busiest_ms)
    if (busiest_ms[logged] > 1.1 * frame_ms[logged]).mean() > 0.2:
        return [pool.time, *others], 0.0  # The so-called frame time is itself just one thread.
    free = logged & (frame_ms > ABOVE_CAP * limiter.cap_ms) if limiter else logged
    if limiter and (limiter.cap.stepped or free.mean() < 0.1):
        misses = Misses.find(pool, others, limiter)
        explained = misses.unexplained.mean() <= FEW_MISSED
        return (others, misses.gap_ms) if explained else ([pool.time], 0.0)
    gaps = (frame_ms - busiest_ms)[free]
    gap = median(gaps)
    steady = (np.abs(gaps - gap) < STEADY_GAP * frame_ms[free]).mean() > 0.7
    if steady and gap < MOST_GAP * median(frame_ms[free]):
        return others, gap
    return [pool.time], 0.0  # The others are only parts of the frame.


def _bottleneck_shares(times: Mapping[str, Floats], threads: list[str]) -> dict[str, float]:
    slowest = np.argmax(np.nan_to_num([times[name] for name in threads]), axis=0)
    return {name: float((slowest == at).mean()) for at, name in enumerate(threads)}


def _spoiled_by_scaling(pool: Pool, others: list[str], findings: list[Finding]) -> list[str]:
    """Whose costs a moving resolution hides: the GPU's, and those of a frame that waits on it."""
    scalers = {name: pool.ranges[name] for c in pool.captures for name in c.header.scalers}
    moved = {name: (a, b) for name, (a, b) in scalers.items() if b - a > _SCALER_MOVED * abs(b)}
    if not moved:
        return []
    gpu = list_times_of(pool, Processor.GPU, others)
    shares = _bottleneck_shares(pool.blocks.ms, others) if gpu else {}
    spoiled = gpu if gpu and sum(shares[name] for name in gpu) < 0.02 else [pool.time, *gpu]
    changes = (
        f"{name} moved between {amount(a)} and {amount(b)}" for name, (a, b) in moved.items()
    )
    message = (
        f"{listed(changes)}. The engine traded quality for time, which makes entities look free, "
        f"so the costs on {listed(spoiled)} are withheld. Record with it fixed."
        f"{pool.remedy('scaling')}"
    )
    findings.append(Finding("scaling", message, tuple(moved)))
    return spoiled


def _steady_ms(pool: Pool, fitted: FittedChannel, counts: Counts) -> Floats:
    """A channel's time with the other counts typical; the least possible if it was not fitted."""
    scenes = {name: kind.typical for name, kind in pool.kinds.items()} | {**counts}
    return np.nan_to_num(fitted.channel.results.contrast(scenes).values, nan=-np.inf)


def _copy_slowest_thread(
    pool: Pool, each: dict[str, FittedChannel], gap: float, limiter: Limiter | None
) -> FittedChannel:
    """A frame whose bottleneck switches follows no one line: one more costs what it does now."""
    slowest = max(each.values(), key=lambda thread: _steady_ms(pool, thread, {})[0]).channel
    own, ends = (
        unfitted_channel(pool, pool.time, limiter),
        msgspec.structs.astuple(slowest.overhead),
    )
    channel = replace(
        own.channel,
        overhead=Estimate(*(None if ms is None else ms + gap for ms in ends)),
        costs=slowest.costs,
        joint=slowest.joint,
        interactions=slowest.interactions,
        spawn=slowest.spawn,
        method="slowest thread",
    )
    return replace(own, channel=channel)


def _describe_bottleneck(pool: Pool, frame: FittedFrame, shares: dict[str, float]) -> Finding:
    threads = [frame.channels[name] for name in frame.threads]

    def slowest(counts: Counts) -> list[str]:
        places = np.argmax([_steady_ms(pool, thread, counts) for thread in threads], axis=0)
        return [frame.threads[at] for at in places]

    fitted = all(thread.fit for thread in threads)
    usual = slowest({})[0] if fitted else max(shares, key=lambda name: shares[name])
    switches: dict[str, list[str]] = {}
    for name, kind in ((n, kind) for n, kind in pool.kinds.items() if n not in pool.pooled):
        counts = np.linspace(kind.min, kind.max, 200)
        each = zip(counts, slowest({name: counts}), strict=True) if fitted and kind.spread else ()
        if others := [(abs(n - kind.typical), n, thread) for n, thread in each if thread != usual]:
            _, count, thread = min(others)
            side = "above" if count > kind.typical else "below"
            switches.setdefault(thread, []).append(f"{side} {amount(count)} {name}")
    message = f"The frame follows its slowest thread: {usual} at the typical counts."
    if usual == pool.captures[0].header.timed_work:
        message = f"The cap hides the frame's work, which the timers show as '{usual}'."
    if switches:
        takeovers = (f"{name} {', or '.join(when[:3])}" for name, when in switches.items())
        message += f" With the other counts held, it is {'; '.join(takeovers)}."
    elif shares[usual] < _ALWAYS:
        message += f" Another was slower on {1 - shares[usual]:.0%} of the frames."
    return Finding("bottleneck", message, channel=usual)
