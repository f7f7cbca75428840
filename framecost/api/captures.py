"""Reads and reduces many captures side by side, holding only the reductions."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, TypeAlias

from framecost.config import Settings
from framecost.config.running import Running
from framecost.errors import FramecostError, listed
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
_Map = Callable[[Callable[[Source], _Outcome], list[Source]], Iterator[_Outcome]]


def sources_of(inputs: Inputs, settings: Settings) -> list[Source]:
    """The files behind one input or several."""
    several = isinstance(inputs, Sequence) and not isinstance(inputs, str)
    return find_sources(list(inputs) if several else [inputs], settings.reading)  # type: ignore[arg-type]


def reduced(
    inputs: Inputs, settings: Settings, progress: Progress | None = None
) -> tuple[list[Reduction], list[Finding]]:
    """Each capture's reduction, in the order given, and a finding if any file was skipped."""
    sources = sources_of(inputs, settings)
    reductions: list[Reduction] = []
    failures: list[FramecostError] = []
    done, total = 0, sum(source.size for source in sources)
    with _mapper(settings.running, len(sources)) as each:
        if progress:
            progress(done, total)
        for source, outcome in zip(
            sources, each(partial(_reduce, settings=settings), sources), strict=True
        ):
            if isinstance(outcome, FramecostError):
                failures.append(outcome)
            else:
                reductions += outcome
            done += source.size
            if progress:
                progress(done, total)
    if failures and not (settings.running.skip_bad and reductions):
        more = f"\n{len(failures)} of {len(sources)} files cannot be read. --skip-bad goes on without them."
        raise FramecostError("\n".join(map(str, failures[:5])) + more * bool(reductions))
    if not reductions:
        wanted = listed(f"{key}={value}" for key, value in settings.reading.where.items())
        raise FramecostError(f"no capture has {wanted}. `framecost inspect` shows what they have.")
    return reductions, _skipped(sources, failures)


def _reduce(source: Source, settings: Settings) -> _Outcome:
    clean = settings.fitting.method == "auto"
    try:
        return [reduce_capture(c, clean=clean) for c in read_source(source, settings.reading)]
    except FramecostError as error:
        return error


def _skipped(sources: list[Source], failures: list[FramecostError]) -> list[Finding]:
    names = [
        os.path.basename(source.name)  # noqa: PTH119 - a source's name need not be a path
        for source in sources
        if any(str(failure).startswith(source.name) for failure in failures)
    ]
    message = f"{len(failures)} of {len(sources)} files could not be read, and were left out: {listed(names)}."
    return [Finding("skipped", message, tuple(names))] if failures else []


@contextmanager
def _mapper(running: Running, tasks: int) -> Iterator[_Map]:
    """Threads, since polars and numpy release the interpreter's lock; or a Dask cluster."""
    jobs = min(running.jobs or os.cpu_count() or 1, tasks)
    if running.scheduler:
        from framecost.api.cluster import cluster_executor

        with cluster_executor(running.scheduler) as executor:
            yield executor.map
    elif jobs > 1:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(jobs) as executor:
            yield executor.map
    else:
        yield map
