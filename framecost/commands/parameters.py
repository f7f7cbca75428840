"""Click's options and arguments, each with the section of the help in which it stands."""

from collections import defaultdict
from typing import Any, get_args, get_origin

import click


class Option(click.Option):
    """An option that is None unless it is given. One whose `kind` is a list may be repeated."""

    def __init__(
        self, flags: list[str], kind: Any, metavar: str | None, text: str, section: str
    ) -> None:
        repeated = get_origin(kind) is list
        values = str if repeated else get_args(kind) or kind
        how: dict[str, Any] = {"is_flag": True} if kind is bool else {"type": values}
        super().__init__(flags, metavar=metavar, help=text, multiple=repeated, default=None, **how)
        self.section = section


class Argument(click.Argument):
    """A positional argument. One whose `metavar` has "..." takes any number of values."""

    def __init__(self, name: str, metavar: str, text: str, **how: Any) -> None:
        how = {"nargs": -1 if "..." in metavar else 1, "required": True} | how
        super().__init__([name], metavar=metavar, **how)
        self.text = text


class Command(click.Command):
    """A command whose help explains its arguments, and lists its options by section."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = defaultdict[str, list[tuple[str, str]]](list)
        for each in self.get_params(ctx):
            if isinstance(each, Argument):
                sections["Arguments"].append((each.metavar or "", each.text))
            elif row := each.get_help_record(ctx):
                sections[getattr(each, "section", "Options")].append(row)
        for title, rows in sections.items():
            with formatter.section(title):
                formatter.write_dl(rows)
