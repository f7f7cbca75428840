"""Partial correlations against statsmodels, and parts that are told from strangers."""

import numpy as np
import pytest
import statsmodels.api as sm

from framecost.regression.affinity import correlate_partially, measure_affinity


@pytest.mark.parametrize("seed", range(5))
def test_partial_correlations_match_those_from_t_values(seed):
    rng = np.random.default_rng(seed)
    parts = rng.normal(size=(200, 4)) @ rng.normal(size=(4, 4))
    whole = parts @ rng.normal(size=4) + rng.normal(size=200)
    fit = sm.OLS(whole, parts).fit()
    expected = fit.tvalues / np.sqrt(fit.tvalues**2 + fit.df_resid)
    assert correlate_partially(parts, whole[:, None])[:, 0] == pytest.approx(expected, abs=1e-4)


def test_a_part_that_hardly_varies_and_a_nested_one_are_found_in_their_whole():
    large, inner, steady, stranger = np.random.default_rng(0).normal(size=(4, 1000))
    parts = np.column_stack([large + inner, inner, steady / 1000])
    affinity = measure_affinity(parts, np.column_stack([parts[:, 0] + parts[:, 2], stranger]))
    assert affinity[:, 0].min() > 0.5
    assert np.abs(affinity[:, 1]).max() < 0.15
