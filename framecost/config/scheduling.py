"""Options that say how an experiment is laid out."""

from typing import Annotated

import msgspec


class Scheduling(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The counts to cover, how long to record, and how to divide that time."""

    ranges: dict[str, str] = {}
    seconds: Annotated[float, msgspec.Meta(gt=0, le=86_400)] = 120.0
    frame_ms: Annotated[float, msgspec.Meta(ge=0.01, le=60_000)] | None = None
    settle: Annotated[int, msgspec.Meta(ge=1, le=1_000_000)] = 10
    mixes: Annotated[int, msgspec.Meta(ge=2, le=100)] | None = None
    instances: Annotated[int, msgspec.Meta(ge=1, le=1_000_000)] | None = None
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0
