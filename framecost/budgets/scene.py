"""One scene on one platform, judged against a target."""

from collections.abc import Iterator, Mapping
from math import hypot
from typing import Literal

import msgspec
from msgspec.structs import replace

from framecost.budgets.limits import MaxCount, Support, describe_following
from framecost.budgets.memory import MemoryUse, judge_memory, warn_of_memory
from framecost.budgets.owners import Account, Allowance, warn_of_owners
from framecost.budgets.percentiles import has_frames_for, judged_frame
from framecost.budgets.places import check_pauses, check_places
from framecost.budgets.play import choose_scene, recorded_frame
from framecost.budgets.split import Rate, Split, Switch, describe_products, split_channel
from framecost.budgets.swings import check_swings
from framecost.budgets.target import Target, Verdict, judge_time, worst_verdict
from framecost.config.budgeting import Amount, Budgeting
from framecost.errors import listed
from framecost.findings import Finding
from framecost.model.cost_model import CostModel
from framecost.model.effects import Estimate
from framecost.model.prediction import Prediction, find_findings, predict
from framecost.model.shares import add_sums
from framecost.units import amount

Judged = Literal["predicted scene", "recorded frames", "slowest row"]
_SMOOTHED = "The logged time is smoothed, or refreshed only now and then, which hides slow frames"


class Platform(msgspec.Struct, frozen=True):
    """A model, with what it is held to."""

    name: str
    model: CostModel
    target: Target
    support: Support
    allowances: list[Allowance]
    floors: dict[str, Amount]
    priorities: dict[str, float]
    earlier: "Platform | None" = None


class Saving(msgspec.Struct, frozen=True):
    """How much cheaper a kind or a timer would have to get, as a share, for no count to be cut."""

    ms: float
    """Its time in the scene; a kind's on the thread where it takes most."""
    cheaper: float | None
    """If all other kinds, or all other timers, get cheaper too. A kind's is the share of its time
    that the cuts take. A timer's is None where the timers together cannot save enough."""
    cheaper_alone: float | None
    """If nothing else changes. None where even all of its time is too little."""


class Cuts(msgspec.Struct, frozen=True):
    """What would make a scene fit."""

    platforms: list[str]
    """Those on which it would."""
    counts: dict[str, float] | None = None
    """The whole scene after the cuts. None where no cuts can make it fit."""
    note: str | None = None
    """Why there are no counts."""
    extrapolated: bool = False
    kinds: dict[str, Saving] = {}
    timers: dict[str, Saving] = {}


class SceneBudget(msgspec.Struct, frozen=True):
    """Whether a scene fits, and what it is made of. Times are work, without any wait for a cap."""

    verdict: Verdict
    """The worst of the frame's, the owners' and the memory's."""
    frame_verdict: Verdict
    scene: str
    platform: str
    hardware: str | None
    config: str | None
    """The build configuration, which names an editor capture too."""
    budget_ms: float
    target: Target
    judged: Judged
    percentile: float | None
    """None where a mean was judged."""
    ms: float | None
    low: float | None
    high: float | None
    headroom_ms: float | None
    steady_ms: float | None
    """The mean steady frame, which the splits add up to."""
    change: Estimate
    """Of the predicted frame since the earlier model, at the same counts."""
    extrapolated: bool
    bottleneck: str
    counts: dict[str, float]
    """For the recorded play, those of a scene that is as heavy as the frame that was judged."""
    sums: dict[str, float]
    """The totals that are no kinds of their own, since their parts add up to them."""
    given: list[str]
    """The counts that the scene names. Such a part does not follow its total."""
    followed: list[str]
    missing: dict[str, float]
    """The scene's kinds that only other platforms' captures counted."""
    threads: dict[str, Split]
    owners: list[Account]
    memory: list[MemoryUse]
    findings: list[Finding]
    # The rest is filled in by `advise`.
    max_counts: dict[str, MaxCount] = {}
    exchange_rates: list[Rate] = []
    switches: list[Switch] = []
    cuts: Cuts | None = None
    """None for a scene that fits."""


def judge_scene(
    platform: Platform,
    scene: str,
    given: Mapping[str, float] | None,
    missing: dict[str, float],
    options: Budgeting,
) -> SceneBudget:
    """Judge a scene, or with None the play as it was recorded."""
    model, budget_ms = platform.model, platform.target.budget_ms
    percentile = predicted_at = options.judged_at if model.frame.tail else None
    judged: Judged = "predicted scene"
    if given is None:
        judged = "recorded frames" if model.frames.gameplay else "slowest row"
        percentile = options.judged_at if model.frames.gameplay else None
        frame, objections = judge_play(platform, percentile)
        steady = predict(model, choose_scene(model, frame.ms, percentile))
    else:
        steady = predict(model, given)
    counts = steady.counts
    predicted = (
        Estimate() if steady.work_ms is None else judged_frame(model, counts, predicted_at).first()
    )
    if given is not None:
        frame, objections = predicted, list(_objections(platform, steady, missing, percentile))
        objections += check_places(model, steady, budget_ms)
        objections += check_pauses(model, steady, 1 - (percentile or 50) / 100, budget_ms)
        if percentile is not None and not objections:
            objections += check_swings(model, steady, frame, percentile, budget_ms)
    verdict = judge_time(frame, budget_ms, supported=not objections)
    shown = [name for name in model.channels if name != model.time or name in model.threads]
    threads = {name: split_channel(model, name, counts) for name in shown}
    totals = [judge_time(threads[name].total, budget_ms) for name in model.threads]
    if given is not None and frame.ms is None and "over" in totals:
        # One thread that is surely too slow settles it, whatever is unknown of the others.
        verdict = "over"
    bottleneck = max(model.threads, key=lambda name: threads[name].total.ms or 0)
    owners = [allowance.judge(counts, budget_ms) for allowance in platform.allowances]
    limits_bytes, named = options.memory_bytes(platform.name), list(given or ())
    memory = judge_memory(model, limits_bytes, None if given is None else counts)
    change = Estimate()
    if platform.earlier:
        change, owners = _compare_earlier(platform.earlier, counts, predicted, predicted_at, owners)
    # An owner's thread need not decide the frame.
    misfits = find_findings(model, "misfit", [account.thread for account in owners])
    findings = [*objections, *platform.support.misfits, *misfits]
    findings += [
        *_cautions(model, options, judged),
    ]
    findings += warn_of_owners(model, platform.allowances, owners, counts)
    findings += describe_products(model.channels[bottleneck], counts)
    findings += [*warn_of_memory(model, memory), *describe_following(model, named)]
    findings += steady.findings if given is not None else []
    verdicts = [verdict, *(a.verdict for a in owners), *(m.verdict for m in memory if m.verdict)]
    return SceneBudget(
        verdict=worst_verdict(verdicts),
        frame_verdict=verdict,
        scene=scene,
        platform=platform.name,
        hardware=_hardware(model.shown_labels),
        config=_build_config(model.shown_labels),
        budget_ms=budget_ms,
        target=platform.target,
        judged=judged,
        percentile=percentile,
        ms=frame.ms,
        low=frame.low,
        high=frame.high,
        headroom_ms=None if frame.ms is None else budget_ms - frame.ms,
        steady_ms=steady.work_ms,
        change=change,
        extrapolated=given is not None and (steady.extrapolated or bool(missing)),
        bottleneck=bottleneck,
        counts=counts,
        sums={k: n for k, n in add_sums(model.shares, counts).items() if k not in counts},
        given=named,
        followed=list(counts) if given is None else steady.followed,
        missing=missing,
        threads=threads,
        owners=owners,
        memory=memory,
        findings=list(dict.fromkeys(findings)),
    )


def judge_play(platform: Platform, percentile: float | None) -> tuple[Estimate, list[Finding]]:
    """The recorded frame, and why it cannot pass, however short it is."""
    model = platform.model
    frame = recorded_frame(model, percentile, trust_fit=not platform.support.misfits)
    objections = [*find_hidden_work(platform), *_check_frames(model, percentile)]
    if percentile is not None and find_findings(model, "smoothed"):
        message = (
            f"{_SMOOTHED}: its percentiles can show that a budget is missed, never that it is "
            "met, and the most that fit are for the mean frame. Log each frame's own time, or "
            "judge with --percentile mean."
        )
        objections.append(Finding("means-only", message))
        frame = replace(frame, high=None)
    return frame, objections


def _objections(
    platform: Platform, steady: Prediction, missing: dict[str, float], percentile: float | None
) -> Iterator[Finding]:
    """Why the scene cannot pass, however short its predicted frame."""
    model, support = platform.model, platform.support
    yield from [*support.misfits, *find_hidden_work(platform)]
    yield from find_findings(model, "dead-counted")
    if missing:
        message = f"This platform's captures do not count {listed(missing)}. Record with them."
        yield Finding("unknown", message, tuple(missing))
    beyond = [name for name, top in support.ceilings.items() if steady.counts[name] > top]
    if beyond and steady.work_ms is not None:
        tops = listed((f"{amount(support.ceilings[name])} {name}" for name in beyond), 4)
        message = (
            f"Past {tops}, the cost is unknown or not clearly above zero, so it cannot earn a "
            "pass. Record that many."
        )
        yield Finding("unpriced", message, tuple(beyond))
    elif support.negative and steady.extrapolated:
        message = (
            f"The cost of {listed(support.negative, 4)} came out below zero, so only scenes like "
            "those that were measured can pass. Record this one."
        )
        yield Finding("unpriced", message, tuple(support.negative))
    yield from _check_frames(model, percentile)


def find_hidden_work(platform: Platform) -> list[Finding]:
    """Work that no thread logged may last as long as the cap, so no shorter budget can pass."""
    hidden = platform.target.budget_ms < platform.support.hidden_ms
    return find_findings(platform.model, "unexplained") if hidden else []


def _check_frames(model: CostModel, percentile: float | None) -> Iterator[Finding]:
    if not has_frames_for(model, percentile):
        message = (
            f"{model.frames.gameplay:,} frames are too few to show percentile {percentile:g}. "
            "Record for longer, or judge at a lower one."
        )
        yield Finding("few-frames", message)


def _cautions(model: CostModel, options: Budgeting, judged: Judged) -> Iterator[Finding]:
    frame, smoothed = model.frame, find_findings(model, "smoothed")
    if frame.tail is None and options.judged_at is not None:
        cause = "Too few single frames were seen" if not smoothed else _SMOOTHED
        cause = cause if model.frames.gameplay else "A summary table has only means"
        what = "the most that fit are for the mean frame"
        what = what if judged == "recorded frames" else "the mean frame is judged"
        message = (
            f"{cause}, so {what}. One that just fits misses about half its frames: keep a "
            f"reserve, or {'log each frame unsmoothed' if smoothed else 'record every frame'}."
        )
        if frame.results.terms and not (smoothed and judged == "recorded frames"):
            yield Finding("means-only", message)
    if judged == "recorded frames" and model.recorded is None:
        message = (
            "This model is from an earlier release, which kept only the median, p95 and p99 of "
            "its frames, with any wait for a cap. Fit the captures again for a closer answer."
        )
        if frame.cap or options.judged_at not in (None, 50, 95, 99):
            yield Finding("old-model", message)
    config = (_build_config(model.labels) or "").casefold()
    if called := next((word for word in ("editor", "debug") if word in config), None):
        message = (
            f"This is {'an editor' if called == 'editor' else 'a debug'} capture, so its times "
            "are not those of the game as it ships. Record an optimised, packaged build."
        )
        yield Finding(called, message)
    yield from (
        finding
        for finding in model.findings
        if finding.code in ("scaling", "one-at-a-time")
        or (finding.code == "capped" and not model.measured_anything)
    )


def _hardware(labels: Mapping[str, str]) -> str | None:
    keys = ("platform", "device", "cpu", "gpu")
    parts = [labels[key].rpartition("|")[2].strip() for key in keys if key in labels]
    return ", ".join(filter(None, parts)) or None


def _build_config(labels: Mapping[str, str]) -> str | None:
    config = labels.get("config", "")
    in_editor = labels.get("editor", "").casefold() not in ("", "0", "false", "no")
    if in_editor and "editor" not in config.casefold():
        return f"{config} editor".strip()
    return config or None


def _compare_earlier(
    earlier: Platform,
    counts: Mapping[str, float],
    frame: Estimate,
    percentile: float | None,
    owners: list[Account],
) -> tuple[Estimate, list[Account]]:
    """The change of the frame and of each account, with the earlier model at the same counts."""
    model = earlier.model
    then = predict(model, {name: n for name, n in counts.items() if name in model.counts}).counts
    alike = percentile is None or model.frame.tail is not None
    before = judged_frame(model, then, percentile).first() if alike else Estimate()
    spent = {(each.owner, each.thread): each.judge(then, 0).spend for each in earlier.allowances}
    return _change(frame, before), [
        replace(
            account,
            change=_change(account.spend, spent.get((account.owner, account.thread), Estimate())),
        )
        for account in owners
    ]


def _change(now: Estimate, before: Estimate) -> Estimate:
    if now.ms is None or before.ms is None:
        return Estimate()
    ms = now.ms - before.ms
    if now.low is None or now.high is None or before.low is None or before.high is None:
        return Estimate(ms)
    down = hypot(now.ms - now.low, before.high - before.ms)
    return Estimate(ms, ms - down, ms + hypot(now.high - now.ms, before.ms - before.low))
