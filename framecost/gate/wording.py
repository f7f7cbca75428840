"""The grounds of a verdict, as sentences."""

from collections.abc import Iterator, Mapping, Sequence

from framecost.errors import listed
from framecost.findings import Finding
from framecost.gate.breakdown import HITCHES, PERIODIC, SPELLS
from framecost.gate.reference import channel_in
from framecost.gate.results import PERCENT, ChannelChange, Difference, Measure
from framecost.model.cost_model import CostModel
from framecost.units import BYTES_IN, amount, duration, size


def rises(
    threads: Mapping[str, ChannelChange], measures: Sequence[Measure], notes: Sequence[Finding]
) -> Iterator[str]:
    """One for each cost and each measure that fails the build, or one for costs that rose alike."""
    alike = find_even_rises(threads, notes)
    yield from (finding.message for finding in alike)
    for name, thread in () if alike else threads.items():
        place = f" on {name}" * (len(threads) > 1)
        for cost in [*thread.assets, *thread.costs]:
            if cost.status == "rose":
                timers = f" The rise is in {listed(cost.timers)}." if cost.timers else ""
                yield _cost_rose(cost, place, alone=len(thread.costs) == 1) + timers
    for measure in measures:
        if measure.status == "rose" and measure.name in (HITCHES, PERIODIC, SPELLS):
            yield _part_rose(measure)
        elif measure.status == "rose":
            place = f" on {measure.channel}" * bool(measure.channel and len(threads) > 1)
            span = f"from {value(measure, measure.base)} to {value(measure, measure.new)}"
            if measure.limit is None:
                fell = (measure.new or 0) < (measure.base or 0) and measure.unit == PERCENT
                yield f"The {measure.name}{place} {'fell' if fell else 'rose'} {span}."
            else:
                limit = value(measure, measure.limit)
                what = "the peak" if measure.unit in BYTES_IN else "the time"
                yield f"The {measure.name}{place}, {limit}, is newly broken: {what} went {span}."


def find_even_rises(
    threads: Mapping[str, ChannelChange], notes: Sequence[Finding]
) -> list[Finding]:
    """The findings `machine`, if they cover every cost that rose."""
    risen = {name for name, t in threads.items() if any(c.status == "rose" for c in t.costs)}
    found = [each for each in notes if each.code == "machine" and each.channel in risen]
    singled_out = any(a.status == "rose" for thread in threads.values() for a in thread.assets)
    return found if risen == {each.channel for each in found} and not singled_out else []


def _cost_rose(cost: Difference, place: str, *, alone: bool) -> str:
    percent = "" if cost.percent is None else f" by {cost.percent:.0f}%"
    if not cost.kinds:
        subject = "mean frame" if alone else "overhead"
        span = f"from {duration(cost.base_ms)} to {duration(cost.new_ms)}"
        return f"The {subject}{place} rose{percent}, {span}."
    if cost.count and cost.base_ms is not None and cost.new_ms is not None:
        before, after = (duration(ms / cost.count) for ms in (cost.base_ms, cost.new_ms))
        count = cost.peak or cost.count
        more = duration((cost.new_ms - cost.base_ms) * count / cost.count)
        return (
            f"The cost of {cost.name}{place} rose{percent}, from {before} to {after} each: "
            f"{more} more for {amount(count)} of them{', at their peak' * bool(cost.peak)}."
        )
    return (
        f"The joint cost of {cost.name}{place} rose{percent}, by {duration(cost.change.ms)} at "
        "the reference load."
    )


def value(measure: Measure, number: float | None) -> str:
    """One of a measure's numbers, with its unit."""
    if number is None or measure.unit == "ms":
        return duration(number)
    if measure.unit in BYTES_IN:
        return size(number, measure.unit)
    return f"{number:.0f}%" if measure.unit == PERCENT else f"{number:.1f} in 1,000 frames"


def unaccounted(part: Measure) -> str:
    """Why a part that may have risen rules out a pass."""
    advice = (
        "Spells may be the machine's, and fail if they come back: record again. A map that cannot "
        "be matched in the base counts here too: if that is meant, take this build as the base."
        if part.name == SPELLS
        else "More runs a side would tell."
    )
    return f"{_part_rose(part)} That is too much for a pass, and too unsure to fail. {advice}"


def _part_rose(part: Measure) -> str:
    return f"The {part.name} rose by {duration((part.new or 0) - (part.base or 0))} a frame."


def bunched(rate: Measure) -> str:
    """Why more hitches are not yet a regression."""
    return (
        f"The {rate.name} went from {value(rate, rate.base)} to {value(rate, rate.new)}, but they "
        "came in spells, as when another process disturbs a run, or beside a pause. Record again: "
        "if they come back, they are the game's."
    )


def rebuilt(segment: str) -> str:
    """Why maps of one name cannot be set against each other."""
    return (
        f"The builds differ in how many things {segment} holds, and those changed only with the "
        "map, so their cost is unknown. Play the same levels, or name the counts with --count."
    )


def freezes(longest: Measure) -> str:
    """Why longer hitches are not yet a regression."""
    return (
        f"The new run froze twice or more for at least {duration(longest.new)}, far longer than "
        "the base did. That may be the machine. Record again: if it comes back, it is the game."
    )


def why_no_estimate(model: CostModel, channel: str, side: str) -> str:
    """Why a model tells nothing of a channel's work."""
    name = channel_in(model, channel)
    if name is None:
        return f"The {side} has no usable {channel}. Record the same times on both sides."
    if cap := model.channels[name].cap:
        return (
            f"The {side} waited for a cap of {duration(cap.ms)}, which hides its work. Record "
            "without vsync or a frame limit, or with the threads' own times."
        )
    if scaled := next((f for f in model.findings if f.code == "scaling"), None):
        return f"In the {side}: {scaled.message}"
    return f"The {side} has too few rows ({model.frames.used:,}) to judge {name}. Record more."
