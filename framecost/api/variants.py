"""Whether files that only their paths tell apart, as `naive.csv` and `grid.csv`, may be pooled."""

from collections.abc import Hashable, Iterable, Mapping, Sequence

import msgspec
import numpy as np

from framecost import names
from framecost.config.reading import Reading
from framecost.errors import listed
from framecost.findings import Finding
from framecost.fitting.poolability import UNLIKE_RATIO, speed_ratio
from framecost.labels import group_by_labels
from framecost.readers.capture import Capture, Floats
from framecost.readers.paths import FILE, VARIANT
from framecost.readers.rows import mixed_error
from framecost.readers.sources import Source
from framecost.readers.table import SUMMARY_ROWS
from framecost.units import duration

_CLEAR_RATIO = 1.25
_MOST_KINDS, _MOST_ROWS, _MOST_FILES = 20, 2000, 40
"""A capture with more kinds is no experiment. Of so many files, so many rows each are compared."""
_WILD_RATIO = 5
"""A time is out of line if it rises this many times more than even the cube of the count."""


class Measured(msgspec.Struct, frozen=True):
    """The frame times and counts of one capture, row by row or in blocks."""

    source: Source
    header: Capture
    ms: Floats
    counts: Mapping[str, Floats]

    @property
    def file(self) -> str:
        """A name for findings, which are stored: it has no more than the file's own folder."""
        return "/".join(self.source.file.split("/")[-2:])


def check_variants(captures: Iterable[Measured], reading: Reading) -> dict[str | None, Finding]:
    """For each group of `by`, a finding if it pools files whose times are unlike.

    Raises an error if sweeps with unlike names differ at like counts, or share no counts.
    """
    # Files whose counts stand still are compared only with those that have the very same.
    peers: dict[tuple[str | None, frozenset[Hashable]], list[Measured]] = {}
    still: dict[tuple[str | None, str], list[Measured]] = {}
    for each in captures:
        if each.header.pooled or not 0 < len(each.counts) <= _MOST_KINDS or not (each.ms > 0).any():
            continue
        moves = any(map(np.ptp, each.counts.values()))
        mix = frozenset(kind if moves else (kind, n[0]) for kind, n in each.counts.items())
        peers.setdefault((each.header.group, mix), []).append(each)
        if not moves and len(each.counts) == 1:
            still.setdefault((each.header.group, min(each.counts)), []).append(each)
    causes = [(group, _check_peers(own, reading)) for (group, _), own in peers.items()]
    causes += [(group, _find_jump(own, kind)) for (group, kind), own in still.items()]
    return {group: Finding("pooled", cause, (VARIANT,)) for group, cause in causes[::-1] if cause}


def _check_peers(own: list[Measured], reading: Reading) -> str | None:
    """Compare the files by the words in their names, and then one by one."""
    moves = any(map(np.ptp, own[0].counts.values()))
    sweeps = moves and all(len(each.ms) <= SUMMARY_ROWS for each in own)
    unlike = _CLEAR_RATIO if sweeps else UNLIKE_RATIO
    named = [each for each in own if each.source.variant]
    variants = list(dict.fromkeys(each.source.variant for each in named))
    asked = {VARIANT, FILE} & set(map(names.fold, [*reading.by_keys, *reading.where]))
    slight = None
    # Captures that differ in a label are refused by `check_poolable`.
    if moves and len(variants) > 1 and not (asked or group_by_labels([e.header for e in named])):
        ratio = _compare(named, [each.source.variant for each in named])
        if (ratio or (np.inf if sweeps else 0)) >= unlike:
            example, file = {VARIANT: variants[0]}, named[0].source.name
            raise mixed_error(file, {VARIANT: variants}, reading, example, "with captures")
        if ratio and (sweeps or ratio >= _CLEAR_RATIO):
            cause = f"Files with unlike names are pooled: their times differ by {ratio - 1:.0%}."
            slight = f"{cause} To fit each, use --by {VARIANT}."
    if len(times := dict.fromkeys(each.header.time for each in own)) > 1:
        slight = f"Files with unlike time columns are pooled: {listed(times, 4)}. See --time."
    files = [each.source.name for each in own]
    if len(set(files)) < 2 or (ratio := _compare(own, files) or 0) < unlike:
        return slight
    odd = max(own[:_MOST_FILES], key=lambda e: _compare(own, [e is each for each in own]) or 0)
    cause = f"Files whose times differ by {ratio:.1f} times at like counts are pooled"
    key = FILE if moves or odd.source.counts else VARIANT if len(variants) > 1 else None
    remedy = f"use --by {','.join([*reading.by_keys, key])}" if key else "fit them apart"
    return f"{cause}; {odd.file} stands out. If they are not repeats of one test, {remedy}."


def _compare(captures: list[Measured], labels: Sequence[Hashable]) -> float | None:
    """By what factor the most different labels differ at like counts; None if they have none."""
    kinds, parts = sorted(captures[0].counts), []
    numbers = {label: number for number, label in enumerate(set(labels))}
    most = _MOST_ROWS // (len(captures) // _MOST_FILES + 1)
    for each, label in zip(captures, labels, strict=True):
        rows = np.flatnonzero(each.ms > 0)[:: len(each.ms) // most + 1]
        owner = np.full(len(rows), numbers[label])
        parts.append([owner, each.ms[rows], *(each.counts[kind][rows] for kind in kinds)])
    owner, ms, *counts = np.concatenate(parts, axis=1)
    return speed_ratio(owner.astype(int), ms, counts, np.ones(len(ms)))


def _find_jump(own: list[Measured], kind: str) -> str | None:
    """Of files with one count each, name the first whose time no growth law could lead to."""
    own = sorted((e for e in own if e.counts[kind][0] > 0), key=lambda e: e.counts[kind][0])
    counts = np.array([each.counts[kind][0] for each in own], float)
    ms = np.array([np.median(each.ms[each.ms > 0]) for each in own])
    rises = ms[1:] / ms[:-1]
    wild = (rises > _WILD_RATIO * (counts[1:] / counts[:-1]) ** 3) | (rises < 1 / _WILD_RATIO)
    for at in np.flatnonzero(wild):
        low, high = (
            f"{own[i].file} takes {duration(ms[i])} with {counts[i]:,.0f}" for i in (at, at + 1)
        )
        cause = f"{low} {kind}, but {high}. The count alone hardly explains that."
        return f"{cause} If one was run otherwise, or hit a limit, name only the other files."
    return None
