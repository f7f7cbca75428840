"""Fits several timers at once, on a machine whose speed they share.

    timer_j(t) = speed(t) × design(t) · coefs_j × (1 + own noise)

These are seemingly unrelated regressions, fitted by band-spectrum least squares. The relative
residuals are differenced over spans of 1, 2, 4, ... rows (Haar bands), and each band has its own
covariance between the timers. What they share at any time scale, such as a slow spell, thereby
cancels. Rows have multivariate Student-t weights. Each timer keeps few columns, by backward
elimination: without that, the fit would be no surer than one of their sum.
"""

from collections.abc import Iterator

import numpy as np

from framecost.regression import Flags, Floats, Indices
from framecost.regression.least_squares import square_root
from framecost.regression.lines import Lines
from framecost.regression.robust import moving_mean, quantile

_ROUNDS = 4
_FEWEST_ROWS = 16
"""A band with fewer rows cannot show its own covariance."""
_T_DOF = 5.0
_KEPT_Z = 3.0
_NEGATIVE_Z = -9.0
"""Coefficients below zero go first, unless they are this clear, as in a timer of waiting."""
_PLACED_Z = 3.5
"""A column that is this clear in no timer could be in any, and stays in all."""
_SPILL = 0.02
"""A column that was left out of a timer may have about this share of its cost there."""
_OWN_LEVEL = 0.02
"""How far one timer's level differs between runs, beyond what all share."""
_OWN_SLOWDOWN = 0.5
"""And how far on a disturbed machine, as a share of the changes of its speed."""
_EXACT = 30.0
"""The weight of the level of all runs together."""
_CALM = 0.1
"""A row counts half if the machine is this much slower or noisier than in its calm spells."""
_SPELL_ROWS = 12
_CLUSTERS = 20


def fit_systems(
    design: Floats, ms: Floats, weight: Floats, run: Indices, run_sd: float, optional: Flags
) -> Lines:
    """`ms` is rows × timers, in order of time. The design's first column is the intercept.

    An `optional` column that is clear in no timer gets exact zeros. The level is that of the calm
    spells, and the covariance leaves out its error, which all timers share.
    """
    timers, sizes = ms.shape[1], np.abs(design).max(axis=0) + 1e-300
    design = design / sizes
    least = np.array([max(quantile(own, 0.02), 0) for own in ms.T])
    # Noise does not vanish with the work, and the clock has a resolution.
    floor = 0.03 * np.abs(ms.mean(axis=0)) + 0.002 * ms.sum(axis=1).mean()
    coefs = np.linalg.lstsq(design, ms)[0].T
    for _ in range(_ROUNDS):
        fitted = design @ coefs.T
        scale = np.maximum(fitted, least) + floor
        shown = ms.clip(0) + floor
        slowness = shown.sum(axis=1) / scale.sum(axis=1)
        # The row's slowness enters by its logarithm, and each timer's departure from it as a share,
        # which is unbiased. The last part continues the scale by a line where the fit is too low.
        ratio, shortfall = shown / scale, 1 - (fitted + floor) / scale
        resid = ratio / slowness[:, None] - 1 + np.log(slowness)[:, None] + shortfall
        columns = (design[:, None, :] / scale[:, :, None]).reshape(len(ms), -1)
        calm = weight * _weigh_calm(shown, scale, np.log(slowness))
        gram, scores = _sum_bands(columns, resid, calm, run)
        between, level = _sum_runs(columns, ratio - 1 + shortfall, calm, run, run_sd)
        gram = gram + between
        gram += 1e-11 * np.diag(gram.diagonal()) + 1e-12 * np.eye(len(gram))
        target = gram @ coefs.ravel() + scores.sum(axis=0) + level
        kept = _select_columns(gram, target, optional)
        spill = _SPILL * (_invert(gram, kept) @ target).reshape(timers, -1).sum(axis=0)
        penalty = np.diag(~kept / (np.tile(spill, timers) ** 2 + 1e-24))
        # Drift would push the estimates to the ends of the spill, so they get a quarter of it.
        coefs = (_invert(gram + 4**2 * penalty) @ target).reshape(timers, -1)
    covariance = _invert(gram + penalty)
    scores -= scores.mean(axis=0)
    # The sandwich's mean ratio to the nominal covariance. Each of the clusters is a span of time.
    inflation = max(float(np.einsum("ij,ij->", scores @ covariance, scores) / kept.sum()), 1.0)
    # The fewer timers a column was left out of, the likelier that was by chance.
    absent = (~kept).reshape(coefs.shape).sum(axis=0)[~optional]
    doubt = 1 / np.mean(absent[absent > 0]) ** 2 if absent.any() else 0
    covariance = (1 - doubt) * covariance + doubt * _invert(gram, kept | ~np.tile(optional, timers))
    coefs *= kept.reshape(coefs.shape).any(axis=0)
    factor = square_root(covariance * inflation).reshape(*coefs.shape, -1)
    unequal = _OWN_SLOWDOWN * moving_mean(np.log(slowness), weight > 0, _SPELL_ROWS).std()
    factor = np.dstack([factor, unequal * coefs[..., None] * np.eye(timers)[:, None]])
    # An error of the common level moves every coefficient in proportion.
    mean = design.mean(axis=0)
    factor = factor - coefs[..., None] * (mean @ factor.sum(axis=0)) / (mean @ coefs.sum(axis=0))
    return Lines(coefs / sizes, factor / sizes[:, None])


def _weigh_calm(ms: Floats, scale: Floats, slowness: Floats) -> Floats:
    """Less for rows that are slower or noisier than the calm spells, which share one speed."""
    logs, every = np.log(ms + 0.2 * scale), np.ones(len(ms), bool)
    jumps = np.abs(np.diff(logs, axis=0, prepend=logs[:1])) @ scale.sum(axis=0) / scale.sum()
    slow, jitter = moving_mean(slowness, every, 2), moving_mean(jumps, every, 6)
    slow, jitter = (slow - quantile(slow, 0.1)).clip(0), (jitter - quantile(jitter, 0.25)).clip(0)
    return 1 / (1 + (slow**2 + jitter**2) / _CALM**2)


def _difference_bands(
    means: Floats, weight: Floats, run: Indices
) -> Iterator[tuple[Indices, Floats, Floats]]:
    """The differences of neighbouring means, for ever longer means within each run.

    They come after the rows at which they are taken, and before the factors that scale them to a
    like variance. Between two runs that factor is 0.
    """
    starts = np.arange(len(run))
    while (linked := np.diff(run[starts]) == 0).sum() >= _FEWEST_ROWS:
        steps, root = means[1:] - means[:-1], linked * (1 / weight[:-1] + 1 / weight[1:]) ** -0.5
        place = np.arange(len(starts)) - np.searchsorted(run[starts], run[starts])
        pairs = np.flatnonzero(place % 2 == 0)
        merged = np.add.reduceat(weight, pairs)
        # A pair's mean lies along its step, by the second's share of the weight.
        towards = steps.take(pairs, axis=0, mode="clip")
        towards *= (1 - weight[pairs] / merged)[:, None]
        towards += means[pairs]
        yield starts[1:], steps, root / root[linked].mean()
        starts, weight, means = starts[pairs], merged, towards


def _sum_bands(
    columns: Floats, resid: Floats, weight: Floats, run: Indices
) -> tuple[Floats, Floats]:
    """The normal equations' matrix, and the score of each cluster of rows."""
    timers, width = resid.shape[1], columns.shape[1] // resid.shape[1]
    gram, scores = np.zeros((timers, width) * 2), np.zeros((_CLUSTERS, timers, width))
    covariance = None
    bands = (_difference_bands(each, weight, run) for each in (columns, resid))
    for (rows, own, root), (_, steps, _) in zip(*bands, strict=True):
        steps, roots = steps * root[:, None], np.zeros((len(rows), 1))
        covariance, weights = _estimate_scatter(steps[root > 0], covariance)
        roots[root > 0, 0] = np.sqrt(weights)
        own *= roots * root[:, None]
        # Neighbouring differences overlap, so each counts half.
        precision = np.linalg.inv(covariance) / 2
        gram += (own.T @ own).reshape(gram.shape) * precision[:, None, :, None]
        cuts = np.searchsorted(rows * _CLUSTERS // len(resid), np.arange(1, _CLUSTERS))
        parts = np.split(own.reshape(-1, timers, width), cuts)
        pulls = np.split(roots * steps @ precision, cuts)
        scores += [np.einsum("ijk,ij->jk", *pair) for pair in zip(parts, pulls, strict=True)]
    return gram.reshape(timers * width, -1), scores.reshape(_CLUSTERS, -1)


def _estimate_scatter(steps: Floats, finer: Floats | None) -> tuple[Floats, Floats]:
    """The scatter matrix of a multivariate t, shrunk to the finer band's, and each row's weight."""
    timers, weights = steps.shape[1], np.ones(len(steps))
    prior = np.diag((steps**2).mean(axis=0)) / 10 if finer is None else finer
    rows = 2 * timers + 4
    for _ in range(4):
        scatter = ((steps.T * weights) @ steps + rows * prior) / (weights.sum() + rows)
        scatter += 1e-10 * np.eye(timers)
        distances = np.einsum("ij,ij->i", steps @ np.linalg.inv(scatter), steps)
        weights = (_T_DOF + timers) / (_T_DOF + distances)
    return scatter, weights


def _sum_runs(
    columns: Floats, resid: Floats, calm: Floats, run: Indices, run_sd: float
) -> tuple[Floats, Floats]:
    """The same sums for the runs' means, whose errors are mostly common to the timers."""
    timers, width = resid.shape[1], columns.shape[1] // resid.shape[1]
    starts = np.flatnonzero(np.diff(run, prepend=-1))
    total = np.add.reduceat(calm, starts)[:, None]
    means, levels = (np.add.reduceat(x * calm[:, None], starts) / total for x in (columns, resid))
    precision = np.linalg.inv(run_sd**2 + _OWN_LEVEL**2 * np.eye(timers))
    # The bands say nothing of the level itself, so the mean over the runs must hold exactly.
    means, levels = (np.vstack([x, _EXACT * x.mean(axis=0)]) for x in (means, levels))
    gram = means.T @ means * np.kron(precision, np.ones((width, width)))
    return gram, (means * np.repeat(levels @ precision, width, axis=1)).sum(axis=0)


def _invert(gram: Floats, kept: Flags | None = None) -> Floats:
    """The inverse for the kept columns, with zeros for the others."""
    kept = np.ones(len(gram), bool) if kept is None else kept
    inverse, at = np.zeros(gram.shape), np.ix_(kept, kept)
    scale = np.outer(*[gram.diagonal()[kept] ** -0.5] * 2)
    inverse[at] = np.linalg.inv(gram[at] * scale) * scale
    return inverse


def _select_columns(gram: Floats, target: Floats, optional: Flags) -> Flags:
    """Backward elimination by the Wald statistic, with one sweep of the inverse for each step."""
    kept, timers = np.ones(len(target), bool), len(target) // len(optional)
    covariance = _invert(gram, kept)
    coefs, open_ = covariance @ target, np.arange(len(target)) % len(optional) > 0
    while True:
        z = coefs / np.sqrt(np.abs(covariance.diagonal()) + 1e-300)
        z = np.where(z < _NEGATIVE_Z, -z, z)
        at = np.where(open_ & kept, z, np.inf).argmin()
        if not (open_ & kept)[at] or z[at] > _KEPT_Z:
            break
        along = covariance[at] / covariance[at, at]
        coefs, kept[at] = coefs - along * coefs[at], False
        covariance -= np.outer(along, covariance[at])
    placed = ((z > _PLACED_Z) & kept).reshape(timers, -1).any(axis=0)
    # A speed that follows a column could hide it in any one timer, so that alone is no evidence.
    sparse = placed & ((~kept).reshape(timers, -1).sum(axis=0) > 1)
    return np.where(np.tile(sparse, timers), kept, np.tile(placed | ~optional, timers))
