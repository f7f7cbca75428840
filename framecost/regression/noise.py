"""The noise of frame times, as a whitening transformation: it leaves independent unit errors.

    time = steady time × (1 + level of the run + drift within it + jitter)

This is a random-intercept model with autoregressive errors, and its rows are of two sorts. Between
runs, each run gives its mean, whose error is how far runs differ. Within a run, each block gives
its innovation: what is left of it once the blocks before it are known. Slow drift predicts itself,
so it is the quick changes in the counts that decide the costs.
"""

from functools import cached_property

import msgspec
import numpy as np

from framecost.regression import Flags, Floats, Indices
from framecost.regression.autoregression import LagBands, innovations

MIN_SCALE = 1e-7
"""The least relative noise that is believed, so that exact data divides by no zero."""
_COLUMNS_AT_ONCE = 16
"""So few stay in the processor's cache through all the steps of the transformation."""
_ALL = slice(None)
_LONGEST_GAP = 12
"""After more missing blocks than this, a block's past no longer predicts it."""


class Observations(msgspec.Struct, frozen=True, dict=True):
    """The times of blocks, in time order, run after run."""

    ms: Floats
    weight: Floats
    run: Indices
    """Rises by one with each new run."""
    after_gap: Flags

    @cached_property
    def linked(self) -> Flags:
        """The blocks that have one before them in their run."""
        return np.diff(self.run, prepend=-1) == 0

    @cached_property
    def starts(self) -> Indices:
        """The first block of each run."""
        return np.flatnonzero(~self.linked)

    @cached_property
    def is_coarse(self) -> bool:
        """Whether the clock is so coarse that many neighbours tie: its ticks are no outliers."""
        return bool(np.count_nonzero(np.diff(self.ms) == 0) > 0.3 * len(self.ms))

    def only(self, kept: Flags) -> "Observations":
        """Some of the blocks."""
        at = np.flatnonzero(kept)
        run = np.cumsum(np.diff(self.run[at], prepend=-1) > 0) - 1
        after_gap = np.diff(np.cumsum(self.after_gap)[at], prepend=0) > 0
        after_gap |= np.diff(at, prepend=0) > _LONGEST_GAP
        return Observations(self.ms[at], self.weight[at], run, after_gap)

    def cut(self, width: int) -> Indices:
        """The first block of each piece of a run, for pieces of about so many blocks."""
        lengths = np.diff(self.starts, append=len(self.ms))[self.run]
        place = np.arange(len(self.ms)) - self.starts[self.run]
        piece = place * np.maximum(lengths // width, 1) // lengths
        return np.flatnonzero(~self.linked | (np.diff(piece, prepend=0) > 0))

    def shares(self, weight: Floats) -> Floats:
        """Each block's weight as a share of its run's."""
        return weight / np.add.reduceat(weight, self.starts)[self.run]


class Noise(msgspec.Struct, frozen=True):
    """The whitening of n blocks in r runs. Its n + r rows are the innovations, then the means."""

    observed: Observations
    bands: LagBands
    ar_coefs: Floats
    drifts: bool
    """Whether the residuals of a plain fit were autocorrelated."""
    expected_ms: Floats
    """What each block is divided by, since errors are relative."""
    level_shares: Floats
    """Each block's share in the mean of its run."""
    inv_scale: Floats
    """For each row. A run's first block has no innovation, and gets 0."""
    robust_weights: Floats
    """For each row: Student-t weights for blocks, and min(1, 9/z²) for runs."""
    t_dof: float = 30.0
    """The degrees of freedom of the t distribution."""

    @property
    def root_weights(self) -> Floats:
        """What each row is multiplied by."""
        return self.inv_scale * np.sqrt(self.robust_weights)

    def split(self, columns: Floats, rows: Indices | slice = _ALL) -> tuple[Floats, Floats]:
        """Relative to the expected time: these blocks less their runs' means, and those means."""
        relative, starts = columns[rows] / self.expected_ms[rows, None], self.observed.starts
        shares = self.level_shares / self.expected_ms
        if len(starts) == 1:
            means = (shares @ columns)[None]
            return relative - means, means
        means = np.add.reduceat(columns * shares[:, None], starts)
        relative -= means[self.observed.run[rows]]
        return relative, means

    def within(self, resid_ms: Floats) -> Floats:
        """One column of residuals, relative and less its runs' means."""
        return self.split(resid_ms[:, None])[0][:, 0]

    def transform(self, columns: Floats) -> Floats:
        """The innovations and the means, not yet weighted."""
        blocks = len(columns)
        rows = np.empty((blocks + len(self.observed.starts), columns.shape[1]))
        for first in range(0, columns.shape[1], _COLUMNS_AT_ONCE):
            some = slice(first, first + _COLUMNS_AT_ONCE)
            within, rows[blocks:, some] = self.split(columns[:, some])
            rows[:blocks, some] = innovations(self.bands, self.ar_coefs, within)
        return rows

    def __call__(self, columns: Floats) -> Floats:
        """Whiten these columns."""
        return self.transform(columns) * self.root_weights[:, None]
