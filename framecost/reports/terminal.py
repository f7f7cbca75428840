"""What all terminal output shares. Users' names are printed as text, never as markup."""

import sys
from collections.abc import Container, Iterable, Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from framecost.errors import printable
from framecost.findings import Finding
from framecost.reports.formatting import FigureTable

VERDICT_STYLES = {
    **dict.fromkeys(["fits", "pass"], "bold green"),
    **dict.fromkeys(["over", "regressed"], "bold red"),
    "unsure": "bold yellow",
}

Cells = Sequence[str | Text]


def console() -> Console:
    """Standard output. In a file or a pipe it is wide enough that few lines are folded."""
    return Console(highlight=False, width=None if sys.stdout.isatty() else 110)


def styled(text: str | Text, style: str = "") -> Text:
    """Text without the control characters that a terminal would obey."""
    return text if isinstance(text, Text) else Text(printable(text), style)


def print_lines(*lines: str | Text) -> None:
    """Print each on a line of its own. An empty string gives an empty line."""
    for line in lines:
        console().print(styled(line))


def print_table(
    headings: Sequence[str], rows: Sequence[Cells], right: Container[int] = (), *, gap: bool = True
) -> None:
    """Print a table, if it has rows, after an empty line unless `gap` is off.

    The columns numbered in `right` are aligned to the right. With no headings, the table is a list
    of terms and their descriptions, and only the descriptions are folded.
    """
    columns = [
        Column(styled(heading), justify="right" if at in right else "left", overflow="fold")
        for at, heading in enumerate(headings or ["", ""])
    ]
    columns[0].no_wrap = not headings
    table = Table(
        *columns, box=None, header_style="dim", show_header=any(headings), padding=(0, 0, 0, 2)
    )
    for row in rows:
        table.add_row(*map(styled, row))
    if rows:
        print_lines(*[""] * gap)
        console().print(table)


def print_figures(table: FigureTable) -> None:
    """Print a table between its title and its note, and then an empty line."""
    print_lines(styled(table.title, "bold"))
    print_table(table.headings, table.rows, table.numeric, gap=False)
    print_table([""], [[table.note]] * bool(table.note), gap=False)
    print_lines("")


def print_findings(findings: Iterable[Finding]) -> None:
    """Print each finding beside its code."""
    print_table([], [[styled(finding.code, "yellow"), finding.message] for finding in findings])
