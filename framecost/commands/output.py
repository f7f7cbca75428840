"""How a command answers: the standard streams, JSON, and the exit code."""

import errno
import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from enum import IntEnum
from typing import Any


class Exit(IntEnum):
    """The exit codes that scripts depend on."""

    DONE = 0
    FAILED = 1
    BAD_INPUT = 2
    CANNOT_TELL = 3
    INTERNAL_ERROR = 4
    INTERRUPTED = 130


class _Stream(io.FileIO):
    """Notes a failed write and goes on. Click and rich would exit 1 on a broken pipe."""

    error: OSError | None = None

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            self.error = error
            return len(data)


def guard_streams() -> Callable[[], None]:
    """Keep a closed, full or abandoned standard stream from stopping the command.

    Text for a pipe or a file is UTF-8, unless PYTHONIOENCODING names another encoding.
    Returns a function to call at the end, which raises if wanted output could not be written.
    """
    # Opened in this order, each takes a closed stream's number, which no output file may get.
    for name, mode in (("stdin", os.O_RDONLY), ("stdout", os.O_WRONLY), ("stderr", os.O_WRONLY)):
        if getattr(sys, name) is None:
            null = io.FileIO(os.open(os.devnull, mode), "w" if mode else "r", closefd=False)
            setattr(sys, name, io.TextIOWrapper(null))
    raw = {}
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        stream.reconfigure(errors="replace")
        if not stream.isatty():
            raw[name] = _Stream(stream.fileno(), "w", closefd=False)
            buffer = io.BufferedWriter(raw[name])
            # On Windows, Python would pick a code page, which lacks most letters of the world.
            encoding = stream.encoding if os.environ.get("PYTHONIOENCODING") else "utf-8"
            setattr(sys, name, io.TextIOWrapper(buffer, encoding, "replace", line_buffering=True))

    def finish() -> None:
        sys.stdout.flush()
        error = raw["stdout"].error if "stdout" in raw else None
        # A reader who leaves early, as `head` does, changes no verdict. Windows says EINVAL.
        if error and error.errno not in (errno.EPIPE, errno.EINVAL):
            raise OSError(error.errno, error.strerror, "standard output")

    return finish


def print_message(level: str, message: str) -> None:
    """Print an error or a warning on standard error, if that can be written."""
    from framecost.errors import printable, valid_text

    shown = "\n".join(map(printable, valid_text(message).split("\n")))
    with suppress(OSError):
        print(f"{level}: {shown}", file=sys.stderr)


def print_json(document: object) -> None:
    """Print one document, in UTF-8 whatever the console's encoding."""
    import msgspec

    sys.stdout.buffer.write(msgspec.json.encode(document) + b"\n")
