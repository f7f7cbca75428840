"""Experiments as people save them give the right cost, at once or by the first suggestion."""

import json
import re
import shlex

import numpy as np
import pytest

import framecost

LEVELS = (500, 1000, 2000, 4000, 8000)
SLOW, QUICK = 0.002, 0.0005
TWO = (("naive", SLOW), ("grid", QUICK))
OPTIONS = re.compile(r"""(?: ?--(?:skip-bad|[a-z]+ (?:"[^"]*"|[\w,=]*\w)))+""")


def ms(n, cost=SLOW):
    return round(1 + cost * n, 6)


def table(header, row, *variants, levels=LEVELS):
    lines = (row(n, *variant) for variant in variants or [()] for n in levels)
    return header + "\n" + "".join(",".join(map(str, line)) + "\n" for line in lines)


def log(n, cost=SLOW, header="frame,ms"):
    return table(header, lambda frame: (frame, ms(n, cost) + frame % 2 / 100), levels=range(8))


def fit_as_suggested(path, suggestion=0):
    """The options that the refusal gives, if there is one, and the costs by group and kind."""
    typed, options = "", {}
    try:
        found = framecost.fit(path)
    except framecost.FramecostError as error:
        typed = OPTIONS.findall(str(error))[suggestion].strip()
        if "UNIT" in typed:
            typed = typed.replace("UNIT", re.search(r"s with --unit (\w+)", str(error))[1])
        words = shlex.split(typed.replace("--skip-bad", "--skip_bad yes"))
        for option, value in zip(words[::2], words[1::2], strict=True):
            if option == "--where":
                options.setdefault("where", {}).update([value.split("=", 1)])
            else:
                options[option[2:]] = option == "--skip_bad" or value
        found = framecost.fit(path, **options)
    models = found if "by" in options else {"": found}
    costs = {name: model.channels[model.time].costs for name, model in models.items()}
    return typed, {
        name: {kind: round(cost.ms, 6) for kind, cost in own.items() if cost.ms is not None}
        for name, own in costs.items()
    }


def both(kind, slow="naive", quick="grid"):
    return {slow: {kind: SLOW}, quick: {kind: QUICK}}


def alone(kind):
    return "", {"": {kind: SLOW}}


FILES = {
    "rival timers": (
        table("boids,CPU_ms,CUDA_ms", lambda n: (n, ms(n), ms(n, QUICK))),
        ("--by column", both("boids", "CPU_ms", "CUDA_ms")),
    ),
    "a thread beside a longer timer": (
        table("boids,update_ms,render_ms", lambda n: (n, ms(n), ms(n, QUICK))),
        ("--by column", both("boids", "update_ms", "render_ms")),
    ),
    "a ratio of two methods": (
        table("n,one,two,gain", lambda n: (n, ms(n), ms(n, QUICK), ms(n) / ms(n, QUICK))),
        ("--by column --unit ms", both("n", "one", "two")),
    ),
    "a total beside its share for each entity": (
        table("entities,TotalTime,Time", lambda n: (n, ms(n), 1000 * ms(n) / n)),
        alone("entities"),
    ),
    "a time for each entity": (
        table("entities,ns/entity", lambda n: (n, 1e6 * ms(n) / n)),
        alone("entities"),
    ),
    "runs of one length": (
        table("cubes,frames,duration (s)", lambda n: (n, 15_300, 15.3 * ms(n)), levels=[500])
        + "1000,10200,30.6\n2000,6120,30.6\n4000,3400,30.6\n8000,1800,30.6\n",
        alone("cubes"),
    ),
    "ditto marks": (
        "method,n,ms\n"
        + "".join(
            f"{name if n == 500 else '~'},{n},{ms(n, cost)}\n" for name, cost in TWO for n in LEVELS
        ),
        ("--by method", both("n")),
    ),
    "a count in merged cells": (
        "boids,method,ms\n" + "".join(f"{n},naive,{ms(n)}\n,grid,{ms(n, QUICK)}\n" for n in LEVELS),
        ("--by method", both("boids")),
    ),
    "a setting with a plural name": (
        table("boids,lanes,ms", lambda n, k, cost: (n, k, ms(n, cost)), (1, SLOW), (4, QUICK)),
        ("--by lanes", both("boids", "1", "4")),
    ),
    "a setting in bytes": (
        table("boids,bytes,ms", lambda n, k, cost: (n, k, ms(n, cost)), (64, SLOW), (16, QUICK)),
        ("--by bytes", both("boids", "64", "16")),
    ),
    "a setting that hardly matters": (
        table("n,BS,ms", lambda n, size: (n, size, ms(n)), [32], [64], [128]),
        alone("n"),
    ),
    "versions": (
        table("version,n,ms", lambda n, v, c: (v, n, ms(n, c)), ("v1", SLOW), ("v2", QUICK)),
        ("--by version", both("n", "v1", "v2")),
    ),
    "a mean that was measured at each count": (
        table("agent_count,mean_message_count,ms", lambda n: (n, n, ms(n))),
        alone("agent_count"),
    ),
    "a load beside a constant count": (
        table("actors,vertices,ms", lambda n: (3, n, ms(n))),
        alone("vertices"),
    ),
    "counts in labels beside a column that other tests change": (
        table("test,actors,ms", lambda n: (f"plot of {n} cells", 3, ms(n))) + "volume,12,40\n",
        alone("cells"),
    ),
    "a placeholder in a column with no header": (
        "250,-1\n" + table("", lambda n: (n, round(1000 / ms(n), 6))).lstrip(),
        ("--time 2 --unit fps", {"": {"1": SLOW}}),
    ),
    "pairs under a worded header": (
        "Window: 800 by 600\nParticles and FPS:\n500/500\n2000/200\n4500/100\n",
        alone("Particles"),
    ),
    "a result in two units": (
        table("boids,result", lambda n: (n, f"{ms(n)} ms / {1000 / ms(n):.0f} fps")),
        alone("boids"),
    ),
    "a table in a block of code": (
        "# Flock 2\n\n"
        + "It needs 2 cores.\n" * 9
        + "```\n"
        + table("boids,ms", lambda n: (n, ms(n)))
        + "```\n"
        + "It has 3 modes.\n" * 9,
        alone("boids"),
    ),
    "results set as headings": (
        "".join(
            f"## {name}\n\n### Notes\n\n"
            + "".join(f"### {n} bees | frame time: {ms(n, cost)} ms\n\n" for n in LEVELS)
            for name, cost in TWO
        ),
        ("--by section", both("bees")),
    ),
    "headings after dashes": (
        "".join(
            f"-- {name}\n(warmed up)\n" + "".join(f"{n} boids: {ms(n, c)} ms\n" for n in LEVELS)
            for name, c in TWO
        ),
        ("--by section", both("boids")),
    ),
    "a machine named above its results": (
        "".join(
            f"GPU: Acme {name}\nResults\n"
            + "".join(f"sprites: {n}\nframe: {ms(n, c)} ms\n" for n in LEVELS)
            for name, c in TWO
        ),
        ("--by GPU", both("sprites", "Acme naive", "Acme grid")),
    ),
    "a label that repeats the count": (
        table("name,boids,ms", lambda n, name, c: (f"{name}_{n}", n, ms(n, c)), *TWO),
        ("--by name", both("boids")),
    ),
    "a column of frames for each count": (
        "frame,"
        + ",".join(f"{n} boids" for n in LEVELS)
        + "\n"
        + "".join(f"{i}," + ",".join(f"{ms(n):.2f}" for n in LEVELS) + "\n" for i in range(9)),
        ("--time value --unit ms", {"": {"boids": SLOW}}),
    ),
    "numbered records": (
        json.dumps({f"pass_{i}": {"boids": n, "ms": ms(n)} for i, n in enumerate(LEVELS)}),
        alone("boids"),
    ),
    "a log for each benchmark": (
        json.dumps(
            {name: {"frames": [{"x": n, "ms": ms(n, c)} for n in LEVELS]} for name, c in TWO}
        ),
        ("--by case", both("x")),
    ),
}


@pytest.mark.parametrize("shape", FILES)
def test_a_file_gives_the_right_costs(write, shape):
    content, expected = FILES[shape]
    assert fit_as_suggested(write("a.txt", content)) == expected


FOLDERS = {
    "a sweep for each method": (
        {f"{name}.csv": table("n,ms", lambda n, c=c: (n, ms(n, c))) for name, c in TWO},
        ("--by variant", both("n")),
    ),
    "a setting beside the count": (
        {f"{n}_boids_{k}threads.csv": log(n, SLOW / k) for n in LEVELS for k in (1, 4)},
        ("--by variant", both("boids", "1threads", "4threads")),
    ),
    "a count in each file's metadata": (
        {f"run{i}.csv": f"# numParticles: {n}\n" + log(n) for i, n in enumerate(LEVELS)},
        alone("numparticles"),
    ),
    "words run together": (
        {f"{n}{name.title()}Drop.csv": log(n, cost) for n in LEVELS for name, cost in TWO},
        ("--by variant", both("count", "Naive", "Grid")),
    ),
    "no time's name, and a stray file": (
        {f"n{n}.csv": log(n, header="frame,y") for n in LEVELS} | {"setup.txt": "fast\n"},
        ("--time y --unit ms --skip-bad", {"": {"n": SLOW}}),
    ),
    "a column with no header": (
        {f"{n}_boids.txt": f"{ms(n) + 0.5}\n" * 5 for n in LEVELS},
        ("--time 1 --unit ms", {"": {"boids": SLOW}}),
    ),
}


@pytest.mark.parametrize("shape", FOLDERS)
def test_a_folder_gives_the_right_costs(write, tmp_path, shape):
    files, expected = FOLDERS[shape]
    for name, content in files.items():
        write(name, content)
    assert fit_as_suggested(tmp_path) == expected


def test_a_file_with_no_count_in_its_name_is_not_taken_for_none(write, tmp_path):
    for n in (*LEVELS, 0):
        write(f"{n}_boids.csv" if n else "best.csv", log(n or 90_000))
    with pytest.raises(framecost.FramecostError, match=r"best\.csv: has no count in its path"):
        framecost.fit(tmp_path)
    cost = framecost.fit(tmp_path, skip_bad=True).channels["ms"].costs["boids"]
    assert cost.ms == pytest.approx(SLOW)


def test_variants_are_pooled_on_purpose(write, tmp_path):
    for name, content in FOLDERS["a sweep for each method"][0].items():
        write(name, content)
    model = framecost.fit(tmp_path, where={"variant": "*"}, method="ols")
    assert model.channels["ms"].costs["n"].ms == pytest.approx((SLOW + QUICK) / 2)


def test_an_unsure_number_in_the_paths_is_offered_as_a_pattern(read_all, write):
    paths = [write(f"lamp_{n}.csv", log(n)) for n in (1, 2, 4)]
    assert '--from-path "lamp_{lamp}.csv"' in read_all(*paths)[0].findings[0].message
    assert [c.counts["lamp"][0] for c in read_all(*paths, from_path="lamp_{lamp}")] == [1, 2, 4]


def test_the_way_to_keep_one_names_a_setting_that_matters_only_elsewhere(write):
    cases = [("fine", 1, SLOW), ("fine", 3, SLOW), ("wide", 1, SLOW), ("wide", 3, QUICK)]
    content = table("method,n,k,ms", lambda n, name, k, c: (name, n, k, ms(n, c)), *cases)
    typed, costs = fit_as_suggested(write("a.csv", content), suggestion=1)
    assert (typed, costs) == ("--where method=fine --where k=1", {"": {"n": SLOW}})


@pytest.mark.parametrize(("name", "states"), [("culling", ["off", "on"]), ("use_grid", [0, 1])])
def test_a_long_log_that_repeats_its_sweep_under_a_switch_is_not_pooled(write, name, states):
    rows = [(s, n, ms(n, c)) for s, (_, c) in zip(states, TWO, strict=True) for n in LEVELS]
    content = table(f"frame,{name},n,ms", lambda i: (i, *rows[i // 200]), levels=range(2000))
    assert fit_as_suggested(write("a.csv", content)) == (
        f"--by {name}",
        both("n", *map(str, states)),
    )


def test_the_least_of_some_repeats_is_no_count(read):
    content = table("n,T(1),T(2),T min", lambda n: (n, n + 9, n + 7, n + 7))
    assert list(read(content, time="T(1)", unit="ms").counts) == ["n"]


def test_a_sheets_name_gives_its_count(read_all, tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    book.remove(book.active)
    for n in LEVELS:
        sheet = book.create_sheet(f"{n} cubes")
        for row in (["frame", "ms"], [1, ms(n)], [2, ms(n)]):
            sheet.append(row)
    book.save(path := tmp_path / "a.xlsx")
    assert fit_as_suggested(path) == alone("cubes")
    assert read_all(path, where={"sheet": "500 cubes"})[0].times["ms"][0] == ms(500)


@pytest.mark.parametrize("name", ["Collisions", "collision_count"])
@pytest.mark.parametrize("crates", [lambda i: 500, lambda i: 10 + 10 * (i // 5)])
def test_a_running_total_is_no_count(read, name, crates):
    row = lambda i: (i, ms(crates(i)), crates(i), int(i**2.2))  # noqa: E731
    capture = read(table(f"frame,ms,crates,{name}", row, levels=range(300)))
    assert list(capture.counts) == ["crates"]
    assert "running total" in capture.ignored[name]


def test_of_nameless_columns_that_move_together_the_steadiest_is_offered(refusal, read):
    wobble = np.random.default_rng(0).integers(0, 30, 100).repeat(4)
    row = lambda i: (ms(min(i, 250)), 90 * min(i, 250) + wobble[i], min(i, 250))  # noqa: E731
    content = table("", row, levels=range(400)).lstrip()
    assert "Add --count 3." in refusal(content, time="1", unit="ms")


def test_a_time_that_is_too_short_for_all_entities_is_reported(read):
    capture = read("n,time_ns\n1000,3.5\n100000,3.1\n10000000,3.2\n")
    assert "itself the cost" in capture.findings[0].message


def test_other_lists_of_times_in_json_are_named(read):
    rows = [{"boids": n, "ms": ms(n)} for n in LEVELS]
    capture = read(json.dumps({"loading": [{"step": "a", "time": 4}], "frames": rows}))
    assert "'frames'. The times in loading" in capture.findings[0].message


def test_a_last_number_with_as_many_figures_as_the_rest_is_whole(read):
    content = table("n,ms", lambda n: (n, f"{1.23457 * n:.6g}"), levels=range(61, 100))
    assert read(content + "9000,11111.1").times["ms"][-1] == 11111.1


def test_a_time_that_is_always_zero_is_refused(refusal):
    assert "'add' is 0 in every row" in refusal("n,add\n1,0\n2,0\n", time="add", unit="s")


def test_the_number_of_a_named_camera_is_no_count(refusal):
    cameras = [(0, "near", QUICK), (1, "far", QUICK), (2, "above", SLOW)]
    row = lambda n, at, name, cost: (n, at, name, ms(n, cost))  # noqa: E731
    assert "--by bookmark," in refusal(table("count,bookmark,bookmark_name,ms", row, *cameras))


def test_other_methods_rates_beside_a_named_one_are_no_counts(read):
    row = lambda n: (n, *(round(k / ms(n)) for k in (1000, 1100, 1250)))  # noqa: E731
    capture = read(table("size,sweep,hash_table,naive_collisions", row), time="sweep", unit="fps")
    assert list(capture.counts) == ["size"]


def test_how_much_slower_a_row_is_tells_no_methods_apart(read):
    row = lambda n: (n, ms(n), f"~{ms(n) / 2:.1f}× slower" if n > 1000 else "1×")  # noqa: E731
    assert read(table("entities,ms,Relative", row)).frames == len(LEVELS)


@pytest.mark.parametrize("name", ["hitch_abs", "raw_actors_p95"])
def test_what_was_measured_at_each_count_is_no_kind(read, name):
    measured = dict(zip(LEVELS, (3, 0, 17, 9, 41), strict=True))
    content = table(f"n,ms,{name}", lambda n: (n, ms(n) + measured[n] / 10, measured[n]))
    assert list(read(content).counts) == ["n"]


@pytest.mark.parametrize(("other", "fitted"), [("textures", True), ("enemies", False)])
def test_triangles_that_explain_the_time_are_fitted_but_not_beside_entities(read, other, fitted):
    rng = np.random.default_rng(0)
    rows = zip(rng.integers(16, 34, 40), rng.integers(1000, 9000, 40), strict=True)
    content = table(f"{other},triangles,ms", lambda row: (*row, ms(row[1])), levels=list(rows))
    assert ("triangles" in read(content).counts) == fitted


def test_markers_in_nanoseconds_that_seldom_run_are_timers(read):
    rng = np.random.default_rng(0)

    def row(frame):
        blocks, tick_ns = (
            500 + frame // 50 * 20,
            (frame % 3 == 0) * rng.integers(900_000, 1_200_000),
        )
        terrain_ns = (frame % 97 == 50) * rng.integers(5_000_000, 9_000_000)
        main_ns = 4_000_000 + 1000 * blocks + tick_ns + terrain_ns + rng.integers(100_000)
        return frame, main_ns, tick_ns, terrain_ns, blocks

    header = "Frame Number,Main Thread,ServerFixedUpdate,TerrainGeneration,Blocks"
    capture = read(table(header, row, levels=range(1000)), unit="ns")
    assert list(capture.counts) == ["Blocks"]
    assert list(capture.parts.ms) == ["ServerFixedUpdate", "TerrainGeneration"]
