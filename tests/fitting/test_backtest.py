"""The backtest, and what follows when it fails."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import framecost
from benchmarks.accuracy import SETS, recorded_models
from benchmarks.simulate import TROUBLED, Play, make_game, simulate
from framecost.regression.jackknife import held_out_shifts


def mixed_count(seed=0):
    """One count holds a growing number of cheap things, and waves of dear ones."""
    at = np.arange(6000)
    cheap, dear = np.round(at / 35), np.round(35 + 30 * np.sin(at / 150))
    ms = (0.3 + 0.015 * cheap + 0.09 * dear) * np.random.default_rng(seed).normal(1, 0.08, 6000)
    return pd.DataFrame({"frame": at, "entities": cheap + dear, "ms": ms})


def test_held_out_shifts_are_those_of_fitting_again():
    rng = np.random.default_rng(0)
    design, ms, group = rng.normal(size=(60, 3)), rng.normal(size=60), np.arange(60) % 5 - 1
    whole = sm.OLS(ms, design).fit()
    expected = [sm.OLS(ms[group != g], design[group != g]).fit().params for g in range(4)]
    shifts = held_out_shifts(design, whole.resid, group, 4)
    np.testing.assert_allclose(whole.params + shifts, expected)


def test_a_tables_error_is_that_of_leaving_each_row_out():
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"ants": rng.integers(50, 150, 12)})
    table["ms"] = rng.normal(5 + table["ants"] / 50, 0.2)
    press = sm.OLS(table["ms"], sm.add_constant(table["ants"])).fit().get_influence().resid_press
    backtest = framecost.fit(table).frame.backtest
    assert backtest.error == pytest.approx(np.abs(press).sum() / table["ms"].sum())
    assert backtest.holds


def test_a_fit_that_cannot_predict_its_capture_says_where_and_is_sure_of_nothing():
    model = framecost.fit(mixed_count())
    (finding,) = (finding for finding in model.findings if finding.code == "misfit")
    cost = model.frame.costs["entities"]
    assert "entities" in finding.message
    assert model.frame.r2 >= 0
    assert cost.low < 0.015 and cost.high > 0.03
    assert finding in model.predict(entities=100).findings
    assert framecost.budget(model, {"entities": 100}, fps=30).verdict == "unsure"
    assert framecost.compare(model, mixed_count(1)).verdict == "unsure"


def test_a_misfit_at_one_kinds_heavy_load_names_that_kind():
    game = make_game(2, 3)
    capture = simulate(game, Play(together=0, motion="shuffled"), 0)
    kind = next(iter(game.costs))
    capture["ms"] *= 1 - 0.25 * (capture[kind] > capture[kind].quantile(0.8))
    backtest = framecost.fit(capture, shape={kind: "linear"}).frame.backtest
    assert not backtest.holds
    assert (backtest.loads[0].kind, backtest.loads[0].load) == (kind, "heavy")


def test_ordinary_play_passes():
    models = [model for folder in SETS for model in recorded_models(folder)]
    models += [framecost.fit(simulate(make_game(s, 4), Play(**TROUBLED), s)) for s in range(10)]
    assert sum(not model.frame.backtest.holds for model in models) <= 1


def test_the_summary_and_the_page_show_the_backtest(tmp_path):
    framecost.report(framecost.fit(mixed_count()), tmp_path, fps=60)
    for name in ("summary.md", "report.html"):
        assert "Backtest: fails" in (tmp_path / name).read_text("utf-8")


def test_a_table_that_no_law_follows_never_fits_against_its_own_rows():
    boids = [100, 1000, 5000, 10_000, 20_000, 50_000, 100_000, 200_000, 500_000, 1_000_000]
    ms = [0.3, 0.35, 0.8, 1.5, 4.4, 19, 37, 55, 105, 200]
    model = framecost.fit(pd.DataFrame({"boids": boids, "ms": ms}))
    for n, measured in zip(boids[4:], ms[4:], strict=True):
        assert framecost.budget(model, {"boids": n}, ms=0.9 * measured).verdict != "fits"


def test_the_one_row_that_shows_a_bend_is_no_outlier():
    things = np.array([10, 30, 100, 300, 1000, 3000, 10_000, 30_000, 100_000, 500_000, 1_000_000])
    ms = things * 5e-5 + np.maximum(things - 300_000, 0) * 0.1
    ms[8] *= 4
    model = framecost.fit(pd.DataFrame({"things": things, "ms": ms}))
    assert framecost.budget(model, {"things": 100_000}, fps=60).verdict != "fits"


def test_slow_frames_at_the_heaviest_loads_are_no_slow_spell():
    n = np.arange(6000)
    ms = (2 + n / 1000 + 6 * (n > 5750)) * np.random.default_rng(0).normal(1, 0.02, 6000)
    model = framecost.fit(pd.DataFrame({"frame": n, "boids": n, "ms": ms}))
    assert "slow spell" not in model.frames.left_out


def test_a_fit_that_is_worse_than_the_mean_fails_and_has_measured_nothing(shared):
    model = framecost.fit(shared / "public" / "unreal" / "capped_and_sorted.csv")
    gpu = model.channels["GPUTime"]
    assert (gpu.r2 < 0, gpu.backtest.holds, model.measured_anything) == (True, False, False)
    assert any(f.code == "misfit" and "tells no costs" in f.message for f in model.findings)


def test_the_summary_gives_no_costs_of_a_fit_that_is_worse_than_the_mean(shared, command):
    done = command("fit", shared / "public" / "unreal" / "capped_and_sorted.csv")
    below = done.stdout.partition("GPUTime: ")[2].splitlines()[1]
    assert (done.returncode, "The costs are unknown" in below) == (3, True)


def test_a_line_over_decades_is_fitted_by_relative_error_where_plain_error_fails():
    counts = 10 ** np.arange(2, 8)
    ms = counts * 0.002 * np.array([1.06, 0.93, 0.99, 0.992, 0.993, 1])
    model = framecost.fit(pd.DataFrame({"ants": counts, "ms": ms}))
    cost = model.frame.costs["ants"]
    assert model.frame.backtest.holds
    assert 0.0018 < cost.low < 0.002 < cost.high < 0.0022


def test_a_short_table_whose_rows_are_all_far_apart_loses_none():
    model = framecost.fit(pd.DataFrame({"actors": 3, "ms": [10, 830, 7700, 5, 9, 27]}))
    assert model.frames.used == 6


def test_one_row_far_beyond_the_others_is_not_taken_as_exact():
    ants = np.array([10, 14, 20, 35, 50, 80, 120, 200, 310, 500, 800, 90_000])
    ms = (2 + ants / 10_000) * np.random.default_rng(1).lognormal(0, 0.05, 12)
    ms[-1] = 11 * 1.05
    cost = framecost.fit(pd.DataFrame({"ants": ants, "ms": ms})).frame.costs["ants"]
    assert cost.low < 1e-4 < cost.high
