import subprocess
import sys

import pandas as pd
import pytest

from framecost.recorders import Recorder, python, write_catalogue


@pytest.fixture
def clock(monkeypatch):
    """A clock that the test moves, in ms."""
    now = [0]
    monkeypatch.setattr(python, "perf_counter_ns", lambda: int(now[0] * 1e6))
    return now


def rows(path):
    table = pd.read_csv(path, comment="#").drop(columns=["thread_cpu_ms", "event"], errors="ignore")
    return table.to_numpy().tolist()


def test_a_row_holds_the_time_and_counts_of_one_frame(tmp_path, clock):
    with Recorder(tmp_path / "run.csv", ["a", "b"]) as recorder:
        for ms, a in [(900, 0), (2.5, 1), (4, 2)]:
            clock[0] += ms
            recorder.frame({"b": 9, "a": a})
    assert rows(tmp_path / "run.csv") == [[0, 1, 9, 2.5], [1, 2, 9, 4]]


def test_a_timer_adds_up_its_blocks_in_each_frame(tmp_path, clock):
    with Recorder(tmp_path / "run.csv", ["a"], timers=["ai", "audio"]) as recorder:
        recorder.frame({"a": 0})
        for ms in (1, 2):
            with recorder.timer("ai"), recorder.timer("ai"):
                clock[0] += ms
            clock[0] += 4
        recorder.frame({"a": 1})
        with recorder.timer("audio"):
            clock[0] += 5
            recorder.frame({"a": 2})
            clock[0] += 6
        recorder.frame({"a": 3})
    assert rows(tmp_path / "run.csv") == [[0, 1, 11, 3, 0], [1, 2, 5, 0, 5], [2, 3, 6, 0, 6]]


def test_a_timer_that_was_not_announced_is_refused(tmp_path):
    recorder = Recorder(tmp_path / "run.csv", ["a"], timers=["ai"])
    with recorder, pytest.raises(ValueError, match="'audio' is not among"):
        recorder.timer("audio")


def test_rows_are_buffered_and_reach_the_file_within_half_a_second(tmp_path, clock):
    with Recorder(tmp_path / "run.csv", ["a"]) as recorder:
        written = []
        for _ in range(6):
            recorder.frame({"a": 1})
            written.append(len(rows(tmp_path / "run.csv")))
            clock[0] += 125
    assert written == [0, 0, 0, 0, 4, 4]


def test_an_earlier_capture_is_never_replaced(tmp_path):
    (tmp_path / "run.csv").write_text("earlier")
    with pytest.raises(FileExistsError):
        Recorder(tmp_path / "run.csv", ["a"])
    assert (tmp_path / "run.csv").read_text() == "earlier"


def test_the_games_own_cpu_and_event_columns_take_the_place_of_the_recorders(tmp_path):
    with Recorder(tmp_path / "run.csv", ["event"], timers=["thread_cpu"]) as recorder:
        recorder.frame({"event": 1})
        recorder.frame({"event": 2})
        with pytest.raises(ValueError, match="Rename the kind"):
            recorder.event("boss")
    header, row = (tmp_path / "run.csv").read_text().splitlines()[-2:]
    assert header == "frame,event,ms,thread_cpu_ms"
    assert (row[:4], row.split(",")[3:]) == ("0,2,", ["0.0000"])


def test_a_kind_that_has_no_column_is_named_once(tmp_path):
    recorder = Recorder(tmp_path / "run.csv", ["a"])
    with recorder, pytest.warns(UserWarning, match=r"\['late'\] have no column") as warned:
        for _ in range(3):
            recorder.frame({"a": 1, "late": 2})
    assert (len(warned), len(rows(tmp_path / "run.csv"))) == (1, 2)


def test_metadata_of_zero_is_kept(tmp_path):
    Recorder(tmp_path / "run.csv", ["a"], build=0, cpu=None).close()
    text = (tmp_path / "run.csv").read_text()
    assert ("# build: 0\n" in text, "# cpu" in text) == (True, False)


def test_the_catalogue_has_a_column_for_each_trait_of_any_asset(tmp_path):
    path = tmp_path / "assets.csv"
    write_catalogue(path, {"oak, old": {"category": "tree", "triangles": 9}, "orc": {"bones": 4}})
    with pytest.raises(FileExistsError):
        write_catalogue(path, {})
    assert path.read_text() == 'asset,category,triangles,bones\n"oak, old",tree,9,\norc,,,4\n'


def test_importing_the_recorder_loads_only_the_standard_library():
    script = (
        "import sys; before = set(sys.modules); import framecost.recorders\n"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before}"
        " - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == [
        "framecost"
    ]
