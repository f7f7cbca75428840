"""What each recorder adds to a frame with 100 kinds and 2 timers, with its writes.

Each is measured with counts that stand still, and with counts that all change in every frame.

python -m benchmarks.recorder_overhead
"""

import shutil
import subprocess
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter_ns

from benchmarks.godot_scenes import scene, write_project
from examples.engines import find_godot
from framecost import write_recorder
from framecost.recorders import Recorder

FRAMES = 10_000
ROUNDS = 5
KINDS = 100

# Times whole iterations of the engine, first without the recorder and then with it, so that the
# signals, the callback and the writes all count.
GODOT_GAME = """extends Node
var frame = 0
var stamps = []
var mixes = [{}, {}]
var nodes = []
func counts():
	return mixes[frame % 2]
func _ready():
	for kind in range(KINDS):
		mixes[0]["kind_%d" % kind] = 1000 + kind
		mixes[1]["kind_%d" % kind] = 1000 + kind + CHANGE
		for _i in range(10 if BY_SCENE else 0):
			nodes.append(load("res://kinds/%d.tscn" % kind).instance())
			add_child(nodes[-1])
func _process(_delta):
	if frame == FRAMES:
		if BY_SCENE:
			FrameCost.count_scenes(["kinds/*"])
		FrameCost.start("run.csv", null if BY_SCENE else funcref(self, "counts"), {}, ["a", "b"])
	if frame == 2 * FRAMES:
		FrameCost.stop()
	if frame % FRAMES == 0:
		stamps.append(OS.get_ticks_usec())
	if frame >= FRAMES:
		FrameCost.begin("a")
		FrameCost.end("a")
		FrameCost.begin("b")
		FrameCost.end("b")
	if BY_SCENE and CHANGE:
		call("add_child" if frame % 2 else "remove_child", nodes[-1])
	frame += 1
	if stamps.size() == 3:
		print(float(stamps[2] - 2 * stamps[1] + stamps[0]) / FRAMES)
		get_tree().quit()
"""
C_GAME = r"""
#define FRAMECOST_IMPLEMENTATION
#include "framecost.h"
int main(void) {
    static char names[KINDS][16];
    static const char *kinds[KINDS + 1], *timers[] = {"a", "b", NULL};
    static int mixes[2][KINDS];
    for (int i = 0; i < KINDS; i++) {
        sprintf(names[i], "kind_%d", i);
        kinds[i] = names[i];
        mixes[1][i] = (mixes[0][i] = 1000 + i) + CHANGE;
    }
    framecost recorder = {.kinds = kinds, .timers = timers};
    framecost_start(&recorder, "run.csv");
    long long start_ns = fc_wall_ns();
    for (int frame = 0; frame < FRAMES; frame++) {
        for (int timer = 0; timer < 2; timer++) {
            framecost_begin(&recorder, timer);
            framecost_end(&recorder, timer);
        }
        framecost_frame(&recorder, mixes[frame % 2]);
    }
    framecost_stop(&recorder);
    printf("%f", (fc_wall_ns() - start_ns) / 1e3 / FRAMES);
}
"""
CSHARP_GAME = """
using System.Linq;
using FrameCost;
class Game {
    static void Main() {
        var kinds = Enumerable.Range(1000, KINDS);
        int[][] mixes = { kinds.ToArray(), kinds.Select(count => count + CHANGE).ToArray() };
        var timers = new[] { "a", "b" }.ToDictionary(name => name, name => new SystemTimer());
        var capture = new CaptureWriter("run.csv", kinds.Select(k => $"kind_{k}").ToList(), timers);
        double startMs = Clocks.WallMs;
        for (int frame = 0; frame < FRAMES; frame++) {
            foreach (var timer in timers.Values) { timer.Begin(); timer.End(); }
            capture.Frame(mixes[frame % 2]);
        }
        capture.Dispose();
        System.Console.WriteLine($"{(long)((Clocks.WallMs - startMs) * 1e6 / FRAMES)}e-3");
    }
}
"""


def fill_in(source: str, **values: int) -> str:
    for name, value in {"KINDS": KINDS, "FRAMES": FRAMES, **values}.items():
        source = source.replace(name, str(int(value)))
    return source


def read_printed_us(command: list[str], folder: Path) -> float:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return float(done.stdout.split()[-1])


def time_python(folder: Path, change: bool) -> float:
    mixes = [{f"kind_{kind}": 1000 + kind + more for kind in range(KINDS)} for more in (0, change)]
    with Recorder(folder / "run.csv", mixes[0], timers=["a", "b"]) as recorder:
        start_ns = perf_counter_ns()
        for frame in range(FRAMES):
            with recorder.timer("a"), recorder.timer("b"):
                pass
            recorder.frame(mixes[frame % 2])
    return (perf_counter_ns() - start_ns) / 1000 / FRAMES


def time_c(folder: Path, change: bool) -> float:
    write_recorder("c", folder)
    (folder / "game.c").write_text(fill_in(C_GAME, CHANGE=change))
    subprocess.run(["cc", "-O2", "game.c", "-o", "game"], cwd=folder, check=True)
    return read_printed_us([str(folder / "game")], folder)


def time_csharp(folder: Path, change: bool) -> float:
    """The Unity package's plain C#, under Mono."""
    sources = [path for path in write_recorder("unity", folder) if path.suffix == ".cs"]
    plain = [path for path in sources if b"using Unity" not in path.read_bytes()]
    (folder / "game.cs").write_text(fill_in(CSHARP_GAME, CHANGE=change))
    subprocess.run(["mcs", "-optimize", "game.cs", *plain], cwd=folder, check=True)
    return read_printed_us(["mono", "game.exe"], folder)


def time_godot(version: int, by_scene: bool, folder: Path, change: bool) -> float:
    """By scene, one instance comes or goes in each frame, which has all counts formatted anew."""
    game = fill_in(GODOT_GAME, CHANGE=change, BY_SCENE=by_scene)
    scenes = {f"kinds/{kind}.tscn": scene() for kind in range(KINDS)}
    return read_printed_us(write_project(version, folder, game, scenes), folder)


def main() -> None:
    recorders = {"Python": time_python} | ({"C": time_c} if shutil.which("cc") else {})
    recorders |= {"C#": time_csharp} if shutil.which("mcs") else {}
    for version in filter(find_godot, (3, 4)):
        recorders[f"Godot {version}, by scene"] = partial(time_godot, version, True)
        recorders[f"Godot {version}, own counts"] = partial(time_godot, version, False)
    for name, measure in recorders.items():
        rounds = {False: [], True: []}
        for change in [*rounds] * ROUNDS:
            with TemporaryDirectory() as folder:
                rounds[change].append(measure(Path(folder), change))
                if len(Path(folder, "run.csv").read_text().splitlines()) < FRAMES:
                    raise RuntimeError(f"{name} did not log every frame.")
        still, changing = map(median, rounds.values())
        print(f"{name}: {still:.1f} µs a frame, and {changing:.1f} µs with changing counts")


if __name__ == "__main__":
    main()
