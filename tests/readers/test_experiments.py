"""Experiments as people write them down. One more of the count costs 0.01 ms in each."""

import json

import pytest

import framecost

COUNTS = (100, 200, 400, 800, 1600)


def time_ms(count, factor=1):
    return factor * (2 + 0.01 * count)


def cost_of(model):
    (cost,) = model.frame.costs.values()
    return cost.ms


def test_the_samples_within_runs_are_the_rows(write):
    runs = [{"seed": 7, "samples": [{"frame_ms": time_ms(n), "particles": n} for n in COUNTS]}] * 2
    model = framecost.fit(
        write("runs.json", json.dumps({"tags": ["a", "b", "c"], "runs": runs})), count="particles"
    )
    assert (model.frames.read, cost_of(model)) == (10, pytest.approx(0.01))


def test_a_frame_that_lists_its_threads_stays_the_row(write):
    frames = [{"frame_ms": time_ms(n), "npcs": n, "threads": [{"ms": 1}] * 3} for n in COUNTS]
    assert framecost.fit(write("frames.json", json.dumps(frames))).frames.read == 5


def test_bare_counts_under_titles_are_sweeps_and_a_title_may_come_again(write):
    def block(title, counts, factor):
        return (
            f"{title}\n-----\n" + "".join(f"{n}: {time_ms(n, factor)} ms\n" for n in counts) + "\n"
        )

    text = block("naive", COUNTS, 3) + block("grid", COUNTS, 1) + block("grid", (32, 64, 128), 9)
    models = framecost.fit(write("notes.txt", text), by="section")
    costs = {name: cost_of(model) for name, model in models.items()}
    assert costs == pytest.approx({"naive": 0.03, "grid": 0.01, "grid (2)": 0.09})


def test_a_documents_table_of_times_is_read_among_its_others(write):
    text = "# Setup\n\n| part | cores |\n|---|---|\n| cpu | 8 |\n| gpu | 2048 |\n\n# Results\n\n"
    text += "| boids | frame ms |\n|--:|--:|\n"
    text += "".join(f"| **{n}** | **{time_ms(n)}** |\n" for n in COUNTS)
    model = framecost.fit(write("README.md", text))
    assert cost_of(model) == pytest.approx(0.01)
    assert "ignored" in {finding.code for finding in model.findings}


def test_a_sweep_that_is_repeated_under_a_switch_is_not_pooled(write):
    rows = [(lit, n) for lit in (False, True) for n in range(1000, 13_000, 1000)]
    lines = [f"{at},{time_ms(n, 1 + lit)},{n},{lit}" for at, (lit, n) in enumerate(rows)]
    path = write("lit.csv", "\n".join(["timestamp,frame_ms,boids,lighting", *lines, ""]))
    with pytest.raises(framecost.FramecostError, match="--by lighting"):
        framecost.fit(path)


def test_a_setting_that_only_sizes_the_scene_splits_nothing(write):
    lines = [f"{n // 10},{n + run},{time_ms(n + run)}" for n in COUNTS for run in range(3)]
    model = framecost.fit(write("grid.csv", "\n".join(["grid_width,agents,ms", *lines, ""])))
    assert cost_of(model) == pytest.approx(0.01)


def test_an_unnamed_clock_is_not_offered_as_the_time(write):
    lines = [
        f"{at * 0.013:.3f},{time_ms(n):.2f},{n}" for at in range(300) for n in [101 + at * 37 % 500]
    ]
    with pytest.raises(framecost.FramecostError, match=r"Add --time 2 --unit UNIT.*: 5.54 ms with"):
        framecost.fit(write("log.csv", "\n".join([*lines, ""])))


def test_a_length_of_run_that_was_set_is_no_frame_time(write):
    lines = [f"{n},10" for n in COUNTS]
    with pytest.raises(framecost.FramecostError, match="a setting and no measured time"):
        framecost.fit(write("runs.csv", "\n".join(["objects,sim time", *lines, ""])))


def test_a_column_of_units_gives_the_unit(write):
    lines = [f"{n},us,{1000 * time_ms(n)}" for n in COUNTS]
    model = framecost.fit(
        write("long.csv", "\n".join(["agents,unit,median", *lines, ""])), time="median"
    )
    assert cost_of(model) == pytest.approx(0.01)


def test_a_score_beside_its_unit_is_the_time_and_a_set_duration_is_none(write):
    results = [
        {"warmupTime": "1 s", "entityCount": n, "score": 1000 / time_ms(n), "scoreUnit": "ops/s"}
        for n in COUNTS
    ]
    assert cost_of(framecost.fit(write("jmh.json", json.dumps(results)))) == pytest.approx(0.01)


def test_only_the_columns_that_are_named_as_times_are_methods(write):
    lines = [f"{n},{time_ms(n) / 1000},{time_ms(n, 90) / 1000},{n * 1.7}" for n in COUNTS]
    path = write("two.csv", "\n".join(["N,grid_time,naive_time,grid_result", *lines, ""]))
    with pytest.raises(framecost.FramecostError, match=r"--by column --unit UNIT,.*: 273 ms with"):
        framecost.fit(path)
    assert list(framecost.fit(path, by="column", unit="s")) == ["grid_time", "naive_time"]


def test_several_unnamed_counts_are_said_to_be_a_guess(write):
    lines = [f"{n},{time_ms(n)},{other}" for n, other in zip(COUNTS, (7, 3, 11, 2, 9), strict=True)]
    model = framecost.fit(write("bare.csv", "\n".join([*lines, ""])), time="2", unit="ms")
    assert "guessed-count" in {finding.code for finding in model.findings}


def test_keys_of_several_words_may_stand_before_an_equals_sign(write):
    text = "".join(
        f"N boids   = {n}\nCPU time  = {time_ms(n)}\nCUDA time = 1.5\n---\n" for n in COUNTS
    )
    model = framecost.fit(write("results.txt", text), time="CPU time")
    assert cost_of(model) == pytest.approx(0.01)


def test_a_line_that_names_the_setup_tells_runs_apart(write):
    runs = [(name, n, by) for name, by in (("WebGL", 1), ("WebGPU", 3)) for n in COUNTS]
    text = "".join(
        f"Renderer: {r}\nSprites: {n}\nFrame: {time_ms(n, by)} ms\n\n" for r, n, by in runs
    )
    models = framecost.fit(write("runs.md", text), by="Renderer")
    assert list(map(cost_of, models.values())) == pytest.approx([0.01, 0.03])


def test_a_count_in_proportion_to_a_round_one_was_set_and_is_kept(write):
    lines = [
        f"{12 * n},{n},{time_ms(12 * n) + run / 1e4}" for n in (1, 2, 4, 8) for run in range(3)
    ]
    model = framecost.fit(write("swarm.csv", "\n".join(["drones,groups,p50_ms", *lines, ""])))
    assert "drones" in model.counts


def test_a_sweep_from_hundredths_upwards_is_not_taken_for_ms(write):
    lines = [f"{10**power},{10**power * 4e-6}" for power in range(3, 8)]
    with pytest.raises(framecost.FramecostError, match="--unit s"):
        framecost.fit(write("scale.csv", "\n".join(["bodies,cpu_time", *lines, ""])))
