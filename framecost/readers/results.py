"""The JSON results of CapFrameX, Unity's Performance Testing and Google Benchmark."""

import re
from collections import defaultdict
from typing import Any

import msgspec
import numpy as np
import polars as pl

from framecost.config.reading import Reading
from framecost.errors import at
from framecost.readers import metadata, names, tools
from framecost.readers.json_files import from_records, series
from framecost.readers.stored import from_series
from framecost.readers.table import MS_IN, Kind, Role, Table, counted, ignored, matching

_UNITY_UNITS = ("ns", "us", "ms", "s")
_UNITY_UNDEFINED = 8


class _Run(msgspec.Struct, rename="pascal"):
    capture_data: dict[str, Any]


class _CapFrameX(msgspec.Struct, rename="pascal"):
    runs: list[_Run]
    info: dict[str, Any] = {}


def capframex(name: str, data: bytes, reading: Reading) -> Table:
    """The frames of every run, one run after the other."""
    capture = msgspec.json.decode(data, type=_CapFrameX)
    runs = []
    for run in capture.runs:
        frames = run.capture_data.get("MsBetweenPresents")
        if not isinstance(frames, list):
            raise at(name, "has a run with no 'MsBetweenPresents'. Record it again.")
        runs.append(
            pl.DataFrame(
                series(key, values)
                for key, values in run.capture_data.items()
                if isinstance(values, list) and len(values) == len(frames)
            )
        )
    columns = pl.concat(runs, how="diagonal_relaxed").get_columns() if runs else []
    table = from_series(name, "CapFrameX", columns, reading)
    table.roles = tools.Tool("CapFrameX", (), tools.PRESENTS).roles(list(table.columns))
    table.metadata = metadata.normalised(capture.info.items())
    return table


class _Definition(msgspec.Struct, rename="pascal"):
    name: str = ""
    sample_unit: int = _UNITY_UNDEFINED


class _Group(msgspec.Struct, rename="pascal"):
    samples: list[float | None] = []
    name: str = ""
    unit: int = _UNITY_UNDEFINED
    definition: _Definition | None = None

    def __post_init__(self) -> None:
        if self.definition:
            self.name, self.unit = self.definition.name, self.definition.sample_unit


class _Test(msgspec.Struct, rename="pascal"):
    sample_groups: list[_Group]
    name: str = ""
    test_name: str = ""


class _Suite(msgspec.Struct, rename="pascal"):
    results: list[_Test]
    date: Any = None
    player: dict[str, Any] | None = None
    hardware: dict[str, Any] | None = None
    editor: dict[str, Any] | None = None


def unity(name: str, data: bytes, reading: Reading) -> list[Table]:
    """A table for each test, with its cases such as `Spawn(100)` and `Spawn(200)` together."""
    decoded: _Suite | list[_Suite] = msgspec.json.decode(data, type=_Suite | list[_Suite])
    suites = decoded if isinstance(decoded, list) else [decoded]
    cases: dict[str, list[tuple[list[str], _Test]]] = defaultdict(list)
    for test in (test for suite in suites for test in suite.results):
        title, _, arguments = (test.name or test.test_name).partition("(")
        if any(group.samples for group in test.sample_groups):
            cases[title].append((re.findall(r'[^,()" ][^,()"]*', arguments), test))
    tables = [_unity_test(name, title, tests, reading) for title, tests in cases.items()]
    for table in tables:
        suite = suites[0]
        facts = (suite.player or {}) | (suite.hardware or {})
        facts |= {"date": suite.date, "engine": (suite.editor or {}).get("Version")}
        table.metadata |= metadata.normalised(facts.items())
    return tables


def _unity_test(
    name: str, title: str, cases: list[tuple[list[str], _Test]], reading: Reading
) -> Table:
    frames, units, roles = [], {}, {}
    for arguments, test in cases:
        groups = {group.name: group for group in test.sample_groups if group.samples}
        chosen = matching(reading.time[0], groups) if reading.time else []
        chosen += [n for n in groups if names.role_by_name(n).kind is Kind.FRAME_TIME]
        rows = (
            len(groups[chosen[0]].samples)
            if chosen
            else max(len(g.samples) for g in groups.values())
        )
        columns = {}
        for key, group in groups.items():
            values = np.array(group.samples, np.float64)
            if 0 <= group.unit < len(_UNITY_UNITS):
                values, units[key] = values * MS_IN[_UNITY_UNITS[group.unit]], "ms"
            elif group.unit != _UNITY_UNDEFINED:
                roles[key] = ignored("memory")
            if len(values) == rows or (key not in units and (values == values[0]).all()):
                columns[key] = pl.Series(np.resize(values, rows))
        for key, argument in zip(_argument_names(len(arguments)), arguments, strict=True):
            columns.setdefault(key, pl.Series([argument] * rows))
        frames.append(pl.DataFrame(columns))
    table = from_series(
        name,
        "Unity Performance Testing",
        pl.concat(frames, how="diagonal_relaxed").get_columns(),
        reading,
    )
    table.units |= units
    table.roles |= roles
    table.part, table.metadata["test"] = "test", title
    return table


def _argument_names(arguments: int) -> list[str]:
    return ["n"] if arguments == 1 else [f"n{place}" for place in range(1, arguments + 1)]


class _Benchmarks(msgspec.Struct):
    context: dict[str, Any]
    benchmarks: list[dict[str, Any]]


def google_benchmark(name: str, data: bytes, reading: Reading) -> list[Table]:
    """A table for each family, with the arguments in its names as counts."""
    document = msgspec.json.decode(data, type=_Benchmarks)
    families: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for row in document.benchmarks:
        family, *parts = str(row.get("run_name") or row.get("name")).split("/")
        plain = [part for part in parts if re.fullmatch(r"-?[0-9]+", part)]
        named = dict(part.split(":", 1) for part in parts if ":" in part)
        for option in ("iterations", "repeats", "min_time", "min_warmup_time"):
            named.pop(option, None)
        words = [p for p in parts if p not in plain and ":" not in p and not p.endswith("_time")]
        row["arguments"] = dict(zip(_argument_names(len(plain)), plain, strict=True)) | named
        families["/".join([family, *words])].append(row)
    tables = [_family(name, title, rows, reading) for title, rows in families.items()]
    for table in tables:
        table.metadata |= metadata.normalised([("date", document.context.get("date"))])
    return tables


def _family(name: str, title: str, rows: list[dict[str, Any]], reading: Reading) -> Table:
    ran = [row for row in rows if not (row.get("error_occurred") or row.get("skipped"))]
    runs = [row for row in ran if row.get("run_type") != "aggregate"]
    # With --benchmark_report_aggregates_only, the means are all that there is.
    runs = runs or [row for row in ran if row.get("aggregate_name") == "mean"]
    arguments = list(dict.fromkeys(key for row in runs for key in row["arguments"]))
    table = from_records(
        name, "Google Benchmark", [row | row.pop("arguments") for row in runs], reading
    )
    table.part, table.metadata["benchmark"] = "benchmark", title
    table.dropped = counted(failed_or_skipped=len(rows) - len(ran), aggregate=len(ran) - len(runs))
    if not runs:
        return table
    table.roles = dict.fromkeys(table.columns, ignored("a statistic of Google Benchmark"))
    counters = [key for key in table.columns if names.ENTITY.fullmatch(key.casefold())]
    for key in set(arguments) & set(table.columns):
        if key == "threads" or isinstance(table.columns[key], pl.Series):
            table.roles[key] = Role(Kind.LABEL)
        else:
            same = [c for c in counters if np.array_equal(table.columns[c], table.columns[key])]
            table.roles[[*same, key][0]] = Role(Kind.COUNT)
    if not arguments:
        table.roles |= dict.fromkeys(counters, Role(Kind.COUNT))
    units = table.text(table.find("time_unit", "Google Benchmark"))
    ms = units.replace_strict(MS_IN, return_dtype=pl.Float64).to_numpy()
    for time in {"real_time", "cpu_time"} & set(table.columns):
        table.columns[time], table.units[time] = table.numbers(time) * ms, "ms"
    table.roles["real_time"] = Role(Kind.FRAME_TIME, "ms")
    return table
