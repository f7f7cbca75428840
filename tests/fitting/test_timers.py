"""Captures with system timers: simulated ones with known costs, and recordings."""

import json

import numpy as np
import pandas as pd
import pytest

import framecost
from benchmarks.assets import fit_level
from benchmarks.simulate_level import make_level, walk_level
from benchmarks.timers import TIMERS, score_recorded, score_timers, simulate_timers


def systems_of(capture):
    return {system.timer: system for system in framecost.fit(capture).frame.systems}


def test_each_kinds_cost_is_found_in_its_timers():
    game, capture, costs = simulate_timers("calm", 1)
    systems = systems_of(capture)
    for timer, true in zip([*TIMERS, None], costs.T, strict=True):
        large = {k: ms for k, ms in zip(game.costs, true, strict=True) if ms > 0.2 * game.costs[k]}
        assert {kind: systems[timer].costs_ms[kind] for kind in large} == pytest.approx(
            large, rel=0.12
        )


def test_a_nested_timer_counts_once_and_the_rest_keeps_a_row():
    _, capture, _ = simulate_timers("calm", 0)
    capture["update_ms"] = capture["ai_ms"] + capture["physics_ms"] + 0.1
    model = framecost.fit(capture)
    within = {system.timer: system.within for system in model.frame.systems}
    assert within == dict.fromkeys(["update_ms", "animation_ms", None]) | dict.fromkeys(
        TIMERS[:2], "update_ms"
    )
    top = sum(system.mean_ms for system in model.frame.systems if not system.within)
    assert top == pytest.approx(model.frame.observed.steady_ms, rel=0.01)


def test_a_timer_of_another_thread_is_no_part_of_the_frame():
    _, capture, _ = simulate_timers("calm", 0)
    capture["audio_ms"] = np.random.default_rng(0).normal(0.5, 0.1, len(capture))
    assert systems_of(capture).keys() == {*TIMERS, None}


@pytest.mark.parametrize("late", [1, 3])
def test_timers_that_are_logged_late_give_the_same_systems(late):
    _, capture, _ = simulate_timers("busy", 1)
    on_time = systems_of(capture)
    capture[list(TIMERS)] = capture[list(TIMERS)].shift(late).bfill()
    moved = systems_of(capture)
    assert {timer: system.within for timer, system in moved.items()} == dict.fromkeys(on_time)
    for timer in TIMERS:
        assert moved[timer].costs_ms == pytest.approx(on_time[timer].costs_ms, rel=0.01)


def test_each_pooled_asset_has_its_own_split_between_timers():
    level = make_level(0, assets=60)
    play = walk_level(level, 0)
    lit, rng = level.catalogue["lit"] == 1, np.random.default_rng(0)
    work = play[lit.index[lit]] @ level.costs[lit] / 2
    play["lights_ms"] = work * rng.normal(1, 0.01, len(play))
    play["ms"] += play["lights_ms"] - work
    model = fit_level(play, level.catalogue)
    spent = pd.Series(model.frame.systems[0].costs_ms).reindex(lit.index).fillna(0)
    common = play[lit.index].mean().nlargest(20).index
    assert (spent / level.costs - lit / 2)[common].abs().max() < 0.2


def test_timers_steady_the_split_on_a_busy_machine():
    scores = pd.DataFrame(score_timers("busy", seed) for seed in range(4)).mean()
    assert scores["split error with timers"] < min(0.04, scores["split error without timers"] / 2)


def test_timers_halve_the_error_of_the_split_on_a_disturbed_engine():
    scores = pd.DataFrame(score_recorded("godot", number) for number in range(4)).mean()
    assert scores["split error with timers"] < scores["split error without timers"] / 2


def test_a_hidden_cost_in_one_system_is_a_misfit_and_not_the_machine():
    _, capture, _ = simulate_timers("calm", 0)
    hidden = 12.0 * (np.sin(np.arange(len(capture)) / 150) + 1)
    capture[["ms", "ai_ms"]] += hidden[:, None]
    assert "misfit" in {finding.code for finding in framecost.fit(capture).findings}


def test_the_table_of_systems_is_printed_and_saved(command, tmp_path):
    simulate_timers("busy, nested timers", 0)[1].to_csv(tmp_path / "play.csv", index=False)
    printed = command("fit", tmp_path / "play.csv", "-o", tmp_path / "out").stdout
    saved = [(tmp_path / "out" / name).read_text("utf-8") for name in ("summary.md", "report.html")]
    for text in (printed, *saved):
        assert "outside every timer" in text
        assert "· physics" in text
    assert json.loads((tmp_path / "out/model.json").read_text())["parts"]["ai_ms"]["costs_ms"]


def test_the_nights_costs_are_within_a_tenth(shared):
    model, unit = framecost.fit(shared / "nights/101_clean.csv.gz"), 0.91e-6
    alone = model.frame.results.marginal(
        model.typical | {"bullets": 0, "enemies": 0}, ["bullets", "enemies"]
    ).values
    found = [model.frame.costs[kind].ms for kind in ("npcs", "npcs_lod0", "npcs_lod1", "npcs_lod2")]
    found += [*alone, model.frame.interactions[0].ms, model.frame.periodic[0].costs["npcs"].ms]
    true = np.array([2500, 20_000, 5000, 1000, 300, 3000, 40, 40_000]) * unit
    assert found == pytest.approx(true, rel=0.1)
