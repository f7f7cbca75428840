"""Findings: the warnings and notes that come with a result."""

import msgspec


class Finding(msgspec.Struct, frozen=True, omit_defaults=True):
    """A warning or a fact that changes how a result should be read."""

    code: str
    """A stable identifier that scripts can test, such as `capped`."""
    message: str
    """What was found, with its figure and its remedy."""
    names: tuple[str, ...] = ()
    """The kinds, columns or files concerned."""
    channel: str | None = None
