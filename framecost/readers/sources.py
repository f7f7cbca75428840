"""Finds the captures that the user's files, folders, globs and DataFrames stand for."""

import glob
import os
import re
import sys
from collections import Counter
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import msgspec
from msgspec.structs import replace

from framecost import names
from framecost.config.reading import Reading
from framecost.errors import FramecostError, at, listed, nearest
from framecost.findings import Finding
from framecost.readers import counts_from, paths
from framecost.readers.columns import hints
from framecost.readers.formats.base import CaptureFile, Format
from framecost.readers.formats.typed import from_dataframe
from framecost.readers.registry import FORMATS, load
from framecost.readers.table import Table

if TYPE_CHECKING:
    from pandas import DataFrame

TableSource: TypeAlias = "str | os.PathLike[str] | DataFrame"
MOST_FILES = 50_000
_NO_CAPTURES = re.compile(
    r"(readme|licen[cs]e|changelog|notes)\b.*|.*_summary\.csv|summary\.(md|txt)|~\$.*"
    r"|(model|costs|compare|history)\.(json|csv)|(schedule|junit)\b.*"
)
_OWN_OUTPUT = re.compile(r'\s*\{\s*"(format|verdict|visits|changes)"\s*:|settle,frames,')


class Source(msgspec.Struct, frozen=True):
    """One file or DataFrame, and what is known of it before it is read."""

    name: str
    """The path as the user gave it."""
    size: int
    """In bytes."""
    content: "str | bytes | DataFrame"
    """The absolute path, or the data itself."""
    counts: dict[str, float] = msgspec.field(default_factory=dict)
    """From its path or from a list of files, as are the labels."""
    labels: dict[str, str] = msgspec.field(default_factory=dict)
    guessed: bool = False
    """The counts are only the likely meaning of numbers in the path."""
    variant: str = ""
    """What its path has and others' do not. It is a label only where an option names it."""
    file: str = ""
    """Its path without the folders that all share. That too is a label only on request."""
    stray: bool = False
    """Its path has no number, where most of the others' give a count."""
    path_pattern: str = ""
    """For `--from-path`, where a number in the path may be a count."""
    counts_log: "Source | None" = None
    mixed: dict[str, list[str]] = msgspec.field(default_factory=dict)
    """The values of each label that differs between the sources, and that no option settles."""
    is_count: dict[str, bool] = msgspec.field(default_factory=dict)
    """For columns on which the sources' values disagree, what most of them show."""
    assets: tuple[str, ...] = ()
    """The names in a catalogue, whose columns are counts whatever they look like."""
    sole: bool = False
    """It is the only source."""
    share: float = 1.0
    """Its part in all the sources of one model."""
    findings: tuple[Finding, ...] = ()

    def tables(self, reading: Reading, formats: Sequence[Format] | None = None) -> list[Table]:
        """Load the source, by default as a capture in any format."""
        if isinstance(self.content, str | bytes):
            content = Path(self.content) if isinstance(self.content, str) else self.content
            return load(self.name, content, reading, formats)
        return [from_dataframe(CaptureFile(self.name, b"", reading, FORMATS), self.content)]

    def counts_table(self, reading: Reading) -> Table:
        """Load the source as the file of `--counts-from`, to which few options apply."""
        own = Reading(
            decimal=reading.decimal,
            encoding=reading.encoding,
            count=reading.count,
            kinds=reading.kinds,
        )
        tables = self.tables(own)
        if len(tables) != 1 or not len(tables[0]):
            raise at(self.name, "should hold one table with rows of counts (--counts-from).")
        return tables[0]


def find_sources(
    inputs: "Sequence[str | os.PathLike[str] | DataFrame]", reading: Reading
) -> list[Source]:
    """The sources in the order given, each folder's or glob's in natural order."""
    sources: list[Source] = []
    skipped: list[str] = []
    beside = Path(reading.counts_from).resolve() if reading.counts_from else None
    for place, given in enumerate(inputs, 1):
        if not isinstance(given, str | os.PathLike):
            name = f"DataFrame {place}" if len(inputs) > 1 else "DataFrame"
            sources.append(_dataframe_source(name, given))
        elif (name := os.fspath(given)) == "-":
            data = sys.stdin.buffer.read()
            sources.append(Source("standard input", len(data), data))
        elif (files := _expand(name)) is None:
            sources.append(_file_source(name))
        else:
            files = [found for found in files if not beside or Path(found).resolve() != beside]
            others = {found for found in files if _is_no_capture(found, name)}
            if len(others) == len(files):
                held = (
                    f"only {listed(Path(found).name for found in files)}" if files else "no files"
                )
                raise at(name, f"holds no captures, {held}. To read a file anyway, name it.")
            skipped += [Path(found).name for found in files if found in others]
            sources += [_file_source(found) for found in files if found not in others]
    if not sources:
        raise FramecostError("No capture was given. Name a file, a folder or a glob.")
    sources = _add_fields(sources, reading)
    parts = [Path(s.content if isinstance(s.content, str) else s.name).parts for s in sources]
    shared = len(os.path.commonprefix([own[:-1] for own in parts]))  # noqa: RUF071
    sources = [replace(s, file="/".join(p[shared:])) for s, p in zip(sources, parts, strict=True)]
    if skipped:
        note = Finding("ignored", f"Skipped as no captures: {listed(skipped, 5)}.")
        sources = [replace(source, findings=(note, *source.findings)) for source in sources]
    return [replace(sources[0], sole=True)] if len(sources) == 1 else sources


def find_table(given: TableSource) -> Source:
    """The source for one file or DataFrame that is no capture."""
    if isinstance(given, str | os.PathLike):
        return _file_source(os.fspath(given))
    return _dataframe_source("DataFrame", given)


def _dataframe_source(name: str, frame: "DataFrame") -> Source:
    if not hasattr(frame, "memory_usage") or not hasattr(frame, "columns"):
        given = type(frame).__name__
        raise FramecostError(f"A capture is a path or a pandas DataFrame, not a {given}.")
    return Source(name, 8 * frame.size, frame)


def _file_source(name: str) -> Source:
    """The source for a file that must exist."""
    path = Path(name).expanduser() if name.startswith("~/") else Path(name)
    try:
        return Source(name, path.stat().st_size, os.path.abspath(path))  # noqa: PTH100
    except FileNotFoundError as error:
        beside = [entry.name for entry in path.parent.glob("*")][:5000]
        hint = nearest(path.name, beside) if beside else "Check the folder's name."
        raise at(name, f"there is no such file or folder. {hint}") from error
    except (OSError, ValueError) as error:
        raise at(name, f"cannot be read ({getattr(error, 'strerror', error)}).") from error


def _expand(name: str) -> list[str] | None:
    """The files in a folder or of a glob; None for the name of one file."""
    if os.path.isdir(name):  # noqa: PTH112
        pattern = str(Path(glob.escape(name), "**"))
    elif re.search(r"[*?[]", name) and not os.path.exists(name):  # noqa: PTH110
        pattern = name
    else:
        return None
    files: dict[str, None] = {}
    for found in glob.iglob(pattern, recursive=True):  # noqa: PTH207
        if Path(found).is_file():
            files[found] = None
        elif "**" not in pattern and Path(found).is_dir():
            files |= dict.fromkeys(_expand(found) or [])
        if len(files) > MOST_FILES:
            raise at(name, f"holds over {MOST_FILES:,} files, the limit. Name a smaller folder.")
    if not files and pattern == name:
        raise at(name, "matches no file. Check the folder and the pattern.")
    return sorted(files, key=names.natural_key)


def _is_no_capture(name: str, given: str) -> bool:
    """Whether a file that the folder or glob `given` holds is plainly something else.

    One that is merely damaged is not. A glob such as `*.md` asks for files with any ending.
    """
    path = Path(name.casefold())
    asked = path.suffix == ".gz" or (path.suffix and given.casefold().endswith(path.suffix))
    markers = [""] if asked else [f.marker for f in FORMATS if path.suffix in f.suffixes]
    if _NO_CAPTURES.fullmatch(path.name) or not markers:
        return True
    try:
        with Path(name).open(encoding="utf-8-sig", errors="replace") as stream:
            start = stream.read(2000)
    except OSError:
        return False
    summary = any(known.summary(start) for known in FORMATS)
    return summary or bool(_OWN_OUTPUT.match(start)) or not any(m in start for m in markers)


def _add_fields(sources: list[Source], reading: Reading) -> list[Source]:
    """The sources with the counts and labels that stand outside the files."""
    files = {source.name: source.content for source in sources if isinstance(source.content, str)}
    fields: dict[str, dict[str, str]] = {source.name: {} for source in sources}
    if reading.from_path:
        if not all(source.name in files for source in sources):
            raise FramecostError("--from-path needs files: a DataFrame or a pipe has no path.")
        fields = dict(zip(files, paths.match_pattern(reading.from_path, files), strict=True))
    if reading.counts_from:
        log = _file_source(reading.counts_from)
        every = {name: files.get(name, name) for name in fields}
        if (given := counts_from.per_file(log.counts_table(reading), every, reading)) is None:
            sources = [replace(source, counts_log=log) for source in sources]
        else:
            fields = {name: fields[name] | given[name] for name in fields}
    elif len(files) == len(fields):
        return _add_path_guesses(sources, list(files.values()), fields, reading)
    return _split_fields(sources, fields, reading)


def _add_path_guesses(
    sources: list[Source], files: list[str], fields: dict[str, dict[str, str]], reading: Reading
) -> list[Source]:
    """Add the counts that the paths seem to hold, and the words that tell their sweeps apart."""
    found = paths.find_fields(files, [value for own in fields.values() for value in own.values()])
    counts = {} if reading.from_path else found.counts
    start = len(os.path.commonpath(files)) if len({Path(f).anchor for f in files}) == 1 else 0
    numbered = [at for at, path in enumerate(files) if re.search(r"\d", path[start:])]
    if not (counts or reading.from_path) and len(files) > len(numbered) > len(files) / 2:
        # A stray file must not hide the counts in the other files' names.
        own = [sources[at] for at in numbered]
        some = _add_path_guesses(
            own, [files[at] for at in numbered], {s.name: fields[s.name] for s in own}, reading
        )
        if some[0].guessed or some[0].path_pattern:
            guessed, stray = dict(zip(numbered, some, strict=True)), some[0].guessed
            return [guessed.get(at) or replace(s, stray=stray) for at, s in enumerate(sources)]
    mixes = list(zip(*counts.values(), strict=True)) or [tuple(f.values()) for f in fields.values()]
    variants, pooled = _cross_variants(found.variants, mixes) if mixes[0] else ([], [])
    if variants:
        fields = {n: {paths.VARIANT: v} | fields[n] for n, v in zip(fields, variants, strict=True)}
    elif pooled and not any(hints.is_countable(name) for name in counts.keys() - {"count"}):
        counts = {}
    sources = _split_fields(sources, fields, reading)
    if len(set(found.names)) > 1:
        sources = [replace(s, variant=name) for s, name in zip(sources, found.names, strict=True)]
    if not reading.from_path:
        sources = [replace(source, path_pattern=found.pattern) for source in sources]
        if not counts:
            return sources
    # A finding is stored, so it tells of no more than a file's own folder.
    ends = " ".join(part for path in files for part in Path(path).parts[-2:])
    said = listed((word for word in pooled if word in ends), 5) or "other words"
    cause = f"The paths also differ in {said}, and those captures are pooled."
    note = Finding("pooled", f"{cause} If that changes the time, the costs include it.")
    noted = (note,) if pooled and reading.where.get(paths.VARIANT) != "*" else ()
    guesses = {n: {kind: own[at] for kind, own in counts.items()} for at, n in enumerate(fields)}
    return [
        replace(s, counts=s.counts | guesses[s.name], guessed=bool(counts), findings=noted)
        for s in sources
    ]


def _cross_variants(
    words: list[list[str]], mixes: Sequence[Hashable]
) -> tuple[list[str], list[str]]:
    """Each path's variant, if the same counts recur under several; and the words left out of it.

    A word that only goes with certain counts, as in `large_5000`, tells no sweeps apart.
    """
    every, files = list(dict.fromkeys(word for own in words for word in own)), Counter(mixes)
    uses = Counter((word, mix) for own, mix in zip(words, mixes, strict=True) for word in set(own))
    free = {word for (word, mix), paths_with in uses.items() if paths_with < files[mix]}
    for kept in (every, free):
        variants = [" ".join(word for word in own if word in kept) or "plain" for own in words]
        if len(set(zip(variants, mixes, strict=True))) > max(len(files), len(set(variants))):
            return variants, [word for word in every if word not in kept]
    return [], every


def _split_fields(
    sources: list[Source], fields: dict[str, dict[str, str]], reading: Reading
) -> list[Source]:
    """Make counts of the numeric fields, and labels of words, run numbers and grouping keys."""
    keys = list(fields[sources[0].name])
    values = {key: list(dict.fromkeys(own[key] for own in fields.values())) for key in keys}
    chosen = {k for typed in [*reading.where, *reading.by_keys] for k in names.select(typed, keys)}
    chosen |= {k for k in keys if paths.RUN.fullmatch(k.casefold()) and k not in reading.count}
    numbers = (k for k in keys if None not in map(paths.parse_number, values[k]))
    counts = [k for k in numbers if k not in (*chosen, paths.VARIANT)]
    mixed = {k: values[k] for k in keys if k not in (*chosen, *counts) and len(values[k]) > 1}
    return [
        replace(
            source,
            counts={key: paths.parse_number(fields[source.name][key]) or 0.0 for key in counts},
            labels={key: fields[source.name][key] for key in keys if key not in counts},
            mixed=mixed,
        )
        for source in sources
    ]
