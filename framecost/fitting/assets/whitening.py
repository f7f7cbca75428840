"""The regression on each asset's count, under the noise of a fit that has them as one."""

from collections.abc import Sequence

import msgspec
import numpy as np

from framecost.fitting.assets.folding import FOLDED
from framecost.fitting.backtest import assign_stretches
from framecost.fitting.pool import Pool
from framecost.fitting.problem import Fit
from framecost.regression import Floats
from framecost.regression.least_squares import solve
from framecost.regression.pooling import Posterior

_COLUMNS_AT_ONCE = 32
_LEVEL_SD = 0.001


class AssetRows(msgspec.Struct, frozen=True):
    """The whitened counts and times, less what some other columns explain of them."""

    design: Floats
    target: Floats
    others: Floats
    """Blocks × those columns, not whitened: the fit's design, and then any further ones."""
    others_coefs: Floats
    """Their coefficients if the assets cost nothing."""
    takeover: Floats
    """Those columns × assets: how far each coefficient falls as an asset's cost rises by a unit."""
    others_factor: Floats
    """Of their covariance if the assets' costs were known."""

    def estimate_others(self, posterior: Posterior) -> tuple[Floats, Floats]:
        """The other columns' coefficients, and a factor of their covariance."""
        state = posterior.state
        factors = [self.others_factor * state.noise**0.5, posterior.whiten(self.takeover)]
        return self.others_coefs - self.takeover @ state.linear, np.hstack(factors)


def whiten_assets(
    fit: Fit, pool: Pool, names: Sequence[str], unit_ms: float, further: Floats
) -> AssetRows:
    """`pool` has each asset's count, and `further` more columns for each of its blocks."""
    own, firmness = fit.problem, 1 / (_LEVEL_SD * fit.fitted_ms.mean())

    def whiten(columns: Floats) -> Floats:
        # The noise allows a whole run to be faster, and the prior would use that to shrink every
        # cost. So one more row holds the mean frame where the fit has it.
        return np.vstack([fit.whiten(columns), firmness * columns.mean(axis=0)])

    free, sums = (
        own.constraints.free,
        [own.places[name][0] for name in FOLDED if name in own.places],
    )
    free, more = free[:, ~free[sums].any(axis=0)], further.shape[1]
    free = np.pad(free, (0, more))
    free[len(free) - more :, free.shape[1] - more :] = np.eye(more)
    others = np.hstack([own.design, further[own.block]])
    whitened = whiten(others @ free)
    factor = solve(whitened, np.zeros(len(whitened))).cov_factor
    basis, factor = whitened @ factor, free @ factor
    design = np.empty((len(basis), len(names)), order="F")
    along = np.empty((basis.shape[1], len(names)))
    for start in range(0, len(names), _COLUMNS_AT_ONCE):
        some = slice(start, start + _COLUMNS_AT_ONCE)
        counts = np.array([pool.blocks.counts[name][own.block] for name in names[some]])
        columns = whiten(counts.T) * unit_ms
        along[:, some] = basis.T @ columns
        design[:, some] = columns - basis @ along[:, some]
    (target,) = whiten((own.observed.ms - own.design @ own.constraints.fixed)[:, None]).T
    target[-1] += firmness * (fit.fitted_ms - own.observed.ms).mean()
    explained = basis.T @ target
    return AssetRows(
        design, target - basis @ explained, others, factor @ explained, factor @ along, factor
    )


def predict_held_out(
    fit: Fit,
    pool: Pool,
    names: Sequence[str],
    unit_ms: float,
    rows: AssetRows,
    posterior: Posterior,
) -> Floats:
    """How each block's time changes if the assets are priced without the stretch that it is in."""
    starts, stretch = assign_stretches(fit, len(rows.target) - 1)
    resid, noise = rows.target - rows.design @ posterior.state.linear, posterior.state.noise
    shifts = np.zeros((len(starts), len(names)))
    for number in range(len(starts)):
        whitened = posterior.whiten(rows.design[own := np.flatnonzero(stretch == number)])
        shifts[number] = -posterior.covary(_leave_out(whitened, resid[own], noise)[None])[:, 0]
    lengths = np.diff(starts, append=len(fit.problem.block))
    taken = (shifts @ rows.takeover.T).repeat(lengths, axis=0)
    shift_ms = -np.einsum("ij,ij->i", rows.others, taken)
    for name, shift in zip(names, shifts.T * unit_ms, strict=True):
        shift_ms += pool.blocks.counts[name][fit.problem.block] * shift.repeat(lengths)
    return shift_ms


def _leave_out(whitened: Floats, resid: Floats, noise: float) -> Floats:
    """Qᵀ (noise · I - Q·Qᵀ)⁻¹ e, by whichever of its two forms has the smaller matrix."""
    noise *= 1 + 1e-9
    if len(whitened) < whitened.shape[1]:
        left = noise * np.eye(len(whitened)) - whitened @ whitened.T
        return np.asarray(whitened.T @ np.linalg.solve(left, resid))
    left = noise * np.eye(whitened.shape[1]) - whitened.T @ whitened
    return np.asarray(np.linalg.solve(left, whitened.T @ resid))
