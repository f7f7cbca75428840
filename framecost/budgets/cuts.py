"""The cut list: counts at which a scene fits, or how much cheaper things must get instead.

Each limit that the scene breaks is met in turn, by taking an even share of the time of the kinds
that count towards it. What one limit has cut counts towards the next. A kind with no floor keeps
its last one, unless no such list fits.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost.budgets.owners import find_timer, list_outermost
from framecost.budgets.percentiles import judged_frame, to_percentile
from framecost.budgets.scene import Cuts, Platform, Saving, SceneBudget, judge_scene
from framecost.budgets.split import Split, count_mixes
from framecost.budgets.target import ROUNDING
from framecost.config.budgeting import Budgeting
from framecost.errors import listed
from framecost.model.cost_model import CostModel
from framecost.model.effects import Band
from framecost.model.portions import take_portion
from framecost.model.records import Channel, JointCost
from framecost.model.results import Counts
from framecost.model.shares import add_sums, group_parts, list_parts
from framecost.model.work import Work
from framecost.regression import Flags, Floats
from framecost.units import duration, size

_STEPS = np.linspace(0, 1, 33)
_REFINEMENTS = 3
"""Each narrows the share 32 times, so it ends finer than one in 30,000."""
_SPEEDS = np.linspace(1, 0, 1001)
_GOLDEN = (5**0.5 - 1) / 2

Judged = Sequence[tuple[Platform, SceneBudget]]


class _Limit(msgspec.Struct, frozen=True):
    """Something that a scene must keep within: a thread, the frame, an allowance or memory."""

    name: str
    measure: Callable[[Counts], Band]
    limit: float
    spends: Mapping[str, float]
    """What each kind and timer adds to the measure."""
    excess: float
    """How much of those spends would have to go. It is 0 if the limit is kept."""
    show: Callable[[float], str] = duration
    timed_ms: float = 0.0
    """What the timers among the spends take together, with none counted twice."""

    def holds(self, scenes: Counts) -> Flags:
        with np.errstate(all="ignore"):
            return self.measure(scenes).high <= self.limit * ROUNDING


class _Levers:
    """Turns the share of its time that each kind loses into counts.

    Kinds that only moved together keep their mix, and a total its parts: they share one lever.
    `kept` is the floor of the kinds that were given none.
    """

    def __init__(self, judged: Judged, kept: float) -> None:
        platform, cell = judged[0]
        model, self.kinds = platform.model, list(cell.counts)
        now = add_sums(model.shares, cell.counts)
        floors = {kind: min(kept, max(n, 0)) for kind, n in now.items() if kind not in model.shares}
        floors |= {k: min(floor.of(now[k]), now[k]) for k, floor in platform.floors.items()}
        start = cell.counts
        tops = dict.fromkeys(start, np.inf)
        for each, _ in judged:
            for ceilings in (each.support.ceilings, *(a.ceilings for a in each.allowances)):
                tops |= {kind: min(tops[kind], top) for kind, top in ceilings.items()}
        top, least = (
            np.array([[tops[kind], floors.get(kind, 0)] for kind in start]).reshape(-1, 2).T
        )
        exact, measured = np.array(list(start.values())), [model.counts[kind] for kind in start]
        # Counts keep the digits that are printed, so that the printed list is the one that fits.
        whole = np.array([kind.min % 1 == kind.max % 1 == 0 for kind in measured], bool)
        fine = 10 ** (np.floor(np.log10(np.maximum(np.abs(exact), 1e-6))) - 2)
        self.grain = grain = np.where((whole & (exact % 1 == 0)) | (exact >= 10), 1, fine)
        self.least = np.minimum(np.ceil(least / grain - 1e-9) * grain, exact)
        rounded = np.minimum(np.round(exact / grain), np.floor(top / grain + 1e-9)) * grain
        self.start = np.where([kind.spread > 0 for kind in measured], rounded, np.fmin(exact, top))
        self.step, self.most = np.maximum(self.start, 0), np.ones(len(start))
        self.lever = np.arange(len(start))
        self.priority = np.array([platform.priorities.get(kind, 0.0) for kind in start])
        # Rounding at a different point for each kind keeps small counts from all going at once.
        self.rounding = 0.01 + 0.98 * ((0.5 + _GOLDEN * self.lever) % 1)
        place = {kind: at for at, kind in enumerate(start)}
        for steps in _tie_kinds(model, now):
            tied = [place[kind] for kind in steps if kind in place]
            self.step[tied] = [steps[self.kinds[at]] for at in tied]
            self.lever[tied], self.rounding[tied] = tied[0], 0.5
            named = steps.keys() & platform.priorities.keys()
            self.priority[tied] = max((platform.priorities[kind] for kind in named), default=0.0)
            self.most[tied] = min(
                (now[k] - floors.get(k, 0)) / n for k, n in steps.items() if n > 0
            )
        # Rounded apart, they would leave the only mix whose cost is known. The coarsest leads.
        self.exact, self.top, self.leads = exact, top, dict[int, tuple[int, float]]()
        for joint in _list_joints(model):
            mix = {place[kind]: n for kind, n in joint.mix.items() if n}
            lead = min(mix, key=lambda at: (mix[at] < 0, abs(mix[at]) / grain[at]))
            self.leads |= {at: (lead, n / mix[lead]) for at, n in mix.items() if at != lead}
        alone = np.bincount(self.lever, minlength=len(start))[self.lever] == 1
        self.curves = {place[k]: ms for k, ms in _trace_curves(model, start) if alone[place[k]]}

    def choose(self, spends: Mapping[str, float]) -> Flags:
        """The kinds that take part of these spends, and those that move with them."""
        return np.isin(self.lever, self.lever[[spends.get(kind, 0) > 0 for kind in self.kinds]])

    def pull(self, shares: Floats) -> dict[str, Floats]:
        """From kinds × scenes of shares, each kind's counts."""
        shares = np.minimum(shares, self.most[:, None])
        for at, saved in self.curves.items():
            shares[at] = np.interp(shares[at], saved, _STEPS)
        grains = np.floor(shares.T * self.step / self.grain + self.rounding)
        counts = np.maximum(self.start - grains * self.grain, self.least).T
        for at, (lead, ratio) in self.leads.items():
            followed = self.exact[at] + ratio * (counts[lead] - self.exact[lead])
            rounded = np.round(followed / self.grain[at]) * self.grain[at]
            counts[at] = np.fmin(np.maximum(rounded, self.least[at]), self.top[at])
        # Adding zero turns -0 into 0.
        return dict(zip(self.kinds, counts.round(9) + 0.0, strict=True))


def _list_joints(model: CostModel) -> list[JointCost]:
    return [joint for name in model.threads for joint in model.channels[name].joint]


def _tie_kinds(model: CostModel, now: Mapping[str, float]) -> Iterator[dict[str, float]]:
    """For each group that moves as one, how many of each go if all that can go does."""
    for total in group_parts(model.shares).keys() - model.shares.keys():
        if now[total] > 0:
            yield {kind: now[kind] for kind in (total, *list_parts(model.shares, total))}
    for joint in _list_joints(model):
        if mixes := count_mixes(joint, now):
            yield {kind: mixes * n for kind, n in joint.mix.items()}


def _trace_curves(model: CostModel, counts: Mapping[str, float]) -> Iterator[tuple[str, Floats]]:
    """For each curved kind, the share of its time that goes with each of `_STEPS` of its count."""
    for results in (model.channels[name].results for name in model.threads):
        for kind in (kind for kind, term in results.counted.items() if not term.is_linear):
            with np.errstate(all="ignore"):
                fewer: Counts = {**counts, kind: counts[kind] * (1 - _STEPS)}
                saved = results.contrast(counts, fewer).values
            if saved[-1] > 0 and (np.diff(saved) > 0).all():
                yield kind, saved / saved[-1]


def _spends(split: Split) -> dict[str, float]:
    """Each kind's time. Kinds that only moved together each have that of their group."""
    return {kind: part.spend.ms or 0 for part in split.parts.values() for kind in part.kinds}


def _time_systems(model: CostModel, thread: str, counts: Mapping[str, float]) -> dict[str, float]:
    channel = model.channels[thread]
    timers = (system.timer for system in channel.systems if system.timer)
    steady = {name: replace(find_timer(model, name), spikes_ms=0.0) for name in timers}
    portions = {name: take_portion(channel, model.typical, (), [t]) for name, t in steady.items()}
    return {name: each.predict(counts).first().ms or 0 for name, each in portions.items()}


def _list_clear(channel: Channel) -> set[str]:
    """The kinds that clearly cost on a channel, alone or together."""
    clear = {kind for kind, cost in channel.costs.items() if (cost.low or 0) > 0}
    return clear.union(*(joint.mix for joint in channel.joint if (joint.low or 0) > 0))


def _list_limits(platform: Platform, cell: SceneBudget, at: float | None) -> Iterator[_Limit]:
    """The allowances, the memory, each thread as if it were the slowest, and then the frame."""
    model, counts, where = platform.model, cell.counts, f" on {platform.name}" * bool(platform.name)
    at = at if model.frame.tail else None
    spends = {name: _spends(split) for name, split in cell.threads.items()}
    timers = {name: _time_systems(model, name, counts) for name in spends}

    def add_timers(thread: str, names: Collection[str]) -> float:
        return sum(timers[thread].get(name, 0) for name in list_outermost(model, names))

    for allowance, account in zip(platform.allowances, cell.owners, strict=True):
        if portion := allowance.portion:
            thread = account.thread if account.thread in spends else cell.bottleneck
            each = portion.split(counts)
            groups = (part.kinds for part in cell.threads[thread].parts.values())
            own = {k: sum(each.get(name, 0) for name in kinds) for kinds in groups for k in kinds}
            own |= {name: timers[thread].get(name, 0) for name in account.timers}
            over = 1 - account.allowance_ms / max(account.spend.high or np.inf, 1e-12)
            excess = max(over, 0) * (account.spend.ms or np.inf) if over > 0 else 0
            title, timed_ms = account.owner + where, add_timers(thread, account.timers)
            yield _Limit(
                title, portion.predict, account.allowance_ms, own, excess, timed_ms=timed_ms
            )
    for use in cell.memory:
        if use.limit is not None and (column := model.memory.get(use.column)):
            held = {k: cost.value * counts[k] for k, cost in column.costs.items() if cost.value}
            clear = {kind: n for kind, n in held.items() if (column.costs[kind].low or 0) > 0}
            # No saving of time frees memory.
            excess, show = 0 if use.verdict == "fits" else np.inf, partial(size, unit=use.unit)
            yield _Limit(use.column + where, column.predict_peak, use.limit, clear, excess, show)
    sure = {name: _list_clear(model.channels[name]) for name in model.threads}
    for name in model.threads:
        # A kind that clearly costs on another thread only would be cut here for nothing.
        others = set().union(*sure.values()) - sure[name]
        own = {kind: ms for kind, ms in spends[name].items() if kind not in others} | timers[name]
        alone = replace(model, threads=[name])
        measure = partial(judged_frame, alone, percentile=at)
        excess = _find_excess(alone, counts, at, cell.budget_ms)
        title = name if len(model.threads) > 1 else "the frame"
        timed_ms = add_timers(name, timers[name])
        yield _Limit(title + where, measure, cell.budget_ms, own, excess, timed_ms=timed_ms)
    every = {k: max(each.get(k, 0) for each in spends.values()) for k in counts}
    measure = partial(judged_frame, model, percentile=at)
    yield _Limit(f"the frame{where}", measure, cell.budget_ms, every, 0)


def _find_excess(
    alone: CostModel, counts: Mapping[str, float], at: float | None, budget_ms: float
) -> float:
    """How many ms the one thread of this model must lose for the frame to fit."""
    steady, *periodic = Work.at(alone, counts).bands
    with np.errstate(invalid="ignore"):  # An interval may have no upper end.
        faster = Band(*(end * _SPEEDS for end in steady))
    with np.errstate(all="ignore"):
        high = to_percentile(alone, Work(alone, [faster, *periodic]), at).high
    fits = high <= budget_ms * ROUNDING
    return float(steady.ms[0] - faster.ms[fits.argmax()]) if fits.any() else np.inf


def _meet(limit: _Limit, levers: _Levers, shares: Floats) -> Floats:
    """The shares, raised by the least that meets the limit, or as far as the floors allow."""
    chosen = levers.choose(limit.spends)
    for priority in np.unique(levers.priority[chosen]):
        turn, low, high = chosen & (levers.priority == priority), 0.0, 1.0
        for _ in range(_REFINEMENTS):
            tried = low + (high - low) * _STEPS
            holds = limit.holds(levers.pull(np.maximum(shares[:, None], np.outer(turn, tried))))
            if not holds.any():
                break
            low, high = tried[max(int(holds.argmax()) - 1, 0)], tried[holds.argmax()]
            if low == high:
                break
        shares = np.maximum(shares, turn * high)
        if holds.any():
            break
    return shares


def find_cuts(judged: Judged, options: Budgeting) -> Cuts:
    """The cut list for one scene on these platforms, which count the same kinds.

    The times are those of the first. A list is given only if judging it again gives `fits`.
    """
    platform, cell = judged[0]
    cuts = Cuts(platforms=[each.name for each, _ in judged])
    if any(each.support.misfits for each, _ in judged):
        return replace(cuts, note="The fit failed its backtest, so no predicted scene can pass.")
    if cell.missing:
        return replace(cuts, note=f"This platform's captures do not count {listed(cell.missing)}.")
    if loose := [
        k for _, own in judged for f in own.findings if f.code == "swings" for k in f.names
    ]:
        return replace(cuts, note=f"Give a count for {listed(dict.fromkeys(loose))} first.")
    if lacking := {a.owner: None for each, _ in judged for a in each.allowances if not a.portion}:
        return replace(cuts, note=f"The captures lack some of what {listed(lacking, 3)} owns.")
    limits = [limit for pair in judged for limit in _list_limits(*pair, options.judged_at)]
    for kept in (1, 0):
        levers = _Levers(judged, kept)
        shares = np.zeros(len(levers.kinds))
        for limit in limits:
            shares = _meet(limit, levers, shares)
        counts = {kind: float(n[0]) for kind, n in levers.pull(shares[:, None]).items()}
        after = [judge_scene(each, cell.scene, counts, {}, options) for each, _ in judged]
        if fits := all(each.verdict == "fits" for each in after):
            break
    if not fits:
        cuts = replace(cuts, note=_explain_failure(limits, counts))
    elif not shares.any() and cell.judged != "predicted scene":
        return replace(cuts, note="The fit and the recording disagree, so judge a scene instead.")
    else:
        cuts = replace(cuts, counts=counts, extrapolated=any(each.extrapolated for each in after))

    broken = [limit for limit in limits if limit.excess]
    kinds = _save_kinds(broken, cell, after[0] if fits else None)
    return replace(cuts, kinds=kinds, timers=_save_timers(broken, platform.model, cell, fits=fits))


def _share_alone(broken: list[_Limit], name: str) -> float | None:
    """The share of its time that one kind or timer must lose to meet all these limits."""
    needed = (each.excess / max(each.spends.get(name, 0), 1e-12) for each in broken)
    return share if (share := max(needed, default=np.inf)) <= 1 else None


def _save_kinds(
    broken: list[_Limit], cell: SceneBudget, after: SceneBudget | None
) -> dict[str, Saving]:
    """By the names of the split's parts, so that kinds that moved together have one saving."""
    savings = dict[str, Saving]()
    for thread, split in cell.threads.items():
        for name, part in split.parts.items():
            ms = part.spend.ms or 0
            if name not in savings or ms > savings[name].ms:
                then = after.threads[thread].parts[name].spend.ms if after else None
                cheaper = max(1 - then / ms, 0) if then is not None and ms > 0 else None
                savings[name] = Saving(ms, cheaper, _share_alone(broken, part.kinds[0]))
    return savings


def _save_timers(
    broken: list[_Limit], model: CostModel, cell: SceneBudget, *, fits: bool
) -> dict[str, Saving]:
    """The timers under each limit share its excess evenly, if they can meet every limit."""
    needed = [(each.excess / max(each.timed_ms, 1e-12), each.spends) for each in broken]
    enough = fits and bool(needed) and all(share <= 1 for share, _ in needed)

    def save(name: str, ms: float) -> Saving:
        together = max((share for share, spends in needed if name in spends), default=0.0)
        return Saving(ms, together if enough else None, _share_alone(broken, name))

    times = (_time_systems(model, thread, cell.counts) for thread in cell.threads)
    return {name: save(name, ms) for each in times for name, ms in each.items()}


def _explain_failure(limits: list[_Limit], counts: Mapping[str, float]) -> str:
    for limit in (limit for limit in limits if not limit.holds(counts)[0]):
        if (high := limit.measure(counts).first().high) is not None:
            return (
                f"With all cut that may be, {limit.name} still takes up to {limit.show(high)} of "
                f"{limit.show(limit.limit)}."
            )
    return "The captures cannot vouch for any smaller scene."
