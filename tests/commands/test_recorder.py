import json
import subprocess
import sys

import pytest


def test_the_written_python_recorder_needs_no_framecost(command, tmp_path):
    done = command("recorder", "Python", "--json", cwd=tmp_path)
    assert json.loads(done.stdout) == {"files": ["framecost_recorder.py"]}
    script = (
        "from framecost_recorder import Recorder\n"
        "with Recorder('run.csv', ['a']) as recorder:\n"
        "    recorder.frame({'a': 1}); recorder.frame({'a': 2})"
    )
    subprocess.run([sys.executable, "-S", "-c", script], cwd=tmp_path, check=True)
    assert (tmp_path / "run.csv").read_text().splitlines()[-1].startswith("0,2,")


def test_a_recorder_that_was_edited_is_not_replaced(command, tmp_path):
    assert [command("recorder", "godot", "-o", tmp_path).returncode for _ in range(2)] == [0, 0]
    script = tmp_path / "addons" / "framecost" / "recorder.gd"
    script.write_text("# mine")
    done = command("recorder", "godot", "-o", tmp_path)
    assert (done.returncode, script.read_text()) == (2, "# mine")
    assert "Move it away" in done.stderr


def test_an_unknown_engine_is_told_the_choices(command, tmp_path):
    done = command("recorder", "bevy", cwd=tmp_path)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "The choices are godot, " in done.stderr


@pytest.mark.parametrize(("config_version", "version"), [(4, 3), (5, 4)])
def test_the_projects_file_chooses_godots_version(command, tmp_path, config_version, version):
    settings = f"; config_version=9\r\n\r\nconfig_version={config_version}\r\n"
    (tmp_path / "project.godot").write_bytes(settings.encode())
    done = command("recorder", "godot", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert f"(Godot {version})" in (tmp_path / "addons/framecost/recorder.gd").read_text()


def test_godot_3_is_chosen_with_a_warning_where_there_is_no_project(command, tmp_path):
    done = command("recorder", "godot", cwd=tmp_path)
    assert done.returncode == 0
    assert "project.godot is absent, so the recorder for Godot 3 is chosen" in done.stderr


def test_an_unknown_version_of_godot_must_be_named(command, tmp_path):
    (tmp_path / "project.godot").write_text("config_version=6")
    done = command("recorder", "godot", cwd=tmp_path)
    assert (done.returncode, (tmp_path / "addons").exists()) == (2, False)
    assert "recorder godot4" in done.stderr
    assert command("recorder", "godot4", cwd=tmp_path).returncode == 0
