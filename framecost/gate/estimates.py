"""What each model says of one channel at the reference load, and how sure it is."""

from collections.abc import Mapping
from math import hypot
from statistics import median

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost.gate.reference import (
    Reference,
    Side,
    channel_in,
    is_still,
    kind_in,
    moving_name,
    name_in,
    scene_in,
)
from framecost.gate.steps import is_step_disputed
from framecost.model.cost_model import CostModel
from framecost.model.effects import Effects, Estimate
from framecost.regression import Z95, Floats

VAGUE = 30.0
"""What a model cannot tell gets a standard error of this many times the frame time."""
_BATCHES = 6
_USUAL_INTERFERENCE = 0.09
"""How far a machine's own drift and switches of speed lift a run above its fastest pieces."""
_SAME_PATH = 0.75
"""The correlation from which two flythroughs' ups and downs are the scene's, not the machine's."""


class LoadEstimate(msgspec.Struct, frozen=True):
    """One model's channel. Vectors hold each group of kinds, and last the overhead."""

    ms: Floats
    """What each takes of the reference frame."""
    cov_factor: Floats
    """F such that F·Fᵀ is their covariance, apart from the run's level: a factor common to all."""
    drift: float
    """The relative standard error of one run's level, as far as the run itself shows it."""
    levels: Floats
    """How far each run in the model lay from their mean, as a share."""
    frames: float | None
    """In each run; None for a summary table."""
    played_ms: float
    """The steady time at the model's own typical counts."""

    @property
    def is_known(self) -> bool:
        """Whether the whole time at the reference load is larger than its standard error."""
        return bool(0 < self.ms.sum() > np.linalg.norm(self.cov_factor.sum(axis=0)))

    def with_offset(self, extra_ms: float) -> "LoadEstimate":
        """In a segment that takes this much more than the model's overhead."""
        ms = np.append(self.ms[:-1], self.ms[-1] + extra_ms)
        return replace(self, ms=ms, played_ms=self.played_ms + extra_ms)

    def with_costs(
        self, costs: Mapping[str, Estimate], model: CostModel, reference: Reference
    ) -> "LoadEstimate":
        """In a map where one of these kinds costs so much more than the model's cost."""
        if not costs:
            return self
        ms, errors, scene = *np.zeros((2, len(self.ms))), scene_in(model, reference)
        groups = [[name_in(model, kind) for kind in group] for group in reference.groups]
        for kind, each in costs.items():
            at = next((at for at, group in enumerate(groups) if kind in group), -1)
            ms[at] += (each.ms or 0) * scene[kind]
            errors[at] += ((each.high or 0) - (each.ms or 0)) / Z95 * scene[kind]
        played_ms = self.played_ms + sum((c.ms or 0) * model.typical[k] for k, c in costs.items())
        factor = np.hstack([self.cov_factor, np.diag(errors)])
        return replace(self, ms=self.ms + ms, cov_factor=factor, played_ms=played_ms)


def estimate_at_load(models: Side, channel: str, reference: Reference) -> list[LoadEstimate | None]:
    """One estimate for each model; None where it knows nothing of the channel's work."""
    found: list[LoadEstimate | None] = [None] * len(models)
    names = {at: name for at, model in enumerate(models) if (name := channel_in(model, channel))}
    profiles = {
        at: np.array(models[at].channels[n].results.runs.profiles) for at, n in names.items()
    }
    still = [at for at in names if is_still(models[at])]
    path = _shared_path(np.vstack([profiles[at] for at in still])) if len(still) > 1 else None
    for at in still:
        found[at] = _from_mean(models[at], names[at], reference, profiles[at], path)
    fitted = {at: _evaluate(models[at], names[at], reference) for at in names.keys() - still}
    if effective := [each[1] for each in fitted.values() if each]:
        # One effective count in all the models, so that a change of law is no change of cost.
        columns = ([n for n in each if n >= 0] or [0.0] for each in zip(*effective, strict=True))
        common = np.array(list(map(median, columns)))
        stepped = {
            k
            for at in fitted
            for k, c in models[at].channels[names[at]].costs.items()
            if c.law == "step"
        }
        steps = [k for k in stepped if is_step_disputed([models[at] for at in fitted], channel, k)]
        for at, each in fitted.items():
            found[at] = each and _from_fit(models[at], names[at], reference, *each, common, steps)
    return found


def _evaluate(model: CostModel, name: str, reference: Reference) -> tuple[Effects, Floats] | None:
    """The played frame, the reference frame and each kind's slope; and each kind's effective count.

    The slope is the mean cost of one more over the kind's span, on which different laws agree. The
    effective count is what the kind takes in all over that slope: its count, unless it is curved
    or shares a product.
    A kind that does not move in this model has a slope of 0 and an effective count of NaN.
    """
    results, kinds = model.channels[name].results, len(reference.spans)
    if results.critical_value is None:
        return None
    # The scenes: as played, at the reference, then that with each kind high and low.
    scenes = {kind: np.full(2 + 2 * kinds, count) for kind, count in model.typical.items()}
    for kind, count in reference.counts.items():
        if own := moving_name(model, kind):
            scenes[own][1:] = count
    moving = [moving_name(model, kind) for kind in reference.spans]
    for at, (own, (low, high)) in enumerate(zip(moving, reference.spans.values(), strict=True)):
        if own:
            scenes[own][2 + at :: kinds] = high, low
    times, unit = results.contrast(scenes), np.eye(2 + 2 * kinds)
    widths = np.array([high - low for low, high in reference.spans.values()]).reshape(-1, 1)
    slopes = (unit[2 : 2 + kinds] - unit[2 + kinds : 2 + 2 * kinds]) / widths
    ms, counts = times.values, np.array([reference.counts[kind] for kind in reference.spans])
    if not (np.isfinite(ms).all() and ms[0] > 0):
        return None
    at_reference = {kind: float(n[1]) for kind, n in scenes.items()}
    with np.errstate(all="ignore"):
        spent = results.contribution(at_reference, [[own] if own else [] for own in moving]).values
        ratios = np.nan_to_num(spent / (slopes @ ms * counts), nan=1)
    effective = np.where(np.array(moving, bool), np.abs(counts) * ratios.clip(0.1, 3), np.nan)
    return times.combine(np.vstack([unit[:2], slopes])), effective


def _from_fit(
    model: CostModel,
    name: str,
    reference: Reference,
    effects: Effects,
    effective: Floats,
    common: Floats,
    disputed_steps: list[str],
) -> LoadEstimate:
    results = model.channels[name].results
    profiles = np.array(results.runs.profiles)
    member = np.array([[k in group for k in reference.spans] for group in reference.groups], float)
    member = member.reshape(len(reference.groups), len(effective))
    # The parts: each group of kinds, and the whole reference frame.
    weights = np.zeros((len(member) + 1, 2 + len(effective)))
    weights[:-1, 2:], weights[-1, 1] = member * common, 1
    parts, played_ms = effects.combine(weights), float(effects.values[0])
    to_normal = (effects.critical_value or Z95) / Z95
    level = effects.cov_factor[0] * to_normal / played_ms
    # Other processes only add time: a run far above its own best was disturbed all along.
    interference = float((profiles.mean(axis=1) - np.sort(profiles, axis=1)[:, 1]).mean())
    # A slow spell at a high count looks like a curve, so a law that others lack is in doubt.
    disputed = np.abs(member @ np.nan_to_num((effective - common) * effects.values[2:]))
    disputed *= min(interference / _USUAL_INTERFERENCE, 1) ** 2
    # A slight curve that was fitted as a line has another slope away from where it was played.
    own_names = [moving_name(model, kind) or "" for kind in reference.spans]
    doubts = results.slope_doubts(dict(zip(own_names, reference.spans.values(), strict=True)))
    if model.channels[name].systems:
        doubts = {}  # The other laws were tried on the frame alone, which is far less sure.
    for sort in model.channels[name].slow_sorts:
        # One run's steady cost may hold a kind's slow frames, and the next one's not.
        for kind, span in zip(own_names, reference.spans.values(), strict=True):
            if kind in sort.kinds:
                low, high = np.prod(sort.evaluate(sort.scene | {kind: span}), axis=0)
                doubts[kind] = doubts.get(kind, 0) + (high - low) / 2 / (span[1] - span[0])
    for kind, span in zip(own_names, reference.spans.values(), strict=True):
        if kind in disputed_steps:
            step_ms = model.channels[name].costs[kind].parameters.get("step", 0)
            doubts[kind] = doubts.get(kind, 0) + abs(step_ms) / (span[1] - span[0])
    bent = member @ (common * [doubts.get(kind, 0) for kind in own_names])
    disputed = np.hypot(disputed, bent)
    errors = parts.cov_factor * to_normal - np.outer(parts.values, level)
    null_space = _subtract_kinds(parts.null_space * parts.confounded())
    null_space /= np.maximum(np.abs(null_space).max(axis=0), 1e-300)
    vague = VAGUE * played_ms * np.hstack([null_space, _unmoved(model, reference)])
    own = _subtract_kinds(np.hstack([errors, np.eye(len(errors), len(member)) * disputed]))
    ms, own = _bound(_subtract_kinds(parts.values), own, VAGUE * played_ms)
    # With several runs the error holds how they differ, which `levels` tells directly.
    drift = float(np.linalg.norm(level)) if len(profiles) == 1 else effects.run_sd / 2
    drift = hypot(drift, max(interference - _USUAL_INTERFERENCE, 0))
    frames = model.frames.gameplay / len(model.captures) or None
    return LoadEstimate(ms, np.hstack([own, vague]), drift, _levels(profiles), frames, played_ms)


def _subtract_kinds(rows: Floats) -> Floats:
    """From the groups and the whole frame, to the groups and the overhead."""
    return np.concatenate([rows[:-1], rows[-1:] - rows[:-1].sum(axis=0)])


def _bound(ms: Floats, cov_factor: Floats, most_ms: float) -> tuple[Floats, Floats]:
    """Scale down each direction whose standard error is over `most_ms`, and the estimate along it.

    A nearly singular fit has such directions. They say nothing, and cannot be inverted.
    """
    if np.linalg.norm(cov_factor) <= most_ms:
        return ms, cov_factor
    axes, errors, _ = np.linalg.svd(cov_factor, full_matrices=False)
    excess = 1 - most_ms / np.maximum(errors, most_ms)
    return ms - axes @ (excess * (ms @ axes)), axes * np.minimum(errors, most_ms)


def _unmoved(model: CostModel, reference: Reference) -> Floats:
    """A column of the null space for each kind that has a cost elsewhere but stood still here."""
    columns = []
    for at, group in enumerate(reference.groups):
        for kind in (kind for kind in group if not moving_name(model, kind)):
            if reference.absent_takes_nothing and not kind_in(model, kind).max:
                continue
            column = np.zeros(len(reference.groups) + 1)
            column[at], column[-1] = (
                1,
                -kind_in(model, kind).typical / (reference.counts[kind] or 1),
            )
            columns.append(column)
    return np.array(columns).reshape(-1, len(reference.groups) + 1).T


def _from_mean(
    model: CostModel,
    name: str,
    reference: Reference,
    profiles: Floats,
    path: tuple[Floats, int] | None,
) -> LoadEstimate | None:
    """A run whose counts stood still needs no fit: its mean is its cost."""
    ms = model.channels[name].observed.steady_ms
    if not ms > 0 or not (model.frames.gameplay or model.frames.used > 2):
        return None
    own = profiles if path is None else (profiles - path[0]) / np.sqrt(1 - 1 / path[1])
    # The standard error by batch means, widened as the model's is for so few batches.
    batches = own.reshape(len(own), _BATCHES, -1).mean(axis=2)
    drift = float(np.sqrt(2 * batches.var(axis=1, ddof=1).mean() / _BATCHES))
    times = np.append(np.zeros(len(reference.groups)), ms)
    frames = model.frames.gameplay / len(model.captures) or model.frames.used
    vague = VAGUE * ms * _unmoved(model, reference)
    return LoadEstimate(times, vague, drift, _levels(profiles), frames, ms)


def _levels(profiles: Floats) -> Floats:
    return profiles.mean(axis=1) - profiles.mean()


def _shared_path(profiles: Floats) -> tuple[Floats, int] | None:
    """The ups and downs that all the runs share, if they flew the same way, and their number."""
    centred = profiles - profiles.mean(axis=1, keepdims=True)
    same = centred.var(axis=0, ddof=1).mean() < (1 - _SAME_PATH) * (centred**2).mean()
    return (centred.mean(axis=0), len(profiles)) if same else None
