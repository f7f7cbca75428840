import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from framecost.config.scheduling import Scheduling
from framecost.errors import FramecostError
from framecost.experiments.schedule import parse_ranges, schedule_from_ranges
from framecost.recorders.python import read_schedule


def ranges_of(kinds):
    return {f"kind{kind}": (kind, 60 * (kind + 1)) for kind in range(kinds)}


@pytest.mark.parametrize("kinds", [1, 2, 4, 12, 30])
def test_counts_are_independent_of_each_other_and_of_time(kinds):
    schedule = schedule_from_ranges(ranges_of(kinds), Scheduling())
    correlations = pd.DataFrame(schedule.visits).reset_index().corr().to_numpy()
    largest = np.abs(correlations - np.eye(kinds + 1)).max()
    assert largest < 0.05
    assert schedule.largest_correlation == pytest.approx(largest)


def test_the_shortest_plan_for_thirty_kinds_can_show_every_curve():
    with pytest.raises(FramecostError, match="too short") as refusal:
        schedule_from_ranges(ranges_of(30), Scheduling(seconds=5))
    seconds = int(re.search(r"--seconds (\d+)", str(refusal.value))[1])
    table = pd.DataFrame(schedule_from_ranges(ranges_of(30), Scheduling(seconds=seconds)).visits)
    assert (table.nunique() == 7).all()
    centred = (table - table.mean()) / table.std()
    terms = np.column_stack([centred, centred**2, table.index])
    assert np.linalg.inv(np.corrcoef(terms, rowvar=False)).diagonal().max() < 4


def test_drift_does_not_reach_the_costs():
    table = pd.DataFrame(schedule_from_ranges(ranges_of(4), Scheduling()).visits)
    costs = 1 / table.max()
    ms = 2 + table @ costs + np.linspace(0, 1, len(table)) ** 2
    fitted = np.linalg.lstsq(np.column_stack([table, np.ones(len(table))]), ms)[0]
    assert fitted[:4] == pytest.approx(costs.to_numpy(), rel=0.01)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    spans=st.lists(st.tuples(st.integers(0, 10**6), st.integers(1, 10**6)), min_size=1, max_size=4),
    seconds=st.floats(30, 5000),
    settle=st.integers(1, 30),
)
def test_a_plan_covers_its_ranges_within_its_time(spans, seconds, settle):
    ranges = {f"k{i}": (low, low + width) for i, (low, width) in enumerate(spans)}
    schedule = schedule_from_ranges(ranges, Scheduling(seconds=seconds, settle=settle))
    table = pd.DataFrame(schedule.visits)
    assert {name: (table[name].min(), table[name].max()) for name in table} == ranges
    assert 0.9 * seconds < schedule.seconds <= seconds + 1e-9


def test_the_seed_alone_decides_the_order():
    first, again, other = (
        schedule_from_ranges(ranges_of(3), Scheduling(seed=seed)) for seed in (1, 1, 2)
    )
    assert first == again != other


def test_the_recorder_reads_back_what_was_planned(tmp_path):
    ranges = parse_ranges({"big, red": " 0 .. 1,000", "lights": "12"})
    schedule = schedule_from_ranges(ranges, Scheduling(frame_ms=10))
    (tmp_path / "schedule.csv").write_text(schedule.to_csv())
    visits = read_schedule(tmp_path / "schedule.csv", ranges)
    assert [visit.counts for visit in visits] == schedule.visits
    assert {visit.counts["lights"] for visit in visits} == {12}
    assert sum(visit.settle + visit.frames for visit in visits) / 100 == schedule.seconds


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ({"a": "0-200"}, r"as in a=0\.\.200"),
        ({"a": "-5..5"}, "not a range"),
        ({"a": "0..1,5"}, "not a range"),
        ({"a": "9..2"}, r"Write a=2\.\.9"),
        ({"a": "0..10000000000"}, "past the limit"),
        ({"MS": "0..5"}, "cannot head a column"),
        ({"@SUM(A1)": "0..5"}, "cannot head a column"),
        ({"a": "0..5", "A": "0..5"}, "given twice"),
        ({"a": "5"}, "No count varies"),
        ({}, "No count varies"),
        ({f"k{i}": "0..5" for i in range(31)}, "can take 30"),
    ],
)
def test_bad_ranges_are_refused_with_the_cause(written, cause):
    with pytest.raises(FramecostError, match=cause):
        schedule_from_ranges(parse_ranges(written), Scheduling())
