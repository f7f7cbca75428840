"""A model as look-up tables, so that a page can follow a slider without knowing any growth law.

A thread's row for a scene is a base row plus one interpolated row for each slider. It holds the
time; how far rival laws lower and raise the interval; errors, whose length is half the interval;
and for each direction that the fit was blind to, the scene's step along it and the step allowed.
"""

from collections.abc import Mapping

import msgspec
import numpy as np

from framecost.budgets.percentiles import has_frames_for, sampling_doubt
from framecost.budgets.scene import Platform, SceneBudget
from framecost.model import mixes
from framecost.model.cost_model import CostModel
from framecost.model.formula import MIX_TOLERANCE, Formula, Term
from framecost.regression import Floats
from framecost.regression.least_squares import narrowed

_MOST_SCENES = 12
_ERROR = 5e-4
"""The share by which interpolation may be off."""
_PAST_SLIDER = 100
"""Typed counts may be this many times a slider's end."""


class Table(msgspec.Struct, frozen=True):
    """Values to interpolate between, which times `into` give a row. Unknown outside `at`."""

    at: list[float]
    values: list[list[float]]
    into: list[list[float]]


class Thread(msgspec.Struct, frozen=True):
    """One thread's tables. A base is None where the scene's time is unknown."""

    bases: list[list[float] | None]
    sliders: list[Table | None]
    errors: int = 0
    """How many columns are errors; 0 where there is no interval."""
    blind: int = 0


class Slider(msgspec.Struct, frozen=True):
    """A kind that can be changed: its measured range, and the most that can earn a pass."""

    name: str
    min: float
    max: float
    end: float
    step: float
    ceiling: float | None


class Start(msgspec.Struct, frozen=True):
    """A scene to start from. The flags are those that no slider can change."""

    name: str
    counts: list[float]
    extrapolated: bool
    vouched: bool
    unlike: list[float]
    """The squared distance from the measured mixes, then its slope along each slider."""


class Measure(msgspec.Struct, frozen=True):
    """A way to judge: from the mean steady frame to its `sampling_doubt`, or the mean itself."""

    percentile: float | None
    table: Table | None
    vouched: bool


class WhatIf(msgspec.Struct, frozen=True):
    """All that the panel knows of one platform."""

    platform: str
    frame_ms: float
    reserve_ms: float
    gap_ms: float
    sliders: list[Slider]
    held: list[str]
    starts: list[Start]
    threads: dict[str, Thread]
    measures: list[Measure]
    """The one that the verdicts use comes first."""
    unlike: list[list[float]]
    """The curvature of the squared distance, which is 1 at the edge of the measured mixes."""
    measured_only: bool
    """Whether only scenes like the measured ones can pass."""


def _short(values: Floats, digits: int = 6) -> list[list[float]]:
    return [[float(f"{value:.{digits}g}") for value in row] for row in values.tolist()]


def _thinned(at: Floats, values: Floats, into: Floats, floor_ms: float) -> Table:
    """The few values between which straight lines give all the others."""
    known = np.logical_and.accumulate(np.isfinite(values).all(axis=1))
    at, values = at[known], values[known]
    rows = values @ into
    allowed = _ERROR * np.maximum(np.abs(rows[:, :3]).max(axis=1), floor_ms)
    kept, spans = {0, len(at) - 1}, [(0, len(at) - 1)]
    while spans:
        first, last = spans.pop()
        if last - first > 1:
            along = (at[first:last, None] - at[first]) / (at[last] - at[first])
            line = rows[first] + along * (rows[last] - rows[first])
            miss = np.linalg.norm(line - rows[first:last], axis=1) / allowed[first:last]
            if miss.max() > 1:
                worst = first + int(miss.argmax())
                kept.add(worst)
                spans += [(first, worst), (worst, last)]
    order = sorted(kept) if len(at) else []
    # The terms of a high polynomial cancel each other, and need more digits.
    digits = 6 if len(into) <= 4 else 14
    knots = _short(at[None, order], 9)[0]
    return Table(knots, _short(values[order], digits), _short(into, digits))


def _counts_along(term: Term, slider: Slider) -> Floats:
    first, last = min(slider.min, 0), slider.end * _PAST_SLIDER
    if term.law.name == "linear" and not term.rivals:
        return np.array([first, last])
    grids = [np.linspace(first, slider.end, 400), np.geomspace(slider.end / 1e4, last, 500)]
    if term.law.name in ("knee", "blowup"):
        grids += [np.array([term.law.bend]), term.law.bend * (1 - np.geomspace(1e-3, 0.3, 200))]
    return np.unique(np.concatenate([*grids, term.measured]).round(9))


def _rivalry(formula: Formula, counts: Mapping[str, float | Floats]) -> Floats:
    """By how much rival laws move the two ends of the interval."""
    bare = msgspec.structs.replace(formula, blind=[], reach=1.0)
    moved = np.subtract(bare.band(counts), bare.estimate(bare.rows(counts)))
    return np.nan_to_num(moved[1:].T, nan=0, posinf=1e30, neginf=-1e30)


def _slider_table(model: CostModel, name: str, term: Term, slider: Slider, into: Floats) -> Table:
    channel, at = model.channels[name], _counts_along(term, slider)
    values = term.law.terms(at)
    if term.rivals and channel.formula:
        alone = msgspec.structs.replace(
            channel.formula,
            terms=[term],
            coefficients=[0.0, *into[:, 0]],
            root=[[0.0]] * (1 + len(into)),
        )
        values = np.hstack([values, _rivalry(alone, {term.kind: at})])
        into = np.vstack([into, np.eye(3, into.shape[1])[1:]])
    return _thinned(at, values, into, 0.05 * channel.observed.steady_ms + 1e-12)


def _thread(
    model: CostModel, name: str, sliders: list[Slider], scenes: list[dict[str, float]]
) -> Thread:
    formula = model.channels[name].formula
    if formula is None:
        return Thread([None] * len(scenes), [None] * len(sliders))
    width, typical = len(formula.coefficients), model.typical
    moving = np.zeros(width, bool)
    for slider in sliders:
        moving[formula.columns(slider.name)] = True
    at_rest = [scene | {s.name: typical[s.name] for s in sliders} for scene in scenes]
    bases = np.vstack([formula.rows(scene) for scene in at_rest]) * ~moving
    # Every row that the page can form is a sum of these, so their span is all that is needed.
    units = np.vstack([np.eye(width)[moving], np.nan_to_num(bases)])
    spread = formula.run_spread * np.array(formula.coefficients)
    root = np.column_stack([np.reshape(formula.root, (width, -1)), spread])
    errors = narrowed(units @ root) * formula.reach if formula.reach else units[:, :0]
    blind = np.reshape(formula.blind, (-1, width)).T
    columns = np.column_stack(
        [
            units @ formula.coefficients,
            np.zeros((len(units), 2)),
            errors,
            units @ blind,
            MIX_TOLERANCE * np.abs(units) @ np.abs(blind),
        ]
    )
    by_coefficient = np.zeros((width, columns.shape[1]))
    by_coefficient[moving] = columns[: moving.sum()]
    terms = {term.kind: term for term in formula.terms}
    tables = [
        _slider_table(model, name, terms[s.name], s, by_coefficient[formula.columns(s.name)])
        if s.name in terms
        else None
        for s in sliders
    ]
    starts: list[list[float] | None] = []
    for scene, row, base in zip(at_rest, columns[moving.sum() :], bases, strict=True):
        row[1:3] = _rivalry(formula, scene)[0]
        constant = {kind: n for kind, n in scene.items() if not model.counts[kind].spread}
        unknown = constant != {kind: typical[kind] for kind in constant} and np.isnan(
            model.work(typical | constant, None, name).ms[0]
        )
        starts.append(None if unknown or np.isnan(base).any() else _short(row[None])[0])
    return Thread(starts, tables, errors.shape[1], blind.shape[1])


def _unlike(
    model: CostModel, scene: Mapping[str, float], names: list[str], steps: Floats
) -> Floats:
    """The squared distance from the measured mixes, after each of these steps of the sliders."""
    counts = {kind: np.full(len(steps), count) for kind, count in scene.items()}
    counts |= {name: counts[name] + steps[:, at] for at, name in enumerate(names)}
    return (mixes.distance(model.counts, counts) / (model.farthest_mix or 1)) ** 2


def _slider(platform: Platform, name: str, cells: list[SceneBudget]) -> Slider:
    kind, ceiling = platform.model.counts[name], platform.trust.ceilings[name]
    fitting = max(min(cell.max_counts[name].count or 0, 3 * kind.max) for cell in cells)
    end = max(1.5 * kind.max, 1.2 * fitting, *(1.2 * cell.counts[name] for cell in cells), 1e-9)
    step = 1.0 if kind.min % 1 == kind.max % 1 == 0 else 10 ** float(np.floor(np.log10(end)) - 2)
    end = step * float(np.ceil(end / step))
    return Slider(name, kind.min, kind.max, end, step, ceiling if np.isfinite(ceiling) else None)


def _measures(model: CostModel, judged: float | None) -> list[Measure]:
    tail = model.channels[model.time].tail
    if tail is None:
        return [Measure(None, None, vouched=True)]
    steady = np.append(0, tail.at_ms * np.geomspace(1e-3, 1e6, 700))
    floor_ms = 1e-3 * tail.at_ms
    return [
        Measure(
            percentile,
            _thinned(steady, sampling_doubt(model, tail, steady, percentile).T, np.eye(3), floor_ms)
            if percentile
            else None,
            has_frames_for(model, percentile),
        )
        for percentile in dict.fromkeys([judged, None, 50.0, 90.0, 95.0, 99.0])
    ]


def what_if(platform: Platform, cells: list[SceneBudget], kinds: list[str]) -> WhatIf:
    """The tables for one platform's scenes, with a slider for each of these kinds."""
    model, cells = platform.model, cells[:_MOST_SCENES]
    sliders = [_slider(platform, name, cells) for name in kinds]
    held = {name: kind for name, kind in model.counts.items() if name not in kinds}
    size = np.array([model.counts[name].spread for name in kinds])
    unit = np.diag(size)
    pairs = (unit[:, None] + unit[None]).reshape(len(kinds) ** 2, len(kinds))
    both = _unlike(model, model.typical, kinds, pairs)[: len(pairs)].reshape(unit.shape)
    curvature = (both - both.diagonal() / 4 - both.diagonal()[:, None] / 4) / 2
    starts = []
    for cell in cells:
        around = _unlike(model, cell.counts, kinds, np.vstack([np.zeros(len(kinds)), unit, -unit]))
        slopes = np.subtract(*around[1:].reshape(2, len(kinds))) / (2 * size)
        counted = cell.max_counts.keys() <= model.counts.keys()
        starts.append(
            Start(
                cell.scene,
                [cell.counts[name] for name in kinds],
                not (counted and all(k.min <= cell.counts[n] <= k.max for n, k in held.items())),
                counted and all(cell.counts[n] <= platform.trust.ceilings[n] for n in held),
                _short(np.append(around[0], slopes)[None], 9)[0],
            )
        )
    scenes = [cell.counts for cell in cells]
    with np.errstate(all="ignore"):
        threads = {name: _thread(model, name, sliders, scenes) for name in model.threads}
    return WhatIf(
        platform=platform.name,
        frame_ms=platform.target.frame_ms,
        reserve_ms=platform.target.reserve_ms,
        gap_ms=model.gap_ms,
        sliders=sliders,
        held=list(held),
        starts=starts,
        threads=threads,
        measures=_measures(model, cells[0].percentile),
        unlike=_short(curvature / np.outer(size, size), 9),
        measured_only=bool(platform.trust.negative),
    )
