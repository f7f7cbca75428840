from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace as changed

import framecost
from benchmarks.accuracy import RECORDINGS, SETS
from benchmarks.gate import played_in_waves
from benchmarks.simulate import Game, simulate
from benchmarks.simulate_unreal import simulate_unreal, write_unreal
from framecost import compare
from framecost.gate.hitches import test_hitch_rate as judge_hitch_rate
from tests.nights import ACTORS_UP, COSTS, GAME, PLAY, capture, codes, model


@pytest.mark.parametrize("seed", range(1, 6))
def test_runs_of_one_build_pass(seed):
    assert compare(model(0), model(seed)).verdict == "pass"


def test_more_entities_pass_and_are_named_as_the_cause():
    result = compare(model(0), model(1, more=1.5))
    split = result.channels["ms"].split
    assert result.verdict == "pass"
    assert split.more_entities_ms == pytest.approx(split.new_ms - split.base_ms, rel=0.15)
    parts = split.more_entities_ms + split.dearer_entities_ms + split.overhead_ms
    assert split.base_ms + parts == pytest.approx(split.new_ms)


@pytest.mark.parametrize("kind", COSTS)
def test_a_dearer_kind_is_named_alone_even_when_the_frame_got_shorter(kind):
    result = compare(model(0), model(2, dearer=((kind, 1.3),), more=0.7))
    thread = result.channels["ms"]
    cost = next(cost for cost in thread.costs if cost.name == kind)
    assert (result.verdict, result.regressed) == ("regressed", [kind])
    assert thread.split.new_ms < thread.split.base_ms
    assert cost.change.low < 0.3 * COSTS[kind] * result.reference[kind] < cost.change.high


def test_a_cheaper_kind_neither_fails_the_others_nor_hides_one():
    assert compare(model(0), model(1, dearer=(("bodies", 0.5),))).verdict == "pass"
    traded = model(1, dearer=(("bodies", 0.6), ("actors", 1.4)))
    assert compare(model(0), traded).regressed == ["actors"]


def test_a_clear_rise_too_small_to_matter_does_not_fail():
    result = compare(model(0), model(2, dearer=ACTORS_UP), min_percent=12, detect_percent=20)
    assert result.verdict == "pass"


def test_overhead_fails_only_if_the_frame_rose_with_it():
    assert compare(model(0), model(1, overhead=2.0)).regressed == ["overhead"]
    traded = model(1, overhead=1.2, dearer=(("models", 0.5),))
    assert compare(model(0), traded).verdict == "pass"


def test_everything_a_few_percent_slower_is_called_a_slower_machine():
    result = compare(model(0), model(0, scale=1.07))
    assert (result.verdict, result.regressed) == ("unsure", [])
    assert "machine" in codes(result)
    assert f"{result.runs_needed} runs a side" in result.reasons[0]


@pytest.mark.parametrize("scale", [1.3, 80])
def test_everything_far_slower_fails(scale):
    assert set(compare(model(0), model(1, scale=scale)).regressed) >= set(COSTS)


@pytest.mark.parametrize("pooled", [False, True])
def test_several_runs_a_side_settle_what_one_cannot(pooled):
    run = capture if pooled else model
    base, new = [run(s) for s in range(6)], [run(s, scale=1.07) for s in range(6, 12)]
    one, several = compare(base[0], new[0]), compare(base, new)
    assert (one.verdict, several.verdict) == ("unsure", "regressed")
    assert several.channels["ms"].noise_percent < one.channels["ms"].noise_percent / 2


@pytest.mark.parametrize("pooled", [False, True])
def test_runs_that_differ_widely_widen_the_allowance(pooled):
    run = capture if pooled else model
    base = [run(s, scale=scale) for s, scale in enumerate((0.85, 1, 1.15))]
    new = [run(3 + s, scale=scale) for s, scale in enumerate((0.97, 1.12, 1.25))]
    assert compare(base, new).verdict == "unsure"


def test_a_stricter_pass_needs_more_evidence():
    assert compare(model(0), model(1), detect_percent=2).verdict == "unsure"


@pytest.mark.parametrize("rows", [3, 12, 40])
def test_a_few_frames_never_pass(rows):
    assert compare(model(0), capture(1).head(rows)).verdict == "unsure"


def test_dearer_spawning_fails_without_blaming_the_steady_costs():
    result = compare(model(0), model(1, spawn=24))
    assert (result.verdict, result.regressed) == ("regressed", [])
    assert any(name.startswith("spawn cost") for name in result.worsened)


def test_a_kind_that_vanishes_or_appears_does_not_pass():
    without = Game({"actors": 0.0125, "bodies": 0.006}, {"actors": 200, "bodies": 400}, 1.5)
    fewer = simulate(without, PLAY, 1)
    for base, new, code in (
        (model(0), fewer, "vanished"),
        (model(0), fewer.assign(models=0), "vanished"),
        (fewer, model(0), "appeared"),
    ):
        result = compare(base, new)
        assert (result.verdict, code in codes(result)) == ("unsure", True)
        assert "models" in result.reasons[0]


def test_kinds_match_in_any_letter_case():
    renamed = capture(2, dearer=ACTORS_UP).rename(columns={"actors": "Actors"})
    assert compare(model(0), renamed).regressed == ["actors"]


@pytest.mark.parametrize("key", ["platform", "config", "test", "cpu"])
@pytest.mark.parametrize("scale", [1.0, 1.5])
def test_another_setup_gives_no_verdict(key, scale):
    base, new = model(0, ((key, "A"),)), model(1, ((key, "B"),), scale=scale)
    result = compare(base, new)
    assert (result.verdict, result.regressed) == ("unsure", [])
    assert f"{key} (A and B)" in result.reasons[0]
    assert compare(base, new, label={key: "either"}).verdict != "unsure"


def test_kinds_that_move_as_one_are_judged_together():
    def run(seed, factor):
        counts = capture(seed)[list(COSTS)]
        counts["bodies"] = 2 * counts["actors"]
        game = replace(GAME, costs=COSTS | {"actors": COSTS["actors"] * factor})
        return simulate(game, PLAY, seed, counts)

    assert compare(run(0, 1), run(1, 1)).verdict == "pass"
    assert compare(run(0, 1), run(1, 1.6)).regressed == ["actors", "bodies"]


def test_a_curved_cost_at_higher_counts_is_no_regression():
    def run(seed, more, factor=1.0):
        typical = GAME.typical | {"actors": 200 * more}
        costs = COSTS | {"actors": COSTS["actors"] * factor}
        return simulate(Game(costs, typical, 1.5, {"actors": lambda n: n**2 / 200}), PLAY, seed)

    assert compare(run(0, 1), run(1, 1.4)).verdict == "pass"
    assert compare(run(0, 1), run(1, 1.4, 1.3)).regressed == ["actors"]


def test_a_cap_that_hides_the_work_is_never_a_pass():
    capped = {"cap_ms": 1000 / 30}
    assert compare(model(0, **capped), model(1, scale=1.3, **capped)).verdict == "unsure"
    assert compare(model(0, **capped), model(1, scale=6)).verdict == "regressed"


def test_a_budget_fails_only_the_run_that_newly_breaks_it():
    light, heavy = model(0), model(1, more=1.6)
    broken = compare(light, heavy, ms=12)
    assert (broken.verdict, broken.regressed, broken.worsened) == ("regressed", [], ["budget"])
    assert compare(light, heavy, ms=14).worsened == ["budget"]
    assert compare(light, heavy, ms=25).verdict == "pass"
    already = compare(light, heavy, ms=6)
    assert (already.verdict, "over-budget" in codes(already)) == ("pass", True)


def test_scenes_and_owners_are_budgets_too():
    scenes = {"siege": {"actors": 350, "bodies": 400, "models": 2500}}
    owners = {"AI": {"kinds": "actors", "allowance": 5}}
    slower = model(2, dearer=(("actors", 1.5),))
    result = compare(model(0), slower, ms=13.5, scenes=scenes, owners=owners)
    assert {"budget of siege", "allowance of AI in siege"} <= set(result.worsened)


def test_summary_tables_compare(samples):
    table = pd.read_csv(samples / "models_actors.csv")
    assert compare(table, table).verdict == "pass"
    time = framecost.fit(table).time
    assert compare(table, table.assign(**{time: table[time] * 1.5})).verdict == "regressed"


def test_each_thread_is_judged_apart(tmp_path):
    def run(seed, extra_ms):
        table = simulate_unreal(seed, frames=8000, columns=30)
        table["RenderThreadTime"] += extra_ms * table["Ticks/Enemy"]
        return framecost.fit(write_unreal(tmp_path / f"{seed}-{extra_ms}.csv", table))

    base = run(0, 0)
    assert compare(base, run(1, 0)).verdict == "pass"
    result = compare(base, run(1, 0.008))
    risen = [(n, c.name) for n, t in result.channels.items() for c in t.costs if c.status == "rose"]
    assert [(name, "Enemy" in kind) for name, kind in risen] == [("RenderThreadTime", True)]


def test_real_runs_of_one_build_are_not_regressed_and_slower_actors_are(shared):
    names = ("play_1", "play_2", "play_again", "play_slower")
    *same, slower = (framecost.fit(shared / "godot" / f"{name}.csv") for name in names)
    verdicts = [compare(a, b).verdict for a in same for b in same if a is not b]
    assert "regressed" not in verdicts
    result = compare(same[-1], slower)
    assert (result.regressed, result.worsened) == (["actors"], [])


def test_the_result_is_a_table():
    table = compare(model(0), model(2, dearer=ACTORS_UP)).to_frame()
    assert table.loc[("ms", "actors"), "status"] == "rose"
    assert np.allclose(table["new_ms"] - table["base_ms"], table["change_ms"])


def test_at_most_one_in_twenty_pairs_recorded_on_a_busy_machine_is_regressed():
    verdicts = []
    for folder in (RECORDINGS / name for name in SETS):
        plays = [framecost.fit(path) for path in folder.glob("play_[0-9a]*")]
        verdicts += [compare(*pair).verdict for pair in permutations(plays, 2)]
    assert verdicts.count("regressed") <= len(verdicts) / 20
    assert verdicts.count("pass") > len(verdicts) / 3


def waves(seed, most, extra, frames=4000):
    """Waves of enemies that cost 20 µs each, beside props. `extra` adds to the frame times."""
    rng = np.random.default_rng(seed)
    enemies, props = (rng.integers(n // 8, n, frames // 100).repeat(100) for n in (most, 400))
    work = 1.5 + 0.02 * enemies + 0.02 * props + extra(enemies)
    ms = work * rng.normal(1, 0.025, frames)
    return pd.DataFrame({"enemies": enemies, "props": props, "ms": ms})


def test_collections_that_come_with_more_entities_are_no_regression():
    def collect(size):
        return lambda n: 20 * np.diff(n.cumsum() // size, prepend=0)

    base = framecost.fit(waves(0, 300, collect(45_000), 12_000))
    more = waves(1, 300, lambda n: collect(45_000)(4 * n), 12_000)
    assert "hitch rate" in compare(base, more).worsened
    fourfold = more.assign(enemies=4 * more["enemies"], props=4 * more["props"])
    fourfold["ms"] += 0.06 * (more["enemies"] + more["props"])
    assert compare(base, fourfold).worsened == []


def test_a_line_that_may_be_slightly_curved_is_less_sure_at_other_counts():
    base = framecost.fit(waves(0, 300, lambda n: 1e-5 * n**2), shape={"props": "linear"})
    results, middle = base.frame.results, base.typical["enemies"]
    assert base.frame.costs["enemies"].law == "linear"
    near, far = (results.slope_doubts({"enemies": (n - 50, n + 50)}) for n in (middle, 400))
    assert far["enemies"] == pytest.approx(2e-5 * (400 - middle), rel=0.5)
    assert near["enemies"] < far["enemies"] / 4


def test_spawn_frames_that_the_new_run_takes_for_hitches_are_no_more_hitches():
    base = framecost.fit(waves(0, 300, lambda n: 0.3 * np.diff(n, prepend=n[0]).clip(0)))
    slow = sum(cause.count for cause in base.hitches)
    assert slow > base.frames.hitches + 8
    statuses = [
        next(
            judge_hitch_rate([base], [changed(base, frames=changed(base.frames, hitches=n))], 0.004)
        ).status
        for n in (slow, 5 * slow)
    ]
    assert statuses == ["same", "rose"]


@pytest.mark.parametrize(
    ("sort", "bend", "seed"), [("busy machine", 1, 11), ("calm machine", 0.3, 16)]
)
def test_a_slight_curve_in_waves_of_more_entities_is_no_regression(sort, bend, seed):
    base = framecost.fit(played_in_waves(sort, bend, seed, 0))
    more = framecost.fit(played_in_waves(sort, bend, seed, 1, 1.7))
    assert "settling" not in codes(base) | codes(more)
    assert compare(base, more).verdict != "regressed"
