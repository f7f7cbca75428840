import csv
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

import framecost
from benchmarks.simulate import Play, make_game, simulate
from framecost.model.curves import partial_residuals
from framecost.reports.palette import KINDS

PLOTS = ("costs", "predicted", "split", "timeline", "distribution")


def names(folder):
    return {path.name for path in folder.iterdir() if not path.name.startswith(".")}


def costs_in(folder):
    with (folder / "costs.csv").open(encoding="utf-8-sig", newline="") as stream:
        return {row["name"]: row for row in csv.DictReader(stream)}


def test_fit_writes_the_model_the_plots_and_the_documents(samples, tmp_path):
    model = framecost.fit(samples / "godot_play.csv", output=tmp_path)
    images = {f"{name}.{ending}" for name in PLOTS for ending in ("png", "svg")}
    assert names(tmp_path) == images | {"model.json", "costs.csv", "report.html", "summary.md"}
    assert float(costs_in(tmp_path)["actors"]["low"]) == model.channels["ms"].costs["actors"].low
    assert "60 fps is assumed" in (tmp_path / "summary.md").read_text("utf-8")
    pixels = (255 * imread(tmp_path / "split.png")[..., :3]).round()
    widths = [
        (pixels == list(bytes.fromhex(c[1:]))).all(axis=2).sum(axis=1).max() for c in KINDS[:4]
    ]
    parts, costs = framecost.budget(model, fps=60).threads["ms"].parts, model.channels["ms"].costs
    shares = [parts[kind].spend.ms for kind in sorted(costs, key=lambda kind: -costs[kind].share)]
    assert np.divide(widths, sum(widths)) == pytest.approx(np.divide(shares, sum(shares)), abs=0.01)

    (tmp_path / "distribution.png").write_bytes(b"the user's own")
    framecost.fit(samples / "models_actors.csv", output=tmp_path)
    assert not names(tmp_path) & {"timeline.png", "timeline.svg", "distribution.svg"}
    assert (tmp_path / "distribution.png").read_bytes() == b"the user's own"


def test_a_curves_dots_lie_on_the_true_cost():
    game = make_game(2)
    curve = partial_residuals(
        framecost.fit(simulate(game, Play(noise=0.001), 2)), next(iter(game.costs))
    )
    assert curve.measured_ms == pytest.approx(game.costs[curve.kind] * curve.counts, abs=0.05)


def test_names_stay_text_in_every_file(samples, tmp_path):
    marked, formula = "<img src=x>$a^$|</script>", "=1+敵"
    data = pd.read_csv(samples / "models_actors.csv").set_axis([marked, formula, "ms"], axis=1)
    framecost.fit(data, count=[marked, formula], label={"platform": "<img src=y>"}, output=tmp_path)
    assert f"'{formula}" in costs_in(tmp_path)
    assert marked in ElementTree.parse(tmp_path / "costs.svg").getroot().itertext()
    for name in ("report.html", "summary.md"):
        text = (tmp_path / name).read_text("utf-8")
        assert "<img" not in text
        assert "&lt;img src=x&gt;" in text


def test_by_gives_each_value_a_safe_folder_and_one_report_of_all(samples, tmp_path):
    data = pd.read_csv(samples / "models_actors.csv")
    both = pd.concat([data.assign(platform="PC"), data.assign(platform="../up", ms=2 * data["ms"])])
    framecost.fit(both, by="platform", output=tmp_path / "out")
    assert names(tmp_path) == {"out"}
    assert names(tmp_path / "out") == {"PC", "up", "report.html", "summary.md", "costs.csv"}
    assert {"model.json", "report.html", "costs.png"} <= names(tmp_path / "out" / "up")
    assert "up" in framecost.budget(tmp_path / "out", fps=60).platform


def test_a_capture_that_tells_nothing_still_gets_a_report(tmp_path):
    framecost.fit(simulate(make_game(1), Play(frames=1500, cap_ms=50), 1), output=tmp_path)
    assert "**Fits:** the recorded play took at most" in (tmp_path / "summary.md").read_text(
        "utf-8"
    )
    framecost.report(tmp_path, tmp_path, fps=30)
    assert "**Unsure:**" in (tmp_path / "summary.md").read_text("utf-8")
    assert {row["ms"] for row in costs_in(tmp_path).values()} == {""}


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ({"scenes": {"Siege": {"boats": 5}, "Town": {"actors": 9}}}, "scene 'Siege'.*boats"),
        ({"scenes": {"Siege": {"boats": 5}, "Town": {"actors": 9}}, "scene": "Siege"}, "Siege"),
        ({"owners": {"Sea": {"kinds": "boat*", "allowance": 1}}}, "owner 'Sea'"),
        ({"owners": {"AI": {"kinds": "actors", "allowance": {"gpu": 1}}}}, "owner 'AI'.*gpu"),
        ({"platform_fps": {"Switch": 30}}, "Switch"),
        ({"earlier": "no/such/model.json"}, "earlier"),
    ],
)
def test_a_budget_for_other_captures_does_not_lose_the_fit(samples, tmp_path, config, named):
    data = pd.read_csv(samples / "models_actors.csv")
    both = pd.concat([data.assign(platform="PC"), data.assign(platform="Deck")])
    config = {"fps": 5, "scenes": {"Town": {"actors": 9}}} | config
    with pytest.warns(framecost.FramecostWarning) as warned:
        models = framecost.fit(both, config, by="platform", output=tmp_path)
    assert re.search(f"leaves out .*{named}", str(warned[0].message))
    assert framecost.load(tmp_path / "PC") == framecost.fit(both, by="platform")["PC"]
    assert set(models) == {"PC", "Deck"}
    assert "Town" in (tmp_path / "summary.md").read_text("utf-8")
    for name in ("summary.md", "report.html"):
        text = (tmp_path / name).read_text("utf-8")
        assert ("The report leaves out" in text, "no/such" in text) == (True, False)
    with pytest.raises(framecost.FramecostError):
        framecost.budget(models, config=config)


@pytest.mark.parametrize(
    "config",
    [
        {"pin": {"boats": 0.1}},
        {"shape": {"boats": "linear"}},
        {"equal": [["boats", "actors"]]},
        {"count": ["actors", "boats"]},
    ],
)
def test_an_unknown_kind_in_a_key_that_changes_the_fit_is_an_error(samples, tmp_path, config):
    with pytest.raises(framecost.FramecostError, match="'boats'"):
        framecost.fit(samples / "models_actors.csv", config, output=tmp_path)
    assert list(tmp_path.iterdir()) == []
