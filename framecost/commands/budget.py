"""`framecost budget`."""

from framecost.commands import options
from framecost.commands.output import Exit, print_json
from framecost.config import Settings

OPTIONS = options.TARGET | options.SCENE | options.EARLIER
_EXITS = {"fits": Exit.DONE, "over": Exit.FAILED, "unsure": Exit.CANNOT_TELL}
ARGUMENTS = [options.MODELS_AND_COUNTS]


def run(settings: Settings, arguments: list[str]) -> Exit:
    """Say whether a scene fits, and how many can. Exits 0 if so, 1 if over, 3 if unsure."""
    from framecost.api.budgets import budget

    rest, settings = options.take_scene_file(arguments[1:], settings)
    result = budget(*options.split_models_and_counts([arguments[0], *rest]), settings)
    if settings.running.json:
        print_json(result)
    else:
        from framecost.reports.budget_terminal import print_budget

        print_budget(result)
    return _EXITS[result.verdict]
