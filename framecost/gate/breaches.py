"""Whether a run breaks a budget that its base kept, whatever the cause."""

from collections.abc import Iterator

from framecost import names
from framecost.budgets.scene import SceneBudget
from framecost.budgets.sheet import (
    RECORDED,
    TYPICAL,
    check_names,
    judge_sheet,
    make_platforms,
    select_scenes,
)
from framecost.config.budgeting import Budgeting
from framecost.findings import Finding
from framecost.gate.reference import Side
from framecost.gate.results import Measure, Status
from framecost.model.cost_model import CostModel
from framecost.units import duration

_RUNS_JUDGED = 3


def check_budgets(base: Side, new: Side, options: Budgeting) -> Iterator[Measure | Finding]:
    """Each run as it was played, the config's scenes, and each owner's allowance."""
    platform = new[-1].labels.get("platform", "")
    named = names.same(platform, options.platform_fps)
    if not (options.fps or options.ms or named):
        if options.platform_fps:
            message = f"The config has no target for '{platform}', so no budget was checked."
            yield Finding("no-budget", message)
        return
    scenes = {TYPICAL: {}, **select_scenes(options, {}, [*base, *new], platform)}
    scenes.pop(RECORDED, None)
    # The config's other platforms are not among these runs.
    check_names(
        {"": base[-1], platform or "new": new[-1]}, {platform: scenes}, options, every=False
    )

    def sheet(model: CostModel) -> list[SceneBudget]:
        platforms = make_platforms({platform: model}, {}, options, assume=False)
        return judge_sheet(platforms, {platform: scenes}, options)

    sides = [zip(*map(sheet, side[-_RUNS_JUDGED:]), strict=True) for side in (base, new)]
    for cells in zip(*sides, strict=True):
        before, after = (sorted(runs, key=lambda c: c.ms or 0)[len(runs) // 2] for runs in cells)
        status = _status(before, after)
        name = "budget" if after.scene == TYPICAL else f"budget of {after.scene}"
        yield Measure(name, status, before.ms, after.ms, limit=after.budget_ms)
        if status != "rose" and (after.ms or 0) > after.budget_ms:
            message = (
                f"The {after.scene} takes {duration(after.ms)} of {duration(after.budget_ms)}, "
                f"but the base ({duration(before.ms)}) was over the budget, or near it, already."
            )
            yield Finding("over-budget", message)
        within = {use.column: use for use in before.memory if use.verdict == "fits"}
        for use in after.memory:
            if use.verdict == "over" and use.column in within:
                peaks = within[use.column].peak.value, use.peak.value
                title = f"limit of {use.column} in {after.scene}"
                yield Measure(title, "rose", *peaks, use.unit, limit=use.limit)
        kept = {(a.owner, a.thread): a for a in before.owners if a.verdict == "fits"}
        for account in after.owners:
            if account.verdict == "over" and (was := kept.get((account.owner, account.thread))):
                title = f"allowance of {account.owner} in {after.scene}"
                spent = was.spend.ms, account.spend.ms
                yield Measure(title, "rose", *spent, "ms", account.thread, account.allowance_ms)


def _status(before: SceneBudget, after: SceneBudget) -> Status:
    """One side must be clear of the line, so that runs that hover about it do not fail."""
    if before.ms is None or after.ms is None:
        return "rose" if before.frame_verdict == "fits" and after.verdict == "over" else "unknown"
    if before.frame_verdict == "fits":
        return "rose" if after.ms > after.budget_ms else "same"
    crossed = before.frame_verdict == "unsure" and after.frame_verdict == "over"
    return "rose" if crossed and after.ms > (before.high or before.ms) else "same"
