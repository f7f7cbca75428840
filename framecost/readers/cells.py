"""Turns cells of text into numbers, however they were typed."""

import re

import numpy as np
import polars as pl

from framecost.readers.capture import Floats
from framecost.readers.names import role_by_name, unit_in
from framecost.readers.table import MS_IN, Kind, Table, shown

MISSING = (
    *("", "na", "n/a", "n.a.", "nan", "-nan", "nan(ind)", "-nan(ind)", "null", "none", "nil"),
    *("-", "--", "–", "—", "?", "<na>", "#n/a", "#nv", "#div/0!", "#value!", "#num!", "#ref!"),
    *("inf", "-inf", "+inf", "infinity", "-infinity", "∞", "1.#inf", "-1.#ind", "1.#qnan"),
)
LARGEST = 1e100
"""Beyond this a value is a placeholder, and its square would overflow."""

_SAMPLE = 2000
_GROUPING = "'’ \u00a0\u202f\u2009"
_SUFFIX = r"\s?(?:[a-zA-Zµμ]{1,12}|%|°C)"
_MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6}
_DECIMAL_REMEDY = "Say which with --decimal point or --decimal comma."


def _written(mark: str, group: str) -> str:
    whole = rf"[1-9][0-9]{{0,2}}(?:{group}[0-9]{{2}})*(?:[{group}{_GROUPING}][0-9]{{3}})+|[0-9]+"
    return rf"[-+]?(?:(?:{whole})(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][-+]?[0-9]+)?"


_POINT, _COMMA = _written(r"\.", ","), _written(",", r"\.")
NUMBER = re.compile(rf"(?:{_POINT}|{_COMMA})(?:{_SUFFIX})?")
PLAIN = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


def floats(series: pl.Series) -> Floats:
    """A numeric column with NaN for whatever is no usable number."""
    values: Floats = series.cast(pl.Float64).to_numpy()
    if len(values) and max(np.fmax.reduce(values), -np.fmin.reduce(values)) > LARGEST:
        return np.where(np.abs(values) > LARGEST, np.nan, values)
    return values


def trimmed(cells: pl.Series) -> pl.Series:
    """Text without its padding, and null where it is empty."""
    cells = cells.str.strip_chars()
    empty = cells == ""
    return cells.set(empty, None) if empty.any() else cells


class _Digits:
    """A text column split into numbers and suffixes, with what it shows of its decimal mark."""

    def __init__(self, cells: pl.Series) -> None:
        self.cells = digits = cells
        self.suffixes: pl.Series | None = None
        if cells.str.contains(r"[^0-9.,]").any():
            self.cells = cells.set(cells.str.to_lowercase().is_in(MISSING), None)
            digits = (
                self.cells.str.normalize("NFKC").str.replace("^[−–]", "-").str.strip_prefix("'")
            )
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

    def likely_mark(self, name: str) -> str | None:
        """The decimal mark, where every cell is like 1.234 or 1,234 and could be either."""
        if not self.either.any():
            return None
        doubtful = self.digits.filter(self.either)
        mark = "," if "," in doubtful[0] else "."
        # 950 beside 1.000 was not written with three decimals.
        if self.either.sum() < self.valid.sum() and doubtful.str.ends_with("0").any():
            return "," if mark == "." else "."
        role = role_by_name(
            name, None if self.suffixes is None else unit_in(self.suffixes[0] or "")
        )
        timed = role.kind in (Kind.FRAME_TIME, Kind.THREAD, Kind.PART)
        return mark if timed and role.unit not in ("us", "ns") else None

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


def convert(table: Table, decimal: str | None, separator: str = "") -> None:
    """Make numbers of every text column of the table that mostly holds them."""
    parsed, marks = {}, set()
    for name, column in table.columns.items():
        if not isinstance(column, pl.Series):
            continue
        table.columns[name] = cells = trimmed(column)
        some = _Digits(cells.gather_every(len(cells) // _SAMPLE | 1))
        if not some.numeric:
            continue
        if (values := _plain(cells, some.mark)) is not None:
            table.columns[name] = values
            marks.add(some.mark)
        elif (digits := _Digits(cells) if len(cells) > _SAMPLE else some).numeric:
            parsed[name] = digits
            marks.add(digits.mark)
    marks.discard(None)
    marks = marks or {digits.likely_mark(name) for name, digits in parsed.items()} - {None}
    if not marks and (separator == "," or not _any_comma(parsed)):
        marks = {"."}
    usual = marks.pop() if len(marks) == 1 else None
    for name, digits in parsed.items():
        mark = {"point": ".", "comma": ","}.get(decimal or "") or digits.mark or usual
        values = digits.values(mark or ".")
        bad = ~digits.valid & digits.cells.is_not_null()
        cause = "is '{}', not a number. Is the file cut or merged here?"
        if digits.suffixes is not None:
            values, strange = _scaled(table, name, values, digits.suffixes)
            if strange.sum() > digits.valid.sum() / 2:
                continue
            bad |= strange
        if mark is None and digits.either.any():
            bad = digits.either
            cause = f"is '{{}}', which could have decimals or thousands. {_DECIMAL_REMEDY}"
        table.columns[name] = values
        if bad.any():
            causes = [cause.format(shown(cell)) for cell in digits.cells.filter(bad).head(1000)]
            table.faults[name] = (table.lines[bad.to_numpy()], causes)


def _plain(cells: pl.Series, mark: str | None) -> Floats | None:
    """The quick way, for bare numbers that are whole or whose decimal mark is known."""
    if mark != "." and cells.str.contains(".", literal=True).any():
        return None
    text = cells.str.replace(",", ".", literal=True) if mark == "," else cells
    values = text.cast(pl.Float64, strict=False)
    return floats(values) if values.null_count() == cells.null_count() else None


def _any_comma(parsed: dict[str, _Digits]) -> bool:
    return any(d.digits.filter(d.either).str.contains(",").any() for d in parsed.values())


def _scaled(
    table: Table, name: str, values: Floats, suffixes: pl.Series
) -> tuple[Floats, pl.Series]:
    """Values with `k`, `M` and units of time applied, and the cells whose suffix is none such."""
    found = suffixes.drop_nulls().unique(maintain_order=True).head(50).to_list()
    units = {suffix: unit for suffix in found if (unit := unit_in(suffix))}
    factors = {suffix: _MULTIPLES[suffix] for suffix in found if suffix in _MULTIPLES}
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
        if (role := role_by_name(found[0])).kind is Kind.IGNORED:
            table.roles.setdefault(name, role)
        elif len(found[0]) < 3:
            factors.clear()
    scale = suffixes.replace_strict(factors, default=None, return_dtype=pl.Float64)
    return values * scale.fill_null(1.0).to_numpy(), suffixes.is_not_null() & scale.is_null()
