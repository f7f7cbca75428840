"""Holds every recorder that can be run to the capture format and the schedule format.

A sleep gives a time only its lower bound, so a slow machine cannot fail these.
"""

import csv
import subprocess
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import mkdtemp

import pandas as pd
import pytest

from framecost.config.reading import Reading
from framecost.readers.assemble import read_source
from framecost.readers.sources import find_sources
from tests.recorders.players import PLAYERS, WITH_CPU_TIME

FRAME = ("frame",)
KINDS = ["actors", "main", "clock", "player_health", 'Bäume, "alt"']
GAME = [
    ("kinds", *KINDS, "heap_mb"),
    ("timers", "ai", "audio"),
    ("meta", "build", "1.4\nbeta"),
    ("meta", "engine", "Mine"),
    ("start", "run.csv"),
    *[("event", "loaded"), FRAME],
    *[("count", "actors", 1), ("count", "heap_mb", 70), FRAME],
    *[("count", "actors", 2), *[("begin", "ai"), ("sleep", 20), ("end", "ai")] * 2],
    *[("event", 'save, "slot"\nü'), ("event", "boss"), FRAME],
    *[("count", "actors", 1234567), ("begin", "audio"), ("sleep", 20), FRAME],
    *[("count", "actors", 0), ("sleep", 20), ("end", "audio"), FRAME],
    FRAME,
]


@dataclass
class Run:
    """What a player left behind."""

    code: int
    errors: str
    capture: Path

    @property
    def lines(self):
        return self.capture.read_bytes().decode().split("\n")

    @property
    def metadata(self):
        return dict(line[2:].split(": ", 1) for line in self.lines if line.startswith("#"))

    @property
    def table(self):
        return pd.read_csv(self.capture, skiprows=len(self.metadata), keep_default_na=False)


@pytest.fixture(scope="module", params=PLAYERS)
def recorder(request):
    return request.param


@pytest.fixture(scope="module")
def play(recorder, tmp_path_factory):
    """Plays a script in a new folder, which has these files."""
    root = tmp_path_factory.mktemp("player")
    (root / "game").mkdir()
    command = PLAYERS[recorder](root / "game")

    def run(script, **files):
        folder = Path(mkdtemp(dir=root))
        for name, text in files.items():
            (folder / f"{name}.csv").write_bytes(text.encode())
        words = [[folder / w if str(w).endswith(".csv") else w for w in line] for line in script]
        text = "".join("\t".join(map(str, line)) + "\x1e" for line in words)
        (folder / "script").write_bytes(text.encode())
        done = subprocess.run([*command, folder / "script"], capture_output=True, timeout=60)
        errors = done.stderr.decode(errors="replace")
        assert not any(sign in errors for sign in ("SCRIPT ERROR", "Sanitizer", "Traceback")), (
            errors
        )
        return Run(done.returncode, errors, folder / "run.csv")

    return run


@pytest.fixture(scope="module")
def game(play):
    run = play(GAME)
    assert run.code == 0, run.errors
    return run


def follow(play, schedule, kinds=("actors", "lights")):
    script = [("kinds", *kinds), ("count", kinds[-1], 7), ("schedule", "plan.csv")]
    return play([*script, ("start", "run.csv"), ("event", "go"), *[FRAME] * 12], plan=schedule)


def test_the_columns_come_in_one_order(game, recorder):
    cpu = ["thread_cpu_ms"] * (recorder in WITH_CPU_TIME)
    assert list(game.table) == [
        "frame",
        *KINDS,
        "heap_mb",
        "ms",
        *cpu,
        "ai_ms",
        "audio_ms",
        "event",
    ]
    rows = list(csv.reader(game.lines[len(game.metadata) : -1]))
    assert {len(row) for row in rows} == {len(rows[0])}


def test_a_row_holds_the_counts_and_the_unsmoothed_time_of_one_frame(game):
    table = game.table
    assert table["frame"].tolist() == [0, 1, 2, 3, 4]
    assert table["actors"].tolist() == [1, 2, 1234567, 0, 0]
    assert (table["ms"] >= [0, 39, 19, 19, 0]).all()


def test_a_timer_adds_up_within_a_frame_and_goes_on_into_the_next(game):
    table = game.table
    assert (table["ai_ms"] > 0).tolist() == [False, True, False, False, False]
    assert (table["audio_ms"] > 0).tolist() == [False, False, True, True, False]
    assert (table["ai_ms"] + table["audio_ms"]).between([0, 39, 19, 19, 0], table["ms"]).all()


def test_cpu_time_leaves_out_sleep(game, recorder):
    if recorder not in WITH_CPU_TIME:
        pytest.skip("this recorder has no clock for a thread's CPU time")
    assert 0 < game.table["thread_cpu_ms"][1] < game.table["ms"][1] - 20


def test_events_stand_in_their_frame_or_in_the_next_that_is_logged(game):
    assert game.table["event"].tolist() == ["loaded", 'save, "slot" ü;boss', "", "", ""]


def test_the_metadata_tells_runs_apart_and_takes_the_games_own(game, play):
    facts = game.metadata
    assert game.lines[0] == "# framecost: 1"
    assert {"platform", "config", "date", "csvid"} <= set(facts)
    assert (facts["build"], facts["engine"]) == ("1.4 beta", "Mine")
    assert datetime.fromisoformat(facts["date"]).tzinfo
    assert play([("kinds", "a"), ("start", "run.csv")]).metadata["csvid"] != facts["csvid"]


def test_each_column_is_read_in_its_role_with_no_options(game):
    (source,) = find_sources([game.capture], Reading())
    (capture,) = read_source(source, Reading())
    assert list(capture.times) == ["ms"]
    assert list(capture.counts) == KINDS
    assert (list(capture.parts.ms), list(capture.memory)) == (["ai_ms", "audio_ms"], ["heap_mb"])
    assert [event.row for event in capture.events] == [0, 1, 1]
    assert capture.metadata["build"] == "1.4 beta"


@pytest.mark.parametrize(
    "schedule",
    [
        "settle,frames,actors\n2,2,5\n0,0,6\n1,1,8",
        '\ufeffSettle;Frames;"Actors"\r\n2;2;5\r\n;;\r\n0;0;6\r\n1; 1; 8\r\n\r\n',
    ],
    ids=["plain", "spreadsheet"],
)
def test_a_schedule_sets_the_counts_and_only_settled_frames_are_logged(play, schedule):
    table = follow(play, schedule).table
    assert list(table)[-2:] == ["visit", "event"]
    assert table[["frame", "actors", "lights", "visit", "event"]].to_numpy().tolist() == [
        [2, 5, 7, 0, "go"],
        [3, 5, 7, 0, ""],
        [5, 8, 7, 2, ""],
    ]


@pytest.mark.parametrize(
    ("schedule", "cause"),
    [
        ("", "not a schedule"),
        ("frame,actors,ms\n0,1,2.5\n", "not a schedule"),
        ("settle,frames,acters\n1,1,1\n", "sets 'acters'"),
        ("settle,frames,actors\n1,1,1\n1,1,-4\n", "line 3"),
        ("settle,frames,actors\n1,1\n", "line 2"),
    ],
)
def test_a_bad_schedule_is_refused_before_a_capture_is_made(play, schedule, cause):
    run = follow(play, schedule)
    assert (run.code, run.capture.exists()) == (2, False)
    assert cause in run.errors


@pytest.mark.parametrize("kinds", [["MS"], ["a", "A"], ["ai_ms"]])
def test_kinds_cannot_share_a_column(play, kinds):
    run = play([("kinds", *kinds), ("timers", "ai"), ("start", "run.csv")])
    assert (run.code, run.capture.exists()) == (2, False)
    assert "Name each kind once" in run.errors


def test_an_earlier_capture_is_never_replaced(play):
    run = play([("kinds", "a"), ("start", "run.csv")], run="earlier")
    assert (run.code, run.lines) == (2, ["earlier"])
    assert "exists" in run.errors


def test_a_killed_game_leaves_whole_rows_up_to_its_last_half_second(play):
    script = [("kinds", "a"), ("start", "run.csv"), FRAME, FRAME, ("sleep", 520), FRAME, ("kill",)]
    run = play(script)
    assert run.table["frame"].tolist() == [0, 1]
    assert run.lines[-1] == ""


def test_a_game_that_ends_without_stopping_the_recorder_loses_no_row(play):
    run = play([("kinds", "a"), ("start", "run.csv"), *[FRAME] * 4, ("exit",)])
    assert run.table["frame"].tolist() == [0, 1, 2]


def test_paused_frames_get_no_row_and_the_schedule_waits_for_them(play):
    script = [("kinds", "a"), ("schedule", "plan.csv"), ("start", "run.csv"), FRAME, FRAME]
    script += [("pause", 1), FRAME, ("event", "saved"), *[FRAME] * 9, ("pause", 0), *[FRAME] * 9]
    table = play(script, plan="settle,frames,a\n0,3,5\n0,1,6").table
    rows = table[["frame", "a", "event"]].to_numpy().tolist()
    assert rows == [[0, 5, ""], [12, 5, "saved;unpaused"], [13, 6, ""]]


def test_a_timer_runs_until_its_outermost_end(play):
    nested = [("begin", "ai"), ("begin", "ai"), ("end", "ai"), ("sleep", 20), ("end", "ai")]
    script = [("kinds", "a"), ("timers", "ai"), ("start", "run.csv"), FRAME, *nested, FRAME, FRAME]
    first, second = play(script).table["ai_ms"]
    assert (first >= 19, second) == (True, 0)


def test_a_time_that_is_no_number_leaves_one_cell_empty(play, recorder):
    if recorder.startswith(("python", "godot")):
        pytest.skip("this recorder takes no time that was measured elsewhere")
    script = [("kinds", "a"), ("timers", "gpu"), ("start", "run.csv"), FRAME]
    for ms in ("NaN", "1e300", "2"):
        script += [("add", "gpu", ms), ("add", "gpu", 1), FRAME]
    assert play(script).table["gpu_ms"].tolist() == ["", "", "3.0000"]
