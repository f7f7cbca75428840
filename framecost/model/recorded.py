"""The work of the frames that were recorded, at whatever counts they had."""

import msgspec

from framecost.model.effects import Estimate


class HeavyTail(msgspec.Struct, frozen=True):
    """How far slow frames lay above the steady time in the heaviest scenes that were recorded."""

    from_ms: float
    """The least steady time of those scenes."""
    excess_ms: list[float]
    """For each of the recorded percentiles, the low end of its 95% interval."""


class Recorded(msgspec.Struct, frozen=True):
    """Percentiles of the work of all gameplay frames, or a summary table's slowest row.

    The ends of each estimate differ only where a cap hid the work. Sampling error is left out.
    """

    percentiles: list[float]
    """Ascending. A table has only 100."""
    work: list[Estimate]
    """One for each percentile."""
    mean: Estimate
    modelled: bool = False
    """Whether the work of frames that waited for a cap was taken from the fit."""
    counts: dict[str, float] = {}
    """Those of a table's slowest row."""
    heavy: HeavyTail | None = None
