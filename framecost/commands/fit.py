"""`framecost fit`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from framecost.commands import options
from framecost.commands.output import Exit, print_json


def _option(name: str, metavar: str | None, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel="Steering the fit")


def run(
    context: typer.Context,
    captures: options.Captures,
    output: options.Output = None,
    json: options.Json = None,
    config: options.ConfigFile = None,
    label: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Store this, as in build=1042.")
    ] = None,
    time: options.Time = None,
    count: options.Count = None,
    unit: options.Unit = None,
    decimal: options.Decimal = None,
    weight: options.Weight = None,
    from_path: options.FromPath = None,
    counts_from: options.CountsFrom = None,
    where: options.Where = None,
    by: options.By = None,
    between: options.Between = None,
    method: Annotated[
        str | None, _option("--method", "auto|ols", "ols is the textbook fit of every row.")
    ] = None,
    shape: Annotated[
        list[str] | None,
        _option("--shape", "NAME=LAW", "linear, quadratic, polyN, nlogn, knee, blowup or exp."),
    ] = None,
    pin: Annotated[
        list[str] | None, _option("--pin", "NAME=MS", "A known cost, or overhead=0.")
    ] = None,
    equal: Annotated[
        list[str] | None, _option("--equal", "A,B", "Kinds that cost the same.")
    ] = None,
    non_negative: Annotated[
        bool | None, _option("--non-negative", None, "No cost below zero.")
    ] = None,
    min_norm: Annotated[
        bool | None, _option("--min-norm", None, "Split inseparable costs by least norm.")
    ] = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    skip_bad: options.SkipBad = None,
) -> None:
    """Fit what each kind costs. With -o, also write the model, plots and a report."""
    from framecost.api.fitting import fit_with

    context.params["equal"] = [group.split(",") for group in equal or []]
    settings = options.settings_of(context, "captures")
    with _progress() as progress:
        result = fit_with(captures, settings, progress)
    models = result if isinstance(result, dict) else {"": result}
    if settings.running.json:
        print_json({"by": settings.reading.by, "models": result} if settings.reading.by else result)
    else:
        from framecost.reports.summary import print_models

        print_models(models, settings.reading.by, settings.running.output)
    if not any(model.measured_anything for model in models.values()):
        raise typer.Exit(Exit.CANNOT_TELL)


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None] | None]:
    """A bar on a terminal, which vanishes when the work is done."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Reading", total=None)

        def advance(done: int, total: int) -> None:
            stage = "Reading" if done < total else "Fitting"
            bar.update(task, description=stage, completed=done, total=total * 1.25)

        yield advance
