"""Everything that a report shows of one platform, worked out."""

import msgspec

from framecost.assets.prices import Price, list_prices
from framecost.budgets.scene import Platform, SceneBudget
from framecost.budgets.sheet import weakness
from framecost.config.scheduling import Scheduling
from framecost.errors import FramecostError
from framecost.experiments.next_visits import NextVisits, plan_next_visits
from framecost.model.curves import Curve, partial_residuals

# The curves of one platform, and of all together: they add most to the size of the page.
_MOST_KINDS = 40
_MOST_IN_ALL = 96
_FEWEST_KINDS = 6
_PLAN_FOR_ASSETS = (
    "A run that switches groups of assets on and off measures the rare ones too. "
    "`framecost plan MODEL -o DIR` writes its schedule."
)


class Review(msgspec.Struct, frozen=True):
    """One platform's part of a report."""

    platform: Platform
    weakest: SceneBudget
    curves: list[Curve]
    plan: NextVisits | str
    """What to record next, or why that cannot be planned."""
    prices: dict[str, Price]
    """Empty without a catalogue."""


def review_platform(
    platform: Platform, sheet: list[SceneBudget], kinds: list[str], scheduling: Scheduling
) -> Review:
    """From the whole sheet, and all kinds with the most important first."""
    model = platform.model
    cells = [cell for cell in sheet if cell.platform == platform.name]
    most = min(_MOST_KINDS, max(_FEWEST_KINDS, _MOST_IN_ALL * len(cells) // len(sheet)))
    shown = [name for name in kinds if name in model.counts and model.counts[name].spread][:most]
    plan: NextVisits | str = _PLAN_FOR_ASSETS
    try:
        if not model.assets:
            plan = plan_next_visits(model, {}, scheduling)
    except FramecostError as error:
        plan = str(error)
    curves = [partial_residuals(model, name) for name in shown if name in model.points.counts]
    return Review(platform, max(cells, key=weakness), curves, plan, list_prices(model))
