"""Chooses the stored runs that `accept` makes the start of their series."""

from collections.abc import Sequence
from typing import NamedTuple

from framecost.config import Settings
from framecost.errors import FramecostError, listed, nearest
from framecost.gate.baseline import accept_command, judge_against
from framecost.gate.comparability import fingerprints
from framecost.gate.order import order_series
from framecost.gate.results import Comparison
from framecost.gate.store import Acceptance, AcceptedRun, Night, named_series
from framecost.labels import setup_of

_COUNT_CODES = ("appeared", "vanished", "other-counts", "short")


class _Candidate(NamedTuple):
    """A build's run in one series, with the names of what changed in it."""

    series: str
    night: Night
    changed: list[str]
    run: AcceptedRun


def choose_runs(
    nights: Sequence[Night],
    acceptances: Sequence[Acceptance],
    build: str | None,
    settings: Settings,
    folder: str,
) -> list[AcceptedRun]:
    """The build's run in each series that it changed, or in every series if it changed none.

    A verdict shows one series, so a build that changed several in different ways is refused.
    With no build, it is the latest run of every series.
    """
    wanted = None if build is None else set(map(id, _find_build(nights, build)))
    found: list[_Candidate] = []
    for name, group in named_series(nights):
        series = [nights[at] for at in group]
        if wanted is not None and wanted.isdisjoint(map(id, series)):
            continue
        series, doubts = order_series(series, acceptances, name)
        named = (at for at, night in enumerate(series) if id(night) in (wanted or ()))
        place = _latest(series) if wanted is None else next(named, None)
        if place is None:
            raise FramecostError(f"build '{build}' cannot be accepted. {doubts[0].message}")
        night, earlier = series[place], series[:place]
        verdict = judge_against([night.model], earlier, acceptances, settings) if earlier else None
        names, sentences = _describe_changes(verdict) if verdict else ([], [])
        labels = setup_of(night.model.labels)
        run = AcceptedRun(fingerprints(night.model), night.build, labels, sentences)
        found.append(_Candidate(name, night, names, run))
    if build is not None and (changed := [each for each in found if each.changed]):
        found = changed
        if len({frozenset(each.changed) for each in found}) > 1:
            choices = "".join(
                f"\n  {name} ({listed(names, 4)}): {accept_command(night, nights, folder)}"
                for name, night, names, _ in found
            )
            raise FramecostError(
                f"build '{build}' has different changes in {len(found)} series, so nothing was "
                f"accepted. Accept each one that is meant:{choices}"
            )
    return [each.run for each in found]


def _find_build(nights: Sequence[Night], build: str) -> list[Night]:
    """The runs with this label or file name, or else those of the commit that it abbreviates."""
    exact = [n for n in nights if n.has_build(build) or n.name in (build, f"{build}.json")]
    found = exact or [night for night in nights if night.has_commit(build)]
    if not found:
        hint = nearest(build, [night.build or night.name for night in reversed(nights)])
        raise FramecostError(f"the store has no build '{build}'. Put its model there first. {hint}")
    if not exact and len(builds := dict.fromkeys(night.build or "" for night in found)) > 1:
        raise FramecostError(f"'{build}' is short for {listed(builds, 4)}. Give more of the hash.")
    return found


def _latest(series: Sequence[Night]) -> int:
    """The place of the last build's first run."""
    last = series[-1].build
    # A label that never changes, such as "dev", says nothing of which run is meant.
    if last is None or last == series[0].build:
        return len(series) - 1
    return next(at for at, night in enumerate(series) if night.has_build(last))


def _describe_changes(verdict: Comparison) -> tuple[list[str], list[str]]:
    """What keeps a run from passing until it is accepted: the names, and the sentences."""
    if verdict.verdict == "pass":
        return [], []
    counts = [finding for finding in verdict.findings if finding.code in _COUNT_CODES]
    names = [
        *verdict.regressed,
        *verdict.worsened,
        *(n for f in counts for n in f.names or [f.code]),
    ]
    reasons = verdict.reasons if verdict.verdict == "regressed" else []
    return names, [*reasons, *(finding.message.partition(". ")[0] + "." for finding in counts)]
