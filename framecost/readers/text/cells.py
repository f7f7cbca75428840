"""Turns cells of text into numbers, however they were typed."""

import re
from collections import Counter

import polars as pl

from framecost.readers.capture import Floats
from framecost.readers.columns.hints import (
    is_countable,
    is_counted,
    memory_unit,
    role_by_name,
    unit_in,
    unit_of_suffix,
)
from framecost.readers.columns.shapes import is_round
from framecost.readers.table import (
    CUT_OR_MERGED,
    MS_IN,
    SUMMARY_ROWS,
    TIMES,
    Role,
    Table,
    Use,
    floats,
    quote,
)

MISSING = (
    *("", "na", "n/a", "n.a.", "nan", "-nan", "nan(ind)", "-nan(ind)", "null", "none", "nil"),
    *("-", "--", "–", "—", "?", "<na>", "#n/a", "#nv", "#div/0!", "#value!", "#num!", "#ref!"),
    *("inf", "-inf", "+inf", "infinity", "-infinity", "∞", "1.#inf", "-1.#ind", "1.#qnan"),
    *("/", "---", "oom", "dnf", "crash", "crashed", "fail", "failed", "timeout"),
)
_SAMPLE = 2000
_GROUPING = "'’ \u00a0\u202f\u2009"
_SUFFIX = r"\s?(?:[a-zA-Zµμ]{1,12}(?:/[a-zA-Z]{1,6})?|%|°C)"
MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6, "m": 1e6, "million": 1e6, "Million": 1e6}
_ABOUT = r"[~≈]\s?"
_BOUND = r"[<>≤≥]=?\s?[0-9]"
"""As in `< 1`: no measurement, and so an empty cell."""
_TWIN = r"\s?[/,=]\s?~?[0-9][0-9.,]*\s?(?:fps|FPS|ms)"
"""The same result in another unit, as in `20 ms / 50 fps`."""
_REMARK = r"(?:\+|\s?(?:±|\+/?-)\s{0,9}[0-9].{0,20}|\s?\([^()]{1,40}\)|\s?[*†☀-➿\ufe0f]+)"
WORKED = (
    r"\b(?:(?:2|10) ?\^ ?\{?[0-9]{1,2}\b\}?|[1-9][0-9]{1,3} ?\^ ?[23]\b|[3-9] ?\^ ?[23]\b"
    r"|1 ?<< ?[0-9]{1,2}\b"
    r"|[0-9]{1,4}[-–][0-9]{1,4} ?(?:fps|FPS|ms)\b"
    r"|[0-9]{1,4} ?m(?:in)? ?[0-9]{1,2}(?:[.,][0-9]+)? ?s\b)"
)
"""A number that takes arithmetic: `2^10`, `32^3`, `1 << 10`, `1m2.5s`, or `40-50 fps`."""
_OTHER_MARK = {",": ".", ".": ","}
_DECIMAL_REMEDY = "Say which with --decimal point or --decimal comma."


def _number_pattern(mark: str, group: str) -> str:
    whole = rf"[1-9][0-9]{{0,2}}(?:{group}[0-9]{{2}})*(?:[{group}{_GROUPING}][0-9]{{3}})+|[0-9]+"
    return rf"[-+]?(?:(?:{whole})(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][-+]?[0-9]+)?"


_POINT, _COMMA = _number_pattern(r"\.", ","), _number_pattern(",", r"\.")
NUMBER = re.compile(
    rf"(?:{_ABOUT})?(?:{_POINT}|{_COMMA}|{WORKED})(?:{_SUFFIX}(?:{_TWIN})?)?{_REMARK}?"
)
PLAIN = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


def distinct_names(header: list[str]) -> list[str]:
    """Column names with a number for each that is blank, and a suffix for each that is repeated."""
    seen: Counter[str] = Counter()
    for place, written in enumerate(header, 1):
        words = re.sub(r"[\x00-\x1f\x7f-\x9f\ufeff\u200b]", " ", written).split()
        base = name = " ".join(words) or f"unnamed {place}"
        while name in seen:
            seen[base] += 1
            name = f"{base} ({seen[base]})"
        seen[name] = 1
    return list(seen)


def trim(cells: pl.Series) -> pl.Series:
    """Text without its padding, and null where it is empty."""
    cells = cells.str.strip_chars()
    empty = cells == ""
    return cells.set(empty, None) if empty.any() else cells


def is_missing(cell: str) -> bool:
    """Whether a cell says that nothing was measured."""
    return cell.lower() in MISSING or bool(re.match(_BOUND, cell))


def write_plainly(text: str) -> str:
    """The text with each `WORKED` number worked out."""

    def plainly(found: re.Match[str]) -> str:
        first, second = map(float, re.findall(r"[\d.]+", found[0].replace(",", ".")))
        if span := re.search(r"[-–]\d+(.*)", found[0]):
            return f"{(first + second) / 2}{span[1]}" if first < second <= 2 * first else found[0]
        if found[0].endswith("s"):
            return f"{60 * first + second:.6f}s"
        return f"{max(first, 2) ** second:.0f}"

    return re.sub(WORKED, plainly, text)


def work_out(texts: pl.Series) -> pl.Series:
    """Each of the texts, written plainly."""
    worked = texts.filter(texts.str.contains(WORKED)).unique()
    return texts.replace({text: write_plainly(text) for text in worked}) if len(worked) else texts


def _strip_remarks(cells: pl.Series) -> pl.Series:
    """`60` for `~60`, `60 ± 2` and `60 (capped)`, unless the remarks tell like numbers apart."""
    bare = cells.str.replace(rf"^{_ABOUT}", "").str.replace(rf"{_REMARK}$", "")
    bare = bare.str.replace(rf"(ms|fps|FPS){_TWIN}$", "$1")
    labelling = cells.str.contains(r"\(.*\pL").any() and 3 * bare.n_unique() <= 2 * cells.n_unique()
    return cells if labelling else bare


class _Digits:
    """A text column split into digits and suffixes.

    `point` and `comma` flag the cells that are numbers under that decimal mark, and `either` those
    whose value depends on it. `mark` is the mark that most of the other cells need.
    """

    def __init__(self, cells: pl.Series) -> None:
        self.cells = digits = cells
        self.suffixes: pl.Series | None = None
        if cells.str.contains(r"[^0-9.,]").any():
            missing = cells.str.to_lowercase().is_in(MISSING) | cells.str.contains(f"^{_BOUND}")
            self.cells = cells.set(missing, None)
            digits = self.cells.str.normalize("NFKC")
            if digits.str.contains(r"^[~≈]?\s?[-+]?[0-9]").any():
                digits = digits.str.replace(r"^([0-9]+) ?min(?:ute)?s?$", "${1}m0s")
                digits = digits.str.replace("([0-9])万$", "${1}e4")
                digits = work_out(_strip_remarks(digits))
            digits = digits.str.replace("^[−–]", "-").str.strip_prefix("'")
            if digits.str.contains(rf"[0-9]{_SUFFIX}$").any():
                self.suffixes = digits.str.extract(rf"[0-9.]({_SUFFIX})$").str.strip_chars()
                digits = digits.str.replace(rf"{_SUFFIX}$", "")
        self.digits = digits
        self.point = digits.str.contains(f"^{_POINT}$").fill_null(False)
        self.comma = digits.str.contains(f"^{_COMMA}$").fill_null(False)
        self.valid = self.point | self.comma
        self.numeric = 2 * self.valid.sum() >= self.cells.count()
        self.either = self.point & self.comma & digits.str.contains("[.,]").fill_null(False)
        points, commas = (self.point & ~self.comma).sum(), (self.comma & ~self.point).sum()
        self.mark = None if points == commas else "." if points > commas else ","

    def is_time(self, name: str) -> bool:
        """Whether the column is named as a time in which three decimals are usual."""
        unit = None if self.suffixes is None else unit_of_suffix(self.suffixes[0] or "")
        role = role_by_name(name, unit)
        return role.use in TIMES and role.unit not in ("us", "ns")

    def likely_mark(self, name: str) -> str | None:
        """Guess the decimal mark of a column whose cells, like 1,234, can be read both ways."""
        doubtful = self.digits.filter(self.either)
        mark = "," if "," in doubtful[0] else "."
        # 950 beside 1.000 was not written with three decimals.
        if self.either.sum() < self.valid.sum() and doubtful.str.ends_with("0").any():
            return _OTHER_MARK[mark]
        return mark if self.is_time(name) else None

    def sweep_mark(self, name: str) -> str | None:
        """The decimal mark under which cells like 2.500 are round counts, if they are."""
        mark = "." if "," in self.digits.filter(self.either)[0] else ","
        return mark if is_round(self.values(mark)) and not self.is_time(name) else None

    def values(self, mark: str) -> Floats:
        """The numbers. `mark` settles only the cells that could be read both ways."""
        as_comma = self.comma if mark == "," else self.comma & ~self.point
        text = self.digits
        if text.str.contains(f"[{_GROUPING}]").any():
            text = text.str.replace_all(f"[{_GROUPING}]", "")
        text = (
            text.str.replace_all(".", "", literal=True)
            .str.replace(",", ".", literal=True)
            .zip_with(as_comma, text.str.replace_all(",", "", literal=True))
        )
        return floats(text.cast(pl.Float64, strict=False).set(~self.valid, None))


def convert(table: Table, decimal: str | None, separator: str = "", *, point: bool = True) -> None:
    """Convert, in place, every text column that mostly holds numbers.

    A cell such as 1,234 is read by `decimal`, else by its column's other cells, else as thousands
    in a sweep of round counts, else by the other columns. Failing those, 1.234 has decimals if
    `point` is set. Cells that stay unreadable are recorded in `table.faults`.
    """
    stated = {"point": ".", "comma": ","}.get(decimal or "")
    ambiguous, marks = {}, set()
    if stated != ",":
        _join_myriads(table)
    sections = ["section"] if table.roles.get("section") == Role(Use.LABEL) else []
    for name in [name for name in table.columns if table.is_text(name) and name not in sections]:
        table.columns[name] = cells = trim(table.text(name))
        some = _Digits(cells.gather_every(len(cells) // _SAMPLE | 1))
        if not some.numeric:
            continue
        if (values := _cast_plain(cells, some.mark)) is not None:
            table.columns[name] = values
            marks.add(some.mark)
        elif (digits := _Digits(cells) if len(cells) > _SAMPLE else some).numeric:
            marks.add(digits.mark)
            if stated or digits.mark or not digits.either.any():
                _store_numbers(table, name, digits, stated or digits.mark or ".")
            else:
                ambiguous[name] = digits
    marks.discard(None)
    marks = marks or {digits.likely_mark(name) for name, digits in ambiguous.items()} - {None}
    commas = (d.digits.filter(d.either).str.contains(",").any() for d in ambiguous.values())
    if point and not marks and (separator == "," or not any(commas)):
        marks = {"."}
    mark = marks.pop() if len(marks) == 1 else None
    first = next((n for n in table.columns if n in ambiguous or not table.is_text(n)), "")
    swept = {n: d.sweep_mark(n) for n, d in ambiguous.items() if n == first or is_countable(n)}
    # A program that writes three decimals everywhere also writes 5 as 5.000.
    padded = any(digits.either.all() and not swept.get(n) for n, digits in ambiguous.items())
    for name, digits in ambiguous.items():
        own = swept.get(name)
        if own and own != mark and digits.either.all():
            own, way = (None, "decimals") if padded else (own, "thousands")
            table.note(
                "unit", f"{name} is read with {way}, as in {digits.digits[0]}; see --decimal.", name
            )
        _store_numbers(table, name, digits, own or mark)


def _join_myriads(table: Table) -> None:
    """Read a count such as 30,0000 as grouped by ten thousands, if no other number has a comma."""
    texts = filter(table.is_text, table.columns if len(table) <= _SAMPLE else ())
    commas = {n: table.text(n).filter(table.text(n).str.contains(r"\d,\d")) for n in texts}
    counts = [
        name
        for name, own in commas.items()
        if len(own) and is_countable(name) and own.str.contains(r"^[1-9]\d{0,3}(,\d{4})+$").all()
    ]
    for name in () if any(len(commas[n]) for n in commas if n not in counts) else counts:
        table.columns[name] = table.text(name).str.replace_all(",", "")
        cause = f"{name} is read in groups of four digits, as in {commas[name][0]}"
        table.note("unit", f"{cause}; see --decimal.", name)


def _store_numbers(table: Table, name: str, digits: _Digits, mark: str | None) -> None:
    """Replace a column by its numbers, unless most of them have an unknown suffix."""
    values = digits.values(mark or ".")
    bad = ~digits.valid & digits.cells.is_not_null()
    if digits.suffixes is not None:
        values, strange = _apply_suffixes(table, name, values, digits.suffixes)
        if strange.sum() > digits.valid.sum() / 2:
            return
        bad |= strange
    if len(table) <= SUMMARY_ROWS and digits.is_time(name):
        bad &= digits.cells.str.contains(r"[\d=]").fill_null(False)  # As in "out of memory".
    if mark is None:
        bad = digits.either
    table.columns[name] = values
    if bad.any():
        cells = digits.cells.filter(bad).head(1000)
        causes = [f"is '{quote(cell)}', {_explain(cell, mark)}" for cell in cells]
        table.faults[name] = (table.lines[bad.to_numpy()], causes)


def _explain(cell: str, mark: str | None) -> str:
    if mark is None:
        return f"which could have decimals or thousands. {_DECIMAL_REMEDY}"
    # Only a cell with digits can be a damaged number.
    remedy = CUT_OR_MERGED if re.search(r"\d", cell) else "Put one there, or leave the cell empty."
    return f"not a number. {remedy}"


def _cast_plain(cells: pl.Series, mark: str | None) -> Floats | None:
    """The quick way, for bare numbers that are whole or have a known decimal mark. Else None."""
    if mark != "." and cells.str.contains(".", literal=True).any():
        return None
    text = cells.str.replace(",", ".", literal=True) if mark == "," else cells
    values = text.cast(pl.Float64, strict=False)
    return floats(values) if values.null_count() == cells.null_count() else None


def _apply_suffixes(
    table: Table, name: str, values: Floats, suffixes: pl.Series
) -> tuple[Floats, pl.Series]:
    """The values scaled by `k`, `M` or a unit of time, and flags for cells with another suffix."""
    found = suffixes.drop_nulls().unique(maintain_order=True).head(50).to_list()
    units = {suffix: unit for suffix in found if (unit := unit_of_suffix(suffix))}
    # Alone, "m" may as well be metres or minutes.
    multiples = [suffix for suffix in found if suffix != "m" or "k" in found]
    factors = {suffix: MULTIPLES[suffix] for suffix in multiples if suffix in MULTIPLES}
    if units:
        unit = table.units[name] = unit_in(name) or next(iter(units.values()))
        if (unit == "fps") != (next(iter(units.values())) == "fps"):
            unit = table.units[name] = next(iter(units.values()))
        for suffix, own in units.items():
            if own == unit or "fps" not in (own, unit):
                factors[suffix] = 1.0 if own == unit else MS_IN[own] / MS_IN[unit]
    elif len(found) == 1 and not factors and suffixes.count() > 1:
        # The same word in every cell, as in "500 boids" or "12 MB", may say what the column is.
        factors[found[0]] = 1.0
        if size := memory_unit(f"{name} {found[0]}"):
            table.roles.setdefault(name, Role(Use.MEMORY, size))
        elif (role := role_by_name(found[0])).use is Use.IGNORED:
            table.roles.setdefault(name, role)
        elif is_counted(found[0]):
            table.roles.setdefault(name, Role(Use.COUNT))
        elif len(found[0]) < 3:
            factors.clear()
    scale = suffixes.replace_strict(factors, default=None, return_dtype=pl.Float64)
    return values * scale.fill_null(1.0).to_numpy(), suffixes.is_not_null() & scale.is_null()
