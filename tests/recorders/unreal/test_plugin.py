"""Runs the Unreal plugin against stubs of its API. This cannot show what Unreal itself does."""

import json
import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import framecost
from tests.recorders.players import SANITIZERS, require

HERE = Path(__file__).parent
STILL_RUNNING = 7
START = "FrameCost.Start File=run.csv"


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    project = tmp_path_factory.mktemp("unreal")
    framecost.write_recorder("unreal", project)
    return project / "Plugins" / "FrameCost"


@pytest.fixture(scope="module")
def compile_game(plugin):
    """Compiles the plugin's files as one, as Unreal's own build does."""
    built, sources = plugin.parent, sorted(plugin.glob("Source/*/*/*"))
    text = "".join(path.read_text("utf-8") for path in sources)
    for header in re.findall(r'#include "(?!(?i:framecost))(.+)"', text):
        (built / header).parent.mkdir(exist_ok=True)
        (built / header).write_text('#include "UnrealStubs.h"\n')
    parts = [*(path for path in sources if path.suffix == ".cpp"), HERE / "Game.cpp"]
    (built / "all.cpp").write_text("".join(f'#include "{path}"\n' for path in parts))
    folders = [HERE, built, plugin, *plugin.glob("Source/*/P*")]
    options = ["-std=c++20", "-Wall", "-Wshadow", "-Wundef", "-Werror"]
    command = [require("g++"), *options, *(f"-I{folder}" for folder in folders), "all.cpp"]
    return lambda *more: subprocess.run([*command, *more], cwd=built, check=True)


@pytest.fixture(scope="module")
def game(plugin, compile_game):
    compile_game("-DWITH_EDITOR=1", "-DCSV_PROFILER=1", *SANITIZERS, "-o", "game")
    return plugin.parent / "game"


@pytest.fixture
def play(game, tmp_path):
    def run(*commands, code=STILL_RUNNING):
        done = subprocess.run([game, *commands], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == code, done.stderr
        return done

    return run


def read(folder):
    return pd.read_csv(folder / "Saved" / "run.csv", comment="#", keep_default_na=False)


def test_the_plugin_names_its_module(plugin):
    (module,) = json.loads((plugin / "FrameCost.uplugin").read_bytes())["Modules"]
    assert (plugin / "Source" / module["Name"] / f"{module['Name']}.Build.cs").is_file()


def test_it_compiles_for_a_shipping_build_too(compile_game):
    compile_game("-DWITH_EDITOR=0", "-DCSV_PROFILER=0", "-fsyntax-only")


def test_each_blueprint_class_counts_the_actors_that_were_alive_in_the_frame(play, tmp_path):
    steps = {
        "spawn announce": [0, 2],
        "stream-in": [1, 2],
        "destroy announce": [1, 2],
        "": [1, 1],
        "stream-out spawn spawn pool": [1, 3],
        "spawn destroy": [0, 3],
        "announce": [0, 2],
        "travel spawn": [0, 1],
    }
    commands = [word for step in steps for word in [*step.split(), "frame"]]
    play("spawn", "spawn", "pool", START, "frame", *commands)
    table = read(tmp_path)
    doors = ["/Game/A/BP_Door.BP_Door_C", "/Game/B/BP_Door.BP_Door_C"]
    assert list(table)[:7] == ["frame", *doors, "BP_Enemy", "BP_Enemy_2", "BP_Turret", "ms"]
    assert table[["BP_Enemy", "BP_Enemy_2"]].to_numpy().tolist() == list(steps.values())


def test_a_row_has_the_engines_threads_the_timers_and_the_events(play, tmp_path):
    play(START, "frame", "FrameCost.Event wave 2", "frame", "FrameCost.Stop", "frame")
    (row,) = read(tmp_path).itertuples()
    assert (row.game_ms, row.render_ms, row.gpu_ms, row.gc_ms) == (3, 1.5, 2.25, 0)
    assert 1 <= row.ai_ms <= row.ticks_ms <= row.ms
    assert row.event == "map=Arena;wave 2"


def test_paused_frames_get_no_row_and_each_world_is_a_map(play, tmp_path):
    play(START, *["frame", "frame", "pause"] * 2, "frame", "frame", "travel", "frame")
    rows = read(tmp_path)[["frame", "event"]].to_numpy().tolist()
    assert rows == [[0, "map=Arena"], [4, "unpaused"], [5, "map=Cave"]]


def test_a_plugins_actors_are_counted_or_else_named_once(play, tmp_path):
    steps = ["frame", "feature", "feature", "frame"]
    assert "not counted" not in play(START, *steps).stderr
    assert read(tmp_path)["BP_Turret"].tolist() == [2]
    errors = play("FrameCost.Classes /Game/*", "FrameCost.Start", *steps).stderr
    assert errors.count("not counted") == errors.count("/Shooter/BP_Turret.BP_Turret_C") == 1


def test_a_schedule_spawns_and_destroys_the_chosen_classes_and_then_quits(play, tmp_path):
    (tmp_path / "plan.csv").write_text("settle,frames,BP_Enemy_2,Drone\n1,2,5,1\n1,1,2,3\n")
    classes = "FrameCost.Classes /Game/Enemies/*_2*+/Script/MyGame.*"
    play(classes, f"{START} Schedule={tmp_path / 'plan.csv'} Quit", *["frame"] * 9, code=0)
    table = read(tmp_path).iloc[:, :3]
    assert list(table) == ["frame", "BP_Enemy_2", "Drone"]
    assert table.to_numpy().tolist() == [[1, 5, 1], [2, 5, 1], [4, 2, 3]]


def test_a_recording_that_cannot_start_says_why_and_the_next_one_can(play, tmp_path):
    failing = f"{START} Schedule=absent.csv"
    assert "Cannot read the schedule" in play(f"{failing} Quit", code=2).stderr
    assert (
        "matches FrameCost.Classes" in play("FrameCost.Classes x", f"{START} Quit", code=2).stderr
    )
    play(failing, START, "frame", "frame")
    assert len(read(tmp_path)) == 1


def test_the_csv_profiler_gets_whole_names_that_outlive_its_capture(play):
    done = play("spawn", "frame", "csvprofile", "frame", "spawn", "frame", "csvprofile", "frame")
    assert done.stdout.split() == ["BP_Enemy_2=1", "BP_Enemy_2=2"]


def test_the_catalogue_has_each_classs_traits_under_its_columns_name(play, tmp_path):
    play("FrameCost.Classes /Game/Enemies/*", "FrameCost.Catalogue")
    assert (tmp_path / "Saved" / "catalogue.csv").read_text().splitlines() == [
        "asset,category,components,ticks,triangles,materials,bones,emitters,lights",
        "BP_Enemy,/Game/Enemies,0,0,0,0,0,0,0",
        "BP_Enemy_2,/Game/Enemies,4,1,5120,6,60,0,1",
    ]
