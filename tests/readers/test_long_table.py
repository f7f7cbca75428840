"""Long tables of frame, asset and count, against the wide table that they were made from."""

import numpy as np
import pandas as pd
import pytest

import framecost


def simulate(assets=12, frames=400, seed=0):
    dice = np.random.default_rng(seed)
    counts = np.zeros((frames, assets), int)
    for asset in np.tile(np.arange(assets), 3):
        start = dice.integers(frames)
        counts[start : start + dice.integers(10, 60), asset] += dice.integers(1, 9)
    counts[[0, -1], 0] += 1
    wide = pd.DataFrame(counts, columns=[f"SM_Rock_{i}" for i in range(assets)])
    ms = 2 + counts @ dice.uniform(0.05, 0.2, assets) + dice.normal(0, 0.01, frames)
    return wide.rename_axis("frame"), pd.DataFrame({"frame": range(frames), "ms": ms.round(4)})


WIDE, TIMES = simulate()


def listing(wide, keep):
    rows = wide.rename_axis(columns="asset").stack()[keep.stack().to_numpy()]
    return rows.astype("Int64").rename("count").reset_index()


def changes(wide=WIDE):
    return listing(wide, wide != wide.shift(fill_value=0))


def present(wide=WIDE):
    return listing(wide, wide > 0)


def with_times(rows, times=TIMES):
    return times.merge(rows, how="left")


def text(table):
    return table.to_csv(index=False)


def assert_counts(capture, wide=WIDE):
    assert {n: c.tolist() for n, c in capture.counts.items()} == wide.to_dict("list")
    assert capture.times["ms"].tolist() == TIMES["ms"].tolist()


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        (changes(), "read as unchanged"),
        (present(), "read as zero"),
        (listing(WIDE, WIDE >= 0), None),
    ],
)
@pytest.mark.parametrize("apart", [False, True])
def test_the_values_show_what_an_absent_row_means(read, write, rows, said, apart):
    if apart:
        capture = read(text(TIMES), counts_from=write("counts.csv", text(rows)))
    else:
        capture = read(text(with_times(rows)))
    assert_counts(capture)
    assert [said in f.message for f in capture.findings] == ([True] if said else [])


@pytest.mark.parametrize(
    "arrange",
    [
        lambda t: t.sort_values(["asset", "frame"]),
        lambda t: t[["asset", "count", "ms", "frame"]],
        lambda t: t.rename(columns={"asset": "what", "count": "instances"}),
        lambda t: t.assign(ms=t["ms"].mask(t["frame"].duplicated())),
        lambda t: pd.concat([TIMES, changes()]).sort_values("frame", kind="stable"),
        lambda t: t.assign(category=t["asset"].str[-1], tris=t["asset"].str.len() * 10),
        lambda t: t.assign(asset=t["asset"].mask(t["count"] == 0, t["asset"].str.upper())),
    ],
)
def test_the_arrangement_of_a_long_table_does_not_matter(read, arrange):
    assert_counts(read(text(arrange(with_times(changes())))))


def test_counts_that_are_listed_now_and_then_hold_in_between(read):
    sampled = WIDE.iloc[::4]
    capture = read(text(with_times(present(sampled))), absent="zero")
    listed = sampled[sampled.any(axis=1)]
    assert_counts(capture, listed.reindex(WIDE.index, method="ffill"))


def test_a_table_that_does_not_show_its_meaning_is_asked_about(read, refusal):
    never_gone = WIDE.cumsum().gt(0) * (WIDE + 1)
    content = text(with_times(changes(never_gone)))
    assert "--absent unchanged" in refusal(content)
    assert_counts(read(content, absent="unchanged"), never_gone)

    churning = WIDE.gt(0).mul(WIDE.index % 5 + 1, axis=0)
    content = text(with_times(present(churning)))
    assert "--absent zero" in refusal(content)
    assert_counts(read(content, absent="zero"), churning)


def test_an_asset_that_was_there_before_the_log_is_named(read):
    rows = pd.concat([changes(), pd.DataFrame({"frame": [50], "asset": "SM_Old", "count": 0})])
    findings = read(text(with_times(rows))).findings
    assert [f.names for f in findings if f.code == "unknown-start"] == [("SM_Old",)]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("400,3,SM_Rock_1,", "no count"),
        ("400,3,,4", "no 'asset'"),
        ("400,3,SM_Rock_1,-1", "a difference"),
        ("400,3,SM_Rock_1,x", "not a number"),
        (",3,SM_Rock_1,1", "no 'frame'"),
        ("0,9.5,SM_Rock_1,1", "another 'ms'"),
        ("0,,SM_Rock_0,7", "twice"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(refusal, row, cause):
    content = text(with_times(changes())) + row + "\n"
    message = refusal(content)
    assert cause in message
    assert f"line {content.count(chr(10))}:" in message


def test_runs_of_different_things_are_no_long_table(read_all, write, refusal):
    runs = pd.concat(
        TIMES.assign(type=name, count=WIDE["SM_Rock_0"], ms=TIMES["ms"] * factor)
        for name, factor in (("grid", 1), ("brute", 2))
    )
    assert "--by type" in refusal(text(runs))
    assert len(read_all(write("runs.csv", text(runs)), by="type")) == 2


def test_each_run_in_a_long_table_is_read_apart(read_all, write):
    other, times = simulate(seed=1)
    runs = [with_times(changes()), with_times(changes(other), times)]
    both = pd.concat(run.assign(build=name) for run, name in zip(runs, "ab", strict=True))
    assert_counts(read_all(write("runs.csv", text(both)), by="build")[0])


def test_a_long_table_gives_the_costs_of_the_wide_one():
    wide = framecost.fit(TIMES.join(WIDE)).frame.costs
    long = framecost.fit(with_times(changes())).frame.costs
    assert {n: c.ms for n, c in long.items()} == pytest.approx({n: c.ms for n, c in wide.items()})


def test_thousands_of_assets_take_a_byte_a_frame(read):
    wide, times = simulate(assets=2000)
    wide.iloc[7:9, 5], wide.iloc[7:9, 6] = 300, 70_000
    capture = read(text(with_times(changes(wide), times)))
    assert (pd.DataFrame(capture.counts)[wide.columns] == wide).all(axis=None)
    assert sum(count.nbytes for count in capture.counts.values()) < 1.01 * wide.size


def test_an_event_that_comes_with_a_number_is_no_asset(read):
    events = pd.DataFrame({"frame": [9, 90], "event": ["wave", "boss"], "n": [20, 1]})
    capture = read(text(with_times(events).assign(actors=WIDE.sum(axis=1))))
    assert list(capture.counts) == ["actors"]


def test_one_broken_row_does_not_hide_that_a_table_is_long(refusal):
    rows = changes().drop_duplicates("frame")
    assert "no count" in refusal(text(with_times(rows)) + "400,3,SM_Rock_1\n")
