"""A portion of a channel's time, such as that of some kinds or of a system timer."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost.model.effects import Band
from framecost.model.records import Channel, PartTimer
from framecost.model.results import Counts, Results
from framecost.model.terms.base import Data, Term, design_matrix
from framecost.model.terms.standard import Count, Intercept
from framecost.regression import Floats


class Portion(msgspec.Struct, frozen=True):
    """The time (design row × weights + fixed) · coefs, which shares the fit's uncertainty."""

    results: Results
    terms: list[tuple[Term, range, float]]
    """Those that have a weight: each with its coefficients' places, and that weight."""
    fixed: Floats
    constants: Mapping[str, float]
    """At any other count of these kinds, the time is unknown."""

    @classmethod
    def whole(cls, results: Results) -> "Portion":
        """All of the time."""
        terms = [(term, at, 1.0) for term, at in zip(results.terms, results.places, strict=True)]
        fixed = np.zeros(len(results.coefs)) if terms else np.full(1, np.nan)
        return cls(results, terms, fixed, results.constants)

    def split(self, counts: Mapping[str, float]) -> dict[str, float]:
        """What each kind adds to one scene. Two kinds share their product equally."""
        unchecked = Portion(self.results, self.terms, self.fixed, {})
        rows = unchecked.design({kind: [count, 0.0] for kind, count in counts.items()})
        added, spends = (rows[0] - rows[-1]) * self.results.solution.coefs, dict[str, float]()
        for term, place, _ in self.terms:
            for kind in term.kinds if place else ():
                spends[kind] = spends.get(kind, 0) + float(added[place].sum()) / len(term.kinds)
        return spends

    @property
    def kinds(self) -> set[str]:
        """Those on which the time depends."""
        return {kind for term, place, _ in self.terms if place for kind in term.kinds}

    def design(self, counts: Counts) -> Floats:
        """Scenes × coefficients."""
        data = {kind: np.asarray(n, float) for kind, n in counts.items()}
        rows = np.tile(self.fixed, (max((n.size for n in data.values()), default=1), 1))
        places = [at for _, place, _ in self.terms for at in place]
        weights = [weight for _, place, weight in self.terms for _ in place]
        rows[:, places] += (
            design_matrix([each[0] for each in self.terms], data, len(rows)) * weights
        )
        for kind, count in self.constants.items():
            rows[np.broadcast_to(~np.isclose(data[kind], count), len(rows))] = np.nan
        return rows

    def extrapolation_bounds(self, counts: Data) -> tuple[Any, Any]:
        """How far other growth laws move the low and the high end of the interval."""
        down = up = 0.0
        for term, place, weight in self.terms:
            low, high = term.extrapolation_bounds(counts, [self.results.coefs[at] for at in place])
            down, up = down + abs(weight) * low, up + abs(weight) * high
        return down, up

    def predict(self, counts: Counts) -> Band:
        """The time in each scene."""
        ms, low, high = self.results._effects(self.design(counts)).band()
        down, up = self.extrapolation_bounds({k: np.asarray(n, float) for k, n in counts.items()})
        return Band(ms, low + down, high + up)


def take_portion(
    channel: Channel,
    typical: Mapping[str, float],
    kinds: Collection[str] = (),
    timers: Sequence[PartTimer] = (),
    *,
    overhead: bool = False,
) -> Portion:
    """The time that is these kinds', these timers' or the overhead, with none counted twice.

    Two kinds share their product equally. A timer takes its recorded mean, its share of each
    kind's change from the typical counts, and its own curve. No timer may lie within another.
    """
    results, owned = channel.results, set(kinds)
    if not (whole := Portion.whole(results)).terms:
        return whole
    unchecked = Portion(results, whole.terms, whole.fixed, {})
    empty, usual = (unchecked.design(n)[0] for n in (dict.fromkeys(typical, 0.0), typical))
    timed = _share_terms(results, typical, (e for t in timers for e in t.costs_ms.items()))
    fixed, terms = np.zeros_like(empty), []
    for (term, place, _), share in zip(whole.terms, timed, strict=True):
        own = _share_owned(term, owned)
        # A timer on a worker thread may take more for a kind than the channel does.
        if weight := max(own + (1 - own) * share, share):
            terms.append((term, place, weight))
            fixed[place] -= weight * empty[place]
        if share and not overhead:
            fixed[place] -= share * (usual[place] - empty[place])
    if overhead:
        fixed += empty
    elif timers:
        fixed += usual * sum(timer.mean_ms for timer in timers) / (usual @ results.coefs)
    # The cost of a count that never changed is in the overhead, and may be in any timer.
    constants = {
        kind: count if overhead or kind not in owned else 0.0
        for kind, count in results.constants.items()
        if kind in owned or timers
    }
    portion = Portion(results, terms, fixed, constants)
    for curve in _list_curves(results, typical, timers, timed):
        portion = _add_results(portion, curve, owned, level=not overhead)
    for ms in filter(None, (timer.spikes_ms for timer in timers)):
        # Other counts may bring no spikes, or twice as much.
        error = ms / (results.critical_value or 1)
        spikes = Results(terms=[Intercept()], coefs=[ms], cov_factor=[[error]])
        portion = _add_results(portion, spikes, owned, level=True)
    return portion


def _share_owned(term: Term, owned: Collection[str]) -> float:
    return sum(kind in owned for kind in term.kinds) / max(len(term.kinds), 1)


def _list_curves(
    results: Results, typical: Mapping[str, float], timers: Sequence[PartTimer], timed: list[float]
) -> Iterator[Results]:
    """The timers' own curves, and last the negative of the channel's shares that they replace.

    Those shares stay in the portion, since they carry the doubt about other growth laws.
    """
    curves = [timer.curve or Results() for timer in timers]
    yield from (curve for curve in curves if curve.terms)
    pairs = zip(timers, curves, strict=True)
    straight = (e for t, curve in pairs for e in t.costs_ms.items() if e[0] not in curve.counted)
    shares = np.subtract(_share_terms(results, typical, straight), timed)
    terms, coefs = list[Any](), list[float]()
    for term, place, share in zip(results.terms, results.places, shares, strict=True):
        if share:
            terms.append(Count(term.kind, term.law) if isinstance(term, Count) else term)
            coefs += [share * results.coefs[at] for at in place]
    if terms:
        usual = design_matrix(terms, {k: np.asarray(n) for k, n in typical.items()}, 1)[0] @ coefs
        exact = [[0.0]] * (len(coefs) + 1)
        yield Results(terms=[Intercept(), *terms], coefs=[-usual, *coefs], cov_factor=exact)


def _add_results(
    portion: Portion, more: Results, owned: Collection[str], *, level: bool
) -> Portion:
    """With an independent time added, but for what the `owned` kinds add to it.

    Without `level`, its time in an empty scene is left out too.
    """
    old, start = portion.results, len(portion.fixed)
    width = len(more.coefs)

    def join(first: Floats, second: Floats) -> Floats:
        corners = np.zeros((start, second.shape[1])), np.zeros((width, first.shape[1]))
        return np.block([[first, corners[0]], [corners[1], second]])

    results = replace(
        old,
        terms=[*old.terms, *more.terms],
        coefs=[*old.coefs, *more.coefs],
        cov_factor=join(old.solution.cov_factor, more.solution.cov_factor).tolist(),
        null_space=join(old.solution.null_space, more.solution.null_space).T.tolist(),
        own_sd=old.own_sd and [*old.own_sd, *[0.0] * width],
    )
    nothing = {kind: np.zeros(1) for term in more.terms for kind in term.kinds}
    empty = design_matrix(more.terms, nothing, 1)[0]
    terms, fixed = list(portion.terms), empty * level
    for term, place in zip(more.terms, more.places, strict=True):
        if term.kinds and (weight := 1 - _share_owned(term, owned)):
            terms.append((term, range(start + place.start, start + place.stop), weight))
            fixed[place] -= weight * empty[place]
    return Portion(results, terms, np.append(portion.fixed, fixed), portion.constants)


def restrict_results(results: Results, kinds: Collection[str]) -> Results:
    """Only the terms of these kinds, which is all that their costs and contributions need."""
    placed = zip(results.terms, results.places, strict=True)
    own = [(term, place) for term, place in placed if place and any(k in kinds for k in term.kinds)]
    places = [at for _, place in own for at in place]
    return replace(
        results,
        terms=[term for term, _ in own],
        coefs=[results.coefs[at] for at in places],
        cov_factor=[results.cov_factor[at] for at in places],
        null_space=[[change[at] for at in places] for change in results.null_space],
        own_sd=[results.own_sd[at] for at in places if results.own_sd],
        constants={},
    )


def _share_terms(
    results: Results, typical: Mapping[str, float], costs_ms: Iterable[tuple[str, float]]
) -> list[float]:
    """For each term, the share of it that gives the timers their cost of one more of each kind."""
    left: dict[str, float] = {}
    for kind, ms in costs_ms:
        left[kind] = left.get(kind, 0) + ms
    scene = {kind: np.asarray(count) for kind, count in typical.items()}
    shares = [0.0] * len(results.terms)
    # A product takes what both its kinds cost in the timers, and each kind's own term the rest.
    for at, term in sorted(enumerate(results.terms), key=lambda each: -len(each[1].kinds)):
        if results.places[at] and term.kinds and left.keys() >= set(term.kinds):
            coefs = [results.coefs[place] for place in results.places[at]]
            slopes = {k: float(np.array(term.derivatives(scene, k)) @ coefs) for k in term.kinds}
            share = min(left[kind] / slope if slope else 0 for kind, slope in slopes.items())
            shares[at] = share if len(slopes) == 1 else min(max(share, 0), 1)
            left |= {kind: left[kind] - shares[at] * slope for kind, slope in slopes.items()}
    return shares
