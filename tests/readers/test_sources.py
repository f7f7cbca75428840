import io
import pickle
import sys
from pathlib import Path

import pytest

from framecost.config.reading import Reading
from framecost.errors import FramecostError
from framecost.readers.sources import find_sources

TIMES = "frame,ms\n0,1.5\n1,2.5\n2,3.5\n3,4.5\n"


def first_counts(captures):
    return [{name: values[0] for name, values in c.counts.items()} for c in captures]


def test_a_folder_is_read_in_natural_order_without_what_is_no_capture(read_all, write, tmp_path):
    for name in ("run10.csv", "run2.csv", "README.md", "plot.png", "costs.csv", "a_summary.csv"):
        write(name, TIMES)
    write("saved.json", '{\n "format": 1}')
    captures = read_all(tmp_path)
    assert [Path(capture.name).name for capture in captures] == ["run2.csv", "run10.csv"]
    assert "saved.json" in captures[0].findings[0].message
    assert len(read_all(tmp_path / "run*.csv")) == 2


def test_an_empty_capture_in_a_folder_is_not_skipped(read_all, write, tmp_path):
    write("a.csv", TIMES), write("b.csv", "")
    with pytest.raises(FramecostError, match=r"b\.csv: is empty"):
        read_all(tmp_path)


@pytest.mark.parametrize(
    ("name", "said"), [("plya.csv", "Did you mean 'play.csv'"), ("*.txt", "matches no file")]
)
def test_a_missing_file_is_refused(read_all, write, tmp_path, name, said):
    write("play.csv", TIMES)
    with pytest.raises(FramecostError, match=said):
        read_all(tmp_path / name)


def test_standard_input_can_be_read_in_another_process(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TIMES.encode())))
    [source] = pickle.loads(pickle.dumps(find_sources(["-"], Reading())))
    assert len(source.tables(Reading())[0]) == 4


@pytest.mark.parametrize(
    ("names", "counts"),
    [
        (["100_boids.csv", "2k_boids.csv"], [{"boids": 100}, {"boids": 2000}]),
        (["npcs1/v2.csv", "npcs2/v2.csv"], [{"npcs": 1}, {"npcs": 2}]),
        (["test_100_run1.csv", "test_500_run2.csv"], [{"count": 100}, {"count": 500}]),
        (["n50_20260301_101500.csv", "n90_20260302_111501.csv"], [{"n": 50}, {"n": 90}]),
        (["play_1.csv", "play_2.csv"], [{}, {}]),
        (["forest_1.csv", "forest_2.csv"], [{}, {}]),
        (["results_1.csv", "results_2.csv"], [{}, {}]),
        (["build_100.csv", "build_900.csv"], [{}, {}]),
        (["main_48211.csv", "main_48377.csv"], [{}, {}]),
        (["720p.csv", "1080p.csv"], [{}, {}]),
        (
            ["10_orcs_5_elves.csv", "20_orcs_9_elves.csv"],
            [{"orcs": 10, "elves": 5}, {"orcs": 20, "elves": 9}],
        ),
        (["1LampOn/4_23_9_15_2.csv", "2LampsOn/4_23_9_58_41.csv"], [{"lamps": 1}, {"lamps": 2}]),
        (["9_obj_fps_1.csv", "80_obj_fps.csv"], [{"obj": 9}, {"obj": 80}]),
        (["s10k.csv", "s2m.csv"], [{"s": 10_000}, {"s": 2_000_000}]),
        (["naive_100.csv", "grid_200.csv"], [{}, {}]),
    ],
)
def test_a_count_comes_from_the_path_only_where_one_is_plain(read_all, write, names, counts):
    assert first_counts(read_all(*(write(name, TIMES) for name in names))) == counts


def test_a_files_own_count_comes_before_a_guess(read_all, write):
    paths = [write(f"{n}_boids.csv", "orcs,ms\n1,2\n2,3\n") for n in (100, 200)]
    assert first_counts(read_all(*paths)) == [{"orcs": 1}] * 2


def test_a_pattern_gives_counts_and_labels(read_all, write):
    paths = [write(name, TIMES) for name in ("grid/10_orcs_r1.csv", "naive/20_orcs_r2.csv")]
    pattern = "{method}/{orcs}_orcs_r{run}"
    captures = read_all(*paths, from_path=pattern, by="method")
    assert first_counts(captures) == [{"orcs": 10}, {"orcs": 20}]
    assert [capture.group for capture in captures] == ["grid", "naive"]
    with pytest.raises(FramecostError, match="--by method"):
        read_all(*paths, from_path=pattern)
    with pytest.raises(FramecostError, match="does not match"):
        read_all(*paths, from_path="{elves}_elves")


def test_a_table_gives_the_counts_of_each_file(read_all, write, tmp_path):
    write("a.csv", TIMES), write("b.csv", TIMES)
    listing = write("list.csv", "file;orcs\nB.csv;20\na;10\n")
    assert first_counts(read_all(tmp_path, counts_from=listing)) == [{"orcs": 10}, {"orcs": 20}]
    with pytest.raises(FramecostError, match="has no row for"):
        read_all(write("c.csv", TIMES), counts_from=listing)


@pytest.mark.parametrize(
    ("log", "options", "orcs"),
    [
        ("frame,orcs\n1,5\n3,7\n", {}, [5, 5, 7]),
        ("frame,orcs\n0,5\n1,5\n2,7\n", {}, [5, 5, 7]),
        ("frame=0 orcs=5\nloading\nframe=2 orcs=7\n", {}, [5, 5, 7, 7]),
        ("time_s,orcs\n0,5\n0.005,7\n", {}, [5, 5, 7, 7]),
        ("time_s,orcs\n100,5\n100.005,7\n", {"counts_offset": -100}, [5, 5, 7, 7]),
    ],
)
def test_a_second_log_is_joined_by_frame_or_time(read, write, log, options, orcs):
    capture = read(TIMES, counts_from=write("counts.txt", log), **options)
    assert capture.counts["orcs"].tolist() == orcs
    assert capture.frames + sum(capture.dropped.values()) == 4


def test_logs_whose_clocks_never_meet_are_refused(refusal, write):
    log = write("counts.csv", "time_s,orcs\n100,5\n101,7\n")
    assert "counts_offset" in refusal(TIMES, counts_from=log)
