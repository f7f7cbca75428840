from itertools import combinations_with_replacement, product

import numpy as np
import pytest

from framecost.experiments.optimal_mixes import Candidates, choose_mixes, posterior_errors


def choices_of(seed, run_spread=0.0):
    random = np.random.default_rng(seed)
    root = random.normal(size=(3, 3))
    rows = np.array([-1.0, 0, 1])[None, :, None] * root[1:, None, :]
    return Candidates(root[0], rows, 10.0, np.zeros((2, 3)), run_spread), root


@pytest.mark.parametrize("seed", range(3))
def test_errors_are_those_of_generalised_least_squares_with_a_prior(seed):
    choices, root = choices_of(seed, run_spread=0.04)
    mixes = np.array([[0, 2], [2, 1], [1, 0]])
    design = np.column_stack([np.ones(3), mixes - 1])
    noise = 0.5**2 * np.eye(3) + 0.4**2
    covariance = np.linalg.inv(
        np.linalg.inv(root @ root.T) + design.T @ np.linalg.solve(noise, design)
    )
    assert posterior_errors(choices, 0.05, root, mixes) == pytest.approx(
        np.sqrt(covariance.diagonal())
    )


@pytest.mark.parametrize("seed", range(5))
def test_the_chosen_mixes_are_nearly_the_best_of_all(seed):
    choices, root = choices_of(seed)

    def left(mixes):
        return (posterior_errors(choices, 0.05, root[1:], np.array(mixes)) ** 2).sum()

    best = min(map(left, combinations_with_replacement(product(range(3), repeat=2), 4)))
    assert left(choose_mixes(choices, 0.05, root[1:], 4, seed=0)) <= 1.05 * best
