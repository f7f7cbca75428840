"""Cleaning and reduction, on captures whose every odd frame is known."""

import numpy as np
import pytest

from framecost.frames.order import sort_by_time
from framecost.frames.reduce import reduce_capture
from framecost.frames.reduction import SAMPLED_FRAMES, Reason
from framecost.frames.spans import span_lengths, subdivide
from framecost.readers.capture import Capture, Event


def play(frames=3000, seed=0):
    rng = np.random.default_rng(seed)
    ants = rng.integers(20, 200, frames // 50).repeat(50).astype(float)
    return ants, (3 + 0.03 * ants) * rng.normal(1, 0.005, frames)


def capture(ants, ms, **more):
    return Capture("run.csv", "table", "ms", {"ms": ms}, {"ants": ants}, **more)


@pytest.mark.parametrize(
    ("rows", "factor", "reason"),
    [
        ([725, 1425], 3, Reason.HITCH),
        ([725, 1425], 1.2, Reason.BLIP),
        ([725], 400, Reason.LOADING),
        ([725, 726], 0, Reason.NO_TIME),
    ],
)
def test_an_odd_frame_is_left_out_for_its_own_reason(rows, factor, reason):
    ants, ms = play()
    ms[rows] *= factor
    reduction = reduce_capture(capture(ants, ms))
    totals = reduction.trace.reasons.sum(axis=0)
    assert totals[reason] == len(rows)
    assert totals[Reason.USED] > 2995
    blocks = reduction.blocks
    np.testing.assert_allclose(blocks.ms["ms"], 3 + 0.03 * blocks.counts["ants"], rtol=0.02)


def test_the_time_of_spawning_is_kept_apart():
    ants, ms = play()
    created = np.maximum(np.diff(ants, prepend=ants[0]), 0)
    reduction = reduce_capture(capture(ants, ms + 0.2 * created))
    expected = 0.2 * reduction.steps.columns["ants"].clip(min=0)
    np.testing.assert_allclose(reduction.step_excess.columns["ms"], expected, atol=0.2)
    assert reduction.mean.columns["ms"] == pytest.approx((ms + 0.2 * created).mean())


def test_a_reduction_is_bounded_and_holds_no_column_of_the_capture():
    reduction = reduce_capture(capture(*play(1_000_000)))
    assert len(reduction.blocks.row) < 50_000
    assert len(reduction.gameplay.row) <= SAMPLED_FRAMES
    assert (reduction.header.frames, reduction.trace.frames) == (0, 1_000_000)


def test_rows_and_their_events_go_back_in_the_order_of_their_frame_numbers():
    ants, ms = play()
    order = np.argsort(ms)
    shuffled = capture(
        ants[order], ms[order], frame_numbers=1.0 * order, events=(Event(7, "boss"),)
    )
    found, ordered = sort_by_time(shuffled)
    assert (ordered, found.events[0].row) == (True, order[7])
    np.testing.assert_array_equal(found.times["ms"], ms)


@pytest.mark.parametrize("seed", range(10))
def test_subdivided_spans_keep_their_starts_and_are_short_enough(seed):
    rng = np.random.default_rng(seed)
    starts, longest = np.unique(np.append(0, rng.integers(500, size=8))), rng.integers(1, 40)
    pieces = subdivide(starts, 500, longest)
    assert set(starts) <= set(pieces)
    assert 0 < span_lengths(pieces, 500).min() <= span_lengths(pieces, 500).max() <= longest


def test_the_time_in_loading_is_that_of_its_own_frames():
    ants, ms = play()
    ms[723:728] = 3000
    unplayed_ms = reduce_capture(capture(ants, ms)).trace.unplayed_ms
    assert unplayed_ms == pytest.approx({Reason.LOADING: 5 * (3000 - np.median(ms))})
