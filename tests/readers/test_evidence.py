import numpy as np
import pandas as pd
import pytest

import framecost

FRAMES = 1200


def held(seed, low=10, high=200):
    return np.random.default_rng(seed).integers(low, high, FRAMES // 30).repeat(30)


def jitter(seed, sd=0.02):
    return np.random.default_rng(seed).normal(1, sd, FRAMES)


ACTORS, OTHER = held(1), held(2)
MS = (2 + 0.03 * ACTORS) * jitter(3)


def play(ms=MS, **columns):
    frame = pd.DataFrame({"frame": range(FRAMES), "actors": ACTORS, **columns, "ms": ms})
    return frame.to_csv(index=False)


def named_in(result, code):
    return [name for finding in result.findings if finding.code == code for name in finding.names]


@pytest.mark.parametrize(
    "name",
    [
        *("BP_WaveSpawner", "trees_LOD0", "BP_Grunt_Variant2", "power_up", "health_pickup"),
        *("spikes", "xp_orb", "SM_Fan_01", "BP_TimeBomb", "SM_Wall_S", "start_gate", "gold"),
        *("BP_GarbageCan", "fan", "shock_wave", "cpu_player", "line"),
    ],
)
def test_a_column_that_explains_the_time_is_a_count_whatever_its_name(read, name):
    assert list(read(play(MS + 0.02 * OTHER, **{name: OTHER})).counts) == ["actors", name]


def test_a_doubtful_name_that_is_fitted_or_left_out_is_reported(read):
    capture = read(play(MS + 0.02 * OTHER, gold=OTHER, health=held(7), score=np.cumsum(ACTORS)))
    assert named_in(capture, "guessed-count") == ["gold"]
    assert named_in(capture, "left-out") == ["health", "score"]


def test_columns_that_the_named_kinds_leave_out_are_reported(read):
    capture = read(play(props=OTHER, lamps=7), kinds={"cast": "actors"})
    assert named_in(capture, "left-out") == ["props"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("budget_used", MS / 0.1667),
        ("cycles", MS * 3.4e6 * jitter(5, 0.003)),
        ("speed", 1e5 / MS),
        ("throughput", 1e3 * ACTORS / MS),
        ("pressure", 300 + 100 * MS * jitter(5, 0.01)),
    ],
)
def test_what_follows_the_times_jitter_is_no_count(read, name, values):
    capture = read(play(**{name: values.round()}))
    assert (list(capture.counts), named_in(capture, "left-out")) == (["actors"], [name])


@pytest.mark.parametrize("name", ["sparks", "debris"])
@pytest.mark.parametrize("mean", [OTHER, 3 * ACTORS])
def test_a_count_that_jitters_is_still_a_cause(read, name, mean):
    count = np.random.default_rng(9).poisson(mean)
    assert name in read(play(MS + 0.01 * count, **{name: count})).counts


@pytest.mark.parametrize(("unit", "size"), [("ns", 1e6), ("us", 1e3)])
def test_a_timer_in_whole_units_is_a_part_timer(read, unit, size):
    physics = (0.2 + 0.02 * ACTORS) * jitter(4, 0.08)
    capture = read(play(2 * jitter(3) + physics, Physics=(physics * size).round()))
    assert list(capture.counts) == ["actors"]
    assert capture.parts.ms["Physics"] == pytest.approx(physics[capture.parts.rows], abs=1e-3)


def test_what_only_rises_is_a_count_only_if_the_time_rises_with_it(read):
    ramp = np.arange(FRAMES) // 3
    assert list(read(play(snapshot=ramp)).counts) == ["actors"]
    capture = read(play(MS + 0.01 * ramp, snapshot=ramp))
    assert "snapshot" in capture.counts
    assert named_in(capture, "guessed-count") == ["snapshot"]


def test_what_a_sweep_measured_is_no_second_count(read):
    rows = [(n, round(n**1.5) + 3, 1 + n / 97) for n in (100, 200, 500, 1000, 2000)]
    capture = read(pd.DataFrame(rows, columns=["boids", "checks", "ms"]).to_csv(index=False))
    assert (list(capture.counts), named_in(capture, "left-out")) == (["boids"], ["checks"])


@pytest.mark.parametrize("name", ["render_cpu", "gpu", "queue_size"])
def test_a_measurement_is_no_label(read, name):
    assert read(play(**{name: held(5) * jitter(6)})).frames == FRAMES


def test_captures_agree_on_a_doubtful_column(write):
    """The second capture has too few to show their cost, but they are not taken as 0 there."""
    few = held(8, 100, 103)
    paths = [
        write("a.csv", play(MS + 0.02 * OTHER, gold=OTHER)),
        write("b.csv", play(MS + 0.02 * few, gold=few)),
    ]
    model = framecost.fit(paths)
    assert model.channels["ms"].costs["gold"].ms == pytest.approx(0.02, rel=0.05)
    assert not named_in(model, "missing-count")


def test_a_count_that_is_nearly_a_sum_of_others_is_a_total(write):
    everything = ACTORS + OTHER + held(9, 5, 9)
    model = framecost.fit(write("a.csv", play(MS + 0.02 * OTHER, props=OTHER, entities=everything)))
    assert named_in(model, "total") == ["entities"]


@pytest.mark.parametrize(
    ("content", "time"),
    [
        ("n,frames,durationMs,avgMs\n8,1000,380,0.38\n16,1000,660,0.66\n", "avgMs"),
        ("n,steps,total_s,physics_ms\n8,200,0.5,2.5\n16,200,0.9,4.5\n", "physics_ms"),
        ("n,Stream FPS,Main Thread\n8,0,3.5\n16,0,4.5\n", "Main Thread"),
        ("n,dt,fps\n8,0.02,200\n16,0.02,100\n", "fps"),
        ("tps,mspt,mobs\n20,29.5,100\n20,31.5,200\n", "mspt"),
        ("tps,mobs\n19.5,100\n12.5,200\n", "tps"),
        ("n,ai_ms,tick_ms\n8,0.5,2.5\n16,0.9,4.5\n", "tick_ms"),
    ],
)
def test_the_frame_time_is_the_column_that_measures_a_frame(read, content, time):
    assert read(content).time == time


def test_a_time_that_may_be_a_whole_runs_is_reported(read):
    capture = read("n,frames,duration_ms\n8,1000,3800\n16,1000,6600\n")
    assert named_in(capture, "whole-run") == ["duration_ms", "frames"]


def test_a_thread_that_stands_for_the_frame_beside_a_longer_timer_is_reported(read):
    capture = read("n,physics_ms,render_ms\n" + "8,3.5,1.2\n16,6.5,1.3\n" * 20)
    assert named_in(capture, "no-frame-time") == ["render_ms"]


def test_a_running_total_of_a_count_is_not_billed(read):
    actors = np.arange(FRAMES) * 4 + 1
    ms = (1 + actors / 1000 + (actors / 2000) ** 2) * jitter(3)
    table = pd.DataFrame({"frame": range(FRAMES), "actors": actors, "ms": ms})
    capture = read(table.assign(collisions=(actors * jitter(4) // 3).cumsum()).to_csv(index=False))
    assert (list(capture.counts), named_in(capture, "left-out")) == (["actors"], ["collisions"])


def test_a_planned_runs_count_with_few_levels_is_no_setting(read):
    rng = np.random.default_rng(0)
    actors, flak = (rng.choice(n, FRAMES // 10).repeat(10) for n in ([50, 100, 200], [10, 400]))
    ms = (0.1 + 0.03 * actors) * (1 + flak / 400) * jitter(3)
    table = pd.DataFrame({"frame": range(FRAMES), "actors": actors, "flak": flak, "ms": ms})
    assert list(read(table.to_csv(index=False)).counts) == ["actors", "flak"]


@pytest.mark.parametrize("name", ["フレーム数", "num_presents", "images"])
def test_the_frames_of_a_fixed_span_are_no_count(read, name):
    level = np.arange(1, 6)
    ms = 2 + 1.5 * level
    table = pd.DataFrame({"units": level, "fps": 1000 / ms, name: (8000 / ms).round()})
    assert list(read(table.to_csv(index=False)).counts) == ["units"]


@pytest.mark.parametrize("whole_run", [True, False])
def test_runs_of_unlike_lengths_are_divided_only_if_the_time_shows_them(read, whole_run):
    bodies, frames = np.array([100, 500, 1000, 2000, 5000, 10_000]), np.repeat([900, 400, 100], 2)
    ms = 30 + 0.2 * bodies
    table = pd.DataFrame({"bodies": bodies, "frames": frames, "time_ms": ms * frames**whole_run})
    assert read(table.to_csv(index=False)).times["time_ms"] == pytest.approx(ms)


def test_a_noisy_time_of_one_frame_is_not_divided_by_ever_shorter_runs(read):
    capture = read("bodies,frames,time_ms\n100,1000,5\n200,500,4.4\n400,200,6\n800,100,8\n")
    assert capture.times["time_ms"].tolist() == [5, 4.4, 6, 8]


SWEPT = np.array([500, 1000, 2000, 5000, 10_000, 20_000])
WORK_MS = 0.1 + SWEPT / 1000


def results(**columns):
    return pd.DataFrame({"n": SWEPT, **columns}).to_csv(index=False)


@pytest.mark.parametrize(
    ("name", "frame_ms", "chosen", "said"),
    [
        ("avg_ms", 3 + 2 * WORK_MS, "fps", True),
        ("frame_ms", 3 + 2 * WORK_MS, "frame_ms", True),
        ("avg_ms", WORK_MS, "avg_ms", False),
        ("avg_ms", np.maximum(WORK_MS, 8.3), "avg_ms", False),
        ("avg_ms", 33.3 + WORK_MS / 100, "avg_ms", False),
    ],
    ids=["a part", "named as the frame", "alike", "partly capped", "capped"],
)
def test_a_frame_rate_shows_whether_a_time_is_the_whole_frame(read, name, frame_ms, chosen, said):
    capture = read(results(fps=1000 / frame_ms, **{name: WORK_MS}))
    assert (capture.time, bool(named_in(capture, "no-frame-time"))) == (chosen, said)


@pytest.mark.parametrize("name", ["cpuTrimMean10Ms", "cpu_trimmed_mean_ms", "cpu_geomean_ms"])
def test_another_average_of_a_timer_is_no_system(read, name):
    capture = read(results(frame_ms=2 * WORK_MS, cpu_avg_ms=WORK_MS, **{name: 0.97 * WORK_MS}))
    assert (list(capture.times), capture.parts) == (["frame_ms", "cpu_avg_ms"], None)


def test_a_load_that_a_table_of_results_leaves_out_is_named(read):
    capture = read(results(tris=SWEPT * 13 + 7, ms=WORK_MS))
    assert named_in(capture, "left-out") == ["tris"]


@pytest.mark.parametrize("power", ["2^{}", "1 << {}"])
@pytest.mark.parametrize("gain", ["FPS Increase", "fps diff", "Time saved (ms)"])
def test_methods_in_rows_under_powers_of_two_are_fitted_without_their_difference(
    tmp_path, power, gain
):
    powers = np.arange(10, 21, 2)
    plain, culled = (1000 / (0.5 + cost * 2.0**powers) for cost in (5e-5, 3e-5))
    rows = {"Plain": plain, "Culled": culled, gain: culled - plain}
    table = pd.DataFrame(rows, [power.format(each) for each in powers]).T.round(2)
    table.to_csv(path := tmp_path / "grass.csv")
    models = framecost.fit(path, by="column", unit="fps")
    costs = {name: model.frame.costs["count"].ms for name, model in models.items()}
    assert costs == pytest.approx({"Plain": 5e-5, "Culled": 3e-5}, rel=0.01)


def test_each_methods_time_for_a_frame_is_fitted_and_not_its_whole_run(tmp_path):
    times = {"naive_ms": 240 * WORK_MS, "grid_ms": 120 * WORK_MS}
    times |= {"naive_ms_per_frame": 2 * WORK_MS, "grid_ms_per_frame": WORK_MS}
    (path := tmp_path / "runs.csv").write_text(results(frames=120, **times))
    assert list(framecost.fit(path, by="column")) == ["naive_ms_per_frame", "grid_ms_per_frame"]


def test_a_percentile_of_the_frame_is_offered_and_never_a_copy_of_the_count(refusal):
    content = results(completed=SWEPT, latency_p95_s=WORK_MS / 7, frame_time_p95_ms=WORK_MS)
    assert refusal(content).endswith("--time frame_time_p95_ms.")


def test_unquoted_decimal_commas_get_one_suggestion_with_all_that_is_needed(tmp_path):
    rows = "100,400,5,300,25\n200,210,5,150,75\n400,105,25,77,5\n"
    (path := tmp_path / "runs.csv").write_text("NPC Count,Group A,Group B\n" + rows)
    with pytest.raises(framecost.FramecostError, match="--decimal comma --by column --unit fps"):
        framecost.fit(path)
    assert len(framecost.fit(path, decimal="comma", by="column", unit="fps")) == 2


@pytest.mark.parametrize("written", [lambda side: f"{side}^3", lambda side: side**3])
def test_a_grid_of_sizes_and_settings_takes_the_count_that_the_results_follow(tmp_path, written):
    sides, costs = np.array([32, 48, 56, 96, 112, 144]), {"32": 5e-6, "64": 3e-6, "128": 4e-6}
    rates = {name: (1000 / (0.1 + cost * sides**3)).round(3) for name, cost in costs.items()}
    table = pd.DataFrame({"Domainsize": map(written, sides), **rates})
    table.to_csv(path := tmp_path / "lattice.tsv", sep="\t", index=False)
    models = framecost.fit(path, by="column", unit="fps")
    found = {name: model.frame.costs["Domainsize"].ms for name, model in models.items()}
    assert found == pytest.approx(costs, rel=0.01)


@pytest.mark.parametrize(("cost", "counts"), [(0.04, ["1"]), (0, [])])
def test_nameless_row_numbers_are_a_count_only_if_the_time_climbs_with_them(read, cost, counts):
    ms = (5 + cost * np.arange(FRAMES)) * jitter(0)
    content = "".join(f"{n} {each:.3f}\n" for n, each in enumerate(ms))
    capture = read(content, "curve.txt", time="2", unit="ms")
    assert list(capture.counts) == named_in(capture, "guessed-count") == counts


def test_a_header_that_starts_with_a_hash_is_found_below_titles_and_above_ragged_rows(read):
    rows = ["ms per frame\t\tAll lights\t\tAt most 100", "# Lights\tForward\tTiled\tDeferred\tToon"]
    rows += [f"{n}\t{3 + n / 100}\t{3 + n / 200}\t{3 + n / 400}" for n in SWEPT]
    capture = read("\n".join(rows) + "\t55\n", "lights.tsv", time="Forward")
    assert capture.counts["Lights"].tolist() == SWEPT.tolist()
    assert capture.times["Forward (ms)"] == pytest.approx(3 + SWEPT / 100)


@pytest.mark.parametrize("name", ["power2", "blades (2^n)", "Power of 2"])
def test_an_exponent_of_two_gives_the_count(read, name):
    capture = read(f"{name},ms\n13,1.7\n16,3.8\n19,22.7\n22,166\n")
    assert capture.counts["count"].tolist() == [2**13, 2**16, 2**19, 2**22]
