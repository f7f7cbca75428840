import numpy as np
import pandas as pd
import pytest

import framecost
from benchmarks.plan_promises import played, trial
from benchmarks.simulate import Play, make_game, simulate

GAME = make_game(1)
FIRST, SECOND, *_ = GAME.costs


def model_of(case):
    return framecost.fit(played(GAME, case, 1))


@pytest.mark.parametrize("case", ["short play", "two kinds inseparable", "one kind constant"])
def test_recording_the_plan_narrows_the_costs_about_as_promised(case):
    widths = pd.concat([trial(case, seed) for seed in range(3)])
    assert widths[["promised", "got"]].notna().all(axis=None)
    vague = widths[~(widths["before"] < 0.4)]
    assert len(vague) > 0
    assert (vague["got"] < 0.25).all()
    assert 0.5 < (widths["got"] / widths["promised"]).median() < 2


def test_a_few_mixes_take_turns_within_the_measured_ranges():
    model = model_of("two kinds inseparable")
    plan = framecost.plan(model, seconds=30)
    visits = pd.DataFrame(plan.visits)
    assert 2 <= len(plan.mixes) == len(visits.drop_duplicates()) <= 6
    for name, kind in model.counts.items():
        assert visits[name].between(kind.min, kind.max).all()
    assert visits[FIRST].corr(visits[SECOND]) < 0.5
    assert visits.corrwith(visits.index.to_series()).abs().max() < 0.1
    assert 25 < plan.seconds <= 30


def test_a_given_range_replaces_the_measured_one():
    plan = framecost.plan(model_of("one kind constant"), {SECOND.upper(): (0, 7000), FIRST: 5})
    visits = pd.DataFrame(plan.visits)
    assert set(visits[FIRST]) == {5}
    assert visits[SECOND].max() > GAME.typical[SECOND] * 1.5


def test_nothing_is_promised_for_kinds_that_are_held_as_they_were():
    plan = framecost.plan(model_of("one kind constant"), {SECOND: int(GAME.typical[SECOND])})
    assert plan.costs[SECOND].expected_within_ms is None
    assert plan.costs[FIRST].expected_within_ms is not None
    assert [finding.names for finding in plan.findings] == [(SECOND,)]


def test_a_run_with_no_change_in_its_counts_gets_a_plan_for_every_kind():
    model = framecost.fit(simulate(GAME, Play(motion="constant", frames=1000), 1))
    visits = pd.DataFrame(framecost.plan(model).visits)
    assert np.linalg.matrix_rank(visits - visits.mean()) == len(GAME.costs)


def test_a_capped_run_is_told_to_lift_the_cap():
    plan = framecost.plan(framecost.fit(simulate(GAME, Play(cap_ms=33.3), 1)))
    assert [finding.code for finding in plan.findings] == ["capped"]
    assert len(plan.visits) > 20


def test_a_table_is_promised_one_more_row_for_each_mix_however_long_the_run(samples):
    model = framecost.fit(samples / "models_actors.csv")
    short, long = (framecost.plan(model, seconds=seconds) for seconds in (200, 2000))
    assert short.costs == long.costs
    assert short.costs["models"].expected_within_ms < short.costs["models"].within_ms / 10


def test_a_well_designed_run_is_told_that_it_is_enough():
    designed = framecost.fit(simulate(GAME, Play(motion="shuffled", drift=0.04), 1))
    assert [finding.code for finding in framecost.plan(designed).findings] == ["enough"]
    assert framecost.plan(model_of("short play")).findings == []


def test_an_unknown_kind_is_refused():
    with pytest.raises(framecost.FramecostError, match="no count 'dragons'"):
        framecost.plan(model_of("short play"), {"dragons": (0, 5)})
