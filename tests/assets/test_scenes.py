"""Levels that are judged before they run, and the report's price list."""

import json

import pandas as pd
import pytest

import framecost

NEW = pd.DataFrame(
    {"category": ["Rock"], "triangles": [900], "materials": [2], "lit": [1]},
    pd.Index(["SM_New"], name="asset"),
)
NEW_MS = 0.002 + 0.006 + 1.5e-5 * 900 * 1.6


@pytest.fixture
def scene(level, tmp_path):
    names = [name for name in level.unplaced if name not in level.scripted]
    counts = pd.Series(12, pd.Index(names, name="asset"), name="count")
    counts.to_csv(tmp_path / "cave.csv")
    return tmp_path / "cave.csv", level.overhead + counts @ level.costs[names]


def test_a_file_of_unrecorded_assets_is_predicted(command, saved, scene):
    found = json.loads(command("predict", saved, scene[0], "--json").stdout)
    assert found["low"] < scene[1] < found["high"] < 1.25 * scene[1]
    assert (found["followed"], found["extrapolated"]) == ([], False)


@pytest.mark.parametrize(("factor", "verdict"), [(1.4, "fits"), (0.8, "over")])
def test_a_file_is_judged_against_a_budget(model, scene, factor, verdict):
    assert framecost.budget(model, scene=scene[0], ms=factor * scene[1]).verdict == verdict


def test_a_newer_asset_needs_a_catalogue(command, saved, scene, tmp_path):
    with scene[0].open("a") as file:
        file.write("sm_new,40\n")
    refused = command("budget", saved, scene[0], "--fps", 60)
    assert refused.returncode == 2
    assert "no cost for sm_new" in refused.stderr
    NEW.to_csv(tmp_path / "new.csv")
    done = command("predict", saved, scene[0], "--assets", tmp_path / "new.csv", "--json")
    found = json.loads(done.stdout)
    assert found["low"] < scene[1] + 40 * NEW_MS < found["high"]


def test_a_changed_asset_is_repriced_in_a_scene(model, level, tmp_path):
    name = max(level.costs.index, key=lambda name: model.counts[name].typical)
    NEW.rename(index={"SM_New": name}).to_csv(path := tmp_path / "new.csv")
    times = [
        framecost.budget(model, {name: n}, ms=99, percentile="mean", assets=path).ms
        for n in (0, 100)
    ]
    assert times[1] - times[0] == pytest.approx(100 * NEW_MS, rel=0.15)


@pytest.mark.parametrize("triangles", ["triangles + 1", "2000000"])
def test_a_changed_outlier_brings_the_interval_of_its_price_into_a_scene(
    model, level, tmp_path, triangles
):
    name = model.assets.outliers[0]
    row = level.catalogue.loc[[name]].eval(f"triangles = {triangles}")
    row.to_csv(path := tmp_path / "new.csv")
    price = framecost.price(model, path).assets[name]
    (scene := tmp_path / "scene.csv").write_text(f"asset,count\n{name},100\n")
    found = framecost.budget(model, scene=scene, ms=99, percentile="mean", assets=path)
    ms, low, high = (level.overhead + 100 * end for end in (price.ms, price.low, price.high))
    assert (found.ms, found.low) == pytest.approx((ms, low), rel=0.25)
    # A load beyond the measured ones may also grow faster than in proportion.
    assert 0.95 * high < found.high < 1.5 * high


def test_an_emptied_cell_does_not_keep_the_old_price_in_a_scene(model, level, tmp_path):
    level.catalogue.head(1).assign(triangles=None).to_csv(path := tmp_path / "new.csv")
    with pytest.raises(framecost.FramecostError, match="no value under triangles"):
        framecost.budget(model, fps=60, assets=path)


def test_a_scene_is_extrapolated_by_its_whole_load_and_not_by_one_count(model, level):
    name = level.unplaced[0]
    near, far = (model.predict({name: ms / level.costs[name]}) for ms in (1, 100))
    assert (near.extrapolated, far.extrapolated) == (False, True)


def test_the_price_list_is_searched_and_sorted(model, level, opened, tmp_path):
    page = opened(framecost.report(model, tmp_path / "report"))
    shown = page.locator(".price-list tbody tr:visible")
    assert shown.count() == 25
    page.get_by_role("button", name="One more costs").click()
    dearest = max(level.costs.index, key=lambda name: model.frame.costs[name].ms)
    assert shown.first.inner_text().startswith(dearest)
    page.get_by_role("searchbox").fill("tree traits")
    absent = [name for name in level.costs.index if "Tree" in name and not model.counts[name].max]
    dear = [name for name in model.assets.outliers if "Tree" in name]
    assert {text.split()[0] for text in shown.all_inner_texts()} == {*absent, *dear}
    page.get_by_role("searchbox").fill("")
    page.emulate_media(media="print")
    assert shown.count() == len(level.costs)
    assert (tmp_path / "report" / "assets.png").exists()
