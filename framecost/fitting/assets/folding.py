"""Shows the pooled assets to the rest of the fit as one count, or two."""

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost.fitting.pool import Pool
from framecost.fitting.problem import Problem
from framecost.model.mixes import describe_counts
from framecost.model.terms.standard import Count, Nuisance
from framecost.regression import Floats
from framecost.regression.robust import quantile

ALL_ASSETS, DISTINCT_ASSETS = FOLDED = "assets in all", "distinct assets"
_NUMEROUS = 10
"""An asset is numerous if it has this many times the copies of the scarcest ones."""


class Weights(msgspec.Struct, frozen=True):
    """What each asset counts for, where the average one counts for 1."""

    copies: dict[str, float]
    """In `ALL_ASSETS`, for each copy of it."""
    presence: dict[str, float] = msgspec.field(default_factory=dict)
    """In `DISTINCT_ASSETS`, for being there at all. Empty where that takes no time."""


def guess_weights(pool: Pool) -> Weights:
    """To start from: assets cost alike, except that one placed by the thousand must be cheap."""
    most = np.array([pool.kinds[name].max for name in pool.pooled])
    weights = np.minimum(_NUMEROUS * quantile(most, 0.1) / most, 1)
    return Weights(dict(zip(pool.pooled, weights.tolist(), strict=True)))


def measure_presence(pool: Pool, name: str) -> Floats:
    """1 in the blocks that have some of this asset, and 0 in those that have none."""
    return np.minimum(pool.blocks.counts[name] / max(pool.kinds[name].censored_below, 1), 1)


def fold_pool(pool: Pool, weights: Weights) -> Pool:
    """The pool with the weighted sums of the assets in their place."""

    blocks, totals = pool.blocks, np.zeros((3, len(pool.capture)))
    per_frame = (np.diff(pool.capture, prepend=-1) == 0) / blocks.frames
    for name, weight in weights.copies.items():
        n = blocks.counts[name]
        # Assets stream on too many frames for all those to be left out, even if each seldom does.
        steps = np.diff(n, prepend=n[0]) * per_frame
        totals[0] += weight * n
        totals[1] += weight * blocks.created.get(name, steps.clip(min=0))
        totals[2] += weight * blocks.freed.get(name, -steps.clip(max=0))
    counts, created, freed = (
        {name: own[name] for name in own if name not in weights.copies} | {ALL_ASSETS: total}
        for own, total in zip((blocks.counts, blocks.created, blocks.freed), totals, strict=True)
    )
    for name, weight in weights.presence.items():
        present = weight * measure_presence(pool, name)
        counts[DISTINCT_ASSETS] = counts.get(DISTINCT_ASSETS, 0) + present
    ranges = {name: pool.ranges[name] for name in pool.kinds if name not in weights.copies}
    ranges |= {k: (float(n.min()), float(n.max())) for k, n in counts.items() if k in FOLDED}
    kinds = describe_counts(counts, blocks.frames, ranges)
    for name in kinds.keys() & pool.kinds:
        own = kinds[name].correlations
        kinds[name] = replace(pool.kinds[name], correlations=own)
    # Draw calls tell one asset from another, so none of them may be put down to the camera.
    blocks = replace(blocks, counts=counts, created=created, freed=freed, loads={})
    return replace(pool, blocks=blocks, ranges=pool.ranges | ranges, kinds=kinds, assets=None)


def fold_problem(problem: Problem, pool: Pool) -> Problem:
    """The same problem with the sums of this folded pool."""
    blocks, sums = pool.blocks, [name for name in FOLDED if name in pool.kinds]
    rates = {
        Nuisance("create", ALL_ASSETS): blocks.created,
        Nuisance("free", ALL_ASSETS): blocks.freed,
    }
    data = {**problem.data, **{name: blocks.counts[name][problem.block] for name in sums}}
    data |= {term: own[ALL_ASSETS][problem.block] for term, own in rates.items() if term in data}
    terms = [*problem.terms, *(Count(name) for name in sums if name not in problem.counted)]
    # Each asset keeps a cost of its own, so their sums can have no curve and no product.
    pairs = [(kind, name) for kind in pool.kinds for name in sums]
    options = replace(
        problem.options,
        shape=problem.options.shape | dict.fromkeys(sums, "linear"),
        no_interaction=(*problem.options.no_interaction, *pairs, *(pair[::-1] for pair in pairs)),
    )
    return replace(problem, pool=pool, terms=terms, data=data, options=options)
