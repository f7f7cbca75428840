"""What goes wrong around a job ends in a clear message, with nothing lost."""

import json
from pathlib import Path

import pytest

import framecost
from framecost.config import settings_from
from framecost.files import write_files

FORMAT_1 = Path(__file__).parent / "format_1"


def contents(folder):
    return {p.name: p.read_bytes() for p in folder.iterdir() if not p.name.startswith(".")}


def test_a_bad_capture_leaves_earlier_outputs_whole(command, tmp_path):
    write_files(tmp_path / "out", {"model.json": "earlier"})
    (tmp_path / "empty.csv").touch()
    done = command("fit", tmp_path / "empty.csv", "-o", tmp_path / "out")
    assert (done.returncode, "empty.csv" in done.stderr) == (2, True)
    assert contents(tmp_path / "out") == {"model.json": b"earlier"}


def test_a_capture_still_being_written_loses_only_its_cut_line(samples, tmp_path):
    text = (samples / "godot_play.csv").read_bytes()
    cut = text[: text.index(b"\n", 100_000) + 9]
    (tmp_path / "live.csv").write_bytes(cut)
    model = framecost.fit(tmp_path / "live.csv")
    assert model.frames.read == cut.count(b"\n")
    assert model.channels["ms"].costs["actors"].ms == pytest.approx(0.01274, rel=0.08)


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: text.replace('"name":"linear"', '"name":"Linear"'), "damaged"),
        (lambda text: text.replace('"format":1', '"format":3'), "Upgrade"),
        (lambda text: text.replace('"coefficients":[', '"coefficients":[1,'), "damaged"),
        (lambda text: text.replace('"time":"ms"', '"time":"gone"'), "damaged"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(command, tmp_path, damage, said):
    (tmp_path / "model.json").write_text(
        damage((FORMAT_1 / "model.json").read_text("utf-8")), "utf-8"
    )
    done = command("predict", tmp_path / "model.json")
    assert (done.returncode, said in done.stderr, "model.json" in done.stderr) == (2, True, True)


@pytest.mark.parametrize("name", ["model", "threads"])
def test_a_model_of_format_1_opens_whole_and_predicts_as_it_did(name):
    """These files are never written again: every later version must open them as they are."""
    model = framecost.load(FORMAT_1 / f"{name}.json")
    stored = json.loads((FORMAT_1 / f"{name}.json").read_text("utf-8"))

    def holds(now, then):
        if isinstance(then, dict):
            return all(holds(now[key], value) for key, value in then.items())
        if isinstance(then, list):
            return all(holds(*pair) for pair in zip(now, then, strict=True))
        return now == then

    # The formula became the results, which tests/model/test_migrations.py holds to its answers.
    for channel in stored["channels"].values():
        del channel["formula"]
    assert holds(json.loads(model.to_json()), stored | {"format": 2})
    expected = json.loads((FORMAT_1 / "predictions.json").read_text())[name]
    assert model.predict(expected["counts"]).ms == pytest.approx(expected["ms"])


def test_a_model_saved_by_powershells_redirection_opens(tmp_path):
    (tmp_path / "model.json").write_text((FORMAT_1 / "model.json").read_text("utf-8"), "utf-16")
    assert framecost.load(tmp_path) == framecost.load(FORMAT_1)


def test_a_model_saved_again_with_sorted_keys_predicts_the_same(tmp_path):
    stored = json.loads((FORMAT_1 / "model.json").read_text("utf-8"))
    (tmp_path / "model.json").write_text(json.dumps(stored, sort_keys=True, indent=1))
    again, first = (framecost.load(path).predict(bodies=500) for path in (tmp_path, FORMAT_1))
    assert again.counts == pytest.approx(first.counts)


def test_a_config_of_format_1_opens():
    settings = settings_from(FORMAT_1 / "config.yaml")
    assert settings.fitting.pin == {"bodies": 0.0042}
    assert settings.reading.between == ("100", "5000")
    assert settings.budgeting.fps == 60


def test_a_model_and_a_capture_given_for_each_other_are_named(command, samples):
    assert "is a model, not a capture" in command("fit", FORMAT_1 / "model.json").stderr
    assert "is a capture, not a model" in command("predict", samples / "godot_play.csv").stderr
