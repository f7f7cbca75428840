"""Reads tables that have a row for each asset: a catalogue of traits, or the counts of a scene."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from framecost.config.reading import Reading
from framecost.errors import at, listed
from framecost.findings import Finding
from framecost.names import fold
from framecost.readers.formats import named_rows, parquet, workbook
from framecost.readers.sources import TableSource, find_table
from framecost.readers.table import Table, quote

MAX_ROWS = 100_000
MAX_TRAITS = 30
_NAME = re.compile(r"((asset|mesh|prefab|scene|class|kind|entity|actor|model)s?)?[ _]?(name|id)?")
_NO_TRAIT = re.compile(r"(.*[ _])?(id|guid|index|row|#|no\.?|nr\.?)|unnamed.*")
_LIMIT = re.compile(r"(limit|budget|max)[ _(]+(?P<unit>ms|[uµμ]s|ns)\)?")
_MS_IN = {"m": 1.0, "n": 1e-6}
SWITCHES = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}


@dataclass(frozen=True, slots=True)
class Catalogue:
    """Each asset's numeric traits, and the groups that it is in."""

    name: str
    traits: list[str]
    groups: list[str]
    rows: dict[str, tuple[list[float | None], list[str]]]
    limits_ms: dict[str, float]
    """The most that an asset may cost, for those that have a limit."""
    findings: list[Finding]


def read_catalogue(source: TableSource, reading: Reading) -> Catalogue:
    """Numbers and yes or no are traits, and text that assets share is a group."""
    table, assets = _read_named_rows(source, reading)
    traits, groups, limits, unused = {}, {}, {}, []
    for column in table.columns:
        if limit := _LIMIT.fullmatch(fold(column)):
            ms = table.numbers(column) * _MS_IN.get(limit["unit"][0], 1e-3)
            limits = {name: float(v) for name, v in zip(assets, ms, strict=True) if np.isfinite(v)}
        elif not table.is_text(column) and not _NO_TRAIT.fullmatch(fold(column)):
            traits[column] = [None if np.isnan(v) else v for v in table.numbers(column).tolist()]
        elif (cells := _spell_alike(table, column)) and {*map(fold, cells)} <= {"", *SWITCHES}:
            traits[column] = [SWITCHES.get(fold(cell)) for cell in cells]
        elif table.is_text(column) and (len(set(cells)) < len(cells) or len(cells) < 10):
            groups[column] = cells
        else:
            unused.append(column)
    traits = {name: values for name, values in traits.items() if set(values) != {None}}
    if len(traits) + len(groups) > MAX_TRAITS:
        raise at(table.name, f"has over {MAX_TRAITS} traits and groups, the limit. Remove some.")
    rows: dict[str, tuple[list[float | None], list[str]]] = {}
    for place, name in enumerate(assets):
        row = [v[place] for v in traits.values()], [v[place] for v in groups.values()]
        if rows.setdefault(name, row) != row:
            cause = f"lists '{quote(name)}' again, with other values. Keep one row."
            raise at(table.name, cause, int(table.lines[place]))
    message = (
        f"In {table.file}, {listed(unused)} is no trait and groups no assets, and is not used."
    )
    findings = [Finding("left-out", message, tuple(unused))] * bool(unused)
    return Catalogue(table.name, list(traits), list(groups), rows, limits, findings)


def read_scene(source: TableSource, reading: Reading) -> dict[str, float]:
    """The count of each kind. One that is listed several times has the sum."""
    table, assets = _read_named_rows(source, reading)
    numeric = list(table.numeric())
    named = [
        n for n in numeric if re.search(r"count|instances|number|amount|quantity|^n$", fold(n))
    ]
    if len(found := named or numeric) != 1:
        raise at(table.name, "needs a column of names, and one of numbers that is called 'count'.")
    counts = Counter[str]()
    for name, count, line in zip(assets, table.numbers(found[0]), table.lines, strict=True):
        if not count >= 0:
            raise at(table.name, f"gives no count of 0 or more for '{quote(name)}'.", int(line))
        counts[name] += count
    return {name: float(count) for name, count in counts.items()}


def _read_named_rows(given: TableSource, reading: Reading) -> tuple[Table, list[str]]:
    """The table without its column of names, and those names."""
    source = find_table(given)
    own = Reading(decimal=reading.decimal, encoding=reading.encoding)
    tables = source.tables(own, (parquet.FORMAT, workbook.FORMAT, named_rows.FORMAT))
    if len(tables) != 1 or not len(table := tables[0]):
        raise at(source.name, "should hold one table, with a header and a row for each asset.")
    if len(table) > MAX_ROWS:
        raise at(source.name, f"has over {MAX_ROWS:,} rows, the limit. Split it.")
    if (key := next(_rank_name_columns(table), None)) is None:
        raise at(source.name, "has no column of names. Give it one that is called 'asset'.")
    for row in table.text(key).is_null().arg_true().head(1):
        raise at(source.name, f"has no name under '{key}'. Add it.", int(table.lines[row]))
    assets = _spell_alike(table, key)
    del table.columns[key]
    return table, assets


def _rank_name_columns(table: Table) -> Iterator[str]:
    """The columns of text, first those that tell most rows apart, then those called so."""
    text = [name for name in table.columns if table.is_text(name) and table.text(name).count()]
    yield from sorted(
        text,
        key=lambda name: (
            2 * table.text(name).n_unique() <= len(table),
            not _NAME.fullmatch(fold(name)),
            fold(name).endswith("id"),
        ),
    )


def _spell_alike(table: Table, column: str) -> list[str]:
    """A column's cells, each in the letter case in which it first appears."""
    first: dict[str, str] = {}
    return [first.setdefault(fold(cell or ""), cell or "") for cell in table.text(column)]
