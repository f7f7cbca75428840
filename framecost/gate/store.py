"""Puts the models of many nights in order, and sorts them into series of like runs."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import msgspec

from framecost.gate.comparability import fingerprints
from framecost.labels import fold_label, has_path, redact_label, setup_of
from framecost.model.cost_model import CostModel
from framecost.names import natural_key

ACCEPTANCE_FORMAT = 1
_COMMIT = re.compile(r"(?<![0-9a-z])g?(?=[0-9]*[a-f])[0-9a-f]{7,64}(?![0-9a-z])")


class AcceptedRun(msgspec.Struct, frozen=True):
    """The run from which a series starts afresh."""

    fingerprints: list[str]
    """Of its captures: they find it again if its file is renamed, or fitted anew."""
    build: str | None = None
    labels: dict[str, str] = {}


class Acceptance(msgspec.Struct, frozen=True):
    """What `accept` stores: that a build's costs are meant."""

    format: int
    accepted: list[AcceptedRun]
    reason: str = ""
    date: str = ""


@dataclass(frozen=True, slots=True)
class Night:
    """One model of a history."""

    name: str
    """Its file, without the folders that all have in common."""
    model: CostModel

    @property
    def build(self) -> str | None:
        """Its label."""
        return self.model.labels.get("build")

    def has_build(self, build: str) -> bool:
        """Whether this is its label, as it was captured or as it is stored."""
        return redact_label("build", build) == redact_label("build", self.build or "")

    def accepted_by(self, acceptances: Sequence[Acceptance]) -> Acceptance | None:
        """The last acceptance that names this run."""
        own = fingerprints(self.model)
        named = (
            acceptance
            for acceptance in reversed(acceptances)
            for run in acceptance.accepted
            if run.fingerprints == own and (run.build is None or self.has_build(run.build))
        )
        return next(named, None)


def sort_nights(nights: Sequence[Night]) -> list[Night]:
    """By build where builds are numbered alike, then by date, and else as given."""
    result = list(nights)
    dates = [_date(night) for night in nights]
    if None not in dates:
        result = [nights[at] for at in sorted(range(len(nights)), key=lambda at: dates[at] or 0)]
    builds = [_COMMIT.sub("#", fold_label("build", night.build or "")) for night in result]
    # Numbers that stand after a commit's hash, or in names of different patterns, count nothing.
    numbered = [build.partition("#")[0] for build in builds]
    patterns = {re.sub(r"\d[\d.]*", "0", build) for build in numbered}
    if len(patterns) == 1 and "0" in patterns.pop():
        order = sorted(range(len(result)), key=lambda at: natural_key(numbered[at]))
        result = [result[at] for at in order]
    return result


def _date(night: Night) -> float | None:
    try:
        date = datetime.fromisoformat(night.model.labels.get("date", ""))
    except ValueError:
        return None
    return date.replace(tzinfo=date.tzinfo or UTC).timestamp()


def group_series(nights: Sequence[Night]) -> list[list[int]]:
    """The places of the nights, grouped by test, platform and the rest of the setup.

    Format 1 left out a label that held a path. Its runs join the series that has such a label
    and is otherwise alike, if there is just one.
    """
    stored = [setup_of(night.model.labels).items() for night in nights]
    setups = [frozenset((key, fold_label(key, value)) for key, value in own) for own in stored]
    fuller: dict[frozenset[tuple[str, str]], list[frozenset[tuple[str, str]]]] = {}
    for setup in set(setups):
        if (rest := frozenset(label for label in setup if not has_path(label[1]))) != setup:
            fuller.setdefault(rest, []).append(setup)
    joins = {rest: found[0] for rest, found in fuller.items() if len(found) == 1}
    groups: dict[frozenset[tuple[str, str]], list[int]] = {}
    for at, setup in enumerate(setups):
        groups.setdefault(joins.get(setup, setup), []).append(at)
    return list(groups.values())


def series_setup(series: Iterable[Night]) -> dict[str, str]:
    """The labels of the setup that any of a series' nights has."""
    return setup_of({key: value for night in series for key, value in night.model.labels.items()})


def series_names(setups: Sequence[dict[str, str]]) -> list[str]:
    """For each series its test and platform, and whatever else tells it from the others."""
    keys = dict.fromkeys(key for setup in setups for key in setup)
    shown = [
        key
        for key in keys
        if key in ("test", "platform") or len({setup.get(key) for setup in setups}) > 1
    ]
    return [", ".join(s[key] for key in shown if key in s) or "unlabelled runs" for s in setups]
