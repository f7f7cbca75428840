"""How a command answers: JSON on standard output, and the exit code."""

import sys
from enum import IntEnum

import msgspec


class Exit(IntEnum):
    """The exit codes that scripts depend on."""

    DONE = 0
    FAILED = 1
    BAD_INPUT = 2
    CANNOT_TELL = 3


def print_json(document: object) -> None:
    """Print one document, in UTF-8 whatever the console's encoding."""
    sys.stdout.buffer.write(msgspec.json.encode(document) + b"\n")
    sys.stdout.buffer.flush()
