"""Whether budgets and the gate see slow frames whose rate or size grows with a count."""

from dataclasses import replace

import numpy as np

import framecost
from benchmarks.gate import SORTS
from benchmarks.simulate import Play, make_counts, make_game, simulate
from framecost.budgets.percentiles import judged_frame

KIND = "kindaa"


def _attacks(frames, rng):
    return np.repeat(rng.random(frames // 20 + 1), 20)[:frames]


# The kind to blame, and the ms that each frame takes more. `n` is the count of `KIND` over its
# typical one, `boss` is 0 or 1, and `u` is uniform.
WAYS = {
    "none": (None, lambda n, boss, u: 0 * u),
    "5% of all frames": (None, lambda n, boss, u: 8 * (u < 0.05)),
    "a boss, on 10% of its frames": ("boss", lambda n, boss, u: 14 * boss * (u < 0.1)),
    "a boss, a little on 30%": ("boss", lambda n, boss, u: 4 * boss * (u < 0.3)),
    "a boss, in attacks of 20 frames": ("boss", lambda n, boss, u: 10 * boss * (u < 0.2)),
    "a boss, beside physics at 30 Hz": ("boss", lambda n, boss, u: 14 * boss * (u < 0.1)),
    "a boss, under a cap": ("boss", lambda n, boss, u: 14 * boss * (u < 0.1)),
    "rate grows with a count": (KIND, lambda n, boss, u: 10 * (u < 0.05 * n**2)),
    "size grows with a count": (KIND, lambda n, boss, u: 6 * n**2 * (u < 0.08)),
    "only above a count": (KIND, lambda n, boss, u: 10 * (n > 1.2) * (u < 0.15)),
}


def make_run(way, seed, run, *, spiky=True, scene=None):
    """A play with a boss in an eighth of it; or, with no cap, one that stays at a scene."""
    game, rng = make_game(seed), np.random.default_rng([seed, run, 20])
    play = Play(**SORTS["calm machine"], physics_hz=30 if "physics" in way else None)
    play = replace(play, run_spread=0, warm_up=0, frames=30_000) if scene else play
    counts = make_counts(game, play, rng)
    boss = (np.arange(play.frames) - rng.integers(500, 5000)) // 750 == 0
    counts = counts.assign(boss=boss.astype(int)).assign(**scene or {})
    frames = simulate(game, play, 3 * seed + run, counts[list(game.costs)])
    uniform = _attacks(play.frames, rng) if "attacks" in way else rng.random(play.frames)
    extra = WAYS[way][1](counts[KIND] / game.typical[KIND], counts["boss"], uniform)
    ms = frames["ms"] + 1.5 * counts["boss"] + spiky * extra
    if "cap" in way and not scene:
        ms = np.maximum(ms, 1000 / 120 + rng.normal(0, 0.01, play.frames))
    return frames.assign(boss=counts["boss"], ms=ms.round(4))


def score_way(way, seed):
    """A budget for a scene that has many such frames, and the gate on pairs of runs."""
    model, kind = framecost.fit(run := make_run(way, seed, 0)), WAYS[way][0]
    heavy = run["boss"] == 1 if kind == "boss" else run[KIND] >= run[KIND].quantile(0.85)
    scene = {name: round(run[name][heavy].mean()) for name in model.counts}
    promise = judged_frame(model, scene, 95).first()
    frames = make_run(way, seed, 3, scene=scene)["ms"]
    named = {
        k for cause in model.hitches if not (cause.change or cause.period) for k in cause.kinds
    }
    same = framecost.compare(model, make_run(way, seed, 1)).verdict
    scores = {
        "p95 error": abs((promise.ms or np.nan) / frames.quantile(0.95) - 1),
        "wrongly fits": (frames > (promise.high or np.inf)).mean() > 0.07,
        "another named": bool(named - {kind}),
        "false alarms": same == "regressed",
        "passes": same == "pass",
    }
    if kind:
        added = framecost.compare(make_run(way, seed, 2, spiky=False), model).verdict
        scores |= {"named": kind in named, "new: fails": added == "regressed"}
        scores["new: passes"] = added == "pass"
    return scores
