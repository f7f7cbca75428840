"""Many short runs, and runs that are unlike each other."""

import numpy as np
import pandas as pd
import pytest

import framecost


def play(rng, frames, speed=1.0):
    """12 µs an actor and 60 µs a light, with nothing to pay for spawning."""
    actors, lights = (np.repeat(rng.integers(0, top, frames // 40), 40) for top in (300, 40))
    ms = (2 + 0.012 * actors + 0.06 * lights) * speed * rng.normal(1, 0.02, frames)
    return pd.DataFrame({"frame": range(frames), "actors": actors, "lights": lights, "ms": ms})


def test_short_runs_invent_no_cost_of_spawning():
    claims = 0
    for seed in range(5):
        rng = np.random.default_rng(seed)
        spawn = framecost.fit([play(rng, 200) for _ in range(40)]).frame.spawn
        claims += sum(cost.low > 0 for own in spawn.values() for cost in (own.create, own.free))
    assert claims <= 2  # Of 20.


@pytest.mark.parametrize("speed", [1.0, 1.25])
def test_a_long_run_of_another_speed_is_pointed_out(speed):
    rng = np.random.default_rng(0)
    model = framecost.fit([play(rng, 20_000, speed), *(play(rng, 200) for _ in range(20))])
    said = any("Whole runs differ in speed" in finding.message for finding in model.findings)
    assert said == (speed > 1)


def test_plays_that_were_appended_to_one_log_may_differ_in_overhead():
    rng = np.random.default_rng(0)
    plays = [play(rng, 1000) for _ in range(4)]
    for number, each in enumerate(plays):
        each["actors"] = np.repeat(100 * number + 20 * np.arange(5), 200)
        each["ms"] = (2 + 0.5 * (number < 2) + 0.012 * each["actors"]) * rng.normal(1, 0.02, 1000)
    model = framecost.fit(pd.concat(plays).drop(columns="lights"))
    assert model.frame.costs["actors"].ms == pytest.approx(0.012, rel=0.1)
    assert "stretches" in [finding.code for finding in model.findings]


def test_the_slowest_frame_may_be_a_steady_one():
    table = play(np.random.default_rng(0), 4000)
    table.loc[table["ms"].idxmin(), "ms"] *= 2
    worst = framecost.fit(table).frames.worst[0]
    assert (worst.frame, worst.ms) == (table["ms"].idxmax(), table["ms"].max())
