"""Changes several files of a folder together: all of them, or on any error none."""

import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from zlib import crc32

from framecost.errors import at

_SCRATCH = ".framecost-"
_IN_USE = (5, 32)
"""Windows' errors for a file that is open elsewhere: access denied, and a sharing violation."""
_RETRY_SECONDS = (0.01, 0.04, 0.15, 0.8)
"""A virus scanner or a search index holds a file only for a moment."""


@contextmanager
def lock_folder(folder: Path) -> Iterator[None]:
    """Wait for this machine's other jobs in the folder, and give file errors a remedy."""
    from filelock import FileLock

    try:
        if folder.is_file() or (folder.suffix in (".json", ".html") and not folder.is_dir()):
            raise at(str(folder), "names a file, but the outputs go into a folder. Name a folder.")
        folder.mkdir(parents=True, exist_ok=True)
        # The lock lives elsewhere, so that it is not left in a game's or a wiki's folder.
        lock = Path(gettempdir(), f"framecost-{crc32(bytes(folder.resolve())):08x}.lock")
        with FileLock(lock, mode=0o666):
            yield
    except OSError as error:
        place = str(error.filename or folder)
        cause = f"cannot write here ({error.strerror}). Choose another folder, or make room."
        raise at(str(folder) if _SCRATCH in place else place, cause) from error


def commit(folder: Path, files: Mapping[Path, bytes], removed: Iterable[Path]) -> None:
    """Write `files` and delete `removed`.

    The new files are written to a scratch folder first. Then the old ones are moved out and the
    new ones in, so that not even a kill leaves old beside new. One file, the last, is replaced in
    a single step between the two, so that a reader never finds it missing.
    """
    *others, last = files
    with _scratch_folder(folder) as scratch:
        new = {target: scratch / str(number) for number, target in enumerate(files)}
        displaced = enumerate([*removed, *reversed(others), last], len(new))
        old = {target: scratch / str(number) for number, target in displaced}
        for target, path in new.items():
            with path.open("wb") as stream:
                stream.write(files[target])
                stream.flush()
                os.fsync(stream.fileno())
        made = {target.parent for target in files if not target.parent.exists()}
        try:
            for target in filter(Path.exists, old):
                with _naming(target):
                    (shutil.copyfile if target == last else _move)(target, old[target])
            for target in [last, *others]:
                target.parent.mkdir(parents=True, exist_ok=True)
                with _naming(target):
                    _move(new[target], target)
        except BaseException:
            for target, backup in old.items():
                if target in new and not new[target].exists():
                    target.unlink()
                if backup.exists() and not target.exists():
                    _move(backup, target)
            for place in filter(Path.exists, made):
                place.rmdir()
            raise


def _move(source: Path, target: Path) -> None:
    """Replace the target in one step. Windows cannot do so while either file is open."""
    for seconds in _RETRY_SECONDS:
        try:
            source.replace(target)
            return
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _IN_USE:
                raise
        time.sleep(seconds)
    source.replace(target)


@contextmanager
def _naming(target: Path) -> Iterator[None]:
    """Name the file that cannot be moved, as on Windows while Excel has it open."""
    try:
        yield
    except OSError as error:
        cause = f"cannot be replaced ({error.strerror}), so nothing is written."
        raise at(str(target), f"{cause} If a program has it open, close it there.") from error


@contextmanager
def _scratch_folder(folder: Path) -> Iterator[Path]:
    """A new scratch folder, once those of killed jobs are removed.

    Each is locked while in use, since a job on another machine may be writing here too.
    """
    from filelock import FileLock

    for old in folder.glob(_SCRATCH + "?" * 8):
        with suppress(OSError, NotImplementedError):
            is_scratch = all(re.fullmatch(r"\d+|lock", path.name) for path in old.iterdir())
            if is_scratch and not old.is_symlink():
                with FileLock(old / "lock", timeout=0):
                    pass
                shutil.rmtree(old)
    with TemporaryDirectory(prefix=_SCRATCH, dir=folder) as scratch, ExitStack() as held:
        # It was made private, and on Windows the files would stay so once they are moved out.
        Path(scratch).rmdir()
        Path(scratch).mkdir()
        # Some network drives have no locks.
        with suppress(OSError, NotImplementedError):
            held.enter_context(FileLock(Path(scratch, "lock")))
        yield Path(scratch)
