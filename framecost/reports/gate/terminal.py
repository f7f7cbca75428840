"""A comparison, a history and an acceptance, as terminal text."""

from framecost.gate.history import History
from framecost.gate.results import Comparison
from framecost.gate.store import Acceptance, series_names
from framecost.reports.gate import history_text, text
from framecost.reports.terminal import (
    VERDICT_STYLES,
    console,
    print_findings,
    print_lines,
    print_table,
    styled,
)

_STATUS_STYLES = {"rose": "red", "fell": "green"}


def _print_changes(table: text.ChangeTable) -> None:
    rows = [[styled(c, _STATUS_STYLES.get(status, "")) for c in row] for row, status in table.rows]
    print_table(table.headings, rows, table.numeric, gap=False)


def print_comparison(result: Comparison, output: str | None) -> None:
    """Print the verdict and its reasons, then each thread, then the other measures."""
    result = text.as_shown(result)
    print_lines(styled(text.headline(result), VERDICT_STYLES[result.verdict]), *result.reasons)
    print_lines(styled(text.builds_compared(result), "dim"))
    for name, thread in result.channels.items():
        causes = text.causes(thread)
        print_lines("", styled(text.thread_title(name), "bold") + styled(causes and f": {causes}"))
        _print_changes(text.cost_table(thread))
    for table in text.other_tables(result).values():
        print_lines("")
        _print_changes(table)
    print_findings(text.other_findings(result))
    if result.accept:
        print_lines("", text.invite_acceptance(result))
        console().print(styled(f"  {result.accept}"), soft_wrap=True)
    if output is not None:
        print_lines("", f"Wrote compare.html, compare.md, compare.json and junit.xml to {output}")


def print_history(history: History, output: str | None) -> None:
    """Print each series' changes."""
    print_lines(styled(history_text.headline(history), "bold"))
    for series in history.series:
        about = history_text.series_summary(history, series)
        print_lines("", styled(series.name, "bold") + styled(f": {about}"))
        _print_changes(history_text.change_table(history, series))
    print_findings(history.findings)
    if output is not None:
        print_lines("", f"Wrote history.html, history.csv and history.json to {output}")


def print_acceptance(acceptance: Acceptance) -> None:
    """Print which runs later builds are compared with."""
    names = series_names([run.labels for run in acceptance.accepted])
    for run, name in zip(acceptance.accepted, names, strict=True):
        build = f"build {run.build}" if run.build else "the run"
        print_lines(f"Accepted {build} ({name}). Later runs are compared with it.")
        print_lines(*(f"  {change}" for change in run.changes or ["Nothing had clearly risen."]))
