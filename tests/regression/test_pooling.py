import numpy as np
import pytest

from framecost.regression.pooling import Pooled, PriorMean, fit_pooled


def problem(seed, rows=400, number=120, spread=0.05):
    rng = np.random.default_rng(seed)
    trait, group = rng.exponential(size=number), rng.integers(3, size=number)
    true = (0.3 + 0.7 * trait) * np.exp(0.4 * (group - 1) + rng.normal(0, spread, number))
    design = rng.poisson(0.05, (rows, number)) * 2.0
    prior = PriorMean(
        np.column_stack([np.ones(number), trait]), np.eye(3)[group], np.array([0, 0, 1, 1, 1])
    )
    return design, design @ true + rng.normal(size=rows), prior, true


@pytest.mark.parametrize("seed", range(3))
def test_pooling_halves_the_error_of_least_squares(seed):
    design, target, prior, true = problem(seed)
    found = fit_pooled(design, target, prior, Pooled.start(prior), 7)
    plain = np.linalg.lstsq(design, target)[0]
    errors = [np.median(np.abs(each / true - 1)) for each in (found.shrinkage.values, plain)]
    assert errors[0] < errors[1] / 2


def test_a_coefficient_with_no_data_gets_what_its_features_say():
    design, target, prior, true = problem(5)
    target -= design[:, :10] @ true[:10]
    design[:, :10] = 0
    found = fit_pooled(design, target, prior, Pooled.start(prior), 7)
    assert found.shrinkage.values[:10] == pytest.approx(true[:10], rel=0.2)


def test_the_covariance_is_that_of_the_whole_linear_model():
    design, target, prior, _ = problem(6, number=30)
    before = fit_pooled(design, target, prior, Pooled.start(prior), 6).state
    found = fit_pooled(design, target, prior, before, 1)
    # Given the errors of the prior mean, the coefficients are a ridge regression.
    ridge = np.linalg.inv(design.T @ design / before.noise + np.diag(1 / before.variances))
    assert found.own_factor.T @ found.own_factor == pytest.approx(ridge, rel=1e-6, abs=1e-12)
    whitened = found.whiten(np.eye(30))
    assert found.covary(whitened) == pytest.approx(whitened @ whitened.T)
    assert (np.einsum("ij,ij->i", whitened, whitened) > ridge.diagonal()).all()


def test_the_noise_of_the_rows_is_estimated():
    design, target, prior, _ = problem(7, rows=900)
    found = fit_pooled(4 * design, 4 * target, prior, Pooled.start(prior), 7)
    assert 16 < found.state.noise < 32
