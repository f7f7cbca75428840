"""`framecost fit`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from framecost.commands import options
from framecost.commands.output import Exit, print_json
from framecost.config import Settings

OPTIONS = options.OUTPUT | options.RUNNING | options.READING | options.BY | options.FITTING
ARGUMENTS = [options.CAPTURES]


def run(settings: Settings, captures: list[str]) -> Exit:
    """Fit what each kind costs. With -o, also write the model, plots and a report."""
    from framecost.api.fitting import fit_captures

    with _progress_bar() as progress:
        result = fit_captures(captures, settings, progress)
    models = result if isinstance(result, dict) else {"": result}
    if settings.running.json:
        print_json({"by": settings.reading.by, "models": result} if settings.reading.by else result)
    else:
        from framecost.reports.summary import print_models

        print_models(models, settings.reading.by, settings.running.output)
    measured = any(model.measured_anything for model in models.values())
    return Exit.DONE if measured else Exit.CANNOT_TELL


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None] | None]:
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
