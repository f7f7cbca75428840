import numpy as np
import pandas as pd
import pytest

import framecost

FRAMES = 3000


def simulate_counts(seed, most):
    return np.random.default_rng(seed).integers(most // 10, most, FRAMES // 30).repeat(30)


@pytest.fixture
def capture(write):
    def run(**columns):
        table = pd.DataFrame({"frame": range(FRAMES), **columns}).round(4)
        return write("run.csv", "# framecost: 1\n" + table.to_csv(index=False))

    return run


def with_noise(ms):
    return ms * np.random.default_rng(0).normal(1, 0.01, FRAMES)


def test_memory_times_and_loads_among_the_counts_keep_their_roles(capture, read_all):
    counts = simulate_counts(1, 400)
    names = ["fps_player", "level", "heap_mb", "gpu_ms", "draw_calls", "ms"]
    (read,) = read_all(capture(**dict.fromkeys(names, counts)))
    assert (list(read.counts), list(read.times)) == (["fps_player", "level"], ["ms", "gpu_ms"])
    assert (list(read.memory), list(read.loads)) == (["heap_mb"], ["draw_calls"])


def test_a_limiter_that_spins_does_not_make_entities_free(capture):
    actors = simulate_counts(1, 400)
    ms = np.maximum(with_noise(1 + 0.01 * actors), 3)
    model = framecost.fit(capture(actors=actors, ms=ms, thread_cpu_ms=ms - 0.002))
    assert model.frame.costs["actors"].ms == pytest.approx(0.01, rel=0.05)


def test_a_capped_capture_is_pointed_to_the_cpu_time_which_gives_the_costs(capture):
    actors = simulate_counts(1, 400)
    work = with_noise(1 + 0.01 * actors)
    path = capture(actors=actors, ms=16.667 + work / 1e3 - 1e-5 * actors, thread_cpu_ms=work)
    (capped,) = (f for f in framecost.fit(path).findings if f.code == "capped")
    assert "--time thread_cpu_ms" in capped.message
    costs = framecost.fit(path, time="thread_cpu_ms").frame.costs
    assert costs["actors"].ms == pytest.approx(0.01, rel=0.02)


def test_a_scene_takes_the_cost_of_the_scenes_that_it_holds(capture):
    orcs, wolves = simulate_counts(1, 100), simulate_counts(2, 100)
    counts = {"orc": orcs, "wolf": wolves, "axe": 2 * orcs, "hitbox": orcs + wolves}
    columns = {f"{name}.tscn": n for name, n in counts.items()}
    model = framecost.fit(capture(**columns, ms=with_noise(1 + 0.03 * orcs + 0.01 * wolves)))
    costs = {name: cost.ms for name, cost in model.frame.costs.items()}
    assert costs == pytest.approx({"orc.tscn": 0.03, "wolf.tscn": 0.01}, rel=0.03)


@pytest.mark.parametrize("timer", ["frame", "delta", "total", "fps", "max", "start", "target"])
def test_ms_is_the_frame_time_whatever_a_timer_is_called(capture, read_all, timer):
    actors = simulate_counts(1, 400)
    work = with_noise(0.01 * actors)
    (read,) = read_all(capture(actors=actors, ms=1 + work, **{f"{timer}_ms": work}))
    assert (list(read.times), list(read.parts.ms)) == (["ms"], [f"{timer}_ms"])


MISNAMED = ["BP_Soldier_US", "BP_Rock_MS", "BP_Triangles", "BP_FPS", "BP_Time", "Door_NS"]
MISNAMED += ["soldier_us", "rock_ms", "triangles", "fps", "3"]


def simulate_kinds(names):
    counts = {name: simulate_counts(seed, 100) for seed, name in enumerate(names)}
    return counts | {"ms": with_noise(1 + 0.01 * sum(counts.values()))}


@pytest.mark.parametrize("names", [["orcs", *MISNAMED], ["1", "2", "3"]])
def test_a_count_is_a_count_whatever_it_is_called(capture, read_all, names):
    (read,) = read_all(capture(**simulate_kinds(names)))
    assert (list(read.counts), list(read.times)) == (names, ["ms"])


@pytest.mark.parametrize("name", MISNAMED)
def test_a_plain_table_fits_such_a_count_or_says_that_it_does_not(write, read_all, name):
    table = pd.DataFrame({"frame": range(FRAMES), **simulate_kinds(["orcs", name])})
    (read,) = read_all(write("plain.csv", table.to_csv(index=False)))
    left_out = [found.names for found in read.findings if found.code == "left-out"]
    assert name in read.counts or left_out == [(name,)]


def test_timers_and_rates_in_whole_numbers_among_the_counts_stay_what_they_are(capture, read_all):
    actors = simulate_counts(1, 400)
    ms = with_noise(2 + 0.03 * actors)
    collected = 3 * (np.arange(FRAMES) % 97 == 0)
    whole = {"ai_us": 400 * ms, "path_ms": 0.7 * ms, "gc_ms": collected, "idle_ns": 0 * ms}
    whole["fps"] = (1000 / ms)[::60].repeat(60)
    (read,) = read_all(capture(actors=actors, **{k: v.round() for k, v in whole.items()}, ms=ms))
    assert list(read.counts) == ["actors"]
    assert list(read.parts.ms) == ["ai_us", "path_ms", "gc_ms", "idle_ns"]


def test_a_stray_byte_in_an_event_leaves_the_names_whole(tmp_path, read_all):
    rows = "# framecost: 1\nframe,敵,ms,event\n0,1,2.5,\n1,2,3.5,caf".encode()
    (tmp_path / "run.csv").write_bytes(rows + b"\xe9\n")
    (read,) = read_all(tmp_path / "run.csv")
    assert (list(read.counts), read.events[0].text) == (["敵"], "caf\ufffd")


def test_levels_that_take_turns_are_maps_with_overheads_of_their_own(capture):
    place = np.repeat([0, 1, 2, 0], [300, 1500, 900, 300])
    orcs = simulate_counts(1, 100) * (place > 0)
    boss = (np.arange(FRAMES) // 200 % 3 == 2) & (place > 0)
    counts = {"hud": place > 0, "menu": place == 0, "cave": place == 1, "city": place == 2}
    columns = {f"{k}.tscn": 1 * n for k, n in (counts | {"orc": orcs, "boss": boss}).items()}
    ms = with_noise(np.array([0.6, 1, 2])[place] + 0.03 * orcs + 0.5 * boss)
    frame = framecost.fit(capture(**columns, ms=ms)).frame
    costs = {name: cost.ms for name, cost in frame.costs.items()}
    assert costs == pytest.approx({"orc.tscn": 0.03, "boss.tscn": 0.5}, rel=0.03)
    extra = {segment.event: segment.extra_ms for segment in frame.stretches}
    assert (frame.overhead.ms, extra["map=city.tscn"]) == pytest.approx((1, 1), rel=0.03)


@pytest.mark.parametrize("hold", [1, 30])
def test_a_scene_is_spawned_in_the_frame_before_it_first_runs(capture, hold):
    steps = np.random.default_rng(3).integers(-15, 16, FRAMES // hold + 1)
    orcs = np.abs(steps.cumsum() % 200 - 100).repeat(hold)[: FRAMES + 1]
    ms = with_noise(1 + 0.03 * orcs[:-1] + 0.04 * np.abs(np.diff(orcs)))
    model = framecost.fit(capture(**{"orc.tscn": orcs[:-1]}, ms=ms))
    assert model.frame.costs["orc.tscn"].ms == pytest.approx(0.03, rel=0.02)
    assert model.frame.spawn["orc.tscn"].create.ms == pytest.approx(0.04, rel=0.1)
    assert not {"lag", "periodic"} & {finding.code for finding in model.findings}
