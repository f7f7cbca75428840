"""Whether the gate sleeps through a slower build, whichever way the time was added."""

from dataclasses import replace

import numpy as np

import framecost
from benchmarks.gate import SORTS, dearer, played
from benchmarks.simulate import Game, Play, make_game, wander
from benchmarks.timers import TIMERS

RISE = 0.15
# Where the added time goes: a weight for each frame of a run. None is for a run of the same build.
WAYS = {
    "nothing added": None,
    "nothing added, three maps": None,
    "nothing added, two threads": None,
    "steady, in everything": lambda run, at, rng: run["ms"],
    "steady, in the overhead": lambda run, at, rng: at >= 0,
    "steady, in one kind": lambda run, at, rng: run["kindaa"],
    "past a count of one kind": lambda run, at, rng: run["kindaa"] >= run["kindaa"].quantile(0.85),
    "every 6 frames": lambda run, at, rng: at % 6 == 0,
    "every 30 frames, for one kind": lambda run, at, rng: (at % 30 == 0) * run["kindaa"],
    "every 400 frames": lambda run, at, rng: at % 400 == 200,
    "more hitches": lambda run, at, rng: rng.random(len(at)) < 0.1,
    "longer hitches": lambda run, at, rng: run["ms"] > 1.6 * run["ms"].rolling(9, 1).median(),
    "ten long hitches": lambda run, at, rng: np.isin(at, rng.choice(at[100:], 10)),
    "a third of the frames, at random": lambda run, at, rng: rng.random(len(at)) < 1 / 3,
    "spawning": lambda run, at, rng: run["kindaa"].diff().fillna(0).clip(lower=0),
    "3 spells of 300 frames": lambda run, at, rng: _spells(at, rng, 3, 300),
    "30 spells of 20 frames": lambda run, at, rng: _spells(at, rng, 30, 20),
    "3 rough spells": lambda run, at, rng: _spells(at, rng, 3, 400) * rng.exponential(size=len(at)),
    "the last third, unmarked": lambda run, at, rng: at >= len(at) * 2 // 3,
    "the first sixth, unmarked": lambda run, at, rng: at < len(at) // 6,
    "one map of three": lambda run, at, rng: at * 3 // len(at) == 1,
    "the slowest thread": lambda run, at, rng: at >= 0,
    "a thread that was not the slowest": lambda run, at, rng: at >= 0,
    "one thread, in hitches": lambda run, at, rng: np.isin(at, rng.choice(at[100:], 60)),
}


def _spells(at, rng, number, frames):
    starts = rng.choice(np.arange(frames, len(at) - frames, frames), number, replace=False)
    return np.isin(at // frames, starts // frames)


def make_run(way, sort, seed, *, slower, motion="steps"):
    """One of a pair of runs. The slower one has 15% more in its mean frame, at its own counts."""
    play, rng = Play(**SORTS[sort] | {"motion": motion}), np.random.default_rng([seed, 17])
    load = seed if motion == "constant" else None
    run = played(make_game(seed), play, 3 * seed + slower, load)
    at = np.arange(len(run))
    if "map" in way:
        run["event"] = np.where(at % 2000, "", [f"load map_{'abc'[n // 2000]}" for n in at])
        run["ms"] += np.array([0, 1.5, -0.7])[at // 2000]
    extra = np.zeros(len(run))
    if slower and WAYS[way]:
        weights = np.asarray(WAYS[way](run, at, rng), float) * (at >= 2 * play.warm_up)
        extra = weights * RISE * run["ms"].mean() / weights.mean()
    if "thread" not in way:
        return run.assign(ms=run["ms"] + extra)
    game, gpu = run.pop("ms"), 0.7 * make_game(seed).work(run) * rng.normal(1, 0.01, len(run))
    if slower and "not the slowest" in way:
        gpu += (1 + RISE) * game.mean() - gpu.mean()
        gpu -= np.maximum(game, gpu).mean() - (1 + RISE) * game.mean()
    else:
        game = game + extra
    return run.assign(frame_ms=np.maximum(game, gpu) + 0.1, game_thread_ms=game, gpu_ms=gpu)


def score_way(way, sort, seed):
    """The verdicts on one pair that was played, and on one pair of flythroughs."""
    scores = {}
    for prefix, motion in (("", "steps"), ("flythrough ", "constant")):
        if motion == "steps" or way != "spawning":
            runs = (make_run(way, sort, seed, slower=new, motion=motion) for new in (False, True))
            verdict = framecost.compare(*runs).verdict
            scores |= {
                f"{prefix}passes": verdict == "pass",
                f"{prefix}fails": verdict == "regressed",
            }
    return scores


def played_with_timers(game, play, seed, shares):
    """A run whose time is the sum of three timers and a rest. Each has jitter and drift of its own.

    `shares` says how much of each kind's cost is spent in each of the four.
    """
    rng, systems = np.random.default_rng([seed, 18]), []
    for at, overhead in enumerate((0.1, 0.1, 0.1, 0.7)):
        costs = {kind: ms * shares[n, at] for n, (kind, ms) in enumerate(game.costs.items())}
        own = replace(play, noise=0, hitch_rate=play.hitch_rate * (at == 3))
        run = played(Game(costs, game.typical, game.overhead * overhead), own, seed)
        noise = 0.01 * wander(rng, play.frames, 600)[:, 0] + rng.normal(0, play.noise, play.frames)
        systems.append(run["ms"] * np.exp(noise))
    return run.assign(ms=sum(systems), **dict(zip(TIMERS, systems, strict=False))).round(4)


def make_timed_runs(sort, seed):
    """A kind, the timer that holds most of it, and runs: two of a build, one with it 30% dearer."""
    game, play, rng = make_game(seed), Play(**SORTS[sort]), np.random.default_rng([seed, 19])
    shares = np.eye(4)
    shares[np.arange(4), rng.integers(4, size=4)] += rng.uniform(0, 1, 4)
    shares /= shares.sum(axis=1, keepdims=True)
    kind = list(game.costs)[seed % 4]
    builds = game, game, dearer(game, kind, 1.3)
    runs = [played_with_timers(b, play, 3 * seed + at, shares) for at, b in enumerate(builds)]
    return kind, [*TIMERS, None][seed % 4], runs


def score_timed_pair(sort, seed):
    """As `gate.score_pair`, with system timers and without them."""
    kind, timer, runs = make_timed_runs(sort, seed)
    base, same, slower = map(framecost.fit, runs)
    verdict, result = framecost.compare(base, same).verdict, framecost.compare(base, slower)
    plain = framecost.compare(*(runs[at].drop(columns=list(TIMERS)) for at in (0, 2)))
    scores = {
        "false alarms": verdict == "regressed",
        "passes": verdict == "pass",
        "named alone": result.regressed == [kind] and not result.worsened,
        "named alone without timers": plain.regressed == [kind] and not plain.worsened,
    }
    risen = [cost for cost in result.channels["ms"].costs if cost.status == "rose"]
    if timer and scores["named alone"]:
        scores["its timer named"] = timer in risen[0].timers
    return scores
