"""Tells a kind that was added to the game, or removed, from one that a night's play missed."""

import msgspec
import numpy as np
from numpy.typing import NDArray

from framecost.gate.reference import Side, kind_in

_ALPHA = 0.02
"""The probability of taking a kind that plays miss at random for one that was removed."""


class Presence(msgspec.Struct, frozen=True):
    """One kind, night by night."""

    seen: NDArray[np.bool_]
    """The run had some."""
    exists: NDArray[np.bool_]
    """The build has the kind, though the run may have missed it."""


def find_presence(models: Side, name: str) -> Presence:
    """A spell without the kind is real if it is too long for how often other nights miss it.

    With the share q of other nights missed between the kind's first and last, a spell of r nights
    comes about by chance with probability qʳ.
    """
    seen = np.array([bool(kind_in(model, name).max) for model in models])
    exists, nights = np.full(len(seen), seen.any()), np.flatnonzero(seen)
    spells = np.flatnonzero(np.diff(np.r_[True, seen, True])).reshape(-1, 2).tolist()
    for start, end in spells if seen.any() else ():
        inside = (end - start) * (start > 0 and end < len(seen))
        others = nights[-1] - nights[0] + 1 - inside
        if (1 - len(nights) / others) ** (end - start) < _ALPHA / len(spells) ** 2:
            exists[start:end] = False
    return Presence(seen, exists)
