"""Threads, and captures with many columns."""

import numpy as np
import pandas as pd
import pytest

import framecost
from benchmarks.simulate import Game, Play, make_game, simulate
from benchmarks.simulate_unreal import THREADS, TYPICAL, frame_ms, simulate_unreal, write_unreal


def fit_unreal(folder, table=None, **how):
    table = simulate_unreal(0, frames=6000, columns=40, **how) if table is None else table
    return framecost.fit(write_unreal(folder / "Profile.csv", table))


def finding(model, code):
    return next(finding for finding in model.findings if finding.code == code)


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    return fit_unreal(tmp_path_factory.mktemp("wide"), simulate_unreal(0))


def test_each_threads_costs_are_found_with_no_options(wide):
    for thread, game in THREADS.items():
        for kind, true in game.costs.items():
            cost = wide.channels[thread].costs[f"ActorCount/{kind}"].ms
            assert cost == pytest.approx(true, rel=0.05, abs=0.1 / TYPICAL[kind])


@pytest.mark.parametrize(
    ("scene", "bottleneck"),
    [({"Enemy": 200, "Torch": 25}, "GameThreadTime"), ({"Enemy": 70, "Torch": 70}, "GPUTime")],
)
def test_the_frame_follows_the_slowest_thread(wide, scene, bottleneck):
    prediction = wide.predict(TYPICAL | scene)
    assert prediction.ms == pytest.approx(frame_ms(TYPICAL | scene), rel=0.04)
    assert prediction.bottleneck == bottleneck


def test_totals_aliases_and_draw_calls_are_no_kinds(wide):
    assert {name for name, kind in wide.counts.items() if kind.spread} == {
        f"ActorCount/{kind}" for kind in TYPICAL
    }
    assert "Ticks/SkeletalMeshComponent" in wide.counts["ActorCount/Enemy"].aliases


def test_part_timers_show_where_a_cost_is_spent(wide):
    spent = wide.parts["Exclusive/GameThread/Animation"].costs_ms
    assert spent == {"ActorCount/Enemy": pytest.approx(0.03, rel=0.03)}


def test_the_model_holds_nothing_personal(wide):
    assert not any(text in wide.to_json() for text in (b"loginid", b"commandline", b"pytest"))


def test_actors_doubled_by_the_editor_are_counted_by_their_ticks(tmp_path):
    costs = fit_unreal(tmp_path, editor=True).channels["GameThreadTime"].costs
    assert costs["Ticks/Enemy"].ms == pytest.approx(0.045, rel=0.05)


def test_under_a_cap_the_threads_give_the_work(tmp_path):
    prediction = fit_unreal(tmp_path, cap_ms=1000 / 30).predict(TYPICAL)
    assert prediction.ms == pytest.approx(1000 / 30, rel=0.01)
    assert prediction.work_ms == pytest.approx(frame_ms(TYPICAL), rel=0.04)


def test_dynamic_resolution_withholds_the_gpus_costs(tmp_path):
    model = fit_unreal(tmp_path, scaling=True)
    assert {cost.ms for cost in model.channels["GPUTime"].costs.values()} == {None}
    assert model.channels["GameThreadTime"].costs["ActorCount/Enemy"].ms is not None
    assert "GPUTime" in finding(model, "scaling").message


def test_a_channel_of_nonsense_is_set_aside(tmp_path):
    table = simulate_unreal(0, frames=2000, columns=30)
    model = fit_unreal(tmp_path, table.assign(RenderThreadTime=table.RenderThreadTime / 400))
    assert "RenderThreadTime" not in model.channels
    assert finding(model, "set-aside").channel == "RenderThreadTime"


def test_actors_hidden_at_five_or_fewer_do_not_bend_the_cost(tmp_path):
    table = simulate_unreal(0, frames=6000, columns=30)[["FrameTime"]]
    rng = np.random.default_rng(0)
    bosses = np.repeat(rng.integers(1, 21, 120), 50)
    table["ActorCount/Boss"] = bosses * (bosses > 5)
    table["FrameTime"] = (3 + 0.4 * bosses) * rng.normal(1, 0.01, 6000)
    cost = fit_unreal(tmp_path, table).channels["FrameTime"].costs["ActorCount/Boss"]
    assert (cost.ms, cost.law) == (pytest.approx(0.4, rel=0.03), "linear")


def test_among_a_hundred_kinds_the_ten_that_matter_are_found_and_the_rest_bounded():
    many = make_game(0, kinds=100, frame_ms=100)
    true = {name: cost * (at < 10) for at, (name, cost) in enumerate(many.costs.items())}
    capture = simulate(
        Game(true, many.typical, 2.0), Play(frames=20_000, together=0.2, noise=0.01, drift=0.01), 0
    )
    costs = framecost.fit(capture).channels["ms"].costs
    for name, cost in costs.items():
        if true[name]:
            assert cost.ms == pytest.approx(true[name], rel=0.06)
        else:
            assert cost.high * many.typical[name] < 0.15


def test_captures_from_two_platforms_are_not_pooled(tmp_path):
    for seed, platform in enumerate(["PS5", "Switch"]):
        write_unreal(
            tmp_path / f"{platform}.csv", simulate_unreal(seed, 500, 30), platform=platform
        )
    with pytest.raises(framecost.FramecostError, match=r"platform.*--where.*--by"):
        framecost.fit(tmp_path)
    assert framecost.fit(tmp_path, where={"platform": "PS5"}).labels["platform"] == "PS5"
    assert list(framecost.fit(tmp_path, by="platform")) == ["PS5", "Switch"]


def test_a_capture_given_twice_counts_once(samples, tmp_path):
    copy = tmp_path / "copy.csv"
    copy.write_bytes((samples / "godot_play.csv").read_bytes())
    twice = framecost.fit([samples / "godot_play.csv", copy])
    assert twice.channels == framecost.fit(copy).channels
    assert finding(twice, "duplicate")


def turret_capture(seed=0):
    """Enemies, and turrets that Unreal hides at five or fewer; both have a health component."""
    rng = np.random.default_rng(seed)
    enemies = np.repeat(rng.integers(20, 200, 100), 60)
    turrets = np.repeat(rng.integers(0, 15, 75), 80)
    return pd.DataFrame(
        {
            "FrameTime": (3 + 0.03 * enemies + 0.12 * turrets) * rng.normal(1, 0.01, 6000),
            "ActorCount/Enemy": enemies,
            "ActorCount/Turret": turrets * (turrets > 5),
            "Ticks/HealthComponent": enemies + turrets + 1,
        }
    )


def test_a_component_that_two_kinds_share_does_not_take_their_cost(tmp_path):
    costs = fit_unreal(tmp_path, turret_capture()).channels["FrameTime"].costs
    assert {name: cost.ms for name, cost in costs.items()} == pytest.approx(
        {"ActorCount/Enemy": 0.03, "ActorCount/Turret": 0.12}, rel=0.08
    )


def test_components_without_their_actors_give_no_negative_cost(tmp_path):
    table = turret_capture().drop(columns="ActorCount/Turret")
    table = table.rename(columns={"ActorCount/Enemy": "Ticks/MovementComponent"})
    channel = fit_unreal(tmp_path, table).channels["FrameTime"]
    assert {cost.ms for cost in channel.costs.values()} == {None}
    assert channel.joint[0].ms == pytest.approx(0.03, rel=0.1)


def test_a_count_that_changes_only_with_the_map_is_not_billed_for_it():
    game = make_game(3, kinds=2)
    capture = simulate(game, Play(noise=0.01, together=0.3), 0)
    city = capture.frame >= 4000
    capture = capture.assign(lights=12 * city, map=np.where(city, "city", "forest"))
    model = framecost.fit(capture.assign(ms=capture.ms + 2.5 * city))
    channel = model.channels["ms"]
    assert {name: cost.ms for name, cost in channel.costs.items()} == pytest.approx(
        game.costs, rel=0.03
    )
    assert abs(channel.stretches[0].extra_ms) == pytest.approx(2.5, rel=0.1)
    assert finding(model, "constant").names == ("lights",)


def test_a_time_that_one_capture_left_empty_keeps_its_mean():
    runs = [simulate(make_game(0, kinds=2), Play(frames=n), n) for n in (4000, 1000)]
    runs = [runs[0].assign(gpu_ms=0.5 * runs[0].ms), runs[1].assign(gpu_ms=np.nan)]
    observed = framecost.fit(runs, time=["ms", "gpu_ms"]).channels["gpu_ms"].observed
    assert observed.mean_ms == pytest.approx(runs[0].gpu_ms.mean(), rel=0.01)
