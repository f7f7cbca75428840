"""What the report's what-if panel needs of a platform. The page evaluates the model's own terms."""

import msgspec
import numpy as np

from framecost.budgets.percentiles import has_frames_for, to_percentile
from framecost.budgets.scene import Platform, SceneBudget, judge_play
from framecost.model.effects import MIX_TOLERANCE, Band, Estimate
from framecost.model.export import ExportedResults, Program, export_distance, export_results, trace

_MOST_SCENES = 12


class Slider(msgspec.Struct, frozen=True):
    """A kind that can be changed: its measured range, and the most that can earn a pass."""

    name: str
    min: float
    max: float
    end: float
    step: float
    ceiling: float | None


class Start(msgspec.Struct, frozen=True):
    """A scene to start from. The flags are those that no slider can change."""

    name: str
    counts: list[float]
    extrapolated: bool
    supported: bool
    recorded: bool
    """Whether it stands for the recorded play, which is judged until a count is changed."""


class Statistic(msgspec.Struct, frozen=True):
    """A percentile or the mean, with the program that takes the steady frame's band to it."""

    percentile: float | None
    program: Program
    supported: bool
    recorded: Estimate


class WhatIf(msgspec.Struct, frozen=True):
    """All that the panel knows of one platform."""

    platform: str
    frame_ms: float
    reserve_ms: float
    gap_ms: float
    sliders: list[Slider]
    held: list[str]
    starts: list[Start]
    threads: dict[str, ExportedResults]
    statistics: list[Statistic]
    """The one that the verdicts use comes first."""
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
    mix_tolerance: float = MIX_TOLERANCE


def _slider(platform: Platform, name: str, cells: list[SceneBudget]) -> Slider:
    kind, ceiling = platform.model.counts[name], platform.support.ceilings[name]
    fitting = max(min(cell.max_counts[name].count or 0, 3 * kind.max) for cell in cells)
    end = max(1.5 * kind.max, 1.2 * fitting, *(1.2 * cell.counts[name] for cell in cells), 1e-9)
    step = 1.0 if kind.min % 1 == kind.max % 1 == 0 else 10 ** float(np.floor(np.log10(end)) - 2)
    end = step * float(np.ceil(end / step))
    return Slider(name, kind.min, kind.max, end, step, ceiling if np.isfinite(ceiling) else None)


def _start(platform: Platform, cell: SceneBudget, kinds: list[str], held: list[str]) -> Start:
    measured, counts = platform.model.counts, cell.counts
    counted = cell.max_counts.keys() <= measured.keys()
    return Start(
        cell.scene,
        [counts[name] for name in kinds],
        not (counted and all(measured[n].min <= counts[n] <= measured[n].max for n in held)),
        counted and all(counts[name] <= platform.support.ceilings[name] for name in held),
        cell.judged != "predicted scene",
    )


def _statistic(platform: Platform, percentile: float | None) -> Statistic:
    model, recorded = platform.model, judge_play(platform, percentile)[0]
    program = trace(lambda *steady: to_percentile(model, Band(*steady), percentile), 3)
    return Statistic(percentile, program, has_frames_for(model, percentile), recorded)


def build_what_if(platform: Platform, cells: list[SceneBudget], kinds: list[str]) -> WhatIf:
    """The panel for one platform's scenes, with a slider for each of these kinds."""
    model, cells = platform.model, cells[:_MOST_SCENES]
    held = [name for name in model.counts if name not in kinds]
    scenes = [cell.counts for cell in cells]
    percentiles = [cells[0].percentile, None, *[50.0, 90.0, 95.0, 99.0] * bool(model.frame.tail)]
    return WhatIf(
        platform=platform.name,
        frame_ms=platform.target.frame_ms,
        reserve_ms=platform.target.reserve_ms,
        gap_ms=model.gap_ms,
        sliders=[_slider(platform, name, cells) for name in kinds],
        held=held,
        starts=[_start(platform, cell, kinds, held) for cell in cells],
        threads={
            name: export_results(model.channels[name].results, kinds, scenes)
            for name in model.threads
        },
        statistics=[_statistic(platform, at) for at in dict.fromkeys(percentiles)],
        distance=export_distance(model, kinds, scenes),
        measured_only=bool(platform.support.negative),
        misfit=bool(platform.support.misfits),
        hidden_ms=platform.support.hidden_ms,
        means_only=model.frame.tail is None,
    )
