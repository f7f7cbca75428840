"""The Box2D example, from the plan to the fit."""

import json
import subprocess
import sys

import pytest

from examples.engines import RANGES, installed, scene_command
from tests.recorders.players import require

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it needs the thread's CPU time")


@pytest.fixture(scope="module")
def example():
    require("g++")
    if not installed("c"):
        pytest.skip("Box2D is not installed")
    with scene_command("c") as command:
        yield command


def test_two_planned_runs_agree_within_a_tenth(example, command, tmp_path):
    """CPU time leaves out the wait for a core, but not a neighbour's use of the caches.

    So a run that disagrees is followed by another, which must agree with one of those before it.
    """

    def measure(run):
        folder = tmp_path / str(run)
        ranges = [f"{kind}={low}..{high}" for kind, (low, high) in RANGES["c"].items()]
        command("plan", *ranges, "--seconds=3", "--frame-ms=0.8", f"--seed={run}", "-o", folder)
        switches = ["--schedule=schedule.csv", "--capture=run.csv"]
        subprocess.run([*example, *switches], cwd=folder, check=True, timeout=120)
        done = command("fit", folder / "run.csv", "--time=thread_cpu_ms", "--json")
        costs = json.loads(done.stdout)["channels"]["thread_cpu_ms"]["costs"]
        assert list(costs) == list(RANGES["c"])
        assert all(cost["low"] > 0 for cost in costs.values())
        return {kind: cost["ms"] for kind, cost in costs.items()}

    runs = [measure(0)]
    for run in (1, 2, 3):
        runs.append(measure(run))
        if pytest.approx(runs[-1], rel=0.1) in runs[:-1]:
            return
    pytest.fail(f"No two runs agree: {runs}")


def test_play_writes_a_capture_and_a_catalogue_with_the_same_names(example, tmp_path):
    subprocess.run([*example, "--frames=50", "--catalogue=assets.csv"], cwd=tmp_path, check=True)
    assets = [line.split(",")[0] for line in (tmp_path / "assets.csv").read_text().splitlines()]
    header, *rows = (tmp_path / "capture.csv").read_text().splitlines()[-51:]
    assert header.split(",")[1:5] == assets[1:] == list(RANGES["c"])
    assert rows[-1].startswith("49,")
