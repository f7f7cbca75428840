"""The options that a refusal suggests, typed as they stand, lead to the right cost."""

import re
import shlex

import pytest

import framecost

LEVELS = (500, 1000, 2000, 4000, 8000)
SLOW, QUICK = 0.002, 0.0005
SUGGESTION = re.compile(r"""(?: ?--(?:by|time|unit|where|decimal) (?:"[^"]*"|[\w,=]*\w))+""")


def ms(n, cost=SLOW):
    return 1 + cost * n


def rows(header, row, *variants):
    lines = (row(n, *variant) for variant in variants or [()] for n in LEVELS)
    return header + "\n" + "".join(",".join(map(str, line)) + "\n" for line in lines)


def fps(n, cost=SLOW):
    return round(1000 / ms(n, cost), 4)


WIDE = rows("boids,brute,grid", lambda n: (n, fps(n), fps(n, QUICK)))
TWO = (("naive", SLOW), ("grid", QUICK))
FILES = {
    "unnamed rates": WIDE,
    "no header": rows("", lambda n: (n, fps(n))).lstrip(),
    "no name for the count": WIDE.replace("boids", ""),
    "named times": rows("n,naive_ms,grid_ms", lambda n: (n, ms(n), ms(n, QUICK))),
    "seconds": rows("agents,step", lambda n: (n, ms(n) / 1000)),
    "microseconds": rows("n,frametime", lambda n: (n, ms(n) * 1000)),
    "nanoseconds": rows("n,Main Thread", lambda n: (n, ms(n) * 1e6)),
    "a name with a space": rows("n,our result", lambda n: (n, ms(n) + 0.25)),
    "a label": rows("n,method,ms", lambda n, name, cost: (n, name, ms(n, cost)), *TWO),
    "a label and no time": rows("n,method,y", lambda n, name, cost: (n, name, fps(n, cost)), *TWO),
    "two labels": rows(
        "n,api,threads,ms",
        lambda n, api, threads, cost: (n, api, threads, ms(n, cost)),
        *[("gl", 1, SLOW), ("gl", 8, QUICK), ("vk", 1, SLOW), ("vk", 8, QUICK)],
    ),
    "a label and columns": rows(
        "n,api,brute,grid", lambda n, api: (n, api, fps(n), fps(n, QUICK)), ["gl"], ["vk"]
    ),
    "two header rows": rows(",fps,\nboids,brute,grid", lambda n: (n, fps(n), fps(n, QUICK))),
    "merged header cells": rows(
        ",Naive,,Grid,\nboids,ms,min ms,ms,min ms", lambda n: (n, ms(n), 0.5, ms(n, QUICK), 0.4)
    ),
    "stacked tables": WIDE + "\n" + rows("sprites,ms", lambda n: (n, ms(n))),
    "tables side by side": rows("boids,ms,,props,ms", lambda n: (n, ms(n), "", n, ms(n, QUICK))),
    "titled sweeps in a log": "".join(
        f"=== {name} ===\n" + "".join(f"n={n} avg={ms(n, cost)}ms\n" for n in LEVELS)
        for name, cost in TWO
    ),
    "methods in sentences": "".join(
        f"{name}: {n} bodies took {ms(n, cost)} ms\n" for n in LEVELS for name, cost in TWO
    ),
    "a Markdown table": "|method|n|Mean|\n|-|--|--:|\n"
    + "".join(f"|{name}|{n}|{ms(n, cost)} ms|\n" for name, cost in TWO for n in LEVELS),
    "counts in labels": rows(
        "test,ms", lambda n, name, cost: (f"{name} with {n} boids", ms(n, cost)), *TWO
    ),
    "rates named as devices": rows("sprites,CPU", lambda n: (n, fps(n))),
    "a column for each count": "".join(
        ",".join(map(str, line)) + "\n"
        for line in (
            ["boids", *LEVELS],
            *([name, *(fps(n, cost) for n in LEVELS)] for name, cost in TWO),
        )
    ),
}


def with_first_unit(message):
    message, _, units = message.partition(" Choose the UNIT")
    return message.replace("UNIT", re.search(r"--unit (\w+)", units)[1]) if units else message


def follow(path, choose):
    """The models after taking one suggestion from each line of each refusal, and the refusals."""
    options = {}
    for refusals in range(4):
        try:
            found = framecost.fit(path, **options)
        except framecost.FramecostError as error:
            lines = with_first_unit(str(error)).splitlines()
        else:
            return list(found.values()) if "by" in options else [found], refusals
        for words in (shlex.split(choose(SUGGESTION.findall(line))) for line in lines):
            for option, value in zip(words[::2], words[1::2], strict=True):
                if option == "--where":
                    options.setdefault("where", {}).update([value.split("=", 1)])
                else:
                    options[option.removeprefix("--")] = value
    raise AssertionError(lines)


def for_all(suggestions):
    return next((each for each in suggestions if "--by" in each), suggestions[0])


def for_one(suggestions):
    return next((each for each in suggestions if "--by" not in each), suggestions[0])


def costs(models):
    channels = (model.channels[model.time] for model in models)
    return {round(cost.ms, 6) for channel in channels for cost in channel.costs.values()}


@pytest.mark.parametrize("shape", FILES)
def test_the_first_refusal_gives_every_option_that_is_needed(write, shape):
    models, refusals = follow(write("a.csv", FILES[shape]), for_all)
    assert (refusals, costs(models)) == (1, {SLOW, QUICK} if len(models) > 1 else {SLOW})


@pytest.mark.parametrize("shape", FILES)
def test_the_suggestions_to_choose_one_lead_to_a_right_cost(write, shape):
    models, _ = follow(write("a.csv", FILES[shape]), for_one)
    assert costs(models) in ({SLOW}, {QUICK})


@pytest.mark.parametrize("shape", FILES)
def test_inspect_shows_a_file_that_fit_refuses(write, shape):
    path = write("a.csv", FILES[shape])
    assert framecost.inspect(path).to_frame()["frames"].min() == len(LEVELS)


def test_inspect_gives_the_columns_and_the_way_on(command, write):
    shown = " ".join(command("inspect", write("a.csv", WIDE), check=True).stdout.split())
    assert "boids: count; 500 to 8000" in shown
    assert "--by column --unit fps" in shown


@pytest.mark.parametrize(
    ("shape", "time", "unit"),
    [
        ("seconds", "step", "s"),
        ("nanoseconds", "Main Thread", "ns"),
        ("unnamed rates", "grid", "fps"),
    ],
)
def test_the_unit_of_a_named_time_is_checked(refusal, shape, time, unit):
    assert f"--unit {unit}." in with_first_unit(refusal(FILES[shape], time=time))


def test_a_stated_unit_is_final(read):
    assert read(FILES["seconds"], time="step", unit="ms").times["step"][0] == 0.002
    assert read("n,frame_ms\n1,0.001\n2,0.002\n").times["frame_ms"][0] == 0.001


def test_a_settings_file_beside_each_log_does_not_hide_the_way_on(tmp_path):
    for n in LEVELS:
        (folder := tmp_path / f"{n}_boids").mkdir()
        (folder / "config.json").write_text('{"viewport": {"width": 2560}, "pipeline": "deferred"}')
        (folder / "data.csv").write_text("frame,ms\n" + f"0,{ms(n)}\n1,{ms(n)}\n")
    with pytest.raises(framecost.FramecostError, match="--by variant --skip-bad"):
        framecost.fit(tmp_path)
