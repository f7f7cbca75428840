"""Chooses the counts and the weight, from the roles and the options."""

import re
from collections.abc import Collection

from framecost import names
from framecost.config.reading import Reading
from framecost.errors import at, listed, nearest
from framecost.readers.columns import hints
from framecost.readers.columns.misnamed import is_misnamed_count
from framecost.readers.columns.shapes import is_restless
from framecost.readers.table import SUMMARY_ROWS, TIMES, Role, Table, Use, ignored

_NOT_NAMED = "not among the counts that were named"
OUTVOTED = "no count in most of the captures"


def choose_counts(
    table: Table, reading: Reading, times: list[str], given: Collection[str], *, sole: bool
) -> dict[str, list[str]]:
    """Each kind, with the columns whose sum it is. Only those columns keep the role of a count.

    They are those that the options name and those `given` for the whole file, or else all counts.
    Unless the file is the `sole` one, a count that its tool omits while it is zero may be absent.
    """
    numeric = [name for name in table.numeric() if name not in times]

    def columns(pattern: str, option: str) -> list[str]:
        found = [name] if (name := names.find(pattern, table.columns)) else []
        if not found and re.search(r"[*?[]", pattern):
            found = names.select(pattern, numeric)
        if set(found) & set(times):
            raise at(table.name, f"'{found[0]}' is the time, so it cannot be a count ({option}).")
        if found:
            return found
        if sole or not names.fold(pattern).startswith(table.tool.omitted_if_zero):
            hint = nearest(pattern, numeric)
            raise at(table.name, f"has no column '{pattern}' ({option}). {hint}")
        table.note("absent", f"{table.file} has no {pattern}, so it counts as 0 there.", pattern)
        return []

    kinds = {
        kind: list(dict.fromkeys(name for p in patterns for name in columns(p, "kinds")))
        for kind, patterns in reading.kinds.items()
    }
    summed = {name for group in kinds.values() for name in group}
    for pattern in reading.count:
        if not names.find(pattern, reading.kinds):
            found = columns(pattern, "--count")
            kinds |= {name: [name] for name in found if name not in summed}
            if not found and "*" not in pattern:
                kinds[pattern] = []
    for name in table.used_as(Use.COUNT):
        if not (reading.count or reading.kinds) or (name in given and name not in summed):
            kinds[name] = [name]
        else:
            table.roles[name] = ignored(_NOT_NAMED)
    unnamed = [kind for kind in kinds if kind.isdigit() and not table.is_constant(kind)]
    # In a log with no header, a restless column beside a steady one is a measurement.
    restless = [n for n in unnamed if len(table) > SUMMARY_ROWS and is_restless(table.stored(n))]
    for name in restless if len(restless) < len(unnamed) and not reading.count else ():
        table.roles[name] = ignored("changes in most rows, as a measurement does")
        unnamed.remove(name)
        del kinds[name]
    if len(unnamed) > 1 and not reading.count:
        cause = f"The columns {listed(unnamed)} have no names, and are all fitted as counts."
        table.note("guessed-count", f"{cause} If one is none, choose with --count.", *unnamed)
    table.assign((name for group in kinds.values() for name in group), Role(Use.COUNT))
    return kinds


def note_left_out(table: Table, time: str) -> None:
    """Say which changing columns are not fitted, of those that a reader might take for counts."""
    by_reason: dict[str, list[str]] = {}
    for name in table.numeric(table.used_as(Use.IGNORED, Use.NOTE, Use.STATE, Use.PART)):
        role = table.roles[name]
        named_as_time = hints.unit_in(name) or name in table.units
        named_as_time = named_as_time or hints.role_by_name(name).use in TIMES
        guessed = name in table.guessed and not named_as_time and role.reason != "empty"
        if (guessed or role.reason in (_NOT_NAMED, OUTVOTED)) and not table.is_constant(name):
            by_reason.setdefault(role.reason or "a label", []).append(name)
    noted = {name for group in by_reason.values() for name in group}
    for name in table.numeric(table.used_as(Use.IGNORED, Use.PART, Use.LOAD, Use.CLOCK)):
        unsaid = name in table.guessed and name not in noted and not table.is_constant(name)
        if unsaid and is_misnamed_count(table, name, table.ms(time)):
            by_reason.setdefault("named as a measurement", []).append(name)
    if by_reason:
        groups = "; ".join(f"{listed(group, 5)} ({why})" for why, group in by_reason.items())
        message = f"These columns change, but are not fitted as counts: {groups}."
        every = [name for group in by_reason.values() for name in group]
        table.note("left-out", f"{message} To fit one, name the counts with --count.", *every)


def choose_weight(table: Table, reading: Reading) -> str | None:
    """The column that says how many samples each row stands for, if there is one."""
    if not reading.weight:
        return next((n for n in table.used_as(Use.WEIGHT) if not table.is_constant(n)), None)
    name = table.find(reading.weight, "--weight")
    if table.roles[name].use is Use.THREAD or name in reading.count:
        raise at(table.name, f"'{name}' cannot be both the weight and a time or a count.")
    table.roles[name] = Role(Use.WEIGHT)
    return name
