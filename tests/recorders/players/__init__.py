"""Programs that play a scripted game with one recorder each, so that one test can hold them all.

A player gets the path of its script as its last argument. The script is UTF-8; `\\x1e` ends each
command, and tabs separate its words:

    kinds NAME...    timers NAME...    meta KEY VALUE    schedule PATH    start PATH
    count KIND N     begin TIMER       end TIMER         event TEXT       sleep MS
    frame            The boundary between two frames. The first one starts the clock.
    kill             Exits at once, without stopping the recorder.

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


def make_godot_project(version, folder, files, autoloads=()):
    """Writes a game with the recorder as an autoload, and returns the command that runs it."""
    if version == 3:
        require("godot3-server")
    if not (godot := find_godot(version)):
        pytest.skip("Godot 4 is not installed")
    loaded = {"FrameCost": "addons/framecost/recorder.gd"} | {n: f"{n}.gd" for n in autoloads}
    settings = [
        f"config_version={version + 1}",
        '[application]\nrun/main_scene="res://main.tscn"\nrun/low_processor_mode_sleep_usec=0',
        "[logging]\nfile_logging/enable_file_logging.pc=false",
        "[debug]\nfile_logging/enable_file_logging.pc=false",
        "[autoload]",
        *(f'{name}="*res://{path}"' for name, path in loaded.items()),
    ]
    main = '[gd_scene format=2]\n[node name="Main" type="Node"]\n'
    for name, text in {"project.godot": "\n".join(settings), "main.tscn": main, **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if version == 4:
            text = text.replace("funcref(", "Callable(").replace(".instance()", ".instantiate()")
        (folder / name).write_text(text + "\n", encoding="utf-8")
    write_recorder("godot", folder)
    return [*godot, "--path", str(folder), "--fixed-fps", "60"]


def build_python(folder):
    write_recorder("python", folder)
    return [sys.executable, "-S", shutil.copy(HERE / "player.py", folder)]


def build_c(compiler, language, folder):
    write_recorder("c", folder)
    options = [*language, *WARNINGS, *SANITIZERS, "-I", folder, "-o", folder / "player"]
    subprocess.run([require(compiler), *options, HERE / "player.c"], check=True)
    return [folder / "player"]


def build_godot(version, folder):
    files = {"Player.gd": (HERE / "player.gd").read_text()}
    return [*make_godot_project(version, folder, files, ["Player"]), "--script-file"]


PLAYERS = {
    "python": build_python,
    "c99": partial(build_c, "gcc", ["-std=c99"]),
    "c++": partial(build_c, "g++", ["-std=c++11", "-x", "c++"]),
    "godot3": partial(build_godot, 3),
    "godot4": partial(build_godot, 4),
}
WITH_CPU_TIME = {"python", "c99", "c++"} if sys.platform != "win32" else set()
