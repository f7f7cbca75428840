"""Google Benchmark's JSON, CSV or console output, where `BM_Update/1024` holds the count."""

import re
from collections import defaultdict
from typing import Any

import msgspec
import numpy as np

from framecost.names import fold
from framecost.readers import limits, metadata
from framecost.readers.columns import hints
from framecost.readers.formats.base import CaptureFile, Format, Tables
from framecost.readers.formats.json_nesting import Record
from framecost.readers.formats.json_records import decode, from_records
from framecost.readers.formats.typed import name_arguments
from framecost.readers.table import MS_IN, Role, Table, Tool, Use, ignored, quote
from framecost.readers.text.dialect import split
from framecost.readers.text.encoding import count_byte

_TOOL = Tool("Google Benchmark")
_CLOCKS = ("real_time", "manual_time", "process_time")
_ARGUMENT = re.compile(r"(?:([^:=]+)[:=])?(-?\d{1,20}(?:\.\d{1,20})?)([kMG]?)")
_AGGREGATE = re.compile(r"(.*)_(mean|median|stddev|cv|BigO|RMS)")
_CSV_COLUMNS = {"name", "iterations", "real_time", "cpu_time"}
_CONSOLE_HEADER = re.compile(rb"^Benchmark +Time +CPU +Iterations", re.MULTILINE)
_CONSOLE_ROW = re.compile(
    r"(?P<name>\S.{0,500}?) +(?:(?P<error_occurred>ERROR OCCURRED|SKIPPED):"
    r"|(?P<real_time>\d[\d.e+]*) (?P<time_unit>[num]?s) +(?P<cpu_time>\d[\d.e+]*) [num]?s"
    r" +(?P<iterations>\d+))"
)


class _Benchmarks(msgspec.Struct):
    benchmarks: list[Record]
    context: dict[str, Any] = {}


def _read(file: CaptureFile) -> Tables:
    """A table for each family of benchmarks."""
    if (document := _load(file)) is None:
        return None
    families: dict[str, list[Record]] = defaultdict(list)
    for row in document.benchmarks:
        name = str(row.get("run_name") or row.get("name"))
        # Only newer JSON says what a row is. Elsewhere its name does.
        if "run_type" not in row and (aggregate := _AGGREGATE.fullmatch(name)):
            name, row["run_type"], row["aggregate_name"] = aggregate[1], "aggregate", aggregate[2]
        title, row["arguments"] = _split_name(name, 1000 if "run_name" in row else 1024)
        row["clock"] = "manual" if "manual_time" in name.split("/") else "real"
        families[title].append(row)
    tables, cells = [], 0
    for title, rows in families.items():
        tables.append(table := _read_family(file, rows))
        cells += len(table) * len(table.columns)
        limits.check(file.name, cells, limits.MAX_CELLS, "cells")
        table.part, table.metadata["benchmark"] = "benchmark", title
        table.metadata |= metadata.normalise([("date", document.context.get("date"))])
    return tables


def _load(file: CaptureFile) -> _Benchmarks | None:
    if b'"benchmarks"' in file.json_start and re.search(b'"(context|cpu_time)"', file.json_start):
        document: _Benchmarks = decode(file, _Benchmarks)
        # The first versions wrote no unit.
        return _Benchmarks([{"time_unit": "ns"} | r for r in document.benchmarks], document.context)
    if file.json_start or file.reading.patterns:
        return None
    if b"Iterations" in file.data[:100_000] and _CONSOLE_HEADER.search(file.data[:100_000]):
        found = map(_CONSOLE_ROW.match, _split_lines(file))
        return _Benchmarks([row.groupdict() for row in found if row])
    dialect = file.dialect if b"real_time" in file.data[:100_000].lower() else None
    if not dialect or not set(map(fold, dialect.header)) >= _CSV_COLUMNS:
        return None
    header = list(map(fold, dialect.header))
    cells = (split(line, dialect.separator) for line in _split_lines(file)[dialect.start :])
    rows = ({key: cell for key, cell in zip(header, own, strict=False) if cell} for own in cells)
    return _Benchmarks([row for row in rows if "name" in row])


def _split_lines(file: CaptureFile) -> list[str]:
    """The lines, without a terminal's colours."""
    limits.check(file.name, count_byte(file.data, b"\n"), limits.MAX_ROWS, "rows")
    return re.sub(r"\x1b\[[\d;]*m", "", file.data.decode(errors="replace")).split("\n")


def _split_name(name: str, kilo: int) -> tuple[str, dict[str, float]]:
    """A benchmark's family, and its arguments. Old versions wrote 8192 as `8k`."""
    family, *parts = name.split("/")
    words, plain = [family], []
    named: dict[str, str] = {}
    for part in parts:
        if found := _ARGUMENT.fullmatch(part):
            key, digits, suffix = found.groups()
            value = round(float(digits) * kilo ** ("kMG".find(suffix) + 1)) if suffix else digits
            if key is None:
                plain.append(str(value))
            elif key not in ("min_time", "min_warmup_time"):
                named.setdefault(key, str(value))
        elif part not in _CLOCKS:
            words.append(part)
    return "/".join(words), {k: float(v) for k, v in (name_arguments(plain) | named).items()}


def _find_run_options(runs: list[Record]) -> set[str]:
    """The parts of the names that say how often each was run, and are no arguments of its own."""
    options = set()
    for key, field in (("iterations", "iterations"), ("repeats", "repetitions")):
        own = [run for run in runs if key in run["arguments"] and field in run]
        stated = [(run["arguments"], str(run[field])) for run in own]
        # Iterations are reported as the sum over the threads.
        if all(n in (f"{a[key]:.0f}", f"{a[key] * a.get('threads', 1):.0f}") for a, n in stated):
            options.add(key)
    return options


def _read_family(file: CaptureFile, rows: list[Record]) -> Table:
    ran = [row for row in rows if not (row.get("error_occurred") or row.get("skipped"))]
    runs = [row for row in ran if row.get("run_type") != "aggregate"]
    # With --benchmark_report_aggregates_only, the means are all that there is.
    runs = runs or [row for row in ran if row.get("aggregate_name") == "mean"]
    arguments = {key for row in runs for key in row["arguments"]} - _find_run_options(runs)
    records = [row | row.pop("arguments") for row in runs]
    table = from_records(file, _TOOL, records)
    table.count_dropped("failed or skipped", len(rows) - len(ran))
    table.count_dropped("aggregate", len(ran) - len(runs))
    if not runs:
        return table
    table.roles = dict.fromkeys(table.columns, ignored(f"a statistic of {_TOOL.name}"))
    if not table.is_constant("clock"):
        table.roles["clock"] = Role(Use.LABEL)
    counters = [key for key in table.columns if hints.ENTITY.fullmatch(key.casefold())]
    for key in arguments & set(table.columns):
        if key == "threads":
            table.roles[key] = Role(Use.LABEL)
        else:
            # A user counter that repeats the argument has the better name.
            same = [c for c in counters if np.array_equal(table.columns[c], table.columns[key])]
            table.roles[[*same, key][0]] = Role(Use.COUNT)
    if not arguments - {"threads"}:
        table.assign(counters, Role(Use.COUNT))
    units = [str(run.get("time_unit", "")) for run in runs]
    for unit in set(units) - set(MS_IN):
        raise file.error(f"has the time unit '{quote(unit)}', which is not ns, us, ms or s.")
    ms = np.array([MS_IN[unit] for unit in units])
    for time in {"real_time", "cpu_time"} & set(table.columns):
        table.columns[time], table.units[time] = table.numbers(time) * ms, "ms"
    table.roles["real_time"] = Role(Use.FRAME_TIME, "ms")
    return table


FORMAT = Format(_read)
