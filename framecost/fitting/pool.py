"""Merges the reductions of many captures, unless they come from different things."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import PurePath
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost.errors import listed
from framecost.findings import Finding
from framecost.fitting.poolability import check_poolable
from framecost.frames.reduction import Blocks, Reduction, Sample
from framecost.frames.spans import run_slices, span_at, span_lengths, subdivide, sums
from framecost.frames.sparse import hold_columns
from framecost.model.mixes import Kind
from framecost.model.traits import Asset, Assets
from framecost.names import fold
from framecost.readers.capture import CountFacts
from framecost.regression import Flags, Floats, Indices

_MOST_SAMPLED = 100_000
_MOST_BLOCKS = 50_000
_MOST_CELLS = 50_000_000
"""Blocks times counts: 400 MB."""
# The groups of columns in `Blocks`, each with its value in a capture that lacks a column.
_MISSING = {"ms": np.nan, "counts": 0.0, "loads": np.nan, "created": 0.0, "freed": 0.0}


def position(capture: Any, row: Any) -> Any:
    """One number for a row of a capture, which rises through the pool. Captures lie far apart."""
    return capture * 2**40 + row


class Pool(msgspec.Struct, frozen=True, dict=True):
    """The blocks of all captures, one after another."""

    captures: Sequence[Reduction]
    capture: Indices
    """Which capture each block is from."""
    blocks: Blocks
    ranges: dict[str, tuple[float, float]]
    findings: list[Finding]
    kinds: dict[str, Kind] = msgspec.field(default_factory=dict)
    """The counts that were chosen for the model."""
    assets: Assets | None = None
    """Those of them whose costs are pooled."""

    @property
    def pooled(self) -> Mapping[str, Asset]:
        """Those assets by name."""
        return self.assets.catalogue if self.assets else {}

    @property
    def time(self) -> str:
        """The channel that is the frame time."""
        return self.captures[0].header.time

    @cached_property
    def per_frame(self) -> bool:
        """False for a summary table, or a few rows for each mix."""
        return any(capture.per_frame for capture in self.captures)

    @cached_property
    def capture_names(self) -> list[str]:
        """File names, with only as many folders as it takes to tell them apart."""
        paths = [PurePath(capture.header.name).parts for capture in self.captures]
        for depth in (1, 2, 3):
            names = ["/".join(parts[1:][-depth:] or parts[-1:]) for parts in paths]
            if len(set(names)) == len(set(paths)):
                return names
        return [f"{parts[-1]} ({number})" for number, parts in enumerate(paths, 1)]

    def blocks_at(self, rows_of: Callable[[Reduction], Indices]) -> Indices:
        """The blocks in which some rows of each capture lie."""
        each = zip(run_slices(self.capture, len(self.captures)), self.captures, strict=True)
        rows = self.blocks.row
        return np.concatenate([own.start + span_at(rows[own], rows_of(c)) for own, c in each])

    def find_places(self, run: Indices, row: Indices) -> dict[str, Flags]:
        """Which of these rows of the captures lie in each map, by the event that begins it.

        The name is empty before any such event, and after loading that none names.
        """
        names = {position(number, 0): "" for number in range(len(self.captures))}
        for number, capture in enumerate(self.captures):
            for at in capture.map_changes.tolist():
                names[position(number, at)] = capture.marks[at]
        starts = sorted(names)
        titles, codes = np.unique([names[start] for start in starts], return_inverse=True)
        place = codes[span_at(np.array(starts), position(run, row))]
        return {str(titles[code]): place == code for code in np.unique(place)}

    def stack(self, of: Callable[[Reduction], Sample], missing: float = np.nan) -> Sample:
        """One sample of every capture, end to end. Its `row` holds each value's block."""
        columns = _stack_columns(self.captures, of, missing)
        return Sample(self.blocks_at(lambda capture: of(capture).row), columns)

    @cached_property
    def gameplay(self) -> Sample:
        """The times of single gameplay frames, in proportion to each capture's length."""
        return self.sample_gameplay(lambda capture: capture.gameplay.columns)

    def sample_gameplay(self, of: Callable[[Reduction], Mapping[str, Floats]]) -> Sample:
        """Columns that have a value for each frame of a capture's sample, on those same frames."""
        every = self.stack(lambda capture: Sample(capture.gameplay.row, of(capture)))
        frames = np.array([capture.trace.frames for capture in self.captures])
        rates = np.array([capture.sampled_share for capture in self.captures])
        chance = min(rates.min(), _MOST_SAMPLED / frames.sum()) / rates
        if chance.min() > 0.999:
            return every
        kept = np.random.default_rng(0).random(len(every.row)) < chance[self.capture[every.row]]
        return Sample(every.row[kept], {name: ms[kept] for name, ms in every.columns.items()})

    @cached_property
    def timers(self) -> Sample:
        """The system timers, as in `Reduction.parts`. One that a capture lacks took no time."""
        sample = self.stack(lambda capture: capture.parts, 0)
        return Sample(sample.row, {name: np.nan_to_num(ms) for name, ms in sample.columns.items()})

    def mean(self, values: Floats) -> float:
        """The mean over frames of a value for each block, where it is finite."""
        logged = np.isfinite(values)
        return float(np.average(values[logged], weights=self.blocks.frames[logged]))

    def is_smoothed(self, channel: str) -> bool:
        """Whether any capture logged this time as an average, which hides single frames."""
        return any(channel in capture.smoothed for capture in self.captures)

    def facts(self, name: str) -> CountFacts:
        """What the captures' format says about a count."""
        known = (capture.header.count_facts.get(name) for capture in self.captures)
        return next(filter(None, known), CountFacts())

    def remedy(self, code: str) -> str:
        """How to remove a finding's cause in the captures' engine, as a further sentence."""
        return f" {self.captures[0].header.remedies.get(code, '')}".rstrip()


def pool_captures(reductions: Sequence[Reduction]) -> Pool:
    """One pool of captures that each have a block. One that was given twice counts once."""
    captures = list({capture.fingerprint: capture for capture in reversed(reductions)}.values())
    captures.reverse()
    findings = list(dict.fromkeys(f for capture in captures for f in capture.header.findings))
    if repeats := len(reductions) - len(captures):
        message = f"{repeats} of the captures repeated another, and count once."
        findings.append(Finding("duplicate", message))

    def stacked(part: str) -> Any:
        if part not in _MISSING:
            return np.concatenate([getattr(capture.blocks, part) for capture in captures])
        return _stack_columns(
            captures, lambda c: Sample(c.blocks.row, getattr(c.blocks, part)), _MISSING[part]
        )

    blocks = Blocks(*map(stacked, Blocks.__struct_fields__))
    ends = _stack_columns(captures, lambda c: Sample(np.arange(2), c.ranges), 0.0)
    ranges = {name: (float(each.min()), float(each.max())) for name, each in ends.items()}
    common = set.intersection(*(set(map(fold, capture.blocks.counts)) for capture in captures))
    partial = [name for name in blocks.counts if fold(name) not in common]
    if partial and not captures[0].header.engine_counts:
        message = (
            f"Some captures have no column for {listed(partial)}, which is taken as 0 in them. "
            "If it was not, add the column, or leave those captures out."
        )
        findings.append(Finding("missing-count", message, tuple(partial)))
    owner = np.repeat(np.arange(len(captures)), [len(capture.blocks.row) for capture in captures])
    headers = [capture.header for capture in captures]
    findings += check_poolable(headers, owner, blocks, headers[0].time)
    return Pool(captures, owner, blocks, ranges, findings)


def _stack_columns(
    captures: Sequence[Reduction], of: Callable[[Reduction], Sample], missing: float
) -> Mapping[str, Floats]:
    """Columns end to end, each spelled, and the frame time named, as in the first that has it."""
    first, samples = captures[0].header, list(map(of, captures))
    spelling = {fold(name): name for name in [*first.times, *first.counts]}
    ends = np.cumsum([0, *(len(sample.row) for sample in samples)])
    pieces: dict[str, list[tuple[slice, Mapping[str, Floats], str]]] = {}
    for capture, sample, start, end in zip(captures, samples, ends, ends[1:], strict=False):
        header = capture.header
        spelling = {fold(name): name for name in [*header.times, *header.counts]} | spelling
        for own in sample.columns:
            name = own if header is first else spelling.get(fold(own), own)
            name = first.time if own == header.time else name
            pieces.setdefault(name, []).append((slice(start, end), sample.columns, own))

    def join(name: str) -> tuple[str, Floats]:
        values = np.full(ends[-1], missing, float)
        for rows, columns, own in pieces[name]:
            values[rows] = columns[own]
        return name, values

    return hold_columns(map(join, pieces), len(pieces))


def coarsen(pool: Pool) -> Pool:
    """Fewer, longer blocks where that is as good, or better.

    Hundreds of captures have blocks to spare. And a table's repeated rows share whatever makes
    their mix lie off the line, so given mixes enough to judge a fit by, only their mean counts.
    """
    blocks = pool.blocks
    starts = np.flatnonzero(blocks.stepped | (np.diff(pool.capture, prepend=-1) > 0))
    if pool.per_frame:
        most = min(_MOST_BLOCKS, _MOST_CELLS // max(len(blocks.counts), 1))
        longest = 1 + len(blocks.row) // most
        return pool if longest == 1 else _merge(pool, subdivide(starts, len(blocks.row), longest))
    varying = sum(low < high for low, high in pool.ranges.values())
    if not varying + 3 <= len(starts) < len(blocks.row):
        return pool
    merged = _merge(pool, starts)
    if (blocks.weight != blocks.frames).any():
        return merged
    return replace(merged, blocks=replace(merged.blocks, weight=np.ones(len(starts))))


def _merge(pool: Pool, starts: Indices) -> Pool:
    blocks = pool.blocks
    weight, lengths = sums(blocks.weight, starts), span_lengths(starts, len(blocks.row))

    def mean(values: Floats) -> Floats:
        # As offsets from the first, so that a count that stands still stays exactly as it is.
        offsets = values - values[starts].repeat(lengths)
        return values[starts] + sums(offsets * blocks.weight, starts) / weight

    parts = {part: getattr(blocks, part) for part in _MISSING}
    means = {
        part: hold_columns(((name, mean(values)) for name, values in own.items()), len(own))
        for part, own in parts.items()
    }
    frames = sums(blocks.frames, starts)
    merged = Blocks(blocks.row[starts], frames, weight, blocks.stepped[starts], **means)
    return replace(pool, capture=pool.capture[starts], blocks=merged)
