"""One experiment in many layouts. It takes 2 ms and 1 µs a thing, and `naive` thrice that."""

import json

import pytest

COUNTS = [100, 500, 1000, 5000, 10_000]
METHODS = {"naive": 3, "grid": 1}


def ms(n, factor=1):
    return round(factor * (2 + n / 1000), 3)


def lines(row, head=""):
    return head + "".join(row(n) + "\n" for n in COUNTS)


def for_methods(block):
    return "".join(block(name, factor) for name, factor in METHODS.items())


def across(cell, separator=","):
    return separator.join(str(cell(n)) for n in COUNTS)


def dotted(n):
    return f"{n:,}".replace(",", ".")


def sweep(capture):
    (counts,) = capture.counts.values()
    pairs = sorted(set(zip(counts.tolist(), capture.times[capture.time].tolist(), strict=True)))
    return [n for n, _ in pairs], pytest.approx([time for _, time in pairs], rel=1e-6)


def expected(factor=1):
    return COUNTS, [ms(n, factor) for n in COUNTS]


MARKDOWN = "| # of boids | ms |\n|--:|--:|\n"
PLAIN = {
    "dashes": lines(lambda n: f"{n} - {ms(n)}", "Number of boids - frame time (ms)\n"),
    "colons": lines(lambda n: f"{n}:{ms(n)}", "boids:ms\n"),
    "arrows": lines(lambda n: f"* {n} -> {ms(n)}", "boids -> ms\n"),
    "points for thousands": lines(lambda n: f"{dotted(n)},{ms(n)}", "boids,ms\n"),
    "remarks": lines(lambda n: f"{n},~{ms(n)} ± 0.1", "boids,ms\n") + "20000,out of memory\n",
    "a box": lines(lambda n: f"│ {n} │ {ms(n)} │", "┌─┬─┐\n│ boids │ ms │\n├─┼─┤\n") + "└─┴─┘\n",
    "rules between rows": lines(
        lambda n: f"| {n} | {ms(n)} |\n+-+-+", "+-+-+\n| n | ms |\n+=+=+\n"
    ),
    "a table among prose": lines(
        lambda n: f"| **{n:,}** | {ms(n)} (smooth) |",
        "At 50 boids, 90 fps.\n\nAt 70 boids, 80 fps.\n\n" + MARKDOWN,
    ),
    "a table for each count": lines(lambda n: f"## {n} boids\n\n|run|ms|\n|-|-|\n|1|{ms(n)}|\n"),
    "a title for each count": lines(lambda n: f"{n} boids\nrun,ms\n1,{ms(n)}\n2,{ms(n)}\n"),
    "bullets": lines(
        lambda n: f"- **{n / 1000:g}k** boids: ~{ms(n)} ms",
        "It takes 9 ms with 300 boids on the laptop of a friend.\n",
    ),
    "bullets under headings": lines(lambda n: f"## {n} Enemies\n- **Frame Time**: {ms(n)}ms\n"),
    "a noun that is unknown": lines(lambda n: f"- {n} fish: {ms(n)} ms"),
    "bash time": lines(
        lambda n: f"$ time ./nbody {n} 50\n\nreal\t0m{ms(n) / 1000:.6f}s\nuser\t0m9.1s\nsys\t0m0.1s"
    ),
    "GNU time": lines(
        lambda n: f"bodies: {n}\n9.1user 0.0system 0:0{ms(n) / 1000:.6f}elapsed 99%CPU"
    ),
    "seconds in words": lines(lambda n: f"Time = {ms(n) / 1000} seconds for {n} particles."),
    "a mean beside a total": lines(
        lambda n: f"Particles: {n}\nAvg time: {ms(n) / 1000} sec, Total time: {ms(n) / 100} sec"
    ),
    "keys and values": lines(lambda n: f"Name,Value\nZombie_Count,{n}\nTime_us,{ms(n) * 1000}\n"),
    "counts in the header": across(lambda n: f"ms_{n}") + "\n" + (across(ms) + "\n") * 300,
    "counts in labels": lines(lambda n: f"Move {n} entities in 7 systems,{ms(n)}", "test,ms\n"),
    "names of Unreal's": lines(lambda n: f"{ms(n)},{n}", "frame_ms,ActorCount/Enemy\n"),
    "a size and its outcome": lines(lambda n: f"{n},{ms(n)},{n * 7 + 3}", "input_size,ms,swaps\n"),
    "notes beside a sheet": lines(lambda n: f"{n},{ms(n)},{'odd' * (n == 500)}", "boids,ms,\n"),
    "a verdict": lines(lambda n: f"{n},{ms(n)},{ms(n) < 5}", "boids,ms,meets_budget\n"),
    "a target": lines(lambda n: f"{n + 5},{n},{ms(n)}", "target_boids,boids,ms\n"),
    "a rate of work": lines(lambda n: f"{n},{ms(n)},{n // 4}", "boids,ms,GFLOPS\n"),
    "sides": lines(lambda n: f"{n // 4}x4,{ms(n)}", "grid,ms\n"),
    "Russian": lines(lambda n: f"{n},{ms(n) * 1000}", "Частицы,Время (мкс)\n"),
    "spaces for thousands": lines(
        lambda n: f"{n:_}   {ms(n)} ±  0.1".replace("_", " "), "n   ms\n"
    ),
    "JMH": lines(
        lambda n: f"a.b  {n}  {ms(n)} ± 0.1  ms/op", "Benchmark  (n)  Score  Error  Units\n"
    ),
    "spaced rows": f"boids {across(str, ' ')}\nms {across(ms, ' ')}\n",
    "arrays": f"n = {COUNTS}\ntime_ms = {expected()[1]}\n",
    "LaTeX": lines(lambda n: rf"{n} & {ms(n)} \\ \hline", "boids & ms \\\\\n"),
    "HTML": lines(
        lambda n: f"<tr>\n <td>{n}</td>\n <td>{ms(n)}</td>\n</tr>",
        "<table>\n<thead><tr><th>boids</th><th>ms</th></tr></thead>\n<tbody>\n",
    ),
    "a frame beside a run": lines(lambda n: f"{n} objects, 9 frames in 7 s, {ms(n)} ms per frame"),
    "keys with no sign": lines(lambda n: f"Particles {n} FPS {1000 / ms(n)}"),
    "a number sign": lines(lambda n: f"# of boids = {n}\nTime per frame (ms) = {ms(n)}\n"),
    "printed records": lines(lambda n: f"INFO { ({'n': n, 'time_ms': ms(n)}) }"),
    "indented records": lines(lambda n: json.dumps({"n": n, "ms": ms(n)}, indent=2)),
    "counts as keys": json.dumps({"runs": {f"{n}_cubes": {"avg_ms": ms(n)} for n in COUNTS}}),
    "samples in records": json.dumps([{"cubes": n, "frameTimes": [ms(n)] * 3} for n in COUNTS]),
    "hyperfine": lines(
        lambda n: f"./sim {n},{ms(n) / 1000},0.1,9,{n / 1e6}", "command,mean,stddev,user,system\n"
    ),
}


@pytest.mark.parametrize("layout", PLAIN)
def test_a_sweep_needs_no_option(read, layout):
    assert sweep(read(PLAIN[layout])) == expected()


def records(factor):
    return [{"n": n, "ms": ms(n, factor)} for n in COUNTS]


BY_METHOD = {
    "bullets": (
        "section",
        for_methods(lambda m, k: lines(lambda n: f"* {n} cubes: {ms(n, k)} ms", f"\n### {m}\n\n")),
    ),
    "captions": (
        "section",
        for_methods(lambda m, k: lines(lambda n: f"|{n}|{ms(n, k)}|", f"\n**{m}:**\n\n{MARKDOWN}")),
    ),
    "Criterion": (
        "section",
        for_methods(lambda m, k: lines(lambda n: f"{m}/{n}  time:  [1 ms {ms(n, k)} ms 99 ms]")),
    ),
    "Go": (
        "section",
        for_methods(
            lambda m, k: lines(lambda n: f"Benchmark{m}/{n}-8\t{n + 7}\t{ms(n, k) * 1e6:.0f} ns/op")
        ),
    ),
    "counts in the header": (
        "method",
        f"method,{across(lambda n: f'{n} boids')}\n"
        + for_methods(lambda m, k: f"{m},{across(lambda n: f'{ms(n, k)} ms')}\n"),
    ),
    "a table on its side": (
        "column",
        "|boids|100|500|1k|5,000|10k|\n|-|-|-|-|-|-|\n"
        + for_methods(lambda m, k: f"|{m}|{across(lambda n: f'{ms(n, k)} ms', '|')}|\n"),
    ),
    "a line above each time": (
        "section",
        lines(
            lambda n: f"{n} bodies\n" + for_methods(lambda m, k: f"{m}:\n time: {ms(n, k)} ms\n")
        ),
    ),
    "gnuplot": (
        "section",
        for_methods(lambda m, k: lines(lambda n: f"{n} {ms(n, k)}", f"\n# {m}\n# n time(ms)\n")),
    ),
    "versions": (
        "version",
        "version,n,ms\n" + for_methods(lambda m, k: lines(lambda n: f"{m},{n},{ms(n, k)}")),
    ),
    "lists by method": ("case", json.dumps({m: records(k) for m, k in METHODS.items()})),
    "columns by method": (
        "case",
        json.dumps({m: {"n": COUNTS, "ms": expected(k)[1]} for m, k in METHODS.items()}),
    ),
    "lists in lists": (
        "method",
        json.dumps([{"method": m, "runs": [{"rows": records(k)}]} for m, k in METHODS.items()]),
    ),
    "Godot's benchmarks": (
        "name",
        json.dumps(
            {
                "benchmarks": [
                    {"category": "3D", "name": name, "results": {"render_cpu": time}}
                    for m, k in METHODS.items()
                    for name, time in [("Load", 7), *((f"{m} {n}", ms(n, k)) for n in COUNTS)]
                ]
            }
        ),
    ),
}


@pytest.mark.parametrize("layout", BY_METHOD)
def test_methods_are_refused_and_then_read_apart(read_all, write, refusal, layout):
    key, content = BY_METHOD[layout]
    assert f"--by {key}" in refusal(content)
    found = {c.group: sweep(c) for c in read_all(write("a.txt", content), by=key)}
    assert found == {name: expected(factor) for name, factor in METHODS.items()}


@pytest.mark.parametrize(
    "content",
    [
        lines(lambda n: f"({n}, {1000 / ms(n)})"),
        lines(lambda n: f"Average {n} - {1000 / ms(n)}", "FPS of each test\n\n"),
        json.dumps([[n, 1000 / ms(n)] for n in COUNTS]),
    ],
    ids=["brackets", "labels", "pairs"],
)
def test_bare_pairs_get_the_right_suggestion(read, refusal, content):
    assert "--time 2 --unit fps" in refusal(content)
    assert sweep(read(content, time="2", unit="fps")) == expected()


def test_powers_and_ranges_are_worked_out(read):
    capture = read("2^8: 50 fps\n2^10: 20-30 fps\n2^12: 10 fps\n")
    assert sweep(capture) == ([256, 1024, 4096], [20, 40, 100])


def test_three_decimals_everywhere_are_no_thousands(read):
    content = lines(lambda n: f"{n / 100:.3f},{ms(n):.3f}", "boids,ms\n")
    assert read(content).counts["boids"].tolist() == [1, 5, 10, 50, 100]


def test_a_title_gives_the_unit_that_is_suggested(refusal):
    content = lines(
        lambda n: f"|{n}|{n % 7 + 60}.5|{n % 3 + 70}.5|", "# Boids vs FPS\n\n|n|a|b|\n|-|-|-|\n"
    )
    assert "--unit fps" in refusal(content)


def test_a_bare_time_with_many_decimals_is_not_taken_for_ms(refusal):
    assert "4.29 s with --unit s," in refusal(
        lines(lambda n: f"{n},{ms(n) / 0.7:.6f}", "bodies,time\n")
    )


def test_a_table_in_a_log_is_an_aside(read):
    head = "|cores|ms|\n|-|-|\n|8|1|\n|16|2|\n"
    assert sweep(read(lines(lambda n: f"boids={n} frame={ms(n)}ms", head))) == expected()


@pytest.mark.parametrize(
    "content",
    [
        "num_threads,n,ms\n" + "".join(f"{k},{n},{ms(n, k)}\n" for k in (1, 3) for n in COUNTS),
        f"num_threads\\bodies,{across(str)}\n"
        + "".join(f"{k},{across(lambda n, k=k: f'{ms(n, k)} ms')}\n" for k in (1, 3)),
        lines(
            lambda n: f"Bodies: {n}" + "".join(f"\nnum_threads={k} t={ms(n, k)}ms" for k in (1, 3))
        ),
    ],
    ids=["a column", "a corner", "a log"],
)
def test_threads_are_a_setting(read, refusal, content):
    assert "--by num_threads" in refusal(content)
    assert sweep(read(content, where={"num_threads": "3"})) == expected(3)


def test_a_table_beside_a_gap_is_its_own_whatever_its_key(read_all, write):
    content = lines(lambda n: f"{n},{ms(n)},,{n / 400},9.5", "boids,ms,,width,ms\n")
    (capture,) = read_all(write("a.csv", content), where={"table": "boids"})
    assert sweep(capture) == expected()


def test_a_side_is_left_out_beside_its_cube(read):
    rows = "".join(f"{side},{side**3},{ms(side**3)}\n" for side in (11, 13, 17, 23))
    assert list(read("grid,voxels,ms\n" + rows).counts) == ["voxels"]


def test_a_size_is_no_label_though_the_populations_overlap(read):
    rows = [(w, w * w // (1 + step)) for w in (64, 128, 192, 256) for step in range(6)] * 3
    capture = read("grid_width,agents,ms\n" + "".join(f"{w},{n},{ms(n)}\n" for w, n in rows))
    assert (capture.frames, list(capture.counts)) == (72, ["agents"])


def test_an_unnamed_column_that_never_rests_is_no_count(read):
    rows = "".join(f"{i // 20 * 7},{ms(i // 20 * 7)},{300 + i * 37 % 101}\n" for i in range(400))
    assert list(read(rows, time="2", unit="ms").counts) == ["1"]


def test_a_few_ragged_rows_are_dropped_and_named(read):
    rows = ["9,x,,,note" if i % 10 == 3 else f"{i},{ms(i)}" for i in range(100)]
    rows[13] = "9,x,7"
    capture = read("\n".join(["boids,ms", *rows, ""]))
    assert capture.dropped == {"more cells than columns": 10}
    assert "line 5," in capture.findings[0].message


@pytest.mark.parametrize("options", [{}, {"from_path": "boids_{boids}"}])
def test_a_word_that_differs_between_file_names_is_a_variant(read_all, write, options):
    for name, factor in METHODS.items():
        for n in COUNTS:
            folder = write(f"runs/boids_{n}_{name}.csv", "ms\n" + f"{ms(n, factor)}\n" * 3).parent
    with pytest.raises(Exception, match="--by variant"):
        read_all(folder, **options)
    captures = read_all(folder, where={"variant": "naive"}, **options)
    assert [sweep(capture) for capture in captures] == [([n], [ms(n, 3)]) for n in COUNTS]


@pytest.mark.parametrize("stamp", ["10:15:0{}.5", "2026-01-0{}"])
def test_a_clock_is_no_list(read, stamp):
    content = lines(lambda n: f"{stamp.format(COUNTS.index(n) + 1)},{n},{ms(n)}", "date,boids,ms\n")
    assert sweep(read(content)) == expected()


@pytest.mark.parametrize(
    ("setting", "values"),
    [("theta", (0.5, 0.25)), ("iterations", (10, 30)), ("block", (64, 128)), ("dt", (0.02, 0.01))],
)
def test_a_column_that_scales_the_time_is_a_setting(read, refusal, setting, values):
    pairs = zip(values, (1, 3), strict=True)
    rows = (f"{n},{value},{ms(n, factor)}\n" for value, factor in pairs for n in COUNTS)
    content = f"bodies,{setting},time_ms\n" + "".join(rows)
    assert f"--by {setting}" in refusal(content)
    assert sweep(read(content, where={setting: str(values[1])})) == expected(3)


def test_a_column_that_adds_to_the_time_stays_a_count(read):
    rows = (f"{n},{grass},{ms(n) + grass / 10}\n" for grass in (50, 100) for n in COUNTS)
    assert list(read("bodies,grass,ms\n" + "".join(rows)).counts) == ["bodies", "grass"]


def test_like_sweeps_with_no_label_are_pooled(read):
    rows = (f"{n},{ms(n, k)}\n" for k in (1, 1.1) for n in COUNTS)
    assert not read("n,ms\n" + "".join(rows)).findings


def test_each_metric_of_a_long_table_has_its_own_unit(read_all, write):
    content = lines(lambda n: f"{n},frame_ms,{ms(n)}\n{n},fps,{1000 / ms(n)}", "n,metric,value\n")
    captures = read_all(write("a.csv", content), by="metric", time="value")
    assert list(map(sweep, captures)) == [expected()] * 2


def test_a_method_without_the_named_time_is_passed_over(read_all, write):
    content = "method,n,gpu_ms\n" + lines(lambda n: f"cpu,{n},\ngpu,{n},{ms(n)}")
    (capture,) = read_all(write("a.csv", content), by="method", time="gpu_ms")
    assert (sweep(capture), capture.findings[0].code) == (expected(), "ignored")


def test_times_with_a_padded_decimal_are_no_thousands(read):
    content = "n;naive;grid\n100;1.250;0.5\n200;2.500;0.7\n400;5.000;0.9\n"
    assert read(content, time="naive", unit="ms").times["naive"].tolist() == [1.25, 2.5, 5]


def test_a_short_list_of_events_does_not_displace_the_columns(read):
    content = json.dumps({"n": COUNTS, "ms": expected()[1], "events": [{"time": 3.5}]})
    assert sweep(read(content)) == expected()


def test_a_table_with_no_time_does_not_stop_the_others(read_all, write):
    content = lines(lambda n: f"{n},{ms(n)}", "boids,ms\n")
    content += lines(lambda n: f"{n},{n / 300}", "\nboids,% saved\n")
    (capture,) = read_all(write("a.csv", content), by="table,column")
    assert sweep(capture) == expected()


def test_seconds_are_suggested_for_an_unnamed_time_with_many_decimals(refusal):
    assert ": 4.29 s with --unit s," in refusal(lines(lambda n: f"{n + 3} {ms(n) / 0.7:.6f}"))
