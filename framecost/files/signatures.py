"""Recognises framecost's outputs by their content, where no manifest lists them.

The texts that people edit must have framecost's layout to their end. The rest are known by how
they begin.
"""

import re
from collections import Counter
from itertools import cycle, islice
from json import detect_encoding
from pathlib import Path

_HEAD_BYTES = 4096
_TEXT_BYTES = 50_000_000
"""More than any table or summary that framecost writes."""
_SIGNATURE = re.compile(
    r"""
      \{"format":\d+,"time":"                                           # a model
    | \{\s+"format":\ \d+,\s+"accepted":\ \[                            # an acceptance
    | \{"verdict":"\w+","regressed":\[                                  # compare.json
    | \{"changes":\[(\],"runs":\[|\{"index":)                           # history.json
    | name,channel,ms,low,high,share,law,typical_count,min_count,       # costs.csv
      max_count,spawn_ms,free_ms(,platform)?\n (?:(?:[^,\n]*,){11}.*\n)* \Z
    | index,build,date,file,series,channel,name,unit,.*\n               # history.csv
      (?:\d+,.*\n)* \Z
    | \#\ Frame\ budget\n\n\*\*(Fits|Over\ budget|Unsure):\*\*\ .*\n    # summary.md
      \n.*\n\n (?:\|.*\n)+
      (?:\n\#\#\ (?:Cut\ list|Budget\ sheet|Threads|Memory|Exchange\ rates|Other\ (?:cuts|kinds)
                    |Evidence|Findings)\n\n
         (?:(?:\|.*\n)+\n?)? (?:-\ .*\n)*)* \Z
    | \#\#\ (✅\ Pass|❌\ Regressed|❔\ Unsure).*\n\n                   # compare.md
      (?:-\ .*\n)+ \nCompared\ .*\n (\n<details(?s:.*?)\n</details>\n)?
      (\n(?:-\ \*\*[\w-]+\*\*\ .*\n)+)? \Z
    | <\?xml.*\n<testsuites\ name="framecost"                           # junit.xml
    | <!doctype\ html>(?s:.*)"Content-Security-Policy"(?s:.*)           # a page
      <title>(Frame\ budget:\ |.*\ ·\ framecost</title>)
    | <\?xml(?s:.*)>framecost</dc:                                      # a plot as SVG
    | PNG(?s:.*)tEXtSoftware\0framecost                                 # a plot as PNG
    """,
    re.VERBOSE,
)
_SCHEDULE = re.compile(r"settle,frames,.*\n((?:[0-9]{1,10}(?:,[0-9]{1,10})+\n){8,1000})")
# What every plan has had so far. These describe files that exist, so they do not follow `plan`.
_WARM_UP_FRAMES = 120
_SWEEP_SIXTHS = (0, 6, 3, 1, 5, 2, 4, 0, 6)
_FEWEST_SWEEP_VISITS, _FEWEST_ROUNDS = 21, 4


def is_recognised(path: Path) -> bool:
    """Whether the file's content shows that framecost wrote it."""
    with path.open("rb") as stream:
        head = stream.read(_TEXT_BYTES if path.suffix in (".md", ".csv") else _HEAD_BYTES)
    text = head.decode(detect_encoding(head), "ignore").replace("\r\n", "\n")
    return bool(_SIGNATURE.match(text)) or _is_planned(text)


def _is_planned(text: str) -> bool:
    """Whether `plan` made this schedule. Users write their own in the same layout.

    A plan has equal visits after a warm-up. It repeats a few mixes, or sweeps each kind through
    fixed levels.
    """
    if not (match := _SCHEDULE.fullmatch(text)):
        return False
    rows = [[int(cell) for cell in line.split(",")] for line in match[1].splitlines()]
    rows[0][0] -= _WARM_UP_FRAMES
    if len({(row[0], row[1], len(row)) for row in rows}) > 1:
        return False
    levels = sorted(sixths / 6 for sixths in islice(cycle(_SWEEP_SIXTHS), len(rows)))
    is_sweep = len(rows) >= _FEWEST_SWEEP_VISITS and all(
        counts == [round(counts[0] + level * (counts[-1] - counts[0])) for level in levels]
        for counts in map(sorted, zip(*rows, strict=True))
    )
    return is_sweep or min(Counter(map(tuple, rows)).values()) >= _FEWEST_ROUNDS
