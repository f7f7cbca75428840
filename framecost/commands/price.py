"""`framecost price`."""

from os.path import exists
from pathlib import Path

from framecost.commands import options
from framecost.commands.output import Exit, print_json
from framecost.commands.parameters import Argument
from framecost.config import Settings

OPTIONS = options.LIMIT | {key: options.READING[key] for key in ("decimal", "encoding")}
_EXITS = {"over": Exit.FAILED, "unsure": Exit.CANNOT_TELL}
ARGUMENTS = [
    Argument("model", "MODEL", "A model that was fitted with --assets.", type=Path),
    Argument(
        "assets",
        "[CATALOGUE | TRAIT=VALUE... | NAME...]",
        "A table of assets, one asset's traits, or names, groups and globs of assets. By default, "
        "all that the model knows.",
        required=False,
    ),
]


def run(settings: Settings, model: Path, assets: list[str]) -> Exit:
    """Price assets, recorded or not. With limits, exits 1 if one is over, and 3 if unsure."""
    from framecost.api.assets import price

    has_traits = any("=" in each and not exists(each) for each in assets)  # noqa: PTH110
    given = options.parse_pairs(assets) if has_traits else assets[0] if len(assets) == 1 else assets
    prices = price(model, given or None, settings)
    if settings.running.json:
        print_json(prices)
    else:
        from framecost.reports.assets import print_prices

        print_prices(prices)
    if all(each.ms is None for each in prices.assets.values()):
        return Exit.CANNOT_TELL
    return _EXITS.get(prices.verdict or "", Exit.DONE)
