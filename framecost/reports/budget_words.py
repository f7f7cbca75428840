"""A budget in words, the same in the terminal, the page and the summary."""

import re
from collections.abc import Collection

from framecost.budgets.limits import MaxCount
from framecost.budgets.owners import Account
from framecost.budgets.scene import SceneBudget
from framecost.budgets.sheet import GIVEN, TYPICAL, Budget
from framecost.budgets.split import Part, Rate
from framecost.errors import listed
from framecost.model.records import Estimate
from framecost.names import without_prefix
from framecost.units import amount, duration, figure, unit_for

HEADLINES = {"fits": "Fits", "over": "Over budget", "unsure": "Unsure"}


def millis(ms: float | None) -> str:
    """A share of a frame: always in ms, so that a column of them adds up."""
    if ms is None:
        return "unknown"
    return f"{figure(ms) if abs(ms) >= 1 else format(round(ms, 2) + 0.0, '.2f')} ms"


def span(estimate: Estimate) -> str:
    """The 95% interval, in the unit of the estimate itself."""
    if estimate.ms is None or estimate.low is None or estimate.high is None:
        return ""
    unit, size = unit_for(estimate.ms)
    for digits in (3, 4, 5):
        low, high = figure(estimate.low / size, digits), figure(estimate.high / size, digits)
        if low != high:
            break
    return f"{low} to {high} {unit}"


def cost_of_one(cost: Estimate) -> str:
    """A cost, or only its upper bound if the interval holds zero."""
    may_be_zero = (cost.low or 0) < 0 < (cost.high or 0)
    return f"under {duration(cost.high)}" if may_be_zero else duration(cost.ms)


def short_names(kinds: Collection[str]) -> dict[str, str]:
    """Each kind without its category, as `Enemy` for `Counts/Enemy`, where that is unambiguous."""
    bare = [without_prefix(kind) if re.fullmatch(r"\w+/\w+", kind) else kind for kind in kinds]
    return {kind: own for kind, own in zip(kinds, bare, strict=True) if bare.count(own) == 1}


def signed(ms: float | None) -> str:
    """A signed difference."""
    return "" if ms is None else f"{round(ms, 2) + 0.0:+,.2f} ms"


def change(since: Estimate) -> str:
    """A difference between two models, which says so if it may be none."""
    doubtful = since.ms is not None and (since.low or 0) <= 0 <= (since.high or 0)
    return signed(since.ms) + " (within noise)" * doubtful


def frame_of(cell: SceneBudget) -> Estimate:
    """The time that was judged."""
    return Estimate(cell.ms, cell.low, cell.high)


def measure(cell: SceneBudget) -> str:
    """Which frame was judged."""
    if cell.percentile is None:
        return "the mean frame"
    number = f"{cell.percentile:g}"
    ending = {"1": "st", "2": "nd", "3": "rd"}.get(number[-1], "th")
    return f"the {number}{ending} percentile"


def frame_rate(cell: SceneBudget) -> str:
    """The target in frames a second."""
    return f"{figure(1000 / cell.target.frame_ms).removesuffix('.0')} fps"


def target(cell: SceneBudget) -> str:
    """The budget's origin, as in `60 fps less a reserve of 1.5 ms`."""
    kept_ms = cell.target.reserve_ms
    return frame_rate(cell) + f" less a reserve of {millis(kept_ms)}" * bool(kept_ms)


def subject(cell: SceneBudget) -> str:
    """The scene and its platform."""
    scene = {TYPICAL: "the typical scene", GIVEN: "this scene"}.get(cell.scene, cell.scene)
    return scene + f" on {cell.platform}" * bool(cell.platform)


def sentence(cell: SceneBudget) -> str:
    """What follows the verdict's word."""
    allowed = f"the {duration(cell.budget_ms)} budget"
    if cell.headroom_ms is None:
        if cell.frame_verdict == "over":
            return f"{subject(cell)} takes more than {allowed} on {cell.bottleneck} alone."
        return f"the captures cannot tell what {subject(cell)} takes."
    takes = f"{subject(cell)} takes {duration(cell.ms)}"
    margin = duration(abs(cell.headroom_ms))
    if cell.frame_verdict == "over":
        return f"{takes}, {margin} more than {allowed}."
    if cell.frame_verdict == "unsure":
        if cell.high is None or cell.high <= cell.budget_ms:
            return f"{takes} by the fit, but the captures cannot vouch for that."
        return f"{takes}, too close to {allowed} to call."
    if owners := list(dict.fromkeys(a.owner for a in cell.owners if a.verdict == cell.verdict)):
        verb = {"over": "is" if len(owners) == 1 else "are", "unsure": "may be"}.get(cell.verdict)
        if verb:
            return f"{takes}, within {allowed}, but {listed(owners, 3)} {verb} over allowance."
    return f"{takes}, {margin} under {allowed}."


def basis(cell: SceneBudget) -> str:
    """How the verdict was reached."""
    judged = "Judged on the mean frame"
    if cell.percentile is not None:
        judged = f"Judged at {measure(cell)} of gameplay frames, spawns and hitches included,"
    text = f"{judged} against {target(cell)}."
    if cell.ms is None:
        text = f"The target is {target(cell)}."
    if interval := span(frame_of(cell)):
        text += f" 95% interval {interval}."
    if cell.change.ms is not None:
        text += f" Since the earlier model: {change(cell.change)}."
    return text + " Extrapolated." * cell.extrapolated


def assumption(cell: SceneBudget) -> str:
    """That the target is not the user's, if it is not."""
    if cell.target.assumed is None:
        return ""
    return f"No target was given, so {frame_rate(cell)} is assumed: {cell.target.assumed}."


def rig(cell: SceneBudget) -> str:
    """The hardware and the build configuration."""
    if not (cell.hardware or cell.config):
        return "Hardware and build configuration not recorded"
    config = f"{cell.config} build" if cell.config else "build configuration not recorded"
    return f"{cell.hardware or 'Hardware not recorded'}; {config}"


def rigs(budget: Budget) -> list[str]:
    """Each platform's hardware and build configuration, if there are several."""
    each = {cell.platform: rig(cell) for cell in budget.sheet}
    lines = [text if text.startswith(name) else f"{name}: {text}" for name, text in each.items()]
    return lines if len(lines) > 1 else []


def tally(budget: Budget) -> str:
    """How the rest of the sheet did."""
    if len(budget.sheet) == 1:
        return ""
    verdicts = [cell.verdict for cell in budget.sheet]
    names = {"fits": "within budget", "unsure": "unsure", "over": "over"}
    counts = [f"{verdicts.count(v)} {name}" for v, name in names.items() if v in verdicts]
    return f"This is the weakest of {len(verdicts)} verdicts: {listed(counts)}."


def most(limit: MaxCount) -> tuple[str, str]:
    """The most of a kind that fit; and the range of that, or the reason."""
    if limit.count is None:
        return "unknown", limit.note or ""
    if limit.note:
        return "none", limit.note
    low = "unknown" if limit.low is None else amount(limit.low)
    high = "unknown" if limit.high is None else amount(limit.high)
    return amount(limit.count), f"{low} to {high}"


def rate(exchange: Rate) -> tuple[str, str]:
    """An exchange rate, and its range."""
    return figure(exchange.count, 2), f"{figure(exchange.low, 2)} to {figure(exchange.high, 2)}"


def trade(exchange: Rate) -> str:
    """An exchange rate as a sentence."""
    count, within = rate(exchange)
    return f"{exchange.kind}: one costs as much as {count} {exchange.other} ({within})."


def spending(account: Account) -> str:
    """An owner's spend against the allowance."""
    return f"{millis(account.spend.ms)} of {millis(account.allowance_ms)}"


def kind_rows(cell: SceneBudget) -> dict[str, Part]:
    """The bottleneck's parts, the largest first, and then each kind that has none of its own."""
    parts = cell.threads[cell.bottleneck].parts
    unknown = {name: Part([name], Estimate(), Estimate()) for name in cell.max_counts}
    return parts | {name: part for name, part in unknown.items() if name not in parts}


def rest_of_frame(cell: SceneBudget) -> dict[str, float]:
    """What the judged frame holds beside the bottleneck's kinds."""
    if cell.ms is None or cell.steady_ms is None:
        return {}
    kinds_ms = sum(part.spend.ms or 0 for part in cell.threads[cell.bottleneck].parts.values())
    rest = {"overhead": cell.steady_ms - kinds_ms}
    return rest if cell.percentile is None else rest | {"slow frames": cell.ms - cell.steady_ms}
