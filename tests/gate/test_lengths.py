"""A longer run of a game that slows down as it is played. All simulated."""

import numpy as np
import pandas as pd
import pytest

import framecost
from benchmarks.routes import FRAMES, simulate_route


def play(seed, laps, leak_ms):
    table = pd.concat([simulate_route(seed)[:: (-1) ** lap] for lap in range(laps)])
    rows = np.arange(len(table))
    return framecost.fit(table.assign(frame=rows, ms=table["ms"] + leak_ms * rows / FRAMES))


@pytest.mark.parametrize("seed", range(3))
def test_only_a_leak_that_the_base_lacked_fails_a_longer_run(seed):
    longer = play(seed + 10, 3, 1.5)
    assert framecost.compare(play(seed, 1, 1.5), longer).verdict != "regressed"
    assert framecost.compare(play(seed, 1, 0), longer).verdict == "regressed"
