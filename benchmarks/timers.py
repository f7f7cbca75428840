"""What system timers do for the split between kinds, on simulated and recorded plays."""

import numpy as np

import framecost
from benchmarks.disturbed import disturbed_cases
from benchmarks.peers import own_costs
from benchmarks.simulate import Play, make_counts, make_game, wander

# The standard deviation of the machine's log speed, and how unequally the systems follow it.
SORTS = {
    "calm": (0.01, 0.0),
    "busy": (0.2, 0.0),
    "busy, some systems more than others": (0.2, 0.5),
    "busy, nested timers": (0.2, 0.0),
    "busy, one timer on another thread": (0.2, 0.0),
    "busy, timers a frame late": (0.2, 0.0),
    "busy, every kind in every timer": (0.2, 0.0),
}
TIMERS = ("ai_ms", "physics_ms", "animation_ms")


def simulate_timers(sort, seed, frames=6000):
    """A game, its capture, and what one more of each kind costs in each timer and outside them."""
    rng, (disturbance, unequal) = np.random.default_rng([seed, 14]), SORTS[sort]
    game = make_game(seed, (3, 4, 6, 10)[seed % 4])
    play = Play(frames, ("steps", "ramps")[seed // 4 % 2], together=rng.uniform(0.3, 0.8))
    capture, kinds = make_counts(game, play, rng), len(game.costs)
    shares = np.zeros((kinds, 4))
    shares[np.arange(kinds), np.arange(kinds) % 4] = 1
    shares[np.arange(kinds), rng.integers(4, size=kinds)] += rng.uniform(0, 1, kinds)
    shares += rng.uniform(0.2, 1, shares.shape) * ("every kind" in sort)
    costs = shares / shares.sum(axis=1, keepdims=True) * np.array([*game.costs.values()])[:, None]
    work = capture.to_numpy() @ costs + game.overhead * np.array([0.1, 0.1, 0.1, 0.7])
    slow = sum(wander(rng, frames, memory) for memory in (10, 100, 1000)).clip(min=0)
    speed = disturbance * slow * (1 + unequal * rng.uniform(-1, 1, 4))
    ms = work * np.exp(speed + 0.01 * wander(rng, frames, 600, 4) + rng.normal(0, 0.03, work.shape))
    capture["ms"] = ms.sum(axis=1) + (rng.random(frames) < 0.005) * 20
    capture[list(TIMERS)] = np.roll(ms[:, :3], "late" in sort, axis=0)
    if "nested" in sort:
        capture["update_ms"] = ms[:, :2].sum(axis=1) + 0.2 * ms[:, 3]
    if "another thread" in sort:
        capture["audio_ms"] = work[:, 0] / 3 * rng.normal(1, 0.05, frames)
    return game, capture.round(4), costs


def score_split(capture, truth, nesting):
    """The error of the split with the run's speed divided out, without the timers and with them.

    `nesting` gives the timer that holds each, or None for the frame.
    """
    kinds, true, scores = list(truth), np.array(list(truth.values())), {}
    plain = capture.drop(columns=[name for name in capture if name.endswith("_ms")])
    for name, own in (("without timers", plain), ("with timers", capture)):
        ms, low, high = own_costs(model := framecost.fit(own), kinds)
        mean = capture[kinds].mean().to_numpy()
        speed = (ms @ mean) / (true @ mean)
        scores[f"split error {name}"] = np.abs(ms / speed / true - 1).mean()
    half = (high - low) / 2 / speed
    return scores | {
        "covered": np.mean(np.abs(ms / speed - true) <= half),
        "half-width": np.mean(half / true),
        "nested rightly": {each.timer: each.within for each in model.frame.systems} == nesting,
    }


def score_timers(sort, seed):
    """One simulated play."""
    game, capture, _ = simulate_timers(sort, seed)
    true = dict.fromkeys([*TIMERS, None])
    if "nested" in sort:
        true |= {"update_ms": None} | dict.fromkeys(TIMERS[:2], "update_ms")
    return score_split(capture, game.costs, true)


def score_recorded(engine, number):
    """One play of a disturbed machine."""
    capture, truth, _ = disturbed_cases(engine)[number]
    timers = [name for name in capture if name.endswith("_ms") and "thread" not in name]
    return score_split(capture, truth, dict.fromkeys([*timers, None]))
