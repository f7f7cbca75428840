"""Runs one task for each capture on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from functools import partial
from time import monotonic
from typing import Any, TypeVar
from uuid import uuid4

from framecost.errors import FramecostError, at
from framecost.readers.sources import Source

CONNECT_SECONDS = 10.0
WORKERLESS_SECONDS = 20.0
"""How long a job waits on a cluster that has no workers, as when they are being replaced."""
_POLL_SECONDS = 0.5

_Result = TypeVar("_Result")


def run_on_cluster(
    address: str, task: Callable[[Source], _Result], sources: Sequence[Source]
) -> Iterator[_Result | FramecostError]:
    """Each source's result, in order. The work of a worker that dies goes to another.

    Workers need framecost installed, and the captures at the same paths.
    """
    try:
        import distributed
    except ImportError as error:
        raise FramecostError("--scheduler needs the extra: pip install '.[dask]'") from error
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise FramecostError(
            f"no Dask scheduler answers at '{address}'. Is it running, and is the address written "
            "as in tcp://HOST:8786?"
        ) from error
    with client:
        # Bound beforehand, so that Dask does not search the source for keys of its own.
        futures = [client.submit(partial(task, s), key=f"reduce-{uuid4()}") for s in sources]
        for source, future in zip(sources, futures, strict=True):
            try:
                yield _wait_for(client, future, address)
            except dask.KilledWorker:
                yield at(source.name, "every worker that read it died. Is it too large for them?")
            except (CancelledError, OSError) as error:
                cause = "was lost in the middle of the job. Run it again, or without --scheduler."
                raise FramecostError(f"the Dask scheduler at '{address}' {cause}") from error
            except (ImportError, AttributeError, RuntimeError) as error:
                raise FramecostError(
                    f"the cluster at '{address}' could not run the job ({error}). Install this "
                    "version of framecost on its scheduler and on every worker."
                ) from error
            future.release()


def _wait_for(client: Any, future: Any, address: str) -> Any:
    """The future's result. Dask itself would wait for ever on a cluster without workers."""
    last_had_workers = monotonic()
    while True:
        try:
            return future.result(_POLL_SECONDS)
        except TimeoutError:
            if client.status != "running":
                raise CancelledError from None
            if client.nthreads():
                last_had_workers = monotonic()
            elif monotonic() - last_had_workers > WORKERLESS_SECONDS:
                raise FramecostError(
                    f"the Dask scheduler at '{address}' has had no workers for "
                    f"{WORKERLESS_SECONDS:g} s. Start some with: dask worker {address}"
                ) from None
