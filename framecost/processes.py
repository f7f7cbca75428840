"""Calls functions in child processes, which are kept for the next call.

Unlike `multiprocessing`, this neither runs the caller's main script again nor imports from the
working folder. A child imports only what its calls need, and ends when its input is closed.
"""

import atexit
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from framecost.errors import FramecostError

MAX_MEMORY_BYTES = 4_000_000_000
"""For each child: room for the largest table within the limits. Only Linux enforces it."""

_Result = TypeVar("_Result")
_idle: list["subprocess.Popen[bytes]"] = []


def call(function: Callable[..., _Result], *arguments: object) -> _Result:
    """`function(*arguments)`, run in a child that no other thread is using.

    A failure ends the child, which it may have left large. A `FramecostError` is raised again
    here, and any other as `ChildProcessError`.
    """
    child = _get_child()
    assert child.stdin and child.stdout
    try:
        pickle.dump((function, arguments), child.stdin)
        child.stdin.flush()
        result: _Result | FramecostError = pickle.load(child.stdout)
    except (OSError, EOFError, pickle.UnpicklingError) as error:
        _stop(child)
        raise ChildProcessError from error
    if isinstance(result, FramecostError):
        _stop(child)
        raise result
    _idle.append(child)
    return result


def _get_child() -> "subprocess.Popen[bytes]":
    """An idle child, or a new one. Ctrl-C in a notebook may have ended those that were idle."""
    with suppress(IndexError):
        while (child := _idle.pop()).poll() is not None:
            _stop(child)
        return child
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # Each thread's stack and heap count towards the cap.
        env={"OPENBLAS_NUM_THREADS": "1"}
        | dict(os.environ, PYTHONPATH=os.pathsep.join(sys.path), POLARS_MAX_THREADS="2"),
    )


def _stop(child: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), child:
        child.kill()


def stop_idle() -> None:
    """End the children that no call is using, which frees their memory."""
    with suppress(IndexError):
        while True:
            _stop(_idle.pop())


atexit.register(stop_idle)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)


def serve() -> None:
    """The child's loop."""
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # A lower cap is set already.
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    while True:
        function, arguments = pickle.load(sys.stdin.buffer)
        try:
            result = function(*arguments)
        except FramecostError as error:
            result = error
        pickle.dump(result, sys.stdout.buffer)
        sys.stdout.buffer.flush()
