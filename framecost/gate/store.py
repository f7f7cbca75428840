"""The models of many nights, the series of like runs that they form, and their acceptances."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

import msgspec

from framecost.gate.comparability import fingerprints
from framecost.labels import fold_label, has_path, redact_label, setup_of
from framecost.model.cost_model import CostModel

ACCEPTANCE_FORMAT = 1
UNLABELLED = "unlabelled runs"
"""The name of a series with no test, platform or other label of its setup."""
COMMIT = re.compile(r"(?<![0-9a-z])g?(?=[0-9]*[a-f])([0-9a-f]{7,64})(?![0-9a-z])")
"""A commit's hash in a build's name, as git abbreviates or describes it."""
_SHORT_HASH = re.compile(r"[0-9a-f]{4,64}")


class AcceptedRun(msgspec.Struct, frozen=True):
    """The run from which a series starts afresh."""

    fingerprints: list[str]
    """Of its captures: they find it again if its file is renamed, or fitted anew."""
    build: str | None = None
    labels: dict[str, str] = {}
    changes: list[str] = []
    """What the gate held against it, as sentences."""


class Acceptance(msgspec.Struct, frozen=True):
    """What `accept` stores: that a build's costs are meant."""

    format: int
    accepted: list[AcceptedRun]
    reason: str = ""
    date: str = ""


class Night(msgspec.Struct, frozen=True):
    """One model of a history."""

    name: str
    """Its file, without the folders that all have in common."""
    model: CostModel

    @property
    def build(self) -> str | None:
        """Its label."""
        return self.model.labels.get("build")

    @property
    def timestamp(self) -> float | None:
        """Its date in seconds, if it has one."""
        return parse_date(self.model.labels.get("date"))

    def has_commit(self, short: str) -> bool:
        """Whether this is its build's commit hash, with fewer or more digits."""
        short, own = short.casefold(), COMMIT.search((self.build or "").casefold())
        if own is None or not _SHORT_HASH.fullmatch(short):
            return False
        return own[1].startswith(short) or short.startswith(own[1])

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


def shorten_hashes(name: str) -> str:
    """A build's or file's name with each commit hash cut to its first seven digits, as git does."""
    return COMMIT.sub(lambda commit: commit[0].removesuffix(commit[1][7:]), name)


def parse_date(label: str | None) -> float | None:
    """An ISO date in seconds since 1970, or None if it is no such date. The default zone is UTC."""
    try:
        date = datetime.fromisoformat(label or "")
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


def telling_keys(setups: Sequence[dict[str, str]]) -> list[str]:
    """The test and the platform, and whichever other labels tell these setups apart."""
    return [
        key
        for key in dict.fromkeys(key for setup in setups for key in setup)
        if key in ("test", "platform") or len({setup.get(key) for setup in setups}) > 1
    ]


def series_names(setups: Sequence[dict[str, str]]) -> list[str]:
    """For each series its test and platform, and whatever else tells it from the others."""
    shown = telling_keys(setups)
    return [", ".join(s[key] for key in shown if key in s) or UNLABELLED for s in setups]


def named_series(nights: Sequence[Night]) -> list[tuple[str, list[int]]]:
    """Each series' name, and the places of its nights."""
    groups = group_series(nights)
    names = series_names([series_setup(nights[at] for at in group) for group in groups])
    return list(zip(names, groups, strict=True))
