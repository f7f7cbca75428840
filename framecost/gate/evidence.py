"""Runs every test of a new build against its base, channel by channel."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from statistics import fmean, median

import msgspec

from framecost.config.gating import Gating
from framecost.findings import Finding
from framecost.gate import stutter, wording
from framecost.gate.noise import Noise, from_nights, is_known
from framecost.gate.readings import Reading, channel_in, readings_of
from framecost.gate.reference import Reference, Side, is_still
from framecost.gate.results import Measure, Thread
from framecost.gate.shifts import bar
from framecost.gate.steady import FEW_PERCENT, Bars, Pair, judged, paired

# The chance of a false alarm that each family of tests may spend, over all channels. The total
# gets little: how far whole runs differ is the one thing that a single run cannot show.
_CHANCES = {"costs": 0.013, "total": 0.0003, "hitches": 0.004, "spawn": 0.002, "p95": 0.001}
_STILL_TOTAL = 0.014
"""Where no count moves there are no costs to test, and the total takes their share."""
_MINOR = 0.25
"""A channel under this share of the frame cannot move by enough to raise a false alarm."""
_ON_CAP = 0.012


@dataclass(slots=True)
class Evidence:
    """What the tests found, by channel. `blocking` findings rule out a pass."""

    bars: Bars
    pairs: dict[str, Pair] = field(default_factory=dict)
    threads: dict[str, Thread] = field(default_factory=dict)
    measures: list[Measure] = field(default_factory=list)
    blocking: list[Finding] = field(default_factory=list)
    notes: list[Finding] = field(default_factory=list)


def gathered(
    base: Side, new: Side, nights: Side, reference: Reference, more: float, gating: Gating
) -> Evidence:
    """`more` is the share by which counts of unknown cost rose."""
    bars = _bars(base, new, reference, matter_ms(base, gating), more)
    found = Evidence(bars)
    for name in channels_of(base, new):
        _channel(found, name, base, new, nights, reference, gating.noise_percent / 100)
    for rate in stutter.hitch_rate(base, new, _CHANCES["hitches"]):
        found.measures.append(rate)
        if rate.status == "unknown":
            found.blocking.append(Finding("bunched", wording.bunched(rate)))
    found.measures += _gap(base, new, found.pairs, bars)
    found.notes += _all_threads_rose(found.pairs) if not reference.groups else ()
    return found


def matter_ms(base: Side, gating: Gating) -> float:
    """The least rise that counts."""
    return gating.min_percent / 100 * _frame_ms(base)


def channels_of(*sides: Side) -> list[str]:
    """Those that hold work. The frame, named '', is left out where threads explain it."""
    models = [model for side in sides for model in side]
    names = {n.casefold(): n for model in models for n in model.channels if n != model.time}
    threaded = all(any(model.time not in model.threads for model in side) for side in sides)
    return [""] * (not threaded) + list(names.values())


def decides(side: Side, name: str) -> bool:
    """Whether the frame follows this channel when it is the slowest."""
    return any(channel_in(model, name) in model.threads for model in side)


def _frame_ms(side: Side, name: str | None = None) -> float:
    """The usual work of one channel, or of the slowest thread."""
    return median(
        max((model.channels[own].observed.steady_ms for own in names if own is not None), default=0)
        for model in side
        for names in [model.threads if name is None else [channel_in(model, name)]]
    )


def _bars(base: Side, new: Side, reference: Reference, least_ms: float, more: float) -> Bars:
    major = [n for n in channels_of(base, new) if _frame_ms(new, n) > _MINOR * _frame_ms(new)]
    channels = max(len(major), 1)
    return Bars(
        cost_z=bar(_CHANCES["costs"] / channels / max(len(reference.groups), 1)),
        total_z=bar((_CHANCES["total"] if reference.groups else _STILL_TOTAL) / channels),
        matter_ms=least_ms,
        more=more,
        channels=channels,
    )


def _channel(
    found: Evidence,
    name: str,
    base: Side,
    new: Side,
    nights: Side,
    reference: Reference,
    least_noise: float,
) -> None:
    title, bars = name or new[-1].time, found.bars
    readings = readings_of([*base, *new, *nights], name, reference)
    ends = len(base), len(base) + len(new)
    before, after, series = (
        list(filter(None, some))
        for some in (readings[: ends[0]], readings[ends[0] : ends[1]], readings[ends[1] :])
    )
    deciding = decides(base, name) or decides(new, name)
    if not (before and after):
        side, which = (new, "new run") if before else (base, "base")
        finding = Finding("unknown", wording.why_unread(side[-1], name, which), channel=title)
        (found.blocking if deciding else found.notes).append(finding)
        if after and deciding:
            found.measures += _past_the_cap(name, base, after, bars, Noise(least_noise))
        return
    noise = from_nights(series, least_noise) if series else Noise(least_noise)
    noise = (noise if noise.freedom else noise.with_repeats(before)).with_repeats(after)
    pair = paired(before, after, noise)
    if _waited(new, name):
        # The new time is only a ceiling on the work, which neither shows a rise nor rules one out.
        message = wording.why_unread(new[-1], name, "new run")
        (found.blocking if deciding else found.notes).append(Finding("capped", message, (), title))
        bars = replace(bars, matter_ms=float("inf"))
    found.pairs[title] = pair
    found.threads[title], findings = judged(title, pair, reference, bars)
    found.notes += findings
    if deciding and not pair.known:
        message = (
            f"The runs played such different mixes that {title} is unknown at any common load. "
            "`framecost plan` lists counts that would tell the kinds apart."
        )
        found.blocking.append(Finding("unknown", message, channel=title))
    spawn_chance = _CHANCES["spawn"] / bars.channels
    measures = list(stutter.spawn_costs(base, new, name, reference, spawn_chance, bars.matter_ms))
    if all(map(is_still, [*base, *new])) and bars.more < 0.05:
        chance = _CHANCES["p95"] / bars.channels
        measures.append(stutter.slow_frames(base, new, name, pair, chance, bars.matter_ms))
    found.measures += (msgspec.structs.replace(measure, channel=title) for measure in measures)


def _waited(side: Side, name: str) -> bool:
    """Whether runs that were measured, not fitted, spent most frames waiting for a cap."""
    for model in filter(is_still, side):
        if (own := channel_in(model, name)) and (cap := model.channels[own].cap):
            on_cap = [abs(ms / cap.ms - 1) < _ON_CAP for ms in model.points.measured_ms[own] if ms]
            if cap.stepped or sum(on_cap) > 0.6 * len(on_cap):
                return True
    return False


def _past_the_cap(
    name: str, base: Side, after: list[Reading], bars: Bars, noise: Noise
) -> Iterator[Measure]:
    """A base that always waited for its cap did less work than that, though it has no costs."""
    channels = [model.channels[own] for model in base if (own := channel_in(model, name))]
    if channels and all(channel.cap and channel.cap.share > 0.9 for channel in channels):
        ceiling = fmean(channel.observed.steady_ms for channel in channels)
        work = fmean(reading.ms.sum() for reading in after)
        margin = bars.total_z * noise.level(after[0]) * work
        if all(map(is_known, after)) and work - ceiling > max(bars.matter_ms, margin):
            yield Measure("frame, which kept to its cap", "rose", ceiling, float(work))


def _all_threads_rose(pairs: Mapping[str, Pair]) -> Iterator[Finding]:
    """Without costs to set against each other, the threads stand in for them."""
    rises = [pair.new.sum() / pair.base.sum() - 1 for pair in pairs.values() if pair.known]
    if rises and FEW_PERCENT < min(rises) > max(rises) / 2 and (len(rises) > 1 or rises[0] < 0.1):
        message = (
            f"Everything rose by about {fmean(rises):.0%}, which is what a slower machine looks "
            "like. Run the base build on it again to find out."
        )
        yield Finding("machine", message)


def _gap(base: Side, new: Side, pairs: Mapping[str, Pair], bars: Bars) -> Iterator[Measure]:
    """What the frame takes beyond its slowest thread, which no thread's time shows."""
    if not pairs or "" in channels_of(base, new):
        return
    before, after = (median(model.gap_ms for model in side) for side in (base, new))
    slowest = max(pairs.values(), key=lambda pair: pair.new.sum())
    least = max(bars.matter_ms, bars.total_z * slowest.noise * slowest.new.sum() / 2)
    if after - before > least:
        yield Measure("wait between threads", "rose", before, after)
