"""What each model says of one channel at the reference load, and how sure it is."""

from dataclasses import dataclass, replace
from math import hypot, isfinite
from statistics import median

import numpy as np

from framecost.gate.reference import Reference, Side, is_still, moves, spelled
from framecost.model.cost_model import CostModel
from framecost.model.formula import Formula
from framecost.regression import Z95, Floats
from framecost.regression.least_squares import hidden

UNKNOWN = 30.0
"""What a model cannot tell gets an error of this many frames, so it weighs nothing."""
_PIECES = 6
_PATH_PIECES = 36
_USUAL_UNREST = 0.09
"""What a machine's own drift and switches of speed come to."""
_SAME_PATH = 0.75
"""The correlation from which two flythroughs' ups and downs are the scene's, not the machine's."""


@dataclass(frozen=True, slots=True)
class Reading:
    """One model's channel. Vectors hold each group of kinds, and last the overhead."""

    ms: Floats
    """What each takes of the reference frame."""
    root: Floats
    """`root @ root.T` is their covariance, apart from a factor common to all."""
    drift: float
    """The standard error of that factor for one run, as far as the run itself shows it."""
    levels: Floats
    """How far each run in the model lay from their mean, as a share."""
    frames: float | None
    """In each run; None for a summary table."""
    played_ms: float
    """The steady time at the model's own typical counts."""


def readings_of(models: Side, channel: str, reference: Reference) -> list[Reading | None]:
    """One reading for each model; None where it knows nothing of the channel's work."""
    names = [channel_in(model, channel) for model in models]
    bends = _bends(models, names, reference)
    found: list[Reading | None] = []
    paths = {}
    for at, (model, name) in enumerate(zip(models, names, strict=True)):
        if name is not None and is_still(model):
            paths[at] = _path(model, name)
            found.append(_measured(model, name, reference, paths[at]))
        else:
            found.append(None if name is None else _fitted(model, name, reference, bends))
    if len(paths) > 1 and (shared := _shared_path(np.vstack(list(paths.values())))) is not None:
        runs = sum(map(len, paths.values()))
        for at, path in paths.items():
            if reading := found[at]:
                found[at] = replace(reading, drift=_drift(path - shared) / np.sqrt(1 - 1 / runs))
    return found


def channel_in(model: CostModel, name: str) -> str | None:
    """A channel's name in this model. The empty name stands for the frame time."""
    if not name:
        return model.time
    return next((own for own in model.channels if own.casefold() == name.casefold()), None)


def _scene(model: CostModel, reference: Reference) -> dict[str, float]:
    """The reference under the model's own names. A count that stood still stays where it was."""
    scene = model.typical
    for name, count in reference.counts.items():
        if (own := spelled(model, name)) and moves(model.counts[own]):
            scene[own] = count
    return scene


def _chord(formula: Formula, own: str, span: tuple[float, float]) -> Floats:
    """The row for the mean cost of one more over a span, on which different laws agree."""
    row = np.zeros(len(formula.coefficients))
    for term in formula.terms:
        if term.kind == own:
            low, high = term.law.terms(np.array(span))
            row[formula.columns(own)] = (high - low) / (span[1] - span[0])
    return row


def _bend(formula: Formula, own: str, count: float, span: tuple[float, float]) -> float:
    """What a kind takes in all, over its cost for one more: its count, unless it is curved."""
    if all(term.law.name == "linear" for term in formula.terms if term.kind == own):
        return count
    one_more, mean = (
        float(_chord(formula, own, ends) @ formula.coefficients) for ends in (span, (0, count or 1))
    )
    ratio = mean / one_more if one_more else 1.0
    return count * min(max(ratio, 0.1), 3.0) if isfinite(ratio) else count


def _bends(models: Side, names: list[str | None], reference: Reference) -> dict[str, float]:
    """One bend for each kind in all the models, so that a change of law is no change of cost."""
    bends = {}
    for kind, span in reference.spans.items():
        each = [
            _bend(formula, own, reference.counts[kind], span)
            for model, name in zip(models, names, strict=True)
            if name and (own := spelled(model, kind)) and (formula := model.channels[name].formula)
        ]
        bends[kind] = median(each or [reference.counts[kind]])
    return bends


def _fitted(
    model: CostModel, name: str, reference: Reference, bends: dict[str, float]
) -> Reading | None:
    formula = model.channels[name].formula
    if formula is None or formula.reach is None:
        return None
    coefficients = np.array(formula.coefficients)
    played, frame = (formula.rows(scene)[0] for scene in (model.typical, _scene(model, reference)))
    rows = np.zeros((len(reference.groups) + 1, len(coefficients)))
    bent = np.zeros(len(reference.groups))
    for at, group in enumerate(reference.groups):
        for kind in group:
            if (own := spelled(model, kind)) and moves(model.counts[own]):
                chord = _chord(formula, own, reference.spans[kind])
                rows[at] += bends[kind] * chord
                own_bend = _bend(formula, own, reference.counts[kind], reference.spans[kind])
                bent[at] += (own_bend - bends[kind]) * (chord @ coefficients)
    rows[-1] = frame - rows.sum(axis=0)
    played_ms = float(played @ coefficients)
    if not (np.isfinite(rows).all() and played_ms > 0):
        return None
    root = np.array(formula.root).reshape(len(coefficients), -1) * formula.reach / Z95
    level = played @ root / played_ms
    path = _path(model, name, fitted=True)
    levels, unrest = path.mean(axis=1), _unrest(path)
    # With several runs the error holds how they differ, which `levels` tells directly.
    drift = float(np.linalg.norm(level)) if len(levels) == 1 else formula.run_spread / 2
    # A slow spell at a high count looks like a curve, so a law that others lack is in doubt.
    doubts = np.abs(bent) * min(unrest / _USUAL_UNREST, 1) ** 2
    return Reading(
        ms=rows @ coefficients,
        root=np.hstack(
            [
                rows @ (root - np.outer(coefficients, level)),
                np.vstack([np.diag(doubts), -doubts]),
                UNKNOWN * played_ms * _blind(formula, rows, frame),
                UNKNOWN * played_ms * _unmoved(model, reference),
            ]
        ),
        # Other processes only add time: a run far above its own best was disturbed all along.
        drift=hypot(drift, max(unrest - _USUAL_UNREST, 0)),
        levels=levels - levels.mean(),
        frames=_frames_a_run(model),
        played_ms=played_ms,
    )


def _blind(formula: Formula, rows: Floats, frame: Floats) -> Floats:
    """Columns: the ways in which the times could differ without the captures showing it."""
    columns = np.zeros((len(rows), len(formula.blind)))
    for column, direction in zip(columns.T, np.array(formula.blind), strict=True):
        each = np.vstack([rows[:-1], frame])
        moved = each @ direction * hidden(each, direction[:, None], 0.01)
        column[:] = np.append(moved[:-1], moved[-1] - moved[:-1].sum())
    return columns / np.maximum(np.abs(columns).max(axis=0), 1e-300)


def _unmoved(model: CostModel, reference: Reference) -> Floats:
    """The same for kinds that have a cost in other models, and stood still in this one."""
    columns = []
    for at, group in enumerate(reference.groups):
        for kind in group:
            own = spelled(model, kind)
            if own is None or not moves(model.counts[own]):
                had, wanted = model.counts[own].typical if own else 0, reference.counts[kind]
                column = np.zeros(len(reference.groups) + 1)
                column[at], column[-1] = 1, -had / (wanted or 1)
                columns.append(column)
    return np.array(columns).reshape(-1, len(reference.groups) + 1).T


def _measured(model: CostModel, name: str, reference: Reference, path: Floats) -> Reading | None:
    """A run whose counts stood still needs no fit: its mean is its cost."""
    ms = model.channels[name].observed.steady_ms
    if not ms > 0 or not (model.frames.gameplay or model.frames.used > 2):
        return None
    levels = path.mean(axis=1)
    return Reading(
        ms=np.append(np.zeros(len(reference.groups)), ms),
        root=UNKNOWN * ms * _unmoved(model, reference),
        drift=_drift(path),
        levels=levels - levels.mean(),
        frames=_frames_a_run(model),
        played_ms=ms,
    )


def _frames_a_run(model: CostModel) -> float | None:
    if model.frames.gameplay:
        return model.frames.gameplay / len(model.captures)
    return model.frames.used if is_still(model) else None


def _path(model: CostModel, name: str, *, fitted: bool = False) -> Floats:
    """Runs × pieces: the log of the time through each run, or of its ratio to the fit."""
    lengths = [capture.frames for capture in model.captures] if model.frames.gameplay else [1]
    if fitted and not model.frames.gameplay:
        return np.zeros((1, _PATH_PIECES))
    ms = np.array(model.points.measured_ms[name], float)
    if fitted:
        ms /= np.maximum(np.array(model.points.fitted_ms[name], float), 1e-9)
    usable = ms > 0
    if not usable.any():
        return np.zeros((len(lengths), _PATH_PIECES))
    at = np.arange(len(ms))
    total = np.append(0, np.interp(at, at[usable], np.log(ms[usable])).cumsum())
    ends = np.cumsum([0, *lengths]) * len(ms) / sum(lengths)
    edges = np.linspace(ends[:-1], ends[1:], _PATH_PIECES + 1, axis=1)
    return np.diff(np.interp(edges, np.arange(len(total)), total)) / np.diff(edges)


def _drift(path: Floats) -> float:
    """The standard error of a run's mean, widened as the model's is for so few pieces."""
    pieces = path.reshape(len(path), _PIECES, -1).mean(axis=2)
    return float(np.sqrt(2 * pieces.var(axis=1, ddof=1).mean() / _PIECES))


def _unrest(path: Floats) -> float:
    """How far the runs lay above their own fastest stretches, as a share."""
    return float((path.mean(axis=1) - np.sort(path, axis=1)[:, 1]).mean())


def _shared_path(paths: Floats) -> Floats | None:
    """The ups and downs that all the runs have in common, if they flew the same way."""
    centred = paths - paths.mean(axis=1, keepdims=True)
    left = centred.var(axis=0, ddof=1).mean()
    return centred.mean(axis=0) if left < (1 - _SAME_PATH) * (centred**2).mean() else None
