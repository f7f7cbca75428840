"""`framecost recorder`."""

from typing import Annotated

import typer

from framecost.commands.options import ConfigFile, Json, Output, settings_of
from framecost.commands.output import print_json

_NEXT = {
    "godot": "Enable it under Project Settings > Plugins, then call FrameCost.start(...).",
    "python": "Import Recorder from it, and call recorder.frame(counts) once a frame.",
}


def run(
    context: typer.Context,
    engine: Annotated[
        str, typer.Argument(metavar="ENGINE", help="godot (version 3), or python for any engine.")
    ],
    output: Output = None,
    json: Json = None,
    config: ConfigFile = None,
) -> None:
    """Put a recorder into your game's project folder: this one, or the one that -o names."""
    from framecost.api.experiments import write_recorder

    running = settings_of(context, "engine").running
    written = write_recorder(engine, running.output or ".")
    if running.json:
        print_json({"files": [str(path) for path in written]})
    else:
        print(*(f"Wrote {path}" for path in written), _NEXT[engine.casefold()], sep="\n")
