"""Groups the hitches of all captures by cause.

A clue is a cause if more of the hitches have it than its chance explains, by a binomial likelihood
ratio. That is taken at its best over the n largest hitches, so that one huge hitch on a rare event
is not lost among small ones. The clearest clue takes its hitches, and the rest are tested anew.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost.fitting.pool import Pool
from framecost.fitting.slow_frames import FoundSort
from framecost.frames.reduction import Clue, Reduction, Spikes
from framecost.frames.spans import span_at
from framecost.model.hitches import HitchCause, HitchFrame
from framecost.model.periodic import Period
from framecost.model.records import ModelRecord
from framecost.names import fold
from framecost.regression import Flags, Floats, Indices

_FALSE_ALARM = 0.01
"""For all the clues of a fit together, by Bonferroni's bound."""
_LEAST_ODDS_RATIO = 4.0
"""Among thousands of hitches a slight excess is significant, though most are coincidences."""
_MOST = 2 / 3
"""The share of a cause's hitches that must have a further clue, for it to be named too."""
_LEAST_SHARE = 0.15
"""Of periodic work, for a kind to be named. It is held against the low end of the kind's cost."""
_RIVAL = 0.85
"""A kind that jumped on this share of another's hitches is as likely their cause, and is named."""
_MOST_CAUSES = 30
_MOST_NAMES = 5
_FEWEST_GAPS = 4
"""Of one length, to show a period."""

Sources = list[tuple[str, Spikes]]
"""Each with the name of its capture."""


class _PooledSpikes(msgspec.Struct, frozen=True):
    """The spikes of several captures, from the largest down."""

    order: Indices
    """Their places in the captures' own spikes, end to end."""
    capture: list[str]
    frame: Floats
    excess_ms: Floats
    weight: Floats
    timed: Flags
    clues: list[Clue]
    candidates: int

    def score(self, clue: Clue, among: Flags) -> float:
        """By how much a clue's log likelihood ratio among these spikes exceeds the critical one."""
        if not len(own := clue.spikes[among[clue.spikes]]) or clue.chance >= 1:
            return -np.inf
        tested = among & self.timed if clue.type == "timer" else among
        hits = np.arange(1.0, len(own) + 1)
        total = np.maximum(np.searchsorted(np.flatnonzero(tested), own) + 1, hits)
        share, chance = hits / total, clue.chance
        ratio = hits * np.log(share / chance)
        ratio += (total - hits) * np.log(np.maximum(1 - share, 1e-300) / (1 - chance))
        strong = share * (1 - chance) > _LEAST_ODDS_RATIO * chance * (1 - share)
        # A clue takes all its hitches, so the largest few cannot speak for many more.
        strong &= hits >= len(own) / 2
        timers = sum(each.type == "timer" for each in self.clues)
        candidates = timers if clue.type == "timer" else self.candidates
        return float(ratio.max(where=strong, initial=-np.inf) - np.log(candidates / _FALSE_ALARM))

    def rank_clues(self, among: Flags) -> list[Clue]:
        """The clues that are no coincidence, the clearest first. Timers say least, so go last."""
        scores = [(self.score(clue, among), clue) for clue in self.clues]
        scores.sort(key=lambda each: (each[1].type == "timer", -each[0]))
        return [clue for score, clue in scores if score > 0]

    def exclude_timer(self, timer: Clue) -> "_PooledSpikes":
        """Once a timer has taken its hitches, a stall that is left lies in one of the others."""
        clues = [
            replace(clue, chance=clue.chance / (1 - timer.chance)) if clue.type == "timer" else clue
            for clue in self.clues
        ]
        return replace(self, clues=clues)

    def find_shared(self, group: Flags) -> list[Clue]:
        """Those of them that most of the group has."""
        return [
            clue
            for clue in self.rank_clues(group)
            if group[clue.spikes].sum()
            >= _MOST * (group & self.timed if clue.type == "timer" else group).sum()
        ]


def explain_hitches(
    pool: Pool, model: ModelRecord, slow: list[FoundSort]
) -> list[HitchCause] | None:
    """The causes, by their share of the mean frame. None where single frames are not logged."""
    if model.frames.hitch_rate is None:
        return None
    kinds = {fold(n): kind for kind, others in model.aliases.items() for n in [*others, kind]}
    irregular: Sources = []
    periodic = [(period, Sources()) for period in model.periods]
    for name, capture in zip(pool.capture_names, pool.captures, strict=True):
        # Systems that take turns have one interval, so a capture adds to each period only once.
        free = dict(enumerate(periodic))
        for spikes in capture.spikes:
            if (cycle := spikes.cycle) is None:
                irregular.append((name, spikes))
                continue
            like = [at for at, (p, _) in free.items() if p.matches(cycle.frames, cycle.interval_ms)]
            if like:
                free.pop(like[0])[1].append((name, spikes))
            else:
                own = Period(cycle.frames or None, cycle.interval_ms or None, 0.0, cycle.in_steady)
                periodic.append((own, [(name, spikes)]))
    causes = [
        _explain_period(_pool_spikes(sources, kinds), period, model)
        for period, sources in periodic
        if sources
    ]
    causes = sorted(causes, key=lambda cause: -cause.mean_ms)[:_MOST_CAUSES]
    sorts = [(_explain_sort(pool, each, model.frames.gameplay), each.blocks) for each in slow]
    found: Iterable[HitchCause] = (cause for cause, _ in sorts)
    if irregular:
        blocks = pool.blocks_at(_list_irregular_rows)
        sorts = [(cause, own[blocks]) for cause, own in sorts]
        found = _group_by_clue(_pool_spikes(irregular, kinds), model.frames.gameplay, sorts)
    for cause in found:
        _add_cause(causes, cause)
    return sorted(causes, key=lambda cause: -cause.mean_ms)


def _list_irregular_rows(capture: Reduction) -> Indices:
    return next((spikes.row for spikes in capture.spikes if not spikes.cycle), np.arange(0))


def _explain_sort(pool: Pool, found: FoundSort, gameplay: int) -> HitchCause:
    """Slow frames that grow with a count, whether or not each is long enough to be a hitch."""

    def number(capture: Reduction) -> dict[str, Floats]:
        rows, trace = capture.gameplay.row, capture.trace
        return {"frame": rows + (trace.frame - trace.row)[span_at(trace.row, rows)]}

    sample, rate = pool.sample_gameplay(number), len(found.frames) / len(pool.gameplay.row)
    worst = np.argsort(-found.excess_ms)[:_MOST_NAMES]
    frames = [
        HitchFrame(
            pool.capture_names[pool.capture[sample.row[at]]], int(sample.columns["frame"][at]), ms
        )
        for at, ms in zip(found.frames[worst], found.excess_ms[worst].tolist(), strict=True)
    ]
    kinds, ms = list(found.sort.kinds), float(found.excess_ms.mean())
    return HitchCause(kinds=kinds, count=round(rate * gameplay), rate=rate, ms=ms, frames=frames)


def _add_cause(causes: list[HitchCause], new: HitchCause) -> None:
    """Join it to the same periodic work, which other captures may have had too little of to see."""
    for at, old in enumerate(causes):
        if old.periodic and (new.event or new.period) and old.timer == new.timer:
            same_period = old.period and new.period and old.period.frames == new.period.frames
            if old.matches(new) and (new.event or same_period):
                causes[at] = old.join(new)
                return
    causes.append(new)


def _pool_spikes(sources: Sources, kinds: Mapping[str, str]) -> _PooledSpikes:
    """`kinds` gives the model's name for each folded count. Clues of other counts are dropped."""
    frame, excess_ms, weight, timed = (
        np.concatenate([getattr(spikes, field) for _, spikes in sources])
        for field in ("frame", "excess_ms", "weight", "timed")
    )
    order = np.argsort(-excess_ms, kind="stable")
    place, start = np.argsort(order), 0
    alike = defaultdict[tuple[str, str], list[Clue]](list)
    for _, spikes in sources:
        for clue in spikes.clues:
            key, names = clue.key, clue.names
            if clue.type not in ("timer", "event"):
                key, names = kinds.get(fold(key), ""), [kinds.get(fold(n), "") for n in names]
            if any(names):
                moved = replace(clue, key=key, spikes=place[start + clue.spikes], names=names)
                alike[clue.type, fold(key)].append(moved)
        start += len(spikes.frame)
    captures = [name for name, spikes in sources for _ in spikes.frame]
    return _PooledSpikes(
        order,
        [captures[at] for at in order],
        frame[order],
        excess_ms[order],
        weight[order],
        timed[order],
        clues=[_merge_clues(clues) for clues in alike.values()],
        candidates=max(len(alike), *(spikes.candidates for _, spikes in sources)),
    )


def _merge_clues(clues: list[Clue]) -> Clue:
    spikes, first = np.unique(np.concatenate([clue.spikes for clue in clues]), return_index=True)
    names = [name for clue in clues for name in clue.names]
    chance = np.average([c.chance for c in clues], weights=[len(c.spikes) for c in clues])
    occurrences = sum(clue.occurrences for clue in clues)
    return Clue(
        clues[0].type, clues[0].key, spikes, [names[at] for at in first], chance, occurrences
    )


def _explain_period(spikes: _PooledSpikes, period: Period, model: ModelRecord) -> HitchCause:
    every = np.ones(len(spikes.frame), bool)
    # An event at a shorter interval, such as a heartbeat, falls on all these frames too.
    clues = [c for c in spikes.find_shared(every) if _MOST * c.occurrences <= spikes.weight.sum()]
    kinds = [
        kind
        for name in dict.fromkeys([model.time, *model.threads])
        for work in model.channels[name].periodic
        if model.periods[work.period] is period
        for kind in work.list_causes(model.typical)
        if (work.costs[kind].low or 0) * model.typical[kind] > _LEAST_SHARE * (work.ms or 0)
    ]
    cause = _summarize(spikes, every, clues, model.frames.gameplay)
    period = replace(period, share=period.share or cause.rate)
    named = cause.kinds or list(dict.fromkeys(kinds))
    return replace(cause, period=period, periodic=True, kinds=named)


def _group_by_clue(
    spikes: _PooledSpikes, gameplay: int, sorts: list[tuple[HitchCause, Flags]]
) -> Iterator[HitchCause]:
    """`sorts` take the hitches at their counts, unless clues explain most of their time."""
    left = np.ones(len(spikes.frame), bool)
    timers = [clue for clue in spikes.clues if clue.type == "timer"]
    for _ in range(_MOST_CAUSES):
        if not (ranked := spikes.rank_clues(left)):
            break
        group = left & _flag(ranked[0].spikes, len(left))
        clues = [ranked[0], *(c for c in spikes.find_shared(group) if c is not ranked[0])]
        if named := next((clue for clue in clues if clue.type == "timer"), None):
            # A hitch in another timer only happened to fall on the event.
            for other in timers:
                group[other.spikes] &= other.key == named.key
        left &= ~group
        if ranked[0].type == "timer":
            spikes = spikes.exclude_timer(ranked[0])
        cause = _summarize(spikes, group, clues, gameplay)
        yield replace(cause, period=_find_period(spikes, group, cause.rate))
    named_ms = spikes.weight * spikes.excess_ms * ~left / gameplay
    for cause, own in sorts:
        if (share := 1 - float(named_ms @ own[spikes.order]) / cause.mean_ms) > 0.5:
            left &= ~own[spikes.order]
            count = round(share * cause.count)
            yield replace(cause, count=count, rate=count / gameplay)
    if left.any():
        spent = Counter({c.key: spikes.excess_ms[c.spikes] @ left[c.spikes] for c in timers})
        yield replace(
            _summarize(spikes, left, [], gameplay),
            seen_in=[timer for timer, _ in (+spent).most_common(_MOST_NAMES)],
            untimed=round(spikes.weight[left & ~spikes.timed].sum()) * bool(spikes.timed.any()),
        )


def _flag(places: Indices, length: int) -> Flags:
    return np.bincount(places, minlength=length) > 0


def _summarize(spikes: _PooledSpikes, group: Flags, clues: list[Clue], gameplay: int) -> HitchCause:
    """The group's rate and size, under the names of its first clue of each type."""

    def names(clue: Clue) -> list[str]:
        own = (name for name, at in zip(clue.names, clue.spikes, strict=True) if group[at])
        return list(dict.fromkeys(filter(None, own)))

    timer, event = (next((c for c in clues if c.type == t), None) for t in ("timer", "event"))
    jumps = [clue for clue in clues if clue.type not in ("timer", "event")]
    # What lives for a frame is both spawned and freed within reach of its hitch.
    jumps.sort(key=lambda clue: (-group[clue.spikes].sum(), clue.type == "freed"))
    kinds = [
        name
        for clue in jumps
        if clue.type == jumps[0].type
        and group[clue.spikes].sum() >= _RIVAL * group[jumps[0].spikes].sum()
        for name in names(clue)
    ]
    count = float(spikes.weight[group].sum())
    return HitchCause(
        timer=timer.key if timer else None,
        event=(names(event)[0] if len(names(event)) == 1 else event.key) if event else None,
        kinds=kinds,
        change=jumps[0].type if jumps else None,
        count=round(count),
        rate=count / gameplay,
        ms=float(spikes.weight[group] @ spikes.excess_ms[group]) / count,
        frames=[
            HitchFrame(spikes.capture[at], int(spikes.frame[at]), float(spikes.excess_ms[at]))
            for at in np.flatnonzero(group)[:_MOST_NAMES]
        ],
    )


def _find_period(spikes: _PooledSpikes, group: Flags, rate: float) -> Period | None:
    """The interval of hitches that are regular but no periodic work, such as waves of spawning."""
    frames = defaultdict(list)
    for at in np.flatnonzero(group):
        frames[spikes.capture[at]].append(spikes.frame[at])
    gaps = Counter(int(gap) for own in frames.values() for gap in np.diff(sorted(own)))
    for gap, times in gaps.most_common(1):
        if gap and times >= max(_FEWEST_GAPS, _MOST * gaps.total()):
            return Period(gap, None, rate, in_steady=False)
    return None
