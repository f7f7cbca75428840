"""Statistics of how each run went, from which the gate and plans judge the noise."""

from collections.abc import Mapping, Sequence

import msgspec
import numpy as np

from framecost.model.effects import Estimate
from framecost.regression import Floats
from framecost.regression.robust import mad

PROFILE_PIECES = 36
_VISIT_FRAMES = 20
"""The usual length of a visit in a planned run."""
_HITCH_SEGMENTS = (4, 12)
"""A run is cut into so many segments, to see both long and short spells of hitches."""


class MarkedSegment(msgspec.Struct, frozen=True):
    """All visits of one map, or of another part of the runs that an event begins."""

    name: str
    """That event; empty for what comes before any."""
    share: float
    """Of the steady frames."""
    extra_ms: float
    """Over the channel's overhead."""
    spread_ms: float
    """The standard deviation of that between the visits."""
    events: list[str]
    """Others that fell within it, and at which the level did not step."""
    costs: dict[str, Estimate] = {}
    """For each kind whose cost differs here, what one more costs beyond the channel's cost."""
    scenery: dict[str, float] = {}
    """The counts that changed only with the map, whose cost is in `extra_ms`."""

    @property
    def title(self) -> str:
        """For messages."""
        return f"segment {self.name}" if self.name else "first segment"

    def extra_at(self, counts: Mapping[str, float]) -> float:
        """What a scene takes here, beyond the channel's prediction."""
        return self.extra_ms + sum((c.ms or 0) * counts[kind] for kind, c in self.costs.items())


class RunStatistics(msgspec.Struct, frozen=True):
    """How a channel's measured times lay about its fit."""

    profiles: list[list[float]] = msgspec.field(default_factory=list)
    """For each run, the mean of log(measured / fitted) in `PROFILE_PIECES` equal pieces. Where no
    count moves, it is log(measured). A summary table counts as one run."""
    visit_sd: float | None = None
    """The relative error of measuring one mix once: in a short visit, or as a row of a table."""
    segments: list[MarkedSegment] = []
    """The longest first. Empty for a table, and in a model of format 1."""
    spells: list[float] = []
    """For each run, the share by which slow spells lift its mean above its usual level."""


def summarize_runs(
    measured: Floats,
    fitted: Floats,
    *,
    lengths: Sequence[float],
    still: bool,
    frames: float | None,
    rank: int,
) -> RunStatistics:
    """The statistics of times that are in order, run after run. NaN marks an unused one.

    `lengths` are the runs' relative lengths, and `still` says that no count moved. `frames` is
    how many frames the times stand for, or None for a table, whose fit estimated `rank` numbers.
    """
    used = np.isfinite(measured - fitted) & (fitted > 0)
    resid, visit_sd = (measured - fitted)[used], None
    if len(resid) >= 3 and frames is None:
        visit_sd = float(np.sqrt(resid @ resid / max(len(resid) - rank, 1)) / fitted[used].mean())
    elif len(resid) >= 3 and frames:
        # The Allan deviation: differences between neighbours leave out slow drift, as the fit does.
        size = int(np.clip(_VISIT_FRAMES * len(resid) / frames, 1, max(1, len(resid) // 10)))
        shares = (resid / fitted[used])[: len(resid) // size * size]
        visit_sd = mad(np.diff(shares.reshape(-1, size).mean(axis=1))) / 2**0.5
    if still:
        profiles = _profiles(measured, [1] if frames is None else lengths)
    elif frames is None:
        profiles = np.zeros((1, PROFILE_PIECES))  # A table's rows are in no order of time.
    else:
        profiles = _profiles(measured / np.maximum(fitted, 1e-9), lengths)
    return RunStatistics(profiles.round(4).tolist(), visit_sd)


def _profiles(values: Floats, lengths: Sequence[float]) -> Floats:
    """Runs × pieces: the mean logarithm of the values, with gaps bridged by straight lines."""
    usable, at = values > 0, np.arange(len(values))
    if not usable.any():
        return np.zeros((len(lengths), PROFILE_PIECES))
    total = np.append(0, np.interp(at, at[usable], np.log(values[usable])).cumsum())
    ends = np.cumsum([0, *lengths]) * len(values) / sum(lengths)
    edges = np.linspace(ends[:-1], ends[1:], PROFILE_PIECES + 1, axis=1)
    return np.diff(np.interp(edges, np.arange(len(total)), total)) / np.diff(edges)


def hitch_overdispersion(per_span: Sequence[int], hitches: int) -> float:
    """Quasi-Poisson overdispersion of the hitches, from their numbers in equal spans of time.

    Returns Pearson's χ² over its degrees of freedom where that is clearly above 1, and else 1.
    Another process stalls a game many times in one spell, and that is one event.
    """
    found = 1.0
    for number in (
        _HITCH_SEGMENTS if len(per_span) >= max(_HITCH_SEGMENTS) and any(per_span) else ()
    ):
        rates = np.array([piece.mean() for piece in np.array_split(per_span, number)])
        ratio = float(rates.var(ddof=1) / rates.mean() ** 2 / number * hitches)
        if ratio > 1 + 3.5 * np.sqrt(2 / (number - 1)):
            found = max(found, ratio)
    return found


def share_on_cap(measured: Floats, cap_ms: float) -> float:
    """The share of the logged times that lie within a limiter's jitter of its cap."""
    logged = measured[measured > 0]
    return float((np.abs(logged / cap_ms - 1) < 0.012).mean()) if len(logged) else 0.0
