"""Applies the scale that a name or a column of units states: `time (min)`, `boids (x1000)`."""

import re

import numpy as np
from msgspec.structs import replace

from framecost.config.reading import Reading
from framecost.errors import at, listed
from framecost.readers.capture import Floats
from framecost.readers.columns import hints
from framecost.readers.columns.shapes import is_whole
from framecost.readers.table import MS_IN, SUMMARY_ROWS, TIMES, Table, Use, flags, floats, quote

_SECONDS_IN = {"min(ute)?s?": 60, "h|hrs?|hours?": 3600}
_MULTIPLES = {
    r"[x×*] ?(1[, ]?000|1k)|thousands?|1?'?000s|[x×*]? ?(10\^3|1e3|10³)": 1e3,
    r"[x×*] ?(1[, ]?000[, ]?000|1m)|millions?|[x×*]? ?(10\^6|1e6|10⁶)": 1e6,
}
_LETTERS = {"k": 1e3, "M": 1e6}
_STOPWATCH = r"^[0-9]{1,2}(:[0-5][0-9]){1,2}(\.[0-9]+)?$"
_EXPONENT = re.compile(r"(?i)(^|[ (_])(pow(er)?[ _]?(of[ _])?(2|two)|2 ?\^ ?[a-z])\)?$")
_MOST_COLUMNS = 200


def apply_scales(table: Table, reading: Reading) -> Table:
    """The table with plain counts, times in a known unit, and no rows that measure other things."""
    if len(table.columns) > _MOST_COLUMNS:
        return table
    table = _read_stopwatch(_apply_row_units(table))
    for name in table.numeric(n for n in table.columns if n not in (*table.roles, *table.units)):
        if not (found := _rescale(table, name)) or found[0] in table.columns:
            continue
        bare, values, how = found
        new = name if name in table.faults or table.asked_for(reading, [name]) else bare
        columns = {new if n == name else n: column for n, column in table.columns.items()}
        units = table.units | ({} if hints.is_countable(bare) else {new: "s"})
        table = replace(table, columns=columns | {new: values}, units=units)
        table.note("unit", f"{name} is read as {how}.", new)
    return table


def _rescale(table: Table, name: str) -> tuple[str, Floats, str] | None:
    """A column's name without its scale, its plain values, and the scale in words."""
    values = table.numeric()[name]
    if log := re.fullmatch(r"(?i)log_?(2|10)[ _(]+(.+?)\)?", name):
        if not hints.is_countable(log[2]) or not np.fmax.reduce(values) < 64:
            return None
        return log[2], np.round(float(log[1]) ** values), f"a logarithm, and {log[2]} is fitted"
    if (
        _EXPONENT.search(name)
        and _is_only_count(table, name)
        and is_whole(values)
        and 3 < np.fmax.reduce(values) < 40
    ):
        return "count", 2.0**values, "the exponent of 2 that gives the count"
    if not (parts := re.fullmatch(r"(.+?)(?: ?[(\[](?:in )?(.+)[)\]]|[ _](?:in[ _])?(\w+))", name)):
        return None
    bare, scale = parts[1], parts[2] or parts[3]
    if hints.is_countable(bare):
        factors = [f for text, f in _MULTIPLES.items() if re.fullmatch(text, scale.lower())]
        # A letter may as well be the count's symbol, as in "clusters (k)".
        if scale in _LETTERS and hints.has(bare, hints.ENTITY) and np.fmin.reduce(values) < 100:
            factors = [_LETTERS[scale]]
        for factor in factors:
            return bare, np.round(values * factor, 3), f"{bare} in units of {factor:,.0f}"
    elif hints.is_bare_time(bare) and not hints.unit_in(bare):
        others = (n for n in table.columns if n != name)
        least = not parts[2] or any(hints.has(n, hints.STATISTIC, hints.MEAN) for n in others)
        for text, seconds in _SECONDS_IN.items():
            if re.fullmatch(text, scale.lower()) and not (scale.lower() == "min" and least):
                return bare, values * float(seconds), "minutes" if seconds == 60 else "hours"
    return None


def _is_only_count(table: Table, name: str) -> bool:
    return len(table) <= SUMMARY_ROWS and not any(
        hints.is_counted(other) for other in table.columns if other != name
    )


def _apply_row_units(table: Table) -> Table:
    """Where a column gives each row's unit, keep the rows of times, and bring them to one unit."""
    named = [n for n in table.columns if hints.is_unit_column(n) and n not in table.roles]
    named.sort(key=lambda name: "unit" not in name.lower())
    column = next(filter(table.is_text, named), None)
    results = [n for n in table.numeric() if hints.is_result(n) and n not in table.units]
    if column is None or not results or any(map(hints.unit_in, table.numeric())):
        return table
    written = table.text(column).drop_nulls().unique(maintain_order=True).head(50)
    units = {text: unit for text in written if (unit := _parse_unit(text))}
    others = [text for text in written if text not in units]
    if not units:
        timed = any(map(hints.says_time, table.columns))
        if others and all(map(hints.states_other_unit, others)) and not timed:
            cause = f"holds no times: its '{column}' is {listed(map(quote, others))}."
            raise at(table.name, f"{cause} Give a table that has rows in s, ms, us, ns or fps.")
        return table
    # In a log, other rows may be each frame's counts. A metric need not state its unit.
    is_log = any(hints.role_by_name(n).use is Use.FRAME_NUMBER for n in table.columns)
    if is_log or "unit" not in column.lower():
        others = list(filter(hints.states_other_unit, others))
    table = table.keep(~flags(table.text(column).is_in(others)), f"{column} is no unit of time")
    if others:
        cause = f"Rows whose {column} is {listed(map(quote, others))} hold no times"
        table.note("ignored", f"{cause}, and are left out.", column)
    cells, (target, *unlike) = table.text(column), {unit for unit, _ in units.values()}
    plain = len(units) == 1 and hints.unit_of_suffix(next(iter(units)))
    if unlike or plain or "unit" not in column.lower() or not cells.is_in(list(units)).all():
        return table
    factors = floats(cells.replace_strict({text: factor for text, (_, factor) in units.items()}))
    scaled = {name: values * factors for name, values in table.numeric(results).items()}
    return replace(
        table, columns=table.columns | scaled | {column: cells.str.replace(".+", target)}
    )


def _parse_unit(text: str) -> tuple[str, float] | None:
    """`ms` or `fps`, and the factor that converts to it from a unit such as `us` or `ops/ms`."""
    if rate := re.fullmatch(r"ops/([mun]s)", text):
        return "fps", 1000 / MS_IN[rate[1]]
    if (unit := hints.unit_of_suffix(text)) is None:
        return None
    return ("fps", 1.0) if unit == "fps" else ("ms", MS_IN[unit])


def _read_stopwatch(table: Table) -> Table:
    """In a short table with no other time, read `1:02.5` after the count as a duration."""
    timed = [name for name in table.columns if hints.role_by_name(name).use in TIMES]
    if len(timed) != 1 or not 2 < len(table) <= SUMMARY_ROWS or timed[0] in table.roles:
        return table
    [name], order = timed, list(table.columns)
    if not table.is_text(name) or not any(map(hints.is_counted, order[: order.index(name)])):
        return table
    cells = table.text(name).fill_null("")
    if not (cells.str.contains(_STOPWATCH).all() and re.match("00?:", cells[0])):
        return table
    seconds = np.array([np.polyval(list(map(float, c.split(":"))), 60) for c in cells])
    if np.ptp(np.diff(seconds)) <= np.diff(seconds).mean() / 2:  # A clock, read at even steps.
        return table
    table = replace(table, columns=table.columns | {name: seconds}, units=table.units | {name: "s"})
    table.note("unit", f"{name} is read as a duration: {cells[0]} is {seconds[0]:g} s.", name)
    return table
