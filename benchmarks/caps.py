"""Simulated captures with a frame cap that is hard to find, or with a floor that is no cap."""

import numpy as np
import pandas as pd

import framecost
from benchmarks.simulate import TROUBLED, Play, make_game, simulate

CAP_MS = 1000 / 60
_PLAY = TROUBLED | {"drift": 0.02, "switches": 0.04}
CAPPED = (
    "4% of frames at 60 fps",
    "8% of frames at 53 fps",
    "60 fps, then 30 fps",
    "60 fps and 30 fps in two captures",
    "60 fps, then no cap",
    "60 fps, noisy limiter",
    "60 fps, clock in whole ms",
    "60 fps, smoothed",
    "60 fps, FPS counter held for 30 frames",
    "table that leaves 60 fps",
)
UNCAPPED = (
    "steady at 60 fps",
    "job batches",
    "rounded up to whole ms",
    "pause menu",
    "table with a flat foot",
)


def cap_case(sort, seed):
    """Captures, their true costs (none for a curve) and their caps in ms, lowest first."""
    rng = np.random.default_rng([seed, 10])
    if sort.startswith("table"):
        return _table(sort in CAPPED, rng)
    calm = sort in UNCAPPED
    game = make_game(seed, 40 if sort == "steady at 60 fps" else 1 + seed % 4)
    play = Play(together=0, noise=0.02) if calm else Play(**_PLAY)
    capture = simulate(game, play, seed)
    cap_ms = 1000 / 53 if "53" in sort else CAP_MS
    share = {"4%": 0.04, "8%": 0.08}.get(sort[:2], 0.5)
    scale = cap_ms / capture["ms"].quantile(share)
    work, costs = scale * capture["ms"], {kind: scale * ms for kind, ms in game.costs.items()}
    if calm:
        return [_uncapped(sort, capture.assign(ms=work), scale * game.work(capture), rng)], {}, []
    later = capture["frame"] >= play.frames * rng.uniform(0.4, 0.6)
    caps = cap_ms * np.where(later, 2 if "30 fps" in sort else "no cap" not in sort, 1)
    jitter = 0.025 if "noisy" in sort else 0.003
    ms = np.maximum(work, caps * rng.normal(1, jitter, play.frames))
    if "whole ms" in sort:
        ms = np.diff(ms.cumsum().round(), prepend=0)
    if "smoothed" in sort:
        ms = ms.ewm(alpha=0.1).mean()
    if "held" in sort:
        second = capture["frame"] // 30
        ms = 1000 / (1000 / ms.groupby(second).transform("mean")).round().shift(30).bfill()
    capture = capture.assign(ms=ms)
    captures = [capture[~later], capture[later]] if "two captures" in sort else [capture]
    return captures, costs, sorted(set(caps.tolist()) - {0})


def _uncapped(sort, capture, steady_ms, rng):
    if sort == "job batches":
        batch_ms = rng.uniform(2, 4)
        capture["ms"] *= (2 + batch_ms * np.ceil(steady_ms / batch_ms)) / steady_ms
    if sort == "rounded up to whole ms":
        capture["ms"] = np.ceil(capture["ms"] * rng.uniform(0.06, 0.3))
    if sort == "pause menu":
        for start in rng.integers(100, len(capture) - 300, 4):
            paused = capture.index[start : start + 250]
            capture.loc[paused, capture.columns[1:-1]] = capture.iloc[start, 1:-1].to_numpy(int)
            capture.loc[paused, "ms"] = rng.normal(5, 0.02, len(paused))
    return capture


def _table(capped, rng):
    sprites = 5 * 2 ** np.arange(10)
    work = rng.uniform(1, 8) + rng.uniform(100, 500) * (sprites / 2560) ** rng.uniform(1.2, 2)
    ms = np.maximum(work * rng.normal(1, 0.01, len(work)), CAP_MS * capped)
    return [pd.DataFrame({"sprites": sprites, "ms": ms})], {}, [CAP_MS] * capped


def score_caps(sort, seed):
    """Whether just the true caps were found, and what became of the costs."""
    captures, costs, caps = cap_case(sort, seed)
    channel = framecost.fit(captures).frame
    found = [channel.cap.ms, *channel.cap.others_ms] if channel.cap else []
    scores = {"caps right": len(found) == len(caps) and np.allclose(found, caps, rtol=0.02)}
    if pairs := [(channel.costs[kind], ms) for kind, ms in costs.items()]:
        scores["unknown"] = np.mean([cost.ms is None for cost, _ in pairs])
        scores["wrong"] = np.mean(
            [c.low is not None and not c.low <= t <= c.high for c, t in pairs]
        )
    return scores
