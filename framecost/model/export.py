"""Results as plain data, which a web page can evaluate without knowing any term or growth law."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost.model.mixes import whiten_counts
from framecost.model.portions import Portion
from framecost.model.records import ModelRecord
from framecost.model.tracing import Program, trace
from framecost.regression import Floats
from framecost.regression.least_squares import qr_compress


class ExportedLoad(msgspec.Struct, frozen=True):
    """The pooled assets' weighted count: a scene's `rest`, and each changing kind by its weight."""

    weights: list[float]
    rests: list[float]
    measured: tuple[float, float]
    ms: float


class ExportedResults(msgspec.Struct, frozen=True):
    """A portion of one channel's results, for scenes in which only some kinds change.

    A scene's design row is the outputs of `columns`, followed by a one-hot choice of the scene,
    which stands for all the terms that do not change. The matrices have a row for each of those.
    """

    inputs: list[int]
    """The places of those changing kinds that the programs take."""
    held: list[list[float]]
    """For each scene, the counts that the programs take after those."""
    constants: list[tuple[int, float]]
    """The time is unknown unless the changing kind at each place has this count."""
    load: ExportedLoad | None
    """If there is one, the last input of `bounds`."""
    columns: Program
    bounds: Program
    """The sums of the changing terms' extrapolation bounds: low, then high."""
    scene_bounds: list[tuple[float, float] | None]
    """The same for the other terms, by scene; None where the scene's time is unknown."""
    values: list[float]
    half_widths: list[list[float]] | None
    """The norm of `row @ half_widths` is half the 95% interval. None where there is none."""
    null_space: list[list[float]]
    null_scale: list[list[float]]
    """The time is unknown where `row @ null_space` exceeds a share of `|row| @ null_scale`."""


def export_results(
    portion: Portion, kinds: Sequence[str], scenes: Sequence[Mapping[str, float]]
) -> ExportedResults:
    """The portion for these scenes, with the counts of `kinds` left open."""
    results, place = portion.results, {kind: at for at, kind in enumerate(kinds)}
    terms = [each for each in portion.terms if each[0] is not results.load]
    load_share = sum(weight for term, _, weight in portion.terms if term is results.load)
    load = results.load if load_share else None
    moving = [each for each in terms if place.keys() & each[0].kinds]
    resting = replace(
        portion,
        terms=[each for each in terms if not place.keys() & each[0].kinds],
        constants={kind: n for kind, n in portion.constants.items() if kind not in place},
    )
    used = dict.fromkeys(kind for term, _, _ in moving for kind in term.kinds)
    names = sorted(used, key=lambda kind: kind not in place)

    def columns(*counts: Any) -> list[Any]:
        data = dict(zip(names, counts, strict=True))
        return [column for term, _, _ in moving for column in term.columns(data)]

    def bounds(*counts: Any) -> tuple[Any, Any]:
        data = dict(zip(names, counts, strict=False))
        down, up = replace(portion, terms=moving).extrapolation_bounds(data)
        if load:
            low, high = load.count.extrapolation_bounds({load.count.kind: counts[-1]}, [load.ms])
            return down + load_share * low, up + load_share * high
        return down, up

    data = {kind: np.array([scene[kind] for scene in scenes], float) for kind in scenes[0]}
    rest = resting.design(data)
    rest = np.broadcast_to(rest, (len(scenes), rest.shape[1]))
    known = np.isfinite(rest.sum(axis=1))
    ends = np.broadcast_arrays(*resting.extrapolation_bounds(data), known)[:2]
    weights = [(at, weight) for _, places, weight in moving for at in places]
    rows = np.vstack([np.zeros((len(weights), rest.shape[1])), np.where(known[:, None], rest, 0)])
    for row, (at, weight) in enumerate(weights):
        rows[row, at] = weight
    effects, critical = results._effects(rows), results.critical_value
    errors = np.column_stack([effects.cov_factor, results.run_sd * effects.values])
    # Only those changes of the coefficients that touch these rows can make a time unknown.
    touching = effects.null_scale.any(axis=0)
    return ExportedResults(
        inputs=[place[kind] for kind in names if kind in place],
        held=[[scene[kind] for kind in names if kind not in place] for scene in scenes],
        constants=[(place[kind], n) for kind, n in portion.constants.items() if kind in place],
        load=ExportedLoad(
            [load.weights.get(kind, 0) for kind in kinds],
            load.total(data | dict.fromkeys(kinds, np.zeros(len(scenes)))).tolist(),
            load.count.measured,
            load.ms,
        )
        if load
        else None,
        columns=trace(columns, len(names)),
        bounds=trace(bounds, len(names) + 1),
        scene_bounds=[
            (low, high) if ok else None
            for (low, high), ok in zip(
                np.transpose(ends).clip(-1e30, 1e30).tolist(), known, strict=True
            )
        ],
        values=effects.values.tolist(),
        half_widths=_triangle(critical * errors) if critical else None,
        null_space=effects.null_space[:, touching].tolist(),
        null_scale=effects.null_scale[:, touching].tolist(),
    )


def export_distance(
    model: ModelRecord, kinds: Sequence[str], scenes: Sequence[Mapping[str, float]]
) -> list[list[float]]:
    """A matrix M for the distance from the measured mixes, which is 1 at their edge.

    The distance is the norm of `row @ M`, where the row holds the change of each of `kinds` from a
    scene, followed by a one-hot choice of that scene.
    """
    steps = [model.typical | {kind: model.counts[kind].typical + 1} for kind in kinds]
    counts = {name: np.array([each[name] for each in [*steps, *scenes]]) for name in model.counts}
    whitened = whiten_counts(model.counts, counts).T + np.zeros((len(steps) + len(scenes), 1))
    return _triangle(whitened / (model.farthest_mix or 1))


def _triangle(factor: Floats) -> list[list[float]]:
    """A factor with the same norms, without the zeros above its diagonal, to keep pages small."""
    rows = enumerate(qr_compress(factor).tolist())
    return [[float(f"{value:.7g}") for value in row[: at + 1]] for at, row in rows]
