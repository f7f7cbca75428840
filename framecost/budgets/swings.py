"""What the counts that a scene leaves out add to its slow frames, by rising and falling."""

from collections.abc import Iterator, Mapping
from math import hypot
from statistics import NormalDist

import numpy as np

from framecost.errors import listed
from framecost.findings import Finding
from framecost.model.cost_model import CostModel
from framecost.model.effects import Estimate
from framecost.model.mixes import conditional_covariance
from framecost.model.prediction import Prediction
from framecost.model.work import Work
from framecost.units import amount, duration


def check_swings(
    model: CostModel, steady: Prediction, frame: Estimate, percentile: float, budget_ms: float
) -> Iterator[Finding]:
    """Objects to a scene that fits only while the counts that it leaves out stay at their means.

    Their swings are taken to be normal, and independent of the frames' own scatter.
    """
    given = steady.counts.keys() - set(steady.followed)
    if not (given and steady.followed):
        return
    if steady.work_ms is None or frame.ms is None or (frame.high or np.inf) > budget_ms:
        return
    scenes = [_busy_scene(model, name, steady.counts, given, percentile) for name in model.threads]
    busy_ms, busy = max(
        ((float(Work.at(model, steady.counts | each).steady.ms[0]), each) for each in scenes),
        key=lambda pair: pair[0],
    )
    scatter_ms = max(frame.ms - steady.work_ms, 0)
    more_ms = hypot(max(busy_ms - steady.work_ms, 0), scatter_ms) - scatter_ms
    if (frame.high or 0) + more_ms > budget_ms:
        counts = listed(f"{name}={amount(round(count))}" for name, count in busy.items())
        message = (
            f"The scene leaves out {listed(busy)}, which rose and fell in the capture. With that, "
            f"the frame may take about {duration(frame.ms + more_ms)}. Give the most that the "
            f"scene will have; in busy moments that was about {counts}."
        )
        yield Finding("swings", message, tuple(busy))


def _busy_scene(
    model: CostModel, thread: str, counts: Mapping[str, float], given: set[str], percentile: float
) -> dict[str, float]:
    """The likeliest counts at which the kinds that were not given take this percentile of time."""
    names, covariance = conditional_covariance(model.counts, given)
    if not names:
        return {}
    costs = np.nan_to_num(model.channels[thread].results.marginal(counts, names).values)
    pull = covariance @ costs
    if not costs @ pull > 0:
        return {}
    moves = (
        NormalDist().inv_cdf(min(max(percentile, 50), 99.99) / 100) * pull / np.sqrt(costs @ pull)
    )
    order = np.argsort(-moves * costs)
    return {
        names[at]: float(counts[names[at]] + moves[at]) for at in order if moves[at] * costs[at] > 0
    }
