"""The hidden Markov model for rounded frames, against enumeration and known costs."""

from itertools import product

import numpy as np
import pytest

from framecost.regression.least_squares import solve
from framecost.regression.noise import Observations
from framecost.regression.rounded import _forward_backward, fit_rounded, is_rounded


def in_blocks(ms):
    means = ms.reshape(-1, 3).mean(axis=1)
    return Observations(means, np.full(len(means), 3.0), *np.zeros((2, len(means)), int))


@pytest.mark.parametrize("seed", range(3))
def test_forward_backward_matches_a_sum_over_every_path(seed):
    rng = np.random.default_rng(seed)
    logs, moves = rng.normal(size=(5, 3)), rng.dirichlet(np.ones(3), 3)
    states, pairs = np.zeros((5, 3)), np.zeros((3, 3))
    for path in map(list, product(range(3), repeat=5)):
        chance = np.exp(logs[range(5), path].sum()) * moves[path[:-1], path[1:]].prod() / 3
        states[range(5), path] += chance
        np.add.at(pairs, (path[:-1], path[1:]), chance)
    total, found = states[0].sum(), _forward_backward(logs, moves)
    assert found[0] == pytest.approx(np.log(total))
    np.testing.assert_allclose(found[1], states / total)
    np.testing.assert_allclose(found[2], pairs / total)


def test_the_slope_is_found_where_least_squares_follows_the_steps():
    rng = np.random.default_rng(0)
    n = rng.uniform(130, 270, 200).repeat(10)
    observed = in_blocks(((1 + n / 100).repeat(3) * rng.logistic(1, 0.013, 6000)).round())
    design = np.column_stack([np.ones(len(n)), n])
    first = solve(design, observed.ms)
    assert is_rounded(observed)
    assert abs(first.coefs[1] / 0.01 - 1) > 0.1
    assert fit_rounded(design, observed, first).coefs[1] == pytest.approx(0.01, rel=0.04)


def test_a_clock_that_carries_over_exact_data_and_long_frames_are_left_alone():
    work = np.linspace(2, 8, 60).repeat(60)
    noisy = np.random.default_rng(0).normal(work, 0.05)
    assert is_rounded(in_blocks(noisy.round()))
    for ms in (np.diff(noisy.cumsum().round(), prepend=0), work.round(), noisy.round() + 20, noisy):
        assert not is_rounded(in_blocks(ms))
