import numpy as np
import pandas as pd
import pytest

ROWS = 60
RANDOM = np.random.default_rng(0)
ACTORS = RANDOM.integers(10, 500, ROWS)
MS = 5 + ACTORS * 0.0123


def table(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


@pytest.mark.parametrize(
    "name",
    [
        *("frame", "Frame #", "FrameNumber", "frame_count", "tick", "timestamp", "run", "run_id"),
        *("visit", "seed", "Index", "Unnamed: 0", "free_mb", "Memory", "gc_allocs", "cpu_pct"),
        *("GPU Util %", "gpu_temp", "camera_x", "time", "elapsed_s", "second", "hits", "t", "ID"),
        *("Time (s)", "time_ms", "target_fps", "total_frames", "sample", "uptime", "iterations"),
    ],
)
def test_what_is_no_entity_is_no_count(read, name):
    capture = read(table(**{name: np.arange(ROWS) * 3, "actors": ACTORS, "frame_ms": MS}))
    assert (list(capture.counts), list(capture.times)) == (["actors"], ["frame_ms"])
    assert capture.ignored[name]


@pytest.mark.parametrize(
    "name",
    [
        *("mobs_spawned", "N", "NPCs", "Anzahl Instanzen", "enemy", "rigid_bodies", "AIs", "x"),
        *("gpu_particles", "dynamic_lights", "sample_players", "score_popups", "power_ups"),
        *("health_packs", "time_bombs", "cameras", "line_renderers", "draw_objects", "Actor(s)"),
        *("memory_cards_count", "low_poly_trees", "game_objects", "fans", "process_nodes", "Total"),
        *("level_objects", "end_bosses", "fixed_lights", "engine_sounds", "grass", "AI", "VFX"),
        *("lod0", "LOD_1"),
    ],
)
def test_a_steadily_rising_entity_count_is_a_count(read, name):
    assert list(read(table(**{name: np.arange(ROWS), "ms": MS})).counts) == [name]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, MS) for name in ("ms", "FrameTime", "Frame Time (ms)", "frameTimeMs", "Frame")),
        *((name, MS) for name in ("avg_frame_ms", "dt", "time", "update_ms", "Frametime [ms]")),
        *((name, 1000 / MS) for name in ("FPS", "Average FPS", "frame_rate", "frames/s", "avgFPS")),
        *((name, MS * 1000) for name in ("frame_us", "Time (µs)", "frame_usec", "micros")),
        *((name, MS / 1000) for name in ("delta", "deltaTime", "frame_time_s", "Time (s)", "dt")),
        *((name, MS) for name in ("FRAMERATE(ms)", "FPS [ms]", "frame length", "FramePeriod")),
        ("FPS (500 ms)", 1000 / MS),
        ("duration_ns", MS * 1e6),
    ],
)
def test_a_time_is_found_and_becomes_ms(read, name, values):
    capture = read(table(actors=ACTORS, **{name: values}))
    assert capture.times[name] == pytest.approx(MS)


def test_each_kind_of_column_goes_to_its_place(read):
    capture = read(
        table(
            frame=np.arange(ROWS) + 7,
            time_s=np.cumsum(MS) / 1000,
            actors=ACTORS,
            triangles=ACTORS * 900,
            draw_calls=ACTORS * 2,
            resolution_scale=np.linspace(1, 0.5, ROWS),
            fps=1000 / MS,
            max_ms=MS * 2,
            frame_ms=MS,
            gpu_ms=MS / 2,
            physics_us=MS * 100,
            platform="PS5",
        )
    )
    assert (list(capture.times), list(capture.counts)) == (["frame_ms", "gpu_ms"], ["actors"])
    assert list(capture.loads) == ["draw_calls", "triangles"]
    assert list(capture.scalers) == ["resolution_scale"]
    assert capture.parts.ms["physics_us"] == pytest.approx(MS[capture.parts.rows] / 10)
    assert capture.frame_numbers[0] == 7
    assert capture.clock_ms == pytest.approx(np.cumsum(MS))
    assert capture.metadata == {"platform": "PS5"}


def test_draw_calls_are_the_count_where_there_is_no_other(read):
    assert list(read(table(draw_calls=ACTORS, ms=MS)).counts) == ["draw_calls"]


def test_a_time_that_rises_with_the_count_is_no_clock(read):
    assert read(table(n=np.sort(ACTORS), time=np.sort(MS))).time == "time"


def test_a_sample_count_is_the_weight(read):
    capture = read("n,frames,ms\n1,900,1.1\n2,500,2.1\n3,0,9\n4,250,4.1\n")
    assert (capture.weights.tolist(), list(capture.counts)) == ([900, 500, 250], ["n"])


def test_what_the_user_names_wins(read, numbers):
    capture = read("seed,y,ms\n-0.5,0,9\n1.5,-1.234567890123456,9\n", time="Y", count="SEED")
    assert capture.times["y"].tolist() == [0, -1.234567890123456]
    assert (capture.counts["seed"].tolist(), capture.counts_named) == ([-0.5, 1.5], True)


def test_a_config_names_sums_and_globs_columns(read, numbers):
    content = "orc_a,orc_b,fx_1,fx_2,other,ms\n1,2,3,4,5,6.5\n2,4,6,8,1,7.5\n"
    capture = read(content, kinds={"orcs": "orc_*"}, count="fx_*")
    assert numbers(capture)[1] == {"orcs": [3, 6], "fx_1": [3, 6], "fx_2": [4, 8]}


def test_a_file_with_no_header_names_its_columns_by_number(read, numbers):
    capture = read("5 50\n10 25\n", time="2", unit="fps")
    assert numbers(capture) == ([20, 40], {"1": [5, 10]})


@pytest.mark.parametrize(
    ("content", "options", "said"),
    [
        ("n,naive_ms,grid_ms\n1,2,3\n2,3,4\n", {}, "--time"),
        ("n,y\n1,2\n2,3\n", {}, "--time"),
        ("n,frametime\n1,16667\n2,17000\n", {}, "--unit us"),
        ("actors,ms\n1,2\n", {"count": "actros"}, "Did you mean 'actors'?"),
        ("actors,frame_ms\n1,2\n", {"time": "frame_sm"}, "Did you mean 'frame_ms'?"),
        ("actors,ms\n1,2\n", {"count": "ms"}, "is the time"),
        ("actors,ms\n1,0\n", {}, "no usable row"),
    ],
)
def test_what_is_unclear_is_refused_with_the_way_out(refusal, content, options, said):
    assert said in refusal(content, **options)


@pytest.mark.parametrize("name", ["Bild", "counter", "ticks", "total_spawned"])
def test_an_unknown_column_that_numbers_the_rows_is_no_count(read, name):
    capture = read(table(**{name: np.arange(ROWS), "actors": ACTORS, "ms": MS}))
    assert list(capture.counts) == ["actors"]


def test_a_smooth_ramp_is_a_time_but_a_lone_clock_is_not(read, refusal):
    ramp = np.arange(ROWS)
    assert read(table(frame=ramp, actors=ramp * 5, ms=5 + ramp / 3)).time == "ms"
    assert "running clock" in refusal(table(time=ramp / 60, actors=ACTORS))


@pytest.mark.parametrize(
    "name", ["L1-dcache-loads", "LLC-load-misses", "cache_misses", "branch-misses", "cpu_cycles"]
)
def test_a_hardware_counter_takes_no_cost_from_the_entities(read, name):
    actors = np.arange(ROWS) * 10
    capture = read(table(frame=range(ROWS), actors=actors, **{name: actors**2}, ms=5 + actors / 99))
    assert (list(capture.counts), capture.ignored[name]) == (["actors"], "a hardware counter")


def test_an_np_that_is_too_large_for_processes_is_the_count(read):
    sizes = np.array([428_750, 640_000, 911_250, 1_250_000])
    assert list(read(table(Np=sizes, time_s=sizes / 9e5)).counts) == ["Np"]
