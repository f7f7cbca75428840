"""Labels: what a run says of itself, and the one rule for which of them make runs unlike."""

from collections.abc import Iterable, Mapping

from framecost.names import fold

Labels = Mapping[str, str]

SETUP = (
    *("test", "platform", "config", "deviceprofile", "editor", "application", "cpu", "gpu"),
    *("device", "profile", "quality", "resolution"),
)
"""The labels that say what was run, and on what. Runs that differ in one are never pooled by
`fit`, judged by `compare`, or put in one series of a history."""


def setup_of(labels: Labels) -> dict[str, str]:
    """Those of a run's labels that are in `SETUP`."""
    return {key: labels[key] for key in SETUP if key in labels}


def differences(runs: Iterable[Labels], keys: Iterable[str] = SETUP) -> dict[str, list[str]]:
    """Each key for which the runs have several values, with those values.

    Letter case makes no difference, and nor does a run that lacks the key.
    """
    every = list(runs)
    values = {key: {fold(run[key]): run[key] for run in every if key in run} for key in keys}
    return {key: list(found.values()) for key, found in values.items() if len(found) > 1}
