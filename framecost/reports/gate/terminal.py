"""A comparison, a history and an acceptance, as terminal text."""

from collections.abc import Iterable, Sequence

from rich.console import Console

from framecost.gate.history import History
from framecost.gate.results import Comparison
from framecost.gate.store import Acceptance, series_names
from framecost.reports.gate import cells
from framecost.reports.terminal import console, grid, plain, print_findings

_VERDICTS = {"pass": "bold green", "regressed": "bold red", "unsure": "bold yellow"}
_STATUSES = {"rose": "red", "fell": "green"}


def _print_rows(
    out: Console, headings: Sequence[str], rows: list[cells.Row], right: Iterable[int]
) -> None:
    table = grid(*headings, right=list(right))
    for row in rows:
        table.add_row(*(plain(cell, _STATUSES.get(row.status, "")) for cell in row.cells))
    out.print(table)


def print_comparison(result: Comparison, output: str | None) -> None:
    """The verdict and its grounds first, then each thread."""
    out = console()
    out.print(plain(cells.headline(result), _VERDICTS[result.verdict]))
    for line in result.reasons:
        out.print(plain(line))
    out.print(plain(cells.sides(result), "dim"))
    for name, thread in result.channels.items():
        out.print()
        split = cells.split_line(thread)
        out.print(plain(name, "bold") + plain(split and f": {split}"))
        _print_rows(out, cells.COST_HEADINGS, cells.cost_rows(thread), range(1, 6))
    for title, rows in (("", cells.measure_rows(result)), ("part timer", cells.part_rows(result))):
        if rows:
            out.print()
            _print_rows(out, (title, *cells.MEASURE_HEADINGS[1:]), rows, (1, 2))
    print_findings(out, [f for f in result.findings if f.message not in result.reasons])
    if output is not None:
        out.print()
        out.print(plain(f"Wrote compare.html, compare.md, compare.json and junit.xml to {output}"))


def print_history(history: History, output: str | None) -> None:
    """Each series' changes."""
    out = console()
    out.print(plain(cells.history_headline(history), "bold"))
    for series in history.series:
        first, last = (cells.run_name(history, series.indices[at]) for at in (0, -1))
        span = (
            f"{len(series.indices):,} runs, {first} to {last}" if len(series.indices) > 1 else first
        )
        out.print()
        out.print(
            plain(series.name, "bold")
            + plain(f": {span}. {cells.noise_line(series.noise_percent)}")
        )
        if rows := cells.change_rows(history, series.name):
            _print_rows(out, cells.CHANGE_HEADINGS, rows, ())
    print_findings(out, history.findings)
    if output is not None:
        out.print()
        out.print(plain(f"Wrote history.html, history.csv and history.json to {output}"))


def print_acceptance(acceptance: Acceptance) -> None:
    """What later builds are compared with."""
    names = series_names([run.labels for run in acceptance.accepted])
    for run, name in zip(acceptance.accepted, names, strict=True):
        build = f"build {run.build}" if run.build else "the run"
        console().print(plain(f"Accepted {build} ({name}). Later runs are compared with it."))
