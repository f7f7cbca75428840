"""A Dask cluster as an executor."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from framecost.errors import FramecostError


@contextmanager
def cluster_executor(address: str) -> Iterator[Executor]:
    """Workers need framecost installed, and the captures at the same paths."""
    try:
        from distributed import Client
    except ImportError as error:
        raise FramecostError("--scheduler needs the extra: pip install '.[dask]'") from error
    try:
        client = Client(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise FramecostError(f"no Dask scheduler answers at {address}. Is it running?") from error
    with client:
        yield client.get_executor(pure=False)  # type: ignore[no-untyped-call]
