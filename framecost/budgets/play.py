"""The play as it was recorded: what its frames took, and the scene that stands for it."""

import numpy as np

from framecost.budgets.percentiles import judged_frame, rank_error
from framecost.model.cost_model import CostModel
from framecost.model.effects import Band, Estimate
from framecost.model.mixes import correlation_matrix, whiten_counts
from framecost.model.recorded import Recorded
from framecost.model.waiting import MOST_JITTER, bound_work
from framecost.regression import Floats

_SCENES_TRIED = 801
_EXACT_ROWS = 21
"""Of up to so many rows, the line through p95 and p99 ends exactly at the slowest."""


def recorded_frame(model: CostModel, percentile: float | None, *, trust_fit: bool) -> Estimate:
    """The recorded work at a percentile, with its sampling error; or the mean; or a table's
    slowest row. Only with `trust_fit` may the fit stand in for what was not measured."""
    recorded = model.recorded
    if recorded is None or (recorded.modelled and not trust_fit):
        recorded = _from_observed(model, trust_fit=trust_fit)
    if percentile is None:
        return recorded.mean
    knots, error = recorded.percentiles, rank_error(model, percentile)
    ms, low, high = np.array([[w.ms, w.low, w.high] for w in recorded.work], float).T
    # Between two stored percentiles, all that is sure is that the time lies between theirs.
    below = max((knot for knot in knots if knot <= percentile), default=knots[0])
    above = min((knot for knot in knots if knot >= percentile), default=np.inf)
    return Band(
        _read_off(percentile, knots, ms),
        _read_off(min(below, percentile - error, knots[-1]), knots, low),
        _read_off(max(above, min(percentile + error, knots[-1])), knots, high),
    ).first()


def _read_off(percentile: float, knots: list[float], values: Floats) -> Floats:
    if percentile in knots:
        return values[[knots.index(percentile)]]  # Its neighbour may be unknown.
    return np.interp([percentile], knots, values, right=np.nan)


def _from_observed(model: CostModel, *, trust_fit: bool) -> Recorded:
    """What the median, p95, p99 and mean tell, which are all that a model of format 1 kept."""

    def observed(name: str) -> Floats:
        seen = model.channels[name].observed
        slowest = seen.p99_ms + (seen.p99_ms - seen.p95_ms) / 4
        last = seen.mean_ms if model.frames.gameplay else slowest
        return np.array([seen.median_ms, seen.p95_ms, seen.p99_ms, last])

    frames, cap = observed(model.time), model.frame.cap
    low, high = bound_work(frames, cap, MOST_JITTER)[0], bound_work(frames, cap)[1]
    if cap and model.frames.gameplay:
        # A mean mixes frames that waited with frames that did not.
        low[-1], high[-1] = 0, frames[-1]
    ms = np.where(low == high, low, np.nan)
    if others := [observed(name) for name in model.threads if name != model.time]:
        # The slowest thread's percentile is at least that of each thread.
        busiest = np.max(others, axis=0) + model.gap_ms
        if model.time in model.threads:
            ms, low, high = (np.maximum(each, busiest) for each in (ms, low, high))
        else:
            ms = low = busiest.clip(low, high)
    # No recorded scene was heavier than that with the most of every kind.
    knots, heaviest = [50.0, 95.0, 99.0], {name: kind.max for name, kind in model.counts.items()}
    with np.errstate(all="ignore"):
        tops = np.array([judged_frame(model, heaviest, at).high[0] for at in (*knots, 99)])
    if not model.frames.gameplay and model.frames.read > _EXACT_ROWS:
        high = np.maximum(high, tops if trust_fit else np.nan)
    elif cap and trust_fit:
        high = np.fmin(high, np.maximum(tops, low))
    work = Band(ms, low, high).estimates()
    return Recorded(knots, work[:3], work[3])


def choose_scene(model: CostModel, frame_ms: float | None, at: float | None) -> dict[str, float]:
    """The counts that stand for the recorded play, where its frame at percentile `at` took so long.

    They lie on the line along which the counts rose with the time, within what was measured, where
    the fit gives that frame. A table has its slowest row's, and a mean frame the mean counts.
    """
    if model.recorded and model.recorded.counts:
        return model.recorded.counts
    if frame_ms is None or (at is None and model.frames.gameplay):
        return model.typical
    names, matrix = correlation_matrix(model.counts)
    spreads = np.array([model.counts[name].spread for name in names])
    steps = np.linspace(-1, 1, _SCENES_TRIED)
    best, least_gap = model.typical, np.inf
    means = {name: np.asarray(count) for name, count in best.items()}
    for results in (model.channels[thread].results for thread in model.threads):
        swings = np.nan_to_num(results.marginal(model.typical, names).values) * spreads
        if (variance := swings @ matrix @ swings) <= 0 and not results.load:
            continue
        # How each count changes, on average, with one standard deviation of this thread's time.
        slopes = spreads * (matrix @ swings) / np.sqrt(variance if variance > 0 else np.inf)
        moves = dict(zip(names, slopes * model.farthest_mix, strict=True))
        scenes = {
            name: np.clip(kind.typical + steps * moves.get(name, 0), kind.min, kind.max)
            for name, kind in model.counts.items()
        }
        if (load := results.load) and (usual := load.total(means)) > 0:
            # Pooled assets rise together, from their lightest measured load to their heaviest.
            least, most = load.count.measured
            scale = np.interp(steps, [-1, 0, 1], [least / usual, 1, most / usual])
            scenes |= {name: model.counts[name].typical * scale for name in load.weights}
        with np.errstate(all="ignore"):
            gaps = np.abs(judged_frame(model, scenes, at).ms - frame_ms)
        distances = np.linalg.norm(whiten_counts(model.counts, scenes), axis=0)
        distances = np.broadcast_to(distances, steps.shape)
        gaps[np.isnan(gaps) | (distances > model.farthest_mix)] = np.inf
        # Of scenes that do about as well, the one nearest to the mean counts.
        gaps += 0.002 * frame_ms * distances
        if gaps.min() < least_gap:
            least_gap = gaps.min()
            best = {name: float(counts[gaps.argmin()]) for name, counts in scenes.items()}
    return best
