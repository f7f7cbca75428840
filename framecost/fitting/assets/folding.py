"""Shows the pooled assets to the rest of the fit as one count."""

from collections.abc import Mapping
from dataclasses import replace

import msgspec
import numpy as np

from framecost.fitting.pool import Pool
from framecost.fitting.problem import Problem
from framecost.model.mixes import describe_counts
from framecost.model.terms.standard import Nuisance
from framecost.regression import Floats

ALL_ASSETS = "assets in all"
"""The name of that count."""


def fold_pool(pool: Pool, weights: Mapping[str, float]) -> Pool:
    """The pool with the weighted sum of these kinds in their place."""

    def fold(columns: Mapping[str, Floats]) -> dict[str, Floats]:
        total = np.zeros(len(pool.capture))
        for name in filter(weights.__contains__, columns):
            total += weights[name] * columns[name]
        return {name: columns[name] for name in columns if name not in weights} | {
            ALL_ASSETS: total
        }

    blocks = pool.blocks
    counts, created, freed = map(fold, (blocks.counts, blocks.created, blocks.freed))
    total = counts[ALL_ASSETS]
    ranges = pool.ranges | {ALL_ASSETS: (float(total.min()), float(total.max()))}
    own = {name: ranges[name] for name in [*pool.kinds, ALL_ASSETS] if name not in weights}
    # Draw calls tell one asset from another, so none of them may be put down to the camera.
    blocks = replace(blocks, counts=counts, created=created, freed=freed, loads={})
    kinds = describe_counts(counts, blocks.frames, own)
    for name in kinds.keys() - {ALL_ASSETS}:
        kinds[name] = msgspec.structs.replace(
            pool.kinds[name], correlations=kinds[name].correlations
        )
    return replace(pool, blocks=blocks, ranges=ranges, kinds=kinds, assets=None)


def fold_problem(problem: Problem, weights: Mapping[str, float]) -> Problem:
    """A problem on the whole pool, with other weights in its count of all assets."""
    pool = fold_pool(problem.pool, weights)
    columns = {
        ALL_ASSETS: pool.blocks.counts,
        Nuisance("create", ALL_ASSETS): pool.blocks.created,
        Nuisance("free", ALL_ASSETS): pool.blocks.freed,
    }
    data = {
        key: columns[key][ALL_ASSETS][problem.block] if key in columns else values
        for key, values in problem.data.items()
    }
    # Each asset keeps a cost of its own, so their sum can have no curve and no product.
    pairs = tuple(pair for k in problem.counted for pair in ((k, ALL_ASSETS), (ALL_ASSETS, k)))
    options = msgspec.structs.replace(
        problem.options,
        shape=problem.options.shape | {ALL_ASSETS: "linear"},
        no_interaction=problem.options.no_interaction + pairs,
    )
    return replace(problem, pool=pool, data=data, options=options)
