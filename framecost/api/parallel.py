"""Runs one task for each capture, on all the cores of this machine or on a cluster."""

from collections.abc import Callable, Generator, Sequence
from contextlib import nullcontext, suppress
from threading import Lock
from typing import TypeVar

import polars as pl

from framecost import processes
from framecost.config.running import Running
from framecost.errors import FramecostError
from framecost.readers import limits
from framecost.readers.sources import Source

_MOST_DEFAULT_JOBS = 8
"""So that the small files being read take less memory, together, than one at the limits."""
_FILES_PER_PROCESS = 32
"""Starting a process takes about as long as reading this many small captures."""
_OPEN_FILES = ("/dev/fd/", "/dev/stdin", "/proc/")
"""These paths mean something else in another process."""

_Result = TypeVar("_Result")


def run_each(
    task: Callable[[Source], _Result], sources: Sequence[Source], running: Running
) -> Generator[_Result | FramecostError, None, None]:
    """Each source's result, in order.

    A large file is read on a thread, since polars and numpy release the interpreter's lock. The
    work on a small one is mostly Python, so where there are many they go to child processes.
    """
    # Unlike `os.cpu_count`, polars heeds a container's limit.
    jobs = min(running.jobs or min(pl.thread_pool_size(), _MOST_DEFAULT_JOBS), len(sources))
    if running.scheduler:
        from framecost.api.cluster import run_on_cluster

        yield from run_on_cluster(running.scheduler, task, sources)
    elif jobs > 1:
        yield from _run_here(task, sources, jobs, take_turns=not running.jobs)
    else:
        yield from map(task, sources)


def _run_here(
    task: Callable[[Source], _Result], sources: Sequence[Source], jobs: int, *, take_turns: bool
) -> Generator[_Result, None, None]:
    from concurrent.futures import ThreadPoolExecutor

    large_file, many = Lock(), len(sources) >= _FILES_PER_PROCESS * jobs

    def run(source: Source) -> _Result:
        if many and isinstance(source.content, str) and not source.content.startswith(_OPEN_FILES):
            # Whatever fails in the child is done again below, where a failure can be explained.
            with suppress(OSError):
                if results := processes.call(_run_if_small, task, source):
                    return results[0]
        with limits.share_memory(large_file) if take_turns else nullcontext():
            return task(source)

    try:
        with ThreadPoolExecutor(jobs) as executor:
            yield from executor.map(run, sources)
    finally:
        processes.stop_idle()


class _LargeFileError(Exception):
    """Stops the reading of a large file in a child, before the file takes its memory."""


def _run_if_small(task: Callable[[Source], _Result], source: Source) -> list[_Result]:
    """The source's result, or none if it is large."""

    def refuse() -> None:
        raise _LargeFileError

    with suppress(_LargeFileError), limits.when_large(refuse):
        return [task(source)]
    return []
