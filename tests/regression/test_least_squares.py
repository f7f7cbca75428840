import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import nnls

import framecost
from framecost.regression.least_squares import Constraints, minimum_norm, solve

NIST = {
    "Norris": 1, "Pontius": 2, "NoInt1": 1, "NoInt2": 1, "Filip": 10, "Longley": 1,
    "Wampler1": 5, "Wampler2": 5, "Wampler3": 5, "Wampler4": 5, "Wampler5": 5,
}  # fmt: skip


def random_table(seed):
    rng = np.random.default_rng(seed)
    kinds, rows = rng.integers(1, 7), rng.integers(12, 200)
    table = pd.DataFrame(
        {
            f"kind{'abcdef'[i]}": rng.integers(0, 10 ** rng.integers(1, 5), rows)
            for i in range(kinds)
        }
    )
    costs = rng.uniform(-1, 3, kinds) / table.mean()
    return table, table @ costs + rng.normal(20, 1, rows), rng


def numbers(model):
    channel = model.channels[model.time]
    return np.array([[e.ms, e.low, e.high] for e in [channel.overhead, *channel.costs.values()]])


@pytest.mark.parametrize(("name", "degree"), NIST.items())
def test_the_fit_matches_nists_certified_values(shared, name, degree):
    text = (shared / "public" / "nist" / f"{name}.dat").read_text()
    certified = np.array(re.findall(r"^\s*B\d+\s+(\S+)\s+(\S+)\s*$", text, re.M), float)
    data = np.loadtxt(text.rpartition("Data:")[2].splitlines()[1:], ndmin=2)
    counts = [f"x{i}" for i in range(1, data.shape[1])]
    origin = name.startswith("NoInt")
    model = framecost.fit(
        pd.DataFrame(data, columns=["y", *counts]),
        time="y", count=counts, unit="ms", method="ols",
        shape={"x1": f"poly{degree}"}, pin={"overhead": 0} if origin else {},
    )  # fmt: skip
    results = model.channels["y"].results
    digits = 5 if name == "Wampler5" else 7
    np.testing.assert_allclose(results.coefs[origin:], certified[:, 0], rtol=10**-digits)
    errors = np.linalg.norm(results.cov_factor, axis=1)[origin:]
    np.testing.assert_allclose(errors, certified[:, 1], rtol=1e-5, atol=1e-8 * (name < "Wampler3"))
    r2 = float(re.search(r"R-Squared\s+(\S+)", text)[1])
    assert model.channels["y"].r2 == pytest.approx(r2, rel=1e-7)


@pytest.mark.parametrize("seed", range(15))
def test_ols_matches_statsmodels(seed):
    table, ms, _ = random_table(seed)
    model = framecost.fit(table.assign(ms=ms), method="ols")
    oracle = sm.OLS(ms, sm.add_constant(table)).fit()
    np.testing.assert_allclose(numbers(model), np.c_[oracle.params, oracle.conf_int()], rtol=1e-8)
    assert model.channels["ms"].r2 == pytest.approx(oracle.rsquared)
    np.testing.assert_allclose(model.correlations(), table.corr(), atol=1e-12)
    scene = table.iloc[0]
    band = oracle.get_prediction([1, *scene]).conf_int()[0]
    prediction = model.predict(scene.to_dict())
    np.testing.assert_allclose([prediction.low, prediction.high], band, rtol=1e-8)


@pytest.mark.parametrize("seed", range(5))
def test_a_weight_column_matches_weighted_least_squares(seed):
    table, ms, rng = random_table(seed)
    weights = rng.integers(1, 500, len(ms))
    model = framecost.fit(table.assign(ms=ms, samples=weights), method="ols")
    oracle = sm.WLS(ms, sm.add_constant(table), weights).fit()
    np.testing.assert_allclose(numbers(model), np.c_[oracle.params, oracle.conf_int()], rtol=1e-8)


def test_captures_fitted_together_match_one_fit_of_all_their_rows():
    table, ms, _ = random_table(3)
    whole = table.assign(ms=ms)
    parts = framecost.fit([whole[:5], whole[5:9], whole[9:]], method="ols")
    np.testing.assert_allclose(numbers(parts), numbers(framecost.fit(whole, method="ols")))


def test_pinned_and_equal_costs_match_the_reduced_regression():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 99, (40, 3)), columns=["wolves", "bears", "trees"])
    ms = table @ [0.1, 0.12, 0.02] + rng.normal(3, 0.2, 40)
    model = framecost.fit(
        table.assign(ms=ms), method="ols", pin={"trees": 0.025}, equal=[["wolves", "bears"]]
    )
    oracle = sm.OLS(ms - 0.025 * table.trees, sm.add_constant(table.wolves + table.bears)).fit()
    expected = np.c_[oracle.params, oracle.conf_int()]
    np.testing.assert_allclose(numbers(model), [*expected, expected[1], [0.025] * 3])


@pytest.mark.parametrize("seed", range(10))
def test_non_negative_matches_scipy(seed):
    table, ms, _ = random_table(seed)
    model = framecost.fit(table.assign(ms=ms), method="ols", non_negative=True)
    expected = nnls(sm.add_constant(table).to_numpy(float), ms.to_numpy())[0]
    np.testing.assert_allclose(numbers(model)[:, 0], expected, rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_minimum_norm_matches_the_pseudoinverse(seed):
    rng = np.random.default_rng(seed)
    design = rng.normal(size=(rng.integers(3, 20), 3)) @ rng.normal(size=(3, 6))
    design *= 10 ** rng.uniform(-2, 2, 6)
    target = rng.normal(size=len(design))
    found = minimum_norm(solve(design, target)).coefs
    np.testing.assert_allclose(found, np.linalg.pinv(design, 1e-11) @ target, rtol=1e-5, atol=1e-9)


def test_groups_of_equal_costs_that_overlap_join():
    limits = Constraints.of(5, {4: 2.0}, [[0, 1], [1, 2], [3, 4]])
    found = solve(np.eye(5), np.arange(5.0), limits).coefs
    np.testing.assert_allclose(found, [1, 1, 1, 2, 2])
