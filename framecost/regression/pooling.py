"""Partial pooling of many positive coefficients, each of which leans on what is known of it.

    coefficient = (features · β) × exp(groups · γ) × a deviation of its own

Two steps alternate. A linear mixed model, in which each deviation is normal with a variance of its
own, gives β, γ and what the data alone says of each coefficient (its cavity distribution, as in
expectation propagation). `shrinkage` then fits the law of the deviations to those, which gives each
coefficient's posterior and its next variance.
"""

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost.regression import Floats, Indices
from framecost.regression.least_squares import square_root
from framecost.regression.robust import quantile, thinning
from framecost.regression.shrinkage import Shrinkage, shrink

_T_DOF = 4
"""A deviation's next variance is that of an EM step for Student's t."""
_ROBUST_WIDENING = 1.5
"""Rows with Student-t weights tell less than their weighted residuals suggest."""
_CALIBRATION_ROWS = 1000
_RELEVANCE_ROUNDS = 20
_MAIN_SD = 0.3

_EXTRA_SD = 0.05
"""Before any data, a further feature or a group moves a coefficient by about this share."""
_RECONCILING_ROUNDS = 4
"""Each keeps the share of a gap that the data decides, so only well-known sums are restored."""
_MOST_GROUP_STEP = 1.0


class PriorMean(msgspec.Struct, frozen=True):
    """What is known of k coefficients before any data. Its own coefficients are β, then γ."""

    features: Floats
    """k × features, each about 1 in size. The first is the constant 1."""
    groups: Floats
    """k × groups: 1 for a member."""
    blocks: Indices
    """For each of β and γ, the block whose prior variance it shares. Block 0 keeps a wide one."""

    @property
    def main(self) -> Indices:
        """The features of block 0."""
        return np.flatnonzero(self.blocks == 0)

    def with_factor(self, factors: Floats) -> "PriorMean":
        """The same times a power of these. The exponent is the last coefficient."""
        groups = np.column_stack([self.groups, np.log(factors)])
        return PriorMean(self.features, groups, np.append(self.blocks, self.blocks.max() + 1))

    def evaluate(self, coefs: Floats, floor: float) -> tuple[Floats, Floats, Floats]:
        """The means as they come, the same kept above zero, and their Jacobian."""
        width = self.features.shape[1]
        line, factor = self.features @ coefs[:width], np.exp(self.groups @ coefs[width:])
        positive = np.maximum(line, floor) * factor
        jacobian = np.hstack([self.features * factor[:, None], self.groups * positive[:, None]])
        return line * factor, positive, jacobian


class Pooled(msgspec.Struct, frozen=True):
    """The state of the fit, in a unit in which the coefficients are about 1."""

    coefs: Floats
    """β and γ."""
    prior_variances: Floats
    """Of each block of them."""
    floor: float
    """The least that features · β is taken to be."""
    variances: Floats
    """Of each deviation."""
    linear: Floats
    """The coefficients by the linear model, which may be below zero."""
    noise: float = 1.0
    """The variance of the rows."""

    @classmethod
    def start(cls, prior: PriorMean) -> "Pooled":
        """All coefficients 1, give or take as much."""
        ones, blocks = np.ones(len(prior.features)), prior.blocks.max() + 1
        return cls(np.eye(len(prior.blocks))[0], np.full(blocks, 0.25), 0.1, ones, ones)


class Posterior(msgspec.Struct, frozen=True):
    """The coefficients, and the covariance of the linear model: AᵀA + B·Bᵀ."""

    state: Pooled
    shrinkage: Shrinkage
    expected: Floats
    """What each coefficient would be by the others alone."""
    own_factor: Floats
    """A, from the deviations. It is lower triangular."""
    variances: Floats
    """Of the deviations, as they were taken for it."""
    shared_factor: Floats
    """B, from the errors of β and γ."""
    coefs_factor: Floats
    """Of the covariance of β and γ."""

    def reconcile(self) -> Floats:
        """The shrunken values, moved so that the sums which the data knows well still hold.

        Each was found alone, and those of coefficients that always came together need not add up.
        """
        values, own = self.shrinkage.values, self.own_factor
        gap = values - self.state.linear
        for _ in range(_RECONCILING_ROUNDS):
            gap = gap - own.T @ (own @ (gap / self.variances))
        return (values - gap).clip(*map(self.shrinkage.quantile, (0.025, 0.975)))

    def whiten(self, rows: Floats) -> Floats:
        """For linear functions of the coefficients, rows whose products are their covariances."""
        from scipy.linalg import blas

        own = blas.dtrmm(1.0, self.own_factor, rows.T, lower=True).T
        return np.hstack([own, rows @ self.shared_factor])

    def covary(self, whitened: Floats) -> Floats:
        """The covariance of each coefficient with some functions, given as `whiten` gives them."""
        own, shared = np.split(whitened, [len(self.own_factor)], axis=1)
        return (own @ self.own_factor).T + self.shared_factor @ shared.T


def fit_pooled(
    design: Floats,
    target: Floats,
    prior: PriorMean,
    state: Pooled,
    rounds: int,
    *,
    robust: bool = True,
) -> Posterior:
    """Go on from `state` for some rounds. The rows are independent, and alike in variance.

    `robust` says that they have Student-t weights in them.
    """
    gram, some = design.T @ design, thinning(len(target), _CALIBRATION_ROWS)
    sample, widening = design[some], _ROBUST_WIDENING**0.5 if robust else 1
    for _ in range(rounds):
        score = design.T @ (target - design @ state.linear)
        found = _update(gram, score, prior, state)
        resid = target[some] - sample @ found.state.linear
        leverage = (found.whiten(sample) ** 2).sum(axis=1) / state.noise
        state = replace(
            found.state, noise=_calibrate_noise(resid * widening, leverage, state.noise)
        )
    return replace(found, state=replace(state, noise=found.state.noise))


def _calibrate_noise(resid: Floats, leverage: Floats, before: float) -> float:
    """The variance of the rows that decide the coefficients, by their studentized residuals."""
    left = (1 - leverage).clip(0.02, 1)
    # Where each row decides a coefficient of its own, the residuals say little, and this stays.
    found = leverage @ resid**2 + before
    return max(float(found / (leverage @ left + 1)), 1e-3)


def _update(gram: Floats, score: Floats, prior: PriorMean, state: Pooled) -> Posterior:
    """One round. `score` is the design times the residuals of `state.linear`."""
    from scipy.linalg import cholesky, lapack

    precision = gram / state.noise
    precision.flat[:: len(gram) + 1] = precision.diagonal() * (1 + 1e-12) + 1 / state.variances
    lower = cholesky(precision.T, lower=True, overwrite_a=True, check_finite=False)
    own = lapack.dtrtri(lower, lower=True, overwrite_c=True)[0]
    mean, _, jacobian = prior.evaluate(state.coefs, state.floor)
    scaled = jacobian / state.variances[:, None]
    # With β and γ as they are, and then how far the coefficients follow a change of those.
    pull = score / state.noise + (mean - state.linear) / state.variances
    solved = own.T @ (own @ np.column_stack([pull, scaled]))
    linear, following = state.linear + solved[:, 0], solved[:, 1:]
    step, factor, prior_variances = _step_prior_mean(
        scaled.T @ (jacobian - following), scaled.T @ (linear - mean), prior, state
    )
    linear, mean = linear + following @ step, mean + jacobian @ step
    shared, mean_factor = following @ factor, jacobian @ factor
    measured, errors, expected, doubt = _remove_own_priors(
        np.column_stack([linear, mean]),
        np.einsum("ij,ij->j", own, own),
        np.stack([shared, mean_factor]),
        state.variances,
    )
    width = prior.features.shape[1]
    coefs = state.coefs + np.append(step[:width], step[width:].clip(-_MOST_GROUP_STEP, 1))
    raw, positive, _ = prior.evaluate(coefs, state.floor)
    expected = np.maximum(raw + expected - mean, positive / 2)
    doubt = np.minimum(np.hypot(doubt, positive - raw) / expected, 1.5)
    shrinkage = shrink(measured, np.minimum(errors, 1e4 * expected), expected, doubt)
    core = positive**2 * np.expm1(min(shrinkage.prior_sd(0.5), 1) ** 2)
    variances = (_T_DOF * core + shrinkage.mean_square(raw)) / (_T_DOF + 1)
    floor = quantile(shrinkage.values / np.exp(prior.groups @ coefs[width:]), 0.02) / 2
    after = Pooled(coefs, prior_variances, floor, variances, linear, state.noise)
    return Posterior(after, shrinkage, expected, own, state.variances, shared, factor)


def _step_prior_mean(
    information: Floats, score: Floats, prior: PriorMean, state: Pooled
) -> tuple[Floats, Floats, Floats]:
    """A Gauss-Newton step of β and γ, their covariance factor, and their blocks' prior variances.

    Those are fitted by MacKay's rule for automatic relevance determination.
    """
    root, variances = square_root(information), state.prior_variances.copy()
    # The priors of β are on shares of the mean coefficient, and the main features split it evenly.
    width, main = prior.features.shape[1], prior.blocks == 0
    level = np.maximum(prior.features @ state.coefs[:width], state.floor).mean()
    scales = np.where(np.arange(len(main)) < width, level, 1)
    offsets = state.coefs - main * level / main.sum()
    for _ in range(_RELEVANCE_ROUNDS):
        variances[0] = _MAIN_SD**2
        each = variances[prior.blocks] * scales**2
        covariance = np.linalg.inv(root @ root.T + np.diag(1 / each))
        step = covariance @ (score - offsets / each)
        decided = np.bincount(prior.blocks, 1 - covariance.diagonal() / each)
        squares = np.bincount(prior.blocks, ((offsets + step) / scales) ** 2)
        variances = (squares + _EXTRA_SD**2) / (decided + 1)
    return step, square_root(covariance), variances


def _remove_own_priors(
    means: Floats, own_variance: Floats, factors: Floats, variances: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Each coefficient and its prior mean, with their errors, had it not been tied to that mean.

    `means` is k × 2 and `factors` 2 × k × anything: the coefficients, then their prior means. The
    tie is one observation, that their difference is 0, and a rank-one update takes it out again.
    """
    gap = factors[0] - factors[1]
    with_gap = np.einsum("aij,ij->ia", factors, gap) + own_variance[:, None] * [1, 0]
    left = np.maximum(variances - with_gap[:, 0] + with_gap[:, 1], 1e-9 * variances)[:, None]
    untied = means + with_gap * (means[:, :1] - means[:, 1:]) / left
    tied_variance = np.einsum("aij,aij->ia", factors, factors) + own_variance[:, None] * [1, 0]
    errors = np.sqrt(tied_variance + with_gap**2 / left)
    return untied[:, 0], errors[:, 0], untied[:, 1], errors[:, 1]
