"""What one channel's fit says of the traits: their costs, and the assets that defy them."""

import numpy as np

from framecost.fitting.assets.estimation import FittedAssets
from framecost.fitting.assets.folding import FOLDED
from framecost.model.effects import Estimate
from framecost.model.results import Results, shorten
from framecost.model.traits import Asset, Assets, Pricing
from framecost.regression import Z95, Floats
from framecost.regression.least_squares import qr_compress

_CLEARLY_MORE = 1.25
"""The least ratio to its traits' prediction at which an asset is worth a look."""
_OUTLIER_SDS = 2.5
_OUTLIER_CHANCE = 0.95
_SUSPECT_CHANCE, _SUSPECT_Z = 0.25, 2.5
"""A suspect needs both: its own data points that way, and the others do not rule it out."""
_NEW_GROUP_SD = 0.5
"""A few groups say little of the next one, so this spread counts as one more."""


def describe_pricing(fitted: FittedAssets, assets: Assets, folded: Results) -> Pricing:
    """`folded` are the results that have the assets as sums."""
    posterior, scene = fitted.posterior, dict.fromkeys(folded.counted, 1.0)
    level, presence = (folded.marginal(scene, [name]) for name in FOLDED)
    level_sd = float(level.errors[0] / level.values[0])
    outliers, suspects, unchecked = (
        _find_outliers(fitted, assets) if assets.catalogued else ({}, {}, 0)
    )
    spreads = _measure_group_spreads(fitted, assets)
    sizes = np.array([len(levels) for levels in assets.features.levels.values()])
    return Pricing(
        traits=_estimate_traits(fitted, assets, float(np.hypot(level_sd, folded.run_sd))),
        level_sd=level_sd,
        spread=posterior.shrinkage.prior_sd(0.95),
        outliers=outliers,
        suspects=suspects,
        unchecked=unchecked,
        unit_ms=fitted.unit_ms,
        coefs=posterior.state.coefs.tolist(),
        cov_factor=shorten(qr_compress(posterior.coefs_factor)),
        floor=posterior.state.floor,
        measured=shorten(fitted.unit_ms * posterior.shrinkage.measured),
        measured_sd=shorten(fitted.unit_ms * posterior.shrinkage.errors),
        presence=presence.band().first() if fitted.weights.presence else None,
        presence_coefs=fitted.presence_coefs.tolist(),
        group_sd=np.sqrt((sizes * spreads**2 + _NEW_GROUP_SD**2) / (sizes + 1)).tolist(),
        known_group_sd=spreads.tolist(),
    )


def _find_outliers(
    fitted: FittedAssets, assets: Assets
) -> tuple[dict[str, float], dict[str, float], int]:
    """`Pricing.outliers`, `suspects` and `unchecked`."""
    expected, shrinkage = fitted.posterior.expected, fitted.posterior.shrinkage
    names = list(fitted.weights.copies)
    least = max(_CLEARLY_MORE, np.exp(_OUTLIER_SDS * shrinkage.prior_sd(0.8)))
    whole = np.array([not assets.features.list_blanks(assets.catalogue[name]) for name in names])
    chance = whole * shrinkage.chance_above(least * expected)
    clear = chance > _OUTLIER_CHANCE
    z = (shrinkage.measured - least * expected) / shrinkage.errors
    likely = ~clear & (chance > _SUSPECT_CHANCE) & (z > _SUSPECT_Z)
    outliers, suspects = (
        {names[at]: fitted.unit_ms * float(expected[at]) for at in np.flatnonzero(flags)}
        for flags in (clear, likely)
    )
    return outliers, suspects, int(np.sum(~clear & ~likely & (Z95 * shrinkage.errors > expected)))


def _estimate_traits(fitted: FittedAssets, assets: Assets, level_sd: float) -> dict[str, Estimate]:
    """The average partial effect of each trait. One that all assets share has none."""
    posterior, state, features = fitted.posterior, fitted.posterior.state, assets.features
    rows = list(assets.catalogue.values())

    def predict(at: int, values: Floats) -> tuple[Floats, Floats]:
        changed = [
            Asset([*row.traits[:at], value, *row.traits[at + 1 :]], row.groups)
            for row, value in zip(rows, values.tolist(), strict=True)
        ]
        ms, _, jacobian = features.build(changed).evaluate(state.coefs, state.floor)
        return ms, jacobian

    traits = {}
    for at, trait in enumerate(features.traits):
        if trait.min == trait.max:
            traits[trait.name] = Estimate()
            continue
        own = np.array([row.traits[at] or 0 for row in rows], float)
        # A flag is switched over, and any other trait is raised by its mean size.
        ends = (
            (0 * own + trait.min, 0 * own + trait.max) if trait.flag else (own, own + trait.scale)
        )
        (low, low_jacobian), (high, high_jacobian) = (predict(at, end) for end in ends)
        per_unit = fitted.unit_ms / (ends[1][0] - ends[0][0])
        ms = float(np.mean(high - low) * per_unit)
        error = np.linalg.norm((high_jacobian - low_jacobian).mean(axis=0) @ posterior.coefs_factor)
        half = Z95 * float(np.hypot(error * per_unit, level_sd * ms))
        traits[trait.name] = Estimate(ms, ms - half, ms + half)
    return traits


def _measure_group_spreads(fitted: FittedAssets, assets: Assets) -> Floats:
    """For each column of groups, how far the log cost changes if an asset is put in none."""
    rows, state, spreads = list(assets.catalogue.values()), fitted.posterior.state, []
    own = fitted.prior.evaluate(state.coefs, state.floor)[1]
    for at in range(len(assets.features.levels)):
        apart = [Asset(row.traits, [*row.groups[:at], "", *row.groups[at + 1 :]]) for row in rows]
        other = assets.features.build(apart).evaluate(state.coefs, state.floor)[1]
        spreads.append(np.sqrt(np.mean(np.log(own / other) ** 2)))
    return np.array(spreads)
