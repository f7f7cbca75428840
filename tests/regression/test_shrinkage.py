import numpy as np
import pytest
from scipy import integrate, stats

from framecost.regression import shrinkage
from framecost.regression.shrinkage import shrink


def measure(seed, spread, error, number=600):
    rng = np.random.default_rng(seed)
    true = np.exp(rng.normal(-(spread**2) / 2, spread, number))
    errors = np.full(number, error)
    return true, true + rng.normal(0, errors), errors


@pytest.mark.parametrize(("spread", "error"), [(0.05, 0.3), (0.3, 0.1), (1.0, 0.5)])
def test_shrunken_values_beat_the_measured_ones_and_their_intervals_hold(spread, error):
    true, measured, errors = measure(1, spread, error)
    found = shrink(measured, errors, np.ones(len(true)), np.zeros(len(true)))
    assert np.abs(found.values - true).mean() < np.abs(measured - true).mean()
    assert (found.values > 0).all()
    assert ((found.quantile(0.025) < true) & (true < found.quantile(0.975))).mean() > 0.92


@pytest.mark.parametrize("spread", [0.05, 0.2, 0.8])
def test_the_prior_has_the_spread_of_the_values(spread):
    _, measured, errors = measure(2, spread, 0.01)
    found = shrink(measured, errors, np.ones(len(errors)), np.zeros(len(errors)))
    assert found.prior_sd(0.8) == pytest.approx(spread, rel=0.15)


def test_a_value_that_is_clearly_off_is_left_there():
    _, measured, errors = measure(3, 0.03, 0.1)
    measured[0] = 3
    found = shrink(measured, errors, np.ones(len(errors)), np.zeros(len(errors)))
    assert found.values[0] == pytest.approx(3, rel=0.02)
    assert np.flatnonzero(found.chance_above(np.full(len(errors), 1.3)) > 0.95).tolist() == [0]


@pytest.mark.parametrize("at", [0, 1, 2])
def test_a_posterior_matches_scipys_quadrature(at):
    _, measured, errors = measure(4, 0.4, 0.3)
    measured[:3] = 0.2, 1.0, 2.5
    found = shrink(measured, errors, np.ones(len(errors)), np.zeros(len(errors)))
    scales = shrinkage._SCALES

    def density(value):
        prior = found.weights @ stats.lognorm.pdf(value, scales, scale=np.exp(-(scales**2) / 2))
        return prior * stats.norm.pdf(measured[at], value, errors[at])

    whole = integrate.quad(density, 0, 6, points=[0.9, 1, 1.1])[0]
    square = integrate.quad(lambda v: v**2 * density(v), 0, 6, points=[0.9, 1, 1.1])[0]
    assert found.mean_square(np.zeros(len(errors)))[at] == pytest.approx(square / whole, rel=0.02)
