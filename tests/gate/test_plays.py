"""Nights that differ in their freezes, their pauses or their route. All simulated."""

import numpy as np
import pandas as pd
import pytest

import framecost

FRAMES = 6000
ROWS = np.arange(FRAMES)


def play(seed, extra_ms=0, *, top=220, cost=lambda n: 0.02 * n, pause_ms=None, **columns):
    rng = np.random.default_rng(seed)
    paused = (ROWS >= 2000) & (ROWS < 2800) & (pause_ms is not None)
    moment, turns = np.cumsum(~paused) // 10 * 10, np.linspace(0, FRAMES, 25)
    enemies, props = (
        np.interp(moment, turns, rng.permutation(np.linspace(most / 8, most, 25))).round()
        for most in (top, 3000)
    )
    ms = np.where(paused, pause_ms or 0, 3 + cost(enemies) + 0.002 * props + extra_ms)
    counts = {"frame": ROWS, "enemies": enemies, "props": props}
    table = pd.DataFrame(counts | columns | {"ms": ms * rng.normal(1, 0.03, FRAMES)})
    return framecost.fit(table, label={"build": seed})


def freezes(ms, rows=(1500, 3100, 4700)):
    return ms * np.isin(ROWS, rows)


def test_new_freezes_are_unsure_in_one_run_and_fail_in_two():
    base, new = play(0), [play(seed, freezes(250)) for seed in (1, 2)]
    result = framecost.compare(base, new[0])
    assert (result.verdict, result.findings[0].code) == ("unsure", "freezes")
    assert "length of freezes" in framecost.compare(base, new).worsened
    assert framecost.compare(new[0], new[1]).verdict == "pass"


def test_new_freezes_fail_on_their_second_night(tmp_path):
    verdicts = []
    for night in range(6):
        model = play(night, freezes(250) * (night > 3))
        verdicts += [framecost.compare(new=model, history=tmp_path).verdict] if night else []
        model.save(tmp_path / f"{night}.json")
    assert verdicts == ["pass", "pass", "pass", "unsure", "regressed"]


@pytest.mark.parametrize("rows", [[3000], range(3000, 3008)], ids=["one frame", "a burst"])
def test_one_stall_passes(rows):
    assert framecost.compare(play(0), play(1, freezes(120, rows))).verdict == "pass"


def test_freezes_that_are_taken_for_loading_do_not_pass():
    result = framecost.compare(play(0), play(1, freezes(1200)))
    assert result.verdict == "unsure"
    assert "freezes" in {finding.code for finding in result.findings}


@pytest.mark.parametrize(
    ("before", "after"),
    [(freezes(1800), freezes(600)), (freezes(100, [1500]), freezes(100, [1500, 4000]))],
    ids=["quicker loads", "one more autosave"],
)
def test_freezes_that_the_base_had_as_long_pass(before, after):
    base, new = (
        [play(seed, ms) for seed in seeds] for seeds, ms in (((0, 1), before), ((2, 3), after))
    )
    assert "length of freezes" not in framecost.compare(base, new).worsened


@pytest.mark.parametrize("seed", range(3))
def test_a_lobby_before_the_play_is_no_knee(seed):
    rng, lobby = np.random.default_rng(seed), ROWS < 2000
    turns = np.linspace(0, FRAMES, 25)
    enemies, props = (
        np.interp(ROWS // 6 * 6, turns, rng.uniform(*ends, 25)) for ends in ((20, 160), (400, 1400))
    )
    enemies, props = np.where(lobby, 0, enemies).round(), np.where(lobby, props / 10, props).round()
    ms = (3 - 2 * lobby + 0.03 * enemies + 0.002 * props) * rng.normal(1, 0.03, FRAMES)
    model = framecost.fit(pd.DataFrame({"ms": ms, "enemies": enemies, "props": props}))
    assert {cost.law for cost in model.frame.costs.values()} == {"linear"}
    assert [each.extra_ms for each in model.frame.stretches] == pytest.approx([-2], rel=0.1)


def test_a_pause_does_not_thin_out_new_hitches():
    def run(seed, every, pause_frames):
        rng = np.random.default_rng(seed)
        enemies = rng.integers(20, 200, 200).repeat(20)
        ms = 3 + 0.03 * enemies + 12 * (rng.random(len(enemies)) < 1 / every)
        ms = np.insert(ms, 2010, np.full(pause_frames, 2))
        enemies = np.insert(enemies, 2010, np.full(pause_frames, enemies[2010]))
        return pd.DataFrame({"enemies": enemies, "ms": ms * rng.normal(1, 0.03, len(ms))})

    result = framecost.compare(run(0, 120, 0), run(1, 40, 8000))
    (rate,) = (each for each in result.measures if each.name == "hitch rate")
    assert rate.new < 1.2 * rate.base
    assert (rate.status, result.verdict) == ("unknown", "unsure")


def test_a_slower_first_map_is_no_warm_up():
    first = ROWS < 900
    maps = np.where(first, "forest", "cave")
    new = play(1, 4 * first, map=maps)
    assert new.frames.gameplay > 0.99 * FRAMES
    assert framecost.compare(play(0, map=maps), new).worsened == ["segment map=forest"]
    assert framecost.compare(play(0), play(1, 4 * first)).verdict == "unsure"


def test_a_pause_in_the_base_is_no_time_that_later_runs_lose():
    assert framecost.compare(play(0, pause_ms=2), [play(1), play(2)]).verdict == "pass"


def test_a_pause_at_a_frame_cap_fails_nothing():
    new = [play(seed, pause_ms=1000 / 30) for seed in (1, 2)]
    assert all(any(each.idle for each in model.frame.stretches) for model in new)
    assert framecost.compare(play(0), new).verdict != "regressed"


def test_longer_in_a_heavy_area_that_nothing_marks_is_no_rise():
    nights = [play(seed, 2 * (start < ROWS)) for seed, start in enumerate([3500, 2500] * 4)]
    assert framecost.compare(*nights[:2]).verdict != "regressed"
    longer = [play(seed, 2 * (ROWS > 3200)) for seed in (10, 11)]
    assert framecost.compare(play(12, 2 * (ROWS > 5300)), longer).verdict != "regressed"
    assert framecost.history(nights[::2] + nights[1::2]).changes == []
    assert framecost.compare(nights[0], play(9, 2 + 2 * (ROWS > 3500))).verdict == "regressed"


@pytest.mark.parametrize("seed", range(3))
def test_a_lighter_play_of_a_concave_cost_is_no_rise(seed):
    base, new = (play(seed + top, top=top, cost=lambda n: 0.3 * n**0.5) for top in (330, 170))
    assert framecost.compare(base, new).verdict == "pass"
