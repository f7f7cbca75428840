"""The table of hitches by cause, worded once for the terminal, the summary and the page."""

from collections.abc import Sequence

from framecost.errors import listed
from framecost.gate.results import Comparison
from framecost.model.cost_model import CostModel
from framecost.model.hitches import HitchCause
from framecost.reports.formatting import FigureTable, signed
from framecost.units import amount, duration, figure

TITLE = "Hitches by cause"
CHANGE_HEADINGS = ("hitches in 1,000 frames", "base", "new", "per frame", "worst new frames")
_LONGEST_EVENT = 60
_SHOWN = 3
"""Of a cause's kinds, timers and frames."""


def name_cause(cause: HitchCause) -> str:
    """As in "gc_ms, every 120 frames, grows with npcs"."""
    kinds, event = listed(cause.kinds, _SHOWN), cause.event or ""
    event = event if len(event) <= _LONGEST_EVENT else f"{event[: _LONGEST_EVENT - 1]}…"
    parts = [
        cause.timer,
        event and f"event '{event}'",
        cause.change and f"{kinds} {cause.change}",
        cause.period and cause.period.name,
        kinds and not cause.change and f"grows with {kinds}",
    ]
    return ", ".join(part for part in parts if isinstance(part, str) and part) or "unknown"


def list_frames(cause: HitchCause, *, several_captures: bool) -> str:
    """The numbers of the worst frames. Of several captures, those in the one with the worst."""
    capture = cause.frames[0].capture
    numbers = [str(each.frame) for each in cause.frames if each.capture == capture][:_SHOWN]
    return ", ".join(numbers) + f" in {capture}" * several_captures


def _format_rate(cause: HitchCause) -> str:
    """In 1,000 frames."""
    return amount(1000 * cause.rate) if cause.rate >= 0.01 else figure(1000 * cause.rate, 2)


def tabulate_causes(model: CostModel) -> list[FigureTable]:
    """The table of the model's causes, if it has any."""
    causes = model.hitches or []
    rows = [
        [
            name_cause(cause),
            _format_rate(cause),
            duration(cause.ms),
            duration(cause.frames[0].ms),
            duration(cause.mean_ms),
            list_frames(cause, several_captures=len(model.captures) > 1),
        ]
        for cause in causes
    ]
    headings = ["cause", "rate", "each", "worst", "per frame", "worst frames"]
    return [FigureTable(TITLE, headings, rows, range(1, 5), _write_note(causes), (3, 4))] * bool(
        rows
    )


def tabulate_changes(result: Comparison) -> list[list[str]]:
    """A row under `CHANGE_HEADINGS` for each cause that either build has."""
    rows = []
    for change in result.hitches:
        base, new = change.base, change.new
        names = [name_cause(cause) for cause in (new, base) if cause]
        sizes = [f"{_format_rate(c)} × {duration(c.ms)}" if c else "none" for c in (base, new)]
        frames = list_frames(new, several_captures=result.new.runs > 1) if new else ""
        rows.append([names[0], *sizes, signed(change.change_ms), frames])
    return rows


def _write_note(causes: Sequence[HitchCause]) -> str:
    """How to read the table, and what is known of the hitches with no cause."""
    sentences = ["Rates are in 1,000 frames. A time is what a hitch's slow frames add together."]
    for cause in causes:
        if cause.seen_in:
            sentences.append(
                f"Unknown ones fell in {listed(cause.seen_in, _SHOWN)}, but no more often than "
                "stalls of the machine would."
            )
        if cause.untimed:
            sentences.append(f"The timers were not read on {cause.untimed:,} of the unknown ones.")
    return " ".join(sentences)
