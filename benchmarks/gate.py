"""False alarms and catches of the nightly gate, beside the checks that users write."""

from dataclasses import replace

import numpy as np
import pandas as pd

import framecost
from benchmarks.accuracy import RECORDINGS, recorded_models, recorded_plays
from benchmarks.peers import peer_costs
from benchmarks.simulate import TROUBLED, Game, Play, make_counts, make_game, simulate

_CALM = TROUBLED | {"noise": 0.01, "drift": 0.02, "switches": 0.04, "run_spread": 0.02}
_BUSY = TROUBLED | {"run_spread": 0.02}
SORTS = {
    "calm machine": _CALM,
    "busy machine": _BUSY,
    "busy, runs alike": TROUBLED,
    "busy, runs 4% apart": TROUBLED | {"run_spread": 0.04},
    "busy, twice the jitter": _BUSY | {"noise": 0.06},
    "busy, counts ramp": _BUSY | {"motion": "ramps"},
    "busy, lively counts": _BUSY | {"hold": 16, "together": 0.3},
    "busy, planned run": _BUSY | {"motion": "shuffled"},
    "busy, 36,000 frames": _BUSY | {"frames": 36_000},
}
NIGHTS = 60
MEAN_LIMIT = 1.05
COST_LIMIT = 1.1


def dearer(game, kind, factor):
    """A build with one kind dearer, or with everything dearer if none is named."""
    costs = {name: cost * factor ** (kind in (name, None)) for name, cost in game.costs.items()}
    return replace(game, costs=costs, overhead=game.overhead * factor ** (kind is None))


def played(game, play, seed, load_seed=None):
    """A run with its own course, and with more or fewer of everything."""
    load = np.exp(
        0.15 * np.random.default_rng([seed if load_seed is None else load_seed, 7]).normal()
    )
    return simulate(
        replace(game, typical={k: n * load for k, n in game.typical.items()}), play, seed
    )


def peer_names(base, new, kinds):
    """The kinds whose robust-regression cost rose by over 10%, with intervals that do not meet."""
    (before, _, high), (after, low, _) = (peer_costs("RLM", run, kinds) for run in (base, new))
    return [
        kind
        for kind, rose in zip(kinds, (low > high) & (after > COST_LIMIT * before), strict=True)
        if rose
    ]


def score_pair(sort, seed, peers):
    """A base against another run of its build, and against a build with one kind 30% dearer."""
    game, play = make_game(seed), Play(**SORTS[sort])
    kinds = list(game.costs)
    kind = kinds[seed % len(kinds)]
    builds = game, game, dearer(game, kind, 1.3)
    base, same, slower = (played(build, play, 3 * seed + at) for at, build in enumerate(builds))
    model = framecost.fit(base)
    named = framecost.compare(model, slower).regressed == [kind]
    scores = _same_build(framecost.compare(model, same)) | {"named alone": named}
    unlogged = framecost.compare(model, same.drop(columns=kind))
    scores["false alarms, a count unlogged"] = unlogged.verdict == "regressed"
    return scores | (_peer_alarms(base, same, kinds) if peers else {})


def played_in_waves(sort, bend, seed, run, more=1.0, factor=1.0):
    """Enemies that come all at once and die slowly. At 300, `bend` is the share they add."""
    rng, play = np.random.default_rng([seed, run]), Play(**SORTS[sort])
    enemies = []
    while len(enemies) < play.frames:
        frames, top = rng.integers(300, 700), 300 * more * rng.uniform(0.6, 1)
        enemies += list(np.linspace(top, 0.15 * top, frames))
    costs = {"enemies": 0.02 * factor, "props": 0.004, "lights": 0.05}
    typical = {"enemies": 150, "props": 600 * more, "lights": 30 * more}
    game = Game(costs, typical, 2.0, {"enemies": lambda n: n + bend * n**2 / 300})
    counts = make_counts(game, play, rng).assign(enemies=np.round(enemies[: play.frames]))
    return simulate(game, play, 3 * seed + run, counts.astype(int))


def score_waves(sort, bend, seed):
    """A base against runs with 1.7 times the entities: of its build, and with dearer enemies."""
    base = framecost.fit(played_in_waves(sort, bend, seed, 0))
    same, slower = (
        framecost.compare(base, played_in_waves(sort, bend, seed, run, 1.7, factor))
        for run, factor in ((1, 1.0), (2, 1.3))
    )
    return _same_build(same) | {"named": "enemies" in slower.regressed}


def _same_build(result):
    return {"false alarms": result.verdict == "regressed", "passes": result.verdict == "pass"}


def _peer_alarms(base, same, kinds):
    return {
        "mean: false alarms": same["ms"].mean() > MEAN_LIMIT * base["ms"].mean(),
        "RLM: false alarms": bool(peer_names(base, same, kinds)),
    }


def score_flythrough(sort, seed):
    """Runs whose counts never change: of the same build, of a slower one, and with more hitches."""
    game, play = make_game(seed), Play(**SORTS[sort] | {"motion": "constant"})
    base = framecost.fit(simulate(game, play, 4 * seed))
    slower = framecost.compare(base, simulate(dearer(game, None, 1.15), play, 4 * seed + 2))
    rough = simulate(game, replace(play, hitch_rate=3 * play.hitch_rate), 4 * seed + 3)
    return _same_build(framecost.compare(base, simulate(game, play, 4 * seed + 1))) | {
        "15% slower: fails": slower.verdict == "regressed",
        "15% slower: passes": slower.verdict == "pass",
        "3 × hitches: fails": "hitch rate" in framecost.compare(base, rough).worsened,
    }


def score_recorded(folder, first, second, peers):
    """Two plays of one build. With one number twice: that play, the slower build and the rest."""
    models, runs = recorded_models(folder), recorded_plays(folder)
    if first == second:
        slower = pd.read_csv(RECORDINGS / folder / "play_slower.csv.gz", comment="#")
        others = framecost.compare(models[:first] + models[first + 1 :], models[first])
        return {
            "named alone": framecost.compare(models[first], slower).regressed == ["actors"],
            "false alarms, four as base": others.verdict == "regressed",
        }
    scores = _same_build(framecost.compare(models[first], models[second]))
    kinds = list(models[first].counts)
    return scores | (_peer_alarms(runs[first], runs[second], kinds) if peers else {})


def pelt_changes(models):
    """PELT on each cost, with a penalty at which flat histories mostly stay flat."""
    import ruptures

    changes = []
    for kind in models[0].counts:
        series = pd.Series([m.channels["ms"].costs[kind].ms for m in models], dtype=float)
        costs = series.interpolate(limit_direction="both").to_numpy()
        variance = np.mean(np.diff(costs) ** 2) / 2
        ends = ruptures.Pelt("l2", min_size=2, jump=1).fit_predict(
            costs, 3.5 * np.log(NIGHTS) * variance
        )
        changes += [(index, kind) for index in ends[:-1]]
    return changes


def own_changes(models):
    """The place and name of each change that `history` reports."""
    return [(change.index, change.name) for change in framecost.history(models).changes]


def score_history(sort, seed, peers):
    """A flat history, one with a step of 15% in one kind, and one that creeps by 0.5% a night."""
    game, play, at = make_game(seed), Play(**SORTS[sort]), 10 + seed * 7 % 40
    kind = list(game.costs)[seed % len(game.costs)]

    def nights(builds, first=0):
        return [
            framecost.fit(played(build, play, NIGHTS * seed + night))
            for night, build in enumerate(builds, first)
        ]

    flat = nights([game] * NIGHTS)
    step = flat[:at] + nights([dearer(game, kind, 1.15)] * (NIGHTS - at), at)
    creep = nights([dearer(game, kind, 1.005**night) for night in range(NIGHTS)])
    # Half of the nights are enough to see whether one large step brings false changes with it.
    large = flat[:15] + nights([dearer(game, kind, 10)] * 15, 15)
    scores = {"10 × step found alone": own_changes(large) == [(15, kind)]}
    for prefix, changes in [("", own_changes), ("PELT: ", pelt_changes)][: 1 + peers]:
        placed = any(name == kind and abs(index - at) <= 1 for index, name in changes(step))
        scores[f"{prefix}false alarms"] = bool(changes(flat))
        scores[f"{prefix}step placed"] = placed
        scores[f"{prefix}creep found"] = kind in [name for _, name in changes(creep)]
    return scores
