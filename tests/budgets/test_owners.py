"""Owners, and what differs by platform."""

import numpy as np
import pytest

import framecost
from framecost import FramecostError, budget
from tests.budgets.test_budget import fitted, table
from tests.heaps import lod_model
from tests.meetings import GPU, OUTSIDE_MS, TIMERS, level, platform, play, timed_play, traffic

SCENE = {"npcs": 160, "props": 300, "torches": 40}
AI_MS, PHYSICS_MS = (timer.work(SCENE) for timer in TIMERS.values())
OVERHEAD_MS = OUTSIDE_MS + sum(timer.overhead for timer in TIMERS.values())


def account(model, scene=SCENE, **owner):
    (found,) = budget(model, scene, fps=30, owners={"A": {"allowance": {"game": 9}} | owner}).owners
    return found


@pytest.mark.parametrize(
    ("owner", "true_ms"),
    [
        ({"timers": "ai_ms"}, AI_MS),
        ({"timers": "*_ms"}, AI_MS + PHYSICS_MS),
        ({"overhead": True}, OVERHEAD_MS),
        ({"kinds": "npcs", "timers": "physics_ms"}, PHYSICS_MS + 160 * 0.03),
        ({"timers": "ai_ms", "overhead": True}, OVERHEAD_MS + 160 * 0.03),
        ({"kinds": "*", "overhead": True}, AI_MS + PHYSICS_MS + OUTSIDE_MS),
    ],
)
def test_timers_kinds_and_overhead_add_up_with_nothing_counted_twice(owner, true_ms):
    spend = account(platform("PC"), **owner).spend
    assert spend.ms == pytest.approx(true_ms, rel=0.02)
    assert spend.low < true_ms < spend.high


def test_a_timer_within_an_owned_one_is_not_counted_again():
    data = play()
    data["paths_ms"] = 0.01 * data["npcs"] * np.random.default_rng(2).normal(1, 0.05, len(data))
    for name in ("ai_ms", "game_ms", "frame_ms"):
        data[name] += data["paths_ms"]
    model = framecost.fit(data)
    assert account(model, timers="paths_ms").spend.ms == pytest.approx(1.6, rel=0.03)
    both = account(model, timers=["ai_ms", "paths_ms"])
    assert both.spend.ms == pytest.approx(AI_MS + 1.6, rel=0.03)


def test_a_timer_follows_the_curve_and_the_product_that_it_holds():
    data, rng = play().drop(columns=["frame_ms", "gpu_ms"]), np.random.default_rng(3)
    pairs = 4e-5 * data["npcs"] * data["props"] * rng.normal(1, 0.02, len(data))
    data = data.assign(pairs_ms=pairs, game_ms=data["game_ms"] + pairs)
    model = framecost.fit(data, time="game_ms", interaction=[["npcs", "props"]])
    scene = {"npcs": 170, "props": 850}
    assert account(model, scene, timers="pairs_ms").spend.ms == pytest.approx(5.78, rel=0.06)
    assert account(model, scene, timers="ai_ms").spend.ms == pytest.approx(5.6, rel=0.03)


def test_an_owner_of_timers_is_judged_only_on_their_thread():
    assert account(platform("PC"), timers="ai_ms", allowance=1).thread == "game_ms"


def test_an_owner_of_a_group_pays_for_its_assets_and_only_they_are_cut():
    model, catalogue = level()
    scene, trees = dict.fromkeys(catalogue.index, 3), catalogue[catalogue["category"] == "Tree"]
    options = {"fps": 30, "owners": {"Flora": {"groups": {"Category": "tree"}, "allowance": 2}}}
    result = budget(model, scene, **options)
    assert result.owners[0].spend.ms == pytest.approx(3 * trees["triangles"].sum() / 1e5, rel=0.03)
    assert {kind for kind, n in result.cuts.counts.items() if n < 3} <= set(trees.index)
    assert (result.verdict, budget(model, result.cuts.counts, **options).verdict) == (
        "over",
        "fits",
    )
    with pytest.raises(FramecostError, match="Did you mean 'category: Tree'"):
        budget(model, fps=30, owners={"A": {"groups": {"category": "Trees"}, "allowance": 2}})


def test_a_share_is_of_each_platforms_budget_and_a_platform_may_have_its_own():
    models = {name: platform(name) for name in ("PC", "Deck", "Phone")}
    owner = {"timers": "ai_ms", "allowance": "20%", "platform_allowance": {"phone": "7 ms"}}
    config = {"fps": 50, "platform_fps": {"Deck": 25}, "reserve": "10%", "owners": {"AI": owner}}
    sheet = budget(models, {"npcs": 110}, config).sheet
    assert [cell.owners[0].allowance_ms for cell in sheet] == pytest.approx([3.6, 7.2, 7])


def test_a_platform_changes_a_scene_or_has_one_of_its_own():
    models = {name: platform(name) for name in ("PC", "Deck")}
    own = {"deck": {"town": {"NPCS": 50}, "Dock": {"npcs": 10}}}
    config = {"fps": 30, "scenes": {"Town": SCENE}, "platform_scenes": own}
    cells = [(c.scene, c.platform, c.counts["npcs"]) for c in budget(models, config=config).sheet]
    assert cells == [("Town", "PC", 160), ("Town", "Deck", 50), ("Dock", "Deck", 10)]
    assert budget(models, {"npcs": 70}, config, scene="Town").sheet[1].counts == SCENE | {
        "npcs": 70
    }
    assert budget(models, config=config, scene="dock").platform == "Deck"
    with pytest.raises(FramecostError, match="only another platform's"):
        budget(models["PC"], config=config, scene="Dock")


def test_the_allowed_counts_keep_to_the_owners_and_the_most_that_fit_only_to_the_frame():
    model, owners = (
        fitted(table(actors=0.1, props=0.02)),
        {"AI": {"kinds": "actors", "allowance": 4.05}},
    )
    result = budget(model, {"actors": 50, "props": 50}, ms=12.05, owners=owners)
    allowed = result.allowed_counts["actors"]
    assert (result.max_counts["actors"].count, allowed.count, allowed.limited_by) == (90, 40, "AI")
    assert result.allowed_counts["props"] == result.max_counts["props"]


def test_the_bottleneck_switches_where_the_threads_meet():
    result = budget(platform("PC"), SCENE, fps=30)
    game_ms = AI_MS + PHYSICS_MS + OUTSIDE_MS
    switch = next(each for each in result.switches if each.kind == "torches")
    assert (result.bottleneck, switch.thread) == ("game_ms", "gpu_ms")
    assert GPU.work(SCENE | {"torches": switch.count}) == pytest.approx(game_ms, rel=0.02)


def test_an_exchange_rate_that_is_too_vague_is_left_out():
    result = budget(fitted(table(actors=0.1, props=0.02, decals=0.0006)), fps=60)
    assert result.threads["ms"].parts["decals"].each.low > 0
    assert [(rate.kind, rate.other) for rate in result.exchange_rates] == [("actors", "props")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"owners": {"A": {"allowance": 1}}}, "owns nothing"),
        ({"owners": {"A": {"kinds": "npcs"}}}, "has no allowance"),
        ({"owners": {"A": {"kinds": "npcs", "allowance": "120%"}}}, "over 100%"),
        ({"owners": {"A": {"timers": "ai", "allowance": 1}}}, "no timer 'ai'.*ai_ms"),
        ({"owners": {"A": {"kinds": "npcs", "platform_allowance": {"Dek": 1}}}}, "'Deck'"),
        ({"platform_scenes": {"Dek": {"Town": {}}}}, "Did you mean 'Deck'"),
        ({"platform_scenes": {"Deck": {"Town": {"npc": 1}}}}, "scene 'Town'.*'npcs'"),
    ],
)
def test_a_slip_is_refused_with_the_way_out(options, message):
    with pytest.raises(FramecostError, match=message):
        budget([platform("PC"), platform("Deck")], fps=30, **options)


def test_each_timer_has_its_own_curve_of_a_kind():
    timers = {
        "ai_ms": lambda n: 0.2 + 4 * (1 - np.exp(-n["npcs"] / 60)),
        "flock_ms": lambda n: 0.1 + 1e-4 * n["boids"] ** 2,
        "steer_ms": lambda n: 0.2 + 0.01 * n["boids"],
    }
    model = framecost.fit(timed_play(timers, npcs=300, boids=200))
    for scene in ({"npcs": 150, "boids": 100}, {"npcs": 20, "boids": 195}):
        for name, true in timers.items():
            spend = account(model, scene, timers=name, allowance=9).spend
            assert spend.ms == pytest.approx(true(scene), rel=0.01)
            assert spend.low < true(scene) < spend.high
        flock, steer = timers["flock_ms"](scene), timers["steer_ms"](scene)
        both = account(model, scene, kinds="boids", timers="flock_ms", allowance=9)
        assert both.spend.ms == pytest.approx(flock + steer - 0.2, rel=0.01)
        both = account(model, scene, overhead=True, timers="flock_ms", allowance=9)
        assert both.spend.ms == pytest.approx(flock + 1.4, rel=0.02)


def test_a_joint_cost_counts_in_the_timer_that_holds_it_and_in_no_other():
    model, scene = traffic(), {"npcs": 100, "cars": 90, "lights": 10}
    for timer, true_ms in (("ai_ms", 1.3), ("physics_ms", 2.0)):
        found = account(model, scene, timers=timer)
        assert (found.spend.ms, found.verdict) == (pytest.approx(true_ms, rel=0.02), "fits")
    assert account(model, scene | {"wheels": 100}, timers="physics_ms").verdict == "unsure"


def test_an_owner_pays_for_the_rare_spikes_of_its_timer():
    data = timed_play({"ai_ms": lambda n: 0.01 * n["npcs"]}, npcs=300)
    gc_ms = 0.001 + 6.0 * (data.index % 120 == 119)
    model = framecost.fit(data.assign(gc_ms=gc_ms, frame_ms=data["frame_ms"] + gc_ms))

    def judge(npcs, allowance):
        owners = {"GC": {"timers": "gc_ms", "allowance": allowance}}
        return budget(model, {"npcs": npcs}, fps=30, owners=owners)

    result = judge(150, 0.02)
    assert result.owners[0].spend.ms == pytest.approx(0.051, rel=0.05)
    assert "timer-spikes" in {finding.code for finding in result.findings}
    assert [each.verdict for each in (result, judge(150, 0.2), judge(900, 0.2))] == [
        "unsure",
        "fits",
        "unsure",
    ]
    assert model.parts["ai_ms"].spikes_ms == 0


@pytest.mark.parametrize(
    ("thread", "verdict", "reason"),
    [("gpu", "fits", "none of its timers is on that thread"), ("frame", "unsure", "game_ms")],
)
def test_an_allowance_that_cannot_be_meant_says_why(thread, verdict, reason):
    owners = {"AI": {"timers": "ai_ms", "allowance": {thread: 1}}}
    result = budget(traffic(), {"npcs": 100}, fps=30, owners=owners)
    (finding,) = (each for each in result.findings if each.names == ("AI",))
    assert result.verdict == verdict and reason in finding.message


def test_an_owner_of_a_sum_owns_its_parts():
    model, scene = lod_model(), {"npcs": 150, "props": 500}
    (total,) = budget(model, scene, fps=30).sums
    found = account(model, scene, kinds=total, allowance=9)
    assert found.kinds == [name for name, share in model.shares.items() if share.of == total]


def test_a_timer_is_judged_in_a_capture_with_no_counts():
    model = framecost.fit(timed_play({"ai_ms": lambda n: 2 + 0 * n["npcs"]}, npcs=0))
    result = budget(model, fps=30, owners={"AI": {"timers": "ai_ms", "allowance": 1}})
    assert (result.verdict, result.cuts.counts) == ("over", None)


def test_owning_a_kind_too_does_not_lower_the_spend_of_a_worker_s_timer():
    data = play()[["npcs", "props", "torches", "game_ms"]].rename(columns={"game_ms": "frame_ms"})
    data["paths_ms"] = 0.06 * data["npcs"] * np.random.default_rng(2).normal(1, 0.05, len(data))
    model, owner = framecost.fit(data), {"timers": "paths_ms", "allowance": 30}
    for kinds in ({}, {"kinds": "npcs"}):
        (found,) = budget(model, SCENE, fps=30, owners={"A": owner | kinds}).owners
        assert found.spend.ms == pytest.approx(0.06 * SCENE["npcs"], rel=0.03)
