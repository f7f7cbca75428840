"""Seeded, simulated captures whose true costs are known."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.signal import lfilter


@dataclass(frozen=True)
class Game:
    """A build: what each kind costs, and how many there usually are."""

    costs: dict[str, float]
    typical: dict[str, float]
    overhead: float
    bends: dict[str, Callable] = field(default_factory=dict)
    """For a curved kind, its work in units of its linear cost, as a function of the count."""

    def work(self, counts):
        """The true steady frame time at these counts."""
        return self.overhead + sum(
            cost * self.bends.get(name, np.asarray)(np.asarray(counts[name], float))
            for name, cost in self.costs.items()
        )


@dataclass(frozen=True)
class Play:
    """How a run goes, and what disturbs its times. Shares are of the frame time."""

    frames: int = 6000
    motion: str = "steps"
    """steps, ramps (counts move a little on most frames), shuffled or constant."""
    hold: int = 40
    together: float = 0.7
    """The share of the counts' variance that they have in common."""
    noise: float = 0.03
    drift: float = 0.0
    drift_frames: int = 600
    switches: float = 0.0
    additive: bool = False
    run_spread: float = 0.0
    hitch_rate: float = 0.0
    spawn: float = 0.0
    """What creating an entity costs, in frames of its upkeep. Freeing costs a third of that."""
    warm_up: int = 0
    cap_ms: float | None = None
    limiter: str = "floor"
    """floor, noisy, catch-up or vsync."""
    physics_hz: float | None = None
    """The first kind then works only on the frames that have a tick."""
    lag: int = 0


TROUBLED = {"drift": 0.04, "switches": 0.08, "hitch_rate": 0.01, "spawn": 8.0, "warm_up": 30}


def make_game(seed, kinds=4, frame_ms=10.0):
    """A build whose kinds each take a like share of a typical frame."""
    rng = np.random.default_rng([seed, 1])
    names = [f"kind{chr(97 + i // 26)}{chr(97 + i % 26)}" for i in range(kinds)]
    typical = np.round(10 ** rng.uniform(1.5, 3.4, kinds))
    shares = rng.uniform(0.6, 1.4, kinds)
    overhead = frame_ms * rng.uniform(0.08, 0.3)
    costs = shares / shares.sum() * (frame_ms - overhead) / typical
    return Game(
        dict(zip(names, costs, strict=True)), dict(zip(names, typical, strict=True)), overhead
    )


def wander(rng, length, memory, columns=1):
    """Autoregressive noise of unit variance that forgets in about `memory` steps."""
    keep = np.exp(-1 / memory)
    shocks = rng.normal(size=(length, columns)) * np.sqrt(1 - keep**2)
    shocks[0] = rng.normal(size=columns)
    return lfilter([1], [1, -keep], shocks, axis=0)


def make_counts(game, play, rng):
    """The counts on each frame."""
    kinds = len(game.costs)
    holds = rng.integers(play.hold // 2, play.hold * 3 // 2 + 1, 2 * play.frames // play.hold + 2)
    visits = len(holds)
    if play.motion == "shuffled":
        levels = rng.uniform(0.1, 1.9, (visits, kinds))
    else:
        own = wander(rng, visits, 20, kinds) * np.sqrt(1 - play.together)
        phase = 2 * np.pi * (np.arange(visits) / rng.uniform(20, 50) + rng.random())
        common = (np.sin(phase)[:, None] + 0.7 * wander(rng, visits, 20)) * np.sqrt(play.together)
        levels = np.exp(0.4 * (own + common) - 0.08)
    if play.motion == "constant":
        levels = np.ones_like(levels)
    if play.motion == "ramps":
        at = np.arange(play.frames)
        per_frame = np.column_stack([np.interp(at, np.cumsum(holds), c) for c in levels.T])
        per_frame *= 1 + 0.02 * wander(rng, play.frames, 30, kinds)
    else:
        per_frame = np.repeat(levels, holds, axis=0)[: play.frames]
    counts = np.round(per_frame * list(game.typical.values())).astype(int)
    return pd.DataFrame(counts, columns=list(game.costs))


def disturbance(play, rng):
    """The share by which the machine is off its usual speed on each frame, and white noise."""
    slow = play.drift * wander(rng, play.frames, play.drift_frames)[:, 0]
    flips = np.cumsum(rng.random(play.frames) < 1 / play.drift_frames) + rng.integers(2)
    return slow + play.switches * (flips % 2 - 0.5) + play.noise * rng.normal(size=play.frames)


def simulate(game, play, seed, counts=None):
    """A capture as a DataFrame with `frame`, the counts and `ms`."""
    rng = np.random.default_rng([seed, 2])
    counts = make_counts(game, play, rng) if counts is None else counts.copy()
    work = game.work(counts)
    usual = game.work(game.typical)
    if play.physics_hz:
        first = next(iter(game.costs))
        work = _ticked(work, game.costs[first] * counts[first].to_numpy(), 1000 / play.physics_hz)
    ms = work + disturbance(play, rng) * (usual if play.additive else work)
    ms = np.maximum(ms, 0.05 * work) * (1 + play.run_spread * rng.normal())
    change = counts.diff().fillna(0).to_numpy()
    spawned = np.where(change > 0, change, -change / 3) @ list(game.costs.values())
    ms += play.spawn * spawned * rng.lognormal(-0.02, 0.2, play.frames)
    ms += (rng.random(play.frames) < play.hitch_rate) * usual * rng.lognormal(0.3, 0.6, play.frames)
    if play.warm_up:
        ms *= 1 + 2 * np.exp(-4 * np.arange(play.frames) / play.warm_up)
    if play.cap_ms:
        ms = _limited(ms, play, rng)
    ms = np.concatenate([ms[: play.lag], ms[: play.frames - play.lag]])
    counts.insert(0, "frame", np.arange(play.frames))
    return counts.assign(ms=np.round(ms, 4))


def _ticked(work, ticking, period_ms):
    """The same mean work, with the ticking kind's share gathered on the frames that tick."""
    per_frame = np.minimum(work.mean() / period_ms, 1)
    ticks = np.diff(np.floor(np.arange(len(work) + 1) * per_frame))
    return work - ticking + ticking * ticks / per_frame


def _limited(ms, play, rng):
    cap = play.cap_ms
    if play.limiter == "vsync":
        return np.ceil(ms / cap) * cap + rng.normal(0, 0.004 * cap, len(ms))
    if play.limiter == "catch-up":
        shown, owed = np.empty_like(ms), 0.0
        for i, work in enumerate(ms):
            shown[i] = max(work, cap - owed)
            owed = min(owed + shown[i] - cap, cap)
        return shown
    jitter = 0.025 if play.limiter == "noisy" else 0.001
    return np.maximum(ms, cap * (1 + jitter * rng.normal(size=len(ms))))
