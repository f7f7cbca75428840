"""Frame caps, floors that are none, and time that no logged thread explains. All simulated."""

import numpy as np
import pandas as pd
import pytest

import framecost
from benchmarks.caps import CAP_MS, CAPPED, UNCAPPED, cap_case, score_caps

SPRITES = 5 * 2 ** np.arange(10)


def findings(result):
    return {finding.code: finding.message for finding in result.findings}


def threads(**times):
    """A capture whose times are each an overhead and a cost for each of 10 to 200 enemies."""
    rng = np.random.default_rng(0)
    enemies = rng.integers(10, 200, 100).repeat(40)
    columns = {
        name: (overhead + cost * enemies) * rng.normal(1, 0.02, len(enemies))
        for name, (overhead, cost) in times.items()
    }
    return pd.DataFrame({"enemies": enemies, **columns})


def limited(capture, cap_ms, *, vsync=False):
    work = capture.filter(like="_ms").max(axis=1)
    ms = np.ceil(work / cap_ms) * cap_ms if vsync else np.maximum(work, cap_ms)
    return capture.assign(frame_ms=ms + np.random.default_rng(1).normal(0, 0.02, len(ms)))


def verdicts(model, fps):
    """Of a scene, and of the play as it was recorded."""
    return {framecost.budget(model, given, fps=fps).verdict for given in ({"enemies": 100}, None)}


@pytest.mark.parametrize("sort", [*CAPPED, *UNCAPPED])
def test_just_the_true_caps_are_found(sort):
    assert all(score_caps(sort, seed)["caps right"] for seed in range(3))


@pytest.mark.parametrize("sort", [sort for sort in CAPPED if "then" in sort or "two" in sort])
def test_a_cap_that_changes_leaves_the_costs_right(sort):
    captures, costs, caps = cap_case(sort, 1)
    model = framecost.fit(captures)
    assert {kind: model.frame.costs[kind].ms for kind in costs} == pytest.approx(costs, rel=0.15)
    assert all(f"({1000 / ms:.0f} fps)" in findings(model)["capped"] for ms in caps)


def test_frames_that_waited_for_the_longer_of_two_caps_are_not_over_budget():
    capture = threads(work_ms=(6, 0.08))
    both = pd.concat([limited(capture, CAP_MS), limited(capture, 2 * CAP_MS)], ignore_index=True)
    model = framecost.fit(both.drop(columns="work_ms"))
    assert (model.frame.cap.stepped, len(model.frame.cap.others_ms)) == (False, 1)
    assert verdicts(model, 40) == {"fits"}


def test_one_light_run_at_a_displays_rate_is_a_cap():
    rng = np.random.default_rng(0)
    runs = [
        pd.DataFrame({"boids": n, "ms": max(2 + 0.01 * n, CAP_MS) * rng.normal(1, 0.01, 300)})
        for n in (500, 2000, 3000, 4000, 6000)
    ]
    assert framecost.fit(runs).predict(boids=500).work_ms == pytest.approx(7, rel=0.05)


def test_a_table_that_leaves_its_cap_is_fitted_above_it():
    model = framecost.fit(pd.DataFrame({"sprites": SPRITES, "fps": [60] * 6 + [36, 16, 6, 2]}))
    assert model.predict(sprites=20).ms == pytest.approx(CAP_MS, rel=0.01)
    assert model.predict(sprites=1280).ms == pytest.approx(1000 / 6, rel=0.15)


def test_a_frame_that_left_its_cap_by_an_unknown_law_is_unknown():
    model = framecost.fit(pd.DataFrame({"sprites": SPRITES, "fps": [60] * 9 + [20]}))
    prediction = model.predict(sprites=2560)
    assert (prediction.ms, "unknown" in findings(prediction)) == (None, True)


@pytest.mark.parametrize("vsync", [True, False])
def test_frames_that_miss_the_cap_for_no_logged_reason_do_not_fit(vsync):
    capture = limited(threads(cpu_ms=(3, 0.02), gpu_ms=(10, 0.15)), CAP_MS, vsync=vsync)
    model = framecost.fit(capture.drop(columns="gpu_ms"))
    assert verdicts(model, 60) == {"over"}
    assert model.predict(enemies=100).work_ms == pytest.approx(25, rel=0.05)
    assert "GPU" in findings(model)["unexplained"]


def test_a_server_that_overran_its_ticks_does_not_fit_them():
    capture = limited(threads(cpu_ms=(1, 0.03), disk_ms=(15, 0.3)), 20, vsync=True)
    assert verdicts(framecost.fit(capture.drop(columns="disk_ms")), 50) == {"over"}


def test_one_thread_under_a_cap_only_bounds_the_work():
    model = framecost.fit(limited(threads(cpu_ms=(3, 0.02)), 2 * CAP_MS))
    prediction = model.predict(enemies=100)
    assert (prediction.work_low, prediction.work_high) == pytest.approx((5, 2 * CAP_MS), rel=0.1)
    assert "No GPU time" in findings(prediction)["unexplained"]
    assert (verdicts(model, 60), verdicts(model, 30)) == ({"unsure"}, {"fits"})


def test_a_locked_game_that_logs_every_thread_is_judged_on_them():
    capture = threads(game_ms=(3, 0.02), render_ms=(4, 0.01), gpu_ms=(8, 0.02))
    model = framecost.fit(limited(capture, 2 * CAP_MS))
    assert verdicts(model, 60) == {"fits"}
    assert "unexplained" not in findings(model)


def test_threads_that_explain_each_missed_refresh_decide_the_frame():
    model = framecost.fit(limited(threads(cpu_ms=(6, 0.1)), CAP_MS, vsync=True))
    assert model.threads == ["cpu_ms"]
    assert "unexplained" not in findings(model)


@pytest.mark.parametrize("cap_ms", [0, CAP_MS])
@pytest.mark.parametrize("seed", range(4))
def test_whole_ms_in_a_long_table_are_no_cap_and_hide_none(seed, cap_ms):
    npcs = 14 + 3 * np.arange(300)
    work = (5 + 0.03 * npcs) * np.random.default_rng(seed).normal(1, 0.04, len(npcs))
    samples = {"time": 5.0 * np.arange(1, 301), "ms": np.maximum(work, cap_ms).round()}
    model = framecost.fit(pd.DataFrame({**samples, "npcs": npcs}))
    assert ("capped" in findings(model)) == bool(cap_ms)


def test_a_few_whole_fps_are_no_steps_of_a_display():
    rng = np.random.default_rng(0)
    meshes = rng.integers(40, 60, 400)
    fps = rng.choice([1, 2, 3], 400, p=[0.5, 0.4, 0.1])
    model = framecost.fit(pd.DataFrame({"frame": range(400), "meshes": meshes, "fps": fps}))
    assert model.frame.cap is None


@pytest.mark.parametrize("seed", range(6))
def test_the_foot_of_a_curve_in_whole_ms_is_no_cap(seed):
    boids = 500 * np.arange(1, 21)
    work = (1.6 + 14 * (boids / 10_000) ** 2) * np.random.default_rng(seed).normal(1, 0.04, 20)
    model = framecost.fit(pd.DataFrame({"boids": boids, "ms": work.round()}))
    assert "capped" not in findings(model)
    assert model.frames.used == 20


def test_rates_that_halve_as_the_count_doubles_are_no_steps_of_a_display():
    sweep = {"boids": 2 ** np.arange(1, 11), "fps": [60] * 6 + [30, 15, 6, 3]}
    model = framecost.fit(pd.DataFrame(sweep))
    assert not model.frame.cap.stepped
    assert model.frame.costs["boids"].ms == pytest.approx(0.34, rel=0.2)


def test_hitches_among_the_capped_rows_of_a_ramp_make_no_knee():
    cubes = 100 * np.arange(1, 501)
    rng = np.random.default_rng(0)
    ms = np.maximum((1 + 0.001 * cubes) * rng.normal(1, 0.01, 500), rng.normal(CAP_MS, 0.05, 500))
    ms[[10, 40, 70, 100]] += 3
    model = framecost.fit(pd.DataFrame({"cubes": cubes, "ms": ms}))
    assert model.frame.costs["cubes"].law == "linear"
    assert model.frame.overhead.ms == pytest.approx(1, abs=0.2)
