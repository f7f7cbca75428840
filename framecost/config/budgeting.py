"""Options that say what a frame may cost, and for which scenes."""

import msgspec


class Budgeting(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Options that say what a frame may cost, and for which scenes."""
