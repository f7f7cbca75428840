"""Which rows belong together: `--where`, `--by`, and the refusal of rows of different things."""

import re
from fnmatch import fnmatchcase

from msgspec.structs import replace

from framecost import names
from framecost.config.reading import Reading
from framecost.errors import FramecostError, at, listed, nearest
from framecost.labels import HIDDEN, KNOWN, fold_label, is_private, redact_label
from framecost.readers.columns import hints
from framecost.readers.metadata import key_for
from framecost.readers.remedies import MissingOptionsError, Options, Way
from framecost.readers.table import Role, Table, Use, flags, quote
from framecost.readers.text.cells import PLAIN

MOST_GROUPS = 1000


def locate(table: Table, typed: str, option: str = "--where") -> tuple[str, bool]:
    """The column or the metadata key that the user means, and whether it is a column."""
    if key_for(typed) in table.metadata and not names.same(typed, table.columns):
        return key_for(typed), False
    if (found := names.find(typed, table.columns)) is None:
        hint = nearest(typed, [*table.columns, *table.metadata])
        raise at(table.name, f"has no column or metadata '{typed}' ({option}). {hint}")
    return found, True


def has_key(table: Table, typed: str) -> bool:
    """Whether `locate` finds a column or a metadata key."""
    return key_for(typed) in table.metadata or names.find(typed, table.columns) is not None


def pooled_keys(reading: Reading) -> frozenset[str]:
    """The keys that `where` matches with a glob."""
    globbed = (key for key, value in reading.where.items() if re.search(r"[*?[]", value))
    return frozenset(map(key_for, globbed))


def by_keys(table: Table, reading: Reading) -> list[str]:
    """The keys of `--by`. A comma in a column's own name separates nothing."""
    return [reading.by] if reading.by and has_key(table, reading.by) else reading.by_keys


def values_of(table: Table, key: str, most: int = MOST_GROUPS + 1) -> list[str]:
    """The first values that a column or metadata key takes, in the order of the file."""
    name, is_column = locate(table, key)
    if not is_column:
        return [table.metadata[name]]
    return table.text(name).fill_null("").unique(maintain_order=True).head(most).to_list()


def keep_where(table: Table, key: str, wanted: str) -> Table | None:
    """The rows where `key` has this value, in any case, or matches it as a glob. None if none."""
    name, is_column = locate(table, key)
    values = values_of(table, key, len(table))
    same = [value for value in values if _is_same_value(value, wanted)]
    same = same or [value for value in values if fnmatchcase(value.casefold(), wanted.casefold())]
    if not same and "[hidden #" in wanted:  # As a message gave it.
        same = [value for value in values if fold_label(key_for(name), value) == names.fold(wanted)]
    if not same or not is_column:
        return table if same else None
    table = table.keep(flags(table.text(name).fill_null("").is_in(same)), f"{name} is not {wanted}")
    # The user has said that these rows belong together.
    if table.is_text(name) or (not hints.is_countable(name) and table.is_constant(name)):
        table.assign([name], Role(Use.NOTE))
    return table


def _is_same_value(value: str, wanted: str) -> bool:
    if PLAIN.fullmatch(value) and PLAIN.fullmatch(wanted):
        return float(value) == float(wanted)
    return names.fold(value or "(empty)") == names.fold(wanted or "(empty)")


def split_by(table: Table, key: str) -> list[tuple[str, Table]]:
    """The table's rows for each value of a column or metadata key."""
    name, is_column = locate(table, key, "--by")
    values = values_of(table, key)
    if not is_column:
        return [(values[0], table)]
    if len(values) > MOST_GROUPS:
        raise at(table.name, f"'{name}' has over {MOST_GROUPS:,} values, too many to fit each.")
    labels = table.text(name).fill_null("")
    table.assign([name], Role(Use.NOTE))
    if table.dropped and len(values) > 1:  # They belong to no one group.
        reasons = listed(f"{rows:,} {reason}" for reason, rows in table.dropped.items())
        table = replace(table, dropped={}, findings=list(table.findings))
        table.note("ignored", f"Left out before the rows were grouped: {reasons}.")
    return [(value or "(empty)", table.keep(flags(labels == value))) for value in values]


def hide_if_private(key: str, value: str) -> str:
    """A value that tells rows apart, as it may be printed."""
    return HIDDEN if is_private(key_for(key)) else redact_label(key_for(key), value)


def unmatched_error(tables: list[Table], key: str, wanted: str) -> FramecostError:
    """The error for a `--where` that keeps nothing. It offers only values that may be printed."""
    name, is_column = locate(tables[0], key)
    values = [value for table in tables for value in values_of(table, key)]
    label, varies = key_for(name), is_column and len(set(values)) > 1
    shown = label in KNOWN or (varies and not is_private(label))
    offered = [redact_label(label, value) for value in values if shown]
    hint = nearest(wanted, offered) if offered else f'inspect --by "{key}" shows its values.'
    return at(tables[0].name, f"has no rows where {key} is '{wanted}' (--where). {hint}")


def _shorten(values: list[str]) -> list[str]:
    """The values as a message quotes them, at more length where they would look alike."""
    short = list(map(quote, values))
    return short if len(set(short)) == len(set(values)) else [quote(value, 160) for value in values]


def mixed_error(
    file: str,
    values: dict[str, list[str]],
    reading: Reading,
    example: dict[str, str],
    what: str = "rows",
) -> FramecostError:
    """The refusal to pool different things, with the options that settle it.

    `values` gives those of each key that tells them apart, and `example` those of one thing.
    """
    shown = {key: [hide_if_private(key, value) for value in own] for key, own in values.items()}
    kinds = "; ".join(f"'{key}' is {listed(_shorten(own), 6)}" for key, own in shown.items())
    one = {key: hide_if_private(key, value) for key, value in example.items()}
    ways: dict[Way, Options] = {
        Way.EACH: (("by", ",".join([*reading.by_keys, *values])),),
        Way.ONE: tuple(("where", f"{k}={'VALUE' if v == HIDDEN else v}") for k, v in one.items()),
    }
    return MissingOptionsError(file, f"mixes {what} of different things: {kinds}.", ways)
