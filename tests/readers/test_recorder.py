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
