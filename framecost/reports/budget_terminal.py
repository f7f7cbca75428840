"""A budget, as terminal text."""

from pathlib import Path

from framecost.budgets.advice import Budget
from framecost.reports import budget_tables as tables
from framecost.reports import budget_words as words
from framecost.reports import memory
from framecost.reports.formatting import MS, interval
from framecost.reports.terminal import (
    VERDICT_STYLES,
    Cells,
    print_findings,
    print_lines,
    print_table,
    styled,
)
from framecost.units import duration

_MAX_KINDS = 15
_MAX_RATES = 3


def print_budget(budget: Budget) -> None:
    """Print the verdict, then the sheet, the owners, the cuts, the kinds and the threads."""
    _print_verdict(budget)
    if len(budget.sheet) > 1:
        _print_sheet(budget)
    _print_owners(budget)
    print_table(memory.USE_HEADINGS, memory.use_rows(budget.memory), right=[2])
    if budget.cuts:
        _print_cuts(budget)
    _print_kinds(budget)
    print_table(["thread", "mean", "95% interval", ""], words.thread_rows(budget), right=[1])
    rates = [words.exchange_sentence(rate, budget) for rate in budget.exchange_rates[:_MAX_RATES]]
    if lines := list(filter(None, [words.bottleneck(budget), *rates])):
        print_lines("", *lines)
    print_findings(budget.findings)


def print_report(budget: Budget, files: list[Path]) -> None:
    """Print the verdict, and where the report is."""
    _print_verdict(budget)
    print_lines("", f"Wrote {files[0]} and {len(files) - 1} files beside it")


def _print_verdict(budget: Budget) -> None:
    headline = styled(words.HEADLINES[budget.verdict], VERDICT_STYLES[budget.verdict])
    print_lines(headline + styled(f": {words.outcome(budget)}", "bold"), *words.notes(budget))


def _print_sheet(budget: Budget) -> None:
    rows: list[Cells] = []
    for cell in budget.sheet:
        notes = [f"{a.owner} {a.verdict}" for a in cell.owners if a.verdict != "fits"]
        notes += [f"{m.column} {m.verdict}" for m in cell.memory if m.verdict not in (None, "fits")]
        notes += ["extrapolated"] * cell.extrapolated + ["mean"] * (cell.percentile is None)
        verdict = styled(cell.verdict, VERDICT_STYLES[cell.verdict])
        frame = words.bound(cell) or duration(cell.ms)
        times = frame, words.signed(cell.headroom_ms), words.change(cell.change)
        rows.append([cell.scene, cell.platform, verdict, *times, ", ".join(dict.fromkeys(notes))])
    platform, change = "platform" * bool(budget.platform), "change" * any(row[5] for row in rows)
    print_table(["scene", platform, "verdict", "frame", "headroom", change, ""], rows, (3, 4, 5))
    print_lines(*(styled(f"  {line}.", "dim") for line in words.hardware_by_platform(budget)))


def _print_cuts(budget: Budget) -> None:
    kinds, timers = tables.cut_rows(budget)
    print_lines("", styled(tables.cut_sentence(budget), "bold"))
    rows = [*kinds[:_MAX_KINDS], *([f"timer {name}", *rest] for name, *rest in timers)]
    print_table(*tables.drop_empty_columns(tables.CUT_HEADINGS, rows), range(1, 6), gap=False)
    rest = f"{len(kinds[_MAX_KINDS:])} more kinds are in --json." * bool(kinds[_MAX_KINDS:])
    print_lines(
        *(styled(f"  {line}", "dim") for line in (rest, tables.explain_cuts(budget)) if line)
    )


def _print_kinds(budget: Budget) -> None:
    kinds = tables.kind_rows(budget)
    rest = tables.sum_up_rest(budget, kinds[_MAX_KINDS:])
    headings, rows = tables.tabulate_kinds(budget, kinds[:_MAX_KINDS], rest, intervals=False)
    left = ("kind", "thread", "95% range")
    print_table(headings, rows, [at for at, name in enumerate(headings) if name not in left])


def _print_owners(budget: Budget) -> None:
    rows: list[Cells] = []
    for account in budget.owners:
        verdict = styled(account.verdict, VERDICT_STYLES[account.verdict])
        spend = words.spend_of(account.spend.ms, account.allowance_ms), interval(account.spend, MS)
        rows.append([account.owner, account.thread, verdict, *spend, words.change(account.change)])
    change = "change" * any(row[5] for row in rows)
    print_table(["owner", "thread", "verdict", "spend", "95% interval", change], rows, (3, 5))
