"""Typed notes and pasted output are read whole, or the reader says what it left out."""

import pytest

COUNTS = (100, 200, 400, 800)


def rows(line, factor=1, counts=COUNTS):
    return "".join(line.format(n=n, ms=factor * n / 100) + "\n" for n in counts)


def firsts(captures):
    return {capture.group: capture.times[capture.time][0] for capture in captures}


@pytest.mark.parametrize(
    "written",
    [
        ("10 000", "12 500", "1 000 000"),
        ("10'000", "12'500", "1'000'000"),
        ("10_000", "12_500", "1_000_000"),
        ("1,0000", "1,2500", "100,0000"),
        ("1e4", "1.25x10^4", "1e6"),
        ("1万", "12.5 K", "1 M"),
        ("10 thousand", "12.5k", "1 mil"),
    ],
)
def test_a_count_is_read_whole(read, numbers, written):
    text = "".join(f"- {n} sparks: {ms} ms\n" for n, ms in zip(written, (4, 5, 400), strict=True))
    assert numbers(read(text, "notes.md")) == ([4, 5, 400], {"sparks": [1e4, 12_500, 1e6]})


@pytest.mark.parametrize("line", ["{} bodies {}\n", "bodies: {} time: {}\n"])
def test_a_time_is_read_whole_in_each_unit(read, line):
    times = ("250 ms", "1.5e+0 s", "45 s", "1.5 min")
    capture = read("".join(map(line.format, COUNTS, times)), "out.txt")
    assert capture.times[capture.time].tolist() == pytest.approx([250, 1500, 45_000, 90_000])


def test_a_count_after_a_time_per_frame_keeps_its_name(read):
    assert list(read(rows("* {ms}ms/frame {n} sparks"), "notes.md").counts) == ["sparks"]


def test_one_number_is_one_count(read, numbers):
    text = rows("Build tree:{n} objects {ms} ms")
    assert numbers(read(text, "out.txt")) == ([1, 2, 4, 8], {"objects": [*COUNTS]})


@pytest.mark.parametrize("title", ["## {}", "{}:", "**{}**", "==== {} ====", "{}\n", "{}\n---"])
@pytest.mark.parametrize("counts", [(1000, 2000, 4000), (1003, 2107, 4391)])
def test_rows_under_other_headings_are_not_pooled(read_all, write, refusal, title, counts):
    line = "- {n} boids: {ms} ms"
    text = f"{title.format('CPU')}\n{rows(line)}\n{title.format('GPU')}\n{rows(line, 0.1, counts)}"
    assert "--by section" in refusal(text, name="notes.md")
    found = firsts(read_all(write("notes.md", text), by="section"))
    assert found == pytest.approx({"CPU": 1, "GPU": counts[0] / 1000})


def test_titles_of_two_levels_both_name_a_falling_sweep(read_all, write):
    line, text = "n = {n}, time = {ms} ms", ""
    for banner, factor in (("serial", 4), ("parallel", 1)):
        text += f"\n**** {banner} ****\npairs\n{rows(line, 10 * factor, (400, 200))}"
        text += f"\ngrid\n{rows(line, factor, (400, 200))}"
    found = firsts(read_all(write("out.txt", text), by="section"))
    assert found == {
        "serial: pairs": 160,
        "serial: grid": 16,
        "parallel: pairs": 40,
        "parallel: grid": 4,
    }


@pytest.mark.parametrize(
    "body",
    [
        rows("{n},{ms}") + rows("{n},{ms}", 3),
        rows("{n},{ms}", 1, (100, 203, 417)) + rows("{n},{ms}", 3, (100, 204, 416)),
        "".join(rows("{n},{ms}", k, (n,)) for n in COUNTS for k in (1, 3)),
    ],
)
def test_unlike_sweeps_with_no_label_are_numbered(read, read_all, write, refusal, body):
    text = "boids,ms\n" + body
    assert "--by sweep" in refusal(text)
    assert firsts(read_all(write("a.csv", text), by="sweep")) == {"1": 1, "2": 3}
    assert read(text, where={"sweep": "2"}).times["ms"][0] == 3
    assert len(read(text, where={"sweep": "*"}).times["ms"]) == body.count("\n")


def test_two_unnamed_times_on_a_line_are_two_columns(read_all, write, refusal):
    text = rows("- {n} boids: {n} ms -> {ms} ms")
    assert "--by column" in refusal(text, name="notes.md")
    assert firsts(read_all(write("notes.md", text), by="column")) == {"time 1": 100, "time 2": 1}


def test_a_line_that_is_worded_otherwise_is_counted(read):
    capture = read(rows("{n} boids took {ms} ms") + "1600 boids need 16 ms\n", "out.txt")
    assert capture.dropped == {"worded otherwise": 1}


def test_a_failed_run_does_not_end_a_table(read_all, write):
    text = "| engine | boids | 平均FPS |\n|-|-|-|\n" + rows("| a | {n} | {ms} |", 1, (100, 200))
    text += "| b | - | did not load |\n" + rows("| c | {n} | {ms} |", 2)
    assert firsts(read_all(write("notes.md", text), by="engine")) == {"a": 1000, "c": 500}


@pytest.mark.parametrize(
    ("key", "body"),
    [
        (
            "section",
            "| boids | ms |\n|-|-|\n| CPU | |\n|100|1|\n|200|2|\n| GPU | |\n|500|3|\n|900|4|\n",
        ),
        ("on", "| on | boids | ms |\n|-|-|-|\n|CPU|100|1|\n| |200|2|\n|GPU|500|3|\n| |900|4|\n"),
    ],
)
def test_a_label_holds_for_the_rows_below_it(read_all, write, key, body):
    captures = read_all(write("notes.md", body), by=key)
    assert {c.group: c.times["ms"].tolist() for c in captures} == {"CPU": [1, 2], "GPU": [3, 4]}


def test_merged_html_cells_head_each_of_their_columns(read_all, write):
    text = '<table>\n<tr>\n<th rowspan="2">boids</th>\n<th colspan="2">Time, ms</th>\n</tr>\n'
    text += "<tr><th>CPU</th><th>GPU</th></tr>\n"
    text += rows("<tr><td>{n}</td><td>{n}.5</td><td>{ms}</td></tr>") + "</table>\n"
    found = firsts(read_all(write("notes.md", text), by="column"))
    assert found == {"Time, ms CPU": 100.5, "Time, ms GPU": 1}


def test_a_label_may_be_followed_by_its_samples(read, numbers):
    capture = read(rows("{n} Entities;" + "{ms};" * 25), unit="ms")
    counts = [n for n in COUNTS for _ in range(25)]
    assert numbers(capture) == ([n / 100 for n in counts], {"Entities": counts})


def test_outputs_that_are_named_as_counts_are_left_out(read):
    sweep = (1000, 2000, 5000, 10_000)
    body = "".join(f"{n},{n * (n - 1) // 2},{n * n // 7919},{n / 100}\n" for n in sweep)
    assert list(read("object_count,pair_count,hit_count,ms\n" + body).counts) == ["object_count"]


def test_a_guessed_unit_is_offered_as_a_choice(refusal):
    assert refusal("spheres,time\n" + rows("{n},{ms}", 1.234567)).endswith(
        "Add --unit UNIT. Choose the UNIT by the typical time: 3.70 s with --unit s, "
        "or 3.70 ms with --unit ms, or 3.70 µs with --unit us."
    )


def test_a_duration_in_parts_is_one_time(read):
    times = (".5 s", "1 s 20 ms", "2 minutes and 3 seconds", "1h 2m 3s")
    capture = read("".join(map("- {} bodies: {}\n".format, COUNTS, times)), "notes.md")
    assert capture.times["time"].tolist() == pytest.approx([500, 1020, 123_000, 3_723_000])


@pytest.mark.parametrize("time", ["<1 ms", "2m"])
def test_a_line_whose_time_cannot_be_read_is_counted(read, time):
    capture = read(rows("- {n} boids: {ms} ms") + f"- 50 boids: {time}\n", "notes.md")
    assert (len(capture.times["time"]), capture.dropped) == (4, {"worded otherwise": 1})


def test_methods_need_not_share_their_counts(read_all, write):
    text = rows("naive {n} boids {ms} ms") + rows("grid {n} boids {ms} ms", 1, (2000, 4000, 8000))
    assert firsts(read_all(write("out.txt", text), by="section")) == {"naive": 1, "grid": 20}


def test_rows_with_no_header_take_that_of_the_table_above(read_all, write):
    text = "CPU\n\n| boids | ms |\n|-|-|\n" + rows("| {n} | {ms} |")
    text += "\nGPU\n\n" + rows("| {n} | {ms} |", 3)
    assert firsts(read_all(write("notes.md", text), by="section")) == {"CPU": 1, "GPU": 3}


def test_cells_may_hold_minutes_and_ten_thousands(read, numbers):
    text = "| boids | time |\n|-|-|\n| 5000 | 8 s |\n| 8000 | 30 s |\n| 2万 | 2 min |\n"
    assert numbers(read(text, "notes.md")) == ([8e3, 30e3, 120e3], {"boids": [5e3, 8e3, 2e4]})
