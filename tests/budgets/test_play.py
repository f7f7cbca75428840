"""With no scene, the play is judged as it was recorded."""

from dataclasses import replace

import msgspec
import numpy as np
import pandas as pd
import pytest

import framecost
from benchmarks.simulate import TROUBLED, Play, make_game, simulate
from framecost import budget
from framecost.reports import budget_words as words
from tests.edited import smoothed, with_finding

PLAY = Play(**TROUBLED | {"warm_up": 0})
SIXTY = 1000 / 60


@pytest.fixture(scope="module")
def capture():
    return simulate(make_game(1), PLAY, 1)


@pytest.fixture(scope="module")
def model(capture):
    return framecost.fit(capture)


def of_format_1(model):
    return msgspec.structs.replace(model, recorded=None)


def codes(result):
    return {finding.code for finding in result.findings}


@pytest.mark.parametrize("percentile", [50, 72.3, 95, 99, 99.6])
def test_the_verdict_is_that_of_the_recorded_frames(model, capture, percentile):
    true = np.percentile(capture["ms"], percentile)
    result = budget(model, ms=true, percentile=percentile)
    assert (result.judged, result.scene) == ("recorded frames", "recorded play")
    assert result.low <= true <= result.high
    assert result.ms == pytest.approx(true, rel=0.05)
    verdicts = [budget(model, ms=true * by, percentile=percentile).verdict for by in (0.8, 1.25)]
    assert verdicts == ["over", "fits"]


def test_the_recorded_mean_has_its_hitches_in(model, capture):
    result = budget(model, fps=60, percentile="mean")
    assert result.ms == pytest.approx(capture["ms"].mean(), rel=0.002)
    assert sum(words.rest_of_frame(result).values()) > model.frame.overhead.ms + 0.1


def test_heavy_scenes_fail_a_play_whose_mean_counts_fit(samples):
    model = framecost.fit(samples / "godot_play.csv")
    result = budget(model, fps=120)
    assert (budget(model, model.typical, fps=120).verdict, result.verdict) == ("fits", "over")
    assert words.outcome(result).startswith("the recorded play took")


@pytest.mark.parametrize("by", [0.9, 0.98, 1.02, 1.1])
@pytest.mark.parametrize("percentile", [50, 95])
def test_the_counts_and_the_most_that_fit_agree_with_the_verdict(model, by, percentile):
    recorded_ms = budget(model, fps=60, percentile=percentile).ms
    result = budget(model, ms=by * recorded_ms, percentile=percentile)
    again = budget(model, result.counts, fps=60, percentile=percentile)
    assert (again.ms, again.extrapolated) == (pytest.approx(result.ms, rel=0.005), False)
    assert {most.count >= result.counts[k] for k, most in result.max_counts.items()} == {by > 1}


def test_no_room_is_promised_where_the_recording_was_slower_than_the_fit_explains(model):
    frame = msgspec.structs.replace(model.frame, tail=None)
    blind = msgspec.structs.replace(model, channels={"ms": frame})
    result = budget(blind, ms=0.95 * budget(model, fps=60, percentile=99.8).low, percentile=99.8)
    assert result.verdict == "over"
    assert {most.count for most in result.max_counts.values()} == {None}


@pytest.mark.parametrize("limiter", ["floor", "noisy", "catch-up", "vsync"])
@pytest.mark.parametrize("percentile", [50, 95])
def test_the_wait_for_a_cap_is_not_work(limiter, percentile):
    # Stepped times show costs only where the work crosses two refreshes.
    game = make_game(4, frame_ms=27 if limiter == "vsync" else 14)
    work = np.percentile(simulate(game, PLAY, 4)["ms"], percentile)
    model = framecost.fit(simulate(game, replace(PLAY, cap_ms=SIXTY, limiter=limiter), 4))
    assert budget(model, fps=60, percentile=percentile).ms == pytest.approx(work, rel=0.06)
    for each in (model, of_format_1(model), with_finding(model, "misfit", "ms")):
        assert budget(each, ms=0.95 * work, percentile=percentile).verdict != "fits"
        assert budget(each, ms=1.05 * work, percentile=percentile).verdict != "over"


def test_a_play_that_kept_to_its_cap_fits_that_rate_and_no_higher_one():
    model = framecost.fit(simulate(make_game(2, frame_ms=5), Play(cap_ms=1000 / 59.94), 2))
    assert [budget(model, fps=fps).verdict for fps in (60, 90)] == ["fits", "unsure"]
    assert "took at most" in words.outcome(budget(model, fps=60))


def test_under_a_cap_the_slowest_thread_of_each_frame_is_judged():
    game, gpu = (simulate(make_game(5, frame_ms=ms), PLAY, 5) for ms in (6, 5))
    gpu_ms = gpu["ms"] * np.random.default_rng(0).lognormal(0, 0.2, len(gpu))
    slowest = np.maximum(game["ms"], gpu_ms)
    data = game.assign(game_ms=game["ms"], gpu_ms=gpu_ms, ms=np.maximum(slowest, SIXTY))
    model = framecost.fit(data.rename(columns={"ms": "frame_ms"}))
    assert budget(model, fps=60).ms == pytest.approx(np.percentile(slowest, 95), rel=0.01)
    assert budget(of_format_1(model), ms=0.97 * np.percentile(slowest, 95)).verdict != "fits"


@pytest.mark.parametrize("rows", [8, 40])
def test_a_table_is_judged_on_its_slowest_row(rows):
    boids = np.linspace(100, 4000, rows).round()
    ms = 2 + 0.004 * boids + np.random.default_rng(0).normal(0, 0.05, rows)
    model = framecost.fit(pd.DataFrame({"boids": boids, "ms": ms}))
    result = budget(model, fps=60)
    assert (result.verdict, result.judged, result.ms) == ("over", "slowest row", ms.max())
    assert result.counts == {"boids": 4000}
    verdicts = [budget(of_format_1(model), ms=by * ms.max()).verdict for by in (0.97, 1.03)]
    assert verdicts == ["over", "fits"]


@pytest.mark.parametrize("percentile", [50, 80, 95, 97, 99, 99.5])
def test_a_model_of_format_1_brackets_the_recorded_percentile(model, capture, percentile):
    true = np.percentile(capture["ms"], percentile)
    result = budget(of_format_1(model), fps=60, percentile=percentile)
    assert 0.999 * result.low <= true <= 1.001 * (result.high or np.inf)
    assert ("old-model" in codes(result)) == (percentile not in (50, 95, 99))


def test_no_verdict_comes_from_the_data_for_plots(model):
    points = type(model.points)({}, {}, {})
    for each in (model, of_format_1(model)):
        bare = msgspec.structs.replace(each, points=points, timeline=None, histogram=None)
        assert budget(bare, fps=80, percentile=90) == budget(each, fps=80, percentile=90)


def test_smoothed_percentiles_can_prove_over_but_never_fits(model):
    log = smoothed(model)
    assert [budget(log, fps=fps).verdict for fps in (10, 200)] == ["unsure", "over"]
    assert budget(log, fps=10, percentile="mean").verdict == "fits"
    for result in (budget(log, fps=10), budget(log, log.typical, fps=10)):
        (caution,) = (each for each in result.findings if each.code == "means-only")
        assert "smoothed" in caution.message
    assert result.percentile is None
