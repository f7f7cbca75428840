"""Facts about a capture, under the same keys for every format."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import pairwise

from framecost.labels import is_private
from framecost.readers.dialect import split

_SAME_AS = {
    "buildversion": "build",
    "engineversion": "engine",
    "configuration": "config",
    "processor": "cpu",
    "processortype": "cpu",
    "graphicsdevicename": "gpu",
    "graphicscard": "gpu",
    "operatingsystem": "os",
    "vsyncenabled": "vsync",
    "starttimestamp": "date",
    "creationdate": "date",
}
_MOST_KEYS, _LONGEST = 100, 200


def key_for(written: str) -> str:
    """The key under which a fact is kept."""
    key = written.strip().casefold()
    return _SAME_AS.get(re.sub(r"[ _]", "", key), key)


def normalised(facts: Iterable[tuple[str, object]]) -> dict[str, str]:
    """The facts that are single values, each as one short line of text."""
    kept: dict[str, str] = {}
    for written, value in facts:
        key, text = key_for(written), " ".join(str(value).split())[:_LONGEST]
        if not (key and text and isinstance(value, str | int | float)) or len(key) > 60:
            continue
        if is_private("", key):
            continue
        if key == "date" and re.fullmatch(r"[0-9]{10}([0-9]{3})?", text):
            text = datetime.fromtimestamp(int(text[:10]), UTC).isoformat()
        if len(kept) < _MOST_KEYS and (key + text).isprintable():
            kept[key] = text
    return kept


def from_preamble(lines: list[str], separator: str) -> dict[str, str]:
    """The `# key: value` lines above a header, or MangoHud's row of keys and row of values."""
    facts: list[tuple[str, object]] = []
    for line, below in pairwise([*lines, ""]):
        if line.startswith("os,cpu,gpu"):
            facts += zip(split(line, ","), split(below, ","), strict=False)
        elif pair := re.match(r'[\s"]*(?:#+|//)?\s*([^\W\d][\w .-]{0,40})[:=](.*)', line[:500]):
            facts.append((pair[1], pair[2].strip(f'"{separator} ')))
    return normalised(fact for fact in facts if fact[0] != "sep")
