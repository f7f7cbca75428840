"""Counting by scene, in real Godot 3 and 4, in games that never call the recorder to count."""

import subprocess

import pandas as pd
import pytest

import framecost
from benchmarks.godot_scenes import TRUE_USEC, WANDERING_GAME, fit_usec, make_scenes, scene
from framecost.config.reading import Reading
from framecost.readers.assemble import read_source
from framecost.readers.sources import find_sources
from tests.recorders.players import make_godot_project

SIMULATED_CLOCK = """var usec = 0
func get_ticks_usec():
	usec += 100 + randi() % 10
	return usec
func _ready():
	FrameCost._engine.clock = self
"""
STEPPING_GAME = """extends Node
var frame = 0
var orc = load("res://enemies/orc.tscn").instance()
func _process(_delta):
	frame += 1
	match frame:
		1:
			add_child(orc)
			add_child(load("res://enemies/orc.tscn").instance())
			add_child(load("res://clock.tscn").instance())
		2: remove_child(orc)
		3: get_child(0).add_child(orc)
		4: get_child(0).queue_free()
		5: get_tree().quit()
"""


STILL_SCENES = {
    "main.tscn": scene(parts=["clock.tscn"]),
    "clock.tscn": scene(),
    "axe.tscn": scene(),
    "enemies/orc.tscn": scene(parts=["axe.tscn", "axe.tscn"]),
}


@pytest.fixture(params=[3, 4], ids=["godot3", "godot4"])
def version(request):
    return request.param


@pytest.fixture
def run(version, tmp_path):
    def run_game(game, files, *switches, code=0):
        command = make_godot_project(version, tmp_path, game, files)
        done = subprocess.run([*command, *switches], capture_output=True, text=True, timeout=60)
        assert "SCRIPT ERROR" not in done.stderr
        assert done.returncode == code, done.stderr
        return done.stderr

    return run_game


def read_counts(path):
    return pd.read_csv(path, comment="#").filter(like=".tscn").to_dict("list")


def test_a_game_with_no_counting_code_yields_each_scenes_cost(run, tmp_path):
    """The game moves a simulated clock, so that a busy machine cannot fail this."""
    scenes = make_scenes("\tGame.usec += USEC")
    run(
        WANDERING_GAME + SIMULATED_CLOCK,
        scenes,
        "--framecost=run.csv",
        "--framecost-catalogue=assets.csv",
    )
    assert fit_usec(tmp_path / "run.csv") == pytest.approx(TRUE_USEC, rel=0.01)
    pooled = fit_usec(tmp_path / "run.csv", assets=tmp_path / "assets.csv")
    pooled["enemies/orc.tscn"] += 2 * pooled["axe.tscn"]
    assert {name: pooled[name] for name in TRUE_USEC} == pytest.approx(TRUE_USEC, rel=0.1)


def test_counts_follow_instances_into_and_out_of_the_tree(run, tmp_path):
    run(STEPPING_GAME, STILL_SCENES, "--framecost=out/run.csv", "--framecost-timers=ai,ui")
    assert ",ms,ai_ms,ui_ms,event\n" in (tmp_path / "out/run.csv").read_text()
    assert list(read_counts(tmp_path / "out/run.csv").items()) == [
        ("enemies/orc.tscn", [0, 2, 1, 2]),
        ("axe.tscn", [0, 4, 2, 4]),
        ("main.tscn", [1, 1, 1, 1]),
        ("clock.tscn", [1, 2, 2, 2]),
    ]


@pytest.mark.parametrize(
    ("spawn", "work"),
    [("_process", "_process"), ("_physics_process", "_process"), ("_process", "_physics_process")],
)
def test_a_short_lived_node_is_counted_in_just_the_frames_in_which_it_runs(
    run, tmp_path, spawn, work
):
    game = f"""extends Node
var frame = 0
var usec = 0
func get_ticks_usec():
	return usec
func _ready():
	FrameCost._engine.clock = self
func {spawn}(_delta):
	frame += 1
	for _i in range([0, 3, 1, 0, 0, 2, 0, 0][frame % 8]):
		add_child(load("res://spark.tscn").instance())
	if frame == 16:
		get_tree().quit()
"""
    spark = f"extends Node\nfunc {work}(_delta):\n\tGame.usec += 1000\n\tqueue_free()"
    run(game, {"spark.gd": spark, "spark.tscn": scene("spark.gd")}, "--framecost=run.csv")
    table = pd.read_csv(tmp_path / "run.csv", comment="#")
    assert table["spark.tscn"].tolist() == table["ms"].tolist()
    assert table["ms"].sum() == 12


def test_the_current_scene_is_a_map_and_no_kind(run, tmp_path):
    game = """extends Node
var frame = 0
func _process(_delta):
	frame += 1
	if frame == 3:
		get_tree().change_scene("res://enemies/orc.tscn")
	if frame == 7:
		get_tree().quit()
"""
    run(game, STILL_SCENES, "--framecost=run.csv")
    (source,) = find_sources([tmp_path / "run.csv"], Reading())
    (capture,) = read_source(source, Reading())
    assert [event.text for event in capture.events] == ["map=main.tscn", "map=enemies/orc.tscn"]
    assert list(capture.counts) == ["axe.tscn", "clock.tscn"]


@pytest.mark.parametrize("fps", [60, 600])
def test_physics_that_does_not_tick_once_a_frame_is_named(run, tmp_path, fps):
    scenes = make_scenes("\tGame.usec += USEC")
    game = (WANDERING_GAME + SIMULATED_CLOCK).replace("2000", "700")
    errors = run(game, scenes, "--framecost=run.csv", "--fixed-fps", str(fps))
    (source,) = find_sources([tmp_path / "run.csv"], Reading())
    said = [finding.message[:24] for finding in read_source(source, Reading())[0].findings]
    assert said == ["Physics ticked 0.100 tim"] * (fps == 600)
    assert ("--fixed-fps" in errors) == (fps == 600)


def test_patterns_choose_the_scenes_and_others_are_named_once(run, tmp_path):
    switches = ["--framecost=run.csv", "--framecost-scenes=res://enemies/*,main.*"]
    errors = run(STEPPING_GAME, STILL_SCENES, *switches)
    assert list(read_counts(tmp_path / "run.csv")) == ["enemies/orc.tscn", "main.tscn"]
    assert errors.count("res://clock.tscn is not among the scenes") == 1
    assert "axe" not in errors


@pytest.mark.parametrize(
    ("switch", "cause"),
    [("--framecost-scenes=x", "no scene of the project"), ("--framecost-scene=x", "be one of")],
)
def test_a_wrong_switch_stops_the_game(run, tmp_path, switch, cause):
    assert cause in run(STEPPING_GAME, STILL_SCENES, "--framecost=run.csv", switch, code=2)
    assert not (tmp_path / "run.csv").exists()


def test_scenes_and_the_games_own_counts_are_logged_together_in_any_order(run, tmp_path):
    game = STEPPING_GAME + (
        "func counts():\n"
        '\treturn [{"a": 1, "b": 2}, {"b": 4, "a": 3}, {"b": 5}][int(frame / 2.0)]\n'
        "func _ready():\n"
        '\tFrameCost.count_scenes(["enemies/*"])\n'
        '\tFrameCost.start("run.csv", funcref(self, "counts"))\n'
    )
    assert run(game, STILL_SCENES).count("the kinds differ") == 1
    table = pd.read_csv(tmp_path / "run.csv", comment="#", skipinitialspace=True)
    rows = table[["enemies/orc.tscn", "a", "b"]].fillna(-1).to_numpy().tolist()
    assert rows == [[0, 1, 2], [2, 3, 4], [1, 3, 4], [2, -1, 5]]
    (source,) = find_sources([tmp_path / "run.csv"], Reading())
    assert read_source(source, Reading())[0].counts["a"].tolist() == [1, 3, 3]


def test_the_catalogue_sums_each_scenes_nodes_but_not_its_counted_parts(run, version, tmp_path):
    suffix, box = ("", "CubeMesh") if version == 3 else ("3D", "BoxMesh")
    axe = f"""[gd_scene format=2]
[sub_resource type="{box}" id=1]
[sub_resource type="MultiMesh" id=2]
instance_count = 10
mesh = SubResource( 1 )
[node name="Axe" type="RigidBody{suffix}"]
[node name="Mesh" type="MeshInstance{suffix}" parent="."]
mesh = SubResource( 1 )
[node name="Studs" type="MultiMeshInstance{suffix}" parent="."]
multimesh = SubResource( 2 )
[node name="Rig" type="Skeleton{suffix}" parent="."]
bones/0/name = "handle"
[node name="Glow" type="OmniLight{suffix}" parent="."]
[node name="Sparks" type="CPUParticles2D" parent="."]
amount = 30"""
    run(STEPPING_GAME, STILL_SCENES | {"axe.tscn": axe}, "--framecost-catalogue=assets.csv")
    assert (tmp_path / "assets.csv").read_text().splitlines()[:3] == [
        "asset,category,nodes,scripts,triangles,materials,bones,particles,lights,bodies",
        "enemies/orc.tscn,res://enemies,1,0,0,0,0,0,0,0",
        "axe.tscn,res://,6,0,132,2,1,30,1,1",
    ]
    switches = ["--framecost-scenes=enemies/*", "--framecost-catalogue=whole.csv"]
    run(STEPPING_GAME, STILL_SCENES | {"axe.tscn": axe}, *switches)
    assert (tmp_path / "whole.csv").read_text().endswith(",13,0,264,4,2,60,2,2\n")


def test_the_godot_4_addon_parses(tmp_path):
    parser = pytest.importorskip("gdtoolkit.parser").parser
    scripts = [p for p in framecost.write_recorder("godot4", tmp_path) if p.suffix == ".gd"]
    assert len([parser.parse(script.read_text()) for script in scripts]) == 4
