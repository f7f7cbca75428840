"""Scenes that leave out a count which rose and fell. All simulated."""

import numpy as np
import pandas as pd
import pytest

import framecost


@pytest.fixture(scope="module")
def play():
    rng = np.random.default_rng(0)
    enemies, bullets = (rng.integers(0, top, 400).repeat(20) for top in (200, 1200))
    ms = (4 + 0.02 * enemies + 0.01 * bullets) * rng.normal(1, 0.02, len(enemies))
    return pd.DataFrame({"ms": ms, "enemies": enemies, "bullets": bullets})


def test_a_scene_does_not_fit_where_the_frames_like_it_did_not(play):
    recorded_ms = play.ms[play.enemies.between(150, 170)].quantile(0.95)
    result = framecost.budget(framecost.fit(play), {"enemies": 160}, fps=60)
    assert result.high < result.budget_ms < recorded_ms
    assert (result.verdict, result.cuts.counts) == ("unsure", None)
    assert [each.names for each in result.findings if each.code == "swings"] == [("bullets",)]


@pytest.mark.parametrize(
    ("scene", "options"),
    [
        ({"enemies": 160, "bullets": 600}, {"fps": 60}),
        ({"enemies": 160}, {"fps": 45}),
        ({"enemies": 160}, {"fps": 60, "percentile": "mean"}),
    ],
    ids=["all given", "room to spare", "the mean"],
)
def test_swings_that_cannot_break_the_budget_leave_a_pass(play, scene, options):
    assert framecost.budget(framecost.fit(play), scene, **options).verdict == "fits"


def test_a_budget_says_that_its_kinds_were_only_tested_apart():
    sweep = np.arange(1, 6) * 200
    table = pd.DataFrame({"enemies": [*sweep, *0 * sweep], "lights": [*0 * sweep, *sweep]})
    ms = (2 + table @ [0.004, 0.002]) * np.random.default_rng(0).normal(1, 0.01, len(table))
    result = framecost.budget(framecost.fit(table.assign(ms=ms)), dict(table.max()), fps=60)
    assert "one-at-a-time" in {each.code for each in result.findings}
