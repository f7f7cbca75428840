"""Writes outputs so that a failure or a second job never leaves one half written."""

import os
from collections.abc import Mapping
from pathlib import Path
from zlib import crc32

from framecost.errors import at


def write_files(folder: Path, contents: Mapping[str, str | bytes]) -> list[Path]:
    """Write every file beside its place first, and move them in only when all are whole."""
    from tempfile import TemporaryDirectory, gettempdir

    from filelock import FileLock

    if folder.is_file() or (folder.suffix in (".json", ".html") and not folder.is_dir()):
        raise at(str(folder), "names a file, but the outputs go into a folder. Name a folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".framecost-", dir=folder) as scratch:
            staged = {folder / name: Path(scratch, str(i)) for i, name in enumerate(contents)}
            for (target, path), content in zip(staged.items(), contents.values(), strict=True):
                if target.is_dir():
                    raise at(str(target), "is a folder, so it cannot be written. Move it away.")
                target.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as stream:
                    stream.write(content.encode() if isinstance(content, str) else content)
                    stream.flush()
                    os.fsync(stream.fileno())
            # The lock lives elsewhere, so that nothing is left in a game's or a wiki's folder.
            lock = Path(gettempdir(), f"framecost-{crc32(bytes(folder.resolve())):08x}.lock")
            with FileLock(lock, mode=0o666):
                return [path.replace(target) for target, path in staged.items()]
    except OSError as error:
        cause = f"cannot write here ({error.strerror}). Choose another folder, or make room."
        raise at(str(folder), cause) from error
