"""How often a product of two counts is found in simulated games, and how often one is invented."""

from dataclasses import dataclass, replace
from math import comb

import numpy as np
import pandas as pd
from scipy.linalg import solve_banded
from scipy.stats import norm

import framecost
from benchmarks.simulate import TROUBLED, Game, Play, make_game, simulate

SORTS = {
    "calm": {},
    "drift and hitches": TROUBLED,
    "ramps": TROUBLED | {"motion": "ramps"},
    "ramps, with system timers": TROUBLED | {"motion": "ramps"},
    "shuffled grid": TROUBLED | {"motion": "shuffled"},
    "table of 20 rows": {},
}


@dataclass(frozen=True)
class Colliding(Game):
    """A build in which each pair of its first two kinds costs time too."""

    pair_ms: float = 0.0

    def work(self, counts):
        first, second = (np.asarray(counts[kind], float) for kind in list(self.costs)[:2])
        return super().work(counts) + self.pair_ms * first * second


def with_product(game, share):
    """The game with a product that is this share of its typical frame."""
    first, second = list(game.typical.values())[:2]
    pair_ms = share / (1 - share) * game.work(game.typical) / (first * second)
    return Colliding(**vars(game), pair_ms=pair_ms)


def _capture(game, sort, seed):
    rng = np.random.default_rng([seed, 11])
    noise = rng.uniform(0.005, 0.04)
    if "table" in sort:
        mixes = rng.uniform(0.1, 1.9, (20, len(game.costs))) * list(game.typical.values())
        counts = pd.DataFrame(mixes.round(), columns=list(game.costs))
        return counts.assign(ms=game.work(counts) * rng.normal(1, noise / 3, 20))
    capture = simulate(game, _draw_play(sort, noise, rng), seed)
    return _add_timers(capture, game, rng) if "timers" in sort else capture


def _draw_play(sort, noise, rng):
    play = Play(
        frames=int(10 ** rng.uniform(3.5, 4.5)),
        hold=int(rng.integers(20, 80)),
        noise=noise,
        together=rng.uniform(0.3, 0.8),
        drift_frames=int(10 ** rng.uniform(2.3, 3.3)),
    )
    return replace(play, **SORTS[sort])


def _ideal_power(game, sort, seed):
    """How often generalised least squares would find the product, at 5% false finds in all pairs.

    It is told the covariance of the noise, sees no hitch, and need not rule out a curve.
    """
    rng = np.random.default_rng([seed, 11])
    play = _draw_play(sort, rng.uniform(0.005, 0.04), rng)
    table = simulate(game, play, seed)
    counts = table[list(game.costs)].to_numpy(float)
    steps = np.diff(counts, axis=0, prepend=counts[:1]) * bool(play.spawn)
    product = game.pair_ms * counts[:, 0] * counts[:, 1]
    design = np.column_stack(
        [product, np.ones(len(counts)), counts, steps.clip(0), steps.clip(max=0)]
    )
    design /= game.work(table)[:, None]
    # Drift and switches as one AR(1) of the same variance and innovations: a tridiagonal precision.
    slow = play.drift**2 + (play.switches / 2) ** 2 + 1e-12
    innovation = 2 * (play.drift**2 + play.switches**2 / 2 + 1e-12) / play.drift_frames
    keep, white = np.sqrt(1 - innovation / slow), play.noise**-2
    bands = np.outer([-keep, 1 + keep**2, -keep], np.ones(play.frames)) / innovation
    bands[1, [0, -1]] = 1 / innovation
    bands[1] += white
    weighted = white * design - white**2 * solve_banded((1, 1), bands, design)
    z = np.linalg.pinv(design.T @ weighted)[0, 0] ** -0.5
    return norm.cdf(z - norm.isf(0.05 / comb(len(game.costs), 2)))


def _add_timers(capture, game, rng):
    """Three systems that share the kinds. Any product is in the first, and each has own noise."""
    parts = [list(game.costs)[at::3] for at in range(3)]
    absent = [{kind: 0 * capture[kind] for kind in kinds} for kinds in parts]
    whole, counts = game.work(capture), {kind: capture[kind] for kind in game.costs}
    speed = (capture["ms"] / whole).clip(upper=1.3)
    for name, gone in zip(("physics_ms", "ai_ms", "animation_ms"), absent, strict=True):
        own = speed * (game.work(counts) - game.work(counts | gone) + game.overhead / 5)
        counts, noise = counts | gone, own * rng.normal(0, 0.03, len(own))
        capture[name], capture["ms"] = own + noise, capture["ms"] + noise
    return capture


def score_products(sort, seed):
    """One game with a product that is 10% of the frame, one with none, and one with a curve."""
    plain = make_game(seed, (2, 3, 4, 4, 6)[seed % 5])
    first, second = list(plain.costs)[:2]
    game = with_product(plain, 0.1)
    curved = replace(plain, bends={first: lambda n: n**2 / plain.typical[first]})
    model, *others = (framecost.fit(_capture(each, sort, seed)) for each in (game, plain, curved))
    found = [pair for pair in model.frame.interactions if pair.kinds == (first, second)]
    return {
        "found": bool(found),
        "ideal test": np.nan
        if "table" in sort or "timers" in sort
        else _ideal_power(game, sort, seed),
        "covered": found[0].low <= game.pair_ms <= found[0].high if found else np.nan,
        "wrong pair": len(model.frame.interactions) > len(found),
        "invented": bool(others[0].frame.interactions),
        "invented for a curve": bool(others[1].frame.interactions),
    }
