"""Neither a file's width nor the machine's cores multiply the memory that reading takes."""

import gzip
import threading
import tracemalloc

import numpy as np
import polars as pl
import pytest

import framecost
from benchmarks.simulate import Play, make_game, simulate
from framecost.api import captures
from framecost.config import Settings
from framecost.frames import blocks, summaries
from framecost.readers import limits

COLUMNS = 4000


def write_wide(path, kinds, prefix="", **first):
    """Simulated counts in `COLUMNS` columns that repeat after `kinds`. Only the first costs."""
    rng = np.random.default_rng(0)
    counts = rng.integers(10, 99, (100, kinds)).repeat(3, axis=0)
    times = {"FrameTime": (2 + 0.1 * counts[:, 0]) * rng.normal(1, 0.01, len(counts))}
    columns = {f"{prefix}mobs_{i}": counts[:, i % kinds] for i in range(COLUMNS)}
    pl.DataFrame(first | times | columns).write_csv(path)
    return path


def test_thousands_of_changing_counts_are_listed_and_refused_in_little_memory(tmp_path):
    path = write_wide(tmp_path / "wide.csv", COLUMNS)
    tracemalloc.start()
    try:
        assert len(framecost.inspect(path).captures[0].counts) == COLUMNS
        with pytest.raises(framecost.FramecostError, match=f"{COLUMNS} counts change"):
            framecost.fit(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * COLUMNS**2  # One square matrix of the columns.
    assert framecost.fit(path, count="mobs_0").frame.costs["mobs_0"].ms == pytest.approx(0.1, 0.02)


def test_thousands_of_unreal_columns_merge_to_their_kinds(tmp_path):
    model = framecost.fit(write_wide(tmp_path / "wide.csv", 4, "Ticks/", EVENTS=None))
    assert [len(kind.aliases) for kind in model.counts.values()] == [COLUMNS // 4 - 1] * 4
    assert model.frame.costs["Ticks/mobs_0"].ms == pytest.approx(0.1, 0.02)


@pytest.mark.parametrize(
    ("rows", "jobs", "at_once"), [(400, None, 1), (400, 4, 4), (20, None, 8)], ids=str
)
def test_by_default_large_files_are_read_one_at_a_time(tmp_path, monkeypatch, rows, jobs, at_once):
    monkeypatch.setattr(pl, "thread_pool_size", lambda: 64)
    monkeypatch.setattr(limits, "MAX_ROWS", 1000)
    for run in range(16):
        text = "actors,ms\n" + "".join(f"{n},{2 + run / 100 + n / 10}\n" for n in range(rows))
        (tmp_path / f"run_{chr(97 + run)}.csv.gz").write_bytes(gzip.compress(text.encode()))
    reduce, held, most = captures.reduce_capture, [], []
    together = threading.Barrier(at_once, timeout=60)

    def watched(capture, **options):
        held.append(capture.name)
        together.wait()
        reduction = reduce(capture, **options)
        most.append(len(held))
        held.remove(capture.name)
        return reduction

    monkeypatch.setattr(captures, "reduce_capture", watched)
    assert len(framecost.fit(tmp_path, jobs=jobs).captures) == 16
    assert max(most) == at_once


def test_of_many_captures_less_is_kept_and_the_answer_is_the_same(monkeypatch):
    game = make_game(3, 3)
    play = Play(frames=3000, hitch_rate=0.01, warm_up=30)
    runs = [simulate(game, play, seed) for seed in range(12)]
    full = framecost.fit(runs)
    monkeypatch.setattr(blocks, "_POOLED_BLOCKS", 1000)
    monkeypatch.setattr(summaries, "_POOLED_FRAMES", 6000)
    monkeypatch.setattr(summaries, "_POOLED_SPANS", 480)
    kept = captures.reduce_captures(runs, Settings())[0]
    assert max(len(each.blocks.row) for each in kept) < 300
    assert max(len(each.gameplay.row) for each in kept) <= 500
    assert max(len(each.trace.row) for each in kept) <= 40
    assert {each.trace.frames for each in kept} == {3000}
    reduced = framecost.fit(runs)
    assert reduced.frames.unplayed_ms == full.frames.unplayed_ms != {}
    less, whole = reduced.frame, full.frame
    assert less.observed.mean_ms == pytest.approx(whole.observed.mean_ms)
    assert less.observed.p95_ms == pytest.approx(whole.observed.p95_ms, rel=0.02)
    for kind, cost in whole.costs.items():
        assert less.costs[kind].ms == pytest.approx(cost.ms, rel=0.01)
