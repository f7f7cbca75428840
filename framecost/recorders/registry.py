"""The recorders that ship, and where each goes in a game's project."""

import re
import warnings
from dataclasses import dataclass
from pathlib import Path

from framecost.errors import FramecostError, FramecostWarning, at, nearest
from framecost.names import same


@dataclass(frozen=True, slots=True)
class ShippedRecorder:
    """One engine's recorder."""

    source: str
    """A file or a folder beside this module."""
    target: str
    """Its path in the game's project."""
    next_step: str
    common: str | None = None
    """A folder of further files, which it has in common with another recorder."""

    def read_files(self) -> dict[str, bytes]:
        """Each file's content, by its path in the game's project."""
        sources = [Path(__file__).parent / name for name in (self.source, self.common) if name]
        return {
            Path(self.target, path.relative_to(source)).as_posix(): path.read_bytes()
            for source in sources
            for path in sorted(filter(Path.is_file, [source, *source.rglob("*")]))
        }


_GODOT_STEP = (
    "Enable it under Project Settings > Plugins. Then run the game with --framecost=capture.csv, "
    "or call FrameCost.start(...)."
)

RECORDERS = {
    "godot3": ShippedRecorder(
        "godot3", "addons/framecost", f"This is for Godot 3. {_GODOT_STEP}", common="godot"
    ),
    "godot4": ShippedRecorder(
        "godot4", "addons/framecost", f"This is for Godot 4. {_GODOT_STEP}", common="godot"
    ),
    "c": ShippedRecorder(
        "c/framecost.h",
        "framecost.h",
        "In one source file, define FRAMECOST_IMPLEMENTATION before you include it. "
        "The top of the header shows the calls.",
    ),
    "unity": ShippedRecorder(
        "unity",
        "Packages/com.framecost.recorder",
        "In Unity, select prefabs or folders, and choose Assets > framecost > Count Prefabs. "
        "Then run a build with -framecost=capture.csv.",
    ),
    "unreal": ShippedRecorder(
        "unreal",
        "Plugins/FrameCost",
        "Build the project again. Then run FrameCost.Start and FrameCost.Stop in its console.",
        common="c",
    ),
    "python": ShippedRecorder(
        "python.py",
        "framecost_recorder.py",
        "Import Recorder from it, and call recorder.frame(counts) once a frame.",
    ),
}

_GODOT_BY_CONFIG_VERSION = {"3": "godot3", "4": "godot3", "5": "godot4"}
"""Godot 3.0 writes `config_version=3` into project.godot, later 3.x write 4, and 4.x write 5."""


def choose_recorder(engine: str, project: Path) -> ShippedRecorder:
    """The recorder that a user means. For `godot`, the project's own file gives the version."""
    choices = ["godot", *RECORDERS]
    name = same(engine, choices)
    if name is None:
        raise FramecostError(f"No recorder ships for '{engine}'. {nearest(engine, choices)}")
    return RECORDERS[_detect_godot(project / "project.godot") if name == "godot" else name]


def _detect_godot(settings: Path) -> str:
    remedy = "Name the version: 'recorder godot3' or 'recorder godot4'."
    if not settings.is_file():
        cause = f"{settings} is absent, so the recorder for Godot 3 is chosen."
        warnings.warn(FramecostWarning(f"{cause} {remedy}"), stacklevel=2)
        return "godot3"
    text = settings.read_text("utf-8-sig", errors="replace")
    version = re.search(r"^\s*config_version\s*=\s*(\d+)", text, re.MULTILINE)
    if not version or version[1] not in _GODOT_BY_CONFIG_VERSION:
        raise at(str(settings), f"has no config_version of Godot 3 or 4. {remedy}")
    return _GODOT_BY_CONFIG_VERSION[version[1]]
