"""What the pooled fits say of the assets as a whole: outliers, rules of thumb and findings."""

from collections import Counter
from collections.abc import Mapping

import msgspec
import numpy as np

from framecost.errors import listed
from framecost.findings import Finding
from framecost.fitting.assets.estimation import FittedAssets
from framecost.fitting.assets.selection import match_catalogue
from framecost.fitting.pool import Pool
from framecost.fitting.threads import FittedFrame
from framecost.model.traits import Asset, Assets
from framecost.readers.catalogue import Catalogue

_CLEARLY_MORE = 1.25
"""The least ratio to its traits' prediction at which an asset is worth a look."""
_OUTLIER_SDS = 2.5
_OUTLIER_CHANCE = 0.95


def summarize_assets(pool: Pool, frame: FittedFrame) -> Assets | None:
    """The pool's assets, with the slowest thread's rules of thumb and every thread's outliers."""
    if not (pool.assets and pool.assets.catalogued):
        return pool.assets
    threads = [frame.channels[name] for name in frame.threads]
    pricing = max(threads, key=lambda thread: thread.channel.observed.steady_ms).channel.pricing
    excess_ms = Counter[str]()
    for thread in frame.channels.values():
        excess_ms |= Counter(_find_outliers(thread.assets, pool) if thread.assets else {})
    outliers = [name for name, _ in excess_ms.most_common()]
    traits = pricing.traits if pricing else {}
    return msgspec.structs.replace(pool.assets, traits=traits, outliers=outliers)


def _find_outliers(fitted: FittedAssets, pool: Pool) -> dict[str, float]:
    """The assets that cost clearly more than the others say they should, with the ms a frame."""
    posterior, shrinkage = fitted.posterior, fitted.posterior.shrinkage
    least = max(_CLEARLY_MORE, np.exp(_OUTLIER_SDS * shrinkage.prior_sd(0.8)))
    clear = shrinkage.chance_above(least * posterior.expected) > _OUTLIER_CHANCE
    excess = fitted.unit_ms * (shrinkage.values - posterior.expected)
    return {
        fitted.names[at]: float(excess[at] * pool.kinds[fitted.names[at]].typical)
        for at in np.flatnonzero(clear)
    }


def describe_pooling(
    pool: Pool, catalogue: Catalogue | None, unseen: Mapping[str, Asset]
) -> list[Finding]:
    """That costs were pooled, and which names found no partner."""
    if pool.assets is None:
        return []
    if catalogue is None:
        message = (
            f"{len(pool.pooled):,} kinds are rare or alike, so each cost leans on those with "
            "like names as far as its own data is thin. A catalogue of their traits (--assets) "
            "would make them surer, and price those that were never recorded."
        )
        return [Finding("pooled-costs", message)]
    findings, listed_as = list(catalogue.findings), match_catalogue(pool, catalogue)
    if unlisted := [name for name in pool.kinds if name not in listed_as]:
        message = (
            f"The catalogue has no row for {listed(unlisted, 6)}, so no traits speak for the cost. "
            "If any is an asset, add it or mend its name."
        )
        findings.append(Finding("unlisted", message, tuple(unlisted)))
    if absent := [name for name in unseen if name not in listed_as]:
        message = (
            f"The capture has no column for {listed(absent, 6)}, so the price comes from traits "
            "alone. If any was there, mend its name in the catalogue."
        )
        findings.append(Finding("unrecorded", message, tuple(absent)))
    return findings
