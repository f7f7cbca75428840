import json

import pandas as pd
import pytest

import framecost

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


def test_an_asset_that_was_changed_loses_its_measured_price(model, level):
    name = next(n for n in level.costs.index if model.counts[n].max and n not in level.scripted)
    edited = level.catalogue.loc[[name]].assign(triangles=5000, lit=0, materials=1)
    result = framecost.price(model, edited)
    assert result.assets[name].basis == "traits"
    assert result.assets[name].ms == pytest.approx(0.08, rel=0.2)
    assert result.findings[0].code == "changed"


def test_an_empty_cell_gives_no_price_and_no_pass(model):
    rows = pd.DataFrame([ROCK, ROCK | {"triangles": None}], pd.Index(["a", "b"], name="asset"))
    result = framecost.price(model, rows, limit=1)
    assert [(p.ms is None, p.verdict) for p in result.assets.values()] == [
        (False, "fits"),
        (True, "unsure"),
    ]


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
        (ROCK | {"triangels": 5}, "Did you mean 'triangles'"),
        (ROCK | {"lit": "maybe"}, "lit=maybe is not a number"),
    ],
)
def test_wrong_traits_are_named(model, traits, message):
    with pytest.raises(framecost.FramecostError, match=message):
        framecost.price(model, traits)


def test_a_model_without_a_catalogue_prices_nothing(samples):
    with pytest.raises(framecost.FramecostError, match="--assets"):
        framecost.price(framecost.fit(samples / "models_actors.csv"))
