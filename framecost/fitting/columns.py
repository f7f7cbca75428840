"""Decides which of the counts are kinds of their own: not totals, and not other names for one."""

import re
from collections.abc import Collection, Mapping
from itertools import compress

import msgspec
import numpy as np

from framecost.errors import listed
from framecost.findings import Finding
from framecost.fitting.pool import Pool
from framecost.model.mixes import connected_components
from framecost.readers.capture import CountFacts
from framecost.regression import Floats
from framecost.regression.least_squares import solve
from framecost.regression.robust import thinning

MAX_KINDS = 500
_ROWS = 1500
_COLUMNS_AT_ONCE = 500
"""Of the correlation matrix, which would take gigabytes for the widest captures."""
# The correlation from which two columns are aliases; a lower one will do for a single class.
_SAME_ENTITY, _SAME_CLASS = 0.9995, 0.98
_MOSTLY_A_SUM = 0.25
_NEARLY = 0.1
"""How far a total may be from a sum: in each weight, and as a share of its spread."""
_LOADING_BLOCKS = 10
_MANY_MAPS = 7
_MOST_BLENDED = 20
"""Of more counts than this, only those that are named as totals are tested for being one."""
_GENERIC = re.compile(
    r"(?i)((n|num|total|active|all)[ _]?)*(game[ _]?|u)?"
    r"(object|node|entit(y|ie)|actor|component|instance)s?"
    r"([ _]?count)?"
)
_IDLE = re.compile(r"(?i)culled|pooled|inactive|idle|free|unused|sleep|hidden|dead")
_Facts = dict[str, CountFacts]


class Columns(msgspec.Struct, frozen=True):
    """The kinds, each with the other columns that count it, and why the rest are out."""

    kinds: dict[str, list[str]]
    left_out: dict[str, str]
    findings: list[Finding]


def choose_columns(pool: Pool, *, keep_all: bool, keep: Collection[str] = ()) -> Columns:
    """Leave out totals, aliases and scenery, unless the user named them or asked for OLS.

    Those in `keep` are kinds in any case: a catalogue lists them.
    """
    first = pool.captures[0].header
    if keep_all or first.counts_named:
        return Columns({name: [] for name in pool.blocks.counts}, {}, [])
    rows = thinning(len(pool.capture), _ROWS)
    varying = {name: n[rows] for name, n in pool.blocks.counts.items() if np.ptp(n[rows])}
    facts = {name: pool.facts(name) for name in varying}
    totals = {name for name in varying if facts[name].total}
    totals |= _find_totals(
        {k: n for k, n in varying.items() if k not in totals}, first.engine_counts
    )
    rest = {name: n for name, n in varying.items() if name not in totals or name in keep}
    aliases = _find_aliases(rest, facts) if first.engine_counts else {}
    aliases = dict(pair for group in aliases.items() for pair in _split_group(*group, keep))
    if aliases:
        totals |= _find_components(pool.blocks.counts, aliases, facts)
        totals |= _find_blends({name: rest[name] for name in aliases if name not in totals})
    totals.difference_update(keep)
    left_out = dict.fromkeys(sorted(totals), "a total of other counts")
    scenery = _find_scenery(pool, [name for name in aliases or rest if name not in totals])
    scenery = [name for name in scenery if name not in keep]
    # Over many maps, their own overheads average out, and such a count shows its cost.
    least = _MANY_MAPS + len(scenery)
    across = [name for name in scenery if _count_levels(pool.blocks.counts[name]) >= least]
    scenery = [name for name in scenery if name not in across]
    left_out |= dict.fromkeys(scenery, "changes only with the map")
    idle = sorted(_find_idle({n: varying[n] for n in rest if n not in (*totals, *keep)}))
    left_out |= dict.fromkeys(idle, "the rest of a pool")
    left_out |= {name: f"counts the same as {kind}" for kind in aliases for name in aliases[kind]}
    findings = [
        Finding(
            "merged",
            f"{kind} stands also for {listed(names, 5)}, which moved with it. Its cost is that "
            "of them all.",
            (kind, *names),
        )
        for kind, names in aliases.items()
        if any(facts[name].entity != facts[kind].entity for name in names) and kind not in totals
    ]
    if totals:
        message = (
            "Left out as sums of other counts, whose cost they would take: "
            f"{listed(sorted(totals), 6)}. Name the counts with --count to choose otherwise."
        )
        findings.append(Finding("total", message, tuple(sorted(totals))))
    if idle:
        message = (
            f"Left out as the rest of a pool whose size is fixed: {listed(idle)}. The cost of "
            "another kind in that pool is what one costs more than these do."
        )
        findings.append(Finding("total", message, tuple(idle)))
    if scenery:
        message = (
            f"{listed(scenery, 4)} changed only with the map, so its cost is part of each map's "
            "overhead. To measure it, record with its count changing within one map."
        )
        findings.append(Finding("constant", message, tuple(scenery)))
    if across:
        message = (
            f"{listed(across, 4)} changed only with the map, so its cost comes from how the maps "
            "differ, and holds whatever else they have more of along with it."
        )
        findings.append(Finding("correlated", message, tuple(across)))
    kinds = {name: aliases.get(name, []) for name in pool.blocks.counts if name not in left_out}
    return Columns(kinds, left_out, findings)


def _split_group(
    kind: str, others: list[str], keep: Collection[str]
) -> list[tuple[str, list[str]]]:
    """A group of aliases, under the first that must be kept. Any other such stands alone."""
    first, *more = [name for name in [kind, *others] if name in keep] or [kind]
    rest = [name for name in [kind, *others] if name != first and name not in keep]
    return [(first, rest), *((name, []) for name in more)]


def _regress_on_others(name: str, counts: dict[str, Floats]) -> tuple[Floats, float]:
    """Each other count's weight in this one, and the share of its spread that they leave."""
    others = [n for other, n in counts.items() if other != name]
    design = np.column_stack([np.ones(len(counts[name])), *others])
    weights = solve(design, counts[name]).coefs
    return weights, float((counts[name] - design @ weights).std() / counts[name].std())


def _find_explained(targets: dict[str, Floats], by: dict[str, Floats], most: float) -> set[str]:
    """The targets of whose spread a regression on the counts in `by` leaves under `most`."""
    if not (targets and by):
        return set()
    design, wanted = (_standardize(counts).T for counts in (by, targets))
    resid = wanted - design @ np.linalg.lstsq(design, wanted, rcond=1e-10)[0]
    return set(compress(targets, np.linalg.norm(resid, axis=0) < most))


def _standardize(counts: dict[str, Floats]) -> Floats:
    """A row for each count, with mean 0 and norm 1, so that their products are correlations."""
    table = np.array(list(counts.values()), float)
    table -= table.mean(axis=1, keepdims=True)
    table /= np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1e-300)
    return table


def _find_totals(counts: dict[str, Floats], engine_counts: bool) -> set[str]:
    """Counts that are named as totals and all but follow from the others, or are sums of them."""
    parts = {name: n for name, n in counts.items() if "total" not in name.casefold()}
    totals = _find_explained({n: counts[n] for n in counts if n not in parts}, parts, 0.02)
    totals |= set() if engine_counts else _find_scene_totals(counts, totals)
    left = {name: n for name, n in counts.items() if name not in totals}
    if not engine_counts and 3 <= len(left) < len(next(iter(left.values()))) - 3:
        design = np.column_stack(list(left.values()))
        for direction in solve(design, design[:, 0]).null_space.T:
            signs = np.round(direction / np.abs(direction).max(), 6)
            for sign in (1, -1):
                whole = (signs == sign).sum() == 1 and (signs == -sign).sum() >= 2
                if whole and np.isin(signs, (-1, 0, 1)).all():
                    totals.add(list(left)[int((signs == sign).argmax())])
        totals |= _find_near_sums({name: n for name, n in left.items() if name not in totals})
    if len(left) > MAX_KINDS:
        # Too many to regress on each other, but one may be about the sum of all the rest.
        every = sum(left.values())
        totals |= {name for name, n in left.items() if np.std(every - 2 * n) < _NEARLY * n.std()}
    return totals


def _find_scene_totals(counts: dict[str, Floats], known: set[str]) -> set[str]:
    """Counts to which each entity of two or more kinds adds one or more.

    They must be named like `node_count`, unless they follow exactly.
    """
    left = {name: n for name, n in counts.items() if name not in known}
    generic, totals = set(filter(_GENERIC.fullmatch, left)), set[str]()
    for name in left if len(left) <= _MOST_BLENDED else generic:
        kinds = {other: n for other, n in left.items() if other not in (name, *generic, *totals)}
        if len(kinds) < 2 or len(np.unique(counts[name])) < 10 * min(len(kinds), 3):
            continue  # Any few mixes can be blended.
        weights, unexplained = _regress_on_others(name, kinds | {name: counts[name]})
        shares = weights[1:] * [n.std() for n in kinds.values()] / counts[name].std()
        adding = (weights[1:] > 1 - _NEARLY) & (shares > _NEARLY)
        follows = unexplained < (_NEARLY if name in generic else 1e-6)
        if follows and adding.sum() > 1 and shares.min() > -_NEARLY:
            parts = np.corrcoef(np.array(list(compress(kinds.values(), adding))))
            totals |= {name} if parts.min() < 1 - _NEARLY else set()  # Else all move as one.
    return totals


def _find_idle(counts: dict[str, Floats]) -> set[str]:
    """Counts such as `culled`, which hold the rest of a pool of a fixed size."""
    idle = {name: n for name, n in counts.items() if _IDLE.search(name)}
    others = {name: n for name, n in counts.items() if name not in idle}
    if not 0 < len(others) <= min(MAX_KINDS, len(next(iter(counts.values()), ())) - 3):
        return set()
    exact = _find_explained(idle, others, 1e-6)
    return {n for n in exact if _regress_on_others(n, others | {n: idle[n]})[0][1:].max() < 1e-6}


def _find_near_sums(counts: dict[str, Floats]) -> set[str]:
    """Counts that are the sum of some others and of a few things that have no column.

    Row i of the precision matrix P holds the regression of count i on the others: its weights
    are -P[i, j] / P[i, i], and its residual variance is 1 / P[i, i].
    """
    if not 3 <= len(counts) <= MAX_KINDS:
        return set()
    covariance = np.cov(np.array(list(counts.values())))
    precision = np.linalg.inv(covariance + 1e-9 * np.diag(covariance.diagonal()))
    weights = np.eye(len(counts)) - precision / precision.diagonal()[:, None]
    sd = np.sqrt(covariance.diagonal())
    ones, zeros = np.abs(weights - 1) < _NEARLY, np.abs(weights) * sd < _NEARLY**2 * sd[:, None]
    explained = precision.diagonal() * covariance.diagonal() > _NEARLY**-2
    return set(compress(counts, explained & (ones | zeros).all(axis=1) & (ones.sum(axis=1) > 1)))


def _find_components(
    counts: Mapping[str, Floats], aliases: dict[str, list[str]], facts: _Facts
) -> set[str]:
    """Counts of components, which step with the entities that own them.

    The sum is seldom exact, since rare entities read as 0 and late ones may have no name. Fitted
    as a kind, it would take its owners' cost by that small difference.
    """
    steps = {name: np.diff(counts[name]) for name in aliases}
    rows = np.flatnonzero(np.any(list(steps.values()), axis=0))
    steps = {name: step[rows[thinning(len(rows), _ROWS)]] for name, step in steps.items()}
    owners = {
        kind: steps[kind]
        for kind, names in aliases.items()
        if any(facts[name].primary for name in [kind, *names])
    }
    if not owners or len(next(iter(owners.values()))) < 3 * len(owners) + 10:
        return set()
    others = {name: step for name, step in steps.items() if name not in owners and np.ptp(step)}
    return _find_explained(others, owners, _MOSTLY_A_SUM)


def _find_scenery(pool: Pool, names: list[str]) -> list[str]:
    """The counts that change only where a map loads, in captures where others change in play."""
    loads = pool.blocks_at(lambda capture: capture.map_changes)
    if not len(loads):
        return []
    near = np.zeros(len(pool.capture), bool)
    for block in loads:
        near[max(block - _LOADING_BLOCKS, 0) : block + _LOADING_BLOCKS] = True
    changes = {name: np.diff(pool.blocks.counts[name]) != 0 for name in names}
    still = [name for name in names if not (changes[name] & ~near[1:]).any()]
    return still if len(still) < len(names) else []


def _count_levels(n: Floats) -> int:
    """How many values a count rests at, without those that it passes while a map loads."""
    return int(np.count_nonzero(np.unique(n, return_counts=True)[1] > 2 * _LOADING_BLOCKS))


def _find_blends(counts: dict[str, Floats]) -> set[str]:
    """Components that several kinds bring along, such as the meshes of enemies and of allies."""
    blends: set[str] = set()
    if not 3 <= len(counts) <= MAX_KINDS:
        return blends
    design = np.column_stack([np.ones(len(next(iter(counts.values())))), *counts.values()])
    tied = solve(design, design[:, 0]).undecided[1:]
    suspects = [name for name, is_tied in zip(counts, tied, strict=True) if is_tied]
    for name in sorted(suspects, key=lambda name: -counts[name].std()):
        left = {other: n for other, n in counts.items() if other not in blends}
        weights, unexplained = _regress_on_others(
            name, {other: left[other] for other in suspects if other in left}
        )
        if unexplained < 1e-6 and (weights[1:] > -1e-6).all():
            blends.add(name)
    return blends


def _find_aliases(counts: dict[str, Floats], facts: _Facts) -> dict[str, list[str]]:
    """Groups of columns that move as one, each under the name that counts it most truly."""
    names = list(counts)
    if len(names) < 2:
        return {}
    scores = _standardize(counts)
    entities = np.unique([facts[name].entity or name for name in names], return_inverse=True)[1]
    linked = np.zeros((len(names), len(names)), bool)  # Its upper triangle is enough.
    for start in range(0, len(names), _COLUMNS_AT_ONCE):
        some = slice(start, start + _COLUMNS_AT_ONCE)
        least = np.where(entities[some, None] == entities[start:], _SAME_CLASS, _SAME_ENTITY)
        linked[some, start:] = scores[some] @ scores[start:].T > least
    aliases = {}
    for group in connected_components(linked):
        members = [names[at] for at in group]
        kind = _name_group(members, counts, facts)
        aliases[kind] = [name for name in members if name != kind]
    return aliases


def _name_group(members: list[str], counts: dict[str, Floats], facts: _Facts) -> str:
    """The column that names a group of aliases: the primary count of its main class.

    Another column of that class is preferred if the two differ, since an editor can double the
    primary count and a threshold can hide it.
    """
    by_class: dict[str, list[str]] = {}
    for name in sorted(members, key=lambda name: not facts[name].primary):
        by_class.setdefault(facts[name].entity, []).append(name)

    def rank(name: str) -> tuple[bool, bool, int, float, str]:
        same = by_class[facts[name].entity]
        return facts[name].helper, not facts[same[0]].primary, -len(same), -counts[name].std(), name

    first, *others = by_class[facts[min(members, key=rank)].entity]
    differing = (name for name in others if not np.array_equal(counts[name], counts[first]))
    return next(differing, first) if facts[first].primary else first
