"""The verdict on a new build against its base."""

from math import ceil, exp, log, log1p
from statistics import fmean

from msgspec.structs import replace

from framecost.config import Settings
from framecost.errors import listed
from framecost.findings import Finding
from framecost.gate import wording
from framecost.gate.asset_index import fold_assets, unfolded
from framecost.gate.asset_tests import note_new_assets
from framecost.gate.breakdown import SPELLS, compare_breakdowns, mean_ms
from framecost.gate.comparability import check_comparability, find_longer_loading
from framecost.gate.counts import find_excess_counts, test_shares
from framecost.gate.hitch_causes import compare_hitch_causes
from framecost.gate.hypotheses import TestResults, decides, frame_ms, least_rise_ms, run_tests
from framecost.gate.memory import compare_memory, find_new_leaks, judge_memory
from framecost.gate.parts import compare_parts
from framecost.gate.reference import Side, kind_in, reference_between
from framecost.gate.results import Build, Comparison, Measure
from framecost.gate.shifts import critical_z
from framecost.names import OVERHEAD
from framecost.units import duration

_PASS_Z = critical_z(0.1)
"""A frame that is slower by the share to detect passes at most one time in ten."""
_MOST_RUNS = 30


def compare_builds(
    base: Side, new: Side, settings: Settings, nights: Side = (), last_night: Side = ()
) -> Comparison:
    """Judge the new runs.

    `nights` are like runs in order, from which the noise is measured. `last_night` is the run just
    before the new one, in which its slow spells may have come already.
    """
    base, new, nights, last_night = fold_assets(base, new, nights, last_night)
    gating, reference = settings.gating, reference_between(base, new)
    least_ms = least_rise_ms(base, gating)
    differs = check_comparability(
        base, new, reference, least_ms, skip_bad=settings.running.skip_bad
    )
    found = run_tests(
        base, new, nights, reference, differs.unpriced_rise, gating, last_night=last_night
    )
    found.blocking[:0], found.notes[:0] = differs.blocking, differs.notes
    detect_ms = gating.detect_percent / 100 * frame_ms(base)
    found.blocking += find_excess_counts(base, new, reference, detect_ms)
    found.blocking += find_longer_loading(base, new, gating.detect_percent)
    found.notes += note_new_assets(base, new, least_ms)
    # Memory and budgets depend on which assets there are, and not only on their time.
    wholes, scene = (list(map(unfolded, base)), list(map(unfolded, new))), reference
    if new[-1].memory and wholes[1][-1] is not new[-1]:
        scene = reference_between(*wholes, priced=False)
    memory = compare_memory(*wholes, scene)
    found.measures += test_shares(base, new, reference, least_ms)
    found.measures += judge_memory(memory, scene, gating.min_percent)
    budgeting = settings.budgeting
    if budgeting.fps or budgeting.ms or budgeting.platform_fps:
        from framecost.gate.breaches import check_budgets

        for each in check_budgets(*wholes, budgeting):
            if isinstance(each, Measure):
                found.measures.append(each)
            else:
                found.notes.append(each)
    costs = (cost for t in found.threads.values() for cost in [*t.assets, *t.costs])
    risen = [cost for cost in costs if cost.status == "rose"]
    regressed = [name for cost in risen for name in cost.kinds or [OVERHEAD]]
    worsened = [measure.name for measure in found.measures if measure.status == "rose"]
    # Where no kind is to blame, the timer is the only name that says where to look.
    worsened += [timer for cost in risen if not cost.kinds for timer in cost.timers]
    result = Comparison(
        verdict="regressed",
        regressed=list(dict.fromkeys(regressed)),
        worsened=list(dict.fromkeys(worsened)),
        reasons=list(wording.rises(found.threads, found.measures, found.notes)),
        base=describe_build(base),
        new=describe_build(new),
        breakdown=compare_breakdowns(base, new),
        reference=reference.counts,
        channels=found.threads,
        measures=found.measures,
        parts=compare_parts(base, new, reference, least_ms / 4),
        memory=memory,
        hitches=compare_hitch_causes(base, new),
        findings=[*differs.foreign, *found.blocking, *found.notes, *find_new_leaks(base, new)],
    )
    if differs.foreign:
        reasons = [finding.message for finding in differs.foreign]
        return replace(result, verdict="unsure", regressed=[], worsened=[], reasons=reasons)
    if regressed or worsened:
        return result
    if found.blocking:
        reasons = [finding.message for finding in found.blocking]
        return replace(result, verdict="unsure", reasons=reasons)
    return _pass_or_unsure(result, found, new, gating.detect_percent)


def describe_build(side: Side) -> Build:
    """What a side is, under the name that its labels or its captures give it."""
    builds = list(dict.fromkeys(model.labels.get("build", "") for model in side))
    files = [capture.name for model in side for capture in model.captures]
    name = listed(files, 2)
    if all(builds):
        name = f"build {builds[0]}" if len(builds) == 1 else f"builds {builds[0]} to {builds[-1]}"
    last = side[-1]
    return Build(
        name=name,
        runs=len(files),
        frames=sum(model.frames.read for model in side),
        labels={
            k: v for k, v in last.shown_labels.items() if all(m.labels.get(k) == v for m in side)
        },
        counts={kind: fmean(kind_in(m, kind).typical for m in side) for kind in last.counts},
        mean_ms=mean_ms(side),
    )


def _pass_or_unsure(
    result: Comparison, found: TestResults, new: Side, detect_percent: float
) -> Comparison:
    """A non-inferiority test: a pass must rule out a frame `detect_percent` slower.

    Each part outside the steady time counts with what it rose by. None that fell makes up for it.
    """
    pairs, thresholds = found.pairs, found.thresholds
    deciding = [p for name, p in pairs.items() if decides(new, name) and p.known]
    deciding = deciding or [pair for pair in pairs.values() if pair.known]
    base_ms = max(pair.base.sum() for pair in deciding)
    worst = max(deciding, key=lambda pair: pair.new.sum() * exp(_PASS_Z * pair.noise))
    change, limit = log(worst.new.sum() / base_ms), log1p(detect_percent / 100)
    seen = log(max(pair.new.sum() for pair in deciding) / base_ms)
    upper = change + _PASS_Z * worst.noise
    grounds = (
        f"At the reference load the steady frame changed by {exp(seen) - 1:+.1%} "
        f"({duration(base_ms)} to {duration(base_ms * exp(seen))})"
    )
    rises = [max((part.new or 0) - (part.base or 0), 0) for part in found.unsteady]
    # Where the steady time alone cannot pass, a part is named only if it is a large obstacle too.
    room = exp(limit - _PASS_Z * worst.noise) - exp(change) if upper < limit else limit / 2
    if sum(rises) > max(base_ms * min(room, detect_percent / 100), thresholds.min_effect_ms):
        part = found.unsteady[rises.index(max(rises))]
        message = wording.unaccounted(part)
        finding = Finding("spells" if part.name == SPELLS else "unaccounted", message)
        findings = [finding, *result.findings]
        return replace(result, verdict="unsure", reasons=[message], findings=findings)
    if upper < limit:
        reason = f"{grounds}, which rules out one {detect_percent:g}% slower. No cost clearly rose."
        return replace(result, verdict="pass", reasons=[reason])
    # The standard error at which this change would pass or fail, less a margin of a fifth.
    enough = max((limit - max(change, 0)) / _PASS_Z, change / thresholds.total_z) * 0.8
    runs = min(result.new.runs, result.base.runs if result.base else 1)
    needed = max(ceil(runs * (worst.noise / enough) ** 2), runs + 1)
    advice = (
        f"About {needed} runs a side would settle it."
        if needed <= _MOST_RUNS
        else f"That would take over {_MOST_RUNS} runs a side: record longer, on a quieter machine."
    )
    reason = (
        f"{grounds}, give or take {worst.noise:.1%} between runs. That neither shows a rise nor "
        f"rules out a frame {detect_percent:g}% slower. {advice}"
    )
    return replace(result, verdict="unsure", reasons=[reason], runs_needed=needed)
