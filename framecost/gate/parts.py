"""Names the part timers that moved."""

from math import hypot, sqrt
from statistics import fmean

from framecost.gate.reference import Reference, Side, name_in
from framecost.gate.results import Measure

_MOST_NAMED = 10
_CLEAR_Z = 3.0
_RANDOM_EFFECT_SD = 0.03


def compare_parts(base: Side, new: Side, reference: Reference, least_ms: float) -> list[Measure]:
    """At the reference load, the largest change first."""
    names = [dict.fromkeys(name for m in side for name in m.parts) for side in (base, new)]
    moved = []
    for name in names[0] | names[1] if all(names) else ():
        (before, base_error), (after, new_error) = (_time(s, name, reference) for s in (base, new))
        if abs(after - before) > max(least_ms, _CLEAR_Z * hypot(base_error, new_error)):
            times = (
                ms if name in side else None
                for ms, side in zip((before, after), names, strict=True)
            )
            moved.append(
                Measure(name, "rose" if after > before else "fell", next(times), next(times))
            )
    return sorted(moved, key=lambda part: -abs((part.new or 0) - (part.base or 0)))[:_MOST_NAMED]


def _time(side: Side, name: str, reference: Reference) -> tuple[float, float]:
    """The timer's mean and its standard error; zero where no run lists it."""
    times, errors = [], []
    for model in side:
        if part := model.parts.get(name):
            shift = sum(
                part.costs_ms[own] * (count - model.counts[own].typical)
                for kind, count in reference.counts.items()
                if (own := name_in(model, kind)) in part.costs_ms
            )
            times.append(part.mean_ms + shift)
            # Its own error is mostly the scene's ups and downs, which the other side shares.
            random_ms = _RANDOM_EFFECT_SD * part.mean_ms
            errors.append(hypot(min(part.error_ms, random_ms), random_ms, shift / 4))
    return (fmean(times), fmean(errors) / sqrt(len(times))) if times else (0.0, 0.0)
