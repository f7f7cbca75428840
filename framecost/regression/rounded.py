"""Costs from frames that were rounded to whole ms, by a hidden Markov model.

    log work = log(design · coefficients) + slowness + logistic jitter

Each frame is interval-censored, and the machine's slowness is a Markov chain that drifts and now
and then jumps. Frames that flicker between two values pin the slowness down, so the next change of
the counts shows its cost.
"""

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost.regression import Floats, Indices
from framecost.regression.least_squares import Solution
from framecost.regression.noise import Observations

_WHOLE_BLOCKS = (0.55, 0.99)
"""The share of blocks whose mean is a whole number. Under a clock that counts whole ms it is lower,
and in exact data, which never flickers, it is higher."""
_LONGEST_MS = 12.0
"""Rounding hides too little of longer frames for this fit to gain."""
_SLOWNESS = 0.06 * np.sinh(np.linspace(-2.4, 3.4, 59))
"""The chain's states, from -0.33 to 0.9. They are closest around 0."""
_JITTER = 0.013
"""The logistic's scale. A smaller one could not be told from the spacing of the states."""
_STRAY = 0.004
"""The chance of a frame that the model does not explain, such as a small hitch."""
_USUAL_CHAIN = np.log([0.005, 0.002, 0.04, 0.12])
"""The prior means of the logs of the arguments of `_weigh_moves`. Their prior variances are 1."""
_PULL = 0.1
"""The weight of the first fit as a prior, which decides what no flicker does."""
_STEP_FRAMES = 10
_MOST_STEPS = 1500


class _Groups(msgspec.Struct, frozen=True):
    """Frames that share a block and a logged time, in the order of time."""

    frames: Floats
    log_limits: Floats
    """2 × groups: what their work lay between."""
    step: Indices
    """The step of the chain."""
    first_ms: Floats
    """Their work by the first fit."""
    shifts_ms: Floats
    """How that moves with each independent standard error of the first fit."""


def is_rounded(observed: Observations) -> bool:
    """Whether short frames are in whole ms, and so steady that most repeat the one before."""
    ms, totals = observed.ms, observed.ms * observed.weight
    if not (observed.is_coarse and np.allclose(totals, totals.round(), rtol=0)):
        return False
    return bool(
        _WHOLE_BLOCKS[0] < np.mean(ms % 1 == 0) < _WHOLE_BLOCKS[1] and ms.mean() < _LONGEST_MS
    )


def fit_rounded(design: Floats, observed: Observations, first: Solution) -> Solution:
    """The posterior mode, at the median slowness. It keeps the `first` fit's wider covariance."""
    from scipy.optimize import minimize

    ms, weight = observed.ms, observed.weight
    frames = weight[:, None] * np.column_stack([1 - ms % 1, ms % 1])
    block, upper = np.nonzero(frames)
    step = weight.cumsum()[block] // max(_STEP_FRAMES, weight.sum() / _MOST_STEPS)
    groups = _Groups(
        frames[block, upper],
        np.log(np.maximum(ms[block] // 1 + upper + [[-0.5], [0.5]], 1e-3)),
        np.unique(step, return_inverse=True)[1],
        (design @ first.coefs)[block],
        (design @ first.cov_factor)[block],
    )

    def loss(at: Floats) -> tuple[float, Floats]:
        return _evaluate(groups, at)[:2]

    best = minimize(
        loss,
        np.zeros(first.rank + len(_USUAL_CHAIN)),
        jac=True,
        options={"gtol": 0.05, "maxiter": 40},
    ).x
    states = _evaluate(groups, best)[2]
    level = np.exp(np.interp(0.5, states.cumsum() - states / 2, _SLOWNESS))
    coefs = first.coefs + first.cov_factor @ best[: first.rank]
    return replace(first, coefs=coefs * level)


def _evaluate(groups: _Groups, at: Floats) -> tuple[float, Floats, Floats]:
    """The negative log posterior, its gradient, and the share of the time in each state."""
    shifts, chain = np.split(at, [-len(_USUAL_CHAIN)])
    work_ms = np.maximum(groups.first_ms + groups.shifts_ms @ shifts, 1e-3)
    margins = (groups.log_limits - np.log(work_ms))[:, :, None] - _SLOWNESS
    low, high = np.tanh(margins / (2 * _JITTER)) / 2
    chance = high - low + _STRAY
    starts = np.flatnonzero(np.diff(groups.step, prepend=-1))
    logs = np.add.reduceat(groups.frames[:, None] * np.log(chance), starts)
    moves, derivatives = _weigh_moves(*np.exp(_USUAL_CHAIN + chain.clip(-4, 4)))
    likelihood, states, pairs = _forward_backward(logs, moves)
    # By Fisher's identity, the gradient is the mean of that for known states.
    slopes = (states[groups.step] * (high**2 - low**2) / chance).sum(axis=1) / _JITTER
    on_shifts = (slopes * groups.frames / work_ms) @ groups.shifts_ms
    on_chain = np.tensordot(derivatives, pairs - pairs.sum(axis=1, keepdims=True) * moves)
    pulls = np.append(_PULL * shifts, chain)
    loss = float(pulls @ at / 2 - likelihood)
    return loss, pulls - np.append(on_shifts, on_chain), states.mean(axis=0)


def _weigh_moves(drift: float, jump: float, fast: float, slow: float) -> tuple[Floats, Floats]:
    """The transition matrix, and the derivatives of its log weights by the log of each argument.

    `drift` is the usual step, `jump` the weight of a move to anywhere, and `fast` and `slow` are
    how far the slowness spreads below 0 and above.
    """
    distance = np.abs(_SLOWNESS[:, None] - _SLOWNESS) / drift
    near = np.exp(-distance)
    faster, slower = (_SLOWNESS.clip(max=0) / fast) ** 2, _SLOWNESS.clip(min=0) / slow
    weights = (near + jump) * np.gradient(_SLOWNESS) * (np.exp(-faster / 2 - slower) + 1e-12)
    each = near * distance / (near + jump), jump / (near + jump), faster, slower
    return weights / weights.sum(axis=1, keepdims=True), np.array(np.broadcast_arrays(*each))


def _forward_backward(logs: Floats, moves: Floats) -> tuple[float, Floats, Floats]:
    """The log likelihood, each step's posterior, and the expected number of each move.

    `logs` holds each step's log likelihood in each state.
    """
    highest = logs.max(axis=1, keepdims=True)
    seen = np.exp(logs - highest)
    forward, backward, totals = seen.copy(), np.ones_like(seen), np.empty(len(seen))
    expected = np.full(len(moves), 1 / len(moves))
    for at, row in enumerate(forward):
        totals[at] = row @ expected
        row *= expected / totals[at]
        expected = row @ moves
    seen /= totals[:, None]
    for at in range(len(seen) - 1, 0, -1):
        backward[at - 1] = moves @ (seen[at] * backward[at])
    pairs = forward[:-1].T @ (seen * backward)[1:] * moves
    return float(np.log(totals).sum() + highest.sum()), forward * backward, pairs
