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

    @property
    def pools(self) -> bool:
        """Whether the costs of many assets may lean on each other."""
        return (
            self.method == "auto" and not self.min_norm and bool(self.catalogue or not self.assets)
        )

    @property
    def catalogue(self) -> str | None:
        """The file that `assets` names, unless that is `none`."""
        return None if (self.assets or "none").casefold() == "none" else self.assets
