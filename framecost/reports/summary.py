"""A model and a prediction, as terminal text."""

from collections.abc import Mapping

from rich.console import Console
from rich.table import Table
from rich.text import Text

from framecost.errors import listed
from framecost.model.cost_model import CostModel
from framecost.model.prediction import Prediction
from framecost.model.records import Channel, Cost, Estimate
from framecost.reports.terminal import console, grid, interval, plain, print_findings
from framecost.units import amount, duration

_MOST_ROWS = 15
_BAR = 20


def print_models(models: Mapping[str, CostModel], by: str | None, output: str | None) -> None:
    """Each model's costs, frames and findings."""
    out = console()
    for name, model in models.items():
        if by:
            out.rule(plain(f"{by} = {name}", "bold"), characters="-", align="left")
        _print_model(out, model)
    if output is not None:
        out.print()
        out.print(plain(f"Wrote the model, plots and report to {output}"))


def _print_model(out: Console, model: CostModel) -> None:
    minor = []
    for name, channel in model.channels.items():
        mean = channel.observed.steady_ms
        if name != model.time and mean < 0.15 * model.channels[model.time].observed.steady_ms:
            minor.append(f"{name} ({duration(mean)})")
            continue
        fit = "" if channel.r2 is None else f", R² {channel.r2:.4f}"
        out.print(plain(f"{name}: {duration(mean)} in a typical frame{fit}", "bold"))
        if channel.method == "slowest thread":
            out.print("  It follows the slowest of the threads below.")
        elif channel.method and channel.formula and channel.formula.terms:
            out.print(_cost_table(model, channel))
        out.print()
    if minor:
        out.print(plain(f"Too short to decide the frame, but in the model: {listed(minor)}."))
    for line in [*_spent_in(model), *_frame_lines(model)]:
        out.print(plain(line))
    print_findings(out, model.findings)


def _cost_table(model: CostModel, channel: Channel) -> Table:
    spawning = ["to spawn"] * bool(channel.spawn)
    table = grid(
        "kind", "one more", "95% interval", "typical", "share", "", *spawning, right=(1, 3, 4, 6)
    )

    def add(name: str, cost: Estimate, count: str, share: float | None, spawn: str = "") -> None:
        bar = "#" * round(_BAR * min(max(share or 0, 0), 1))
        percent = "" if share is None else f"{share:z.0%}"
        cells: list[str | Text] = [
            interval(cost),
            count,
            percent,
            plain(bar, "cyan"),
            *[spawn] * len(spawning),
        ]
        table.add_row(plain(name), plain(duration(cost.ms), "bold"), *cells)

    shown = sorted(channel.costs, key=lambda name: -abs(channel.costs[name].share or 0))
    if len(shown) > _MOST_ROWS or len(model.channels) > 1:
        clear = [name for name in shown if _stands_out(channel.costs[name])]
        shown = clear[: 2 * _MOST_ROWS] or shown[:_MOST_ROWS]
    for name in shown:
        cost, spawn = channel.costs[name], channel.spawn.get(name)
        law = f" ({cost.law})" if cost.law not in (None, "linear") else ""
        created = duration(spawn.create.ms) if spawn and (spawn.create.low or 0) > 0 else ""
        add(name + law, cost, amount(model.counts[name].typical), cost.share, created)
    for joint in channel.joint:
        if joint.ms is not None:
            add(
                listed((f"{amount(n)} {name}" for name, n in joint.mix.items()), 3),
                joint,
                "",
                joint.share,
            )
    if rest := [cost for name, cost in channel.costs.items() if name not in shown]:
        share = sum(cost.share or 0 for cost in rest)
        table.add_row(f"{len(rest)} more", "", "small or unknown", "", f"{share:z.0%}")
    shares = [cost.share or 0 for cost in channel.costs.values()]
    shares += [joint.share or 0 for joint in channel.joint]
    add("overhead", channel.overhead, "", None if channel.overhead.ms is None else 1 - sum(shares))
    return table


def _stands_out(cost: Cost) -> bool:
    return (cost.low or 0) > 0 or ((cost.high or 0) < 0 and (cost.share or 0) < -0.02)


def _spent_in(model: CostModel) -> list[str]:
    lines = []
    shares = {
        kind: max(channel.costs[kind].share or 0 for channel in model.channels.values())
        for kind in model.counts
    }
    for kind in sorted(shares, key=lambda kind: -shares[kind])[:5]:
        spent = {
            name: part.costs_ms[kind] for name, part in model.parts.items() if kind in part.costs_ms
        }
        largest = sorted(spent, key=lambda name: -spent[name])[:3]
        if largest and shares[kind] > 0.03:
            places = listed(f"{duration(spent[name])} in {name}" for name in largest)
            lines.append(f"One {kind} spends {places}.")
    return lines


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
            line += f", worst {duration(worst.ms)} (frame {worst.frame}, {worst.reason})"
        lines.append(f"{line}.")
    return lines


def print_prediction(prediction: Prediction) -> None:
    """The frame time first, then each thread's."""
    out = console()
    scene = listed((f"{amount(n)} {name}" for name, n in prediction.counts.items()), 8)
    headline = duration(prediction.ms)
    if prediction.ms:
        spread = interval(Estimate(prediction.ms, prediction.low, prediction.high))
        headline += f" ({1000 / prediction.ms:.0f} fps)" + f", 95% interval {spread}" * bool(spread)
    out.print(plain(headline + ", extrapolated" * prediction.extrapolated, "bold"))
    out.print(plain(f"The mean steady frame with {scene or 'no counts'}."))
    if prediction.ms and (prediction.work_ms or 0) < 0.99 * prediction.ms:
        out.print(f"Without the wait for the cap: {duration(prediction.work_ms)}.")
    if len(prediction.channels) > 1:
        table = grid("", "", "", "", right=[1])
        for name, work in prediction.channels.items():
            mark = "bottleneck" * (name == prediction.bottleneck)
            table.add_row(plain(name), duration(work.ms), interval(work), mark)
        out.print(table)
    print_findings(out, prediction.findings)
