"""Many small captures are read in child processes, and give what one process gives."""

import os

import pytest
from msgspec.structs import replace

import framecost
from benchmarks.simulate import Play, make_game, simulate
from framecost import processes
from framecost.api import parallel
from framecost.config.running import Running
from framecost.readers import limits
from framecost.readers.sources import Source


@pytest.fixture
def folder(tmp_path):
    """Enough simulated captures for two processes."""
    game = make_game(3, 2)
    for seed in range(2 * parallel._FILES_PER_PROCESS):
        play = simulate(game, Play(frames=400), seed)
        play.to_csv(tmp_path / f"run{seed}.csv", index=False)
    return tmp_path


def where_read(source):
    """A task that gives its process, and ends any child that is given `fatal`."""
    limits.wait_if_large(source.size / 100)
    if source.name == "fatal" and os.getpid() != int(source.labels["parent"]):
        os._exit(1)
    return source.name, os.getpid()


def test_the_model_is_the_same_to_the_byte(folder):
    assert framecost.fit(folder, jobs=2).to_json() == framecost.fit(folder, jobs=1).to_json()


def test_a_bad_file_is_named_or_skipped(folder):
    (folder / "run7.csv").write_text("no capture here\n")
    with pytest.raises(framecost.FramecostError, match=r"run7\.csv: has no rows of numbers"):
        framecost.fit(folder, jobs=2)
    model = framecost.fit(folder, jobs=2, skip_bad=True)
    assert len(model.captures) == 2 * parallel._FILES_PER_PROCESS - 1


def test_what_a_child_cannot_read_is_read_here_in_its_place():
    small = Source("small", 1, "small.csv", labels={"parent": str(os.getpid())})
    odd = {
        3: replace(small, name="large", size=50),
        10: replace(small, name="fatal"),
        20: replace(small, name="piped", content="/dev/fd/63"),
        30: replace(small, name="held", content=b"ms\n1\n"),
    }
    sources = [odd.get(place, small) for place in range(2 * parallel._FILES_PER_PROCESS)]
    results = list(parallel.run_each(where_read, sources, Running(jobs=2)))
    assert [name for name, _ in results] == [source.name for source in sources]
    assert {place for place, (_, pid) in enumerate(results) if pid == os.getpid()} == set(odd)
    assert not processes._idle


def test_a_few_captures_start_no_process():
    results = parallel.run_each(where_read, [Source("a", 1, "a.csv")] * 8, Running(jobs=2))
    assert set(results) == {("a", os.getpid())}
