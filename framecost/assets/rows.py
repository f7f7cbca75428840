"""Puts the rows of a catalogue, or traits that were typed, into a model's own terms."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import TYPE_CHECKING

from msgspec.structs import replace

from framecost import names
from framecost.config.reading import Reading
from framecost.errors import FramecostError, at, listed, nearest
from framecost.findings import Finding
from framecost.model.cost_model import CostModel
from framecost.model.traits import Asset, Assets

if TYPE_CHECKING:
    from framecost.readers.catalogue import Catalogue
    from framecost.readers.sources import TableSource


def require_assets(model: CostModel) -> Assets:
    """The model's assets, if it was fitted with a catalogue."""
    if not (model.assets and model.assets.catalogued):
        raise FramecostError(
            "the model was fitted without a catalogue, so it knows no traits. Fit it again with "
            "--assets CATALOGUE."
        )
    return model.assets


def read_rows(assets: Assets, source: "TableSource", reading: Reading) -> "Catalogue":
    """A catalogue for a model that is already fitted, with a finding for what that cannot use.

    A strange column is refused if it may be one of the model's under another name.
    """
    from framecost.readers.catalogue import read_catalogue

    traits, groups = [trait.name for trait in assets.features.traits], list(assets.features.levels)
    catalogue, unused = read_catalogue(source, reading, traits, groups), list[str]()
    for wanted, found in ((traits, catalogue.traits), (groups, catalogue.groups)):
        strange = [column for column in found if not names.same(column, wanted)]
        if strange and (lacking := [c for c in wanted if not names.same(c, found)]):
            cause = f"has {listed(strange)}, which the model does not know, and lacks"
            raise at(catalogue.name, f"{cause} {listed(lacking)}. Rename or remove the column.")
        unused += strange
    message = (
        f"The model was fitted without {listed(unused)}, so that is in no price and no limit. "
        "To use it, fit again with it."
    )
    findings = [Finding("left-out", message, tuple(unused))] * bool(unused)
    return replace(catalogue, findings=[*catalogue.findings, *findings])


def align_rows(assets: Assets, catalogue: "Catalogue") -> dict[str, Asset]:
    """Each row, under the model's name for it if it has one.

    A column or a group that the catalogue lacks is taken from the model, which can do so only for
    the assets that it knows.
    """
    features, known = assets.features, names.pair(catalogue.rows, assets.catalogue)
    traits = [_place(trait.name, catalogue.traits) for trait in features.traits]
    groups = [_place(column, catalogue.groups) for column in features.levels]
    lacking = [trait.name for trait, at in zip(features.traits, traits, strict=True) if at is None]
    if lacking and (new := [name for name in catalogue.rows if name not in known]):
        cause = f"has no column {listed(lacking)}, so {listed(new, 3)} cannot be priced."
        raise at(catalogue.name, f"{cause} Add what is missing.")
    blank, rows = Asset([None] * len(traits), [""] * len(groups)), {}
    spellings = _spell_groups(assets)
    for name, (values, members) in catalogue.rows.items():
        old = assets.catalogue.get(known.get(name, ""), blank)
        own = [(at is not None and members[at]) or old.groups[i] for i, at in enumerate(groups)]
        rows[known.get(name, name)] = Asset(
            [old.traits[i] if at is None else values[at] for i, at in enumerate(traits)],
            [spellings.get(names.fold(group), group) for group in own],
        )
    return rows


def parse_traits(assets: Assets, typed: Mapping[str, float | str], decimal: str | None) -> Asset:
    """One asset from a value for each trait, and for any of its groups."""
    features = assets.features
    columns = [*(trait.name for trait in features.traits), *features.levels]
    given = {}
    for name, value in typed.items():
        if (column := names.find(name, columns)) is None:
            raise FramecostError(f"the model has no trait '{name}'. It has {listed(columns, 30)}.")
        given[column] = str(value).strip()
    spellings = _spell_groups(assets)
    asset = Asset(
        [_parse_value(t.name, given.get(t.name), decimal) for t in features.traits],
        [spellings.get(names.fold(g), g) for g in (given.get(c, "") for c in features.levels)],
    )
    if lacking := features.list_blanks(asset):
        raise FramecostError(
            f"the price depends on {listed(lacking)} too. Add a value for each, as in "
            f"{lacking[0]}=1."
        )
    return asset


def _parse_value(trait: str, text: str | None, decimal: str | None) -> float | None:
    from framecost.readers.catalogue import read_value

    if text is None:
        return None
    if (value := read_value(trait, text, decimal)) is None or abs(value) > 1e15:
        raise FramecostError(f"{trait}={text} is not a number. Write it as in {trait}=1200.")
    return value


def select_rows(assets: Assets, pattern: str) -> list[str]:
    """The known assets that a name, a group or a glob stands for."""
    known = assets.catalogue
    members = [n for n, row in known.items() if names.fold(pattern) in map(names.fold, row.groups)]
    return names.select(pattern, known) or members


def refuse_strange_groups(
    assets: Assets, rows: Mapping[str, Asset], column: str, ruled: Collection[str], rule: str
) -> None:
    """Refuse a row whose group in this column may be a misspelling of one that a rule goes by.

    `ruled` are the groups that a rule names. Any other must be one that the model knows.
    """
    place, measured = list(assets.features.levels).index(column), assets.features.levels[column]
    catalogued = {row.groups[place] for row in assets.catalogue.values() if any(row.traits)}
    for name, row in rows.items():
        if (group := row.groups[place]) in ruled or group in measured:
            continue
        if not group and name not in assets.catalogue and group not in catalogued:
            raise FramecostError(f"{rule} goes by {column}, and {name} has none. Fill it in.")
        if group and (group not in catalogued or get_close_matches(group, ruled, 1, 0.8)):
            raise FramecostError(
                f"{rule} goes by {column}, and {name} is in '{group}', a group that it does not "
                f"name and that was not measured. {nearest(group, [*ruled, *measured])} If the "
                f"group is new, name it in {rule}."
            )


def _place(column: str, among: list[str]) -> int | None:
    return None if (found := names.same(column, among)) is None else among.index(found)


def _spell_groups(assets: Assets) -> dict[str, str]:
    return {names.fold(group): group for row in assets.catalogue.values() for group in row.groups}


def find_new_rows(model: CostModel, rows: Mapping[str, Asset]) -> dict[str, Asset]:
    """The rows for which no cost of the model holds: new assets, and those that have changed."""
    assets = require_assets(model)
    known = assets.catalogue

    def spell_out(row: Asset) -> tuple[list[float], list[str]]:
        return [value or 0 for value in row.traits], assets.features.list_blanks(row)

    return {
        name: row
        for name, row in rows.items()
        if (name in known and spell_out(known[name]) != spell_out(row))
        or (name not in known and not (name in model.counts and model.counts[name].max))
    }
