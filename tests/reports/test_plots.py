from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest

import framecost
from framecost.reports import figures, marks
from framecost.reports.bars import stack
from framecost.reports.palette import KINDS


def contents(report):
    return {path.name: path.read_bytes() for path in report.files}


def test_reports_are_identical_whatever_the_callers_matplotlib_settings(samples, tmp_path):
    model = framecost.fit(samples / "godot_play.csv")
    first = contents(framecost.report(model, tmp_path / "first"))
    with mpl.rc_context({"text.usetex": True, "savefig.bbox": "tight", "lines.marker": "x"}):
        second = contents(framecost.report(model, tmp_path / "second"))
        assert mpl.rcParams["text.usetex"]
    assert len(first) == 13
    assert first == second


@pytest.mark.parametrize("name", ["_hidden", "$a^$", "<b>&amp;", "敵", "Частицы"])
def test_a_name_is_shown_as_written_and_keeps_its_colour(samples, tmp_path, name):
    data = pd.read_csv(samples / "models_actors.csv").rename(columns={"actors": name})
    framecost.fit(data, count=[name, "models"], output=tmp_path)
    for plot, texts in (("costs", 1), ("split", 2)):
        svg = (tmp_path / f"{plot}.svg").read_text("utf-8")
        assert sum(name in text for text in ElementTree.fromstring(svg).itertext()) == texts
        assert KINDS[0] in svg


@figures.plot_style()
def panel_of(x, y, xlim, ylim):
    plot = figures.PlotBuilder()
    axes = plot.add_panel("across", "up", "title")
    axes.set(xlim=xlim, ylim=ylim)
    marks.draw_dots(axes, x, y, "#123456")
    axes.plot(x, y, color="#654321")
    return ElementTree.fromstring(plot.finish("", "", png=False).panels[0].svg)


def test_a_pages_dots_lines_and_ticks_stand_where_the_data_puts_them():
    panel = panel_of([10, 25], [1, 3], (0, 50), (0, 4))
    paths = {path.get("d"): path.get("style") for path in panel.iter("path")}
    assert "stroke:#123456" in paths["M200 750h0M500 250h0"]
    assert "stroke:#654321" in paths["M200 750L500 250"]
    texts = {text.text: text for text in panel.iter("text")}
    assert (texts["20"].get("x"), texts["20"].get("y")) == ("40.0%", "100.0%")
    assert float(texts["3"].get("y").rstrip("%")) == pytest.approx(25, abs=2)
    assert panel.get("aria-label") == "title, up against across"


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([0, 0.003], ["0", "0.001", "0.002", "0.003"]),
        ([0, 40_000], ["0", "10k", "20k", "30k", "40k"]),
        ([100_000, 100_400], ["100,000", "100,200", "100,400"]),
        ([7, 7, np.nan], ["6.5", "7.0", "7.5"]),
    ],
)
def test_ticks_are_round_and_few_enough_for_a_phone(values, labels):
    panel = panel_of([], [], marks.limits(values), (0, 1))
    assert [text.text for text in panel.iter("text")][: len(labels) + 1] == [*labels, "across"]


@pytest.mark.parametrize("letter", "iW敵")
def test_a_long_name_is_shortened_in_the_middle_to_fit(letter):
    with figures.plot_style():
        short = figures.shorten(f"a{letter * 200}z", 1.5)
        assert 1 < figures.text_width(short) <= 1.5
    assert (short[0], short.count("…"), short[-1]) == ("a", 1, "z")


def test_a_bar_with_a_negative_part_ends_at_its_total():
    bar = stack([("a", "", 6.0), ("b", "", -2.0), ("c", "", 2.0)], 6.0)
    assert [(part.start_ms, part.length_ms) for part in bar] == [(0, 4.5), (4.5, 0), (4.5, 1.5)]
