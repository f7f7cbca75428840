"""Chooses the counts and the weight, from the roles and the options."""

import re
from collections.abc import Collection

import numpy as np

from framecost import names
from framecost.config.reading import Reading
from framecost.errors import at, listed, nearest
from framecost.readers.columns import hints
from framecost.readers.columns.false_counts import holds_results
from framecost.readers.columns.misnamed import is_misnamed_count
from framecost.readers.columns.shapes import is_restless, thin
from framecost.readers.remedies import MissingOptionsError, Way
from framecost.readers.table import SUMMARY_ROWS, TIMES, Role, Table, Use, ignored, quote

_RELATED = 0.9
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
    if sole and not (reading.count or reading.kinds):
        _take_load_if_counts_are_still(table)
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
        _refuse_related(table, unnamed, times[0])
        cause = f"The columns {listed(unnamed)} have no names, and are all fitted as counts."
        table.note("guessed-count", f"{cause} If one is none, choose with --count.", *unnamed)
    table.assign((name for group in kinds.values() for name in group), Role(Use.COUNT))
    return kinds


def _refuse_related(table: Table, unnamed: list[str], time: str) -> None:
    """Refuse nameless columns that move together, as a count and its triangles do.

    Of those that the time follows, the likeliest count is the one with the fewest reversals.
    """
    columns = np.nan_to_num([*map(thin, map(table.stored, unnamed)), thin(table.ms(time))])
    with np.errstate(all="ignore"):
        related = np.nan_to_num(np.corrcoef(columns))
    if np.triu(related[:-1, :-1], 1).max() > _RELATED:
        followed = np.flatnonzero(related[-1, :-1] >= related[-1, :-1].max() - (1 - _RELATED))
        best = min(followed, key=lambda at: np.count_nonzero(np.diff(columns[at]) < 0))
        cause = f"its columns {listed(unnamed)} have no names, and not all can be counts."
        raise MissingOptionsError(table.name, cause, {Way.ONE: (("count", unnamed[best]),)})


def _take_load_if_counts_are_still(table: Table) -> None:
    """In a table of results whose counts never change, fit the first load that does."""
    counts = table.used_as(Use.COUNT)
    loads = [n for n in table.numeric(table.used_as(Use.LOAD)) if not table.is_constant(n)]
    if loads and counts and len(table) <= SUMMARY_ROWS and all(map(table.is_constant, counts)):
        table.assign(loads[:1], Role(Use.COUNT))
        cause = f"{loads[0]} is fitted as the count, since no other count changes."
        table.note("guessed-count", f"{cause} To choose another, use --count.", loads[0])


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
    # Only in a log do loads play a part: they show what the camera adds.
    for name in table.numeric(table.used_as(Use.LOAD) if holds_results(table) else ()):
        if name in table.guessed and not table.is_constant(name):
            by_reason.setdefault("taken to follow from the counts", []).append(name)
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


def note_tuning(table: Table, kinds: list[str]) -> None:
    """Say so if the only count is named as a block size or the like, or is below such a title."""
    if len(kinds) != 1 or not holds_results(table):
        return
    titles = table.text("section").head(1).to_list() if "section" in table.columns else []
    for name in filter(hints.is_tuning, [*kinds, *filter(None, titles)]):
        cause = f"These rows seem to vary '{quote(name)}', which is a setting"
        table.note("guessed-count", f"{cause}, so the cost of {kinds[0]} is no entity's.", *kinds)


def choose_weight(table: Table, reading: Reading) -> str | None:
    """The column that says how many samples each row stands for, if there is one."""
    if not reading.weight:
        return next((n for n in table.used_as(Use.WEIGHT) if not table.is_constant(n)), None)
    name = table.find(reading.weight, "--weight")
    if table.roles[name].use is Use.THREAD or name in reading.count:
        raise at(table.name, f"'{name}' cannot be both the weight and a time or a count.")
    table.roles[name] = Role(Use.WEIGHT)
    return name
