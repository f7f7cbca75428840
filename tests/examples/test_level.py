"""Runs the streamed level. Asserts on what is recorded, never on how long it took."""

import subprocess
import sys

import pandas as pd
import pytest

from examples.engines import EXAMPLES

pytest.importorskip("panda3d")


def run_level(folder, *switches):
    command = [sys.executable, EXAMPLES / "panda3d_level" / "main.py", "--assets=32", *switches]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_the_level_writes_a_play_its_catalogue_and_true_costs(tmp_path):
    files = [f"--{name}={name}.csv" for name in ("capture", "catalogue", "costs", "scripted")]
    done = run_level(tmp_path, "--frames=200", "--rounds=2", "--script=SM_Rock_01", *files)
    assert done.returncode == 0, done.stderr
    play = pd.read_csv(tmp_path / "capture.csv", comment="#")
    catalogue, costs, scripted = (
        pd.read_csv(tmp_path / f"{name}.csv", index_col="asset")
        for name in ("catalogue", "costs", "scripted")
    )
    assert list(play) == ["frame", *catalogue.index, "ms", "event"]
    assert len(play) == 200
    assert 0 < (play[catalogue.index].nunique() > 1).sum() < len(catalogue) == 32
    assert (catalogue["triangles"] > 0).all()
    assert costs.index.equals(catalogue.index)
    assert costs.notna().all(axis=None)
    assert "SM_Rock_01" in scripted.index

    assert run_level(tmp_path, "--seed=2", "--catalogue=other.csv").returncode == 0
    assert not pd.read_csv(tmp_path / "other.csv", index_col="asset").equals(catalogue)
    assert "exists" in run_level(tmp_path, "--catalogue=other.csv").stderr
