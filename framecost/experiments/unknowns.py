"""What a fitted model leaves unknown, and how noisy a new measurement would be."""

from dataclasses import dataclass

import numpy as np

from framecost.errors import FramecostError
from framecost.experiments.optimal_mixes import Choices
from framecost.model.cost_model import CostModel
from framecost.model.formula import Formula
from framecost.model.records import Cost
from framecost.regression import Floats
from framecost.regression.robust import spread

# A cost that nothing is known of may move the frame by this many times its length.
_WIDE_OPEN = 100.0
# A cheap kind is judged as if it moved the frame by this share, or it would take every mix.
_WORTH_KNOWING = 0.05
_LEAST_NOISE = 1e-4


@dataclass(frozen=True, slots=True)
class Unknowns:
    """The costs, and what each mix would measure, in terms of independent unit normals."""

    choices: Choices
    costs: Floats
    """One row for each kind."""
    sizes_ms: Floats
    """What each cost's error is weighed against."""
    limits_ms: Floats
    """A cost whose error is above this could be the whole frame, so is still unknown."""


def unknowns_of(
    model: CostModel, formula: Formula, costs: dict[str, Cost], levels: Floats
) -> Unknowns:
    """The unknowns are the fit's errors, its blind directions, and the kinds that it left out."""
    typical, width = model.typical, len(formula.coefficients)
    middle = formula.rows(typical)
    typical_ms = abs(float(middle[0] @ formula.coefficients))
    limits = typical_ms / np.array([max(kind.max, 1) for kind in model.counts.values()])
    # A kind that the fit left out gets a straight line, as one more coefficient.
    fitted = {term.kind for term in formula.terms}
    lines = np.eye(len(typical))[:, [kind not in fitted for kind in typical]]
    offsets = levels - np.array(list(typical.values()))[:, None]
    steps = np.array(
        [_steps(formula, typical, *each) for each in zip(typical, levels, strict=True)]
    )
    rows = np.dstack([steps, offsets[..., None] * lines[:, None, :]])
    slopes = np.hstack([np.vstack([formula.slope(*each) for each in typical.items()]), lines])

    def widened(columns: Floats) -> Floats:
        return np.pad(columns, ((0, lines.shape[1]), (0, 0)))

    blind = widened(np.array(formula.blind).reshape(-1, width).T)
    unseen = np.hstack([blind, np.eye(len(blind))[:, width:]])
    effects = np.abs(slopes @ unseen / limits[:, None]).max(axis=0)
    unseen = unseen[:, effects > 0] * _WIDE_OPEN / effects[effects > 0]
    errors = np.array(formula.root).reshape(width, -1)
    # Beside a new run, the offset that the fitted runs share is an error too.
    offset = formula.run_spread / np.sqrt(len(model.captures))
    errors = np.column_stack([errors, offset * np.array(formula.coefficients)])
    root = np.hstack([widened(errors), unseen])

    # To judge how long a mix takes, a kind of unknown cost is given an even share of the frame.
    reach = np.maximum(levels.max(axis=1), 1)
    guesses = np.minimum(limits, typical_ms / reach) / len(typical)
    unknown = np.array([cost.ms is None for cost in costs.values()])
    extra_ms = np.where(unknown[:, None], offsets * guesses[:, None], steps @ formula.coefficients)
    choices = Choices(
        middle[0] @ root[:width], rows @ root, typical_ms, extra_ms, formula.run_spread
    )
    sizes = np.maximum([abs(cost.ms or 0) for cost in costs.values()], _WORTH_KNOWING * limits)
    return Unknowns(choices, slopes @ root, sizes, limits)


def _steps(formula: Formula, typical: dict[str, float], kind: str, counts: Floats) -> Floats:
    """How the design row moves as one kind goes from its typical count to each of these."""
    steps = formula.rows(typical | {kind: counts}) - formula.rows(typical)
    if not np.isfinite(steps).all():
        raise FramecostError(
            f"The model has no steady frame at {kind}={counts[-1]:.0f}. Give a lower range."
        )
    return steps


def mix_noise(model: CostModel, name: str, frames: int, rounds: int) -> float | None:
    """The share by which a mix's time would be off after these visits, from the fit's scatter."""
    channel, points = model.channels[name], model.points
    measured = np.array(points.measured_ms[name], float)
    fitted = np.array(points.fitted_ms[name], float)
    used = np.isfinite(measured - fitted) & (fitted > 0)
    misses = (measured - fitted)[used]
    if channel.formula is None or len(misses) < 3:
        return None
    if channel.tail is None:
        # A table gains one row for each mix, however long that is measured.
        freedom = len(misses) - len(channel.formula.coefficients) + len(channel.formula.blind)
        scatter = np.sqrt(misses @ misses / max(freedom, 1))
        return max(float(scatter / fitted[used].mean()), _LEAST_NOISE)
    # Differences between neighbouring visits leave out slow drift, as the fit does.
    per_visit = int(np.clip(frames * len(misses) / model.frames.used, 1, max(1, len(misses) // 10)))
    shares = (misses / fitted[used])[: len(misses) // per_visit * per_visit]
    visits = shares.reshape(-1, per_visit).mean(axis=1)
    return max(float(spread(np.diff(visits)) / np.sqrt(2 * rounds)), _LEAST_NOISE)
