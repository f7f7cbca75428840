"""Gets a file's bytes, unpacked and as UTF-8, within the limits that the docs state."""

import codecs
import re

from framecost.errors import at

MAX_BYTES = 4_000_000_000
MAX_JSON_BYTES = 1_000_000_000
MAX_LINE_BYTES = 2_000_000
MAX_COLUMNS = 20_000

COMMENT = ("#", "//")
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251", "latin_1"]


def gunzipped(name: str, data: bytes) -> tuple[bytes, bool]:
    """Every member of a gzip file, and whether the last one is whole."""
    import gzip
    import io
    import zlib

    unpacked = io.BytesIO()
    limit = min(MAX_BYTES, max(250_000_000, 200 * len(data)))
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            while piece := stream.read1(1 << 20):
                unpacked.write(piece)
                if unpacked.tell() > limit:
                    cause = "unpacks to over 4 GB or 200 times its size, which is past the limit."
                    raise at(name, f"{cause} Unpack it and split it.")
    except EOFError:
        return unpacked.getvalue(), False
    except (OSError, zlib.error) as error:
        raise at(name, f"is a damaged gzip file ({error}). Copy it again.") from error
    return unpacked.getvalue(), True


def utf8(name: str, data: bytes) -> bytes:
    """Text in any usual encoding as UTF-8, with lines that end in LF or CRLF."""
    data = data.removeprefix(codecs.BOM_UTF8)
    if not data.isascii() or b"\0" in data[:64]:
        from charset_normalizer import from_bytes

        text = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1, language_threshold=1).best()
        data = b"\0\0x" if text is None else str(text).encode(errors="replace")
    # A crash leaves zeros at the end of the file, and DOS a Ctrl-Z.
    data = data.rstrip(b"\0\x1a")
    if b"\0" in data[:8192]:
        raise at(name, "is a binary file, not a capture that can be read. Export it as CSV.")
    if not data or data.isspace():
        raise at(name, "is empty. Was the game stopped before it wrote anything?")
    if b"\n" not in data[:MAX_LINE_BYTES]:
        return data.replace(b"\r", b"\n")
    return data.replace(b"\r\r\n", b"\n") if b"\r\r\n" in data[:8192] else data


def check_width(name: str, columns: int) -> None:
    """Refuse a table that is wider than any capture."""
    if columns > MAX_COLUMNS:
        raise at(name, f"has {columns:,} columns; the limit is {MAX_COLUMNS:,}. Export fewer.")


def may_be_row(line: str) -> bool:
    """Whether a line has a digit and is no comment."""
    return bool(re.search(r"\d", line)) and not line.lstrip().startswith(COMMENT)


def head_lines(name: str, data: bytes) -> list[str]:
    """The first lines, from which a text file's format is told."""
    lines: list[str] = []
    start = rows = 0
    while start < len(data) and len(lines) < 5000 and rows < 200:
        end = data.find(b"\n", start) + 1 or len(data)
        if end - start > MAX_LINE_BYTES:
            raise at(name, "is over 2 MB long, the limit. Is this a capture?", len(lines) + 1)
        lines.append(data[start:end].decode(errors="replace").rstrip("\r\n"))
        rows += may_be_row(lines[-1])
        if (start := end) > 300_000 and len(lines) >= 8:
            break
    return lines
