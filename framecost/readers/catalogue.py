"""Reads tables that have a row for each asset: a catalogue of traits, or the counts of a scene."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import compress

import msgspec
import numpy as np
import polars as pl

from framecost.config.reading import Reading
from framecost.errors import at, listed
from framecost.findings import Finding
from framecost.names import fold, same
from framecost.readers.columns.hints import unit_in, words
from framecost.readers.formats import named_rows, parquet, workbook
from framecost.readers.sources import TableSource, find_table
from framecost.readers.table import MS_IN, Table, Tool, flags, quote
from framecost.readers.text.cells import MISSING, convert

MAX_ROWS = 100_000
MAX_TRAITS = 30
_NAME = re.compile(r"((asset|mesh|prefab|scene|class|kind|entity|actor|model)s?)?[ _]?(name|id)?")
_NO_TRAIT = re.compile(
    r"(.* )?(id|guid|index|row|no|nr|date|timestamp|revision|changelist|version)|unnamed.*|number"
    r"|(.* )?(modified|created|updated|imported)( at| on| time)?|count|instances"
)
_DATE = r"^(19|20)\d\d([-/.]\d\d?[-/.]\d\d?\b.*|(0[1-9]|1[0-2])[0-3]\d)$|^\d\d?[-/.]\d\d?[-/.]\d{4}"
_LIMIT = re.compile(r"\b(limit|budget|max)\b")
_THINGS = r"(instance|actor|asset|entit(y|ie)|object|mesh(es)?|cop(y|ie))s?"
_COUNT = re.compile(
    rf"({_THINGS} |total )?(count|number|amount|quantity|qty|num|n|placed)(( of)? {_THINGS})?"
    r"|instances|copies"
)
_TOTAL = re.compile(r"((grand|sub) ?)?totals?|sum(me)?|gesamt|average|mean")
_TICKS = {"x", "×", "✓", "✔", "✔️", "☑", "✅"}
_SWITCHES = dict.fromkeys(["true", "yes", "y", "on", *_TICKS], 1.0)
_SWITCHES |= dict.fromkeys(["false", "no", "n", "off", "☐", "✗", "✘", "❌"], 0.0)
_SIDES = re.compile(r"(\d{1,6}) ?[x×*] ?(\d{1,6})(?: ?px)?")
_PIXELS = re.compile(r"tex|res(olution)?\b|map\b")
_KILOPIXELS = {1000.0 * n: 1024.0 * n for n in (1, 2, 4, 8, 16)}


class Catalogue(msgspec.Struct, frozen=True):
    """Each asset's numeric traits, and the groups that it is in."""

    name: str
    traits: list[str]
    groups: list[str]
    rows: dict[str, tuple[list[float | None], list[str]]]
    limits_ms: dict[str, float]
    """The most that an asset may cost, for those that have a limit."""
    findings: list[Finding]
    ticked: frozenset[str] = frozenset()
    """The traits that are a tick or nothing, so that an empty cell is a no."""


def read_catalogue(
    source: TableSource,
    reading: Reading,
    known_traits: Collection[str] = (),
    known_groups: Collection[str] = (),
) -> Catalogue:
    """Numbers and yes or no are traits, and text that assets share is a group.

    The known columns are read as such, whatever they hold.
    """
    table, assets = _read_named_rows(source, reading, [*known_traits, *known_groups])
    traits, groups, unused = dict[str, list[float | None]](), {}, []
    limits, ticked = _take_limits(table, assets), set[str]()
    for column in table.columns:
        cells, is_trait = _spell_alike(table, column), bool(same(column, known_traits))
        if same(column, known_groups):
            groups[column] = cells
        elif not (is_trait or any(cells)):
            continue
        elif not is_trait and _is_bookkeeping(table, column):
            unused.append(column)
        elif (values := _read_values(table, column)) is not None:
            traits[column] = values
            if table.is_text(column) and {_SWITCHES.get(fold(c)) for c in cells} == {1, None}:
                ticked.add(column)
        elif is_trait:
            bad = next((at for at, c in enumerate(cells) if c and read_value(column, c) is None), 0)
            cause = f"'{column}' is '{quote(cells[bad])}', not a number. Put one there."
            raise at(table.name, cause, int(table.lines[bad]))
        elif len(set(cells)) < len(cells) or len(cells) < 10:
            groups[column] = cells
            if 2 * len(sized := [c for c in cells if c[:1].isdigit()]) > len(cells):
                message = (
                    f"In {table.file}, {column} has cells such as '{quote(sized[0])}', so it only "
                    "groups the assets. For a rule of thumb, write plain numbers."
                )
                table.note("not-a-trait", message, column)
        else:
            unused.append(column)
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
    findings = table.findings + [Finding("left-out", message, tuple(unused))] * bool(unused)
    return Catalogue(
        table.name, list(traits), list(groups), rows, limits, findings, frozenset(ticked)
    )


def _read_values(table: Table, column: str) -> list[float | None] | None:
    """A trait's values, with None for an empty cell. None if the column is no trait.

    Beside ticks, an empty cell is a no. A size such as 2048x2048 or 2K is the side of its square.
    """
    if not table.is_text(column):
        sides = _KILOPIXELS if _PIXELS.search(words(column)) else {}
        return [None if np.isnan(v) else sides.get(v, v) for v in table.numbers(column).tolist()]
    cells = [fold(cell or "") for cell in table.text(column)]
    empty = 0.0 if _TICKS.intersection(cells) else None
    values = dict.fromkeys(MISSING, empty) | _SWITCHES
    for cell in {*cells} - values.keys():
        if size := _SIDES.fullmatch(cell):
            values[cell] = (int(size[1]) * int(size[2])) ** 0.5
        elif cell.isdecimal() and len(cell) < 7:
            values[cell] = float(cell)
        else:
            return None
    return [values[cell] for cell in cells]


def read_value(trait: str, text: str, decimal: str | None = None) -> float | None:
    """One cell of a trait, as a catalogue reads it. None if it is no value."""
    table = Table(trait, Tool("typed"), {trait: pl.Series([text])}, np.ones(1, np.intp))
    convert(table, decimal, ",")
    return None if table.faults else (_read_values(table, trait) or [None])[0]


def _is_bookkeeping(table: Table, column: str) -> bool:
    """Whether a column holds ids, dates or the like, which say nothing of a cost."""
    dated = table.text(column).drop_nulls().str.contains(_DATE).all()
    return bool(dated or _NO_TRAIT.fullmatch(words(column)))


def _take_limits(table: Table, assets: list[str]) -> dict[str, float]:
    """Remove the columns of limits, and give each asset's least in ms."""
    least = np.full(len(table), np.nan)
    for column in [name for name in table.columns if _LIMIT.search(words(name))]:
        if (unit := table.units.get(column) or unit_in(column)) in ("ms", "us", "ns"):
            least = np.fmin(least, table.numbers(column) * MS_IN[unit])
        elif words(column) not in ("limit", "cost limit", "time limit"):
            continue  # Such as a budget of triangles.
        elif table.text(column).count():
            raise at(table.name, f"'{column}' states no unit. Call it limit_ms or limit_us.")
        del table.columns[column]
    return {name: float(ms) for name, ms in zip(assets, least, strict=True) if np.isfinite(ms)}


def read_scene(source: TableSource, reading: Reading) -> dict[str, float]:
    """The count of each kind. One that is listed several times has the sum."""
    table, assets = _read_named_rows(source, reading)
    found = [name for name in table.numeric() if _COUNT.fullmatch(words(name)) and name != "#"]
    if len(found) != 1:
        has = f"It has {listed(table.columns) or 'only names'}."
        raise at(table.name, f"needs one column of numbers called 'count' to be a scene. {has}")
    counts = Counter[str]()
    for name, count, line in zip(assets, table.numbers(found[0]), table.lines, strict=True):
        if not count >= 0:
            raise at(table.name, f"gives no count of 0 or more for '{quote(name)}'.", int(line))
        counts[name] += count
    return {name: float(count) for name, count in counts.items()}


def _read_named_rows(
    given: TableSource, reading: Reading, no_names: Collection[str] = ()
) -> tuple[Table, list[str]]:
    """The table without its column of names, which is none of `no_names`, and those names."""
    source = find_table(given)
    own = Reading(decimal=reading.decimal, encoding=reading.encoding)
    tables = source.tables(own, (parquet.FORMAT, workbook.FORMAT, named_rows.FORMAT))
    if len(tables) != 1 or not len(table := tables[0]):
        raise at(source.name, "should hold one table, with a header and a row for each asset.")
    if len(table) > MAX_ROWS:
        raise at(source.name, f"has over {MAX_ROWS:,} rows, the limit. Split it.")
    keys = (column for column in _rank_name_columns(table) if not same(column, no_names))
    if (key := next(keys, None)) is None:
        raise at(source.name, "has no column of names. Give it one that is called 'asset'.")
    table = _drop_totals(table, key)
    for row in table.text(key).is_null().arg_true().head(1):
        raise at(source.name, f"has no name under '{key}'. Add it.", int(table.lines[row]))
    assets = _spell_alike(table, key)
    del table.columns[key]
    return table, assets


def _drop_totals(table: Table, key: str) -> Table:
    """Without the rows that are named as totals, and either hold a sum or are in no group."""
    labels = table.text(key).fill_null("").to_list()
    totals = np.array([bool(_TOTAL.fullmatch(fold(label).rstrip(":"))) for label in labels])
    if totals.all() or not totals.any():
        return table
    texts = [table.text(name) for name in table.columns if table.is_text(name) and name != key]
    blank = [flags(text.is_null()) for text in texts if text.filter(~totals).null_count() == 0]
    sums = [np.isclose(x, np.nansum(x[~totals])) & (x > 0) for x in table.numeric().values()]
    totals &= np.any([np.zeros(len(table), bool), *blank, *sums], axis=0)
    table = table.keep(~totals)
    if dropped := list(compress(labels, totals)):
        message = f"In {table.file}, the row {listed(dropped)} sums up the others, and is not used."
        table.note("left-out", message, *dropped)
    return table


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
