"""The terms with which every channel's fit starts."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from msgspec.structs import replace

from framecost.config.fitting import Fitting
from framecost.fitting.assets.folding import fold_pool, guess_weights
from framecost.fitting.pool import Pool
from framecost.fitting.problem import Fit, Problem, fit_problem
from framecost.frames.reduction import Blocks
from framecost.model.terms import TERMS
from framecost.model.terms.product import Product
from framecost.model.terms.standard import Nuisance
from framecost.names import OVERHEAD
from framecost.regression import Floats
from framecost.regression.noise import Observations
from framecost.regression.robust import median

_LEAST_UNUSUAL_BLOCKS = 8
_MOST_SPAWNING_KINDS = 50
"""With 120 simulated kinds, sums give as good costs as a term each, in a third of the time."""
_ROLES: tuple[Literal["create", "free"], ...] = ("create", "free")


def initial_problem(pool: Pool, options: Fitting) -> tuple[Problem, Fit | None]:
    """The problem for the frame time, with every law linear, and the fit of the camera's load.

    Pooled assets are one count in it, with weights that are only a guess so far.
    """
    if pool.assets:
        folded = fold_pool(pool, guess_weights(pool))
        problem, _ = initial_problem(folded, options)
        return replace(problem, pool=pool), None
    blocks = pool.blocks
    tied = {*options.pin, *(name for group in options.equal for name in group)}
    # A constant count is part of the overhead, unless something else is known of either.
    apart = OVERHEAD in options.pin or options.min_norm
    counts = {
        name: blocks.counts[name]
        for name, kind in pool.kinds.items()
        if kind.spread or name in tied or (apart and kind.typical)
    }
    rows = np.arange(len(blocks.row))
    observed = Observations(blocks.ms[pool.time], blocks.weight, pool.capture, rows < 0)
    terms = [term for family in TERMS for term in family.propose(counts)]
    terms += [Product.of(*pair) for pair in options.interaction]
    problem = Problem(pool, observed, rows, terms, counts, options, pool.per_frame)
    if not pool.per_frame:
        return problem, None
    nuisances = _propose_spawning(blocks, counts)
    for name, n in counts.items():
        if _crosses_threshold(n, pool.kinds[name].censored_below):
            nuisances[Nuisance("censored", name)] = 1.0 * (n == 0)
    camera = None
    # A load that some capture lacks cannot be fitted, so only the first capture's is tried.
    for name, load in list(blocks.loads.items())[:1]:
        if camera := _fit_load(problem, load):
            nuisances[Nuisance("camera", name)] = camera.problem.observed.ms - camera.fitted_ms
    return replace(problem, data={**counts, **nuisances}), camera


def _propose_spawning(blocks: Blocks, counts: Mapping[str, Floats]) -> dict[Nuisance, Floats]:
    """Each kind's rates of creation and of freeing or, for very many kinds, weighted sums of them.

    Either each entity costs about the same to create, or each kind's typical count does.
    """
    terms: dict[Nuisance, Floats] = {}
    for role, rates in zip(_ROLES, (blocks.created, blocks.freed), strict=True):
        own = {k: n for k, n in rates.items() if k in counts and _is_own(n, counts[k])}
        if len(own) > _MOST_SPAWNING_KINDS:
            every, typical = np.array([*own.values()]), [np.abs(counts[k]).mean() for k in own]
            own = {"all entities": every.sum(axis=0), "all kinds": np.reciprocal(typical) @ every}
        terms |= {Nuisance(role, name): n for name, n in own.items()}
    return terms


def _is_own(rate: Floats, count: Floats) -> bool:
    """Whether a rate of spawning can be told from the overhead, and from the count's own cost."""
    unusual = np.count_nonzero(~np.isclose(rate, median(rate)))
    return bool(
        unusual >= _LEAST_UNUSUAL_BLOCKS and np.ptp(count) and np.corrcoef(rate, count)[0, 1] < 0.9
    )


def _crosses_threshold(counts: Floats, threshold: int) -> bool:
    """Whether a count passes through the range in which the engine logs it as 0."""
    if not threshold or counts.min() > 0:
        return False
    # A block's mean can lie below the threshold even so, where the count crosses within it.
    top = threshold - 1
    below, just_above = (((counts > low) & (counts <= low + top)).sum() for low in (0, top))
    return bool(below < 0.3 * just_above and np.ptp(counts[counts > top]) > 0)


def _fit_load(problem: Problem, load: Floats) -> Fit | None:
    """A load such as draw calls, regressed on the counts; None if they explain all of it."""
    if not (np.isfinite(load).all() and load.min() >= 0 and np.ptp(load)):
        return None
    # Lifted, because the estimator's errors are relative and a load may be near zero.
    lifted = replace(problem.observed, ms=load + 3 * load.mean())
    fit = fit_problem(replace(problem, observed=lifted, options=Fitting()))
    return fit if (lifted.ms - fit.fitted_ms).std() >= 0.005 * load.mean() else None


def camera_errors(camera: Fit, fit: Fit) -> Floats:
    """Further columns for a fit's covariance factor: how much load each kind brings is estimated.

    A kind's cost includes the load that it brings, so that error passes into the cost in proportion
    to the load's own cost.
    """
    factor = camera.solution.cov_factor
    errors = np.zeros((len(fit.solution.coefs), factor.shape[1]))
    for load in (term for term in fit.problem.nuisances if term.role == "camera"):
        for key, (own, *_) in camera.problem.places.items():
            at = fit.problem.places[key][0]
            # A curve without a linear part has no coefficient for it to pass into.
            if np.array_equal(
                fit.problem.design[:, at], camera.problem.design[fit.problem.block, own]
            ):
                errors[at] = factor[own] * fit.coefficient(load)[0]
    return errors
