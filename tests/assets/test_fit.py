"""Pooled fits of simulated levels, whose costs are known."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

import framecost
from benchmarks import assets
from benchmarks.assets import fit_level
from benchmarks.simulate_level import make_level, walk_level
from framecost.fitting.assets.selection import name_families


def judge(model, true, channel=None):
    costs = model.to_frame().loc[channel or model.time].loc[true.index]
    covered = (costs["low"] <= true) & (true <= costs["high"])
    return (costs["ms"] / true - 1).abs().median(), covered.mean()


def codes(model):
    return {finding.code: finding for finding in model.findings}


def test_recorded_and_unrecorded_assets_are_priced(model, level):
    for names in (level.costs.index.difference(level.unplaced), level.unplaced):
        error, covered = judge(model, level.costs[names])
        assert error < 0.05
        assert covered > 0.88
    assert min(cost.low for cost in model.frame.costs.values()) > 0
    assert model.findings == []


def test_the_parts_of_the_frame_add_up(model, level, play):
    assert model.predict().ms == pytest.approx(play["ms"].mean(), rel=0.01)
    shares = sum(cost.share for cost in model.frame.costs.values())
    assert shares + model.frame.overhead.ms / model.predict().ms == pytest.approx(1, abs=1e-3)
    assert model.frame.overhead.low < level.overhead < model.frame.overhead.high


def test_the_rules_of_thumb_hold_the_truth(model, level):
    per_triangle = 1.5e-5 * (1 + 0.6 * level.catalogue["lit"].mean())
    for trait, true in {"triangles": per_triangle, "materials": 0.003}.items():
        found = model.assets.traits[trait]
        assert found.low < true < found.high < 1.6 * true


def test_outliers_are_ranked_by_the_time_that_they_waste(model, level):
    assert set(model.assets.outliers) <= set(level.scripted)
    assert len(model.assets.outliers) >= 3
    expected = model.frame.pricing.outliers
    saved = [
        (model.frame.costs[name].ms - expected[name]) * model.counts[name].typical
        for name in model.assets.outliers
    ]
    assert saved == sorted(saved, reverse=True)


def test_exact_times_give_exact_costs(level):
    model = fit_level(walk_level(level, 1, noise=0, drift=0), level.catalogue)
    assert judge(model, level.costs.drop(level.unplaced))[0] < 1e-3


def test_many_rare_kinds_pool_without_a_catalogue_unless_that_is_declined(level, play):
    pooled, alone = framecost.fit(play), framecost.fit(play, assets="none")
    true = level.costs[play.iloc[:, 1:].any()]
    assert judge(pooled, true)[0] < judge(alone, true)[0]
    assert alone.assets is None
    assert pooled.assets.groups[true.index[0]] == {"family": true.index[0].rpartition("_")[0]}
    assert pooled.frame.costs[level.unplaced[0]].ms is None
    assert "overhead" not in codes(pooled)["constant"].message


def test_a_family_is_the_longest_start_that_names_share():
    kinds = [f"SM_Rock_{n}" for n in range(4)] + [f"oakTree{s}" for s in ("Big", "Old", "A", "B")]
    assert set(name_families([*kinds, "door"]).values()) == {"SM_Rock", "oakTree", "door"}


def test_a_well_measured_kind_keeps_its_curve_beside_the_assets(level, play):
    boids = np.random.default_rng(0).integers(100, 900, len(play) // 50).repeat(50)
    model = fit_level(play.assign(boids=boids, ms=play["ms"] + 1e-5 * boids**2), level.catalogue)
    assert model.frame.costs["boids"].law == "quadratic"
    assert model.frame.costs["boids"].ms == pytest.approx(2e-5 * boids.mean(), rel=0.05)
    assert codes(model)["unlisted"].names == ("boids",)


def test_each_thread_has_its_own_prices(level, play):
    gpu = 1e-5 * level.catalogue["triangles"] + 0.001
    noise = np.random.default_rng(1).normal(1, 0.01, len(play))
    both = play.assign(game_ms=play["ms"], gpu_ms=(2 + play.iloc[:, 1:] @ gpu) * noise)
    both["ms"] = both[["game_ms", "gpu_ms"]].max(axis=1)
    model = fit_level(both, level.catalogue)
    assert judge(model, gpu, "gpu_ms")[0] < 0.04
    assert judge(model, level.costs, "game_ms")[0] < 0.05
    assert abs(model.channels["gpu_ms"].pricing.traits["materials"].ms) < 0.0005


def test_copies_that_are_drawn_at_once_pay_once():
    level = make_level(2, first_copy_ms=0.04)
    play = walk_level(level, 2, noise=0.015, drift=0.015)
    model = fit_level(play, level.catalogue)
    assert "batched" in codes(model)
    assert model.predict().ms == pytest.approx(play["ms"].mean(), rel=0.01)
    for copies, every in ((1, 2), (12, 12)):
        counts = copies * (np.arange(len(level.costs)) % every == 0)
        found = model.predict(dict(zip(level.costs.index, counts, strict=True)))
        assert found.low < level.work(counts) < found.high < 1.25 * found.ms


def test_assets_that_cost_nothing_are_not_given_a_sure_cost(level):
    play = walk_level(level, 0)
    idle = play.assign(ms=4 * play["ms"] / level.work(play.iloc[:, 1:]))
    model = fit_level(idle, level.catalogue)
    assert "unresolved" in codes(model)
    assert sum(cost.share for cost in model.frame.costs.values()) < 0.01


@pytest.mark.parametrize("way", ["capped", "smoothed", "periodic"])
def test_the_ways_of_a_log_are_allowed_for(level, play, way):
    ms = {
        "capped": play["ms"].clip(lower=play["ms"].quantile(0.3)),
        "smoothed": play["ms"].ewm(span=20).mean(),
        "periodic": play["ms"] + (play.index % 4 == 0) * 2,
    }[way]
    model = fit_level(play.assign(ms=ms), level.catalogue)
    assert way in codes(model)
    assert judge(model, level.costs)[0] < 0.07


def test_the_backtest_holds_out_what_only_one_stretch_shows():
    level = make_level(4, spread=0.8)
    late = level.costs.index[::2]
    play = walk_level(level, 4, noise=0.005, drift=0)
    counts = play.iloc[:, 1:].copy()
    counts.loc[:8300, late], counts.loc[8300:, counts.columns.difference(late)] = 0, 0
    counts.insert(0, "ms", play["ms"] / level.work(play.iloc[:, 1:]) * level.work(counts))
    model = fit_level(counts, level.catalogue)
    assert model.frame.r2 > 0.995
    assert model.frame.backtest.worst_row > 8250


def test_names_are_matched_without_their_prefix_and_the_rest_are_listed(level, play):
    first, second = level.costs.index.difference(level.unplaced)[:2]
    catalogue = level.catalogue.rename(index={first: "misspelt", second: second.upper()})
    model = fit_level(play.rename(columns=lambda n: n.replace("SM_", "Counts/SM_")), catalogue)
    assert codes(model)["unlisted"].names == (f"Counts/{first}",)
    assert codes(model)["unrecorded"].names == ("misspelt",)


def test_a_catalogue_of_other_names_is_refused(level, play):
    with pytest.raises(framecost.FramecostError, match="lists 0 of the counts"):
        fit_level(play, level.catalogue.rename(index=lambda name: f"{name}.fbx"))


def test_thousands_of_assets_make_a_small_model(tmp_path):
    level = make_level(5, assets=1600)
    play = walk_level(level, 5, frames=3000, cell_frames=2, noise=0.005, drift=0.005)
    model = fit_level(play.assign(entities=play.iloc[:, 1:].sum(axis=1)), level.catalogue)
    assert codes(model)["total"].names == ("entities",)
    assert judge(model, level.costs)[0] < 0.07
    model.save(tmp_path / "model.json")
    assert (tmp_path / "model.json").stat().st_size < 700 * len(level.costs)
    assert framecost.load(tmp_path).predict().high == model.predict().high


def test_a_table_with_a_row_for_each_asset_is_pooled(level):
    counts = pd.DataFrame(50 * np.eye(161, 160), columns=level.costs.index)
    noise = np.random.default_rng(0).normal(1, 0.02, 161)
    model = fit_level(counts.assign(ms=level.work(counts) * noise), level.catalogue)
    error, covered = judge(model, level.costs)
    assert error < 0.05
    assert covered > 0.85


def test_a_recorded_level_is_priced_far_better_with_its_catalogue():
    scores = assets.score_recorded("level_2", peers=False)
    assert scores["recorded"] < min(0.05, 0.7 * scores["no catalogue"])
    assert scores["covered"] > 0.85
    assert scores["falsely accused"] < 0.01


def test_an_asset_that_others_carry_follows_them_and_biases_no_cost():
    rng = np.random.default_rng(0)
    true = pd.Series({"orc": 20, "elf": 15, "imp": 40, "bat": 30, "rat": 10, "gun": 80}) / 1000
    counts = pd.DataFrame(rng.integers(30, size=(80, 6)).repeat(40, axis=0), columns=true.index)
    counts["gun"] = counts["orc"] + 2 * counts["elf"]
    play = counts.assign(ms=(0.5 + counts @ true) * rng.normal(1, 0.002, len(counts)))
    catalogue = pd.DataFrame({"nodes": [3, 3, 5, 2, 4, 1]}, true.index.rename("asset"))
    model = fit_level(play, catalogue)
    for name in ("imp", "bat", "rat"):
        assert model.frame.costs[name].ms == pytest.approx(true[name], rel=0.005)
    scene = model.predict(orc=29, elf=20, imp=0, bat=0, rat=0)
    assert scene.counts["gun"] == pytest.approx(69)
    assert scene.ms == pytest.approx(0.5 + 0.58 + 0.3 + 69 * 0.08, rel=0.005)


@pytest.mark.parametrize("catalogued", [True, False])
def test_cheap_assets_placed_by_the_thousand_do_not_cheapen_the_others(level, play, catalogued):
    rng, counts = np.random.default_rng(0), play.iloc[:, 1:].astype(int)
    ferns, true = level.costs.index[:10], level.costs.copy()
    knots = np.linspace(0, len(play), 25)
    for name in ferns:
        counts[name] = np.interp(play.index, knots, rng.normal(1000, 1500, 25)).clip(0).round()
    true[ferns] /= 300
    counts.insert(0, "ms", (1 + counts @ true) * rng.normal(1, 0.02, len(play)))
    model = fit_level(counts, level.catalogue) if catalogued else framecost.fit(counts)
    error, covered = judge(model, true[counts.iloc[:, 1:].any()])
    assert error < 0.15
    assert covered > 0.85
    assert "batched" not in codes(model)


def test_a_table_with_no_row_to_spare_keeps_its_doubt():
    level = make_level(1, spread=0.15)
    counts = pd.DataFrame(100 * np.eye(161, 160), columns=level.costs.index)
    ms = (2 + level.work(counts)) * np.random.default_rng(0).normal(1, 0.01, 161)
    model = fit_level(counts.assign(ms=ms), level.catalogue)
    assert judge(model, level.costs)[1] > 0.85
    assert model.frame.overhead.low < 3 < model.frame.overhead.high


def test_the_interval_of_a_free_asset_starts_at_zero(level, play):
    true, counts = level.costs * (np.arange(160) % 3 > 0), play.iloc[:, 1:]
    ms = (1 + counts @ true) * np.random.default_rng(0).normal(1, 0.01, len(play))
    assert judge(fit_level(play.assign(ms=ms), level.catalogue), true[counts.any()])[1] > 0.85


def test_assets_that_only_stream_in_together_are_said_to(level):
    rng = np.random.default_rng(0)
    cells = rng.poisson(3, (10, 160)) * (rng.random((10, 160)) < 0.25)
    loaded = (rng.random((60, 10)) < 0.4).repeat(100, axis=0)
    counts = pd.DataFrame(loaded @ cells, columns=level.costs.index)
    play = counts.assign(ms=level.work(counts) * rng.normal(1, 0.02, len(counts)))
    assert "correlated" in codes(fit_level(play, level.catalogue))


@pytest.mark.parametrize("seed", range(3))
def test_maps_with_assets_of_their_own_get_overheads_of_their_own(level, seed):
    counts = walk_level(level, seed).drop(columns="ms")
    number = np.arange(len(counts)) * 3 // len(counts)
    counts *= np.arange(counts.shape[1]) % 3 == number[:, None]
    ms = level.work(counts.to_numpy())
    ms += ms.mean() * np.array([0, 0.3, 0.12])[number]
    ms *= np.random.default_rng(seed).lognormal(0, 0.03, len(ms))
    play = counts.assign(frame=counts.index, ms=ms, map=[f"m{at}" for at in number])
    model = fit_level(play, level.catalogue)
    assert len(model.frame.stretches) == 2
    assert model.frame.backtest.error < 0.02


def test_an_asset_that_is_priced_near_zero_has_no_endless_interval(model):
    pricing, rows = model.frame.pricing, list(model.assets.catalogue.values())
    vague = replace(pricing, cov_factor=(1000 * np.array(pricing.cov_factor)).tolist())
    _, shared, _ = vague.expect(model.assets.features, rows)
    assert np.exp(2 * np.linalg.norm(shared, axis=1)).max() < 1e4
