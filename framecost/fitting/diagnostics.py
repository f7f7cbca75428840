"""The findings of a fit: what it could not tell or found on the way, and what to do about it."""

from collections.abc import Container, Iterator

import numpy as np

from framecost.errors import listed
from framecost.findings import Finding
from framecost.fitting.assets.folding import ALL_ASSETS
from framecost.fitting.assets.selection import find_tied
from framecost.fitting.channel import FittedChannel
from framecost.fitting.places import estimate_place_costs
from framecost.fitting.problem import Fit, Problem
from framecost.fitting.specification import Worded, diagnose_form, diagnose_outliers
from framecost.model.laws.standard import Step
from framecost.model.mixes import Kind, correlation_matrix
from framecost.model.records import Channel
from framecost.names import OVERHEAD
from framecost.regression import Z95
from framecost.regression.rounded import is_rounded
from framecost.units import amount, duration, figure

_UNLIKE_RUNS = 0.05
_NOTABLE_OFFSET = 0.02
_RISES_PER_DROP = 10
_FALLEN = 0.93
_UNCAP = "Record with vsync and the frame limiter off, or log a time that leaves out the wait."


def diagnose_counts(problem: Problem, priced: Container[str] = ()) -> Iterator[Finding]:
    """What the counts alone say of how much can be learned, unless traits have `priced` them."""
    kinds = problem.pool.kinds
    if not kinds:
        yield Finding(
            "no-counts",
            "There is no entity count here, so only the frame time is known. Name a column with "
            "--count, take a count from the path with --from-path, or join one with --counts-from.",
        )
    fitted = {*problem.counted, *problem.pool.pooled}
    still = {
        name: kind for name, kind in kinds.items() if name not in fitted and name not in priced
    }
    if absent := [name for name, kind in still.items() if not kind.max and not kind.min]:
        message = (
            f"There were no {listed(absent, 4)} in the captures, so what they cost is unknown. "
            "Record with some, or price them by their traits with --assets."
        )
        yield Finding("constant", message, tuple(absent))
    if constant := {name: kind for name, kind in still.items() if kind.max or kind.min}:
        values = listed(
            (f"{name} was {amount(kind.typical)}" for name, kind in constant.items()), 4
        )
        whose = "its cost is" if len(constant) == 1 else "their costs are"
        message = (
            f"{values} throughout, so {whose} part of the overhead. To measure a kind, record "
            "with its count changing."
        )
        yield Finding("constant", message, tuple(constant))
    tied = find_tied(problem.pool, least_changes=1)
    if problem.per_frame and 4 * len(tied) > len(problem.pool.pooled):
        names = [name for name in problem.pool.pooled if name in tied]
        message = (
            f"{listed(names, 3)} only came together with other assets, so their prices rest on "
            "their traits, and a dear one can hide among them. `framecost plan` writes a run that "
            "tells them apart."
        )
        yield Finding("correlated", message, tuple(names))
    hidden = [term.name for term in problem.nuisances if term.role == "censored"]
    hidden += [k for k in problem.pool.pooled if kinds[k].censored_below and not kinds[k].min]
    if hidden:
        message = (
            f"The engine logs counts under {kinds[hidden[0]].censored_below} as 0, so a 0 in "
            f"{listed(hidden, 4)} was not taken at its word. Have it log small counts too."
            f"{problem.pool.remedy('threshold')}"
        )
        yield Finding("threshold", message, tuple(hidden))


def find_dead_counted(problem: Problem) -> Iterator[Finding]:
    """The kinds whose count may hold the dead, and falls only in a few drops that save no time."""
    pool, found = problem.pool, []
    for kind in (kind for kind in problem.counted if pool.facts(kind).until_collected):
        steps = np.diff(problem.data[kind]) * problem.observed.linked[1:]
        drops, rises = np.flatnonzero(steps < 0), steps[steps > 0]
        if _RISES_PER_DROP * len(drops) < len(rises) and -steps[drops].sum() > rises.sum() / 4:
            # Where a wave is cleared at once, some time falls with the count.
            near = (drops[:, None] + [-2, -1, 2, 3]).clip(0, len(steps))
            ratios = (
                ms[near[:, 2:]].mean() / ms[near[:, :2]].mean() for ms in pool.blocks.ms.values()
            )
            found += [kind] * (not any(ratio < _FALLEN for ratio in ratios))
    if found and problem.per_frame:
        message = (
            f"{listed(found, 4)} only fell in a few sudden drops, so the destroyed may be counted "
            "until garbage is collected. If so, a living one costs more than is given."
            f"{pool.remedy('dead-counted')}"
        )
        yield Finding("dead-counted", message, tuple(found))


def diagnose_channel(
    problem: Problem, name: str, fitted: FittedChannel, *, decides: bool
) -> Iterator[Finding]:
    """A channel's findings. Of one that is never the bottleneck, only the weighty ones."""
    channel, fit = fitted.channel, fitted.fit
    place = f"On {name}: " if len(problem.pool.blocks.ms) > 1 else ""
    found = [*_cap(name, channel, _UNCAP + problem.pool.remedy("capped"), threads=not decides)]
    if fit is not None:
        found += _curves(problem, channel, fitted.lone_bends)
        found += [*_products(problem, channel), *_presence(channel)]
    if fit is not None and decides:
        found += [
            *diagnose_form(fit),
            *_joint(problem.pool.kinds, channel),
            *_weak_costs(problem, channel),
            *_fit_notes(problem, channel, fit),
        ]
        if not (channel.cap or problem.per_frame):
            found += diagnose_outliers(fit, problem.pool.blocks.ms[name], fitted.steady_ms)
    for code, message, names in found:
        yield Finding(code, message if code == "capped" else place + message, names, name)


def _cap(name: str, channel: Channel, remedy: str, *, threads: bool) -> Worded:
    if not (cap := channel.cap):
        return
    rate = " or ".join(f"{duration(ms)} ({1000 / ms:.0f} fps)" for ms in [cap.ms, *cap.others_ms])
    how = "steps between multiples of" if cap.stepped else "waits for a cap of"
    if threads:
        message = f"{name} {how} {rate}, so the costs come from the threads' own times."
    elif channel.method is None:
        often = "nearly every frame" if cap.share > 0.9 else f"{cap.share:.0%} of the frames"
        message = f"{name} {how} {rate} on {often}, so it shows no cost. {remedy}"
    elif cap.stepped:
        message = (
            f"{name} steps between multiples of {rate}, so the costs come only from the counts "
            f"at which it steps. {remedy}"
        )
    else:
        message = (
            f"{cap.share:.0%} of the frames waited for a cap of {rate}, or came close. The costs "
            "come from the rest; a recording without the cap would make them surer."
        )
    yield "capped", message, ()


def _curves(problem: Problem, channel: Channel, lone: Container[str]) -> Worded:
    typical = {name: kind.typical for name, kind in problem.pool.kinds.items()}
    for kind, term in channel.results.counted.items():
        cost = channel.costs[kind]
        if term.is_linear or cost.law is None:
            continue
        if isinstance(term.law, Step):
            jump = duration(cost.parameters["step"])
            message = (
                f"Beside what each costs, the time for {kind} {term.law.describe()}, by {jump}."
            )
        else:
            ends = []
            for n in (max(term.measured[0], term.measured[1] / 100), term.measured[1]):
                (ms,) = channel.results.marginal(typical | {kind: n}, [kind]).values
                ends.append(f"{duration(ms)} at {amount(n)}")
            message = f"The time for {kind} {term.law.describe()}: one more costs {listed(ends)}."
            if cost.linear_up_to is not None and cost.linear_up_to < 0.9 * term.measured[1]:
                message += f" A straight line will do up to about {amount(cost.linear_up_to)}."
        if kind in lone:
            message += (
                f" Only the test at {amount(term.measured[1])} shows the bend, so the intervals "
                "take in the line through the others. Repeat that test, or add one near it."
            )
        yield "curved", message, (kind,)


def _products(problem: Problem, channel: Channel) -> Worded:
    typical = {name: kind.typical for name, kind in problem.pool.kinds.items()}
    for pair in channel.interactions:
        sentences = []
        for kind, other in (pair.kinds, pair.kinds[::-1]):
            alone = channel.results.marginal(typical | {other: 0.0}, [kind]).band().first()
            own = f"{duration(alone.ms)}, plus {duration(pair.ms)} for each one of {other}"
            if (alone.low or 0) <= 0:
                own = f"{duration(pair.ms)} more for each further one of {other}"
            sentences.append(f"Each one of {kind} costs {own}.")
        if pair.ms is None:
            sentences = [f"What a pair of {listed(pair.kinds)} costs cannot be told from the rest."]
        yield "product", " ".join(sentences), pair.kinds


def _presence(channel: Channel) -> Worded:
    if (
        channel.pricing
        and channel.pricing.presence
        and (ms := channel.pricing.presence.ms or 0) > 0
    ):
        message = (
            f"Each distinct asset in a scene takes {duration(ms)} on average, however many copies "
            "there are, as where the copies are drawn at once. The costs are those of one more "
            "copy. Scenes and budgets allow for both."
        )
        yield "batched", message, ()


def _most_correlated(kinds: dict[str, Kind], among: list[str]) -> tuple[float, str, str]:
    names, matrix = correlation_matrix(kinds)
    at = np.flatnonzero(np.isin(names, among))
    if len(at) < 2:
        return 0.0, "", ""
    later, earlier = (at[each] for each in np.tril_indices(len(at), -1))
    sizes = np.abs(matrix[later, earlier])
    return float(sizes.max()), names[later[sizes.argmax()]], names[earlier[sizes.argmax()]]


def _joint(kinds: dict[str, Kind], channel: Channel) -> Worded:
    for joint in channel.joint:
        names = list(joint.mix)
        together = _most_correlated(kinds, names)[0]
        how = f"moved together (r = {together:.4f})" if len(names) == 2 else "never moved apart"
        if len(names) == 1:
            how = "took too few values to be told from the rest"
        message = f"{listed(names, 6)} {how}"
        if joint.ms is not None:
            mix = " + ".join(f"{amount(n)} {name}" for name, n in list(joint.mix.items())[:6])
            more = " + ..." * (len(names) > 6)
            message += f", so only their joint cost is known: {duration(joint.ms)} per {mix}{more}"
            if not all(channel.results.counted[name].is_linear for name in names):
                message += " at the typical counts, on a curve"
        yield "inseparable", f"{message}. Record again with only {names[-1]} changing.", (*names,)


def _weak_costs(problem: Problem, channel: Channel) -> Worded:
    ends = {
        n: (c.low, c.high)
        for n, c in channel.costs.items()
        if c.low is not None and c.high is not None and n not in problem.pool.pooled
    }
    ends = {name: pair for name, pair in ends.items() if name not in problem.options.pin}
    if unresolved := [name for name, (low, high) in ends.items() if low < 0 < high]:
        most = max(ends[name][1] * problem.pool.kinds[name].typical for name in unresolved)
        message = (
            f"The cost of {listed(unresolved, 4)} cannot be told from zero: at most "
            f"{duration(most)} of a typical frame{' each' * (len(unresolved) > 1)}. Larger "
            "changes in the count would show it."
        )
        yield "unresolved", message, tuple(unresolved)
    if channel.pricing and (load := channel.results.load) and Z95 * channel.pricing.level_sd > 1:
        most = load.ms * load.count.measured[1] * (1 + Z95 * channel.pricing.level_sd)
        message = (
            f"The assets' time cannot be told from zero: at most {duration(most)} in the heaviest "
            "scene. Take only the upper ends of their intervals as known."
        )
        yield "unresolved", message, ()
    # Among many kinds that cost nothing, a few come out a hair below zero by chance.
    slight = 0.01 * channel.observed.steady_ms
    if negative := [
        n
        for n, (low, high) in ends.items()
        if high < 0 and max(-high, -low / 10) * problem.pool.kinds[n].typical > slight
    ]:
        message = (
            f"The time falls with more of {listed(negative, 4)}, so something that was not counted "
            "is at work. Do not budget with that cost; log the missing count."
        )
        yield "negative", message, tuple(negative)
    together, first, second = _most_correlated(
        problem.pool.kinds, [n for n in ends if n not in unresolved]
    )
    if together > 0.98:
        message = (
            f"{second} and {first} moved almost as one (r = {together:.5f}), so the split between "
            f"them rests on small differences. Record with only {first} changing to confirm it."
        )
        yield "correlated", message, (second, first)


def _unlike_runs(fit: Fit) -> Worded:
    if fit.is_table or not (fit.backtest and fit.backtest.holds):
        return
    seen = fit.problem.observed
    fitted_ms = np.average(fit.fitted_ms, weights=seen.weight)
    gap = np.average(seen.ms - fit.fitted_ms, weights=seen.weight) / fitted_ms
    if abs(gap - fit.interference) > _UNLIKE_RUNS:
        message = (
            "Whole runs differ in speed, and the costs are those of a typical run, however long "
            f"each is. The recorded frames are {abs(gap):.0%} {'slower' if gap > 0 else 'faster'} "
            "than that. --by file fits each run apart."
        )
        yield "pooled", message, ()


def _fit_notes(problem: Problem, channel: Channel, fit: Fit) -> Worded:
    if (high := channel.overhead.high) is not None and high < 0:
        message = (
            "The overhead is below zero. It is where the fit would end at zero counts, not a "
            "measured time: record a nearly empty scene to measure it."
        )
        yield "negative-overhead", message, ()
    if fit.critical_value is None:
        message = "There are no more rows than unknowns, so nothing shows how sure the costs are."
        yield "no-interval", f"{message} Measure more mixes.", ()
    if not fit.is_table and is_rounded(fit.problem.observed):
        message = (
            "The times are rounded to whole ms, which hides most changes of the counts. Log two "
            "decimals for far surer costs."
        )
        yield "rounded", message, ()
    if held := [
        name for name in fit.problem.options.pin if name not in {*problem.options.pin, ALL_ASSETS}
    ]:
        message = f"{listed(held)} came out below zero and is held at 0, as was asked."
        yield "held", message, tuple(name for name in held if name != OVERHEAD)
    if several := len(problem.pool.captures) > 1:
        yield from _unlike_runs(fit)
    least_ms = _NOTABLE_OFFSET * channel.observed.steady_ms
    if stretches := [each for each in channel.stretches if abs(each.extra_ms) > least_ms]:
        parts = (
            f"from frame {s.first_frame}{f' of {s.capture}' * several} on"
            f"{f' ({s.event})' * bool(s.event)} by {s.extra_ms:+.2f} ms"
            for s in stretches
        )
        message = (
            f"The overhead differs {listed(parts, 4)}, which no entity is billed for. The one "
            "given is that of the busiest stretch of play; --between START END fits another."
        )
        if fit.problem.nuisance_columns("speed"):
            message += " The costs change with it, as when a machine throttles."
        yield "stretches", message, ()
    for place, costs in estimate_place_costs(fit).items():
        parts = (
            f"one of {kind} costs {duration(abs(each.ms or 0))} "
            f"{'more' if (each.ms or 0) > 0 else 'less'}"
            for kind, each in costs.items()
        )
        message = (
            f"{f'In {place}' if place else 'Before the first change of map'}, {listed(parts, 4)}. "
            "The costs given are those of the busiest map; --between START END fits another."
        )
        yield "places", message, tuple(costs)
    for load in (term for term in fit.problem.nuisances if term.role == "camera"):
        ms, error = fit.coefficient(load)
        swing = 2 * ms * float(np.std(problem.data[load]))
        if ms > 3 * error and swing > 0.02 * channel.observed.steady_ms:
            message = (
                f"{load.name} also moved apart from the counts, as the camera makes it: "
                f"{duration(ms)} each, or ±{figure(swing, 2)} ms a frame, billed to no entity."
            )
            yield "camera", message, (load.name,)
