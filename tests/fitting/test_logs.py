"""Simulated games and logs whose time does not follow the counts at once."""

import json

import numpy as np
import pandas as pd
import pytest

import framecost
from benchmarks.logs import WAYS
from benchmarks.simulate import Play, make_game, simulate

GAME = make_game(7, 3)
FIRST = next(iter(GAME.costs))


def played(seed=0, **play):
    return simulate(GAME, Play(**{"frames": 9000, "together": 0.3, "drift": 0.01} | play), seed)


def codes(result):
    return {finding.code for finding in result.findings}


def assert_right(model, costs=GAME.costs, tolerance=0.12):
    for kind, true in costs.items():
        cost = model.frame.costs[kind]
        assert cost.ms == pytest.approx(true, rel=tolerance)
        assert abs(cost.ms - true) < cost.high - cost.low
    assert "misfit" not in codes(model)


@pytest.mark.parametrize("way", list(WAYS)[1:-2])
def test_the_costs_survive_the_log_and_a_finding_says_how_it_was_made(way):
    model = framecost.fit(WAYS[way](played(spawn=4, hitch_rate=0.003)))
    assert_right(model)
    code = "lag" if "late" in way else "stale-counts" if "counts" in way else "smoothed"
    assert codes(model) == {code}
    assert (model.frame.tail is None) == (model.frames.hitch_rate is None) == (code == "smoothed")


def test_a_raw_thread_beside_a_smoothed_frame_gets_its_own_costs():
    capture = played()
    shown = WAYS["mean of 60 frames"](capture).rename(columns={"ms": "frame_ms"})
    model = framecost.fit(shown.assign(cpu_ms=capture["ms"] / 2))
    assert model.channels["cpu_ms"].costs[FIRST].ms == pytest.approx(GAME.costs[FIRST] / 2, rel=0.1)


def test_a_smoothed_flythrough_has_no_percentiles():
    model = framecost.fit(WAYS["mean of 10 frames"](played(motion="constant", hitch_rate=0.01)))
    assert ("smoothed" in codes(model), model.frame.tail) == (True, None)


def test_the_gate_does_not_compare_an_average_with_single_frames():
    base, new = played(1, hitch_rate=0.02), played(2, hitch_rate=0.02)
    smooth = WAYS["mean of 60 frames"]
    assert framecost.compare(base, smooth(new)).verdict == "unsure"
    assert framecost.compare(smooth(base), smooth(new)).verdict != "regressed"


def test_work_in_batches_costs_what_it_does_over_many_batches():
    capture = played(motion="ramps", frames=15_000)
    n, size = capture[FIRST], GAME.typical[FIRST] / 3
    capture["ms"] += GAME.costs[FIRST] * (np.ceil(n / size) * size - n)
    model = framecost.fit(capture)
    assert_right(model, tolerance=0.2)


@pytest.mark.parametrize("step_ms", [1, 1.3, 2])
def test_a_sweep_through_steps_is_not_taken_for_changes_of_map(step_ms):
    n = np.arange(100, 2100, 100).repeat(300)
    ms = np.ceil((2 + 0.005 * n) / step_ms) * step_ms
    ms *= np.random.default_rng(0).normal(1, 0.02, len(n))
    model = framecost.fit(pd.DataFrame({"frame": np.arange(len(n)), "sprites": n, "ms": ms}))
    assert_right(model, {"sprites": 0.005})
    assert "stretches" not in codes(model)


def test_a_leak_beside_a_ramp_is_not_billed_to_the_count():
    n = np.arange(100, 2100, 100).repeat(300)
    ms = 2 + 0.005 * n + np.linspace(0, 4, len(n))
    ms *= np.random.default_rng(0).normal(1, 0.01, len(n))
    cost = framecost.fit(pd.DataFrame({"sprites": n, "ms": ms})).frame.costs["sprites"]
    assert cost.low < 0.005 < cost.high


@pytest.mark.parametrize("late_share", [0.5, -0.6])
def test_a_cost_that_builds_up_or_fades_is_given_as_it_settles(late_share):
    capture = played()
    trailing = capture[FIRST].ewm(alpha=1 / 40).mean() - capture[FIRST]
    model = framecost.fit(
        capture.assign(ms=capture["ms"] + late_share * GAME.costs[FIRST] * trailing)
    )
    assert_right(model, tolerance=0.07)
    assert [f.names for f in model.findings if f.code == "settling"] == [(FIRST,)]


@pytest.mark.parametrize("shares", [(0.03, 0.97), (0.02, 0.02, 0.96), (0.5, 0.5)])
def test_generated_frames_count_towards_the_games_own(shares):
    game = played(frames=3000, motion="ramps", hitch_rate=0.01)
    shown = game.loc[game.index.repeat(len(shares))].drop(columns="frame")
    pacing = np.random.default_rng(0).normal(1, 0.005, len(shown))
    model = framecost.fit(shown.assign(ms=shown["ms"] * np.tile(shares, len(game)) * pacing))
    assert_right(model)
    assert (model.frames.read, "generated-frames" in codes(model)) == (len(shown), True)


@pytest.mark.parametrize("period", [2, 3, 10])
@pytest.mark.parametrize("motion", ["steps", "ramps"])
def test_ticks_on_which_the_counts_change_are_neither_spawning_nor_generated_frames(period, motion):
    ticks = played(frames=12_000 // period, hold=80 // period, motion=motion)
    capture = ticks.loc[ticks.index.repeat(period)].drop(columns="frame").reset_index(drop=True)
    idle = np.random.default_rng(0).normal(4, 0.1, len(capture))
    model = framecost.fit(capture.assign(ms=np.where(capture.index % period, idle, capture["ms"])))
    assert_right(model, {kind: ms / period for kind, ms in GAME.costs.items()})


def test_a_count_that_rises_evenly_leaves_the_overhead_where_it_is():
    frame = np.arange(6000)
    ms = (2 + 0.002 * frame) * np.random.default_rng(0).normal(1, 0.02, 6000)
    model = framecost.fit(pd.DataFrame({"sprites": 2 * frame, "ms": ms + 12 * (frame % 60 == 0)}))
    assert model.predict(sprites=5000).ms == pytest.approx(7, rel=0.03)


@pytest.mark.parametrize("down", [False, True])
def test_a_long_curved_ramp_is_no_warm_up(down):
    n = np.arange(3000)[:: -1 if down else 1]
    ms = (1 + (n / 600) ** 2) * np.random.default_rng(0).normal(1, 0.02, 3000)
    ms[:5] *= 3
    assert (
        framecost.fit(pd.DataFrame({"boids": n, "ms": ms})).frames.left_out.get("warm-up", 0) < 30
    )


def test_a_slow_boot_is_no_gameplay():
    rng = np.random.default_rng(0)
    runs = [
        pd.DataFrame(
            {"enemies": n, "ms": [*rng.uniform(20, 120, 150), *rng.normal(5 + n / 50, 0.2, 450)]}
        )
        for n in (100, 200, 400, 800)
    ]
    model = framecost.fit(runs)
    assert_right(model, {"enemies": 0.02})
    assert model.frame.observed.p99_ms < 22


def test_a_pause_that_freezes_the_counts_bends_nothing():
    capture = played(frames=12_000, hold=300)
    capture[FIRST] += np.arange(len(capture)) % 2
    for start in (2000, 4500, 7000):
        capture.loc[start : start + 600, list(GAME.costs)] = capture.loc[
            start, list(GAME.costs)
        ].values
        capture.loc[start : start + 600, "ms"] = np.random.default_rng(0).normal(2.5, 0.05, 601)
    model = framecost.fit(capture)
    assert model.predict(GAME.typical).ms == pytest.approx(GAME.work(GAME.typical), rel=0.05)


@pytest.mark.parametrize("order", ["rising", "shuffled", "repeated"])
def test_a_long_table_is_a_table(order):
    rng = np.random.default_rng(0)
    n = np.arange(1, 91) * 25
    n = {"rising": n, "shuffled": rng.permutation(n), "repeated": np.tile(n[::9], 9)}[order]
    model = framecost.fit(pd.DataFrame({"boids": n, "ms": rng.normal(1 + n / 100, 0.05)}))
    assert (model.frame.method, model.frames.gameplay) == ("ols", 0)


def test_short_play_without_frame_numbers_is_no_table():
    assert framecost.fit(played(frames=400, motion="ramps").drop(columns="frame")).frames.gameplay


@pytest.mark.parametrize("stamped", [False, True])
def test_a_geometric_sweep_gets_no_spawn_cost(stamped):
    n = np.geomspace(2, 1800, 200).round()
    sweep = pd.DataFrame({"things": n, "ms": np.random.default_rng(0).normal(2 + n / 300, 0.05)})
    model = framecost.fit(sweep.assign(frame=np.arange(200)) if stamped else sweep)
    assert model.predict(things=1500).ms == pytest.approx(7, rel=0.05)


def test_a_long_table_keeps_its_cap():
    n = np.arange(1, 121) * 10
    fps = np.minimum(1000 / np.random.default_rng(0).normal(7 + n / 200, 0.1), 120).round()
    assert framecost.fit(pd.DataFrame({"mobs": n, "fps": fps})).frame.cap.ms == pytest.approx(
        1000 / 120
    )


def test_frames_shorter_than_the_clocks_millisecond_are_averaged_and_not_dropped():
    capture = played(frames=30_000, hold=200)
    ms = np.diff((capture["ms"] / 15).cumsum().round(), prepend=0)
    model = framecost.fit(capture.assign(ms=ms))
    assert_right(model, {kind: cost / 15 for kind, cost in GAME.costs.items()}, tolerance=0.2)


def test_slow_frames_over_decades_of_load_are_those_of_each_load():
    n = np.geomspace(100, 100_000, 16).repeat(200)
    steady = 1 + (n / 300) ** 1.7 * (1 + 0.15 * np.sin(2 * np.log(n)))
    ms = steady * np.random.default_rng(0).normal(1, 0.01, len(n))
    model = framecost.fit(pd.DataFrame({"boids": n, "ms": ms}))
    scenes = {"boids": np.unique(n)}
    assert (model.work(scenes, 95).ms / model.work(scenes).ms).max() < 1.1


def test_a_clock_that_ticks_every_15_ms_is_no_vsync():
    capture = played(frames=15_000, hold=200)
    ms = np.diff((2.2 * capture["ms"]).cumsum() // 15.625, prepend=0) * 15.625
    model = framecost.fit(capture.assign(ms=ms.round())[ms > 0])
    assert_right(model, {kind: 2.2 * cost for kind, cost in GAME.costs.items()})


def test_jitter_that_cancels_out_does_not_hide_the_drift():
    capture = played(drift=0.015, noise=0.01)
    late = np.diff(np.random.default_rng(0).uniform(0, 6, len(capture) + 1))
    assert framecost.fit(capture.assign(ms=capture["ms"] + late)).frame.results.run_sd > 0.02


def test_plays_on_machines_of_different_speeds_are_no_misfit():
    runs = [played(seed, frames=3000) for seed in range(4)]
    speeds = (0.7, 1, 1.1, 1.4)
    model = framecost.fit(
        [run.assign(ms=run["ms"] * by) for run, by in zip(runs, speeds, strict=True)]
    )
    assert not codes(model) & {"misfit", "time-scales"}


def test_a_cost_that_falls_with_another_count_is_named():
    capture, (first, second, _) = played(), GAME.costs
    product = capture[first] * capture[second]
    model = framecost.fit(capture.assign(ms=capture["ms"] + 6 - 1.5 * product / product.mean()))
    assert [set(f.names) for f in model.findings if f.code == "interaction"] == [{first, second}]


def odd_capture(seed):
    """A capture of any length and motion, logged in up to two ways, with threads and gaps."""
    rng = np.random.default_rng(seed)
    play = Play(
        frames=int(10 ** rng.uniform(1.7, 3.5)),
        motion=rng.choice(["steps", "ramps", "shuffled", "constant"]),
        hold=int(rng.choice([2, 10, 60, 400])),
        noise=rng.choice([0, 0.02, 0.3]),
        spawn=rng.choice([0, 20]),
        hitch_rate=rng.choice([0, 0.05]),
        cap_ms=rng.choice([0, 0, 10]),
        limiter=rng.choice(["floor", "vsync", "catch-up"]),
    )
    capture = raw = simulate(
        make_game(seed, rng.choice([1, 3, 12]), rng.choice([0.5, 10])), play, seed
    )
    for way in rng.choice(list(WAYS), rng.integers(3)):
        capture = WAYS[way](capture).fillna(raw)
    if rng.random() < 0.3:
        capture = capture.assign(gpu_ms=raw["ms"].where(rng.random(len(raw)) < 0.95) * 0.9)
    if rng.random() < 0.3:
        capture = capture[rng.random(len(raw)) < 0.9]
    capture = capture.drop(columns="frame") if rng.random() < 0.5 else capture
    return (
        [capture[: len(capture) // 3], capture[len(capture) // 3 :]] if seed % 5 == 0 else capture
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(40))
def test_any_log_gives_a_model_whose_breakdown_adds_up(seed):
    try:
        model = framecost.fit(odd_capture(seed), time="ms")
    except framecost.FramecostError as error:
        assert "above zero" in str(error)
        return
    for channel in json.loads(model.to_json())["channels"].values():
        parts = sum(ms or 0 for ms in channel["breakdown"].values())
        assert parts == pytest.approx(channel["observed"]["mean_ms"])


def test_the_ticks_of_a_clock_in_whole_ms_are_no_changes_of_map():
    n = np.append(np.arange(1, 11) * 10_000, np.arange(2, 11) * 100_000).repeat(600)
    ms = np.ceil((0.1 + n * 1e-5) * np.random.default_rng(0).normal(1, 0.02, len(n)))
    model = framecost.fit(pd.DataFrame({"agents": n, "ms": ms}))
    assert_right(model, {"agents": 1e-5})
    assert not codes(model) & {"stretches", "settling", "capped"}


def test_short_frames_that_were_rounded_give_the_costs_and_a_finding():
    game = make_game(7, 3, frame_ms=3)
    capture = simulate(game, Play(frames=9000, together=0.3, drift=0.01, noise=0.015), 0)
    model = framecost.fit(capture.assign(ms=capture["ms"].round()))
    assert_right(model, game.costs)
    assert "rounded" in codes(model) - codes(framecost.fit(capture))


def by_seconds(capture):
    clock = capture["ms"].cumsum() / 1000
    rows = capture.assign(time_s=clock, mean_ms=capture["ms"].rolling(60).mean())[59::60]
    return rows.assign(fps=(1000 / rows["mean_ms"]).round(), frame_ms=rows["mean_ms"])


@pytest.mark.parametrize(
    "columns",
    [
        ["time_s", "fps"],
        ["frame", "fps"],
        ["fps"],
        ["mean_ms"],
        ["time_s", "frame_ms"],
        ["frame", "time_s", "frame_ms"],
    ],
    ids="+".join,
)
def test_means_of_seconds_give_costs_but_never_pass_at_a_percentile(columns):
    log = by_seconds(played(frames=36_000, hold=600, hitch_rate=0))
    model = framecost.fit(log[[*columns, *GAME.costs]])
    assert_right(model)
    assert ("smoothed" in codes(model), model.frames.hitch_rate) == (True, None)
    assert framecost.budget(model, fps=10).verdict == "unsure"
    assert framecost.budget(model, fps=10, percentile="mean").verdict == "fits"


@pytest.mark.parametrize("columns", [["frame"], ["frame", "time_s"]], ids="+".join)
def test_every_sixtieth_frame_keeps_its_percentiles(columns):
    log = by_seconds(played(frames=36_000, hold=600))
    model = framecost.fit(log[[*columns, "ms", *GAME.costs]])
    assert "smoothed" not in codes(model)
    assert framecost.budget(model, fps=10).verdict == "fits"


def test_an_exact_solution_does_not_split_counts_that_moved_together():
    rows = {"enemies": [100, 1000, 5000], "bullets": [203, 1998, 10_010], "ms": [2.1, 6.3, 24.9]}
    model = framecost.fit(pd.DataFrame(rows))
    assert [cost.ms for cost in model.frame.costs.values()] == [None, None]
    [joint] = model.frame.joint
    assert joint.ms == pytest.approx((24.9 - 2.1) / 4900, rel=0.01)
    apart = framecost.fit(pd.DataFrame(rows | {"bullets": [900, 0, 400]}))
    assert apart.frame.costs["enemies"].ms == pytest.approx(joint.ms, rel=0.02)


def test_the_work_of_every_tick_of_a_mostly_idle_server_keeps_its_percentiles():
    log = played().drop(columns="frame")
    model = framecost.fit(log.assign(time_s=np.arange(len(log)) * 0.05, ms=log["ms"] / 4))
    assert "smoothed" not in codes(model)
    assert framecost.budget(model, fps=20).verdict == "fits"


def test_ticks_that_round_to_zero_count_although_the_server_sleeps_between_them():
    rng = np.random.default_rng(0)
    players = rng.integers(0, 100, 60).repeat(200)
    ms = np.floor((0.1 + 0.01 * players) * rng.normal(1, 0.05, 12_000) + rng.random(12_000))
    log = pd.DataFrame({"time_s": np.arange(12_000) * 0.05, "tick_ms": ms, "players": players})
    assert_right(framecost.fit(log), {"players": 0.01})


@pytest.mark.parametrize("way", ["mean of 60 frames", "mean of 10 frames"])
def test_a_mostly_idle_servers_smoothed_time_is_seen_through(way):
    log = WAYS[way](played(hold=40)).drop(columns="frame")
    model = framecost.fit(log.assign(time_s=np.arange(len(log)) * 0.05, ms=log["ms"] / 4))
    assert_right(model, {kind: ms / 4 for kind, ms in GAME.costs.items()})
    assert "smoothed" in codes(model)


def test_a_table_that_steps_between_refreshes_gives_no_flattened_cost():
    objects = np.array([0, 100, 200, 300, 400, 500, 1000, 1500, 2000, 2500, 3000, 3500])
    work = 0.5 + 0.013 * objects
    table = pd.DataFrame({"objects": objects, "fps": 71.8 / np.ceil(work * 72 / 1000)})
    model = framecost.fit(table)
    assert (model.frame.costs["objects"].ms, model.frame.cap.stepped) == (None, True)
    multiples = pd.DataFrame({"objects": np.arange(1, 8) * 100, "fps": 60 / np.arange(1, 8)})
    assert framecost.fit(multiples).frame.costs["objects"].ms == pytest.approx(1 / 6)
