"""Simulated plays that differ in their maps, menus, spawning and hitches."""

import numpy as np
import pandas as pd

import framecost

FRAMES = 6000
COSTS = {"enemies": 0.02, "projectiles": 0.003, "props": 0.001}
OVERHEAD_MS = 3.0
_RANGES = {"enemies": (20, 300), "projectiles": (0, 800), "props": (100, 1500)}
UNCHANGED = {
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
    "hitches of three frames, not one": ({}, {"hitch_frames": 3}),
}


def _walk(rng, low, high, hold):
    """A count that steps at moments of its own, between two bounds."""
    moves = rng.normal(0, 0.12, FRAMES) * (rng.random(FRAMES) < 1 / hold)
    share = np.abs((rng.random() + moves.cumsum() + 1) % 2 - 1)
    return np.round(low + share * (high - low))


def _insert(table, at, frames, ms, rng, **counts):
    still = table.iloc[[at] * frames].assign(ms=rng.normal(ms, 0.05, frames), **counts)
    return pd.concat([table[:at], still, table[at:]], ignore_index=True)


def simulate_route(
    seed, cave=0, cave_ratio=2, menu=0, pauses=0, spawn_ms=0, hold=25, hitch_ms=15, hitch_frames=1
):
    """`cave` is the share of the play in a second map, and `menu` the frames with no entities."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({kind: _walk(rng, *ends, hold) for kind, ends in _RANGES.items()})
    in_cave, enemies = np.arange(FRAMES) >= (1 - cave) * FRAMES, table["enemies"].to_numpy()
    ms = OVERHEAD_MS + table.to_numpy() @ list(COSTS.values())
    ms += in_cave * (cave_ratio - 1) * COSTS["enemies"] * enemies
    ms += spawn_ms * np.diff(enemies, prepend=enemies[0]).clip(0)
    ms *= rng.lognormal(rng.normal(0, 0.012), 0.035, FRAMES)
    for at in rng.choice(np.arange(200, FRAMES - 50, 50), 24, replace=False) + rng.integers(
        20, size=24
    ):
        ms[at : at + hitch_frames] += hitch_ms * rng.lognormal(0, 0.3)
    table = table.assign(ms=ms, **({"map": np.where(in_cave, "cave", "field")} if cave else {}))
    for at in np.linspace(FRAMES, 0, pauses + 2, dtype=int)[1:-1]:
        table = _insert(table, at, rng.integers(50, 150), 1000 / 30, rng)
    table = _insert(table, FRAMES // 3, menu, 1000 / 60, rng, **dict.fromkeys(COSTS, 0))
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
