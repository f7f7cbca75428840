"""Measures what each asset really costs, by switching it on and off, without framecost."""

import random
import sys
import time
from statistics import median

import numpy as np
from level import Level
from scipy.stats import mstats

# The thread's CPU time leaves out waiting for a core, but Windows counts it in steps of 15.6 ms.
clock_ns = time.perf_counter_ns if sys.platform == "win32" else time.thread_time_ns
# As many as the largest cluster in play: many more would keep the caches unduly warm.
COPIES = 8
TIMED_FRAMES = 2
TRIMMED = (0.2, 0.2)


def measure_costs(level: Level, rounds: int) -> dict[str, tuple[float, float]]:
    """Each asset's cost and standard error in ms, as a trimmed mean over shuffled rounds.

    The asset is added to a stretch of the level, in new places each round. Its time is taken as
    a share of that stretch's, just before and after, which cancels changes in the machine's speed.
    """
    next(level.walk(0))
    # One of each loaded asset stirs the caches as play does, with a fraction of its noise.
    level.set_counts({name: min(count, 1) for name, count in level.counts.items()})
    dice = random.Random(0)
    shares: dict[str, list[float]] = {name: [] for name in level.assets}
    off_ms = [time_frames(level)]
    for _ in range(rounds):
        for name in dice.sample(list(shares), len(shares)):
            usual = level.counts[name]
            level.set_counts({name: usual + COPIES})
            on_ms = time_frames(level)
            level.set_counts({name: usual})
            off_ms.append(time_frames(level))
            shares[name].append(on_ms / np.mean(off_ms[-2:]) - 1)
    costs_ms = np.array(list(shares.values())) * median(off_ms) / COPIES
    return {
        name: (mstats.trimmed_mean(ms, TRIMMED), mstats.trimmed_stde(ms, TRIMMED))
        for name, ms in zip(shares, costs_ms, strict=True)
    }


def time_frames(level: Level) -> float:
    """The mean time of a few frames, after the one that pays for the switch."""
    level.run_frame()
    began_ns = clock_ns()
    for _ in range(TIMED_FRAMES):
        level.run_frame()
    return (clock_ns() - began_ns) / 1e6 / TIMED_FRAMES
