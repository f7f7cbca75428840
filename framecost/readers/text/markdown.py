"""Finds the ruled tables of a document, among its prose: Markdown, HTML or drawn boxes."""

import re

import msgspec

RULE = re.compile(r"\s*\|?(\s*:?-+:?\s*\|)+(\s*:?-+:?\s*)?")
_ANY_RULE = re.compile(r"(?=.*[|+])(?=.*[-=])[\s|+:=-]+")
_BOX = {
    code: "|" if chr(code) in "│┃║┆" else "-" if chr(code) in "─━═" else "+"
    for code in range(0x2500, 0x2580)
}
_MARKUP = re.compile(
    r"!\[[^\]]*\]\([^)]*\)|\[(?=[^\[\]]*\]\()|\]\([^)]*\)|\*\*|__|[`$']|\\(?=[#_*~<>])|<[/!]?[a-z-][^>]*>"
)
_LONGEST_CAPTION = 90


class RuledTable(msgspec.Struct, frozen=True):
    """One table of a document."""

    titles: tuple[str, ...]
    """The headings that it stands under, and then its caption, which may be empty."""
    rows: dict[int, list[str]]
    """The cells on each line, from the header down. Lines are numbered from 0."""


def _to_bars(table: re.Match[str]) -> str:
    """An HTML table with each row on its first line, and merged cells repeated in full."""
    carried: dict[int, int] = {}  # For a column, the rows that a cell above still covers.

    def convert(row: re.Match[str]) -> str:
        cells: list[str] = []
        for tag, text in re.findall(
            r"<t[dh]\b([^>]*)>(.*?)(?=<t[dh]\b|$)", " ".join(row[0].split())
        ):
            spans = {way: int(n) for way, n in re.findall(r"(col|row)span\W+(\d\d?)", tag)}
            while carried.get(len(cells)):
                carried[len(cells)] -= 1
                cells.append(above[len(cells)])
            for _ in range(spans.get("col", 1)):
                carried[len(cells)] = max(spans.get("row", 1) - 1, 0)
                above[len(cells)] = text
                cells.append(text)
        return "".join(f"|{cell}" for cell in cells) + "\n" * row[0].count("\n")

    above: dict[int, str] = {}
    return re.sub(r"(?s)<tr\b.{0,3000}?</tr>", convert, table[0])


def _join_header(rows: dict[int, list[str]]) -> dict[int, list[str]]:
    """Make one row of a header's two, where merged cells head several columns."""
    (_, upper), (place, lower), *rest = rows.items()
    merged = len(set(upper)) < len(upper) == len(lower) and all(upper)
    if not merged or not rest or lower[0] not in ("", upper[0]):
        return rows
    names = [" ".join(dict.fromkeys(pair)).strip() for pair in zip(upper, lower, strict=True)]
    return {place: names, **dict(rest)}


def find_tables(text: str) -> list[RuledTable]:
    """Each run of lines that are parted by bars and have a rule among them."""
    text = re.sub(r"(?s)<tr\b.*?(?:</table>|\Z)", _to_bars, text.translate(_BOX))
    text = re.sub(r"</?t(head|body)\b>?", "", re.sub(r"<table\b.*?>", "|-|", text))
    text = re.sub("&lt;?", "< ", text).replace("&nbsp;", " ").replace("<  ", "< ")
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
            # Rows that go on after a remark, with no header of their own, have the last one.
            header = next(iter(found[-1].rows.values())) if found and not has_rule else []
            if rows and all(len(r) == len(header) and r[-1][:1].isdigit() for r in rows.values()):
                rows, has_rule = {min(rows) - 1: header, **rows}, True
            if has_rule and len(rows) > 1:
                found.append(RuledTable((*headings.values(), caption), _join_header(rows)))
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
