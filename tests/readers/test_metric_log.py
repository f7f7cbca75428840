"""Simulated logs with a row for each metric."""

import numpy as np
import pytest

PLAYERS = np.random.default_rng(0).integers(1, 200, 20).repeat(10)
MS = ((2 + 0.1 * PLAYERS) * np.random.default_rng(1).normal(1, 0.02, 200)).round(3)


def log(time, stamp="timestamp", beside=()):
    lines = [f"{stamp},key,value"]
    for at, (ms, players) in enumerate(zip(MS, PLAYERS, strict=True)):
        lines += [f"{at * 50},{name},{ms / 2}" for name in beside]
        lines.append(f"{at * 50},{time},{ms}")
        lines += [f"{at * 50},players,{players}", f"{at * 50},token-123,{at}"] * (at % 10 == 0)
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("stamp", ["timestamp", "frame", "time_ms"])
@pytest.mark.parametrize("time", ["frame_ms", "tick"])
def test_each_time_gets_the_latest_count(read, time, stamp):
    capture = read(log(time, stamp))
    assert (capture.time, list(capture.counts)) == (time, ["players"])
    assert capture.times[time] == pytest.approx(MS)
    assert capture.counts["players"].tolist() == PLAYERS.tolist()
    [said] = (finding.message for finding in capture.findings if finding.code == "long-table")
    assert "left out" in said
    assert "token" not in said


def test_a_thread_is_kept_and_a_part_of_the_tick_is_no_count(read):
    assert list(read(log("frame_ms", beside=["gpu_ms"])).times) == ["frame_ms", "gpu_ms"]
    assert list(read(log("tick", beside=["tick_jobs"])).counts) == ["players"]


def test_where_still_selects_one_metric(read):
    capture = read(log("frame_ms"), where={"key": "frame_ms"}, time="value", unit="ms")
    assert (capture.frames, capture.counts) == (200, {})


def test_letter_case_and_an_empty_column_change_nothing_and_a_damaged_cell_is_named(read, refusal):
    content = log("frame_ms").replace("players", "Players", 3).replace("value\n", "value,note\n")
    assert [n.tolist() for n in read(content).counts.values()] == [PLAYERS.tolist()]
    assert "line 2" in refusal(log("frame_ms").replace(f",{MS[0]}\n", ",1.2.x\n", 1))
