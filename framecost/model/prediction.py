"""The frame time of a scene, and how far it rests on what was measured."""

from collections.abc import Collection, Mapping
from math import isclose, isfinite
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from framecost import names
from framecost.errors import FramecostError, listed, nearest
from framecost.findings import Finding
from framecost.model.effects import Band, Estimate, known
from framecost.model.memory import SceneMemory, predict_memory
from framecost.model.mixes import impute_counts, whiten_counts
from framecost.model.records import HELD_THROUGHOUT, Channel, ModelRecord
from framecost.model.results import Counts
from framecost.model.shares import add_sums, follow_totals
from framecost.model.work import Work
from framecost.regression import Floats
from framecost.units import amount, duration

if TYPE_CHECKING:
    import pandas as pd

MAX_COUNT = 1e15


class Prediction(msgspec.Struct, frozen=True):
    """The mean steady frame of one scene. None where the data cannot tell."""

    ms: float | None
    """As it would be measured, so under the cap if there was one."""
    low: float | None
    high: float | None
    work_ms: float | None
    """Without the wait for a cap."""
    work_low: float | None
    work_high: float | None
    extrapolated: bool
    bottleneck: str | None
    counts: dict[str, float]
    followed: list[str]
    """The kinds whose counts were not given."""
    channels: dict[str, Estimate]
    memory: dict[str, SceneMemory]
    findings: list[Finding]
    periodic: dict[str, Estimate] = {}
    """The work of the frames that do periodic work, by how often they come."""

    def to_frame(self) -> "pd.DataFrame":
        """Each channel's work."""
        import pandas as pd

        rows = {name: msgspec.structs.asdict(work) for name, work in self.channels.items()}
        return pd.DataFrame.from_dict(rows, orient="index", dtype=float).rename_axis("channel")


def find_kind(model: ModelRecord, name: str) -> str | None:
    """The kind that a user means, or the total that is a sum of kinds, if the model has it."""
    if name in model.counts:
        return name
    return names.find(name, add_sums(model.shares, model.typical), model.aliases)


def require_kind(model: ModelRecord, name: str) -> str:
    """The kind that a user means, or an error that offers the nearest."""
    if (kind := find_kind(model, name)) is None:
        raise FramecostError(f"the model has no count '{name}'. {nearest(name, model.counts)}")
    return kind


def find_findings(model: ModelRecord, code: str, channels: Collection[str] = ()) -> list[Finding]:
    """The findings of one code on these channels; by default, those that decide the frame."""
    concerned = {None, *(channels or [model.time, *model.threads])}
    return [each for each in model.findings if each.code == code and each.channel in concerned]


def parse_count(name: str, value: float | str, *, signed: bool = False) -> float:
    """One count as a number."""
    try:
        count = float(value)
    except ValueError:
        count = np.nan
    if not (abs(count) <= MAX_COUNT and (count >= 0 or signed)):
        raise FramecostError(f"{name}={value} is not a count. Write it as in {name}=1200.")
    return count


def parse_counts(model: ModelRecord, given: Mapping[str, float | str]) -> dict[str, float]:
    """A user's counts as numbers, under the model's own names."""
    counts: dict[str, float] = {}
    for name, value in given.items():
        kind = require_kind(model, name)
        if kind in counts:
            raise FramecostError(f"'{name}' gives the count of {kind} a second time.")
        signed = kind in model.counts and model.counts[kind].min < 0
        counts[kind] = parse_count(name, value, signed=signed)
    return counts


def parse_scenes(model: ModelRecord, given: Counts) -> dict[str, Floats]:
    """A user's arrays of counts, under the model's own names. Other columns are passed over."""
    found = {find_kind(model, str(name)): name for name in given}
    if missing := [kind for kind in model.counts if kind not in found]:
        raise FramecostError(f"every kind needs a count, and none is given for {listed(missing)}.")
    try:
        arrays = np.broadcast_arrays(*(np.asarray(given[found[k]], float) for k in model.counts))
    except ValueError as error:
        raise FramecostError("the counts should be numbers, and as many for each kind.") from error
    for (name, kind), counts in zip(model.counts.items(), arrays, strict=True):
        if kind.min >= 0 > (least := counts.min(initial=0)):
            raise FramecostError(f"{name}={least:g} is not a count.")
    return dict(zip(model.counts, arrays, strict=True))


def complete_scene(model: ModelRecord, chosen: Mapping[str, float]) -> dict[str, float]:
    """Every kind's count. Parts follow a total that is given, and the rest their regression."""
    lead = dict(chosen)
    if sums := chosen.keys() - model.counts.keys():
        divided = follow_totals(model.shares, dict.fromkeys(model.counts, np.nan), chosen)
        lead = {kind: float(n) for kind, n in divided.items() if isfinite(n)}
    every = follow_totals(model.shares, lead | impute_counts(model.counts, lead), chosen)
    for name in sums:
        if not isclose(parts := float(add_sums(model.shares, every)[name]), chosen[name]):
            raise FramecostError(
                f"{name} is the sum of its parts, and the scene's add up to {amount(parts)}, not "
                f"{amount(chosen[name])}. Leave out {name} or a part."
            )
    return {name: float(every[name]) for name in model.counts}


def _check_parts(model: ModelRecord, counts: Mapping[str, float]) -> list[Finding]:
    every = add_sums(model.shares, counts)
    return [
        Finding(
            "part-of",
            f"The scene has more {name} than {share.of}, of which they were a part in the capture.",
            (name, share.of),
        )
        for name, share in model.shares.items()
        if every[name] > every[share.of] and not isclose(every[name], every[share.of])
    ]


def predict_work(
    model: ModelRecord, counts: Counts, percentile: float | None = None, channel: str | None = None
) -> Band:
    """One channel's work, or the frame's: that of its slowest thread, plus the gap."""
    work = Work.at(model, counts, channel)
    if percentile is None or model.channels[channel or model.time].tail is None:
        return work.steady
    with np.errstate(invalid="ignore"):
        ends = enumerate(work.steady)
        return Band(*(np.where(np.isinf(ms), ms, work.frame_ms(percentile, at)) for at, ms in ends))


def predict_slow_frames(model: ModelRecord, counts: Counts) -> dict[str, Estimate]:
    """For each period by name, the work of a frame that does its work and no other's."""
    work, each = Work.at(model, counts), np.eye(len(model.periods))
    slow = {work.period for name in model.threads for work in model.channels[name].periodic}
    frames = [Band(*(work.level_ms(each[at], end) for end in range(3))).first() for at in slow]
    # Of systems that take turns at one interval, the slower stands.
    named = sorted(zip(frames, slow, strict=True), key=lambda pair: pair[0].ms or 0)
    return {model.periods[at].name: frame for frame, at in named}


def check_extrapolation(model: ModelRecord, counts: Mapping[str, float]) -> list[Finding]:
    """Why a scene's time is extrapolated; empty where such scenes were measured."""
    outside = {
        name: kind
        for name, kind in model.counts.items()
        if not (model.assets and name in model.assets.catalogue)
        and not kind.min - 1e-9 * abs(kind.min) <= counts[name] <= kind.max + 1e-9 * abs(kind.max)
    }
    found = [
        Finding(
            "extrapolated",
            f"{name} was {amount(kind.min)} throughout, so what {amount(counts[name])} would cost "
            "is unknown. Record with that count changing."
            if kind.min == kind.max
            else f"{name} = {amount(counts[name])} is outside the {amount(kind.min)} to "
            f"{amount(kind.max)} that were measured. Record that many to be sure.",
            (name,),
        )
        for name, kind in outside.items()
    ]
    scene = {name: np.array([count]) for name, count in counts.items()}
    found += _check_load(model, scene)[:1]
    if not found and np.linalg.norm(whiten_counts(model.counts, scene)) > model.farthest_mix:
        message = (
            "Each count was measured, but never in a mix like this one. "
            "`framecost plan` lists mixes that would cover it."
        )
        found.append(Finding("extrapolated", message))
    return found


def _check_load(model: ModelRecord, scene: Mapping[str, Floats]) -> list[Finding]:
    """Pooled assets are judged together, by the time that they take on each thread."""
    return [
        Finding(
            "extrapolated",
            f"The scene's assets take {duration(load.ms * total)}, and those that were measured "
            f"took {duration(load.ms * low)} to {duration(load.ms * high)}. Record such a scene "
            "to be sure.",
        )
        for name in model.threads
        if (load := model.channels[name].results.load)
        for total, (low, high) in [(float(load.total(scene)[0]), load.count.measured)]
        if not low - 1e-4 * high <= total <= high + 1e-4 * high
    ]


def predict(model: ModelRecord, given: Mapping[str, float | str]) -> Prediction:
    """The mean steady frame at these counts."""
    chosen = parse_counts(model, given)
    counts = complete_scene(model, chosen)
    followed = {name: count for name, count in counts.items() if name not in chosen}
    findings = check_extrapolation(model, counts)
    extrapolated = bool(findings)
    findings += [*_check_parts(model, counts), *find_findings(model, "misfit")]
    findings += find_findings(model, "memory-misfit")
    band = predict_work(model, counts)
    frame = model.frame
    shown = Band(*(_apply_cap(frame, ms) for ms in band))
    if band.ms[0] <= 0 < frame.observed.median_ms:
        message = "The fit falls below zero here, so it says nothing about so few. Record fewer."
        findings.append(Finding("unknown", message))
        band = Band(*np.full((3, 1), np.nan))
        shown = shown if frame.cap else band
    elif not isfinite(band.ms[0]):
        findings.append(_explain_unknown(model, counts))
    if cap := frame.cap:
        held = cap.share > HELD_THROUGHOUT and not (cap.stepped or cap.others_ms)
        if held and not (extrapolated or isfinite(band.ms[0])):
            shown = Band(np.array([frame.observed.steady_ms]), band.low, band.high)
        if cap.hides_work:
            band = band._replace(high=np.maximum(band.high, frame.observed.median_ms))
            findings += (finding for finding in model.findings if finding.code == "unexplained")
    if moving := [name for name in followed if model.counts[name].spread]:
        values = listed(f"{name} = {amount(followed[name])}" for name in moving)
        how = "as they went with the given counts" if chosen else "as is typical"
        findings.append(
            Finding("followed", f"Taken {how} in the capture: {values}.", tuple(moving))
        )
    channels = {name: predict_work(model, counts, None, name).first() for name in model.channels}
    several = len(model.threads) > 1 and isfinite(band.ms[0])
    return Prediction(
        ms=known(shown.ms[0]),
        low=known(shown.low[0]),
        high=known(shown.high[0]),
        work_ms=known(band.ms[0]),
        work_low=known(band.low[0]),
        work_high=known(band.high[0]),
        extrapolated=extrapolated,
        bottleneck=max(model.threads, key=lambda name: channels[name].ms or 0) if several else None,
        counts=counts,
        followed=list(followed),
        channels=channels,
        memory=predict_memory(model.memory, counts),
        findings=findings,
        periodic=predict_slow_frames(model, counts) if model.periods else {},
    )


def _explain_unknown(model: ModelRecord, counts: Mapping[str, float]) -> Finding:
    for name in model.threads:
        for term in model.channels[name].results.counted.values():
            if counts[term.kind] >= term.law.limit:
                message = (
                    f"From about {amount(term.law.limit)} {term.kind} on, the simulation falls "
                    "behind for good: there is no steady frame."
                )
                return Finding("unknown", message, (term.kind,))
    return Finding(
        "unknown",
        "This scene's work depends on a cost that the captures could not tell. The model's "
        "findings say which, and `framecost plan` what to record.",
    )


def _apply_cap(channel: Channel, work_ms: Floats) -> Floats:
    """The mean of what the limiter makes of frames that scatter about this work."""
    if channel.cap is None:
        return work_ms
    scatter = np.sqrt(3) * (channel.tail.jitter if channel.tail else 0) * np.linspace(-1, 1, 101)
    frames = np.maximum(work_ms[:, None] * (1 + scatter), channel.cap.ms)
    if channel.cap.stepped:
        frames = np.ceil(frames / channel.cap.ms) * channel.cap.ms
    return np.asarray(frames.mean(axis=1))
