"""Text logs: `key=value`, `key: value` or sentences among other output, or what patterns match."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from itertools import product

import numpy as np
import polars as pl
from msgspec.structs import replace

from framecost import names
from framecost.readers import limits
from framecost.readers.columns import hints
from framecost.readers.columns.clocks import TIME_OF_DAY, time_of_day_ms
from framecost.readers.formats.base import CaptureFile, Format, Tables
from framecost.readers.table import MS_IN, SUMMARY_ROWS, TIMES, Role, Rows, Table, Tool, Use, flags
from framecost.readers.text import cells, notes, prose
from framecost.readers.text.dialect import SPACES, Dialect, split
from framecost.readers.text.encoding import split_lines
from framecost.readers.text.sections import (
    add_unnamed_count,
    find_headings,
    keep_counted_results,
    label_sweeps,
)

_UNIT = rf"(?:{prose.UNIT}| ?[KMG]i?B\b|[kKM]\b|%)"
_NUMBER = r"[-+]?[0-9]+(?:[.,][0-9]+)*(?:[eE][-+]?[0-9]+)?"
_WORD = r"[^\W\d][\w./&-]{0,60}"
_KEY_AND_COLON = rf"(?P<spaced>{_WORD}(?: {_WORD}){{0,3}}(?: ?[(\[]\w+[)\]])?)\s{{0,30}}:"
_PAIR = re.compile(
    rf"(?<![\w./&-])(?:{_KEY_AND_COLON}\s{{0,30}}(?={_NUMBER}(?![\d:])|{_WORD}\s?[,;|])"
    rf"|(?P<key>{_WORD}(?:[(\[]\w+[)\]])?) ?= ?)"
    rf"(?P<value>{_NUMBER}(?:{_UNIT}(?! ?[:=]))?|\"[^\"]*\"|{_WORD})"
)
_END = r"[x×]?(?:$|[^:=\w./-]|[./-](?:$|\D)|[/-]\d+(?:$|[^\d/-])|:[^ 0-9])"
"""What follows a whole value. It keeps the "ms" of "actors: 5 ms: 16" from passing for a unit, and
the start of a date for a number."""
_SETUP = rf"{_WORD}[^:=]{{0,80}}$"
_TAG = re.compile(r"^(?:(?:PERF|STATS?|INFO|DEBUG|TRACE|LOG|WARN(?:ING)?|[Pp]erf|[Ss]tats) )+")
_KEYED = re.compile(r"=|[^\W\d]:\s")
_CLOCK = "log time"
_LINES_JUDGED = 1500
_NOTES_BYTES = 500_000
"""A longer text is a program's log, and has no markup."""
_MOST_KEYS = 200
_KEYS_AT_ONCE = 4

Found = dict[str, tuple[Rows, pl.Series]]
"""For each key, the lines on which it stands, and its value on each."""


def _read(file: CaptureFile) -> Tables:
    """Read a log. Text that is plainly a table, or has a header and one log line, is not one."""
    dialect = file.dialect
    if dialect and _lists_keys(dialect, file.lines):
        data = file.data.replace(dialect.separator.encode(), b": ").replace(b'"', b"")
        return [log] if (log := _read_log(replace(file, data=data))) else None
    if dialect and dialect.certain and _is_tidy(dialect, file.lines):
        return None
    log = _read_log(file)
    if log is None or (dialect and dialect.header and len(log) <= 1):
        return None
    # Titles such as "N: 100" may stand between the rows of a table that has no header.
    parted = dialect and dialect.separator != SPACES and len(dialect.rows) > min(len(log), 6)
    if dialect and (dialect.certain or parted) and not _has_time_and_count(log.columns, log.units):
        return None
    return [log]


def _lists_keys(dialect: Dialect, lines: list[str]) -> bool:
    """Whether each row is a key and its value, as in `actors,8` above `frame_ms,16.2`."""
    if dialect.width != 2 or not all(row[0][:1].isalpha() for row in dialect.rows):
        return False
    rows = [row for line in lines if len(row := split(line, dialect.separator)) == 2]
    keys = [
        key for key, n in Counter(row[0] for row in rows if row[1][0].isdigit()).items() if n > 1
    ]
    return (
        dialect.separator != SPACES
        and _has_time_and_count(keys, {})
        and any(map(hints.is_counted, keys))
    )


def _is_tidy(dialect: Dialect, lines: list[str]) -> bool:
    """Whether a table is surely one. A log's other lines may pass for rows."""
    below = [line for line in lines[dialect.start :] if line.strip()]
    keyed = [line for line in below if _KEYED.search(line)]
    if dialect.separator != SPACES:
        split_up = (split(line, dialect.separator) for line in keyed)
        return 5 * sum(not any(map(cells.NUMBER.fullmatch, row)) for row in split_up) < len(below)
    rows = [line for line in below if len(split(line, SPACES)) == dialect.width]
    return len(rows) - len(keyed) > 0.9 * len(below) and len(dialect.header) == dialect.width


def _has_time_and_count(keys: Collection[str], units: Mapping[str, str | None]) -> bool:
    uses = {hints.role_by_name(key, units.get(key)).use for key in keys if key != _CLOCK}
    return Use.COUNT in uses and not uses.isdisjoint(TIMES)


def _read_log(file: CaptureFile) -> Table | None:
    """One row for each line that gives the frame time; None if the text has no such lines."""
    data, reading = file.data, file.reading
    lines = split_lines(file.name, data)
    if b"\xc2\xa0" in data:
        lines = lines.str.replace_all("\u00a0", " ", literal=True)
    if b"\x1b" in data:
        lines = lines.str.replace_all(r"\x1b\[[0-9;]*[A-Za-z]", "")
    short = len(data) < _NOTES_BYTES and not reading.patterns
    written = lines
    if short:
        lines = notes.simplify(lines)
    said = lines.set(notes.is_remark(lines), None) if short else lines
    found = _match_patterns(file, lines) if reading.patterns else _find_values(said)
    if (anchor := _choose_row_key(found, reading.time)) is None:
        return None
    rows = found[anchor][0]
    table = Table(file.name, Tool("log"), {}, rows + 1)
    stamps = None
    if re.search(TIME_OF_DAY, lines[int(rows[0])][:60]):
        stamps = lines.str.head(60)
        table.columns[_CLOCK] = stamps.gather(rows)
        table.roles[_CLOCK] = Role(Use.CLOCK)
    beside = {key for key, (on, _) in found.items() if 2 * np.isin(on, rows).sum() > len(on)}
    things = {k for k in found if hints.is_countable(k) and not hints.is_parallelism(k)}
    counted_beside = any(not hints.unit_in(key) for key in beside & things)
    asked = set(found) if reading.patterns else table.asked_for(reading, found)
    regular = {
        key
        for key, (on, _) in found.items()
        if abs(len(on) - len(rows)) <= 1 + len(rows) // 20 and len(on) > 1
    }
    repeated = [key for key, (on, _) in found.items() if len(on) > 1]
    wanted = beside | regular | asked | set(filter(hints.is_parallelism, repeated))
    setups = (key for key in repeated if hints.has(key, hints.VARIANT))
    wanted |= {key for key in setups if found[key][1].str.contains(r"^\pL").all()}
    if not counted_beside:
        entities = {key for key in repeated if hints.has(key, hints.ENTITY)}
        wanted |= entities or set(filter(hints.is_counted, things.intersection(repeated)))
    limits.check_table(file.name, len(rows), len(wanted))
    for key in filter(wanted.__contains__, found):
        on, values = found[key]
        if key in beside:
            place = np.searchsorted(on, rows).clip(max=len(on) - 1)
            place = np.where(on[place] == rows, place, -1)
        else:
            place = _align(rows, on, stamps, regular=key in regular)
        table.columns[key] = values.gather(place.clip(0)).set(pl.Series(place < 0), None)
    # The last line may be the time's own, or that of a count that follows it.
    ending = [on for key, (on, _) in found.items() if key in table.columns]
    ending = [on for on in ending if on[-1] == len(lines) - 1 and not data.endswith(b"\n")]
    if any(_is_cut(lines.gather(on[-2:])) for on in ending):
        table = table.keep(table.lines != table.lines[-1], "cut last line")
    # Times of something else, in a text whose results each have their count on the same line.
    own = [table.text(key).is_not_null() for key in beside & things if hints.is_counted(key)]
    if short and stamps is None and len(own) == 1 and 2 * own[0].sum() > len(table):
        table = table.keep(flags(own[0]), "no count")
    cells.convert(table, reading.decimal)
    if not reading.patterns:
        wording = None
        if short:
            table = keep_counted_results(table, said)
            wording = add_unnamed_count(table, said)
        headings = find_headings(table, written) if short and stamps is None else []
        label_sweeps(table, lines, wording, headings)
    if short:
        _count_unread(table, lines, found)
    return table


def _count_unread(table: Table, lines: pl.Series, found: Found) -> None:
    """Report the lines that give a time beside one of the counts, but of which no time was read."""
    counts = [n for n in table.columns if hints.is_countable(n) and n not in table.units]
    named = "|".join(pl.escape_regex(name.removesuffix("s")) for name in counts)
    measured = lines.str.contains(prose.MEASURED)
    for on, _ in (found[name] for name in counts if name in found):
        if 2 * np.isin(on, table.lines - 1).sum() > len(on):  # Its time may be in an odd form.
            measured = measured.scatter(on, lines[on].str.contains(r"\d\D+\pL\D+\d"))
    alike = flags(measured & lines.str.contains(rf"(?i)\b(?:{named})s?\b"))
    read = [on for key, (on, _) in found.items() if key in table.columns and key not in counts]
    unread = np.setdiff1d(np.flatnonzero(alike), np.concatenate([table.lines - 1, *read]))
    if counts and len(unread):
        table.count_dropped("worded otherwise", len(unread))
        cause = f"Lines that are worded unlike the rest, such as line {unread[0] + 1}, are not read"
        table.note("ignored", f"{cause}. Reword them, or give 'patterns' in a config.")


def _is_cut(last_two: pl.Series) -> bool:
    """Whether the last line, with its numbers masked, is only the start of the one above it."""
    above, last = (re.sub(r"\d+(?![\d]*$)", "0", line) for line in (last_two[0], last_two[-1]))
    shape, own = (re.sub(r"\d", "0", line) for line in (above, last))
    return own != shape and shape.startswith(own)


def _match_patterns(file: CaptureFile, lines: pl.Series) -> Found:
    columns: dict[str, pl.Series] = {}
    for pattern in file.reading.patterns:
        try:
            groups = lines.str.extract_groups(pattern).struct.unnest()
        except pl.exceptions.PolarsError as error:
            cause = "cannot be used: look-around and back-references are not supported."
            raise file.error(f"the pattern '{pattern}' {cause}") from error
        for key in re.compile(pattern).groupindex:
            columns[key] = columns[key].fill_null(groups[key]) if key in columns else groups[key]
    for key, column in columns.items():
        if not column.count():
            raise file.error(f"no line matches the pattern for '{key}'. Check it against the log.")
    return {key: _filled(column) for key, column in columns.items()}


def _filled(column: pl.Series) -> tuple[Rows, pl.Series]:
    return column.is_not_null().arg_true().to_numpy().astype(np.intp), column.drop_nulls()


def _find_values(lines: pl.Series) -> Found:
    """The values of `key=value` pairs; and where those lack a time or a count, of sentences."""
    lines = lines.set(lines.str.contains(r"^\s*(#|//)"), None)
    # A line that is one assignment may have spaces in its key, as a key before a colon may.
    lines = lines.str.replace(rf"^(\s*[^\W\d][\w (]*[\w)])\s+=\s*({_NUMBER}{_UNIT}?\s*)$", "$1: $2")
    found = _match_keys(lines)
    most = max((len(on) for on, _ in found.values()), default=0)
    usual = {
        key: hints.unit_in(values[0])
        for key, (on, values) in found.items()
        if cells.NUMBER.fullmatch(values[0][:60]) and (20 * len(on) > most or hints.is_counted(key))
    }
    if _has_time_and_count(usual, usual):
        return found
    patterns = prose.learn_patterns(_count_shapes(lines, r"[0-9]"))
    spoken = _extract(lines, dict(list(patterns.items())[:_MOST_KEYS]))
    commoner = {k: v for k, v in found.items() if k not in spoken or len(v[0]) > len(spoken[k][0])}
    return _drop_repeats(found | spoken | commoner, found.keys() - spoken.keys(), spoken)


def _drop_repeats(found: Found, keyed: Collection[str], spoken: Collection[str]) -> Found:
    """Keep one name for a number that has two, as in `Build: 400 objects`."""
    for key, noun in product(sorted(keyed), spoken):
        if key in found and noun in found:
            (on, values), (other_on, others) = found[key], found[noun]
            _, here, there = np.intersect1d(on, other_on, return_indices=True)
            if len(here) == min(len(on), len(other_on)) and values[here].equals(others[there]):
                del found[key if len(on) <= len(other_on) else noun]
    return found


def _count_shapes(lines: pl.Series, holding: str) -> Counter[str]:
    """Some of the lines that hold this pattern, with every number as 0, and how often each is."""
    likely = lines.filter(lines.str.contains(holding))
    step = len(likely) // _LINES_JUDGED | 1
    return Counter(likely.gather_every(step).str.head(2000).str.replace_all(r"\b[0-9]+", "0"))


def _match_keys(lines: pl.Series) -> Found:
    """Learn the keys from some lines, then take each from all of them."""
    shapes = _count_shapes(lines, r"[^\W\d][)\]]?\s*[:=]\s*[-+]?[0-9]")
    seen: Counter[str] = Counter()
    worded = set()
    for line, times in shapes.items():
        for pair in _PAIR.finditer(line):
            key = _TAG.sub("", pair["key"] or pair["spaced"])
            seen[key] += times
            if not pair["value"].lstrip("+-")[0].isdigit():
                worded.add(key)
    keys = [key for key, _ in seen.most_common(_MOST_KEYS)]
    # "Boid Count: 5" must not pass for "Count: 5".
    longer = [key for key in keys if any(key.endswith(f" {other}") for other in keys)]
    for key in sorted(longer, key=len, reverse=True):
        lines = lines.str.replace_all(key, key.replace(" ", "_"), literal=True)
    # A line such as "Renderer: Vulkan" holds no number, but tells runs apart.
    setups = lines.str.extract(rf"^\W*([^\W\d][\w ]{{0,30}}):\s*{_SETUP}").drop_nulls()
    labels = [
        key
        for key in setups.unique(maintain_order=True).head(_MOST_KEYS)
        if hints.has(key, hints.VARIANT)
    ]
    patterns = {
        key: rf"^\W*{pl.escape_regex(key)}:\s*({_WORD}(?: [\w./-]+){{0,6}})" for key in labels
    }
    for key in sorted(keys, key=list(seen).index):
        written = pl.escape_regex(key.replace(" ", "_") if key in longer else key)
        value = rf'"[^"]*"|{_WORD}|{_NUMBER}' if key in worded else rf"{_NUMBER}{_UNIT}?"
        patterns[key] = rf"(?:^|[^\w./&-]){written}\s*[:=]\s*({value}){_END}"
    return _extract(lines, patterns)


def _extract(lines: pl.Series, patterns: dict[str, str]) -> Found:
    # A few keys at a time, since each takes a cell on every line until its gaps are dropped.
    found: Found = {}
    values = [pl.first().str.extract(p).str.strip_chars('"').alias(k) for k, p in patterns.items()]
    for start in range(0, len(values), _KEYS_AT_ONCE):
        columns = lines.to_frame().select(values[start : start + _KEYS_AT_ONCE])
        found |= {column.name: _filled(column) for column in columns if column.count()}
    return found


def _choose_row_key(found: Found, times: tuple[str, ...]) -> str | None:
    """The key whose lines are the rows: the frame time, or else a count in a log of counts."""
    if times and (asked := names.find(times[0], found)):
        return asked
    numeric = {key: found[key] for key in found if cells.NUMBER.fullmatch(found[key][1][0][:60])}
    most = max((len(on) for on, _ in numeric.values()), default=0)
    roles = {
        key: hints.role_by_name(key, hints.unit_in(own[0])) for key, (_, own) in numeric.items()
    }

    def merit(key: str) -> tuple[int, ...]:
        (on, values), role = numeric[key], roles[key]
        timed = role.use in TIMES or (role.use is Use.FRAME_NUMBER and "." in values[0])
        often, mostly = 20 * len(on) > most, 2 * len(on) > most
        return timed and often, mostly, role.use is Use.FRAME_TIME, -role.rank, len(on)

    best = max(numeric, key=merit, default=None)
    timers = {
        key: MS_IN[role.unit]
        for key, role in roles.items()
        if (role.use, role.rank) == (Use.PART, 0)
        and role.unit in MS_IN
        and len(numeric[key][0]) > SUMMARY_ROWS
    }
    if best not in timers:
        return best
    # Of timers that run more often than one another, the outermost takes the most time in all.
    apart = [key for key in timers if not 0.9 < len(numeric[key][0]) / len(numeric[best][0]) < 1.1]
    return max([best, *apart], key=lambda key: _add_up(numeric[key][1]) * timers[key])


def _add_up(values: pl.Series) -> float:
    return float(values.str.extract(r"^([\d.]+)").cast(pl.Float64, strict=False).sum())


def _align(rows: Rows, on: Rows, stamps: pl.Series | None, *, regular: bool) -> Rows:
    """For each row, the index of the key's line that belongs to it, or -1.

    A key that is logged on change holds until its next line. A `regular` one, logged once a frame,
    is taken from the side that is nearer in time, or else from the side on which it first stands.
    """
    before = np.searchsorted(on, rows, "right") - 1
    if not regular:
        return before
    after = np.where(before + 1 < len(on), before + 1, -1)
    if stamps is not None:
        ours, theirs = time_of_day_ms(stamps.gather(rows)), time_of_day_ms(stamps.gather(on))
        back, ahead = np.median(ours - theirs[before]), np.median(theirs[after] - ours)
        if max(back, ahead) > 3 * abs(min(back, ahead)):
            return before if back < ahead else after
    return before if on[0] <= rows[0] else after


FORMAT = Format(_read, suffixes=(".log", ".out"))
