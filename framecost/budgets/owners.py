"""Each owner's spend against its allowance."""

from collections.abc import Collection, Mapping

import msgspec

from framecost import names
from framecost.budgets.limits import Support
from framecost.budgets.split import estimate_spend
from framecost.budgets.target import Verdict, judge_time
from framecost.config.budgeting import Owner
from framecost.errors import FramecostError, nearest
from framecost.model.cost_model import CostModel
from framecost.model.effects import Estimate
from framecost.model.prediction import find_findings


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


def _threads_named(model: CostModel, written: str) -> list[str]:
    """The channel of this name, or the only one whose name holds it; every thread for none."""
    if not written:
        return model.threads
    joined = written.replace(" ", "")
    found = names.select(written, model.channels) or names.select(f"*{joined}*", model.channels)
    return found if len(found) == 1 else []


def check_owners(owners: Mapping[str, Owner], models: Collection[CostModel]) -> None:
    """Refuse a kind or a thread that none of the models has."""
    for name, owner in owners.items():
        for pattern in owner.patterns:
            if not any(names.select(pattern, model.counts, model.aliases) for model in models):
                hint = nearest(pattern, [kind for model in models for kind in model.counts])
                raise FramecostError(f"owner '{name}': the model has no count '{pattern}'. {hint}")
        for thread in owner.allowances_ms:
            if not any(_threads_named(model, thread) for model in models):
                hint = nearest(thread, [each for model in models for each in model.channels])
                raise FramecostError(f"owner '{name}': '{thread}' names no one thread. {hint}")


def judge_owners(
    owners: Mapping[str, Owner], model: CostModel, support: Support, counts: Mapping[str, float]
) -> list[Account]:
    """One account for each owner and thread. What this model lacks makes a spend unknown."""
    accounts = []
    for name, owner in owners.items():
        matches = [names.select(pattern, model.counts, model.aliases) for pattern in owner.patterns]
        kinds = list(dict.fromkeys(kind for match in matches for kind in match))
        supported = all(
            counts[k] <= support.ceilings[k] and k not in support.negative for k in kinds
        )
        for written, allowance_ms in owner.allowances_ms.items():
            for thread in _threads_named(model, written) or [written]:
                spend = Estimate()
                if all(matches) and thread in model.channels:
                    spend = estimate_spend(model.channels[thread], kinds, counts)
                sound = not find_findings(model, "misfit", [thread])
                verdict = judge_time(spend, allowance_ms, supported=supported and sound)
                accounts.append(Account(name, thread, kinds, allowance_ms, spend, verdict))
    return accounts
