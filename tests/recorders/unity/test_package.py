"""Runs the Unity package against stubs of Unity's API. This cannot show what Unity itself does."""

import json
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import framecost
from tests.recorders.players import compile_csharp, require

HERE = Path(__file__).parent
KINDS = ["Enemies/Grunt.prefab", "Enemies/Gun.prefab", "Copy.prefab"]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    project = tmp_path_factory.mktemp("unity")
    framecost.write_recorder("unity", project)
    return project / "Packages" / "com.framecost.recorder"


@pytest.fixture(scope="module")
def game(package):
    """Compiled as Unity does it: the runtime and the editor's part are separate assemblies."""
    built = package.parent
    compile_csharp(built / "Unity.dll", [HERE / "UnityStubs.cs"])
    compile_csharp(built / "Runtime.dll", package.glob("Runtime/*.cs"))
    compile_csharp(built / "Editor.dll", package.glob("Editor/*.cs"))
    return compile_csharp(built / "Game.exe", [HERE / "Game.cs"])


@pytest.fixture
def play(game, tmp_path):
    def run(*arguments):
        command = [require("mono"), game, *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)

    return run


def test_the_package_names_itself_and_its_assemblies(package):
    assert json.loads((package / "package.json").read_bytes())["name"] == package.name
    editor, runtime = (json.loads(p.read_bytes()) for p in sorted(package.glob("*/*.asmdef")))
    assert (editor["references"], editor["includePlatforms"]) == ([runtime["name"]], ["Editor"])


def test_a_switch_records_the_chosen_prefabs_and_unitys_systems(play, tmp_path):
    done = play("wander", "-framecost=run.csv")
    table = pd.read_csv(tmp_path / "saved" / "run.csv", comment="#", keep_default_na=False)
    assert list(table)[1:5] == [*KINDS, "ms"]
    assert table[[KINDS[0], "event"]].to_numpy().tolist() == [[3, "map=Menu"], [2, "boss"], [0, ""]]
    assert table["physics_ms"].between(4, table["ms"]).all()
    assert table[["scripts_ms", "render_ms", "gpu_ms"]].to_numpy().tolist() == [[0, 1.5, 2.25]] * 3
    assert done.stderr.count("is not counted") == done.stderr.count("'Gone.prefab'") == 1


def test_a_time_scale_of_zero_is_a_pause_and_a_scene_is_a_map(play, tmp_path):
    play("pause", "-framecost=run.csv")
    table = pd.read_csv(tmp_path / "saved" / "run.csv", comment="#")
    rows = table[["frame", KINDS[0], "event"]].to_numpy().tolist()
    assert rows == [[0, 1, "map=Menu"], [4, 1, "map=Cave;map=Cave;unpaused"]]


def test_a_second_recording_follows_a_schedule_with_the_games_own_columns(play, tmp_path):
    (tmp_path / "saved").mkdir()
    (tmp_path / "saved" / "schedule.csv").write_text(f"settle,frames,{KINDS[0]}\n1,2,5\n1,1,2\n")
    assert play("schedule").returncode == 0
    table = pd.read_csv(tmp_path / "saved" / "run.csv", comment="#")
    rows = table[["frame", KINDS[0], "crowd", "ai_ms", "visit"]].to_numpy().tolist()
    assert rows == [[1, 5, 7, 0, 0], [2, 5, 7, 0, 0], [4, 2, 7, 0, 1]]
    assert (table["ms"] >= 4).all()


def test_a_player_that_cannot_record_says_why_and_exits_2(play):
    first, second = (play("wander", "-framecost=run.csv") for _ in range(2))
    assert (first.returncode, second.returncode) == (0, 2)
    assert "run.csv exists" in second.stderr


def test_the_catalogue_has_each_prefabs_traits_without_its_counted_parts(play, tmp_path):
    play("catalogue")
    assert (tmp_path / "catalogue.csv").read_text().splitlines() == [
        "asset,category,objects,scripts,triangles,materials,bones,emitters,lights,bodies",
        "Copy.prefab,Assets,1,0,0,0,0,0,0,0",
        "Enemies/Gun.prefab,Assets/Enemies,1,0,120,0,0,0,1,0",
        "Enemies2/Rock.prefab,Assets/Enemies2,1,0,0,0,0,0,0,0",
        "Enemies/Grunt.prefab,Assets/Enemies,1,1,120,2,20,0,0,1",
    ]
