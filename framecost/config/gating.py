"""Options that say when a build counts as slower."""

from typing import Annotated

import msgspec


class Gating(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The gate's thresholds, and the history that gives its base."""

    min_percent: Annotated[float, msgspec.Meta(ge=0, le=1000)] = 2.0
    """The least rise that fails, in percent of the frame."""
    detect_percent: Annotated[float, msgspec.Meta(gt=0, le=1000)] = 10.0
    """A pass rules out a frame that is this much slower."""
    noise_percent: Annotated[float, msgspec.Meta(ge=0.01, le=100)] = 2.2
    """How far whole runs of one build differ, beyond what the drift within them shows."""
    history: str | None = None
