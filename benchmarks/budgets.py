"""Whether budgets keep their promise, on simulated and recorded play."""

from dataclasses import replace

import numpy as np
import pandas as pd

import framecost
from benchmarks.accuracy import recorded_models, recorded_plays
from benchmarks.simulate import TROUBLED, Play, make_counts, make_game, simulate
from framecost.budgets.percentiles import judged_frame

PLAYS = {
    "noise only": Play(),
    "drift, hitches and spawns": Play(**TROUBLED),
    "frequent hitches": Play(**TROUBLED | {"hitch_rate": 0.06}),
    "drift that adds": Play(**TROUBLED, additive=True),
    "counts on ramps": Play(**TROUBLED, motion="ramps"),
}


def frames_at(game, play, scene, seed):
    """Frames of another run that stays at one scene, and spawns as much as the play did."""
    long = replace(play, frames=50_000, warm_up=0)
    still = simulate(game, long, seed, pd.DataFrame(scene, index=range(long.frames)))
    counts = make_counts(game, long, np.random.default_rng(seed))
    spawning = simulate(game, Play(long.frames, noise=0, spawn=play.spawn), seed, counts)
    return (still["ms"] + spawning["ms"] - game.work(counts)).to_numpy()


def missed_at_maximum(play, seed, percentile):
    """The share of frames over budget at the most that fit, and at the two ends of its range."""
    game = make_game(seed)
    model = framecost.fit(simulate(game, play, seed))
    kind = next(iter(game.costs))
    budget_ms = 1.1 * np.percentile(frames_at(game, play, game.typical, seed), percentile)
    result = framecost.budget(model, game.typical, ms=budget_ms, percentile=percentile)
    most = result.max_counts[kind]
    return [
        (frames_at(game, play, game.typical | {kind: count}, seed + 1) > budget_ms).mean()
        if count is not None
        else np.nan
        for count in (most.count, most.low, most.high)
    ]


def missed_on(model, play):
    """The share of another play's frames over the 95th percentile that is promised for their
    counts; over the top of its interval, where a scene just earns `fits`; and over the whole
    frame if that was with a reserve of 10%."""
    play = play.iloc[30:]
    promise = judged_frame(model, {kind: play[kind].to_numpy() for kind in model.counts}, 95)
    return [(play["ms"] > ms).mean() for ms in (promise.ms, promise.high, promise.high / 0.9)]


def score_simulated(sort, seed):
    """One game, budgeted at two percentiles."""
    scores = {}
    for percentile in (95, 99):
        at, low, high = missed_at_maximum(PLAYS[sort], seed, percentile)
        scores[f"missed at p{percentile}"] = at
        scores[f"range holds at p{percentile}"] = low <= 1 - percentile / 100 <= high
    return scores


def score_recorded(folder, first, second):
    """A p95 budget from one play, held against another."""
    at, low, reserved = missed_on(recorded_models(folder)[first], recorded_plays(folder)[second])
    return {
        "missed at the maximum": at,
        "holds at the low end": low <= 0.05,
        "holds with a 10% reserve": reserved <= 0.05,
    }
