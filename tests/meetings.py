"""Simulated games for a budget meeting, and random configs for them."""

from functools import cache
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import framecost
from benchmarks.simulate import Game, Play, make_counts, make_game, simulate

TYPICAL = {"npcs": 100, "props": 500, "torches": 40}
TIMERS = {
    "ai_ms": Game({"npcs": 0.03}, TYPICAL, 0.5),
    "physics_ms": Game({"npcs": 0.01, "props": 0.004}, TYPICAL, 0.3),
}
GPU = Game({"props": 0.001, "torches": 0.1}, TYPICAL, 2.0)
OUTSIDE_MS = 1.0
HOW = Play(frames=3000, hold=20, together=0.2)


def play(slowness=1.0, kinds=tuple(TYPICAL)):
    """The game thread is two timers and 1 ms. Torches cost only on the GPU. Npcs hold memory."""
    rng = np.random.default_rng(1)
    counts = make_counts(Game(dict.fromkeys(TYPICAL, 0), TYPICAL, 0), HOW, rng)
    counts = pd.DataFrame({kind: n * (kind in kinds) for kind, n in counts.items()})
    times = {**TIMERS, "gpu_ms": GPU}
    data = counts[list(kinds)].assign(
        **{n: slowness * g.work(counts) * rng.normal(1, 0.02, HOW.frames) for n, g in times.items()}
    )
    data["game_ms"] = data[list(TIMERS)].sum(axis=1) + slowness * OUTSIDE_MS
    data["frame_ms"] = data[["game_ms", "gpu_ms"]].max(axis=1) + 0.1
    return data.assign(heap_mb=100 + 0.5 * counts["npcs"] + rng.normal(0, 0.1, HOW.frames))


@cache
def platform(name):
    """The Phone's captures count no torches."""
    slowness = {"PC": 1.0, "Deck": 1.6, "Phone": 2.2}[name]
    data = play(slowness, [kind for kind in TYPICAL if (name, kind) != ("Phone", "torches")])
    return framecost.fit(data, label={"platform": name})


@cache
def crowd(kinds, letters=0):
    """So many kinds on two threads, with names of at least so many letters."""
    game = make_game(3, kinds)
    data = simulate(game, Play(frames=2000, together=0.2, hold=5), 3).drop(columns="ms")
    rng, each = np.random.default_rng(0), data[list(game.costs)] * pd.Series(game.costs)
    game_ms, gpu_ms = (
        (2 + 2 * each.iloc[:, at::2].sum(axis=1)) * rng.normal(1, 0.01, len(data)) for at in (0, 1)
    )
    data = data.rename(columns={kind: f"BP_{kind}_".ljust(letters, "W") for kind in game.costs})
    frame_ms = np.maximum(game_ms, gpu_ms) + 0.2
    data = data.assign(FrameTime=frame_ms, GameThreadTime=game_ms, GPUTime=gpu_ms)
    return framecost.fit(data)


@cache
def level():
    """Sixty pooled meshes in two categories, each costing 10 µs for a thousand triangles."""
    rng = np.random.default_rng(0)
    catalogue = pd.DataFrame(
        {"category": ["Rock", "Tree"] * 30, "triangles": rng.integers(500, 5000, 60)}
    )
    catalogue.index = pd.Index(
        [f"SM_{name}_{at}" for at, name in enumerate(catalogue["category"])], name="asset"
    )
    data = pd.DataFrame(rng.poisson(3, (300, 60)).repeat(10, axis=0), columns=list(catalogue.index))
    ms = (1 + data @ catalogue["triangles"] / 1e5) * rng.normal(1, 0.02, len(data))
    with TemporaryDirectory() as folder:
        catalogue.to_csv(f"{folder}/catalogue.csv")
        return framecost.fit(data.assign(frame_ms=ms), assets=f"{folder}/catalogue.csv"), catalogue


def timed_play(timers, **most):
    """A frame of 1 ms and these timers, which are functions of counts from 0 to `most`."""
    rng = np.random.default_rng(1)
    data = pd.DataFrame({kind: rng.integers(0, n + 1, 100).repeat(40) for kind, n in most.items()})
    times = {name: work(data) * rng.normal(1, 0.02, len(data)) for name, work in timers.items()}
    return data.assign(**times, frame_ms=sum(times.values()) + rng.normal(1, 0.02, len(data)))


@cache
def traffic():
    """Each car has four wheels, and costs only in physics. Lights cost only on the GPU."""
    timers = {
        "ai_ms": lambda n: 0.3 + 1e-4 * n["npcs"] ** 2,
        "physics_ms": lambda n: 0.2 + 0.02 * n["cars"],
    }
    data = timed_play(timers, npcs=200, cars=100, lights=80)
    gpu_ms = (1 + 0.08 * data["lights"]) * np.random.default_rng(2).normal(1, 0.02, len(data))
    data = data.assign(wheels=4 * data["cars"], game_ms=data["frame_ms"], gpu_ms=gpu_ms)
    return framecost.fit(data.assign(frame_ms=np.maximum(data["game_ms"], gpu_ms)))


def _some(choices, least=0):
    return st.lists(st.sampled_from(list(choices)), min_size=least, unique=True)


counts = st.fixed_dictionaries(
    {}, optional={kind: st.integers(0, 3 * n) for kind, n in TYPICAL.items()}
)
_amounts = st.integers(1, 12) | st.integers(10, 100).map("{}%".format)
_allowances = _amounts | st.dictionaries(st.sampled_from(["game", "gpu"]), _amounts, min_size=1)


@st.composite
def meetings(draw):
    """Models by platform, and a config with scenes, owners and limits that differ by platform."""
    names = ["PC", *draw(_some(["Deck", "Phone"]))]

    def by_platform(values):
        return st.dictionaries(st.sampled_from(names), values, max_size=2)

    def scenes(least):
        return st.dictionaries(st.sampled_from(["Town", "Siege"]), counts, min_size=least)

    owner = st.fixed_dictionaries(
        {
            "kinds": _some(TYPICAL),
            "timers": _some(TIMERS),
            "overhead": st.booleans(),
            "allowance": _allowances,
            "platform_allowance": by_platform(_allowances),
        }
    ).filter(lambda each: each["kinds"] or each["timers"] or each["overhead"])
    config = st.fixed_dictionaries(
        {
            "fps": st.sampled_from([30, 60, 90]),
            "reserve": st.sampled_from(["0", "1.5", "10%"]),
            "percentile": st.sampled_from(["95", "99", "mean"]),
            "platform_fps": by_platform(st.sampled_from([20, 45])),
            "scenes": scenes(0),
            "platform_scenes": by_platform(scenes(1)),
            "owners": st.dictionaries(st.sampled_from(["AI", "Art"]), owner),
            "floors": st.dictionaries(st.sampled_from(list(TYPICAL)), st.sampled_from([10, "40%"])),
            "priorities": st.dictionaries(st.sampled_from(list(TYPICAL)), st.integers(-1, 1)),
        },
        optional={"memory": st.sampled_from(["160 MB", "1 GB"])},
    )
    return {name: platform(name) for name in names}, draw(config)
