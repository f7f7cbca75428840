"""Builds the model from the reductions of its captures."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from framecost.config.fitting import Fitting
from framecost.errors import FramecostError
from framecost.findings import Finding
from framecost.fitting.accounting import add_run_statistics, count_frames, tally_reasons
from framecost.fitting.assets.selection import (
    find_tied,
    list_unrecorded,
    match_catalogue,
    select_assets,
)
from framecost.fitting.assets.summary import describe_pooling, summarize_assets
from framecost.fitting.columns import MAX_KINDS, choose_columns
from framecost.fitting.diagnostics import diagnose_channel, diagnose_counts, find_dead_counted
from framecost.fitting.hitches import explain_hitches
from framecost.fitting.leaks import find_time_leaks
from framecost.fitting.memory import fit_memory
from framecost.fitting.options import check_options
from framecost.fitting.parts import fit_part_timers
from framecost.fitting.periodic import add_periodic_work
from framecost.fitting.phases import add_phases
from framecost.fitting.plot_data import build_timeline, sample_points
from framecost.fitting.pool import Pool, coarsen, pool_captures
from framecost.fitting.recorded import measure_play
from framecost.fitting.shares import describe_shares, find_shares
from framecost.fitting.tails import build_histogram
from framecost.fitting.terms import initial_problem
from framecost.fitting.threads import fit_channels
from framecost.frames.reduction import Reduction
from framecost.labels import merge_labels
from framecost.model.cost_model import CostModel
from framecost.model.mixes import Kind, describe_counts, whiten_counts
from framecost.model.records import FORMAT, CaptureNote
from framecost.model.unrecorded import add_unrecorded
from framecost.readers.catalogue import Catalogue

_MIX_MARGIN = 1.15
"""A scene may lie this much further out than any measured mix, and not be extrapolated."""


def build_model(
    reductions: Sequence[Reduction],
    fitting: Fitting,
    notes: Sequence[Finding] = (),
    catalogue: Catalogue | None = None,
) -> CostModel:
    """One model of all these captures. `notes` are findings from before the fit."""
    pool = pool_captures(reductions)
    pool = coarsen(pool) if fitting.method == "auto" else pool
    keep_all = fitting.method == "ols" or fitting.min_norm
    columns = choose_columns(pool, keep_all=keep_all, keep=match_catalogue(pool, catalogue))
    pool = replace(pool, assets=select_assets(pool, columns.kinds, fitting, catalogue))
    pool = replace(pool, kinds=_describe_counts(pool, columns.kinds))
    problem, camera = initial_problem(pool, check_options(fitting, pool.kinds))
    frame = fit_channels(problem, camera)
    slowest = {f.channel for f in frame.findings if f.code == "bottleneck"} or {pool.time}
    findings: list[Finding] = []
    for name, fitted in frame.channels.items():
        findings += diagnose_channel(problem, name, fitted, decides=name in slowest)
    shares = find_shares(pool, fitting.part_of)
    memory, memory_findings = fit_memory(pool, shares)
    unseen = list_unrecorded(pool, catalogue)
    findings += [
        *frame.findings,
        *find_time_leaks(pool, frame),
        *memory_findings,
        *diagnose_counts(problem, unseen),
        *find_dead_counted(problem),
        *describe_pooling(pool, catalogue, unseen),
        *columns.findings,
        *describe_shares(shares),
        *notes,
        *pool.findings,
    ]
    reasons = tally_reasons(pool, frame)
    distances = np.linalg.norm(whiten_counts(pool.kinds, pool.blocks.counts), axis=0)
    labels = merge_labels([capture.header for capture in pool.captures])
    model = CostModel(
        format=FORMAT,
        time=pool.time,
        frames=count_frames(pool, reasons),
        channels={name: add_run_statistics(pool, name, frame) for name in frame.channels},
        findings=findings,
        counts=pool.kinds,
        farthest_mix=_MIX_MARGIN * float(distances.max()),
        threads=frame.threads,
        gap_ms=frame.gap_ms,
        labels=labels | {key.casefold(): value for key, value in fitting.label.items()},
        captures=[
            CaptureNote(name, capture.header.reader, capture.trace.frames, capture.fingerprint)
            for name, capture in zip(pool.capture_names, pool.captures, strict=True)
        ],
        shares=shares,
        memory=memory,
        parts=fit_part_timers(problem, frame),
        points=sample_points(problem, frame),
        timeline=build_timeline(pool, frame, reasons),
        histogram=build_histogram(pool),
        assets=summarize_assets(pool, frame),
    )
    model, phase = add_periodic_work(model, pool, frame)
    model, slow = add_phases(model, pool, frame, phase)
    model = replace(model, hitches=explain_hitches(pool, model, slow))
    model = replace(model, recorded=measure_play(pool, model, frame.steady_ms))
    return add_unrecorded(model, unseen)


def _describe_counts(pool: Pool, aliases: dict[str, list[str]]) -> dict[str, Kind]:
    ranges = {name: pool.ranges[name] for name in aliases}
    alone = [name for name, (low, high) in ranges.items() if low < high and name not in pool.pooled]
    if len(alone) > MAX_KINDS:
        raise FramecostError(
            f"{len(alone)} counts change, and at most {MAX_KINDS} can be fitted one by one. "
            "Pool them with --assets, choose some with --count, or sum them in a config."
        )
    kinds = describe_counts(
        pool.blocks.counts, pool.blocks.frames, ranges, pool.pooled.keys() - find_tied(pool)
    )
    return {
        name: replace(kind, aliases=aliases[name], censored_below=pool.facts(name).censored_below)
        for name, kind in kinds.items()
    }
