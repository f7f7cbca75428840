"""Puts a capture's metadata under the same keys for every format."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

from framecost.labels import is_private
from framecost.names import fold

_SYNONYMS = {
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
_MOST_KEYS, _LONGEST_KEY, _LONGEST_VALUE = 100, 60, 200


def key_for(written: str) -> str:
    """The key under which a label is kept: in lower case, and one for all its synonyms."""
    return _SYNONYMS.get(re.sub(r"[ _]", "", fold(written)), fold(written))


def normalise(pairs: Iterable[tuple[str, object]]) -> dict[str, str]:
    """The pairs that have a single value, each as one short line. Unix times become ISO dates."""
    kept: dict[str, str] = {}
    for written, value in pairs:
        if not isinstance(value, str | int | float):
            continue
        key, text = key_for(written), " ".join(str(value).split())[:_LONGEST_VALUE]
        if key == "date" and re.fullmatch(r"[0-9]{10}([0-9]{3})?", text):
            text = datetime.fromtimestamp(int(text[:10]), UTC).isoformat()
        fits = text and 0 < len(key) <= _LONGEST_KEY and len(kept) < _MOST_KEYS
        # Keys are printed, so one that is itself an address or a path is left out.
        if fits and (key + text).isprintable() and not is_private("", key):
            kept[key] = text
    return kept
