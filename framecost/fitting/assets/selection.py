"""Decides which kinds are pooled, and by which traits and groups."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import compress

import numpy as np
from msgspec.structs import replace

from framecost import names
from framecost.config.fitting import Fitting
from framecost.errors import FramecostError, at, listed
from framecost.fitting.columns import MAX_KINDS
from framecost.fitting.pool import Pool
from framecost.model.traits import Asset, Assets, Features, Trait
from framecost.readers.catalogue import Catalogue
from framecost.regression import Flags

MAX_ASSETS = 5000
_FEWEST_POOLED = 50
"""Without a catalogue, fewer rare kinds are each fitted alone."""
_FEWEST_CATALOGUED = 5
_RARE_COUNT = 20
"""A kind of which there are no more than this on average is rare."""
_LEAST_FAMILY = 8
"""So many like names are variants of one thing, however many of each there are."""
_TIED_CHANGES = 10
"""With fewer changes, two assets may have come together by chance."""
_TIED_VIF = 100
_LEAST_GROUP = 2
_MOST_GROUPS = 100
FAMILY = "family"


def match_catalogue(pool: Pool, catalogue: Catalogue | None) -> dict[str, str]:
    """For each count that the catalogue lists, its name there."""
    if catalogue is None:
        return {}
    # Where an engine has several columns for an asset, the one that counts it is preferred.
    columns = sorted(pool.blocks.counts, key=lambda name: not pool.facts(name).primary)
    return {column: name for name, column in names.pair(catalogue.rows, columns).items()}


def select_assets(
    pool: Pool, kinds: Collection[str], options: Fitting, catalogue: Catalogue | None
) -> Assets | None:
    """The kinds to pool, with what is known of each. None if they are fitted one by one."""
    if not options.pools:
        if catalogue:
            raise FramecostError("--assets pools costs, so drop --method ols and --min-norm.")
        return None
    steered = [*options.pin, *options.shape, *(n for g in options.equal for n in g)]
    steered += [name for pair in options.interaction for name in pair]
    apart = {names.find(name, kinds) for name in steered}
    candidates = [k for k in kinds if k not in apart and pool.ranges[k][0] >= 0 < pool.ranges[k][1]]
    varying = [kind for kind in candidates if pool.ranges[kind][0] < pool.ranges[kind][1]]
    if len(varying) > MAX_ASSETS:
        raise FramecostError(
            f"{len(varying):,} counts change, and at most {MAX_ASSETS:,} can be fitted together. "
            "Choose some with --count, or sum them in a config."
        )
    if catalogue is None:
        rare = _find_rare(pool, varying) if pool.per_frame else []
        rows = {kind: Asset([], [family]) for kind, family in name_families(rare).items()}
        return _describe(rows, None) if rare else None
    listed_as = match_catalogue(pool, catalogue)
    rows = {k: Asset(*catalogue.rows[listed_as[k]]) for k in candidates if k in listed_as}
    if len(rows.keys() & varying) < _FEWEST_CATALOGUED:
        if len(listed_as) == min(len(catalogue.rows), len(pool.blocks.counts)) > 0:
            raise at(
                catalogue.name,
                f"only {len(rows.keys() & varying)} of its assets change in the capture, and "
                f"pooling needs {_FEWEST_CATALOGUED}. Fit without --assets, or record more.",
            )
        raise at(
            catalogue.name,
            f"lists {len(rows.keys() & varying)} of the counts that change, and pooling needs "
            f"{_FEWEST_CATALOGUED}. It has {listed(catalogue.rows, 3)}, and the capture has "
            f"{listed(pool.blocks.counts, 3) or 'none'}. Name the assets as the capture does.",
        )
    # Many that it lacks are pooled too, with no traits.
    unlisted = _find_rare(pool, [k for k in varying if k not in rows]) if pool.per_frame else []
    blank = Asset([None] * len(catalogue.traits), [""] * len(catalogue.groups))
    rows |= dict.fromkeys(unlisted, blank)
    return _describe(rows, catalogue)


def _find_rare(pool: Pool, kinds: list[str]) -> list[str]:
    """The kinds that are few or are variants of one another, if there are many of those."""
    if len(kinds) < _FEWEST_POOLED:
        return []
    family = name_families(kinds)
    sizes = Counter(family.values())
    rare = [
        kind
        for kind in kinds
        if sizes[family[kind]] >= _LEAST_FAMILY or pool.blocks.counts[kind].mean() <= _RARE_COUNT
    ]
    if len(kinds) - len(rare) > MAX_KINDS:
        return kinds
    return rare if len(rare) >= _FEWEST_POOLED else []


def find_tied(pool: Pool, least_changes: int = _TIED_CHANGES) -> set[str]:
    """The assets whose counts all but follow from the others', as a car's wheels do."""
    if len(pool.pooled) > MAX_KINDS:
        return set()
    steps = {name: np.diff(pool.blocks.counts[name]) for name in pool.pooled}
    steps = {name: step for name, step in steps.items() if np.count_nonzero(step) >= least_changes}
    if len(steps) < 2:
        return set()
    correlations = np.corrcoef(list(steps.values())) + 1e-9 * np.eye(len(steps))
    return set(compress(steps, np.linalg.inv(correlations).diagonal() > _TIED_VIF))


def name_families(kinds: Iterable[str]) -> dict[str, str]:
    """For each name, its longest start that others share: `SM_Rock` for `SM_Rock_03`."""
    starts = {
        kind: [kind[: word.end()] for word in re.finditer(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+", kind)]
        for kind in kinds
    }
    sizes = Counter(start for own in starts.values() for start in own)
    return {
        kind: next((start for start in reversed(own) if sizes[start] > 3), kind)
        for kind, own in starts.items()
    }


def _describe(rows: dict[str, Asset], catalogue: Catalogue | None) -> Assets:
    traits, groups = (catalogue.traits, catalogue.groups) if catalogue else ([], [FAMILY])
    values = np.array([row.traits for row in rows.values()], float).reshape(len(rows), -1).T
    described = []
    for name, own in zip(traits, values, strict=True):
        filled = np.nan_to_num(own)
        scale = float(np.abs(filled).mean()) or 1.0
        flag, blanks = len(np.unique(filled)) <= 2, bool(np.isnan(own).any())
        trait = Trait(name, float(filled.min()), float(filled.max()), scale, flag, blanks)
        if catalogue and name in catalogue.ticked:
            trait = replace(trait, blanks=False, optional=True)
        elif blanks:
            trait = _describe_blanks(trait, np.isnan(own), rows.values())
        described.append(trait)
    sizes = Counter((at, g) for row in rows.values() for at, g in enumerate(row.groups) if g)
    largest = [key for key, size in sizes.most_common(_MOST_GROUPS) if size >= _LEAST_GROUP]
    levels = {name: [g for own, g in largest if own == at] for at, name in enumerate(groups)}
    return Assets({}, [], rows, Features(described, levels), catalogue is not None)


def _describe_blanks(trait: Trait, blank: Flags, rows: Collection[Asset]) -> Trait:
    """With where it is usually blank, by the column of groups that foretells that best."""
    # A row with nothing in it, as an unlisted asset has, says nothing of what is usual.
    filled = np.array([any(row.groups) or any(x is not None for x in row.traits) for row in rows])
    blank, columns = blank[filled], np.array([row.groups for row in rows], str)[filled].T
    trait, tried = replace(trait, optional=bool(2 * blank.sum() > len(blank))), []
    for place, column in enumerate(columns):
        groups, member, sizes = np.unique(column, return_inverse=True, return_counts=True)
        usual = 2 * np.bincount(member, blank) > sizes
        # A lone asset's cell may just have been forgotten.
        usual &= (sizes >= _LEAST_GROUP) | trait.optional
        optional_in = dict(zip(groups.tolist(), usual.tolist(), strict=True))
        optional_in.pop("", None)
        misses = np.count_nonzero(usual[member] != blank)
        tried.append((misses, replace(trait, optional_in=optional_in, optional_by=place)))
    return min(tried, key=lambda each: each[0])[1] if tried else trait


def list_unrecorded(pool: Pool, catalogue: Catalogue | None) -> dict[str, Asset]:
    """The catalogue's assets of which the captures had none, under the capture's names if any."""
    column_of = {name: column for column, name in match_catalogue(pool, catalogue).items()}
    return {
        column_of.get(name, name): Asset(*row)
        for name, row in (catalogue.rows.items() if catalogue else ())
        if name not in column_of or pool.ranges[column_of[name]] == (0, 0)
    }
