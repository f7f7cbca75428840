import numpy as np
from scipy.signal import lfilter

from framecost.regression.whitening import Past, innovations, learn


def test_the_memory_of_an_autoregression_is_recovered():
    shocks = np.random.default_rng(0).normal(size=(4000, 1))
    series = lfilter([1], [1, -0.6, -0.25], shocks, axis=0)
    past = Past.of(np.zeros(4000, int))
    memory = learn(past, series, np.ones(4000))
    np.testing.assert_allclose(memory[:2], [0.6, 0.25], atol=0.05)
    assert np.corrcoef(innovations(past, memory, series)[9:, 0], shocks[9:, 0])[0, 1] > 0.995


def test_no_run_is_predicted_from_the_run_before():
    values = np.random.default_rng(1).normal(size=(300, 2))
    past = Past.of(np.repeat([0, 200], [200, 100]))
    memory = np.full(len(past.reach), 0.1)
    changed = values + 50 * (np.arange(300) < 200)[:, None]
    np.testing.assert_allclose(
        innovations(past, memory, values)[200:], innovations(past, memory, changed)[200:], atol=1e-9
    )
