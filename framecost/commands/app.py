"""Parses the command line into a call of one command's `run`."""

import inspect
import re
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import click

from framecost import __version__
from framecost.commands.options import COMMON, parse_option
from framecost.commands.parameters import Command
from framecost.config import settings_from

# Each is a module of this package. Its `OPTIONS` are config keys, which reach its function `run`
# as `settings`. Its `ARGUMENTS` reach `run` by name.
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

    It runs outside Click, which would turn some of its errors into exit code 1.
    """
    jobs: list[Job] = []
    # Importing a command takes time, so only the named one is imported.
    names = [name for name in arguments[:1] if name in COMMANDS] or COMMANDS
    app = _Group(
        commands=[_declare(name, jobs.append) for name in names],
        help="What each kind of entity costs in a frame, from your engine's capture logs.",
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    click.version_option(__version__, message="framecost %(version)s")(app)
    try:
        # Globs are expanded by the readers, the same way on every system.
        app(arguments, prog_name="framecost", windows_expand_args=False)
    except SystemExit as done:
        if done.code == 1:
            raise
        jobs.append(partial(int, done.code or 0))
    return jobs[0]


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order of use, not of the alphabet."""
        return list(self.commands)


def _declare(name: str, submit: Callable[[Job], None]) -> Command:
    module = import_module(f"{__package__}.{name}")
    options = module.OPTIONS | COMMON
    _, *own = inspect.signature(module.run).parameters

    def run(given: dict[str, Any]) -> int:
        given |= {key: parse_option(key, given[key]) for key in options}
        settings = settings_from(**{key: given[key] for key in options})
        return module.run(settings, **{key: given[key] for key in own}) or 0

    def callback(**given: Any) -> None:
        repeated = (each.name for each in parameters if each.multiple or each.nargs < 0)
        submit(partial(run, given | {key: list(given[key]) for key in repeated}))

    parameters, about = [*module.ARGUMENTS, *options.values()], module.run.__doc__ or ""
    summary = re.split(r"(?<=\.) ", about)[0]
    return Command(name, callback=callback, params=parameters, help=about, short_help=summary)
