"""The noise of frame times, as a transformation that leaves independent rows of unit variance.

    time = steady time × (1 + level of the run + drift within it + jitter)

The evidence is of two sorts. Each run gives its mean, which is as sure as runs are alike. Within
a run each block gives its innovation: what is new in it once the blocks before it are known.
Slow drift predicts itself, so it is the quick changes in the counts that decide the costs.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from framecost.regression import Flags, Floats, Indices
from framecost.regression.whitening import Past, innovations

FINEST = 1e-7
"""The least relative noise that is believed, so that exact data divides by no zero."""
_LONGEST_GAP = 12


@dataclass(frozen=True)
class Runs:
    """Blocks in time order, run after run."""

    ms: Floats
    weight: Floats
    run: Indices
    """Rises by one with each new run."""
    moved: Flags
    """A count stepped since the block before."""
    broken: Flags
    """Too much is missing before the block for its past to predict it."""

    @cached_property
    def linked(self) -> Flags:
        """The blocks that have one before them in their run."""
        return np.diff(self.run, prepend=-1) == 0

    @cached_property
    def starts(self) -> Indices:
        """The first block of each run."""
        return np.flatnonzero(~self.linked)

    def only(self, kept: Flags) -> "Runs":
        """Some of the blocks. A step is handed on to the next that is kept."""
        at = np.flatnonzero(kept)
        run = np.cumsum(np.diff(self.run[at], prepend=-1) > 0) - 1
        moved = np.diff(np.cumsum(self.moved)[at], prepend=0) > 0
        broken = np.diff(np.cumsum(self.broken)[at], prepend=0) > 0
        broken |= np.diff(at, prepend=0) > _LONGEST_GAP
        return Runs(self.ms[at], self.weight[at], run, moved, broken)

    def shares(self, weight: Floats) -> Floats:
        """Each block's weight as a share of its run's."""
        return weight / np.add.reduceat(weight, self.starts)[self.run]


@dataclass(frozen=True, slots=True)
class Noise:
    """Rows are the blocks' innovations, followed by the runs' means."""

    runs: Runs
    past: Past
    expected_ms: Floats
    share: Floats
    """Each block's share in the mean of its run."""
    memory: Floats
    drifts: bool
    sureness: Floats
    """One over the scale of each row."""
    trust: Floats
    """The Student-t weight of each row."""

    @property
    def root_weights(self) -> Floats:
        """What each row is multiplied by."""
        return self.sureness * np.sqrt(self.trust)

    def split(self, columns: Floats) -> tuple[Floats, Floats]:
        """Relative to the expected time: each block less its run's mean, and those means."""
        relative = columns / self.expected_ms[:, None]
        if len(self.runs.starts) == 1:
            means = (self.share @ relative)[None]
            return relative - means, means
        means = np.add.reduceat(relative * self.share[:, None], self.runs.starts)
        return relative - means.take(self.runs.run, axis=0), means

    def within(self, miss_ms: Floats) -> Floats:
        """One column of residuals, relative and less its runs' means."""
        return self.split(miss_ms[:, None])[0][:, 0]

    def rows(self, columns: Floats) -> Floats:
        """The innovations and the means, not yet weighted."""
        within, means = self.split(columns)
        return np.vstack([innovations(self.past, self.memory, within), means])

    def whiten(self, columns: Floats) -> Floats:
        """The rows, weighted."""
        return self.rows(columns) * self.root_weights[:, None]
