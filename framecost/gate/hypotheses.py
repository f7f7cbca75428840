"""Runs every test of a new build against its base, channel by channel."""

from collections.abc import Iterator, Mapping
from statistics import fmean, median

import msgspec
from msgspec.structs import replace

from framecost.config.gating import Gating
from framecost.findings import Finding
from framecost.gate import breakdown, hitches, wording
from framecost.gate.asset_tests import credit_assets, test_assets
from framecost.gate.estimates import LoadEstimate, estimate_at_load
from framecost.gate.freezes import test_freezes
from framecost.gate.history import HITCH_RATE
from framecost.gate.lengths import cut_to_base
from framecost.gate.load_ends import test_load_ends
from framecost.gate.noise import RunNoise
from framecost.gate.parts import locate_rise
from framecost.gate.reference import Reference, Side, channel_in, is_still
from framecost.gate.results import ChannelChange, Measure
from framecost.gate.segments import SegmentMatch, match_segments, test_segments
from framecost.gate.shifts import critical_z
from framecost.gate.steady import FEW_PERCENT, Pair, Thresholds, pair_up, test_costs
from framecost.gate.terms import (
    WORK,
    measure_moved_work,
    test_slow_frames,
    test_slow_sorts,
    test_terms,
)
from framecost.names import fold

# The nominal false-alarm rate of each family of tests, split within it by Bonferroni.
# The tests use normal quantiles although the level's variance is itself uncertain, so the total,
# which rests on that variance alone, gets little. The scoreboard measures the true rates.
_ALPHAS = {
    "costs": 0.013,
    "assets": 0.005,
    "total": 0.0003,
    "hitches": 0.004,
    "long hitches": 0.002,
    "spawn": 0.002,
    "p95": 0.001,
    "terms": 0.001,
    "segments": 0.001,
    "parts": 0.003,
}
_STILL_TOTAL_ALPHA = 0.014
"""Where no count moves there are no costs to test, and the total takes their share."""
_MINOR = 0.25
"""A channel under this share of the frame cannot move by enough to raise a false alarm."""


class TestResults(msgspec.Struct):
    """What the tests found, by channel. `blocking` findings rule out a pass."""

    thresholds: Thresholds
    pairs: dict[str, Pair] = msgspec.field(default_factory=dict)
    threads: dict[str, ChannelChange] = msgspec.field(default_factory=dict)
    measures: list[Measure] = msgspec.field(default_factory=list)
    segments: dict[str, SegmentMatch] = msgspec.field(default_factory=dict)
    unsteady: list[Measure] = msgspec.field(default_factory=list)
    """The parts of the mean frame that no channel's steady time holds."""
    blocking: list[Finding] = msgspec.field(default_factory=list)
    notes: list[Finding] = msgspec.field(default_factory=list)


def run_tests(
    base: Side,
    new: Side,
    nights: Side,
    reference: Reference,
    unpriced_rise: float,
    gating: Gating,
    *,
    last_night: Side,
) -> TestResults:
    """`unpriced_rise` is the share by which counts of unknown cost rose."""
    thresholds = _choose_thresholds(
        base, new, reference, least_rise_ms(base, gating), unpriced_rise
    )
    found = TestResults(thresholds)
    for name in work_channels(base, new):
        _test_channel(found, name, base, new, nights, reference, gating)
    _add_rates(found, hitches.test_hitch_rate(base, new, _ALPHAS["hitches"]))
    for longest in test_freezes(base, new, last_night):
        found.measures.append(longest)
        if longest.status == "unknown":
            found.blocking.append(Finding("freezes", wording.freezes(longest)))
    found.unsteady += breakdown.test_parts(
        base,
        new,
        last_night,
        reference,
        found.segments,
        alpha=_ALPHAS["parts"],
        min_effect_ms=thresholds.min_effect_ms,
    )
    found.measures += _worth_listing(found.unsteady, found.measures, thresholds)
    risen = [each.name for each in found.measures if each.status in ("rose", "unknown")]
    if not any(name in (HITCH_RATE, breakdown.HITCHES) or name.startswith(WORK) for name in risen):
        _add_rates(found, hitches.test_long_hitches(base, new, _ALPHAS["long hitches"]))
    found.unsteady += _segment_times(new, found.segments)
    found.measures += _gap(base, new, found.pairs, thresholds)
    found.notes += _all_threads_rose(found.pairs) if not reference.groups else ()
    return found


def _add_rates(found: TestResults, rates: Iterator[Measure]) -> None:
    for rate in rates:
        found.measures.append(rate)
        if rate.status == "unknown":
            found.blocking.append(Finding("bunched", wording.bunched(rate)))


def _worth_listing(
    parts: list[Measure], measures: list[Measure], thresholds: Thresholds
) -> list[Measure]:
    """The parts that moved, but for those whose rise has a more exact name already."""
    risen = [measure.name for measure in measures if measure.status == "rose"]
    named = {
        breakdown.HITCHES: HITCH_RATE in risen,
        breakdown.PERIODIC: any(name.startswith(WORK) for name in risen),
    }
    return [
        part
        for part in parts
        if part.status != "same"
        or abs((part.new or 0) - (part.base or 0)) > thresholds.min_effect_ms
        if not named.get(part.name)
    ]


def _segment_times(new: Side, matches: Mapping[str, SegmentMatch]) -> Iterator[Measure]:
    """What the marked segments of the slowest thread add to the anchor's time, in the new mix."""
    match = matches.get(breakdown.slowest_thread(new[-1]))
    if match and not is_still(new[-1]):
        each = match.changes.values()
        before, after = (sum(c.share * c.offsets_ms[side] for c in each) for side in (0, 1))
        yield Measure(breakdown.SEGMENTS, "same", before, after)


def least_rise_ms(base: Side, gating: Gating) -> float:
    """The least rise that counts."""
    return gating.min_percent / 100 * frame_ms(base)


def work_channels(*sides: Side) -> list[str]:
    """Those that hold work. The frame, named '', is left out where threads explain it."""
    models = [model for side in sides for model in side]
    names = {fold(n): n for model in models for n in model.channels if n != model.time}
    threaded = all(any(model.time not in model.threads for model in side) for side in sides)
    return [""] * (not threaded) + list(names.values())


def decides(side: Side, name: str) -> bool:
    """Whether the frame follows this channel when it is the slowest."""
    return any(channel_in(model, name) in model.threads for model in side)


def frame_ms(side: Side, name: str | None = None) -> float:
    """The usual work of one channel, or of the slowest thread."""
    return median(
        max((model.channels[own].observed.steady_ms for own in names if own is not None), default=0)
        for model in side
        for names in [model.threads if name is None else [channel_in(model, name)]]
    )


def _choose_thresholds(
    base: Side, new: Side, reference: Reference, least_ms: float, unpriced_rise: float
) -> Thresholds:
    major = [n for n in work_channels(base, new) if frame_ms(new, n) > _MINOR * frame_ms(new)]
    channels = max(len(major), 1)
    return Thresholds(
        cost_z=critical_z(_ALPHAS["costs"] / channels / max(len(reference.groups), 1)),
        total_z=critical_z(
            (_ALPHAS["total"] if reference.groups else _STILL_TOTAL_ALPHA) / channels
        ),
        min_effect_ms=least_ms,
        unpriced_rise=unpriced_rise,
        channels=channels,
    )


def _test_channel(
    found: TestResults,
    name: str,
    base: Side,
    new: Side,
    nights: Side,
    reference: Reference,
    gating: Gating,
) -> None:
    calm_sd, detect_ms = gating.noise_percent / 100, gating.detect_percent / 100 * frame_ms(base)
    title, thresholds = name or new[-1].time, found.thresholds
    models = [*base, *new, *nights]
    match = found.segments[title] = match_segments(base, new, name, reference)
    estimates = [
        each and match.move_to_anchor(each, model, reference)
        for model, each in zip(models, estimate_at_load(models, name, reference), strict=True)
    ]
    ends = len(base), len(base) + len(new)
    for at in range(*ends):
        estimates[at] = (each := estimates[at]) and cut_to_base(each, models[at], base, name)
    before, after, series = (
        list(filter(None, some))
        for some in (estimates[: ends[0]], estimates[ends[0] : ends[1]], estimates[ends[1] :])
    )
    deciding = decides(base, name) or decides(new, name)
    if not (before and after):
        side, which = (new, "new run") if before else (base, "base")
        finding = Finding("unknown", wording.why_no_estimate(side[-1], name, which), channel=title)
        (found.blocking if deciding else found.notes).append(finding)
        if after and deciding:
            found.measures += _past_the_cap(name, base, after, thresholds, RunNoise(calm_sd))
        return
    noise = RunNoise(calm_sd).with_nights(series)
    noise = (noise if noise.dof else noise.with_repeats(before)).with_repeats(after)
    pair = pair_up(before, after, noise)
    if _waited(new, name):
        # The new time is only a ceiling on the work, which neither shows a rise nor rules one out.
        message = wording.why_no_estimate(new[-1], name, "new run")
        (found.blocking if deciding else found.notes).append(Finding("capped", message, (), title))
        thresholds = replace(thresholds, min_effect_ms=float("inf"))
    if moved_ms := measure_moved_work(base, new, name):
        thresholds = replace(thresholds, min_effect_ms=thresholds.min_effect_ms + 1.5 * moved_ms)
    if match.rebuilt:
        message = wording.rebuilt(next(name for name, c in match.changes.items() if c.rebuilt))
        found.blocking.append(Finding("other-counts", message, channel=title))
        # The scenery's cost is in the overhead, and may have raised it by any amount.
        thresholds = replace(thresholds, unpriced_rise=1.0)
    found.pairs[title] = pair
    thread, findings = test_costs(title, pair, reference, thresholds)
    costs = [locate_rise(cost, base, new, name, reference) for cost in thread.costs]
    thread = replace(thread, costs=costs)
    alpha = _ALPHAS["assets"] / thresholds.channels
    assets, doubts = test_assets(base, new, nights, name, alpha, thresholds.min_effect_ms)
    found.threads[title] = credit_assets(thread, assets)
    found.notes += [*findings, *doubts]
    if deciding and not pair.known:
        message = (
            f"The runs played such different mixes that {title} is unknown at any common load. "
            "`framecost plan` lists counts that would tell the kinds apart."
        )
        found.blocking.append(Finding("unknown", message, channel=title))
    alpha = _ALPHAS["spawn"] / thresholds.channels
    measures = list(
        hitches.test_spawn_costs(base, new, name, reference, alpha, thresholds.min_effect_ms)
    )
    alpha = _ALPHAS["terms"] / thresholds.channels
    measures += test_slow_frames(base, new, name, reference)
    measures += test_terms(base, new, name, reference, alpha, thresholds.min_effect_ms)
    for slow in test_slow_sorts(base, new, name, reference, alpha, thresholds.min_effect_ms):
        measures.append(slow)
        large = (slow.new or 0) - (slow.base or 0) > detect_ms / 2
        if slow.status == "unknown" and deciding and large:
            found.blocking.append(Finding("unaccounted", wording.unaccounted(slow), channel=title))
    for heavy in test_load_ends(base, new, name, reference, gating.detect_percent):
        measures.append(heavy)
        if heavy.status == "unknown" and deciding:
            found.blocking.append(Finding("unaccounted", wording.unaccounted(heavy), channel=title))
    alpha = _ALPHAS["segments"] / thresholds.channels
    measures += test_segments(base, new, match, pair, alpha, thresholds.min_effect_ms)
    if all(map(is_still, [*base, *new])) and thresholds.unpriced_rise < 0.05:
        alpha = _ALPHAS["p95"] / thresholds.channels
        measures.append(hitches.test_p95(base, new, name, pair, alpha, thresholds.min_effect_ms))
    found.measures += (replace(measure, channel=title) for measure in measures)


def _waited(side: Side, name: str) -> bool:
    """Whether runs that were measured, not fitted, spent most frames waiting for a cap."""
    caps = (m.channels[own].cap for m in filter(is_still, side) if (own := channel_in(m, name)))
    return any(cap and (cap.stepped or cap.exact_share > 0.6) for cap in caps)


def _past_the_cap(
    name: str, base: Side, after: list[LoadEstimate], thresholds: Thresholds, noise: RunNoise
) -> Iterator[Measure]:
    """A base that always waited for its cap did less work than that, though it has no costs."""
    channels = [model.channels[own] for model in base if (own := channel_in(model, name))]
    if channels and all(channel.cap and channel.cap.share > 0.9 for channel in channels):
        ceiling = fmean(channel.observed.steady_ms for channel in channels)
        work = fmean(estimate.ms.sum() for estimate in after)
        margin = thresholds.total_z * noise.level_error(after[0]) * work
        if all(each.is_known for each in after) and work - ceiling > max(
            thresholds.min_effect_ms, margin
        ):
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


def _gap(
    base: Side, new: Side, pairs: Mapping[str, Pair], thresholds: Thresholds
) -> Iterator[Measure]:
    """What the frame takes beyond its slowest thread, which no thread's time shows."""
    if not pairs or "" in work_channels(base, new):
        return
    if any(model.frame.cap and not model.gap_ms for model in base):
        return  # Too few frames passed the cap to measure it.
    before, after = (median(model.gap_ms for model in side) for side in (base, new))
    slowest = max(pairs.values(), key=lambda pair: pair.new.sum())
    # The gap is a difference within each run, which its level moves little: half the noise will do.
    error_ms = slowest.noise * slowest.new.sum() / 2
    if after - before > max(thresholds.min_effect_ms, thresholds.total_z * error_ms):
        yield Measure("wait between threads", "rose", before, after)
