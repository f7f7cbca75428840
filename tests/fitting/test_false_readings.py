"""Simulated logs with readings that are missing, cut off, coarse or chosen for being slow."""

import numpy as np
import pytest

import framecost
from tests.fitting.test_logs import FIRST, GAME, assert_right, codes, played


@pytest.mark.parametrize("missed", [0, -1])
def test_a_gpu_time_that_was_not_ready_is_no_short_frame(missed):
    capture = played().rename(columns={"ms": "frame_ms"})
    ms = capture["frame_ms"]
    ready = np.random.default_rng(0).random(len(ms)) > 0.5 * ms.rank(pct=True)
    model = framecost.fit(capture.assign(gpu_ms=(0.9 * ms).where(ready, missed)))
    gpu = model.channels["gpu_ms"]
    assert gpu.costs[FIRST].ms == pytest.approx(0.9 * GAME.costs[FIRST], rel=0.05)
    assert gpu.observed.mean_ms == pytest.approx(0.9 * ms[ready].mean(), rel=0.02)
    assert "unmeasured" in codes(model)


@pytest.mark.parametrize("share", [0.05, 0.3])
def test_a_clamped_time_neither_flattens_the_costs_nor_passes_for_a_cap(share):
    capture = played(motion="ramps")
    model = framecost.fit(
        capture.assign(ms=capture["ms"].clip(0, capture["ms"].quantile(1 - share)))
    )
    assert_right(model, tolerance=0.1)
    assert codes(model) == {"clamped"}
    assert model.frames.left_out["clamped"] > 0.8 * share * len(capture)


def test_the_longest_of_a_few_rounded_times_is_no_ceiling():
    capture = played()
    assert "clamped" not in codes(framecost.fit(capture.assign(ms=capture["ms"].round())))


@pytest.mark.parametrize("first", [0, 7])
def test_slow_frames_that_were_logged_beside_every_tenth_are_left_out(first):
    capture = played(frames=40_000, noise=0.08)[first:]
    tenth = capture["frame"] % 10 == 0
    model = framecost.fit(capture[tenth | (capture["ms"] > capture["ms"].quantile(0.9))])
    assert model.frame.costs == framecost.fit(capture[tenth]).frame.costs
    assert "slow-rows" in codes(model)


def test_a_log_with_random_gaps_keeps_all_its_rows():
    capture = played().sample(frac=0.3, random_state=0).sort_index()
    assert "slow-rows" not in codes(framecost.fit(capture))


@pytest.mark.parametrize(("tick_ms", "mean_ms"), [(15.625, 12), (15.625, 6), (3.90625, 7), (1, 3)])
def test_the_ticks_of_a_coarse_clock_are_no_cap(tick_ms, mean_ms):
    capture = played(frames=15_000, motion="ramps")
    scale = mean_ms / capture["ms"].mean()
    clock = (scale * capture["ms"]).cumsum() // tick_ms * tick_ms
    clock = clock // 1 if tick_ms > 10 else clock
    model = framecost.fit(capture.assign(ms=np.diff(clock, prepend=0)))
    assert_right(model, {kind: scale * ms for kind, ms in GAME.costs.items()}, tolerance=0.2)
    assert model.frame.observed.mean_ms == pytest.approx(mean_ms, rel=0.02)
    assert "capped" not in codes(model)


def test_zeros_among_frames_that_wait_for_the_display_are_no_ticks():
    capture = played(frames=3000)
    rng = np.random.default_rng(0)
    ms = rng.normal(16.667, 0.05, len(capture)) * (rng.random(len(capture)) > 0.05)
    assert framecost.fit(capture.assign(ms=ms)).frame.cap.ms == pytest.approx(16.667, rel=0.002)


def test_a_count_that_follows_slow_frames_does_not_take_the_others_costs():
    capture, rng = played(motion="ramps", drift=0.05), np.random.default_rng(0)
    ms, packets = capture["ms"].to_numpy().copy(), np.zeros(len(capture), int)
    for row in range(len(ms)):
        packets[row] = rng.poisson(40 * ms[row - 1] / capture["ms"].mean())
        ms[row] += 0.01 * packets[row]
    model = framecost.fit(capture.assign(ms=ms, packets=packets))
    assert_right(model, tolerance=0.3)
    assert [f.names for f in model.findings if f.code == "feedback"] == [("packets",)]


def test_the_dead_that_linger_do_not_make_the_living_look_cheap():
    capture = played(frames=15_000)
    died = (-capture[FIRST].diff().fillna(0)).clip(0)
    corpses = died.rolling(200, min_periods=1).sum()
    model = framecost.fit(capture.assign(ms=capture["ms"] + 0.8 * GAME.costs[FIRST] * corpses))
    assert_right(model)
    assert any("lingers" in f.message and f.names == (FIRST,) for f in model.findings)


def test_cpu_time_summed_over_cores_does_not_decide_the_frame():
    capture = played().rename(columns={"ms": "frame_ms"})
    workers_ms = 5 * GAME.costs[FIRST] * capture[FIRST]
    model = framecost.fit(capture.assign(cpu_ms=capture["frame_ms"] + workers_ms))
    assert model.predict(GAME.typical).ms == pytest.approx(GAME.work(GAME.typical), rel=0.05)
    assert model.channels["cpu_ms"].costs[FIRST].ms == pytest.approx(6 * GAME.costs[FIRST], 0.05)
    assert codes(model) == {"summed"}
