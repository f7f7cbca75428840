"""Plans that switch groups of assets, followed in a simulated game."""

import re

import numpy as np
import pandas as pd
import pytest

import framecost
from framecost.errors import FramecostError
from framecost.recorders.python import read_schedule


def catalogue_of(count):
    dice = np.random.default_rng(0)
    names = [f"SM_Rock_{number}" for number in range(count)]
    triangles = dice.lognormal(6, 0.8, count).round()
    costs = (0.002 + 2e-5 * triangles) * dice.lognormal(0, 0.05, count)
    return pd.DataFrame({"asset": names, "triangles": triangles}), pd.Series(costs, names)


def plan(tmp_path, count, model=None, ranges=None, **options):
    catalogue_of(count)[0].to_csv(tmp_path / "catalogue.csv", index=False)
    return framecost.plan(model, ranges, assets=tmp_path / "catalogue.csv", **options)


def counts_in(schedule):
    return pd.DataFrame(schedule.visits, columns=schedule.kinds).fillna(0)


def follow(schedule, costs):
    counts = counts_in(schedule).loc[lambda t: t.index.repeat(schedule.frames)]
    frame = np.arange(len(counts)) + schedule.settle * (counts.index.to_numpy() + 1)
    ms = (1 + counts[costs.index] @ costs) * np.random.default_rng(1).lognormal(0, 0.02, len(frame))
    return counts.assign(frame=frame, ms=ms).reset_index(drop=True)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plan")
    schedule = plan(folder, 300, seconds=15, frame_ms=4, settle=2, instances=100)
    assert [finding.code for finding in schedule.findings] == []
    costs = catalogue_of(300)[1]
    costs["SM_Rock_7"] *= 4
    return framecost.fit(follow(schedule, costs), assets=folder / "catalogue.csv"), costs


def test_a_plan_of_groups_measures_each_asset(model):
    fitted, costs = model
    found = pd.Series({name: cost.ms for name, cost in fitted.frame.costs.items()})
    assert (found / costs - 1).abs().median() < 0.03
    assert fitted.assets.outliers == ["SM_Rock_7"]
    assert fitted.frame.overhead.ms == pytest.approx(1, rel=0.03)


def test_with_a_model_no_visit_is_over_the_frame_budget(model):
    fitted, costs = model
    schedule = framecost.plan(fitted, frame_ms=1.6, seconds=20)
    ms = 1 + counts_in(schedule)[costs.index] @ costs
    assert 1.5 < ms.max() < 1.6 * 1.03
    assert schedule.frame_ms == pytest.approx(ms.mean(), rel=0.02)
    assert schedule.seconds <= 20
    with pytest.raises(FramecostError, match="no room"):
        framecost.plan(fitted, frame_ms=0.9)


@pytest.mark.parametrize("count", [1, 8, 160, 5000])
def test_every_asset_is_switched_within_the_time_and_the_instances(tmp_path, count):
    schedule = plan(tmp_path, count, seconds=60, instances=120)
    counts = counts_in(schedule)
    assert (counts > 0).sum().min() == schedule.rounds >= 2
    assert (counts == 0).any().all()
    assert counts.sum(axis=1).max() <= 120
    assert schedule.seconds <= 60
    assert [f.code for f in schedule.findings] == ["supersaturated"] * (count == 5000)


def test_a_recorder_reads_the_schedule_with_other_kinds_swept_or_held(tmp_path):
    ranges = {"actors": (0, 60), "sm_rock_3": 2}
    schedule = plan(tmp_path, 40, ranges=ranges, seconds=20, output=tmp_path / "out")
    visits = read_schedule(
        tmp_path / "out" / "schedule.csv", [*catalogue_of(40)[1].index, "actors"]
    )
    table = pd.DataFrame(visit.counts for visit in visits)
    assert table.to_numpy().tolist() == counts_in(schedule).to_numpy().tolist()
    assert set(table["actors"]) == set(range(0, 61, 10))
    assert set(table["SM_Rock_3"]) == {2}


@pytest.mark.parametrize(("count", "seconds"), [(3000, 5), (100, 1), (3, 2.5)])
def test_too_short_a_plan_says_how_long_would_do(tmp_path, count, seconds):
    with pytest.raises(FramecostError, match="too short") as error:
        plan(tmp_path, count, seconds=seconds)
    enough = float(re.search(r"--seconds (\d+)", str(error.value))[1])
    assert plan(tmp_path, count, seconds=enough).rounds >= 2


def test_a_long_plan_gives_a_capture_that_can_be_read(tmp_path):
    schedule = plan(tmp_path, 5000, seconds=7200)
    assert len(schedule.visits) * schedule.frames * 5010 < 125_000_000


def test_an_option_that_would_do_nothing_is_refused(tmp_path):
    with pytest.raises(FramecostError, match="--mixes"):
        plan(tmp_path, 40, mixes=4)
    with pytest.raises(FramecostError, match="--assets"):
        framecost.plan(ranges={"actors": (0, 9)}, instances=5)


def test_a_name_that_a_spreadsheet_would_run_is_refused(tmp_path):
    (tmp_path / "catalogue.csv").write_text("asset,triangles\nrock,5\n=cmd(),7\n")
    with pytest.raises(FramecostError, match="cannot head a column"):
        framecost.plan(assets=tmp_path / "catalogue.csv")


def test_short_visits_of_a_plan_are_not_taken_for_generated_frames():
    dice = np.random.default_rng(0)
    actors, speed = dice.integers(0, 200, 500), dice.lognormal(0, 0.05, 500)
    ms = ((2 + 0.01 * actors) * speed).repeat(4) * dice.lognormal(0, 0.005, 2000)
    frames = np.arange(2000) + 2 * (np.arange(2000) // 4)
    model = framecost.fit(pd.DataFrame({"frame": frames, "ms": ms, "actors": actors.repeat(4)}))
    assert model.frame.costs["actors"].ms == pytest.approx(0.01, rel=0.05)
