"""Tells the files that framecost wrote from everyone else's.

A hidden manifest in each output folder holds the checksums of the files written there. A file that
it does not list is recognised by its content: version 0.1 wrote no manifest, and copying a folder
often leaves hidden files behind.
"""

import csv
import re
from hashlib import sha256
from json import detect_encoding
from pathlib import Path

import msgspec

from framecost.errors import at

MANIFEST = ".framecost.manifest"
"""It holds JSON, but a script that looks for models as `*.json` must not find it."""
MODEL_FILE = "model.json"

_PLOTS = ("split", "costs", "predicted", "timeline", "distribution")
_REPORT_FILES = ["report.html", "summary.md", "costs.csv"]
_REPORT_FILES += [f"{plot}.{suffix}" for plot in _PLOTS for suffix in ("png", "svg")]
_HEAD_BYTES = 4096
_SIGNATURE = re.compile(
    r"""
      \{"format":\d+,"time":"                                           # a model
    | \{\s+"format":\ \d+,\s+"accepted":\ \[                            # an acceptance
    | \{"verdict":"\w+","regressed":\[                                  # compare.json
    | \{"changes":\[(\],"runs":\[|\{"index":)                           # history.json
    | name,channel,ms,low,high,share,law,typical_count,                 # costs.csv
    | index,build,date,file,series,channel,name,unit,                   # history.csv
    | settle,frames,.*\n \d+,(?P<frames>\d+),.*\n                       # schedule.csv, whose
      (?P<visit>\d+,(?P=frames),).*\n ((?P=visit).*\n)* .*\Z            # visits last alike
    | \#\ Frame\ budget\n\n\*\*(Fits|Over\ budget|Unsure):\*\*\ the     # summary.md
    | \#\#\ (✅\ Pass|❌\ Regressed|❔\ Unsure).*\n\n-                  # compare.md
    | <\?xml.*\n<testsuites\ name="framecost"                           # junit.xml
    | <!doctype\ html>(?s:.*)"Content-Security-Policy"(?s:.*)           # a page
      <title>(Frame\ budget:\ |.*\ ·\ framecost</title>)
    | <\?xml(?s:.*)>framecost</dc:                                      # a plot as SVG
    | PNG(?s:.*)tEXtSoftware\0framecost                                 # a plot as PNG
    """,
    re.VERBOSE,
)


def checksum(content: bytes) -> str:
    """SHA-256, the same for either line ending, since git may convert them."""
    return sha256(content.replace(b"\r\n", b"\n")).hexdigest()


class Manifest(msgspec.Struct):
    """What framecost wrote into one folder."""

    checksums: dict[str, str]
    report: list[str] = []
    """The names of the files of the folder's report."""
    folders: dict[str, bool] = {}
    """The report's subfolders, each with whether `fit --by` put a model in it."""

    def owns(self, path: Path) -> bool:
        """Whether this file is as framecost wrote it."""
        if path.is_symlink() or not path.is_file():
            return False
        if path.name in self.checksums:
            return checksum(path.read_bytes()) == self.checksums[path.name]
        with path.open("rb") as stream:
            head = stream.read(_HEAD_BYTES)
        text = head.decode(detect_encoding(head), "ignore").replace("\r\n", "\n")
        return bool(_SIGNATURE.match(text))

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
    if "costs.csv" not in manifest.checksums and manifest.owns(folder / "costs.csv"):
        manifest.folders = _infer_folders(folder / "costs.csv", subfolders)
    return Manifest(
        {name: value for name, value in manifest.checksums.items() if name in present},
        [name for name in {*manifest.report, *_REPORT_FILES} if name in present],
        {p.name: manifest.folders[p.name] for p in subfolders if p.name in manifest.folders},
    )


def _infer_folders(costs: Path, subfolders: list[Path]) -> dict[str, bool]:
    """`Manifest.folders` for a report that has no manifest, from the platforms in its costs."""

    def letters(text: str) -> str:
        return re.sub(r"[\W_]", "", text)

    with costs.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
        platforms = {letters(row.get("platform") or "") for row in csv.DictReader(stream)} - {""}
    folders = {}
    for place in subfolders:
        if (name := letters(place.name)) in platforms:
            # `fit --by` names the value in each summary. A separate fit, in a store, does not.
            summary = place / "summary.md"
            text = summary.read_text("utf-8", "replace") if summary.is_file() else ""
            folders[place.name] = f"on{name}" in letters("".join(text.splitlines()[:3]))
    return folders
