import pytest

import framecost
from benchmarks.simulate import Play, make_game, simulate

GAME = make_game(2, kinds=2)
FIRST, SECOND = GAME.costs


@pytest.fixture(scope="module")
def model():
    return framecost.fit(simulate(GAME, Play(together=0.97), 0))


def test_a_measured_scene_is_not_extrapolated(model):
    prediction = model.predict(GAME.typical)
    assert prediction.low < GAME.work(GAME.typical) < prediction.high
    assert not prediction.extrapolated


def test_a_count_past_its_range_is_extrapolated(model):
    assert model.predict({FIRST: 1.1 * model.counts[FIRST].max}).extrapolated


def test_a_mix_that_was_never_measured_is_extrapolated(model):
    assert model.predict(
        {FIRST: model.counts[FIRST].max, SECOND: model.counts[SECOND].min}
    ).extrapolated


def test_a_count_left_out_follows_the_given_one(model):
    prediction = model.predict({FIRST.upper(): 1.5 * GAME.typical[FIRST]})
    assert prediction.counts[SECOND] == pytest.approx(1.5 * GAME.typical[SECOND], rel=0.08)
    assert prediction.followed == [SECOND]


@pytest.mark.parametrize("count", [-1, "many", float("nan"), float("inf")])
def test_what_is_no_count_is_refused(model, count):
    with pytest.raises(framecost.FramecostError, match="is not a count"):
        model.predict({FIRST: count})


def test_counts_that_follow_measured_ones_stay_within_their_range(model):
    for count in (model.counts[SECOND].min, model.counts[SECOND].max):
        followed = model.predict({SECOND: count}).counts[FIRST]
        assert model.counts[FIRST].min <= followed <= model.counts[FIRST].max
