"""What harnesses and telemetry write, and how results are written up."""

import gzip
import json

import pytest

from framecost.errors import FramecostError

COUNTS = [100, 1000, 10_000]
BUILD = "   Compiling sim v0.1.0\n    Finished `bench` profile [optimized] target(s) in 18.90s\n"


def criterion(name, micros, slow):
    warning = f"\nWarning: 100 samples take over 5.0s. Allow 5.{slow}s, or take 60 samples.\n"
    gap = "\n" + " " * 24 if len(name) > 22 else "  "
    return (
        f"Benchmarking {name}: Warming up for 3.0000 s\n{warning * bool(slow)}"
        f"{name}{gap}time:   [0.1 µs {micros} µs 9.9 ms]\n"
        "Found 2 outliers among 100 measurements (2.00%)\n  2 (2.00%) high mild\n"
    )


def test_criterions_results_are_read_among_its_warnings(read_all, write):
    costs = {"spawn": 0.05, "insert_many_components": 0.25}
    text = BUILD + "".join(
        criterion(f"{name}/{n}", n * cost, slow=at)
        for name, cost in costs.items()
        for at, n in enumerate(COUNTS)
    )
    captures = read_all(write("out.txt", text + criterion("whole_scene", 77, 0)), by="section")
    assert [capture.group for capture in captures] == list(costs)
    for capture, cost in zip(captures, costs.values(), strict=True):
        assert capture.counts["count"].tolist() == COUNTS
        assert capture.times["time"] == pytest.approx([n * cost / 1000 for n in COUNTS])
        assert not capture.dropped
        assert any("grouped: 1 no count" in finding.message for finding in capture.findings)


def results(intro, cell):
    rows = "".join(f"| {n} | {cell(n, 1)}ns | {cell(n, 5)}ns |\n" for n in (1, 1000, 1_000_000))
    return f"# Results\n\n{intro}\n\n| N | fast | slow |\n|-|-|-|\n{rows}"


@pytest.mark.parametrize("growth", [0, 1], ids=["flat", "rising"])
def test_times_that_a_document_gives_per_entity_are_multiplied(read, growth):
    def each(n, factor):
        return factor * (2 + growth * len(str(n)))

    capture = read(results("The tables show the time spent per entity.", each), time="fast")
    assert capture.times["fast"] == pytest.approx([n * each(n, 1) / 1e6 for n in (1, 1000, 10**6)])
    unexplained = read(results("Lower is better.", each), time="fast")
    assert unexplained.times["fast"].max() < 1e-4
    assert any("too short to be that of" in finding.message for finding in unexplained.findings)


def test_totals_stay_so_whatever_the_document_says(read):
    content = results("Divide for the time per entity.", lambda n, factor: 2 * factor * n)
    assert read(content, time="fast").times["fast"] == pytest.approx([2e-6, 2e-3, 2])


def test_rival_methods_are_no_parts_of_the_one_that_is_named(read):
    assert read(results("", lambda n, factor: 2 * factor * n), time="fast").parts is None


def test_the_arrays_of_a_plotting_script_are_tables(read):
    script = (
        "import numpy as np\n\nlights = np.array([250, 500, 1000, 2500])\n"
        "frame_ms = np.array([5.5, 6, 7, 10])\n\nboids = np.array([10, 20, 40])\n"
        "step_ms = np.array([1.5, 2.5, 4.5])\nplt.plot(lights, frame_ms, alpha=0.5)\n"
    )
    capture = read(script, name="plot.py", where={"table": "boids"})
    assert capture.counts["boids"].tolist() == [10, 20, 40]
    assert capture.times["step_ms"].tolist() == [1.5, 2.5, 4.5]


def test_an_outcome_is_left_out_of_even_three_results(read):
    text = "".join(
        f"## {n} Enemies\n- Frame Time: {2 + n / 100}ms\n- Active Grid Cells: {cells}\n\n"
        for n, cells in ((100, 77), (250, 161), (500, 238))
    )
    assert list(read(text, name="results.md").counts) == ["Enemies"]


def test_each_frame_rate_may_rank_the_engines_anew(read):
    content = (
        "|Tool|Score(60FPS)|Tool|Score(50FPS)|\n|-|-|-|-|\n"
        "|one|860|one|1070|\n|two|470|three|750|\n|three|250|two|570|\n"
    )
    capture = read(content, name="results.md", where={"case": "three"})
    assert capture.counts["count"].tolist() == [250, 750]
    assert capture.times["fps"] == pytest.approx([1000 / 60, 20])


@pytest.mark.parametrize("frames", ["frames", "フレーム数", "帧数"])
def test_the_frames_that_were_sampled_are_no_kind(read, frames):
    content = f"lights,fps,{frames}\n10,60.1,481\n20,60,481\n50,4.4,320\n"
    assert list(read(content).counts) == ["lights"]


def test_a_time_of_many_seconds_may_be_a_whole_run(read):
    capture = read("robots,time_s\n1,4.1\n4,17.5\n9,40.2\n16,71.0\n")
    assert "whole-run" in [finding.code for finding in capture.findings]


def test_ticks_a_second_in_brackets_are_a_rate(read):
    content = "N,naive (ticks/sec),tree (ticks/sec)\n100,500,1000\n500,20,200\n2000,1.25,40\n"
    capture = read(content, time="tree (ticks/sec)")
    assert capture.times[capture.time].tolist() == [1, 5, 25]
    assert not capture.findings


def test_a_file_of_one_result_is_read(read):
    capture = read("n=10000, steps=200: AoS 1.5s | SoA 0.005s -> x300\nSaved.\n", time="AoS")
    assert (capture.counts["n"].tolist(), capture.times["AoS"].tolist()) == ([10_000], [1500])


def test_lists_and_bottleneck_flags_in_records_are_said_to_be_unused(read):
    frames = [
        {"ms": 9 + i % 5, "mobs": i % 7, "tris": [i, 2], "GPU bound": i % 2} for i in range(50)
    ]
    capture = read(json.dumps(frames), name="run.json")
    assert list(capture.counts) == ["mobs"]
    assert {"tris", "GPU bound"} <= capture.ignored.keys()


def test_a_time_may_fall_with_one_of_several_counts(read):
    rows = [(100, 90), (200, 50), (300, 30), (400, 5)]
    content = "actors,lights,frame_ms\n" + "".join(f"{a},{b},{a / 500 + b / 5}\n" for a, b in rows)
    assert "unit" not in [finding.code for finding in read(content).findings]


def test_a_cut_gzip_is_named(read):
    whole = gzip.compress(("n,ms\n" + "".join(f"{i % 97},{i}.5\n" for i in range(9000))).encode())
    findings = read(whole[: len(whole) // 2], name="run.csv.gz").findings
    assert any(f.code == "unfinished" and "run.csv.gz" in f.message for f in findings)


def test_a_count_in_the_paths_is_offered_beside_the_files_own(read_all, write, tmp_path):
    for n in (50, 400, 800):
        write(f"{n}_actors/run.csv", "lights,ms\n" + "".join(f"{i},{i + n}\n" for i in range(9)))
    [offer] = [f.message for f in read_all(tmp_path)[0].findings if f.code == "from-path"]
    pattern = offer.split('"')[1]
    assert [c.counts["actors"][0] for c in read_all(tmp_path, from_path=pattern)] == [50, 400, 800]


@pytest.mark.parametrize("unit", ["ms", "fps"])
@pytest.mark.parametrize("name", ["minECS", "low poly"])
def test_a_method_that_sounds_like_a_statistic_is_one_of_the_rivals(read_all, write, name, unit):
    header = f"entities,grid {unit},{name} {unit},tree {unit},tree max {unit}\n"
    path = write("t.csv", header + "100,1.5,2.5,3.5,9\n200,2.5,4.5,6.5,9.5\n400,4.5,8.5,12.5,19\n")
    groups = [capture.group for capture in read_all(path, by="column")]
    assert groups == [f"{method} {unit}" for method in ("grid", name, "tree")]


def test_small_fractions_are_neither_things_nor_a_scale(read):
    header = "entities,ms,gpu_volumetrics,gpu_upscale\n"
    capture = read(header + "37,5.6,0.129,0.012\n37,5.7,0.128,0.013\n37,5.5,0.127,0.012\n")
    assert list(capture.counts) == ["entities"]
    assert not capture.scalers


def test_a_time_that_is_a_thousandth_of_its_frame_rates_is_said_to_be_in_seconds(read):
    rows = "".join(f"{n},{fps},{1 / fps}\n" for n, fps in ((100, 110), (1000, 50), (5000, 13)))
    findings = read("flock,FPS,FRAME TIME (ms)\n" + rows).findings
    assert any("Add --unit s" in finding.message for finding in findings)


def test_measures_of_the_network_are_no_kinds(read):
    header = "Tempo de Frame (ms),FPS,players,Snapshot Size (bits),NFE RTT,PacketLoss\n"
    rows = "".join(f"{5 + i // 10},200,{i // 10},{900 + i * 7 % 50},0,0\n" for i in range(90))
    capture = read(header + rows)
    assert (capture.time, list(capture.counts)) == ("Tempo de Frame (ms)", ["players"])


def test_a_key_keeps_its_ampersand(read):
    capture = read("".join(f"mobs={i},frame={9 + i}ms,CPU&GPU={i + 1}ms\n" for i in range(9)))
    assert "CPU&GPU" in capture.times


def test_long_labels_are_told_apart_by_their_ends(refusal):
    tests = [f"Tests.BenchmarkISearchableQuery.LinearSearch_{end}" for end in ("Hit", "Miss")]
    said = refusal("method,n,ms\n" + "".join(f"{t},{n},{n}.5\n" for t in tests for n in (1, 2)))
    assert all(f"Search_{end}" in said.partition("Fit each")[0] for end in ("Hit", "Miss"))


def test_the_outermost_of_nested_timers_is_the_frame(read):
    text = "".join(
        f"assembly: 2 msec\ncontacts: {i}\n" * (2 + i % 2) + f"advance: {20 + i} msec\n"
        for i in range(60)
    )
    capture = read(text, name="out.log")
    assert capture.times[capture.time].tolist() == list(range(20, 80))


def test_rows_that_open_with_an_unnamed_tag_keep_their_columns(read):
    rows = "".join(f"RESULT,seq,{n},{n / 50}\n" for n in COUNTS)
    capture = read("Backend,N,Time_ms\n" + rows)
    assert capture.counts["N"].tolist() == COUNTS
    assert capture.times["Time_ms"].tolist() == [2, 20, 200]


def test_a_fixed_step_is_not_the_time_of_a_sweep(read, refusal):
    rows = "".join(f"0.0005,{n},{n / 7:.4f}\n" for n in (10, 20, 40, 80))
    assert read("dt,models,wallTime\n" + rows, unit="s").time == "wallTime"
    assert "a setting and no measured time" in refusal("dt,models\n0.002,1\n0.002,5\n0.002,9\n")


def test_a_rate_and_a_text_of_settings_are_no_counts(read):
    rows = "".join(f"{n},{n / 50},{n % 7}.25,128x128_128x128\n" for n in (100, 500, 200, 900))
    assert list(read("num_envs,ms,psps,sensor_settings\n" + rows).counts) == ["num_envs"]


def test_a_ratio_is_neither_cut_at_its_point_nor_billed(read):
    text = "".join(
        f"points: {n}\nSpeed-up: 7.{n % 7}0x\nload: {n}.5x\ntime: {n}ms\n" for n in COUNTS
    )
    assert list(read(text).counts) == ["points"]
    assert read(text, count="load").counts["load"].tolist() == [100.5, 1000.5, 10_000.5]


def test_a_group_of_one_row_keeps_its_methods(read_all, write):
    content = "mode,n,grid_ms,tree_ms\na,100,1.5,2.5\na,200,2.5,4.5\nb,100,3.5,6.5\n"
    assert len(read_all(write("t.csv", content), by="mode,column")) == 4


@pytest.mark.parametrize(
    ("head", "where"),
    [("Block Size,fps\n", {}), ("boids,fps\n100,900\n1000,90\n\nblockSize,\n", {"section": "b*"})],
)
def test_a_sweep_of_block_sizes_is_said_to_be_one(read, head, where):
    capture = read(head + "32,42.2\n64,51.5\n128,50.1\n256,48.3\n", where=where, by="column")
    assert any("which is a setting" in finding.message for finding in capture.findings)


def test_a_swept_area_outranks_an_outcome_that_is_its_root(read):
    rows = "".join(f"{n * n},{n / 3:.2f},{n}\n" for n in (10, 20, 40, 80))
    assert list(read("cells,ms,path_nodes\n" + rows).counts) == ["cells"]


def test_what_follows_the_size_in_a_benchmarks_name_tells_methods_apart(read_all, write):
    ways = {"single": 0.05, "batch": 0.055}
    names = [
        (f"test{letter}{other}", way) for letter in "abcdef" for other in "vwxyz" for way in ways
    ]
    text = "".join(
        criterion(f"{name}/{n}/{way}", n * ways[way], slow=0) for name, way in names for n in COUNTS
    )
    captures = read_all(write("out.txt", text), by="section")
    assert [capture.counts["count"].tolist() for capture in captures] == [COUNTS] * len(names)


def test_the_length_of_each_run_is_no_kind(read):
    content = "Units,Ticks,ms/tick\n1000,100,13.4\n2000,50,21.0\n3000,50,29.6\n5000,20,45.7\n"
    assert list(read(content).counts) == ["Units"]


def test_whole_numbers_that_rise_beside_fractional_times_are_no_time(read_all, write):
    rows = (
        f"{0.9 + n * 0.09:.4f},{0.3 + n * 0.06:.4f},{n - 1},{n}\n" for n in (1, 2, 4, 9, 17, 33)
    )
    captures = read_all(write("times.csv", "".join(rows)), by="column", unit="s", count="4")
    assert [capture.time for capture in captures] == ["1", "2"]


def test_a_column_that_may_be_one_more_method_is_named(read_all, write):
    rows = "".join(f"{n},{n // 9},{n // 7},{n % 3}\n" for n in (100, 200, 400, 800))
    [first, _] = read_all(
        write("times.csv", "boids,naive,grid,tree\n" + rows), by="column", unit="ms"
    )
    assert any(finding.names == ("tree",) for finding in first.findings)


def test_a_setting_in_a_folders_name_is_no_count(read_all, write, tmp_path):
    for size, boids in [(128, 500), (128, 1000), (128, 2000), (32, 500), (512, 500)]:
        write(f"{size}_block_size/{boids}_boids/gl330_boids.csv", f"ms\n{boids / 100}\n")
    for options in ({}, {"from_path": "{boids}_boids"}):
        with pytest.raises(FramecostError, match="'variant' is 32block, 128block and 512block"):
            read_all(tmp_path, **options)
        kept = read_all(tmp_path, where={"variant": "128block"}, **options)
        assert [{k: n[0] for k, n in each.counts.items()} for each in kept] == [
            {"boids": n} for n in (500, 1000, 2000)
        ]


def test_2d_and_3d_are_no_counts(read_all, write):
    rows = (f"{n} Bodies {d}d,{n * d / 100}\n" for d in (2, 3) for n in (1000, 2000, 4000))
    captures = read_all(write("out.csv", "name,ms\n" + "".join(rows)), by="name")
    assert [each.counts["Bodies"].tolist() for each in captures] == [[1000, 2000, 4000]] * 2


def test_a_run_of_a_fixed_length_is_divided_by_its_steps(read):
    capture = read("agents,steps,seconds\n500,1200,60\n1000,750,60\n2000,400,60\n4000,240,60\n")
    assert list(capture.counts) == ["agents"]
    assert capture.times["seconds"] == pytest.approx([50, 80, 150, 250])


def test_stacked_tables_may_differ_only_in_the_unit_above_them(read_all, write):
    header = "Lights,Naive,Clustered\n"
    rates = ",fps,\n" + header + "100,100,250\n200,50,200\n400,25,125\n"
    times = ",ms,\n" + header + "100,10,4\n200,20,5\n400,40,8\n"
    captures = read_all(write("out.csv", f"{rates},,\n{times}"), by="table,column")
    assert [each.times[each.time].tolist() for each in captures] == [[10, 20, 40], [4, 5, 8]] * 2


def test_results_that_are_sorted_by_their_time_have_no_clock(read):
    rows = sorted((n / 100 + repeat / 7, n) for n in (100, 200, 400, 800) for repeat in range(20))
    capture = read("boids,time (ms)\n" + "".join(f"{n},{ms}\n" for ms, n in rows))
    assert capture.times["time (ms)"] == pytest.approx([ms for ms, _ in rows])


@pytest.mark.parametrize("content", ["-1", "0\n0\n0\n"])
def test_a_column_that_is_never_above_zero_is_not_offered_as_the_time(refusal, content):
    assert "Log the frame time" in refusal(content)
