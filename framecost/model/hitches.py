"""Hitches that have one cause."""

import msgspec
from msgspec.structs import replace

from framecost.frames.hitches import mask_numbers
from framecost.model.periodic import Period


class HitchFrame(msgspec.Struct, frozen=True):
    """Where one hitch was, and what it took beyond its neighbours."""

    capture: str
    frame: int
    ms: float


class HitchCause(msgspec.Struct, frozen=True, kw_only=True):
    """What some hitches share. With no timer, event, kind or period, their cause is unknown."""

    timer: str | None = None
    event: str | None = None
    """With `#` for its numbers, where they differ."""
    kinds: list[str] = []
    change: str | None = None
    """What the kinds did: `spawned`, `freed`, `appeared` or `first appeared`. None for periodic
    work and slow frames that grow with their counts."""
    period: Period | None = None
    periodic: bool = False
    """Whether it was found as periodic work, whose time the breakdown counts under `periodic`."""
    count: int
    rate: float
    """For each gameplay frame."""
    ms: float
    """The mean time that one takes beyond its neighbours."""
    frames: list[HitchFrame]
    """The largest, from the worst down."""
    seen_in: list[str] = []
    """For an unknown cause, the timers that spiked, but no more often than stalls would explain."""
    untimed: int = 0
    """For an unknown cause, on how many of the hitches a capture's timers were not read."""

    @property
    def mean_ms(self) -> float:
        """What the cause adds to the mean frame."""
        return self.rate * self.ms

    def join(self, other: "HitchCause") -> "HitchCause":
        """This cause, with the hitches of another whose rate is of the same frames."""
        rate = self.rate + other.rate
        frames = sorted([*self.frames, *other.frames], key=lambda frame: -frame.ms)
        return replace(
            self,
            count=self.count + other.count,
            rate=rate,
            ms=(self.mean_ms + other.mean_ms) / rate,
            frames=frames[: max(len(self.frames), len(other.frames))],
        )

    def matches(self, other: "HitchCause") -> bool:
        """Whether another run's cause is this one, by the most telling thing that either has."""
        if self.event or other.event:
            return mask_numbers(self.event or "") == mask_numbers(other.event or "")
        if self.change or other.change:
            both_first = self.change == other.change == "first appeared"
            return both_first or bool(
                self.change and other.change and set(self.kinds) & set(other.kinds)
            )
        if self.period and other.period:
            same = self.period.matches(other.period.frames, other.period.interval_ms)
            return same or bool(self.timer and self.timer == other.timer)
        period = self.period or other.period
        if not period and self.kinds != other.kinds:
            return bool(set(self.kinds) & set(other.kinds))
        return self.timer == other.timer and not (period and (period.in_steady or not self.timer))
