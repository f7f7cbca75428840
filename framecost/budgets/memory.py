"""A scene's memory against each platform's limit."""

from collections.abc import Collection, Iterator, Mapping

import msgspec

from framecost import names
from framecost.budgets.target import Verdict, judge_time
from framecost.config.budgeting import Budgeting
from framecost.errors import FramecostError, nearest
from framecost.findings import Finding
from framecost.model.cost_model import CostModel
from framecost.model.effects import Estimate
from framecost.model.memory import Size, list_sizes
from framecost.units import BYTES_IN, amount, size

_NAMING = "Log it in a column that is named with its unit, such as heap_mb."


class MemoryUse(msgspec.Struct, frozen=True):
    """The most that a scene holds in one memory column. Without a limit there is no verdict."""

    column: str
    unit: str
    peak: Size
    limit: float | None = None
    verdict: Verdict | None = None


def _columns_named(model: CostModel, written: str) -> list[str]:
    """The column of this name; every column for none."""
    return names.select(written, model.memory) if written else list(model.memory)


def check_limits(models: Mapping[str, CostModel], options: Budgeting) -> None:
    """Refuse a limit on memory that none of the models has."""
    every: Collection[str] = [name for model in models.values() for name in model.memory]
    for written in (name for platform in models for name in options.memory_bytes(platform)):
        if not every:
            raise FramecostError(f"memory has a limit, but the captures logged none. {_NAMING}")
        if not any(_columns_named(model, written) for model in models.values()):
            raise FramecostError(
                f"memory: there is no column '{written}'. {nearest(written, every)}"
            )


def judge_memory(
    model: CostModel, limits_bytes: Mapping[str, float], counts: Mapping[str, float] | None
) -> list[MemoryUse]:
    """Each column's peak in a scene, or with None as it was recorded."""
    limits, lacking = dict[str, float](), []
    # A column's own limit comes last, and so replaces the one for all.
    for written, limit in sorted(limits_bytes.items()):
        limits |= dict.fromkeys(columns := _columns_named(model, written), limit)
        if not columns:
            lacking.append(MemoryUse(written or "memory", "B", Size(), limit, "unsure"))
    uses = []
    for name, memory in model.memory.items():
        recorded = Size(memory.peak, memory.peak, memory.peak)
        peak = recorded if counts is None else list_sizes(memory.predict_peak(counts))[0]
        if name in limits:
            limit = limits[name] / BYTES_IN[memory.unit]
            verdict = judge_time(Estimate(peak.value, peak.low, peak.high), limit)
            uses.append(MemoryUse(name, memory.unit, peak, limit, verdict))
        else:
            uses.append(MemoryUse(name, memory.unit, peak))
    return uses + lacking


def warn_of_memory(model: CostModel, uses: list[MemoryUse]) -> Iterator[Finding]:
    """What a verdict on memory does not cover."""
    for use in (use for use in uses if use.limit is not None):
        if (memory := model.memory.get(use.column)) is None:
            message = f"This platform's captures did not log {use.column}. {_NAMING}"
            yield Finding("unknown", message, (use.column,))
            continue
        cautions = (f for f in model.findings if f.code.startswith("memory-"))
        yield from (finding for finding in cautions if finding.names[0] == use.column)
        room = (use.limit or 0) - (use.peak.value or 0)
        if memory.growth_per_minute and use.verdict == "fits":
            message = (
                f"{use.column} may leak {size(memory.growth_per_minute, use.unit)} a minute. If it "
                f"does, the limit is reached {amount(room / memory.growth_per_minute)} minutes "
                "after the length of the capture."
            )
            yield Finding("leak", message, (use.column,))
