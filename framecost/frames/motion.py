"""How the counts move: some step now and then, others churn on most frames."""

from functools import cached_property

import msgspec
import numpy as np

from framecost.regression import Floats, Indices

_MOST_STEP_SHARE = 0.2
_WAVE = 20
"""Times a count's mean change on a frame. Such a spawn is left out as a hitch, if it costs."""


class Motion(msgspec.Struct, frozen=True, dict=True):
    """The counts that vary, and where they do."""

    varying: dict[str, Floats]
    churning: dict[str, Floats]
    steps: Indices
    """The rows on which a count that does not churn changes."""
    changed: Indices
    """The rows on which any count changes."""

    @classmethod
    def churn(cls, counts: dict[str, Floats]) -> "Motion":
        """These counts, taken to change on every frame."""
        return cls(counts, counts, np.arange(0), np.arange(0))

    @cached_property
    def waves(self) -> dict[str, Indices]:
        """For each churning count that has them, the rare rows on which it leaps up."""
        ups = {k: at[n[at] > n[at - 1]] for k, at in self.leaps.items() for n in [self.churning[k]]}
        return {name: rows for name, rows in ups.items() if len(rows)}

    @cached_property
    def leaps(self) -> dict[str, Indices]:
        """For each churning count, the rare rows on which it leaps either way."""
        moves = ((name, np.abs(np.diff(n))) for name, n in self.churning.items())
        return {name: np.flatnonzero(d > _WAVE * d.mean()) + 1 for name, d in moves}


def classify_motion(varying: dict[str, Floats], frames: int, *, per_frame: bool) -> Motion:
    """The calmest counts step, as long as they leave most frames without a change."""
    changes = {name: n[1:] != n[:-1] for name, n in varying.items()}
    stepped = np.zeros(frames - 1, bool)
    changed = stepped.copy()
    churning = {}
    for name in sorted(changes, key=lambda name: np.count_nonzero(changes[name])):
        changed |= changes[name]
        if per_frame and np.count_nonzero(changed) > _MOST_STEP_SHARE * frames:
            churning[name] = varying[name]
        else:
            stepped |= changes[name]
    return Motion(varying, churning, np.flatnonzero(stepped) + 1, np.flatnonzero(changed) + 1)
