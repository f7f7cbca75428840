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


def describe_pricing(fitted: FittedAssets, assets: Assets, folded: Results) -> Pricing:
    """`folded` are the results that have the assets as sums."""
    posterior, scene = fitted.posterior, dict.fromkeys(folded.counted, 1.0)
    level, presence = (folded.marginal(scene, [name]) for name in FOLDED)
    level_sd = float(level.errors[0] / level.values[0])
    return Pricing(
        traits=_estimate_traits(fitted, assets, float(np.hypot(level_sd, folded.run_sd))),
        level_sd=level_sd,
        spread=posterior.shrinkage.prior_sd(0.95),
        outliers=_find_outliers(fitted, assets) if assets.catalogued else {},
        unit_ms=fitted.unit_ms,
        coefs=posterior.state.coefs.tolist(),
        cov_factor=shorten(qr_compress(posterior.coefs_factor)),
        floor=posterior.state.floor,
        measured=shorten(fitted.unit_ms * posterior.shrinkage.measured),
        measured_sd=shorten(fitted.unit_ms * posterior.shrinkage.errors),
        presence=presence.band().first() if fitted.weights.presence else None,
        presence_coefs=fitted.presence_coefs.tolist(),
        group_sd=_measure_group_spreads(fitted, assets),
    )


def _find_outliers(fitted: FittedAssets, assets: Assets) -> dict[str, float]:
    expected, shrinkage = fitted.posterior.expected, fitted.posterior.shrinkage
    names = list(fitted.weights.copies)
    least = max(_CLEARLY_MORE, np.exp(_OUTLIER_SDS * shrinkage.prior_sd(0.8)))
    clear = shrinkage.chance_above(least * expected) > _OUTLIER_CHANCE
    clear &= [not assets.features.list_blanks(assets.catalogue[name]) for name in names]
    return {names[at]: fitted.unit_ms * float(expected[at]) for at in np.flatnonzero(clear)}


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


def _measure_group_spreads(fitted: FittedAssets, assets: Assets) -> list[float]:
    """For each column of groups, how far the log cost changes if an asset is put in none."""
    rows, state, spreads = list(assets.catalogue.values()), fitted.posterior.state, []
    own = fitted.prior.evaluate(state.coefs, state.floor)[1]
    for at, levels in enumerate(assets.features.levels.values()):
        apart = [Asset(row.traits, [*row.groups[:at], "", *row.groups[at + 1 :]]) for row in rows]
        other = assets.features.build(apart).evaluate(state.coefs, state.floor)[1]
        # A few groups say little of the next one, so a spread of a half counts as one more.
        squares = len(levels) * np.mean(np.log(own / other) ** 2) + 0.5**2
        spreads.append(float(np.sqrt(squares / (len(levels) + 1))))
    return spreads
