"""A model and a prediction, as terminal text."""

from collections.abc import Mapping

from framecost.errors import listed
from framecost.model.cost_model import CostModel
from framecost.model.effects import Estimate
from framecost.model.prediction import Prediction
from framecost.model.records import Channel, Cost
from framecost.names import OVERHEAD
from framecost.reports import assets, hitches, memory
from framecost.reports.evidence import evidence_lines
from framecost.reports.formatting import interval
from framecost.reports.systems import name_unplaced, tabulate_systems
from framecost.reports.terminal import (
    Cells,
    console,
    print_figures,
    print_findings,
    print_lines,
    print_table,
    styled,
)
from framecost.units import amount, duration

_MAX_ROWS = 15
_MAX_SYSTEM_KINDS = 5
_ABSURD_SHARE = 10
_BAR_WIDTH = 20
_MINOR_CHANNEL = 0.15
"""A channel under this share of the frame time gets a mention, but no table."""


def print_models(models: Mapping[str, CostModel], by: str | None, output: str | None) -> None:
    """Print each model's costs, frames and findings."""
    for name, model in models.items():
        if by:  # A rule's own title would be cut short, where the names may differ at their end.
            print_lines(styled(f"{by} = {name} ".ljust(console().width, "-"), "bold"))
        _print_model(model)
    if output is not None:
        print_lines("", f"Wrote the model, plots and report to {output}")


def _print_model(model: CostModel) -> None:
    minor, frame_ms = [], model.channels[model.time].observed.steady_ms
    for name, channel in model.channels.items():
        mean = model.typical_ms(name)
        if name != model.time and mean < _MINOR_CHANNEL * frame_ms:
            minor.append(f"{name} ({duration(mean)})")
            continue
        fit = "" if channel.r2 is None else f", R² {channel.r2:.4f}"
        print_lines(styled(f"{name}: {duration(mean)} in a typical frame{fit}", "bold"))
        if channel.method == "slowest thread":
            print_lines("  It follows the slowest of the threads below.")
        elif channel.backtest and channel.backtest.worse_than_mean:
            print_lines("  The costs are unknown: the fit predicts worse than the mean time does.")
        elif channel.results.counted:
            if groups := assets.tabulate_groups(model, name):
                print_table(groups.headings, groups.rows, groups.numeric, gap=False)
                print_lines("")
            _print_costs(model, channel)
        print_lines("")
    for table in [
        *assets.list_tables(model),
        *memory.tabulate_columns(model),
        *tabulate_systems(model, _MAX_SYSTEM_KINDS),
        *hitches.tabulate_causes(model),
    ]:
        print_figures(table)
    if minor:
        print_lines(f"Too short to decide the frame, but in the model: {listed(minor)}.")
    print_lines(*_timer_lines(model), *_frame_lines(model), *evidence_lines(model))
    print_findings(model.findings)


def _print_costs(model: CostModel, channel: Channel) -> None:
    rows: list[Cells] = []
    creating = {name: cost.create for name, cost in channel.spawn.items()}
    # Three standard errors, since chance lifts some of many kinds over two.
    spawning = {k: duration(c.ms) for k, c in creating.items() if (c.low or 0) > abs(c.ms or 0) / 3}

    def add(name: str, cost: Estimate, count: str, share: float | None, spawn: str = "") -> None:
        # The cost of a count that barely moved, times the whole count, is no share of anything.
        share = None if share is None or abs(share) > _ABSURD_SHARE else share
        percent = "" if share is None else f"{share:z.0%}"
        bar = styled("#" * round(_BAR_WIDTH * min(max(share or 0, 0), 1)), "cyan")
        each = styled(duration(cost.ms), "bold"), interval(cost)
        rows.append([name, *each, count, percent, bar, *[spawn] * bool(spawning)])

    shown = sorted(channel.costs, key=lambda name: -abs(channel.costs[name].share or 0))
    if len(shown) > _MAX_ROWS or len(model.channels) > 1:
        clear = [name for name in shown if _is_clear(channel.costs[name])]
        known = [name for name in shown if channel.costs[name].ms is not None]
        present = [name for name in shown if model.counts[name].max]
        most = 2 * _MAX_ROWS if clear and not model.assets else _MAX_ROWS
        shown = (clear or known or present)[:most]
    for name in shown:
        cost, created = channel.costs[name], spawning.get(name, "")
        law = f" ({cost.law})" if cost.law not in (None, "linear") else ""
        add(name + law, cost, amount(model.counts[name].typical), cost.share, created)
        for pair in channel.interactions:
            if name == next((kind for kind in reversed(shown) if kind in pair.kinds), None):
                add(" × ".join(pair.kinds), pair, "", None)
    for joint in channel.joint:
        if joint.ms is not None:
            mix = listed((f"{amount(n)} {name}" for name, n in joint.mix.items()), 3)
            add(mix, joint, "", joint.share)
    if rest := [cost for name, cost in channel.costs.items() if name not in shown]:
        share = sum(cost.share or 0 for cost in rest)
        rows.append(
            [
                f"{len(rest)} more",
                "",
                "smaller" if model.assets else "small or unknown",
                "",
                f"{share:z.0%}",
            ]
        )
    shares = [cost.share or 0 for cost in channel.costs.values()]
    shares += [joint.share or 0 for joint in channel.joint]
    add(OVERHEAD, channel.overhead, "", None if channel.overhead.ms is None else 1 - sum(shares))
    headings = ["kind", "one more", "95% interval", "typical", "share", ""]
    print_table(headings + ["to spawn"] * bool(spawning), rows, (1, 3, 4, 6), gap=False)


def _is_clear(cost: Cost) -> bool:
    """Whether a cost is clearly above zero, or clearly and notably below it."""
    return (cost.low or 0) > 0 or ((cost.high or 0) < 0 and (cost.share or 0) < -0.02)


def _timer_lines(model: CostModel) -> list[str]:
    """For the largest kinds, their cost in the part timers that no table of systems has."""
    lines, shown = [], {s.timer for channel in model.channels.values() for s in channel.systems}
    shares = {
        kind: max(channel.costs[kind].share or 0 for channel in model.channels.values())
        for kind in model.counts
    }
    for kind in sorted(shares, key=lambda kind: -shares[kind])[:5]:
        spent = {
            name: part.costs_ms[kind]
            for name, part in model.parts.items()
            if kind in part.costs_ms and name not in shown
        }
        largest = sorted(spent, key=lambda name: -spent[name])[:3]
        if largest and shares[kind] > 0.03:
            places = listed(f"{duration(spent[name])} in {name}" for name in largest)
            lines.append(f"One more of {kind} spends {places}.")
    return lines if shown else [*lines, *filter(None, [name_unplaced(model)])]


def _frame_lines(model: CostModel) -> list[str]:
    frames, seen = model.frames, model.channels[model.time].observed
    captures = f" in {len(model.captures)} captures" * (len(model.captures) > 1)
    rows = "frames" if frames.gameplay else "rows"
    line = f"Used {frames.used:,} of {frames.read:,} {rows}{captures}"
    reasons = listed(f"{count:,} {reason}" for reason, count in frames.left_out.items())
    lines = [f"{line}; left out {reasons}." if reasons else f"{line}."]
    if frames.hitch_rate is not None:
        line = (
            f"All gameplay: p95 {duration(seen.p95_ms)}, p99 {duration(seen.p99_ms)}, "
            f"{1000 * frames.hitch_rate:.1f} hitches in 1,000 frames"
        )
        if frames.worst and (worst := frames.worst[0]).ms > seen.p99_ms:
            place = f"{worst.frame}" + f" in {worst.capture}" * bool(captures)
            line += f", slowest frame {duration(worst.ms)} ({place}, {worst.reason})"
        lines.append(f"{line}.")
    return lines


def print_prediction(prediction: Prediction) -> None:
    """Print the frame time first, then each thread's."""
    counts = prediction.counts
    if len(counts) > _MAX_ROWS:
        followed = set(prediction.followed)
        present = sorted(filter(counts.get, counts), key=lambda k: (k in followed, -counts[k]))
        counts = {name: counts[name] for name in present}
    scene = listed((f"{amount(n)} {name}" for name, n in counts.items()), 8)
    headline = duration(prediction.ms)
    if prediction.ms:
        spread = interval(Estimate(prediction.ms, prediction.low, prediction.high))
        headline += f" ({1000 / prediction.ms:.0f} fps)" + f", 95% interval {spread}" * bool(spread)
    print_lines(styled(headline + ", extrapolated" * prediction.extrapolated, "bold"))
    print_lines(f"The mean steady frame with {scene or 'no counts'}.")
    if prediction.ms and (prediction.work_ms or 0) < 0.99 * prediction.ms:
        print_lines(f"Without the wait for the cap: {duration(prediction.work_ms)}.")
    for period, work in prediction.periodic.items():
        print_lines(
            f"With the work of {period}, a frame takes {duration(work.ms)} ({interval(work)})."
        )
    if len(prediction.channels) > 1:
        rows = [
            [
                name,
                duration(work.ms),
                interval(work),
                "bottleneck" * (name == prediction.bottleneck),
            ]
            for name, work in prediction.channels.items()
        ]
        print_table([""] * 4, rows, right=[1], gap=False)
    print_lines(*memory.scene_lines(prediction.memory))
    print_findings(prediction.findings)
