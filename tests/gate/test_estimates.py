import json

import msgspec
import numpy as np
import pandas as pd
import pytest

import framecost
from framecost.fitting import plot_data
from framecost.gate.estimates import estimate_at_load
from framecost.gate.reference import reference_between
from tests.nights import ACTORS_UP, COSTS, GAME, capture, codes, model, night


def test_an_estimate_holds_each_kinds_time_at_the_reference_load_and_the_overhead():
    base, new = model(1), model(2, more=1.3)
    reference = reference_between([base], [new])
    true = [*(cost * reference.counts[kind] for kind, cost in COSTS.items()), GAME.overhead]
    for estimate in estimate_at_load([base, new], "", reference):
        np.testing.assert_allclose(estimate.ms, true, rtol=0.08)


@pytest.mark.parametrize("play", [{"dearer": ACTORS_UP}, {"motion": "constant"}])
def test_no_verdict_or_plan_depends_on_the_data_kept_for_plots(monkeypatch, play):
    def answers():
        runs = [framecost.fit(capture(seed, **play)) for seed in (1, 2)]
        found = framecost.compare(*runs), framecost.history(runs), framecost.plan(runs[0])
        return json.loads(msgspec.json.encode([*found, framecost.budget(runs[0], fps=90)]))

    before = answers()
    monkeypatch.setattr(plot_data, "_MOST_POINTS", 7)
    monkeypatch.setattr(plot_data, "_MOST_SPANS", 7)
    assert answers() == before


@pytest.mark.parametrize("shape", ["exp", "knee", "poly6"])
@pytest.mark.parametrize("noise", [0, 1e-9, 0.01])
def test_nearly_singular_fits_are_compared_and_followed(shape, noise):
    def table(seed):
        rng = np.random.default_rng(seed)
        ants = rng.integers(20, 300, 12)
        ms = (2 + 0.12 * ants) * rng.normal(1, noise, 12)
        data = pd.DataFrame({"ants": ants, "bees": 2 * ants, "ms": ms})
        return framecost.fit(data, shape={"ants": shape})

    models = list(map(table, range(6)))
    assert framecost.history(models).changes == []
    assert framecost.compare(models[:3], models[3:]).verdict != "regressed"


def test_runs_on_another_device_are_unlike_for_fit_and_for_the_gate_alike(tmp_path):
    for seed, device in enumerate(["Deck", "Tower"]):
        text = capture(seed, scale=1 + seed).to_csv(index=False)
        (tmp_path / f"{device}.csv").write_text(f"# device: {device}\n{text}")
    with pytest.raises(framecost.FramecostError, match="differ in 'device'"):
        framecost.fit(tmp_path)
    result = framecost.compare(tmp_path / "Deck.csv", tmp_path / "Tower.csv")
    assert (result.verdict, result.findings[0].code) == ("unsure", "unlike")


def test_a_count_that_is_no_longer_logged_is_not_blamed_on_the_others():
    result = framecost.compare(model(1), capture(2).drop(columns="bodies"))
    assert (result.verdict, "vanished" in codes(result)) == ("unsure", True)


@pytest.mark.parametrize("change", [{"dearer": (("actors", 20),)}, {"overhead": 15.0}], ids=str)
def test_a_very_large_step_brings_no_false_changes_with_it(change):
    nights = [night(build, **(change if build >= 12 else {})) for build in range(24)]
    assert [found.index for found in framecost.history(nights).changes] == [12]
