"""A thread that was not logged takes over in the heavy scenes. All simulated."""

import numpy as np
import pandas as pd
import pytest

import framecost

CAP_MS = 1000 / 60


def work_ms(enemies):
    return 13 + 0.004 * enemies, 1 + 0.085 * enemies


def record(enemies, noise, logged=("gpu_ms",), cap_ms=0):
    rng = np.random.default_rng(0)
    gpu, cpu = np.array(work_ms(enemies)) * rng.normal(1, noise, (2, len(enemies)))
    frame_ms = np.maximum(np.maximum(gpu, cpu) + 0.1, cap_ms * rng.normal(1, 0.002, len(gpu)))
    table = pd.DataFrame({"enemies": enemies, "frame_ms": frame_ms, "gpu_ms": gpu, "cpu_ms": cpu})
    return table[["enemies", "frame_ms", *logged]]


PLAY = (10 + 200 * np.sin(np.arange(6000) // 10 / 70) ** 2 * np.linspace(0.7, 1, 6000)).round()
SWEEP = np.array([20, 40, 60, 80, 100, 120, 140, 180, 220])


@pytest.mark.parametrize(("enemies", "noise"), [(PLAY, 0.03), (SWEEP, 0.01)], ids=["play", "table"])
def test_the_frame_is_predicted_where_the_logged_thread_is_not_the_slowest(enemies, noise):
    model = framecost.fit(record(enemies, noise))
    assert "unexplained" in {finding.code for finding in model.findings}
    for count, verdict in ((60, "fits"), (205, "over")):
        assert model.predict(enemies=count).ms == pytest.approx(max(work_ms(count)), rel=0.04)
        assert framecost.budget(model, {"enemies": count}, fps=60).verdict == verdict


def test_frames_above_a_cap_show_no_gap_for_those_that_keep_to_it():
    model = framecost.fit(record(PLAY, 0.03, cap_ms=CAP_MS))
    assert framecost.budget(model, {"enemies": 60}, fps=60).verdict != "over"
    assert framecost.budget(model, {"enemies": 205}, fps=60).verdict != "fits"


@pytest.mark.parametrize("cap_ms", [0, CAP_MS])
def test_nothing_is_missing_where_both_threads_were_logged(cap_ms):
    model = framecost.fit(record(PLAY, 0.03, ("gpu_ms", "cpu_ms"), cap_ms))
    assert sorted(model.threads) == ["cpu_ms", "gpu_ms"]
