"""Timers that are named like threads, and what timers show under a cap. All simulated."""

import numpy as np
import pandas as pd
import pytest

import framecost
from benchmarks.simulate_unreal import write_unreal
from framecost.reports.systems import tabulate_systems

CAP_MS = 1000 / 60
COSTS = {"npcs": 0.012, "bullets": 0.004, "props": 0.0015}
TIMERS = ["ai_ms", "physics_ms", "render_ms"]
REST_MS = 0.5


def play(seed=0, *, npc_ms=0.012, every=1, frames=4000):
    """Three systems that run one after another. The AI thinks on one frame in `every`."""
    rng = np.random.default_rng(seed)
    ranges = {"npcs": (10, 300), "bullets": (0, 600), "props": (100, 1500)}
    table = pd.DataFrame(
        {k: rng.integers(*ends, frames // 37 + 1).repeat(37)[:frames] for k, ends in ranges.items()}
    )
    table["ai_ms"] = 0.2 + npc_ms * table.npcs * (table.index % every == 0)
    table["physics_ms"] = 0.3 + COSTS["bullets"] * table.bullets
    table["render_ms"] = 1 + COSTS["props"] * table.props
    table[TIMERS] *= rng.normal(1, 0.05, (frames, 3)) * rng.normal(1, 0.015, (frames, 1))
    return table.assign(frame_ms=table[TIMERS].sum(axis=1) + rng.normal(REST_MS, 0.05, frames))


def capped(table, wait=None):
    limit = np.random.default_rng(len(table)).normal(CAP_MS, 0.03, len(table))
    frame_ms = np.maximum(table.frame_ms, limit)
    return table.assign(**({wait: frame_ms - table.frame_ms} if wait else {}), frame_ms=frame_ms)


def costs_of(model):
    (thread,) = model.threads
    return {kind: cost.ms for kind, cost in model.channels[thread].costs.items()}


def rows_of(channel):
    return {system.timer: system.within for system in channel.systems}


def test_a_column_named_like_a_thread_that_adds_up_to_the_frame_is_a_timer():
    model = framecost.fit(play())
    assert list(model.channels) == ["frame_ms"]
    assert rows_of(model.frame) == dict.fromkeys([*TIMERS, None])
    assert "render_ms" in framecost.inspect(play()).captures[0].unused


def test_a_thread_that_runs_beside_the_timers_stays_a_thread():
    table = play()
    table["frame_ms"] -= table.render_ms
    table["render_ms"] *= 2
    table["frame_ms"] = table[["frame_ms", "render_ms"]].max(axis=1)
    assert "render_ms" in framecost.fit(table).channels


def test_a_thread_that_the_user_names_stays_a_thread():
    assert "render_ms" in framecost.fit(play(), time=["frame_ms", "render_ms"]).channels


def test_a_thread_that_holds_the_timers_decides_a_capped_frame():
    table = play()
    assert framecost.fit(capped(table.assign(cpu_ms=table.frame_ms), "wait_ms")).threads == [
        "cpu_ms"
    ]


@pytest.mark.parametrize("wait", [None, "wait_ms", "zone7_ms"])
def test_timers_give_the_costs_under_a_cap_but_pass_no_shorter_budget(wait):
    table = play()
    model = framecost.fit(capped(table.assign(update_ms=table.ai_ms + table.physics_ms), wait))
    assert costs_of(model) == pytest.approx(COSTS, rel=0.03)
    work_ms = table.frame_ms.mean() - (0 if wait else REST_MS)
    assert model.predict().work_ms == pytest.approx(work_ms, rel=0.02)
    assert [framecost.budget(model, fps=fps).verdict for fps in (60, 80)] == ["fits", "unsure"]


def test_a_lone_wait_timer_is_never_taken_for_the_work():
    model = framecost.fit(capped(play(), "sleep_ms").drop(columns=TIMERS))
    assert costs_of(model) == pytest.approx(COSTS, rel=0.05)


def test_a_logged_wait_and_gpu_leave_nothing_hidden():
    gpu_ms = np.random.default_rng(1).normal(4, 0.1, 4000)
    model = framecost.fit(capped(play(), "wait_ms").assign(gpu_ms=gpu_ms))
    assert framecost.budget(model, fps=80).verdict == "fits"


def test_timers_show_the_periodic_work_that_misses_a_cap():
    model = framecost.fit(capped(play(npc_ms=0.08, every=6)))
    scene = {"npcs": 250, "bullets": 300, "props": 800}
    true = play(npc_ms=0, every=6).frame_ms.mean() + 0.08 * 250
    budget = framecost.budget(model, scene, fps=60)
    assert [period.frames for period in model.periods] == [6]
    assert (budget.verdict, budget.ms) == ("over", pytest.approx(true, rel=0.06))


def test_single_frames_that_miss_the_cap_for_no_logged_reason_fit_no_scene():
    table = capped(play(npc_ms=0.08, every=6)).drop(columns=["ai_ms", "physics_ms"])
    model = framecost.fit(table)
    assert model.threads == ["frame_ms"]
    assert framecost.budget(model, {"npcs": 250}, fps=60).verdict != "fits"


def test_rare_missed_frames_that_no_thread_shows_count_in_a_scenes_p99():
    table = play().drop(columns=TIMERS)
    table = table.assign(cpu_ms=table.frame_ms, gpu_ms=table.frame_ms / 2)
    table.loc[np.random.default_rng(1).random(len(table)) < 0.03, "frame_ms"] = 25
    model = framecost.fit(capped(table))
    budgets = (framecost.budget(model, {"npcs": 150}, fps=60, percentile=at) for at in (90, 99))
    assert [budget.verdict for budget in budgets] == ["fits", "over"]


def test_a_cost_that_doubles_under_a_cap_is_a_regression():
    base, new = framecost.fit(capped(play())), framecost.fit(capped(play(1, npc_ms=0.024)))
    assert framecost.compare(base, new).regressed == ["npcs"]


def test_time_outside_the_timers_that_only_the_new_run_shows_is_no_regression():
    base, new = (play(seed, npc_ms=0.04).eval("frame_ms = frame_ms + 1.5") for seed in (0, 1))
    base = base[base.frame_ms < CAP_MS - 1]
    base, new = framecost.fit(capped(base)), framecost.fit(capped(new))
    assert (base.gap_ms, new.gap_ms) == (0, pytest.approx(REST_MS + 1.5, rel=0.1))
    assert framecost.compare(base, new).verdict == "unsure"


def test_no_build_passes_on_one_thread_while_a_cap_may_hide_work():
    base, new = (
        framecost.fit(capped(table).drop(columns=["ai_ms", "physics_ms"]))
        for table in (play(), play(1, npc_ms=0.024))
    )
    assert framecost.compare(base, new).verdict == "unsure"


@pytest.mark.parametrize("blur", [np.round, lambda ms: ms.ewm(span=20).mean()])
def test_coarse_and_smoothed_timers_keep_their_rows(blur):
    table = play()
    table[TIMERS] = blur(table[TIMERS])
    assert rows_of(framecost.fit(table).frame) == dict.fromkeys([*TIMERS, None])


def test_a_fixed_step_is_a_timer_only_if_it_changes():
    table = play().rename(columns={"physics_ms": "fixed_ms"}).assign(fixed_step_ms=0.2)
    assert rows_of(framecost.fit(table).frame).keys() == {"ai_ms", "fixed_ms", "render_ms", None}


def test_a_timer_with_no_row_is_named_under_the_table():
    table = play().assign(audio_ms=np.random.default_rng(1).normal(2, 0.1, 4000))
    (systems,) = tabulate_systems(framecost.fit(table), 3)
    assert "No row among the systems for audio_ms (2.00 ms)" in systems.note


def test_timers_that_add_up_to_the_frame_leave_no_time_outside():
    table = play()
    model = framecost.fit(table.assign(frame_ms=table[TIMERS].sum(axis=1)).round(4))
    assert model.frame.systems[-1].mean_ms == 0


def test_unreals_timers_lie_in_their_stated_thread_and_never_in_each_other(tmp_path):
    table, noise = play(), np.random.default_rng(1).normal(1, 0.01, (3, 4000))
    # By their values alone, all would be the GPU's, and the UI would lie within the actors' ticks.
    timers = {
        "Exclusive/GameThread/TickActors": table.ai_ms + table.physics_ms,
        "Exclusive/GameThread/UI": table.physics_ms,
    }
    profile = {
        "FrameTime": 20 + 2 * table.frame_ms,
        "GameThreadTime": (3 + table.ai_ms + 2 * table.physics_ms) * noise[0] ** 5,
        "GPUTime": 2 * table.frame_ms * noise[1],
        "Exclusive/AllWorkers/Slate": table.render_ms,
        **timers,
        **{f"Ticks/{kind}": table[kind] for kind in COSTS},
    }
    write_unreal(tmp_path / "profile.csv", pd.DataFrame(profile))
    channels = framecost.fit(tmp_path / "profile.csv").channels
    assert rows_of(channels["GameThreadTime"]) == dict.fromkeys([*timers, None])
    assert not channels["GPUTime"].systems


def fit_unreal(folder, table, **stats):
    columns = {"ActorCount/Enemy": table.npcs, "ActorCount/Prop": table.props} | stats
    return framecost.fit(write_unreal(folder / "Profile.csv", pd.DataFrame(columns)))


def test_a_render_thread_that_is_logged_a_row_late_keeps_all_its_timers(tmp_path):
    table = play()
    table[["npcs", "props"]] = table[["npcs", "props"]].rolling(300, 1).mean().round()
    noise = np.random.default_rng(1).normal(1, 0.03, (2, len(table)))
    views, other = noise * [0.3 + 0.008 * table.npcs, 1.5 + 0.002 * table.props]
    thread = np.roll(views + other, 1)
    timers = {"Exclusive/RenderThread/InitViews": views, "Exclusive/RenderThread/Other": other}
    model = fit_unreal(tmp_path, table, FrameTime=thread + 0.1, RenderThreadTime=thread, **timers)
    assert rows_of(model.channels["RenderThreadTime"]).keys() == {*timers, None}
    assert {model.parts[timer].thread for timer in timers} == {"RenderThreadTime"}


@pytest.mark.parametrize("lingers", [True, False], ids=["until collected", "cleared at once"])
def test_a_count_that_holds_the_dead_earns_no_pass(tmp_path, lingers):
    table = play()
    rows = np.arange(len(table))
    noise = np.random.default_rng(1).normal(1, 0.03, len(table))
    born = 20 + rows % 1000 // 5
    living = 20 + (rows + 100) % 250 // 5 if lingers else born
    ms = (3 + 0.025 * living + 0.001 * table.props) * noise
    model = fit_unreal(tmp_path, table.assign(npcs=born), FrameTime=ms)
    assert ("dead-counted" in {finding.code for finding in model.findings}) == lingers
    verdict = framecost.budget(model, {"Enemy": 200, "Prop": 800}, fps=60).verdict
    assert verdict == ("unsure" if lingers else "fits")


def test_a_timer_that_is_blank_while_it_does_not_run_is_zero_there():
    table = play(every=4)
    table["frame_ms"] -= table.ai_ms * (table.index % 4 > 0)
    table["ai_ms"] = table.ai_ms.where(table.index % 4 == 0)
    assert framecost.fit(table).parts["ai_ms"].mean_ms == pytest.approx(
        table.ai_ms.mean() / 4, rel=0.05
    )


def test_a_timer_that_is_only_sampled_is_not_zero_in_between():
    table = play()
    model = framecost.fit(table.assign(ai_ms=table.ai_ms.where(table.index % 4 == 0)))
    assert "ai_ms" not in model.parts
    assert "physics_ms" in model.parts
