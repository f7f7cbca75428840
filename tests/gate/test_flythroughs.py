import numpy as np
import pytest

from benchmarks.simulate_unreal import simulate_unreal, write_unreal
from framecost import compare
from tests.nights import capture, codes, model

STILL = {"motion": "constant", "frames": 6000}


@pytest.mark.parametrize("seed", range(1, 5))
def test_a_run_15_percent_slower_fails_and_an_equal_one_passes(seed):
    assert compare(model(0, **STILL), model(seed, **STILL)).verdict == "pass"
    assert compare(model(0, **STILL), model(seed, scale=1.15, **STILL)).regressed == ["overhead"]


def test_three_times_the_hitches_fail():
    result = compare(model(0, **STILL), model(1, hitch_rate=0.015, **STILL))
    assert (result.regressed, result.worsened) == ([], ["hitch rate"])


def test_slower_bad_frames_fail_at_the_same_mean():
    rough = capture(1, **STILL)
    rough["ms"] *= np.where(np.arange(len(rough)) % 8, 0.96, 1.28)
    assert compare(model(0, **STILL), rough).worsened == ["p95"]


def test_the_ups_and_downs_of_the_camera_path_are_not_noise():
    def flight(seed, scale):
        run = capture(seed, scale=scale, **STILL)
        return run.assign(ms=run["ms"] * (1 + 0.35 * np.sin(run["frame"] / 700)))[["frame", "ms"]]

    assert compare(flight(0, 1), flight(1, 1)).verdict == "pass"
    assert compare(flight(0, 1), flight(1, 1.15)).verdict == "regressed"


@pytest.mark.parametrize("more", [0.6, 1.6])
def test_other_constant_counts_are_neither_a_pass_nor_a_regression(more):
    result = compare(model(0, **STILL), model(1, more=more, **STILL))
    assert (result.verdict, "other-counts" in codes(result)) == ("unsure", True)


def test_a_run_that_ended_early_does_not_pass():
    result = compare(model(0, **STILL), capture(1, **STILL).head(1500))
    assert (result.verdict, "short" in codes(result)) == ("unsure", True)


def test_a_cap_hides_a_slower_build_until_it_is_missed():
    capped = STILL | {"cap_ms": 1000 / 60}
    base = model(0, **capped)
    assert compare(base, model(1, scale=1.3, **capped)).verdict == "unsure"
    assert compare(base, model(1, scale=2.4, **capped)).verdict == "regressed"


def test_one_part_of_the_path_that_got_far_slower_fails_by_p95():
    run = capture(1, **STILL)
    slower = run.assign(ms=run["ms"] * np.where(run["frame"].between(1000, 1450), 1.8, 1))
    result = compare(capture(0, **STILL), slower)
    assert (result.verdict, "p95" in result.worsened) == ("regressed", True)


def test_the_thread_and_the_part_timer_that_moved_are_named(tmp_path):
    def flight(seed, extra_ms):
        rng = np.random.default_rng(seed)
        table = simulate_unreal(0, frames=3000, columns=30)
        for name in table:
            still = table[name].median()
            table[name] = (
                still * rng.normal(1, 0.02, 3000) if "Thread" in name or "GPU" in name else still
            )
        table[["GameThreadTime", "Exclusive/GameThread/Animation"]] += extra_ms
        table["FrameTime"] = table[["GameThreadTime", "GPUTime"]].max(axis=1) + 0.2
        return write_unreal(tmp_path / f"{seed}.csv", table)

    result = compare(flight(0, 0), flight(1, 2.5))
    assert [n for n, t in result.channels.items() if t.total.status == "rose"] == ["GameThreadTime"]
    assert [part.name for part in result.parts] == ["Exclusive/GameThread/Animation"]
    assert result.parts[0].new - result.parts[0].base == pytest.approx(2.5, abs=0.05)


def test_one_spell_of_hitches_is_unsure_until_it_comes_back():
    def disturbed(seed):
        run = capture(seed, **STILL | {"hitch_rate": 0})
        run.loc[1000:2400:40, "ms"] += 15
        return run

    base = [model(seed, **STILL | {"hitch_rate": 0}) for seed in range(3)]
    once = compare(base[0], disturbed(3))
    assert (once.verdict, "bunched" in codes(once)) == ("unsure", True)
    assert compare(base, [disturbed(seed) for seed in (3, 4, 5)]).worsened == ["hitch rate"]
