"""The costs that a Godot game with no counting code yields for its scenes, beside the true ones.

python -m benchmarks.godot_scenes
"""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import framecost
from examples.engines import find_godot

TRUE_USEC = {
    "enemies/orc.tscn": 200,
    "enemies/wolf.tscn": 100,
    "props/torch.tscn": 75,
    "props/flag.tscn": 25,
    "clock.tscn": 50,
}
# Waiting for the clock gives each instance a known cost, whatever the machine's speed.
SPIN = """	var until = OS.get_ticks_usec() + USEC
	while OS.get_ticks_usec() < until:
		pass"""
WANDERING_GAME = """extends Node
var frame = 0
var alive = ALIVE
func _process(_delta):
	frame += 1
	if frame == 1:
		seed(1)
	if frame == 2000:
		get_tree().quit()
	for scene in alive if frame % 25 == 1 else []:
		var wanted = randi() % 12
		while alive[scene].size() > wanted:
			alive[scene].pop_back().queue_free()
		while alive[scene].size() < wanted:
			alive[scene].append(load("res://" + scene).instance())
			add_child(alive[scene][-1])
""".replace("ALIVE", json.dumps({name: [] for name in TRUE_USEC}))
_GODOT_4_WORDS = {
    "funcref(": "Callable(",
    ".instance()": ".instantiate()",
    "OS.get_ticks": "Time.get_ticks",
    "pause_mode = PAUSE_MODE_PROCESS": "process_mode = PROCESS_MODE_ALWAYS",
    "change_scene(": "change_scene_to_file(",
}


def scene(script=None, parts=()):
    """A scene file that both versions load."""
    paths = [*parts, script] if script else parts
    lines = ["[gd_scene format=2]"]
    for number, path in enumerate(paths):
        kind = "Script" if path == script else "PackedScene"
        lines.append(f'[ext_resource path="res://{path}" type="{kind}" id={number + 1}]')
    lines.append('[node name="Root" type="Node"]')
    lines += [f"script = ExtResource( {len(paths)} )"] * bool(script)
    for number in range(1, len(parts) + 1):
        lines.append(f'[node name="Part{number}" parent="." instance=ExtResource( {number} )]')
    return "\n".join(lines)


def make_scenes(work):
    """The files of the wandering game's scenes, which each do this work. An orc holds two axes."""
    files = {"axe.tscn": scene(), "unused.tscn": scene()}
    for name, usec in TRUE_USEC.items():
        files[f"{usec}.gd"] = "extends Node\nfunc _process(_delta):\n" + work.replace(
            "USEC", str(usec)
        )
        files[name] = scene(f"{usec}.gd", ["axe.tscn"] * 2 * name.endswith("/orc.tscn"))
    return files


def write_project(version, folder, game, files):
    """Writes a game, given in Godot 3's words, and returns the command that runs it.

    The script `game` is the autoload `Game`, beside the recorder.
    """
    settings = f"""config_version={version + 1}
[application]
run/main_scene="res://main.tscn"
run/low_processor_mode_sleep_usec=0
[debug]
file_logging/enable_file_logging.pc=false
[autoload]
FrameCost="*res://addons/framecost/recorder.gd"
Game="*res://game.gd"
"""
    every = {"project.godot": settings, "main.tscn": scene(), "game.gd": game, **files}
    for name, text in every.items():
        for old, new in _GODOT_4_WORDS.items() if version == 4 else ():
            text = text.replace(old, new)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n", encoding="utf-8")
    framecost.write_recorder("godot", folder)
    return [*find_godot(version), "--path", str(folder), "--fixed-fps", "60"]


def fit_usec(capture, **options):
    costs = framecost.fit(capture, **options).frame.costs
    return {name: 1000 * cost.ms for name, cost in costs.items() if cost.ms is not None}


def main() -> None:
    for version in filter(find_godot, (3, 4)):
        with TemporaryDirectory() as folder:
            command = write_project(version, Path(folder), WANDERING_GAME, make_scenes(SPIN))
            subprocess.run([*command, "--framecost=run.csv"], check=True, capture_output=True)
            for name, usec in fit_usec(Path(folder, "run.csv")).items():
                print(f"Godot {version}, {name}: {usec:.1f} µs, which waits {TRUE_USEC[name]} µs")


if __name__ == "__main__":
    main()
