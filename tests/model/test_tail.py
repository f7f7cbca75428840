"""Percentiles of a mixture of frames, against draws from it."""

import numpy as np
import pytest

from framecost.fitting.tails import fit_tail
from framecost.model.tail import mixture_percentile


@pytest.mark.parametrize("percentile", [50, 80, 90, 95, 99])
@pytest.mark.parametrize("slow_ms", [10.0, 10.5, 25.0])
def test_a_mixtures_percentile_is_that_of_its_draws(percentile, slow_ms):
    rng = np.random.default_rng(0)
    noise = rng.lognormal(0, 0.05, 60_000)
    tail = fit_tail(10 * noise, np.full(len(noise), 10.0))
    draws = noise * np.where(np.arange(len(noise)) % 6, 10, slow_ms)
    parts = [(5 / 6, tail, np.array([10.0]), 0), (1 / 6, tail, np.array([slow_ms]), 0)]
    (found,) = mixture_percentile(parts, percentile)
    assert found == pytest.approx(np.percentile(draws, percentile), rel=0.01)
