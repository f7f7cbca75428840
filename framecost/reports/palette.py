"""The colours of every plot and page. None is the only sign of anything: labels stand beside."""

from collections.abc import Iterable

INK = "#17202b"
MUTED = "#566170"
RULE = "#dde1e7"
WASH = "#f3f5f8"
OVERHEAD = "#566170"
OTHERS = "#a9b1bc"
SLOW_FRAMES = "#d5dae1"
GOOD = "#0a6b50"
BAD = "#b3261e"
UNSURE = "#855a00"

# Okabe and Ito's hues, then two of Tol's: readers with any common colour blindness tell them apart.
KINDS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#ddcc77")


def colours_of(names: Iterable[str]) -> dict[str, str]:
    """A colour for each name, the most important first. Past the palette they share one grey."""
    return {name: KINDS[at] if at < len(KINDS) else OTHERS for at, name in enumerate(names)}


def text_on(colour: str) -> str:
    """Black or white, whichever reads better on this colour."""
    red, green, blue = ((channel / 255) ** 2.2 for channel in bytes.fromhex(colour[1:]))
    return "#000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 else "#fff"
