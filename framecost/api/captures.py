"""Reads and reduces many captures side by side, holding only the reductions."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import PurePath

from msgspec.structs import replace

from framecost.api.advice import complete_refusal
from framecost.api.arguments import Captures, as_list
from framecost.api.parallel import run_each
from framecost.api.variants import Measured, check_variants
from framecost.config import Settings
from framecost.errors import FramecostError, at, listed, valid_text
from framecost.findings import Finding
from framecost.frames.reduce import reduce_capture
from framecost.frames.reduction import Reduction
from framecost.readers.assemble import read_source
from framecost.readers.sources import Source, find_sources

Progress = Callable[[int, int], None]
"""Called with the bytes that have been read, and the bytes in all."""

_Outcome = list[Reduction] | FramecostError
_MAX_ERRORS_SHOWN = 5
_SUGGESTS = re.compile(r"\. (Add|Fit each with|Keep one with) --")


def list_sources(captures: Captures, settings: Settings) -> list[Source]:
    """The files and DataFrames that these stand for, under names that JSON can hold."""
    return [_with_valid_text(each) for each in find_sources(as_list(captures), settings.reading)]


def _with_valid_text(source: Source) -> Source:
    return replace(
        source,
        name=valid_text(source.name),
        counts={valid_text(kind): count for kind, count in source.counts.items()},
        labels={key: valid_text(value) for key, value in source.labels.items()},
        counts_log=source.counts_log and _with_valid_text(source.counts_log),
    )


def reduce_captures(
    captures: Captures,
    settings: Settings,
    progress: Progress | None = None,
    assets: tuple[str, ...] = (),
    *,
    repeats: bool = False,
) -> tuple[list[Reduction], list[Finding]]:
    """Each capture's reduction, in the order given, and findings on the files as a whole.

    `assets` are the names in a catalogue. The paths of `repeats` may differ in any way.
    """
    sources = [replace(source, assets=assets) for source in list_sources(captures, settings)]
    failures: list[tuple[Source, FramecostError]] = []
    done, total = 0, sum(source.size for source in sources)
    if not (settings.reading.by or settings.reading.where):  # Then all of them make one model.
        sources = [replace(s, share=max(s.size / (total or 1), 1 / len(sources))) for s in sources]
    if progress:
        progress(done, total)
    read: list[tuple[Source, list[Reduction]]] = []
    task = partial(_reduce, settings=settings)
    with closing(run_each(task, sources, settings.running)) as outcomes:
        for source, outcome in zip(sources, outcomes, strict=True):
            if isinstance(outcome, FramecostError):
                failures.append((source, outcome))
            else:
                read.append((source, outcome))
            done += source.size
            if progress:
                progress(done, total)
    reductions = _agree_on_counts(read, settings)
    if failures and not (settings.running.skip_bad and reductions):
        advice = complete_refusal(failures[0][0], sources, settings.reading)
        raise _unreadable_error(failures, len(sources), advice, others_read=bool(reductions))
    if not reductions:
        wanted = listed(f"{key}={value}" for key, value in settings.reading.where.items())
        raise FramecostError(f"no capture has {wanted}. `framecost inspect` shows what they have.")
    each = ((source, r.header, r.blocks) for source, own in read for r in own if not repeats)
    measured = (Measured(s, header, b.ms[header.time], b.counts) for s, header, b in each)
    notes = check_variants(measured, settings.reading)
    for place, one in enumerate(reductions):
        if note := notes.pop(one.header.group, None):
            header = replace(one.header, findings=(*one.header.findings, note))
            reductions[place] = replace(one, header=header)
    return reductions, [_skipped_finding(failures, len(sources))] if failures else []


def _agree_on_counts(
    read: list[tuple[Source, list[Reduction]]], settings: Settings
) -> list[Reduction]:
    """The reductions, once all agree on which columns are counts. The minority is read again.

    A column that one capture fitted and another left out would be taken as 0 in the second.
    """
    every = [each for _, own in read for each in own]
    against = Counter((r.header.group, name) for r in every for name in r.header.doubted)
    votes = Counter(
        (r.header.group, name)
        for r in every
        for name in r.header.counts
        if (r.header.group, name) in against and r.ranges[name][0] < r.ranges[name][1]
    )
    agreed: list[Reduction] = []
    for source, own in read:
        overruled = {
            name: wins
            for header in (each.header for each in own)
            for name in (*header.counts, *header.doubted)
            if (key := (header.group, name)) in against
            and (wins := votes[key] >= against[key]) != (name in header.counts)
        }
        outcome = _reduce(replace(source, is_count=overruled), settings) if overruled else own
        if isinstance(outcome, FramecostError):
            raise outcome
        agreed += outcome
    return agreed


def _reduce(source: Source, settings: Settings) -> _Outcome:
    clean = settings.fitting.method == "auto"
    try:
        captures = read_source(source, settings.reading)
        found = [reduce_capture(each, clean=clean, share=source.share) for each in captures]
    except FramecostError as error:
        # Without its traceback, which would keep the whole file in memory.
        return FramecostError(str(error))
    if any(not len(reduction.blocks.row) for reduction in found):
        return at(source.name, "no frame has a time above zero to fit.")
    return found


def _unreadable_error(
    failures: list[tuple[Source, FramecostError]],
    files: int,
    advice: str | None,
    *,
    others_read: bool,
) -> FramecostError:
    """The `advice`, each distinct error, and the way round them."""
    skip = f"{len(failures)} of {files} files cannot be read. --skip-bad goes on without them."
    if advice:  # It stands for the errors that suggest options.
        failures = [pair for pair in failures if not _SUGGESTS.search(str(pair[1]))]
    distinct: dict[str, tuple[Source, FramecostError]] = {}
    for source, error in failures:
        distinct.setdefault(str(error).replace(source.name, ""), (source, error))
    shown = {source.name: str(e) for source, e in list(distinct.values())[:_MAX_ERRORS_SHOWN]}
    lines = [*filter(None, [advice]), *shown.values()]
    if rest := [source.name for source, _ in failures if source.name not in shown]:
        lines.append(f"Nor can these be read: {listed(rest, 50)}.")
    if others_read:  # Options that suit only the files that failed must not come first.
        lines.insert(0 if not advice and _SUGGESTS.search(lines[0]) else len(lines), skip)
    return FramecostError("\n".join(lines))


def _skipped_finding(failures: list[tuple[Source, FramecostError]], files: int) -> Finding:
    """This is stored in the model, so it names a file by no more than its own folder."""
    paths = [PurePath(source.name) for source, _ in failures]
    names = ["/".join(path.parts[bool(path.anchor) :][-2:]) for path in paths]
    message = (
        f"{len(names)} of {files} files could not be read, and were left out: {listed(names)}."
    )
    return Finding("skipped", message, tuple(names))
