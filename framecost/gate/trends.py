"""Each cost through the nights, and where it changed."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from math import isqrt
from statistics import median

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from framecost.config.gating import Gating
from framecost.errors import listed
from framecost.findings import Finding
from framecost.gate.asset_index import fold_assets
from framecost.gate.asset_tests import AssetPath, follow_assets
from framecost.gate.changepoints import MOST_CHANGES, Segmentation, find_changepoints
from framecost.gate.estimates import VAGUE, LoadEstimate, estimate_at_load
from framecost.gate.history import (
    FRAME,
    HITCH_RATE,
    Change,
    History,
    Run,
    Series,
    Shape,
    Trend,
    Values,
)
from framecost.gate.hitches import hitches_matter
from framecost.gate.hypotheses import work_channels
from framecost.gate.noise import RunNoise, usual_ms
from framecost.gate.presence import Presence, find_presence
from framecost.gate.reference import Reference, Side, kind_in, reference_across
from framecost.gate.segments import level_nights
from framecost.gate.store import UNLABELLED, Acceptance, Night, named_series, shorten_hashes
from framecost.model.effects import known
from framecost.model.mixes import STILL
from framecost.names import OVERHEAD
from framecost.regression import Z95, Floats
from framecost.units import time_name

_MOST_CELLS = 12_500_000
"""Nights × kinds², the size of the covariances: 100 MB, or 25 kinds over 20,000 nights."""
_MOST_KINDS = 200
"""The time that a search for changes takes grows with the cube of the kinds."""
_SHRINKAGE_PER_KIND = 1 / 75
"""Shrinks a night's covariance towards its diagonal. The inverse of an estimated covariance of many
kinds is too sure along some mixes, which would show as steps and bad nights."""
_ALPHA = 0.02
"""The probability of reporting any change in a flat series."""
_NEAR = 3
_HITCH_ALPHA = 0.002
_OWN_SHARE = 0.05
"""A kind's change is also reported above this share of its cost and a sixth of the least rise."""


def build_history(
    nights: Sequence[Night], acceptances: Sequence[Acceptance], gating: Gating
) -> History:
    """The trends and changes of nights that are in order."""
    reasons = [night.accepted_by(acceptances) for night in nights]
    runs = [
        Run(
            night.name,
            night.build,
            night.model.labels.get("date"),
            reason.reason if reason else None,
        )
        for night, reason in zip(nights, reasons, strict=True)
    ]
    history = History([], runs, [], [])
    for name, group in named_series(nights):
        series, changes, findings = follow_series([nights[at].model for at in group], gating)
        history.series.append(replace(series, name=name, indices=group))
        place = f"{name}: " * (name != UNLABELLED)
        history.findings.extend(replace(each, message=place + each.message) for each in findings)
        last_accepted = max((i for i, at in enumerate(group) if reasons[at]), default=-1)
        for change in changes:
            index, accepted = group[change.index], change.index + change.nights - 1 <= last_accepted
            where = {"index": index, "build": runs[index].build, "series": name}
            history.changes.append(replace(change, accepted=accepted, **where))
    history.changes.sort(key=lambda change: (change.index, -abs(change.ms or 0)))
    return history


def follow_series(models: Side, gating: Gating) -> tuple[Series, list[Change], list[Finding]]:
    """One series of like runs. Indices count within it."""
    [models] = fold_assets(models)
    most = min(isqrt(_MOST_CELLS // len(models)), _MOST_KINDS)
    reference = reference_across(models, most)
    series = Series("", list(range(len(models))), dict(reference.counts), {}, [], [])
    changes: list[Change] = []
    findings: list[Finding] = []
    presence = {name: find_presence(models, name) for name in reference.counts}
    channels = {
        name: level_nights(models, estimate_at_load(models, name, reference), name, reference)
        for name in work_channels(models)
    }
    levels = {
        name: median(estimate.played_ms for estimate in filter(None, estimates))
        for name, estimates in channels.items()
        if any(estimates)
    }
    min_effect_ms = gating.min_percent / 100 * max(levels.values(), default=0)
    for name, estimates in channels.items():
        title = name or models[-1].time
        if unread := [_called(models, at) for at, r in enumerate(estimates) if r is None]:
            message = f"Nothing is known of the work in {time_name(title)} in {listed(unread, 4)}."
            findings.append(Finding("unknown", message, channel=title))
        if name in levels:
            alpha = _ALPHA / len(levels)
            channel = _ChannelTrends(title, estimates, reference, presence, gating, alpha)
            series.trends.extend(channel.trends())
            series.noise_percent[title] = 100 * channel.level
            series.noise_measured.extend([title] * channel.measured)
            changes += channel.changes(min_effect_ms)
            findings += channel.diagnose(models, time_name(title))
            for path in follow_assets(models, name, alpha, min_effect_ms / 6):
                series.reference[path.name] = path.count
                series.trends.append(_asset_trend(path, title, len(models)))
                changes += _asset_changes(path, title)
    findings += _count_changes(models, reference, changes)
    if len(reference.spans) == most < len(reference.counts):
        message = f"Only the {most} largest kinds are followed. The rest count as overhead."
        findings.append(Finding("many-kinds", message))
    if all(model.frames.hitch_rate is not None for model in models):
        trend, steps = _hitches(models)
        series.trends.append(trend)
        changes += steps
    return series, changes, findings


class _ChannelTrends:
    """One channel's nights, fitted with steps and creep."""

    def __init__(
        self,
        name: str,
        estimates: list[LoadEstimate | None],
        reference: Reference,
        presence: Mapping[str, Presence],
        gating: Gating,
        alpha: float,
    ) -> None:
        self.name, self.reference, self.length = name, reference, len(estimates)
        self.places = [at for at, estimate in enumerate(estimates) if estimate]
        self.presence = presence
        # Nights × axes: whether a night has any of a group's kinds, and whether its build has.
        self.seen, self.exists = np.ones((2, len(self.places), len(reference.groups) + 1), bool)
        for axis, group in enumerate(reference.groups):
            self.seen[:, axis] = np.any([presence[k].seen[self.places] for k in group], axis=0)
            self.exists[:, axis] = np.any([presence[k].exists[self.places] for k in group], axis=0)
        read = _fill_unseen(list(filter(None, estimates)), self.seen)
        noise = RunNoise(gating.noise_percent / 100).with_nights(read)
        self.level, self.measured = median(map(noise.level_error, read)), noise.dof > 0
        self.ms = np.array([estimate.ms for estimate in read])
        self.common = usual_ms(read)
        self.frame_ms = median(estimate.played_ms for estimate in read)
        # A night's noise is in proportion to its own build's times, which its neighbours show.
        usual = (usual_ms(read[max(at - _NEAR, 0) : at + _NEAR + 1]) for at in range(len(read)))
        self.covariances = np.array(list(map(noise.covariance, read, usual)))
        weighed = self.covariances.copy()
        variances = np.einsum("tii->ti", weighed)
        variances[:, :-1] *= 1 + min(_SHRINKAGE_PER_KIND * len(reference.groups), 1)
        # What was filled in is no evidence.
        variances[~self.seen] += (VAGUE * self.frame_ms) ** 2
        together = self.common if reference.groups else None
        self.found = find_changepoints(self.ms, weighed, together, alpha)

    def trends(self) -> Iterator[Trend]:
        """The whole channel at the reference load, each cost, and the overhead."""
        groups, axes = self.reference.groups, np.eye(self.ms.shape[1])
        yield self._trend(FRAME if groups else OVERHEAD, self.exists.astype(float))
        for axis, group in enumerate(groups):
            yield self._trend(" + ".join(group), np.outer(self.seen[:, axis], axes[axis]), group)
        if groups:
            yield self._trend(OVERHEAD, np.outer(self.seen[:, -1], axes[-1]))

    def _trend(self, name: str, rows: Floats, kinds: tuple[str, ...] = ()) -> Trend:
        """`rows` holds each night's weight on each axis. A night with none has no value."""
        count = self.reference.counts[kinds[0]] if len(kinds) == 1 else 0
        used = np.flatnonzero(rows.any(axis=0))
        covariances, weights = self.covariances[:, used[:, None], used], rows[:, used]
        errors = np.sqrt(np.einsum("ti,tij,tj->t", weights, covariances, weights))
        told = rows.any(axis=1) & (errors < 2 * self.frame_ms)
        ms, fitted = (
            np.where(told, (values * rows).sum(axis=1), np.nan)
            for values in (self.ms, self.found.fitted)
        )
        lines = np.full((4, self.length), np.nan)
        lines[:, self.places] = [ms, ms - Z95 * errors, ms + Z95 * errors, fitted]
        value, low, high, line = map(_values, lines / (count or 1))
        return Trend(name, self.name, "ms each" if count else "ms", value, low, high, line, kinds)

    def diagnose(self, models: Side, subject: str) -> Iterator[Finding]:
        """What the changes leave unsaid."""
        if spikes := [_called(models, self.places[at]) for at in self.found.spikes]:
            message = (
                f"In {listed(spikes, 5)}, {subject} lay far off from the runs before and after: "
                "a bad night, or a change that was undone at once."
            )
            yield Finding("odd-run", message, channel=self.name)
        if len(self.found.points) == MOST_CHANGES:
            message = f"Only the {MOST_CHANGES} clearest changes of {subject} were looked for."
            yield Finding("many-changes", message, channel=self.name)

    def changes(self, min_effect_ms: float) -> Iterator[Change]:
        """Those that are large enough: of the costs, and of which kinds there are."""
        moves = list(self._cost_changes(min_effect_ms))
        axes = {kind: at for at, group in enumerate(self.reference.groups) for kind in group}
        explained: list[Change] = []
        for kind, presence in self.presence.items():
            axis, exists = axes.get(kind, -1), presence.exists[self.places]
            for at in (np.flatnonzero(np.diff(exists)) + 1).tolist():
                sign, index = 1 if exists[at] else -1, self.places[at]
                if self.exists[at, axis] != self.exists[at - 1, axis]:
                    ms = sign * float(self.found.fitted[at - (sign < 0), axis])
                else:
                    # It has no cost of its own, so its time is a step in the cost that holds it.
                    holders = self.reference.groups[axis] if kind in axes else (OVERHEAD,)
                    steps = [
                        move
                        for move in moves
                        if (move.index, move.shape) == (index, "step")
                        and move.name in holders
                        and sign * (move.ms or 0) > 0
                        and not move.together
                    ]
                    explained += steps
                    ms = (steps[0].ms or 0) if steps else 0
                if sign * ms >= min_effect_ms and ms:
                    shape: Shape = "appeared" if sign > 0 else "vanished"
                    yield Change(index, kind, shape, None, "", self.name, ms, None, 1, False)
        yield from (move for move in moves if move not in explained)

    def _cost_changes(self, min_effect_ms: float) -> Iterator[Change]:
        """Steps and creep, with one for each cost where all moved together."""
        groups = [*self.reference.groups, (OVERHEAD,)]
        # A change has no percentage of a cost that is both tiny and not clearly above zero.
        errors = np.sqrt(np.median(self.covariances.diagonal(axis1=1, axis2=2), axis=0))
        least_base_ms = np.clip(Z95 * errors, 0.001 * self.frame_ms, 0.01 * self.frame_ms)
        for direction, start, nights, size in _moves(self.found):
            together = direction == len(groups)
            moved = size * (self.common if together else np.eye(len(groups))[direction])
            moved = moved * self.exists[start + nights - 1]
            before = self.found.fitted[start - 1]
            if together and abs(moved.sum()) < min_effect_ms:
                continue
            for group, ms, was, least in zip(
                groups, moved.tolist(), before.tolist(), least_base_ms, strict=True
            ):
                own = abs(ms) > max(_OWN_SHARE * was, min_effect_ms / 6) and group != (OVERHEAD,)
                if ms and (own or abs(ms) >= min_effect_ms / (6 if together else 1)):
                    percent = 100 * ms / was if was > least else None
                    for name in group:
                        yield _change(
                            self.places[start], nights, name, self.name, ms, percent, together
                        )


def _asset_trend(path: AssetPath, channel: str, length: int) -> Trend:
    lines = np.full((4, length), np.nan)
    half = Z95 * path.errors
    lines[:, path.places] = [path.ms, path.ms - half, path.ms + half, path.found.fitted[:, 0]]
    value, low, high, fitted = map(_values, lines)
    return Trend(path.name, channel, "ms each", value, low, high, fitted, (path.name,))


def _asset_changes(path: AssetPath, channel: str) -> Iterator[Change]:
    """A change is dated by the first night after it that had the asset."""
    for _, start, nights, ms in _moves(path.found):
        was = float(path.found.fitted[start - 1, 0])
        if path.matters(was, was + ms):
            first, last = path.places[start], path.places[start + nights - 1]
            percent = 100 * ms / was if was > 0 else None
            yield _change(first, last - first + 1, path.name, channel, ms * path.count, percent)


def _fill_unseen(estimates: list[LoadEstimate], seen: NDArray[np.bool_]) -> list[LoadEstimate]:
    """Give a kind its neighbours' time on nights without it, so that no jump looks like noise."""
    ms, nights = np.array([estimate.ms for estimate in estimates]), np.arange(len(estimates))
    for axis in np.flatnonzero(seen.any(axis=0) & ~seen.all(axis=0)):
        ms[:, axis] = np.interp(nights, nights[seen[:, axis]], ms[seen[:, axis], axis])
    return [replace(estimate, ms=row) for estimate, row in zip(estimates, ms, strict=True)]


def _moves(found: Segmentation) -> Iterator[tuple[int, int, int, float]]:
    """Direction, start, nights and whole size. Ramps add up, so each lasts until the next."""
    points = sorted(
        zip(found.points, found.sizes.tolist(), found.errors.tolist(), strict=True),
        key=lambda each: each[0].start,
    )
    slopes: dict[int, float] = {}
    for at, (point, size, error) in enumerate(points):
        if not point.ramp:
            yield point.direction, point.start, 1, size
            continue
        slope = slopes[point.direction] = slopes.get(point.direction, 0) + size
        later = (t.start for t, *_ in points[at + 1 :] if t.ramp and t.direction == point.direction)
        nights = next(later, len(found.fitted)) - point.start
        if abs(slope) > 2 * error and nights:
            yield point.direction, point.start, nights, slope * nights


def _change(
    start: int,
    nights: int,
    name: str,
    channel: str | None,
    ms: float | None,
    percent: float | None,
    together: bool = False,
) -> Change:
    shape: Shape = "creep" if nights > 1 else "step"
    return Change(start, name, shape, None, "", channel, ms, percent, nights, together)


def _values(values: Floats) -> Values:
    return [known(float(f"{value:.6g}")) for value in values.tolist()]


def _hitches(models: Side) -> tuple[Trend, list[Change]]:
    """On the square root of the rate, where a Poisson count has one variance at any size."""
    counts, thousands = np.array([(m.frames.hitches, m.frames.gameplay / 1000) for m in models]).T
    roots = np.sqrt(counts / thousands)
    # Poisson's ¼ with 60% of overdispersion, and a true rate that varies by a tenth.
    variances = 0.4 / thousands + (0.05 * median(roots.tolist())) ** 2
    found = find_changepoints(roots[:, None], variances[:, None, None], None, _HITCH_ALPHA)
    rates, half = np.maximum(found.fitted[:, 0], 0) ** 2, Z95 * np.sqrt(variances)
    changes = []
    for _, start, nights, _ in _moves(found):
        before, after = rates[[start - 1, start + nights - 1]].tolist()
        if hitches_matter(before, after):
            percent = 100 * (after / before - 1) if before > 0.1 else None
            changes.append(_change(start, nights, HITCH_RATE, None, None, percent))
    lines = roots**2, np.maximum(roots - half, 0) ** 2, (roots + half) ** 2, rates
    value, low, high, fitted = map(_values, lines)
    return Trend(HITCH_RATE, None, "per 1000 frames", value, low, high, fitted), changes


def _called(models: Side, at: int) -> str:
    build = models[at].labels.get("build")
    return f"build {shorten_hashes(build)}" if build else models[at].captures[0].name


def _count_changes(models: Side, reference: Reference, changes: list[Change]) -> Iterator[Finding]:
    """Constant counts that were changed, and kinds that came or went but are no change."""
    reported = {(c.name, c.index) for c in changes if c.shape in ("appeared", "vanished")}
    for name in reference.counts:
        kinds = [kind_in(model, name) for model in models]
        places = [
            at
            for at, (before, after) in enumerate(pairwise(kinds), 1)
            if bool(before.max) != bool(after.max)
            or (
                not (before.moves or after.moves)
                and abs(after.typical - before.typical) > STILL * abs(before.typical)
            )
        ]
        if places := [at for at in places if (name, at) not in reported]:
            message = (
                f"{name} came, went or stood at another count in "
                f"{listed((_called(models, at) for at in places), 3)}. A change of the overhead "
                "there may be that, and no dearer build."
            )
            yield Finding("other-counts", message, (name,))
