"""Drives report.html in Chromium."""

import re

import numpy as np
import pandas as pd
import pytest

import framecost
from benchmarks.growth import experiment
from benchmarks.growth import table as sweep
from benchmarks.periodic import add_work
from benchmarks.products import with_product
from benchmarks.simulate import TROUBLED, Play, make_game, simulate
from benchmarks.simulate_unreal import simulate_unreal, write_unreal
from framecost.model.effects import Estimate
from framecost.reports import files
from framecost.reports.budget_words import HEADLINES
from framecost.reports.formatting import interval
from tests import meetings
from tests.edited import smoothed, with_finding
from tests.heaps import lod_model, visible_model
from tests.pages import assert_page_is_legible, assert_plots_are_legible


def tangled(samples, folder):
    """Two kinds that moved as one, one that saves time, and one that never changed."""
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.integers(10, 100, (24, 3)), columns=["</script><b>", "props", "fog"])
    data = data.assign(guns=2 * data.iloc[:, 0], lights=12)
    ms = 3 + data.iloc[:, :3] @ [0.1, 0.05, -0.02] + rng.normal(0, 0.05, 24)
    return framecost.fit(data.assign(ms=ms), count=list(data), method="ols")


MODELS = {
    "table": lambda samples, _: framecost.fit(samples / "models_actors.csv"),
    "play": lambda samples, _: framecost.fit(samples / "godot_play.csv"),
    "capped": lambda *_: framecost.fit(simulate(make_game(4), Play(cap_ms=9, **TROUBLED), 4)),
    "curve": lambda *_: framecost.fit(experiment("quadratic", 2000, True)[1]),
    "knee": lambda *_: framecost.fit(experiment("knee", 2001, False)[1]),
    "blowup": lambda *_: framecost.fit(experiment("blowup", 2001, False)[1]),
    "saturating": lambda *_: framecost.fit(experiment("saturating", 2001, False)[1]),
    "step": lambda *_: framecost.fit(experiment("step", 2000, False)[1], shape={"boids": "step"}),
    "knee in a table": lambda *_: framecost.fit(sweep("knee", 2000, False)[1]),
    "power": lambda *_: framecost.fit(
        experiment("quadratic", 1, False)[1], shape={"boids": "power"}
    ),
    "exp": lambda samples, _: framecost.fit(
        samples / "exponential.csv", time="y", count="x", shape={"x": "exp"}
    ),
    "threads": lambda _, folder: framecost.fit(
        write_unreal(folder / "run.csv", simulate_unreal(1, frames=6000, columns=40))
    ),
    "forty": lambda *_: framecost.fit(simulate(make_game(3, 40), Play(together=0.2, hold=20), 3)),
    "product": lambda *_: framecost.fit(simulate(with_product(make_game(5), 0.3), Play(), 5)),
    "periodic": lambda *_: framecost.fit(
        add_work(simulate(make_game(6), Play(), 6), make_game(6), [(6, 0.8), (300.0, 2.0)], 6)
    ),
    "tangled": tangled,
    "misfit": lambda samples, _: with_finding(MODELS["play"](samples, _), "misfit", "ms"),
}


def shown(page):
    ids = ["verdict", "frame", "interval", "steady", "headroom", "bottleneck"]
    texts = page.evaluate("ids => ids.map(id => document.getElementById(id).textContent)", ids)
    return dict(zip(ids, texts, strict=True))


def numbers(text):
    return [float(n.replace(",", "")) for n in re.findall(r"-?\d[\d,.]*", text)]


def assert_agrees(page, result, prediction):
    now = shown(page)
    assert now["verdict"] == HEADLINES[result.verdict]
    assert page.is_visible("#extrapolated") == result.extrapolated
    if result.ms is None:
        assert now["frame"] == "unknown"
        return
    assert numbers(now["frame"]) == pytest.approx([result.ms], rel=0.01)
    assert numbers(now["steady"]) == pytest.approx([prediction.work_ms], rel=0.01)
    near = {"rel": 0.01, "abs": 0.002 * result.ms}
    assert numbers(now["interval"]) == pytest.approx([result.low, result.high], **near)
    assert numbers(now["headroom"]) == pytest.approx([result.headroom_ms], **near)
    assert now["bottleneck"] == result.bottleneck


@pytest.mark.parametrize("name", MODELS)
def test_the_what_if_agrees_with_predict_and_budget(opened, samples, tmp_path, name):
    model = MODELS[name](samples, tmp_path)
    page = opened(framecost.report(model, tmp_path, fps=60, reserve="5%"))
    recorded = framecost.budget(model, fps=60, reserve="5%")
    assert_agrees(page, recorded, model.predict(recorded.counts))
    kinds = page.evaluate("shownPlatform.sliders.map(slider => slider.name)")[:5]
    assert kinds
    rng = np.random.default_rng(1)
    for reach in (0.05, 0.3, 1, 1, 2, 4):
        scene, along = dict(recorded.counts), rng.uniform(-0.8, 1) * reach
        for index, kind in enumerate(kinds):
            moved = along if reach < 1 else rng.uniform(-0.8, 1) * reach
            scene[kind] = round(abs(scene[kind] * (1 + moved)), 1)
            page.fill(f"#count-{index}", str(scene[kind]))
        # A kind's slider also moves those that only moved with it.
        scene |= {key: float(text) for key, text in page.evaluate("state.scene.edits")}
        fps, percentile = int(rng.choice([5, 30, 90])), "mean"
        page.fill("#fps", str(fps))
        if model.frames.gameplay:
            percentile = str(rng.choice(["p95", "p99", "mean"]))
            page.select_option("#measure", percentile)
        result = framecost.budget(model, scene, fps=fps, reserve="5%", percentile=percentile)
        assert_agrees(page, result, model.predict(scene))
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_page_judges_the_recorded_play_until_a_count_is_changed(opened, samples, tmp_path):
    model = smoothed(MODELS["play"](samples, tmp_path))
    page = opened(framecost.report(model, tmp_path, fps=60))
    assert page.inner_text("h1").startswith("Unsure: the recorded play took")
    assert "the recorded play took" in (tmp_path / "summary.md").read_text("utf-8")
    for fps, verdict in ((60, "Unsure"), (120, "Over budget")):
        page.fill("#fps", str(fps))
        assert shown(page)["verdict"] == verdict
        assert page.inner_text("#why").startswith("As it was recorded")
    page.fill("#count-0", "100")
    assert page.inner_text("#why").startswith("The predicted mean frame")


def test_the_what_if_passes_no_budget_below_a_cap_that_may_hide_work(opened, tmp_path):
    data = simulate(make_game(2, frame_ms=5), Play(), 2).rename(columns={"ms": "cpu_ms"})
    capped = 1000 / 30 + np.random.default_rng(0).normal(0, 0.02, len(data))
    model = framecost.fit(data.assign(frame_ms=capped))
    page = opened(framecost.report(model, tmp_path, counts=model.typical, fps=60))
    for fps, verdict in ((60, "unsure"), (25, "fits")):
        page.fill("#fps", str(fps))
        assert framecost.budget(model, model.typical, fps=fps).verdict == verdict
        assert shown(page)["verdict"] == HEADLINES[verdict]


def test_scenes_and_platforms_can_be_explored_by_keyboard(opened, samples, tmp_path):
    data = pd.read_csv(samples / "godot_play.csv")
    models = {"PC": framecost.fit(data), "Deck": framecost.fit(data.assign(ms=2 * data["ms"]))}
    config = samples.parent / "configs" / "budget.yaml"
    report = framecost.report(models, tmp_path, config)
    page = opened(report)
    assert page.inner_text("h1").startswith("Over budget: Siege on Deck")
    assert page.locator("#sheet .cell > .badge").all_inner_texts() == [
        cell.verdict for cell in report.budget.sheet
    ]
    page.press("#platform", "ArrowUp")
    page.press("#start", "End")
    page.locator("input[type=range]").first.press("Home")
    result = framecost.budget(models["PC"], {"actors": 0}, config, scene="Village")
    assert_agrees(page, result, models["PC"].predict(result.counts))


@pytest.mark.parametrize(
    ("make", "part"),
    [(visible_model, "npcs_visible"), (lod_model, "visible"), (lod_model, "npcs_lod0")],
)
def test_parts_follow_their_totals_slider_and_memory_is_judged(opened, tmp_path, make, part):
    model, scene, options = make(), {"npcs": 100, "props": 500}, {"fps": 30, "memory": "250 MB"}
    page = opened(framecost.report(model, tmp_path, counts=scene, **options))
    names = page.evaluate(
        "[...shownPlatform.sliders, ...shownPlatform.sums].map(slider => slider.name)"
    )
    for name, count in (("npcs", 150), (part, 20), ("npcs", 300)):
        scene[name] = count
        page.fill(f"#count-{names.index(name)}", str(count))
        result = framecost.budget(model, scene, **options)
        now = shown(page)
        assert now["verdict"] == HEADLINES[result.verdict]
        assert numbers(now["frame"]) == pytest.approx([result.ms], rel=0.01)
        peak = result.memory[0].peak.value
        assert numbers(page.inner_text("#accounts li:last-child")) == pytest.approx(
            [peak, 250], rel=0.01
        )
    assert (result.verdict, result.frame_verdict) == ("over", "fits")


@pytest.mark.parametrize("name", ["play", "threads", "forty", "tangled"])
def test_a_reports_plots_are_legible_on_a_desk_a_phone_and_paper(opened, samples, tmp_path, name):
    model = MODELS[name](samples, tmp_path)
    assert_plots_are_legible(opened(framecost.report(model, tmp_path / "out", fps=60)))


@pytest.mark.parametrize(("kinds", "letters", "platforms"), [(4, 0, 7), (25, 60, 1), (160, 0, 1)])
def test_a_report_is_legible_with_many_platforms_long_names_or_many_kinds(
    opened, tmp_path, monkeypatch, kinds, letters, platforms
):
    draw = files.draw_plots
    monkeypatch.setattr(
        files, "draw_plots", lambda m, c, curves, *rest: draw(m, c, curves[:2], *rest)
    )
    models = {f"Console {n}": meetings.crowd(kinds, letters) for n in range(platforms)}
    owners = {"Art".ljust(letters, "w"): {"kinds": "*", "allowance": "55%"}}
    page = opened(framecost.report(models, tmp_path, fps=80, owners=owners))
    assert page.locator("#sheet .cell").count() == platforms
    order = page.eval_on_selector_all("#cuts, #sheet, #other-kinds", "all => all.map(e => e.id)")
    assert order == ["cuts", "sheet", "other-kinds"][: 2 + (kinds > 10)]
    assert_page_is_legible(page)


def test_the_first_screen_has_each_kind_on_its_own_thread_in_one_unit(opened, tmp_path):
    scene = {"npcs": 160, "props": 500, "torches": 40}
    report = framecost.report(meetings.platform("PC"), tmp_path, counts=scene, fps=60)
    page = opened(report)
    torches = page.locator(".kinds tr", has_text="torches")
    assert torches.locator("th").inner_text() == "torches on gpu_ms"
    _, cost, _, more, most = (numbers(text)[0] for text in torches.locator("td").all_inner_texts())
    assert (cost, more) == (pytest.approx(100, rel=0.03), most - 40)
    for cells in (".kinds td:nth-child(3) :is(b, small:not(.wide-only))", "#threads td"):
        assert {text.split()[-1] for text in page.locator(cells).all_inner_texts()} == {"µs"}
    switch = next(each for each in report.budget.switches if each.kind == "torches")
    assert page.inner_text("#switches").startswith(
        "The bottleneck is game_ms. It switches to gpu_ms"
    )
    assert f"above {switch.count:.0f} torches (now 40)" in page.inner_text("#switches")


def test_a_wide_interval_is_not_printed_in_the_unit_of_a_tiny_estimate():
    assert interval(Estimate(-0.000832, -0.45782, 0.456156)) == "-458 to 456 µs"


def test_a_vague_cost_gets_a_short_interval_and_no_exchange_rate(opened, tmp_path):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.integers(10, 100, (40, 2)), columns=["actors", "props"])
    data["bosses"] = np.arange(40) == 7
    ms = 3 + data @ [0.1, 0.02, 0] + rng.normal(0, 0.2, 40) * ~data["bosses"]
    model = framecost.fit(data.astype(int).assign(ms=ms.astype(float)), method="ols")
    ms += data["bosses"] * (-0.0008 - model.frame.costs["bosses"].ms)
    model = framecost.fit(data.astype(int).assign(ms=ms.astype(float)), method="ols")
    vague = model.frame.costs["bosses"]
    assert vague.high > 100 * abs(vague.ms)
    page = opened(framecost.report(model, tmp_path, counts={"actors": 50, "bosses": 1}))
    row = page.locator("table.kinds tr", has_text="bosses").first.inner_text()
    assert "under" in row
    assert not re.search(r"\d{3},\d{3}", row)
    trades = page.locator(".trades").inner_text()
    assert "props" in trades
    assert "bosses" not in trades
