"""JSON Lines and plain JSON, and the decoding that the tools' JSON formats share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
import numpy as np
import polars as pl

from framecost.errors import listed
from framecost.readers import limits, metadata
from framecost.readers.formats.base import CaptureFile, Format, Tables
from framecost.readers.formats.json_nesting import (
    MAX_DEPTH,
    Record,
    choose_rows,
    expand,
    flatten,
    unfold,
)
from framecost.readers.formats.typed import from_series
from framecost.readers.table import CUT_OR_MERGED, Table, Tool, ignored, quote
from framecost.readers.text.encoding import count_byte

_SMALL_BYTES, _MOST_GROWTH = 20_000_000, 50
"""Decoded JSON can be 30 times its text, so gzip may shrink it less than it may a table."""
_NOT_JSON_NUMBER = re.compile(rb"(?<=[:,\[ ])-?(?:NaN|Infinity|nan|inf)(?=\s*[,}\]])")
_JSON, _JSON_LINES = Tool("JSON"), Tool("JSON Lines")


@contextmanager
def decoding(file: CaptureFile) -> Iterator[None]:
    """Refuse JSON that is too large to decode, and word the errors of decoding it."""
    _check_bytes(file)
    if len(file.data) > max(_SMALL_BYTES, _MOST_GROWTH * file.stored_bytes):
        cause = f"unpacks to over {_MOST_GROWTH} times its size, the limit for JSON."
        raise file.error(f"{cause} Unpack it first.")
    containers = count_byte(file.data, b"{") + count_byte(file.data, b"[")
    limits.check(file.name, containers, limits.MAX_LINES, "objects and lists")
    limits.check(file.name, count_byte(file.data, b","), limits.MAX_CELLS, "values")
    try:
        yield
    except RecursionError as error:
        raise file.error("is nested too deeply to be a capture.") from error
    except msgspec.ValidationError as error:
        raise file.error(f"is not laid out as its tool writes it: {error}.") from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        byte = re.search(r"byte (\d+)", str(error))
        line = file.data.count(b"\n", 0, int(byte[1]) if byte else len(file.data.rstrip())) + 1
        raise file.error(f"is not valid JSON ({error}). {CUT_OR_MERGED}", line) from error


def _check_bytes(file: CaptureFile) -> None:
    if len(file.data) > limits.MAX_DECODED_BYTES:
        raise file.error("is over 1 GB, the limit for JSON. Record less, or split it.")


def decode(file: CaptureFile, schema: Any) -> Any:
    """The file's one document, as this msgspec type."""
    with decoding(file):
        return msgspec.json.decode(null_for_nan(file.data), type=schema)


def null_for_nan(data: bytes) -> bytes:
    """Many programs write NaN and Infinity, which JSON does not allow."""
    present = any(word in data for word in (b"NaN", b"nan", b"Infinity", b"inf"))
    return _NOT_JSON_NUMBER.sub(b"null", data) if present else data


def _read(file: CaptureFile) -> Tables:
    if not file.json_start:
        return None
    _check_bytes(file)
    data = null_for_nan(file.data)
    lined = re.match(rb"\{[^\n]*\}[ \t\r,]*\n\s*\S|[^{[]|\[\w", file.json_start)
    if not lined and re.match(rb"\{\s*\n", file.json_start):  # Indented records may follow.
        joined, more = re.subn(rb"\n\}(\s*\n\{)", rb"\n},\1", data)
        data = b"[" + joined + b"]" if more else data
    if lined and (flat := _read_flat_lines(file, data)) is not None:
        return [from_series(file, _JSON_LINES, flat.get_columns())]
    with decoding(file):
        return [_read_lines(file, data) if lined else _read_document(file, data)]


def _read_flat_lines(file: CaptureFile, data: bytes) -> pl.DataFrame | None:
    """The quick way, for a long file of whole lines that all look like its first. Else None."""
    first = data[: data.find(b"\n") + 1]
    rows, keys = count_byte(data, b"\n"), first.count(b'":')
    limits.check(file.name, rows, limits.MAX_LINES, "lines")
    shallow = b"[" not in data and count_byte(data, b"{") == rows == count_byte(data, b"}")
    if rows < 1000 or not shallow or data.count(b'":') != rows * keys:
        return None
    limits.check_table(file.name, rows, keys)
    try:
        record = msgspec.json.decode(first)
        types = {k: pl.Float64 if type(v) in (int, float) else pl.String for k, v in record.items()}
        frame = pl.read_ndjson(data, schema=types)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, pl.exceptions.PolarsError):
        return None
    whole = frame.height == rows and not frame.null_count().sum_horizontal().item()
    return frame if whole else None


def _read_lines(file: CaptureFile, data: bytes) -> Table:
    """A record from each line that starts with a brace. Only the last may be broken."""
    lines = data.split(b"\n")
    decode_line = msgspec.json.Decoder().decode
    records, places, other, cut = [], [], 0, 0
    for place, line in enumerate(lines, 1):
        line = line.strip(b" \t\r,")
        if not line.startswith(b"{"):
            other += bool(line)
            continue
        try:
            records.append(decode_line(line))
            places.append(place)
        except msgspec.DecodeError as error:
            if place < len(lines):
                raise file.error(f"is not valid JSON ({error}). {CUT_OR_MERGED}", place) from error
            cut = 1
    table = from_records(file, _JSON_LINES, records, places)
    table.count_dropped("cut last line", cut)
    table.count_dropped("other output", other)
    return table


def _read_document(file: CaptureFile, data: bytes) -> Table:
    """A list of records, an object that holds one, an object of columns, or a single record."""
    document = unfold(msgspec.json.decode(data))
    fields = dict(flatten(document)) if isinstance(document, dict) else {"": document}
    lists = {key: value for key, value in fields.items() if isinstance(value, list) and value}
    if not lists:
        return from_records(file, _JSON, [document] if isinstance(document, dict) else [])
    lists = {key: expand(file.name, value) for key, value in lists.items()}
    best, others = choose_rows(lists)
    if all(isinstance(record, dict) for record in lists[best]):
        table = from_records(file, _JSON, lists[best])
        if others:
            cause = f"The rows are those of '{quote(best)}'."
            table.note(
                "ignored", f"{cause} The times in {listed(map(quote, others))} are not read."
            )
    else:
        longest = max(lists.values(), key=len)
        columns = {key: values for key, values in lists.items() if len(values) == len(longest)}
        limits.check_table(file.name, len(longest), len(columns))
        table = from_series(file, _JSON, [to_series(*column) for column in columns.items()])
    table.metadata |= metadata.normalise((k.rpartition(".")[2], v) for k, v in fields.items())
    return table


def to_series(name: str, values: list[Any]) -> pl.Series:
    """A column of JSON values: numbers if they all are, else text."""
    if set(map(type, values)) <= {int, float, type(None)}:
        try:
            return pl.Series(name, np.array(values, np.float64), nan_to_null=True)
        except OverflowError:
            pass
    plain = (str, int, float)
    return pl.Series(name, [str(v) if isinstance(v, plain) else None for v in values], pl.String)


def from_records(
    file: CaptureFile, tool: Tool, records: list[Record], lines: list[int] | None = None
) -> Table:
    """A row for each record. The keys of an inner object are joined to its own with a point."""
    columns: list[pl.Series] = []
    lists: list[str] = []

    def add_columns(level: list[Record], prefix: str, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise file.error("is nested too deeply to be a capture.")
        keys: Record = {}
        for record in level:
            keys |= record
        limits.check_table(file.name, len(level), len(columns) + len(keys))
        for key, last in keys.items():
            values = [record.get(key) for record in level]
            if isinstance(last, dict):
                empty: Record = {}
                inner = [value if isinstance(value, dict) else empty for value in values]
                add_columns(inner, f"{prefix}{key}.", depth + 1)
            elif isinstance(last, list):
                lists.append(prefix + key)
            else:
                columns.append(to_series(prefix + key, values))

    add_columns(records, "", 0)
    table = from_series(file, tool, columns, lines)
    table.assign((name for name in lists if name not in table.roles), ignored("a list in each row"))
    return table


FORMAT = Format(_read, suffixes=(".json", ".jsonl", ".ndjson"))
