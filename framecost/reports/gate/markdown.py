"""A comparison as a comment on a pull request."""

from framecost.gate.results import Comparison
from framecost.reports.escaping import markdown_table, markdown_text
from framecost.reports.gate import cells

_SIGNS = {"pass": "✅", "regressed": "❌", "unsure": "❔"}


def comparison_markdown(result: Comparison) -> str:
    """The verdict and its grounds, with the tables folded away unless the build failed."""
    blocks = [
        f"## {_SIGNS[result.verdict]} {markdown_text(cells.headline(result))}",
        "\n".join(f"- {markdown_text(reason)}" for reason in result.reasons),
        markdown_text(f"Compared {cells.sides(result)}."),
    ]
    details = []
    for name, thread in result.channels.items():
        details.append(f"### {markdown_text(name)}")
        if split := cells.split_line(thread):
            details.append(markdown_text(f"From {split}. At the same load:"))
        details.append(
            markdown_table(cells.COST_HEADINGS, (r.cells for r in cells.cost_rows(thread)))
        )
    for title, rows in (
        ("Other measures", cells.measure_rows(result)),
        ("Part timers that moved", cells.part_rows(result)),
    ):
        if rows:
            details += [
                f"### {title}",
                markdown_table(cells.MEASURE_HEADINGS, (r.cells for r in rows)),
            ]
    if details:
        opened = " open" * (result.verdict == "regressed")
        blocks += [f"<details{opened}><summary>The figures</summary>", *details, "</details>"]
    notes = [f for f in result.findings if f.message not in result.reasons]
    blocks.append("\n".join(f"- **{f.code}** {markdown_text(f.message)}" for f in notes))
    return "\n\n".join(filter(None, blocks)) + "\n"
