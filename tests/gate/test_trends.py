import msgspec
import pytest

import framecost
from benchmarks.simulate import Game, simulate
from framecost import history
from tests.nights import ACTORS_UP, COSTS, PLAY, codes, model, night


def named(result):
    return [(change.index, change.name) for change in result.changes]


def test_a_flat_history_has_no_change_however_the_counts_grow():
    assert history([night(b, more=1 + b / 20) for b in range(20)]).changes == []


def test_a_step_is_placed_and_sized():
    result = history(
        [night(b, dearer=(("bodies", 1.15),)) if b >= 12 else night(b) for b in range(24)]
    )
    (change,) = result.changes
    assert (change.index, change.name, change.shape, change.build) == (12, "bodies", "step", "12")
    assert change.percent == pytest.approx(15, abs=4)
    table = result.to_frame().query("name == 'actors'")
    assert ((table["low"] < COSTS["actors"]) & (COSTS["actors"] < table["high"])).mean() > 0.9


def test_creep_is_found_and_called_creep():
    (change,) = history([night(b, dearer=(("actors", 1.005**b),)) for b in range(60)]).changes
    assert (change.name, change.shape) == ("actors", "creep")
    assert change.percent == pytest.approx(34, abs=8)


def test_another_machine_moves_everything_together():
    result = history([night(b, scale=1.2) if b >= 8 else night(b) for b in range(14)])
    assert {(change.index, change.together) for change in result.changes} == {(8, True)}
    assert {change.name for change in result.changes} == {*COSTS, "overhead"}


def test_flythroughs_and_hitches_have_a_history():
    nights = [
        night(b, motion="constant", scale=1 + 0.15 * (b >= 6), hitch_rate=0.005 + 0.02 * (b >= 11))
        for b in range(16)
    ]
    assert named(history(nights)) == [(6, "overhead"), (11, "hitch rate")]


def test_a_kind_that_is_added_is_no_dearer_build():
    without = Game({"actors": 0.0125, "bodies": 0.006}, {"actors": 200, "bodies": 400}, 1.5)
    early = [framecost.fit(simulate(without, PLAY, b), label={"build": b}) for b in range(6)]
    result = history(early + [night(b) for b in range(6, 12)])
    assert (result.changes, "other-counts" in codes(result)) == ([], True)
    trend = next(trend for trend in result.series[0].trends if trend.name == "models")
    assert [value is None for value in trend.value] == [True] * 6 + [False] * 6


def test_each_platform_is_a_series_of_its_own():
    def on(platform, run):
        return msgspec.structs.replace(run, labels=run.labels | {"platform": platform})

    fast = [on("PC", night(b, dearer=ACTORS_UP) if b >= 4 else night(b)) for b in range(8)]
    slow = [on("Switch", night(b, scale=3)) for b in range(8)]
    result = history(fast + slow)
    assert [(c.series, c.build, c.index) for c in result.changes] == [("PC", "4", 8)]
    assert len(history(fast + slow, where={"platform": "switch"}).runs) == 8


@pytest.mark.parametrize(
    ("key", "values", "order"),
    [
        ("build", ["10", "9", "100"], [1, 0, 2]),
        ("build", ["1.10", "1.9.2", "1.2"], [2, 1, 0]),
        ("build", ["++Game+Main-CL-1200", "++Game+Main-CL-998", "++Game+Main-CL-1001"], [1, 2, 0]),
        ("build", ["9f3a2c1", "1234567", "03bc44e"], [0, 1, 2]),
        ("build", ["v2-11-g9f3a2c1", "v2-9-g03bc44e", "v2-10-gaaaaaa1"], [1, 2, 0]),
        ("date", ["2027-03-01", "2027-01-05T10:00:00+02:00", "2027-02-01"], [1, 2, 0]),
        ("note", ["c", "b", "a"], [0, 1, 2]),
    ],
)
def test_models_are_ordered_by_what_they_say_and_else_as_given(key, values, order):
    models = [msgspec.structs.replace(model(0), labels={key: value}) for value in values]
    runs = history(models).runs
    assert [run.name for run in runs] == [f"model {at}" for at in order]


def test_one_model_and_copies_of_one_have_no_change():
    assert history([model(0)]).changes == history([model(0)] * 30).changes == []


def test_a_change_that_is_undone_the_next_night_is_noted_and_no_step():
    result = history([night(b, dearer=ACTORS_UP) if b == 5 else night(b) for b in range(12)])
    assert (result.changes, codes(result)) == ([], {"odd-run"})
    assert "build 5 " in result.findings[0].message
