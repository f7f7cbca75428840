"""Restates results with many kinds as one."""

from collections.abc import Mapping, Set

import numpy as np
from msgspec.structs import replace

from framecost.model.effects import Effects
from framecost.model.results import Results
from framecost.model.terms.base import design_matrix
from framecost.model.terms.standard import Count


def merge_kinds(
    results: Results, kinds: Set[str], scene: Mapping[str, float], name: str, count: float
) -> Results:
    """The results with one kind `name`, of which `count` take what `kinds` take in this scene."""
    constants = {kind: n for kind, n in results.constants.items() if kind not in kinds}
    kept = [term for term in results.terms if kinds.isdisjoint(term.kinds)]
    if len(kept) == len(results.terms) or not count:
        return replace(results, constants=constants)
    row = design_matrix(results.terms, {k: np.array(n) for k, n in scene.items()}, 1) / count
    placed = zip(results.terms, results.places, strict=True)
    others = [at for term, place in placed if kinds.isdisjoint(term.kinds) for at in place]
    row[:, others] = 0
    rows = np.vstack([np.equal.outer(others, np.arange(row.size)), row])
    # The errors of the split between pooled assets cancel in their sum, so are left out.
    effects = Effects(rows, results.solution, None, 0)
    return replace(
        results,
        terms=[*kept, Count(name)],
        coefs=effects.values.tolist(),
        cov_factor=effects.cov_factor.tolist(),
        null_space=(effects.null_space * effects.confounded()).T.tolist(),
        constants=constants,
        own_sd=[],
    )
