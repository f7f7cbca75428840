"""Counts and labels that stand in the names of files and folders."""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import PurePath

import msgspec
import numpy as np

from framecost.errors import FramecostError, at
from framecost.readers.columns import hints

_NUMBER = r"\d+(?:[.,]\d{3})*(?:\.\d+)?(?:[kKM](?![a-z]))?"
_TOKEN = re.compile(rf"{_NUMBER}|[A-Z]{{2,}}s?(?![a-z])|[^\W\d_][^\W\d_A-Z]*|/")
_DATE = re.compile(
    r"(?<!\d)20\d\d([-_.]?)[01]\d\1[0-3]\d(?:[-_T ]{1,3}\d\d?[-_.:]?\d\d(?:[-_.:]?\d\d)?)?(?!\d)"
    r"|(?<!\d)(?:20\d\d|\d\d?[-_.]\d\d?)(?:[-_. ](?:20)?\d\d?(?![\dkKM])){2,}|\d+h\d+m\d+s"
    r"|(?<!\d)\d{9,}|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}\b"
)
_SETUP = r"level|map|scene|wave|stage|lod|ue|dx|ps|rtx|gtx|thread|threads|cores"
VARIANT = "variant"
"""The label that holds the words in which paths differ."""
FILE = "file"
"""The label that holds a path, without its counts and the folders that all share."""
RUN = re.compile(
    r"(run|play|build|seed|take|trial|rep|repeat|try|attempt|session|day|night|nightly|week|date"
    rf"|time|v|ver|version|rev|r|cl|pr|commit|job|id|pid|part|pass|case|copy|round|iter|iteration|_|{_SETUP})"
)
"""Words that number runs or settings, and never entities."""
_SETTING = re.compile(r"p|x|fps|hz|ms|s|sec|min|bit|gb|mb|threads?|cores?|workers?|percent")
_NO_NOUN = re.compile(
    r"csv|tsv|txt|dat|out|log|json|jsonl|gz|xlsx|parquet|fps|test|capture|profile|data|/|"
)


class PathFields(msgspec.Struct, frozen=True):
    """What differs between the paths of some captures."""

    counts: dict[str, list[float]]
    """The value in each path of each number that is taken for a count."""
    variants: list[list[str]]
    """The words and the numbered settings that each path has, and not all do."""
    names: list[str]
    """Those as one text, with any other number that is not plainly that of a run."""
    pattern: str = ""
    """For `--from-path`, where a number may be a count but is not taken for one."""


def parse_number(text: str) -> float | None:
    """A count as it is written in a name: `500`, `10k`, `1.5M`, `10,000`."""
    if not re.fullmatch(_NUMBER, text):
        return None
    scale = {"k": 1e3, "K": 1e3, "M": 1e6}.get(text[-1], 1)
    grouped = re.fullmatch(r"[1-9]\d{0,2}([.,]\d{3})+", text)
    digits = re.sub("[.,]" if grouped else "[,kKM]", "", text)
    return float(digits) * scale if digits.count(".") <= 1 and len(digits) < 30 else None


def mask_counts(path: str, counts: Collection[float]) -> str:
    """A path with `#` for each of its counts, so that the files of one sweep have one name."""
    for count in counts:
        for found in [f for f in re.finditer(_NUMBER, path) if parse_number(f[0]) == count][-1:]:
            path = f"{path[: found.start()]}#{path[found.end() :]}"
    return path


def match_pattern(pattern: str, paths: dict[str, str]) -> list[dict[str, str]]:
    """Each path's fields, such as `{'boids': '500'}`. `paths` gives each name's full path."""
    pieces = re.split(r"\{([^{}]+)\}", pattern.replace("\\", "/"))
    fields = pieces[1::2]
    if not fields or len(set(fields)) < len(fields) or len(fields) > 8:
        raise FramecostError(
            f"--from-path '{pattern}' should name each count once, in braces: '{{boids}}_boids'."
        )
    literals = [re.escape(piece).replace(r"\*", "[^/]*?") for piece in pieces[::2]]
    posix = {name: PurePath(path).as_posix() for name, path in paths.items()}
    # A field is a number if it can be in every path; the fewer that are words, the better.
    for worded in sorted(range(2 ** len(fields)), key=int.bit_count):
        expression = literals[0]
        for place, literal in enumerate(literals[1:]):
            word = r"(?<![^\W_])([^\W_]+)" if not (place or literals[0]) else r"([^\W_]+)"
            if literal and (place or literals[0]):
                word = "([^/]+?)"
            expression += (word if worded >> place & 1 else rf"(?<!\d)({_NUMBER})(?!\d)") + literal
        found = {
            name: list(re.finditer(expression, path, re.IGNORECASE)) for name, path in posix.items()
        }
        if all(found.values()):
            # The last match, unless it is part of a name that all share, as in `gl330_boids.exe`.
            each = list(
                zip(*([hit.groups() for hit in h[::-1]] for h in found.values()), strict=False)
            )
            chosen = next((groups for groups in each if len(set(groups)) > 1), each[0])
            return [dict(zip(fields, groups, strict=True)) for groups in chosen]
        if not worded:
            unmatched = [name for name, hits in found.items() if not hits]
            if len(unmatched) < len(found):
                break
    remedy = "Mend the pattern, or leave this file out."
    raise at(unmatched[0], f"does not match --from-path '{pattern}'. {remedy}")


def _stem(word: str) -> str:
    return word.lower().removesuffix("s") or "s"


def _split(paths: list[str]) -> list[list[str]]:
    """The words, numbers and slashes of each path, without its dates."""
    texts = [_DATE.sub(" ", PurePath(path).as_posix()) for path in paths]
    if any(re.search(r"\dk", text) for text in texts):  # Alone, "m" may be metres or minutes.
        texts = [re.sub(r"(?<=\d)m(?![a-z])", "M", text) for text in texts]
    return [_TOKEN.findall(text) for text in texts]


def _place_numbers(tokens: list[str], common: set[str]) -> dict[tuple[str, int], list[str]]:
    """Each number between its neighbours, by the last word before it that all the paths have."""
    found, seen, anchor = {}, Counter[str](), ""
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if token[0].isdigit():
            seen[anchor] += 1
            found[anchor, seen[anchor]] = [before, token, after]
        elif _stem(token) in common:
            anchor = _stem(token)
    return found


def _shared_word(neighbours: Collection[str]) -> str:
    """The word that stands beside a number in every path, in the plural if it ever is."""
    alike = len(set(map(_stem, neighbours))) == 1
    word = max(neighbours, key=len).lower()
    return word if alike and word.isalpha() else ""


def find_fields(paths: list[str], known: Collection[str] = ()) -> PathFields:
    """The counts in some paths, and what else tells them apart but for the values `known`.

    A number is a count if a word beside it names things. Failing any such, it is one if it alone
    takes values that lie too far apart to be those of run numbers.
    """
    split = _split(paths)
    common = set.intersection(*({_stem(t) for t in own if not t[0].isdigit()} for own in split))
    said = common | {_stem(token) for value in known for token in _TOKEN.findall(value)}
    worded = ([t for t in own if len(t) > 1 and t.isalpha()] for own in split)
    variants = [
        [w for w in own if not (_stem(w) in said or RUN.fullmatch(w.lower()))] for own in worded
    ]
    numbers = [_place_numbers(own, common) for own in split]
    shared = [place for place in numbers[0] if all(place in own for own in numbers)]
    for path, words, own in zip(paths, variants, numbers, strict=True):
        # A number that only some paths have is part of the word that it ends, as in `gpu2`.
        for word, number, _ in (own[place] for place in own if place not in shared):
            if word in words and word + number in path:
                words[words.index(word)] += number
    named: dict[str, list[float]] = {}
    spread, settings, unsure, pattern = [], [], [], ""
    for place in shared:
        befores, texts, afters = zip(*(own[place] for own in numbers), strict=True)
        values = [parse_number(text) or 0.0 for text in texts]
        if len(set(values)) == 1 or set(texts) <= set(known):
            continue
        before, after = _shared_word(befores), _shared_word(afters)
        # In `npcs50_lights4`, a number belongs to the word that it touches.
        ends = all(befores[at] + texts[at] in paths[at] for at in range(len(paths)))
        starts = all(texts[at] + afters[at] in paths[at] for at in range(len(paths)))
        after = "" if ends and not starts and hints.is_countable(before) else after
        nouns = [w for w in (after, before) if not (_NO_NOUN.fullmatch(w) or RUN.fullmatch(w))]
        plain = [word for word in nouns if hints.is_countable(word) and not hints.is_no_thing(word)]
        name, entities = [*plain, *nouns, "count"][0], hints.has(after, hints.ENTITY)
        if _SETTING.fullmatch(after) and (starts or not plain or hints.is_parallelism(after)):
            settings.append([text + after for text in texts])
        elif (before == "x" or re.fullmatch(_SETUP, before)) and not entities:
            settings.append([before + text for text in texts])
        elif RUN.fullmatch(before) and not entities:
            continue
        elif any(value % 1 for value in values):  # Neither runs nor entities come in fractions.
            settings.append([before + text for text in texts])
        elif (
            after in plain
            or (ends and before in plain)
            or any(hints.has(w, hints.ENTITY) or w == "n" for w in plain)
        ):
            named[name] = values
            pattern = pattern or _write_pattern(paths[0], numbers[0][place], name, before, after)
        elif np.ptp(values) >= max(30, 3 * len(set(values)), max(values) / 3):
            spread.append((name, values, [before + text + after * (not before) for text in texts]))
            pattern = _write_pattern(paths[0], numbers[0][place], name, before, after)
        elif len(set(np.diff(np.unique(values)))) > 1:
            unsure.append([before + text for text in texts])
            pattern = pattern or _write_pattern(paths[0], numbers[0][place], name, before, after)
    if not (named or known) and len(spread) == 1:
        named = {spread[0][0]: spread.pop()[1]}
    settings += [texts for _, _, texts in spread]
    variants = [[*words, *own] for words, *own in zip(variants, *settings, strict=True)]
    names = [" ".join([*words, *own]) for words, *own in zip(variants, *unsure, strict=True)]
    return PathFields(named, variants, [name or "plain" for name in names], pattern)


def _write_pattern(path: str, tokens: list[str], name: str, before: str, after: str) -> str:
    """The pattern of `--from-path` for a number, with those of its neighbours that all share."""
    left, number, right = map(re.escape, tokens)
    left, right = rf"{left}[\W_]*" if before else r"[\W_]?", rf"[\W_]*{right}" if after else ""
    found = re.findall(rf"({left})(?<!\d){number}(?!\d)({right})", PurePath(path).as_posix())
    return f"{found[-1][0]}{{{name}}}{found[-1][1]}" if found else ""
