"""Which rows belong together: `where`, `by`, `between`, events, and the refusal of mixed rows."""

import glob
import re
from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np
import polars as pl

from framecost.errors import FramecostError, at, listed, nearest
from framecost.labels import HIDDEN, is_private, may_print, redact
from framecost.readers import metadata, names
from framecost.readers.capture import Event
from framecost.readers.cells import PLAIN
from framecost.readers.table import Kind, Role, Table, constant, matching, of_kind, shown

MOST_GROUPS = 1000
_SHORTEST_STRETCH = 10


def locate(table: Table, key: str, option: str) -> tuple[str, bool]:
    """The column or else the metadata key that the user means, and whether it is a column."""
    if found := matching(key, table.columns, globs=False):
        return found[0], True
    if metadata.key_for(key) in table.metadata:
        return metadata.key_for(key), False
    choices = nearest(key, [*table.columns, *table.metadata])
    raise at(table.name, f"has no column or metadata '{key}' ({option}). {choices}")


def values_of(table: Table, key: str) -> list[str]:
    """The values that a column or metadata key takes, in the order of the file."""
    name, is_column = locate(table, key, "--where")
    if not is_column:
        return [table.metadata[name]]
    return (
        table.text(name).fill_null("").unique(maintain_order=True).head(MOST_GROUPS + 1).to_list()
    )


def value_hint(tables: list[Table], key: str, wanted: str) -> str:
    """A sentence that offers the value nearest to `wanted`, among those that may be printed."""
    name, is_column = locate(tables[0], key, "--where")
    values = [value for table in tables for value in values_of(table, key)]
    varies = is_column and len(set(values)) > 1
    label = metadata.key_for(name)
    offered = [v for v in values if may_print(label, v) or (varies and not is_private(label, v))]
    return nearest(wanted, offered) if offered else f"inspect --by {key} shows its values."


def public(key: str, value: str) -> str:
    """A value from a column that varies, or a stand-in if it looks private."""
    return HIDDEN if is_private(metadata.key_for(key), value) else value


def where(table: Table, key: str, wanted: str) -> Table | None:
    """The rows where `key` has this value, in any case, or matches it as a glob."""
    name, is_column = locate(table, key, "--where")
    values = values_of(table, key)
    if is_column and len(values) > MOST_GROUPS:
        values = table.text(name).fill_null("").unique().to_list()
    same = [value for value in values if _same(value, wanted)]
    same = same or [value for value in values if fnmatchcase(value.casefold(), wanted.casefold())]
    if not same or not is_column:
        return table if same else None
    rows = table.text(name).fill_null("").is_in(same).to_numpy()
    table = table.keep(rows, f"{name} is not {wanted}")
    if isinstance(column := table.columns[name], pl.Series):
        # The user has said that these belong together.
        table.roles = table.roles | {name: Role(Kind.NOTE)}
    elif not names.countable(name) and constant(column):
        table.roles = table.roles | {name: Role(Kind.NOTE)}
    return table


def _same(value: str, wanted: str) -> bool:
    if PLAIN.fullmatch(value) and PLAIN.fullmatch(wanted):
        return float(value) == float(wanted)
    return value.casefold() == wanted.strip().casefold()


def groups(table: Table, key: str) -> list[tuple[str, Table]]:
    """The table's rows for each value of a column or metadata key."""
    name, is_column = locate(table, key, "--by")
    values = values_of(table, key)
    if not is_column:
        return [(values[0], table)]
    if len(values) > MOST_GROUPS:
        raise at(table.name, f"'{name}' has over {MOST_GROUPS:,} values, too many to fit each.")
    labels = table.text(name).fill_null("")
    table = replace(table, roles=table.roles | {name: Role(Kind.NOTE)})
    return [(value or "(empty)", table.keep((labels == value).to_numpy())) for value in values]


def mixed_error(name: str, key: str, values: list[str], what: str = "rows") -> FramecostError:
    """The refusal to pool different things."""
    values = [public(key, value) for value in values]
    example = next((value for value in values if value not in ("dwm.exe", "")), values[0])
    example = "VALUE" if example == HIDDEN else example
    keep, each = (
        argument if re.fullmatch(r"[\w.=/-]+", argument) else f'"{argument}"'
        for argument in (f"{key}={example[:80]}", key)
    )
    cause = f"mixes {what} of different things: '{key}' is {listed(map(shown, values), 6)}."
    return at(name, f"{cause} Keep one with --where {keep}, or fit each with --by {each}.")


def settle_labels(table: Table, roles: dict[str, Role]) -> str | None:
    """Give each column of labels its final role, and return the first that tells things apart."""
    for name in of_kind(roles, Kind.LABEL):
        if name not in table.columns or constant(table.columns[name]):
            roles[name] = Role(Kind.NOTE)
        elif (
            name in table.roles
            or names.VARIANT.search(names.words(name))
            or (kind := _label_kind(table, roles, name)) is Kind.LABEL
        ):
            return name
        else:
            roles[name] = Role(kind, reason="stretches" if kind is Kind.EVENT else "")
    return None


def _label_kind(table: Table, roles: dict[str, Role], name: str) -> Kind:
    labels = table.text(name)
    stretch = len(table) / (int(labels.rle_id()[-1]) + 1)
    order = [table.columns.get(n) for n in of_kind(roles, Kind.FRAME_NUMBER)]
    order = order or [table.columns.get(n) for n in of_kind(roles, Kind.CLOCK)]
    state = names.STATE.search(names.words(name))
    if order and order[0] is not None:
        steps = pl.Series(order[0])
        # In runs of different things, the frames start again whenever the label changes.
        onward = (steps >= steps.shift()).filter(labels.ne_missing(labels.shift()))
        one_run = 2 * onward.sum() >= onward.count()
        if one_run and stretch >= (3 if state else _SHORTEST_STRETCH):
            return Kind.EVENT
        # One row for each frame, so a label that flickers is a remark on that frame.
        numbered = of_kind(roles, Kind.FRAME_NUMBER) and len(table) > 3 * _SHORTEST_STRETCH
        if one_run and numbered and steps.is_unique().all():
            return Kind.NOTE
    elif state and stretch >= 3 * _SHORTEST_STRETCH:
        return Kind.EVENT
    # A name for each mix of counts, such as "small" and "large", hides nothing.
    counts = {f"n{i}": table.columns[n] for i, n in enumerate(of_kind(roles, Kind.COUNT))}
    if counts:
        mixes = pl.DataFrame(counts)
        if mixes.n_unique() == labels.n_unique() == mixes.with_columns(label=labels).n_unique():
            return Kind.NOTE
    if isinstance(table.columns[name], pl.Series) and labels.n_unique() == len(table):
        return Kind.NOTE
    return Kind.LABEL


def events(table: Table, roles: dict[str, Role], *, raw: bool = False) -> list[Event]:
    """The markers in the table's event columns, and each change of a map, phase or the like.

    Unless `raw`, whatever looks private in them is hidden.
    """
    found = []
    for name in of_kind(roles, Kind.EVENT):
        if name not in table.columns:
            continue
        cells = table.text(name)
        if roles[name].reason:
            rows = (cells.ne_missing(cells.shift()) & cells.is_not_null()).arg_true()
            texts = [
                [f"{name}={cell if raw else HIDDEN if is_private(name, '') else redact(cell)}"]
                for cell in cells.gather(rows)
            ]
        else:
            rows = cells.is_not_null().arg_true()
            texts = cells.gather(rows).str.split(";").to_list()
            texts = texts if raw else [list(map(redact, several)) for several in texts]
        found += [
            Event(row, text.strip())
            for row, several in zip(rows, texts, strict=True)
            for text in several
            if text.strip()
        ]
    return sorted(found, key=lambda event: event.row)


def between(table: Table, roles: dict[str, Role], start: str, end: str) -> Table:
    """The rows between two frame numbers, or from each `start` event up to the next `end`."""
    marks = events(table, roles, raw=True)
    numbered = of_kind(roles, Kind.FRAME_NUMBER)
    frames = table.numbers(numbered[0]) if numbered else np.arange(float(len(table)))

    def rows(bound: str) -> list[int]:
        exact = glob.escape(bound)
        for pattern in (exact, f"*[/=]{exact}", bound, f"*{exact}*"):
            if found := [m.row for m in marks if fnmatchcase(m.text.lower(), pattern.lower())]:
                return found
        choices = nearest(
            bound, list(dict.fromkeys(mark.text for mark in events(table, roles)))[:MOST_GROUPS]
        )
        raise at(table.name, f"has no event '{bound}' (--between). {choices}")

    inside = np.ones(len(table), bool)
    if start.isdecimal():
        inside &= frames >= float(start)
    if end.isdecimal():
        inside &= frames <= float(end)
    opens = [int(inside.argmax())] if start.isdecimal() else rows(start)
    closes = np.array([len(table)] if end.isdecimal() else rows(end))
    spans = np.zeros(len(table), bool)
    for row in opens:
        if not spans[row] and (after := np.searchsorted(closes, row, "right")) < len(closes):
            spans[row : closes[after]] = True
    if not (inside & spans).any():
        cause = f"has no frames from {start} to {end} (--between)."
        span = f"{np.fmin.reduce(frames):.0f} to {np.fmax.reduce(frames):.0f}"
        raise at(table.name, f"{cause} Its frames run from {span}; give the earlier bound first.")
    return table.keep(inside & spans, "outside --between")
