import numpy as np
import pandas as pd
import pytest

import framecost
from benchmarks.growth import (
    EARLY_KNEES,
    LAWS,
    OTHER_CURVES,
    decades_table,
    doubling_table,
    experiment,
    gameplay,
    public_experiments,
    score_all_pairs,
    score_law,
    table,
    two_kind_table,
)
from benchmarks.simulate import TROUBLED, Play, make_game, simulate


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("seed", [0, 1])
def test_the_law_is_found_and_predicts_past_the_range(law, seed, tmp_path):
    game, capture, top = experiment(law, seed, drift=False)
    framecost.fit(capture).save(tmp_path / "model.json")
    model = framecost.load(tmp_path)
    assert model.channels["ms"].costs["boids"].law == law
    prediction = model.predict(boids=1.5 * top)
    assert prediction.ms == pytest.approx(game.work({"boids": 1.5 * top}), rel=0.05)
    assert prediction.extrapolated
    assert any(finding.code == "curved" for finding in model.findings) == (law != "linear")


def test_only_the_curved_kind_of_several_is_bent():
    _, capture, _ = gameplay("quadratic", 0, drift=True)
    laws = [cost.law for cost in framecost.fit(capture).channels["ms"].costs.values()]
    assert laws == ["quadratic", "linear", "linear", "linear"]


def test_neither_drift_on_a_ramp_nor_many_frames_at_five_counts_buy_a_curve():
    curved = 0
    for seed in range(40):
        game = make_game(seed, kinds=1)
        ((kind, typical),) = game.typical.items()
        levels = np.linspace(0.3, 2, 5 if seed % 2 else 500) * typical
        counts = pd.DataFrame({kind: np.repeat(levels.round(), 5000 // len(levels))})
        capture = simulate(game, Play(frames=5000, **TROUBLED), seed, counts)
        curved += framecost.fit(capture).channels["ms"].costs[kind].law != "linear"
    assert curved <= 1


def test_a_curve_is_found_under_a_cap():
    game, capture, top = experiment("quadratic", 3, drift=False)
    model = framecost.fit(capture.assign(ms=capture.ms.clip(lower=1000 / 120)))
    assert model.channels["ms"].costs["boids"].law == "quadratic"
    assert model.predict(boids=top).ms == pytest.approx(game.work({"boids": top}), rel=0.02)
    assert model.predict(boids=5).ms == pytest.approx(1000 / 120, rel=0.01)


def test_intervals_past_the_range_take_in_laws_that_fit_as_well():
    rng = np.random.default_rng(0)
    boids = np.arange(100, 900, 100)
    data = pd.DataFrame({"boids": boids, "ms": 2 + 0.01 * boids + rng.normal(0, 0.3, 8)})
    chosen, line = framecost.fit(data), framecost.fit(data, shape={"boids": "linear"})
    assert chosen.predict(boids=500).high == line.predict(boids=500).high
    assert chosen.predict(boids=2400).high > 1.05 * line.predict(boids=2400).high


def test_past_a_blow_up_there_is_no_steady_frame():
    _, capture, top = experiment("blowup", 0, drift=False)
    assert framecost.fit(capture).predict(boids=3 * top).ms is None


def test_public_experiments_are_predicted_across_their_range(shared):
    for name, runs in public_experiments(shared / "public" / "experiments"):
        model = framecost.fit(runs, count="n", time="ms")
        rows = pd.concat(runs)
        medians = rows.groupby(rows.n // 100).median()
        predicted = [model.predict(n=n).ms for n in medians.n]
        np.testing.assert_allclose(predicted, medians.ms, rtol=0.1, err_msg=name)


@pytest.mark.parametrize("law", ["knee", "blowup", "quadratic"])
def test_a_table_of_eight_rows_shows_a_plain_curve(law):
    boids = np.linspace(250, 2000, 8)
    ms = (1.5 + 0.01 * LAWS[law](boids, 2000)) * np.random.default_rng(0).normal(1, 0.005, 8)
    assert (
        framecost.fit(pd.DataFrame({"boids": boids, "ms": ms})).channels["ms"].costs["boids"].law
        == law
    )


@pytest.mark.parametrize(
    ("make", "law"),
    [(two_kind_table, "knee"), (two_kind_table, "blowup"), (doubling_table, "quadratic")],
)
def test_a_plain_curve_is_not_missed_in_a_table_with_few_rows_to_spare(make, law):
    models = (framecost.fit(make(law, seed, drift=False)[1]) for seed in range(20))
    assert sum(model.channels["ms"].costs["boids"].law == "linear" for model in models) <= 3


def test_the_last_spare_row_is_never_spent_on_a_curve():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        data = pd.DataFrame(rng.integers(10, 300, (6, 2)), columns=["ants", "bees"])
        data["ms"] = (2 + data @ [0.015, 0.01]) * rng.normal(1, 0.03, 6)
        cost = framecost.fit(data, shape={"ants": "cubic"}).channels["ms"].costs["bees"]
        assert (cost.law, cost.low is None) == ("linear", False)


def test_an_exponential_over_a_narrow_range_of_large_counts_does_not_overflow():
    boids = np.arange(100_000, 100_120, 10)
    ms = 5 * np.exp(2e-4 * (boids - boids[0]))
    model = framecost.fit(pd.DataFrame({"boids": boids, "ms": ms}), shape={"boids": "exp"})
    assert model.predict(boids=boids[-1]).ms == pytest.approx(ms[-1], rel=1e-3)


def test_four_counts_are_no_evidence_of_a_blow_up_but_do_not_rule_one_out():
    boids = np.repeat([800, 4000, 15_000, 50_000], 400)
    ms = (1 + 3e-4 * boids / (1 - boids / 70_000)) * np.random.default_rng(0).normal(1, 0.01, 1600)
    model = framecost.fit(pd.DataFrame({"boids": boids, "ms": ms}))
    assert model.channels["ms"].costs["boids"].law == "quadratic"
    result = framecost.budget(model, {"boids": 80_000}, ms=1000)
    assert (result.ms < 200, result.verdict) == (True, "unsure")


def test_growth_that_is_steeper_than_the_square_is_seldom_called_a_blow_up():
    scores = pd.DataFrame([score_all_pairs(2.5, seed) for seed in range(20)]).mean()
    assert scores["called a blow-up"] <= 0.1
    assert scores["error"] < 0.2


@pytest.mark.parametrize("curve", ["saturating", *OTHER_CURVES])
@pytest.mark.parametrize("make", [experiment, table])
def test_a_cost_that_levels_off_earns_no_false_pass(make, curve):
    assert [score_law(make, curve, seed)["false fits"] for seed in range(4)] == [0] * 4


def test_a_cost_that_levels_off_gives_only_a_least_number_that_fit():
    _, capture, top = experiment("saturating", 0, drift=False)
    model = framecost.fit(capture)
    most = framecost.budget(model, {"boids": top}, ms=40).max_counts["boids"]
    assert (most.count, most.note.startswith("at least")) == (None, True)
    assert top < most.low < 2.1 * top
    verdicts = [framecost.budget(model, {"boids": most.low + n}, ms=40).verdict for n in (0, 1)]
    assert verdicts == ["fits", "unsure"]
    both = framecost.budget(
        {"a": model, "b": framecost.fit(capture.assign(ms=1.2 * capture["ms"]))},
        {"boids": top},
        ms=40,
    )
    assert top < both.max_counts["boids"].low < most.low


def test_a_blow_up_that_a_short_table_only_hints_at_seldom_fits():
    assert np.mean([score_law(doubling_table, "blowup", s)["false fits"] for s in range(60)]) < 0.12


@pytest.mark.parametrize("curve", EARLY_KNEES)
@pytest.mark.parametrize("seed", range(3))
def test_a_knee_among_the_small_counts_of_a_sweep_over_decades_is_found(curve, seed):
    game, sweep, top = decades_table(curve, seed, drift=False)
    model, scene = framecost.fit(sweep), {"boids": 1.5 * top}
    assert model.frame.costs["boids"].law == "knee"
    assert model.predict(scene).ms == pytest.approx(game.work(scene), rel=0.05)


@pytest.mark.parametrize("curve", [lambda n: 0.01 * n + 1e-4 * n**2, lambda n: 0.002 * n**1.5])
def test_a_curve_does_not_split_the_cost_of_counts_that_move_as_one(curve):
    rng = np.random.default_rng(0)
    n = np.repeat(rng.integers(10, 400, 60), 100)
    ms = (2 + curve(n)) * rng.lognormal(0, 0.03, len(n))
    model = framecost.fit(
        pd.DataFrame({"frame": range(len(n)), "mobs": n, "guns": 2 * n, "ms": ms})
    )
    assert model.frame.costs["mobs"].ms is None
    assert model.frame.costs["guns"].ms is None
    [joint] = model.frame.joint
    assert joint.ms == pytest.approx(curve(n.mean() + 1) - curve(n.mean()), rel=0.15)
    assert any("on a curve" in finding.message for finding in model.findings)
