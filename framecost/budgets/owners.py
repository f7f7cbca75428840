"""Each owner's spend against its allowance."""

from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase

import msgspec

from framecost.budgets.limits import Trust
from framecost.budgets.split import spend_of
from framecost.budgets.target import Verdict, verdict_on
from framecost.config.budgeting import Owner
from framecost.errors import FramecostError, nearest
from framecost.model.cost_model import CostModel
from framecost.model.prediction import kind_named
from framecost.model.records import Estimate


class Account(msgspec.Struct, frozen=True):
    """What an owner's kinds add to one thread in the mean steady frame."""

    owner: str
    thread: str
    kinds: list[str]
    allowance_ms: float
    spend: Estimate
    verdict: Verdict
    change: Estimate = Estimate()
    """Since the earlier model, at the same counts."""


def kinds_matching(model: CostModel, pattern: str) -> list[str]:
    """The kind of this name, or those that it matches as a glob, with or without their prefix."""
    try:
        return [kind_named(model, pattern)]
    except FramecostError:
        return [
            name
            for name in model.counts
            if any(
                fnmatchcase(spelled.casefold(), pattern.casefold())
                for spelled in (name, name.rpartition("/")[2])
            )
        ]


def _threads_named(model: CostModel, written: str) -> list[str]:
    """The channel of this name, or the only one whose name holds it; every thread for none."""
    if not written:
        return model.threads
    folded = written.casefold().replace(" ", "")
    names = {name: name.casefold().replace(" ", "") for name in model.channels}
    exact = [name for name, plain in names.items() if plain == folded]
    within = [name for name, plain in names.items() if folded in plain]
    return exact or (within if len(within) == 1 else [])


def check_owners(owners: Mapping[str, Owner], models: Collection[CostModel]) -> None:
    """Refuse a kind or a thread that none of the models has."""
    for name, owner in owners.items():
        for pattern in owner.patterns:
            if not any(kinds_matching(model, pattern) for model in models):
                hint = nearest(pattern, [kind for model in models for kind in model.counts])
                raise FramecostError(f"owner '{name}': the model has no count '{pattern}'. {hint}")
        for thread in owner.allowances_ms:
            if not any(_threads_named(model, thread) for model in models):
                hint = nearest(thread, [each for model in models for each in model.channels])
                raise FramecostError(f"owner '{name}': '{thread}' names no one thread. {hint}")


def accounts_of(
    owners: Mapping[str, Owner], model: CostModel, trust: Trust, counts: Mapping[str, float]
) -> list[Account]:
    """One account for each owner and thread. What this model lacks makes a spend unknown."""
    accounts = []
    for name, owner in owners.items():
        matches = [kinds_matching(model, pattern) for pattern in owner.patterns]
        kinds = list(dict.fromkeys(kind for match in matches for kind in match))
        vouched = all(counts[k] <= trust.ceilings[k] and k not in trust.negative for k in kinds)
        for written, allowance_ms in owner.allowances_ms.items():
            for thread in _threads_named(model, written) or [written]:
                spend = Estimate()
                if all(matches) and thread in model.channels:
                    spend = spend_of(model.channels[thread], kinds, counts)
                verdict = verdict_on(spend, allowance_ms, vouched=vouched)
                accounts.append(Account(name, thread, kinds, allowance_ms, spend, verdict))
    return accounts
