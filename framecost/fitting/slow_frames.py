"""Finds the slow frames whose rate or size grows with a count.

    share of slow frames = a constant + Σ rate(kind) × ramp(count of the kind)

Each part of that sum is a sort of slow frame, whose size is regressed on the counts in the same
way. Slow frames that follow no count in either way are left to the tail.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations

import msgspec
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from framecost.fitting.pool import Pool
from framecost.fitting.tails import fit_tail
from framecost.frames.spans import span_lengths, sums
from framecost.model.results import Results
from framecost.model.slow_frames import SlowFrames, SlowSort
from framecost.model.terms.base import Term, design_matrix
from framecost.model.terms.ramp import Ramp
from framecost.model.terms.standard import Count, Intercept
from framecost.regression import Z95, Flags, Floats, Indices
from framecost.regression.least_squares import qr_compress, solve
from framecost.regression.robust import mad, median, quantile, quantiles

_SLOW_Z, _LEAST_EXCESS = 3.0, 0.1
"""A slow frame lies so many standard deviations, and this share, above its level."""
_CHUNK, _SPELL_CHUNKS, _MOST_SLOWNESS = 8, 8, 0.35
"""A spell of more such chunks of frames may be the machine's, up to this share."""
_FEWEST_SLOW, _LEAST_RATE = 15, 0.01
"""Of one sort: their number, and their share of the frames at their counts."""
_SPANS, _SAMPLED = 200, 16
"""The rows of a regression are spans of time, each with the counts of so many of its frames."""
_LEAST_Z = 3.5
"""Before a Bonferroni term for the number of kinds."""
_MOST_RAMPS, _SHORTLIST = 3, 4
_LEAST_EFFECT = 0.3
"""The least that a ramp adds over the measured counts, as a share of the mean rate or size."""
_TRIMMED, _TRUSTED = (0.1, 0.9), 0.7
"""The quantiles at which sizes are clipped at first, and the share that a refit leaves alone."""
_KNOTS = (0, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98, 1)
_KNOT_PENALTY = 4.0
"""What a ramp must gain in z² for each end that lies within the measured counts."""


class FoundSort(msgspec.Struct, frozen=True):
    """A sort of slow frame, with where it was seen."""

    sort: SlowSort
    frames: Indices
    """Its places in the gameplay sample."""
    excess_ms: Floats
    blocks: Flags
    """The blocks in which most slow frames are of this sort."""


def find_slow_frames(
    pool: Pool, frames_ms: Floats, level_ms: Floats, cap_ms: Floats
) -> tuple[SlowFrames, list[FoundSort]]:
    """Each sampled frame has its time, its expected work (NaN to leave it out), and its cap."""
    at = np.flatnonzero(np.isfinite(frames_ms) & (level_ms > 0))
    if len(at) < _SPANS:
        return SlowFrames(), []
    block, ms, level = pool.gameplay.row[at], frames_ms[at], level_ms[at]
    excess, over = ms - level, ms / np.maximum(level, cap_ms[at]) - 1
    slow = over > _follow_spells(over) + max(_SLOW_Z * mad(over), _LEAST_EXCESS)
    # A cap hides small ones in light scenes, which must not pass for a rate that grows.
    slow &= excess > max(quantile(cap_ms[at] - level, 0.9), 0)
    found, other_ms = [], float(excess @ slow) / len(at)
    if slow.sum() < _FEWEST_SLOW:
        return SlowFrames(other_ms), []
    rates = _split_by_kind(_regress(pool, block, slow.astype(float), pool.kinds))
    by_block = np.array([_evaluate(pool, rate) for rate in rates])
    shares = by_block / np.maximum(by_block.sum(axis=0), 1e-12)
    # Which sort a frame is of is unknown, so it is drawn by their rates at its counts.
    draws = np.random.default_rng(0).random(slow.sum())
    drawn = (draws > shares.cumsum(axis=0)[:, block[slow]]).sum(axis=0) % len(rates)
    for number, rate in enumerate(rates):
        if len(own := np.flatnonzero(slow)[drawn == number]) < _FEWEST_SLOW:
            continue
        # Some of them are in truth of the other sorts, whose kinds must not decide their size.
        others = {k for other in rates if other is not rate for t in other.terms for k in t.kinds}
        among = [kind for kind in pool.kinds if kind not in others]
        # The tail itself allows for hitches that only grow as the frame does.
        relative = excess[own] / level[own]
        relative = relative.clip(*quantiles(relative, _TRIMMED))
        if not number and len(_regress(pool, block[own], relative, among).terms) == 1:
            continue
        size = _fit_size(pool, block[own], excess[own], among)
        kinds = {kind for term in rate.terms + size.terms for kind in term.kinds}
        size_ms, share = _evaluate(pool, size)[block], by_block[number, block]
        common = share[own].mean() >= _LEAST_RATE
        if kinds and common and (tail := fit_tail(excess[own], size_ms[own], _FEWEST_SLOW)):
            kept = (kind for kind in pool.kinds if kind in kinds or kind not in pool.pooled)
            scene = {kind: float(pool.blocks.counts[kind][block[own]].mean()) for kind in kept}
            unbilled = float(np.clip(share @ excess / (share @ (share * size_ms)), 0, 1))
            sort = SlowSort(scene, rate, size, tail, unbilled)
            found.append(FoundSort(sort, at[own], excess[own], shares[number] > 0.5))
            other_ms -= float(excess[own].sum()) / len(at)
    return SlowFrames(other_ms, [each.sort for each in found]), found


def _fit_size(pool: Pool, block: Indices, excess_ms: Floats, among: list[str]) -> Results:
    """By Huber's pseudo-values, since other hitches are among them. It keeps their mean."""
    size = _regress(pool, block, excess_ms.clip(*quantiles(excess_ms, _TRIMMED)), among)
    kinds = [kind for term in size.terms for kind in term.kinds]
    for _ in range(2):
        resid = excess_ms - (fitted := _evaluate(pool, size)[block])
        reach = quantile(np.abs(resid), _TRUSTED)
        ms = fitted + resid.clip(-reach, reach) / _TRUSTED
        size = _regress(pool, block, ms * excess_ms.mean() / ms.mean(), kinds)
    return size


def _follow_spells(over: Floats) -> Floats:
    """A running median of the frames' relative excess, as far as it may be the machine's speed."""
    chunks = np.sort(np.resize(over, (-(-len(over) // _CHUNK), _CHUNK)))[:, _CHUNK // 2]
    windows = sliding_window_view(np.pad(chunks, _SPELL_CHUNKS, "reflect"), 2 * _SPELL_CHUNKS + 1)
    usual = median(chunks)
    level = np.sort(windows)[:, _SPELL_CHUNKS].clip(usual, usual + _MOST_SLOWNESS)
    return np.repeat(level, _CHUNK)[: len(over)]


def _evaluate(pool: Pool, results: Results) -> Floats:
    """A rate or a size in each block."""
    return np.maximum(
        design_matrix(results.terms, pool.blocks.counts, len(pool.capture)) @ results.coefs, 0
    )


def _split_by_kind(whole: Results) -> list[Results]:
    """The constant, and then each kind's terms."""
    groups: dict[tuple[str, ...], list[int]] = {}
    for at, term in enumerate(whole.terms):
        groups.setdefault(term.kinds, []).append(at)
    return [
        Results(
            unit="",
            terms=[whole.terms[at] for at in own],
            coefs=[whole.coefs[at] for at in own],
            cov_factor=[whole.cov_factor[at] for at in own],
            critical_value=Z95,
        )
        for own in groups.values()
    ]


def _regress(pool: Pool, block: Indices, values: Floats, among: Iterable[str]) -> Results:
    """Forward selection of rising ramps, by least squares on the means of equal spans of time.

    A slow spell of the machine may fall where a count happens to be high, but it does not start and
    end with it. So a kind must still be clear once the errors are widened by the autocorrelation
    that is left in the residuals.
    """
    spans = min(_SPANS, len(values))
    starts, each = np.arange(spans) * len(values) // spans, min(_SAMPLED, len(values) // spans)
    target = sums(values, starts) / span_lengths(starts, len(values))
    sampled = block[np.arange(1, 2 * spans * each, 2) * len(block) // (2 * spans * each)]
    data = {k: pool.blocks.counts[k][sampled] for k in among if pool.kinds[k].moves}

    def average(terms: Sequence[Term]) -> Floats:
        return design_matrix(terms, data, len(sampled)).T.reshape(-1, spans, each).mean(axis=2)

    least_z = np.sqrt(_LEAST_Z**2 + 2 * np.log(max(len(data), 1)))
    lines, scores = average(Count.propose(data)), dict[tuple[str, ...], float]()
    terms: list[Term] = [Intercept()]
    while data and len(terms) <= _MOST_RAMPS:
        design = average(terms).T
        screened = sorted(zip(_score(design, target, lines), data, strict=True))[-_SHORTLIST:]
        kinds = [kind for z, kind in screened if z > least_z / 2] + [k for (k,) in scores]
        if not (ramps := dict(pair for kind in kinds for pair in _list_ramps(kind, data[kind]))):
            break
        z = _score(design, target, average(list(ramps)))
        best = int((z * np.abs(z) - _KNOT_PENALTY * np.array([*ramps.values()])).argmax())
        wider = [*terms, list(ramps)[best]]
        needed = Z95 if wider[-1].kinds in scores else least_z
        columns = average(wider)
        effects = solve(columns.T, target).coefs * np.ptp(columns, axis=1)
        if z[best] < needed or effects[1:].min() < _LEAST_EFFECT * target.mean():
            break
        terms, scores = wider, {wider[-1].kinds: z[best]} | scores
    design = average(terms).T
    least_z *= _widening(target - design @ solve(design, target).coefs)
    terms = [term for term in terms if scores.get(term.kinds, np.inf) > least_z]
    inverse = np.linalg.pinv(design := average(terms).T)
    resid = target - design @ (coefs := inverse @ target)
    # A sandwich (HC3), in which no span is taken as surer than the usual one.
    leverage = np.minimum(np.einsum("ij,ji->i", design, inverse), 0.9)
    errors = np.maximum(np.abs(resid) / (1 - leverage), resid.std()) * _widening(resid)
    cov_factor = qr_compress(inverse * errors).tolist()
    return Results(terms=terms, coefs=coefs.tolist(), cov_factor=cov_factor, critical_value=Z95)


def _list_ramps(kind: str, counts: Floats) -> list[tuple[Ramp, int]]:
    """Each with how many of its ends lie within the counts."""
    knots = sorted(set(quantiles(counts, _KNOTS).tolist()))
    return [
        (
            Ramp(kind, start, end if end < knots[-1] else None),
            (start > knots[0]) + (end < knots[-1]),
        )
        for start, end in combinations(knots, 2)
    ]


def _score(design: Floats, target: Floats, columns: Floats) -> Floats:
    """For each row of `columns`, its t statistic if it joined the design."""
    # As for counts, the variance grows with the mean.
    weight = np.maximum(design @ solve(design, target).coefs, target.mean()) ** -0.5
    basis, target, columns = (
        np.linalg.qr(design * weight[:, None])[0],
        target * weight,
        columns * weight,
    )
    resid, new = (each - each @ basis @ basis.T for each in (target, columns))
    norms = np.linalg.norm(new, axis=1)
    gains = new @ resid / np.where(norms > 1e-6 * np.linalg.norm(columns, axis=1), norms, np.inf)
    variance = np.maximum(resid @ resid - gains**2, 1e-12) / (len(target) - design.shape[1] - 1)
    scores: Floats = gains / np.sqrt(variance)
    return scores


def _widening(resid: Floats) -> float:
    """√((1 + ρ) / (1 - ρ)) for the lag-1 autocorrelation ρ, and at least 1."""
    rho = max(float(resid[1:] @ resid[:-1] / (resid @ resid + 1e-12)), 0)
    return float(np.sqrt((1 + rho) / (1 - rho)))
