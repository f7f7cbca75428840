"""Finds the unit of a time: stated, inferred from its size and its neighbours, or to be offered."""

import re

import numpy as np

from framecost.errors import FramecostError, at
from framecost.readers.columns import hints
from framecost.readers.columns.measured import (
    CLEAR_TREND,
    find_swept_count,
    measure_trend,
)
from framecost.readers.columns.roles import unit_held
from framecost.readers.columns.shapes import (
    is_round,
    is_whole,
    thin,
    typical,
)
from framecost.readers.remedies import GuessedUnit, MissingOptionsError, Way
from framecost.readers.table import MS_IN, SUMMARY_ROWS, Table, Use, to_ms
from framecost.units import duration, figure

SHORTEST_MS, LONGEST_MS = 0.25, 2000
"""A typical frame outside these is not believed to be in ms, unless its column says so."""
_USUAL_MS = (1, 100)
"""Outside these, a frame time with no unit could as well be in seconds or microseconds."""
_MOST_FPS = 50_000
_PLAUSIBLE_MS = (1e-3, 3.6e6)
"""A unit is offered if it makes the typical time last from a microsecond to an hour."""


def stated_unit(table: Table, name: str) -> str | None:
    """The unit of time that a column's cells, format or name give, or else a column of units."""
    own = table.roles[name].unit if table.roles[name].use is not Use.MEMORY else None
    return table.units.get(name) or own or hints.unit_in(name) or unit_beside(table)


def unit_beside(table: Table) -> str | None:
    """The one unit that a column of units holds, or that a column of metrics names."""
    named = (n for n in table.columns if hints.is_unit_column(n))
    return next(filter(None, (unit_held(table, name) for name in named)), None)


def typical_ms(table: Table, name: str) -> float:
    """A time column's median in ms; 0 if it holds text or nothing above 0."""
    unit = table.roles[name].unit or "ms"
    return sum(typical(to_ms(thin(values), unit)) for values in table.numeric([name]).values())


def _likely_unit(table: Table, names: list[str]) -> str:
    """A frame rate if these columns fall as the count rises; else a unit that suits their size."""
    unit = _unit_in_titles(table)
    if unit and not (unit == "fps" and any(map(hints.says_time, names))):
        return unit
    sizes = [typical(values) for values in table.numeric(names).values()]
    size, least = (
        np.median(sizes),
        min(np.nanmin(np.where(v > 0, v, np.inf)) for v in table.numeric(names).values()),
    )
    trends = [measure_trend(table, name) for name in names]
    falls = np.mean(trends) < -0.5 or (min(trends) < -0.9 and max(trends) < CLEAR_TREND)
    # A counter's readings are whole, and are often logged bare.
    counter = list(table.numeric()) == ["1"] and is_whole(table.numeric()["1"]) and size > 24
    if ((falls or counter) and size < _MOST_FPS) or file_name_says_fps(table):
        return "fps"
    if size < SHORTEST_MS or (least < SHORTEST_MS / 25 and len(table) <= SUMMARY_ROWS):
        return "s"
    # A whole run is mostly timed in seconds, and printed in full.
    plain = all(hints.is_bare_time(name) or name.isdigit() for name in names)
    values = 1000 * np.nan_to_num(np.concatenate([*map(thin, table.numeric(names).values())]))
    fine = np.mean(np.abs(values - np.round(values)) > 1e-4) > 0.5
    count = find_swept_count(table) if plain and fine and size <= LONGEST_MS else None
    swept = count and (len(table) <= SUMMARY_ROWS or is_round(table.numeric()[count]))
    if swept and not table.used_as(Use.FRAME_NUMBER):
        return "s"
    # A whole run may take long, and nobody logs microseconds to several decimals.
    run = not any(map(hints.is_per_frame, names)) and np.mean(np.round(values) % 10 > 0) > 0.5
    return "ms" if size <= LONGEST_MS or (run and size < 1e6) else "us" if size < 1e6 else "ns"


def offer_unit(table: Table, names: list[str]) -> str:
    """The unit that a title or the trend shows; else a guess, with what each unit would mean."""
    likely = _likely_unit(table, names)
    trend = np.mean([measure_trend(table, name) for name in names])
    if likely == _unit_in_titles(table) or (likely == "fps" and trend < 0):
        return likely
    size = np.median([typical(values) for values in table.numeric(names).values()], keepdims=True)
    rate = trend < CLEAR_TREND and not any(map(hints.says_time, names))
    ms = {unit: float(to_ms(size, unit)[0]) for unit in (likely, *MS_IN, *["fps"] * int(rate))}
    low, high = _PLAUSIBLE_MS
    said = {u: duration(t, ("s", 1e3) if t >= 1e3 else None) for u, t in ms.items()}
    offers = [f"{said[u]} with --unit {u}" for u in ms if u == likely or low < ms[u] < high]
    guess = GuessedUnit(likely)
    guess.choices = f"Choose the UNIT by the typical time: {', or '.join(offers)}."
    return guess


def _unit_in_titles(table: Table) -> str | None:
    """The one unit that the nearest title names: `Boids vs FPS` does, `At 60 FPS` not."""
    own = [table.metadata.get("sheet", ""), *table.titles]
    if "section" in table.columns and len(table):
        own.append(table.text("section")[0] or "")
    for title in reversed(own):
        bare = re.sub(r"(?i)\d[\d.]* ?\w+|(?<![(\[])\bs\b|\b(us|hz|second)\b(?![)\]])", "", title)
        units = {hints.unit_in(word) for word in re.findall(r"(?i)frame.rate|[^\W_]+", bare)} - {
            None
        }
        if units:
            return units.pop() if len(units) == 1 else None
    return None


def file_name_says_fps(table: Table) -> bool:
    """`crowd-FPS-560.txt` says what its unnamed columns hold; `crowd_60fps.txt` does not."""
    return bool(re.search(r"(?<!\d )\bfps\b", hints.words(table.file)))


def infer_unit(table: Table, name: str) -> str:
    """The unit of a time that states none: ms, unless something says otherwise."""
    size = typical(table.numbers(name))
    if name.isdigit() and file_name_says_fps(table):
        table.note("unit", f"Column {name} is read as FPS, as the file's name says; see --unit.")
        return "fps"
    if not size:
        return "ms"
    rates = [other for other in table.numeric() if table.roles[other].unit == "fps"]
    expected = typical_ms(table, rates[0]) if rates else 0.0
    for unit, ms in MS_IN.items():
        if expected / 3 < size * ms < expected * 3:
            return unit
    about = figure(size)
    if ticks := hints.IN_TICKS.search(hints.words(name)):
        cause = f"'{name}' is in {ticks[4]}, whose length the file does not give."
        raise at(
            table.name, f"{cause} Convert it to ms, or add --unit if one lasts 1 ns, us or ms."
        )
    chosen = size % 1 == 0 or hints.words(name) == "dt"
    if table.is_constant(name) and len(table) > 2 and chosen and name in table.guessed:
        cause = f"'{name}' is {about} in every row, so it is a setting and no measured time."
        raise at(table.name, f"{cause} Name the time with --time, or give its unit with --unit.")
    if not hints.says_time(name) and measure_trend(table, name) < -CLEAR_TREND:
        raise _unit_error(table, name, "falls as the count rises, as a frame rate does", "fps")
    titled = _unit_in_titles(table)
    if titled and titled != "ms" and titled == _likely_unit(table, [name]):
        raise _unit_error(table, name, f"a title above it speaks of {titled}", titled)
    if SHORTEST_MS <= size <= LONGEST_MS:
        framed = hints.has(name, hints.FRAME)
        if not framed and _likely_unit(table, [name]) == "s":
            raise _unit_error(table, name, "could be seconds or ms")
        if not (framed and _USUAL_MS[0] <= size <= _USUAL_MS[1]):
            table.note("unit", f"{name} states no unit, and is read as ms; see --unit.", name)
        return "ms"
    if 0.001 < size < SHORTEST_MS and re.search(r"\b(delta|dt\b)", hints.words(name)):
        table.note("unit", f"{name} is about {about}, so it is read as seconds; see --unit.")
        return "s"
    raise _unit_error(table, name, f"is about {about}, which is odd for ms")


def _unit_error(table: Table, name: str, oddity: str, unit: str = "") -> FramecostError:
    cause, unit = f"'{name}' states no unit, and {oddity}.", unit or offer_unit(table, [name])
    return MissingOptionsError(table.name, cause, {Way.ONE: (("unit", unit),)})
