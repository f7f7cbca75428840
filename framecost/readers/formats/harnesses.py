"""Benchmark harnesses whose tables state no unit: hyperfine, pytest-benchmark and Godot's."""

import re

from framecost.readers.formats.base import Format, Layout
from framecost.readers.table import Role, Table, Tool, Use, ignored

_STATISTICS = re.compile(r"stats\..*|options\..*|times|mean|stddev|median|user|system|min|max")
_GODOT_TIMES = re.compile(r"results\.(.*\.)?(render_[cg]pu|idle|physics|time)")


def _in_seconds(columns: list[str]) -> bool:
    signatures = ({"command", "mean", "user", "system"}, {"fullname", "stats.mean", "stats.rounds"})
    return any(signature.issubset(columns) for signature in signatures)


def _matches(columns: list[str]) -> bool:
    godot = {"category", "name"}.issubset(columns) and any(map(_GODOT_TIMES.fullmatch, columns))
    return godot or _in_seconds(columns)


def _roles(columns: list[str]) -> dict[str, Role]:
    if not _in_seconds(columns):
        return {"category": Role(Use.NOTE)}
    time = next(name for name in ("times", "mean", "stats.mean") if name in columns)
    others = dict.fromkeys(filter(_STATISTICS.fullmatch, columns), ignored("a statistic"))
    return others | {time: Role(Use.FRAME_TIME, "s")}


def _finish(table: Table) -> Table:
    """Godot's `time` is that of setting the scene up, so no one column stands for the frame."""
    table.units |= dict.fromkeys(filter(_GODOT_TIMES.fullmatch, table.columns), "ms")
    return table


FORMAT = Format(layout=Layout(Tool("benchmark results"), _matches, _roles, _finish))
