"""JSON: tells the tools' files apart, and reads JSON Lines and plain lists of records."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
import polars as pl

from framecost.config.reading import Reading
from framecost.errors import at
from framecost.readers import metadata
from framecost.readers.content import MAX_JSON_BYTES, check_width
from framecost.readers.stored import from_series
from framecost.readers.table import Table, counted

MAX_DEPTH = 32
_NOT_JSON_NUMBER = re.compile(rb"(?<=[:,\[ ])-?(?:NaN|Infinity|nan|inf)(?=\s*[,}\]])")
_NUNIT = re.compile(rb"##performancetestresult2?:(\{.*\})")
_MOST_CELLS = 200_000_000


def read(name: str, data: bytes, reading: Reading) -> list[Table]:
    """The tables in a JSON document, or in a file with one on each line."""
    if len(data) > MAX_JSON_BYTES:
        raise at(name, "is over 1 GB, the limit for JSON. Record less, or split it.")
    try:
        return _read(name, data, reading)
    except RecursionError as error:
        raise at(name, "is nested too deeply to be a capture.") from error
    except msgspec.ValidationError as error:
        raise at(name, f"is not laid out as its tool writes it: {error}.") from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        byte = re.search(r"byte (\d+)", str(error))
        line = data.count(b"\n", 0, int(byte[1]) if byte else len(data.rstrip())) + 1
        raise at(
            name, f"is not valid JSON ({error}). Is the file cut or merged here?", line
        ) from error


def _read(name: str, data: bytes, reading: Reading) -> list[Table]:
    from framecost.readers import results, traces

    start = data[:100_000].lstrip()
    if b"##performancetestresult" in start:
        tests = b",".join(_NUNIT.findall(data)).replace(b"&quot;", b'"')
        return results.unity(name, b'{"Results":[%s]}' % tests, reading)
    if b'"traceEvents"' in start or (start[:1] == b"[" and re.search(rb'"ph"\s*:', start)):
        return [traces.chrome(name, data, reading)]
    if any(word in data for word in (b"NaN", b"nan", b"Infinity", b"inf")):
        data = _NOT_JSON_NUMBER.sub(b"null", data)
    if b'"CaptureData"' in start:
        return [results.capframex(name, data, reading)]
    if b'"SampleGroups"' in start:
        return results.unity(name, data, reading)
    if b'"benchmarks"' in start and b'"context"' in start:
        return results.google_benchmark(name, data, reading)
    if re.match(rb"\{[^\n]*\}[ \t\r,]*\n\s*\S|[^{[]|\[\w", start):
        return [_lines(name, data, reading)]
    return [_document(name, msgspec.json.decode(data), reading)]


def _lines(name: str, data: bytes, reading: Reading) -> Table:
    if (flat := _flat_lines(data)) is not None:
        return from_series(name, "JSON Lines", flat.get_columns(), reading)
    lines = data.split(b"\n")
    decode = msgspec.json.Decoder().decode
    records, places, other, cut = [], [], 0, 0
    for place, line in enumerate(lines, 1):
        line = line.strip(b" \t\r,")
        if not line.startswith(b"{"):
            other += bool(line)
            continue
        try:
            records.append(decode(line))
            places.append(place)
        except msgspec.DecodeError as error:
            if place < len(lines):
                cause = f"is not valid JSON ({error}). Is the file cut or merged here?"
                raise at(name, cause, place) from error
            cut = 1
    table = from_records(name, "JSON Lines", records, reading, places)
    table.dropped |= counted(cut_last_line=cut, other_output=other)
    return table


def _flat_lines(data: bytes) -> pl.DataFrame | None:
    """The quick way, for a long file of whole lines that all look like its first."""
    first = data[: data.find(b"\n") + 1]
    rows = data.count(b"\n")
    shallow = b"[" not in data and data.count(b"{") == rows == data.count(b"}")
    if rows < 1000 or not shallow or data.count(b'":') != rows * first.count(b'":'):
        return None
    try:
        record = msgspec.json.decode(first)
        types = {k: pl.Float64 if type(v) in (int, float) else pl.String for k, v in record.items()}
        frame = pl.read_ndjson(data, schema=types)
    except (msgspec.DecodeError, pl.exceptions.PolarsError):
        return None
    whole = frame.height == rows and not frame.null_count().sum_horizontal().item()
    return frame if whole else None


def _document(name: str, document: Any, reading: Reading) -> Table:
    """A list of records, an object that holds one, an object of columns, or a single record."""
    fields = dict(_flat(document)) if isinstance(document, dict) else {"": document}
    lists = {key: value for key, value in fields.items() if isinstance(value, list) and value}
    if not lists:
        return from_records(name, "JSON", [document] if isinstance(document, dict) else [], reading)
    longest = max(lists.values(), key=len)
    if all(isinstance(record, dict) for record in longest):
        table = from_records(name, "JSON", longest, reading)
    else:
        columns = [series(key, cells) for key, cells in lists.items() if len(cells) == len(longest)]
        table = from_series(name, "JSON", columns, reading)
    table.metadata |= metadata.normalised((k.rpartition(".")[2], v) for k, v in fields.items())
    return table


def _flat(record: dict[str, Any], prefix: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    if depth > MAX_DEPTH:
        raise RecursionError
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.", depth + 1)
        else:
            yield prefix + key, value


def series(name: str, values: list[Any]) -> pl.Series:
    """A column of JSON values: numbers if they all are, else text."""
    if set(map(type, values)) <= {int, float, type(None)}:
        try:
            return pl.Series(name, np.array(values, np.float64), nan_to_null=True)
        except OverflowError:
            pass
    plain = (str, int, float)
    return pl.Series(name, [str(v) if isinstance(v, plain) else None for v in values], pl.String)


def from_records(
    name: str,
    reader: str,
    records: list[dict[str, Any]],
    reading: Reading,
    lines: list[int] | None = None,
) -> Table:
    """A row for each record. The keys of an inner object are joined to its own with a point."""
    columns = _columns(name, records, "", 0)
    return from_series(name, reader, columns, reading, None if lines is None else np.array(lines))


def _columns(name: str, records: list[dict[str, Any]], prefix: str, depth: int) -> list[pl.Series]:
    if depth > MAX_DEPTH:
        raise RecursionError
    keys: dict[str, Any] = {}
    for record in records:
        keys |= record
    check_width(name, len(keys))
    if len(keys) * len(records) > _MOST_CELLS:
        raise at(name, f"has over {_MOST_CELLS:,} cells, the limit. Split it into several files.")
    columns = []
    for key, last in keys.items():
        values = [record.get(key) for record in records]
        if isinstance(last, dict):
            inner = [value if isinstance(value, dict) else {} for value in values]
            columns += _columns(name, inner, f"{prefix}{key}.", depth + 1)
        elif not isinstance(last, list):
            columns.append(series(prefix + key, values))
    return columns
