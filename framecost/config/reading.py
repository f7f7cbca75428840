"""Options that say what to take from a capture."""

from typing import Literal

import msgspec


class Reading(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Which columns and rows of a file make the capture."""

    time: tuple[str, ...] = ()
    count: tuple[str, ...] = ()
    unit: Literal["ms", "us", "ns", "s", "fps"] | None = None
    weight: str | None = None
    from_path: str | None = None
    where: dict[str, str] = {}
    by: str | None = None
    between: tuple[str, str] | None = None
