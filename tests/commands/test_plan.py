import json
import re

import pandas as pd


def test_the_json_and_the_file_hold_the_same_visits(command, tmp_path):
    done = command("plan", "actors=0..200", "lights=12", "--seconds", 30, "--json", "-o", tmp_path)
    written = pd.read_csv(tmp_path / "schedule.csv")
    assert json.loads(done.stdout)["visits"] == written[["actors", "lights"]].to_dict("records")
    assert (written["settle"] + written["frames"]).sum() <= 30 * 60


def test_ranges_come_from_a_config_and_arguments_override_them(command, samples):
    done = command("plan", "enemies=7", "-c", samples.parent / "configs" / "plan.yaml", "--json")
    visits = pd.DataFrame(json.loads(done.stdout)["visits"])
    assert visits.max().to_dict() == {"enemies": 7, "projectiles": 1000, "lights": 24, "players": 4}


def test_a_model_is_told_from_a_range_even_with_an_equals_sign_in_its_path(
    command, samples, tmp_path
):
    folder = tmp_path / "build=42"
    folder.mkdir()
    (folder / "model.json").write_text(command("fit", samples / "godot_play.csv", "--json").stdout)
    done = command("plan", folder, "emitters=0..60")
    assert done.returncode == 0
    assert re.search(r"emitters +[\d.]+ µs +±[\d.]+% +±[\d.]+%", done.stdout)


def test_with_nothing_to_plan_it_says_what_to_give(command):
    done = command("plan")
    assert done.returncode == 2
    assert "actors=0..200" in done.stderr
