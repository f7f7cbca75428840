"""What the pooled fits say of the assets as a whole: outliers, rules of thumb and findings."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec.structs import replace

from framecost.errors import listed
from framecost.findings import Finding
from framecost.fitting.assets.selection import match_catalogue
from framecost.fitting.pool import Pool
from framecost.fitting.threads import FittedFrame
from framecost.model.traits import Asset, Assets
from framecost.readers.catalogue import Catalogue


def summarize_assets(pool: Pool, frame: FittedFrame) -> Assets | None:
    """The pool's assets, with the slowest thread's rules of thumb and every thread's outliers."""
    if not (pool.assets and pool.assets.catalogued):
        return pool.assets
    threads = [frame.channels[name] for name in frame.threads]
    pricing = max(threads, key=lambda thread: thread.channel.observed.steady_ms).channel.pricing
    excess_ms = defaultdict[str, float](float)
    for thread in frame.channels.values():
        costs, own = thread.channel.costs, thread.channel.pricing
        for name, expected in own.outliers.items() if own else ():
            saved = ((costs[name].ms or 0) - expected) * pool.kinds[name].typical
            excess_ms[name] = max(excess_ms[name], saved)
    outliers = sorted(excess_ms, key=lambda name: -excess_ms[name])
    traits = pricing.traits if pricing else {}
    return replace(pool.assets, traits=traits, outliers=outliers)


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
    lacks, rows = pool.assets.features.list_blanks, pool.assets.catalogue
    if gaps := [name for name, row in rows.items() if name in listed_as and lacks(row)]:
        message = (
            f"For {listed(gaps, 6)}, a cell is empty where like assets have a value, so the cost "
            "is not checked against the traits. Fill it in, with 0 for none."
        )
        findings.append(Finding("blank", message, tuple(gaps)))
    if blank := [name for name, row in unseen.items() if lacks(row)]:
        message = (
            f"{listed(blank, 6)} has no price: it was not recorded, and a trait's cell is empty. "
            "Fill it in, with 0 if it has none."
        )
        findings.append(Finding("unknown", message, tuple(blank)))
    if absent := [name for name in unseen if name not in listed_as and name not in blank]:
        message = (
            f"The capture has no column for {listed(absent, 6)}, so the price comes from traits "
            "alone. If any was there, mend its name in the catalogue."
        )
        findings.append(Finding("unrecorded", message, tuple(absent)))
    return findings
