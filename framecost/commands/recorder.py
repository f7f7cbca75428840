"""`framecost recorder`."""

from pathlib import Path

from framecost.commands import options
from framecost.commands.output import print_json
from framecost.commands.parameters import Argument
from framecost.config import Settings
from framecost.errors import valid_text

OPTIONS = options.OUTPUT
_ENGINES = "godot (version 3 or 4, as the project's file says), c, unity, unreal or python."
ARGUMENTS = [Argument("engine", "ENGINE", _ENGINES)]


def run(settings: Settings, engine: str) -> None:
    """Put a recorder into your game's project folder: this one, or the one that -o names."""
    from framecost.files import write_files
    from framecost.recorders.registry import choose_recorder

    project = Path(settings.running.output or ".")
    recorder = choose_recorder(engine, project)
    written = [valid_text(str(path)) for path in write_files(project, recorder.read_files())]
    if settings.running.json:
        print_json({"files": written})
    else:
        print(*(f"Wrote {path}" for path in written), recorder.next_step, sep="\n")
