"""What a measured frame time says of the frame's work, when there is a cap."""

import numpy as np

from framecost.model.records import Cap
from framecost.regression import Floats

_DISPLAY_HZ = np.array([20, 24, 25, 30, 40, 45, 50, 60, 72, 75, 80, 90, 120, 144, 165, 240, 360])
MOST_JITTER = 0.08
"""A frame that is longer than the cap by this share missed it, however unsteady the limiter."""
_CLOCK_ERROR = 0.005
"""A cap is measured no better than this: frames that keep to 59.94 Hz meet a 60 fps budget."""


def is_display_rate(ms: float, tolerance: float = 0.003) -> bool:
    """Whether a frame time is within this share of a rate that games are often locked to."""
    return bool((np.abs(ms * _DISPLAY_HZ / 1000 - 1) < tolerance).any())


def bound_work(frames_ms: Floats, cap: Cap | None, jitter: float = 0.0) -> tuple[Floats, Floats]:
    """The least and the most work that each frame can have had.

    A frame waited if it is no longer than the cap by the share `jitter`. Under stepped vsync every
    frame waited, for less than one refresh.
    """
    if cap is None:
        return frames_ms, frames_ms
    if cap.stepped:
        steps = np.maximum(np.round(frames_ms / cap.ms), 1)
        return (steps - 1) * cap.ms * (1 + _CLOCK_ERROR), steps * cap.ms * (1 - _CLOCK_ERROR)
    cap_ms = np.full(len(frames_ms), cap.ms)
    for other_ms in cap.others_ms:
        cap_ms[np.abs(frames_ms / other_ms - 1) < MOST_JITTER] = other_ms
    waited = frames_ms <= cap_ms * (1 + max(jitter, _CLOCK_ERROR))
    most = np.minimum(frames_ms, cap_ms * (1 - _CLOCK_ERROR))
    return np.where(waited, 0, frames_ms), np.where(waited, most, frames_ms)
