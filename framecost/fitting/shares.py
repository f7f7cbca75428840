"""Finds the counts that are part of another: the visible, the active, or those at one LOD.

A part is never larger than its total, and rises in proportion to it. A smaller count that merely
follows the same action does much the same, so more is asked: that the part reaches its total
without ever crossing it, or that its share is clearly independent of the total. Where a name says
"visible", it is enough that the values do not contradict it.
"""

import re
from collections.abc import Mapping
from graphlib import CycleError

import numpy as np

from framecost import names
from framecost.errors import FramecostError, listed, nearest
from framecost.findings import Finding
from framecost.fitting.pool import Pool
from framecost.model.shares import Share, group_parts
from framecost.readers.columns.hints import words
from framecost.regression import Floats
from framecost.regression.jackknife import cluster_starts, jackknife_scores
from framecost.regression.least_squares import solve
from framecost.regression.robust import thinning

_NO_TOTAL = "none"
_QUALIFIER = re.compile(
    r"\b((in)?visible|vis|(in)?active|awake|asleep|sleeping|alive|idle|moving|ticking|culled|hidden"
    r"|rendered|drawn|shown|enabled|simulated|animated|near(by)?|far|(on|off) ?screen"
    r"|in (view|frustum|range)|lod( \d+)?)\b"
)
_FILLER = re.compile(r"\b(n|num|number|of|count|cnt|total|all)\b")
_ROWS = 1000
_SCREEN = 0.35
"""How far from 0 the rough slopes of `_share_is_independent` may be for a pair to be tested."""
_MOST_CROSSINGS = 0.02
"""A part that is counted a frame before its total may exceed it on this share of the rows."""
_LEAST_TOUCHES = 5
_LEAST_STEPS = 30
_LEAST_REACH = 0.5
"""A count that never comes this near to another could not have crossed it anyway."""
_ELASTICITY_TOLERANCE = 0.25
_LEAST_ELASTICITY = 0.4
_CLEAR_Z = 2.5
_CLUSTERS = 12


def find_shares(pool: Pool, declared: Mapping[str, str]) -> dict[str, Share]:
    """The share of each part. `declared` gives a part's total, or `none`, whatever is found."""
    rows = thinning(len(pool.capture), _ROWS)
    alone = (name for name in pool.blocks.counts if name not in pool.pooled)
    counts = {name: n for name in alone if (n := pool.blocks.counts[name][rows]).min() >= 0}
    summands = _find_summands(counts, [name for name in pool.kinds if name in counts])
    counts = {name: counts[name] for name in summands if counts[name].any()}
    totals = _choose_totals(counts, summands, per_frame=pool.per_frame)
    for written, total in declared.items():
        part = _require_count(written, summands)
        totals.pop(part, None)
        if names.fold(total) != _NO_TOTAL:
            totals[part] = _check_declared(pool, part, _require_count(total, summands))
    shares = {part: _measure(pool, part, total) for part, total in totals.items()}
    try:
        families = group_parts(shares)
    except CycleError as error:
        raise FramecostError("--part-of makes a count a part of itself. Drop one entry.") from error
    # A sum is known only through its parts, so it needs them all.
    for name in [*(name for name in summands if name not in families), *reversed(families)]:
        parts = [part for part, share in shares.items() if share.of == name]
        held = sorted(kind for part in parts for kind in summands[part])
        if name not in pool.kinds and held != sorted(summands[name]):
            shares = _bypass(pool, shares, name)
    return shares


def describe_shares(shares: Mapping[str, Share]) -> list[Finding]:
    """A finding for each total."""
    findings = []
    for total, parts in group_parts(shares).items():
        sizes = listed(
            (f"{p} ({shares[p].typical:.0%} ± {shares[p].spread:.0%})" for p in parts), 6
        )
        message = (
            f"Taken as part of {total}: {sizes}. In scenes, budgets and plans a part follows its "
            f"total. If that is wrong, give --part-of {parts[0]}={_NO_TOTAL}."
        )
        findings.append(Finding("part-of", message, (total, *parts)))
    return findings


def _find_summands(counts: dict[str, Floats], kinds: list[str]) -> dict[str, frozenset[str]]:
    """For each kind itself, and for each other count that is an exact sum of kinds, those kinds."""
    summands = {kind: frozenset([kind]) for kind in kinds}
    varying = [kind for kind in kinds if np.ptp(counts[kind])]
    if len(varying) < 2 or not (others := [name for name in counts if name not in summands]):
        return summands
    design, targets = (np.column_stack([counts[n] for n in some]) for some in (varying, others))
    factor = solve(design, targets[:, 0]).cov_factor
    chosen = factor @ ((design @ factor).T @ targets) > 0.5
    exact = np.isclose(design @ chosen, targets).all(axis=0) & (chosen.sum(axis=0) > 1)
    for at in np.flatnonzero(exact):
        summands[others[at]] = frozenset(varying[row] for row in np.flatnonzero(chosen[:, at]))
    return summands


def _choose_totals(
    counts: dict[str, Floats], summands: dict[str, frozenset[str]], *, per_frame: bool
) -> dict[str, str]:
    """For each part, the smallest sum that holds it, or else the total that it follows best."""
    order = sorted(counts, key=lambda name: counts[name].mean())
    if len(order) < 2:
        return {}
    table = np.array([counts[name] for name in order])
    steps = np.diff(table / table.mean(axis=1, keepdims=True))
    products = steps @ steps.T
    sizes = np.maximum(products.diagonal(), 1e-300)
    stems = {name: _stem(name) for name in order}
    sums = [name for name in order if len(summands[name]) > 1]
    totals: dict[str, str] = {}
    for at, part in enumerate(order):
        # A quick screen, since there may be 100,000 pairs.
        shortfall, share_sizes = sizes - products[at], sizes + sizes[at] - 2 * products[at]
        near = np.flatnonzero((np.abs(shortfall) < _SCREEN * sizes)[at + 1 :]) + at + 1
        near = near[(table[at] > _LEAST_REACH * table[near]).any(axis=1) & per_frame]
        near = near[(table[at] > table[near]).mean(axis=1) <= _MOST_CROSSINGS]
        touching = (table[at] == table[near]).sum(axis=1) >= _LEAST_TOUCHES
        near = near[touching | (shortfall < _SCREEN * share_sizes)[near]]
        qualified = bool(_QUALIFIER.search(words(part)))
        named = {t for t in order[at + 1 :] if _names_allow(part, t, stems)} if qualified else set()
        tried = named.union(order[place] for place in near)
        if holding := [total for total in sums if summands[part] < summands[total]]:
            totals[part] = holding[0]
        elif found := [
            total
            for total in sorted(tried - set(sums))
            if _is_part(counts[part], counts[total], len(counts), named=total in named)
        ]:
            closeness = dict(zip(order, products[at] / np.sqrt(sizes), strict=True))
            totals[part] = max(found, key=closeness.__getitem__)
    # Any counts can be added up. They are parts only if their names say so, or their sum is one.
    for total in reversed(sums):
        parts = [part for part in totals if totals[part] == total]
        said = any(_QUALIFIER.search(words(name)) for name in (total, *parts))
        if not (
            said or total in totals or all(_is_part(counts[p], counts[total], 2) for p in parts)
        ):
            totals = {part: whole for part, whole in totals.items() if whole != total}
    return totals


def _stem(name: str) -> set[str]:
    """What a name counts, whatever their state: `enem` for `enemies` and for `enemy_lod0`."""
    rest = _FILLER.sub("", _QUALIFIER.sub("", words(names.without_prefix(name))))
    return {re.sub(r"(ies|y|es|e|s)$", "", word) for word in rest.split()}


def _names_allow(part: str, total: str, stems: dict[str, set[str]]) -> bool:
    """Whether both count the same things, and the total is not another state of them."""
    same = not stems[part] or stems[part] == stems[total]
    return same and not _QUALIFIER.search(words(total))


def _is_part(part: Floats, total: Floats, counts: int, *, named: bool = False) -> bool:
    """Whether the values show that one count is a share of another, among so many `counts`."""
    crossings = np.count_nonzero(part > total + 1e-9)
    if crossings > _MOST_CROSSINGS * len(part) or not (np.ptp(total) and np.ptp(part)):
        return False
    # 1 + the slope is the part's elasticity, from the levels or the changes, whichever is surer.
    scale, present = total / total.mean(), total > 0
    gaps = part / part.mean() - scale
    views = _slope(scale - 1, gaps), _slope(np.diff(scale), np.diff(gaps))
    slope, error = min(views, key=lambda view: view[1])
    if named:
        return 1 + max(slope, *(each - _CLEAR_Z * se for each, se in views)) > _LEAST_ELASTICITY
    if abs(slope) > _ELASTICITY_TOLERANCE + _CLEAR_Z * error or 1 + slope < _CLEAR_Z * error:
        return False
    full = np.isclose(part, total) & present
    touches = len(set(total[1:][full[1:] & ~full[:-1]].tolist()))
    if touches >= _LEAST_TOUCHES * (1 + crossings):
        return True
    return not crossings and _share_is_independent(part[part > 0], total[part > 0], counts)


def _share_is_independent(part: Floats, total: Floats, counts: int) -> bool:
    """Whether the share's changes are unrelated to the total's, and so not to the part's.

    Regressed on the change of the log share, that of the log total has the slope 0 for a part, and
    -1/2 for two counts that each scatter about a common cause.
    """
    rises, gains = np.diff(np.log(total)), np.diff(np.log(part / total))
    if min(np.count_nonzero(rises), np.count_nonzero(np.abs(gains) > 1e-9)) < _LEAST_STEPS:
        return False
    (slope, error), (reverse, reverse_error) = _slope(rises, gains), _slope(gains, rises)
    z = _CLEAR_Z + np.log(counts) / 3
    near_zero = max(abs(slope), -reverse) < _ELASTICITY_TOLERANCE
    return bool(near_zero and max(abs(slope) + z * error, z * reverse_error - reverse) < 0.5)


def _slope(x: Floats, y: Floats) -> tuple[float, float]:
    """The slope of a line through zero, with its jackknife error over spans of the rows."""
    size = float(np.linalg.norm(x))
    slope = float(x @ y) / size**2
    scores = jackknife_scores(x[:, None] / size, y - slope * x, cluster_starts(len(x), _CLUSTERS))
    return slope, float(np.linalg.norm(scores)) / size


def _require_count(written: str, counts: Mapping[str, object]) -> str:
    if (name := names.find(written, counts)) is None:
        raise FramecostError(
            f"--part-of: there is no count '{written}'. {nearest(written, counts)}"
        )
    return name


def _check_declared(pool: Pool, part: str, total: str) -> str:
    counts = pool.blocks.counts
    over = np.mean(counts[part] > counts[total] + 1e-9)
    if over > _MOST_CROSSINGS or not counts[total].any():
        cause = f"it is larger in {over:.0%} of the rows" if over else "that is always 0"
        raise FramecostError(
            f"--part-of: {part} cannot be a part of {total}, since {cause}. Write PART=TOTAL."
        )
    return total


def _measure(pool: Pool, part: str, total: str) -> Share:
    """The share's mean and spread, with each frame weighted by its total."""
    own, whole = pool.blocks.counts[part], pool.blocks.counts[total]
    typical = pool.mean(own) / pool.mean(whole)
    squares = (own - typical * whole) ** 2 / np.where(whole > 0, whole, np.inf)
    return Share(total, typical, (pool.mean(squares) / pool.mean(whole)) ** 0.5)


def _bypass(pool: Pool, shares: dict[str, Share], name: str) -> dict[str, Share]:
    """The shares without this count, whose parts pass to its own total if it has one."""
    others = {part: share for part, share in shares.items() if name not in (part, share.of)}
    if name not in shares:
        return others
    parts = [part for part, share in shares.items() if share.of == name]
    return others | {part: _measure(pool, part, shares[name].of) for part in parts}
