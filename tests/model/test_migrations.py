"""Files that release 0.1 wrote from simulated captures, with its answers. Never rewrite them."""

import json
import lzma
import tarfile
from pathlib import Path

import pytest

import framecost
from tests.nights import ACTORS_UP, model

FORMAT_1 = Path(__file__).parent / "format_1"
MODELS = json.loads(lzma.decompress((FORMAT_1 / "models.json.xz").read_bytes()))


@pytest.mark.parametrize("name", MODELS)
def test_an_old_model_answers_as_it_did_and_after_saving_again(name, tmp_path):
    (tmp_path / "old.json").write_text(json.dumps(MODELS[name]["model"]))
    old = framecost.load(tmp_path / "old.json")
    old.save(tmp_path / "new.json")
    assert framecost.load(tmp_path / "new.json") == old
    for answer in MODELS[name]["answers"]:
        found, budget = (
            old.predict(answer["counts"]),
            framecost.budget(old, answer["counts"], ms=20),
        )
        assert [found.ms, found.low, found.high, found.work_ms] == pytest.approx(answer["predict"])
        assert budget.verdict == answer["budget"][0]
        assert [budget.ms, budget.low, budget.high] == pytest.approx(answer["budget"][1:])


@pytest.fixture
def store(tmp_path):
    """Eight nights. Actors got 30% dearer at build 5, and that was accepted."""
    with tarfile.open(FORMAT_1 / "store.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "store"


def night(build, dearer):
    return model(200 + build, (("build", build), ("platform", "PC")), dearer=dearer)


def test_old_and_new_models_make_one_history(store):
    for build in range(9, 13):
        night(build, ACTORS_UP).save(store / f"{build}.json")
    history = framecost.history(store)
    assert len(history.series) == 1
    assert [(c.name, c.build, c.accepted) for c in history.changes] == [("actors", "5", True)]


def test_an_old_store_is_the_base_of_a_new_run(store):
    assert framecost.compare(night(9, ACTORS_UP), history=store).verdict == "pass"
    slower = night(9, (*ACTORS_UP, ("bodies", 1.3)))
    assert framecost.compare(slower, history=store).regressed == ["bodies"]


def test_labels_that_format_1_took_unasked_are_kept_but_never_printed(store, tmp_path):
    assert framecost.load(store / "1.json").labels["tester"] == "PRIVATE"
    out = tmp_path / "out"
    framecost.compare(store / "1.json", store / "2.json", output=out / "compare")
    framecost.history(store, output=out / "history")
    framecost.report(store / "1.json", out / "report")
    assert [path.name for path in out.rglob("*.*") if b"PRIVATE" in path.read_bytes()] == []
