"""The estimator for per-frame captures: robust generalised least squares under `Noise`."""

from dataclasses import dataclass, replace

import numpy as np

from framecost.regression import Floats, scatter
from framecost.regression.least_squares import Constraints, Solution, solve
from framecost.regression.noise import FINEST, Noise, Runs
from framecost.regression.robust import median
from framecost.regression.whitening import Past, learn

_MOST_ROUNDS = 8
_DOUBTS = 3
_GROUPS = 40
_PRIOR_GROUPS = 10


@dataclass(frozen=True, slots=True)
class SeriesFit:
    """Coefficients whose covariance is that of these runs, and how far another run may be off."""

    solution: Solution
    noise: Noise
    run_spread: float
    freedom: float
    inflation: float
    """How much more the estimates vary than the whitened rows suggest, as a variance."""


@dataclass(frozen=True, slots=True)
class _Round:
    noise: Noise
    tail: float
    run_spread: float


def fit_series(
    design: Floats, runs: Runs, constraints: Constraints, start: Noise | None = None
) -> SeriesFit:
    """Alternate between the costs and the noise until the costs stand still."""
    noise = start or _first_guess(design, runs, constraints)
    columns = np.column_stack([design, runs.ms])
    solution = _solved(noise.rows(columns), noise, constraints)
    for number in range(_MOST_ROUNDS):
        before = solution.coefficients
        fitted = design @ before
        noise = _relearned(noise, fitted, design @ solution.root)
        rows = noise.rows(columns)
        last = _reweighted(noise, rows, noise.within(runs.ms - fitted), solution)
        noise = last.noise
        solution = _solved(rows, noise, constraints)
        moved = np.abs(solution.coefficients - before)
        settled = (moved <= 0.15 * np.linalg.norm(solution.root, axis=1) + 1e-12).all()
        if settled and number >= (1 if start else 2):
            break
    root, inflation = _covariance_root(last, rows, solution)
    # However many frames there are, only each run and each change of the counts speak of costs.
    changes = (np.diff(design, axis=0, prepend=0) != 0).any(axis=1) & runs.linked
    freedom = float(changes.sum() + len(runs.starts) - solution.rank + 2)
    return SeriesFit(replace(solution, root=root), noise, last.run_spread, freedom, inflation)


def _expected(fitted: Floats, runs: Runs) -> Floats:
    return np.maximum(fitted, runs.ms.min() / 2)


def _first_guess(design: Floats, runs: Runs, constraints: Constraints) -> Noise:
    """If a plain fit's residuals show drift, start from near differences, which it cannot fool."""
    rough = solve(design / runs.ms[:, None], np.ones(len(runs.ms)), constraints).coefficients
    expected = _expected(design @ rough, runs)
    miss = np.log(runs.ms / expected)
    jumps = np.abs(np.diff(miss, prepend=miss[0]))
    typical = max(1.5 * median(jumps), 1e-3)
    miss = (miss - median(miss)).clip(-3 * typical, 3 * typical)
    before = np.convolve(miss, np.ones(4))[: len(miss) - 1] / 2
    drifts = bool(miss[1:] @ before > 1.5 * (miss @ miss) / np.sqrt(len(miss)))
    past = Past.of(runs.starts[runs.run])
    memory = np.zeros(len(past.reach))
    memory[0] = 0.9 * drifts
    each_run = np.ones(len(runs.starts))
    sureness = np.append(runs.linked / typical, each_run / 0.03)
    trust = np.append((0.3 / np.maximum(jumps, 0.3)) ** 2, each_run)
    return Noise(runs, past, expected, runs.shares(runs.weight), memory, drifts, sureness, trust)


def _solved(rows: Floats, noise: Noise, constraints: Constraints) -> Solution:
    weighted = rows * noise.root_weights[:, None]
    return solve(weighted[:, :-1], weighted[:, -1], constraints)


def _relearned(noise: Noise, fitted: Floats, doubts: Floats) -> Noise:
    """The expected times, the runs' levels and the memory, given a fit and its possible errors."""
    runs = noise.runs
    noise = replace(noise, expected_ms=_expected(fitted, runs))
    noise = replace(noise, share=scatter.level_shares(runs, noise.within(runs.ms - fitted)))
    if doubts.shape[1] > _DOUBTS:
        some = noise.split(doubts)[0][:: 1 + len(doubts) // 300]
        doubts = doubts @ np.linalg.svd(some, full_matrices=False)[2][:_DOUBTS].T
    # Where drift shows at all, a short capture more often hides some of it than makes any up.
    caution = 1.6 if noise.drifts else 1.0
    series = noise.split(np.column_stack([runs.ms - fitted, caution * doubts]))[0]
    weights = noise.root_weights[: len(runs.ms)] * ~runs.broken
    return replace(noise, memory=learn(noise.past, series, weights))


def _reweighted(noise: Noise, rows: Floats, within: Floats, solution: Solution) -> _Round:
    runs, blocks = noise.runs, len(within)
    miss = rows[:, -1] - rows[:, :-1] @ solution.coefficients
    doubt = rows[:, :-1] @ solution.root
    leverage = np.minimum(np.einsum("ij,ij->i", doubt, doubt) * noise.root_weights**2, 0.95)
    sd, tail = scatter.block_scales(noise, (miss / np.sqrt(1 - leverage))[:blocks], within)
    own, drift = scatter.run_scales(runs, within)
    spread = scatter.run_spread(miss[blocks:], leverage[blocks:], own, drift)
    sd = np.maximum(np.append(sd, np.hypot(own, spread)), FINEST)
    squares = (miss / sd) ** 2
    trust = np.append((tail + 1) / (tail + squares[:blocks]), 9 / np.maximum(squares[blocks:], 9))
    sureness = np.append(runs.linked / sd[:blocks], 1 / sd[blocks:])
    return _Round(replace(noise, sureness=sureness, trust=trust), tail, spread)


def _covariance_root(last: _Round, rows: Floats, solution: Solution) -> tuple[Floats, float]:
    """A jackknife over stretches of time, leaning on the noise model where those are few.

    Each variance is widened by ν / (ν - 2), that of Student's t for the evidence behind it, so
    that 1.96 standard errors make a 95% interval.
    """
    noise, tail, blocks = last.noise, last.tail, len(last.noise.runs.ms)
    weighted = rows * noise.root_weights[:, None]
    basis = weighted[:, :-1] @ solution.root
    inner, outer = basis[:blocks], basis[blocks:]
    miss = (weighted[:, -1] - weighted[:, :-1] @ solution.coefficients)[:blocks]
    leverage = np.einsum("ij,ij->i", inner, inner)
    # What all runs may have in common against yet another is reported apart, as `run_spread`.
    common = noise.root_weights[blocks:] @ outer * last.run_spread / np.sqrt(len(outer))
    spread = outer.T @ outer - np.outer(common, common)
    if len(outer) > 1:
        freedom = max(len(outer) - float((outer**2).sum()) + 0.5, 3)
        spread *= freedom / (freedom - 2)
    inflation = 1.0
    if leverage.sum() > 1e-6:
        sandwich = _sandwich(inner, miss, leverage, miss**2 / noise.trust[:blocks], tail)
        inflation = max(float(np.trace(sandwich) / leverage.sum()), 1.0)
        # The jackknife and the bar on negative memory both err wide. Steady noise needs neither,
        # while a short capture that drifts shows too little of its drift.
        spread += sandwich * (
            1 + 100 / (blocks + 50) if noise.drifts else 0.85 + 60 / (blocks + 50)
        )
    values, vectors = np.linalg.eigh(spread)
    return solution.root @ (vectors * np.sqrt(np.maximum(values, 0))), inflation


def _sandwich(
    basis: Floats, miss: Floats, leverage: Floats, squares: Floats, tail: float
) -> Floats:
    groups = np.arange(0, len(miss), max(1, len(miss) // _GROUPS))
    member = np.repeat(np.arange(len(groups)), np.diff(groups, append=len(miss)))
    scores = push = np.add.reduceat(basis * miss[:, None], groups)
    # The first terms of (I - H)⁻¹, which undoes each stretch's pull on its own residuals.
    for _ in range(2):
        push = np.add.reduceat(basis * np.einsum("ij,ij->i", basis, push[member])[:, None], groups)
        scores = scores + push
    shares = np.add.reduceat(leverage, groups)
    rows = leverage.sum() ** 2 / (leverage @ leverage)
    freedom = min(shares.sum() ** 2 / (shares @ shares), rows / 3) + _PRIOR_GROUPS
    seen = 1 - _PRIOR_GROUPS / freedom
    # Student-t weights fall as a row moves away, so a row pulls less than its weight says.
    usual = tail / (tail + 2)
    pull = float(np.average((tail - squares) / (tail + squares), weights=leverage))
    pull = max((rows * pull + _PRIOR_GROUPS * usual) / (rows + _PRIOR_GROUPS), 0.3)
    meat = seen * scores.T @ scores + (1 - seen) * usual * basis.T @ basis
    return meat * freedom / (freedom - 2) / pull**2
