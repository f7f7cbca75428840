import numpy as np
import pytest
import statsmodels.api as sm

from framecost.gate.changepoints import Changepoint, find_changepoints
from framecost.gate.shifts import select_shifts


def found(values, sd=1.0, common=None):
    values = values.reshape(len(values), -1)
    covariances = np.tile(sd**2 * np.eye(values.shape[1]), (len(values), 1, 1))
    return find_changepoints(values, covariances, common, 0.02)


@pytest.mark.parametrize("length", [2, 5, 60, 500])
def test_flat_series_seldom_change(length):
    rng = np.random.default_rng(length)
    assert sum(bool(found(rng.normal(size=(length, 3))).points) for _ in range(200)) <= 10


def test_noise_beyond_the_stated_errors_is_measured_and_not_called_change():
    rng = np.random.default_rng(0)
    assert sum(bool(found(rng.normal(0, 3, 60)).points) for _ in range(200)) <= 12


def test_sizes_are_those_of_least_squares():
    t = np.arange(80)
    values = (
        10.0 * (t >= 30)
        + 0.3 * np.maximum(t - 49, 0)
        + np.random.default_rng(1).normal(size=80) / 2
    )
    result = found(values)
    design = sm.add_constant(np.column_stack([term.shape(80) for term in result.points]))
    assert Changepoint(0, 30, False) in result.points
    assert sorted(term.ramp for term in result.points) == [False, True]
    assert result.sizes == pytest.approx(sm.OLS(values, design).fit().params[1:], rel=0.005)


def test_many_steps_are_each_placed():
    starts = list(range(40, 1000, 80))
    values = np.random.default_rng(2).normal(size=(1000, 3))
    for number, start in enumerate(starts):
        values[start:, number % 3] += 7 * (-1) ** number
    assert sorted(term.start for term in found(values).points) == starts


def test_one_bad_night_is_no_change_unless_it_is_the_last():
    values = np.random.default_rng(3).normal(size=40)
    assert found(values + 15 * (np.arange(40) == 20)).points == []
    assert found(values + 15 * (np.arange(40) == 39)).points == [Changepoint(0, 39, False)]


def test_a_common_step_is_one_change():
    common = np.array([3.0, 2.0, 4.0])
    values = common * (np.arange(40) >= 15)[:, None] + np.random.default_rng(4).normal(size=(40, 3))
    assert found(values, common=common).points == [Changepoint(3, 15, False)]


def test_a_shift_is_the_generalised_least_squares_estimate():
    usual = np.array([2.0, 3.0, 2.5, 1.0])
    covariance = 0.002 * np.eye(4) + 0.01 * np.outer(usual, usual)
    change = 0.08 * usual + [0.02, 0.7, -0.03, 0.01]
    oracle = sm.GLS(change, np.eye(4)[:, [1]], covariance).fit().params[0]
    assert select_shifts(change, covariance, usual, 3).ms == {1: pytest.approx(oracle)}


@pytest.mark.parametrize("seed", [43, 249, 301])
def test_the_search_ends_where_moving_its_changes_goes_round_in_a_circle(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(12, 3)) * [1, 1, 3] + rng.choice([0, 10], (12, 1)) * [0, 0, 1]
    mixing = rng.normal(size=(12, 3, 3))
    covariances = mixing @ mixing.transpose(0, 2, 1) + 0.1 * np.eye(3)
    assert find_changepoints(values, covariances, np.ones(3), 0.02).points
