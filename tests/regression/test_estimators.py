import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.signal import lfilter

from framecost.regression.gls import fit_series
from framecost.regression.jackknife import cluster_starts, jackknife_scores
from framecost.regression.least_squares import Constraints, solve
from framecost.regression.noise import Observations
from framecost.regression.ordered_logit import fit_ordered_logit
from framecost.regression.robust import mad, median, quantiles
from framecost.regression.variance import estimate_t_dof

FREE = Constraints.of(2, {})


def test_the_jackknife_matches_leaving_each_cluster_out():
    rng = np.random.default_rng(0)
    design = sm.add_constant(rng.normal(size=(400, 2)))
    target, starts = rng.normal(size=400) + rng.normal(size=20).repeat(20), cluster_starts(400, 20)
    fit = solve(design, target)
    scores = jackknife_scores(design @ fit.cov_factor, target - design @ fit.coefs, starts)
    rests = (np.delete(np.arange(400), slice(start, start + 20)) for start in starts)
    moves = [fit.coefs - sm.OLS(target[rest], design[rest]).fit().params for rest in rests]
    np.testing.assert_allclose(scores @ fit.cov_factor.T, moves, atol=1e-4)


def test_quantiles_and_the_mad_match_numpy_and_scipy():
    values = np.random.default_rng(1).lognormal(size=1001)
    np.testing.assert_allclose(quantiles(values, [0, 0.333, 1]), np.quantile(values, [0, 0.333, 1]))
    assert mad(values) == pytest.approx(stats.median_abs_deviation(values, scale="normal"), 1e-4)


@pytest.mark.parametrize(("dof", "low", "high"), [(3, 3, 3.5), (8, 6, 11), (1000, 30, 40)])
def test_the_weight_of_the_tails_is_recovered(dof, low, high):
    values = np.random.default_rng(2).standard_t(dof, 40_000)
    assert low <= estimate_t_dof(values / mad(values)) <= high


def test_under_drift_the_series_estimator_is_as_good_as_gls_that_knows_the_noise():
    errors = []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        design = sm.add_constant(100 + np.cumsum(rng.normal(0, 4, 60)).repeat(10))
        work = design @ [3, 0.05]
        ms = work * (1 + lfilter([1], [1, -0.97], rng.normal(0, 0.004, 600)))
        observed = Observations(ms, np.ones(600), np.zeros(600, int), np.zeros(600, bool))
        oracle = sm.GLSAR(ms / work, design / work[:, None], rho=np.array([0.97])).fit().params
        own = fit_series(design, observed, FREE).solution.coefs
        errors.append(np.array([own[1], oracle[1], solve(design, ms).coefs[1]]) - 0.05)
    own, oracle, ordinary = np.std(errors, axis=0)
    assert own < 1.3 * oracle < ordinary


def test_costs_are_recovered_from_which_refresh_each_frame_made():
    rng = np.random.default_rng(3)
    design = sm.add_constant(rng.uniform(100, 900, 3000))
    work = design @ [4, 0.04]
    ms = np.ceil(work * rng.logistic(1, 0.02, 3000) / 10) * 10
    solution, jitter = fit_ordered_logit(design, ms, np.ones(3000), 10, FREE)
    np.testing.assert_allclose(solution.coefs, [4, 0.04], rtol=0.06)
    assert jitter == pytest.approx(0.02 * 1.81, rel=0.15)


@pytest.mark.parametrize("period", [3, 4, 5, 6, 10])
def test_the_median_of_very_many_values_does_not_alias_with_periodic_work(period):
    for length in (20_000 * period, 20_000 * period + 7):
        values = np.where(np.arange(length) % period == 0, 20.0, 10.0 + np.arange(length) % 7 / 7)
        assert median(values) < 11
