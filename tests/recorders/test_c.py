"""What only the C recorder has. Its player runs under the address and behaviour sanitizers."""

import re
import subprocess
from pathlib import Path

import pytest

from framecost import write_recorder
from tests.recorders.players import PLAYERS, WARNINGS, require


@pytest.fixture(scope="module")
def play(tmp_path_factory):
    command = PLAYERS["c99"](tmp_path_factory.mktemp("player"))

    def run(folder, *lines, **options):
        (folder / "script").write_text("".join(f"{line}\x1e" for line in lines))
        done = subprocess.run([*command, "script"], cwd=folder, capture_output=True, **options)
        return done.returncode, done.stderr.decode()

    return run


def test_the_catalogue_has_a_row_for_each_kind_and_replaces_nothing(play, tmp_path):
    script = ["kinds\toak\torc", "catalogue\tassets.csv"]
    assert ["exists" in play(tmp_path, *script)[1] for _ in range(2)] == [False, True]
    assert (tmp_path / "assets.csv").read_text() == (
        'asset,category,triangles,scale\noak,"tree, tall",1234567,0.5\norc,,12,2\n'
    )


@pytest.mark.parametrize(
    ("call", "cause"), [("catalogue\trun.csv", "exists"), ("restart\tb.csv", "Already recording")]
)
def test_a_refused_call_leaves_the_recording_running(play, tmp_path, call, cause):
    code, errors = play(tmp_path, "kinds\ta", "start\trun.csv", call, *["frame"] * 4)
    assert (code, cause in errors) == (0, True)
    assert (tmp_path / "run.csv").read_text().splitlines()[-1].startswith("2,0,")


def test_a_killed_game_leaves_whole_rows_when_they_overflow_the_buffer(play, tmp_path):
    kinds = [f"k{number}" for number in range(60)]
    counts = [f"count\t{kind}\t1234567" for kind in kinds]
    play(tmp_path, "\t".join(["kinds", *kinds]), *counts, "start\tr.csv", *["frame"] * 900, "kill")
    text = (tmp_path / "r.csv").read_text()
    assert text.endswith(",\n")
    assert text.count("1234567,") > 60 * 400


def test_a_timer_that_does_not_exist_ends_the_recording_and_keeps_its_rows(play, tmp_path):
    script = ["kinds\ta", "start\trun.csv", "count\ta\t-2147483648", "frame", "frame", "begin\tai"]
    assert play(tmp_path, *script) == (2, "Timer 0 is not among the recorder's 0 timers.\n")
    assert (tmp_path / "run.csv").read_text().splitlines()[-1].startswith("0,-2147483648,")


def test_a_full_disk_is_reported(play, tmp_path):
    resource, signal = pytest.importorskip("resource"), pytest.importorskip("signal")

    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    code, errors = play(tmp_path, "start\trun.csv", *["frame"] * 200, preexec_fn=limit_files)
    assert (code, errors) == (2, "The file is cut short: File too large.\n")


@pytest.mark.parametrize("compiler", ["gcc", "x86_64-w64-mingw32-gcc"])
def test_two_source_files_share_the_header_without_a_warning(compiler, tmp_path):
    write_recorder("c", tmp_path)
    include = '#include "framecost.h"\n'
    (tmp_path / "a.c").write_text(f"{include}#define FRAMECOST_IMPLEMENTATION\n{include * 2}")
    main = "int main(void) { framecost r = {0}; return framecost_stop(&r); }\n"
    (tmp_path / "b.c").write_text(include + main)
    command = [require(compiler), "-std=c99", "-O2", *WARNINGS, "a.c", "b.c"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(("compiler", "file"), [("gcc", "game.c"), ("g++", "game.cpp")])
def test_the_manuals_loop_has_no_warning_and_plays_on_a_second_launch(compiler, file, tmp_path):
    write_recorder("c", tmp_path)
    page = (Path(__file__).parents[2] / "docs/capturing.md").read_text("utf-8")
    head, loop = page.partition("```c\n")[2].partition("```")[0].split("\n\n", 1)
    game = """
    typedef struct { int playing, counts[2]; } World;
    static void run_one_frame(World *world) { world->playing--; }
    """
    main = "int main(void) { World w = {9, {1, 2}}; record(&w); return w.playing; }"
    played = [line for line in loop.splitlines() if not re.search(r"schedule|set_count|user", line)]
    (tmp_path / file).write_text("\n".join([head, game, *played, main, ""]))
    subprocess.run([require(compiler), *WARNINGS, "-Werror", file], cwd=tmp_path, check=True)
    runs = [subprocess.run("./a.out", cwd=tmp_path, capture_output=True) for _ in range(2)]
    assert [(run.returncode, b"exists" in run.stderr) for run in runs] == [(0, False), (0, True)]
