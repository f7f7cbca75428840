"""A full disk, a held file, a kill or a second job never leaves a folder half new."""

import errno
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from filelock import FileLock

from framecost import FramecostError
from framecost.files import write_files, write_report

OLD = {"costs.csv": "old", "PC/split.png": "old", "PC/model.json": "old"}
NEW = {"costs.csv": "new", "Deck/split.png": "new", "model.json": "new"}
MOVES = 10
"""From OLD to NEW, with their manifests: five files out and five in."""


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def versions(folder):
    return {(folder / name).read_text() for name in OLD | NEW if (folder / name).exists()}


def fail_once(monkeypatch, function, after, error):
    real, calls = getattr(os, function), []

    def failing(*arguments):
        calls.append(arguments)
        if len(calls) == after + 1:
            raise error
        return real(*arguments)

    monkeypatch.setattr(os, function, failing)


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EROFS])
def test_a_full_or_read_only_disk_changes_nothing(tmp_path, monkeypatch, number):
    write_report(tmp_path, OLD)
    before = snapshot(tmp_path)
    fail_once(monkeypatch, "fsync", 1, OSError(number, os.strerror(number)))
    with pytest.raises(FramecostError, match=os.strerror(number)):
        write_report(tmp_path, NEW)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("held", ["costs.csv", "PC/split.png", "PC/model.json"])
@pytest.mark.parametrize("new", [NEW, dict.fromkeys(OLD, "new")], ids=["other", "same"])
def test_a_file_that_a_program_holds_is_named_and_nothing_changes(tmp_path, monkeypatch, held, new):
    write_report(tmp_path, OLD)
    before, real = snapshot(tmp_path), os.replace

    def as_on_windows(source, target):
        if tmp_path / held in (Path(source), Path(target)):
            raise PermissionError(errno.EACCES, "It is being used by another process")
        real(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    with pytest.raises(FramecostError, match=f"{Path(held).name}: .*has it open"):
        write_report(tmp_path, new)
    assert snapshot(tmp_path) == before


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows cannot move an open file")
@pytest.mark.parametrize("held", OLD)
def test_an_open_file_stops_a_job_unless_it_is_closed_in_a_moment(tmp_path, monkeypatch, held):
    write_report(tmp_path, OLD)
    before, new = snapshot(tmp_path), dict.fromkeys(OLD, "new")
    with (tmp_path / held).open() as stream:
        with pytest.raises(FramecostError, match=f"{Path(held).name}: .*has it open"):
            write_report(tmp_path, new)
        assert snapshot(tmp_path) == before
        monkeypatch.setattr(time, "sleep", lambda _: stream.close())
        write_report(tmp_path, new)
    assert versions(tmp_path) == {"new"}


def test_files_are_made_in_a_folder_with_ordinary_permissions(tmp_path, monkeypatch):
    """On Windows a file keeps those of the folder that it was made in."""
    modes, real = {}, os.mkdir

    def note_mode(path, mode):
        modes[Path(path).name] = mode
        real(path, mode)

    monkeypatch.setattr(os, "mkdir", note_mode)
    write_files(tmp_path, {"a": "new"})
    assert [mode for name, mode in modes.items() if name.startswith(".framecost-")] == [0o777]


@pytest.mark.parametrize("moves", range(MOVES))
def test_ctrl_c_at_any_move_changes_nothing(tmp_path, monkeypatch, moves):
    write_report(tmp_path, OLD)
    before = snapshot(tmp_path)
    fail_once(monkeypatch, "replace", moves, KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        write_report(tmp_path, NEW)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("moves", range(0, MOVES, 3))
def test_a_kill_never_leaves_old_beside_new_and_the_next_job_cleans_up(tmp_path, moves):
    write_report(tmp_path, OLD)
    script = (
        "import os, sys, pathlib; from framecost.files import write_report;"
        f"steps = iter([os.replace] * {moves} + [lambda *_: os._exit(9)]);"
        "os.replace = lambda *paths: next(steps)(*paths);"
        f"write_report(pathlib.Path(sys.argv[1]), {NEW})"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == 9
    assert len(versions(tmp_path)) <= 1
    assert list(tmp_path.glob(".framecost-*"))
    write_report(tmp_path, NEW)
    assert (versions(tmp_path), list(tmp_path.glob(".framecost-*"))) == ({"new"}, [])


def test_a_live_jobs_scratch_folder_and_a_users_look_alike_stay(tmp_path):
    live, mine = tmp_path / ".framecost-abcd1234", tmp_path / ".framecost-settings"
    live.mkdir()
    mine.mkdir()
    (mine / "game.yaml").write_text("fps: 60")
    with FileLock(live / "lock"):
        write_files(tmp_path, {"a": "new"})
    assert (live.exists(), (mine / "game.yaml").exists()) == (True, True)


def test_jobs_into_one_folder_never_mix_their_files(tmp_path):
    def job(number):
        write_report(tmp_path, {f"{number % 3}/model.json": str(number), "costs.csv": str(number)})

    with ThreadPoolExecutor(6) as jobs:
        list(jobs.map(job, range(12)))
    (model,) = tmp_path.glob("*/model.json")
    assert model.read_text() == (tmp_path / "costs.csv").read_text()
