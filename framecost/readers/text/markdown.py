"""Finds the ruled tables of a document, among its prose: Markdown, HTML or drawn boxes."""

import re
from dataclasses import dataclass

RULE = re.compile(r"\s*\|?(\s*:?-+:?\s*\|)+(\s*:?-+:?\s*)?")
_ANY_RULE = re.compile(r"(?=.*[|+])(?=.*[-=])[\s|+:=-]+")
_BOX = {
    code: "|" if chr(code) in "│┃║┆" else "-" if chr(code) in "─━═" else "+"
    for code in range(0x2500, 0x2580)
}
_MARKUP = re.compile(
    r"!\[[^\]]*\]\([^)]*\)|\]\([^)]*\)|\*\*|__|[`$']|\\(?=[#_*~<>])|<[/!]?[a-z-][^>]*>"
)
_LONGEST_CAPTION = 90


@dataclass(frozen=True, slots=True)
class RuledTable:
    """One table of a document."""

    titles: tuple[str, ...]
    """The headings that it stands under, and then its caption, which may be empty."""
    rows: dict[int, list[str]]
    """The cells on each line, from the header down. Lines are numbered from 0."""


def _to_bars(row: re.Match[str]) -> str:
    """A row of an HTML table on one line, and as many empty ones as it took."""
    return re.sub(r"<t[dh]\b[^>]*>", "|", " ".join(row[0].split())) + "\n" * row[0].count("\n")


def find_tables(text: str) -> list[RuledTable]:
    """Each run of lines that are parted by bars and have a rule among them."""
    text = re.sub(r"(?s)<tr\b.{0,3000}?</tr>", _to_bars, text.translate(_BOX))
    text = re.sub(r"</?t(head|body)>", "", re.sub(r"<table\b.*?>", "|-|", text))
    lines = [line[:2000].rstrip() for line in text.split("\n")] + ["", ""]
    ruled = [bool(_ANY_RULE.fullmatch(line)) for line in lines]
    found: list[RuledTable] = []
    headings: dict[int, str] = {}
    rows: dict[int, list[str]] = {}
    caption, has_rule = "", False
    for place, line in enumerate([*lines[:-2], "end"]):
        heading = None if ruled[place + 1] else re.match(r"(#+) (.*)", _MARKUP.sub("", line))
        if ruled[place] or ("|" in line and not heading):
            ends = not lines[place - 1] and (ruled[place] or ruled[place + 1])
        else:
            ends = bool(line)
        if ends:
            if has_rule and len(rows) > 1:
                found.append(RuledTable((*headings.values(), caption), rows))
            caption, rows, has_rule = "" if rows else caption, {}, False
        plain = _MARKUP.sub("", line).strip()
        if ruled[place]:
            has_rule = True
        elif heading:
            level, caption = len(heading[1]), ""
            headings = {above: text for above, text in headings.items() if above < level}
            headings[level] = heading[2].strip("# ")
        elif "|" in line:
            cells = plain.removeprefix("|").removesuffix("|").split("|")
            rows[place] = [" ".join(cell.split()).strip("*") for cell in cells]
        elif re.search(r"\w", plain):
            caption = plain.strip("*_:-= ") if len(plain) <= _LONGEST_CAPTION else ""
    return found
