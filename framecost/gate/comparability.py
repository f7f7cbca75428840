"""What keeps two sets of runs from being compared like for like."""

from collections.abc import Iterator
from statistics import fmean, median

import msgspec

from framecost.errors import listed
from framecost.findings import Finding
from framecost.gate.reference import (
    Reference,
    Side,
    kind_in,
    name_in,
)
from framecost.labels import differences
from framecost.model.cost_model import CostModel
from framecost.model.mixes import STILL
from framecost.model.prediction import find_findings
from framecost.units import amount, duration

_UNBOUNDED_RISE = 10.0
"""A new kind whose count is constant may explain any rise of the overhead."""
_CUT_SHORT, _SOONER = 0.5, 0.05
_FEWEST_FRAMES = 150


class Comparability(msgspec.Struct):
    """The differences that were found."""

    foreign: list[Finding] = msgspec.field(default_factory=list)
    """No verdict can be given at all."""
    blocking: list[Finding] = msgspec.field(default_factory=list)
    """A rise still fails, but nothing passes."""
    notes: list[Finding] = msgspec.field(default_factory=list)
    unpriced_rise: float = 0.0
    """The largest share by which a count of unknown cost rose."""


def fingerprints(model: CostModel) -> list[str]:
    """What tells its captures from any others."""
    return sorted(capture.fingerprint for capture in model.captures)


def check_comparability(
    base: Side, new: Side, reference: Reference, min_effect_ms: float, *, skip_bad: bool
) -> Comparability:
    """Everything but the times that differs between the sides."""
    found = Comparability(foreign=list(_other_setups([*base, *new])))
    for name in reference.counts:
        _check_count(found, name, base, new, min_effect_ms)
    found.blocking += (f for model in [base[-1], *new] for f in find_findings(model, "misfit"))
    hiding = (model for model in new if model.frame.cap and model.frame.cap.hides_work)
    found.blocking += (f for model in hiding for f in find_findings(model, "unexplained"))
    found.blocking += _new_outliers(base, new)
    smoothed = {m.frames.hitch_rate is None for m in [base[-1], *new] if m.frames.gameplay}
    if len(smoothed) > 1:
        message = (
            "One side's frame time is an average, which takes in the hitches that the other's "
            "steady frames leave out. Log both alike."
        )
        found.foreign.append(Finding("smoothed", message))
    elif any(smoothed):
        found.notes.append(
            Finding("smoothed", "The time is an average, so hitches are not judged.")
        )
    found.notes += _unread(base[-1:], "In the base: {}")
    if skip_bad:
        found.notes += _unread(new, "{}")
    else:
        found.blocking += _unread(new, "{} Pass --skip-bad to judge the build without them.")
    if any(_is_textbook(model) for model in [*base, *new]):
        message = (
            "--method ols takes neighbouring frames for independent, so drift can pass for a "
            "dearer kind. Fit without it for a gate."
        )
        found.notes.append(Finding("textbook", message))
    played = [sum(m.frames.gameplay or m.frames.used for m in side) for side in (base, new)]
    if any(model.frames.gameplay for model in [*base, *new]) and min(played) < _FEWEST_FRAMES:
        which = "base" if played[0] < played[1] else "new run"
        message = (
            f"The {which} has too few frames ({min(played)}) to judge. Record every frame, for "
            "a few thousand."
        )
        found.foreign.append(Finding("short", message))
    elif base[-1].frames.gameplay and (cut := _cut_short(base, new)):
        # What it never reached was not judged, and it may have crashed there.
        found.blocking.append(cut)
    elif not any(model.frames.gameplay for model in [*base, *new]):
        found.blocking += _stopped_early(base, new, reference, min_effect_ms)
    if {p for m in base for p in fingerprints(m)} & {p for m in new for p in fingerprints(m)}:
        found.notes.append(Finding("same-capture", "Both sides hold the very same capture."))
    return found


def find_longer_loading(base: Side, new: Side, detect_percent: float) -> Iterator[Finding]:
    """Loading and warm-up are no gameplay, so a build whose freezes look like them cannot pass."""
    played = fmean(m.frames.gameplay / len(m.captures) for m in base)
    played_ms = played * fmean(m.frame.observed.mean_ms for m in base)
    for reason in dict.fromkeys(reason for model in new for reason in model.frames.unplayed_ms):
        (before, before_ms), (after, after_ms) = (_unplayed(side, reason) for side in (base, new))
        slower = after_ms - before_ms > played_ms * detect_percent / 100 > 0
        more = after - before > played * detect_percent / 100 > 0
        if slower or more:
            message = (
                f"Frames that were taken for {reason}, and so not judged, take "
                f"{duration(after_ms - before_ms)} more in a run ({amount(after)} frames, against "
                f"{amount(before)}). If they are no gameplay, cut them with --between."
            )
            yield Finding("loading", message)


def _new_outliers(base: Side, new: Side) -> list[Finding]:
    """Slow tests that every new table left out of its costs, and that no base table did."""
    before, after = (
        [{f.names: f for f in find_findings(model, "outlier")} for model in side]
        for side in (base, new)
    )
    return [
        finding
        for test, finding in after[-1].items()
        if all(test in own for own in after) and not any(test in own for own in before)
    ]


def _unplayed(side: Side, reason: str) -> tuple[float, float]:
    """In a mean run: the frames that were left out for this reason, and their excess time."""
    return (
        fmean(m.frames.left_out.get(reason, 0) / len(m.captures) for m in side),
        fmean(m.frames.unplayed_ms.get(reason, 0) / len(m.captures) for m in side),
    )


def _unread(side: Side, wording: str) -> Iterator[Finding]:
    """The files that could not be read when the models were fitted."""
    for finding in dict.fromkeys(finding for model in side for finding in model.findings):
        if finding.code == "skipped":
            yield Finding("skipped", wording.format(finding.message), finding.names)


def _is_textbook(model: CostModel) -> bool:
    return model.frame.method == "ols" and model.frames.used >= _FEWEST_FRAMES


def _other_setups(models: Side) -> Iterator[Finding]:
    for key, values in differences(model.labels for model in models).items():
        shown = listed(values, 4)
        message = (
            f"The runs differ in {key} ({shown}), so their times say nothing of the builds. "
            f"Compare like runs, or overrule it with --label {key}=NAME."
        )
        yield Finding("unlike", message, (key,))


def _check_count(
    found: Comparability, name: str, base: Side, new: Side, min_effect_ms: float
) -> None:
    kinds = [[kind_in(model, name) for model in side] for side in (base, new)]
    before, after = (median(kind.typical for kind in side) for side in kinds)
    present = [any(kind.max or kind.min for kind in side) for side in kinds]
    moving = [any(kind.moves for kind in side) for side in kinds]
    if present[0] != present[1]:
        appeared = present[1]
        small = _most_ms(new if appeared else base, name) < min_effect_ms
        message = (
            f"{name} is new: {amount(after)} of them, and none in the base."
            if appeared
            else f"{name} is gone: the base had {amount(before)}, and the new run has none."
        )
        censored = max(kind.censored_below for side in kinds for kind in side)
        unlisted = censored > 0 and max(before, after) < 2 * (censored - 1)
        if unlisted:
            message += f" The engine logs no count under {censored}, which may be all it is."
        elif small:
            message += " They take too little to matter."
        else:
            message += " If that is meant, take this build as the base, or accept it."
        small |= unlisted
        finding = Finding("appeared" if appeared else "vanished", message, (name,))
        # A kind that is no longer logged may still be there, and the others then take its time.
        unlogged = not any(name_in(model, name) for model in new)
        (found.notes if small else found.foreign if unlogged else found.blocking).append(finding)
        if appeared and not moving[1] and not unlisted:
            found.unpriced_rise = max(found.unpriced_rise, _UNBOUNDED_RISE)
    elif not any(moving) and before != after:
        change = (after - before) / (abs(before) or abs(after))
        found.unpriced_rise = max(found.unpriced_rise, change)
        if abs(change) > STILL:
            message = (
                f"{name} stood at {amount(before)} in the base and at {amount(after)} in the new "
                "run, and what one costs is unknown. Keep the count the same, or let it change."
            )
            found.blocking.append(Finding("other-counts", message, (name,)))
    elif max(min(k.min for k in side) for side in kinds) > min(
        max(k.max for k in side) for side in kinds
    ):
        message = (
            f"The counts of {name} do not overlap (typically {amount(before)} and "
            f"{amount(after)}), so the comparison is extrapolated."
        )
        found.notes.append(Finding("extrapolated", message, (name,)))


def _most_ms(side: Side, name: str) -> float:
    """The most that a kind may take of any channel, where it is present."""
    most = 0.0
    for model in side:
        own = name_in(model, name)
        for channel in model.channels.values() if own else ():
            high = channel.costs[own or name].high
            most = max(most, float("inf") if high is None else high * kind_in(model, name).typical)
    return most


def _stopped_early(
    base: Side, new: Side, reference: Reference, min_effect_ms: float
) -> Iterator[Finding]:
    """A sweep that starts where the base's did, and ends sooner, may have crashed there."""
    for name in reference.spans:
        before, after = ([kind_in(model, name) for model in side] for side in (base, new))
        top, reached = min(kind.max for kind in before), max(kind.max for kind in after)
        each_ms = base[-1].frame.costs[name_in(base[-1], name) or name].ms if top else None
        alike = len({kind.min for kind in [*before, *after]}) == 1
        if (
            alike
            and reached < (1 - _SOONER) * top
            and (top - reached) * (each_ms or 0) > min_effect_ms
        ):
            message = (
                f"The new table has no time past {amount(reached)} {name}, and the base's goes to "
                f"{amount(top)}. Did the test fail there? If it was shortened, take this build as "
                "the base, or accept it."
            )
            yield Finding("short", message, (name,))


def _cut_short(base: Side, new: Side) -> Finding | None:
    before, after = (fmean(m.frames.read / len(m.captures) for m in s) for s in (base, new))
    duration_ms = [
        frames * fmean(m.frame.observed.mean_ms for m in side)
        for frames, side in ((before, base), (after, new))
    ]
    # A run of fixed duration has fewer frames when it is slower, and is still whole.
    if after >= _CUT_SHORT * before or duration_ms[1] >= _CUT_SHORT * duration_ms[0]:
        return None
    message = (
        f"The new run has {after:,.0f} frames to the base's {before:,.0f}. Did it end early? If "
        "the test was shortened, take this build as the base, or accept it."
    )
    return Finding("short", message)
