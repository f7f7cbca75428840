"""Simulated games in which some frames do extra work at a fixed interval."""

import numpy as np
import pandas as pd
import pytest

import framecost
from benchmarks.periodic import SORTS, add_work, score_periodic
from benchmarks.simulate import Game, Play, make_counts, make_game, simulate

GAME = make_game(31, 3)
FIRST, SECOND, _ = GAME.costs
FRAME_MS = GAME.work(GAME.typical)
PLAY = Play(together=0.3, noise=0.02)


def played(works, seed=0, game=GAME):
    return add_work(simulate(game, PLAY, seed), game, works, seed)


@pytest.mark.parametrize("sort", SORTS)
def test_periods_are_found_and_give_the_percentiles_of_other_scenes(sort):
    scores = score_periodic(sort, 0)
    assert scores["periods right"]
    assert scores["p95 error"] < 0.08


@pytest.mark.parametrize(("period", "in_costs"), [(6, True), (120, False)])
def test_only_frequent_work_is_in_the_costs_and_all_is_in_the_breakdown(period, in_costs):
    model = framecost.fit(played([(period, 1.0)]))
    each, (work,) = FRAME_MS / GAME.typical[FIRST], model.frame.periodic
    assert work.list_causes(model.typical) == [FIRST]
    assert work.costs[FIRST].low < each < work.costs[FIRST].high < 1.2 * each
    steady = GAME.costs[FIRST] + in_costs * each / period
    assert model.frame.costs[FIRST].ms == pytest.approx(steady, rel=0.04)
    parts = model.frame.breakdown
    assert parts.periodic == pytest.approx(each * model.typical[FIRST] / period, rel=0.05)
    assert abs(parts.unexplained) < 0.005 * FRAME_MS
    mean = framecost.budget(model, model.typical, fps=30, percentile="mean").ms
    assert mean == pytest.approx(model.frame.observed.mean_ms, rel=0.005)
    slow = model.predict(GAME.typical).periodic[f"every {period} frames"]
    assert slow.ms == pytest.approx(2 * FRAME_MS, rel=0.03)


def test_the_most_that_fit_come_from_the_kind_that_slows_the_frames():
    budget_ms = 2.3 * FRAME_MS
    result = framecost.budget(framecost.fit(played([(6, 1.0)])), GAME.typical, ms=budget_ms)
    for kind in (FIRST, SECOND):
        scene = pd.DataFrame(GAME.typical | {kind: result.max_counts[kind].count}, range(12_000))
        frames = add_work(simulate(GAME, Play(12_000, noise=0.02), 5, scene), GAME, [(6, 1.0)], 5)
        assert np.percentile(frames["ms"], 95) == pytest.approx(budget_ms, rel=0.03)


def test_of_many_kinds_only_the_one_that_does_the_work_is_billed():
    game = make_game(32, 30)
    (work,) = framecost.fit(played([(60, 1.0)], game=game)).frame.periodic
    assert list(work.costs) == [next(iter(game.costs))]


def test_work_on_one_thread_counts_only_where_that_thread_is_the_slowest():
    capture = played([(6, 1.0)]).rename(columns={"ms": "cpu_ms"})
    capture["gpu_ms"] = np.random.default_rng(0).normal(1.6 * FRAME_MS, 0.1, len(capture))
    model = framecost.fit(capture.assign(ms=capture[["cpu_ms", "gpu_ms"]].max(axis=1)))
    assert not model.channels["gpu_ms"].periodic
    few = GAME.typical | {FIRST: 0.4 * GAME.typical[FIRST]}
    assert model.work(few, 95).ms[0] == pytest.approx(1.6 * FRAME_MS, rel=0.03)
    assert model.work(GAME.typical, 95).ms[0] == pytest.approx(2.04 * FRAME_MS, rel=0.03)


def test_dearer_rare_work_fails_the_gate_under_its_kind():
    base = framecost.fit(played([(120, 1.0)]))
    assert framecost.compare(base, played([(120, 1.0)], 1)).verdict == "pass"
    result = framecost.compare(base, played([(120, 3.0)], 1))
    assert (result.regressed, result.worsened) == ([], [f"work of {FIRST} every 120 frames"])


def test_a_saved_model_gives_the_same_percentiles(tmp_path):
    model = framecost.fit(played([(6, 0.8), (500.0, 2.0)]))
    model.save(tmp_path / "model.json")
    again = framecost.load(tmp_path / "model.json")
    assert again.work(GAME.typical, 99) == model.work(GAME.typical, 99)


def test_a_plan_holds_each_visit_for_whole_periods():
    assert framecost.plan(framecost.fit(played([(7, 1.0)]))).frames % 7 == 0


def test_two_systems_that_take_turns_are_billed_apart():
    capture = played([(6, 1.0)])
    capture.loc[3::6, "ms"] += FRAME_MS * capture[SECOND] / GAME.typical[SECOND]
    model = framecost.fit(capture)
    assert [period.frames for period in model.periods] == [6, 6]
    causes = [work.list_causes(model.typical) for work in model.frame.periodic]
    assert sorted(causes) == [[FIRST], [SECOND]]


def test_frames_that_wait_between_the_slow_ones_do_not_lower_the_costs():
    capture = played([(6, 1.5)])
    model = framecost.fit(capture.assign(ms=capture["ms"].clip(lower=0.9 * FRAME_MS)))
    assert model.frame.cap.ms == pytest.approx(0.9 * FRAME_MS)
    assert model.frame.costs[SECOND].ms == pytest.approx(GAME.costs[SECOND], rel=0.1)
    assert model.work(GAME.typical, 90).ms[0] == pytest.approx(2.5 * FRAME_MS, rel=0.04)


def test_counts_that_change_on_the_beat_of_the_work_invent_no_cost_of_spawning():
    counts = simulate(GAME, Play(motion="ramps", together=0.3), 0)[list(GAME.costs)]
    counts = counts.iloc[np.arange(len(counts)) // 12 * 12].reset_index(drop=True)
    model = framecost.fit(add_work(simulate(GAME, PLAY, 0, counts), GAME, [(6, 1.0)], 0))
    true = GAME.costs[FIRST] + FRAME_MS / GAME.typical[FIRST] / 6
    assert model.frame.costs[FIRST].ms == pytest.approx(true, rel=0.04)
    assert all(cost.create.low < GAME.costs[kind] / 4 for kind, cost in model.frame.spawn.items())


def test_work_that_is_gathered_on_fewer_frames_fails_the_gate_though_the_mean_is_the_same():
    result = framecost.compare(played([(2, 0.3)]), played([(10, 1.5)], 1))
    assert (result.regressed, result.worsened) == ([], ["p95 above the steady frame"])


@pytest.mark.parametrize("period", [10, 20])
def test_work_that_is_spread_over_more_frames_is_no_regression(period):
    result = framecost.compare(played([(40, 4.0)]), played([(period, period / 10)], 1))
    assert (result.regressed, result.worsened) == ([], [])


@pytest.mark.parametrize("interval", [0.9, 1.2, 1.5])
def test_a_tick_that_is_about_as_frequent_as_frames_is_given_no_period_in_frames(interval):
    run, owed, ms = simulate(GAME, PLAY, 0), 0.0, []
    for work in run["ms"]:
        steps, owed = divmod(owed, interval * FRAME_MS)
        ms.append(work * (1 + 0.2 * steps))
        owed += ms[-1]
    assert not any(period.frames for period in framecost.fit(run.assign(ms=ms)).periods)


def fixed_timestep(counts):
    """Frames that do one tick for each 1/60 s that the frames before them took."""
    rng, owed, frames = np.random.default_rng(0), 0.0, [10.0]
    for enemies, vfx in zip(counts["enemies"], counts["vfx"], strict=True):
        ticks, owed = divmod(owed + frames[-1], 1000 / 60)
        frames.append((2 + 0.08 * vfx + ticks * (0.5 + 0.07 * enemies)) * rng.normal(1, 0.02))
    return np.array(frames[1:])


def test_where_a_second_tick_may_begin_the_interval_holds_the_frame_with_and_without_it():
    game = Game({"enemies": 0.0, "vfx": 0.0}, {"enemies": 65, "vfx": 27}, 0)
    counts = make_counts(game, PLAY, np.random.default_rng(3))
    model = framecost.fit(counts.assign(frame=counts.index, ms=fixed_timestep(counts)))
    assert model.periods[0].interval_ms
    assert not model.frame.slow_sorts
    for enemies in range(150, 195, 5):
        scene = {"enemies": enemies, "vfx": 25}
        true_ms = np.percentile(fixed_timestep(pd.DataFrame(scene, index=range(3000))), 95)
        result = framecost.budget(model, scene, fps=50)
        assert result.verdict in ("unsure", "fits" if true_ms < 20 else "over"), enemies
