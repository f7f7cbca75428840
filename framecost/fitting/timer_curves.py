"""Each timer's own fit of the kinds that one cost cannot describe.

A kind may be linear in one timer and quadratic in another, so no share of the channel's curve
gives either. Kinds that only moved together have no cost of their own to take a share of.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from framecost.fitting.problem import Problem
from framecost.model.records import Channel
from framecost.model.results import Results, shorten
from framecost.model.terms import AnyTerm
from framecost.model.terms.base import Data, design_matrix
from framecost.model.terms.product import Product
from framecost.model.terms.standard import Count, Intercept
from framecost.regression import Floats, Indices
from framecost.regression.least_squares import solve
from framecost.regression.lines import Lines

_CLEAR_Z = 3.0
_ROWS_PER_COLUMN = 3
_BINS = 10
"""Of a kind's counts. The residuals' means in them show how far a timer leaves its curve."""


def fit_timer_curves(
    problem: Problem,
    channels: Sequence[Channel],
    blocks: Indices,
    frames: Floats,
    times: Mapping[str, Floats],
    costs_ms: Mapping[str, Collection[str]],
) -> dict[str, Results]:
    """For timers of these channels, with `times` in these blocks. Empty if those are too few.

    A timer keeps the kinds of its `costs_ms`, and any other that clearly moves it.
    """
    groups = _group_terms(problem, channels)
    if not groups:
        return dict.fromkeys(times, Results())
    data = {key[0]: problem.data[key[0]][blocks] for key in groups if len(key) == 1}
    others = [term for term in problem.terms if data.keys().isdisjoint(term.kinds)]
    rows = {kind: problem.data[kind][blocks] for term in others for kind in term.kinds}
    root = np.sqrt(frames)[:, None]
    held = root * design_matrix(others, rows, len(blocks))
    columns = {key: design_matrix(terms, data, len(blocks)) for key, terms in groups.items()}
    design = np.hstack(list(columns.values()))
    if len(blocks) <= _ROWS_PER_COLUMN * (held.shape[1] + design.shape[1]):
        return {}
    # With the other kinds' part taken out once, each timer needs only a small fit (Frisch-Waugh).
    both = root * np.column_stack([design, *times.values()])
    basis = held @ solve(held, both[:, 0]).cov_factor
    design, ms = np.hsplit(both - basis @ (basis.T @ both), [design.shape[1]])
    ends = np.cumsum([0, *(own.shape[1] for own in columns.values())])
    places = dict(zip(groups, map(range, ends, ends[1:]), strict=False))
    lines, curves = Lines.fit(design, ms), dict.fromkeys(times, Results())
    for at, name in enumerate(times):
        kept = [
            key
            for key, place in places.items()
            if set(key) <= set(costs_ms[name])
            or np.linalg.norm(design[:, place] @ lines.coefs[at, place])
            > _CLEAR_Z * np.linalg.norm(design[:, place] @ lines.cov_factor[at, place])
        ]
        kinds = {kind for key in kept for kind in key}
        if kept := [key for key in groups if key in kept or (len(key) == 1 and key[0] in kinds)]:
            own = design[:, [column for key in kept for column in places[key]]]
            terms = [term for key in kept for term in groups[key]]
            curves[name] = _fit_curve(terms, data, frames, own, ms[:, at])
    return curves


def _group_terms(
    problem: Problem, channels: Sequence[Channel]
) -> dict[tuple[str, ...], list[AnyTerm]]:
    """The terms to fit, by their kinds. Each curve stands beside a line."""
    groups: dict[tuple[str, ...], list[AnyTerm]] = {}
    for channel in channels:
        products = [term for term in channel.results.terms if isinstance(term, Product)]
        tied = {kind for term in products for kind in term.pair}
        tied.update(*(joint.mix for joint in channel.joint))
        for kind, term in channel.results.counted.items():
            if kind in problem.counted and not term.is_linear:
                n, curve = problem.data[kind], Count(kind, term.law)
                has_line = any(np.array_equal(column, n) for column in curve.columns({kind: n}))
                groups[kind,] = [curve] if has_line else [curve, Count(kind)]
            elif kind in problem.counted and kind in tied:
                groups.setdefault((kind,), [Count(kind)])
        groups |= {t.pair: [t] for t in products if all((kind,) in groups for kind in t.pair)}
    return groups


def _fit_curve(
    terms: list[AnyTerm], data: Data, frames: Floats, design: Floats, ms: Floats
) -> Results:
    """The curve whose mean over the frames is zero. `design` and `ms` are weighted and centred."""
    line, terms = Lines.fit(design, ms[:, None]), [Intercept(), *terms]
    coefs, factor = line.coefs[0], line.cov_factor[0]
    whole = design_matrix(terms, data, len(ms))
    means = np.average(whole[:, 1:], axis=0, weights=frames)
    resid = (ms - design @ coefs) * np.sqrt(frames)
    misfit = max(_measure_misfit(data[k], resid, frames) for term in terms for k in term.kinds)
    level = np.append(-means @ factor, misfit)
    return Results(
        terms=terms,
        coefs=[float(-means @ coefs), *coefs.tolist()],
        cov_factor=shorten(np.vstack([level, np.pad(factor, ((0, 0), (0, 1)))])),
        null_space=solve(whole, ms).null_space.T.tolist(),
    )


def _measure_misfit(counts: Floats, weighted_resid: Floats, frames: Floats) -> float:
    """The root mean square of the mean residuals in bins of one kind's count."""
    bins = np.array_split(np.argsort(counts, kind="stable"), min(_BINS, len(counts)))
    means = [weighted_resid[rows].sum() / frames[rows].sum() for rows in bins]
    return float(np.sqrt(np.mean(np.square(means))))
