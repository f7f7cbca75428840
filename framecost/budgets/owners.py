"""Each owner's spend against its allowance."""

from collections.abc import Collection, Iterator, Mapping
from math import inf

import msgspec

from framecost import names
from framecost.budgets.limits import Support
from framecost.budgets.target import Verdict, judge_time
from framecost.config.budgeting import Amount, Owner, as_names
from framecost.errors import FramecostError, listed, nearest
from framecost.findings import Finding
from framecost.model.cost_model import CostModel
from framecost.model.effects import Estimate
from framecost.model.portions import Portion, take_portion
from framecost.model.prediction import find_findings
from framecost.model.records import PartTimer, System
from framecost.model.shares import add_sums, group_parts
from framecost.units import amount, duration


class Account(msgspec.Struct, frozen=True):
    """What an owner's kinds, timers and overhead add to one thread in the mean steady frame."""

    owner: str
    thread: str
    kinds: list[str]
    timers: list[str]
    overhead: bool
    allowance_ms: float
    spend: Estimate
    verdict: Verdict
    change: Estimate = Estimate()
    """Since the earlier model, at the same counts."""


class Allowance(msgspec.Struct, frozen=True):
    """What one owner may spend on one thread of one platform, in any scene."""

    owner: str
    thread: str
    kinds: list[str]
    timers: list[str]
    overhead: bool
    amount: Amount
    portion: Portion | None
    """None where this model lacks something that the owner names."""
    ceilings: dict[str, float]
    """The counts up to which the spend can earn a pass."""
    sound: bool
    """False where no count can, as on a thread that failed its backtest."""

    def judge(self, counts: Mapping[str, float], budget_ms: float) -> Account:
        """The owner's account in one scene."""
        spend = self.portion.predict(counts).first() if self.portion else Estimate()
        supported = self.sound and all(counts[kind] <= top for kind, top in self.ceilings.items())
        allowed_ms = self.amount.of(budget_ms)
        verdict = judge_time(spend, allowed_ms, supported=supported)
        owned = self.kinds, self.timers, self.overhead
        return Account(self.owner, self.thread, *owned, allowed_ms, spend, verdict)


def _threads_named(model: CostModel, written: str) -> list[str]:
    """The channel of this name, or the only one whose name holds it; every thread for none."""
    if not written:
        return model.threads
    joined = written.replace(" ", "")
    found = names.select(written, model.channels) or names.select(f"*{joined}*", model.channels)
    return found if len(found) == 1 else []


def _place_timers(model: CostModel) -> dict[str, str | None]:
    """Each timer's channel, if that is known."""
    only = model.threads[0] if len(model.threads) == 1 else None
    placed = {s.timer: name for name, c in model.channels.items() for s in c.systems if s.timer}
    return {name: part.thread or only for name, part in model.parts.items()} | placed


def _list_groups(model: CostModel) -> dict[str, dict[str, list[str]]]:
    """The assets that are kinds, by the catalogue's column and then by their value in it."""
    groups: dict[str, dict[str, list[str]]] = {}
    for asset, own in model.assets.groups.items() if model.assets else ():
        for column, value in own.items() if asset in model.counts else ():
            groups.setdefault(column, {}).setdefault(value, []).append(asset)
    return groups


def _expand_sums(model: CostModel, counts: list[str]) -> list[str]:
    """The kinds, with its parts in place of each total that is only their sum."""
    parts = group_parts(model.shares)
    each = ([n] if n in model.counts else _expand_sums(model, parts[n]) for n in counts)
    return [kind for kinds in each for kind in kinds]


def _match_names(owner: Owner, model: CostModel) -> dict[tuple[str, str], list[str]]:
    """What each name of the owner stands for in this model, by its noun and that name."""
    every = add_sums(model.shares, model.typical)
    found = {
        ("count", pattern): _expand_sums(model, names.select(pattern, every, model.aliases))
        for pattern in as_names(owner.kinds)
    }
    timers, groups = _place_timers(model), _list_groups(model) if owner.groups else {}
    found |= {("timer", each): names.select(each, timers) for each in as_names(owner.timers)}
    for column, values in owner.groups.items():
        own = groups.get(names.same(column, groups) or "", {})
        for value in as_names(values):
            chosen = names.select(value, own)
            found["group", f"{column}: {value}"] = [kind for group in chosen for kind in own[group]]
    return found


def check_owners(owners: Mapping[str, Owner], models: Collection[CostModel]) -> None:
    """Refuse a kind, a timer, a group or a thread that none of the models has."""
    known = {
        "count": [kind for m in models for kind in add_sums(m.shares, m.typical)],
        "timer": [timer for model in models for timer in _place_timers(model)],
        "group": [f"{c}: {v}" for m in models for c, own in _list_groups(m).items() for v in own],
    }
    for name, owner in owners.items():
        matches = [_match_names(owner, model) for model in models]
        for noun, pattern in matches[0]:
            if not any(each[noun, pattern] for each in matches):
                hint = nearest(pattern, known[noun]) if known[noun] else f"It has no {noun}s."
                raise FramecostError(f"owner '{name}': the model has no {noun} '{pattern}'. {hint}")
        for thread in (t for at in ("", *owner.platform_allowance) for t in owner.allowances(at)):
            if not any(_threads_named(model, thread) for model in models):
                hint = nearest(thread, [each for model in models for each in model.channels])
                raise FramecostError(f"owner '{name}': '{thread}' names no one thread. {hint}")


def list_allowances(
    owners: Mapping[str, Owner], platform: str, model: CostModel, support: Support
) -> Iterator[Allowance]:
    """One for each owner and thread."""
    places = _place_timers(model)
    for name, owner in owners.items():
        matches = _match_names(owner, model)
        named = [(noun, each) for (noun, _), found in matches.items() for each in found]
        kinds = list(dict.fromkeys(each for noun, each in named if noun != "timer"))
        timers = list(dict.fromkeys(each for noun, each in named if noun == "timer"))
        for written, allowed in owner.allowances(platform).items():
            threads = _threads_named(model, written) or [written]
            if not (written or kinds or owner.overhead):
                threads = list(dict.fromkeys(filter(None, map(places.get, timers)))) or threads
            for thread in threads:
                own = [t for t in timers if thread == model.time or places[t] in (thread, None)]
                portion, ceilings = None, {}
                if all(matches.values()) and (channel := model.channels.get(thread)):
                    systems = [find_timer(model, each) for each in list_outermost(model, own)]
                    portion = take_portion(
                        channel, model.typical, kinds, systems, overhead=owner.overhead
                    )
                    ceilings = _find_ceilings(model, thread, support, kinds, systems)
                sound = not find_findings(model, "misfit", [thread])
                sound &= set(support.negative).isdisjoint(kinds)
                owned = kinds, own, owner.overhead
                yield Allowance(name, thread, *owned, allowed, portion, ceilings, sound)


def _list_systems(model: CostModel) -> dict[str, System]:
    return {s.timer: s for channel in model.channels.values() for s in channel.systems if s.timer}


def find_timer(model: CostModel, name: str) -> PartTimer:
    """All that the model knows of a timer."""
    if name in model.parts:
        return model.parts[name]
    system = _list_systems(model)[name]
    return PartTimer(system.mean_ms, 0.0, system.costs_ms)


def list_outermost(model: CostModel, timers: Collection[str]) -> list[str]:
    """Those of the timers that lie within none of the others."""
    systems = _list_systems(model)

    def is_inside(name: str) -> bool:
        outer = systems[name].within if name in systems else None
        return outer is not None and (outer in timers or is_inside(outer))

    return [name for name in timers if not is_inside(name)]


def _find_ceilings(
    model: CostModel, thread: str, support: Support, kinds: list[str], timers: list[PartTimer]
) -> dict[str, float]:
    ceilings = {kind: support.ceilings[kind] for kind in (model.counts if timers else kinds)}
    if any(timer.spikes_ms for timer in timers):
        # How the spikes grow with the counts is not known.
        ceilings = {kind: min(top, model.counts[kind].max) for kind, top in ceilings.items()}
    if any(timer.curve is None for timer in timers):
        # Kinds that only moved together have no cost in such a timer, though it may be theirs.
        joint = {kind for each in model.channels[thread].joint for kind in each.mix} - set(kinds)
        ceilings |= {kind: model.counts[kind].typical for kind in joint}
    return {kind: top for kind, top in ceilings.items() if top < inf}


def warn_of_owners(
    model: CostModel,
    allowances: list[Allowance],
    accounts: list[Account],
    counts: Mapping[str, float],
) -> Iterator[Finding]:
    """What the accounts leave open, and why one within its allowance does not pass."""
    places, owned = _place_timers(model), dict.fromkeys(t for a in accounts for t in a.timers)
    if lost := [timer for timer in owned if places[timer] is None]:
        message = (
            f"The thread of {listed(lost, 4)} is not known, so the time counts on each thread."
        )
        yield Finding("unplaced", message, tuple(lost))
    for timer in owned:
        if spikes_ms := find_timer(model, timer).spikes_ms:
            message = (
                f"Spikes in {timer} add {duration(spikes_ms)} to its mean frame, which its owner "
                "pays for. How they grow with the counts is not known, so the interval is wide."
            )
            yield Finding("timer-spikes", message, (timer,))
    for allowance, account in zip(allowances, accounts, strict=True):
        if reason := _explain_account(model, allowance, account, counts):
            code, text = reason
            yield Finding(code, f"{account.owner} on {account.thread}: {text}", (account.owner,))


def _explain_account(
    model: CostModel, allowance: Allowance, account: Account, counts: Mapping[str, float]
) -> tuple[str, str] | None:
    """The code and the text of a finding, if the figures alone would mislead."""
    if allowance.portion is None:
        return "unknown", "this platform's captures lack that thread, or some of what it owns."
    if not allowance.portion.results.terms:
        others = listed(name for name, channel in model.channels.items() if channel.results.terms)
        remedy = f" Give the allowance for a thread that has: {others}." * bool(others)
        return "unknown", f"that time has no fit of its own to divide among owners.{remedy}"
    if not (account.kinds or account.timers or account.overhead):
        return "unplaced", "none of its timers is on that thread, so this allowance limits nothing."
    if account.verdict != "unsure":
        return None
    if account.spend.ms is None:
        return "unknown", "its spend depends on a cost that the captures could not tell."
    if tops := [
        f"{amount(n)} {kind}" for kind, n in allowance.ceilings.items() if counts[kind] > n
    ]:
        return "unpriced", f"past {listed(tops, 4)}, the captures cannot vouch for its spend."
    return None
