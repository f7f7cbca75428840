"""Options that say when a build counts as slower."""

import msgspec


class Gating(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Options that say when a build counts as slower."""
