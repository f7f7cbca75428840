"""Drives history.html and compare.html in Chromium."""

import re
from datetime import date, timedelta

import numpy as np
import pytest
from msgspec.structs import replace

import framecost
from benchmarks.simulate import Play, make_game, simulate
from framecost.model.effects import Estimate
from framecost.reports.gate.pages import comparison_page
from tests.nights import ACTORS_UP, capture, commit, model, night, relabelled
from tests.pages import assert_page_is_legible, assert_plots_are_legible

LONG = "ActorCount/BP_EnemyCharacter_HeavyArmoured_Variant_C"
RED = "rgb(179, 38, 30)"


def dated(run, build, **labels):
    """Named by commit, with five nights missing before the tenth."""
    day = date(2026, 11, 1) + timedelta(build + 5 * (build >= 9))
    return relabelled(run, build=commit(build), date=f"{day}T02:17:00Z", **labels)


def threaded(build):
    """Drones are added to the game thread at build 4, and the long kind gets dearer at build 10."""
    data = capture(build, dearer=ACTORS_UP if build >= 10 else ())
    data, rng = data.rename(columns={"ms": "game_ms", "actors": LONG}), np.random.default_rng(build)
    data["gpu_ms"] = (3 + 0.002 * data["models"]) * rng.normal(1, 0.02, len(data))
    if build >= 4:
        data["drones"] = np.repeat(rng.integers(40, 120, 100), 30)
        data["game_ms"] += 0.03 * data["drones"]
    data["frame_ms"] = data[["game_ms", "gpu_ms"]].max(axis=1) + 0.2
    return dated(framecost.fit(data, time=["frame_ms", "game_ms", "gpu_ms"]), build, platform="PS5")


@pytest.fixture(scope="module")
def nights():
    return [threaded(build) for build in range(14)]


@pytest.fixture(scope="module")
def written(nights, tmp_path_factory):
    """A history of a PS5 with two threads, and of a PC with one bad night."""
    pc = [dated(night(b, scale=1.3) if b == 3 else night(b), b, platform="PC") for b in range(8)]
    folder = tmp_path_factory.mktemp("history")
    return framecost.history(nights + pc, output=folder), folder / "history.html"


@pytest.fixture
def page(opened, written):
    return opened(written[1])


def panel(page, title):
    return page.locator(".panel", has=page.get_by_text(title, exact=True).and_(page.locator("b")))


def compared(opened, folder, base, new):
    framecost.compare(base, new, output=folder)
    return opened(folder / "compare.html")


def assert_fits_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    ends = page.eval_on_selector_all(
        "td, th", "all => all.map(e => e.getBoundingClientRect().right)"
    )
    assert max(ends) <= 390


def test_the_headline_names_the_largest_change_and_findings_their_platform(page):
    assert page.inner_text("h1") == (
        f"2 changes in 22 runs: drones on game_ms appeared at build {commit(4)[:7]} (PS5), "
        "and 1 more"
    )
    assert page.inner_text(".findings dd").startswith(f"PC: In build {commit(3)[:7]}, the frame")


def test_each_nights_value_can_be_read_by_pointer_and_by_key(page, written):
    chart = panel(page, f"{LONG} on game_ms")
    trends = {(trend.name, trend.channel): trend for trend in written[0].series[0].trends}

    def assert_reads(build, day):
        assert chart.locator(".reading span").inner_text() == f"build {commit(build)[:7]} ({day})"
        for title, key, unit_ms in (
            (f"{LONG} on game_ms", (LONG, "game_ms"), 1e-3),
            ("whole frame on gpu_ms", ("whole frame", "gpu_ms"), 1),
        ):
            shown = re.findall(r"[\d.]+", panel(page, title).locator(".reading b").inner_text())
            true = [line[build] for line in (trends[key].value, trends[key].low, trends[key].high)]
            assert [float(n) * unit_ms for n in shown] == pytest.approx(true, rel=0.01)

    assert_reads(13, "2026-11-19")
    area = chart.locator(".area")
    area.hover(position={"x": 2, "y": 20})
    assert_reads(0, "2026-11-01")
    assert panel(page, "drones on game_ms").locator(".reading b").inner_text() == "no value"
    # Fourteen runs and a gap make fifteen places.
    area.hover(position={"x": area.bounding_box()["width"] * 10.5 / 15, "y": 20})
    assert_reads(9, "2026-11-15")
    chart.press("ArrowRight")
    assert_reads(10, "2026-11-16")


def test_a_table_gives_each_run_with_its_date_and_the_gaps(page, written):
    page.locator("#series-1 summary", has_text="Every run").click()
    rows = [row.split() for row in page.locator("#series-1 .runs tbody tr").all_inner_texts()]
    frame_ms = written[0].series[0].trends[0].value[-1]
    assert rows[0][:3] == ["build", commit(13)[:7], "2026-11-19"]
    assert f"{frame_ms:.1f}" in rows[0]
    assert [" ".join(row) for row in rows if row[0] != "build"][1:] == [
        "6 days between runs",
        "drones on game_ms appeared",
    ]
    assert "days without a run" in page.inner_text("#series-1 .legend")
    assert "days without a run" not in page.inner_text("#series-2 .legend")
    assert (written[1].parent / page.get_attribute("footer a", "href")).is_file()


def test_ticks_show_the_heads_of_hashes_and_their_dates(page):
    labels = panel(page, "whole frame on game_ms").locator("text").all_text_contents()
    assert {commit(0)[:7], "2026-11-01", commit(13)[:7], "2026-11-19"} <= set(labels)


def test_a_change_links_to_its_chart_and_is_marked_on_its_thread_only(page):
    page.get_by_role("link", name=f"{LONG} on game_ms").click()
    assert page.inner_text(".panel:target b") == f"{LONG} on game_ms"
    marks = "path[style*='dasharray'][style*='var(--bad)']"
    across = int(re.match(r"M(\d+)", page.get_attribute(f".panel:target {marks}", "d"))[1])
    assert across / 1000 == pytest.approx(11 / 15, abs=0.01)
    assert panel(page, "whole frame on game_ms").locator(marks).get_attribute("d").count("M") == 2
    assert panel(page, "whole frame on gpu_ms").locator(marks).count() == 0


def test_a_history_of_threads_fits_a_phone_and_is_legible(page):
    assert_fits_a_phone(page)
    assert_plots_are_legible(page)


@pytest.mark.parametrize(
    ("build", "count"),
    [("{}", 9), ("104200{}", 2), ("104200{}", 3), ("104200{}", 15), ("1.4.0-nightly-$a^${}", 14)],
)
def test_ticks_are_legible_and_differ_whatever_the_builds_are(opened, tmp_path, build, count):
    runs = [relabelled(dated(night(n), n), build=build.format(n)) for n in range(count)]
    framecost.history(runs, output=tmp_path)
    page = opened(tmp_path / "history.html")
    assert_plots_are_legible(page)
    labels = page.locator(".panel").first.locator("text").all_text_contents()
    assert any(re.fullmatch(rf"(…|104200)?{count - 1}", label) for label in labels)


def test_print_shows_every_trend_of_thirty_kinds(opened, tmp_path):
    game, play = make_game(3, kinds=30), Play(frames=1500, hold=10, motion="shuffled")
    framecost.history([framecost.fit(simulate(game, play, b)) for b in range(3)], output=tmp_path)
    page = opened(tmp_path / "history.html")
    assert page.locator(".panel:visible").count() == 6
    page.emulate_media(media="print")
    assert set(game.costs) < set(page.locator(".panel:visible .panel-title b").all_inner_texts())
    page.emulate_media(media="screen")
    page.get_by_text("27 more trends").click()
    assert page.locator(".panel:visible").count() == 33


def test_a_single_run_claims_no_measured_noise_and_no_steadiness(opened, tmp_path):
    framecost.history([night(0)], output=tmp_path)
    words = opened(tmp_path / "history.html").inner_text("body")
    assert "is assumed" in words
    assert not re.search(r"(?i)differ by about|no change", words)


def test_a_comparison_of_threads_fits_a_phone(opened, tmp_path, nights):
    page = compared(opened, tmp_path, nights[4:9], nights[10])
    assert LONG in page.inner_text("h1")
    titles = page.locator("h2").all_inner_texts()
    assert titles[:3] == ["game_ms", "gpu_ms", "The measured mean frame"]
    assert len(set(titles)) == len(titles)
    assert_fits_a_phone(page)


@pytest.mark.parametrize(("platform", "is_red"), [("PC", True), ("Switch", False)])
def test_only_like_runs_are_painted_red(opened, tmp_path, platform, is_red):
    new = relabelled(model(1, dearer=ACTORS_UP, hitch_rate=0.03), platform=platform)
    page = compared(opened, tmp_path, relabelled(model(0), platform="PC"), new)
    colours = page.eval_on_selector_all("td", "all => all.map(e => getComputedStyle(e).color)")
    assert (RED in colours) == is_red
    for words in (page.inner_text("body"), (tmp_path / "compare.md").read_text("utf-8")):
        assert bool(re.search(r"(?i)\brose\b", words.replace("rose by about", ""))) == is_red


@pytest.mark.parametrize(
    ("status", "low", "mark"),
    [
        ("rose", 0.1, "rose"),
        ("rose", -0.1, "rose against the rest"),
        ("same", 0.1, "not enough to count"),
        ("same", -0.1, ""),
    ],
)
def test_a_mark_says_why_it_differs_from_its_interval(opened, tmp_path, status, low, mark):
    result = framecost.compare(model(0), model(1))
    costs = result.channels["ms"].costs
    costs[0] = replace(costs[0], status=status, change=Estimate(0.3, low, 0.6 - low))
    (tmp_path / "compare.html").write_text(comparison_page(result), "utf-8")
    row = opened(tmp_path / "compare.html").locator("tr", has_text=costs[0].name).first
    assert row.locator(".mark").inner_text() == mark


def test_ms_is_only_ever_a_unit(opened, tmp_path):
    framecost.history(
        [night(b, scale=1.3) if b == 3 else night(b) for b in range(8)], output=tmp_path
    )
    framecost.compare(model(0), model(0, scale=1.07), output=tmp_path)
    for name in ("history.html", "compare.html"):
        page = opened(tmp_path / name)
        words = " ".join(page.locator("h1, h2, h3, p, dd, thead").all_text_contents())
        assert "the frame time" in words
        assert not re.findall(r"\S*[^\d\s]\s+ms\b", words)


def test_both_pages_are_legible_on_a_desk_a_phone_and_paper_and_in_the_dark(
    opened, page, nights, tmp_path
):
    assert_page_is_legible(page)
    assert_page_is_legible(compared(opened, tmp_path, nights[9], nights[10]))
