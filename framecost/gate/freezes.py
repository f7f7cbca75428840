"""Compares the longest hitches, which are too few to move the hitch rate or the mean frame."""

from collections.abc import Iterator
from statistics import median

from framecost.gate.reference import Side
from framecost.gate.results import Measure

FREEZES = "length of freezes"
_LEAST_MS = 60.0
"""A frame of this length is a hitch that any player sees."""
_LEAST_RATIO = 3.0
_USUAL = 0.8
"""Of many base runs, the fifth with the longest hitches may have had a stall of the machine."""


def test_freezes(base: Side, new: Side, last_night: Side) -> Iterator[Measure]:
    """Whether each new run has two hitches that are far longer than the base's longest.

    One may be a stall of the machine. So may both, and in one run the rise is `unknown`.
    """
    longest = sorted(ms for model in base for ms, _ in model.frames.freezes_ms)
    after, earlier = (
        [ms for model in side for _, ms in model.frames.freezes_ms] for side in (new, last_night)
    )
    if not (longest and after):
        return
    before_ms = longest[int(_USUAL * len(longest))]
    least_ms = max(_LEAST_MS, _LEAST_RATIO * before_ms)
    if median(after) > least_ms:
        runs = after if len(after) > 1 else [*earlier, *after]
        recurs = len(runs) > 1 and min(runs) > least_ms
        yield Measure(FREEZES, "rose" if recurs else "unknown", before_ms, median(after))
