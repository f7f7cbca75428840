"""The gate and the history on simulated levels of many assets."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import framecost
from benchmarks.asset_gate import fit_night, with_script
from benchmarks.simulate_level import make_level, walk_level
from framecost.gate.asset_index import ALL_ASSETS

FRAMES = 3000
LEVEL = make_level(1, assets=70)
# The one that these walks meet most.
ASSET = sum(walk_level(LEVEL, s, FRAMES)[LEVEL.costs.index].gt(0).mean() for s in range(9)).idxmax()
BUILDS = {
    "clean": LEVEL,
    "scripted": with_script(LEVEL, ASSET, 0.1),
    "all dearer": replace(LEVEL, costs=1.4 * LEVEL.costs),
    "slow machine": replace(LEVEL, costs=1.4 * LEVEL.costs, overhead=1.4 * LEVEL.overhead),
}


@cache
def night(seed, build="clean", **options):
    return fit_night(BUILDS[build], seed, frames=FRAMES, **options)


def test_another_walk_with_other_assets_is_no_regression():
    for seed in (1, 2, 3):
        result = framecost.compare(night(0), night(seed))
        assert result.verdict != "regressed"
        assert result.channels["ms"].assets == []
        assert not {"appeared", "vanished"} & {finding.code for finding in result.findings}
    assert list(result.reference) == [ALL_ASSETS]


@pytest.mark.parametrize("base", [{}, {"catalogue": False}, {"catalogue": False, "method": "ols"}])
def test_the_one_asset_that_got_dearer_is_named_alone(base):
    result = framecost.compare(night(0, **base), night(5, "scripted"))
    assert result.regressed == [ASSET]
    [asset] = result.channels["ms"].assets
    assert asset.change.ms / asset.count == pytest.approx(0.1, rel=0.25)
    assert ASSET in result.reasons[0]


def test_an_asset_that_got_cheaper_fails_nothing():
    result = framecost.compare(night(5, "scripted"), night(0))
    assert result.verdict != "regressed"
    assert [(a.name, a.status) for a in result.channels["ms"].assets] == [(ASSET, "fell")]


def test_a_clear_rise_under_the_least_that_counts_is_only_named():
    result = framecost.compare(night(0), night(5, "scripted"), min_percent=90)
    assert result.regressed == []
    assert [f.names for f in result.findings if f.code == "dearer-asset"] == [(ASSET,)]


@pytest.mark.parametrize("build", ["all dearer", "slow machine"])
def test_no_single_asset_is_blamed_when_all_rose(build):
    result = framecost.compare(night(0), night(1, build))
    assert ALL_ASSETS in result.regressed
    assert result.channels["ms"].assets == []
    whole = result.channels["ms"].costs[0]
    assert whole.percent == pytest.approx(40, abs=12)


def test_the_history_dates_the_step_and_the_gate_fails_from_it(tmp_path):
    nights = [*map(night, range(5)), *(night(seed, "scripted") for seed in (5, 6, 7))]
    assert framecost.history(nights[:5]).changes == []
    history = framecost.history(nights, output=tmp_path / "trends")
    assert [(c.name, c.index, c.shape) for c in history.changes] == [(ASSET, 5, "step")]
    [trend] = [each for each in history.series[0].trends if each.name == ASSET]
    assert trend.fitted[-1] - trend.fitted[0] == pytest.approx(0.1, rel=0.2)
    assert ASSET in (tmp_path / "trends" / "history.html").read_text("utf-8")

    for number, model in enumerate(nights):
        model.save(tmp_path / "store" / f"{number}.json")
    verdict = framecost.compare(nights[-1], history=tmp_path / "store", output=tmp_path / "out")
    assert verdict.regressed == [ASSET]
    for name in ("compare.html", "compare.md", "junit.xml"):
        assert ASSET in (tmp_path / "out" / name).read_text("utf-8")


def test_an_asset_that_the_base_never_had_is_tested_against_the_nights_since(tmp_path, monkeypatch):
    monkeypatch.setattr("framecost.gate.baseline.MOST_BASE_RUNS", 1)
    first = fit_night(replace(LEVEL, unplaced=[*LEVEL.unplaced, ASSET]), 9, frames=FRAMES)
    alone = framecost.compare(first, night(5, "scripted"))
    assert alone.regressed == []
    assert [f.names[0] for f in alone.findings if f.code == "new-assets"] == [ASSET]
    for number, model in enumerate([first, night(0), night(1)]):
        model.save(tmp_path / f"{number}.json")
    assert framecost.compare(night(5, "scripted"), history=tmp_path).regressed == [ASSET]


def test_other_kinds_threads_and_memory_are_judged_beside_the_assets(tmp_path):
    LEVEL.catalogue.to_csv(tmp_path / "catalogue.csv")

    def play(level, seed, actor_ms):
        walk, dice = walk_level(level, seed, FRAMES), np.random.default_rng(seed)
        actors = dice.integers(100, 300, FRAMES // 50).repeat(50)
        game_ms = (0.5 + actor_ms * actors) * dice.lognormal(0, 0.02, FRAMES)
        heap = 100 + walk[level.costs.index].sum(axis=1) + 0.1 * actors
        walk = walk.rename(columns={"ms": "render_thread_ms"})
        frame_ms = np.maximum(game_ms, walk["render_thread_ms"]) + 0.1
        return walk.assign(actors=actors, game_thread_ms=game_ms, frame_ms=frame_ms, heap_mb=heap)

    base, new = play(LEVEL, 0, 0.01), play(BUILDS["scripted"], 5, 0.015)
    result = framecost.compare(base, new, assets=tmp_path / "catalogue.csv", ms=50)
    assert sorted(result.regressed) == [ASSET, "actors"]
    assert result.worsened == []
    assert [asset.name for asset in result.channels["render_thread_ms"].assets] == [ASSET]
