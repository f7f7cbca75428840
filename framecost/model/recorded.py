"""The work of the frames that were recorded, at whatever counts they had."""

import msgspec

from framecost.model.effects import Estimate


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
