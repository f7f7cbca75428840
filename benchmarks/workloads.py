"""The simulated inputs that `benchmarks.speed` times, each written into a folder."""

import gzip
import json
import sys

import numpy as np
import polars as pl

import framecost
from benchmarks.simulate import TROUBLED, Play, make_game, simulate
from benchmarks.simulate_level import make_level, walk_level
from benchmarks.simulate_unreal import TYPICAL, simulate_unreal, write_unreal


def play(frames, kinds=4, seed=41, **how):
    """A troubled play as a polars table."""
    capture = simulate(make_game(41, kinds), Play(frames=frames, **TROUBLED | how), seed)
    return pl.DataFrame({name: column.to_numpy() for name, column in capture.items()})


def csv(folder, table, name="play.csv", **dialect):
    table.write_csv(folder / name, **dialect)
    return folder / name


def unreal(folder, frames):
    return write_unreal(folder / "Profile.csv", simulate_unreal(41, frames))


def model(folder, frames=6000, kinds=4, seed=41, name="model.json"):
    framecost.fit(csv(folder, play(frames, kinds, seed))).save(folder / name)
    return folder / name


def text(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def _plain_case(frames, kinds=4, **how):
    costs = make_game(41, kinds).costs
    return lambda folder: [csv(folder, play(frames, kinds, **how)), frames, "ms", *costs]


PEER_CASES = {
    "10,000 frames, 4 kinds": _plain_case(10_000),
    "1,000,000 frames, 4 kinds": _plain_case(1_000_000),
    "100,000 Unreal frames, 300 columns": lambda folder: [
        unreal(folder, 100_000),
        100_000,
        "FrameTime",
        *(f"ActorCount/{kind}" for kind in TYPICAL),
    ],
    "30,000 frames, 500 kinds": _plain_case(30_000, 500),
    "the same, noisy and on ramps": _plain_case(
        30_000, 500, noise=0.25, hitch_rate=0.05, motion="ramps"
    ),
    "a table of 20 rows": lambda folder: [
        csv(folder, play(20, motion="shuffled", hold=2, warm_up=0, spawn=0, hitch_rate=0)),
        20,
        "ms",
        *make_game(41).costs,
    ],
}


def _level_case(assets):
    def write(folder):
        level = make_level(41, assets, unplaced=0)
        play = walk_level(level, 41, 20_000, cell_frames=max(8000 // assets, 2))
        play.to_csv(folder / "play.csv", index=False)
        level.catalogue.to_csv(folder / "catalogue.csv")
        return [folder / "play.csv", "--assets", folder / "catalogue.csv"]

    return write


ASSET_CASES = {f"20,000 frames, {n:,} assets": _level_case(n) for n in (2000, 5000)}


def _captures(folder, number):
    for seed in range(number):
        csv(folder, play(3000, seed=seed), f"run{seed}.csv")
    return folder


def _nights(folder, number):
    models = [framecost.fit(csv(folder, play(3000, seed=seed))).to_json() for seed in range(20)]
    (folder / "store").mkdir()
    for night, at in enumerate(np.random.default_rng(0).integers(20, size=number)):
        stored = json.loads(models[at])
        stored["labels"]["build"] = str(night)
        stored["captures"][0]["fingerprint"] = str(night)
        text(folder / "store", f"{night}.json", json.dumps(stored))
    return folder / "store"


def _log(folder, frames):
    line = "[12:00:05] PERF a={1} b={2} c={3} d={4} frame={5}ms\n"
    return text(folder, "game.log", "".join(line.format(*row) for row in play(frames).rows()))


def _trace(folder, frames):
    events, clock = [], 0.0
    for _, count, *_, ms in play(frames).rows():
        events.append({"name": "boids", "ph": "C", "ts": clock, "pid": 1, "args": {"n": count}})
        events.append(
            {"name": "Frame", "ph": "X", "ts": clock, "dur": ms * 1000, "pid": 1, "tid": 1}
        )
        clock += ms * 1000
    return text(folder, "trace.json", json.dumps({"traceEvents": events}))


def _presentmon(folder, frames):
    first = {"Application": "game.exe", "ProcessID": 1, "SwapChainAddress": "0x1"}
    table = play(frames).select(**{k: pl.lit(v) for k, v in first.items()}, MsBetweenPresents="ms")
    return csv(folder, table)


def _stored(name, write):
    def make(folder, frames):
        write(play(frames), folder / name)
        return folder / name

    return make


def _workbook(table, path):
    import pandas as pd

    pd.DataFrame(table.to_dict(as_series=False)).to_excel(path, index=False)


def _fit(make, *options):
    return lambda folder, size: ["fit", make(folder, size), "--json", *options]


def _played(**how):
    return lambda folder, frames: csv(folder, play(frames, **how))


def _api(folder, frames):
    script = "import sys, framecost, pandas; framecost.fit(pandas.read_csv(sys.argv[1])).to_frame()"
    return [sys.executable, "-c", script, csv(folder, play(frames))]


def _on_model(command, *options):
    return lambda folder, kinds: [command, model(folder, 30_000, kinds), *options]


def _assets_model(folder, assets):
    path, _, catalogue = _level_case(assets)(folder)
    framecost.fit(path, assets=catalogue).save(folder / "model.json")
    return folder / "model.json"


WIDE_CASES = {
    "--help": (1, "run", lambda folder, size: ["--help"]),
    "fit, steps": (1_000_000, "frames", _fit(_played())),
    "fit, counts change on every frame": (100_000, "frames", _fit(_played(motion="ramps"))),
    "fit, capped": (100_000, "frames", _fit(_played(cap_ms=10.0))),
    "fit --method ols": (100_000, "frames", _fit(_played(), "--method", "ols")),
    "fit, many kinds": (10, "kinds", _fit(lambda folder, n: csv(folder, play(100_000, n)))),
    "fit, many captures": (500, "captures", _fit(_captures)),
    "fit, Unreal with 300 columns": (20_000, "frames", _fit(unreal)),
    "fit, semicolons and decimal commas": (
        100_000,
        "frames",
        _fit(lambda folder, n: csv(folder, play(n), separator=";", decimal_comma=True)),
    ),
    "fit, gzip": (
        100_000,
        "frames",
        _fit(lambda f, n: text(f, "play.csv.gz", gzip.compress(play(n).write_csv().encode(), 1))),
    ),
    "fit, Parquet": (100_000, "frames", _fit(_stored("play.parquet", pl.DataFrame.write_parquet))),
    "fit, JSON Lines": (100_000, "frames", _fit(_stored("play.jsonl", pl.DataFrame.write_ndjson))),
    "fit, xlsx": (10_000, "frames", _fit(_stored("play.xlsx", _workbook))),
    "fit, text log": (50_000, "frames", _fit(_log)),
    "fit, Chrome trace": (20_000, "frames", _fit(_trace)),
    "fit, PresentMon": (100_000, "frames", _fit(_presentmon)),
    "fit -o": (10_000, "frames", lambda f, n: ["fit", csv(f, play(n)), "-o", f / "out"]),
    "Python API, with pandas": (100_000, "frames", _api),
    "inspect": (100_000, "frames", lambda folder, n: ["inspect", csv(folder, play(n))]),
    "predict": (10, "kinds", _on_model("predict")),
    "budget": (10, "kinds", _on_model("budget", "--fps", "60")),
    "plan MODEL": (3, "kinds", _on_model("plan")),
    "report": (4, "kinds", lambda f, n: ["report", model(f, 30_000, n), "-o", f / "out"]),
    "compare": (
        10,
        "kinds",
        lambda f, n: ["compare", *(model(f, 30_000, n, seed, f"{seed}.json") for seed in (1, 2))],
    ),
    "fit --assets": (200, "assets", lambda f, n: ["fit", *_level_case(n)(f), "--json"]),
    "price": (200, "assets", lambda f, n: ["price", _assets_model(f, n)]),
    "report on assets": (
        200,
        "assets",
        lambda f, n: ["report", _assets_model(f, n), "-o", f / "o"],
    ),
    "plan on assets": (200, "assets", lambda f, n: ["plan", _assets_model(f, n)]),
    "history -o": (100, "nights", lambda f, n: ["history", _nights(f, n), "-o", f / "out"]),
    "history": (100, "nights", lambda folder, n: ["history", _nights(folder, n)]),
}
