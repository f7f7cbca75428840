"""Programs that play a scripted game with one recorder each, so that one test can hold them all.

A player gets the path of its script as its last argument. The script is UTF-8; `\\x1e` ends each
command, and tabs separate its words:

    kinds NAME...    timers NAME...    meta KEY VALUE    schedule PATH    start PATH
    count KIND N     begin TIMER       end TIMER         event TEXT       sleep MS
    frame            The boundary between two frames. The first one starts the clock.
    pause 1|0        Pauses the game, or lets it run.
    add TIMER MS     Only in C and C#.
    kill             Exits at once, without stopping the recorder.
    exit             Exits in the ordinary way, without stopping the recorder.

Counts begin at 0, and a schedule sets them. If the recorder refuses to start, the player prints why
on standard error and exits 2. After the last command it stops the recorder.

To add a recorder, add to `PLAYERS` a function that builds its player in a folder and returns the
command.
"""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from benchmarks.godot_scenes import write_project
from examples.engines import find_godot
from framecost import write_recorder

HERE = Path(__file__).parent
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"]
SANITIZERS = ["-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def require(program):
    """The path of a program that CI installs. Elsewhere, the test is skipped without it."""
    if not (path := shutil.which(program)):
        in_ci = os.environ.get("CI") == "true" and sys.platform == "linux"
        (pytest.fail if in_ci else pytest.skip)(f"{program} is not installed")
    return path


def make_godot_project(version, folder, game, files):
    if version == 3:
        require("godot3-server")
    if not find_godot(version):
        pytest.skip("Godot 4 is not installed: see .ci/godot4")
    return write_project(version, folder, game, files)


def build_python(folder):
    write_recorder("python", folder)
    return [sys.executable, "-S", shutil.copy(HERE / "player.py", folder)]


def build_c(compiler, language, folder):
    write_recorder("c", folder)
    options = [*language, *WARNINGS, *SANITIZERS, "-I", folder, "-o", folder / "player"]
    subprocess.run([require(compiler), *options, HERE / "player.c"], check=True)
    return [folder / "player"]


def compile_csharp(target, sources):
    """Compiles with Mono, against the libraries that are in the target's folder."""
    options = [f"-out:{target}", *(f"-r:{library}" for library in target.parent.glob("*.dll"))]
    kind = "-target:library" if target.suffix == ".dll" else "-target:exe"
    subprocess.run([require("mcs"), "-warnaserror", kind, *options, *sources], check=True)
    return target


def build_csharp(folder):
    sources = [path for path in write_recorder("unity", folder) if path.suffix == ".cs"]
    plain = [path for path in sources if b"using Unity" not in path.read_bytes()]
    return [require("mono"), compile_csharp(folder / "player.exe", [*plain, HERE / "player.cs"])]


def build_godot(version, folder):
    game = (HERE / "player.gd").read_text()
    return [*make_godot_project(version, folder, game, {}), "--script-file"]


PLAYERS = {
    "python": build_python,
    "c99": partial(build_c, "gcc", ["-std=c99"]),
    "c++": partial(build_c, "g++", ["-std=c++11", "-x", "c++"]),
    "csharp": build_csharp,
    "godot3": partial(build_godot, 3),
    "godot4": partial(build_godot, 4),
}
WITH_CPU_TIME = {"python", "c99", "c++", "csharp"} if sys.platform != "win32" else set()
