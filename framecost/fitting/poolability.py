"""Whether captures whose labels differ may be fitted as one.

A label of the setup settles that by itself. Any other may say how the game ran (`shadows: off`) or
only who ran it (`shift: late`), so the times decide.
"""

from collections.abc import Sequence

import numpy as np

from framecost.errors import FramecostError, listed
from framecost.findings import Finding
from framecost.frames.cleaning import shortlist_counts
from framecost.frames.reduction import Blocks
from framecost.labels import SETUP, Labelled, differences, group_by_labels
from framecost.regression import Floats, Indices
from framecost.regression.robust import thinning

UNLIKE_RATIO = 1.5
"""Runs of one setup seldom differ by this much in speed, even on a busy machine."""
_ALIKE = 1.1
"""Counts, or the loads that they add up to, are alike within this factor."""
_DEMEANED = 0.9
"""The share of each group's mean that is taken out before the load is fitted."""
_MOST_ROWS = 4000
_FEWEST_TESTS = 5


def check_poolable(
    captures: Sequence[Labelled], owner: Indices, blocks: Blocks, time: str
) -> list[Finding]:
    """Raise an error if the captures are of different things; else note the labels that differ.

    `owner` gives each block's capture. No message holds a value that was withheld.
    """
    keys_of: dict[tuple[int, ...], list[str]] = {}
    for key, groups in group_by_labels(captures).items():
        if key in SETUP:
            raise _unlike_error(captures, key, ", so one fit would be right for none")
        keys_of.setdefault(groups, []).append(key)
    findings = []
    for groups, keys in keys_of.items():
        group = np.array(groups)[owner]
        rows = (group >= 0) & (blocks.ms[time] > 0)
        counts = shortlist_counts(blocks.ms[time][rows], [n[rows] for n in blocks.counts.values()])
        ratio = None
        if not _restates_counts(group[rows], counts):
            ratio = speed_ratio(group[rows], blocks.ms[time][rows], counts, blocks.frames[rows])
        if ratio and ratio >= UNLIKE_RATIO:
            evidence = f", and their times by a factor of {ratio:.1f} at like counts"
            raise _unlike_error(captures, keys[0], evidence)
        evidence = (
            f"their times differ by {ratio - 1:.0%} at like counts"
            if ratio
            else "they share no counts at which to compare their times"
        )
        message = (
            f"The captures differ in {listed(keys)}, and were pooled: {evidence}. If they are of "
            f'different things, fit each with --by "{keys[0]}".'
        )
        findings.append(Finding("pooled", message, tuple(keys)))
    return findings


def _restates_counts(group: Indices, counts: list[Floats]) -> bool:
    """Whether each of many groups is one mix, and no two are the same: a sweep's tests."""
    if not counts or (groups := len(np.unique(group))) < _FEWEST_TESTS:
        return False
    mixes = (np.unique(np.column_stack([*counts, *more]), axis=0) for more in ([], [group]))
    return all(len(each) == groups for each in mixes)


def speed_ratio(group: Indices, ms: Floats, counts: list[Floats], frames: Floats) -> float | None:
    """By what factor the two most different groups differ at like counts; None if they have none.

    Rows are matched in narrow bins of their load, so a curve is not taken for a difference.
    """
    if not len(ms):
        return None
    load = _estimate_load(group, ms, counts)
    bins = np.unique(np.log(load / load.min()) // np.log(_ALIKE), return_inverse=True)[1]
    weight, total = np.zeros((2, group.max() + 1, bins.max() + 1))
    np.add.at(weight, (group, bins), frames)
    np.add.at(total, (group, bins), frames * np.log(ms / load))
    level = total / np.where(weight > 0, weight, np.nan)
    # Only the slowest and the fastest group of each shared bin are tried, and not every pair.
    shared = level[:, np.count_nonzero(weight, axis=0) > 1]
    gaps = []
    for bin_ in shared.T:
        one, other = np.argsort(bin_)[[0, np.isfinite(bin_).sum() - 1]]
        both = np.minimum(weight[one], weight[other])
        gaps.append(abs(np.nansum(both * (level[one] - level[other]))) / both.sum())
    return float(np.exp(max(gaps))) if gaps else None


def _estimate_load(group: Indices, ms: Floats, counts: list[Floats]) -> Floats:
    """Each row's counts as one positive number: the time that a straight line gives them.

    The line is fitted to quasi-demeaned data, so its slopes come from changes within the groups,
    and from those between them only for counts that stand still in each.
    """
    moving = [(n - n.mean()) / n.std() for n in counts if np.ptp(n) > (_ALIKE - 1) * abs(n).max()]
    table = np.column_stack([*moving, ms - ms.mean()])
    sizes = np.maximum(np.bincount(group), 1)
    means = np.column_stack([np.bincount(group, column) / sizes for column in table.T])
    rows = thinning(len(ms), _MOST_ROWS)
    within = table[rows] - _DEMEANED * means[group[rows]]
    work: Floats = table[:, :-1] @ np.linalg.lstsq(within[:, :-1], within[:, -1], rcond=None)[0]
    return work - float(work.min()) + float(ms.min())


def _unlike_error(captures: Sequence[Labelled], key: str, evidence: str) -> FramecostError:
    cause, each, example = f"the captures differ in '{key}'", f'fit each with --by "{key}"', "VALUE"
    if any(key in capture.withheld for capture in captures):
        each += " (which prints and stores its values)"
    else:
        values = differences([capture.metadata for capture in captures], [key])[key]
        example, cause = values[0], f"{cause} ({listed(values, 4)})"
    return FramecostError(
        f'{cause}{evidence}. Keep one with --where "{key}={example}", {each}, or pool them on '
        f'purpose with --where "{key}=*".'
    )
