"""What each recorder adds to a frame: empty frames with it, less empty frames without it.

python -m benchmarks.recorder_overhead
"""

import subprocess
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter_ns

from examples.engines import GODOT
from framecost.api.experiments import write_recorder
from framecost.recorders import Recorder

FRAMES = 50_000
ROUNDS = 5
KINDS = (4, 30)

# Times whole iterations of the engine, so that signals, the callback and the writes all count.
GODOT_LOOP = """
extends SceneTree

var recorder = preload("res://addons/framecost/recorder.gd").new()
var kinds = {}
var frame = 0
var stamps = []

func _initialize():
	OS.low_processor_usage_mode_sleep_usec = 0
	root.add_child(recorder)
	for kind in range(KINDS):
		kinds["kind_%d" % kind] = 1000 + kind

func counts():
	return kinds

func _idle(_delta):
	if frame == FRAMES:
		recorder.start("res://capture.csv", funcref(self, "counts"))
	if frame == 2 * FRAMES:
		recorder.stop()
	if frame % FRAMES == 0:
		stamps.append(OS.get_ticks_usec())
	frame += 1
	if stamps.size() == 3:
		print(float(stamps[2] - 2 * stamps[1] + stamps[0]) / FRAMES)
		quit()
"""


def python_us(kinds: int, folder: Path) -> float:
    counts = {f"kind_{kind}": 1000 + kind for kind in range(kinds)}
    with Recorder(folder / "capture.csv", counts) as recorder:
        start_ns = perf_counter_ns()
        for _ in range(FRAMES):
            recorder.frame(counts)
    return (perf_counter_ns() - start_ns) / 1000 / FRAMES


def godot_us(kinds: int, folder: Path) -> float:
    write_recorder("godot", folder)
    (folder / "project.godot").write_text("config_version=4\n")
    (folder / "loop.gd").write_text(
        GODOT_LOOP.replace("KINDS", str(kinds)).replace("FRAMES", str(FRAMES))
    )
    command = [GODOT, "--path", str(folder), "--fixed-fps", "60", "-s", "loop.gd"]
    printed = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    if len((folder / "capture.csv").read_text().splitlines()) < FRAMES - 2:
        raise RuntimeError("The recorder did not log every frame.")
    return float(printed.split()[-1])


def main() -> None:
    for name, measure in (("Python", python_us), ("Godot", godot_us)):
        for kinds in KINDS:
            rounds = []
            for _ in range(ROUNDS):
                with TemporaryDirectory() as folder:
                    rounds.append(measure(kinds, Path(folder)))
            print(f"{name}, {kinds} kinds: {median(rounds):.1f} µs a frame")


if __name__ == "__main__":
    main()
