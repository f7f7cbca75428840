"""Finds the tables of a Markdown document, among its prose."""

import re

from framecost.readers.text.cells import NUMBER
from framecost.readers.text.dialect import split

RULE = re.compile(r"\s*\|?(\s*:?-+:?\s*\|)+(\s*:?-+:?\s*)?")
_EMPHASIS = re.compile(r"\*\*|`")


def find_tables(text: str, *, alone: bool) -> list[tuple[str, str]]:
    """The heading and the text of each table of numbers, if their headers differ.

    With `alone`, where the prose would pass for the table, they need not differ. Each text has as
    many empty lines above it as keep its rows on their own line numbers.
    """
    if "|" not in text:
        return []
    lines, found, heading = _EMPHASIS.sub("", text).splitlines(), [], "untitled"
    for place, line in enumerate(lines):
        heading = line.strip("# ") if re.match(r"#+ \S", line) else heading
        if not (place and RULE.fullmatch(line[:2000])):
            continue
        end = next((at for at in range(place, len(lines)) if "|" not in lines[at]), len(lines))
        rows = (split(row, "|") for row in lines[place + 1 : end])
        if sum(any(NUMBER.fullmatch(cell[:60]) for cell in row) for row in rows) > 1:
            found.append((heading, place - 1, lines[place - 1 : end]))
    if len({tuple(split(own[0], "|")) for *_, own in found}) < 2 and not alone:
        return []
    return [(title, "\n" * top + "\n".join(own) + "\n") for title, top, own in found]
