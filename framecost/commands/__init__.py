"""The `framecost` command: the one place where errors become messages and exit codes."""

import gc
import io
import os
import sys
from importlib import import_module

import typer

from framecost.commands.output import Exit
from framecost.errors import FramecostError, printable

# Each is a module of this package with a function `run`.
COMMANDS = (
    "inspect",
    "fit",
    "predict",
    "budget",
    "report",
    "compare",
    "history",
    "accept",
    "plan",
    "recorder",
)


def _about() -> None:
    """What each kind of entity costs in a frame, from your engine's capture logs."""


def build_app(first_argument: str = "") -> typer.Typer:
    """The app, with only the named command in it if there is one: building each takes time."""
    app = typer.Typer(
        callback=_about,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [first_argument] if first_argument in COMMANDS else COMMANDS:
        app.command(name)(import_module(f"{__name__}.{name}").run)
    return app


def _run() -> int:
    try:
        # Globs are expanded by the readers, the same way on every system.
        build_app("".join(sys.argv[1:2]))(prog_name="framecost", windows_expand_args=False)
    except SystemExit as done:
        return int(done.code or 0)
    except FramecostError as error:
        return _failed(str(error))
    except MemoryError:
        return _failed("out of memory. Read fewer captures at once with --jobs 1.")
    except OSError as error:
        return _failed(f"{error.filename}: {error.strerror}.")
    return Exit.DONE


def _failed(message: str) -> int:
    """Exit 2: Python's own exit code for a crash would read as "regressed"."""
    shown = "\n".join(map(printable, message.split("\n")))
    print(f"error: {shown}", file=sys.stderr)
    return Exit.BAD_INPUT


def main() -> None:
    """Run the command line."""
    # The matrices are small: starting and waking BLAS threads costs more than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing makes many objects and no garbage, and collecting would take a sixth of the time.
    gc.set_threshold(200_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    # Piped output is held until the end, so that a reader who leaves early changes no verdict.
    held, real = io.BytesIO(), sys.stdout
    if not real.isatty():
        sys.stdout = io.TextIOWrapper(held, real.encoding, "replace", write_through=True)
    code = _run()
    try:
        with open(real.fileno(), "wb", closefd=False) as out:
            out.write(held.getvalue())
    except BrokenPipeError:
        pass
    except OSError as error:
        code = _failed(f"standard output: {error.strerror}.")
    gc.freeze()
    sys.exit(code)
