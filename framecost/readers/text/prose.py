"""Names the numbers in sentences, such as `step took 5 ms (247 mobs, 12 items)`."""

import re
from collections import Counter
from collections.abc import Iterator

import polars as pl

from framecost.readers.columns import hints

_NUMBER = r"[0-9]+(?:[.,][0-9]+)*(?:[eE][-+]?[0-9]+)?"
_COUNT = rf"{_NUMBER}(?:[kKM]\b| million\b)?"
_TIME_UNIT = r" ?(?:[mµμun]s(?:ecs?)?|s|secs?|(?i:(?:milli|micro|nano)?seconds?))\b"
UNIT = rf"(?: ?(?:(?:frames|ops|it|ticks|steps|updates)/s(?:ec)?|(?i:fps))\b|{_TIME_UNIT})"
MEASURED = rf"\b[0-9][0-9.,]*{UNIT}"
_WORD = r"[^\W\d]\w*"
_LINKS = "took|takes|in|at|is|was|of|with|for|and|to|has"
_MENTION = re.compile(
    rf"(?<![\w.,/=+-])(?<![\d:]:)(?<!= )(?P<number>{_COUNT})"
    rf"(?:(?P<unit>{UNIT})|\+|(?![\w:/%-]|[.,]\d))"
)
_EACH = re.compile(r"(?: per | ?/ ?)(frame|step|tick|update|iteration)")
_BARE_COUNT = r"^\s*[0-9][0-9.,]*\s*(?::|=>?|->?)\s+"
"""As in `300: 2346 fps`."""
_BEFORE = re.compile(rf"(?:\b(?!(?:{_LINKS})\b)(?P<noun>{_WORD}) )?(?:\b(?:{_LINKS}) )*$")
_AFTER = re.compile(rf" (?!(?:{_LINKS})\b)(?P<first>{_WORD})(?P<second> {_WORD})?\b(?! ?=)")


def learn_patterns(shapes: Counter[str]) -> dict[str, str]:
    """For each name that recurs, or is in the only line, a pattern whose group is its value."""
    seen: Counter[tuple[str, str]] = Counter()
    for line, times in shapes.items():
        seen.update(dict.fromkeys(_tell_apart(list(_name_numbers(line))), times))
    patterns: dict[str, str] = {}
    for (name, pattern), times in seen.most_common():
        if times > 1 or shapes.total() == 1:
            patterns.setdefault(name, pattern)
    return {name: pattern for name, pattern in patterns.items() if f"{name}s" not in patterns}


def _tell_apart(named: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Number the times that a line gives with no name, as in `40 ms -> 4 ms`."""
    for kind, unit in (("time", _TIME_UNIT), ("fps", r" ?(?i:fps)\b")):
        if (found := sum(name == kind for name, _ in named)) > 1:
            named = [pair for pair in named if pair[0] != kind]
            for at in range(found):
                yield f"{kind} {at + 1}", rf"^(?:.*?\d{unit}){{{at}}}.*?\b({_NUMBER}{unit})"
    yield from named


def _name_numbers(line: str) -> Iterator[tuple[str, str]]:
    """The name and the pattern of each time and each count in a line."""
    taken = 0  # The words up to here name an earlier number.
    if bare := re.fullmatch(rf"({_BARE_COUNT}){_NUMBER}{UNIT}\s*", line):
        yield "count", _BARE_COUNT.replace("[0-9][0-9.,]*", "([0-9][0-9.,]*)")
        taken = bare.end(1)
    for found in _MENTION.finditer(line, taken):
        start = max(taken, found.start() - 80)
        before = _BEFORE.search(line, start, found.start())
        lead, noun = (before[0], before["noun"]) if before else ("", None)
        keyed = line[: found.start()].rstrip().endswith(":")
        after = _AFTER.match(line, found.end())
        # In "20 boids: 4 ms", the word before the colon is not the time's key.
        keyed = keyed and bool(line[taken : found.start()].strip(": "))
        taken = found.end()
        counts = after and hints.is_countable(after["first"]) and not found["unit"]
        if keyed and not (counts and re.match(rf" {_WORD}\b(?! ?[:=])", line[taken:])):
            continue
        # In "boids 100 FPS 60", the unit is the next number's key.
        led = noun and hints.is_countable(noun) and re.match(r" \d", line[taken:])
        if led and "fps" in (found["unit"] or "").lower():
            yield str(noun), rf"\b{pl.escape_regex(lead)}({_COUNT})"
            taken = found.end("number")
        elif found["unit"] and (each := _EACH.match(line, taken)):
            taken = each.end()
            yield f"time per {each[1]}", rf"({_NUMBER}{UNIT}){pl.escape_regex(each[0])}"
        elif found["unit"]:
            unit = "fps" if hints.unit_of_suffix(found["unit"].strip()) == "fps" else "time"
            own = pl.escape_regex(found["unit"].strip())
            # Beside its count, a line's only time may change its unit as the count grows.
            units = [other["unit"] for other in _MENTION.finditer(line)]
            alone = unit == "time" and len(units) > 1 == sum(map(bool, units))
            ending = UNIT if lead else _TIME_UNIT if alone else rf" ?{own}\b"
            yield noun or unit, rf"\b{pl.escape_regex(lead)}({_NUMBER}{ending})"
        elif noun and _leads_value(noun, line[found.end() :]):
            yield noun, rf"\b{pl.escape_regex(lead)}({_COUNT})"
        elif after and (things := _things(after, line)):
            taken = found.end() + len(things) + 1
            stem = pl.escape_regex(things.removesuffix("s"))
            yield things, rf"(?:^|[^\w.,]|\D,)({_COUNT})\+? {stem}s?\b"


def _leads_value(noun: str, rest: str) -> bool:
    """Whether a word names the number after it: in `actors 5 props 6`, not in `draws 5 props`."""
    frame = hints.words(noun) in ("frame", "tick", "step", "fps")
    return frame or (
        hints.is_countable(noun) and not re.match(rf" {_WORD}\b(?! ?[:=]?\s?\d)", rest)
    )


def _things(after: re.Match[str], line: str) -> str | None:
    """What the words after a number say that it counts: `mobs`, `live mobs` or, in a list, `AI`."""
    first, both = after["first"], after[0].strip()
    if hints.is_countable(first):
        return first
    if hints.is_countable(both):
        return both
    listed = not after["second"] and line[after.end() : after.end() + 1] in (",", ")", ";")
    return first if listed else None
