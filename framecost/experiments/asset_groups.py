"""Measures very many assets by switching random groups of them on, one group in each visit.

Each round shuffles the assets and deals them into visits, as many as the frame has room for. With
more assets than visits the design is supersaturated: the fit learns what the traits cost, and an
asset that costs more than they say shows in every group that it is in.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import ceil

import msgspec
import numpy as np

from framecost import names
from framecost.config.scheduling import Scheduling
from framecost.errors import FramecostError, listed
from framecost.experiments.schedule import (
    DEFAULT_FRAME_MS,
    LEVELS,
    WARM_UP_FRAMES,
    Ranges,
    Schedule,
    check_name,
)
from framecost.findings import Finding
from framecost.model.cost_model import CostModel
from framecost.model.prediction import require_kind
from framecost.readers.limits import MAX_CELLS
from framecost.regression import Floats
from framecost.units import duration, figure

MAX_ASSETS = 5000
_DEFAULT_INSTANCES = 200
_MOST_COPIES = 16
"""More copies of one asset would find the caches warmer than they are in play."""
_ROUNDS = 6
"""An asset is in about this many groups, if that leaves room for a copy of each."""
_FEWEST_ROUNDS = 2
_FEWEST_FRAMES = 5
_MOST_VISITS, _MOST_CELLS = 5000, 5_000_000
"""A recorder holds the whole schedule, with a cell for each visit and asset."""
_EMPTY_SHARE = 0.1
"""Visits with no assets tell their cost from the overhead."""


class GroupSchedule(Schedule, frozen=True, kw_only=True):
    """A schedule whose visits list only the assets that are on."""

    kinds: list[str]
    assets: int
    rounds: int
    """The fewest visits that any asset is in."""
    findings: list[Finding]

    @property
    def columns(self) -> list[str]:
        return self.kinds


class _Room(msgspec.Struct, frozen=True):
    """What a visit may hold: in ms where a model gives the costs, and else in instances."""

    sizes: Floats
    """Of one of each asset."""
    capacity: float
    frame_ms: float
    """Of a full visit."""


def plan_groups(
    catalogue: Sequence[str] | None, model: CostModel | None, ranges: Ranges, options: Scheduling
) -> GroupSchedule:
    """Switch the catalogue's assets, or else the model's. Kinds in `ranges` are swept or held."""
    if options.mixes:
        raise FramecostError("Assets are switched in many groups, not few mixes. Drop --mixes.")
    assets, others = _choose_kinds(catalogue, model, ranges)
    room = _measure_room(assets, model, others, options)
    visits, frames = _divide_time(room, len(assets) + len(others), options)
    random = np.random.default_rng(options.seed)
    filled = visits - round(_EMPTY_SHARE * visits)
    share = room.capacity / ceil(_ROUNDS * len(assets) / filled)
    copies = (share / room.sizes).clip(1, _MOST_COPIES)
    dealt = _deal_groups(room, copies, random)
    groups = [next(dealt) for _ in range(filled)]
    appearances = Counter(at for group in groups for at in group)
    if (rounds := min(appearances[at] for at in range(len(assets)))) < _FEWEST_ROUNDS:
        raise _too_short_error(room, visits, options, priced=model is not None)
    for place in np.sort(random.choice(visits, visits - filled, replace=False)):
        groups.insert(place, {})
    swept = {
        kind: random.permutation(np.rint(low + (high - low) * np.resize(LEVELS, visits)))
        for kind, (low, high) in others.items()
    }
    spare = room.capacity - np.mean([room.sizes[list(g)] @ list(g.values()) for g in groups])
    frame_ms = room.frame_ms - float(spare) * (model is not None)
    return GroupSchedule(
        visits=[
            {assets[at]: n for at, n in group.items()} | {k: int(n[v]) for k, n in swept.items()}
            for v, group in enumerate(groups)
        ],
        settle=options.settle,
        frames=frames,
        warm_up=WARM_UP_FRAMES,
        frame_ms=frame_ms,
        seconds=(WARM_UP_FRAMES + visits * (options.settle + frames)) * frame_ms / 1000,
        largest_correlation=None,
        kinds=[*assets, *others],
        assets=len(assets),
        rounds=rounds,
        findings=list(_advise(assets, room, filled)),
    )


def _choose_kinds(
    catalogue: Sequence[str] | None, model: CostModel | None, ranges: Ranges
) -> tuple[list[str], Ranges]:
    """The assets, under the model's names where it has them, and the range of each other kind."""
    if catalogue is None:
        assert model
        assert model.assets
        catalogue = list(model.assets.catalogue)
    renamed = names.pair(catalogue, model.counts) if model else {}
    assets = [renamed.get(name, name) for name in catalogue]
    if model:
        ranges = {names.same(n, assets) or require_kind(model, n): r for n, r in ranges.items()}
        apart = model.counts.keys() - assets - model.shares.keys()
        held = {name: round(kind.typical) for name, kind in model.counts.items() if name in apart}
        ranges = {name: (count, count) for name, count in held.items()} | ranges
    given = set(names.pair(ranges, assets).values())
    assets = [name for name in assets if name not in given]
    if not 0 < len(assets) <= MAX_ASSETS:
        raise FramecostError(
            f"A plan switches 1 to {MAX_ASSETS:,} assets, and there are {len(assets):,}. "
            "Give --assets a catalogue of those to measure."
        )
    for name in assets:
        check_name(name)
    return assets, ranges


def _measure_room(
    assets: list[str], model: CostModel | None, others: Ranges, options: Scheduling
) -> _Room:
    if model is None:
        instances = options.instances or _DEFAULT_INSTANCES
        return _Room(np.ones(len(assets)), instances, options.frame_ms or DEFAULT_FRAME_MS)
    if options.instances:
        raise FramecostError("With a model, --frame-ms limits a visit. Leave out --instances.")
    channel = max((model.channels[n] for n in model.threads), key=lambda c: c.observed.steady_ms)
    sizes = np.array([channel.costs[n].ms if n in channel.costs else None for n in assets], float)
    if not (sizes > 0).any():
        raise FramecostError("The model has a cost for none of these assets. Plan without it.")
    sizes[~(sizes > 0)] = sizes[sizes > 0].mean()
    emptied = {name: 0.0 for name in assets if name in model.counts}
    rest = emptied | {name: high for name, (_, high) in others.items() if name in model.counts}
    rest_ms = channel.observed.steady_ms + model.gap_ms
    rest_ms += sum((channel.costs[k].ms or 0) * (n - model.typical[k]) for k, n in rest.items())
    frame_ms = options.frame_ms or channel.observed.steady_ms + model.gap_ms
    if frame_ms < rest_ms + np.median(sizes):
        raise FramecostError(
            f"A frame of {duration(frame_ms)} has no room for assets, since all else takes "
            f"{duration(rest_ms)}. Give a longer --frame-ms."
        )
    return _Room(sizes, frame_ms - rest_ms, frame_ms)


def _divide_time(room: _Room, kinds: int, options: Scheduling) -> tuple[int, int]:
    """As many short visits as fit in the time, and in a capture that can be read."""
    available = max(int(options.seconds * 1000 / room.frame_ms) - WARM_UP_FRAMES, 0)
    most = min(_MOST_VISITS, _MOST_CELLS // kinds)
    visits = max(min(available // (options.settle + _FEWEST_FRAMES), most), 1)
    # A recorder adds a few columns of its own.
    readable = int(0.9 * MAX_CELLS / (kinds + 20))
    return visits, min(available // visits - options.settle, readable // visits)


def _deal_groups(
    room: _Room, copies: Floats, random: np.random.Generator
) -> Iterator[dict[int, int]]:
    """Endless groups, with half to all of each asset's `copies`."""
    group, used = dict[int, int](), 0.0
    while True:
        counts = np.rint(copies * random.uniform(0.5, 1, len(copies))).clip(min=1)
        for at in random.permutation(len(copies)).tolist():
            size = counts[at] * room.sizes[at]
            # A random half of few assets is on, since all of them together tell nothing apart.
            if group and (
                used + size > room.capacity or at in group or 2 * len(group) >= len(copies)
            ):
                yield group
                group, used = {}, 0.0
            group[at], used = int(counts[at]), used + size


def _too_short_error(
    room: _Room, visits: int, options: Scheduling, *, priced: bool
) -> FramecostError:
    """Says how long it would take for each asset to be in enough groups, with one copy in each."""
    per_visit = max(room.capacity - room.sizes.mean(), room.capacity / 2) * (1 - _EMPTY_SHARE)
    groups = max(room.sizes.clip(max=room.capacity).sum() / per_visit, 2)
    needed = max(ceil((_ROUNDS + 1) * groups), 2 * visits)
    larger = "a longer --frame-ms" if priced else "more --instances"
    if visits >= min(_MOST_VISITS, _MOST_CELLS // len(room.sizes)):
        cause = f"{len(room.sizes):,} assets do not fit in the {visits:,} visits of one schedule."
        return FramecostError(f"{cause} Give {larger}, or plan for part of the catalogue.")
    frames = WARM_UP_FRAMES + 1 + needed * (options.settle + _FEWEST_FRAMES)
    return FramecostError(
        f"{options.seconds:g} s is too short to switch on each of {len(room.sizes):,} assets "
        f"{_FEWEST_ROUNDS} times, at {figure(room.frame_ms)} ms a frame. Give --seconds "
        f"{ceil(frames * room.frame_ms / 1000)}, a lower --settle, or {larger}."
    )


def _advise(assets: list[str], room: _Room, groups: int) -> Iterator[Finding]:
    if groups < len(assets):
        message = (
            f"{groups:,} groups cannot tell {len(assets):,} assets apart, so most costs will lean "
            "on their traits. Record longer or with a lower --settle, or add a run with another "
            "--seed, and fit them together with --assets."
        )
        yield Finding("supersaturated", message)
    if heavy := [assets[at] for at in np.flatnonzero(room.sizes > room.capacity)]:
        message = (
            f"One {listed(heavy, 5)} takes the frame past {duration(room.frame_ms)}, "
            "so each is switched on alone."
        )
        yield Finding("over-budget", message, tuple(heavy))
