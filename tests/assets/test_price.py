import json

import pandas as pd
import pytest

import framecost
from benchmarks.assets import fit_level
from benchmarks.simulate_level import walk_level
from framecost.errors import FramecostWarning
from framecost.reports.assets import list_tables

ROCK = {"triangles": 900, "materials": 2, "lit": 1, "category": "rock"}
ROCK_MS = 0.002 + 0.006 + 1.5e-5 * 900 * 1.6


def test_an_asset_is_priced_from_its_traits(model):
    (price,) = framecost.price(model, ROCK).assets.values()
    assert price.low < ROCK_MS < price.high < 1.5 * ROCK_MS
    assert (price.basis, price.extrapolated, price.groups) == (
        "traits",
        False,
        {"category": "Rock"},
    )


def test_each_price_says_whether_it_was_measured(model, level, play):
    prices = framecost.price(model, level.catalogue).assets
    assert {n for n, p in prices.items() if p.basis == "measured"} == {
        name for name in prices if play[name].any()
    }
    assert all(price.ms == model.frame.costs[name].ms for name, price in prices.items())


@pytest.mark.parametrize("change", [{"triangles": 500_000}, {"category": "Vehicle"}])
def test_what_no_measured_asset_had_widens_the_interval(model, change):
    usual, odd = (
        framecost.price(model, traits).assets["asset"] for traits in (ROCK, ROCK | change)
    )
    assert odd.outside == list(change)
    assert odd.high / odd.low > 1.3 * usual.high / usual.low


def test_an_asset_that_was_changed_is_repriced_by_its_new_traits(model, level):
    name = next(n for n in level.costs.index if model.counts[n].max and n not in level.scripted)
    edited = level.catalogue.loc[[name]].assign(triangles=5000, lit=0, materials=1)
    result = framecost.price(model, edited)
    assert result.assets[name].basis == "traits"
    assert result.assets[name].ms == pytest.approx(0.08, rel=0.2)
    assert result.findings[0].code == "changed"


def test_a_small_edit_keeps_a_measured_excess_that_may_have_been_mended(model, level):
    name = model.assets.outliers[0]
    row = level.catalogue.loc[[name]]
    before = framecost.price(model, row).assets[name]
    limit = (before.low * before.expected_ms) ** 0.5
    edited = row.assign(triangles=row["triangles"] + 1)
    after = framecost.price(model, edited, limit=limit).assets[name]
    assert after.ms == pytest.approx(before.ms, rel=0.01)
    assert after.low < after.expected_ms < before.high <= after.high
    assert (after.changed, after.outlier, after.verdict) == (True, True, "unsure")


@pytest.fixture(scope="module")
def gaps(level, play, model):
    """Only trees have bones, and the dearest asset's triangles were forgotten."""
    catalogue = level.catalogue.astype({"triangles": float})
    trees = catalogue["category"] == "Tree"
    catalogue.loc[trees, "bones"] = range(10, 10 + trees.sum())
    usual = [n for n in catalogue.index if model.counts[n].spread and n not in level.scripted]
    forgotten = max(usual, key=lambda name: level.costs[name] * model.counts[name].typical)
    catalogue.loc[forgotten, "triangles"] = None
    return fit_level(play, catalogue), forgotten


@pytest.mark.parametrize(
    ("change", "verdict"),
    [({}, "fits"), ({"triangles": None}, "unsure"), ({"category": "Tree"}, "unsure")],
)
def test_a_blank_is_zero_only_where_its_group_usually_has_one(gaps, change, verdict):
    rows = pd.DataFrame([ROCK | {"asset": "new", "bones": None} | change])
    price = framecost.price(gaps[0], rows, limit=1).assets["new"]
    assert (price.verdict, price.ms is None) == (verdict, verdict == "unsure")


def test_a_recorded_asset_with_a_forgotten_cell_is_not_accused(gaps):
    model, forgotten = gaps
    assert forgotten not in model.assets.outliers
    assert [each.names for each in model.findings if each.code == "blank"] == [(forgotten,)]


@pytest.mark.parametrize(("right", "wrong"), [("triangles", "tris"), ("category", "type")])
def test_a_misnamed_column_is_refused(model, level, right, wrong, tmp_path):
    level.catalogue.rename(columns={right: wrong}).to_csv(path := tmp_path / "new.csv")
    with pytest.raises(framecost.FramecostError, match=f"has {wrong}, .* lacks {right}"):
        framecost.price(model, path)
    with pytest.raises(framecost.FramecostError, match=f"has {wrong}, .* lacks {right}"):
        framecost.budget(model, fps=60, assets=path)


def test_columns_that_play_no_part_are_named(model, level, tmp_path):
    level.catalogue.assign(decals=2, id=1).to_csv(path := tmp_path / "new.csv")
    found = framecost.price(model, path).findings
    assert [each.names for each in found if each.code == "left-out"] == [("id",), ("decals",)]
    with pytest.warns(FramecostWarning) as caught:
        framecost.budget(model, fps=60, assets=path)
    assert "without decals" in str(caught[-1].message)


def test_text_under_a_trait_is_refused(model, level):
    with pytest.raises(framecost.FramecostError, match="'triangles' is 'many'"):
        framecost.price(model, level.catalogue.assign(triangles="many"))


def test_a_new_asset_in_no_group_does_not_slip_past_the_groups_limits(model):
    with pytest.raises(framecost.FramecostError, match="goes by category, and new has none"):
        framecost.price(
            model, pd.DataFrame([ROCK | {"asset": "new", "category": ""}]), limit={"Rock": 1}
        )


@pytest.mark.parametrize("limit", [{"Rock": 0.001}, {"Rock": 0.001, "*": 1}])
@pytest.mark.parametrize(
    ("group", "message"), [("Rocks", "Did you mean 'Rock'"), ("Boat", "in 'Boat'"), ("", "none")]
)
def test_a_strange_group_does_not_pass_limits_that_go_by_group(model, limit, group, message):
    rows = pd.DataFrame([ROCK | {"asset": "new", "category": group}])
    with pytest.raises(framecost.FramecostError, match=message):
        framecost.price(model, rows, limit=limit)


@pytest.mark.parametrize("limit", [{"Rock": 0.001, "Boat": 1}, {"Rock": 0.001, "new": 1}, 1])
def test_a_new_group_passes_once_no_limit_can_be_missed(model, limit):
    rows = pd.DataFrame([ROCK | {"asset": "new", "category": "Boat"}])
    assert framecost.price(model, rows, limit=limit).verdict == "fits"


def test_limits_that_are_for_none_of_the_assets_are_pointed_out(model):
    assert [f.code for f in framecost.price(model, ROCK, limit={"Tree": 1}).findings] == [
        "no-limit"
    ]


def test_a_misspelt_group_does_not_escape_its_owner(model, tmp_path):
    pd.DataFrame([ROCK | {"asset": "new", "category": "Rocks"}]).to_csv(
        path := tmp_path / "new.csv", index=False
    )
    owners = {"Art": {"groups": {"category": "Rock"}, "allowance": 1}}
    with pytest.raises(framecost.FramecostError, match="Did you mean 'Rock'"):
        framecost.budget(model, {"new": 500}, fps=60, assets=path, owners=owners)


@pytest.mark.parametrize("change", [{"triangles": "0.9k"}, {"triangles": "900x900"}, {"lit": "x"}])
def test_a_typed_trait_is_read_as_a_cell_is(model, change):
    assert framecost.price(model, ROCK | change).assets == framecost.price(model, ROCK).assets


def test_a_column_of_ticks_prices_as_one_of_yes_and_no(model, level, play):
    ticks = level.catalogue.assign(lit=level.catalogue["lit"].map({1: "x", 0: ""}))
    ticked = fit_level(play, ticks)
    assert ticked.assets.traits == model.assets.traits
    unlit = ticks[ticks["lit"] == ""]
    for fitted, rows in ((model, ticks), (ticked, level.catalogue), (ticked, unlit)):
        prices = framecost.price(fitted, rows).assets.values()
        assert all(price.ms and not price.changed for price in prices)


def test_leaving_out_a_group_without_effect_does_not_widen_the_price(level, play):
    artists = ["Ana", "Bo"] * (len(level.catalogue) // 2)
    fitted = fit_level(play, level.catalogue.assign(artist=artists))
    given, left, new = (
        framecost.price(fitted, ROCK | {"artist": name}).assets["asset"]
        for name in ("Ana", "", "Cy")
    )
    assert left.high - left.low < 1.15 * (given.high - given.low) < new.high - new.low


def test_assets_can_be_asked_for_by_name_group_or_glob(command, saved, model, level):
    first, last = level.catalogue.index[[0, -1]]
    trees = set(level.catalogue.index[level.catalogue["category"] == "Tree"])
    assert list(framecost.price(model, first.lower()).assets) == [first]
    for asked in ("tree", "*Tree*"):
        assert set(json.loads(command("price", saved, asked, last, "--json").stdout)["assets"]) == {
            *trees,
            last,
        }
    with pytest.raises(framecost.FramecostError, match=f"Did you mean '{first}'"):
        framecost.price(model, first + "x")


def test_a_walk_too_noisy_for_outliers_says_so_and_names_the_suspects(level):
    fitted = fit_level(walk_level(level, 3, noise=0.1, drift=0.015), level.catalogue)
    _, clear, unsure = list_tables(fitted)
    assert (clear.rows, clear.note) == ([], "None clearly does.")
    assert (
        set() < {row[0] for row in unsure.rows} <= set(level.scripted) - {*fitted.assets.outliers}
    )
    assert "seen too little" in unsure.note and "framecost plan" in unsure.note


def test_a_limit_is_for_the_first_copy(level, play):
    distinct = (play[level.costs.index] > 0).sum(axis=1)
    batched = fit_level(play.assign(ms=play["ms"] + 0.1 * distinct), level.catalogue)
    over, fits = (framecost.price(batched, ROCK, limit=ms).assets["asset"] for ms in (0.07, 0.3))
    assert over.high < 0.07
    assert (over.verdict, fits.verdict) == ("over", "fits")


def test_an_empty_cell_gives_no_price_and_no_pass(model):
    rows = pd.DataFrame([ROCK, ROCK | {"triangles": None}], pd.Index(["a", "b"], name="asset"))
    result = framecost.price(model, rows, limit=1)
    assert [(p.ms is None, p.verdict) for p in result.assets.values()] == [
        (False, "fits"),
        (True, "unsure"),
    ]


def test_the_tally_tells_a_missing_price_from_an_unsure_one(command, saved, tmp_path):
    rows = [ROCK | {"asset": "a"}, ROCK | {"asset": "b", "triangles": None}]
    pd.DataFrame(rows).to_csv(path := tmp_path / "new.csv", index=False)
    done = command("price", saved, path, "--limit", ROCK_MS)
    assert done.stdout.startswith("Unsure: 1 that may be over it and 1 with no price.")


def test_the_most_particular_limit_holds(model, level):
    first, second, third = level.catalogue.index[level.catalogue["category"] == "Tree"][:3]
    catalogue = level.catalogue.assign(limit_ms=pd.Series({first: 9, second: 3}))
    limit = {"*": "1ms", "tree": "2000us", "SM_T*": 5, first.lower(): 4}
    found = {
        n: p.limit_ms for n, p in framecost.price(model, catalogue, limit=limit).assets.items()
    }
    assert [found[first], found[second], found[third]] == [4, 3, 2]
    assert set(found.values()) == {1, 2, 3, 4}


@pytest.mark.parametrize(
    ("limit", "code"), [(2 * ROCK_MS, 0), (ROCK_MS / 2, 1), (ROCK_MS, 3), ("Rokc=1", 2), ("x", 2)]
)
def test_the_exit_code_guards_an_import(command, saved, limit, code):
    traits = [f"{trait}={value}" for trait, value in ROCK.items()]
    assert command("price", saved, *traits, "--limit", limit).returncode == code


def test_the_command_prints_a_catalogues_prices(command, saved, level, tmp_path):
    level.catalogue.to_csv(path := tmp_path / "assets.csv", sep=";")
    prices = json.loads(command("price", saved, path, "--json").stdout)["assets"]
    assert list(prices) == list(level.costs.index)
    dearest = max(prices, key=lambda name: prices[name]["ms"])
    assert command("price", saved, path).stdout.splitlines()[1].split()[0] == dearest


@pytest.mark.parametrize(
    ("traits", "message"),
    [
        ({"triangles": 5}, "depends on materials and lit too"),
        (ROCK | {"triangels": 5}, "no trait 'triangels'. It has triangles, materials"),
        (ROCK | {"lit": "maybe"}, "lit=maybe is not a number"),
    ],
)
def test_wrong_traits_are_named(model, traits, message):
    with pytest.raises(framecost.FramecostError, match=message):
        framecost.price(model, traits)


def test_a_model_without_a_catalogue_prices_nothing(samples):
    with pytest.raises(framecost.FramecostError, match="--assets"):
        framecost.price(framecost.fit(samples / "models_actors.csv"))


@pytest.mark.parametrize("damaged", ["asset", "covariance"])
def test_a_model_whose_pricing_is_damaged_is_refused(model, tmp_path, damaged):
    stored = json.loads(model.to_json())
    if damaged == "asset":
        next(iter(stored["assets"]["catalogue"].values()))[1].pop()
    else:
        stored["channels"]["ms"]["pricing"]["cov_factor"][0].pop()
    (tmp_path / "model.json").write_text(json.dumps(stored))
    with pytest.raises(framecost.FramecostError, match=f"damaged.*{damaged} does not match"):
        framecost.price(tmp_path / "model.json")
