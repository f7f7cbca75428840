"""Runs Godot and Panda3D. Asserts on what is recorded, never on how long it took."""

import json
import os
import subprocess
import sys

import pandas as pd
import pytest

from examples.engines import EXAMPLES, RANGES, installed, record


@pytest.fixture(params=["godot", "panda3d"])
def engine(request):
    if not installed(request.param):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(
            f"{request.param} is not installed"
        )
    return request.param


def table(path):
    return pd.read_csv(path, comment="#")


def metadata(path):
    lines = path.read_text().splitlines()
    return dict(line[2:].split(": ", 1) for line in lines if line.startswith("#"))


def test_one_command_plans_records_and_fits(engine, tmp_path):
    command = [sys.executable, EXAMPLES / "measure.py", engine, "--seconds=3", "-o", tmp_path]
    subprocess.run(command, check=True, timeout=120)

    schedule, capture = table(tmp_path / "schedule.csv"), table(tmp_path / "run_1.csv")
    kinds = list(RANGES[engine])
    planned = schedule.loc[schedule.index.repeat(schedule["frames"])]
    timers = capture.filter(regex="(?<!cpu)_ms")
    memory = ["memory_kb"] * (engine == "godot")
    columns = ["frame", *kinds, *memory, "ms", *timers, "visit", "event"]
    assert [name for name in capture if name != "thread_cpu_ms"] == columns
    assert {"animation_ms", "scripts_ms", "physics_ms", "particles_ms"} <= set(timers)
    assert (timers.mean() > 0).all()
    assert (timers.sum(axis=1) <= capture["ms"] + 0.001).all()
    assert capture["visit"].tolist() == planned.index.tolist()
    assert capture[kinds].to_numpy().tolist() == planned[kinds].to_numpy().tolist()
    ends = (schedule["settle"] + schedule["frames"]).cumsum() - 1
    assert capture.groupby("visit")["frame"].max().tolist() == ends.tolist()
    assert (capture["ms"] > 0).all()

    facts = metadata(tmp_path / "run_1.csv")
    assert list(facts) == [
        "framecost",
        "platform",
        "config",
        "build",
        "engine",
        "cpu",
        "date",
        "csvid",
    ]
    assert facts["engine"].casefold().startswith(engine)
    model = json.loads((tmp_path / "model.json").read_text())
    assert model["frames"]["read"] == len(capture)
    assert list(model["channels"]["ms"]["costs"]) == kinds


def test_a_seed_repeats_its_counts_whatever_the_switches(engine, tmp_path):
    paths = [
        record(engine, tmp_path / "first.csv", frames=70, seed=5),
        record(engine, tmp_path / "again.csv", frames=70, seed=5, slower=1, cap=500),
        record(engine, tmp_path / "other.csv", frames=70, seed=6),
    ]
    first, again, other = (table(path)[["frame", *RANGES[engine]]] for path in paths)
    assert first["frame"].tolist() == list(range(70))
    assert first["models"].nunique() > 1
    assert first.equals(again)
    assert not first.equals(other)
    assert len({metadata(path)["csvid"] for path in paths}) == 3
    assert [metadata(path)["build"] for path in paths[:2]] == ["example", "example-slower"]


def test_an_earlier_capture_is_never_replaced(engine, tmp_path):
    (tmp_path / "run.csv").write_text("earlier")
    with pytest.raises(RuntimeError, match="exists"):
        record(engine, tmp_path / "run.csv", frames=5)
    assert (tmp_path / "run.csv").read_text() == "earlier"
