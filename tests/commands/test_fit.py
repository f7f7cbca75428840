import json
import os
import subprocess
import sys

import pytest

from tests.nights import capture

WORKED = """\
ms: 108 ms in a typical frame, R² 1.0000
  kind      one more  95% interval      typical  share
  actors     2.97 ms  2.86 to 3.09 ms        30    84%  #################
  models      893 µs  716 to 1,070 µs        20    17%  ###
  overhead   -135 µs  -208 to -61.3 µs              0%

Used 7 of 7 rows.
"""


def test_the_summary_leads_with_the_costs(command, samples):
    printed = command("fit", samples / "models_actors.csv").stdout
    assert "".join(f"{line.rstrip()}\n" for line in printed.splitlines()[:7]) == WORKED


def test_json_is_the_model_file_and_keeps_the_contract(command, samples, tmp_path):
    done = command("fit", samples / "godot_play.csv", "--json", "-o", tmp_path)
    model = json.loads(done.stdout)
    assert model == json.loads((tmp_path / "model.json").read_text("utf-8"))
    assert (model["format"], model["time"], model["frames"]["read"]) == (2, "ms", 6000)
    actors = model["channels"]["ms"]["costs"]["actors"]
    assert actors["low"] < 0.01274 < actors["high"]
    assert str(samples) not in done.stdout
    predicted = json.loads(command("predict", tmp_path, "actors=200", "--json").stdout)
    assert predicted["low"] < predicted["ms"] == predicted["work_ms"] < predicted["high"]
    assert predicted["extrapolated"] is False


def test_inspect_covers_all_frames(command, samples):
    (capture,) = json.loads(command("inspect", samples / "models_actors.csv", "--json").stdout)[
        "captures"
    ]
    assert (capture["frames"], capture["time"]) == (7, "ms")
    assert capture["times"]["ms"] == {
        "mean_ms": pytest.approx(107.7763, 1e-6),
        "median_ms": 106.946,
    }
    assert capture["counts"]["actors"] == {"min": 8, "max": 53}


def test_with_no_cost_to_measure_it_exits_3_and_still_answers(command, tmp_path):
    (tmp_path / "still.csv").write_text("lights,ms\n12,4.1\n12,4.3\n12,4.2\n")
    done = command("fit", tmp_path / "still.csv", "--json", "-o", tmp_path / "out")
    assert (done.returncode, json.loads(done.stdout)["findings"][0]["code"]) == (3, "constant")
    assert (tmp_path / "out" / "model.json").exists()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--count", "actros"], "'actors'"),
        (["--time", "mss"], "'ms'"),
        (["--pin", "actor=1"], "'actors'"),
        (["--pin", "actors"], "NAME=VALUE"),
        (["--shape", "actors=qudratic"], "'quadratic'"),
        (["--equal", "actors"], "two or more"),
        (["-c", "nowhere.yaml"], "nowhere.yaml"),
    ],
)
def test_a_mistyped_option_exits_2_with_the_nearest_name(command, samples, arguments, said):
    done = command("fit", samples / "models_actors.csv", "--json", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr


def test_a_name_is_never_markup_or_an_escape(command, tmp_path):
    (tmp_path / "odd.csv").write_text("[bold]a[/x]\x1b[2J,ms\n1,2\n2,3.1\n3,3.9\n")
    printed = command("fit", tmp_path / "odd.csv").stdout
    assert "[bold]a[/x]" in printed
    assert "\x1b" not in printed


def test_a_console_without_unicode_still_gets_the_summary(command, samples):
    done = command(
        "fit", samples / "godot_play.csv", env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert (done.returncode, "actors" in done.stdout) == (0, True)


def test_piped_output_is_utf_8_whatever_the_systems_encoding(command, tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("敵,ms\n100,2.1\n200,2.9\n400,5.1\n800,8.9\n", "utf-8")
    legacy = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "敵" in command("fit", table, env=legacy).stdout
    assert "敵" in command("fit", table, "--count", "x", env=legacy).stderr
    done = command("fit", table, "--json", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert list(json.loads(done.stdout)["channels"]["ms"]["costs"]) == ["敵"]


def test_fitting_a_play_loads_no_slow_library(samples):
    arguments = ["-X", "importtime", "-m", "framecost", "fit", samples / "godot_play.csv", "--json"]
    imports = subprocess.run([sys.executable, *arguments], capture_output=True, text=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "polars" in loaded
    assert not loaded & {"pandas", "scipy", "matplotlib", "jinja2", "yaml"}


def test_a_summary_has_no_column_of_spawn_costs_if_none_is_clear(command, tmp_path):
    capture(0, spawn=0).to_csv(tmp_path / "play.csv", index=False)
    assert "to spawn" not in command("fit", tmp_path / "play.csv").stdout
