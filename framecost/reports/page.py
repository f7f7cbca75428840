"""Renders the pages in `templates/`. Every value is escaped, so users' names stay text."""

import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from framecost.errors import listed
from framecost.reports import palette
from framecost.reports.formatting import cost_or_bound, interval, milliseconds
from framecost.units import amount, duration


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    for format_value in (amount, duration, milliseconds, interval, cost_or_bound):
        environment.filters[format_value.__name__] = format_value
    environment.globals.update(listed=listed, palette=palette)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment


def render(template: str, /, **values: object) -> str:
    """One whole page. Templates extend `base.html`, and fill its `title` and `content` blocks."""
    return re.sub(r"\n\s+", "\n", _environment().get_template(template).render(**values))
