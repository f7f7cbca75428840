"""How far runs of one build differ: expected at first, and measured as runs come in.

a run's times = the build's × (1 + level of the run) + each cost's own wobble + error of the fit
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from framecost.gate.readings import UNKNOWN, Reading
from framecost.regression import Floats
from framecost.regression.robust import median

_PRIOR_RUNS = 4
"""The expected noise counts as this many runs' worth of evidence."""
_FULL_RUN = 2000
"""Frames. A shorter run sees too little of the machine's moods to average over them."""
_WOBBLE = 0.02
"""The share by which one kind's cost moves against the others' between runs: caches, layout."""
_LEAST_NIGHTS = 5


@dataclass(frozen=True, slots=True)
class Noise:
    """What is known of a channel's run-to-run variation."""

    least: float
    """The standard deviation of the level that is expected of even a calm run."""
    squares: float = 0.0
    """The measured differences of level, squared, in units of the expected ones."""
    freedom: float = 0.0
    wobble_ms: Floats | float = 0.0
    """Each group's measured wobble."""

    def expected(self, reading: Reading) -> float:
        """The standard deviation of one run's level, before any runs are set side by side."""
        brevity = min(max(_FULL_RUN / (reading.frames or _FULL_RUN), 1) ** 0.25, 2.5)
        return float(np.hypot(self.least * brevity, reading.drift))

    def level(self, reading: Reading) -> float:
        """The standard error of a reading's level, as a share."""
        scale = (_PRIOR_RUNS + self.squares) / (_PRIOR_RUNS + self.freedom)
        return self.expected(reading) * float(np.sqrt(scale / len(reading.levels)))

    def covariance(self, reading: Reading, usual_ms: Floats) -> Floats:
        """Of a reading about its build's true times, which are near `usual_ms`."""
        frame_ms = abs(usual_ms.sum())
        wobble = np.maximum(_WOBBLE * np.minimum(np.abs(usual_ms[:-1]), frame_ms), self.wobble_ms)
        # What the wobble does to the whole frame is in the level already.
        moves = np.vstack([np.diag(wobble), -wobble]) / np.sqrt(len(reading.levels))
        root = np.column_stack([reading.root, moves, self.level(reading) * usual_ms])
        return root @ root.T + np.eye(len(usual_ms)) * (1e-4 * frame_ms) ** 2

    def with_repeats(self, readings: Sequence[Reading]) -> "Noise":
        """With the evidence of readings that are all of one build."""
        squares = sum(r.levels @ r.levels / self.expected(r) ** 2 for r in readings)
        freedom = sum(len(r.levels) - 1 for r in readings)
        whole = [r for r in readings if is_known(r)]
        if len(whole) > 1:
            levels = np.log([r.ms.sum() for r in whole])
            weights = np.array([len(r.levels) / self.expected(r) ** 2 for r in whole])
            squares += weights @ (levels - np.average(levels, weights=weights)) ** 2
            freedom += len(whole) - 1
        return Noise(
            self.least, self.squares + float(squares), self.freedom + freedom, self.wobble_ms
        )


def is_known(reading: Reading) -> bool:
    """Whether the reading tells the whole time at the reference load."""
    return bool(0 < reading.ms.sum() > np.linalg.norm(reading.root.sum(axis=0)))


def usual_ms(readings: Sequence[Reading]) -> Floats:
    """Times that are typical of the readings, leaving out what each cannot tell."""
    errors = np.array([np.linalg.norm(r.root, axis=1) / r.played_ms for r in readings])
    weights = 1 / (1 + (errors / 0.3) ** 2)
    return np.average([r.ms for r in readings], axis=0, weights=weights)


def jump_variance(jumps: Floats) -> float:
    """The variance of differences between neighbours, of which a few may be real changes."""
    squares = jumps**2
    return float(np.minimum(squares, 16 * median(squares)).mean()) * 1.03


def from_nights(readings: Sequence[Reading], least: float) -> Noise:
    """The noise that a series of nights shows from each to the next."""
    prior = Noise(least)
    nights = [reading for reading in readings if is_known(reading)]
    if len(nights) < _LEAST_NIGHTS:
        return prior
    frames = np.array([night.ms.sum() for night in nights])
    expected = np.array([prior.level(night) for night in nights])
    jumps = np.diff(np.log(frames)) / np.hypot(expected[1:], expected[:-1])
    freedom = 0.6 * len(jumps)
    parts = np.array([night.ms[:-1] for night in nights]) * (median(frames) / frames)[:, None]
    errors = np.array([np.linalg.norm(night.root[:-1], axis=1) for night in nights])
    wobble = np.zeros(parts.shape[1])
    for at, (ms, error) in enumerate(zip(parts.T, errors.T, strict=True)):
        told = error < 0.1 * UNKNOWN * frames
        if told.sum() >= _LEAST_NIGHTS:
            beyond = jump_variance(np.diff(ms[told])) / 2 - np.mean(error[told] ** 2)
            wobble[at] = np.sqrt(max(beyond, 0) * freedom / (freedom + _PRIOR_RUNS))
    return Noise(least, freedom * jump_variance(jumps), freedom, wobble)


def combined(readings: Sequence[Reading], noise: Noise, usual: Floats) -> tuple[Floats, Floats]:
    """The times of the build behind the readings, and their covariance."""
    covariances = np.array([noise.covariance(reading, usual) for reading in readings])
    if len(readings) == 1:
        return readings[0].ms, covariances[0]
    weights = np.linalg.inv(covariances)
    covariance = np.linalg.inv(weights.sum(axis=0))
    pulls = np.einsum("tij,tj->i", weights, [reading.ms - usual for reading in readings])
    return usual + covariance @ pulls, covariance
