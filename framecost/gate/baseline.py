"""Judges a run against the like runs of a history, since the last accepted change."""

import os
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from msgspec.structs import replace

from framecost.config import Settings
from framecost.config.budgeting import Budgeting
from framecost.errors import FramecostError, as_argument, listed
from framecost.findings import Finding
from framecost.gate.asset_index import fold_assets
from framecost.gate.comparability import fingerprints
from framecost.gate.comparison import compare_builds, describe_build
from framecost.gate.history import HITCH_RATE
from framecost.gate.order import order_series, sort_nights
from framecost.gate.reference import Side
from framecost.gate.results import Comparison
from framecost.gate.store import (
    Acceptance,
    Night,
    group_series,
    series_names,
    series_setup,
    telling_keys,
)
from framecost.gate.trends import follow_series
from framecost.labels import differences, setup_of
from framecost.model.cost_model import CostModel
from framecost.names import OVERHEAD

MOST_BASE_RUNS = 20
"""The baseline stops growing here, so that creep cannot carry it along."""
_MOST_TRIED = 30
_NOISE_NIGHTS = 60
_HELD_NIGHTS = 3
_BLOCKING = (
    "appeared",
    "vanished",
    "other-counts",
    "skipped",
    "short",
    "bunched",
    "freezes",
    "outlier",
    "more-entities",
    "loading",
    "spells",
)


def compare_with_history(
    new: Side, store: Sequence[Night], acceptances: Sequence[Acceptance], settings: Settings
) -> Comparison:
    """The new runs may be in the store already. They, and later builds, are no part of the base.

    A run that is not stored and sorts before all others, such as a local build, is judged against
    the whole series.
    """
    like = _find_series(new[-1], store)
    like, doubts = order_series(like, acceptances, series_names([series_setup(like)])[0])
    own = [night for night in like if any(_is_stored_as(model, night) for model in new)]
    if accepted := next(filter(None, (night.accepted_by(acceptances) for night in own)), None):
        reason = "This run was accepted" + (f": {accepted.reason}" if accepted.reason else ".")
        return Comparison(verdict="pass", reasons=[reason], base=None, new=describe_build(new))
    earlier = _before(own[0], like) if own else _before(Night("", new[-1]), like) or like
    if not earlier:
        return _no_baseline(new, store, like)
    result = judge_against(new, earlier, acceptances, settings)
    if result.verdict != "pass":
        start = _last_accepted(earlier, acceptances)
        runs = sum(len(night.model.captures) for night in earlier[start:])
        used = result.base.runs if result.base else runs
        message = (
            f"The base is {f'{used} of ' * (used < runs)}the {runs} like runs since "
            f"{'the last accepted build' if start else 'the history began'}"
            f"{', without those that failed or stand apart' * (used < min(runs, MOST_BASE_RUNS))}. "
            "A change stays red until it is undone, or its run is stored and accepted."
        )
        doubts.append(Finding("baseline", message))
        run = own[0] if own else Night("FILE", new[-1])
        command = accept_command(run, store, settings.gating.history or "")
        result = replace(result, accept=command)
    elif doubts and doubts[0].code == "unordered":
        # The base may then hold the very regression that is being judged.
        result = replace(result, verdict="unsure", reasons=[doubts[0].message])
    return replace(result, findings=[*result.findings, *doubts])


def judge_against(
    new: Side, earlier: Sequence[Night], acceptances: Sequence[Acceptance], settings: Settings
) -> Comparison:
    """Compare with a base that is chosen from these nights, which are alike and in order."""
    models = [night.model for night in earlier]
    since: Side = models[_last_accepted(earlier, acceptances) :]
    since, recent, new = fold_assets(since, models[-_NOISE_NIGHTS:], new)
    base = _choose_base(since, recent, settings)
    return compare_builds(base, new, settings, recent, last_night=recent[-1:])


def accept_command(run: Night, store: Sequence[Night], folder: str) -> str:
    """The command that accepts this run, and no run of another series."""
    own = series_setup(_find_series(run.model, store)) | setup_of(run.model.labels)
    setups = [own, *(series_setup(store[at] for at in group) for group in group_series(store))]
    where = [f"{key}={own.get(key, '')}" for key in telling_keys(setups)]
    options = "".join(f" --where {as_argument(each)}" for each in where)
    # The verdict is passed on, so it keeps the working folder's path to itself.
    folder = folder.removeprefix(f"{Path.cwd()}{os.sep}")
    return f"framecost accept {as_argument(folder)} {as_argument(run.build or run.name)}{options}"


def _last_accepted(nights: Sequence[Night], acceptances: Sequence[Acceptance]) -> int:
    return max((at for at, night in enumerate(nights) if night.accepted_by(acceptances)), default=0)


def _is_stored_as(model: CostModel, night: Night) -> bool:
    same_build = "build" not in model.labels or night.has_build(model.labels["build"])
    return same_build and fingerprints(model) == fingerprints(night.model)


def _before(run: Night, nights: list[Night]) -> list[Night]:
    """Those of the nights, in their order, that come before a run which may be among them."""
    every = nights if any(night is run for night in nights) else sort_nights([*nights, run])
    earlier = set(map(id, takewhile(lambda night: night is not run, every)))
    return [night for night in nights if id(night) in earlier]


def _find_series(new: CostModel, store: Sequence[Night]) -> list[Night]:
    """The one series that the run belongs to."""
    groups = [[store[at] for at in group] for group in group_series(store)]
    groups = [group for group in groups if not differences([series_setup(group), new.labels])]
    setups = [series_setup(group) for group in groups]
    exact = [at for at, setup in enumerate(setups) if setup.keys() == setup_of(new.labels).keys()]
    if len(groups) > 1 and not exact:
        raise FramecostError(
            f"the new run could belong to {listed((f'({n})' for n in series_names(setups)), 4)} "
            "in the history. Say which with --label, as in --label test=NAME."
        )
    return groups[exact[0] if exact else 0] if groups else []


def _no_baseline(new: Side, store: Sequence[Night], like: Sequence[Night]) -> Comparison:
    keys = dict.fromkeys(
        key for n in store for key in differences([n.model.labels, new[-1].labels])
    )
    why = f" Those that it has differ in {listed(keys)}." * bool(keys and not like)
    message = (
        f"The history has no earlier run like this one.{why} Store this run's model there, and it "
        "is the base of the next."
    )
    findings = [Finding("no-baseline", message, tuple(keys))]
    others = [differences([night.model.labels, new[-1].labels]).keys() for night in store]
    if moved := next((own for own in others if own and own.isdisjoint(["test", "platform"])), None):
        about = f"This test has run on this platform before, with another {listed(moved)}."
        findings += [Finding("unlike", about, tuple(moved))] * (not like)
    return Comparison(
        verdict="unsure", reasons=[message], base=None, new=describe_build(new), findings=findings
    )


def _choose_base(models: Side, recent: Side, settings: Settings) -> list[CostModel]:
    """The first runs after the acceptance, up to any rise and without those that failed."""
    start, end = _base_period(models, settings)
    # Budgets are judged against the base that results; a run over one still tells the costs.
    settings = replace(settings, budgeting=Budgeting())
    tried = models[start:end][:_MOST_TRIED]
    base = [tried[0]]
    for model in tried[1:]:
        if len(base) == MOST_BASE_RUNS:
            break
        night = compare_builds(base, [model], settings, recent)
        unlike = night.verdict == "unsure" and any(f.code in _BLOCKING for f in night.findings)
        if night.verdict != "regressed" and not unlike:
            base.append(model)
    return base


def _base_period(models: Side, settings: Settings) -> tuple[int, int]:
    """The nights that may form the base: from the last lasting gain, to the first rise.

    Starting at a gain means that losing it again fails.
    """
    steps = [c for c in follow_series(models, settings.gating)[1] if c.shape == "step"]
    start, end = 0, len(models)
    ratios: dict[tuple[str | None, str], float] = {}
    for index in sorted({step.index for step in steps}):
        here = [step for step in steps if step.index == index]
        for step in here:
            key, percent = (step.channel, step.name), step.percent
            ratio = 1 + percent / 100 if percent is not None else 2.0 if (step.ms or 1) > 0 else 0.5
            ratios[key] = ratios.get(key, 1) * ratio
        later = min((step.index for step in steps if step.index > index), default=len(models))
        # A fall of everything, or of the overhead alone, may only be a spell of a faster machine.
        gained = any(
            ratios[step.channel, step.name] < 0.9
            and not (step.together or step.name in (OVERHEAD, HITCH_RATE))
            for step in here
        )
        # But where it outlasts the nights before it, those were the spell.
        undone = min(
            (s.index for s in steps if s.index > index and s.together), default=len(models)
        )
        settled = undone - index >= max(_HELD_NIGHTS, 2 * (index - start)) and any(
            step.together and ratios[step.channel, step.name] < 0.9 for step in here
        )
        if max(ratios.values()) < 1.05 and (settled or (gained and later - index >= _HELD_NIGHTS)):
            start, end, ratios = index, len(models), {}
        elif max(ratios.values()) > 1:
            end = min(end, index)
    return start, end
