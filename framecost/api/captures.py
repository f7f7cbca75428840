"""Reads and reduces many captures side by side, holding only the reductions."""

import os
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import partial
from os import PathLike
from pathlib import PurePath
from typing import TYPE_CHECKING, TypeAlias

from framecost.config import Settings
from framecost.errors import FramecostError, at, listed
from framecost.findings import Finding
from framecost.frames.reduce import reduce_capture
from framecost.frames.reduction import Reduction
from framecost.readers import Source, find_sources, read_source

if TYPE_CHECKING:
    import pandas as pd

Input: TypeAlias = "str | PathLike[str] | pd.DataFrame"
Inputs: TypeAlias = "Input | Sequence[Input]"
Progress = Callable[[int, int], None]
"""Told the bytes that are done, and the bytes in all."""

_Outcome = list[Reduction] | FramecostError
_EXPLAINED = 5


def sources_of(inputs: Inputs, settings: Settings) -> list[Source]:
    """The files behind one input or several."""
    several = isinstance(inputs, Sequence) and not isinstance(inputs, str)
    return find_sources(list(inputs) if several else [inputs], settings.reading)  # type: ignore[arg-type, list-item]


def reduced(
    inputs: Inputs, settings: Settings, progress: Progress | None = None
) -> tuple[list[Reduction], list[Finding]]:
    """Each capture's reduction, in the order given, and a finding if any file was skipped."""
    sources = sources_of(inputs, settings)
    reductions: list[Reduction] = []
    failures: list[tuple[Source, FramecostError]] = []
    done, total = 0, sum(source.size for source in sources)
    if progress:
        progress(done, total)
    with closing(_outcomes(sources, settings)) as outcomes:
        for source, outcome in zip(sources, outcomes, strict=True):
            if isinstance(outcome, FramecostError):
                failures.append((source, outcome))
            else:
                reductions += outcome
            done += source.size
            if progress:
                progress(done, total)
    if failures and not (settings.running.skip_bad and reductions):
        raise _unreadable(failures, len(sources), others_read=bool(reductions))
    if not reductions:
        wanted = listed(f"{key}={value}" for key, value in settings.reading.where.items())
        raise FramecostError(f"no capture has {wanted}. `framecost inspect` shows what they have.")
    return reductions, [_skipped(failures, len(sources))] if failures else []


def _outcomes(sources: list[Source], settings: Settings) -> Generator[_Outcome, None, None]:
    """On threads, since polars and numpy release the interpreter's lock; or on a Dask cluster."""
    task, running = partial(_reduce, settings=settings), settings.running
    jobs = min(running.jobs or os.cpu_count() or 1, len(sources))
    if running.scheduler:
        from framecost.api.cluster import on_cluster

        yield from on_cluster(running.scheduler, task, sources)
    elif jobs > 1:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(jobs) as executor:
            yield from executor.map(task, sources)
    else:
        yield from map(task, sources)


def _reduce(source: Source, settings: Settings) -> _Outcome:
    clean = settings.fitting.method == "auto"
    try:
        found = [reduce_capture(c, clean=clean) for c in read_source(source, settings.reading)]
    except FramecostError as error:
        # Without its traceback, which would keep the whole file in memory.
        return FramecostError(str(error))
    if any(not len(reduction.blocks.row) for reduction in found):
        return at(source.name, "no frame has a time above zero to fit.")
    return found


def _unreadable(
    failures: list[tuple[Source, FramecostError]], files: int, *, others_read: bool
) -> FramecostError:
    lines = list(dict.fromkeys(str(error) for _, error in failures[:_EXPLAINED]))
    if rest := [source.name for source, _ in failures[_EXPLAINED:]]:
        lines.append(f"Nor can these be read: {listed(rest, 50)}.")
    if others_read:
        lines.append(
            f"{len(failures)} of {files} files cannot be read. --skip-bad goes on without them."
        )
    return FramecostError("\n".join(lines))


def _skipped(failures: list[tuple[Source, FramecostError]], files: int) -> Finding:
    """This is stored in the model, so it names a file by no more than its own folder."""
    paths = [PurePath(source.name) for source, _ in failures]
    names = ["/".join(path.parts[bool(path.anchor) :][-2:]) for path in paths]
    message = (
        f"{len(names)} of {files} files could not be read, and were left out: {listed(names)}."
    )
    return Finding("skipped", message, tuple(names))
