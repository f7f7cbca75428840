"""Turns a file's bytes into UTF-8 text and lines."""

import codecs
import io
import re
from contextlib import suppress
from functools import partial
from typing import BinaryIO

import numpy as np
import polars as pl

from framecost.errors import at
from framecost.readers import limits

_IN_USE = re.compile(r"utf_8|cp(125[1356]|874|9\d\d)|gb|big5|euc|shift")
"""The encodings of non-Latin scripts that programs still write, unlike those of DOS."""
_WESTERN = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]
"""The candidates for a lone byte, as in "µs", which is too little for the library to judge by."""
_SMALL_BYTES, _MOST_GROWTH = 250_000_000, 200
"""A gzip file may unpack to the first, or to the second times its size."""
_CHUNK_BYTES = 1 << 20


def gunzip(name: str, data: bytes) -> tuple[bytes, bool]:
    """Every member of a gzip file, and whether the last one is whole."""
    import gzip
    import zlib

    unpacked = io.BytesIO()
    limit = min(limits.MAX_BYTES, max(_SMALL_BYTES, _MOST_GROWTH * len(data)))
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            while piece := stream.read1(_CHUNK_BYTES):
                unpacked.write(piece)
                limits.wait_if_large(unpacked.tell() / limits.MAX_DECODED_BYTES)
                if unpacked.tell() > limit:
                    cause = "unpacks to over 4 GB or 200 times its size, which is past the limit."
                    raise at(name, f"{cause} Unpack it and split it.")
    except EOFError:
        return unpacked.getvalue(), False
    except (OSError, zlib.error) as error:
        raise at(name, f"is a damaged gzip file ({error}). Copy it again.") from error
    return unpacked.getvalue(), True


def to_utf8(name: str, data: bytes, encoding: str | None = None) -> tuple[bytes, str | None]:
    """Text as UTF-8 with lines that end in LF or CRLF, and its encoding if that is a mere guess."""
    guess = None
    data = data.removeprefix(codecs.BOM_UTF8)
    if encoding:
        try:
            data = data.decode(encoding).removeprefix("\ufeff").encode(errors="replace")
        except UnicodeError as error:
            raise at(name, f"is not in {encoding}. Give another --encoding, or none.") from error
    elif not data.isascii() or b"\0" in data[:64]:
        found = _guess_encoding(data)
        data = data.decode(found, errors="replace").removeprefix("\ufeff").encode(errors="replace")
        guess = None if found.startswith("utf") else found
    # A crash leaves zeros at the end of the file, and DOS a Ctrl-Z.
    data = data.rstrip(b"\0\x1a")
    if b"\0" in data[:8192]:
        raise at(name, "is a binary file, not a capture that can be read. Export it as CSV.")
    if not data or data.isspace():
        raise at(name, "is empty. Was the game stopped before it wrote anything?")
    if b"\n" not in data[: limits.MAX_LINE_BYTES]:
        return data.replace(b"\r", b"\n"), guess
    return data.replace(b"\r\r\n", b"\n") if b"\r\r\n" in data[:8192] else data, guess


def _guess_encoding(data: bytes) -> str:
    """The encoding that suits the text's words, which rows of numbers would drown."""
    with suppress(UnicodeError):
        if b"\0" not in data[:64] and data.decode():
            return "utf_8"
    from charset_normalizer import from_bytes

    head = data[:_CHUNK_BYTES]
    if b"\0" not in head and re.search(rb"[\x80-\xff]{3}", head):
        words = b" ".join(line for line in whole_lines(head).splitlines() if not line.isascii())
        for match in from_bytes(words or head):
            if _IN_USE.match(match.encoding):
                return match.encoding
    best = from_bytes(data, cp_isolation=_WESTERN, threshold=1, language_threshold=1).best()
    return best.encoding if best else "latin_1"


def count_byte(data: bytes, byte: bytes) -> int:
    """`data.count(byte)`, several times faster."""
    codes = np.frombuffer(data, np.uint8)
    starts = range(0, len(codes), _CHUNK_BYTES)
    return sum(int(np.count_nonzero(codes[i : i + _CHUNK_BYTES] == byte[0])) for i in starts)


def count_line_ends(stream: BinaryIO) -> int:
    """How many are left in a stream, which is read to its end."""
    return sum(count_byte(piece, b"\n") for piece in iter(partial(stream.read, _CHUNK_BYTES), b""))


def whole_lines(data: bytes) -> bytes:
    """The text without a last line that has no ending."""
    return data[: data.rfind(b"\n") + 1]


def split_lines(name: str, data: bytes) -> pl.Series:
    """The text's lines, unless they are too many."""
    limits.check(name, count_byte(data, b"\n"), limits.MAX_LINES, "lines")
    return pl.read_lines(data, name="line").to_series()
