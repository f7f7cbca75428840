"""Which of a capture's times are the GPU's, and which the game thread's."""

import re
from collections.abc import Iterable, Mapping

import numpy as np

from framecost.readers.capture import Floats, Processor
from framecost.readers.columns import hints
from framecost.readers.columns.shapes import thin
from framecost.readers.table import Use

_NAMED = {
    Processor.GPU: re.compile("gpu", re.IGNORECASE),
    Processor.GAME_THREAD: re.compile("cpu|game|main", re.IGNORECASE),
}


def find_processors(times: Iterable[str]) -> dict[str, Processor]:
    """The processor of each time whose name says it."""
    return {
        name: processor
        for name in times
        if (processor := next((p for p, words in _NAMED.items() if words.search(name)), None))
    }


def find_summed(ms: Mapping[str, Floats]) -> list[str]:
    """The CPU times that mostly exceed the first time, which is named as a whole frame's.

    No one thread can do that, so they add up several cores.
    """
    frame, *others = ms
    if find_processors([frame]) or hints.role_by_name(frame).use is not Use.FRAME_TIME:
        return []
    cpu = (name for name, own in find_processors(others).items() if own is Processor.GAME_THREAD)
    return [name for name in cpu if np.mean(thin(ms[name]) > 1.1 * thin(ms[frame])) > 0.5]
