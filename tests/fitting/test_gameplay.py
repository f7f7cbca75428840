"""The default fit on simulated and recorded play."""

import numpy as np
import pandas as pd
import pytest

import framecost
from benchmarks.accuracy import recorded_cases
from benchmarks.peers import PEERS, own_costs, peer_costs
from benchmarks.simulate import TROUBLED, Play, make_game, simulate

GAME = make_game(7, kinds=3)
TRUE = np.array(list(GAME.costs.values()))
CALM = {"noise": 0.01, "together": 0.3}


def played(seed=0, game=GAME, **play):
    return simulate(game, Play(**CALM | play), seed)


def costs(model):
    return model.to_frame()["ms"].to_numpy()[:-1]


def codes(model):
    return {finding.code for finding in model.findings}


@pytest.mark.parametrize(
    "play",
    [
        {},
        {"hitch_rate": 0.04},
        {"warm_up": 200},
        {"spawn": 30},
        {"spawn": 10, "motion": "ramps"},
        {"drift": 0.03, "switches": 0.08},
        {"drift": 0.03, "additive": True},
        {"spawn": 10, "lag": 1},
        {"spawn": 10, "lag": 2, "motion": "ramps"},
        {"hold": 2, "motion": "shuffled", "lag": 1, "hitch_rate": 0.01},
    ],
    ids=str,
)
def test_what_disturbs_the_times_does_not_move_the_costs(play):
    model = framecost.fit(played(**play))
    np.testing.assert_allclose(costs(model), TRUE, rtol=0.06)
    assert model.frames.used + sum(model.frames.left_out.values()) == 6000
    assert not codes(model) & {"capped", "curved", "stretches"}
    assert ("lag" in codes(model)) == ("lag" in play)


def test_hitches_are_counted_and_the_worst_is_named():
    capture = played()
    capture.loc[100::250, "ms"] *= 3
    capture.loc[3100, "ms"] = 400
    frames = framecost.fit(capture).frames
    assert (frames.left_out["hitch"], frames.hitch_rate) == (24, pytest.approx(24 / 6000))
    assert (frames.worst[0].frame, frames.worst[0].ms) == (3100, 400)


def test_loading_is_no_part_of_gameplay():
    capture = played()
    capture.loc[3000, "ms"] = 4000
    model = framecost.fit(capture)
    assert model.frames.left_out["loading"] == 1
    assert model.channels["ms"].observed.mean_ms == pytest.approx(
        capture.ms.drop(3000).mean(), 1e-3
    )


@pytest.mark.parametrize("motion", ["steps", "ramps"])
def test_spawn_cost_is_a_result_of_its_own(motion):
    spawn = framecost.fit(played(spawn=20, motion=motion)).channels["ms"].spawn
    np.testing.assert_allclose([spawn[k].create.ms for k in GAME.costs], 20 * TRUE, rtol=0.2)
    np.testing.assert_allclose([spawn[k].free.ms for k in GAME.costs], 20 * TRUE / 3, rtol=0.35)


def test_waves_of_a_kind_that_dies_off_on_most_frames_give_its_spawn_cost():
    rng = np.random.default_rng(0)
    waves = np.arange(200, 6000, 400) + rng.integers(-150, 150, 15)
    born = np.isin(np.arange(6000), waves) * rng.integers(80, 140, 6000)
    enemies = 300 + np.cumsum(born - (rng.random(6000) < 0.27))
    ms = (1 + 0.005 * enemies + 0.03 * born) * rng.normal(1, 0.01, 6000)
    create = (
        framecost.fit(pd.DataFrame({"enemies": enemies, "ms": ms})).frame.spawn["enemies"].create
    )
    assert create.low < 0.03 < create.high < 0.036


@pytest.mark.parametrize("hertz", [10, 30, 50, 80])
def test_physics_on_some_frames_leaves_the_mean_frame_right(hertz):
    model = framecost.fit(played(physics_hz=hertz))
    assert model.predict().ms == pytest.approx(GAME.work(model.typical), rel=0.01)
    np.testing.assert_allclose(costs(model), TRUE, rtol=0.08)


def test_ticks_that_are_rare_at_a_high_frame_rate_are_work_too():
    capture = played(game=make_game(7, kinds=3, frame_ms=0.6), frames=20_000, hold=400)
    ticks = np.diff(capture.ms.cumsum() // 25, prepend=0)
    capture["ms"] += 4 * ticks
    assert framecost.fit(capture).predict().ms == pytest.approx(capture.ms.mean(), rel=0.02)


def test_a_clock_of_whole_milliseconds_is_no_cap():
    for seed in range(10):
        capture = played(seed, noise=0.02)
        model = framecost.fit(capture.assign(ms=np.diff(capture.ms.cumsum().round(), prepend=0)))
        np.testing.assert_allclose(costs(model), TRUE, rtol=0.04)
        assert "capped" not in codes(model)


def test_intervals_hold_where_each_run_has_one_mix():
    covered = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        mixes = rng.uniform(0.2, 2, (7 + seed % 5, 3)) * list(GAME.typical.values())
        runs = [
            simulate(
                GAME,
                Play(frames=400, run_spread=0.04),
                99 * seed + at,
                pd.DataFrame([mix.round()] * 400, columns=list(GAME.costs)),
            )
            for at, mix in enumerate(mixes)
        ]
        _, low, high = own_costs(framecost.fit(runs), list(GAME.costs))
        covered += list((low < TRUE) & (high > TRUE))
    assert 0.9 <= np.mean(covered) < 1


@pytest.mark.parametrize("limiter", ["floor", "noisy", "catch-up"])
@pytest.mark.parametrize("cap_ms", [9.0, 10.37, 12.5])
def test_capped_frames_do_not_lower_the_cost(limiter, cap_ms):
    model = framecost.fit(played(cap_ms=cap_ms, limiter=limiter, hitch_rate=0.01, spawn=8))
    np.testing.assert_allclose(costs(model), TRUE, rtol=0.05)
    light = {name: kind.min for name, kind in model.counts.items()}
    prediction = model.predict(light)
    assert prediction.ms == pytest.approx(cap_ms, rel=0.01)
    assert prediction.work_ms == pytest.approx(GAME.work(light), rel=0.05)
    assert "capped" in codes(model)


def test_times_that_step_between_refreshes_give_costs_from_the_steps():
    game = make_game(7, kinds=2, frame_ms=30)
    model = framecost.fit(
        played(
            game=game,
            cap_ms=1000 / 60,
            limiter="vsync",
            noise=0.04,
            frames=20_000,
            motion="shuffled",
        )
    )
    np.testing.assert_allclose(costs(model), list(game.costs.values()), rtol=0.05)
    assert model.channels["ms"].cap.stepped


@pytest.mark.parametrize("limiter", ["floor", "noisy", "vsync"])
def test_no_cost_is_given_where_every_frame_waits(limiter):
    model = framecost.fit(played(cap_ms=1000 / 30, limiter=limiter))
    assert not model.measured_anything
    assert model.channels["ms"].overhead.ms is None
    assert "capped" in codes(model)


@pytest.mark.parametrize("events", [False, True])
def test_menus_and_maps_are_not_billed_to_entities(events):
    capture = played(frames=9000, drift=0.01)
    capture.loc[:999, list(GAME.costs)] = 0
    capture.loc[:999, "ms"] = np.random.default_rng(0).normal(7, 0.1, 1000)
    capture.loc[6500:, "ms"] += 1.2 if events else 4
    if events:
        capture["map"] = np.repeat(["menu", "forest", r"C:\Users\me\city"], [1000, 5500, 2500])
    model = framecost.fit(capture)
    channel = model.channels["ms"]
    np.testing.assert_allclose(costs(model), TRUE, rtol=0.04)
    assert channel.overhead.ms == pytest.approx(GAME.overhead, abs=0.25)
    assert channel.stretches[-1].event == "map=city" * events
    assert channel.stretches[-1].extra_ms == pytest.approx(1.2 if events else 4, abs=0.3)


@pytest.mark.parametrize("menu_moves", [False, True])
def test_a_long_pause_sets_neither_the_overhead_nor_the_percentiles(menu_moves):
    rng = np.random.default_rng(0)
    counts = {name: rng.integers(10, 40, 320).repeat(25) for name in ("orcs", "bats", "icons")}
    capture = pd.DataFrame({"frame": range(8000), **counts})
    paused = capture["frame"].between(1000, 6999)
    still = ["orcs", "bats"] + ["icons"] * (not menu_moves)
    capture.loc[paused, still] = capture.loc[999, still].to_numpy()
    work = 0.5 + 0.002 * capture["icons"] + ~paused * (0.06 * capture.orcs + 0.02 * capture.bats)
    capture["ms"] = work * rng.normal(1, 0.02, 8000)
    frame = framecost.fit(capture).frame
    assert frame.overhead.ms == pytest.approx(0.5, abs=0.05)
    assert abs(np.interp(10, frame.tail.percentiles, frame.tail.excess_ms)) < 0.15


def slowed(jitter):
    """Play in which most frames are up to a third slower, and have this much more jitter."""
    capture = played(frames=9000)
    slowness = np.interp(capture["frame"] % 1500, [500, 700, 1300, 1500], [0, 1, 1, 0])
    noise = np.random.default_rng(1).normal(0, jitter, len(capture))
    return capture.assign(ms=capture["ms"] + GAME.work(capture) * slowness * (1 / 3 + noise))


def test_costs_are_those_of_the_calm_spells_and_the_slow_time_is_still_counted():
    capture = slowed(jitter=0.04)
    model = framecost.fit(capture)
    np.testing.assert_allclose(costs(model), TRUE, rtol=0.04)
    lost = (capture["ms"] - GAME.work(capture)).mean()
    assert model.frame.breakdown.unexplained == pytest.approx(lost, rel=0.15)
    assert "misfit" not in codes(model)


def test_slow_spells_that_are_no_noisier_count_in_full():
    capture = slowed(jitter=0)
    slower = capture["ms"].mean() / GAME.work(capture).mean()
    np.testing.assert_allclose(costs(framecost.fit(capture)), slower * TRUE, rtol=0.05)


def test_a_throttled_machine_is_measured_at_its_mean_speed():
    capture = played(frames=9000, noise=0.03)
    speed = 1 + 0.08 * (capture["frame"] // 2250)
    model = framecost.fit(capture.assign(ms=capture["ms"] * speed))
    assert costs(model) @ (1 / TRUE) / len(TRUE) == pytest.approx(speed.mean(), rel=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_intervals_allow_for_all_kinds_getting_dearer_as_a_cache_fills(seed):
    counts = played(seed, frames=12_000, motion="ramps")[list(GAME.costs)]
    streamed = np.random.default_rng(seed).uniform(0.5, 1.5, 12).repeat(1000)
    counts["kindaa"] = (GAME.typical["kindaa"] * streamed).round()
    capture = simulate(GAME, Play(frames=12_000), seed, counts)
    work = GAME.work(capture)

    def filled(ms):
        return ms * (1 + 0.2 / (1 + np.exp(-(ms / np.quantile(work, 0.8) - 1) / 0.03)))

    capture["ms"] *= filled(work) / work
    true = TRUE * (filled(work.mean() + 0.01) - filled(work.mean())) / 0.01
    found = framecost.fit(capture, shape=dict.fromkeys(GAME.costs, "linear")).to_frame()[:-1]
    assert ((found["low"] < true) & (true < found["high"])).all()


def test_a_sudden_slowdown_that_fades_is_no_new_map():
    capture = played(noise=0.02)
    capture.loc[500:, "ms"] *= 1 + 0.3 * np.exp(-np.arange(5500) / 1000)
    assert "stretches" not in codes(framecost.fit(capture))


def test_sorted_rows_give_the_same_answer_if_frames_are_numbered():
    capture = played(**TROUBLED)
    assert framecost.fit(capture.sort_values("ms")).channels == framecost.fit(capture).channels


def test_rows_sorted_without_frame_numbers_still_give_the_costs():
    model = framecost.fit(played(spawn=10, hitch_rate=0.01).sort_values("ms").drop(columns="frame"))
    np.testing.assert_allclose(costs(model), TRUE, rtol=0.03)
    assert "sorted" in codes(model)


def test_rows_sampled_now_and_then_have_no_spawn_frames():
    model = framecost.fit(played(frames=30_000, hold=200)[::100])
    np.testing.assert_allclose(costs(model), TRUE, rtol=0.04)
    assert "spawn" not in model.frames.left_out


def test_intervals_take_in_how_runs_differ():
    runs = [
        played(seed).assign(ms=lambda d, s=seed: d.ms * (0.94 + 0.024 * s)) for seed in range(6)
    ]
    model = framecost.fit(runs)
    np.testing.assert_allclose(costs(model), TRUE, rtol=0.02)
    cost = next(iter(model.channels["ms"].costs.values()))
    assert 0.06 < cost.high / cost.ms - 1 < 0.13


def test_the_same_input_gives_the_same_bytes():
    capture = played(**TROUBLED, frames=30_000)
    assert framecost.fit(capture).to_json() == framecost.fit(capture).to_json()


@pytest.mark.parametrize("play", [{}, TROUBLED | {"run_spread": 0.03}], ids=["clean", "troubled"])
def test_intervals_cover_the_truth_about_as_often_as_they_say(play):
    covered = []
    for seed in range(60):
        game = make_game(seed)
        _, low, high = own_costs(
            framecost.fit(simulate(game, Play(frames=3000, **play), seed)), list(game.costs)
        )
        covered += list((low < list(game.costs.values())) & (high > list(game.costs.values())))
    assert 0.9 <= np.mean(covered) <= 0.99


def test_the_model_file_does_not_grow_with_the_capture():
    small, large = (len(framecost.fit(played(frames=n)).to_json()) for n in (6000, 300_000))
    assert large < 1.3 * small < 100_000


@pytest.mark.parametrize(("pattern", "ratio"), [("play_[0-9a]*.csv", 0.5), ("capped.csv", 0.25)])
def test_recorded_godot_costs_beat_every_peer(shared, pattern, ratio):
    errors = {name: [] for name in ("own", *PEERS)}
    for capture, truth, _ in recorded_cases(shared / "godot", pattern):
        for name, found in errors.items():
            fit = (
                own_costs(framecost.fit(capture), list(truth))
                if name == "own"
                else peer_costs(name, capture, list(truth))
            )
            found.append(np.abs(fit[0] / list(truth.values()) - 1))
    own = np.mean(errors.pop("own"))
    assert own < ratio * min(np.mean(found) for found in errors.values())
    assert own < 0.05 or "capped" in pattern


def test_the_recorded_realtime_play_predicts_its_mean_frame(shared):
    capture = pd.read_csv(shared / "godot" / "play_realtime.csv")
    counts = capture.drop(columns=["frame", "ms"])
    steady = capture.ms[counts.diff().eq(0).all(axis=1)]
    predicted = framecost.fit(capture).predict(counts.mean().to_dict()).ms
    assert predicted == pytest.approx(steady.mean(), rel=0.05)


def test_the_public_capped_capture_gives_no_frame_time_cost(shared):
    model = framecost.fit(shared / "public" / "unreal" / "capped_and_sorted.csv")
    assert {cost.ms for cost in model.channels["FrameTime"].costs.values()} == {None}
    assert "capped" in codes(model)


@pytest.mark.parametrize("twin", [lambda n: 3 * n, lambda n: (0.37 * n).round()])
def test_counts_that_move_as_one_in_play_leave_the_others_unharmed(twin):
    first, *others = GAME.costs
    model = framecost.fit(played(**TROUBLED).assign(shadows=lambda d: twin(d[first])))
    channel = model.channels["ms"]
    assert (channel.costs[first].ms, channel.costs["shadows"].ms) == (None, None)
    assert channel.joint[0].ms / channel.joint[0].mix[first] == pytest.approx(TRUE[0], rel=0.1)
    np.testing.assert_allclose([channel.costs[name].ms for name in others], TRUE[1:], rtol=0.1)


@pytest.mark.parametrize(
    "options",
    [
        {"pin": {"overhead": GAME.overhead}},
        {"pin": dict(list(GAME.costs.items())[:1])},
        {"pin": GAME.costs | {"overhead": GAME.overhead}},
        {"non_negative": True},
        {"min_norm": True},
        *({"shape": {"kindaa": law}} for law in ("quadratic", "poly4", "knee", "blowup", "exp")),
    ],
    ids=str,
)
def test_each_way_to_steer_the_fit_works_on_play(options):
    model = framecost.fit(played(hitch_rate=0.01, spawn=8), **options)
    np.testing.assert_allclose(costs(model), TRUE, rtol=0.04)
    assert model.predict(GAME.typical).ms == pytest.approx(GAME.work(GAME.typical), rel=0.01)
