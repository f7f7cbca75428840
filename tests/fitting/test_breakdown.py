"""The parts of the measured mean, in simulated play where each is known."""

import msgspec
import numpy as np
import pytest

import framecost
from benchmarks.simulate import Play, make_game, simulate

GAME = make_game(5, 3)
PLAIN = simulate(GAME, Play(noise=0.01), 0)
FRAME = PLAIN["frame"]


def parts_of(capture):
    channel = framecost.fit(capture).frame
    parts = msgspec.structs.asdict(channel.breakdown)
    assert sum(ms or 0 for ms in parts.values()) == pytest.approx(channel.observed.mean_ms)
    return parts


@pytest.mark.parametrize(
    ("part", "ms"),
    [
        ("periodic", PLAIN["ms"] + 50 * (FRAME % 90 == 45)),
        ("hitches", PLAIN["ms"] + 40 * (np.random.default_rng(0).random(len(PLAIN)) < 0.01)),
        ("spawning", simulate(GAME, Play(noise=0.01, spawn=30), 0)["ms"]),
        ("segments", PLAIN["ms"] + 4 * (FRAME > 4500)),
        ("waiting", np.maximum(PLAIN["ms"], 1000 / 100)),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_added_time_goes_to_its_own_part(part, ms):
    expected = {"overhead": GAME.overhead, "kinds": GAME.work(PLAIN).mean() - GAME.overhead}
    expected[part] = (ms - PLAIN["ms"]).mean()
    assert expected[part] > 0.25
    for name, found in parts_of(PLAIN.assign(ms=ms)).items():
        assert found == pytest.approx(expected.get(name, 0), abs=0.1), name


def test_what_a_cap_hides_is_unknown_and_not_called_waiting():
    parts = parts_of(PLAIN.assign(ms=np.random.default_rng(0).normal(1000 / 30, 0.02, len(PLAIN))))
    assert (parts["overhead"], parts["kinds"], parts["waiting"]) == (None, None, None)


def test_every_thread_has_a_breakdown():
    capture = PLAIN.rename(columns={"ms": "cpu_ms"})
    gpu = np.random.default_rng(0).normal(10, 0.1, len(PLAIN))
    capture = capture.assign(gpu_ms=gpu, frame_ms=np.maximum(gpu, PLAIN["ms"]) + 0.2)
    for channel in framecost.fit(capture).channels.values():
        assert abs(channel.breakdown.unexplained) < 0.05
        assert sum(msgspec.structs.astuple(channel.breakdown)) == pytest.approx(
            channel.observed.mean_ms
        )


def test_a_frame_that_waits_for_a_cap_has_the_parts_of_its_slowest_thread():
    rng = np.random.default_rng(0)
    capture = PLAIN.rename(columns={"ms": "cpu_ms"}).assign(
        frame_ms=rng.normal(1000 / 30, 0.02, len(PLAIN)), gpu_ms=rng.normal(3, 0.1, len(PLAIN))
    )
    parts, work = parts_of(capture), GAME.work(PLAIN).mean()
    found = [parts[name] for name in ("overhead", "kinds", "waiting", "unexplained")]
    expected = [GAME.overhead, work - GAME.overhead, 1000 / 30 - work, 0]
    assert found == pytest.approx(expected, abs=0.1)
