"""What goes wrong around a job ends in a clear message, with nothing lost."""

import errno
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import framecost
from framecost.config import settings_from
from framecost.files import write_files

FORMAT_1 = Path(__file__).parent / "format_1"


def contents(folder):
    return {p.name: p.read_bytes() for p in folder.iterdir() if not p.name.startswith(".")}


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EROFS])
def test_a_full_or_read_only_disk_leaves_earlier_outputs_whole(tmp_path, monkeypatch, number):
    write_files(tmp_path, {"a": "old", "b": "old"})
    written = []

    def fail_on_the_second(descriptor):
        written.append(descriptor)
        if len(written) == 2:
            raise OSError(number, os.strerror(number))

    monkeypatch.setattr(os, "fsync", fail_on_the_second)
    with pytest.raises(framecost.FramecostError, match=os.strerror(number)):
        write_files(tmp_path, {"a": "new", "b": "new"})
    assert contents(tmp_path) == {"a": b"old", "b": b"old"}
    assert not list(tmp_path.glob(".framecost-*"))


def test_a_job_killed_while_writing_leaves_earlier_outputs_whole(tmp_path):
    write_files(tmp_path, {"a": "old", "b": "old"})
    script = (
        "import os, sys, pathlib; from framecost.files import write_files;"
        "os.fsync = lambda _: os._exit(9);"
        "write_files(pathlib.Path(sys.argv[1]), {'a': 'new', 'b': 'new'})"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == 9
    assert contents(tmp_path) == {"a": b"old", "b": b"old"}


def test_jobs_into_one_folder_never_mix_their_files(tmp_path):
    def job(number):
        write_files(tmp_path, {f"file{at}": str(number) for at in range(20)})

    with ThreadPoolExecutor(6) as jobs:
        list(jobs.map(job, range(6)))
    assert len(set(contents(tmp_path).values())) == 1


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
        (lambda text: text.replace('"format":1', '"format":2'), "Upgrade"),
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

    assert holds(json.loads(model.to_json()), stored)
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


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("options", [[], ["--json"]])
def test_output_redirected_to_a_full_disk_is_an_error(options):
    with Path("/dev/full").open("w") as full:
        arguments = [sys.executable, "-m", "framecost", "predict", FORMAT_1, *options]
        done = subprocess.run(arguments, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (
        2,
        "error: standard output: No space left on device.\n",
    )


def test_a_config_of_format_1_opens():
    settings = settings_from(FORMAT_1 / "config.yaml")
    assert settings.fitting.pin == {"bodies": 0.0042}
    assert settings.reading.between == ("100", "5000")
    assert settings.budgeting.fps == 60


def test_a_reader_who_leaves_early_changes_no_verdict():
    arguments = [sys.executable, "-m", "framecost", "budget", FORMAT_1, "--fps", "30"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as job:
        job.stdout.close()
        assert (job.stderr.read(), job.wait()) == (b"", 0)


def test_a_model_and_a_capture_given_for_each_other_are_named(command, samples):
    assert "is a model, not a capture" in command("fit", FORMAT_1 / "model.json").stderr
    assert "is a capture, not a model" in command("predict", samples / "godot_play.csv").stderr
