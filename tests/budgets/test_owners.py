"""Owners, and what differs by platform."""

import numpy as np
import pytest

import framecost
from framecost import FramecostError, budget
from tests.budgets.test_budget import fitted, table
from tests.meetings import GPU, OUTSIDE_MS, TIMERS, level, platform, play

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
