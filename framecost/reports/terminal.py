"""What all terminal output shares. Users' names are printed as text, never as markup."""

import sys
from collections.abc import Iterable

from rich.console import Console
from rich.table import Table
from rich.text import Text

from framecost.errors import printable
from framecost.findings import Finding
from framecost.model.records import Estimate
from framecost.units import figure, unit_for


def console() -> Console:
    """Standard output; in a file or a pipe, wide enough that few lines are folded."""
    return Console(
        markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 110
    )


def plain(text: str, style: str = "") -> Text:
    """Text without the control characters that a terminal would obey."""
    return Text(printable(text), style)


def grid(*headings: str, right: Iterable[int] = ()) -> Table:
    """A table without lines; the columns numbered in `right` are aligned to the right."""
    table = Table(box=None, header_style="dim", show_header=any(headings), padding=(0, 0, 0, 2))
    for at, heading in enumerate(headings):
        table.add_column(heading, justify="right" if at in set(right) else "left", overflow="fold")
    return table


def interval(estimate: Estimate) -> str:
    """The 95% interval, in the unit of the estimate itself."""
    if estimate.ms is None or estimate.low is None or estimate.high is None:
        return ""
    unit, size = unit_for(estimate.ms)
    return f"{figure(estimate.low / size)} to {figure(estimate.high / size)} {unit}"


def print_findings(out: Console, findings: Iterable[Finding]) -> None:
    """Each finding beside its code."""
    table = grid("", "")
    table.columns[0].no_wrap = True
    for finding in findings:
        table.add_row(plain(finding.code, "yellow"), plain(finding.message))
    if table.row_count:
        out.print()
        out.print(table)
