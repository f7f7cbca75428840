"""What the report's what-if needs of the platforms. The page evaluates the model's own terms."""

from collections.abc import Mapping, Sequence
from math import inf, isqrt
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost import names
from framecost.budgets.advice import Budget
from framecost.budgets.limits import MaxCount
from framecost.budgets.owners import Allowance
from framecost.budgets.percentiles import has_frames_for, to_percentile
from framecost.budgets.scene import Platform, SceneBudget, judge_play, judge_scene
from framecost.budgets.sheet import judge_sheet, weakness
from framecost.config.budgeting import Amount, Budgeting
from framecost.model.cost_model import CostModel
from framecost.model.effects import MIX_TOLERANCE, Band, Estimate
from framecost.model.export import ExportedResults, export_distance, export_results
from framecost.model.portions import Portion
from framecost.model.prediction import find_kind
from framecost.model.shares import add_sums, follow_totals, group_parts, list_parts
from framecost.model.tracing import Program, trace
from framecost.model.work import Work, list_sources
from framecost.regression import Floats
from framecost.reports import palette
from framecost.reports.formatting import short_names
from framecost.units import BYTES_IN

_MOST_SCENES = 12
_PERCENTILES = (50.0, 90.0, 95.0, 99.0)
_MATRIX_ENTRIES = 180_000
"""Each exported matrix is square in the sliders and scenes. So many entries take about 1 MB."""
_FEWEST_SLIDERS = 6


class Slider(msgspec.Struct, frozen=True):
    """A count that can be changed, with its measured range."""

    key: str
    """Its name on the page, which is the same for every platform."""
    name: str
    label: str
    colour: str
    min: float
    max: float
    end: float
    step: float
    pooled: bool
    """Whether it is an asset, whose count matters only as part of all the assets' load."""


class Start(msgspec.Struct, frozen=True):
    """A scene to start from."""

    name: str
    counts: list[float]
    """Of the sliders, of the sums, and then of the held kinds."""
    given: list[int]
    """The places of the counts that the scene names."""
    missing: list[tuple[str, float]]
    """The counts that it names and this platform's captures lack."""
    outside: list[str]
    """Why it is extrapolated, whatever the sliders say."""
    statistic: int | None
    """For the recorded play, which has a scene for each statistic. It is judged as recorded
    until a count is changed."""


class Statistic(msgspec.Struct, frozen=True):
    """A percentile or the mean, with its program: from the bands of `threads`, then `periodic`."""

    program: Program
    supported: bool
    recorded: Estimate
    recorded_supported: bool


class Ceilings(msgspec.Struct, frozen=True):
    """How far the counts may go for a time to earn a pass."""

    sliders: list[tuple[int, float]]
    starts: list[bool]
    """Whether each scene's held kinds are within theirs."""


class OwnerPanel(msgspec.Struct, frozen=True):
    """One owner's allowance on one thread. See `Allowance`."""

    owner: str
    thread: str
    amount: Amount
    results: ExportedResults | None
    ceilings: Ceilings
    sound: bool


class MemoryPanel(msgspec.Struct, frozen=True):
    """A memory column. A scene's peak is `excess` above the results."""

    column: str
    bytes_each: int
    results: ExportedResults
    excess: float
    recorded: float
    limit: float | None


class WhatIf(msgspec.Struct, frozen=True):
    """All that the panel knows of one platform."""

    platform: str
    frame_ms: float
    gap_ms: float
    sliders: list[Slider]
    sums: list[Slider]
    """Totals that are only the sums of their parts."""
    tied: list[int]
    """The places, among the sliders and sums, of the totals and their parts."""
    follow: Program
    """From the start's counts at those places, and then those named or NaN, to the counts."""
    joints: list[list[tuple[int, float]]]
    """For kinds that only moved together, their places and their mix."""
    ceilings: Ceilings
    owners: list[OwnerPanel]
    memory: list[MemoryPanel]
    memory_missing: bool
    """Whether memory that was not logged has a limit, so that nothing can pass."""
    held: list[str]
    starts: list[Start]
    threads: dict[str, ExportedResults]
    periodic: list[ExportedResults]
    overheads_ms: dict[str, float]
    statistics: list[Statistic]
    distance: list[list[float]]
    """See `export_distance`."""
    measured_only: bool
    """Whether only scenes like the measured ones can pass."""
    misfit: bool
    """Whether the fit failed its backtest, so that no predicted scene can pass."""
    hidden_ms: float
    """No shorter budget can pass, since a cap may hide so much work."""
    means_only: bool
    """Whether a predicted frame is a mean, whatever percentile was chosen."""


class Workbench(msgspec.Struct, frozen=True):
    """All that the what-if knows."""

    platforms: list[WhatIf]
    platform: str
    scenes: list[str]
    """The first is the one that decides, on `platform`."""
    statistics: list[str]
    """As the config writes them. The first is the one that the verdicts use."""
    reserve: str
    config: dict[str, Any]
    """The keys that an exported config needs beside its scenes, reserve and percentile."""
    paths: Sequence[str]
    colours: dict[str, str]
    mix_tolerance: float = MIX_TOLERANCE


def _slider(
    model: CostModel, key: str, name: str, colour: str, label: str, cells: list[SceneBudget]
) -> Slider:
    kinds = [kind for kind in (name, *list_parts(model.shares, name)) if kind in model.counts]
    ranges = {kind: np.array([model.counts[kind].min, model.counts[kind].max]) for kind in kinds}
    family = {part: model.shares[part] for part in list_parts(model.shares, name)}
    least, most = add_sums(family, ranges)[name].tolist()
    fitting = max(min(cell.max_counts.get(name, MaxCount()).count or 0, 3 * most) for cell in cells)
    now = max(cell.sums.get(name) or cell.counts.get(name, 0) for cell in cells)
    end = max(1.5 * most, 1.2 * fitting, 1.2 * now, 1e-9)
    step = 1.0 if least % 1 == most % 1 == 0 else 10 ** float(np.floor(np.log10(end)) - 2)
    end = step * float(np.ceil(end / step))
    pooled = model.assets is not None and name in model.assets.catalogue
    return Slider(key, name, label, colour, least, most, end, step, pooled)


def _statistic(platform: Platform, percentile: float | None) -> Statistic:
    model = platform.model
    recorded, objections = judge_play(platform, percentile if model.frames.gameplay else None)
    percentile = percentile if model.frame.tail else None

    def judged(*ends: Floats) -> Band:
        bands = [Band(*ends[at : at + 3]) for at in range(0, len(ends), 3)]
        return to_percentile(model, Work(model, bands), percentile)

    program = trace(judged, 3 * len(list_sources(model)))
    # The page decides for itself whether a cap may hide work, since that depends on the target.
    supported = all(objection.code == "unexplained" for objection in objections)
    return Statistic(program, has_frames_for(model, percentile), recorded, supported)


def _trace_following(model: CostModel, tied: list[str]) -> Program:
    shares = {name: share for name, share in model.shares.items() if name in tied}

    def follow(*inputs: Any) -> list[Any]:
        start, named = (dict(zip(tied, inputs[at:], strict=False)) for at in (0, len(tied)))
        counts = {name: n for name, n in start.items() if name in model.counts}
        every = add_sums(shares, follow_totals(shares, counts, named))
        return [every[name] for name in tied]

    return trace(follow, 2 * len(tied))


def _list_joints(model: CostModel) -> list[dict[str, float]]:
    every = (joint.mix for name in model.threads for joint in model.channels[name].joint)
    return list({frozenset(mix): mix for mix in every}.values())


def _choose_sliders(platforms: list[Platform], ranked: list[str], scenes: int) -> list[str]:
    """The largest kinds that were fitted, each with its group, as many as keep the page small."""
    models = [platform.model for platform in platforms]
    matrices = sum(len(list_sources(m)) + len(m.threads) + len(m.memory) + 1 for m in models)
    most = max(isqrt(_MATRIX_ENTRIES // matrices) - scenes, _FEWEST_SLIDERS)
    groups = [
        [total, *list_parts(m.shares, total)] for m in models for total in group_parts(m.shares)
    ]
    groups += [list(mix) for model in models for mix in _list_joints(model)]
    kin: dict[str, list[str]] = {}
    for group in sorted(groups, key=len):
        kin |= dict.fromkeys(group, group)
    chosen: dict[str, None] = {}
    for kind in ranked:
        moved = any(kind in m.channels[name].results.counted for m in models for name in m.threads)
        group = kin.get(kind, [kind])
        if moved and len(chosen) < most and len(group) <= 2 * most:
            chosen |= dict.fromkeys(group)
    # Platforms may spell one kind differently. It gets one slider, under its first name.
    meant = [[find_kind(model, name) for name in chosen] for model in models]
    return [
        name
        for at, name in enumerate(chosen)
        if not any(own[at] and own[at] in own[:at] for own in meant)
    ]


def _build_panel(
    platform: Platform,
    starts: list[tuple[SceneBudget, int | None]],
    keys: list[str],
    percentiles: list[float | None],
    colours: Mapping[str, str],
) -> WhatIf:
    model, cells = platform.model, [cell for cell, _ in starts]
    key_of = {name: key for key in keys if (name := find_kind(model, key))}
    changed = sorted(key_of, key=lambda name: name not in model.counts)
    kinds, held = (
        [n for n in changed if n in model.counts],
        [k for k in model.counts if k not in key_of],
    )
    place = {name: at for at, name in enumerate([*changed, *held])}
    scenes, short = [cell.counts for cell in cells], short_names(colours)
    joints = [mix for mix in _list_joints(model) if mix.keys() <= key_of.keys()]
    shades = {**colours} | {k: palette.colour_of(mix, colours) for mix in joints for k in mix}
    sliders = [
        _slider(
            model,
            key_of[n],
            n,
            palette.themed(shades.get(n, palette.OVERHEAD)),
            short.get(n, n),
            cells,
        )
        for n in changed
    ]
    related = {*model.shares, *group_parts(model.shares)}
    tied = [name for name in changed if name in related]
    limits = {use.column: use.limit for use in cells[0].memory}

    def start(cell: SceneBudget, statistic: int | None) -> Start:
        counts = cell.counts | cell.sums
        # A sum with no slider can only be exported as the counts that it gave.
        given = cell.given if place.keys() >= set(cell.given) else cell.counts
        found = (each for each in cell.findings if each.code == "extrapolated" and each.names)
        return Start(
            cell.scene,
            [counts[name] for name in place],
            [place[name] for name in given],
            [(names.find(name, keys) or name, n) for name, n in cell.missing.items()],
            [each.message for each in found if each.names[0] not in key_of][:3],
            statistic,
        )

    def bound(tops: Mapping[str, float]) -> Ceilings:
        fixed = {kind: top for kind, top in tops.items() if kind not in key_of}
        return Ceilings(
            [(place[kind], top) for kind, top in tops.items() if kind in key_of and top < inf],
            [all(scene[kind] <= top for kind, top in fixed.items()) for scene in scenes],
        )

    def export_owner(each: Allowance) -> OwnerPanel:
        results = export_results(each.portion, kinds, scenes) if each.portion else None
        return OwnerPanel(
            each.owner, each.thread, each.amount, results, bound(each.ceilings), each.sound
        )

    sources = [export_results(Portion.whole(each), kinds, scenes) for each in list_sources(model)]
    return WhatIf(
        platform=platform.name,
        frame_ms=platform.target.frame_ms,
        gap_ms=model.gap_ms,
        sliders=sliders[: len(kinds)],
        sums=sliders[len(kinds) :],
        tied=[place[name] for name in tied],
        follow=_trace_following(model, tied),
        joints=[[(place[kind], n) for kind, n in mix.items()] for mix in joints],
        ceilings=bound(platform.support.ceilings),
        owners=[export_owner(each) for each in platform.allowances],
        memory=[
            MemoryPanel(
                name,
                BYTES_IN[m.unit],
                export_results(Portion.whole(m.peak_results or m.results), kinds, scenes),
                m.excess,
                m.peak,
                limits[name],
            )
            for name, m in model.memory.items()
        ],
        memory_missing=len(limits) > len(model.memory),
        held=held,
        starts=[start(*each) for each in starts],
        threads=dict(zip(model.threads, sources, strict=False)),
        periodic=sources[len(model.threads) :],
        overheads_ms={name: cells[0].threads[name].overhead_ms or 0 for name in model.threads},
        statistics=[_statistic(platform, at) for at in percentiles],
        distance=export_distance(model, kinds, scenes),
        measured_only=bool(platform.support.negative),
        misfit=bool(platform.support.misfits),
        hidden_ms=platform.support.hidden_ms,
        means_only=model.frame.tail is None,
    )


def build_workbench(
    platforms: list[Platform],
    budget: Budget,
    colours: Mapping[str, str],
    options: Budgeting,
    paths: Sequence[str],
) -> Workbench:
    """The what-if for the weakest scenes and the cut list. `colours` ranks the kinds."""
    ranked = sorted(budget.sheet, key=weakness, reverse=True)
    scenes = list(dict.fromkeys(cell.scene for cell in ranked))[:_MOST_SCENES]
    # Every platform keeps a scene, even where each has its own.
    scenes += {cell.platform: cell.scene for cell in reversed(ranked)}.values()
    cells = [cell for cell in budget.sheet if cell.scene in scenes]
    cut = f"{budget.scene}, cut"
    if budget.cuts and budget.cuts.counts and cut not in scenes:
        on = {each.name: each for each in platforms if each.name in budget.cuts.platforms}
        cells += judge_sheet(on, {name: {cut: budget.cuts.counts} for name in on}, options)
        scenes.insert(1, cut)
    framed = any(each.model.frames.gameplay for each in platforms)
    percentiles = list(dict.fromkeys([options.judged_at, None, *_PERCENTILES * framed]))
    written = ["mean" if at is None else f"{at:.12g}" for at in percentiles]
    keys = _choose_sliders(platforms, list(colours), len(set(scenes)))

    def list_starts(platform: Platform) -> list[tuple[SceneBudget, int | None]]:
        own = [cell for cell in cells if cell.platform == platform.name]
        return [(cell, None) for cell in own if cell.judged == "predicted scene"] + [
            (judge_scene(platform, cell.scene, None, {}, replace(options, percentile=text)), at)
            for cell in own
            for at, text in enumerate(written if cell.judged != "predicted scene" else [])
        ]

    kept = ("owners", "memory", "platform_memory", "floors", "priorities")
    config = {key: msgspec.to_builtins(value) for key in kept if (value := getattr(options, key))}
    return Workbench(
        [_build_panel(each, list_starts(each), keys, percentiles, colours) for each in platforms],
        budget.platform,
        list(dict.fromkeys(scenes)),
        written,
        options.reserve,
        config,
        paths,
        {
            name: palette.themed(colour)
            for name, colour in (palette.REST | {"others": palette.OTHERS}).items()
        },
    )
