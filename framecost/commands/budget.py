"""`framecost budget`."""

import os
from typing import Annotated, Any

import typer

from framecost.commands import options
from framecost.commands.output import Exit, print_json
from framecost.errors import FramecostError


def _option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel="The budget")


ModelsAndCounts = Annotated[
    list[str],
    typer.Argument(
        metavar="MODEL... [NAME=COUNT...]",
        help="A model for each platform, then the scene. Kinds left out follow the given ones.",
    ),
]
Fps = Annotated[float | None, _option("--fps", "N", "The target frame rate.")]
Ms = Annotated[float | None, _option("--ms", "N", "The target frame time.")]
Reserve = Annotated[str | None, _option("--reserve", "MS|N%", "Keep this much of it back.")]
Percentile = Annotated[
    str | None, _option("--percentile", "P", "The share of frames that must fit (95), or mean.")
]
SceneName = Annotated[
    str | None, typer.Option("--scene", metavar="NAME", help="One of the config's scenes.")
]
Earlier = Annotated[
    list[str] | None, _option("--earlier", "MODEL", "Show the change since this model.")
]

_EXITS = {"fits": Exit.DONE, "over": Exit.FAILED, "unsure": Exit.CANNOT_TELL}


def models_and_counts(arguments: list[str]) -> tuple[list[str], dict[str, str]]:
    """The arguments that are paths, and those that are counts. A path may hold `=` too."""
    counts = [each for each in arguments[1:] if "=" in each and not os.path.exists(each)]  # noqa: PTH110
    paths = [each for each in arguments if each not in counts]
    for word in paths[1:]:
        if word.replace(" ", "").isalnum() and not os.path.exists(word):  # noqa: PTH110
            raise FramecostError(
                f"'{word}' is not a model file. A count is written NAME=COUNT, as in actors=200, "
                "and a config's scene as --scene NAME."
            )
    return paths, options.pairs(counts)


def run(
    context: typer.Context,
    arguments: ModelsAndCounts,
    fps: Fps = None,
    ms: Ms = None,
    reserve: Reserve = None,
    percentile: Percentile = None,
    scene: SceneName = None,
    earlier: Earlier = None,
    json: options.Json = None,
    config: options.ConfigFile = None,
) -> None:
    """Say whether a scene fits, and how many can. Exits 0 if so, 1 if over, 3 if unsure."""
    from framecost.api.budgets import budget

    settings = options.settings_of(context, "arguments", "fps", "ms")
    result = budget(*models_and_counts(arguments), settings, fps=fps, ms=ms)
    if settings.running.json:
        print_json(result)
    else:
        from framecost.reports.budget_terminal import print_budget

        print_budget(result)
    raise typer.Exit(_EXITS[result.verdict])
