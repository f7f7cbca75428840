"""How far runs of one build differ: a prior at first, and measured as runs come in.

    a run's times = the build's × (1 + level of the run) + a random effect of each cost + fit error

The variance of the level has a scaled inverse-χ² prior, which repeats and nights update.
"""

from collections.abc import Sequence

import msgspec
import numpy as np

from framecost.gate.estimates import LoadEstimate
from framecost.regression import Floats
from framecost.regression.robust import median

DF_PER_DIFFERENCE = 0.6
"""Differences between neighbours overlap, so each is worth less than one degree of freedom."""
_PRIOR_RUNS = 4
"""The prior counts as this many runs' worth of evidence."""
_FULL_RUN = 2000
"""Frames. A shorter run averages over too few of the machine's changes of speed."""
_RANDOM_EFFECT_SD = 0.02
"""The share by which one kind's cost moves against the others' between runs: caches, layout."""
_LEAST_NIGHTS = 5


class RunNoise(msgspec.Struct, frozen=True):
    """What is known of a channel's run-to-run variation."""

    calm_sd: float
    """The prior standard deviation of the level of even a calm run."""
    squares: float = 0.0
    """The measured differences of level, squared, in units of their prior variances."""
    dof: float = 0.0

    def prior_sd(self, estimate: LoadEstimate) -> float:
        """The standard deviation of one run's level, before any runs are set side by side."""
        brevity = min(max(_FULL_RUN / (estimate.frames or _FULL_RUN), 1) ** 0.25, 2.5)
        return float(np.hypot(self.calm_sd * brevity, estimate.drift))

    def level_error(self, estimate: LoadEstimate) -> float:
        """The relative standard error of an estimate's level."""
        scale = (_PRIOR_RUNS + self.squares) / (_PRIOR_RUNS + self.dof)
        return self.prior_sd(estimate) * float(np.sqrt(scale / len(estimate.levels)))

    def covariance(self, estimate: LoadEstimate, usual_ms: Floats) -> Floats:
        """Of an estimate about its build's true times, which are near `usual_ms`."""
        frame_ms = max(abs(usual_ms.sum()), estimate.played_ms)
        sd = _RANDOM_EFFECT_SD * np.minimum(np.abs(usual_ms[:-1]), frame_ms)
        # What the random effects do to the whole frame is in the level already.
        effects = np.vstack([np.diag(sd), -sd]) / np.sqrt(len(estimate.levels))
        level = self.level_error(estimate) * usual_ms
        factor = np.column_stack([estimate.cov_factor, effects, level])
        return factor @ factor.T + np.eye(len(usual_ms)) * (1e-4 * frame_ms) ** 2

    def with_repeats(self, estimates: Sequence[LoadEstimate]) -> "RunNoise":
        """Updated by estimates that are all of one build."""
        squares = sum(e.levels @ e.levels / self.prior_sd(e) ** 2 for e in estimates)
        dof = sum(len(e.levels) - 1 for e in estimates)
        if len(known := [e for e in estimates if e.is_known]) > 1:
            levels = np.log([e.ms.sum() for e in known])
            weights = np.array([len(e.levels) / self.prior_sd(e) ** 2 for e in known])
            squares += weights @ (levels - np.average(levels, weights=weights)) ** 2
            dof += len(known) - 1
        return RunNoise(self.calm_sd, self.squares + float(squares), self.dof + dof)

    def with_nights(self, estimates: Sequence[LoadEstimate]) -> "RunNoise":
        """Updated by the change from each night to the next, in which builds may differ."""
        if len(nights := [e for e in estimates if e.is_known]) < _LEAST_NIGHTS:
            return self
        errors = np.array([self.level_error(night) for night in nights])
        jumps = np.diff(np.log([e.ms.sum() for e in nights])) / np.hypot(errors[1:], errors[:-1])
        dof = DF_PER_DIFFERENCE * len(jumps)
        return RunNoise(self.calm_sd, dof * winsorized_variance(jumps), dof)

    def combine(self, estimates: Sequence[LoadEstimate], usual: Floats) -> tuple[Floats, Floats]:
        """The precision-weighted mean of one build's estimates, and its covariance."""
        covariances = np.array([self.covariance(estimate, usual) for estimate in estimates])
        if len(estimates) == 1:
            return estimates[0].ms, covariances[0]
        precisions = np.linalg.inv(covariances)
        covariance = np.linalg.inv(precisions.sum(axis=0))
        scores = np.einsum("tij,tj->i", precisions, [estimate.ms - usual for estimate in estimates])
        return usual + covariance @ scores, covariance


def usual_ms(estimates: Sequence[LoadEstimate]) -> Floats:
    """Times that are typical of the estimates, leaving out what each cannot tell."""
    errors = np.array([np.linalg.norm(e.cov_factor, axis=1) / e.played_ms for e in estimates])
    return np.average([e.ms for e in estimates], axis=0, weights=1 / (1 + (errors / 0.3) ** 2))


def winsorized_variance(jumps: Floats) -> float:
    """The variance of differences between neighbours, of which a few may be real changes."""
    # Cut at four times the median size; the factor restores the variance of normal values.
    return float(np.minimum(jumps**2, 16 * median(jumps**2)).mean()) * 1.03
