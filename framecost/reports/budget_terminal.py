"""A budget, as terminal text."""

from pathlib import Path

from rich.console import Console

from framecost.budgets.sheet import Budget
from framecost.model.records import Estimate
from framecost.reports import budget_words as words
from framecost.reports.terminal import console, grid, plain, print_findings
from framecost.units import amount, duration

_STYLES = {"fits": "bold green", "over": "bold red", "unsure": "bold yellow"}
_MOST_KINDS = 15
_MOST_RATES = 3


def print_budget(budget: Budget) -> None:
    """The verdict, then the sheet, the kinds, the threads, the owners and the trades."""
    out = console()
    _print_verdict(out, budget)
    if len(budget.sheet) > 1:
        _print_sheet(out, budget)
    _print_kinds(out, budget)
    if len(budget.threads) > 1:
        table = grid("thread", "mean", "95% interval", "", right=[1])
        for name, split in budget.threads.items():
            mark = "bottleneck" * (name == budget.bottleneck and budget.ms is not None)
            table.add_row(plain(name), words.millis(split.total.ms), words.span(split.total), mark)
        out.print()
        out.print(table)
    if budget.owners:
        _print_owners(out, budget)
    if budget.exchange_rates:
        out.print()
    for rate in budget.exchange_rates[:_MOST_RATES]:
        out.print(plain(words.trade(rate)))
    print_findings(out, budget.findings)


def print_report(budget: Budget, files: list[Path]) -> None:
    """The verdict, and where the report is."""
    out = console()
    _print_verdict(out, budget)
    out.print()
    out.print(plain(f"Wrote {files[0]} and {len(files) - 1} files beside it"))


def _print_verdict(out: Console, budget: Budget) -> None:
    headline = plain(words.HEADLINES[budget.verdict], _STYLES[budget.verdict])
    out.print(headline + plain(f": {words.sentence(budget)}", "bold"))
    lines = [words.assumption(budget), words.basis(budget), f"{words.rig(budget)}."]
    for line in filter(None, [*lines, words.tally(budget)]):
        out.print(plain(line))


def _print_sheet(out: Console, budget: Budget) -> None:
    since = "change" * any(cell.change.ms is not None for cell in budget.sheet)
    named = "platform" * bool(budget.platform)
    table = grid("scene", named, "verdict", "frame", "headroom", since, "", right=(3, 4, 5))
    for cell in budget.sheet:
        notes = [f"{a.owner} {a.verdict}" for a in cell.owners if a.verdict != "fits"]
        notes += ["extrapolated"] * cell.extrapolated + ["mean"] * (cell.percentile is None)
        table.add_row(
            plain(cell.scene),
            plain(cell.platform),
            plain(cell.verdict, _STYLES[cell.verdict]),
            duration(cell.ms),
            words.signed(cell.headroom_ms),
            words.change(cell.change),
            plain(", ".join(dict.fromkeys(notes))),
        )
    out.print()
    out.print(table)
    for rig in words.rigs(budget):
        out.print(plain(f"  {rig}.", "dim"))


def _each(cost: Estimate) -> str:
    doubtful = cost.low is not None and cost.high is not None and cost.low < 0 < cost.high
    return f"under {duration(cost.high)}" if doubtful else duration(cost.ms)


def _print_kinds(out: Console, budget: Budget) -> None:
    heading = budget.bottleneck if len(budget.threads) > 1 else "time"
    table = grid("kind", "count", "one more", "", "most that fit", "95% range", right=(1, 2, 3, 4))
    table.columns[3].header = plain(heading)
    rows = list(words.kind_rows(budget).items())
    for name, part in rows[:_MOST_KINDS]:
        limit = budget.max_counts.get(name)
        count, note = words.most(limit) if limit else ("", "")
        table.add_row(
            plain(name),
            amount(budget.counts[name]) if name in budget.counts else "",
            _each(part.each) if limit else "",
            "" if part.spend.ms is None else words.millis(part.spend.ms),
            plain(count, "bold"),
            note + ", extrapolated" * bool(limit and limit.extrapolated),
        )
    if rest := [part.spend.ms or 0 for _, part in rows[_MOST_KINDS:]]:
        table.add_row(f"{len(rest)} others", "", "", words.millis(sum(rest)), "", "see --json")
    for name, ms in words.rest_of_frame(budget).items():
        table.add_row(name, "", "", words.millis(ms))
    if table.row_count:
        out.print()
        out.print(table)


def _print_owners(out: Console, budget: Budget) -> None:
    since = "change" * any(account.change.ms is not None for account in budget.owners)
    table = grid("owner", "thread", "verdict", "spend", "95% interval", since, right=(3, 5))
    for account in budget.owners:
        table.add_row(
            plain(account.owner),
            plain(account.thread),
            plain(account.verdict, _STYLES[account.verdict]),
            words.spending(account),
            words.span(account.spend),
            words.change(account.change),
        )
    out.print()
    out.print(table)
