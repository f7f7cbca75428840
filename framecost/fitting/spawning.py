"""The one-off cost of creating and of freeing an entity."""

import numpy as np

from framecost.fitting.estimation import CHURN
from framecost.fitting.pool import Pool
from framecost.fitting.problem import Fit
from framecost.model.records import Estimate, SpawnCost
from framecost.regression import Z95, Floats
from framecost.regression.least_squares import solve
from framecost.regression.robust import spread

_MOST_STEPS = 3000


def spawn_costs(fit: Fit, pool: Pool, channel: str) -> dict[str, SpawnCost]:
    """From the frames on which counts stepped, or from the fit's terms for those that churn."""
    found = _from_steps(fit, pool, channel) | {
        key: fit.nuisance(key) for key in fit.problem.nuisances if key[0] in CHURN
    }

    def estimate(key: tuple[str, str]) -> Estimate:
        ms, error = found.get(key, (0, np.inf))
        half = Z95 * float(np.hypot(error, fit.run_spread * ms))
        return Estimate(ms, ms - half, ms + half) if np.isfinite(half) else Estimate()

    return {
        kind: SpawnCost(*(estimate((what, kind)) for what in CHURN))
        for kind in fit.problem.laws
        if any((what, kind) in found for what in CHURN)
    }


def _from_steps(fit: Fit, pool: Pool, channel: str) -> dict[tuple[str, str], tuple[float, float]]:
    excess = pool.joined(lambda c: (c.spawns.excess_ms, c.spawns.row), channel)
    # Where a frame waited for a cap, spawning hid in the wait.
    seen = np.isin(pool.blocks_at(lambda c: c.spawns.row), fit.problem.block) & np.isfinite(excess)
    rows = np.flatnonzero(seen)[:: 1 + int(seen.sum()) // _MOST_STEPS]
    columns = {}
    for kind in fit.problem.laws:
        change = pool.joined(lambda c: (c.spawns.change, c.spawns.row), kind, 0)[rows]
        for what, moved in zip(CHURN, (change.clip(min=0), -change.clip(max=0)), strict=True):
            if np.count_nonzero(moved) >= 3:
                columns[what, kind] = moved
    if not columns or len(rows) < 2 * len(columns) + 2:
        return {}
    estimates = _robust_line(np.column_stack(list(columns.values())), excess[rows])
    return dict(zip(columns, estimates, strict=True))


def _robust_line(design: Floats, ms: Floats) -> list[tuple[float, float]]:
    """Coefficients and standard errors, for scatter that grows with the size of the step."""
    root = 1 / (np.abs(ms) + np.abs(ms).mean() + 1e-9)
    for _ in range(4):
        fitted = design @ solve(design * root[:, None], ms * root).coefficients
        scale = np.abs(fitted) + 0.3 * np.abs(fitted).mean() + 1e-9
        miss = (ms - fitted) / scale
        root = 1 / scale / np.sqrt(1 + (miss / (3 * spread(miss) + 1e-9)) ** 2)
    solution = solve(design * root[:, None], ms * root)
    basis = (design * root[:, None]) @ solution.root
    miss = (ms - design @ solution.coefficients) * root / np.maximum(1 - (basis**2).sum(1), 0.1)
    errors = 1.15 * np.linalg.norm((basis * miss[:, None]) @ solution.root.T, axis=0)
    errors[solution.undecided] = np.inf
    return list(zip(solution.coefficients.tolist(), errors.tolist(), strict=True))
