"""A budget in words, the same in the terminal, the page and the summary."""

from collections.abc import Callable, Iterator

from framecost.budgets.advice import Budget
from framecost.budgets.scene import SceneBudget
from framecost.budgets.sheet import GIVEN
from framecost.budgets.split import Rate
from framecost.errors import listed
from framecost.model.effects import Estimate
from framecost.names import OVERHEAD
from framecost.reports.formatting import MS, interval, milliseconds
from framecost.reports.memory import peak_of
from framecost.units import amount, duration, figure

HEADLINES = {"fits": "Fits", "over": "Over budget", "unsure": "Unsure"}
_SUBJECTS = {"recorded frames": "the recorded play", "slowest row": "the table's slowest row"}
_MOST_SWITCHES = 3
_ROUGH = 1.1
"""Times that differ by this factor are not called close."""


def signed(ms: float | None) -> str:
    """A difference with its sign, or nothing if it is unknown."""
    return "" if ms is None else f"{ms:+z,.2f} ms"


def change(since: Estimate) -> str:
    """The change since an earlier model, marked if its interval holds zero."""
    may_be_zero = since.ms is not None and (since.low or 0) <= 0 <= (since.high or 0)
    return signed(since.ms) + " (within noise)" * may_be_zero


def frame_of(cell: SceneBudget) -> Estimate:
    """The frame time that was judged, with its interval."""
    return Estimate(cell.ms, cell.low, cell.high)


def bound(cell: SceneBudget) -> str:
    """The most that the frame took, where only that is known."""
    return f"at most {duration(cell.high)}" if cell.ms is None and cell.high else ""


def statistic(cell: SceneBudget) -> str:
    """Which frame time was judged, as in `the 95th percentile`."""
    if cell.percentile is None:
        return "the mean frame"
    number = f"{cell.percentile:g}"
    ending = {"1": "st", "2": "nd", "3": "rd"}.get(number[-1], "th")
    return f"the {number}{ending} percentile"


def step_from_steady(cell: SceneBudget) -> str:
    """What lies between the scene's mean steady frame and the time that was judged."""
    if cell.judged == "slowest row":
        return "from the fit to the measured row"
    if cell.percentile is None:
        return "from the steady frame to the recorded mean"
    return f"from the mean frame to {statistic(cell)}"


def frame_rate(cell: SceneBudget) -> str:
    """The target in frames a second."""
    return f"{figure(1000 / cell.target.frame_ms).removesuffix('.0')} fps"


def target(cell: SceneBudget) -> str:
    """The target, as in `60 fps less a reserve of 1.5 ms`."""
    kept_ms = cell.target.reserve_ms
    return frame_rate(cell) + f" less a reserve of {milliseconds(kept_ms)}" * bool(kept_ms)


def outcome(cell: SceneBudget) -> str:
    """What follows the headline: the scene's time, and any owners or memory that do not fit."""
    frame = _frame_outcome(cell)
    owners = list(dict.fromkeys(a.owner for a in cell.owners if a.verdict == cell.verdict))
    if owners and cell.verdict != cell.frame_verdict:
        verb = "may be" if cell.verdict == "unsure" else "is" if len(owners) == 1 else "are"
        joining = "but" if cell.frame_verdict == "fits" else "and"
        frame = f"{frame[:-1]}, {joining} {listed(owners, 3)} {verb} over allowance."
    memory = [
        f"{use.column} {'is' if use.verdict == 'over' else 'may be'} over its limit at its peak, "
        f"{peak_of(use)}"
        for use in cell.memory
        if use.verdict not in (None, "fits")
    ]
    if cell.frame_verdict == cell.verdict:
        return " ".join([frame, *(f"And {text}." for text in memory)])
    return "; ".join([*memory, frame])


def name_scene(cell: SceneBudget) -> str:
    """The scene as the subject of a sentence."""
    return _SUBJECTS.get(cell.judged) or {GIVEN: "this scene"}.get(cell.scene, cell.scene)


def _frame_outcome(cell: SceneBudget) -> str:
    subject = name_scene(cell) + f" on {cell.platform}" * bool(cell.platform)
    allowed = f"the {duration(cell.budget_ms)} budget"
    predicted = cell.judged == "predicted scene"
    verb = "takes" if predicted else "took"
    at = f" at {statistic(cell)}" if cell.percentile else " on average"
    at *= cell.judged == "recorded frames"
    if cell.headroom_ms is None:
        if cell.frame_verdict == "over":
            alone = f" on {cell.bottleneck} alone" * predicted
            return f"{subject} {verb} more than {allowed}{at}{alone}."
        if cell.frame_verdict == "unsure":
            return f"the captures cannot tell what {subject} {verb}{at}."
    rough = not predicted and (cell.high or 0) > _ROUGH * (cell.low or 0)
    takes = f"{subject} {verb} {'about ' * rough}{duration(cell.ms)}{at}"
    if cell.ms is None:
        takes = f"{subject} {verb} {bound(cell)}{at}"
    margin = duration(abs(cell.headroom_ms or 0))
    if cell.frame_verdict == "over":
        return f"{takes}, {margin} more than {allowed}."
    if cell.frame_verdict == "unsure":
        if cell.high is None or cell.high <= cell.budget_ms:
            source = "fit" if predicted else "log"
            return f"{takes} by the {source}, but the captures cannot vouch for that."
        if _ROUGH * (cell.ms or 0) < cell.budget_ms:
            return f"{takes}, but its interval reaches {duration(cell.high)}, past {allowed}."
        if (cell.ms or 0) > _ROUGH * cell.budget_ms and cell.low is not None:
            return f"{takes}, but its interval starts at {duration(cell.low)}, within {allowed}."
        return f"{takes}, too close to {allowed} to call."
    within = cell.ms is None or cell.verdict != "fits"
    return f"{takes}, {'within' if within else f'{margin} under'} {allowed}."


def basis(cell: SceneBudget) -> str:
    """How the verdict was reached."""
    judged = "Judged on the mean frame"
    if cell.percentile is not None:
        judged = f"Judged at {statistic(cell)} of gameplay frames, spawns and hitches included,"
    if cell.judged == "recorded frames":
        judged = (
            "No scene was given, so all gameplay frames are judged as they were recorded, with "
            "their heavy scenes, spawns and hitches,"
        )
    elif cell.judged == "slowest row":
        judged = "No scene was given, so the mean frame of the heaviest measured mix is judged"
    text = f"{judged} against {target(cell)}."
    if cell.ms is None and cell.judged == "predicted scene":
        text = f"The target is {target(cell)}."
    if cell.ms is not None and cell.low != cell.high and (ends := interval(frame_of(cell))):
        text += f" 95% interval {ends}."
    elif cell.ms is None and cell.high is not None and cell.judged != "predicted scene":
        more = f"more than {duration(cell.low)} and " * bool(cell.low)
        text += f" The cap hides the work, which was {more}at most {duration(cell.high)}."
    if cell.change.ms is not None:
        text += f" Since the earlier model: {change(cell.change)}."
    return text + " Extrapolated." * cell.extrapolated


def counts_note(cell: SceneBudget) -> str:
    """Where the counts of the recorded play come from."""
    if cell.judged == "predicted scene" or not cell.counts:
        return ""
    if cell.judged == "slowest row":
        return "The counts stand for that row, and their times come from the fit."
    if cell.percentile is None or cell.ms is None:
        return "The counts are the means of the capture."
    return f"The counts are those of a scene that stands for {statistic(cell)} of the play."


def assumption(cell: SceneBudget) -> str:
    """Which target was assumed and why, if the user gave none."""
    if cell.target.assumed is None:
        return ""
    return f"No target was given, so {frame_rate(cell)} is assumed: {cell.target.assumed}."


def hardware(cell: SceneBudget) -> str:
    """The hardware and the build configuration."""
    if not (cell.hardware or cell.config):
        return "Hardware and build configuration not recorded"
    config = f"{cell.config} build" if cell.config else "build configuration not recorded"
    return f"{cell.hardware or 'Hardware not recorded'}; {config}"


def hardware_by_platform(budget: Budget) -> list[str]:
    """Each platform's hardware and build configuration, if there are several."""
    each = {cell.platform: hardware(cell) for cell in budget.sheet}
    lines = [text if text.startswith(name) else f"{name}: {text}" for name, text in each.items()]
    return lines if len(lines) > 1 else []


def tally(budget: Budget) -> str:
    """How many of the sheet's scenes have each verdict, if there are several."""
    if len(budget.sheet) == 1:
        return ""
    verdicts = [cell.verdict for cell in budget.sheet]
    names = {"fits": "within budget", "unsure": "unsure", "over": "over"}
    counts = [f"{verdicts.count(v)} {name}" for v, name in names.items() if v in verdicts]
    return f"This is the weakest of {len(verdicts)} verdicts: {listed(counts)}."


def notes(budget: Budget) -> list[str]:
    """The lines under the headline."""
    lines = [assumption(budget), basis(budget), counts_note(budget)]
    lines += [f"{hardware(budget)}.", tally(budget)]
    return list(filter(None, lines))


def exchange_figures(rate: Rate) -> tuple[str, str]:
    """An exchange rate, and its 95% range."""
    return figure(rate.count, 2), f"{figure(rate.low, 2)} to {figure(rate.high, 2)}"


def exchange_sentence(rate: Rate, cell: SceneBudget) -> str:
    """An exchange rate as a sentence."""
    count, ends = exchange_figures(rate)
    where = f" on {rate.channel}" * (len(cell.threads) > 1)
    return f"{rate.kind}: one costs as much as {count} {rate.other}{where} ({ends})."


def spend_of(ms: float | None, allowed_ms: float) -> str:
    """A time against its budget or allowance."""
    return f"{milliseconds(ms)} of {milliseconds(allowed_ms)}"


def bottleneck(cell: SceneBudget, short: Callable[[str], str] = str) -> str:
    """Which thread decides the frame, and the counts at which another takes over."""
    if len(cell.threads) < 2 or cell.ms is None:
        return ""
    ways: dict[str, list[str]] = {}
    for each in cell.switches[:_MOST_SWITCHES]:
        side, now = (
            "above" if each.count > cell.counts[each.kind] else "below",
            cell.counts[each.kind],
        )
        way = f"{side} {amount(each.count)} {short(each.kind)} (now {amount(now)})"
        ways.setdefault(each.thread, []).append(way)
    switching = (f"It switches to {name} {', or '.join(own)}." for name, own in ways.items())
    return " ".join([f"The bottleneck is {cell.bottleneck}.", *switching, *_others_over(cell)])


def _others_over(cell: SceneBudget) -> Iterator[str]:
    """The threads that would break the budget if the bottleneck were mended."""
    for name, split in cell.threads.items():
        if name != cell.bottleneck and (split.total.ms or 0) > cell.budget_ms:
            verb = "is" if (split.total.low or 0) > cell.budget_ms else "is likely"
            yield f"{name} {verb} over too, with a mean of {duration(split.total.ms)}."


def thread_rows(cell: SceneBudget) -> list[tuple[str, str, str, str]]:
    """Each thread's name, mean time, interval and mark as the bottleneck, if there are several."""
    slowest = cell.bottleneck if cell.ms is not None else None
    return [
        (
            name,
            milliseconds(split.total.ms),
            interval(split.total, MS),
            "bottleneck" * (name == slowest),
        )
        for name, split in cell.threads.items()
        if len(cell.threads) > 1
    ]


def rest_of_frame(cell: SceneBudget) -> dict[str, float]:
    """The judged time that is not the bottleneck's kinds: the overhead, and slow frames."""
    if cell.ms is None or cell.steady_ms is None:
        return {}
    kinds_ms = sum(part.spend.ms or 0 for part in cell.threads[cell.bottleneck].parts.values())
    rest = {OVERHEAD: cell.steady_ms - kinds_ms}
    if cell.judged == "slowest row":
        return rest | {"off the fit": cell.ms - cell.steady_ms}
    # A smoothed log hides its slow frames, which must not read as there being none.
    hidden = any(finding.code == "means-only" for finding in cell.findings)
    steady = cell.percentile is None and cell.judged == "predicted scene"
    slow_ms = cell.ms - cell.steady_ms
    return rest if steady or (hidden and abs(slow_ms) < 0.005) else rest | {"slow frames": slow_ms}
