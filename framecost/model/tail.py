"""How single frames lie about the steady time, and the percentiles that follow."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import msgspec
import numpy as np

from framecost.model.tracing import interpolate
from framecost.regression import Floats

_BISECTIONS = 16


class Tail(msgspec.Struct, frozen=True):
    """How far gameplay frames lie above the steady time, at each percentile.

    frame = steady + excess_ms × (steady / at_ms) ^ power. The power is 1 where slow frames grow
    with the frame, and 0 where hitches add the same time to any.
    """

    at_ms: float
    percentiles: list[float]
    excess_ms: list[float]
    power: list[float]
    jitter: float
    """The standard deviation of steady frames, as a share."""

    def frame_ms(self, steady_ms: Floats, percentile: float) -> Floats:
        """The frame time that this share of frames stays under."""
        scale = np.maximum(steady_ms, 0) / self.at_ms
        place = np.interp(percentile, self.percentiles, np.arange(len(self.percentiles)))
        below = min(int(place), len(self.percentiles) - 2)

        def excess_ms(upto: int) -> Floats:
            # Quantiles must not cross, so each is at least as high as all those below it.
            largest = dict(sorted(zip(self.power[: upto + 1], self.excess_ms, strict=False)))
            return reduce(np.maximum, (ms * scale**power for power, ms in largest.items()))

        low, high = excess_ms(below), excess_ms(below + 1)
        return steady_ms + low + (place - below) * (high - low)

    def list_quantiles(self, steady_ms: Floats) -> list[Floats]:
        """The frame time at each of the stored percentiles."""
        scale = np.maximum(steady_ms, 0) / self.at_ms
        scales = {power: scale**power for power in set(self.power)}
        found: list[Floats] = []
        for ms, power in zip(self.excess_ms, self.power, strict=True):
            own = steady_ms + ms * scales[power]
            found.append(np.maximum(own, found[-1]) if found else own)
        return found


def mixture_percentile(parts: Sequence[tuple[Any, Tail, Floats, Any]], percentile: float) -> Floats:
    """The percentile of frames of several sorts, by bisection.

    Each sort has its share of the frames, its tail, the time that this lies about, and a time
    that is added to all of it.
    """
    # It lies between the least and the largest of the sorts' own.
    own = [added + tail.frame_ms(ms, percentile) for _, tail, ms, added in parts]
    low: Floats = reduce(np.minimum, own)
    width = reduce(np.maximum, own) - low
    knots = [(share, tail.list_quantiles(ms), tail, added) for share, tail, ms, added in parts]
    for _ in range(_BISECTIONS):
        width = width / 2
        reached = sum(
            share * interpolate(low + width - added, ms, tail.percentiles)
            for share, ms, tail, added in knots
        )
        low = np.where(reached < percentile, low + width, low)
    return low + width / 2
