"""What each kind holds, and growth that no count explains."""

import numpy as np
import pandas as pd
import pytest

import framecost
from benchmarks.accuracy import SETS, recorded_models
from benchmarks.memory import score_heap, simulate_heap
from tests.heaps import MB, play, visible_model


def plain():
    return play().drop(columns="npcs_visible").assign(ms=lambda d: 2 + 0.005 * d["npcs"] + noise())


def noise():
    return np.random.default_rng(5).normal(0, 0.02, 4000)


def heap(sort):
    data = plain()
    mb = simulate_heap(sort, data[list(MB)], np.array(list(MB.values())), np.random.default_rng(3))
    return data.assign(heap_mb=mb)


def leaks(model):
    return [finding for finding in model.findings if finding.code == "leak"]


def live(data):
    return 100 + sum(mb * data[kind] for kind, mb in MB.items())


def judge(model, scene, limit_mb):
    return framecost.budget(model, scene, fps=5, memory=f"{limit_mb:.1f} MB")


def test_costs_are_in_the_unit_of_their_column():
    memory = visible_model().memory["heap_mb"]
    assert (memory.unit, memory.pooled, memory.growth_per_minute) == ("MB", [], None)
    assert memory.base.low < 100 < memory.base.high
    assert {k: memory.costs[k].value for k in MB} == pytest.approx(MB, rel=0.01)
    assert abs(memory.costs["npcs_visible"].value) < 0.005


@pytest.mark.parametrize(
    "sort", ["garbage", "pools", "chunks of 4 MB", "loading steps", "read every 60 frames"]
)
def test_the_cost_is_found_in_an_untidy_heap(sort):
    model = framecost.fit(heap(sort))
    cost = model.memory["heap_mb"].costs["npcs"]
    assert cost.low < MB["npcs"] < cost.high
    assert cost.value == pytest.approx(MB["npcs"], rel=0.1)
    assert ("npcs" in model.memory["heap_mb"].pooled) == (sort == "pools")
    assert leaks(model) == []


def test_the_peak_of_a_scene_holds_the_garbage():
    data = heap("garbage")
    at = data["heap_mb"].idxmax()
    held = framecost.fit(data).predict(data.loc[at, list(MB)].to_dict()).memory["heap_mb"]
    assert held.peak.high > data["heap_mb"][at] > held.value + 2


def test_a_pool_that_doubles_tells_no_cost():
    data = heap("pools that double")
    assert data["heap_mb"].diff().max() > 10
    assert framecost.fit(data).memory["heap_mb"].costs["npcs"].value is None


def test_memory_that_never_changes_tells_no_cost():
    memory = framecost.fit(plain().assign(heap_mb=512.0)).memory["heap_mb"]
    assert [cost.value for cost in memory.costs.values()] == [None, None]
    assert memory.peak == 512
    assert memory.predict_peak({"npcs": 5000, "props": 500}).high > 1024


def test_kinds_that_moved_as_one_have_no_cost_of_their_own():
    data = plain().assign(guns=lambda d: 2 * d["npcs"])
    costs = framecost.fit(data).memory["heap_mb"].costs
    assert (costs["npcs"].value, costs["guns"].value) == (None, None)
    assert costs["props"].value == pytest.approx(MB["props"], rel=0.02)


def test_a_table_gives_memory_too():
    table = pd.DataFrame({"npcs": [10, 20, 40, 80], "ms": [1.1, 1.2, 1.41, 1.8]})
    model = framecost.fit(table.assign(rss_kb=[1961, 2919, 4841, 8680]))
    assert model.memory["rss_kb"].costs["npcs"].value == pytest.approx(96, rel=0.01)


def test_rows_and_captures_without_a_reading_are_passed_over():
    data = plain()
    sparse = data.assign(heap_mb=data["heap_mb"].where(data.index % 30 == 0))
    model = framecost.fit([play(seed=2).drop(columns=["heap_mb", "npcs_visible"]), sparse])
    assert model.memory["heap_mb"].costs["npcs"].value == pytest.approx(MB["npcs"], rel=0.01)


def test_a_leak_under_garbage_is_reported_with_its_rate():
    data = heap("garbage")
    minutes = data["ms"].cumsum() / 60_000
    model = framecost.fit(data.assign(heap_mb=data["heap_mb"] + 300 * minutes))
    memory = model.memory["heap_mb"]
    assert [finding.names for finding in leaks(model)] == [("heap_mb",)]
    assert memory.growth_per_minute == pytest.approx(300, rel=0.1)
    assert memory.costs["npcs"].value == pytest.approx(MB["npcs"], rel=0.1)


def test_garbage_that_a_kind_makes_is_in_the_peak_and_not_in_its_cost():
    data = plain()
    garbage = (0.002 * data["props"]).groupby(data.index // 150).cumsum()
    model = framecost.fit(data.assign(heap_mb=live(data) + garbage))
    cost = model.memory["heap_mb"].costs["props"]
    assert 0.9 * MB["props"] < cost.low < MB["props"] < cost.high < 1.1 * MB["props"]
    scene = {"npcs": 100, "props": 2000}
    peak = model.predict(scene).memory["heap_mb"].peak
    true_mb = live(scene) + 150 * 0.002 * 2000
    assert 0.9 * true_mb < peak.low < true_mb < peak.high < 1.25 * true_mb


def test_the_peak_of_a_heap_that_doubles_between_collections_is_twice_what_it_holds():
    data = plain()
    held, mb = live(data).to_numpy(), []
    garbage, limit = 0.0, 2 * held[0]
    for now in held:
        garbage, limit = (0.0, 2 * now) if now + garbage > limit else (garbage + 2, limit)
        mb.append(now + garbage)
    scene = {"npcs": 1000, "props": 500}
    peak = framecost.fit(data.assign(heap_mb=mb)).predict(scene).memory["heap_mb"].peak
    assert peak.value == pytest.approx(2 * live(scene), rel=0.1)


def test_what_each_spawn_leaves_behind_is_a_leak_and_no_cost():
    data = plain()
    left = 0.02 * data["props"].diff().clip(lower=0).fillna(0).cumsum()
    model = framecost.fit(data.assign(heap_mb=live(data) + left + noise()))
    memory, [leak] = model.memory["heap_mb"], leaks(model)
    assert memory.costs["props"].value == pytest.approx(MB["props"], rel=0.02)
    assert memory.growth_per_minute == pytest.approx(left.max() / data["ms"].sum() * 6e4, rel=0.05)
    assert "KB for props" in leak.message


@pytest.mark.parametrize("frames", [300, 700, 1000])
def test_a_cache_that_fills_in_exact_readings_is_no_leak(frames):
    data = plain()
    cache = -120 * np.expm1(-data.index / frames)
    assert leaks(framecost.fit(data.assign(heap_mb=live(data) + cache))) == []


def test_a_kind_that_goes_only_in_bursts_keeps_its_cost():
    data = plain().assign(props=lambda d: 300 + d.index % 250 * 2)
    model = framecost.fit(data.assign(heap_mb=live(data) + noise()))
    assert model.memory["heap_mb"].costs["props"].value == pytest.approx(MB["props"], rel=0.05)
    assert leaks(model) == []


def test_memory_that_grows_with_the_square_does_not_fit_as_a_line_would():
    data = plain()
    model = framecost.fit(data.assign(heap_mb=live(data) + 0.002 * data["npcs"] ** 2 + noise()))
    scene = {"npcs": 2 * int(data["npcs"].max()), "props": 500}
    true_mb = live(scene) + 0.002 * scene["npcs"] ** 2
    [use] = judge(model, scene, 0.95 * true_mb).memory
    assert (use.peak.value, use.verdict) == (pytest.approx(true_mb, rel=0.01), "unsure")
    slope = MB["npcs"] + 0.004 * data["npcs"].mean()
    assert model.memory["heap_mb"].costs["npcs"].value == pytest.approx(slope, rel=0.02)


def test_memory_that_falls_with_a_count_passes_no_scene(command, tmp_path):
    data = plain().assign(heap_mb=lambda d: 3000 - 4 * d["npcs"] + noise())
    model = framecost.fit(data)
    result = judge(model, {"npcs": 5000, "props": 500}, 1000)
    assert [(use.peak.value, use.verdict) for use in result.memory] == [(None, "unsure")]
    [misfit] = (f for f in result.findings if f.code == "memory-misfit")
    assert "falls with more npcs" in misfit.message
    assert judge(model, {}, 1000).verdict == "over"
    data.to_csv(tmp_path / "play.csv", index=False)
    assert "does not follow" in command("fit", tmp_path / "play.csv", "-o", tmp_path / "o").stdout


def test_a_fit_in_which_an_empty_scene_holds_less_than_nothing_is_refused():
    data = plain().assign(heap_mb=live, npcs=lambda d: d["npcs"] + 1000)
    assert judge(framecost.fit(data), {"npcs": 0, "props": 500}, 50).memory[0].verdict == "unsure"


def test_a_fit_that_misses_its_readings_is_refused():
    """Memory follows each change of 40 counts for a moment, and then is back where it was."""
    rng = np.random.default_rng(1)
    counts = pd.DataFrame(500 + rng.integers(-5, 6, (400, 40)).cumsum(axis=0)).add_prefix("mobs_")
    total = counts.sum(axis=1)
    mb = 50_000 + total - total.ewm(span=30).mean()
    model = framecost.fit(counts.assign(ms=0.001 * total + noise()[:400], heap_mb=mb))
    [misfit] = (f for f in model.findings if f.code == "memory-misfit")
    assert "misses the readings" in misfit.message


def test_a_part_may_hold_less_than_the_rest_of_its_total():
    data = play().assign(heap_mb=lambda d: d["heap_mb"] - 0.4 * d["npcs_visible"])
    costs = framecost.fit(data).memory["heap_mb"].costs
    assert costs["npcs_visible"].value == pytest.approx(-0.4, rel=0.02)


def test_a_slight_saving_buys_no_room_in_a_huge_scene():
    data = plain().assign(heap_mb=lambda d: 100 + 0.5 * d["npcs"] - 0.001 * d["props"] + noise())
    [use] = judge(framecost.fit(data), {"npcs": 100, "props": 100_000}, 120).memory
    assert use.verdict == "unsure"


def test_a_pool_that_was_never_outgrown_passes_no_larger_scene():
    data = plain()
    data.loc[:50, "npcs"] = most = int(data["npcs"].max())
    model = framecost.fit(data.assign(heap_mb=live(data.assign(npcs=most)) + noise()))
    limit = 1.2 * live({"npcs": most, "props": 500})
    uses = [judge(model, {"npcs": n, "props": 500}, limit).memory[0] for n in (most, 3 * most)]
    assert [use.verdict for use in uses] == ["fits", "unsure"]


def test_a_frame_that_grows_with_time_is_reported_and_a_step_is_not():
    data = plain()
    [leak] = leaks(framecost.fit(data.assign(ms=data["ms"] + np.linspace(0, 0.5, 4000))))
    assert (leak.channel, "a minute" in leak.message) == ("ms", True)
    assert leaks(framecost.fit(data.assign(ms=data["ms"] + 0.5 * (data.index > 2500)))) == []


def test_no_recorded_play_is_said_to_leak():
    assert [leak for name in SETS for model in recorded_models(name) for leak in leaks(model)] == []


def assert_true_sizes(model):
    costs = model.memory["heap_mb"].costs
    assert {kind: costs[kind].value for kind in MB} == pytest.approx(MB, rel=0.06)


def test_a_map_s_own_memory_is_in_the_base_and_no_leak():
    data = plain()
    number = np.arange(len(data)) * 6 // len(data)
    data["npcs"] += 200 * number
    model = framecost.fit(
        data.assign(heap_mb=live(data) + 150 * number, map=[f"m{n}" for n in number])
    )
    assert_true_sizes(model)
    assert model.memory["heap_mb"].base.value == pytest.approx(100 + 750, rel=0.02)
    assert "750 MB more in map=m5" in next(
        f.message for f in model.findings if f.code == "memory-base"
    )
    assert not leaks(model)


def test_a_leak_still_shows_across_maps():
    data = plain()
    rows = np.arange(len(data))
    maps = np.array(["town", "city"])[rows // 1000 % 2]
    mb = live(data) + 300 * (maps == "city") + 0.02 * rows
    assert leaks(framecost.fit(data.assign(heap_mb=mb, map=maps)))


def test_what_all_of_a_kind_share_is_not_billed_to_each():
    data = plain()
    data["npcs"] = (data["npcs"] - data["npcs"].quantile(0.3)).clip(lower=0).round()
    model = framecost.fit(data.assign(heap_mb=live(data) + 80 * (data["npcs"] > 0)))
    assert_true_sizes(model)
    assert model.memory["heap_mb"].base.value == pytest.approx(180, rel=0.02)


@pytest.mark.parametrize(
    "held",
    [
        lambda n: n.rolling(200, 1).max(),
        lambda n: 0.2 * n + 0.8 * n.ewm(span=300, adjust=False).mean(),
    ],
    ids=["kept for a while", "streamed"],
)
def test_memory_that_trails_its_count_is_billed_in_full(held):
    data = plain()
    assert_true_sizes(
        framecost.fit(data.assign(heap_mb=live(data.assign(npcs=held(data["npcs"])))))
    )


def test_a_cache_that_has_filled_is_no_leak():
    data = plain()
    mb = live(data) + np.minimum(np.arange(len(data)), 3000) / 15
    assert not leaks(framecost.fit(data.assign(heap_mb=mb)))


def test_a_pool_that_never_had_to_grow_earns_no_pass_for_more():
    data = plain()
    top = data.loc[:50, "npcs"] = data["npcs"].max()
    model = framecost.fit(data.assign(heap_mb=live(data) + 0.8 * MB["npcs"] * (top - data["npcs"])))
    scene = model.typical | {"npcs": 3 * top}
    assert judge(model, scene, 0.9 * live(scene)).verdict != "fits"


def test_one_collection_is_enough_to_tell_the_dead_from_the_living():
    data = plain()
    dead = (-data["npcs"].diff()).clip(lower=0).fillna(0).groupby(data.index // 2500).cumsum()
    assert_true_sizes(framecost.fit(data.assign(heap_mb=live(data) + MB["npcs"] * dead)))


def test_one_allocator_may_hold_back_every_kind():
    assert max(score_heap("kept for a while", seed)["error"] for seed in (3, 4)) < 0.12
