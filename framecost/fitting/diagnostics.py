"""Words what a fit could not tell, or found on the way: each with its figure and its remedy."""

from collections.abc import Iterator

import numpy as np

from framecost.errors import listed
from framecost.findings import Finding
from framecost.fitting.channel import Fitted, Setup
from framecost.model.mixes import Kind, correlations
from framecost.model.records import Channel
from framecost.names import OVERHEAD
from framecost.units import amount, duration, figure

_GROWS = {
    "quadratic": "grows with the square of the count",
    "nlogn": "grows as n log n",
    "blowup": "blows up, as a fixed timestep does when it falls behind",
    "exp": "grows exponentially",
    "knee": "has a knee",
}
_UNCAP = (
    "Record with vsync and the frame limiter off (in Unreal: r.VSync 0 and t.MaxFPS 0), or log "
    "a time that leaves out the wait."
)


def about_counts(setup: Setup) -> Iterator[Finding]:
    """What the counts alone say of how much can be learned."""
    kinds = setup.kinds
    if not kinds:
        yield Finding(
            "no-counts",
            "There is no entity count here, so only the frame time is known. Name a column with "
            "--count, take a count from the path with --from-path, or join one with --counts-from.",
        )
    constant = {name: kind for name, kind in kinds.items() if name not in setup.problem.counts}
    if constant:
        values = listed(
            (f"{name} was {amount(kind.typical)}" for name, kind in constant.items()), 4
        )
        whose = "its cost is" if len(constant) == 1 else "their costs are"
        message = (
            f"{values} throughout, so {whose} part of the overhead. To measure a kind, record "
            "with its count changing."
        )
        yield Finding("constant", message, tuple(constant))
    if hidden := [name for what, name in setup.problem.nuisances if what == "hidden"]:
        message = (
            f"Unreal writes 0 for five actors or fewer, so a 0 in {listed(hidden, 4)} was not "
            "taken at its word. Set csv.RecordActorCountsThreshold 0 to see small counts."
        )
        yield Finding("threshold", message, tuple(hidden))


def about_channel(setup: Setup, name: str, fitted: Fitted, *, decides: bool) -> Iterator[Finding]:
    """A channel's findings. Of one that is never the bottleneck, only the weighty ones."""
    channel, fit = fitted.channel, fitted.fit
    place = f"On {name}: " if len(setup.pool.blocks.ms) > 1 else ""
    found = [*_cap(name, channel, threads=not decides)]
    if fit is not None:
        found += _curves(channel)
    if fit is not None and decides:
        found += [*_joint(setup.kinds, channel), *_weak(setup, channel), *_working(setup, fitted)]
    for code, message, names in found:
        yield Finding(code, message if code == "capped" else place + message, names, name)


_Worded = Iterator[tuple[str, str, tuple[str, ...]]]


def _cap(name: str, channel: Channel, *, threads: bool) -> _Worded:
    if not (cap := channel.cap):
        return
    rate = f"{duration(cap.ms)} ({1000 / cap.ms:.0f} fps)"
    how = "steps between multiples of" if cap.stepped else "waits for a cap of"
    if threads:
        message = f"{name} {how} {rate}, so the costs come from the threads' own times."
    elif channel.method is None:
        message = f"{name} {how} {rate} on nearly every frame, so it shows no cost. {_UNCAP}"
    elif cap.stepped:
        message = (
            f"{name} steps between multiples of {rate}, so the costs come only from the counts "
            f"at which it steps. {_UNCAP}"
        )
    else:
        message = (
            f"{cap.share:.0%} of the frames waited for a cap of {rate}, or came close. The costs "
            "come from the rest; a recording without the cap would make them surer."
        )
    yield "capped", message, ()


def _curves(channel: Channel) -> _Worded:
    formula = channel.formula
    for term in formula.terms if formula else []:
        cost = channel.costs[term.kind]
        if formula is None or cost.law in (None, "linear"):
            continue
        ends = [
            f"{duration((formula.slope(term.kind, n) @ formula.coefficients)[0])} at {amount(n)}"
            for n in (max(term.measured[0], term.measured[1] / 100), term.measured[1])
        ]
        grows = _GROWS.get(str(cost.law), f"follows a {cost.law} curve")
        if cost.law == "knee":
            grows += f" at {amount(term.law.bend)}"
        message = f"The time for {term.kind} {grows}: one more costs {listed(ends)}."
        if cost.linear_up_to is not None and cost.linear_up_to < 0.9 * term.measured[1]:
            message += f" A straight line will do up to about {amount(cost.linear_up_to)}."
        yield "curved", message, (term.kind,)


def _closest(kinds: dict[str, Kind], among: list[str]) -> tuple[float, str, str]:
    names, matrix = correlations(kinds)
    pairs = [
        (abs(float(matrix[i, j])), names[i], names[j])
        for i in range(len(names))
        for j in range(i)
        if names[i] in among and names[j] in among
    ]
    return max(pairs, default=(0.0, "", ""))


def _joint(kinds: dict[str, Kind], channel: Channel) -> _Worded:
    for joint in channel.joint:
        names = list(joint.mix)
        together = _closest(kinds, names)[0]
        how = f"moved together (r = {together:.4f})" if len(names) == 2 else "never moved apart"
        if len(names) == 1:
            how = "took too few values to be told from the rest"
        message = f"{listed(names, 6)} {how}"
        if joint.ms is not None:
            mix = " + ".join(f"{amount(n)} {name}" for name, n in list(joint.mix.items())[:6])
            more = " + ..." * (len(names) > 6)
            message += f", so only their joint cost is known: {duration(joint.ms)} per {mix}{more}"
        yield (
            "inseparable",
            f"{message}. Record again with only {names[-1]} changing.",
            tuple(names),
        )


def _weak(setup: Setup, channel: Channel) -> _Worded:
    ends = {
        n: (c.low, c.high)
        for n, c in channel.costs.items()
        if c.low is not None and c.high is not None
    }
    ends = {name: pair for name, pair in ends.items() if name not in setup.problem.fitting.pin}
    if unresolved := [name for name, (low, high) in ends.items() if low < 0 < high]:
        most = max(ends[name][1] * setup.kinds[name].typical for name in unresolved)
        message = (
            f"The cost of {listed(unresolved, 4)} cannot be told from zero: at most "
            f"{duration(most)} of a typical frame{' each' * (len(unresolved) > 1)}. Larger "
            "changes in the count would show it."
        )
        yield "unresolved", message, tuple(unresolved)
    # Among many kinds that cost nothing, a few come out a hair below zero by chance.
    slight = 0.01 * channel.observed.steady_ms
    if negative := [n for n, (_, high) in ends.items() if high * setup.kinds[n].typical < -slight]:
        message = (
            f"The time falls with more of {listed(negative, 4)}, so something that was not counted "
            "is at work. Do not budget with that cost; log the missing count."
        )
        yield "negative", message, tuple(negative)
    together, first, second = _closest(setup.kinds, [n for n in ends if n not in unresolved])
    if together > 0.98:
        message = (
            f"{second} and {first} moved almost as one (r = {together:.5f}), so the split between "
            f"them rests on small differences. Record with only {first} changing to confirm it."
        )
        yield "correlated", message, (second, first)


def _working(setup: Setup, fitted: Fitted) -> _Worded:
    channel, fit = fitted.channel, fitted.fit
    if fit is None:
        return
    if (high := channel.overhead.high) is not None and high < 0:
        message = (
            "The overhead is below zero. It is where the fit would end at zero counts, not a "
            "measured time: record a nearly empty scene to measure it."
        )
        yield "negative-overhead", message, ()
    if fit.reach is None:
        yield (
            "no-interval",
            "There are no more rows than unknowns, so nothing shows how sure the costs are. "
            "Measure more mixes.",
            (),
        )
    if held := [name for name in fit.problem.fitting.pin if name not in setup.problem.fitting.pin]:
        message = f"{listed(held)} came out below zero and is held at 0, as was asked."
        yield "held", message, tuple(name for name in held if name != OVERHEAD)
    if stretches := channel.stretches:
        parts = (
            f"from frame {s.first_frame}{f' ({s.event})' * bool(s.event)} by {s.extra_ms:+.2f} ms"
            for s in stretches
        )
        message = (
            f"The overhead differs {listed(parts, 4)}, which no entity is billed for. The one "
            "given is that of the busiest stretch; --between START END fits another."
        )
        yield "stretches", message, ()
    if setup.load and setup.load.key in fit.problem.nuisances:
        ms, error = fit.nuisance(setup.load.key)
        swing = 2 * ms * float(np.std(setup.load.residual))
        if ms > 3 * error and swing > 0.02 * channel.observed.steady_ms:
            message = (
                f"{setup.load.key[1]} also moved apart from the counts, as the camera makes it: "
                f"{duration(ms)} each, or ±{figure(swing, 2)} ms a frame, billed to no entity."
            )
            yield "camera", message, (setup.load.key[1],)
