"""Scales, units and times that a table states in other ways than a time column's name."""

import time

import numpy as np
import pytest

from framecost.errors import FramecostError

RESULTS = """boids,unit,median,ci_lower,ci_upper,rounds
100,us,500,490,510,931
100,kB,12.5,12.5,12.5,877
200,ms,1.0,0.9,1.1,463
200,kB,25.5,25.5,25.5,412
400,s,0.002,0.0019,0.0021,229
400,kB,50.5,50.5,50.5,208
"""


def rows(header, *columns):
    return header + "\n" + "".join(",".join(map(str, r)) + "\n" for r in zip(*columns, strict=True))


def messages(capture):
    return " ".join(finding.message for finding in capture.findings)


@pytest.mark.parametrize("options", [{}, {"unit": "fps"}, {"by": "column"}, {"time": "median"}])
def test_each_row_has_its_own_unit_and_repeats_are_no_count(read, numbers, options):
    capture = read(RESULTS, **options)
    assert numbers(capture) == ([0.5, 1, 2], {"boids": [100, 200, 400]})
    assert "kB hold no times" in messages(capture)


def test_a_table_of_sizes_is_refused_with_no_hint(refusal):
    message = refusal("boids,unit,median\n100,kB,1.5\n200,kB,2.5\n400,kB,4.5\n")
    assert "holds no times" in message
    assert "--" not in message


def test_a_column_of_game_units_drops_no_rows(read_all, write):
    text = rows("unit,n,time", ["archer"] * 2 + ["knight"] * 2, [10, 20] * 2, [2, 3, 4, 6])
    assert len(read_all(write("a.csv", text), by="unit")) == 2


@pytest.mark.parametrize(
    ("name", "kind", "counts"),
    [
        ("boids (x1000)", "boids", [1000, 2000, 4000]),
        ("boids [millions]", "boids", [1e6, 2e6, 4e6]),
        ("boids (k)", "boids", [1000, 2000, 4000]),
        ("clusters (k)", "clusters (k)", [1, 2, 4]),
        ("log2(n)", "n", [2, 4, 16]),
    ],
)
def test_a_scale_in_the_name_of_a_count_is_applied(read, numbers, name, kind, counts):
    text = rows(f"{name},ms", [1, 2, 4], [3, 5, 9])
    assert numbers(read(text))[1] == {kind: counts}
    assert numbers(read(text, count=name))[1] == {name: counts}


@pytest.mark.parametrize(("name", "ms"), [("time (min)", 6e4), ("duration_hours", 3.6e6)])
def test_minutes_and_hours_are_converted(read, numbers, name, ms):
    capture = read(rows(f"bodies,{name}", [100, 200, 400], [1, 2, 4]))
    assert numbers(capture)[0] == [ms, 2 * ms, 4 * ms]


def test_min_beside_max_is_a_minimum(read, numbers):
    text = rows("n,time (min),time (max),ms", [100, 200], [1, 2], [3, 5], [2, 3])
    assert "minutes" not in messages(read(text))


def test_ticks_have_no_known_length(read, refusal, numbers):
    text = rows("bodies,time (ticks)", [100, 200, 400], [130, 270, 510])
    assert "is in ticks" in refusal(text)
    assert numbers(read(text, unit="us"))[0] == [0.13, 0.27, 0.51]


@pytest.mark.parametrize(("clock", "scale"), [("time", 1e-3), ("timestamp_us", 1e3)])
def test_the_steps_of_a_clock_are_the_frame_times(read, clock, scale):
    actors = np.repeat([10, 80, 30, 60], 20)
    ms = 5 + actors / 10
    capture = read(rows(f"{clock},actors", np.cumsum(ms) * scale, actors))
    assert capture.times["frame_ms"] == pytest.approx(ms[1:])


def test_the_clock_of_a_sampler_is_no_frame_time(refusal):
    clock = np.cumsum(np.tile([0.1, 0.11], 40))
    assert "running clock" in refusal(rows("time,actors", clock, np.repeat([1, 8, 3, 6], 20)))


@pytest.mark.parametrize(
    "text",
    [
        "|  | Alpha | Beta |\n|-|-|-|\n| At 60 FPS | 400 | 900 |\n| At 30 FPS | 850 | 2100 |\n",
        "engine,60 fps,30 fps\nAlpha,400,850\nBeta,900,2100\n",
    ],
)
def test_cells_under_frame_rates_are_counts(read, numbers, text):
    assert numbers(read(text, where={"case": "Beta"})) == (
        [1000 / 60, 1000 / 30],
        {"count": [900, 2100]},
    )


@pytest.mark.parametrize("line", ["{};{}", '{},"[{}]"'])
def test_rows_of_samples_are_read_under_a_header(read, line):
    lines = [line.format(name, ",".join([ms] * 900)) for name, ms in (("draw", "2"), ("step", "7"))]
    capture = read("\n".join(["function;time_ms", *lines, ""]), where={"function": "step"})
    assert capture.times["time_ms"].tolist() == [7] * 900


@pytest.mark.parametrize("width", [450, 3000])
def test_wide_rows_with_no_header_are_refused_quickly(read, width):
    samples = np.random.default_rng(0).integers(1, 30, (5, width))
    start = time.process_time()
    with pytest.raises(FramecostError):
        read("".join(f"f{i};{','.join(map(str, own))}\n" for i, own in enumerate(samples)))
    assert time.process_time() - start < 10


def test_iterations_are_the_count_among_fractional_shares(read):
    rng = np.random.default_rng(0)
    steps = np.repeat(np.arange(50, 550, 50), 40)
    ms = 8 + steps / 50 + rng.normal(0, 0.3, 400)
    ms[200] = 9000
    shares = rng.uniform(1, 30, (4, 400))
    capture = read(rows("Iterations,ms,buffers,physics,drawing,input", steps, ms, *shares))
    assert list(capture.counts) == ["Iterations"]


def test_the_size_of_a_population_is_a_count(read):
    size, species = np.repeat([100, 200, 400], 3), np.tile([2, 4, 8], 3)
    capture = read(rows("pop_size,num_species,ms", size, species, size * species / 100))
    assert list(capture.counts) == ["pop_size", "num_species"]


def test_other_frame_times_of_a_short_table_are_named(read):
    capture = read(rows("sprites,FPS,Shaded FPS", [100, 200, 400], [300, 160, 85], [200, 99, 51]))
    assert "not Shaded FPS" in messages(capture)


@pytest.mark.parametrize(
    ("text", "ms"),
    [
        ("n,ops_per_sec,margin\n100,500,0.4\n200,250,0.7\n400,125,0.2\n", [2, 4, 8]),
        ("n,score,unit\n100,0.5,ops/ms\n200,0.25,ops/ms\n400,0.125,ops/ms\n", [2, 4, 8]),
        ("n,metric,value\n100,time_ms,2\n100,heap_mb,9\n200,time_ms,4\n200,heap_mb,11\n", [2, 4]),
        ("n,value,unit\n100,2,ms\n100,91,count\n200,4,ms\n200,183,count\n", [2, 4]),
        ("bodies,time\n100,0:01.5\n200,0:09\n400,1:02\n", [1500, 9000, 62000]),
    ],
)
def test_results_are_read_in_the_unit_that_they_state(read, numbers, text, ms):
    assert numbers(read(text))[0] == ms


def test_a_throughput_is_not_offered_as_a_time(refusal):
    assert "--time boids/s" not in refusal("boids,boids/s\n100,5100\n200,5300\n400,5200\n")


def test_no_time_is_guessed_among_hundreds_of_like_columns(refusal):
    cells = np.random.default_rng(0).integers(1, 30, (300, 5))
    assert "Log the frame time" in refusal(rows(",".join(f"c{i}" for i in range(300)), *cells))
