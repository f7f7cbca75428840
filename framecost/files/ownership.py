"""Tells the files that framecost wrote from everyone else's.

A hidden manifest in each output folder holds the checksums of the files written there. A file that
it does not list is recognised by its content: version 0.1 wrote no manifest, and copying a folder
often leaves hidden files behind.
"""

import csv
import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec

from framecost.errors import at
from framecost.files.signatures import is_recognised

MANIFEST = ".framecost.manifest"
"""It holds JSON, but a script that looks for models as `*.json` must not find it."""
MODEL_FILE = "model.json"
COSTS_FILE = "costs.csv"

_PLOTS = ("split", "costs", "assets", "predicted", "timeline", "distribution")
_REPORT_FILES = ["report.html", "summary.md", COSTS_FILE]
_REPORT_FILES += [f"{plot}.{suffix}" for plot in _PLOTS for suffix in ("png", "svg")]
_RELEASED_RECORDERS = (
    "8036ee35d7f2dfc4f034e63b4bc39553e36f82a5198a26f13e9be887fb0b3d0f",
    "6605439bb52257e408d85cfe889aa3c04e8aa2acffc0618918019420280a4f42",
    "5f4c71c37138db8e6cf5e5f766955b6cfc344faa221e8f15b135af50d75a3bab",
)
"""The checksums of the recorders of 0.1.0, which may be replaced unless they were edited."""


def checksum(content: bytes) -> str:
    """SHA-256, the same for either line ending, since git may convert them."""
    return sha256(content.replace(b"\r\n", b"\n")).hexdigest()


class Manifest(msgspec.Struct):
    """What framecost wrote into one folder."""

    checksums: dict[str, str]
    report: list[str] = []
    """The names of the files of the folder's report."""
    folders: dict[str, str] = {}
    """The report's subfolders, each with the checksum of the model that `fit --by` put there."""

    def proves(self, path: Path) -> bool:
        """Whether this file is listed, and unchanged."""
        return path.name in self.checksums and self.owns(path)

    def owns(self, path: Path) -> bool:
        """Whether this file is as framecost wrote it."""
        if path.is_symlink() or not path.is_file():
            return False
        if path.name in self.checksums:
            return checksum(path.read_bytes()) == self.checksums[path.name]
        if path.suffix in (".gd", ".py"):
            return checksum(path.read_bytes()) in _RELEASED_RECORDERS
        return is_recognised(path)

    def check(self, path: Path, content: bytes = b"") -> None:
        """Raise unless `content` can take this file's place with nothing of a user's lost."""
        if path.is_symlink() or path.is_dir():
            cause = "is a link" if path.is_symlink() else "is a folder"
        elif not path.exists() or self.owns(path) or _holds_only(path, content):
            return
        elif path.name in self.checksums:
            cause = "was changed after framecost wrote it"
        else:
            cause = "was not written by framecost"
        raise at(
            str(path),
            f"{cause}, so it is kept and nothing is written. "
            "Move it away, or choose another folder.",
        )

    def to_json(self) -> bytes:
        """The manifest file's content."""
        return msgspec.json.format(msgspec.json.encode(self, order="deterministic")) + b"\n"


def _holds_only(path: Path, content: bytes) -> bool:
    """Whether the file has this content already, or is empty, as a shell's `>` leaves it."""
    # Converting line ends at most doubles the size, so a larger file need not be read.
    small = path.is_file() and path.stat().st_size <= 2 * len(content)
    return small and checksum(path.read_bytes()) in (checksum(content), checksum(b""))


def read_manifest(folder: Path) -> Manifest:
    """The folder's manifest, without the files and subfolders that have since gone."""
    try:
        manifest = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest)
    except (FileNotFoundError, NotADirectoryError):
        manifest = Manifest({})
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        cause = f"should list framecost's files, but is damaged ({error}). Move it away."
        raise at(str(folder / MANIFEST), cause) from error
    # Keeping to the folder's own entries also keeps a name such as `..` from leading out of it.
    present = {path.name: path for path in folder.glob("*")}
    subfolders = [path for path in present.values() if path.is_dir() and not path.is_symlink()]
    if COSTS_FILE not in manifest.checksums:
        # The names show where a report put its plots, but not which job fitted a model there.
        platforms = {_letters(row.get("platform") or "") for row in read_costs(folder)} - {""}
        manifest.folders = {p.name: "" for p in subfolders if _letters(p.name) in platforms}
    return Manifest(
        {name: value for name, value in manifest.checksums.items() if name in present},
        [name for name in {*manifest.report, *_REPORT_FILES} if name in present],
        {p.name: manifest.folders[p.name] for p in subfolders if p.name in manifest.folders},
    )


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text)


def read_costs(folder: Path) -> list[dict[str, str]]:
    """The rows of the costs in the folder's report; none if it has no report."""
    with (
        suppress(OSError, csv.Error),
        (folder / COSTS_FILE).open(encoding="utf-8-sig", errors="replace", newline="") as stream,
    ):
        rows = csv.DictReader(stream)
        if {"ms", "typical_count"} <= set(rows.fieldnames or ()):
            return list(rows)
    return []
