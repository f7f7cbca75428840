"""Options that say how to fit."""

from typing import Literal

import msgspec


class Fitting(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The method, the constraints on the costs, and the labels to store."""

    method: Literal["auto", "ols"] = "auto"
    assets: str | None = None
    shape: dict[str, str] = {}
    pin: dict[str, float] = {}
    equal: tuple[tuple[str, ...], ...] = ()
    part_of: dict[str, str] = {}
    interaction: tuple[tuple[str, ...], ...] = ()
    no_interaction: tuple[tuple[str, ...], ...] = ()
    non_negative: bool = False
    min_norm: bool = False
    label: dict[str, str] = {}
