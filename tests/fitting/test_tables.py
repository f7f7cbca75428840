import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import curve_fit
from scipy.signal import lfilter

import framecost

XY = {"time": "y", "count": "x"}


def codes(model):
    return {finding.code for finding in model.findings}


def table(seed=0, rows=20, noise=0.05):
    rng = np.random.default_rng(seed)
    counts = pd.DataFrame(rng.integers(10, 200, (rows, 2)), columns=["actors", "props"])
    return counts.assign(ms=counts @ [0.05, 0.01] + rng.normal(2, noise, rows))


def test_the_worked_table_gets_ordinary_least_squares_with_no_options(samples):
    model = framecost.fit(samples / "models_actors.csv")
    found = model.to_frame().loc["ms"]
    np.testing.assert_allclose(found["ms"], [0.89257143, 2.97366667, -0.1347619], atol=1e-8)
    np.testing.assert_allclose(found["low"], [0.7156, 2.8557, -0.2082], atol=6e-5)
    np.testing.assert_allclose(found["high"], [1.0696, 3.0917, -0.0613], atol=6e-5)
    assert model.correlations().iloc[0, 1] == pytest.approx(0.99986, abs=5e-6)
    assert {"correlated", "negative-overhead"} <= codes(model)


@pytest.mark.parametrize("option", [{"pin": {"overhead": 0}}, {"non_negative": True}])
def test_the_worked_table_without_a_negative_overhead(samples, option):
    found = framecost.fit(samples / "models_actors.csv", **option).to_frame()["ms"]
    np.testing.assert_allclose(found, [1.03726316, 2.87436842, 0], atol=1e-8)


@pytest.mark.parametrize(
    ("options", "k", "r"),
    [
        ({"method": "ols"}, 3.04583, 0.99495418),
        ({"method": "ols", "pin": {"x": 1}}, 3.01525, 1),
        ({}, 3.0096036, 0.99938717),
    ],
)
def test_the_worked_exponential(samples, options, k, r):
    model = framecost.fit(samples / "exponential.csv", shape={"x": "exp"}, **XY, **options)
    assert model.channels["y"].costs["x"].parameters == pytest.approx({"k": k, "r": r}, rel=2e-6)
    assert model.predict(x=2).ms == pytest.approx(k * np.exp(2 * r), rel=1e-5)


def test_the_exponentials_interval_matches_scipy(samples):
    data = pd.read_csv(samples / "exponential.csv")
    _, covariance = curve_fit(lambda x, k, r: k * np.exp(r * x), data.x, data.y, (3, 1))
    overhead = framecost.fit(data, shape={"x": "exp"}, **XY).channels["y"].overhead
    assert overhead.high - overhead.ms == pytest.approx(2.5706 * covariance[0, 0] ** 0.5, rel=1e-3)


def test_the_worked_quadratic(samples):
    model = framecost.fit(samples / "exponential.csv", method="ols", shape={"x": "quadratic"}, **XY)
    found = model.channels["y"].results.coefs
    np.testing.assert_allclose(found, [16.90041, -24.68017, 13.50108], atol=1e-5)


def test_the_octree_experiment_by_ols(shared):
    folder = shared / "public" / "experiments" / "unity_octree"
    found = framecost.fit(folder, method="ols", from_path="{objects}_obj").to_frame()["ms"]
    assert [round(found.iloc[0], 4), round(found.iloc[1], 2)] == [0.0383, 2.21]


def test_a_straight_table_with_even_scatter_nearly_always_gets_ols_exactly():
    exact = 0
    for seed in range(100):
        data = table(seed, rows=6 + seed % 25, noise=0.2)
        oracle = sm.OLS(data.ms, sm.add_constant(data[["actors", "props"]])).fit().params
        exact += np.allclose(framecost.fit(data).to_frame()["ms"], oracle.iloc[[1, 2, 0]])
    assert exact >= 98


def test_scatter_that_grows_with_the_time_gets_relative_error():
    rng = np.random.default_rng(0)
    boids = np.geomspace(10, 100_000, 25).round()
    ms = (0.5 + 0.001 * boids) * rng.normal(1, 0.03, 25)
    channel = framecost.fit(pd.DataFrame({"boids": boids, "ms": ms})).channels["ms"]
    assert (channel.method, channel.overhead.ms) == ("relative", pytest.approx(0.5, rel=0.03))


def sweep(boids, seed, cold_ms=0):
    ms = (2 + 0.001 * boids) * np.random.default_rng(seed).lognormal(0, 0.04, len(boids))
    ms[0] += cold_ms
    return pd.DataFrame({"boids": boids, "ms": ms})


@pytest.mark.parametrize("rows", [4, 8])
def test_a_sweep_over_decades_has_intervals_that_cover(rows):
    covered = ols_covered = 0
    for seed in range(50):
        data = sweep(np.geomspace(100, 10_000, rows).round(-1), seed)
        cost = framecost.fit(data).channels["ms"].costs["boids"]
        low, high = sm.OLS(data.ms, sm.add_constant(data.boids)).fit().conf_int().loc["boids"]
        covered += cost.low < 0.001 < cost.high
        ols_covered += low < 0.001 < high
    assert covered >= 44 > ols_covered


def test_an_even_sweep_keeps_the_intervals_of_ols():
    data = sweep(np.arange(1, 9) * 1000, 0)
    cost = framecost.fit(data).channels["ms"].costs["boids"]
    oracle = sm.OLS(data.ms, sm.add_constant(data.boids)).fit().conf_int().loc["boids"]
    assert [cost.low, cost.high] == pytest.approx(oracle.tolist())


@pytest.mark.parametrize("rows", [4, 6, 12])
@pytest.mark.parametrize("cold_ms", [0, 8, 80])
def test_a_cold_first_row_is_left_out_of_a_sweep(rows, cold_ms):
    model = framecost.fit(sweep(np.arange(1, rows + 1) * 10_000 // rows, 1, cold_ms))
    assert model.frames.left_out == ({"outlier": 1} if cold_ms else {})
    assert model.channels["ms"].costs["boids"].ms == pytest.approx(0.001, rel=0.2)


def test_a_time_that_falls_keeps_its_first_row():
    data = pd.DataFrame({"boids": [100, 200, 300, 400, 500], "ms": [9, 5, 4.9, 4.8, 4.7]})
    assert framecost.fit(data).frames.used == 5


def test_one_stray_row_is_left_out_and_counted():
    data = table()
    data.loc[(data.actors - 100).abs().idxmin(), "ms"] *= 2
    model = framecost.fit(data)
    assert model.frames.left_out == {"outlier": 1}
    assert model.channels["ms"].costs["actors"].ms == pytest.approx(0.05, rel=0.02)


@pytest.mark.parametrize("method", ["auto", "ols"])
def test_a_constant_count_is_unknown_and_harms_no_other(method):
    model = framecost.fit(table().assign(lights=12), method=method)
    channel, alone = model.channels["ms"], framecost.fit(table()).channels["ms"]
    assert (channel.costs["lights"].ms, "constant" in codes(model)) == (None, True)
    assert (channel.costs["actors"], channel.overhead) == (alone.costs["actors"], alone.overhead)
    assert model.predict(lights=12).ms is not None
    assert model.predict(lights=13).ms is None


@pytest.mark.parametrize("method", ["auto", "ols"])
def test_counts_that_move_as_one_give_only_their_joint_cost(method):
    data = table().assign(swords=lambda d: 3 * d.actors)
    model = framecost.fit(data, method=method)
    channel, alone = model.channels["ms"], framecost.fit(table()).channels["ms"]
    assert (channel.costs["actors"].ms, channel.costs["swords"].ms) == (None, None)
    assert channel.costs["props"].high == pytest.approx(alone.costs["props"].high)
    assert channel.joint[0].mix == pytest.approx({"actors": 1, "swords": 3})
    assert channel.joint[0].ms == pytest.approx(alone.costs["actors"].ms)
    assert "inseparable" in codes(model)
    assert model.predict(actors=100, props=50).ms == pytest.approx(7.5, rel=0.02)
    assert model.predict(actors=100, swords=100).ms is None


def test_counts_that_differ_only_by_rounding_are_inseparable_under_noise():
    model = framecost.fit(table(noise=0.2).assign(swords=lambda d: (d.actors * 2.5).round()))
    channel = model.channels["ms"]
    assert (channel.costs["actors"].ms, channel.costs["swords"].ms) == (None, None)
    assert channel.joint[0].ms == pytest.approx(0.05, rel=0.05)


def test_minimum_norm_splits_an_inseparable_cost_on_request():
    costs = framecost.fit(table().assign(twins=lambda d: d.actors), min_norm=True).to_frame()["ms"]
    assert costs["ms", "actors"] == pytest.approx(costs["ms", "twins"])
    assert costs["ms", "actors"] == pytest.approx(0.025, rel=0.02)


def test_a_total_does_not_take_the_cost_of_its_parts():
    model = framecost.fit(table().assign(entities=lambda d: d.actors + d.props))
    assert (list(model.counts), "total" in codes(model)) == (["actors", "props"], True)


def test_two_rows_give_a_cost_but_no_interval():
    model = framecost.fit(pd.DataFrame({"boids": [100, 300], "ms": [3.0, 7.0]}))
    cost = model.channels["ms"].costs["boids"]
    assert (cost.ms, cost.low, cost.high) == (pytest.approx(0.02), None, None)


@pytest.mark.parametrize("seed", range(40))
def test_any_small_table_gives_a_model_that_saves_and_loads(seed, tmp_path):
    rng = np.random.default_rng(seed)
    rows, kinds = rng.choice([1, 2, 3, 5, 9, 59, 61, 130, 320]), rng.integers(0, 5)
    counts = {
        name: rng.integers(0, rng.choice([1, 2, 900]), rows)
        for name in ["ants", "bees", "cats", "dogs"][:kinds]
    }
    counts = {name: np.sort(n) if rng.random() < 0.5 else n for name, n in counts.items()}
    ms = rng.choice([1, 16]) + sum(counts.values()) * rng.choice([0, 0.01])
    ms = ms * rng.lognormal(0, rng.choice([0, 0.02, 1]), rows)
    model = framecost.fit(pd.DataFrame(counts | {"ms": ms}))
    model.save(tmp_path / "model.json")
    assert framecost.load(tmp_path) == model
    assert model.frames.read == rows == model.frames.used + sum(model.frames.left_out.values())


def test_one_light_mix_at_a_displays_rate_is_a_cap():
    boids = np.array([100, 100, 2000, 3000, 4000, 5000, 6000])
    ms = np.maximum(2 + 0.01 * boids, 1000 / 60) * np.random.default_rng(0).normal(1, 0.002, 7)
    model = framecost.fit(
        [pd.DataFrame({"boids": [n], "ms": [t]}) for n, t in zip(boids, ms, strict=True)]
    )
    assert "capped" in codes(model)
    assert model.channels["ms"].costs["boids"].ms == pytest.approx(0.01, rel=0.02)


def enemies_table(ms_of, counts, seed, noise=0.02):
    ms = ms_of(counts) * np.random.default_rng(seed).normal(1, noise, len(counts))
    return pd.DataFrame({"enemies": counts, "ms": ms})


def says(model, code, words):
    return any(each.code == code and words in each.message for each in model.findings)


@pytest.mark.parametrize("seed", range(4))
def test_one_slow_test_at_the_top_is_no_sure_knee(seed):
    counts = 100 * np.arange(1, 11)
    model = framecost.fit(
        enemies_table(lambda n: (2 + 0.02 * n) * (1 + n // 1000 / 2), counts, seed)
    )
    assert says(model, "curved", "Only the test at 1,000")
    assert model.predict(enemies=2000).low < 42
    assert framecost.budget(model, {"enemies": 2000}, ms=50).verdict == "unsure"


@pytest.mark.parametrize("seed", range(4))
def test_a_knee_that_several_tests_show_is_sure(seed):
    counts = 100 * np.arange(1, 11)
    model = framecost.fit(
        enemies_table(lambda n: 2 + 0.02 * n + 0.06 * (n - 600).clip(0), counts, seed)
    )
    assert "curved" in codes(model) and not says(model, "curved", "Only the test")
    assert framecost.budget(model, {"enemies": 1500}, ms=50).verdict == "over"


def test_the_cost_of_a_curve_covers_where_another_law_was_chosen():
    covered = 0
    for seed in range(40):
        counts = 125 * np.arange(1, 9)
        model = framecost.fit(enemies_table(lambda n: 2 + 0.005 * n + 1.5e-5 * n**2, counts, seed))
        cost = model.channels["ms"].costs["enemies"]
        covered += cost.low < 0.005 + 3e-5 * counts.mean() < cost.high
    assert covered >= 33


@pytest.mark.parametrize("counts", [[333, 667, 1000], [200, 1000]])
def test_repeats_may_share_the_error_of_one_launch(counts):
    covered = 0
    for seed in range(20):
        launches = enemies_table(lambda n: 2 + 0.02 * n, np.array(counts), seed, 0.04)
        readings = launches.loc[launches.index.repeat(5)].reset_index(drop=True)
        readings["ms"] *= np.random.default_rng(seed).normal(1, 0.005, len(readings))
        cost = framecost.fit(readings).channels["ms"].costs["enemies"]
        covered += cost.low < 0.02 < cost.high
    assert covered >= 18


def test_drift_over_a_long_sweep_is_seldom_a_curve():
    curved = 0
    for seed in range(20):
        drift = lfilter([0.017], [1, -0.9], np.random.default_rng(seed).normal(size=80))[30:]
        data = enemies_table(lambda n: 2 + 0.02 * n, 20 * np.arange(1, 51), seed + 99, 0.01)
        curved += "curved" in codes(framecost.fit(data.assign(ms=data.ms * (1 + drift))))
    assert curved <= 4


@pytest.mark.parametrize("base", [0, 5])
def test_kinds_that_were_changed_one_at_a_time_are_said_to_be(base):
    steps = [10, 20, 30, 40]
    data = pd.DataFrame({"enemies": [base, *steps] + [base] * 4, "lights": [base] * 5 + steps})
    both = pd.concat([data, pd.DataFrame({"enemies": [40], "lights": [40]})], ignore_index=True)
    for table, expected in ((data, True), (both, False)):
        ms = (2 + table @ [0.1, 0.2]) * np.random.default_rng(0).normal(1, 0.01, len(table))
        assert ("one-at-a-time" in codes(framecost.fit(table.assign(ms=ms)))) == expected


def test_a_curve_that_all_of_few_rows_show_does_not_rest_on_the_last():
    counts = np.array([1000, 5000, 10_000, 50_000, 100_000])
    model = framecost.fit(enemies_table(lambda n: 0.5 + 3.4e-8 * n**2, counts, 0, 0.1))
    assert "unresolved" not in codes(model) and not says(model, "curved", "Only the test")


def test_a_product_does_not_widen_the_interval_of_a_curve():
    enemies, lights = (each.ravel() for each in np.meshgrid(100 * np.arange(1, 9), [1, 8, 16, 32]))
    ms = 2 + 2e-5 * enemies**2 + 0.002 * enemies * lights
    ms *= np.random.default_rng(0).normal(1, 0.01, len(ms))
    model = framecost.fit(pd.DataFrame({"enemies": enemies, "lights": lights, "ms": ms}))
    cost = model.channels["ms"].costs["enemies"]
    assert cost.law == "quadratic" and 0.9 * cost.ms < cost.low


def test_a_few_repeated_mixes_were_not_changed_one_at_a_time():
    data = pd.DataFrame({"enemies": [10, 50, 90] * 3, "lights": [4, 30, 12] * 3})
    ms = (2 + data @ [0.1, 0.2]) * np.random.default_rng(0).normal(1, 0.01, len(data))
    assert "one-at-a-time" not in codes(framecost.fit(data.assign(ms=ms)))


def test_between_two_rows_the_interval_holds_a_rounded_knee():
    def true_ms(units):
        return np.interp(units, [0, 500, 550, 600, 900], [4, 14, 16.4, 20, 80])

    units = np.arange(100, 1000, 100)
    noise = np.random.default_rng(0).normal(1, 0.01, len(units))
    model = framecost.fit(pd.DataFrame({"units": units, "ms": true_ms(units) * noise}))
    found = model.predict(units=550)
    assert found.ms < 0.95 * true_ms(550) < true_ms(550) < found.high
