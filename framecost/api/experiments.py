"""Planning an experiment, and writing out the recorders that run it."""

from importlib.resources import files
from os import PathLike
from pathlib import Path

from framecost.errors import FramecostError, at, nearest
from framecost.files import write_files

# For each engine: where a file goes in the game's project, and where it is in the package.
_RECORDERS = {
    "godot": {
        f"addons/framecost/{name}": f"godot/{name}"
        for name in ("recorder.gd", "plugin.gd", "plugin.cfg")
    },
    "python": {"framecost_recorder.py": "python.py"},
}


def write_recorder(engine: str, output: str | PathLike[str] = ".") -> list[Path]:
    """Put the recorder for `godot` or `python` into a project's folder, and return its files."""
    package = files("framecost.recorders")
    contents = {
        name: package.joinpath(source).read_bytes() for name, source in _RECORDERS[engine].items()
    }
    return write_files(Path(output), contents)
