"""The colours of every plot and page. A colour always comes with a label that says the same."""

import re
from collections.abc import Collection, Iterable, Mapping

from framecost import names

INK = "#17202b"
MUTED = "#566170"
RULE = "#dde1e7"
WASH = "#f3f5f8"
OVERHEAD = "#667180"
OTHERS = "#a9b1bc"
SLOW_FRAMES = "#d5dae1"
REST = {names.OVERHEAD: OVERHEAD, "slow frames": SLOW_FRAMES, "off the fit": SLOW_FRAMES}
RESERVE = "#f6d3cf"
GOOD = "#0a6b50"
BAD = "#b3261e"
UNSURE = "#855a00"

# Okabe and Ito's hues, then two of Tol's: readers with any common colour blindness tell them apart.
KINDS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#ddcc77")

THEME = {
    "paper": ("#ffffff", "#14181e"),
    "ink": (INK, "#e6eaf0"),
    "muted": (MUTED, "#a3adba"),
    "rule": (RULE, "#343c47"),
    "wash": (WASH, "#20262e"),
    "reserve": (RESERVE, "#5c2f2b"),
    "indigo": (KINDS[6], "#6f5fd0"),
    "good": (GOOD, "#5fd0a8"),
    "bad": (BAD, "#ff8f85"),
    "unsure": (UNSURE, "#e8bb55"),
    "accent": ("#006aa6", "#6cb8ea"),
}
"""The colours of a page that follow the reader's mode, by their CSS variable: light, then dark."""
_VARIABLES = {light: f"var(--{name})" for name, (light, _) in THEME.items() if name != "paper"}


def themed(style: str) -> str:
    """CSS with each colour of `THEME` as its variable. White stays: it is text on a bar."""
    return re.sub("#[0-9a-f]{6}", lambda colour: _VARIABLES.get(colour[0], colour[0]), style)


def assign_colours(kinds: Iterable[str]) -> dict[str, str]:
    """A colour for each kind, the most important first. Past the palette they share one grey."""
    return {kind: KINDS[at] if at < len(KINDS) else OTHERS for at, kind in enumerate(kinds)}


def colour_of(kinds: Collection[str], colours: Mapping[str, str]) -> str:
    """The colour of the most important of these kinds, which moved as one."""
    own = {colours[kind] for kind in kinds}
    return next((colour for colour in KINDS if colour in own), OTHERS)


def text_on(colour: str) -> str:
    """Black or white, whichever reads better on this colour."""
    red, green, blue = ((channel / 255) ** 2.2 for channel in bytes.fromhex(colour[1:]))
    return "#000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 else "#fff"
