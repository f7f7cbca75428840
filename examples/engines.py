"""Starts the example scene of each engine, without a display."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes.util import find_library
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from framecost.api.experiments import write_recorder

EXAMPLES = Path(__file__).parent
GODOT = "godot3-server"
RANGES = {
    engine: json.loads((EXAMPLES / engine / "ranges.json").read_text())
    for engine in ("godot", "panda3d", "c")
}
HOW_TO_INSTALL = {
    "godot": "apt install godot3-server",
    "panda3d": "pip install panda3d",
    "c": "apt install g++ libbox2d-dev",
}
# What to tell `plan`, so that a schedule lasts about as long as asked.
FRAME_MS = {"godot": 3.5, "panda3d": 3.5, "c": 0.8}


def find_godot(version: int) -> list[str] | None:
    """The command that runs Godot 3 or 4 without a display, if it is installed."""
    program, *switches = [GODOT] if version == 3 else ["godot4", "--headless"]
    return [program, *switches] if shutil.which(program) else None


def installed(engine: str) -> bool:
    if engine == "c":
        return bool(shutil.which("g++") and find_library("box2d"))
    return bool(shutil.which(GODOT) if engine == "godot" else find_spec("panda3d"))


@contextmanager
def scene_command(engine: str) -> Iterator[list[str]]:
    """The command that runs a scene. Godot and C run from a copy that has the recorder."""
    if engine == "panda3d":
        yield [sys.executable, str(EXAMPLES / "panda3d" / "main.py")]
        return
    with TemporaryDirectory() as project:
        shutil.copytree(EXAMPLES / engine, project, dirs_exist_ok=True)
        write_recorder(engine, project)
        if engine == "c":
            build = ["g++", "-O2", "-DNDEBUG", "main.cpp", "-lbox2d", "-o", "example"]
            subprocess.run(build, cwd=project, check=True)
            yield [str(Path(project, "example"))]
        else:
            # --fixed-fps gives one physics tick a frame, and does not limit the frame rate.
            yield [GODOT, "--path", project, "--fixed-fps", "60"]


def record(engine: str, capture: Path, **switches: object) -> Path:
    """Run a scene to its end. The switches are those listed in its main file."""
    arguments = [
        f"--{name}={value.resolve() if isinstance(value, Path) else value}"
        for name, value in {"capture": capture, **switches}.items()
    ]
    with scene_command(engine) as command:
        done = subprocess.run([*command, *arguments], capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{engine} ended with code {done.returncode}:\n{done.stderr}")
    return capture
