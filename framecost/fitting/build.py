"""Builds the model from the reductions of its captures."""

from collections.abc import Sequence

import numpy as np

from framecost.config.fitting import Fitting
from framecost.errors import FramecostError
from framecost.findings import Finding
from framecost.fitting import diagnostics as doubts
from framecost.fitting import evidence
from framecost.fitting import options as wishes
from framecost.fitting.channel import setup_of
from framecost.fitting.columns import chosen_columns
from framecost.fitting.parts import part_timers
from framecost.fitting.pool import Pool, coarsened, pooled, short_names
from framecost.fitting.tails import histogram_of
from framecost.fitting.threads import fitted_channels
from framecost.frames.reduction import Reduction
from framecost.model.cost_model import FORMAT, CostModel
from framecost.model.mixes import Kind, distance
from framecost.model.records import CaptureNote

MAX_KINDS = 500


def build_model(
    reductions: Sequence[Reduction], fitting: Fitting, notes: Sequence[Finding] = ()
) -> CostModel:
    """One model of all these captures. `notes` are findings from before the fit."""
    pool = pooled(reductions)
    if fitting.method == "auto":
        pool = coarsened(pool)
    columns = chosen_columns(pool, keep_all=fitting.method == "ols" or fitting.min_norm)
    kinds = _kinds(pool, columns.kinds)
    fitting = wishes.checked(fitting, {name: (kind.min, kind.max) for name, kind in kinds.items()})
    setup = setup_of(pool, kinds, fitting)
    channels = fitted_channels(setup)
    slowest = {f.channel for f in channels.findings if f.code == "bottleneck"} or {pool.time}
    findings = [
        *(
            finding
            for name, fitted in channels.fitted.items()
            for finding in doubts.about_channel(setup, name, fitted, decides=name in slowest)
        ),
        *channels.findings,
        *doubts.about_counts(setup),
        *columns.findings,
        *notes,
        *pool.findings,
    ]
    reasons = evidence.span_reasons(pool, channels)
    return CostModel(
        format=FORMAT,
        time=pool.time,
        frames=evidence.frames_of(pool, reasons),
        channels={name: fitted.channel for name, fitted in channels.fitted.items()},
        findings=findings,
        counts=kinds,
        farthest_mix=1.15 * float(distance(kinds, pool.blocks.counts).max()),
        threads=channels.threads,
        gap_ms=channels.gap_ms,
        labels=_labels(pool) | {key.casefold(): value for key, value in fitting.label.items()},
        captures=[
            CaptureNote(name, capture.reader, int(capture.trace.reasons.sum()), capture.fingerprint)
            for name, capture in zip(short_names(pool.captures), pool.captures, strict=True)
        ],
        parts=part_timers(
            setup, {name for f in findings if f.code == "curved" for name in f.names}
        ),
        points=evidence.points_of(setup, channels),
        timeline=evidence.timeline_of(pool, channels, reasons),
        histogram=histogram_of(pool),
    )


def _kinds(pool: Pool, aliases: dict[str, list[str]]) -> dict[str, Kind]:
    counts = pool.blocks.counts
    varying = [
        name for name in sorted(aliases) if np.ptp(counts[name]) > 1e-12 * abs(counts[name][0])
    ]
    if len(varying) > MAX_KINDS:
        raise FramecostError(
            f"{len(varying)} counts change, and at most {MAX_KINDS} can be fitted together. "
            "Choose some with --count, or sum them in a config."
        )
    kinds = {}
    if varying:
        table = np.array([counts[name] for name in varying])
        covariance = np.atleast_2d(np.cov(table, aweights=pool.blocks.frames, ddof=0))
        spreads = np.sqrt(covariance.diagonal())
        matrix = (covariance / spreads / spreads[:, None]).clip(-1, 1)
        for name, spread, row in zip(varying, spreads.tolist(), matrix.tolist(), strict=True):
            typical = pool.typical(counts[name])
            kinds[name] = Kind(*pool.ranges[name], typical, spread, row, aliases[name])
    steady = {name: float(counts[name][0]) for name in aliases}
    return {
        name: kinds.get(name) or Kind(n, n, n, 0.0, [], aliases[name]) for name, n in steady.items()
    }


def _labels(pool: Pool) -> dict[str, str]:
    """What the captures say of themselves; where they differ, the last one's word."""
    return {key: value for capture in pool.captures for key, value in capture.metadata.items()}
