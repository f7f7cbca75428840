"""Logs as teams write them, with what their loggers put beside the counts. All simulated."""

import numpy as np
import pandas as pd
import pytest

import framecost
from framecost.readers.columns import hints

FRAMES = 3000
ROWS = np.arange(FRAMES)


def wander(top, seed, turns=18):
    rng = np.random.default_rng(seed)
    knots = np.sort([0, *rng.uniform(0, FRAMES, turns), FRAMES])
    return np.interp(ROWS, knots, rng.uniform(0, top, turns + 2)).round().astype(int)


ENEMIES, TOWERS = wander(200, 1), wander(50, 2)
NOISE = np.random.default_rng(0).lognormal(0, 0.03, FRAMES)
MS = (3 + 0.04 * ENEMIES + 0.08 * TOWERS) * NOISE
COSTS = {"enemies": 0.04, "towers": 0.08}


def log(**columns):
    return pd.DataFrame({"frame": ROWS, "enemies": ENEMIES, "towers": TOWERS} | columns)


def costs(model):
    return {kind: cost.ms for kind, cost in model.channels[model.time].costs.items()}


@pytest.mark.parametrize(
    ("name", "english"),
    [
        ("Bildzeit [ms]", "frame time ms"),
        ("Renderzeit", "render time"),
        ("FPS mínimo", "fps min"),
        ("FPS minimo", "fps min"),
        ("llamadas_de_dibujo", "draw calls"),
        ("Кол-во юнитов", "count units"),
        ("Время, с", "time s"),
        ("Враги с оружием", "enemies с оружием"),
        ("処理時間(マイクロ秒)", "time us"),
        ("敵数", "enemies count"),
        ("CPU占用", "cpu usage"),
        ("평균 프레임 시간", "mean frame time"),
        ("iPad Pro (ms)", "i pad pro ms"),
        ("par_ms", "par ms"),
        ("media_ms", "media ms"),
        ("Média (ms)", "mean ms"),
        ("Zeit pro Bild", "time per frame"),
        ("BP_WaveSpawner", "bp wave spawner"),
    ],
)
def test_terms_are_put_into_english(name, english):
    assert hints.words(name) == english


@pytest.mark.parametrize(
    "names",
    [
        "フレーム,処理時間(マイクロ秒),敵数,タワー数,ポリゴン数,CPU使用率,最低FPS",
        "帧号,帧耗时(微秒),怪物数量,防御塔,面数,CPU占用,最低帧率",
        "Кадр,Время кадра (мкс),Враги,Башни,Треугольники,Загрузка ЦП,Мин. FPS",
        "Bild,Bildzeit (Mikrosekunden),Gegner,Türme,Dreiecke,CPU-Auslastung,Min. Bildrate",
        "quadro,tempo (microssegundos),inimigos,torres,triângulos,uso da CPU,FPS mínimo",
    ],
)
def test_a_log_in_another_language_gets_the_same_costs(names):
    names = names.split(",")
    effects = [900 * ENEMIES + 40 * TOWERS, (4 * MS).round(), (700 / MS).round()]
    columns = [ROWS, (1000 * MS).round(), ENEMIES, TOWERS, *effects]
    model = framecost.fit(pd.DataFrame(dict(zip(names, columns, strict=True))))
    assert costs(model) == pytest.approx({names[2]: 0.04, names[3]: 0.08}, rel=0.05)


def test_quality_levels_in_another_language_are_not_pooled():
    level = ROWS * 3 // FRAMES
    with pytest.raises(framecost.FramecostError, match="--by 画質"):
        framecost.fit(log(ms=MS * (1 + level / 2), 画質=level))


@pytest.mark.parametrize("flag", ["paused", "is_paused", "pausa", "in_menu"])
def test_a_pause_is_no_kind_and_makes_no_hitch(flag):
    paused = (ROWS // 100 % 10 > 7) & (ROWS < 2500)
    played = log(ms=MS).iloc[np.cumsum(~paused) - 1].assign(frame=ROWS)
    played = played.assign(ms=np.where(paused, 2.5 * NOISE, played.ms), **{flag: paused * 1})
    model = framecost.fit(played.reset_index(drop=True))
    assert costs(model) == pytest.approx(COSTS, rel=0.05)
    assert model.frames.hitches == 0


def test_a_hitch_that_has_a_state_of_its_own_is_still_one():
    loading = ROWS % 500 == 250
    assert framecost.fit(log(ms=MS + 40 * loading, loading=loading * 1)).frames.hitches == 6


@pytest.mark.parametrize(
    "others",
    [
        {"numDroppedFrames": (MS - 8).clip(0).round()},
        {"reprojected": (MS > 11) * 1},
        {"peak_enemies": np.maximum.accumulate(ENEMIES)},
        {"avg_enemies": pd.Series(ENEMIES).rolling(9, min_periods=1).mean()},
        {"node_count": 140 + 6 * ENEMIES + 9 * TOWERS + wander(20, 3)},
        {"supply_used": ENEMIES + 2 * TOWERS},
        {"Lüfter": (900 + 90 * pd.Series(MS).ewm(40).mean()).round()},
        {"bullets": 0.1 * NOISE[::-1]},
        {"culled": 400 - ENEMIES - TOWERS},
        {"mouseX": wander(800, 4), "speed_kmh": wander(300, 5), "cpu_khz": 1e4 * wander(280, 6)},
    ],
    ids=lambda others: next(iter(others)),
)
def test_what_a_logger_derives_or_observes_is_no_kind(others):
    model = framecost.fit(log(ms=MS, **others))
    assert costs(model) == pytest.approx(COSTS, rel=0.05)
    assert set(others) <= {name for finding in model.findings for name in finding.names}


@pytest.mark.parametrize(
    "name",
    [
        "objects",
        "sleeping",
        "cores",
        "PARTICLE_COUNTER",
        "weights",
        "quadros",
        "kare_sayisi",
        "media",
        "shots",
        "gold",
    ],
)
def test_a_kind_of_its_own_stays_whatever_its_name(name):
    own = wander(20, 7)
    model = framecost.fit(log(ms=MS + 0.1 * own * NOISE, **{name: own}))
    assert costs(model) == pytest.approx(COSTS | {name: 0.1}, rel=0.08)


@pytest.mark.parametrize(
    ("times", "chosen"),
    [
        ({"avg_frame_ms": pd.Series(MS).ewm(20).mean(), "frame_ms": MS}, "frame_ms"),
        (
            {"DeltaTime": MS / 1e3, "SmoothDeltaTime": pd.Series(MS / 1e3).ewm(9).mean()},
            "DeltaTime",
        ),
        ({"deltaTime": MS / 500, "unscaledDeltaTime": MS / 1e3}, "unscaledDeltaTime"),
        ({"dt": 0.01667, "step_ms": MS}, "step_ms"),
    ],
)
def test_the_measured_time_is_chosen_among_its_copies(times, chosen):
    model = framecost.fit(log(**times))
    assert model.time == chosen
    assert costs(model) == pytest.approx(COSTS, rel=0.05)


@pytest.mark.parametrize("rows", [20, 400])
def test_a_second_is_divided_by_its_frames(rows):
    seconds = log(frames=np.ceil(1000 / MS), elapsed_ms=np.ceil(1000 / MS) * MS)
    model = framecost.fit(seconds.drop(columns="frame")[:: FRAMES // rows])
    assert costs(model) == pytest.approx(COSTS, rel=0.15)


def test_a_mean_time_beside_its_frames_is_not_divided():
    seconds = log(frames=np.ceil(1000 / MS), ms=MS).drop(columns="frame")[::10]
    assert costs(framecost.fit(seconds)) == pytest.approx(COSTS, rel=0.05)


def test_a_flickering_column_does_not_hide_the_count_in_the_path(tmp_path):
    rng = np.random.default_rng(0)
    for enemies in (100, 200, 400, 800):
        columns = {"ms": (3 + 0.02 * enemies) * NOISE, "raycasts": rng.poisson(enemies / 2, FRAMES)}
        pd.DataFrame(columns).to_csv(tmp_path / f"stress_{enemies}_enemies.csv", index=False)
    assert costs(framecost.fit(tmp_path))["enemies"] == pytest.approx(0.02, rel=0.1)


def test_sessions_that_differ_only_in_their_date_are_repeats(tmp_path):
    def write(titles):
        text = log(ms=MS.round(3)).to_csv(index=False)
        (tmp_path / "log.csv").write_text("".join(f"--- {title} ---\n{text}" for title in titles))
        return tmp_path / "log.csv"

    model = framecost.fit(write(f"Session {n} started 2025-03-0{n} 10:1{n}:00" for n in (1, 2)))
    assert costs(model) == pytest.approx(COSTS, rel=0.05)
    with pytest.raises(framecost.FramecostError, match="--by section"):
        framecost.fit(write(["Vulkan 2025-03-01", "OpenGL 2025-03-01"]))


@pytest.mark.parametrize(
    ("total", "render", "logic"), [("total", "render", "ai"), ("总耗时", "渲染耗时", "逻辑耗时")]
)
def test_a_total_is_the_frame_and_not_the_timer_that_is_named_as_a_thread(total, render, logic):
    model = framecost.fit(log(**{render: 0.6 * MS, logic: 0.3 * MS, total: MS}))
    assert model.time == total
    assert costs(model) == pytest.approx(COSTS, rel=0.05)


def test_a_flag_whose_absence_idles_the_game_is_a_state():
    worn = (ROWS < 1200) | (ROWS > 1700)
    model = framecost.fit(log(ms=np.where(worn, MS, 100 * NOISE**0.1), hmd_mounted=worn * 1))
    assert costs(model) == pytest.approx(COSTS, rel=0.2)


def test_a_flag_that_adds_time_within_a_run_is_a_kind():
    boss = ROWS // 400 % 2
    model = framecost.fit(log(ms=MS + 2 * boss * NOISE, boss=boss))
    assert costs(model) == pytest.approx(COSTS | {"boss": 2}, rel=0.05)


def test_a_flag_that_marks_whole_runs_is_not_pooled():
    runs = pd.concat([log(ms=MS, is_editor=0), log(ms=3 * MS, is_editor=1)], ignore_index=True)
    with pytest.raises(framecost.FramecostError, match="--by is_editor"):
        framecost.fit(runs)


def test_game_speeds_are_not_pooled():
    speed = 2 ** (ROWS // 500 % 3)
    with pytest.raises(framecost.FramecostError, match="--by game_speed"):
        framecost.fit(log(ms=MS * speed, game_speed=speed))


@pytest.mark.parametrize("placeholder", [2**16 - 1, 2**31 - 1, 2**32 - 1])
def test_rows_whose_count_is_a_placeholder_are_dropped_and_counted(placeholder):
    model = framecost.fit(log(ms=MS, towers=np.where(ROWS < 200, placeholder, TOWERS)))
    assert costs(model) == pytest.approx(COSTS, rel=0.05)
    assert model.frames.left_out[f"towers is {placeholder:,}"] == 200


def test_a_full_pool_of_65535_is_a_count():
    sparks = (ENEMIES * 500).clip(max=2**16 - 1)
    model = framecost.fit(log(ms=MS + 1e-4 * sparks, sparks=sparks))
    assert not any("sparks" in reason for reason in model.frames.left_out)


@pytest.mark.parametrize("scaled", [True, False])
def test_a_delta_time_is_unscaled_only_if_it_follows_the_time_scale(scaled):
    scale = np.where(ROWS // 300 % 3 == 1, 0.3, 1)
    model = framecost.fit(log(deltaTime=MS / 1000 * scale**scaled, timeScale=scale))
    assert costs(model) == pytest.approx(COSTS, rel=0.05)


def test_a_count_that_is_written_only_in_some_spells_is_zero_between():
    minions = np.where(ROWS // 400 % 4 == 1, wander(60, 8), np.nan)
    model = framecost.fit(log(ms=MS + 0.07 * np.nan_to_num(minions), minions=minions))
    assert costs(model) == pytest.approx(COSTS | {"minions": 0.07}, rel=0.08)


def test_the_frames_counted_in_each_second_give_a_mean_time():
    seconds = log(second=ROWS, frames=(1000 / MS).round(), worst_ms=2 * MS).drop(columns="frame")
    model = framecost.fit(seconds)
    assert costs(model) == pytest.approx(COSTS, rel=0.05)
    assert model.frames.hitch_rate is None


def test_a_logs_whole_numbers_are_not_offered_as_rival_times():
    with pytest.raises(framecost.FramecostError, match="Add --time qux"):
        framecost.fit(log(foo=wander(90, 3), bar=wander(70, 4), qux=1000 / MS))


def test_a_setting_that_comes_and_goes_in_play_is_no_experiment():
    model = framecost.fit(log(ms=MS, shadow=2 ** (10 + ROWS // 1000), fov=55 + ROWS // 99 % 2 * 35))
    assert costs(model)["enemies"] == pytest.approx(0.04, rel=0.05)


@pytest.mark.parametrize(
    ("name", "values"), [("paused", (0, 1)), ("has_focus", (1, 0)), ("state", ("Playing", "Menu"))]
)
@pytest.mark.parametrize("frames", [300, 25])
def test_a_pause_in_which_the_counts_go_on_is_dropped_and_counted(name, values, frames):
    paused = frames > (ROWS + 600) % 1200
    model = framecost.fit(
        log(ms=np.where(paused, 2.2 * NOISE, MS), **{name: np.take(values, paused)})
    )
    assert costs(model) == pytest.approx(COSTS, rel=0.05)
    assert model.frames.left_out[f"{name} is {values[1]}"] == paused.sum()


@pytest.mark.parametrize(
    "chatter",
    [lambda row: f"enemy {row} died", lambda row: "".join(chr(97 + int(d)) for d in str(row))],
    ids=["one sort", "all unlike"],
)
def test_a_change_of_zone_is_found_among_many_events(chatter):
    cave = (ROWS > 1000) & (ROWS < 1900)
    quiet = log(ms=MS + 1.0 * cave, zone=np.where(cave, "cave", "field"))
    noisy = quiet.assign(event=[chatter(row) if row % 7 == 0 else None for row in ROWS])
    alone, among = (framecost.fit(each).frame.stretches for each in (quiet, noisy))
    assert among == alone != []


@pytest.mark.parametrize(
    "time", [{"ms": MS}, {"elapsed_s": MS.cumsum() / 1000}], ids=["ms", "clock"]
)
@pytest.mark.parametrize(
    "rows",
    [ROWS.repeat(2), np.concatenate([ROWS[:end] for end in range(500, FRAMES + 1, 500)])],
    ids=["two handlers", "buffer never cleared"],
)
def test_frames_that_were_written_twice_count_once(rows, time):
    once, model = framecost.fit(log(**time)), framecost.fit(log(**time).iloc[rows])
    assert costs(model) == costs(once)
    assert model.frames.left_out["written twice"] == len(rows) - FRAMES


def test_replays_under_vsync_are_no_frames_that_were_written_twice():
    missed = np.random.default_rng(0).random(3 * FRAMES) < 0.03
    replays = log().iloc[np.tile(ROWS, 3)].assign(ms=np.where(missed, 33.3, 16.7))
    assert "written twice" not in framecost.fit(replays).frames.left_out


def test_doubled_rows_with_no_frame_number_are_no_generated_frames():
    model = framecost.fit(log(ms=MS).drop(columns="frame").iloc[ROWS.repeat(2)])
    assert costs(model) == pytest.approx(COSTS, rel=0.05)


def test_a_render_height_that_keeps_changing_is_dynamic_resolution():
    scale = np.sqrt(9 / MS).clip(0.8, 1)
    model = framecost.fit(log(ms=MS * scale**2, render_height=(135 * scale).round() * 8))
    assert costs(model) == {"enemies": None, "towers": None}
    assert "scaling" in {finding.code for finding in model.findings}


def test_the_steps_that_a_simulation_took_to_catch_up_are_no_kind():
    steps = np.diff(np.append(0, MS).cumsum() // 20).astype(int)
    assert costs(framecost.fit(log(ms=MS + 2 * steps, substeps=steps))).keys() == COSTS.keys()


def test_a_folder_of_tests_pools_under_its_total_and_a_label_that_restates_the_count(tmp_path):
    for at, agents in enumerate(range(100, 220, 10)):
        parts = np.array([0.01, 0.02, 0.03]) * agents * (2 if at == 5 else 1)
        row = dict(zip(["Pre Update (ms)", "Update (ms)", "Post Update (ms)"], parts, strict=True))
        row |= {"Total Loop Time (ms)": parts.sum(), "Agent mix": f"fish: {agents}"}
        pd.DataFrame([row | {"Agents": agents}]).to_csv(tmp_path / f"{at}.csv", index=False)
    model = framecost.fit(tmp_path)
    assert model.time == "Total Loop Time (ms)"
    assert costs(model) == pytest.approx({"Agents": 0.06})


@pytest.mark.parametrize(
    "other",
    [
        {"sprite_capacity": [1024, 1024, 4096, 4096, 16384, 16384]},
        {"quadros_medidos": [300, 300, 300, 200, 80, 40]},
    ],
    ids=["capacity", "frames measured"],
)
def test_what_only_goes_with_a_sweep_is_no_kind(other):
    sprites = np.array([100, 500, 2000, 4000, 8000, 16000])
    table = pd.DataFrame({"sprites": sprites, **other, "ms": (2 + sprites / 1000) * NOISE[:6]})
    assert costs(framecost.fit(table)) == pytest.approx({"sprites": 0.001}, rel=0.1)


@pytest.mark.parametrize("date", ["24-06-2024", "06/24/2024", "2024-06-24T10:00"])
def test_the_start_of_a_date_is_no_number(tmp_path, date):
    lines = (f"finish time: {date} boids: {n} step_ms: {1 + n / 100}\n" for n in (100, 200, 400))
    (path := tmp_path / "run.log").write_text("".join(lines))
    model = framecost.fit(path)
    assert (model.time, costs(model)) == ("step_ms", pytest.approx({"boids": 0.01}))


def test_play_that_goes_on_while_loading_is_kept():
    loading = ROWS // 300 % 4 == 2
    model = framecost.fit(log(ms=MS + 5 * loading, loading=loading * 1))
    assert model.frames.used > 0.95 * FRAMES


def test_a_boss_that_is_there_for_whole_runs_is_a_kind():
    runs = pd.concat(
        [log(ms=MS + 2.5 * boss, boss=boss) for boss in (0, 1, 0, 1)], ignore_index=True
    )
    assert set(costs(framecost.fit(runs))) == {*COSTS, "boss"}


@pytest.mark.parametrize("seed", range(6))
def test_a_count_that_was_there_while_it_was_not_written_is_not_zero(seed):
    sparks = 2000 + wander(3000, seed)
    written = np.where(ROWS // 400 % 4 == 1, sparks, np.nan)
    assert "sparks" not in costs(framecost.fit(log(ms=MS + 8e-4 * sparks, sparks=written)))


def test_a_clock_gives_the_time_beside_kinds_with_plain_names():
    frames = log(time_s=MS.cumsum() / 1000).rename(columns={"enemies": "fish"})
    assert costs(framecost.fit(frames)) == pytest.approx({"fish": 0.04, "towers": 0.08}, rel=0.05)


def test_ticks_that_a_time_per_frame_follows_are_a_kind():
    actors, ticks = np.repeat([400, 800, 1600], 3), np.tile([100, 200, 400], 3)
    ms = (2 + 0.001 * actors + 0.012 * ticks) * NOISE[:9] ** 0.3
    model = framecost.fit(pd.DataFrame({"actors": actors, "ticks": ticks, "frame_ms": ms}))
    assert costs(model) == pytest.approx({"actors": 0.001, "ticks": 0.012}, rel=0.15)


@pytest.mark.parametrize(
    ("columns", "chosen"),
    [
        ({"n": ROWS, "t": MS.cumsum() / 1e3, "timings.total": MS}, "timings.total"),
        ({"race_time": MS.cumsum() / 1e3, "lap_time_ms": MS.cumsum() % 9000, "ft": MS}, "ft"),
        ({"ft_avg": MS, "ft_max": 2 * MS, "ft_sd": MS / 9, "over_16ms": (MS > 9) * 1}, "ft_avg"),
        ({"Time.frameCount": ROWS + 40, "clock.get_rawtime": MS}, "clock.get_rawtime"),
        ({"config.durationSec": 60, "results.avgFrameMs": MS}, "results.avgFrameMs"),
        ({"n_frames": 1000 // MS, "sum_frame_ms": 1000 // MS * MS}, "sum_frame_ms"),
    ],
)
def test_the_time_is_found_among_clocks_and_tallies(columns, chosen):
    model = framecost.fit(log(**columns).drop(columns="frame"))
    assert model.time == chosen
    assert costs(model) == pytest.approx(COSTS, rel=0.05)


def test_an_uncapped_rate_gives_the_costs_under_a_cap():
    model = framecost.fit(log(fps=60, fps_real=1000 / MS, frame_ms=(16.67 * NOISE**0.05).clip(MS)))
    found = {kind: cost.ms for kind, cost in model.channels["fps_real"].costs.items()}
    assert found == pytest.approx(COSTS, rel=0.05)


def test_each_number_in_a_path_counts_the_word_that_it_touches(tmp_path):
    for npcs in (50, 100, 200):
        for lights in (4, 16, 32):
            ms = (2.5 + 0.025 * npcs + 0.15 * lights) * NOISE[:200]
            path = tmp_path / f"stress_npcs{npcs}_lights{lights}_1080p.csv"
            pd.DataFrame({"ms": ms}).to_csv(path, index=False)
    assert costs(framecost.fit(tmp_path)) == pytest.approx(
        {"npcs": 0.025, "lights": 0.15}, rel=0.02
    )


def test_a_time_with_no_unit_beside_a_rate_is_named():
    model = framecost.fit(log(fps=60 * NOISE**0.05, rawtime=MS.round()))
    assert any(each.names == ("rawtime",) and "--time" in each.message for each in model.findings)
