import json
import subprocess
import sys

import pytest

import framecost


@pytest.fixture(scope="module")
def model(samples, tmp_path_factory):
    # A path may hold "=", as a count does.
    path = tmp_path_factory.mktemp("budget") / "build=7" / "model.json"
    framecost.fit(samples / "godot_play.csv", label={"platform": "Deck"}).save(path)
    return path.parent


@pytest.fixture(scope="module")
def config(samples):
    return samples.parent / "configs" / "budget.yaml"


def test_the_verdict_is_the_exit_code(command, model):
    frame_ms = framecost.budget(model, {"actors": 200}, fps=60).ms
    for ms, verdict, code in ((20, "fits", 0), (2, "over", 1), (frame_ms, "unsure", 3)):
        done = command("budget", model, "actors=200", "--ms", ms, "--json")
        answer = json.loads(done.stdout)
        assert (answer["verdict"], done.returncode, answer["budget_ms"]) == (verdict, code, ms)
        assert {"count", "low", "high"} <= answer["max_counts"]["actors"].keys()


def test_every_scene_of_a_config_is_judged(command, model, config):
    done = command("budget", model, "-c", config)
    assert done.stdout.startswith("Over budget: Siege on Deck takes")
    assert all(word in done.stdout for word in ("Village", "Market", "Physics", "extrapolated"))
    assert done.returncode == 1


def test_options_replace_the_configs_target_and_counts(command, model, config):
    arguments = (model, "ACTORS=150", "-c", config, "--scene", "market", "--json")
    judged = json.loads(command("budget", *arguments, "--ms", 20).stdout)
    predicted = json.loads(command("predict", *arguments).stdout)
    assert judged["budget_ms"] == 18
    assert judged["counts"] == {"models": 3300, "actors": 150, "bodies": 300, "emitters": 27}
    assert predicted["work_ms"] == judged["steady_ms"]


def test_report_writes_its_files_whatever_the_verdict(command, model, tmp_path):
    done = command("report", model, "--fps", 1000, "-o", tmp_path, "--json")
    assert (done.returncode, json.loads(done.stdout)["budget"]["verdict"]) == (0, "over")
    assert (tmp_path / "report.html").is_file()
    assert command("report", model).returncode == 2


def test_a_bare_word_is_not_taken_for_a_missing_model(command, model):
    done = command("budget", model, "actors", 200, "--fps", 60)
    assert (done.returncode, "NAME=COUNT" in done.stderr) == (2, True)


def test_budget_loads_no_heavy_library(model):
    arguments = [sys.executable, "-X", "importtime", "-m", "framecost", "budget", model]
    done = subprocess.run([*arguments, "--fps", "60"], capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"pandas", "polars", "scipy", "matplotlib", "jinja2"}
