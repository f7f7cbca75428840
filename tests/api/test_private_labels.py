"""Hiding part of a label neither joins unlike runs nor parts like ones, in either model format."""

import json
import tarfile
from pathlib import Path

import pytest

import framecost
from framecost import FramecostError
from tests.nights import capture, codes

FORMAT_1 = Path(__file__).parent.parent / "model" / "format_1"
CONFIG = "Server +rcon_password PRIVATE{} -mode duel"


@pytest.fixture
def record(tmp_path):
    def run(seed, **labels):
        path = tmp_path / f"run_{chr(97 + seed)}.csv"
        lines = "".join(f"# {key}: {value}\n" for key, value in labels.items())
        path.write_text(lines + capture(seed).to_csv(index=False))
        return path

    return run


@pytest.fixture
def store(tmp_path):
    (tmp_path / "store").mkdir()
    return tmp_path / "store"


def store_format_1(store, number, **labels):
    """A model of the first release, with the labels that it would have kept."""
    with tarfile.open(FORMAT_1 / "store.tar.xz") as archive:
        model = json.load(archive.extractfile(f"store/{number}.json"))
    model["labels"] = {"build": str(number)} | labels
    (store / f"{number}.json").write_text(json.dumps(model))


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("test", ("Spawn(tokens=100)", "Pathfind(tokens=100)")),
        ("test", ("/Engine/Maps/Entry", "/ShooterMaps/Maps/L_Expanse")),
        ("device", ("Quest 3 (192.168.1.20:5555)", "Quest 2 (192.168.1.21:5555)")),
        ("config", (CONFIG.format(1), CONFIG.format(1).replace("duel", "teams"))),
    ],
)
def test_unlike_runs_are_not_pooled_compared_or_put_in_one_series(record, key, values):
    runs = [record(seed, **{key: value}) for seed, value in enumerate(values)]
    with pytest.raises(FramecostError, match=f"differ in '{key}'"):
        framecost.fit(runs)
    models = [framecost.fit(run) for run in runs]
    assert "unlike" in codes(framecost.compare(*models))
    assert len(framecost.history(models).series) == 2


def test_a_password_that_changes_each_night_keeps_one_series(record, store, tmp_path):
    for night in (1, 2):
        store_format_1(store, night, config=CONFIG.format(night))
    framecost.fit(record(3, config=CONFIG.format(3), build=3), output=store / "3")
    new, out = record(4, config=CONFIG.format(4), build=4), tmp_path / "out"
    assert framecost.compare(new, history=store, output=out / "compare").base.runs == 3
    assert len(framecost.history(store, output=out / "history").series) == 1
    spellings = CONFIG.format(5), framecost.load(store / "3").labels["config"]
    for typed in spellings:
        assert framecost.compare(new, history=store, label={"config": typed}).base.runs == 3
    for typed in spellings:
        assert framecost.accept(store, 2, where={"config": typed}).accepted[0].build == "2"
    assert framecost.compare(new, history=store).base.runs == 2
    written = [*out.rglob("*.*"), *store.glob("*/*.*")]
    assert not [path for path in written if b"PRIVATE" in path.read_bytes()]


@pytest.mark.parametrize("path", ["/Engine/Maps/{}", r"C:\Users\ann\{}.umap"])
def test_runs_whose_path_format_1_left_out_stay_in_their_series(record, store, path):
    store_format_1(store, 1)
    framecost.fit(record(2, test=path.format("Cave"), build=2)).save(store / "2.json")
    assert len(framecost.history(store).series) == 1
    same, other = record(3, test=path.format("Cave")), record(4, test=path.format("Town"))
    assert framecost.compare(same, history=store).base.runs == 2
    assert "no-baseline" in codes(framecost.compare(other, history=store))
    framecost.fit(other).save(store / "4.json")
    assert len(framecost.history(store).series) == 3


def test_an_acceptance_of_format_1_finds_a_build_that_is_partly_hidden(record, store):
    build = "{} (PRIVATE@example.com)".format
    for night in (1, 2, 3):
        store_format_1(store, night, build=build(night))
    assert "PRIVATE" not in repr(framecost.accept(store, build(2)))
    [file] = store.glob("accepted/*.json")
    acceptance = json.loads(file.read_text())
    acceptance["accepted"][0]["build"] = build(2)
    file.write_text(json.dumps(acceptance))
    assert framecost.compare(record(4, build=build(4)), history=store).base.runs == 2
