"""What follows from the verdicts: how many fit, what trades for what, and what to cut."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from msgspec.structs import asdict, replace

from framecost.budgets.cuts import find_cuts
from framecost.budgets.limits import MaxCount, least_count, limit_by_spend, max_counts
from framecost.budgets.percentiles import has_frames_for, judged_frame
from framecost.budgets.scene import Platform, SceneBudget, find_hidden_work
from framecost.budgets.sheet import weakness
from framecost.budgets.split import exchange_rates, find_switches
from framecost.config.budgeting import Budgeting
from framecost.model.effects import Estimate

if TYPE_CHECKING:
    import pandas as pd


class Budget(SceneBudget, frozen=True, kw_only=True):
    """The scene and platform that decide. Its `max_counts` and `cuts` hold on the others too."""

    allowed_counts: dict[str, MaxCount]
    """As `max_counts`, but within the allowances of each kind's owners as well."""
    sheet: list[SceneBudget]
    """Each scene on each platform."""

    def to_frame(self) -> "pd.DataFrame":
        """The sheet, indexed by scene and platform."""
        import pandas as pd

        columns = ["scene", "platform", "verdict", "budget_ms", "ms", "low", "high"]
        columns += ["headroom_ms", "bottleneck", "extrapolated"]
        rows = [[getattr(cell, column) for column in columns] for cell in self.sheet]
        return pd.DataFrame(rows, columns=columns).set_index(["scene", "platform"])

    def __repr__(self) -> str:
        return f"<Budget: {self.verdict}, {self.scene} takes {self.ms} of {self.budget_ms} ms>"


def advise(
    platforms: Mapping[str, Platform], sheet: list[SceneBudget], options: Budgeting
) -> list[SceneBudget]:
    """The sheet, with the advice for each scene on each platform."""
    return [_advise_on(platforms[cell.platform], cell, options) for cell in sheet]


def _advise_on(platform: Platform, cell: SceneBudget, options: Budgeting) -> SceneBudget:
    model, counts, support = platform.model, cell.counts, platform.support
    at = options.judged_at if model.frame.tail else None
    if cell.missing or find_hidden_work(platform) or not has_frames_for(model, cell.percentile):
        most = dict.fromkeys([*counts, *cell.missing], MaxCount(note="the captures cannot tell"))
    elif not support.misfits and _contradicts(judged_frame(model, counts, at).first(), cell):
        most = dict.fromkeys(counts, MaxCount(note="the fit and the recording disagree"))
    else:
        parts = [part for split in cell.threads.values() for part in split.parts.values()]
        parts.sort(key=lambda part: -(part.spend.ms or 0))
        largest = list(dict.fromkeys(kind for part in parts for kind in part.kinds))
        most = max_counts(
            model, support, counts, cell.budget_ms, at, cell.given, cell.memory, largest
        )
    cuts = None if cell.verdict == "fits" else find_cuts([(platform, cell)], options)
    if support.misfits:
        return replace(cell, max_counts=most, cuts=cuts)
    return replace(
        cell,
        max_counts=most,
        cuts=cuts,
        exchange_rates=exchange_rates(model, cell.bottleneck, cell.threads, counts),
        switches=find_switches(model, cell.bottleneck, cell.threads, counts, cell.given),
    )


def _contradicts(predicted: Estimate, cell: SceneBudget) -> bool:
    """Whether the fit puts the scene on one side of the budget, and the recording on the other."""
    if predicted.ms is None or cell.steady_ms is None:
        return False
    ms = cell.ms or min(max(predicted.ms, cell.low or 0), cell.high or predicted.ms)
    return (predicted.ms > cell.budget_ms) != (ms > cell.budget_ms)


def _apply_allowances(platform: Platform, cell: SceneBudget) -> dict[str, MaxCount]:
    most = cell.max_counts
    for allowance, account in zip(platform.allowances, cell.owners, strict=True):
        if allowance.portion:
            spend = allowance.portion, account.allowance_ms, account.owner
            most = limit_by_spend(platform.model, cell.counts, cell.given, most, *spend)
    return most


def decide(
    platforms: Mapping[str, Platform], sheet: list[SceneBudget], options: Budgeting
) -> Budget:
    """The advised sheet under its weakest verdict."""
    weakest = max(sheet, key=weakness)
    others = [cell for cell in sheet if cell.scene == weakest.scene and cell is not weakest]
    judged = [(platforms[cell.platform], cell) for cell in (weakest, *others)]

    def hold_everywhere(each: list[dict[str, MaxCount]]) -> dict[str, MaxCount]:
        uncounted = MaxCount(note="not counted on every platform")
        return {name: least_count([own.get(name, uncounted) for own in each]) for name in each[0]}

    def describe(cell: SceneBudget) -> object:
        return cell.counts.keys(), {k: (cell.counts.get(k), cell.sums.get(k)) for k in cell.given}

    alike = [pair for pair in judged if describe(pair[1]) == describe(weakest)]
    everywhere = replace(
        weakest,
        max_counts=hold_everywhere([cell.max_counts for _, cell in judged]),
        cuts=find_cuts(alike, options) if weakest.cuts and alike[1:] else weakest.cuts,
    )
    allowed = hold_everywhere([_apply_allowances(*pair) for pair in judged])
    return Budget(**asdict(everywhere), allowed_counts=allowed, sheet=sheet)
