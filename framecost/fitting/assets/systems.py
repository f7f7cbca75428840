"""Splits each pooled asset's cost between the system timers.

A timer less its usual share of the channel is spared the machine's speed, and moves only with the
assets that depart from that share. Their departures are fitted by ridge regression.
"""

import numpy as np
from msgspec.structs import replace

from framecost.fitting.assets.folding import ALL_ASSETS, FOLDED
from framecost.fitting.pool import Pool
from framecost.model.records import System
from framecost.model.results import shorten
from framecost.regression import Flags, Floats
from framecost.regression.least_squares import Span
from framecost.regression.robust import thinning

_MOST_ASSETS = 300
"""Those that move the time most. The rest keep the usual shares."""
_MOST_ROWS = 4000
_GAP = 4
"""The blocks across which changes are taken, to be rid of drift."""
_SHARE_SD = 0.3
"""That of a share which could lie anywhere from 0 to 1."""
_CLEAR_Z = 3.0
_LEAST_SHARE = 0.05


def share_out(
    systems: list[System], channel: str, weights: dict[str, float], unit_ms: float, pool: Pool
) -> list[System]:
    """The systems with each asset in place of their weighted sum, whose unit costs `unit_ms`."""
    if not systems:
        return []
    timers, costs_ms = pool.timers.columns, {name: unit_ms * w for name, w in weights.items()}
    outside = timers[channel] - sum(timers[s.timer] for s in systems if s.timer and not s.within)
    ms = np.column_stack([timers[s.timer] if s.timer else outside for s in systems])
    usual = np.clip([s.costs_ms.get(ALL_ASSETS, 0) / (unit_ms or np.inf) for s in systems], 0, 1)
    rest = ms - np.outer(timers[channel], usual)
    departures, errors = _fit_departures(rest, timers[channel] > 0, costs_ms, pool)
    shares = (usual + departures).clip(0, 1)
    shares *= shares > np.where(usual, _LEAST_SHARE, np.maximum(_LEAST_SHARE, _CLEAR_Z * errors))
    shares /= shares[:, [not s.within for s in systems]].sum(axis=1, keepdims=True).clip(min=1)
    shared = []
    for system, spent in zip(systems, shares.T * [*costs_ms.values()], strict=True):
        others = {name: ms for name, ms in system.costs_ms.items() if name not in FOLDED}
        assets = {name: ms for name, ms in zip(weights, shorten(spent), strict=True) if ms}
        shared.append(replace(system, costs_ms=others | assets))
    return shared


def _fit_departures(
    ms: Floats, logged: Flags, costs_ms: dict[str, float], pool: Pool
) -> tuple[Floats, Floats]:
    """Assets × timers: how far each share lies from the usual one, and its standard error."""
    block, departures = pool.timers.row, np.zeros((len(costs_ms), ms.shape[1]))
    run, errors = pool.capture[block], departures + _SHARE_SD
    before = np.flatnonzero((run[:-_GAP] == run[_GAP:]) & logged[:-_GAP] & logged[_GAP:])
    if not len(before := before[thinning(len(before), _MOST_ROWS)]):
        return departures, errors

    def change(kind: str) -> Floats:
        n = pool.blocks.counts[kind]
        return n[block[before + _GAP]].astype(float) - n[block[before]]

    telling = np.argsort([-cost * change(k).std() for k, cost in costs_ms.items()])[:_MOST_ASSETS]
    work = np.column_stack([costs_ms[k] * change(k) for k in np.array([*costs_ms])[telling]])
    others = [change(kind) for kind in pool.kinds if kind not in costs_ms]
    known = Span.of(np.column_stack([np.ones(len(before)), *others]), work[:, 0]).basis
    work, ms = (x - known @ (known.T @ x) for x in (work, ms[before + _GAP] - ms[before]))
    sizes, axes = np.linalg.eigh(work.T @ work)
    for _ in range(2):
        # Changes that overlap tell less than their number.
        noise = _GAP * np.mean((ms - work @ departures[telling]) ** 2, axis=0) + 1e-12
        variances = 1 / (sizes.clip(min=0)[:, None] / noise + _SHARE_SD**-2)
        departures[telling] = axes @ (axes.T @ (work.T @ ms) / noise * variances)
    errors[telling] = np.sqrt(axes**2 @ variances)
    return departures, errors
