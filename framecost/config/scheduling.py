"""Options that say how an experiment is laid out."""

import msgspec


class Scheduling(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Options that say how an experiment is laid out."""
