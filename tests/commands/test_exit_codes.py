"""Exit code 1 is a verdict: no crash, broken stream or odd file name gives it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import framecost
from benchmarks.assets import fit_level
from benchmarks.simulate_level import make_level, walk_level
from framecost.commands.app import COMMANDS

TABLE = Path(__file__).parents[2] / "captures" / "models_actors.csv"


def only_on_linux(reason):
    return pytest.mark.skipif(sys.platform != "linux", reason=reason)


def arguments(name, folder, stem="a"):
    """A run of the command that exits 0, on files that are made in the folder."""
    capture, store, out = (folder / f"{stem}{ending}" for ending in (".csv", "_store", "_out"))
    model = store / f"{stem}.json"
    shutil.copy(TABLE, capture)
    if name == "price":
        level = make_level(3, assets=30)
        fit_level(walk_level(level, 3, frames=600), level.catalogue).save(model)
    else:
        framecost.fit(capture).save(model)
    return {
        "inspect": [capture],
        "fit": [capture, "--label", f"build={stem}", "-o", out],
        "predict": [model],
        "price": [model],
        "budget": [model, shutil.copy(model, store / "b.json"), "--fps", "1"],
        "report": [model, store / "b.json", "-o", out],
        "compare": [model, capture, "--label", f"build={stem}", "-o", out],
        "history": [store, "-o", out],
        "accept": [store, stem, "--reason", stem],
        "plan": [f"{stem}=0..9", "-o", out],
        "recorder": ["python", "-o", out],
    }[name]


def run(arguments, redirect="", before=""):
    """Run with a shell's redirections, after some Python."""
    script = f"{before}\nfrom framecost.commands import main; main()"
    command = [sys.executable, "-c", script, *arguments]
    shell = ["sh", "-c", f'exec "$@" {redirect}', "sh"] * bool(redirect)
    return subprocess.run([*shell, *command], capture_output=True, encoding="utf-8")


@only_on_linux("only Linux allows file names of any bytes")
@pytest.mark.parametrize("name", COMMANDS)
def test_names_that_are_not_utf_8_are_read_and_written(name, tmp_path):
    given = arguments(name, tmp_path, os.fsdecode(b"caf\xe9"))
    done = run([name, *given, "--json"])
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout)


@only_on_linux("only Linux allows file names of any bytes")
def test_a_folder_and_path_labels_that_are_not_utf_8_are_fitted(tmp_path):
    for name in (b"run_caf\xe9.csv", b"run_caf\xe8.csv", b"\xff.png"):
        shutil.copy(TABLE, tmp_path / os.fsdecode(name))
    models = framecost.fit(tmp_path, from_path="run_{map}.csv", by="map", output=tmp_path / "out")
    assert len(models) == len(list(tmp_path.glob("out/*/model.json"))) == 2


@pytest.mark.parametrize("name", COMMANDS)
def test_closed_streams_change_no_verdict(name, tmp_path):
    given = [name, *arguments(name, tmp_path)]
    if sys.platform == "win32":  # As under pythonw, or in a service.
        done = run(given, before="import sys; sys.stdin = sys.stdout = sys.stderr = None")
    else:
        done = run(given, "<&- >&- 2>&-")
    assert done.returncode == 0


@only_on_linux("needs sh and /dev/full")
@pytest.mark.parametrize("redirect", ["2>/dev/full", "2>&-", ">/dev/full 2>&1", "<&-"])
@pytest.mark.parametrize("mistake", [["fit", "-"], ["fit", "--no-such-option"]])
def test_bad_input_exits_2_even_if_that_cannot_be_said(mistake, redirect):
    assert run(mistake, f"</dev/null {redirect}").returncode == 2


@only_on_linux("needs sh and /dev/full")
@pytest.mark.parametrize("options", [[], ["--json"], ["--help"]])
def test_output_redirected_to_a_full_disk_is_an_error(options, tmp_path):
    done = run(["predict", *arguments("predict", tmp_path), *options], ">/dev/full")
    assert done.returncode == 2
    assert done.stderr == "error: standard output: No space left on device.\n"


@pytest.mark.parametrize(("fps", "code"), [("1", 0), ("60", 1)])
def test_a_reader_who_leaves_early_changes_no_verdict(fps, code, tmp_path):
    model = arguments("predict", tmp_path)
    command = [sys.executable, "-m", "framecost", "budget", *model, "--fps", fps]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as job:
        job.stdout.close()
        assert (job.stderr.read(), job.wait()) == (b"", code)


def on_import(module, statement):
    return (
        "import signal, sys\n"
        "class Hook:\n"
        "    def find_spec(self, name, *_):\n"
        f"        if name == {module!r}:\n"
        f"            {statement}\n"
        "sys.meta_path.insert(0, Hook())"
    )


@pytest.mark.parametrize(
    ("module", "error"),
    [
        ("click", "ImportError"),
        ("framecost.commands.compare", "SystemExit"),
        *(("numpy", error) for error in ("ZeroDivisionError", "EOFError", "BaseException")),
    ],
)
def test_an_internal_error_exits_4_and_asks_for_a_report(module, error):
    done = run(["compare", TABLE, TABLE], before=on_import(module, f"raise {error}(1)"))
    assert (done.returncode, done.stdout) == (4, "")
    assert done.stderr.startswith(f"internal error: {error}")
    assert "Please report it" in done.stderr
    assert (len(done.stderr.splitlines()), os.sep + "framecost" in done.stderr) == (3, False)


@only_on_linux("Windows has no handler that can change the code of C's exit")
@pytest.mark.parametrize("code", [0, 1])
def test_a_native_library_that_ends_the_process_gives_no_verdict(code):
    hook = on_import("polars", f"import ctypes; ctypes.CDLL(None).exit({code})")
    assert run(["compare", TABLE, TABLE], before=hook).returncode == 4


@pytest.mark.parametrize(
    "error",
    [
        """PanicException("OS can't spawn worker thread: Try again (os error 11)")""",
        'PanicException("could not spawn threads: ThreadPoolBuildError")',
        'ComputeError("Cannot allocate memory (os error 12)")',
        'OSError(12, "Cannot allocate memory")',
    ],
)
def test_a_lack_of_memory_is_not_blamed_on_the_file(error):
    failing = (
        "from polars.exceptions import *; from framecost.readers import registry\n"
        f"def fail(file): raise {error}\n"
        "registry._unpack = fail"
    )
    done = run(["fit", TABLE], before=failing)
    assert (done.returncode, done.stderr.startswith("error: out of memory.")) == (2, True)


@pytest.mark.parametrize("name", ["fit", "report", "history"])
def test_the_users_matplotlib_settings_change_no_output(name, command, tmp_path):
    given, out = arguments(name, tmp_path), tmp_path / "a_out"
    assert command(name, *given).returncode == 0
    plain = {path: path.read_bytes() for path in out.rglob("*.*")}
    shutil.rmtree(out)
    (tmp_path / "matplotlibrc").write_text("text.usetex: True\nsavefig.dpi: 9\nfont.size: 30")
    env = os.environ | {"MPLBACKEND": "a_backend_that_is_not_installed"}
    done = command(name, *given, env=env, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert {path: path.read_bytes() for path in out.rglob("*.*")} == plain


@pytest.mark.parametrize(("backend", "check"), [("pdf", "== 'pdf'"), ("missing", "!= 'missing'")])
def test_a_python_caller_keeps_their_matplotlib_backend(backend, check, tmp_path):
    script = (
        "import os, sys, framecost; framecost.fit(sys.argv[1], output=sys.argv[2])\n"
        f"import matplotlib; assert matplotlib.get_backend() {check}\n"
        f"assert os.environ['MPLBACKEND'] == '{backend}'"
    )
    env = os.environ | {"MPLBACKEND": backend}
    assert subprocess.run([sys.executable, "-c", script, TABLE, tmp_path], env=env).returncode == 0


@pytest.mark.parametrize("module", ["click", "framecost.commands.fit", "numpy", "datetime"])
def test_ctrl_c_during_start_up_prints_no_traceback(module):
    default = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    hook = on_import(module, "signal.raise_signal(signal.SIGINT)")
    done = run(["fit", TABLE], before=default + hook)
    assert (done.returncode, done.stderr.strip()) == (130, "")


def test_version_prints_the_packages_version(command):
    done = command("--version")
    assert (done.returncode, done.stdout) == (0, f"framecost {framecost.__version__}\n")


def test_what_a_fit_leaves_out_of_its_report_is_said_beside_the_json(command, tmp_path):
    (tmp_path / "game.yaml").write_text("scenes: {Siege: {boats: 5}}")
    done = command("fit", TABLE, "-c", tmp_path / "game.yaml", "-o", tmp_path, "--json")
    assert (done.returncode, done.stdout) == (0, (tmp_path / "model.json").read_text("utf-8"))
    assert done.stderr.startswith("warning: The report leaves out scene 'Siege': the model has no")
