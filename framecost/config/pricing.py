"""Options that say what one asset may cost."""

import re

import msgspec

from framecost.errors import FramecostError

SCENE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".parquet")
"""A scene whose name ends so is a file of kinds and counts."""
_MS_IN = {"m": 1.0, "u": 1e-3, "µ": 1e-3, "μ": 1e-3, "n": 1e-6}


class Limiting(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The limits of `price`."""

    limit: str | float | dict[str, str | float] = {}
    """By asset, group or glob; one time holds for every asset."""

    def __post_init__(self) -> None:
        _ = self.limits_ms

    @property
    def limits_ms(self) -> dict[str, float]:
        """The same in ms, with `*` for every asset."""
        given = self.limit if isinstance(self.limit, dict) else {"*": self.limit}
        return {name: _parse_time(str(text)) for name, text in given.items()}


def _parse_time(text: str) -> float:
    pattern = r"((?:\d+\.?\d*|\.\d+|0,\d+|\d+,\d\d?)(?:e-?\d\d?)?)\s*(?:([muµμn])s)?"
    if not (found := re.fullmatch(pattern, text.strip().lower())):
        raise FramecostError(f"'{text}' should be written as in 0.05 (ms) or 50us.")
    return float(found[1].replace(",", ".")) * _MS_IN[found[2] or "m"]
