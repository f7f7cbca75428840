"""Turns a long table of frame, asset and count into one row a frame and one column an asset."""

import re

import msgspec
import numpy as np
import polars as pl
from msgspec.structs import replace

from framecost import names
from framecost.config.reading import Reading
from framecost.errors import FramecostError, at
from framecost.readers import limits
from framecost.readers.capture import Floats
from framecost.readers.columns import hints
from framecost.readers.columns.roles import guess_roles
from framecost.readers.table import TIMES, Mask, Role, Rows, Table, Use, flags, ignored, quote
from framecost.readers.text.cells import distinct_names
from framecost.readers.text.wide import narrow

_ASSET = re.compile(r"(asset|kind|class|mesh|model|prefab|entity|actor|object)( (name|id|type))?")
_DIFFERENCE = re.compile(r"(count )?(delta|change|diff(erence)?)")
_MOSTLY = 0.7
"""A table is long if this share of its rows look so. The others are then refused as damaged."""
_MOST_REPEATS = 0.02
"""The share of rows in a list of changes that may give the same count again."""


class _Entries(msgspec.Struct, frozen=True):
    """The rows that name an asset, sorted by asset and then by frame."""

    assets: list[str]
    asset: Rows
    frame: Rows
    count: Floats
    line: Rows

    @property
    def continues(self) -> Mask:
        """For each row but the first, whether it is of the same asset as the one before."""
        return np.diff(self.asset) == 0


def pivot(table: Table, reading: Reading, *, timed: bool = True) -> Table:
    """The wide form of a long table; any other table as it is.

    Unless it is `timed`, it is a log of counts whose frame times are in another file.
    """
    if not (found := _find_columns(table, reading, timed=timed)):
        return table
    key, label, count = found
    stamps, first, frame = np.unique(table.numbers(key), return_index=True, return_inverse=True)
    for row in np.flatnonzero(np.isnan(table.numbers(key)))[:1]:
        raise at(table.name, f"has no '{key}'. Give it in every row.", int(table.lines[row]))
    wide = replace(table, lines=table.lines[first], findings=list(table.findings))
    _keep_frame_columns(wide, table, frame, label, count)
    entries = _sort_entries(table, frame, label, count, in_order=not timed)
    absent = reading.absent or _infer_absent(wide, entries, len(stamps))
    listed = np.unique(entries.frame)
    # Counts that are listed only every so often hold until they are listed again.
    sampled = len(listed) > 1 and np.median(np.diff(listed)) > 1
    if absent == "zero" and not timed and np.median(np.diff(stamps, prepend=stamps[0] - 1)) == 1:
        # A frame that such a log leaves out had nothing in it.
        limits.check_table(table.name, int(np.ptp(stamps)), 1)
        filled = np.union1d(stamps, np.arange(stamps[0], stamps[-1]))
        entries = replace(entries, frame=np.searchsorted(filled, stamps)[entries.frame])
        wide.columns, wide.lines = {key: filled}, wide.lines[np.searchsorted(stamps, filled)]
    if absent == "unchanged":
        ends = np.append(np.where(entries.continues, entries.frame[1:], len(wide)), len(wide))
        _note_unknown_starts(wide, entries)
    elif sampled:
        ends = np.append(listed, len(wide))[np.searchsorted(listed, entries.frame, "right")]
    else:
        ends = entries.frame + 1
    _add_counts(wide, entries, ends)
    return wide


def _find_columns(table: Table, reading: Reading, *, timed: bool) -> tuple[str, str, str] | None:
    """The columns of frames, names and counts, if the table is a long one."""
    free = [name for name in table.columns if name not in table.roles]
    if len(free) > limits.WIDE_COLUMNS:
        return None
    labels = [
        name
        for name in free
        if _ASSET.fullmatch(hints.words(name))
        or (table.is_text(name) and not hints.has(name, hints.VARIANT, hints.STATE))
    ]
    counts = [
        name
        for name in table.numeric(free)
        if (hints.is_counted(name) or _DIFFERENCE.fullmatch(hints.words(name)))
        and name not in labels
        and not names.find(name, reading.time)
    ]
    if not (labels and counts):
        return None
    judged = guess_roles(table, reading.time)
    stamps = judged.used_as(Use.FRAME_NUMBER) + judged.used_as(Use.CLOCK)
    if (key := next(iter(table.numeric(stamps)), None)) is None:
        return None
    order = np.argsort(table.numeric()[key], kind="stable")
    again = np.diff(table.numeric()[key][order]) == 0

    def differs(name: str) -> int:
        """On how many of the rows that repeat a frame a column takes another value."""
        return int((np.abs(np.diff(table.numeric()[name][order])[again]) > 0).sum())

    label = max(labels, key=lambda name: table.text(name).n_unique())
    count = max(counts, key=lambda name: (differs(name), np.isnan(table.columns[name]).sum()))
    blank = flags(table.text(label).is_null())
    together = np.count_nonzero(~blank & ~np.isnan(table.columns[count]))
    either = np.count_nonzero(~blank | (table.numeric()[count] > 0))
    is_asset = bool(_ASSET.fullmatch(hints.words(label)))
    # An event may come with a number too, but then other columns are the counts.
    sole = is_asset or set(judged.used_as(Use.COUNT)) <= {count}
    paired = sole and blank.any() and together > _MOSTLY * either
    times = table.numeric(name for name in judged.used_as(*TIMES) if name != count)
    agree = min(map(differs, times), default=0) < (1 - _MOSTLY) * again.sum()
    several = table.text(label).drop_nulls().n_unique() > 1
    by_name = reading.absent or (is_asset and not timed)
    return (key, label, count) if paired or by_name or (agree and several) else None


def _keep_frame_columns(wide: Table, table: Table, frame: Rows, label: str, count: str) -> None:
    """Give `wide` the columns that say something of a frame, and not of an asset."""
    wide.columns, wide.faults = {}, {}
    blank = flags(table.text(label).is_null())
    for name in (name for name in table.columns if name not in (label, count)):
        is_time = hints.role_by_name(name, table.units.get(name)).use in TIMES
        column = table.numbers(name) if is_time and name in table.faults else table.columns[name]
        cells = pl.Series(column, nan_to_null=True)
        filled = np.flatnonzero(flags(cells.is_not_null()))[::-1]
        source = np.zeros(len(wide), np.intp)
        source[frame] = np.arange(len(table))
        source[frame[filled]] = filled
        clashes = (cells != cells.gather(source[frame])).arg_true()
        if is_time and len(clashes) > 0 and not _is_per_asset(table, cells, label):
            cause = f"gives another '{name}' for the frame of line {wide.lines[frame[clashes[0]]]}."
            remedy = "Give one time for each frame, and one run in each file."
            raise at(table.name, f"{cause} {remedy}", int(table.lines[clashes[0]]))
        if len(clashes) or (blank.any() and (blank == flags(cells.is_null())).all()):
            wide.assign([name], ignored(f"belongs to each {label}, not to the frame"))
        else:
            wide.columns[name] = column[source]
            if name in table.faults:
                lines, causes = table.faults[name]
                wide.faults[name] = (wide.lines[frame[np.isin(table.lines, lines)]], causes)


def _is_per_asset(table: Table, cells: pl.Series, label: str) -> bool:
    """Whether each asset has one value in a column, as it has one budget."""
    pairs = pl.DataFrame({"asset": table.text(label), "value": cells})
    return pairs.n_unique() == pairs["asset"].n_unique()


def _sort_entries(table: Table, frame: Rows, label: str, count: str, *, in_order: bool) -> _Entries:
    """The rows that name an asset, in any letter case. With `in_order`, none may go back."""

    def refuse(rows: Rows, cause: str) -> None:
        for row in np.sort(rows)[:1]:
            cause = cause.replace("{}", quote(table.text(label)[int(row)]), 1)
            raise at(table.name, cause, int(table.lines[row]))

    values, named = table.numbers(count), flags(table.text(label).is_not_null())
    refuse(np.flatnonzero(~named & (values > 0)), f"has a count, but no '{label}'. Add its name.")
    refuse(np.flatnonzero(named & np.isnan(values)), "lists '{}' with no count. Give one, or 0.")
    differences = named if _DIFFERENCE.fullmatch(hints.words(count)) else values < 0
    remedy = "Give the count after each change, in a column called 'count'."
    refuse(np.flatnonzero(differences), f"gives a difference for '{{}}', not a count. {remedy}")

    rows, cells = np.flatnonzero(named), table.text(label).drop_nulls()
    spellings = cells.unique(maintain_order=True).to_list()
    first = {names.fold(name): name for name in reversed(spellings)}
    assets = list(dict.fromkeys(first[names.fold(name)] for name in spellings))
    place = {name: at for at, name in enumerate(assets)}
    numbers = [place[first[names.fold(name)]] for name in spellings]
    asset = cells.replace_strict(spellings, numbers, return_dtype=pl.Int64).to_numpy()
    order = np.argsort(asset, kind="stable") if in_order else np.lexsort((frame[rows], asset))
    rows, asset = rows[order], asset[order]
    steps = np.where(np.diff(asset) == 0, np.diff(frame[rows]), 1)
    refuse(rows[1:][steps == 0], "lists '{}' twice in one frame. Give one row, with its total.")
    refuse(rows[1:][steps < 0], "goes back in time for '{}'. Give the log of one run.")
    return _Entries(distinct_names(assets), asset, frame[rows], values[rows], table.lines[rows])


def _infer_absent(wide: Table, entries: _Entries, frames: int) -> str:
    """Whether an asset that a frame does not list is unchanged or zero. In doubt, it asks.

    A list of changes has rows that set a count to 0, and never gives the same count again.
    A list of what is present does give it again, and has no zeros.
    """
    count, continues = entries.count, entries.continues
    listed, turn = np.unique(entries.frame, return_inverse=True)
    follows = continues & (np.diff(turn) == 1)
    repeats = continues & (np.diff(count) == 0)
    zeroed = (continues & (count[:-1] > 0) & (count[1:] == 0)).any()
    vanishes = (count > 0) & ~np.append(follows, False) & (turn < len(listed) - 1)
    if not vanishes.any() and (len(listed) == frames or not count.all()):
        return "unchanged"  # Both readings give the same counts.
    if zeroed and repeats.sum() <= _MOST_REPEATS * len(count):
        absent, reason = "unchanged", "it has rows of 0, and repeats no counts"
    elif count.all() and 2 * (repeats & follows).sum() > len(count):
        absent, reason = "zero", "it repeats counts, and has no rows of 0"
    else:
        raise _ambiguous_error(wide, entries, int(vanishes.argmax()))
    cause = f"An asset that a frame of {wide.file} does not list is read as {absent}: {reason}."
    wide.note("long-table", f"{cause} If that is wrong, see --absent.")
    return absent


def _ambiguous_error(wide: Table, entries: _Entries, row: int) -> FramecostError:
    asset = quote(entries.assets[entries.asset[row]])
    return at(
        wide.name,
        f"lists '{asset}' here but not in the next frame, and does not show whether it is then "
        "gone. Add --absent unchanged if the file lists only what changed, or --absent zero if it "
        "lists all that is present.",
        int(entries.line[row]),
    )


def _note_unknown_starts(wide: Table, entries: _Entries) -> None:
    """An asset whose first change is to 0 was there before the log began."""
    late = np.append(True, ~entries.continues) & (entries.count == 0) & (entries.frame > 0)
    if assets := [entries.assets[asset] for asset in entries.asset[late]]:
        wide.note(
            "unknown-start",
            f"The first row for {len(assets):,} assets of {wide.file}, such as {assets[0]}, is a "
            "change to 0, so they were there before it. They are read as 0 until then, which "
            "distorts costs. List every asset that is present in the first frame.",
            *assets,
        )


def _add_counts(wide: Table, entries: _Entries, ends: Rows) -> None:
    """A column for each asset, in which each of its counts lasts from its frame up to its end."""
    for name in set(entries.assets) & set(wide.columns):
        raise at(wide.name, f"has an asset and a column that are both '{name}'. Rename one.")
    limits.check_table(wide.name, 0, len(entries.assets))
    bounds = np.searchsorted(entries.asset, np.arange(len(entries.assets) + 1))
    runs = np.column_stack([np.zeros(len(ends)), entries.count])
    edges = np.column_stack([entries.frame, ends])
    values = [narrow(np.append(own, 0)) for own in np.split(runs, bounds[1:-1])]
    limits.check_counts(wide.name, len(wide), sum(own.itemsize for own in values))
    for name, own, edge in zip(entries.assets, values, np.split(edges, bounds[1:-1]), strict=True):
        wide.columns[name] = own.repeat(np.diff(edge.ravel(), prepend=0, append=len(wide)))
    wide.assign(entries.assets, Role(Use.COUNT))
