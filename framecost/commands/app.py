"""Parses the command line into a call of one command's `run`."""

import inspect
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Annotated, Any

import typer

from framecost import __version__
from framecost.commands.options import COMMON, parse_option
from framecost.config import settings_from

# Each is a module of this package. Its `OPTIONS` are config keys, which reach its function `run`
# as `settings`. The other parameters of `run` are the command's own arguments.
COMMANDS = (
    "inspect",
    "fit",
    "predict",
    "budget",
    "price",
    "report",
    "compare",
    "history",
    "accept",
    "plan",
    "recorder",
)

Job = Callable[[], int]


def parse(arguments: list[str]) -> Job:
    """The job that these arguments ask for, which returns its exit code.

    It runs outside Typer, which would turn some of its errors into exit code 1.
    """
    app = typer.Typer(
        callback=_about,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    jobs: list[Job] = []
    # Building a command takes time, so only the named one is built.
    for name in [name for name in arguments[:1] if name in COMMANDS] or COMMANDS:
        app.command(name)(_declare(import_module(f"{__package__}.{name}"), jobs.append))
    try:
        # Globs are expanded by the readers, the same way on every system.
        app(arguments, prog_name="framecost", windows_expand_args=False)
    except SystemExit as done:
        if done.code == 1:
            raise
        jobs.append(partial(int, done.code or 0))
    return jobs[0]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"framecost {__version__}")
        raise typer.Exit


def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """What each kind of entity costs in a frame, from your engine's capture logs."""


def _declare(module: Any, submit: Callable[[Job], None]) -> Callable[..., None]:
    """A function whose signature tells Typer a command's arguments and options."""
    options = module.OPTIONS | COMMON
    _, *own = inspect.signature(module.run).parameters.values()

    def run(given: dict[str, Any]) -> int:
        given |= {name: parse_option(name, given[name]) for name in options}
        settings = settings_from(**{name: given[name] for name in options})
        return module.run(settings, **{each.name: given[each.name] for each in own}) or 0

    def command(**given: Any) -> None:
        submit(partial(run, given))

    parameters = [each for each in own if each.name not in options] + [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in options.items()
    ]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    command.__doc__ = module.run.__doc__
    return command
