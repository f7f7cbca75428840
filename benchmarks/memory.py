"""Memory costs, leaks and counts that are part of another, on simulated and recorded play."""

import numpy as np
import pandas as pd

import framecost
from benchmarks.accuracy import recorded_models
from benchmarks.simulate import TROUBLED, Play, make_counts, make_game, simulate, wander

BASE_MB = 300.0
HEAPS = (
    "exact",
    "noisy",
    "garbage",
    "freed at collections",
    "pools",
    "pools that double",
    "chunks of 4 MB",
    "loading steps",
    "wandering",
    "a cache that fills",
    "read every 60 frames",
    "streamed in slowly",
    "kept for a while",
)
PARTS = ("named", "unnamed, reaches its total", "unnamed", "three LODs of the visible")
NO_PARTS = {"correlated": 0.7, "closely correlated": 0.9, "all but the same": 0.98}


def _play(seed, kinds=None, **how):
    rng = np.random.default_rng([seed, 7])
    game = make_game(seed, kinds or int(rng.choice([1, 2, 4, 8])))
    varied = {"motion": str(rng.choice(["steps", "ramps"])), "hold": int(rng.integers(20, 80))}
    play = Play(**TROUBLED | varied | how)
    return rng, game, play, make_counts(game, play, rng)


def simulate_heap(sort, counts, costs_mb, rng):
    """The memory in use on each frame, in MB."""
    frames, counts = np.arange(len(counts)), counts.to_numpy(float)
    period = int(rng.integers(60, 600))
    if sort == "kept for a while":
        counts = pd.DataFrame(counts).rolling(period, 1).max().to_numpy()
    if sort == "pools":
        counts = np.maximum.accumulate(counts)
    if sort == "pools that double":
        # Each holds between one and two slots for an entity: 1 / ln 2 on average.
        counts = 2 ** np.ceil(np.log2(np.maximum.accumulate(counts))) * np.log(2)
    if sort == "freed at collections":
        freed = np.cumsum(np.maximum(-np.diff(counts, axis=0, prepend=counts[:1]), 0), axis=0)
        counts = counts + freed - freed[frames // period * period]
    mb = BASE_MB + counts @ costs_mb
    if sort in ("garbage", "freed at collections"):
        mb += rng.uniform(5, 60) * (frames % period) / period
    if sort == "loading steps":
        mb += np.cumsum((rng.random(len(mb)) < 5 / len(mb)) * rng.normal(5, 20, len(mb)))
    if sort == "wandering":
        mb += 8 * wander(rng, len(mb), 1500)[:, 0]
    if sort == "a cache that fills":
        mb += 50 * -np.expm1(-frames / rng.uniform(200, 2000))
    if sort == "streamed in slowly":
        mb = np.convolve(np.append(np.full(19, mb[0]), mb), np.full(20, 0.05), "valid")
    mb += (sort != "exact") * rng.normal(0, 2 if sort == "noisy" else 0.05, len(mb))
    if sort == "read every 60 frames":
        mb = mb[frames // 60 * 60]
    return np.ceil(mb / 4) * 4 if sort == "chunks of 4 MB" else mb.round(3)


def _has_leak(model, *, memory):
    return any(f.code == "leak" and bool(f.names) == memory for f in model.findings)


def score_heap(sort, seed):
    """The costs of a heap that holds, and whether the same heap is seen to leak 10% in the run."""
    rng, game, play, counts = _play(seed)
    typical = np.array(list(game.typical.values()))
    costs_mb = rng.uniform(0.5, 1.5, len(typical)) * 150 / len(typical) / typical
    mb = simulate_heap(sort, counts, costs_mb, rng)
    capture = simulate(game, play, seed, counts)
    model = framecost.fit(capture.assign(heap_mb=mb))
    found = [model.memory["heap_mb"].costs[kind] for kind in game.costs]
    value, low, high = np.array([[c.value, c.low, c.high] for c in found], float).T / costs_mb
    told = np.isfinite(value)
    leaked = np.linspace(0, 0.1 * mb.mean(), len(mb))
    if sort == "read every 60 frames":
        leaked = leaked[np.arange(len(mb)) // 60 * 60]
    leaking = framecost.fit(capture.assign(heap_mb=mb + leaked))
    return {
        "error": np.abs(value[told] - 1).mean() if told.any() else np.nan,
        "half-width": np.median(high[told] - low[told]) / 2 if told.any() else np.nan,
        "covered": ((low <= 1) & (high >= 1))[told].mean() if told.any() else np.nan,
        "unknown": 1 - told.mean(),
        "false leak": _has_leak(model, memory=True),
        "leak found": _has_leak(leaking, memory=True),
    }


def score_slowing(growth, machine, seed):
    """Whether a frame that gains this share of itself over the run is called a possible leak."""
    calm = {} if machine == "troubled" else {"drift": 0.01, "switches": 0.0}
    _, game, play, counts = _play(seed, **calm)
    capture = simulate(game, play, seed, counts)
    capture["ms"] += np.linspace(0, growth * capture["ms"].median(), len(capture))
    return {"reported": _has_leak(framecost.fit(capture), memory=False)}


def score_recorded(folder, number):
    return {"reported": _has_leak(recorded_models(folder)[number], memory=False)}


def simulate_parts(sort, total, rng):
    """Columns that are parts of `npcs`, and the total that each should be given."""
    level = rng.uniform(0.3, 0.6) if sort != "unnamed, reaches its total" else 0.75
    turns = wander(rng, len(total), rng.uniform(100, 600), 3)
    visible = np.round(total * (level + 0.15 * turns[:, 0]).clip(0.05, 1))
    if sort != "three LODs of the visible":
        name = "npcs_visible" if sort == "named" else "crowd"
        return {name: visible}, {name: "npcs"}
    near, middle = (np.floor(visible * (0.3 + 0.08 * turns[:, at]).clip(0, 0.5)) for at in (1, 2))
    lods = {"npcs_lod0": near, "npcs_lod1": middle, "npcs_lod2": visible - near - middle}
    return {"visible": visible, **lods}, {"visible": "npcs"} | dict.fromkeys(lods, "visible")


def score_parts(sort, seed):
    """Whether the parts are found, and how far the most that fit is from the truth."""
    rng, game, play, counts = _play(seed, 3)
    first = next(iter(game.costs))
    parts, wanted = simulate_parts(sort, counts[first].to_numpy(), rng)
    capture = simulate(game, play, seed, counts).rename(columns={first: "npcs"}).assign(**parts)
    drawn = next(iter(parts.values()))
    capture["ms"] += 3 * game.costs[first] * drawn
    model = framecost.fit(capture)
    others = {kind: n for kind, n in game.typical.items() if kind != first}
    most = 2 * game.typical[first]
    each_ms = 3 * game.costs[first] * drawn.mean() / counts[first].mean()
    budget_ms = float(game.work(others | {first: most})) + most * each_ms
    scene = others | {"npcs": game.typical[first]}
    found = framecost.budget(model, scene, ms=budget_ms, percentile="mean").max_counts["npcs"].count
    totals = {part: share.of for part, share in model.shares.items()}
    return {
        "found": wanted.items() <= totals.items(),
        "false part": bool(totals.items() - wanted.items()),
        "error of the most that fit": abs(found / most - 1) if found else np.nan,
    }


def score_no_parts(sort, seed):
    """Whether any of eight kinds that only follow the same action is taken for a part."""
    _, game, play, counts = _play(seed, 8, together=NO_PARTS[sort])
    return {"false part": bool(framecost.fit(simulate(game, play, seed, counts)).shares)}
