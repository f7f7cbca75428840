"""`price`, and the assets and scenes that other calls take from files."""

import warnings
from collections.abc import Mapping, Sequence
from os.path import exists
from pathlib import Path
from typing import cast

from msgspec.structs import replace

from framecost import names
from framecost.api.arguments import Model, Table, keywords_override_config
from framecost.api.models import load
from framecost.assets.prices import Prices, assign_limits, price_assets
from framecost.assets.rows import (
    align_rows,
    find_new_rows,
    parse_traits,
    read_rows,
    refuse_strange_groups,
    require_assets,
    select_rows,
)
from framecost.config import Config, Settings, settings_from
from framecost.config.budgeting import as_names
from framecost.config.pricing import SCENE_SUFFIXES
from framecost.errors import FramecostError, FramecostWarning, at, listed, nearest
from framecost.findings import Finding
from framecost.model.cost_model import CostModel
from framecost.model.traits import Asset, Assets
from framecost.model.unrecorded import add_unrecorded

_ONE_ASSET = "asset"


@keywords_override_config
def price(
    model: Model,
    catalogue: "Table | Mapping[str, float | str] | Sequence[str] | None" = None,
    config: Config = None,
    *,
    limit: float | str | Mapping[str, float | str] | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Prices:
    """Price assets, recorded or not, and judge them against limits.

    Args:
        model: One that was fitted with `assets`, or its file.
        catalogue: A file or DataFrame of assets, or one asset's traits, as in
            `{"triangles": 1200}`, or names, groups and globs of assets that the model knows.
            By default, all of those.
        config: A YAML file, or a dict of its keys. The keywords override it.
        limit: The most that one may cost, in ms or as in `"50us"`: for every asset, or by the name
            of an asset or a group, or by a glob.
        decimal, encoding: How to read the file, as for `inspect`.
    """
    settings = settings_from(config)
    fitted = model if isinstance(model, CostModel) else load(model)
    assets, own, notes = require_assets(fitted), dict[str, float](), list[Finding]()
    if catalogue is None:
        rows = assets.catalogue
    elif isinstance(catalogue, Mapping):
        rows = {_ONE_ASSET: parse_traits(assets, catalogue, settings.reading.decimal)}
    elif isinstance(catalogue, Sequence) and not _is_file(assets, catalogue):
        rows = _select_known(assets, [catalogue] if isinstance(catalogue, str) else catalogue)
    else:
        table = read_rows(assets, cast("Table", catalogue), settings.reading)
        rows, notes = align_rows(assets, table), table.findings
        each = zip(rows, table.rows, strict=True)
        own = {name: table.limits_ms[row] for name, row in each if row in table.limits_ms}
    limits_ms = assign_limits(assets, rows, own, settings.limiting.limits_ms)
    prices = price_assets(fitted, rows, limits_ms)
    if settings.limiting.limits_ms and prices.verdict is None:
        notes = [Finding("no-limit", "None of the limits is for any of these assets."), *notes]
    return replace(prices, findings=[*prices.findings, *notes])


def _is_file(assets: Assets, given: Sequence[str]) -> bool:
    if not isinstance(given, str):
        return False
    return exists(given) or (bool(Path(given).suffix) and not select_rows(assets, given))  # noqa: PTH110


def _select_known(assets: Assets, patterns: Sequence[str]) -> dict[str, Asset]:
    rows: dict[str, Asset] = {}
    for pattern in patterns:
        if not (found := select_rows(assets, pattern)):
            hint = nearest(pattern, assets.catalogue)
            raise FramecostError(f"'{pattern}' is no file, asset or group. {hint}")
        rows |= {name: assets.catalogue[name] for name in found}
    return rows


def apply_files(
    models: Mapping[str, CostModel], settings: Settings
) -> tuple[dict[str, CostModel], Settings]:
    """The models with the new assets of `assets`, and the settings with a `scene` file's counts."""
    options, scene, found = settings.budgeting, settings.budgeting.scene, dict(models)
    priced = {name: m for name, m in models.items() if m.assets and m.assets.catalogued}
    if file := settings.fitting.catalogue:
        found |= {name: _add_catalogue(model, file, settings) for name, model in priced.items()}
        if not priced:
            message = f"{file} is not used, since no model was fitted with a catalogue (--assets)."
            warnings.warn(message, FramecostWarning, stacklevel=2)
    if scene and scene.casefold().endswith(SCENE_SUFFIXES) and scene not in options.scenes:
        counts, name = _read_scene(scene, found, settings), Path(scene).stem
        options = replace(options, scene=name, scenes=options.scenes | {name: counts})
    return found, replace(settings, budgeting=options)


def _add_catalogue(model: CostModel, file: str, settings: Settings) -> CostModel:
    assets = require_assets(model)
    catalogue = read_rows(assets, file, settings.reading)
    new = find_new_rows(model, align_rows(assets, catalogue))
    for place, column in enumerate(assets.features.levels):
        groups = {row.groups[place] for row in [*assets.catalogue.values(), *new.values()]}
        if owned := {
            group
            for owner in settings.budgeting.owners.values()
            for pattern in as_names(owner.groups.get(names.same(column, owner.groups) or "", []))
            for group in names.select(pattern, groups)
        }:
            refuse_strange_groups(assets, new, column, owned, "an owner")
    for name, row in new.items():
        # It would otherwise keep its old price.
        if name in model.counts and (blanks := assets.features.list_blanks(row)):
            raise at(file, f"has no value under {listed(blanks)} for {name}. Fill it in.")
    for finding in catalogue.findings:
        warnings.warn(finding.message, FramecostWarning, stacklevel=2)
    return add_unrecorded(model, new)


def _read_scene(file: str, models: Mapping[str, CostModel], settings: Settings) -> dict[str, str]:
    """A file lists all the assets of its scene, so there are none of the others.

    Those that always came with others, as a car's wheels do, are left to follow them.
    """
    from framecost.readers.catalogue import read_scene

    given = read_scene(file, settings.reading)
    meant = names.pair(given, dict.fromkeys(kind for m in models.values() for kind in m.counts))
    if unknown := [name for name in given if name not in meant]:
        remedy = "Mend the names, or give a catalogue that has them with --assets."
        raise at(file, f"the model has no cost for {listed(unknown, 6)}. {remedy}")
    absent = {
        name: "0"
        for m in models.values()
        if m.assets
        for name in m.assets.catalogue
        if not m.counts[name].correlations
    }
    return absent | {meant[name]: repr(count) for name, count in given.items()}
