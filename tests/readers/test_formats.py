import csv
import json
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from framecost.errors import FramecostError

EXPECTED = ([10.5, 20.25], {"actors": [5, 9]})


@pytest.mark.parametrize(
    ("sample", "frames", "config"),
    [
        ("semicolons.csv", 8, None),
        ("frames.jsonl", 8, None),
        ("game.log", 8, None),
        ("presentmon", 32, None),
        ("chrome_trace.json", 8, None),
        ("tracy.csv", 8, None),
        ("google_benchmark.json", 5, None),
        ("unity_results.json", 20, None),
        ("unreal.csv", 8, "columns.yaml"),
        ("bevy.log", 6, "bevy.yaml"),
        ("bevy.log", 6, None),
    ],
)
def test_each_sample_gives_the_cost_that_it_simulates(read_all, samples, sample, frames, config):
    config = config and samples.parent / "configs" / config
    captures = read_all(samples / "formats" / sample, config=config)
    ms = np.concatenate([c.times[c.time] for c in captures])
    counts = np.vstack([np.column_stack([*c.counts.values(), np.ones(c.frames)]) for c in captures])
    assert len(ms) == frames
    cost = 0.001 if "bevy" in sample else 0.01
    assert np.linalg.lstsq(counts, ms)[0][0] == pytest.approx(cost, rel=0.04)


@pytest.mark.parametrize(
    "content",
    [
        "[12:00:05] PERF actors=5 frame=10.5ms\nnoise\n[12:00:06] PERF actors=9 frame=20.25ms\n",
        "actors: 5 ms: 10.5\nactors: 9 ms: 20.25\n",
        "actors: 5, frame time: 10,5 ms\nactors: 9, frame time: 20,25 ms\n",
        "actors: 5\nframe_ms: 10.5\n\nactors: 9\nframe_ms: 20.25\n",
        "frame_ms: 10.5\nactors: 5\n\nframe_ms: 20.25\nactors: 9\n",
        "LogTemp: Display: actors=5 ms=10.5\nLogTemp: Display: actors=9 ms=20.25\n",
        "\x1b[32mINFO\x1b[0m actors=5 dt=0.0105s\n\x1b[32mINFO\x1b[0m actors=9 dt=0.02025s\n",
        "loaded 3 maps, 4 sounds\n" * 500 + "actors=5 ms=10.5\nactors=9 ms=20.25\n",
        "actors=5 ms=10.5\nactors=9 ms=20.25\nactors=9 ms=2",
        "startup=900ms\n" + "actors=5 frame=10.5ms\nactors=9 frame=20.25ms\n",
        '{"actors":5,"ms":10.5}\n{"event":"x"}\n{"actors":9,"ms":20.25}\n{"actors":9,"m',
        '{"actors":"5","ms":10.5}\nnoise\n{"actors":7,"ms":NaN}\n{"actors":9,"ms":20.25}',
        '[{"actors": 5, "ms": 10.5},\n {"actors": 9, "ms": 20.25}]',
        '{"gpu": "A", "frames": [{"actors": 5, "ms": 10.5}, {"actors": 9, "ms": 20.25}]}',
        '{"actors": [5, 9], "ms": [10.5, 20.25]}',
    ],
    ids=range(15),
)
def test_logs_and_json_need_no_config(read, numbers, content):
    assert numbers(read(content)) == EXPECTED


def test_a_count_logged_on_change_holds_until_the_next(read):
    content = "fps=9\nspawned enemies=5\n" + "fps=50\n" * 3 + "spawned enemies=9\nfps=40\nfps=40\n"
    capture = read(content)
    assert capture.counts["enemies"].tolist() == [5, 5, 5, 9, 9]
    assert capture.dropped == {"no enemies": 1}


def test_a_count_that_is_cut_on_its_own_line_is_not_half_read(read):
    capture = read("ms: 1.5\nactors: 1000\n" * 3 + "ms: 1.5\nactors: 10")
    assert capture.counts["actors"].tolist() == [1000] * 3
    assert capture.dropped == {"cut last line": 1}


def test_patterns_read_any_log_and_are_checked(read, refusal, numbers):
    content = "drew 5 in 10.5\ndrew 9 in 20.25\n"
    assert numbers(read(content, patterns=r"(?P<actors>\d+) in (?P<ms>\S+)")) == EXPECTED
    assert "no line matches" in refusal(content, patterns=r"took (?P<ms>\S+)")
    assert "no regular expression" in refusal(content, patterns="(")


def test_a_broken_json_line_is_refused(refusal):
    assert "line 2" in refusal('{"n":5,"ms":1}\n{"n":5,"m\n{"n":5,"ms":1}\n')


def test_a_dataframe_and_parquet_keep_their_numbers(read_all, numbers, tmp_path):
    frame = pd.DataFrame(
        {
            "actors": pd.array([5, None, 9], "Int64"),
            "time": pd.to_timedelta([10.5, 1, 20.25], "ms"),
        },
        index=pd.Index([7, 8, 9], name="frame"),
    )
    [capture] = read_all(frame)
    assert (numbers(capture), capture.frame_numbers.tolist()) == (EXPECTED, [7, 9])
    pl.DataFrame({"actors": [5, 9], "ms": [10.5, 20.25]}).write_parquet(tmp_path / "a.parquet")
    assert numbers(read_all(tmp_path / "a.parquet")[0]) == EXPECTED


def test_a_workbook_skips_notes_and_asks_which_sheet(read_all, numbers, tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "a.xlsx"
    book.active.append(["Only notes here"])
    rows = [["Stress test"], [], [None, "actors", "ms"], [None, 5, 10.5], [None, 9, 20.25]]
    for title in ("PC", "Switch"):
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        book.save(path)
        assert numbers(read_all(path, where={"sheet": title})[0]) == EXPECTED
    with pytest.raises(FramecostError, match="--by sheet"):
        read_all(path)


def test_a_cut_trace_of_begin_and_end_events_gives_its_whole_frames(read, numbers):
    events = []
    for start, length, actors in ((0, 10500, 5), (11000, 20250, 9), (40000, 9000, 1)):
        events += [
            {"ph": "B", "name": f"Frame {actors}", "ts": start},
            {"ph": "X", "name": "AI", "ts": start + 5, "dur": 1000 * actors},
            {"ph": "X", "name": "Paths", "ts": start + 6, "dur": 50},
            {"ph": "C", "name": "actors", "ts": start + 9, "args": {"value": actors}},
            {"ph": "E", "ts": start + length},
        ]
    capture = read(json.dumps(events)[:-30])
    assert numbers(capture) == EXPECTED
    assert {name: ms.tolist() for name, ms in capture.parts.ms.items()} == {"AI": [5, 9]}


def test_generated_frames_are_not_the_games(read):
    header = (
        "Application,ProcessID,SwapChainAddress,FrameType,MsBetweenPresents,MsBetweenAppStart\n"
    )
    capture = read(header + "a.exe,1,0x1,Application,8,16\na.exe,1,0x1,AMD AFMF,8,NA\n" * 2)
    assert (capture.times[capture.time].tolist(), capture.dropped) == (
        [16] * 2,
        {"generated frame": 2},
    )


def test_capframex_csv_has_its_facts_above_presentmons_table(read):
    header = "Application,ProcessID,SwapChainAddress,TimeInSeconds,MsBetweenPresents\n"
    rows = "a.exe,1,0x1,0,16.5\na.exe,1,0x1,0.0175,17.5\n"
    capture = read("//GameName=A\n//Processor=Ryzen 5\n" + header + rows)
    assert (capture.clock_ms.tolist(), capture.metadata["cpu"]) == ([0, 17.5], "Ryzen 5")


def test_old_mangohud_logs_are_in_microseconds(read):
    content = (
        "v1\n0.6\n--SYSTEM INFO--\nos,cpu,gpu,ram\nArch,Ryzen,Radeon,64\n--FRAME METRICS--\n"
        "fps,frametime,cpu_load,gpu_load,gpu_core_clock,elapsed\n50,20000,1,2,3,4\n40,25000,1,2,3,9\n"
    )
    capture = read(content)
    assert (capture.times["frametime"].tolist(), capture.metadata["gpu"]) == ([20, 25], "Radeon")


def test_benchmark_aggregates_and_failures_are_dropped(read, numbers):
    row = {"name": "BM_A/actors:5/real_time", "real_time": 10.5, "time_unit": "ms"}
    rows = [
        row,
        row | {"name": "BM_A/actors:9/real_time", "real_time": 20250, "time_unit": "us"},
        row | {"run_type": "aggregate"},
        row | {"error_occurred": True},
    ]
    capture = read(json.dumps({"context": {}, "benchmarks": rows}))
    assert (numbers(capture), sum(capture.dropped.values())) == (EXPECTED, 2)


def test_unitys_old_layout_is_read_from_nunit_xml(read, numbers):
    def result(actors, seconds):
        groups = [("FrameTime", 3, seconds), ("actors", 8, actors), ("Allocated", 6, 99)]
        groups = [
            {"Definition": {"Name": n, "SampleUnit": u}, "Samples": [v]} for n, u, v in groups
        ]
        return "##performancetestresult:" + json.dumps({"TestName": "T", "SampleGroups": groups})

    assert numbers(read(f"<test-run>\n{result(5, 0.0105)}\n{result(9, 0.02025)}\n")) == EXPECTED


def test_a_clean_table_loads_no_heavy_library(samples):
    code = (
        "import sys; from framecost.readers.assemble import read_source, Reading as R;"
        "from framecost.readers.sources import find_sources;"
        "read_source(find_sources(sys.argv[1:], R())[0], R());"
        "print(*{'pandas', 'scipy', 'charset_normalizer', 'fastexcel'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, samples / "godot_play.csv"], capture_output=True
    )
    assert (done.returncode, done.stdout.strip()) == (0, b"")


PRESENTER = {"where": {"Application": "Presenter.exe"}}
SETTINGS = ("Visualize", "Uniform Grid", "Coherent_Grid")
PUBLIC_OPTIONS = {
    "data.csv": {"where": dict.fromkeys(SETTINGS, "0") | {"Block Size": "128"}},
    "data3celldist.txt": {"time": "4", "where": {"2": "naive", "section": "*"}},
    "data_numObjects.csv": {"where": {"method": "naive"}},
    "GameDevCSV.csv": {"time": "Group 1", "unit": "fps", "decimal": "comma"},
    "chart-09-instancing.csv": {"where": {"API": "WebGL"}},
    "entityx.json": {"where": {"benchmark": "BM_SystemsUpdate"}},
    **{f"test_case_1{layout}.csv": PRESENTER for layout in ("", "_v1", "_v2")},
}
# These list slices, sample groups, lines or all families as rows; frames are fewer.
PUBLIC_FRAMES = {"HazelProfile-Runtime.json": 353, "results2.json": 1001, "entityx.json": 19}


def test_public_files_give_their_rows_and_mean_time(read_all, shared):
    with (shared / "public" / "EXPECTED.tsv").open(encoding="utf-8") as listing:
        expected = list(csv.DictReader(listing, delimiter="\t", quoting=csv.QUOTE_NONE))
    for row in expected:
        path = shared / "public" / row["file"]
        options = PUBLIC_OPTIONS.get(path.name, {})
        if options or "Summary" in path.name:
            with pytest.raises(FramecostError, match=r"--by|--decimal|_Log\.csv"):
                read_all(path)
        if "Summary" not in path.name:
            [capture] = read_all(path, **options)
            rows = capture.frames + sum(
                n for why, n in capture.dropped.items() if "title" not in why
            )
            mean = capture.times[capture.time].mean()
            assert rows == PUBLIC_FRAMES.get(path.name, int(row["rows"])), path
            assert mean == pytest.approx(float(row["mean ms"].split()[0]), rel=1e-5), path
