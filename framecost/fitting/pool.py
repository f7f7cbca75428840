"""Merges the reductions of many captures, unless they come from different things."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath
from typing import TypeVar

import numpy as np

from framecost.errors import listed
from framecost.findings import Finding
from framecost.frames.reduction import Blocks, Reduction
from framecost.frames.spans import lengths_of, span_at, subdivided, sums
from framecost.frames.summaries import is_gameplay
from framecost.labels import refuse_mixed
from framecost.regression import Flags, Floats, Indices

_MOST_SAMPLED = 100_000
_MOST_BLOCKS = 50_000
_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Pool:
    """The blocks of all captures, one after another."""

    captures: Sequence[Reduction]
    time: str
    capture: Indices
    """Which capture each block is from."""
    blocks: Blocks
    ranges: dict[str, tuple[float, float]]
    findings: list[Finding]

    @property
    def per_frame(self) -> bool:
        """False for a summary table, or a few rows for each mix."""
        return any(capture.per_frame for capture in self.captures)

    def blocks_at(self, rows_of: Callable[[Reduction], Indices]) -> Indices:
        """The blocks in which some rows of each capture lie."""
        ends = np.searchsorted(self.capture, np.arange(len(self.captures) + 1))
        each = zip(ends, ends[1:], self.captures, strict=False)
        return np.concatenate([a + span_at(self.blocks.row[a:b], rows_of(c)) for a, b, c in each])

    def joined(
        self,
        of: Callable[[Reduction], tuple[dict[str, Floats], Indices]],
        name: str,
        missing: float = np.nan,
    ) -> Floats:
        """One column from all captures; `of` gives each one's columns and their rows."""
        return _joined(
            [(table, len(rows)) for table, rows in map(of, self.captures)], name, missing
        )

    @cached_property
    def gameplay(self) -> tuple[Indices, dict[str, Floats]]:
        """Single gameplay frames, in proportion to each capture's length: blocks and times."""
        sizes = np.array([(c.trace.reasons.sum(), len(c.sample.row)) for c in self.captures])
        rate = min((sizes[:, 1] / sizes[:, 0]).min(), _MOST_SAMPLED / sizes[:, 0].sum())
        chance = np.repeat(rate * sizes[:, 0] / sizes[:, 1], sizes[:, 1])
        kept = is_gameplay(np.concatenate([capture.sample.reason for capture in self.captures]))
        if chance.min() < 0.999:
            kept &= np.random.default_rng(0).random(len(kept)) < chance
        return self.blocks_at(lambda capture: capture.sample.row)[kept], {
            name: self.joined(lambda c: (c.sample.ms, c.sample.row), name)[kept]
            for name in self.blocks.ms
        }

    def typical(self, values: Floats, among: Flags | slice = slice(None)) -> float:
        """The mean over frames."""
        return float(np.average(values[among], weights=self.blocks.frames[among]))


def short_names(captures: Sequence[Reduction]) -> list[str]:
    """File names, with only as many folders as it takes to tell them apart."""
    paths = [PurePath(capture.name).parts for capture in captures]
    for depth in (1, 2, 3):
        names = ["/".join(parts[1:][-depth:] or parts[-1:]) for parts in paths]
        if len(set(names)) == len(set(paths)):
            return names
    return [f"{parts[-1]} ({number})" for number, parts in enumerate(paths, 1)]


def pooled(reductions: Sequence[Reduction]) -> Pool:
    """One pool of captures that each have a block. One that was given twice counts once."""
    captures = list({capture.fingerprint: capture for capture in reversed(reductions)}.values())
    captures.reverse()
    findings = list(dict.fromkeys(f for capture in captures for f in capture.findings))
    if len(captures) < len(reductions):
        message = (
            f"{len(reductions) - len(captures)} of the captures repeated another, and count once."
        )
        findings.append(Finding("duplicate", message))
    refuse_mixed(captures)
    captures = _named_alike(captures)
    each = [capture.blocks for capture in captures]

    def columns(of: Callable[[Blocks], dict[str, Floats]], missing: float) -> dict[str, Floats]:
        tables = [(of(blocks), len(blocks.row)) for blocks in each]
        names = dict.fromkeys(name for table, _ in tables for name in table)
        return {name: _joined(tables, name, missing) for name in names}

    blocks = Blocks(
        row=np.concatenate([b.row for b in each]),
        frames=np.concatenate([b.frames for b in each]),
        weight=np.concatenate([b.weight for b in each]),
        moved=np.concatenate([b.moved for b in each]),
        ms=columns(lambda b: b.ms, np.nan),
        counts=columns(lambda b: b.counts, 0),
        loads=columns(lambda b: b.loads, np.nan),
        added=columns(lambda b: b.added, 0),
        freed=columns(lambda b: b.freed, 0),
    )
    ranges = {}
    for name in [*blocks.counts, *(name for capture in captures for name in capture.scalers)]:
        ends = [end for capture in captures for end in capture.ranges.get(name, (0.0, 0.0))]
        ranges[name] = (min(ends), max(ends))
    partial = [name for name in blocks.counts if any(name not in b.counts for b in each)]
    if partial and not captures[0].engine_counts:
        message = (
            f"Some captures have no column for {listed(partial)}, which is taken as 0 in them. "
            "If it was not, add the column, or leave those captures out."
        )
        findings.append(Finding("missing-count", message, tuple(partial)))
    owner = np.repeat(np.arange(len(each)), [len(b.row) for b in each])
    return Pool(captures, captures[0].time, owner, blocks, ranges, findings)


def coarsened(pool: Pool) -> Pool:
    """Fewer, longer blocks where that is as good, or better.

    Hundreds of captures have blocks to spare. And a table's repeated rows share whatever makes
    their mix lie off the line, so given mixes enough to judge a fit by, only their mean counts.
    """
    blocks = pool.blocks
    starts = np.flatnonzero(blocks.moved | (np.diff(pool.capture, prepend=-1) > 0))
    if pool.per_frame:
        longest = 1 + len(blocks.row) // _MOST_BLOCKS
        return pool if longest == 1 else _merged(pool, subdivided(starts, len(blocks.row), longest))
    varying = sum(low < high for low, high in pool.ranges.values())
    if not varying + 3 <= len(starts) < len(blocks.row):
        return pool
    merged = _merged(pool, starts)
    if (blocks.weight != blocks.frames).any():
        return merged
    return replace(merged, blocks=replace(merged.blocks, weight=np.ones(len(starts))))


def _merged(pool: Pool, starts: Indices) -> Pool:
    blocks = pool.blocks
    weight = sums(blocks.weight, starts)

    def means(columns: dict[str, Floats]) -> dict[str, Floats]:
        # As offsets from the first, so that a count that stands still stays exactly as it is.
        lengths = lengths_of(starts, len(blocks.row))
        return {
            name: v[starts] + sums((v - v[starts].repeat(lengths)) * blocks.weight, starts) / weight
            for name, v in columns.items()
        }

    merged = Blocks(
        row=blocks.row[starts],
        frames=sums(blocks.frames, starts),
        weight=weight,
        moved=blocks.moved[starts],
        ms=means(blocks.ms),
        counts=means(blocks.counts),
        loads=means(blocks.loads),
        added=means(blocks.added),
        freed=means(blocks.freed),
    )
    return replace(pool, capture=pool.capture[starts], blocks=merged)


def _joined(tables: Sequence[tuple[dict[str, Floats], int]], name: str, missing: float) -> Floats:
    return np.concatenate(
        [table[name] if name in table else np.full(rows, missing) for table, rows in tables]
    )


def _named_alike(captures: list[Reduction]) -> list[Reduction]:
    """Every capture with its columns spelled, and its frame time named, as in the first."""
    spelling: dict[str, str] = {}
    for capture in captures:
        for name in [*capture.blocks.ms, *capture.ranges]:
            spelling.setdefault(name.casefold(), name)
    frame = captures[0].time

    def respelled(capture: Reduction) -> Reduction:
        names = spelling | {capture.time.casefold(): frame}

        def each(columns: dict[str, _Value]) -> dict[str, _Value]:
            return {names[name.casefold()]: values for name, values in columns.items()}

        blocks, spawns = capture.blocks, capture.spawns
        return replace(
            capture,
            ranges=each(capture.ranges),
            blocks=replace(
                blocks,
                ms=each(blocks.ms),
                counts=each(blocks.counts),
                added=each(blocks.added),
                freed=each(blocks.freed),
            ),
            spawns=replace(spawns, change=each(spawns.change), excess_ms=each(spawns.excess_ms)),
            sample=replace(
                capture.sample, ms=each(capture.sample.ms), mean_ms=each(capture.sample.mean_ms)
            ),
        )

    return captures[:1] + [respelled(capture) for capture in captures[1:]]
