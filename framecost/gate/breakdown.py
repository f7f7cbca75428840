"""The change in the measured mean frame, and the test of the parts that the steady costs leave out.

Each such part is a time a frame, with an error. One that clearly rose fails the build. Whatever
rose, clearly or not, counts against a pass.
"""

from collections.abc import Mapping
from math import hypot, isfinite, sqrt
from statistics import fmean, stdev

import msgspec
import numpy as np
from msgspec.structs import asdict

from framecost import names
from framecost.gate.hitches import LEAST_RATIO, judge_change
from framecost.gate.reference import Reference, Side, is_still, measure_growth, scene_in
from framecost.gate.results import Measure, Status
from framecost.gate.segments import SegmentMatch
from framecost.gate.shifts import critical_z
from framecost.model.cost_model import CostModel
from framecost.model.records import Channel, Segment
from framecost.model.waiting import is_display_rate
from framecost.model.work import Work

HITCHES, PERIODIC, SPAWNING = "time in hitches", "time in periodic work", "time in spawning"
SPELLS, SEGMENTS = "time in slow spells", "time in marked segments"
_PART_SD = 0.12
"""The share by which a part differs between runs, beyond its sampling error."""
_SPELL_SD = 0.02
"""The standard deviation of a run's share of slow spells, where only the machine causes them."""
_RECURRENCES = 2
_LIKE_MENU = 0.15
"""The share by which a pause's frame may differ from one of the base's."""
_AREA, _LIKE_AREA = 0.05, 0.75
"""An area's least share of a run, and the share of its offset that its like has."""


class PartTime(msgspec.Struct, frozen=True):
    """The mean that one part adds to a frame at the reference load, and its standard error."""

    ms: float
    error_ms: float = 0.0


def compare_breakdowns(base: Side, new: Side) -> dict[str, float]:
    """The change in each part of the mean frame. One that any run lacks lies in `unexplained`."""
    coarse = _is_coarse([*base, *new])
    sides = [[_split(model, model.time, coarse=coarse) for model in side] for side in (base, new)]
    known = [name for name in sides[0][0] if all(name in each for side in sides for each in side)]
    change = {
        name: fmean(each[name] for each in sides[1]) - fmean(each[name] for each in sides[0])
        for name in known
        if name != "unexplained"
    }
    return change | {"unexplained": mean_ms(new) - mean_ms(base) - sum(change.values())}


def mean_ms(side: Side) -> float:
    """The measured mean frame, with each model counting the same."""
    return fmean(model.frame.observed.mean_ms for model in side)


def test_parts(
    base: Side,
    new: Side,
    last_night: Side,
    reference: Reference,
    matches: Mapping[str, SegmentMatch],
    *,
    alpha: float,
    min_effect_ms: float,
) -> list[Measure]:
    """The time in hitches, rare periodic work, spawning and slow spells, at the reference load.

    `matches` are each channel's segments. `last_night` is the run before the new one in a history.
    """
    models = [*base, *new]
    if not all(model.frames.gameplay for model in models):
        return []
    coarse, least_z = _is_coarse(models), critical_z(alpha / 3)
    stretches = (each for m in base for each in m.channels[_timed_channel(m)].stretches)
    menus = [each.ms for each in stretches if each.idle and each.ms]
    sides = [
        [_measure_parts(model, reference, matches, menus, coarse=coarse) for model in side]
        for side in (base, new)
    ]
    parts = {name: [_pool([each[name] for each in side]) for side in sides] for name in sides[0][0]}
    # Runs may class the same slow frames differently, so what one part gains another may lose.
    net_ms = sum(now.ms - old.ms for name, (old, now) in parts.items() if name != SPELLS)
    if net_ms > 0:
        before_ms = sum(max(old.ms, 0) for name, (old, _) in parts.items() if name != SPELLS)
        # `_measure_parts` has allowed for half of this growth.
        net_ms = max(net_ms - (sqrt(measure_growth(base, new)) - 1) * before_ms, 0)
    measures = []
    for name, (old, now) in parts.items():
        low, high = sorted((old.ms, now.ms))
        matters = high >= LEAST_RATIO * low and high - low >= min_effect_ms
        status: Status = "same"
        if name == SPELLS:
            recur = _spells_recur(base, new, last_night, old.ms, least_z, min_effect_ms)
            status = "rose" if recur and not _may_be_route(base, new) else "same"
        elif name in (HITCHES, PERIODIC) and net_ms / ((now.ms - old.ms) or 1) > 0.5:
            error = hypot(old.error_ms, now.error_ms, 1e-12)
            status = judge_change((now.ms - old.ms) / error, least_z, matters)
        measures.append(Measure(name, status, old.ms, now.ms))
    return measures


def _is_coarse(models: Side) -> bool:
    return any(model.frame.breakdown is None for model in models)


def _split(model: CostModel, name: str, *, coarse: bool) -> dict[str, float]:
    """A channel's known parts, or with `coarse` those that a model of format 1 has too.

    There, `hitches` stands for all frames that were left out, spawning and rare work among them.
    """
    channel = model.channels[name]
    if channel.breakdown and not coarse:
        return {part: ms for part, ms in asdict(channel.breakdown).items() if ms is not None}
    seen, overhead = channel.observed, channel.overhead.ms
    parts = {"hitches": seen.mean_ms - seen.steady_ms}
    steady = Work.at(model, model.typical, name).steady.ms[0]
    if channel.cap or overhead is None or not isfinite(steady):
        return parts | {"unexplained": seen.steady_ms}
    segments = sum(each.extra_ms * each.frames for each in channel.stretches) / model.frames.used
    rest = {"segments": segments, "unexplained": float(seen.steady_ms - steady - segments)}
    return {"overhead": overhead, "kinds": float(steady - overhead)} | parts | rest


def slowest_thread(model: CostModel) -> str:
    """The deciding channel with the longest steady time."""
    return max(model.threads, key=lambda name: model.channels[name].observed.steady_ms)


def _timed_channel(model: CostModel) -> str:
    """A cap absorbs some of what the frame's own time would show."""
    return slowest_thread(model) if model.frame.cap else model.time


def _is_menu(pause: Segment, menus: list[float]) -> bool:
    """Whether it is a pause and no stall: quick, like the base's, or at a display's rate."""
    if not pause.idle or pause.extra_ms < 0 or not pause.ms:
        return pause.idle and pause.extra_ms < 0
    like = any(abs(pause.ms / ms - 1) < _LIKE_MENU for ms in menus)
    return like or is_display_rate(pause.ms)


def _measure_parts(
    model: CostModel,
    reference: Reference,
    matches: Mapping[str, SegmentMatch],
    menus: list[float],
    *,
    coarse: bool,
) -> dict[str, PartTime]:
    """`menus` are the frame times of the base's pauses."""
    thread, frames, name = slowest_thread(model), model.frames, _timed_channel(model)
    channel, parts = model.channels[name], _split(model, name, coarse=coarse)
    scene = scene_in(model, reference)
    # Such time may be fixed or grow with the frame; the root lies between the two.
    played, loaded = (float(Work.at(model, n).steady.ms[0]) for n in (model.typical, scene))
    scale = sqrt(loaded / played) if loaded > 0 and played > 0 else 1.0
    # The longest frames show how far the mean rests on a few of them.
    longest = (max(each.ms - channel.observed.median_ms, 0) for each in frames.worst)
    few_ms = hypot(*longest) / frames.gameplay
    run_sd = _PART_SD / sqrt(len(model.captures))
    # A compound Poisson sum of sizes whose spread is as large as their mean.
    count_sd = sqrt(2 * frames.hitch_overdispersion / max(frames.hitches, 2))
    hitches = scale * parts["hitches"]
    found = {HITCHES: PartTime(hitches, hypot(few_ms, hitches * hypot(run_sd, count_sd)))}
    if not coarse:
        works = channel if channel.results.terms else model.channels[thread]
        rare = _rare_work_ms(model, works, parts, scene)
        found[PERIODIC] = PartTime(rare, hypot(few_ms, rare * run_sd))
        found[SPAWNING] = PartTime(scale * parts["spawning"])
    match = matches.get(names.same(thread, matches) or thread)
    spells = _spells_ms(model, channel, parts, match.mean_ms(model) if match else 0.0)
    paused = [s.extra_ms * s.frames / frames.used for s in channel.stretches if _is_menu(s, menus)]
    # Time in a menu is neither lost nor gained. That of a marked one is in `match` already.
    spells -= float(np.clip(sum(paused), min(spells, 0), max(spells, 0)))
    return found | {SPELLS: PartTime(scale * spells)}


def _rare_work_ms(
    model: CostModel, channel: Channel, parts: Mapping[str, float], scene: Mapping[str, float]
) -> float:
    """The periodic work that is not in the steady frame, as measured and taken to this scene."""
    ms = parts["periodic"]
    for work in channel.periodic:
        period = model.periods[work.period]
        if period.in_steady:
            ms -= period.share * (work.ms or 0) * ("kinds" in parts)
        elif work.ms and (loaded := work.results.predict(scene).first().ms):
            ms += period.share * (loaded - work.ms)
    return ms


def _spells_ms(
    model: CostModel, channel: Channel, parts: Mapping[str, float], matched_ms: float
) -> float:
    """What neither the steady estimate nor a segment that has its like accounts for."""
    seen = channel.observed
    if is_still(model):
        # Its estimate is the mean of the steady frames, whatever their segment.
        work = (each for each in channel.periodic if model.periods[each.period].in_steady)
        frequent = sum(model.periods[each.period].share * (each.ms or 0) for each in work)
        left_out = sum(parts.get(name, 0) for name in ("hitches", "spawning", "periodic"))
        return seen.mean_ms - seen.steady_ms - left_out + frequent * ("periodic" in parts)
    if "kinds" not in parts or (channel.cap and "waiting" not in parts):
        return 0.0
    return parts["segments"] + parts["unexplained"] - matched_ms


def _pool(times: list[PartTime]) -> PartTime:
    error = sqrt(fmean(each.error_ms**2 for each in times))
    if len(times) > 2:
        error = max(error, stdev(each.ms for each in times))
    return PartTime(fmean(each.ms for each in times), error / sqrt(len(times)))


def _may_be_route(base: Side, new: Side) -> bool:
    """Whether the spells may be time in a menu, or in unmarked areas that the base had too."""

    def spread_ms(model: CostModel) -> float:
        channel = model.channels[slowest_thread(model)]
        if any(each.name for each in channel.results.runs.segments):
            return 0.0
        long = (each for each in channel.stretches if each.frames > _AREA * model.frames.used)
        offsets = [0.0, *(each.extra_ms for each in long)]
        return max(offsets) - min(offsets)

    stretches = (each for model in new for each in model.channels[slowest_thread(model)].stretches)
    menu = any(each.idle and each.extra_ms > 0 for each in stretches)
    return menu or max(map(spread_ms, base)) > _LIKE_AREA * max(map(spread_ms, new))


def _spells_recur(
    base: Side, new: Side, last_night: Side, base_ms: float, least_z: float, min_effect_ms: float
) -> bool:
    """Whether run after run has more of them than a busy machine would have brought.

    Where a run's timers all slowed down together, its spells were the machine's. `base_ms` is the
    base's time in spells, which stands in for the shares that format 1 lacks.
    """

    def shares(side: Side) -> list[float]:
        return [
            x for model in side for x in model.channels[slowest_thread(model)].results.runs.spells
        ]

    runs = new if len(shares(new)) >= _RECURRENCES else [*last_night, *new]
    before, after = shares(base), shares(runs)
    if not before and not any(map(is_still, base)):
        before = [max(base_ms, 0) / mean_ms(base)]
    disturbed = any(f.code == "disturbed" for model in runs for f in model.findings)
    if disturbed or not before or len(after) < _RECURRENCES:
        return False
    spread = max(_SPELL_SD, stdev(before) if len(before) > 2 else 0)
    rise = min(after) - fmean(before)
    return rise > least_z * spread and rise * mean_ms(base) >= min_effect_ms
