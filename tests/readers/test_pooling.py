"""Unlike things are kept apart, or else a finding names them and the way to their right costs."""

import numpy as np
import pytest

import framecost

LEVELS = (500, 1000, 2000, 4000, 8000)
SLOW, QUICK = 0.002, 0.0005


def sweep(cost, levels=LEVELS, header="n,ms\n"):
    return header + "".join(f"{n},{1 + cost * n}\n" for n in levels)


def log(ms):
    return "frame,ms\n" + "".join(f"{i},{ms + i % 2 / 100}\n" for i in range(8))


def cost(model):
    [only] = model.channels[model.time].costs.values()
    return round(only.ms, 6)


def costs(path, by):
    return {name: cost(model) for name, model in framecost.fit(path, by=by).items()}


def said(model, code="pooled"):
    return " ".join(finding.message for finding in model.findings if finding.code == code)


def test_a_number_that_only_some_names_have_is_part_of_the_variant(write, tmp_path):
    truth = {"cpu": 0.004, "gpu1": SLOW, "gpu2": QUICK}
    for name, each in truth.items():
        write(f"times-{name}.csv", sweep(each))
    assert costs(tmp_path, "variant") == truth


@pytest.mark.parametrize("names", [("v1", "v2"), ("a", "b"), ("2024-03-01", "2024-03-02")])
def test_unlike_files_are_named_whatever_they_are_called(write, tmp_path, names):
    truth = {f"{name}.csv": each for name, each in zip(names, (SLOW, QUICK), strict=True)}
    for name, each in truth.items():
        write(name, sweep(each))
    assert said(framecost.fit(tmp_path)).endswith("use --by file.")
    assert costs(tmp_path, "file") == truth


def test_only_the_group_with_unlike_files_has_the_finding(write, tmp_path):
    for run, each in enumerate((SLOW, SLOW, QUICK), 1):
        write(f"grid_run{run}.csv", sweep(each))
        write(f"naive_run{run}.csv", sweep(0.01))
    models = framecost.fit(tmp_path, by="variant")
    assert "grid_run3.csv stands out" in said(models["grid"])
    assert not said(models["naive"])


def test_by_file_keeps_the_files_of_one_sweep_together(write, tmp_path):
    for test, each in ((1, SLOW), (2, QUICK)):
        for n in LEVELS:
            write(f"test{test}/boids_{n}.csv", log(1 + each * n))
    assert said(framecost.fit(tmp_path)).endswith("use --by file.")
    assert costs(tmp_path, "file") == {"test1/boids_#.csv": SLOW, "test2/boids_#.csv": QUICK}


@pytest.mark.parametrize(("last_ms", "named"), [(800, True), (20, False)])
def test_a_file_that_no_growth_law_explains_is_named(write, tmp_path, last_ms, named):
    for n, ms in ((1, 1), (5, 3), (10, 5), (20, last_ms)):
        write(f"{n}_cubes.csv", log(ms))
    assert ("20_cubes.csv takes 800 ms" in said(framecost.fit(tmp_path))) == named


def test_rows_in_no_order_are_not_cut_into_scraps(write):
    rows = 2 * (sweep(SLOW, header="") + sweep(QUICK, header="")).splitlines()
    order = (4, 0, 9, 6, 13, 2, 18, 5, 14, 11, 3, 17, 19, 10, 8, 1, 12, 15, 7, 16)
    path = write("a.csv", "n,ms\n" + "".join(f"{rows[at]}\n" for at in order))
    assert "differ by 2.5 times" in said(framecost.fit(path))


@pytest.mark.parametrize(("second", "named"), [(QUICK, True), (SLOW, False)])
def test_unlike_runs_in_one_log_are_named(write, second, named):
    levels = np.repeat(LEVELS, 50)
    path = write("a.csv", sweep(SLOW, levels) + sweep(second, levels, ""))
    assert bool(said(framecost.fit(path))) == named


def test_an_id_under_which_the_times_differ_is_named(write):
    truth = {"1": SLOW, "2": QUICK, "3": 0.001, "4": 0.003}
    rows = (f"{test},{n},{1 + each * n}\n" for n in LEVELS for test, each in truth.items())
    path = write("a.csv", "test_id,n,ms\n" + "".join(rows))
    assert said(framecost.fit(path)).endswith("use --by test_id.")
    assert costs(path, "test_id") == truth


@pytest.mark.parametrize("heading", ["<b>On <u>{}</u></b>", "<h3>On {}</h3>", "\nOn {}"])
def test_a_line_that_heads_records_is_their_label(write, heading):
    text = ""
    for version, each, levels in (("v1.2", SLOW, (3000, 500)), ("v1.3", QUICK, (700, 9000, 1500))):
        text += heading.format(version) + "\n"
        text += "".join(f"Geometry: {n}\nAvg FPS: {1000 / (1 + each * n):.4f}\n" for n in levels)
    assert costs(write("a.txt", text), "section") == {"On v1.2": SLOW, "On v1.3": QUICK}


@pytest.mark.parametrize("layout", ["{0}\n{1}", "{1}\n{0}", "{0}{1}"])
def test_a_table_with_no_count_is_skipped(write, layout):
    other = "Culling,ms\nfrustum,3.1\nall,2.2\nsome,2.5\n"
    model = framecost.fit(write("a.csv", layout.format(sweep(SLOW), other)))
    assert (cost(model), said(model, "ignored")) == (SLOW, "Skipped the table 'Culling': no count.")


def test_a_log_with_no_header_keeps_its_count(read):
    rng = np.random.default_rng(0)
    counts = 120 + np.arange(2000) // 20 + rng.integers(0, 4, 2000)
    rows = (f"{n},{30 * n + rng.integers(500)}\n" for n in counts)
    assert list(read("".join(rows), time="2", unit="us").counts) == ["1"]


def test_a_median_beside_its_mean_is_no_second_timer(read):
    rows = (f"{n},{n / 100},{n / 310},{n / 300}\n" for n in LEVELS)
    capture = read("n,frame_ms,logic_median_ms,logic_mean_ms\n" + "".join(rows))
    assert list(capture.parts.ms) == ["logic_mean_ms"]


def test_a_time_that_is_named_as_a_rate_is_doubted(write):
    path = write("a.csv", sweep(SLOW, header="n,fps\n"))
    assert said(framecost.fit(path), "unit").endswith("add --unit ms.")
    assert cost(framecost.fit(path, unit="ms")) == SLOW


def test_a_time_of_many_frames_is_said_to_be_one(write):
    path = write("a.csv", sweep(SLOW, header="n,time for 100 frames (ms)\n"))
    assert "a whole run of 100 frames" in said(framecost.fit(path), "whole-run")


def test_a_fraction_in_the_names_is_a_setting(write, tmp_path):
    truth = {"theta0.5": SLOW, "theta0.7": 0.0017}
    for name, each in truth.items():
        for n in LEVELS:
            write(f"boids_{n}_{name}.csv", log(1 + each * n))
    assert costs(tmp_path, "variant") == truth


def test_comments_above_repeated_sweeps_are_their_labels(write):
    text = sweep(SLOW, header="n,ms\n# naive\n") + sweep(0.0017, header="# grid\n")
    assert costs(write("a.csv", text), "section") == {"naive": SLOW, "grid": 0.0017}


def test_numbered_runs_are_repeats(write):
    rows = "".join(f"{n} boids: {1 + SLOW * n} ms\n" for n in LEVELS)
    assert cost(framecost.fit(write("a.txt", f"Run 1\n{rows}\nRun 2\n{rows}"))) == SLOW


def test_files_with_unlike_time_columns_are_named(write, tmp_path):
    write("r1.csv", sweep(SLOW, header="n,cpu_ms\n"))
    write("r2.csv", sweep(SLOW, header="n,gpu_ms\n"))
    assert "cpu_ms and gpu_ms" in said(framecost.fit(tmp_path))


@pytest.mark.parametrize(("each", "doubted"), [(SLOW, False), (0.2, True)])
def test_an_unusual_frame_time_with_no_unit_is_doubted(write, each, doubted):
    model = framecost.fit(write("a.csv", sweep(each, header="n,frametime\n")))
    assert bool(said(model, "unit")) == doubted
