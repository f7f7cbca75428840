"""What a fitted model leaves unknown, as the prior of a Bayesian experimental design."""

from functools import reduce

import msgspec
import numpy as np

from framecost.errors import FramecostError
from framecost.experiments.optimal_mixes import Candidates
from framecost.model.cost_model import CostModel
from framecost.model.effects import Effects
from framecost.model.records import Channel
from framecost.model.shares import vary_counts
from framecost.model.terms.product import Product
from framecost.regression import Floats

# The prior standard deviation of a cost that nothing is known of, in whole frames.
_VAGUE_PRIOR = 100.0
# A cheap kind is judged as if it moved the frame by this share, or it would take every mix.
_WORTH_KNOWING = 0.05


class Unknowns(msgspec.Struct, frozen=True):
    """The costs, and what each mix would measure, as loadings on independent unit normals."""

    candidates: Candidates
    costs: Floats
    """One row for each kind."""
    sizes_ms: Floats
    """What each cost's error is weighed against."""
    limits_ms: Floats
    """A cost whose error is above this could be the whole frame, so is still unknown."""
    products: Floats
    """One row for each product's cost, as a share of it."""


def list_unknowns(
    model: CostModel, channel: Channel, varied: list[str], levels: Floats
) -> Unknowns:
    """The unknowns are the fit's errors, its null space, and the kinds that it left out.

    `levels` holds the candidate counts of each of `varied`, in a row each. The other kinds are
    parts that follow them.
    """
    results, typical, kinds = channel.results, model.typical, list(model.counts)
    left_out = np.array([kind not in results.counted for kind in kinds])
    owner = np.repeat(varied, levels.shape[1])
    moved = vary_counts(model.shares, typical, np.array(varied), levels, varied)
    scenes = {
        k: n if k in results.counted else np.full(len(n), typical[k]) for k, n in moved.items()
    }
    # The rows: the typical frame, each cost, and the step from that frame to each level.
    steps = results.contrast(scenes, typical)
    for at in np.flatnonzero(~np.isfinite(steps.values))[-1:]:
        raise FramecostError(
            f"The model has no steady frame at {owner[at]}={levels.flat[at]:.0f}. "
            "Give a lower range."
        )
    effects = results.contrast(typical).join(results.marginal(typical, kinds)).join(steps)
    pairs = [Product.of(*pair.kinds) for pair in channel.interactions]
    effects = reduce(Effects.join, map(results.interaction, pairs), effects)
    values, costs = np.nan_to_num(effects.values), slice(1, 1 + len(kinds))
    typical_ms = abs(float(values[0]))
    limits = typical_ms / np.array([max(kind.max, 1) for kind in model.counts.values()])

    # A kind that the fit left out gets a straight line, with a vague prior like the null space's.
    counts = np.array(list(moved.values()))
    offsets = counts.T - list(typical.values())
    lines = np.eye(len(kinds))[:, left_out]
    along = offsets[:, left_out]
    beside = np.vstack([0 * lines[0], lines, along, np.zeros((len(pairs), lines.shape[1]))])
    unseen = np.hstack([np.nan_to_num(effects.null_space), beside])
    sizes = np.abs(unseen[costs] / limits[:, None]).max(axis=0)
    unseen = unseen[:, sizes > 0] * _VAGUE_PRIOR / sizes[sizes > 0]
    # Beside a new run, the level that the fitted runs share is an error too.
    level = results.run_sd / np.sqrt(len(model.captures)) * values
    loadings = np.column_stack([np.nan_to_num(effects.cov_factor), level, unseen])

    # To judge how long a mix takes, a kind of unknown cost is given an even share of the frame.
    guesses = np.minimum(limits, typical_ms / np.maximum(counts.max(axis=1), 1)) / len(kinds)
    ms = np.array([cost.ms for cost in channel.costs.values()], float)
    guessed, end = offsets[:, np.isnan(ms)].any(axis=1), costs.stop + levels.size
    extra_ms = np.where(guessed, offsets @ guesses, values[costs.stop : end]).reshape(levels.shape)
    rows = loadings[costs.stop : end].reshape(*levels.shape, -1)
    # Each level of one varied kind moves a product's first count, and of another its second.
    moves = offsets.reshape(*levels.shape, -1)
    products = [
        (int(a), int(b), np.multiply.outer(np.outer(moves[a, :, first], moves[b, :, second]), row))
        for pair, row in zip(pairs, loadings[end:], strict=True)
        for first, second in [map(kinds.index, pair.kinds)]
        for a in np.flatnonzero(moves[..., first].any(axis=1))
        for b in np.flatnonzero(moves[..., second].any(axis=1))
        if a != b
    ]
    candidates = Candidates(loadings[0], rows, typical_ms, extra_ms, results.run_sd, products)
    weights = np.fmax(np.abs(ms), _WORTH_KNOWING * limits)
    return Unknowns(
        candidates,
        loadings[costs],
        weights,
        limits,
        loadings[end:] / np.maximum(np.abs(values[end:, None]), 1e-300),
    )
