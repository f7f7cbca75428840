"""Finds the counts that stand in labels or in the header, such as `grid, 5k boids` or `N=100`."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatchcase

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost import names
from framecost.config.reading import Reading
from framecost.errors import listed
from framecost.readers import paths
from framecost.readers.columns import hints
from framecost.readers.columns.shapes import MOST_SWEPT, is_round, is_swept, is_whole, thin
from framecost.readers.metadata import key_for
from framecost.readers.table import MS_IN, TIMES, Column, Role, Table, Use, flags

_NUMBER = re.compile(
    r"(?<![\d.])(?<!\d[x×:,])(?:[1-9]\d{0,2}(?:[,.' ]\d{3})+(?!\d)|\d+(?:\.\d+)?[kKM](?![a-z])|\d+)"
    r"(?![x×%]|[.:,]?\d)"
)
_MOST_LABELS, _FEWEST_LEVELS, _LONGEST_LABEL = 2000, 3, 200
_UNNAMED, _AREA = "count", "area"


class LabelledCount(msgspec.Struct, frozen=True):
    """A count within a label."""

    count: float
    kind: str
    rest: str
    """The label without it."""


def find_counts(labels: Iterable[str]) -> dict[str, LabelledCount]:
    """The count in each label that has one.

    It is a number that varies beside a word for things, or else one that takes round values among
    labels that are otherwise alike.
    """
    found = {label: list(_candidates(label)) for label in labels if len(label) < _LONGEST_LABEL}
    levels: dict[tuple[str, str], set[float]] = defaultdict(set)

    def family(one: LabelledCount) -> tuple[str, str]:
        return one.kind, "" if hints.has(one.kind, hints.ENTITY) else one.rest

    def merit(one: LabelledCount) -> tuple[bool, bool, bool, int]:
        own, named = levels[family(one)], one.kind not in (_UNNAMED, _AREA)
        chosen = one.kind == _AREA or is_round(np.array(list(own)))
        swept = chosen and len(own) >= _FEWEST_LEVELS - named
        entities = hints.has(one.kind, hints.ENTITY)
        return swept or (entities and len(own) > 1), entities, named, len(own)

    for one in (one for own in found.values() for one in own):
        levels[family(one)].add(one.count)
    best = {label: max(own, key=merit) for label, own in found.items() if own}
    return {label: one for label, one in best.items() if merit(one)[0]}


def _candidates(label: str) -> Iterator[LabelledCount]:
    """Each number that may be a count: no measurement, setting, or number of a run."""
    if area := re.search(r"(?<![\d.])\d{1,6}(?: ?[x×] ?\d{1,6}){1,2}(?![\d.])", label):
        cells = math.prod(map(float, re.findall(r"\d+", area[0])))
        yield LabelledCount(cells, _AREA, label.replace(area[0], "").strip(" ,_-"))
        label = label.replace(area[0], area[0].replace(" ", ""))
    for found in _NUMBER.finditer(label):
        start, end = found.span()
        before = re.search(r"(?:([^\W\d_]+)[\s_:=/(#-]*)?~?$", label[:start])
        after = re.match(r"\+?[\s_-]*([^\W\d_]*)", label[end:])
        assert before and after
        lead, noun = before[1] or "", after[1]
        count = paths.parse_number(re.sub("[' ]", "", found[0]))
        if count is None or hints.unit_in(noun) not in (None, "fps", "ms") or _is_other(noun):
            continue
        if hints.unit_in(noun) and not label[end:].startswith("_"):
            continue
        if re.match(r"[23][dD]\b", label[start:]):
            continue
        kind = _UNNAMED
        if hints.is_countable(noun) and not hints.unit_in(noun):
            kind, end = noun, end + after.end()
        elif _is_other(lead) or paths.RUN.fullmatch(lead.lower()) or lead in ("p", "P"):
            if lead.lower() not in ("time", "scene", "case"):
                continue
        elif hints.is_counted(lead):
            kind, start = lead, before.start()
        elif noun and label[end].isalpha():
            continue
        rest = label[:start].rstrip(" ,_-=:/~(") + " " + label[end:].lstrip(" ,_-:)")
        yield LabelledCount(count, kind, rest.strip())


def _is_other(word: str) -> bool:
    """Whether a word beside a number says that it counts something other than entities."""
    setting = (
        word == "B"
        or hints.is_parallelism(word)
        or (hints.has(word, hints.SETTING) and word.lower() != "size")
    )
    return setting or bool(hints.RUN_LENGTH.fullmatch(word.lower())) or hints.is_no_thing(word)


def has_count(table: Table) -> bool:
    """Whether a column of numbers that changes is named as a count, or could be a swept one."""
    for name, values in table.numeric().items():
        use = hints.role_by_name(name, table.units.get(name)).use
        if use is not Use.COUNT or hints.is_parallelism(name):
            continue
        some = thin(values)
        changes = len(some) and np.fmin.reduce(some) < np.fmax.reduce(some)
        if changes and (hints.is_counted(name) or (is_whole(some) and is_round(some))):
            return True
    return False


def with_counts_of_parts(tables: list[Table], reading: Reading) -> list[Table]:
    """A file's tables with the count that each one's name gives, as a sheet `500 boids` does."""
    part = tables[0].part or ""
    titles = [table.metadata.get(part, "") for table in tables]
    found = find_counts(titles)
    counted = [(t, found[title]) for t, title in zip(tables, titles, strict=True) if title in found]
    kind = name_kind(found.values())
    own = (has_count(t) or t.used_as(Use.COUNT) or kind in t.columns for t, _ in counted)
    if _is_selected(found, reading) or 2 * len(counted) <= len(tables) or any(own):
        return tables
    for table, one in counted:
        table.columns = table.columns | {kind: np.full(len(table), one.count)}
        table.metadata[part] = one.rest or "untitled"
        _announce(table, kind, f"the name of each {part}")
        if others := [title for title in titles if title not in found]:
            table.note("ignored", f"Skipped, for no count in the {part}'s name: {listed(others)}.")
    return [table for table, _ in counted]


def _is_selected(labels: Collection[str], reading: Reading) -> bool:
    """Whether `--where` asks for one of these labels whole, with its number."""
    wanted = [value.casefold() for value in reading.where.values() if re.search(r"\d", value)]
    return any(fnmatchcase(label.casefold(), value) for label in labels for value in wanted)


def add_stated_counts(table: Table, reading: Reading) -> None:
    """Make a count of metadata such as `particles: 500`, where no column is named as one."""
    if table.used_as(Use.COUNT) or has_count(table) or any(map(hints.is_counted, table.columns)):
        return
    chosen = set(map(key_for, [*reading.where, *reading.by_keys]))
    for key in [key for key in table.metadata if key not in chosen]:
        noun = re.sub(r"^(?:num(?:ber)?|nb?)_?(?:of)?|count$", "", key)
        named = key in ("n", _UNNAMED) or hints.ends_in(noun, hints.ENTITY)
        if named and (count := paths.parse_number(table.metadata[key])) is not None:
            del table.metadata[key]
            table.columns = table.columns | {key: np.full(len(table), count)}
            _announce(table, key, "each file's metadata")


def with_labelled_count(table: Table, reading: Reading) -> Table:
    """The table with a count from its header or its labels, if it has no column of counts."""
    if (
        reading.kinds
        or table.used_as(Use.COUNT)
        or any(names.select(typed, table.columns) for typed in reading.count)
    ):
        return table
    if (stacked := _stack_columns(table, reading)) is not None:
        return stacked
    # A tool's columns are as its format says.
    texts = [
        n for n in table.columns if table.is_text(n) and (n not in table.roles or n == "section")
    ]
    for name in texts if texts and (len(table) <= MOST_SWEPT or not has_count(table)) else ():
        labels = table.text(name)
        if labels.head(10 * _MOST_LABELS).n_unique() > _MOST_LABELS:
            continue
        found = find_counts(labels.drop_nulls().unique(maintain_order=True))
        counted = flags(labels.is_in(list(found)))
        # Only a short table is a list of tests, of which some may have no count.
        most = 2 * counted.sum() > len(table) or not has_count(table)
        if not (found and most) or (not counted.all() and len(table) > _MOST_LABELS):
            continue
        own = table.keep(counted, f"no count in {name}")
        labels, kind = own.text(name), name_kind(found.values())
        counts = labels.replace_strict({label: one.count for label, one in found.items()})
        rests = labels.replace_strict({label: one.rest for label, one in found.items()})
        if kind in table.columns or has_count(own):
            # A label such as `grid_500` beside a count of 500 names only the method.
            again = any(np.array_equal(counts, column) for column in table.numeric().values())
            if again and not _is_selected(found, reading):
                table = replace(table, columns=table.columns | {name: rests})
            continue
        table = own
        table.columns |= {name: rests, kind: counts.to_numpy()}
        return _announce(table, kind, f"each label of '{name}'")
    return table


def _stack_columns(table: Table, reading: Reading) -> Table | None:
    """A table with a column for each count, with those columns one below another. Else None."""
    numeric = table.numeric()
    found = find_counts(n for n in numeric if n not in table.roles) if len(numeric) < 200 else {}
    others = [name for name in table.columns if name not in found]
    kind, kept = name_kind(found.values()), {name: table.columns[name] for name in others}
    # The corner may name what is counted across the top, as "threads \\ bodies" does.
    corner = re.split(r"\s*[\\/]\s*", others[0]) if found and others else []
    across = [side for side in corner if hints.is_counted(side) and not hints.is_parallelism(side)]
    if across and kind == _UNNAMED and (len(corner) > 1 or table.is_text(others[0])):
        kind = across[-1]
        kept[next((side for side in corner if side != kind), "case")] = kept.pop(others[0])
    own = replace(table, columns=kept)
    measured = [name for name in own.numeric() if found and not hints.is_parallelism(name)]
    uses = {hints.role_by_name(name, table.units.get(name)).use for name in measured}
    if not found or not uses.isdisjoint(TIMES) or has_count(own) or {*reading.time} & {*numeric}:
        return None
    if _follow_rows(table, list(found), measured):
        return None
    levels = sorted({one.count for one in found.values()})
    place = np.tile(np.arange(len(table)), len(levels))
    columns: dict[str, Column] = {name: column[place] for name, column in kept.items()}
    columns[kind] = np.repeat(levels, len(table))
    stacked = replace(table, columns=columns, lines=table.lines[place], units=dict(table.units))
    for name, one in found.items():
        target = one.rest if one.rest and one.rest not in (*kept, kind) else "value"
        values = table.numbers(name)
        if name in table.units:  # The columns may differ in their units.
            unit = stacked.units[target] = "fps" if table.units[name] == "fps" else "ms"
            values = values * (1 if unit == "fps" else MS_IN[table.units[name]])
        column = np.asarray(columns.setdefault(target, np.full(len(place), np.nan)))
        column[columns[kind] == one.count] = values
    return _announce(stacked, kind, "each column's name")


def _follow_rows(table: Table, results: list[str], others: list[str]) -> bool:
    """Whether the results change far more down a column of rising numbers than across the top."""
    cells = np.array([table.numeric()[name] for name in results], float)
    if not any(is_swept(n) and is_whole(n) for n in table.numeric(others).values()):
        return False
    if not (cells > 0).all():
        return False
    down, across = (np.ptp(np.log(cells).mean(axis=axis)) for axis in (0, 1))
    return bool(down > 2 * across)


def name_kind(found: Iterable[LabelledCount]) -> str:
    """What all these labels count, or just `count` if they differ."""
    kinds = {one.kind.lower(): one.kind for one in found}
    return kinds.popitem()[1] if len(kinds) == 1 else _UNNAMED


def _announce(table: Table, kind: str, where: str) -> Table:
    table.assign([kind], Role(Use.COUNT))
    cause = f"The count '{kind}' is the number in {where}."
    table.note("guessed-count", f"{cause} If it is none, add a column of counts.", kind)
    return table
