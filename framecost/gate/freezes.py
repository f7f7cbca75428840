"""Compares the longest hitches, which are too few to move the hitch rate or the mean frame."""

from collections.abc import Iterator
from statistics import median

from framecost.gate.reference import Side
from framecost.gate.results import Measure

FREEZES = "second longest hitch"
_LEAST_MS = 60.0
"""A frame of this length is a hitch that any player sees."""
_LEAST_RATIO = 3.0


def test_freezes(base: Side, new: Side, last_night: Side) -> Iterator[Measure]:
    """Whether each new run's second longest hitch is far longer than the base's.

    The longest may be a stall of the machine. So may both, and in one run the rise is `unknown`.
    """
    before, after, earlier = (
        [ms for model in side for ms in model.frames.freezes_ms] for side in (base, new, last_night)
    )
    if not (before and after):
        return
    least_ms = max(_LEAST_MS, _LEAST_RATIO * median(before))
    if median(after) > least_ms:
        runs = after if len(after) > 1 else [*earlier, *after]
        recurs = len(runs) > 1 and min(runs) > least_ms
        yield Measure(FREEZES, "rose" if recurs else "unknown", median(before), median(after))
