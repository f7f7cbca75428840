"""Rewrites the lines of a short text, typed or printed by a timing tool, as plain log lines."""

import re

import polars as pl

from framecost.readers.columns.hints import ENTITY
from framecost.readers.text.cells import work_out
from framecost.readers.text.prose import MEASURED

_REWRITES = (
    # Markdown: emphasis, bullets and headings. One "#" starts a comment.
    (r"\*\*|`|[~≈]", ""),
    (r"^\s*(?:[-*+•>]|\d\d?[.)]|##+)\s+", ""),
    (r"^\s*# ?of ", "number of "),
    # Numbers that are written in several parts.
    (r"(\d) ?[x×*] ?10 ?\^ ?(-?\d+)", "${1}e$2"),
    (r"(^|[\s=:(])\.(\d)", "${1}0.$2"),
    (r"(\d)万", "${1}e4"),
    (r"(\d) ([kKM]) (\pL)", "$1$2 $3"),
    (rf"(\d)m ({ENTITY.pattern})", "${1}M $2"),
    (r"(\d)\+( ?(?i:fps))", "$1$2"),
    (r"\b(\d{1,3}) to (\d{1,3} ?(?:fps|FPS|ms)\b)", "$1-$2"),
    (r"(\d) thousand\b", "${1}k"),
    (r"(\d) ?(?:mil|mln|[Mm]io|Million)\b", "${1}M"),
    (r" ?(?:±|\+/-) ?[\d.]+ ?(?:[mµμun]?s|fps)\b", ""),
    # Records as Python or JavaScript prints them.
    (r"""["']([^"':]+)["']\s*:""", "$1:"),
    # The `time` of bash, POSIX, GNU, BSD and zsh. Only the elapsed time is kept.
    (r"^\s*real\s+([\d.,m]+)s?\s*$", "real time: ${1}s"),
    (r"^\s*(?:user|sys)\s+[\d.,m]+s?\s*$|^\d+inputs\+.*", ""),
    (r"[\d.]+user [\d.]+system (\d+):([\d.]+)elapsed.*", "real time: ${1}m${2}s"),
    (r"([\d.]+) real\s+[\d.]+ user.*", "real time: ${1}s"),
    (r"[\d.]+s user .* cpu (\d+):([\d.]+) total", "; real time: ${1}m${2}s"),
    (r"[\d.]+s user .* cpu ([\d.]+) total", "; real time: ${1}s"),
    # Criterion's remarks on each result.
    (
        r"^(?:Found \d+ outliers|Benchmarking |\s*(?:change|thrpt):|\s*\d+ \(.*%\) (?:high|low)).*",
        "",
    ),
)
_RESULTS = {
    r"\btime:\s+\[\S+ \S+ (\S+ \S+) \S+ \S+\]": "; time: $1",
    r"^test (\S+)\s+\.\.\. bench:\s*(\S+ ns)/iter.*": "$1 ; time: $2",
    r"^Benchmark([^\s=]+?)(?:=(\S+?))?(?:-\d+)?\s+\d+\s+(\S+ ns)/op.*": "$1 $2 ; time: $3",
}
"""The lines on which Criterion, `cargo bench` and `go test -bench` give a result."""
_GROUPED = re.compile(
    r"(?<![\w.,])[1-9]\d{0,2}(?:(?:['’_\u202f\u2009]\d{3})+|(?: \d{3})* 0\d\d(?: 000)*)(?![\d_])"
    r"|^\s*[1-9]\d{0,2}(?: \d{3})+(?= (?![mµμun]?s\b|sec|(?i:fps|milli))[^\W\d])"
    r"|(?<=: )[1-9]\d{0,2}(?: \d{3})+(?=\s*$)"
    r"|(?<=[Tt]ime: )[1-9]\d{0,2}(?: \d{3})+(?!\d)"
)
"""Digits in groups. A space parts two numbers, unless their form or their place rules that out."""
_SECONDS_IN = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
_DURATION = re.compile(
    r"(?<![\w.,])(?:\d+ ?h ?\d+ ?m(?:in)?(?: ?[\d.]+ ?s)?\b|\d+ ?s \d{1,3} ?ms\b"
    r"|\d+ min(?:ute)?s?,? (?:and )?\d+(?:\.\d+)? s(?:ec(?:ond)?s?)?\b"
    r"|\d+(?:\.\d+)? ?(?:(?:minute|hour)s?\b|mins?\s*$))"
)
_BOUND = r"(?:[<≤≥] ?|[\s:]>)\d[\d.]* ?(?:ms|(?i:fps))\b"
_FUNCTION_WORD = (
    r"(?i)\b(?:the|a|an|is|are|was|of|my|our|we|i|it|that|this|to|on|at|with|and|but)\b"
)
_SENTENCE_WORDS = 3
"""A line with this many function words, whose wording does not recur, is a writer's remark."""


def simplify(lines: pl.Series) -> pl.Series:
    """The lines without markup, and with each tool's time as `time: 2 ms`."""
    for pattern, plain in _REWRITES:
        lines = lines.str.replace_all(pattern, plain)
    lines = _keep_results(lines)
    parted = lines.filter(lines.str.contains(r"\d(?:['’_\s]\d{3}| ?(?:min|h|s \d))")).unique()
    whole = {line: _join_parts(line) for line in parted}
    return work_out(lines.replace(whole) if whole else lines)


def _keep_results(lines: pl.Series) -> pl.Series:
    """A harness's output with each result beside its name, and no times of builds or warm-ups."""
    results = lines.str.contains("|".join(_RESULTS))
    if not results.any():
        return lines
    for pattern, plain in _RESULTS.items():
        lines = lines.str.replace(pattern, plain)
    lines = lines.set(~results & lines.str.contains(MEASURED), "")
    # A long name has a line to itself.
    nameless = results & lines.str.contains(r"^\s*;")
    named = (lines.shift(fill_value="") + lines).zip_with(nameless, lines)
    return named.set(nameless.shift(-1, fill_value=False), "")


def _join_parts(line: str) -> str:
    line = _GROUPED.sub(lambda number: re.sub(r"\D", "", number[0]), line)
    return _DURATION.sub(_to_seconds, line)


def _to_seconds(duration: re.Match[str]) -> str:
    parts = re.findall(r"(\d+(?:\.\d+)?) ?(ms|[hms])", duration[0])
    return f"{sum(float(number) * _SECONDS_IN[unit] for number, unit in parts):.6f} s"


def is_remark(lines: pl.Series) -> pl.Series:
    """Flags the lines that measure nothing: `It ran at 60 fps on my laptop`, or `< 1 ms`."""
    once = lines.str.replace_all(r"[\d.,]+|s\b", "").is_unique()
    wordy = lines.str.count_matches(_FUNCTION_WORD) >= _SENTENCE_WORDS
    bounded = lines.str.contains(_BOUND)
    return once & wordy | bounded & (2 * bounded.sum() < lines.str.contains(r"\d").sum())
