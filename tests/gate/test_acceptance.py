import shlex

import pytest

from framecost import FramecostError, accept, compare, history
from tests.nights import ACTORS_UP, commit, model, night, relabelled, stored

BODIES_UP = (("bodies", 1.3),)


def two_platforms(folder, other_change, other="Steam Deck"):
    """Build 4 makes actors dearer on the PC."""
    for seed, platform, change in ((100, "PC", ACTORS_UP), (200, other, other_change)):
        runs = [model(seed + b, dearer=change if b >= 4 else ()) for b in range(6)]
        runs = [relabelled(run, build=b, platform=platform) for b, run in enumerate(runs)]
        stored(folder / str(seed), runs)
    return folder


def verdicts(store):
    return [compare(store / name / "5.json", history=store).verdict for name in ("100", "200")]


@pytest.mark.parametrize("other", ["Steam Deck", None])
def test_the_advised_command_accepts_only_what_the_verdict_showed(command, tmp_path, other):
    store = two_platforms(tmp_path, BODIES_UP, other)
    advice = compare(store / "200/4.json", history=store).accept
    shown = command("compare", store / "200/4.json", "--history", store).stdout
    assert advice in map(str.strip, shown.splitlines())
    done = command(*shlex.split(advice)[1:])
    assert ("The cost of bodies rose" in done.stdout, "actors" in done.stdout) == (True, False)
    assert verdicts(store) == ["regressed", "pass"]


def test_a_build_with_unrelated_changes_on_two_platforms_is_refused(tmp_path, monkeypatch):
    store = two_platforms(tmp_path, BODIES_UP)
    monkeypatch.chdir(store.parent)
    with pytest.raises(FramecostError) as refusal:
        accept(store, 4)
    assert str(refusal.value).splitlines()[1:] == [
        f"  PC (actors): framecost accept {store.name} 4 --where platform=PC",
        f'  Steam Deck (bodies): framecost accept {store.name} 4 --where "platform=Steam Deck"',
    ]
    assert not (store / "accepted").exists()


@pytest.mark.parametrize(("change", "platforms"), [((), ["PC"]), (ACTORS_UP, ["PC", "Steam Deck"])])
def test_a_build_is_accepted_where_it_made_its_change(tmp_path, change, platforms):
    store = two_platforms(tmp_path, change)
    runs = accept(store, 4).accepted
    assert [run.labels["platform"] for run in runs] == platforms
    assert all(run.changes[0].startswith("The cost of actors rose") for run in runs)
    assert verdicts(store) == ["pass", "pass"]


def test_with_no_build_the_latest_of_every_series_is_accepted(tmp_path):
    runs = accept(two_platforms(tmp_path, BODIES_UP)).accepted
    assert [(run.build, run.changes[0].split()[3]) for run in runs] == [
        ("5", "actors"),
        ("5", "bodies"),
    ]


def test_a_short_hash_must_stand_for_one_build(tmp_path):
    builds = [commit(0), f"abcd1{commit(1)[5:]}", f"v2-9-gabcd2{commit(2)[5:9]}", "10412"]
    runs = [relabelled(night(b), build=n, date=f"2026-11-0{b + 1}") for b, n in enumerate(builds)]
    store = stored(tmp_path, runs)
    for typed, build in ((commit(0)[:7].upper(), 0), ("abcd1", 1), (f"abcd2{commit(2)[5:]}", 2)):
        assert accept(store, typed).accepted[0].build == builds[build]
    assert [run.accepted for run in history(store).runs] == ["", "", "", None]
    with pytest.raises(FramecostError, match="Give more of the hash"):
        accept(store, "abcd")
    with pytest.raises(FramecostError, match="has no build '1041'"):
        accept(store, 1041)
