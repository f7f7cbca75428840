"""One scene on one platform, judged against a target."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import hypot

import msgspec

from framecost.budgets.limits import MaxCount, Support, max_counts
from framecost.budgets.owners import Account, judge_owners
from framecost.budgets.percentiles import has_frames_for, judged_frame
from framecost.budgets.split import Rate, Split, exchange_rates, split_channel
from framecost.budgets.target import Target, Verdict, judge_time, worst_verdict
from framecost.config.budgeting import Budgeting
from framecost.errors import listed
from framecost.findings import Finding
from framecost.model.cost_model import CostModel
from framecost.model.effects import Estimate
from framecost.model.prediction import Prediction, predict
from framecost.units import amount, duration


@dataclass(frozen=True, slots=True)
class Platform:
    """A model, with what it is held to."""

    name: str
    model: CostModel
    target: Target
    support: Support
    earlier: CostModel | None = None


class SceneBudget(msgspec.Struct, frozen=True):
    """Whether a scene fits, and what it is made of. Times are work, without any wait for a cap."""

    verdict: Verdict
    """The worst of the frame's and the owners'."""
    frame_verdict: Verdict
    scene: str
    platform: str
    hardware: str | None
    config: str | None
    """The build configuration, which names an editor capture too."""
    budget_ms: float
    target: Target
    percentile: float | None
    """None where the mean was judged."""
    ms: float | None
    low: float | None
    high: float | None
    headroom_ms: float | None
    steady_ms: float | None
    """The mean steady frame, which the splits add up to."""
    change: Estimate
    """Of `ms` since the earlier model, at the same counts."""
    extrapolated: bool
    bottleneck: str
    counts: dict[str, float]
    followed: list[str]
    threads: dict[str, Split]
    max_counts: dict[str, MaxCount]
    exchange_rates: list[Rate]
    owners: list[Account]
    findings: list[Finding]


def judge_scene(
    platform: Platform,
    scene: str,
    given: Mapping[str, float],
    missing: list[str],
    options: Budgeting,
) -> SceneBudget:
    """Judge a scene. `missing` are its kinds that only other platforms' captures counted."""
    model, budget_ms = platform.model, platform.target.budget_ms
    percentile = options.judged_at if model.frame.tail else None
    steady = predict(model, given)
    counts = steady.counts
    frame = (
        Estimate() if steady.work_ms is None else judged_frame(model, counts, percentile).first()
    )
    objections = list(_objections(platform, steady, missing, percentile))
    verdict = judge_time(frame, budget_ms, supported=not objections)
    shown = [name for name in model.channels if name != model.time or name in model.threads]
    threads = {name: split_channel(model, name, counts) for name in shown}
    totals = [threads[name].total for name in model.threads]
    if frame.ms is None and any(judge_time(total, budget_ms) == "over" for total in totals):
        # One thread that is surely too slow settles it, whatever is unknown of the others.
        verdict = "over"
    bottleneck = max(model.threads, key=lambda name: threads[name].total.ms or 0)
    owners = judge_owners(options.owners, model, platform.support, counts)
    change = Estimate()
    if platform.earlier:
        change, owners = _compare_earlier(
            platform.earlier, counts, frame, percentile, owners, options
        )
    if missing or not has_frames_for(model, percentile):
        limits = dict.fromkeys([*counts, *missing], MaxCount(note="the captures cannot tell"))
    else:
        limits = max_counts(model, platform.support, counts, budget_ms, percentile)
    heavier = [] if given or verdict != "fits" else _heavier_scenes(model, budget_ms, percentile)
    return SceneBudget(
        verdict=worst_verdict([verdict, *(account.verdict for account in owners)]),
        frame_verdict=verdict,
        scene=scene,
        platform=platform.name,
        hardware=_hardware(model.shown_labels),
        config=_build_config(model.shown_labels),
        budget_ms=budget_ms,
        target=platform.target,
        percentile=percentile,
        ms=frame.ms,
        low=frame.low,
        high=frame.high,
        headroom_ms=None if frame.ms is None else budget_ms - frame.ms,
        steady_ms=steady.work_ms,
        change=change,
        extrapolated=steady.extrapolated or bool(missing),
        bottleneck=bottleneck,
        counts=counts,
        followed=steady.followed,
        threads=threads,
        max_counts=limits,
        exchange_rates=exchange_rates(model, bottleneck, threads[bottleneck], counts),
        owners=owners,
        findings=[*objections, *_cautions(model, options), *heavier, *steady.findings],
    )


def _objections(
    platform: Platform, steady: Prediction, missing: list[str], percentile: float | None
) -> Iterator[Finding]:
    """Why the scene cannot pass, however short its predicted frame."""
    model, support = platform.model, platform.support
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
    if not has_frames_for(model, percentile):
        message = (
            f"{model.frames.gameplay:,} frames are too few to show percentile {percentile:g}. "
            "Record for longer, or judge at a lower one."
        )
        yield Finding("few-frames", message)


def _cautions(model: CostModel, options: Budgeting) -> Iterator[Finding]:
    frame = model.frame
    if frame.tail is None and frame.results.terms and options.judged_at is not None:
        source = "Too few single frames were seen" if model.frames.gameplay else None
        message = (
            f"{source or 'A summary table has only means'}, so the mean frame is judged. One that "
            "just fits misses about half its frames: keep a reserve, or record every frame."
        )
        yield Finding("means-only", message)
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
        if finding.code == "scaling" or (finding.code == "capped" and not model.measured_anything)
    )


def _heavier_scenes(model: CostModel, budget_ms: float, percentile: float | None) -> list[Finding]:
    """That the typical scene fits must not be taken to mean that the whole capture did."""
    frame = model.frame
    seen = frame.observed
    waited_ms = 1.2 * frame.cap.ms if frame.cap else 0
    if percentile is None or percentile < 95 or seen.p95_ms <= max(budget_ms, waited_ms):
        return []
    message = (
        "The capture also has heavier scenes than the typical one: over all of it, one frame in "
        f"20 took more than {duration(seen.p95_ms)}, which is over the budget. Judge those too."
    )
    return [Finding("heavier", message)]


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
    earlier: CostModel,
    counts: Mapping[str, float],
    frame: Estimate,
    percentile: float | None,
    owners: list[Account],
    options: Budgeting,
) -> tuple[Estimate, list[Account]]:
    """The change of the frame and of each account, with the earlier model at the same counts."""
    then = predict(earlier, {name: n for name, n in counts.items() if name in earlier.counts})
    alike = percentile is None or earlier.frame.tail is not None
    before = judged_frame(earlier, then.counts, percentile).first() if alike else Estimate()
    unchecked = Support(then.counts, [])
    spent = {
        (account.owner, account.thread): account.spend
        for account in judge_owners(options.owners, earlier, unchecked, then.counts)
    }
    return _change(frame, before), [
        msgspec.structs.replace(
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
