import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings

import framecost
from benchmarks.growth import experiment
from benchmarks.periodic import add_work
from benchmarks.simulate import Play, make_game, simulate
from framecost import FramecostError, budget
from framecost.reports.budget_tables import cut_rows, explain_cuts, kind_rows, sum_up_rest
from framecost.reports.budget_words import bottleneck
from tests import meetings
from tests.budgets.test_budget import fitted, table
from tests.edited import with_finding
from tests.heaps import lod_model, visible_model
from tests.nights import relabelled

SCENE = {"actors": 100, "props": 100}


@pytest.fixture(scope="module")
def model():
    """2 ms of overhead, 10 of actors and 2 of props in `SCENE`."""
    return fitted(table(actors=0.1, props=0.02))


def cut(model, scene, **options):
    cuts = budget(model, scene, **options).cuts
    assert budget(model, cuts.counts, **options).verdict == "fits"
    return cuts.counts


@settings(max_examples=40, deadline=None, derandomize=True, phases=[Phase.generate])
@given(meetings.meetings())
def test_a_cut_list_given_back_fits_and_keeps_to_the_floors(meeting):
    models, config = meeting
    result = budget(models, config=config)
    for cell in [result, *result.sheet]:
        assert (cell.cuts is None) == (cell.verdict == "fits")
        if cell.cuts and cell.cuts.counts:
            again = budget(models, cell.cuts.counts, config)
            assert {c.verdict for c in again.sheet if c.platform in cell.cuts.platforms} == {"fits"}
            for kind, now in cell.counts.items():
                floor = config["floors"].get(kind, 0)
                floor = 0.4 * now if floor == "40%" else min(floor, now)
                assert floor - 1e-6 <= cell.cuts.counts[kind] <= now + 0.5
        elif cell.cuts:
            assert cell.cuts.note and "cannot vouch" not in cell.cuts.note


def test_each_kind_loses_an_even_share_and_no_more_than_is_needed(model):
    assert cut(model, SCENE, ms=8.05) == {"actors": 50, "props": pytest.approx(50, abs=1)}


@pytest.mark.parametrize("ms", [3.9, 3, 2.2])
def test_the_last_one_of_a_kind_stays_while_another_cut_would_do(model, ms):
    counts = cut(model, {"actors": 1, "props": 100}, ms=ms)
    assert (counts["actors"], 0 < counts["props"] < 100) == (1, True)


def test_a_kind_goes_altogether_if_nothing_else_fits_or_its_floor_is_zero(model):
    assert cut(model, SCENE, ms=2.06)["actors"] == 0
    options = {"floors": {"actors": 0}, "priorities": {"props": 1}}
    assert cut(model, SCENE, ms=4.05, **options) == {"actors": 0, "props": 100}


def test_with_no_target_the_captures_own_is_taken(model):
    result = budget(relabelled(model, targetframerate=50), SCENE)
    assert (result.budget_ms, result.target.assumed) == (20, "the capture's own target")


def test_the_rows_of_kinds_add_up_to_the_frame_on_several_threads():
    result = budget(meetings.platform("PC"), {"npcs": 200, "torches": 90}, ms=3)
    rows = kind_rows(result)
    assert any(row.own_time for row in rows)
    shown = sum(float(row.time.removesuffix(" ms")) for row in rows if row.time)
    assert shown + sum(sum_up_rest(result, []).values()) == pytest.approx(result.ms, abs=0.1)
    assert "is over too" in bottleneck(result)


def test_a_floor_leaves_the_rest_of_the_cut_to_the_others(model):
    counts = cut(model, SCENE, ms=8.05, floors={"prop*": "90%"})
    assert counts == {"actors": 42, "props": 90}


def test_lower_priorities_go_to_their_floors_first(model):
    options = {"priorities": {"actors": 1}, "floors": {"props": 20}}
    assert cut(model, SCENE, ms=13.05, **options) == {
        "actors": 100,
        "props": pytest.approx(50, abs=2),
    }
    assert cut(model, SCENE, ms=8.05, **options) == {"actors": 56, "props": 20}


def test_floors_that_do_not_fit_give_no_list_and_say_what_is_left(model):
    cuts = budget(model, SCENE, ms=8, floors={"actors": 80}).cuts
    assert cuts.counts is None
    assert "the frame still takes up to 10.0 ms of 8.00 ms" in cuts.note
    assert cuts.kinds["actors"].cheaper_alone == pytest.approx(0.6, abs=0.01)


def test_an_owner_over_its_allowance_cuts_only_its_own_kinds(model):
    counts = cut(model, SCENE, ms=50, owners={"Art": {"kinds": "props", "allowance": 1}})
    assert counts == {"actors": 100, "props": pytest.approx(49, abs=1)}


def test_only_the_kinds_of_a_thread_that_is_over_are_cut():
    counts = cut(meetings.platform("PC"), {"npcs": 60, "props": 400, "torches": 70}, ms=9)
    assert (counts["npcs"], counts["torches"] < 70) == (60, True)


def test_a_curved_kind_loses_the_same_share_of_its_time_not_of_its_count():
    data = table(actors=0, props=0.05)
    model = fitted(
        data.assign(ms=data["ms"] + 0.001 * data["actors"] ** 2), shape={"actors": "quadratic"}
    )
    assert cut(model, SCENE, ms=2.05 + 15 / 4) == pytest.approx({"actors": 50, "props": 25}, abs=1)


def test_kinds_that_moved_as_one_are_cut_in_their_mix():
    data = table(actors=0.1)
    model = fitted(data.assign(guns=2 * data["actors"] + 30), count=["actors", "guns"])
    counts = cut(model, {"actors": 100}, ms=7.05)
    assert counts == pytest.approx({"actors": 50, "guns": 130}, abs=1)


@pytest.mark.parametrize("make", [visible_model, lod_model])
def test_parts_are_cut_with_their_total_and_memory_is_met(make):
    scene = {"npcs": 150, "props": 500}
    before = budget(make(), scene, ms=6).counts
    after = cut(make(), scene, ms=6)
    parts = [kind for kind in after if kind.startswith("npcs_")]
    assert [after[k] for k in parts] == pytest.approx(
        [before[k] * after["npcs"] / 150 for k in parts], abs=1.5
    )
    assert cut(make(), scene, ms=50, memory="170 MB")["npcs"] < 120


def test_a_count_that_cannot_earn_a_pass_is_cut_to_the_measured_one():
    model = fitted(table(actors=0.1).assign(lights=12))
    assert cut(model, {"actors": 50, "lights": 20}, ms=50) == {"actors": 50, "lights": 12}


def test_periodic_work_and_curves_past_their_range_get_a_list_that_fits():
    periodic = add_work(simulate(make_game(6), Play(), 6), make_game(6), [(6, 0.8)], 6)
    for model in map(framecost.fit, (periodic, experiment("knee", 2001, False)[1])):
        scene = {kind: round(2 * n.max) for kind, n in model.counts.items()}
        cut(model, scene, ms=budget(model, model.typical, fps=60).high)


def test_many_single_things_are_not_all_cut_at_once():
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(rng.integers(0, 4, (400, 60))).add_prefix("mesh")
    model = fitted(counts.assign(ms=1 + 0.1 * counts.sum(axis=1) + rng.normal(0, 0.01, 400)))
    assert sum(cut(model, dict.fromkeys(counts, 1), ms=4.05).values()) == 30


def test_making_things_as_much_cheaper_as_is_said_makes_the_scene_fit(model):
    kinds = budget(model, SCENE, ms=8).cuts.kinds
    assert kinds["props"].cheaper_alone is None
    ways = (kinds["actors"].cheaper_alone, 0), (kinds["actors"].cheaper, kinds["props"].cheaper)
    for actors, props in ways:
        for extra, verdict in ((0.002, "fits"), (-0.03, "over")):
            mended = fitted(table(actors=0.1 * (1 - actors - extra), props=0.02 * (1 - props)))
            assert budget(mended, SCENE, ms=8).verdict == verdict


def test_a_timer_is_told_how_much_faster_it_alone_must_get():
    scene = {"npcs": 150, "props": 500, "torches": 20}
    result = budget(meetings.platform("PC"), scene, ms=9, percentile="mean")
    saving = result.cuts.timers["ai_ms"]
    assert saving.ms == pytest.approx(meetings.TIMERS["ai_ms"].work(scene), rel=0.02)
    assert saving.cheaper_alone * saving.ms == pytest.approx(result.high - 9, rel=0.1)


def test_a_failed_backtest_gives_no_cut_list_and_no_exchange_rate(model):
    result = budget(with_finding(model, "misfit", "ms"), SCENE, ms=8)
    assert (result.cuts.counts, result.cuts.kinds, result.exchange_rates) == (None, {}, [])


def test_the_commands_cut_list_fits_when_it_is_typed_back(command, samples, tmp_path):
    framecost.fit(samples / "godot_play.csv").save(tmp_path / "model.json")
    done = command("budget", tmp_path, "--fps", 150)
    counts = json.loads(command("budget", tmp_path, "--fps", 150, "--json").stdout)["cuts"][
        "counts"
    ]
    assert f"{counts['models']:,.0f}" in done.stdout.partition("cut to")[2]
    typed = [f"{kind}={count}" for kind, count in counts.items()]
    assert (done.returncode, command("budget", tmp_path, *typed, "--fps", 150).returncode) == (1, 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"floors": {"actor": 1}}, "floors: .*Did you mean 'actors'"),
        ({"floors": {"actors": "most"}}, "200 or 50%"),
        ({"priorities": {"actor": 1}}, "priorities: .*Did you mean 'actors'"),
        ({"priorities": {"actors": "nan"}}, "is a number"),
    ],
)
def test_a_slip_in_floors_or_priorities_is_refused(model, options, message):
    with pytest.raises(FramecostError, match=message):
        budget(model, ms=10, **options)


def test_a_play_of_pooled_assets_is_cut_from_a_scene_as_heavy_as_its_judged_frame():
    model, _ = meetings.level()
    result = budget(model, ms=budget(model, fps=60).ms * 0.95)
    assert budget(model, result.counts, fps=60).ms == pytest.approx(result.ms, rel=0.01)
    assert budget(model, result.cuts.counts, ms=result.budget_ms).verdict == "fits"


def test_timers_are_offered_only_if_together_they_can_save_enough():
    model, scene = meetings.platform("PC"), {"npcs": 150, "props": 500, "torches": 20}
    result = budget(model, scene, ms=7, percentile="mean")
    saved_ms = sum(each.ms * each.cheaper for each in result.cuts.timers.values())
    assert saved_ms == pytest.approx(result.high - 7, rel=0.03)
    # The GPU is too slow as well, and holds no timer.
    result = budget(model, scene | {"torches": 70}, ms=7, percentile="mean")
    assert result.cuts.counts and not any(each.cheaper for each in result.cuts.timers.values())
    assert "timer" not in explain_cuts(result)


@pytest.mark.parametrize("name", ["npcs", "npcs_lod0"])
def test_a_low_priority_on_a_total_or_a_part_cuts_that_family_first(name):
    counts = cut(lod_model(), {"npcs": 150, "props": 500}, ms=6, priorities={name: -1})
    assert counts["props"] == 500 and counts["npcs"] < 150


def test_joint_kinds_are_not_cut_for_another_threads_sake():
    counts = cut(meetings.traffic(), {"npcs": 20, "cars": 50, "lights": 80}, ms=5)
    assert (counts["cars"], counts["wheels"], counts["lights"] < 80) == (50, 200, True)


def test_joint_kinds_have_one_saving_and_one_row():
    result = budget(meetings.traffic(), {"npcs": 200, "cars": 90, "lights": 5}, ms=4)
    assert result.cuts.kinds.keys() == {"npcs", "lights", "cars + wheels"}
    assert [row[:2] for row in cut_rows(result)[0] if "cars" in row[0] or "wheels" in row[0]] == [
        ["cars + wheels", "90 + 360"]
    ]


@pytest.mark.parametrize("ms", np.arange(1.7, 2.5, 0.1))
def test_joint_kinds_keep_their_mix_when_few_are_left(ms):
    counts = cut(meetings.traffic(), {"npcs": 200, "cars": 90, "lights": 0}, ms=ms)
    assert counts["wheels"] == 4 * counts["cars"]


def test_a_count_that_is_cut_away_is_zero_without_a_sign(model):
    assert (
        str(cut(model, SCENE, ms=8.05, priorities={"props": -1}, floors={"props": 0})["props"])
        == "0.0"
    )


def test_a_joint_kind_at_zero_takes_its_partner_to_zero():
    result = budget(meetings.traffic(), {"cars": 0, "npcs": 50}, fps=60)
    assert (result.counts["wheels"], result.verdict) == (0, "fits")


def test_a_kind_counts_towards_an_owner_only_with_its_time_in_the_owned_timer():
    timers = {"flock_ms": lambda n: 2e-4 * n["boids"] ** 2, "steer_ms": lambda n: 0.01 * n["boids"]}
    model = framecost.fit(meetings.timed_play(timers, boids=200))
    owners = {"AI": {"timers": "steer_ms", "allowance": 1}}
    cuts = budget(model, {"boids": 200}, ms=30, owners=owners).cuts
    assert cuts.kinds["boids"].cheaper_alone == pytest.approx(0.5, abs=0.02)
