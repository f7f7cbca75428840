"""Maps, menus, pauses, spawning and long hitches, in simulated play."""

import numpy as np
import pytest

import framecost
from benchmarks.routes import (
    CHANGED,
    COSTS,
    CROWDED,
    HEAVIER,
    OVERHEAD_MS,
    UNCHANGED,
    score_pair,
    simulate_route,
)


def fit(seed=0, **how):
    return framecost.fit(simulate_route(seed, **how))


def codes(model):
    return [finding.code for finding in model.findings]


def assert_true_costs(model):
    assert {kind: model.frame.costs[kind].ms for kind in COSTS} == pytest.approx(COSTS, rel=0.1)
    assert model.frame.overhead.ms == pytest.approx(OVERHEAD_MS, rel=0.1)
    assert model.frame.backtest.holds


@pytest.mark.parametrize("ramps", [False, True])
@pytest.mark.parametrize("frames", [1, 3, 6, 12])
def test_a_hitch_of_several_frames_is_one_hitch(frames, ramps):
    model = fit(hitch_frames=frames, ramps=ramps)
    assert model.frame.breakdown.hitches == pytest.approx(24 * frames * 15.7 / 6000, rel=0.25)
    assert 20 <= model.frames.hitches <= sum(cause.count for cause in model.hitches) <= 25
    assert_true_costs(model)


@pytest.mark.parametrize("seed", range(4))
def test_a_menu_that_is_slower_than_play_gives_no_negative_costs(seed):
    model = fit(seed, menu=1200)
    assert_true_costs(model)
    (menu,) = [each for each in model.frame.stretches if each.idle]
    assert model.typical_ms("ms") == pytest.approx(fit(seed).typical_ms("ms"), rel=0.02)
    assert (menu.frames, menu.ms) == pytest.approx((1200, 1000 / 60), rel=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_short_pauses_are_neither_costs_nor_hitches(seed):
    model = fit(seed, pauses=6)
    assert_true_costs(model)
    assert sum(each.idle for each in model.frame.stretches) >= 5
    assert 20 <= model.frames.hitches <= 26


def test_a_loading_screen_is_no_play():
    model = fit(loading=60)
    assert_true_costs(model)
    assert model.frames.left_out["loading"] == pytest.approx(60, abs=2)
    assert model.frames.hitches <= 24


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "how",
    [CROWDED, CROWDED | {"named": True}, HEAVIER | {"cap_ms": 8}, {"ramps": True, "throttle": 1.5}],
    ids=["unnamed map", "named map", "map under a cap", "throttling"],
)
def test_a_change_of_level_is_billed_to_no_kind(how, seed):
    model = fit(seed, **how)
    costs = {kind: model.frame.costs[kind].ms for kind in COSTS}
    assert costs == pytest.approx(COSTS, rel=0.2)
    assert model.frame.backtest.holds
    assert bool(model.frame.cap) == ("cap_ms" in how)


def test_one_kind_among_several_gets_its_spawn_cost():
    model = fit(spawn_ms=0.2)
    assert model.frame.spawn["enemies"].create.ms == pytest.approx(0.2, rel=0.05)
    assert abs(model.frame.spawn["props"].create.ms) < 0.002
    assert model.frames.hitches <= 24


def test_a_kind_that_costs_more_in_one_map_has_a_cost_there():
    model = fit(cave=0.3)
    assert_true_costs(model)
    assert codes(model) == ["places"]
    costs = {each.name: each.costs for each in model.frame.results.runs.segments}
    assert (costs["map=field"], list(costs["map=cave"])) == ({}, ["enemies"])
    assert costs["map=cave"]["enemies"].ms == pytest.approx(COSTS["enemies"], rel=0.1)
    assert abs(model.frame.breakdown.unexplained) < 0.1


def test_a_curve_is_no_other_cost_in_the_map_with_more_of_its_kind():
    table = simulate_route(0, cave=0.5, cave_ratio=1)
    more = table["enemies"] + 400 * (table["map"] == "cave")
    ms = table["ms"] + COSTS["enemies"] * (more - table["enemies"]) + 4e-5 * more**2
    assert codes(framecost.fit(table.assign(enemies=more, ms=ms))) == ["curved"]


def test_a_scene_that_is_too_slow_in_the_dearer_map_does_not_fit():
    model, scene = fit(cave=0.3), {"enemies": 280, "projectiles": 400, "props": 800}
    field_ms = OVERHEAD_MS + np.dot(list(scene.values()), list(COSTS.values()))
    tight, loose = (
        framecost.budget(model, scene, ms=field_ms + spare, percentile="mean") for spare in (3, 8)
    )
    assert (tight.verdict, loose.verdict) == ("unsure", "fits")
    assert "map=cave" in next(f.message for f in tight.findings if f.code == "places")


@pytest.mark.parametrize(
    ("name", "verdict"), [*((n, "pass") for n in UNCHANGED), *((n, "regressed") for n in CHANGED)]
)
def test_the_gate_tells_another_route_from_another_build(name, verdict):
    scores = [score_pair(*(UNCHANGED | CHANGED)[name], seed) for seed in range(3)]
    assert sum(score[verdict] for score in scores) >= 2
    assert name in CHANGED or not any(score["regressed"] for score in scores)


def test_the_history_has_no_step_where_another_map_becomes_the_busiest(tmp_path):
    for night in range(10):
        table = simulate_route(night, cave=0.25 if night < 5 else 0.75)
        framecost.fit(table, label={"build": night}).save(tmp_path / f"{night}.json")
    assert framecost.history(tmp_path).changes == []


@pytest.mark.parametrize("seed", range(3))
def test_hitches_that_fade_after_a_fall_of_the_load_are_no_smoothing(seed):
    table = simulate_route(seed, hold=100)
    work = table[list(COSTS)] @ list(COSTS.values())
    table["ms"] += (work.ewm(span=12).mean() - work).abs()
    model = framecost.fit(table)
    assert "smoothed" not in codes(model)
    assert model.frames.hitches >= 20


def levels(seed, many):
    table = simulate_route(seed)
    number = table.index * many // len(table)
    props = np.random.default_rng(seed).integers(100, 4000, many)[number]
    ms = table["ms"] + COSTS["props"] * (props - table["props"])
    return framecost.fit(table.assign(props=props, ms=ms, level=[f"L{at}" for at in number]))


def test_a_count_that_changes_only_with_many_maps_has_a_cost():
    assert_true_costs(levels(0, 24))
    assert framecost.compare(levels(0, 24), levels(1, 24)).verdict == "pass"


@pytest.mark.parametrize("seed", range(3))
def test_a_few_levels_that_are_generated_anew_are_no_regression(seed):
    result = framecost.compare(levels(seed, 4), levels(seed + 10, 4))
    assert (result.verdict, result.findings[0].code) == ("unsure", "other-counts")


@pytest.mark.parametrize("late", [1, 2])
def test_brief_bursts_keep_their_cost_when_the_time_is_late(late):
    table, rng = simulate_route(0), np.random.default_rng(0)
    starts = (rng.random(len(table)) < 0.007) * rng.integers(500, 2000, len(table))
    table["sparks"] = np.convolve(starts, np.ones(4, int))[: len(table)]
    table["ms"] = (table["ms"] + 0.005 * table["sparks"]).shift(late).bfill()
    assert framecost.fit(table).frame.costs["sparks"].ms == pytest.approx(0.005, rel=0.05)


def test_short_loads_between_rooms_are_loading():
    table = simulate_route(0)
    doors = (table.index % 310 >= 295) & (table.index < 5900)
    table.loc[doors, list(COSTS)] = 0
    table.loc[doors, "ms"] = np.random.default_rng(0).uniform(20, 60, doors.sum())
    model = framecost.fit(table)
    assert_true_costs(model)
    assert model.frames.left_out["loading"] == pytest.approx(doors.sum(), rel=0.06)


@pytest.mark.parametrize(("pause_ms", "verdict"), [(1000 / 30, "fits"), (19, "unsure")])
def test_only_a_display_s_rate_shows_that_slow_still_spells_are_no_play(pause_ms, verdict):
    table = simulate_route(0)
    still = table.index % 2000 >= 1600
    table.loc[still, list(COSTS)] = np.nan
    table.loc[still, "ms"] = np.random.default_rng(0).normal(pause_ms, 0.05, still.sum())
    model = framecost.fit(table.ffill())
    assert framecost.budget(model, model.typical, ms=13).verdict == verdict


@pytest.mark.parametrize("seed", range(3))
def test_slower_rests_between_waves_do_not_pass(seed):
    def waves(seed, rest_ms):
        table = simulate_route(seed, ramps=True)
        enemies = (150 * np.sin(table.index / 130) + 60).to_numpy().clip(0).round()
        ms = table["ms"] + COSTS["enemies"] * (enemies - table["enemies"])
        ms[3000:3020] *= 1.45
        return framecost.fit(table.assign(enemies=enemies, ms=ms + rest_ms * (enemies == 0)))

    assert framecost.compare(waves(seed, 0), waves(seed + 10, 4)).verdict != "pass"
