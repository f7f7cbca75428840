"""The `framecost` command: the one place where errors become messages and exit codes.

Nothing slow is imported here, so that `main` already handles Ctrl-C and errors during start-up.
"""

import gc
import os
import signal
import sys
import warnings
from contextlib import suppress

from framecost.commands.output import Exit, guard_streams, print_message


def main() -> None:
    """Run the command line."""
    interrupts = _watch_interrupts()
    try:
        _set_native_exit_code(Exit.INTERNAL_ERROR)
        # The matrices are small: starting and waking BLAS threads costs more than they save.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # Importing makes many objects and no garbage: collecting would take a sixth of the time.
        gc.set_threshold(200_000)
        _keep_freed_memory()
        finish_output = guard_streams()
        warnings.showwarning = lambda message, *_, **__: print_message("warning", str(message))
        from framecost.commands.app import parse

        code = parse(sys.argv[1:])()
        finish_output()
    except BaseException as error:  # A panic in a native library is not an Exception.
        # An import that Ctrl-C cuts short may fail with another error.
        code = Exit.INTERRUPTED if interrupts else _explain(error)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()
    _set_native_exit_code(code)
    sys.exit(code)


def _set_native_exit_code(code: int) -> None:
    """Make C's `exit` give this code, whatever it is called with. The last one set holds.

    OpenBLAS calls exit(1) when it runs out of memory, which would read as a verdict. The handler
    is C's own `_exit`, so it needs neither Python nor memory. Windows has no such handlers.
    """
    if os.name == "posix":
        with suppress(ImportError, OSError, AttributeError):
            import ctypes

            libc = ctypes.CDLL(None)
            libc["__cxa_atexit"](libc["_exit"], ctypes.c_void_p(code), None)


def _keep_freed_memory() -> None:
    """Have glibc reuse the memory of freed arrays, where it would ask the kernel for new pages.

    Faulting those in takes a tenth of a fit's time. Other C libraries have no such settings.
    """
    trim_threshold, top_pad, mmap_threshold = -1, -2, -3  # As malloc.h numbers them.
    if sys.platform == "linux":
        with suppress(ImportError, OSError, AttributeError):
            import ctypes

            mallopt = ctypes.CDLL(None).mallopt
            mallopt(trim_threshold, 32_000_000)
            mallopt(top_pad, 8_000_000)
            mallopt(mmap_threshold, 16_000_000)


def _watch_interrupts() -> list[int]:
    """Returns a list that is no longer empty once Ctrl-C has been pressed."""
    interrupts = []

    def interrupt(number: int, _: object) -> None:
        interrupts.append(number)
        # In a finalizer, Python would print the exception and carry on.
        sys.unraisablehook = lambda _: os._exit(Exit.INTERRUPTED)
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    return interrupts


def _explain(error: BaseException) -> int:
    """Print the error, and return its exit code: never 1, which would read as a verdict."""
    from framecost.errors import FramecostError

    if isinstance(error, KeyboardInterrupt):
        return Exit.INTERRUPTED
    if isinstance(error, FramecostError):
        message = str(error)
    elif isinstance(error, MemoryError):
        message = "out of memory. Read fewer captures at once with --jobs 1."
    elif isinstance(error, OSError) and error.strerror:
        message = f"{error.filename}: " * bool(error.filename) + f"{error.strerror}."
    else:
        with suppress(Exception):
            print_message("internal error", _bug_report(error))
        return Exit.INTERNAL_ERROR
    print_message("error", message)
    return Exit.BAD_INPUT


def _bug_report(error: BaseException) -> str:
    """The error and framecost's last lines that led to it, without the user's folders."""
    from pathlib import Path
    from traceback import extract_tb

    from framecost import __version__

    package = Path(__file__).parents[1]
    places = [
        f"{Path(frame.filename).relative_to(package).as_posix()}:{frame.lineno}"
        for frame in reversed(extract_tb(error.__traceback__))
        if Path(frame.filename).is_relative_to(package)
    ]
    return (
        f"{type(error).__name__}: {str(error)[:300]}\n"
        f"  in framecost {__version__}, at {' < '.join(places[:4])}\n"
        "This is a fault in framecost, not a verdict. Please report it with these lines, the "
        "command and, if you can, its input."
    )
