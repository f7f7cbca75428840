"""Chooses the frame time and its unit, and finds the counts that the user named."""

import re
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import polars as pl

from framecost.config.reading import Reading
from framecost.errors import at, listed, nearest
from framecost.readers import names
from framecost.readers.capture import Floats
from framecost.readers.table import (
    MS_IN,
    Kind,
    Role,
    Table,
    ignored,
    matching,
    of_kind,
    to_ms,
)
from framecost.readers.tools import TIMES
from framecost.units import figure


def choose_times(table: Table, roles: dict[str, Role], reading: Reading) -> list[str]:
    """The whole-frame and thread times, the frame's first, with their units set in `roles`."""
    if reading.time:
        times = list(dict.fromkeys(table.find(time, "--time") for time in reading.time))
    else:
        frame = _frame_time(table, roles)
        times = [frame, *(name for name in of_kind(roles, Kind.THREAD) if name != frame)]
        if roles[frame].unit:
            times = [name for name in times if roles[name].unit]
        for name in times[1:]:
            if isinstance(cells := table.columns[name], pl.Series) or np.isnan(cells).all():
                roles[name] = ignored("empty")
                times.remove(name)
    for name in of_kind(roles, Kind.FRAME_TIME, Kind.THREAD):
        if name not in times:
            known = roles[name].unit or reading.time
            why = f"{times[0]} is the time" if known else "its unit is not stated; see --time"
            roles[name] = replace(roles[name], kind=Kind.IGNORED, reason=why)
    for name in times:
        stated = table.units.get(name) or roles[name].unit or names.unit_in(name)
        unit = stated or reading.unit
        if name == times[0] and reading.unit and name not in table.units:
            unit = reading.unit
            if stated and stated != unit:
                table.note("unit", f"{name} is read in {unit}, as --unit says, not in {stated}.")
        if name != times[0]:
            unit = unit or roles[times[0]].unit
        roles[name] = Role(Kind.THREAD, unit or _unit_by_size(table, roles, name, reading))
    return times


def _frame_time(table: Table, roles: dict[str, Role]) -> str:
    for kind in TIMES:
        found = [name for name in of_kind(roles, kind) if name in table.columns]
        best = [name for name in found if roles[name].rank == roles[found[0]].rank]
        if len(best) == 1:
            return best[0]
        if best and kind is Kind.THREAD:
            slowest = max(best, key=lambda name: _typical_ms(table, name, roles[name].unit))
            message = f"There is no frame time, so the slowest thread, {slowest}, stands for it."
            table.note("no-frame-time", f"{message} Choose another with --time.", slowest)
            return slowest
        if best:
            cause = f"has {len(best)} columns that could be the frame time: {listed(best)}."
            raise at(table.name, f'{cause} Choose one, as in --time "{best[0]}".')
    numbers = [name for name, column in table.columns.items() if not isinstance(column, pl.Series)]
    if numbers[-2:] == ["1", "2"] and _unit_in_file_name(table):
        return "2"
    for name in of_kind(roles, Kind.IGNORED):
        if roles[name].reason == "empty" and names.role_by_name(name).kind in TIMES:
            raise at(table.name, f"'{name}' is empty in every row. Name another with --time.")
    cause = f"has no column that is named as a frame time; it has {listed(table.columns)}."
    if clocks := of_kind(roles, Kind.CLOCK):
        cause += f" {clocks[0]} is a running clock."
    raise at(table.name, f"{cause} Name it with --time, and its unit with --unit unless it is ms.")


def _typical(values: Floats) -> float:
    some = values[:: len(values) // 20_000 + 1]
    some = some[some > 0]
    return float(np.median(some)) if len(some) else 0.0


def _typical_ms(table: Table, name: str, unit: str | None) -> float:
    return _typical(to_ms(table.numbers(name), unit or "ms"))


def _unit_in_file_name(table: Table) -> str | None:
    """`crowd-FPS-560.txt` says what its columns cannot; `crowd_60fps.txt` does not."""
    return "fps" if re.search(r"(?<!\d )\bfps\b", names.words(PurePath(table.name).name)) else None


def _unit_by_size(table: Table, roles: dict[str, Role], name: str, reading: Reading) -> str:
    """The unit of a time that states none: ms, unless something says otherwise."""
    typical = _typical(table.numbers(name))
    if name.isdigit() and _unit_in_file_name(table):
        table.note("unit", f"Column {name} is read as FPS, as the file's name says; see --unit.")
        return "fps"
    framed = names.names_a_frame(name)
    if not typical or 0.25 <= typical <= 2000 or (reading.time and not framed):
        return "ms"
    rates = [other for other in table.columns if roles[other].unit == "fps"]
    expected = _typical_ms(table, rates[0], "fps") if rates else 0.0
    for unit, ms in MS_IN.items():
        if expected / 3 < typical * ms < expected * 3:
            return unit
    if 0.001 < typical < 0.25 and re.search(r"\b(delta|dt\b)", names.words(name)):
        table.note(
            "unit", f"{name} is about {figure(typical)}, so it is read as seconds; see --unit."
        )
        return "s"
    likely = "s" if typical < 1 else "us" if typical < 1e6 else "ns"
    cause = f"'{name}' states no unit, and is about {figure(typical)}, which is odd for ms."
    raise at(table.name, f"{cause} Say which it is, as in --unit {likely} or --unit ms.")


def named_counts(
    table: Table, reading: Reading, times: list[str], *, sole: bool
) -> dict[str, list[str]]:
    """The counts that the user named, each with the columns whose sum it is."""
    numeric = [
        n for n in table.columns if n not in times and not isinstance(table.columns[n], pl.Series)
    ]

    def columns(pattern: str, option: str) -> list[str]:
        found = matching(pattern, table.columns, globs=False) or matching(pattern, numeric)
        if set(found) & set(times):
            raise at(table.name, f"'{found[0]}' is the time, so it cannot be a count ({option}).")
        if found:
            return found
        hint = nearest(pattern, numeric)
        if sole or not pattern.casefold().startswith(("actorcount/", "ticks/", "framecost/")):
            raise at(table.name, f"has no column '{pattern}' ({option}). {hint}")
        # Unreal writes no column for a kind that never appeared.
        table.note("absent", f"{table.file} has no {pattern}, so it counts as 0 there.", pattern)
        return []

    kinds = {
        kind: list(dict.fromkeys(name for p in patterns for name in columns(p, "kinds")))
        for kind, patterns in reading.kinds.items()
    }
    summed = {name for group in kinds.values() for name in group}
    for pattern in reading.count:
        if not matching(pattern, reading.kinds, globs=False):
            found = columns(pattern, "--count")
            kinds |= {name: [name] for name in found if name not in summed}
            if not found and "*" not in pattern:
                kinds[pattern] = []
    return kinds
