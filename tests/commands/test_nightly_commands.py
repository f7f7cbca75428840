import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.nights import ACTORS_UP, capture, model, night

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    model(0).save(folder / "base.json")
    model(1).save(folder / "pass.json")
    model(2, dearer=ACTORS_UP).save(folder / "regressed.json")
    model(0, scale=1.07).save(folder / "unsure.json")
    return folder


@pytest.mark.parametrize(("verdict", "code"), [("pass", 0), ("regressed", 1), ("unsure", 3)])
def test_the_verdict_is_the_exit_code(command, runs, tmp_path, verdict, code):
    done = command("compare", "base.json", f"{verdict}.json", "--json", "-o", tmp_path, cwd=runs)
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (code, verdict)
    assert (tmp_path / "compare.json").read_text("utf-8") == done.stdout


def test_the_terminal_leads_with_the_verdict_and_the_cause(command, runs):
    lines = command("compare", "base.json", "regressed.json", cwd=runs).stdout.splitlines()
    assert lines[0].startswith("Regressed: actors (frame +")
    assert lines[1].startswith("The cost of actors rose by")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "base.json"], "BASE and NEW"),
        (["compare", "base.json", "pass.json", "unsure.json"], "quote the glob"),
        (["compare", "--history", ".", "base.json", "pass.json"], "only the new run"),
        (["compare", "--history", "nowhere", "pass.json"], "no such file or folder"),
        (["compare", "base.json", "pas.json"], "Did you mean 'pass.json'"),
        (["compare", "base.json", "empty.csv"], "empty.csv"),
        (["compare", "base.json", "pass.json", "--detect-percent", "0"], "detect_percent"),
        (["history"], "needs model files"),
        (["history", ".", "--where", "platfrom=PC"], "no model has the label"),
        (["accept", "base.json"], "is no folder"),
    ],
)
def test_bad_usage_is_explained(command, runs, arguments, message):
    (runs / "empty.csv").write_text("frame,actors,ms\n")
    done = command(*arguments, cwd=runs)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


def test_history_prints_its_changes(command, tmp_path):
    for build in range(8):
        (night(build, dearer=ACTORS_UP) if build >= 5 else night(build)).save(
            tmp_path / f"{build}.json"
        )
    (change,) = json.loads(command("history", tmp_path / "*.json", "--json").stdout)["changes"]
    assert (change["index"], change["name"]) == (5, "actors")
    assert "Accepted build 5" in command("accept", tmp_path, "5").stdout
    assert "step, accepted" in command("history", tmp_path).stdout


@pytest.mark.parametrize("arguments", [["compare", "base.json", "pass.json"], ["history", "."]])
def test_models_need_no_heavy_library(runs, arguments):
    program = [sys.executable, "-X", "importtime", "-m", "framecost", *arguments]
    done = subprocess.run(program, cwd=runs, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"polars", "pandas", "scipy", "matplotlib", "jinja2"}


@pytest.mark.skipif(not shutil.which("bash"), reason="the recipe is written for bash")
def test_the_shell_recipe_stays_red_until_the_build_is_accepted(command, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def nightly(build, corrupt=False, **changes):
        folder = tmp_path / f"captures {build}"
        folder.mkdir()
        capture(build, **changes).to_csv(folder / "run.csv", index=False)
        if corrupt:
            (folder / "other.csv").write_bytes(b"")
        recipe = ["bash", ROOT / "examples/nightly/nightly.sh", str(build), folder]
        settings = {"PATH": path, "CONFIG": str(ROOT / "configs/nightly.yaml")}
        return subprocess.run(recipe, cwd=tmp_path, env=os.environ | settings).returncode

    assert [nightly(1), nightly(2)] == [0, 0]
    # A history counts wherever in the store it lies.
    store = tmp_path / "perf-history"
    (store / "default").rename(store / "old")
    assert nightly(9, frames=1000) == 3
    shutil.rmtree(store / "default")
    assert [nightly(3, dearer=ACTORS_UP), nightly(4, dearer=ACTORS_UP)] == [1, 1]
    assert "actors" in (tmp_path / "reports/nightly/compare.md").read_text("utf-8")
    assert "actors" in (tmp_path / "reports/nightly/history.html").read_text("utf-8")
    assert command("accept", "perf-history", "3", cwd=tmp_path).returncode == 0
    assert [nightly(5, dearer=ACTORS_UP), nightly(6, corrupt=True)] == [0, 2]
    assert not (tmp_path / "reports/nightly/junit.xml").exists()


def test_the_workflow_runs_the_shell_recipe():
    workflow = yaml.safe_load((ROOT / "examples/nightly/github-actions.yml").read_text("utf-8"))
    steps = [step.get("run", "") for job in workflow["jobs"].values() for step in job["steps"]]
    assert any("nightly.sh" in step for step in steps)
    assert not any("${{" in step for step in steps)
