"""The files that `compare -o` and `history -o` write."""

import msgspec

from framecost.gate.history import COLUMNS, History
from framecost.gate.results import Comparison
from framecost.reports.escaping import csv_text
from framecost.reports.gate.junit import comparison_junit
from framecost.reports.gate.markdown import comparison_markdown
from framecost.reports.gate.pages import comparison_page, history_page


def comparison_files(result: Comparison) -> dict[str, str | bytes]:
    """The content of each file of a comparison, by its name."""
    return {
        "compare.json": msgspec.json.encode(result) + b"\n",
        "junit.xml": comparison_junit(result),
        "compare.md": comparison_markdown(result),
        "compare.html": comparison_page(result),
    }


def history_files(history: History) -> dict[str, str | bytes]:
    """The content of each file of a history, by its name."""
    return {
        "history.json": msgspec.json.encode(history) + b"\n",
        "history.csv": csv_text([COLUMNS, *history.rows()]),
        "history.html": history_page(history),
    }
