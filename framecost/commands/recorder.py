"""`framecost recorder`."""

from typing import Annotated

import typer

from framecost.commands import options
from framecost.commands.output import print_json
from framecost.config import Settings
from framecost.errors import valid_text

OPTIONS = options.OUTPUT
_NEXT_STEP = {
    "godot": "Enable it under Project Settings > Plugins, then call FrameCost.start(...).",
    "python": "Import Recorder from it, and call recorder.frame(counts) once a frame.",
}


def run(
    settings: Settings,
    engine: Annotated[
        str, typer.Argument(metavar="ENGINE", help="godot (version 3), or python for any engine.")
    ],
) -> None:
    """Put a recorder into your game's project folder: this one, or the one that -o names."""
    from framecost.api.experiments import write_recorder

    paths = write_recorder(engine, settings.running.output or ".")
    written = [valid_text(str(path)) for path in paths]
    if settings.running.json:
        print_json({"files": written})
    else:
        print(*(f"Wrote {path}" for path in written), _NEXT_STEP[engine.casefold()], sep="\n")
