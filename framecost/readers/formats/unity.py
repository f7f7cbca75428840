"""The results of Unity's Performance Testing package, as JSON or inside NUnit's XML."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
import polars as pl

from framecost import names
from framecost.readers import limits, metadata
from framecost.readers.columns import hints
from framecost.readers.formats.base import CaptureFile, Format, Tables
from framecost.readers.formats.json_records import decode
from framecost.readers.formats.typed import from_series, name_arguments, stack
from framecost.readers.table import MS_IN, Table, Tool, Use, ignored

_TIME_UNITS = ("ns", "us", "ms", "s")
"""By Unity's number for each. Sizes in bytes follow, and then `_NO_UNIT`."""
_NO_UNIT = 8
_IN_NUNIT = b"##performancetestresult"


class _Definition(msgspec.Struct, rename="pascal"):
    name: str = ""
    sample_unit: int = _NO_UNIT


class _SampleGroup(msgspec.Struct, rename="pascal"):
    samples: list[float | None] = []
    name: str = ""
    unit: int = _NO_UNIT
    definition: _Definition | None = None
    """Where the old layout has the name and the unit."""

    def __post_init__(self) -> None:
        if self.definition:
            self.name, self.unit = self.definition.name, self.definition.sample_unit


class _TestCase(msgspec.Struct, rename="pascal"):
    sample_groups: list[_SampleGroup]
    name: str = ""
    test_name: str = ""


class _Suite(msgspec.Struct, rename="pascal"):
    results: list[_TestCase]
    date: Any = None
    player: dict[str, Any] | None = None
    hardware: dict[str, Any] | None = None
    editor: dict[str, Any] | None = None


_Cases = list[tuple[dict[str, str], dict[str, _SampleGroup]]]
"""The arguments and the sample groups of each case of one test, both by name."""


def _read(file: CaptureFile) -> Tables:
    """A table for each test, with its cases such as `Spawn(100)` and `Spawn(200)` together."""
    if _IN_NUNIT in file.data[:100_000] and not (file.reading.patterns or file.separator):
        file = replace(file, data=_from_nunit(file.data))
    elif b'"SampleGroups"' not in file.json_start:
        return None
    decoded = decode(file, _Suite | list[_Suite])
    suites: list[_Suite] = decoded if isinstance(decoded, list) else [decoded]
    tests: dict[str, _Cases] = defaultdict(list)
    for case in (case for suite in suites for case in suite.results):
        title, _, arguments = (case.name or case.test_name).partition("(")
        if groups := {group.name: group for group in case.sample_groups if group.samples}:
            tests[title].append(
                (name_arguments(re.findall(r'[^,()" ][^,()"]*', arguments)), groups)
            )
    limits.check(file.name, sum(map(_count_cells, tests.values())), limits.MAX_CELLS, "cells")
    tables = [_read_test(file, title, cases) for title, cases in tests.items()]
    for table in tables:
        facts = (suites[0].player or {}) | (suites[0].hardware or {})
        facts |= {"date": suites[0].date, "engine": (suites[0].editor or {}).get("Version")}
        table.metadata |= metadata.normalise(facts.items())
    return tables


def _from_nunit(xml: bytes) -> bytes:
    """The results as one JSON document, each on the line that it has in the XML."""
    pieces = re.split(_IN_NUNIT + rb"2?:(\{.*\})", xml)
    pairs = zip(pieces[::2], pieces[1::2], strict=False)
    results = b",".join(b"\n" * above.count(b"\n") + result for above, result in pairs)
    return b'{"Results":[%s]}' % results.replace(b"&quot;", b'"')


def _count_cells(cases: _Cases) -> int:
    """The most cells that a test's table can have, since a lone sample is repeated on each row."""
    rows = sum(max(len(group.samples) for group in groups.values()) for _, groups in cases)
    return rows * len({name for arguments, groups in cases for name in (*arguments, *groups)})


def _read_test(file: CaptureFile, title: str, cases: _Cases) -> Table:
    frames, units, roles = [], {}, {}
    for arguments, groups in cases:
        times = [name for typed in file.reading.time[:1] for name in names.select(typed, groups)]
        times += [name for name in groups if hints.role_by_name(name).use is Use.FRAME_TIME]
        rows = max(len(groups[name].samples) for name in times[:1] or groups)
        columns = {}
        for name, group in groups.items():
            values = np.array(group.samples, np.float64)
            if 0 <= group.unit < len(_TIME_UNITS):
                values, units[name] = values * MS_IN[_TIME_UNITS[group.unit]], "ms"
            elif group.unit != _NO_UNIT:
                roles[name] = ignored("memory")
            if len(values) == rows or (name not in units and (values == values[0]).all()):
                columns[name] = pl.Series(np.resize(values, rows))
        for name, argument in arguments.items():
            columns.setdefault(name, pl.Series([argument] * rows))
        frames.append(pl.DataFrame(columns))
    table = from_series(file, Tool("Unity Performance Testing"), stack(frames))
    table.units |= units
    table.roles |= roles
    table.part, table.metadata["test"] = "test", title
    return table


FORMAT = Format(_read, suffixes=(".xml",), marker="<test-run")
