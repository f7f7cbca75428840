"""The distributed lag, against pandas, and what is found in logs whose making is known."""

import numpy as np
import pandas as pd
import pytest

import framecost
from benchmarks.logs import WAYS
from benchmarks.simulate import TROUBLED, Play, make_game, simulate
from framecost.frames.alignment import align
from framecost.frames.motion import classify_motion
from framecost.frames.response import Response
from framecost.frames.sampling import fill_gaps
from framecost.readers.capture import Capture

VALUES = pd.Series(np.random.default_rng(0).uniform(1, 9, 500))
GAME = make_game(3, 3)


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        (Response("decay", 7.5), VALUES.ewm(alpha=1 / 7.5, adjust=False).mean()),
        (Response("mean", 20), VALUES.rolling(20).mean()),
        (Response("mean", 4, 3), VALUES.rolling(4).mean().shift(3)),
        (Response(delay=-2), VALUES.shift(-2)),
        (
            Response("interval", delay=1, refreshes=np.arange(0, 500, 25)),
            VALUES.groupby(VALUES.index // 25).transform("mean").shift(25),
        ),
    ],
)
def test_a_response_is_the_filter_that_it_names(response, expected):
    shown = response.apply(VALUES.to_numpy())
    np.testing.assert_allclose(shown[expected.notna()], expected.dropna(), rtol=1e-3)


def test_a_decay_is_undone_unless_rounding_has_spoiled_it():
    response, frames = Response("decay", 40), VALUES.to_numpy() + 3
    np.testing.assert_allclose(response.undo(response.apply(frames)), frames, atol=0.01)
    assert response.undo(response.apply(frames).round()) is None


def test_a_refresh_that_repeated_its_value_is_restored():
    rows, regular = fill_gaps(np.delete(np.arange(30, 600, 30), [4, 9, 10]), np.full(600, 10.0))
    assert (rows.tolist(), regular) == (list(range(0, 600, 30)), True)


def aligned(table):
    counts = {kind: table[kind].to_numpy(float) for kind in GAME.costs}
    capture = Capture("run.csv", "table", "ms", {"ms": table["ms"].to_numpy()}, counts)
    return align(capture, classify_motion(counts, len(table), per_frame=True))


@pytest.mark.parametrize(
    ("way", "memory"),
    [("decaying average of 20 frames", 20), ("mean of 10 frames", 10), ("mean of 60 frames", 60)],
)
def test_the_span_of_an_average_is_found(way, memory):
    log = aligned(WAYS[way](simulate(GAME, Play(**TROUBLED), 1)))
    assert (log.smoothed, log.memory) == ({"ms"}, pytest.approx(memory, rel=0.15))


@pytest.mark.parametrize("delay", [-45, -1, 1, 3, 40])
def test_a_time_that_trails_its_counts_is_moved_back(delay):
    table = simulate(GAME, Play(**TROUBLED), 1)
    log = aligned(table.assign(ms=np.roll(table["ms"], delay)))
    np.testing.assert_array_equal(log.capture.times["ms"][50:-50], table["ms"][50:-50])


@pytest.mark.parametrize("motion", ["steps", "ramps", "shuffled"])
@pytest.mark.parametrize("way", ["each frame", "rounded to whole ms", "clock in whole ms"])
def test_a_log_of_single_frames_is_left_alone(way, motion):
    for seed in range(4):
        log = aligned(WAYS[way](simulate(GAME, Play(**TROUBLED, motion=motion), seed)))
        assert not log.capture.findings


def test_exact_times_that_change_only_with_their_counts_are_no_fps_counter():
    table = simulate(GAME, Play(noise=0), 1)
    table = table.iloc[np.arange(len(table)) // 30 * 30]
    assert not aligned(table).capture.findings


@pytest.mark.parametrize(
    ("way", "average"), [("last frame, every 0.25 s", None), ("refreshed every 0.25 s", "interval")]
)
def test_a_counter_that_shows_one_frame_is_told_from_one_that_shows_a_mean(way, average):
    for seed in range(6):
        log = aligned(WAYS[way](simulate(GAME, Play(frames=1500, **TROUBLED), seed)))
        assert (log.response.average == "interval") == (average == "interval")


def test_an_fps_counter_beside_counts_that_tick_is_not_taken_for_generated_frames():
    for seed in range(6):
        table = simulate(GAME, Play(motion="ramps", drift=0.04), seed)
        counts = table[list(GAME.costs)].iloc[np.arange(len(table)) // 3 * 3].reset_index(drop=True)
        ticking = simulate(GAME, Play(drift=0.04), seed, counts)
        model = framecost.fit(WAYS["refreshed every 0.25 s"](ticking))
        assert "generated" not in model.frames.left_out
