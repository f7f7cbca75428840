"""The one way to match and to order names: of columns, kinds, threads, scenes and files."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatchcase

OVERHEAD = "overhead"
"""The name of the fixed time, wherever it is listed among the kinds."""

Aliases = Mapping[str, Iterable[str]]


def fold(name: str) -> str:
    """The form in which two spellings of one name are equal."""
    return name.strip().casefold()


def without_prefix(name: str) -> str:
    """A name without its category: `Enemy` for `Counts/Enemy`."""
    return name.rpartition("/")[2]


def _without_unit(name: str) -> str:
    return name.partition("(")[0]


def same(name: str, names: Iterable[str], aliases: Aliases | None = None) -> str | None:
    """The one of `names` that is this name, in any letter case or by one of its `aliases`."""
    every = list(names)
    return name if name in every else next(iter(_hits(name, every, aliases, str)), None)


def find(typed: str, names: Iterable[str], aliases: Aliases | None = None) -> str | None:
    """The name that a user means, or None.

    Beyond `same`, they may leave out a unit in brackets or a prefix, if only one name then fits.
    """
    every = list(names)
    if (found := same(typed, every, aliases)) is not None:
        return found
    shortened = (_hits(typed, every, aliases, cut) for cut in (_without_unit, without_prefix))
    return next((hits[0] for hits in shortened if len(hits) == 1), None)


def select(pattern: str, names: Iterable[str], aliases: Aliases | None = None) -> list[str]:
    """The name that `find` gives; else all that match as a glob, with or without their prefix."""
    every = list(names)
    if (found := find(pattern, every, aliases)) is not None:
        return [found]
    whole = [name for name in every if fnmatchcase(fold(name), fold(pattern))]
    return whole or [n for n in every if fnmatchcase(fold(without_prefix(n)), fold(pattern))]


def pair(typed: Iterable[str], names: Iterable[str]) -> dict[str, str]:
    """For each of many typed names, the first of `names` that it means, if any does.

    Either may have a prefix that the other lacks. No name is given to two.
    """
    left, free, found = list(typed), list(names), dict[str, str]()
    for own, other in ((str, str), (str, without_prefix), (without_prefix, str)):
        index = {fold(other(name)): name for name in reversed(free)}
        spellings = Counter(fold(own(name)) for name in left)
        for name in left:
            if (key := fold(own(name))) in index and spellings[key] == 1:
                found[name] = index[key]
        taken = set(found.values())
        left, free = [n for n in left if n not in found], [n for n in free if n not in taken]
    return found


def _hits(
    name: str, names: list[str], aliases: Aliases | None, shorten: Callable[[str], str]
) -> list[str]:
    wanted, others = fold(name), aliases or {}
    return [
        own
        for own in names
        if any(fold(shorten(spelling)) == wanted for spelling in (own, *others.get(own, ())))
    ]


def natural_key(name: str) -> list[tuple[str, int]]:
    """A sort key by which build 9 comes before build 10."""
    pieces = re.findall(r"(\D*)(\d{0,30})", name.casefold())
    return [(word, int(digits or -1)) for word, digits in pieces]
