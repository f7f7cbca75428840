"""No call that writes loses a user's file, or leaves two results mixed in a folder."""

import json
import shutil
import sys
import tarfile
from contextlib import suppress
from itertools import product
from pathlib import Path

import pandas as pd
import pytest

import framecost
from framecost import FramecostError
from framecost.files.ownership import MANIFEST, Manifest, checksum

TABLE = Path(__file__).parents[2] / "captures" / "models_actors.csv"
DATA = pd.read_csv(TABLE)


def platforms(*names):
    return pd.concat(DATA.assign(platform=n, ms=DATA["ms"] * k) for k, n in enumerate(names, 2))


def fit_by(folder, *names):
    return framecost.fit(platforms(*names or ("PC", "Steam Deck")), by="platform", output=folder)


def accept(folder, model):
    folder.mkdir(exist_ok=True)
    (folder / "1.json").write_bytes(model.to_json())
    framecost.accept(folder)


WRITERS = {
    "fit": lambda folder, _: framecost.fit(TABLE, output=folder),
    "by": lambda folder, _: fit_by(folder),
    "report": lambda folder, model: framecost.report({"PC": model, "Deck": model}, folder),
    "compare": lambda folder, model: framecost.compare(model, model, output=folder),
    "history": lambda folder, model: framecost.history(model, output=folder),
    "plan": lambda folder, _: framecost.plan(ranges={"actors": (0, 9)}, output=folder),
    "accept": accept,
    "save": lambda folder, model: model.save(folder / "night.json"),
    "godot": lambda folder, _: framecost.write_recorder("godot3", folder),
    "python": lambda folder, _: framecost.write_recorder("python", folder),
}
WITH_MANIFEST = ["fit", "by", "report", "compare", "history", "plan"]


@pytest.fixture(scope="module")
def model():
    return framecost.fit(TABLE)


@pytest.fixture(scope="module")
def originals(tmp_path_factory, model):
    root = tmp_path_factory.mktemp("written")
    for name, write in WRITERS.items():
        write(root / name, model)
    return root


@pytest.fixture
def written(originals, tmp_path):
    """Gives a copy of what a writer wrote."""
    return lambda name: shutil.copytree(originals / name, tmp_path / name)


@pytest.fixture
def released(tmp_path):
    """Folders that version 0.1 wrote, with each plot and page cut to its first 1,000 bytes."""
    with tarfile.open(Path(__file__).with_name("version_0_1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def snapshot(folder):
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }


def outputs(folder):
    return sorted(p for p in folder.rglob("*.*") if p.name not in (MANIFEST, "1.json"))


def assert_refused(write, folder, message):
    before = snapshot(folder)
    with pytest.raises(FramecostError, match=message):
        write()
    assert snapshot(folder) == before


@pytest.mark.parametrize("name", WRITERS)
def test_a_users_file_under_an_outputs_name_is_kept(name, originals, model, tmp_path):
    one_of_each_type = {path.suffix: path for path in outputs(originals / name)}
    for suffix, path in one_of_each_type.items():
        folder = tmp_path / suffix[1:] / "out"
        mine = folder / path.relative_to(originals / name)
        mine.parent.mkdir(parents=True)
        mine.write_text("[]\n")
        with pytest.raises(FramecostError, match=f"{mine.name}: was not written by framecost"):
            WRITERS[name](folder, model)
        assert (outputs(folder), mine.read_text()) == ([mine], "[]\n")


@pytest.mark.parametrize(
    ("writer", "name", "text"),
    [
        ("fit", "summary.md", "# Frame budget\n\nNotes from the meeting\n"),
        ("fit", "costs.csv", "name,channel,ms\nactors,game,2\n"),
        ("fit", "model.json", '{"format":1,"layers":[]}'),
        ("fit", "report.html", "<!doctype html>\n<title>About framecost</title>"),
        ("compare", "junit.xml", '<?xml version="1.0"?>\n<testsuites name="pytest"/>'),
        ("plan", "schedule.csv", "settle,frames,actors\n10,100,5\n10,200,50\n"),
    ],
)
def test_a_file_that_only_resembles_an_output_is_kept(writer, name, text, model, tmp_path):
    (tmp_path / name).write_text(text)
    assert_refused(lambda: WRITERS[writer](tmp_path, model), tmp_path, name)


@pytest.mark.parametrize("name", [*WITH_MANIFEST, "godot", "python"])
def test_an_output_that_was_edited_is_kept(name, written, model):
    folder = written(name)
    edited = outputs(folder)[0]
    edited.write_bytes(edited.read_bytes() + b"my note\n")
    assert_refused(lambda: WRITERS[name](folder, model), folder, f"{edited.name}: .* is kept")


@pytest.mark.parametrize("name", WITH_MANIFEST)
def test_a_copy_without_hidden_files_is_still_recognised(name, written):
    assert [path for path in outputs(written(name)) if not Manifest({}).owns(path)] == []


def test_line_ends_that_git_converted_are_no_edit(written):
    folder = written("fit")
    for name in ("summary.md", "model.json", MANIFEST):
        (folder / name).write_bytes((folder / name).read_bytes().replace(b"\n", b"\r\n"))
    assert framecost.fit(DATA[1:], output=folder).frames.read == framecost.load(folder).frames.read


def test_a_capture_named_like_an_output_is_kept(command, tmp_path):
    shutil.copy(TABLE, tmp_path / "costs.csv")
    done = command("fit", tmp_path / "costs.csv", "-o", tmp_path)
    assert (done.returncode, "costs.csv: was not written by" in done.stderr) == (2, True)
    assert snapshot(tmp_path) == {"costs.csv": TABLE.read_bytes()}


def link(path, target):
    with suppress(OSError):
        path.symlink_to(target)
    if sys.platform == "win32" and not path.is_symlink():
        pytest.skip("Windows makes links only in Developer Mode, and Wine makes none")
    assert path.is_symlink()


def test_a_link_is_kept_but_a_linked_folder_is_written_to(written, model, tmp_path):
    folder = written("fit")
    link(tmp_path / "latest", folder)
    framecost.fit(DATA[1:], output=tmp_path / "latest")
    assert framecost.load(folder).frames.read == len(DATA) - 1
    link(tmp_path / "base.json", folder / "model.json")
    assert_refused(lambda: model.save(tmp_path / "base.json"), tmp_path, "is a link")


def test_a_fit_leaves_nothing_of_the_earlier_one(written, originals):
    folder = written("fit")
    fit_by(folder)
    assert snapshot(folder).keys() == snapshot(originals / "by").keys()
    fit_by(folder, "PC", "Switch")
    assert {cell.platform for cell in framecost.budget(folder, fps=60).sheet} == {"PC", "Switch"}
    framecost.fit(TABLE, output=folder)
    assert snapshot(folder) == snapshot(originals / "fit")


def test_a_report_leaves_nothing_of_the_earlier_one(written, model):
    folder = written("report")
    files = framecost.report(model, folder).files
    assert sorted(folder.iterdir()) == sorted([*files, folder / MANIFEST])


def test_users_files_and_copies_outlive_the_result_beside_them(written):
    folder = written("by")
    shutil.copytree(folder / "PC", folder / "PC_before")
    (folder / "PC" / "notes.txt").write_text("mine")
    (folder / "PC" / "split.svg").write_text("edited")
    copy = snapshot(folder / "PC_before")
    framecost.fit(TABLE, output=folder)
    assert [path.name for path in outputs(folder / "PC")] == ["notes.txt", "split.svg"]
    assert snapshot(folder / "PC_before") == copy


def test_a_model_that_would_hide_the_new_ones_stops_the_fit(model, tmp_path):
    (tmp_path / "model.json").write_text(json.dumps(json.loads(model.to_json()), indent=1))
    assert_refused(lambda: fit_by(tmp_path), tmp_path, r"model\.json: was not written")


@pytest.mark.parametrize(("name", "source"), [("fit", "."), ("by", "."), ("by", "PC")])
def test_every_command_can_write_into_the_folder_of_its_model(name, source, written):
    folder = written(name)
    models = {path: path.read_bytes() for path in folder.rglob("model.json")}
    one = min(models)
    framecost.report(folder / source, folder, fps=30)
    framecost.plan(one, seconds=600, output=folder)
    framecost.compare(one, one, output=folder)
    framecost.history(folder, output=folder)
    assert {path: path.read_bytes() for path in models} == models
    assert all(path.with_name("split.png").exists() for path in models)
    framecost.fit(DATA[1:], output=folder)
    assert list(folder.rglob("model.json")) == [folder / "model.json"]
    assert {"schedule.csv", "junit.xml", "history.csv"} <= snapshot(folder).keys()


@pytest.mark.parametrize("name", ["fit", "by"])
def test_a_report_is_not_put_beside_another_model(name, written):
    folder, other = written(name), framecost.fit(DATA[1:])
    assert_refused(lambda: framecost.report(other, folder), folder, "not a model of this report")


def test_separate_fits_in_a_store_are_never_removed(originals, tmp_path):
    for build in ("101", "102"):
        shutil.copytree(originals / "fit", tmp_path / build)
    framecost.report(tmp_path, tmp_path)
    before = [snapshot(tmp_path / build) for build in ("101", "102")]
    framecost.fit(TABLE, output=tmp_path)
    assert [snapshot(tmp_path / build) for build in ("101", "102")] == before


def test_a_model_saved_over_a_fits_own_is_no_edit(written, model):
    folder = written("fit")
    framecost.fit(DATA[1:]).save(folder / "model.json")
    framecost.fit(TABLE, output=folder)
    assert framecost.load(folder).frames.read == model.frames.read


def test_a_manifest_cannot_reach_outside_its_folder(written, tmp_path):
    victim, folder = written("fit"), written("plan")
    before = snapshot(victim)
    link(folder / "link", victim)
    own = checksum(before["model.json"])
    names = {"report": ["../fit/summary.md"], "folders": dict.fromkeys(["../fit", "link"], own)}
    (folder / MANIFEST).write_text(json.dumps({"checksums": {}} | names))
    framecost.fit(TABLE, output=folder)
    assert snapshot(victim) == before


def test_a_damaged_manifest_is_named(model, tmp_path):
    (tmp_path / MANIFEST).write_text("<<<<<<< HEAD")
    assert_refused(lambda: WRITERS["plan"](tmp_path, model), tmp_path, f"{MANIFEST}.*damaged")


@pytest.mark.parametrize("name", WITH_MANIFEST)
def test_a_folder_of_version_0_1_is_replaced_whole(name, released, originals, model):
    WRITERS[name](released / name, model)
    shutil.rmtree(released / "fit" / "accepted")
    assert snapshot(released / name) == snapshot(originals / name)


@pytest.mark.parametrize(("old", "new"), [("fit", "by"), ("report", "fit")])
def test_a_folder_of_version_0_1_keeps_no_stale_model(old, new, released, originals, model):
    shutil.rmtree(released / "fit" / "accepted")
    WRITERS[new](released / old, model)
    assert snapshot(released / old) == snapshot(originals / new)


def drop_manifests(folder):
    for path in list(folder.rglob(MANIFEST)):
        path.unlink()


def judged(folder):
    return {cell.platform for cell in framecost.budget(folder, fps=60).sheet}


def fit_apart(folder, *names, scale=1):
    for name in names:
        data = DATA.assign(ms=DATA["ms"] * scale * len(name))
        framecost.fit(data, label={"platform": name}, output=folder / name)


@pytest.mark.parametrize("writer", ["fit", "by"])
@pytest.mark.parametrize("manifests", [True, False])
def test_separate_fits_named_after_their_platforms_outlive_a_fit(writer, manifests, tmp_path):
    fit_apart(tmp_path, "PS5", "Xbox")
    framecost.report(tmp_path, tmp_path)
    if not manifests:
        drop_manifests(tmp_path)
    before = [snapshot(tmp_path / name) for name in ("PS5", "Xbox")]
    WRITERS[writer](tmp_path, None)
    assert [snapshot(tmp_path / name) for name in ("PS5", "Xbox")] == before


def test_a_platform_that_was_fitted_again_alone_is_judged_and_never_removed(written):
    folder = written("by")
    fit_apart(folder, "PC", scale=7)
    framecost.report(folder, folder)
    assert judged(folder) == {"PC", "Steam Deck"}
    framecost.fit(TABLE, output=folder)
    assert {path.parent for path in folder.rglob("model.json")} == {folder, folder / "PC"}


def test_subfolders_of_version_0_1_are_kept_but_not_judged_with_a_later_fit(released):
    folder = released / "by"
    before = snapshot(folder / "Steam_Deck")
    assert judged(folder) == {"PC", "Steam Deck"}
    fit_by(folder, "PC")
    with pytest.raises(FramecostError, match=r"not about Steam_Deck/model\.json, .* holds PC/"):
        judged(folder)
    assert judged(folder / "*" / "model.json") == {"PC", "Steam Deck"}
    model = framecost.fit(DATA[1:], output=folder)
    assert framecost.load(folder).to_json() == model.to_json()
    assert snapshot(folder / "Steam_Deck") == before


READERS = {
    "load": framecost.load,
    "budget": judged,
    "earlier": lambda folder: framecost.budget(framecost.fit(TABLE), fps=60, earlier=folder),
    "report": lambda folder: framecost.report(folder, folder.parent / "elsewhere"),
    "plan": framecost.plan,
    "compare": lambda folder: framecost.compare(framecost.fit(TABLE), folder),
}


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("stale", ["fit", "by/PC"], ids=["other costs", "same costs"])
def test_a_stale_model_above_those_of_version_0_1_is_not_judged(reader, stale, released):
    shutil.copy(released / stale / "model.json", released / "by")
    with pytest.raises(FramecostError, match=r"not about model\.json, .* holds PC/model\.json"):
        READERS[reader](released / "by")


def test_predict_refuses_a_mixed_folder_but_takes_its_file(command, released):
    stale = shutil.copy(released / "fit" / "model.json", released / "by")
    assert [command("predict", given).returncode for given in (released / "by", stale)] == [2, 0]


def test_a_platform_that_version_0_1_left_behind_is_not_judged(released):
    (released / "by" / "PS5").mkdir()
    shutil.copy(released / "fit" / "model.json", released / "by" / "PS5")
    with pytest.raises(FramecostError, match=r"not about PS5/model\.json"):
        judged(released / "by")


@pytest.mark.parametrize("manifests", [True, False])
def test_a_folder_of_separate_fits_is_judged_whole_as_they_change(manifests, tmp_path):
    fit_apart(tmp_path, "PC", "PS5")
    assert judged(tmp_path) == {"PC", "PS5"}
    framecost.report(tmp_path, tmp_path)
    if not manifests:
        drop_manifests(tmp_path)
    fit_apart(tmp_path, "PC", "Xbox", scale=2)
    assert judged(tmp_path) == {"PC", "PS5", "Xbox"}


def test_a_fit_of_version_0_1_with_another_below_it_still_opens(released):
    shutil.copytree(released / "by" / "PC", released / "fit" / "trial")
    own = framecost.load(released / "fit" / "model.json")
    assert framecost.load(released / "fit").to_json() == own.to_json()


@pytest.mark.parametrize("note", ["Ask about the boss fight.\n", "\n- my note\n", "\n## Notes\n"])
@pytest.mark.parametrize(
    "name", ["fit/summary.md", "fit/costs.csv", "compare/compare.md", "history/history.csv"]
)
def test_a_note_appended_to_a_file_of_version_0_1_is_kept(name, note, released, model):
    path = released / name
    path.write_bytes(path.read_bytes() + note.encode())
    assert_refused(lambda: WRITERS[path.parent.name](path.parent, model), path.parent, path.name)


def test_a_summary_of_scenes_and_owners_is_recognised_without_its_manifest(model, tmp_path):
    owners = {"AI": {"kinds": ["actors"], "allowance": 4}}
    framecost.report(model, tmp_path, scenes={"Siege": {"actors": 900}}, owners=owners)
    assert Manifest({}).owns(tmp_path / "summary.md")


@pytest.mark.parametrize(
    "visits",
    [
        [(200, 4), (33, 24)],
        list(product(range(0, 101, 25), repeat=2)),
        [(count, 4) for count in range(0, 300, 10)],
        [(0, 0), (100, 0), (0, 9), (100, 9)] * 3,
    ],
    ids=["manual", "grid", "ramp", "corners"],
)
def test_a_users_schedule_in_the_layout_of_a_plan_is_kept(visits, tmp_path):
    rows = "".join(f"{10 if at else 130},20,{a},{b}\n" for at, (a, b) in enumerate(visits))
    (tmp_path / "schedule.csv").write_text(f"settle,frames,enemies,lights\n{rows}")
    assert_refused(lambda: WRITERS["plan"](tmp_path, None), tmp_path, "schedule.csv: was not")


@pytest.mark.parametrize("from_model", [True, False])
@pytest.mark.parametrize("options", [{"seconds": 12}, {"settle": 3, "mixes": 2}, {"seconds": 9000}])
def test_a_plan_is_recognised_without_its_manifest(from_model, options, model, tmp_path):
    ranges = {"actors": (3, 1000), "models": (0, 3)}
    framecost.plan(model if from_model else None, ranges, frame_ms=16, output=tmp_path, **options)
    path = tmp_path / "schedule.csv"
    assert Manifest({}).owns(path)
    path.write_text(path.read_text().rstrip() + "77\n")
    assert not Manifest({}).owns(path)


def test_a_store_of_version_0_1_with_a_report_on_top_keeps_its_fits(released):
    before = snapshot(released / "store" / "101")
    framecost.fit(TABLE, output=released / "store")
    assert snapshot(released / "store" / "101") == before


def test_a_recorder_model_and_acceptance_of_version_0_1_are_replaced(released, model):
    assert framecost.write_recorder("godot4", released / "game")
    assert framecost.write_recorder("python", released / "game")
    framecost.accept(released / "fit", reason="again")
    (acceptance,) = (released / "fit" / "accepted").iterdir()
    assert "again" in acceptance.read_text()
    model.save(released / "fit" / "model.json")
    assert (released / "fit" / "model.json").read_bytes() == model.to_json()
