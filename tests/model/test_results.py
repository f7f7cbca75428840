"""Terms, laws and results, each against an oracle."""

import msgspec
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.tools.numdiff import approx_fprime

import framecost
from framecost.model.export import trace
from framecost.model.laws import SHAPES
from framecost.model.laws.base import NonlinearLaw
from framecost.model.laws.standard import Blowup, Linear, Quadratic
from framecost.model.results import Results
from framecost.model.run_statistics import hitch_overdispersion, summarize_runs
from framecost.model.terms.standard import Alternative, Count, Intercept

SCENE = {"ants": 120.0, "bees": 40.0}


@pytest.fixture(scope="module")
def fits():
    """framecost's results and statsmodels', for 1, ants, ants² and bees."""
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.integers(10, 200, (30, 2)), columns=list(SCENE))
    ms = 2 + 0.02 * data.ants + 1e-4 * data.ants**2 + 0.01 * data.bees + rng.normal(0, 0.1, 30)
    model = framecost.fit(data.assign(ms=ms), method="ols", shape={"ants": "quadratic"})
    design = np.column_stack([np.ones(30), data.ants, data.ants**2, data.bees])
    return model.channels["ms"].results, sm.OLS(ms.to_numpy(), design).fit()


@pytest.mark.parametrize(
    ("ask", "rows"),
    [
        (lambda r: r.contrast(SCENE), [[1, 120, 120**2, 40]]),
        (lambda r: r.marginal(SCENE, ["bees", "ants"]), [[0, 0, 0, 1], [0, 1, 240, 0]]),
        (
            lambda r: r.contribution(SCENE, [["ants"], SCENE]),
            [[0, 120, 120**2, 0], [0, 120, 120**2, 40]],
        ),
        (lambda r: r.contrast(SCENE, {"ants": 100, "bees": 50}), [[0, 20, 120**2 - 100**2, -10]]),
        (lambda r: r.marginal(SCENE, list(SCENE)).combine([1, -2]), [[0, 1, 240, -2]]),
    ],
)
def test_effects_match_statsmodels_contrasts(fits, ask, rows):
    results, oracle = fits
    effects, expected = ask(results), oracle.t_test(np.array(rows, float))
    np.testing.assert_allclose(
        np.transpose(effects.band()), np.c_[expected.effect, expected.conf_int()], 1e-6
    )
    covariance = effects.cov_factor @ effects.cov_factor.T
    np.testing.assert_allclose(covariance, oracle.cov_params(np.array(rows, float)), 1e-6)


def law_of(name):
    law = SHAPES[name]
    if isinstance(law, NonlinearLaw):
        return msgspec.structs.replace(law.at(0.7, np.array([10, 200])), linearized=True)
    return law


@pytest.mark.parametrize("name", SHAPES)
def test_every_law_saves_itself_and_gives_its_derivatives(name):
    term = Count("n", law_of(name))
    assert msgspec.json.decode(msgspec.json.encode(term), type=Count) == term
    expected = np.ravel(
        approx_fprime(
            np.array([50.0]), lambda n: np.ravel(term.columns({"n": n})), 1e-3, centered=True
        )
    )
    for at, slope in enumerate(term.derivatives({"n": np.array(50.0)}, "n")):
        assert slope == pytest.approx(expected[at], rel=1e-6, abs=1e-9)


@pytest.mark.parametrize("name", SHAPES)
def test_a_traced_law_replays_to_the_same_values(name):
    law, counts, values = law_of(name), np.array([0.0, 50, 190, 5000]), []
    program = trace(law.basis, 1)
    for function, *places in program.steps:
        if function in ("input", "constant"):
            values.append(counts if function == "input" else float(places[0]))
        else:
            values.append(getattr(np, function)(*(values[place] for place in places)))
    np.testing.assert_array_equal([values[at] for at in program.outputs], law.basis(counts))


def line(**more):
    fields = {"terms": [Intercept(), Count("ants")], "coefs": [2, 0.1], "critical_value": 2}
    return Results(**{"cov_factor": [[0.0], [0.0]]} | fields | more)


def test_what_was_not_measured_is_unknown():
    results = line(constants={"bees": 40.0})
    np.testing.assert_allclose(results.predict({"ants": 10, "bees": [40, 41]}).ms, [3, np.nan])
    added = results.contribution({"ants": 10, "bees": 41}, [["ants"], ["bees"]]).values
    np.testing.assert_allclose(added, [1, np.nan])
    assert np.isnan(results.marginal(SCENE, ["bees"]).values).all()
    assert np.isnan(Results().predict(SCENE)).all()


def test_only_what_is_clear_of_the_null_space_is_estimable():
    results = line(null_space=[[-50, 1]])
    np.testing.assert_allclose(results.predict({"ants": [50, 80]}).ms, [7, np.nan])


def test_alternatives_widen_an_interval_only_past_the_measured_range():
    steeper, endless = Alternative(Quadratic(), [0.1, 1e-4]), Alternative(Blowup(400), [0.01])
    results = line(terms=[Intercept(), Count("ants", Linear(), (0, 100), [steeper, endless])])
    ms, _, high = results.predict({"ants": [100, 200, 500]})
    np.testing.assert_allclose(high - ms, [0, 1e-4 * (200**2 - 100**2), np.inf])


def test_run_statistics_hold_each_runs_level_and_the_noise_of_a_visit():
    rng = np.random.default_rng(0)
    measured = np.repeat([10.0, 11.0], [40_000, 20_000]) * rng.normal(1, 0.02, 60_000)
    runs = summarize_runs(
        measured, np.full(60_000, 10.0), lengths=[2, 1], still=False, frames=60_000, rank=1
    )
    np.testing.assert_allclose(np.mean(runs.profiles, axis=1), [0, np.log(1.1)], atol=0.002)
    assert runs.visit_sd == pytest.approx(0.02 / 20**0.5, rel=0.15)


def test_hitches_in_one_spell_are_overdispersed_and_random_ones_are_not():
    random = np.random.default_rng(0).poisson(0.2, 600)
    assert hitch_overdispersion(random.tolist(), random.sum()) == 1
    assert hitch_overdispersion([0] * 550 + [2] * 50, 100) == pytest.approx(100)
