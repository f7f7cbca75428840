"""Counts and labels that stand in the names of files and folders."""

import re
from collections.abc import Collection
from pathlib import PurePath

from framecost.errors import FramecostError, at
from framecost.readers.columns.hints import ENTITY, is_countable, words

_NUMBER = r"\d+(?:[.,]\d{3})*(?:\.\d+)?(?:[kKM](?![a-zA-Z]))?"
_DATE = re.compile(
    r"(?<!\d)20\d\d([-_.]?)[01]\d\1[0-3]\d(?:[-_T ]{1,3}\d\d?[-_.:]?\d\d(?:[-_.:]?\d\d)?)?(?!\d)"
    r"|(?<!\d)\d{9,}|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}\b"
)
_WORD = re.compile(r"[^\W\d_]{2,}")
RUN = re.compile(
    r"(run|play|build|seed|take|trial|rep|repeat|try|attempt|session|day|night|nightly|week|date"
    r"|time|v|ver|version|rev|r|cl|pr|commit|job|id|pid|part|pass|case|copy|round|iter|iteration"
    r"|level|map|scene|wave|stage|lod|ue|dx|ps|rtx|gtx|thread|threads|cores|_)"
)
"""Words that number runs or settings, and never entities."""
_SETTING = re.compile(r"p|x|fps|hz|ms|s|sec|min|bit|gb|mb|threads|cores|workers|percent")
_NO_NOUN = re.compile(r"csv|tsv|txt|log|json|jsonl|gz|xlsx|parquet|fps|test|capture|profile|data|")


def parse_number(text: str) -> float | None:
    """A count as it is written in a name: `500`, `10k`, `1.5M`, `10,000`."""
    if not re.fullmatch(_NUMBER, text):
        return None
    scale = {"k": 1e3, "K": 1e3, "M": 1e6}.get(text[-1], 1)
    grouped = re.fullmatch(r"[1-9]\d{0,2}([.,]\d{3})+", text)
    digits = re.sub("[.,]" if grouped else "[,kKM]", "", text)
    return float(digits) * scale if digits.count(".") <= 1 and len(digits) < 30 else None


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
            return [dict(zip(fields, hits[-1].groups(), strict=True)) for hits in found.values()]
        if not worded:
            unmatched = [name for name, hits in found.items() if not hits]
            if len(unmatched) < len(found):
                break
    remedy = "Mend the pattern, or leave this file out."
    raise at(unmatched[0], f"does not match --from-path '{pattern}'. {remedy}")


def split_variants(paths: list[str], known: Collection[str] = ()) -> tuple[list[str], list[str]]:
    """The paths without the words that only some have, and each one's such words, as `naive`.

    Those that are `known` from elsewhere, and those that number runs, name no variant.
    """
    posix = [_DATE.sub("", PurePath(path).as_posix()) for path in paths]
    own = [_WORD.findall(path) for path in posix]
    common = set.intersection(*map(set, own))
    bare = [_WORD.sub(lambda word: word[0] * (word[0] in common), path) for path in posix]
    said = common.union(*map(_WORD.findall, known))
    variants = [[w for w in each if w not in said and not RUN.fullmatch(w.lower())] for each in own]
    return bare, [" ".join(each) or "plain" for each in variants]


def guess_count(paths: list[str]) -> tuple[str, list[float]] | None:
    """The name of a count and its value in each path, if just one number can be a count.

    The paths must be alike but for their numbers and variants. A number is a count if a word beside
    it names things, or if its values lie too far apart to be those of run numbers.
    """
    split = [
        re.split(f"({_NUMBER})", re.sub(r"([-_ /])[-_ ]+|[-_ ]+(?=[./])", r"\1", path))
        for path in split_variants(paths)[0]
    ]
    if len(paths) < 2 or len({tuple(pieces[::2]) for pieces in split}) > 1:
        return None
    found = []
    for place in range(1, len(split[0]), 2):
        values = [parse_number(pieces[place]) or 0.0 for pieces in split]
        if len(set(values)) == 1:
            continue
        before = (words(split[0][place - 1].rpartition("/")[2]).split() or [""])[-1]
        after = (words(split[0][place + 1].partition("/")[0]).split() or [""])[0]
        if (_SETTING.fullmatch(after) and split[0][place + 1][0].isalpha()) or before == "x":
            return None
        nouns = [word for word in (after, before) if not _NO_NOUN.fullmatch(word)]
        nouns = [word for word in nouns if not RUN.fullmatch(word)]
        plain = [word for word in nouns if is_countable(word)]
        if RUN.fullmatch(before) and not ENTITY.search(after):
            continue
        spread = max(values) - min(values)
        named = after in plain or any(ENTITY.search(word) or word == "n" for word in plain)
        if named or (spread >= max(30, 3 * len(set(values)), max(values) / 3)):
            found.append(([*plain, *nouns, "count"][0], values))
    return found[0] if len(found) == 1 else None
