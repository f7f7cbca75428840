"""Whether `plan MODEL` keeps its promises, on simulated games with drift and hitches.

python -m benchmarks.plan_promises
"""

import argparse

import numpy as np
import pandas as pd

import framecost
from benchmarks.simulate import Play, disturbance, make_game, simulate
from framecost.experiments.schedule import Schedule

TROUBLE = {"drift": 0.04, "switches": 0.08, "hitch_rate": 0.01}
CASES = {
    "counts wander together": {"together": 0.9},
    "short play": {"frames": 1500},
    "two kinds inseparable": {},
    "one kind constant": {},
}


def played(game, case, seed):
    """A simulated play that leaves something unknown, as the case says."""
    capture = simulate(game, Play(**TROUBLE, **CASES[case]), seed)
    first, second, *_ = game.costs
    before = game.work(capture)
    if case == "two kinds inseparable":
        capture[second] = (capture[first] * game.typical[second] / game.typical[first]).round()
    elif case == "one kind constant":
        capture[second] = game.typical[second]
    return capture.assign(ms=capture["ms"] * game.work(capture) / before)


def recorded(game, schedule: Schedule, seed):
    """What a recorder would log on following the schedule, on a machine as restless as before."""
    random = np.random.default_rng([seed, 3])
    length = schedule.settle + schedule.frames
    visits = pd.DataFrame(schedule.visits)
    frames = visits.loc[visits.index.repeat(length)].rename_axis("visit").reset_index()
    play = Play(frames=len(frames), **TROUBLE)
    hitches = (random.random(play.frames) < play.hitch_rate) * game.work(game.typical) * 1.5
    frames["ms"] = game.work(frames) * (1 + disturbance(play, random)) + hitches
    return frames[frames.index % length >= schedule.settle].rename_axis("frame").reset_index()


def promised(plan, kind, true_ms):
    """For a cost that was unknown the promise has two parts: a time, and a share of the cost."""
    cost = plan.costs[kind]
    if cost.ms is None and cost.expected_within_ms is not None:
        return np.hypot(cost.expected_within_ms, plan.floor * true_ms)
    return cost.expected_within_ms


def trial(case, seed, seconds=60):
    """For each kind, as shares of its true cost: the half-widths, and the error at the end."""
    game = make_game(seed)
    play = played(game, case, seed)
    plan = framecost.plan(framecost.fit(play), seconds=seconds)
    after = framecost.fit([play, recorded(game, plan, seed)]).channels["ms"].costs
    rows = {
        kind: {
            "before": plan.costs[kind].within_ms,
            "promised": promised(plan, kind, cost),
            "got": after[kind].ms and after[kind].high - after[kind].ms,
            "error": after[kind].ms and abs(after[kind].ms - cost),
        }
        for kind, cost in game.costs.items()
    }
    return pd.DataFrame(rows, dtype=float).T.div(pd.Series(game.costs), axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--games", type=int, default=30)
    games = parser.parse_args().games
    print("The worst-known cost of each game. Half-widths are medians; ranges are 10th to 90th.")
    for case in CASES:
        trials = [trial(case, seed) for seed in range(games)]
        worst = pd.DataFrame([each.loc[each["before"].fillna(np.inf).idxmax()] for each in trials])
        low, middle, high = (worst["got"] / worst["promised"]).quantile([0.1, 0.5, 0.9])
        before = "unknown" if worst["before"].isna().all() else f"±{worst['before'].median():.1%}"
        print(
            f"{case}: {before}, promised ±{worst['promised'].median():.1%}, "
            f"got ±{worst['got'].median():.1%}; "
            f"got/promised {middle:.2f} ({low:.2f} to {high:.2f}); "
            f"covers the truth {(worst['error'] <= worst['got']).mean():.0%}; "
            f"still unknown {worst['got'].isna().sum()}"
        )


if __name__ == "__main__":
    main()
