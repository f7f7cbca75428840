import json
import shutil

import pytest

import framecost
from framecost import FramecostError, accept, compare, history
from tests.nights import ACTORS_UP, capture, codes, model, night, relabelled, stored


@pytest.mark.parametrize("good", [1, 2, 8])
def test_a_regression_stays_red_until_it_is_accepted(tmp_path, good):
    store = stored(tmp_path, [night(b) for b in range(good)])
    for build in range(good, good + 12):
        slower = night(build, dearer=ACTORS_UP)
        assert compare(slower, history=store).regressed == ["actors"]
        stored(store, [slower])
    assert compare(night(30), history=store).verdict == "pass"
    accept(store, good, reason="smarter AI")
    assert compare(night(31, dearer=ACTORS_UP), history=store).verdict == "pass"
    assert "smarter AI" in compare(store / f"{good}.json", history=store).reasons[0]
    assert [change.accepted for change in history(store).changes] == [True]


def test_creep_turns_red_though_no_night_differs_from_the_last(tmp_path):
    nights = [night(b, dearer=(("actors", 1.005**b),)) for b in range(60)]
    assert compare(nights[-2], nights[-1]).verdict == "pass"
    assert compare(nights[-1], history=stored(tmp_path, nights)).regressed == ["actors"]


def test_losing_an_optimisation_fails(tmp_path):
    nights = [night(b, dearer=ACTORS_UP) for b in range(8)] + [night(b) for b in range(8, 12)]
    lost = night(12, dearer=ACTORS_UP)
    assert compare(lost, history=stored(tmp_path, nights)).regressed == ["actors"]


def test_the_noise_is_that_of_the_nights(tmp_path):
    scales = [1, 1.12, 0.9, 1.05, 0.88, 1.1, 0.95, 1.15, 0.92, 1.02, 0.87, 1.08]
    calm = stored(tmp_path / "calm", [night(b) for b in range(12)])
    wild = stored(tmp_path / "wild", [night(b, scale=s) for b, s in enumerate(scales)])
    new = night(12, scale=1.12)
    assert compare(new, history=calm).verdict == "regressed"
    assert compare(new, history=wild).verdict == "unsure"


def test_a_stored_run_is_judged_by_earlier_builds_only(tmp_path):
    store = stored(tmp_path, [night(b) for b in range(6)])
    assert compare(store / "3.json", history=store).base.name == "builds 0 to 2"


def test_no_like_run_is_unsure(tmp_path):
    assert codes(compare(night(0), history=tmp_path)) == {"no-baseline"}
    store = stored(tmp_path, [model(0, (("build", 0), ("platform", "PC")))])
    result = compare(night(1), history=store, label={"platform": "PS5"})
    assert (result.verdict, "platform" in result.reasons[0]) == ("unsure", True)


def test_a_run_that_fits_two_series_must_say_which(tmp_path):
    store = stored(tmp_path, [model(b, (("build", b), ("test", t))) for b, t in enumerate("ab")])
    with pytest.raises(FramecostError, match="--label test="):
        compare(night(2), history=store)
    assert compare(night(2), history=store, label={"test": "B"}).base.name == "build 1"


def test_a_store_is_whatever_was_dropped_into_it(tmp_path):
    stored(tmp_path, [night(0)])
    night(1).save(tmp_path / "2027" / "second" / "model.json")
    (tmp_path / "utf16.JSON").write_text(night(2).to_json().decode(), "utf-16")
    pretty = json.dumps(json.loads(night(3).to_json()), indent=2, sort_keys=True)
    (tmp_path / "pretty.json").write_text(pretty)
    (tmp_path / "settings.json").write_text('{"a": 1}')
    (tmp_path / "notes.txt").write_text("x")
    compare(night(0), night(1), output=tmp_path / "verdict")
    history(tmp_path, output=tmp_path)
    result = history(tmp_path)
    assert [run.name for run in result.runs] == [
        "0.json",
        "2027/second",
        "utf16.JSON",
        "pretty.json",
    ]
    assert [f.message for f in result.findings] == ["Skipped as no models: settings.json."]


@pytest.mark.parametrize("kept", [0, 5, 3000])
def test_a_damaged_model_is_named_and_skipped_only_when_told(tmp_path, kept):
    store = stored(tmp_path, [night(b) for b in range(4)])
    (store / "2.json").write_bytes(night(2).to_json()[:kept])
    with pytest.raises(FramecostError, match=r"2\.json.*--skip-bad"):
        compare(night(5), history=store)
    result = compare(night(5), history=store, skip_bad=True)
    assert (result.verdict, result.findings[-1].names) == ("pass", ("2.json",))


def test_an_acceptance_is_small_versioned_and_survives_renaming(tmp_path):
    store = stored(tmp_path, [night(0), night(1, dearer=ACTORS_UP)])
    accept(store)
    (file,) = (store / "accepted").glob("*.json")
    document = json.loads(file.read_text())
    assert (document["format"], document["accepted"][0]["build"]) == (1, "1")
    assert file.stat().st_size < 1000
    shutil.move(store / "1.json", store / "renamed.json")
    assert compare(night(2, dearer=ACTORS_UP), history=store).verdict == "pass"
    file.write_text(json.dumps(document | {"format": 2}))
    with pytest.raises(FramecostError, match="Upgrade"):
        history(store)


def test_only_a_stored_build_can_be_accepted(tmp_path):
    with pytest.raises(FramecostError, match="has no build '7'"):
        accept(stored(tmp_path, [night(0)]), 7)


def test_a_model_fitted_without_some_files_passes_only_when_told(tmp_path):
    for seed in (1, 2):
        capture(seed).to_csv(tmp_path / f"run_{'ab'[seed - 1]}.csv", index=False)
    (tmp_path / "run_c.csv").write_bytes(b"")
    partial = framecost.fit(tmp_path, skip_bad=True)
    result = compare(model(0), partial)
    assert (result.verdict, "run_c.csv" in result.reasons[0]) == ("unsure", True)
    assert compare(model(0), partial, skip_bad=True).verdict == "pass"


def test_captures_and_their_models_give_one_result(tmp_path):
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for seed, path in enumerate(paths):
        capture(seed).to_csv(path, index=False)
        framecost.fit(path).save(path.with_suffix(".json"))
    assert compare(*paths) == compare(*(path.with_suffix(".json") for path in paths))


def test_a_stale_model_among_the_captures_does_not_stand_in_for_them(tmp_path):
    capture(1).to_csv(tmp_path / "old.csv", index=False)
    framecost.fit(tmp_path / "old.csv").save(tmp_path / "model.json")
    assert compare(model(0), tmp_path).verdict == "pass"
    capture(2, dearer=ACTORS_UP).to_csv(tmp_path / "tonight.csv", index=False)
    with pytest.raises(FramecostError, match=r"in none of them: tonight\.csv"):
        compare(model(0), tmp_path)


def test_a_slow_first_night_leaves_the_base_once_the_others_outlast_it(tmp_path):
    store = stored(tmp_path, [night(0, scale=1.25), *map(night, range(1, 5))])
    result = compare(night(5, dearer=ACTORS_UP), history=store)
    assert (result.base.name, result.regressed) == ("builds 1 to 4", ["actors"])
    assert "The base is 4 of the 5 like runs" in result.findings[-1].message


def test_a_test_that_moved_to_other_hardware_is_no_first_run(tmp_path):
    store = stored(tmp_path, [relabelled(night(0), test="a", cpu="old")])
    moved, new = (relabelled(night(1), test=test, cpu="new") for test in "ab")
    assert codes(compare(moved, history=store)) == {"no-baseline", "unlike"}
    assert codes(compare(new, history=store)) == {"no-baseline"}
