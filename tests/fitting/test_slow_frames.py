"""Slow frames whose rate or size grows with a count, from the fit to the verdicts."""

import msgspec
import numpy as np
import pytest

import framecost
from benchmarks.slow_frames import WAYS, make_run, score_way

BOSS = "a boss, on 10% of its frames"
SEED = 1002


@pytest.fixture(scope="module")
def run():
    return make_run(BOSS, SEED, 0)


@pytest.fixture(scope="module")
def model(run):
    return framecost.fit(run)


def fight(run, model):
    return run[run["boss"] == 1][list(model.counts)].mean().to_dict()


@pytest.mark.parametrize("way", WAYS)
def test_budgets_and_the_gate_see_them_and_name_their_kind(way):
    scores = score_way(way, SEED)
    assert scores["p95 error"] < 0.08
    faults = ("wrongly fits", "another named", "false alarms", "new: passes")
    assert not any(scores.get(fault) for fault in faults)
    assert scores.get("named", True)


def test_their_rate_and_size_are_listed_and_accounted_for(run, model):
    (cause,) = (cause for cause in model.hitches if cause.kinds == ["boss"] and not cause.change)
    assert (cause.rate, cause.ms) == pytest.approx((0.1 / 8, 14), rel=0.25)
    assert all(run["boss"][frame.frame] for frame in cause.frames)
    assert ("boss",) in [f.names for f in model.findings if f.code == "slow-frames"]
    assert abs(model.frame.breakdown.unexplained) < 0.1


def test_only_the_scene_with_the_boss_is_over(run, model):
    scene = fight(run, model)
    ms = model.predict(scene).ms + 7
    assert framecost.budget(model, scene, ms=ms).verdict == "over"
    assert framecost.budget(model, scene | {"boss": 0}, ms=ms).verdict == "fits"


def test_the_mean_frame_holds_them(run, model):
    judged = framecost.budget(model, fight(run, model), ms=30, percentile="mean")
    long_fight = make_run(BOSS, SEED, 3, scene=fight(run, model))
    assert judged.ms == pytest.approx(long_fight["ms"].mean(), rel=0.05)
    assert judged.ms - judged.steady_ms == pytest.approx(0.1 * 14, abs=0.3)


def test_they_are_found_on_the_thread_that_has_them(run, model):
    gpu = 0.5 * run["ms"].rolling(200, 1).median() + np.random.default_rng(0).random(len(run)) / 9
    threads = run.drop(columns="ms").assign(
        frame_ms=np.maximum(run["ms"], gpu) + 0.1, game_thread_ms=run["ms"], gpu_ms=gpu
    )
    fitted, scene = framecost.fit(threads), fight(run, model)
    assert "game_thread_ms" in [f.channel for f in fitted.findings if f.code == "slow-frames"]
    assert framecost.budget(fitted, scene, ms=model.predict(scene).ms + 7).verdict == "over"


def test_a_spell_of_the_machine_during_the_fight_is_not_the_boss():
    calm = make_run("none", SEED, 0)
    start = calm["boss"].idxmax()
    spell = (calm.index > start + 100) & (calm.index < start + 400)
    assert not framecost.fit(calm.assign(ms=calm["ms"] * (1 + 0.3 * spell))).frame.slow_sorts


def test_new_ones_fail_the_build_under_their_kind(model, tmp_path):
    model.save(tmp_path / "model.json")
    result = framecost.compare(make_run(BOSS, SEED, 1, spiky=False), framecost.load(tmp_path))
    assert (result.verdict, result.worsened) == ("regressed", ["time in slow frames with boss"])


def test_a_base_that_was_never_searched_for_them_leaves_the_verdict_unsure(model):
    replace, base = msgspec.structs.replace, framecost.fit(make_run(BOSS, SEED, 1, spiky=False))
    base = replace(base, channels={base.time: replace(base.frame, slow=None)})
    assert framecost.compare(base, model).verdict == "unsure"
