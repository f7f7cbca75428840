import numpy as np
from scipy.signal import lfilter

from framecost.regression.autoregression import LagBands, fit_autoregression, innovations


def test_the_coefficients_of_an_autoregression_are_recovered():
    shocks = np.random.default_rng(0).normal(size=(4000, 1))
    series = lfilter([1], [1, -0.6, -0.25], shocks, axis=0)
    bands = LagBands.of(np.zeros(4000, int))
    ar_coefs = fit_autoregression(bands, series, np.ones(4000))
    np.testing.assert_allclose(ar_coefs[:2], [0.6, 0.25], atol=0.05)
    assert np.corrcoef(innovations(bands, ar_coefs, series)[9:, 0], shocks[9:, 0])[0, 1] > 0.995


def test_no_run_is_predicted_from_the_run_before():
    values = np.random.default_rng(1).normal(size=(300, 2))
    bands = LagBands.of(np.repeat([0, 200], [200, 100]))
    ar_coefs = np.full(len(bands.longest_lag), 0.1)
    changed = values + 50 * (np.arange(300) < 200)[:, None]
    np.testing.assert_allclose(
        innovations(bands, ar_coefs, values)[200:],
        innovations(bands, ar_coefs, changed)[200:],
        atol=1e-9,
    )
