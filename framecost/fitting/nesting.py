"""Finds, from their values, which timers lie within a channel and which within each other.

Each timer, the longest first, is taken out of the time that some node has left to itself. It can
be only where that leaves no time and no cost below zero. Among such places, it is where its own
jitter shows most.
"""

import msgspec
import numpy as np

from framecost.regression import Flags, Floats
from framecost.regression.affinity import correlate_partially, damp
from framecost.regression.least_squares import solve
from framecost.regression.lines import Lines
from framecost.regression.robust import quantile

_CLEAR_Z = 3.5
_ROUNDING = 0.02
"""The share by which a timer may exceed what holds it, on the same share of the rows."""
_LEAST_SLOPE = 0.5
"""The time that holds a timer follows its jitter by 1, or by more where both follow the machine."""


class Traits(msgspec.Struct, frozen=True):
    """What is known of each column beforehand."""

    stated: Flags
    """The format says that it lies within the channel."""
    exclusive: Flags
    """The format says that it holds no timer, and lies in none."""
    blurred: Flags
    """It is an average, or in whole milliseconds, so single rows tell little of it."""


class Nesting(msgspec.Struct, frozen=True):
    """Column 0 is the channel, and the others are its timers."""

    parents: dict[int, int]
    """For each timer that lies within the channel, the column that directly holds it."""
    own: dict[int, Floats]
    """For the channel and each of those, the weights on the columns that give its own time."""


def nest_timers(ms: Floats, design: Floats, steady: Lines, traits: Traits) -> Nesting:
    """`ms` is rows × (channel, timers from the longest on), and `steady` is their fit."""
    basis = design @ solve(design, ms[:, 0]).cov_factor
    steps = np.diff(ms - basis @ (basis.T @ ms), axis=0)
    steps = damp(steps, steps[:, 1:])
    swings, means, unit = design.std(axis=0), ms.mean(axis=0), np.eye(ms.shape[1])
    large = steady.coefs * swings > 0.05 * means[:, None]
    parents, own = dict[int, int](), {0: unit[0]}

    def has_room(rest: Floats, timer: int) -> bool:
        spare = ms @ rest + _ROUNDING * ms[:, timer]
        # A thread's time may be logged a row after the timers that the format says it holds.
        by_mean = traits.blurred[rest != 0].any() or traits.stated[timer]
        least = spare.mean() if by_mean else quantile(spare, _ROUNDING)
        if least < -_ROUNDING * means[timer]:
            return False
        left = steady.combine(rest[None])
        costs, errors = left.coefs[0], left.errors[0]
        negative = costs < np.minimum(-_CLEAR_Z * errors, -steady.coefs[timer] / 2)
        return not (large[timer] & negative).any()

    def slope(times: Floats, timer: int) -> tuple[float, float]:
        x, y = steps[:, timer], steps @ times
        found = x @ y / (x @ x + 1e-300)
        return float(found), float(np.linalg.norm(x * (y - found * x)) / (x @ x + 1e-300))

    def may_follow(times: Floats, timer: int) -> bool:
        found, error = slope(times, timer)
        return found + _CLEAR_Z * error >= _LEAST_SLOPE

    for timer in range(1, ms.shape[1]):
        nodes = [node for node in own if not (node and traits.exclusive[[node, timer]].any())]
        places = [node for node in nodes if has_room(own[node] - unit[timer], timer)]
        # A blurred timer has lost its jitter, and only its costs can show where it lies.
        if not (traits.stated[timer] or (traits.blurred[timer] and large[timer].any())):
            places = [node for node in places if may_follow(own[node], timer)]
        if not places:
            continue
        # Divided by their means, all times follow the machine alike, so that cancels.
        shares = {node: own[node] / max(own[node] @ means, 1e-12) for node in places}
        best = max(places, key=lambda node: slope(shares[node], timer)[0])
        more, error = slope(shares[best] - shares[places[0]], timer)
        # Timers of one scene also rise and fall together, without either holding the other.
        rivals = steps @ np.transpose([own[places[0]], own[best]])
        outer, inner = correlate_partially(rivals, steps[:, [timer]])[:, 0]
        if more < _CLEAR_Z * error or slope(own[best], timer)[0] < _LEAST_SLOPE or inner < outer:
            best = places[0]
        parents[timer], own[timer], own[best] = best, unit[timer], own[best] - unit[timer]
    return Nesting(parents, own)
