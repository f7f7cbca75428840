"""Tries the options that a refusal suggests, so that one message gives all that are needed."""

from collections.abc import Iterable

import msgspec
import numpy as np

from framecost.api.variants import Measured, check_variants
from framecost.config.reading import Reading
from framecost.errors import FramecostError
from framecost.readers.assemble import read_source
from framecost.readers.capture import Capture
from framecost.readers.columns.times import OVERRULED
from framecost.readers.remedies import MissingOptionsError, Options, Way, with_options
from framecost.readers.sources import Source

_MOST_REFUSALS, _MOST_SOURCES, _MOST_BYTES = 6, 60, 20_000_000
"""Each refusal takes another reading of the sources, so only so many are tried."""


class _Trial(msgspec.Struct, frozen=True):
    """Options with which the sources were read, and the refusals on the way to them."""

    options: Options
    refusals: list[MissingOptionsError]
    measures: bool


def complete_refusal(failed: Source, sources: list[Source], reading: Reading) -> str | None:
    """A message whose suggestions each read all the sources; None if no options are known to."""
    tried = [failed, *(source for source in sources if source is not failed)][:_MOST_SOURCES]
    tried = tried[: np.searchsorted(np.cumsum([source.size for source in tried]), _MOST_BYTES)]
    trials = {way: trial for way in Way if (trial := _follow(way, tried, reading))}
    if not (useful := {way: trial for way, trial in trials.items() if trial.measures} or trials):
        return None
    refusals = next(iter(useful.values())).refusals
    first, *more = dict.fromkeys(refusal.cause for refusal in refusals)
    cause = " ".join(
        [first, *(f"Also, {'it ' * each.startswith('mixes')}{each}" for each in more[:2])]
    )
    ways = {way: trial.options for way, trial in useful.items()}
    return str(MissingOptionsError(refusals[0].file, cause, ways))


def _follow(way: Way, sources: list[Source], reading: Reading) -> _Trial | None:
    """Take this way at each refusal that offers it, and else the first. None at a dead end."""
    options: Options = ()
    refusals: list[MissingOptionsError] = []
    while len(refusals) <= _MOST_REFUSALS:
        try:
            captures, unread = _read_most(sources, with_options(reading, options))
        except MissingOptionsError as refusal:
            more = refusal.ways.get(way) or next(iter(refusal.ways.values()))
            options, refusals = (*options, *more), [*refusals, refusal.with_traceback(None)]
            continue
        # A unit that suits one table must not overrule that which another states.
        clash = not reading.unit and any(
            OVERRULED in f.message for c in captures for f in c.findings
        )
        if clash or not (captures and refusals) or 3 * unread > 2 * len(sources):
            return None
        options += (("skip-bad", ""),) * bool(unread)
        return _Trial(options, refusals, _counts_vary(captures))
    return None


def _read_most(sources: list[Source], reading: Reading) -> tuple[list[Capture], int]:
    """The captures, and the number of sources that no option is known to mend."""
    read, unread = [], 0
    for source in sources:
        try:
            read += [(source, capture) for capture in read_source(source, reading)]
        except MissingOptionsError:
            raise
        except FramecostError:
            unread += 1
    check_variants((Measured(s, c, c.times[c.time], c.counts) for s, c in read), reading)
    return [capture for _, capture in read], unread


def _counts_vary(captures: Iterable[Capture]) -> bool:
    """Whether some group has a count that changes, so that a cost can be fitted."""
    levels: dict[tuple[str | None, str], set[float]] = {}
    for capture in captures:
        for kind, counts in capture.counts.items():
            levels.setdefault((capture.group, kind), set()).update((counts.min(), counts.max()))
    return any(len(own) > 1 for own in levels.values())
