"""A comparison as a comment on a pull request."""

from framecost.errors import printable
from framecost.gate.results import Comparison
from framecost.reports.escaping import markdown_table, markdown_text
from framecost.reports.gate import text

_SIGNS = {"pass": "✅", "regressed": "❌", "unsure": "❔"}


def comparison_markdown(result: Comparison) -> str:
    """The verdict and its reasons, with the tables folded away unless the build failed."""
    result = text.as_shown(result)
    blocks = [
        f"## {_SIGNS[result.verdict]} {markdown_text(text.headline(result))}",
        "\n".join(f"- {markdown_text(reason)}" for reason in result.reasons),
        markdown_text(f"Compared {text.builds_compared(result)}."),
    ]
    details = []
    for name, thread in result.channels.items():
        details.append(f"### {markdown_text(text.thread_title(name))}")
        if causes := text.causes(thread):
            details.append(markdown_text(f"From {causes}. At the same load:"))
        details.append(_table(text.cost_table(thread)))
    for title, table in text.other_tables(result).items():
        details += [f"### {title}", _table(table)]
    if details:
        opened = " open" * (result.verdict == "regressed")
        blocks += [f"<details{opened}><summary>The figures</summary>", *details, "</details>"]
    notes = [f"- **{f.code}** {markdown_text(f.message)}" for f in text.other_findings(result)]
    if command := printable(result.accept or ""):
        fence = "`" * (command.count("`") + 1)
        notes.append(f"- **accept** {text.invite_acceptance(result)} {fence} {command} {fence}")
    blocks.append("\n".join(notes))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _table(table: text.ChangeTable) -> str:
    return markdown_table(table.headings, (cells for cells, _ in table.rows))
