"""Recordings of a real GPU, whose true costs were measured apart."""

import pytest

from benchmarks.gpu.score import score_crowd, score_level


@pytest.mark.parametrize("play", ["steps_1", "ramps_1", "capped"])
def test_costs_are_found_on_each_processor_and_the_passes_under_the_gpu(play):
    scores = score_crowd("crowd_1", play, peers=False)
    assert scores["GPU error"] < 0.04
    assert scores["CPU error"] < 0.1
    assert scores["passes placed"] == 1


def test_meshes_are_priced_and_those_without_a_shadow_cost_nothing_in_that_pass():
    scores = score_level("level_1", peers=False)
    assert max(scores["recorded"], scores["unrecorded"]) < 0.07
    assert scores["passes placed"] == 1
    assert scores["shadows right"] > 0.8
