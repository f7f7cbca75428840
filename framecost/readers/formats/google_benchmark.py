"""Google Benchmark's JSON, where a name such as `BM_Update/1024` holds the count."""

import re
from collections import defaultdict
from typing import Any

import msgspec
import numpy as np
import polars as pl

from framecost.readers import limits, metadata
from framecost.readers.columns import hints
from framecost.readers.formats.base import CaptureFile, Format, Tables
from framecost.readers.formats.json_records import Record, decode, from_records
from framecost.readers.formats.typed import name_arguments
from framecost.readers.table import MS_IN, Role, Table, Tool, Use, ignored

_TOOL = Tool("Google Benchmark")
_RUN_OPTIONS = ("iterations", "repeats", "min_time", "min_warmup_time")


class _Benchmarks(msgspec.Struct):
    context: dict[str, Any]
    benchmarks: list[Record]


def _read(file: CaptureFile) -> Tables:
    """A table for each family of benchmarks."""
    if not (b'"benchmarks"' in file.json_start and b'"context"' in file.json_start):
        return None
    document: _Benchmarks = decode(file, _Benchmarks)
    families: dict[str, list[Record]] = defaultdict(list)
    for row in document.benchmarks:
        family, *parts = str(row.get("run_name") or row.get("name")).split("/")
        plain = [part for part in parts if re.fullmatch(r"-?[0-9]+", part)]
        pairs = [part.split(":", 1) for part in parts if ":" in part]
        words = [p for p in parts if p not in plain and ":" not in p and not p.endswith("_time")]
        row["arguments"] = name_arguments(plain) | {k: v for k, v in pairs if k not in _RUN_OPTIONS}
        families["/".join([family, *words])].append(row)
    tables, cells = [], 0
    for title, rows in families.items():
        tables.append(table := _read_family(file, rows))
        cells += len(table) * len(table.columns)
        limits.check(file.name, cells, limits.MAX_CELLS, "cells")
        table.part, table.metadata["benchmark"] = "benchmark", title
        table.metadata |= metadata.normalise([("date", document.context.get("date"))])
    return tables


def _read_family(file: CaptureFile, rows: list[Record]) -> Table:
    ran = [row for row in rows if not (row.get("error_occurred") or row.get("skipped"))]
    runs = [row for row in ran if row.get("run_type") != "aggregate"]
    # With --benchmark_report_aggregates_only, the means are all that there is.
    runs = runs or [row for row in ran if row.get("aggregate_name") == "mean"]
    arguments = {key for row in runs for key in row["arguments"]}
    table = from_records(file, _TOOL, [row | row.pop("arguments") for row in runs])
    table.count_dropped("failed or skipped", len(rows) - len(ran))
    table.count_dropped("aggregate", len(ran) - len(runs))
    if not runs:
        return table
    table.roles = dict.fromkeys(table.columns, ignored(f"a statistic of {_TOOL.name}"))
    counters = [key for key in table.columns if hints.ENTITY.fullmatch(key.casefold())]
    for key in arguments & set(table.columns):
        if key == "threads" or table.is_text(key):
            table.roles[key] = Role(Use.LABEL)
        else:
            # A user counter that repeats the argument has the better name.
            same = [c for c in counters if np.array_equal(table.columns[c], table.columns[key])]
            table.roles[[*same, key][0]] = Role(Use.COUNT)
    if not arguments:
        table.assign(counters, Role(Use.COUNT))
    units = table.text(table.find("time_unit", _TOOL.name))
    ms = units.replace_strict(MS_IN, return_dtype=pl.Float64).to_numpy()
    for time in {"real_time", "cpu_time"} & set(table.columns):
        table.columns[time], table.units[time] = table.numbers(time) * ms, "ms"
    table.roles["real_time"] = Role(Use.FRAME_TIME, "ms")
    return table


FORMAT = Format(_read)
