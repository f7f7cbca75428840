"""What `inspect` found, as terminal text."""

from framecost.errors import listed
from framecost.fitting.survey import Inspection, Survey
from framecost.reports.terminal import console, grid, plain, print_findings
from framecost.units import amount, duration


def print_inspection(inspection: Inspection) -> None:
    """Each capture's columns by their role."""
    out = console()
    for number, capture in enumerate(inspection.captures):
        group = f" [{capture.group}]" if capture.group else ""
        out.print(end="\n" * bool(number))
        out.print(
            plain(
                f"{capture.name}{group}: {capture.frames:,} rows, read as {capture.reader}", "bold"
            )
        )
        table = grid("", "")
        table.columns[0].no_wrap = True
        for role, text in _rows(capture):
            table.add_row(plain(role, "dim"), plain(text))
        out.print(table)
        print_findings(out, capture.findings)


def _rows(capture: Survey) -> list[tuple[str, str]]:
    rows = [
        (
            "frame time" if name == capture.time else "time",
            f"{name}: mean {duration(time.mean_ms)}, median {duration(time.median_ms)}",
        )
        for name, time in sorted(capture.times.items(), key=lambda pair: pair[0] != capture.time)
        if name not in capture.unused
    ]
    counts = {name: count for name, count in capture.counts.items() if name not in capture.unused}
    rows += [
        ("count", f"{name}: {amount(count.min)} to {amount(count.max)}")
        for name, count in counts.items()
        if count.min < count.max
    ]
    by_reason: dict[str, list[str]] = {}
    for name, reason in capture.unused.items():
        by_reason.setdefault(reason, []).append(name)
    rows += [
        (
            "constant",
            listed((f"{n} = {amount(c.min)}" for n, c in counts.items() if c.min == c.max), 8),
        ),
        ("counts", "none: see --count, --from-path and --counts-from" * (not counts)),
        ("part timers", f"{capture.part_timers or ''}"),
        *(("not used", f"{listed(names, 4)}: {reason}") for reason, names in by_reason.items()),
        ("events", listed((f"{text} (row {row})" for row, text in capture.events), 8)),
        (
            "dropped rows",
            listed(f"{count:,} {reason}" for reason, count in capture.dropped.items()),
        ),
        ("metadata", ", ".join(f"{key}={value}" for key, value in capture.metadata.items())),
        ("values withheld", listed(capture.withheld)),
    ]
    return [(role, text) for role, text in rows if text]
