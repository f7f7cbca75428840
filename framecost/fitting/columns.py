"""Decides which of the counts are kinds of their own: not totals, and not other names for one."""

from dataclasses import dataclass

import numpy as np

from framecost.errors import listed
from framecost.findings import Finding
from framecost.fitting.pool import Pool
from framecost.model.mixes import connected
from framecost.regression import Floats
from framecost.regression.least_squares import solve

_ROWS = 1500
_SAME_ENTITY = 0.9995
_SAME_CLASS = 0.98
_MOSTLY_A_SUM = 0.25
_LOADING_BLOCKS = 10
_ACTORS = "ActorCount/"


@dataclass(frozen=True, slots=True)
class Columns:
    """The kinds, each with the other columns that count it, and why the rest are out."""

    kinds: dict[str, list[str]]
    left_out: dict[str, str]
    findings: list[Finding]


def chosen_columns(pool: Pool, *, keep_all: bool) -> Columns:
    """Weed the counts, unless the user named them or asked for the textbook fit."""
    first = pool.captures[0]
    if keep_all or first.counts_named:
        return Columns({name: [] for name in pool.blocks.counts}, {}, [])
    rows = slice(None, None, 1 + len(pool.capture) // _ROWS)
    varying = {name: n[rows] for name, n in pool.blocks.counts.items() if np.ptp(n[rows])}
    totals = _totals(varying, first.engine_counts)
    rest = {name: n for name, n in varying.items() if name not in totals}
    aliases = _aliases(rest) if first.engine_counts else {}
    if aliases:
        totals |= _components(pool.blocks.counts, aliases)
        totals |= _blends({name: rest[name] for name in aliases if name not in totals})
    left_out = dict.fromkeys(totals, "a total of other counts")
    scenery = _scenery(pool, [name for name in aliases or rest if name not in totals])
    left_out |= dict.fromkeys(scenery, "changes only with the map")
    left_out |= {name: f"counts the same as {kind}" for kind in aliases for name in aliases[kind]}
    findings = [
        Finding(
            "merged",
            f"{kind} stands also for {listed(names, 5)}, which moved with it. Its cost is that "
            "of them all.",
            (kind, *names),
        )
        for kind, names in aliases.items()
        if {_stem(name) for name in names} - {_stem(kind)} and kind not in totals
    ]
    if totals:
        message = (
            "Left out as sums of other counts, whose cost they would take: "
            f"{listed(sorted(totals), 6)}. Name the counts with --count to choose otherwise."
        )
        findings.append(Finding("total", message, tuple(sorted(totals))))
    if scenery:
        message = (
            f"{listed(scenery, 4)} changed only with the map, so its cost is part of each map's "
            "overhead. To measure it, record with its count changing within one map."
        )
        findings.append(Finding("constant", message, tuple(scenery)))
    kinds = {name: aliases.get(name, []) for name in pool.blocks.counts if name not in left_out}
    return Columns(kinds, left_out, findings)


def _stem(name: str) -> str:
    return name.rpartition("/")[2]


def _is_called_total(name: str) -> bool:
    return "total" in name.casefold()


def _fit_by_others(name: str, counts: dict[str, Floats]) -> tuple[Floats, float]:
    """Each other count's weight in this one, and the share of its spread that they leave."""
    others = [n for other, n in counts.items() if other != name]
    design = np.column_stack([np.ones(len(counts[name])), *others])
    weights = solve(design, counts[name]).coefficients
    return weights, float((counts[name] - design @ weights).std() / counts[name].std())


def _totals(counts: dict[str, Floats], engine_counts: bool) -> set[str]:
    parts = {name: n for name, n in counts.items() if not _is_called_total(name)}
    totals = set()
    for name in counts.keys() - parts.keys():
        # An engine's total also holds classes too rare to be listed, so it is not quite a sum.
        siblings = any(part.split("/")[0] == name.split("/")[0] for part in parts)
        if (engine_counts and siblings) or (
            parts and _fit_by_others(name, parts | {name: counts[name]})[1] < 0.02
        ):
            totals.add(name)
    left = {name: n for name, n in counts.items() if name not in totals}
    if not engine_counts and 3 <= len(left) < len(next(iter(left.values()))) - 3:
        design = np.column_stack(list(left.values()))
        for direction in solve(design, design[:, 0]).blind.T:
            signs = np.round(direction / np.abs(direction).max(), 6)
            for sign in (1, -1):
                whole = (signs == sign).sum() == 1 and (signs == -sign).sum() >= 2
                if whole and np.isin(signs, (-1, 0, 1)).all():
                    totals.add(list(left)[int((signs == sign).argmax())])
    return totals


def _components(counts: dict[str, Floats], aliases: dict[str, list[str]]) -> set[str]:
    """What is no actor, and steps with the actors that bring it along.

    The sum is seldom exact, since rare actors read as 0 and late ones may have no name. Fitted
    as a kind, it would take its owners' cost by that small difference.
    """
    steps = {name: np.diff(counts[name]) for name in aliases}
    rows = np.flatnonzero(np.any(list(steps.values()), axis=0))
    steps = {name: step[rows[:: 1 + len(rows) // _ROWS]] for name, step in steps.items()}
    actors = {
        kind: steps[kind]
        for kind, names in aliases.items()
        if any(name.startswith(_ACTORS) for name in [kind, *names])
    }
    if not actors or len(next(iter(actors.values()))) < 3 * len(actors) + 10:
        return set()
    return {
        name
        for name in steps.keys() - actors.keys()
        if np.ptp(steps[name])
        and _fit_by_others(name, actors | {name: steps[name]})[1] < _MOSTLY_A_SUM
    }


def _scenery(pool: Pool, names: list[str]) -> list[str]:
    """The counts that change only where a map loads, in captures where others change in play."""
    loads = pool.blocks_at(lambda capture: capture.map_changes)
    if not len(loads):
        return []
    near = np.zeros(len(pool.capture), bool)
    near[(loads[:, None] + np.arange(-_LOADING_BLOCKS, _LOADING_BLOCKS)).clip(0, len(near) - 1)] = (
        True
    )
    changes = {name: np.diff(pool.blocks.counts[name]) != 0 for name in names}
    still = [name for name in names if not (changes[name] & ~near[1:]).any()]
    return still if len(still) < len(names) else []


def _blends(counts: dict[str, Floats]) -> set[str]:
    """Components that several kinds bring along, such as the meshes of enemies and of allies."""
    blends: set[str] = set()
    if len(counts) < 3:
        return blends
    design = np.column_stack([np.ones(len(next(iter(counts.values())))), *counts.values()])
    tied = solve(design, design[:, 0]).undecided[1:]
    suspects = [name for name, is_tied in zip(counts, tied, strict=True) if is_tied]
    for name in sorted(suspects, key=lambda name: -counts[name].std()):
        left = {other: n for other, n in counts.items() if other not in blends}
        weights, unexplained = _fit_by_others(
            name, {other: left[other] for other in suspects if other in left}
        )
        if unexplained < 1e-6 and (weights[1:] > -1e-6).all():
            blends.add(name)
    return blends


def _aliases(counts: dict[str, Floats]) -> dict[str, list[str]]:
    """Groups of columns that move as one, each under the name that counts it most truly."""
    names = list(counts)
    if len(names) < 2:
        return {}
    correlation = np.corrcoef(list(counts.values()))
    stems = np.array([_stem(name) for name in names])
    linked = correlation > np.where(stems[:, None] == stems, _SAME_CLASS, _SAME_ENTITY)
    aliases = {}
    for group in connected(linked):
        members = [names[at] for at in group]
        kind = _truest(members, counts)
        aliases[kind] = [name for name in members if name != kind]
    return aliases


def _truest(members: list[str], counts: dict[str, Floats]) -> str:
    """An actor's own count, unless its tick count shows that to be doubled or cut off at five."""

    def rank(name: str) -> tuple[bool, bool, bool]:
        stem = _stem(name)
        helper = stem.endswith(("Component", "Controller", "Weapon", "State"))
        return helper, _ACTORS + stem not in members, f"Ticks/{stem}" not in members

    stem = _stem(min(members, key=lambda name: (rank(name), -counts[name].std(), name)))
    same = [name for name in members if _stem(name) == stem]
    actors, ticks = _ACTORS + stem, f"Ticks/{stem}"
    if actors in same and ticks in same:
        return actors if np.array_equal(counts[actors], counts[ticks]) else ticks
    return actors if actors in same else same[0]


def hidden_actors(name: str, counts: Floats) -> Floats | None:
    """Where Unreal may have written 0 for up to five actors, if this count passes through that."""
    if not name.startswith(_ACTORS) or counts.min() > 0 or not counts.any():
        return None
    # A block's mean can lie below six even so, where the count crosses the threshold within it.
    below, just_above = ((counts > low) & (counts <= low + 5) for low in (0, 5))
    crosses = below.sum() < 0.3 * just_above.sum() and np.ptp(counts[counts > 5]) > 0
    return 1.0 * (counts == 0) if crosses else None
