"""A cost that jumps at a count, and changes of map that only look so. All simulated."""

import numpy as np
import pandas as pd
import pytest

import framecost
from benchmarks.growth import experiment, score_law

FRAMES = 8000
ROWS = np.arange(FRAMES)


def play(seed, extra_ms):
    rng = np.random.default_rng(seed)
    turns = np.linspace(0, FRAMES, 33)
    enemies, props = (
        np.interp(ROWS // 10 * 10, turns, rng.permutation(np.linspace(10, top, 33))).round()
        for top in (200, 900)
    )
    ms = (4 + 0.04 * enemies + 0.003 * props + extra_ms(enemies)) * rng.normal(1, 0.03, FRAMES)
    return pd.DataFrame({"frame": ROWS, "ms": ms, "enemies": enemies, "props": props})


def cliff(enemies):
    return 7.0 * (enemies > 160)


@pytest.mark.parametrize("seed", range(3))
def test_a_step_is_billed_to_its_kind_from_the_right_count(seed):
    model = framecost.fit(play(seed, cliff))
    cost = model.frame.costs["enemies"]
    assert (cost.law, model.frame.stretches) == ("step", [])
    assert [cost.ms, cost.parameters["step"]] == pytest.approx([0.04, 7], rel=0.05)
    assert model.predict(enemies=190, props=500).ms == pytest.approx(20.1, rel=0.02)
    most = framecost.budget(model, {"enemies": 100, "props": 500}, fps=60).max_counts["enemies"]
    assert 155 <= most.count <= 160


def test_a_step_can_be_asked_for():
    model = framecost.fit(play(0, cliff), shape={"enemies": "step"})
    assert model.frame.costs["enemies"].parameters["past"] == pytest.approx(160, abs=4)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "extra_ms",
    [
        lambda _: 5.0 * (ROWS // 1000 % 2),
        lambda enemies: 0.2 * (enemies - 160).clip(0),
        lambda enemies: 4e-4 * enemies**2,
    ],
    ids=["maps", "knee", "square"],
)
def test_other_shapes_are_no_step(extra_ms, seed):
    assert "step" not in {c.law for c in framecost.fit(play(seed, extra_ms)).frame.costs.values()}


@pytest.mark.parametrize("curve", [lambda n: -6 * np.expm1(-n / 40), lambda n: 1e-6 * n**3])
def test_a_steep_curve_of_counts_that_leap_is_no_step(curve):
    rng = np.random.default_rng(0)
    enemies = rng.integers(0, 300, 100).repeat(40)
    ms = (1 + curve(enemies)) * rng.normal(1, 0.03, len(enemies))
    model = framecost.fit(pd.DataFrame({"enemies": enemies, "ms": ms}))
    assert model.frame.costs["enemies"].law != "step"


def test_a_step_down_is_found():
    model = framecost.fit(play(0, lambda enemies: -2.5 * (enemies > 100)))
    assert model.predict(enemies=95, props=500).ms == pytest.approx(9.3, rel=0.02)
    assert model.predict(enemies=110, props=500).ms == pytest.approx(7.4, rel=0.02)


def test_what_the_first_of_a_kind_wakes_is_a_step_and_a_menu_is_none():
    table = play(0, lambda enemies: 2.0 * (enemies > 60) - 0.04 * enemies.clip(max=60))
    model = framecost.fit(table.assign(enemies=(table.enemies - 60).clip(lower=0)))
    found = [model.predict(enemies=n, props=500).ms for n in (0, 5)]
    assert found == pytest.approx([5.5, 7.7], rel=0.02)
    table = play(0, np.zeros_like)
    table.loc[ROWS % 1600 < 200, ["enemies", "props", "ms"]] *= [0, 0, 0]
    table["ms"] += (table.ms == 0) * np.random.default_rng(0).normal(1.5, 0.05, FRAMES)
    assert "step" not in {cost.law for cost in framecost.fit(table).frame.costs.values()}


def test_no_blow_up_is_taken_for_a_step():
    scores = [score_law(experiment, "blowup", seed) for seed in range(1000, 1030)]
    assert all(each["right law"] for each in scores)


def test_a_new_step_fails_the_gate_and_an_old_one_passes():
    plain, stepped, again = (
        framecost.fit(play(seed, extra_ms))
        for seed, extra_ms in enumerate([np.zeros_like, cliff, cliff])
    )
    assert framecost.compare(plain, stepped).verdict == "regressed"
    assert framecost.compare(stepped, again).verdict == "pass"


def test_a_build_that_is_slower_only_below_a_count_fails():
    result = framecost.compare(play(0, np.zeros_like), play(1, lambda n: 3.0 * (n < 45)))
    assert result.verdict == "regressed"
    assert result.worsened[0].startswith("frame with 4")


def test_a_step_that_the_base_never_reached_is_unsure():
    table = play(0, cliff)
    light = table.assign(enemies=table.enemies // 4 * 3, ms=table.ms - cliff(table.enemies))
    light["ms"] -= 0.04 * (table.enemies - light.enemies)
    assert framecost.compare(light, play(1, cliff)).verdict == "unsure"
