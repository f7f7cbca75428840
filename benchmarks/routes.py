"""Simulated plays that differ in their maps, menus, spawning and hitches."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import framecost

FRAMES = 6000
COSTS = {"enemies": 0.02, "projectiles": 0.003, "props": 0.001}
OVERHEAD_MS = 3.0
_RANGES = {"enemies": (20, 300), "projectiles": (0, 800), "props": (100, 1500)}
HEAVIER = {"ramps": True, "cave": 0.3, "cave_ratio": 1, "cave_ms": 3}
CROWDED = HEAVIER | {"cave_props": 3000, "named": False}
UNCHANGED = {
    "a heavier map under a cap": (HEAVIER | {"cap_ms": 8},) * 2,
    "a heavier map with more props, and no column for it": (CROWDED,) * 2,
    "a machine that throttles": ({"ramps": True, "throttle": 1.5},) * 2,
    "a loading screen": ({"loading": 60},) * 2,
    "more time in a map where enemies cost double": ({"cave": 0.25}, {"cave": 0.75}),
    "a longer menu at 60 fps": ({"menu": 200}, {"menu": 1200}),
    "more pauses at 30 fps": ({"pauses": 2}, {"pauses": 6}),
    "more waves of a kind that is dear to spawn": (
        {"spawn_ms": 0.3, "hold": 60},
        {"spawn_ms": 0.3, "hold": 20},
    ),
}
CHANGED = {
    "enemies 1.8 times as dear in one map": (
        {"cave": 0.3, "cave_ratio": 1},
        {"cave": 0.3, "cave_ratio": 1.8},
    ),
    "one kind ten times as dear to spawn": ({"spawn_ms": 0.02}, {"spawn_ms": 0.2}),
    "hitches twice as long": ({}, {"hitch_ms": 30}),
    "hitches of eight frames, not one": ({"ramps": True}, {"ramps": True, "hitch_frames": 8}),
}


@dataclass(frozen=True)
class Route:
    """How a play goes."""

    ramps: bool = False
    """The counts change on most frames."""
    hold: int = 25
    cave: float = 0
    """The share of the play in a second map, at its end."""
    cave_ratio: float = 2
    """Of an enemy's cost there."""
    cave_ms: float = 0
    cave_props: int = 0
    named: bool = True
    """A column says which map it is."""
    menu: int = 0
    """Frames with no entities, as are those of `loading`."""
    loading: int = 0
    pauses: int = 0
    spawn_ms: float = 0
    hitch_ms: float = 15
    hitch_frames: int = 1
    throttle: float = 1
    """How much slower the last third is."""
    cap_ms: float = 0


def _walk(rng, low, high, hold):
    """A count that steps at moments of its own, between two bounds."""
    moves = rng.normal(0, 0.12, FRAMES) * (rng.random(FRAMES) < 1 / hold)
    share = np.abs((rng.random() + moves.cumsum() + 1) % 2 - 1)
    return np.round(low + share * (high - low))


def _insert(table, at, ms, **counts):
    still = table.iloc[[at] * len(ms)].assign(ms=ms, **counts)
    return pd.concat([table[:at], still, table[at:]], ignore_index=True)


def simulate_route(seed, **how):
    """A play of `Route(**how)`, with 24 hitches."""
    route, rng = Route(**how), np.random.default_rng(seed)
    table = pd.DataFrame({kind: _walk(rng, *ends, route.hold) for kind, ends in _RANGES.items()})
    if route.ramps:
        table = table.rolling(200, 1).mean().round()
    in_cave = np.arange(FRAMES) >= (1 - route.cave) * FRAMES
    table["props"] += route.cave_props * in_cave
    enemies = table["enemies"].to_numpy()
    ms = OVERHEAD_MS + table.to_numpy() @ list(COSTS.values())
    ms += in_cave * ((route.cave_ratio - 1) * COSTS["enemies"] * enemies + route.cave_ms)
    ms += route.spawn_ms * np.diff(enemies, prepend=enemies[0]).clip(0)
    ms *= rng.lognormal(rng.normal(0, 0.012), 0.035, FRAMES)
    ms[-FRAMES // 3 :] *= route.throttle
    moments = rng.choice(np.arange(200, FRAMES - 100, 70), 24, replace=False)
    for at in moments + rng.integers(20, size=24):
        ms[at : at + route.hitch_frames] += route.hitch_ms * rng.lognormal(0, 0.3)
    table["ms"] = np.maximum(ms, route.cap_ms * rng.normal(1, 0.003, FRAMES))
    if route.cave and route.named:
        table["map"] = np.where(in_cave, "cave", "field")
    for at in np.linspace(FRAMES, 0, route.pauses + 2, dtype=int)[1:-1]:
        table = _insert(table, at, rng.normal(1000 / 30, 0.05, rng.integers(50, 150)))
    empty = dict.fromkeys(COSTS, 0)
    table = _insert(table, FRAMES // 2, rng.uniform(30, 200, route.loading), **empty)
    table = _insert(table, FRAMES // 3, rng.normal(1000 / 60, 0.05, route.menu), **empty)
    return table.rename_axis("frame").reset_index()


def score_pair(before, after, seed):
    """The verdict, and how far off the new run's costs are in its first map."""
    each = enumerate((before, after))
    base, new = (framecost.fit(simulate_route([seed, side], **how)) for side, how in each)
    costs = {kind: new.frame.costs[kind].ms or 0 for kind in COSTS}
    for segment in (s for s in new.frame.results.runs.segments if s.name == "map=field"):
        costs |= {kind: costs[kind] + more.ms for kind, more in segment.costs.items()}
    verdict = framecost.compare(base, new).verdict
    return {name: verdict == name for name in ("regressed", "unsure", "pass")} | {
        "error": np.mean([abs(costs[kind] / ms - 1) for kind, ms in COSTS.items()])
    }
