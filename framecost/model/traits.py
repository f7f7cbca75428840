"""What an asset should cost, by its traits and its groups alone."""

from collections.abc import Sequence
from itertools import combinations

import msgspec
import numpy as np

from framecost.model.effects import Estimate
from framecost.regression import Z95, Floats
from framecost.regression.pooling import PriorMean

_MOST_PAIRED = 8
"""The first traits are tried in pairs, as when lighting makes each triangle dearer."""
_LEAST_LEVEL = 0.001
_EXPONENT_SD = 0.2
"""Past the measured traits, a cost may grow as a power that differs from 1 by about this much."""


def widen_interval(ms: Floats, low: Floats, high: Floats, level_sd: float) -> Floats:
    """Rows of low and high ends, with a relative normal error of all these costs together."""
    down, up = np.log([max(1 - Z95 * level_sd, _LEAST_LEVEL), 1 + Z95 * level_sd])
    with np.errstate(divide="ignore"):
        logs = -np.hypot(np.log(low / ms), down), np.hypot(np.log(high / ms), up)
    return ms[:, None] * np.exp(np.column_stack(logs))


class Asset(msgspec.Struct, frozen=True, array_like=True):
    """One row of a catalogue."""

    traits: list[float | None]
    """None for an empty cell."""
    groups: list[str]


class Trait(msgspec.Struct, frozen=True):
    """A numeric column of the catalogue, over the assets that were measured."""

    name: str
    min: float
    max: float
    scale: float
    """Its mean size."""
    flag: bool
    """Whether it has only two values."""
    blanks: bool
    """Whether some assets lack it. Those are taken as 0, with an offset of their own."""
    optional: bool = False
    """Whether most assets lack it, so that an empty cell means 0 and not that nobody knows."""
    optional_in: dict[str, bool] = {}
    """The same within each group of one column, which then decides."""
    optional_by: int = 0
    """The place of that column among the groups."""

    def may_lack(self, groups: Sequence[str]) -> bool:
        """Whether an empty cell means 0 for an asset of these groups."""
        return self.optional_in.get(groups[self.optional_by] if groups else "", self.optional)


class Features(msgspec.Struct, frozen=True):
    """How a catalogue's rows become the columns of a regression."""

    traits: list[Trait]
    levels: dict[str, list[str]]
    """For each column that groups assets, the groups that have an effect of their own."""

    def build(self, assets: Sequence[Asset]) -> PriorMean:
        """A line in the traits, with roots, pairs and each group's offset and factor beside it."""
        values = np.array([asset.traits for asset in assets], float).reshape(len(assets), -1).T
        scaled = [np.nan_to_num(x) / t.scale for x, t in zip(values, self.traits, strict=True)]
        extras = [a * b for a, b in combinations(scaled[:_MOST_PAIRED], 2)]
        for trait, raw, x in zip(self.traits, values, scaled, strict=True):
            extras += [np.sqrt(np.abs(x))] * (not trait.flag) + [np.isnan(raw)] * trait.blanks
        members, columns = [], []
        for at, levels in enumerate(self.levels.values()):
            own = np.array([asset.groups[at] for asset in assets])
            members += [own == level for level in levels]
            columns += [at] * len(levels)
        # Without traits, a group's offset and its factor would be the same thing.
        offsets = members * bool(self.traits)
        first, own_blocks = 1 + len(extras), np.array(columns, np.intp)
        blocks = [
            np.zeros(1 + len(scaled), np.intp),
            np.arange(1, first),
            (first + len(self.levels) + own_blocks)[: len(offsets)],
            first + own_blocks,
        ]
        return PriorMean(
            np.column_stack([np.ones(len(assets)), *scaled, *extras, *offsets]),
            np.reshape(members, (-1, len(assets))).T.astype(float),
            np.concatenate(blocks),
        )

    def list_blanks(self, asset: Asset) -> list[str]:
        """The traits that it lacks, although measured assets like it mostly had them."""
        each = zip(self.traits, asset.traits, strict=True)
        return [t.name for t, value in each if value is None and not t.may_lack(asset.groups)]

    def fill_blanks(self, asset: Asset, source: Asset) -> Asset:
        """The asset with another's values for the traits of `list_blanks`."""
        blanks = self.list_blanks(asset)
        each = zip(self.traits, asset.traits, source.traits, strict=True)
        return Asset([other if t.name in blanks else own for t, own, other in each], asset.groups)

    def list_outside(self, asset: Asset) -> list[str]:
        """Its traits that lie outside the measured range, and the columns of its new groups."""
        each = zip(self.traits, asset.traits, self.clip(asset).traits, strict=True)
        groups = zip(self.levels.items(), asset.groups, strict=True)
        return [trait.name for trait, value, nearest in each if value != nearest] + [
            column for (column, known), group in groups if known and group and group not in known
        ]

    def clip(self, asset: Asset) -> Asset:
        """The nearest asset whose traits lie in the measured range."""
        each = zip(self.traits, asset.traits, strict=True)
        traits = [None if x is None else min(max(x, t.min), t.max) for t, x in each]
        return Asset(traits, asset.groups)


class Pricing(msgspec.Struct, frozen=True):
    """The fit of one channel's costs on the assets' traits and groups."""

    traits: dict[str, Estimate]
    """What one more unit of each trait costs, on average over the measured assets."""
    spread: float
    """The standard deviation of log(cost / what the traits predict), judged by its 95% range."""
    level_sd: float
    """The relative error that all the assets' costs share, for the runs that were fitted."""
    outliers: dict[str, float]
    """For each asset that costs clearly more than the others say it should, that lower figure."""
    unit_ms: float
    coefs: list[float]
    cov_factor: list[list[float]]
    floor: float
    group_sd: list[float]
    """For each column of groups, how far the log cost of one that was never measured may be off."""
    known_group_sd: list[float] = []
    """The same among the measured groups, for an asset that does not say which it is in."""
    suspects: dict[str, float] = {}
    """As `outliers`, for those whose own data says so, but is too thin to be sure."""
    unchecked: int = 0
    """How many others were seen too little to show a cost of twice what they should."""
    measured: list[float] = []
    """Each pooled asset's cost by its own data alone, in the order of the results' load. Builds
    are compared by these, since pooling would hide a change or take the traits' word for one."""
    measured_sd: list[float] = []
    presence: Estimate | None = None
    """What the average asset takes for being in the scene at all, if that is clear."""
    presence_coefs: list[float] = []
    """Each asset's multiple of that, as a line in the main features."""

    def __post_init__(self) -> None:
        if len(self.cov_factor) != len(self.coefs) or len(set(map(len, self.cov_factor))) > 1:
            raise ValueError("the covariance does not match the coefficients")

    def expect_presence(self, features: Features, assets: Sequence[Asset]) -> Floats:
        """What each takes for being in the scene at all, in ms."""
        if not (self.presence and self.presence.ms):
            return np.zeros(len(assets))
        prior = features.build(assets)
        return self.presence.ms * (prior.features[:, prior.main] @ self.presence_coefs).clip(min=0)

    def expect(self, features: Features, assets: Sequence[Asset]) -> tuple[Floats, Floats, Floats]:
        """Each asset's cost in ms, a factor of the errors that they share, and its own error.

        The errors are relative.
        """
        raw, ms, jacobian = features.build(assets).evaluate(np.array(self.coefs), self.floor)
        nearest = features.build(list(map(features.clip, assets)))
        beyond = np.log(ms / nearest.evaluate(np.array(self.coefs), self.floor)[1])
        own = self.spread**2 + (1 - raw / ms).clip(max=1.5) ** 2 + (_EXPONENT_SD * beyond) ** 2
        # No asset showed what a trait costs if they all had the same of it.
        for at, trait in enumerate(features.traits):
            if trait.min == trait.max:
                own += np.array([(asset.traits[at] or 0) != trait.min for asset in assets])
        spreads = zip(self.group_sd, self.known_group_sd or self.group_sd, strict=True)
        for at, (levels, (new, known)) in enumerate(
            zip(features.levels.values(), spreads, strict=True)
        ):
            sd = dict.fromkeys(levels, 0.0) | {"": known}
            own += np.array([sd.get(asset.groups[at], new) ** 2 for asset in assets])
        shared = jacobian @ np.array(self.cov_factor) / ms[:, None]
        # Callers take these for logarithms. Near zero an error of many times the cost is no such.
        half = Z95 * np.linalg.norm(shared, axis=1, keepdims=True) + 1e-12
        return self.unit_ms * ms, shared * np.arcsinh(half) / half, np.sqrt(own)


class Assets(msgspec.Struct, frozen=True, dict=True):
    """The kinds whose costs were pooled."""

    traits: dict[str, Estimate]
    """What one more unit of each trait costs in the frame."""
    outliers: list[str]
    """Those that cost clearly more than their traits explain, by the time that mending saves."""
    catalogue: dict[str, Asset]
    features: Features
    catalogued: bool
    """False where there was no catalogue, and the groups are families of like names."""

    def __post_init__(self) -> None:
        columns = len(self.features.traits), len(self.features.levels)
        if any((len(row.traits), len(row.groups)) != columns for row in self.catalogue.values()):
            raise ValueError("an asset does not match the catalogue's columns")

    @property
    def groups(self) -> dict[str, dict[str, str]]:
        """For each asset, its group in each column of groups that is filled in."""
        columns = self.features.levels
        return {
            name: {column: g for column, g in zip(columns, asset.groups, strict=True) if g}
            for name, asset in self.catalogue.items()
        }
