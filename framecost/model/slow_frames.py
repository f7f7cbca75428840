"""Frames that are slow at no fixed interval, and whose rate or size grows with a count."""

import msgspec

from framecost.model.results import Counts, Results
from framecost.model.tail import Tail
from framecost.regression import Floats


class SlowSort(msgspec.Struct, frozen=True):
    """One sort of them, such as the frames on which a boss attacks."""

    scene: dict[str, float]
    """The mean counts on such frames. Of pooled assets, only those in `kinds`."""
    rate: Results
    """Their share of a scene's frames."""
    size: Results
    """The ms that one takes beyond the other frames."""
    tail: Tail
    """How their excesses lie about that."""
    unbilled: float
    """The share of their time that the steady costs do not hold."""

    @property
    def kinds(self) -> tuple[str, ...]:
        """Those that they grow with."""
        return tuple({k: None for term in self.rate.terms + self.size.terms for k in term.kinds})

    def evaluate(self, counts: Counts) -> tuple[Floats, Floats]:
        """The rate and the size in some scenes."""
        return self.rate.contrast(counts).values, self.size.contrast(counts).values


class SlowFrames(msgspec.Struct, frozen=True):
    """All of a channel's frames that lie far above their steady and periodic work."""

    other_ms: float = 0.0
    """What those that follow no count add to the mean frame. They stay in the channel's tails."""
    sorts: list[SlowSort] = []
