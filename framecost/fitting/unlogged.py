"""Finds the work that no logged thread accounts for."""

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost.findings import Finding
from framecost.fitting.caps import ABOVE_CAP, Limiter
from framecost.fitting.pool import Pool
from framecost.frames.cleaning import shortlist_counts
from framecost.model.records import Cap
from framecost.names import same
from framecost.readers.capture import Processor
from framecost.regression import Flags, Floats, Indices
from framecost.regression.least_squares import solve
from framecost.regression.robust import median, quantile
from framecost.units import duration

MOST_GAP = 0.25
"""A frame that exceeds its slowest thread by more than this share waits for something else."""
STEADY_GAP = 0.07
"""The share of a frame by which its wait beyond the slowest thread may vary."""
FEW_MISSED = 0.05
"""A budget at the usual percentile allows this share of slow frames."""
_HEAVIEST = 0.02
_CLEAR, _OFTEN = 1.02, 0.2
"""A gap is false if it puts the work this far past a cap that was kept, in so many frames."""


class Misses(msgspec.Struct, frozen=True):
    """Single frames against their cap; blocks, where the log does not show single frames."""

    block: Indices
    frame_ms: Floats
    busiest_ms: Floats
    least_ms: Floats
    """The work that each must have had to miss its cap; 0 where it kept to it."""

    @classmethod
    def find(
        cls, pool: Pool, threads: list[str], limiter: Limiter | None, clear: float = ABOVE_CAP
    ) -> "Misses":
        """A single frame has missed from `clear` times its cap. With no cap, every block has."""
        times, block, margin = pool.blocks.ms, np.arange(len(pool.capture)), ABOVE_CAP**2
        if limiter and pool.per_frame and not any(map(pool.is_smoothed, [pool.time, *threads])):
            times, block = pool.gameplay.columns, pool.gameplay.row
            # An unsteady limiter overshoots as far as it undershoots.
            shortest = quantile(
                np.fmin(times[pool.time] / limiter.cap_ms[block].clip(1e-9), 1), 0.01
            )
            margin = max(clear, 2 - shortest)
        least_ms = frame_ms = times[pool.time]
        if limiter:
            least_ms = _least_work_ms(frame_ms, limiter.cap, margin * limiter.cap_ms[block])
        return cls(block, frame_ms, np.fmax.reduce([times[name] for name in threads]), least_ms)

    @property
    def unexplained(self) -> Flags:
        """Those that missed the cap while every logged thread was well short of that."""
        return self.busiest_ms < (1 - MOST_GAP) * self.least_ms

    @property
    def gap_ms(self) -> float:
        """What the other frames that missed it took beyond their slowest thread."""
        shown = (self.least_ms > 0) & ~self.unexplained & np.isfinite(self.busiest_ms)
        enough = shown.mean() > FEW_MISSED / 5
        return max(median((self.least_ms - self.busiest_ms)[shown]), 0) if enough else 0.0


def _least_work_ms(frame_ms: Floats, cap: Cap, missed_from_ms: Floats) -> Floats:
    """The work that each time must have had to miss its cap; 0 where it kept to it."""
    if not cap.stepped:
        return frame_ms * (frame_ms > missed_from_ms)
    # A game may be locked to every second refresh, so only frames beyond the shortest have missed.
    refreshes = np.round(frame_ms / cap.ms)
    return (refreshes - 1) * cap.ms * (refreshes > quantile(refreshes, 0.02))


def find_unlogged_work(
    pool: Pool, threads: list[str], gap_ms: float, limiter: Limiter | None
) -> Finding | None:
    """Says so where the slowest logged thread plus a constant gap is not the frame.

    A thread that was not logged may take over in the heavy scenes alone. Under a cap those are the
    only ones that show a gap, which the frames that kept to the cap then contradict.
    """
    seen = Misses.find(pool, threads, limiter, _CLEAR)
    work_ms, beyond_ms = seen.busiest_ms + gap_ms, gap_ms
    kept = (seen.least_ms == 0) & (seen.busiest_ms < seen.frame_ms)
    if (kept & (work_ms > _CLEAR * seen.frame_ms)).mean() < _OFTEN:
        excess = np.nan_to_num((seen.least_ms - work_ms) / seen.frame_ms.clip(1e-9)).clip(0, 1)
        moving = [name for name, kind in pool.kinds.items() if kind.moves]
        if not moving or (excess > STEADY_GAP).mean() < _HEAVIEST / 2:
            return None
        # The excess is tested where the counts predict most of it, so that one stall is no cause.
        counts = shortlist_counts(excess, [pool.blocks.counts[n][seen.block] for n in moving])
        design = np.column_stack([np.ones(len(excess)), *counts])
        load = design @ solve(design, excess).coefs
        heavy = load >= quantile(load, 1 - _HEAVIEST)
        if median(excess[heavy]) <= STEADY_GAP:
            return None
        beyond_ms = median((seen.least_ms - seen.busiest_ms)[heavy & (excess > 0)])
    message = (
        f"In some scenes {pool.time} takes {duration(beyond_ms)} longer than the slowest logged "
        f"thread, and in others it does not. So work that was not logged decides those, and "
        f"{pool.time} itself is judged too. Log the time of the GPU and of every busy thread."
    )
    return Finding("unexplained", message, channel=pool.time)


def check_waits(
    pool: Pool, threads: list[str], others: list[str], limiter: Limiter, findings: list[Finding]
) -> Limiter:
    """Say where the time beyond the logged threads may be work, and mark a cap that hides it."""
    misses, frame_ms = Misses.find(pool, others, limiter), pool.blocks.ms[pool.time]
    missed = (misses.least_ms > 0) & np.isfinite(misses.busiest_ms)
    if threads == [pool.time] and missed.mean() > FEW_MISSED:
        message = (
            f"{missed.mean():.0%} of the frames missed the cap and took "
            f"{duration(median(misses.frame_ms[missed]))}, while the slowest logged thread took "
            f"{duration(median(misses.busiest_ms[missed]))}. The rest is not waiting, so the "
            f"frame is judged on {pool.time} itself. Log the time of the GPU and of every busy "
            "thread."
        )
        findings.append(Finding("unexplained", message, channel=pool.time))
    lacks = [side.value for side in Processor if not list_times_of(pool, side, threads)]
    # Spells above the cap show the whole frame's work, which single slow frames do not.
    spells = _least_work_ms(frame_ms, limiter.cap, ABOVE_CAP**2 * limiter.cap_ms) > 0
    if pool.time in threads or spells.mean() > FEW_MISSED or not lacks:
        return limiter
    message = (
        f"No {' or '.join(lacks)} time was logged, so the frame's work is only known to lie "
        f"between the slowest logged thread and the capped {duration(median(frame_ms))}. Log that "
        "time too, or record without the cap. If there is no other work, as on a server, name the "
        "time of the work with --time."
    )
    findings.append(Finding("unexplained", message, channel=pool.time))
    return replace(limiter, cap=replace(limiter.cap, hides_work=True))


def list_times_of(pool: Pool, processor: Processor, among: list[str]) -> list[str]:
    """Those of some channels that any capture knows to be this processor's."""
    own = {n for c in pool.captures for n, p in c.header.processors.items() if p is processor}
    return [name for name in among if same(name, own)]
