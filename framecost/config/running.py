"""Options that say where the work runs and where its results go."""

from typing import Annotated

import msgspec


class Running(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Where outputs go, and where and how many captures are read at once."""

    output: str | None = None
    json: bool = False
    jobs: Annotated[int, msgspec.Meta(ge=1)] | None = None
    scheduler: str | None = None
    skip_bad: bool = False
