"""A report's tables for spreadsheets, and its summary for a wiki."""

from collections.abc import Iterator, Mapping

from framecost.budgets.advice import Budget
from framecost.model.cost_model import CostModel
from framecost.model.effects import Estimate
from framecost.names import OVERHEAD
from framecost.reports import assets, hitches, memory
from framecost.reports import budget_tables as tables
from framecost.reports import budget_words as words
from framecost.reports.escaping import Cell, csv_text, markdown_table, markdown_text
from framecost.reports.evidence import evidence_lines
from framecost.reports.systems import tabulate_systems

_FIRST_KINDS = 10
_MOST_SYSTEM_KINDS = 8
_COLUMNS = ["name", "channel", "ms", "low", "high", "share", "law"]
_COLUMNS += ["typical_count", "min_count", "max_count", "spawn_ms", "free_ms"]


def _cost_rows(model: CostModel) -> Iterator[list[Cell]]:
    for name, channel in model.channels.items():
        for kind, cost in channel.costs.items():
            count, spawn = model.counts[kind], channel.spawn.get(kind)
            yield [
                *(kind, name, cost.ms, cost.low, cost.high, cost.share, cost.law),
                *(count.typical, count.min, count.max),
                *((spawn.create.ms, spawn.free.ms) if spawn else (None, None)),
            ]
        others: list[tuple[str, Estimate]] = [
            (" + ".join(f"{n:.4g} {kind}" for kind, n in joint.mix.items()), joint)
            for joint in channel.joint
        ]
        others += [(" × ".join(pair.kinds), pair) for pair in channel.interactions]
        for label, each in [*others, (OVERHEAD, channel.overhead)]:
            row: list[Cell] = [label, name, each.ms, each.low, each.high]
            yield row + [None] * (len(_COLUMNS) - len(row))


def costs_csv(models: Mapping[str, CostModel]) -> str:
    """Each cost on each channel, in ms. An empty cell is unknown."""
    several = len(models) > 1
    rows = [
        [*row, *[platform] * several]
        for platform, model in models.items()
        for row in _cost_rows(model)
    ]
    return csv_text([_COLUMNS + ["platform"] * several, *rows])


def summary_markdown(budget: Budget, models: Mapping[str, CostModel]) -> str:
    """The verdict, the largest costs, the cuts, the sheet, and then the details."""
    kinds = tables.kind_rows(budget)
    blocks = [
        "# Frame budget",
        f"**{words.HEADLINES[budget.verdict]}:** {markdown_text(words.outcome(budget))}",
        markdown_text(" ".join([*words.notes(budget), words.bottleneck(budget)]).strip()),
        _kinds_table(
            budget, kinds[:_FIRST_KINDS], tables.sum_up_rest(budget, kinds[_FIRST_KINDS:])
        ),
    ]
    cuts, timers = tables.cut_rows(budget)
    if budget.cuts:
        rows = [*cuts[:_FIRST_KINDS], *([f"timer {name}", *rest] for name, *rest in timers)]
        more = 'The rest are under "Other cuts".' * bool(cuts[_FIRST_KINDS:])
        notes = list(filter(None, [tables.cut_sentence(budget), more, tables.explain_cuts(budget)]))
        blocks += [
            "## Cut list",
            *[_table(tables.CUT_HEADINGS, rows)] * bool(rows),
            _bullets(notes),
        ]
    if len(budget.sheet) > 1 or budget.owners:
        blocks += ["## Budget sheet", _sheet_table(budget)]
    if threads := [row[:3] for row in words.thread_rows(budget)]:
        blocks += ["## Threads", markdown_table(["Thread", "Mean", "95% interval"], threads)]
    if budget.memory:
        headings = [heading.capitalize() for heading in memory.USE_HEADINGS]
        blocks += ["## Memory", markdown_table(headings, memory.use_rows(budget.memory))]
        blocks += [_bullets(held)] if (held := _memory_lines(models)) else []
    if rates := [words.exchange_sentence(rate, budget) for rate in budget.exchange_rates[:6]]:
        blocks += ["## Exchange rates", _bullets(rates)]
    if cuts[_FIRST_KINDS:]:
        blocks += [
            "## Other cuts",
            _table(tables.CUT_HEADINGS, cuts[_FIRST_KINDS : tables.MOST_ROWS]),
        ]
    if kinds[_FIRST_KINDS:]:
        blocks += [
            "## Other kinds",
            _kinds_table(budget, kinds[_FIRST_KINDS : tables.MOST_ROWS], {}),
        ]
        blocks += [_bullets([tables.LEFT_OUT])] if kinds[tables.MOST_ROWS :] else []
    for platform, model in models.items():
        systems = tabulate_systems(model, _MOST_SYSTEM_KINDS)
        for table in [*systems, *assets.list_tables(model), *hitches.tabulate_causes(model)]:
            title = markdown_text(f"{platform}: " * (len(models) > 1) + table.title)
            figures = [markdown_table(table.headings, table.rows)] * bool(table.rows)
            blocks += [f"## {title}", *figures, markdown_text(table.note)]
    if evidence := [
        f"{platform}: " * (len(models) > 1) + line
        for platform, model in models.items()
        for line in evidence_lines(model)
    ]:
        blocks += ["## Evidence", _bullets(evidence)]
    findings = [finding.message for finding in budget.findings] + [
        f"{platform}: " * (len(models) > 1) + finding.message
        for platform, model in models.items()
        for finding in model.findings
        if finding not in budget.findings
    ]
    if findings:
        blocks += ["## Findings", _bullets(findings)]
    return "\n\n".join(blocks) + "\n"


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {markdown_text(line)}" for line in lines)


def _memory_lines(models: Mapping[str, CostModel]) -> list[str]:
    return [
        f"{platform}: " * (len(models) > 1) + f"In {name}, one of {kind} holds {each} ({ends})."
        for platform, model in models.items()
        for name, column in model.memory.items()
        for kind, each, ends, *_ in memory.cost_rows(model, column)
        if each
    ]


def _table(headings: list[str], rows: list[list[str]]) -> str:
    return markdown_table(
        *tables.drop_empty_columns([h[:1].upper() + h[1:] for h in headings], rows)
    )


def _kinds_table(budget: Budget, kinds: list[tables.KindRow], rest: Mapping[str, float]) -> str:
    headings, rows = tables.tabulate_kinds(budget, kinds, rest, intervals=True)
    return _table(headings, rows) if rows else markdown_table(["Kind"], [])


def _sheet_table(budget: Budget) -> str:
    rows = []
    for cell in budget.sheet:
        spent = words.bound(cell) or words.spend_of(cell.ms, cell.budget_ms)
        line = "mean frame" if cell.percentile is None else f"frame, p{cell.percentile:g}"
        verdict = cell.frame_verdict + ", extrapolated" * cell.extrapolated
        if cell.owners or any(use.verdict for use in cell.memory):
            rows.append([cell.scene, cell.platform, "in all", cell.verdict, "", ""])
        rows.append([cell.scene, cell.platform, line, verdict, spent, words.change(cell.change)])
        for account in cell.owners:
            line = account.owner + f" on {account.thread}" * (len(cell.threads) > 1)
            spent = words.spend_of(account.spend.ms, account.allowance_ms)
            cells = [line, account.verdict, spent, words.change(account.change)]
            rows.append([cell.scene, cell.platform, *cells])
        for column, verdict, peak, _ in memory.use_rows([u for u in cell.memory if u.verdict]):
            rows.append([cell.scene, cell.platform, column, verdict, peak, ""])
    headings = ["Scene", "Platform", "Line", "Verdict", "Spend", "Change"]
    table = _table(headings, rows)
    return "\n\n".join(filter(None, [table, _bullets(words.hardware_by_platform(budget))]))
