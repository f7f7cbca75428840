"""Whether files that only their paths tell apart, as `naive.csv` and `grid.csv`, may be pooled."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from framecost import names
from framecost.config.reading import Reading
from framecost.findings import Finding
from framecost.fitting.poolability import UNLIKE_RATIO, speed_ratio
from framecost.labels import group_by_labels
from framecost.readers.capture import Capture, Floats
from framecost.readers.paths import VARIANT
from framecost.readers.rows import mixed_error
from framecost.readers.sources import Source
from framecost.readers.table import SUMMARY_ROWS

_CLEAR_RATIO = 1.25
_MOST_KINDS, _MOST_ROWS = 20, 2000
"""A capture with more kinds is no experiment. This many rows are enough to compare."""


@dataclass(frozen=True, slots=True)
class Measured:
    """The frame times and counts of one capture, row by row or in blocks."""

    source: Source
    header: Capture
    ms: Floats
    counts: Mapping[str, Floats]


def check_variants(captures: Iterable[Measured], reading: Reading) -> list[Finding]:
    """Raise an error if the variants differ at like counts, or are sweeps that share no counts.

    Captures that differ in a label are left to `check_poolable`.
    """
    groups: dict[tuple[str | None, frozenset[str]], list[Measured]] = {}
    for each in () if VARIANT in map(names.fold, [*reading.by_keys, *reading.where]) else captures:
        judged = each.source.variant and not each.header.pooled and len(each.counts) <= _MOST_KINDS
        if judged and any(map(np.ptp, each.counts.values())):
            groups.setdefault((each.header.group, frozenset(each.counts)), []).append(each)
    for own in groups.values():
        variants = list(dict.fromkeys(each.source.variant for each in own))
        if len(variants) < 2 or group_by_labels([each.header for each in own]):
            continue
        ratio, sweeps = _compare(own, variants), all(len(each.ms) <= SUMMARY_ROWS for each in own)
        if (ratio or np.inf) >= _CLEAR_RATIO if sweeps else (ratio or 0) >= UNLIKE_RATIO:
            example, file = {VARIANT: variants[0]}, own[0].source.name
            raise mixed_error(file, {VARIANT: variants}, reading, example, "with captures")
        if ratio and (sweeps or ratio >= _CLEAR_RATIO):
            cause = f"Files with unlike names are pooled: their times differ by {ratio - 1:.0%}."
            return [Finding("pooled", f"{cause} To fit each, use --by {VARIANT}.", (VARIANT,))]
    return []


def _compare(captures: list[Measured], variants: list[str]) -> float | None:
    """By what factor the most different variants differ at like counts; None if they have none."""
    kinds, parts = sorted(captures[0].counts), []
    for each in captures:
        rows = np.flatnonzero(each.ms > 0)[:: len(each.ms) // _MOST_ROWS + 1]
        owner = np.full(len(rows), variants.index(each.source.variant))
        parts.append([owner, each.ms[rows], *(each.counts[kind][rows] for kind in kinds)])
    owner, ms, *counts = np.concatenate(parts, axis=1)
    return speed_ratio(owner.astype(int), ms, counts, np.ones(len(ms)))
