"""What each asset costs, where that figure comes from, and whether it is within its limit."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Literal

import msgspec

from framecost.assets.rows import find_new_rows, refuse_strange_groups, require_assets
from framecost.errors import FramecostError, listed, nearest
from framecost.findings import Finding
from framecost.model.cost_model import CostModel
from framecost.model.effects import Estimate
from framecost.model.prediction import find_findings
from framecost.model.traits import Asset, Assets
from framecost.model.unrecorded import price_by_traits, price_rows, was_measured
from framecost.names import fold, without_prefix

if TYPE_CHECKING:
    import pandas as pd

Verdict = Literal["fits", "over", "unsure"]
EVERY_ASSET = "*"
_TELLING_GROUP_SD = 0.1
"""Groups that move a cost by less than this share are not worth asking for."""


class Price(Estimate, frozen=True, kw_only=True):
    """What one more of an asset costs, on the thread where that is most."""

    basis: Literal["measured", "traits"]
    """`measured` where its count changed in the captures, and its traits are as they were."""
    changed: bool
    """Whether it was measured with other traits. It keeps the cost that those did not explain."""
    channel: str
    channels: dict[str, Estimate]
    """The same on each thread."""
    expected_ms: float | None
    """What its traits and groups alone would cost there."""
    presence_ms: float
    """What it takes there once, for being in a scene at all. 0 unless the copies are batched."""
    extrapolated: bool
    outside: list[str]
    """The traits whose values, and the columns whose groups, no measured asset had."""
    outlier: bool
    """Whether it costs clearly more than its traits explain there."""
    groups: dict[str, str]
    limit_ms: float | None
    verdict: Verdict | None


class Prices(msgspec.Struct, frozen=True):
    """The result of `price`."""

    verdict: Verdict | None
    """The worst of the assets' verdicts. None where none has a limit."""
    assets: dict[str, Price]
    findings: list[Finding]

    def to_frame(self) -> "pd.DataFrame":
        """One row for each asset."""
        import pandas as pd

        rows = {name: msgspec.structs.asdict(price) for name, price in self.assets.items()}
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("asset")
        return table.drop(columns=["channels", "groups"])


def price_assets(
    model: CostModel, rows: Mapping[str, Asset], limits_ms: Mapping[str, float]
) -> Prices:
    """Price these rows. `limits_ms` are by asset, as `assign_limits` gives them."""
    assets, new = require_assets(model), find_new_rows(model, rows)
    features = assets.features
    priced = {name: row for name, row in rows.items() if not features.list_blanks(row)}
    repriced = {name: row for name, row in new.items() if name in priced}
    by_traits: dict[str, Mapping[str, Estimate]] = {thread: {} for thread in model.threads}
    anew, once = dict(by_traits), {thread: dict[str, float]() for thread in model.threads}
    for thread in model.threads:
        if not (pricing := model.channels[thread].pricing):
            continue
        each_ms = pricing.expect_presence(features, list(rows.values()))
        once[thread] = dict(zip(rows, each_ms.clip(min=0).tolist(), strict=True))
        if priced:
            costs = price_by_traits(model, thread, list(priced.values()))
            by_traits[thread] = dict(zip(priced, costs, strict=True))
        if repriced:
            anew[thread] = dict(zip(repriced, price_rows(model, thread, repriced), strict=True))
    prices = {}
    for name, row in rows.items():
        seen = was_measured(model, name)
        measured = seen and name not in new
        each = {
            thread: (anew[thread] if name in new else model.channels[thread].costs).get(
                name, Estimate()
            )
            for thread in model.threads
        }
        first = [_add_presence(model, own, each[own], once[own].get(name, 0.0)) for own in each]
        thread = max(each, key=lambda thread: each[thread].ms or 0)
        outside = [] if measured else features.list_outside(row)
        pricing = model.channels[thread].pricing
        dear = pricing.outliers if pricing and seen and each[thread].ms else {}
        expected = by_traits[thread].get(name, Estimate())
        prices[name] = Price(
            each[thread].ms,
            each[thread].low,
            each[thread].high,
            basis="measured" if measured else "traits",
            changed=seen and not measured,
            channel=thread,
            channels={own: Estimate(cost.ms, cost.low, cost.high) for own, cost in each.items()},
            expected_ms=(dear.get(name) if measured else None) or expected.ms,
            presence_ms=once[thread].get(name, 0.0) if each[thread].ms else 0.0,
            extrapolated=bool(outside),
            outside=outside,
            outlier=name in dear,
            groups={
                c: group for c, group in zip(features.levels, row.groups, strict=True) if group
            },
            limit_ms=limits_ms.get(name),
            verdict=_judge(first, limits_ms[name]) if name in limits_ms else None,
        )
    verdicts = {price.verdict for price in prices.values()}
    ranked: tuple[Verdict, ...] = ("over", "unsure", "fits")
    worst = next((verdict for verdict in ranked if verdict in verdicts), None)
    fitted = [each for code in ("misfit", "batched") for each in find_findings(model, code)]
    return Prices(worst, prices, [*_diagnose(model, prices, new), *fitted])


def list_prices(model: CostModel) -> dict[str, Price]:
    """The price of each asset of a model that has a catalogue."""
    if not (model.assets and model.assets.catalogued):
        return {}
    return price_assets(model, model.assets.catalogue, {}).assets


def _add_presence(model: CostModel, thread: str, cost: Estimate, once_ms: float) -> Estimate:
    """The cost of a scene's first copy, given what the asset takes for being there at all."""
    pricing = model.channels[thread].pricing
    if not (once_ms and pricing and (mean := pricing.presence) and mean.ms and cost.ms):
        return cost
    ends = zip((cost.ms, cost.low, cost.high), (mean.ms, mean.low, mean.high), strict=True)
    return Estimate(*(a and b and a + b * once_ms / mean.ms for a, b in ends))


def _judge(costs: list[Estimate], limit_ms: float) -> Verdict:
    if any(cost.low is not None and cost.low > limit_ms for cost in costs):
        return "over"
    return "fits" if all(c.high is not None and c.high <= limit_ms for c in costs) else "unsure"


def _diagnose(
    model: CostModel, prices: Mapping[str, Price], new: Mapping[str, Asset]
) -> list[Finding]:
    features = require_assets(model).features
    blanks = {name: traits for name, row in new.items() if (traits := features.list_blanks(row))}
    columns = dict.fromkeys(c for price in prices.values() for c in price.outside)
    empty = dict.fromkeys(trait for traits in blanks.values() for trait in traits)
    pricing = model.channels[model.threads[0]].pricing
    spreads = zip(features.levels, pricing.known_group_sd if pricing else [], strict=False)
    telling = {column for column, sd in spreads if sd > _TELLING_GROUP_SD}
    ungrouped = {name: lacks for name in new if (lacks := telling - prices[name].groups.keys())}
    found = [
        (
            "ungrouped",
            list(ungrouped),
            f"with no {listed(sorted(set().union(*ungrouped.values())))}, the interval allows for "
            "any. Give it for a closer price.",
        ),
        (
            "unknown",
            list(blanks),
            f"no price, since there is no value under {listed(empty)}. Fill it in, with 0 "
            "if it has none.",
        ),
        (
            "changed",
            [name for name, price in prices.items() if price.changed and price.ms],
            "the traits are not those that were measured. The price is the measured one plus the "
            "change that they predict; its interval allows for an excess having been mended. "
            "Record it again to be sure.",
        ),
        (
            "extrapolated",
            [name for name, price in prices.items() if price.outside],
            f"no measured asset had such {listed(columns)}, so the interval is wider. Record "
            "some like it to be sure.",
        ),
    ]
    return [
        Finding(code, f"{listed(some, 4)}: {message}", tuple(some))
        for code, some, message in found
        if some
    ]


def assign_limits(
    assets: Assets, rows: Mapping[str, Asset], own: Mapping[str, float], given: Mapping[str, float]
) -> dict[str, float]:
    """Each row's limit: that for its name, else its `own`, else the least of those for its groups
    and for globs, else that for every asset."""
    every = {**assets.catalogue, **rows}
    spellings = {name: {fold(name), fold(without_prefix(name))} for name in every}
    named, shared, keys = dict[str, float](), dict[str, float](), set(map(fold, given))
    for key, ms in given.items():
        if key == EVERY_ASSET:
            continue
        exact = [name for name in every if fold(key) in spellings[name]]
        members = exact or [
            name
            for name, row in every.items()
            if fold(key) in map(fold, row.groups)
            or any(fnmatchcase(spelling, fold(key)) for spelling in spellings[name])
        ]
        if not members:
            known = [*dict.fromkeys(g for row in every.values() for g in row.groups if g), *every]
            raise FramecostError(f"--limit: no asset or group is '{key}'. {nearest(key, known)}")
        named |= dict.fromkeys(exact, ms)
        shared |= {name: min(ms, shared.get(name, ms)) for name in members}
    common = dict.fromkeys(rows, given[EVERY_ASSET]) if EVERY_ASSET in given else {}
    grouped = {name: row for name, row in rows.items() if name not in own and name not in named}
    for place, column in enumerate(assets.features.levels):
        if ruled := {g for row in every.values() if fold(g := row.groups[place]) in keys}:
            refuse_strange_groups(assets, grouped, column, ruled, "--limit")
    return common | shared | dict(own) | named
