"""Options that say what a frame may cost, and for which scenes."""

import re
from math import isfinite
from typing import NamedTuple

import msgspec

from framecost import names
from framecost.errors import FramecostError
from framecost.units import BYTES_IN

MAX_SCENES = 100
MAX_OWNERS = 50

_NUMBER = r"(\d+\.?\d*|\.\d+|\d+,\d\d?)"


def _parse_number(text: str | float, pattern: str, example: str) -> float:
    found = re.fullmatch(pattern, str(text).strip(), re.IGNORECASE)
    if not found:
        raise FramecostError(f"'{text}' should be written as in {example}.")
    return float(found[1].replace(",", "."))


MemoryLimits = str | float | dict[str, str | float]
"""By memory column; one size holds on every column."""


def _parse_limits(limits: MemoryLimits) -> dict[str, float]:
    """In bytes, with an empty name for every column."""
    found = {}
    for name, text in (limits if isinstance(limits, dict) else {"": limits}).items():
        number = _parse_number(text, rf"{_NUMBER}\s*([kmg]i?)?b", "512 MB or 3.5 GB")
        if not number:
            raise FramecostError("a limit on memory must be above 0.")
        found[name] = number * BYTES_IN[re.sub("[^KMGB]", "", str(text).upper())]
    return found


class Amount(NamedTuple):
    """A number, or a percentage of some whole."""

    value: float
    is_share: bool

    def of(self, whole: float) -> float:
        """The number, given the whole."""
        return self.value * whole / 100 if self.is_share else self.value


def _parse_amount(text: str | float, unit: str, example: str) -> Amount:
    return Amount(_parse_number(text, rf"{_NUMBER}\s*({unit}|%)?", example), "%" in str(text))


def as_names(given: str | list[str]) -> list[str]:
    """One name or several, as a list."""
    return [given] if isinstance(given, str) else given


Allowances = str | float | dict[str, str | float]
"""By thread; one number holds on every thread."""


class Owner(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A team, with what it answers for and the time that this may take."""

    kinds: str | list[str] = []
    """Names, or globs of them, as are the timers."""
    timers: str | list[str] = []
    groups: dict[str, str | list[str]] = {}
    """Assets, by their values in columns of the catalogue. One that has any of them is owned."""
    overhead: bool = False
    allowance: Allowances = {}
    platform_allowance: dict[str, Allowances] = {}

    def allowances(self, platform: str) -> dict[str, Amount]:
        """In ms or as a share of the budget. By thread, with an empty name for every thread."""
        own = names.same(platform, self.platform_allowance)
        given = self.allowance if own is None else self.platform_allowance[own]
        each = given if isinstance(given, dict) else {"": given}
        return {name: _parse_amount(text, "ms", "2.5 ms or 20%") for name, text in each.items()}


def _check_owner(name: str, owner: Owner) -> None:
    if not (owner.kinds or owner.timers or owner.groups or owner.overhead):
        raise FramecostError(f"'{name}' owns nothing. Give it kinds, timers, groups or overhead.")
    amounts = [a for at in ("", *owner.platform_allowance) for a in owner.allowances(at).values()]
    if not amounts:
        raise FramecostError(f"'{name}' has no allowance. Give one, as in 2.5 ms or 20%.")
    if any(amount.is_share and amount.value > 100 for amount in amounts):
        raise FramecostError(f"the allowance of '{name}' is over 100% of the budget.")


class Budgeting(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The target, the scenes that must meet it, and who may spend what."""

    fps: float | None = None
    ms: float | None = None
    platform_fps: dict[str, float] = {}
    memory: MemoryLimits = {}
    platform_memory: dict[str, MemoryLimits] = {}
    reserve: str = "0"
    percentile: str = "95"
    scene: str | None = None
    scenes: dict[str, dict[str, str]] = {}
    platform_scenes: dict[str, dict[str, dict[str, str]]] = {}
    """By platform, counts to lay over those of the scene of the same name."""
    owners: dict[str, Owner] = {}
    floors: dict[str, str] = {}
    priorities: dict[str, float] = {}
    earlier: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for value in (self.fps, self.ms, *self.platform_fps.values()):
            if value is not None and not 0.001 <= value <= 1_000_000:
                raise FramecostError(f"a target lies between 0.001 and 1,000,000, not {value:g}.")
        scenes = set(self.scenes).union(*self.platform_scenes.values())
        if len(scenes) > MAX_SCENES or len(self.owners) > MAX_OWNERS:
            raise FramecostError(f"give at most {MAX_SCENES} scenes and {MAX_OWNERS} owners.")
        # Read once now, so that a mistake is reported with its key and before any work.
        _ = self.reserve_ms(1), self.judged_at, self.least_counts
        if not all(map(isfinite, self.priorities.values())):
            raise FramecostError("a priority is a number, such as 1 or -1.")
        for name, owner in self.owners.items():
            _check_owner(name, owner)
        for limits in (self.memory, *self.platform_memory.values()):
            _parse_limits(limits)

    def memory_bytes(self, platform: str) -> dict[str, float]:
        """A platform's limits on memory by column, with an empty name for every column."""
        own = names.same(platform, self.platform_memory)
        return _parse_limits(self.memory if own is None else self.platform_memory[own])

    def reserve_ms(self, frame_ms: float) -> float:
        """What is kept back of a frame of this length."""
        return _parse_amount(self.reserve, "ms", "1.5 (ms) or 10%").of(frame_ms)

    @property
    def least_counts(self) -> dict[str, Amount]:
        """The floors: what no cut may go below, as a count or a share of the scene's."""
        return {name: _parse_amount(text, "", "200 or 50%") for name, text in self.floors.items()}

    @property
    def judged_at(self) -> float | None:
        """The percentile, or None for the mean steady frame."""
        if self.percentile.strip().casefold() == "mean":
            return None
        value = _parse_number(self.percentile, rf"p?{_NUMBER}\s*(%|th)?", "95, 99.9 or mean")
        if not 50 <= value < 100:
            raise FramecostError(
                "it is the share of frames that must fit, from 50 to under 100: write 95 to let "
                "one frame in 20 miss."
            )
        return value
