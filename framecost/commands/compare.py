"""`framecost compare`."""

from typing import Annotated, Any

import typer

from framecost.commands import options
from framecost.commands.budget import Fps, Ms, Percentile, Reserve
from framecost.commands.output import Exit, print_json
from framecost.errors import FramecostError


def _percent(name: str, text: str) -> Any:
    return typer.Option(name, metavar="N", help=text, rich_help_panel="The gate")


MinPercent = Annotated[
    float | None, _percent("--min-percent", "The least rise that counts, in % of the frame (2).")
]
_EXITS = {"pass": Exit.DONE, "regressed": Exit.FAILED, "unsure": Exit.CANNOT_TELL}


def run(
    context: typer.Context,
    runs: Annotated[
        list[str],
        typer.Argument(
            metavar="[BASE] NEW",
            help="Each a model, a capture, or a folder or quoted glob of either.",
        ),
    ],
    history: Annotated[
        str | None, typer.Option(metavar="DIR", help="Take the base from this folder of models.")
    ] = None,
    output: options.Output = None,
    json: options.Json = None,
    config: options.ConfigFile = None,
    label: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="What the new run is, as in test=arena."),
    ] = None,
    min_percent: MinPercent = None,
    detect_percent: Annotated[
        float | None,
        _percent("--detect-percent", "A pass rules out a frame this much slower (10)."),
    ] = None,
    noise_percent: Annotated[
        float | None, _percent("--noise-percent", "How far calm runs of one build differ (2.2).")
    ] = None,
    fps: Fps = None,
    ms: Ms = None,
    reserve: Reserve = None,
    percentile: Percentile = None,
    time: options.Time = None,
    count: options.Count = None,
    unit: options.Unit = None,
    decimal: options.Decimal = None,
    from_path: options.FromPath = None,
    where: options.Where = None,
    between: options.Between = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    skip_bad: options.SkipBad = None,
) -> None:
    """Say whether a build got slower. Exits 0 for a pass, 1 if it regressed, 3 if unsure."""
    from framecost.api.gate import compare

    if len(runs) > 2:
        raise FramecostError(
            f"compare takes BASE and NEW, and got {len(runs)} paths. For several runs a side, "
            'name their folder, or quote the glob: "base/*.csv".'
        )
    settings = options.settings_of(context, "runs", "history", "fps", "ms")
    base = runs[0] if len(runs) == 2 else None
    result = compare(base, runs[-1], settings, history=history, fps=fps, ms=ms)
    if settings.running.json:
        print_json(result)
    else:
        from framecost.reports.gate.terminal import print_comparison

        print_comparison(result, settings.running.output)
    raise typer.Exit(_EXITS[result.verdict])
