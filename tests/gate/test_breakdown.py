"""Time that the steady costs leave out, and counts that are themselves the regression."""

from functools import cache

import numpy as np
import pytest
from msgspec.structs import replace

import framecost
from benchmarks.regressions import RISE, WAYS, make_run, make_timed_runs
from framecost import compare
from framecost.errors import listed
from framecost.model.effects import Estimate
from framecost.reports.gate.text import breakdown_table, headline
from tests.nights import capture, codes, model


def add(run, ms):
    return run.assign(ms=run["ms"] + ms)


def spells(seed):
    run = capture(seed)
    return add(run, 8.0 * (run["frame"] % 1000).between(600, 790))


def store(folder, runs):
    for build, run in enumerate(runs):
        framecost.fit(run, label={"build": build}).save(folder / f"{build}.json")
    return folder


@cache
def as_format_1(seed):
    """Without what format 1 did not hold."""
    old = model(seed)
    runs = replace(old.frame.results.runs, segments=[], spells=[])
    channel = replace(old.frame, breakdown=None, results=replace(old.frame.results, runs=runs))
    return replace(old, channels={"ms": channel})


@pytest.mark.parametrize("way", [way for way in WAYS if WAYS[way]])
def test_no_way_of_adding_15_percent_passes(way):
    runs = (make_run(way, "calm machine", 1, slower=new) for new in (False, True))
    assert compare(*runs).verdict != "pass"


def test_the_parts_add_up_to_the_change_in_the_mean_frame():
    run = capture(1)
    result = compare(model(0), add(run, 90.0 * (run["frame"] % 60 == 7)))
    before, after = result.base.mean_ms, result.new.mean_ms
    assert before == model(0).frame.observed.mean_ms
    assert sum(result.breakdown.values()) == pytest.approx(after - before)
    assert result.breakdown["periodic"] == pytest.approx(90 / 60, rel=0.1)
    assert headline(result).startswith(f"Regressed: {listed(result.worsened)} (frame ")
    assert ", periodic +14." in headline(result)
    assert "time in periodic work" in result.worsened
    assert "periodic" in [cells[0] for cells, _ in breakdown_table(result).rows]


def test_longer_hitches_fail_at_the_same_rate():
    def run(seed, ms):
        calm = capture(seed, hitch_rate=0, spawn=0)
        return add(calm, ms * (np.random.default_rng(seed).random(len(calm)) < 0.02))

    assert compare(run(0, 10), run(1, 10)).verdict == "pass"
    assert compare(run(0, 10), run(1, 10 + RISE * 9 / 0.02)).worsened == ["time in hitches"]


def test_freezes_that_look_like_loading_do_not_pass():
    run = capture(1)
    result = compare(model(0), add(run, 1500.0 * run["frame"].isin([700, 1300, 2500])))
    assert (result.verdict, "loading" in codes(result)) == ("unsure", True)


def test_a_slow_start_that_gets_slower_does_not_pass():
    base, new = capture(0), capture(1)
    extra_ms = 0.15 * new["ms"].sum() / 20
    result = compare(
        add(base, 100.0 * (base["frame"] < 20)), add(new, (100 + extra_ms) * (new["frame"] < 20))
    )
    assert (result.verdict, "loading" in codes(result)) == ("unsure", True)


def test_a_spawn_cost_that_rises_from_below_zero_to_zero_is_no_regression():
    def spawning(seed, ms):
        fitted = model(seed)
        cost = Estimate(ms, ms - 0.001, ms + 0.001)
        spawn = {kind: replace(each, create=cost) for kind, each in fitted.frame.spawn.items()}
        return replace(fitted, channels={"ms": replace(fitted.frame, spawn=spawn)})

    assert compare(spawning(0, -0.2), spawning(1, 0.0)).worsened == []
    assert compare(spawning(0, 0.0), spawning(1, 0.2)).worsened


def tour(seed, lengths, harbour_ms=3.0):
    """A run through maps, given as their names and lengths."""
    run = capture(seed)
    run["map"] = np.repeat(list(lengths), list(lengths.values()))
    return add(run, harbour_ms * (run["map"] == "Harbour"))


def test_a_slower_map_fails_under_its_name_even_when_it_is_the_longest():
    lengths = {"Forest": 1000, "Harbour": 2000}
    result = compare(tour(0, lengths), tour(1, lengths, harbour_ms=7))
    assert (result.regressed, result.worsened) == ([], ["segment map=Harbour"])
    (segment,) = (m for m in result.measures if m.status == "rose")
    assert segment.new - segment.base == pytest.approx(4, abs=0.4)


def test_more_time_on_a_heavy_map_in_another_order_is_no_regression():
    base = tour(0, {"Forest": 2300, "Harbour": 700})
    assert compare(base, tour(1, {"Harbour": 2300, "Forest": 700})).verdict == "pass"


def test_a_heavy_map_that_the_base_lacks_is_unsure():
    new = tour(1, {"Forest": 2000, "Harbour": 1000}, harbour_ms=6)
    assert compare(tour(0, {"Forest": 2000, "Cave": 1000}), new).verdict == "unsure"


def test_a_segment_fails_where_its_event_made_no_step_in_the_base():
    def run(seed, ms):
        run = capture(seed)
        run["event"] = np.where(run["frame"] == 2200, "boss", "")
        return add(run, ms * (run["frame"] >= 2200))

    assert compare(run(0, 0), run(1, 5)).worsened == ["segment boss"]


def test_slow_spells_are_unsure_until_they_recur():
    once = compare(model(0), spells(1))
    assert (once.verdict, "spells" in codes(once)) == ("unsure", True)
    assert compare(model(0), [spells(1), spells(2)]).worsened == ["time in slow spells"]
    assert compare(model(0), [spells(1), capture(2)]).verdict != "regressed"
    assert compare(spells(0), [spells(1), spells(2)]).verdict == "pass"


def test_slow_spells_fail_on_the_second_night(tmp_path):
    nights = store(tmp_path, [capture(0), capture(3), spells(1), spells(2)])
    assert compare(new=nights / "2.json", history=nights).verdict == "unsure"
    assert compare(new=nights / "3.json", history=nights).worsened == ["time in slow spells"]


def test_a_base_of_format_1_is_judged_on_its_own_parts_and_its_mean():
    run, old = capture(1), as_format_1(0)
    assert compare(old, model(1)).verdict == "pass"
    assert compare(old, spells(1)).verdict == "unsure"
    assert compare(old, [spells(1), spells(2)]).worsened == ["time in slow spells"]
    result = compare(old, add(run, 90.0 * (run["frame"] % 60 == 7)))
    assert (result.verdict, "periodic" in result.breakdown) == ("regressed", False)
    assert result.breakdown["hitches"] == pytest.approx(90 / 60, rel=0.1)
    assert sum(result.breakdown.values()) == pytest.approx(result.new.mean_ms - result.base.mean_ms)


@pytest.mark.parametrize("rows", [25, 120])
def test_a_run_of_a_few_frames_is_never_a_regression(rows):
    result = compare(model(0), capture(1, scale=2).head(rows))
    assert (result.verdict, "short" in codes(result)) == ("unsure", True)


def test_a_run_that_ended_early_cannot_pass_but_can_fail():
    result = compare(model(0), capture(1).head(1000))
    assert (result.verdict, "Did it end early?" in result.reasons[0]) == ("unsure", True)
    assert compare(model(0), capture(1, dearer=[("actors", 2)]).head(1000)).verdict == "regressed"


@pytest.mark.parametrize(("more", "factor", "low", "high"), [(1.3, 1, -5, 5), (0.6, 1.4, 5, 20)])
def test_the_headline_gives_the_change_at_the_same_load(more, factor, low, high):
    title = headline(compare(model(0), model(1, more=more, dearer=(("actors", factor),))))
    assert low < float(title.partition("(frame ")[2].partition("%")[0]) < high


def test_a_slower_machine_is_one_headline_and_one_reason():
    result = compare(model(0), model(1, scale=1.25))
    assert headline(result).startswith("Regressed: everything, as on a slower machine (frame +2")
    assert ["slower machine" in reason for reason in result.reasons] == [True]


def test_a_mean_count_far_above_all_that_the_base_saw_is_unsure():
    run = capture(1)
    more = add(run.assign(models=run["models"] + 6000), 6000 * 0.001)
    result = compare(model(0), more)
    assert result.verdict == "unsure"
    assert [f.names for f in result.findings if f.code == "more-entities"] == [("models",)]


def test_a_rare_kind_is_weighed_at_its_peak():
    def run(seed, ms):
        run = capture(seed)
        run["statue"] = (run["frame"] % 430).between(200, 224).astype(int)
        return add(run, ms * run["statue"])

    assert compare(run(0, 0.15), run(1, 0.15)).verdict == "pass"
    result = compare(run(0, 0.15), run(1, 1.5))
    assert (result.regressed, "at their peak" in result.reasons[0]) == (["statue"], True)


def test_a_share_fails_when_it_leaves_its_spread_over_the_nights(tmp_path):
    def run(seed, share):
        run, rng = capture(seed), np.random.default_rng(seed)
        own = share + np.repeat(rng.uniform(-0.15, 0.15, len(run) // 30), 30)
        run["actors_visible"] = (run["actors"] * own).round().astype(int)
        return add(run, 0.012 * run["actors_visible"])

    nights = store(tmp_path, [run(seed, 0.3 + 0.01 * seed) for seed in range(5)])
    assert compare(new=run(5, 0.35), history=nights).verdict == "pass"
    result = compare(new=run(5, 0.55), history=nights)
    assert (result.regressed, result.worsened) == ([], ["share of actors_visible in actors"])


@pytest.mark.parametrize("seed", range(3))
def test_on_a_busy_machine_a_dearer_kind_is_named_with_its_timer(seed):
    kind, timer, (base, _, slower) = make_timed_runs("busy machine", seed)
    result = compare(base, slower)
    assert (result.regressed, result.worsened) == ([kind], [])
    assert timer in result.reasons[0]


def test_a_rise_that_no_kind_causes_is_named_by_its_timer():
    _, _, (base, same, _) = make_timed_runs("calm machine", 0)
    result = compare(base, add(same, 2.0).assign(physics_ms=same["physics_ms"] + 2.0))
    assert (result.regressed, result.worsened) == (["overhead"], ["physics_ms"])
