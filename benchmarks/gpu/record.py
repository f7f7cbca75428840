"""Records the scene and its true costs, in which framecost has no part.

    python -m benchmarks.gpu.record level reports/gpu/level_1 --seed 1
    python -m benchmarks.gpu.record crowd reports/gpu/crowd_1 --seed 1

It needs EGL and OpenGL 3.3. Without a GPU, Mesa draws it slowly: `--scale 0.003` takes a minute.
"""

import argparse
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm

from benchmarks.gpu.meshes import CATEGORIES
from benchmarks.gpu.renderer import FRAMES_IN_FLIGHT
from benchmarks.gpu.world import World

LEVEL_MESHES = 150
LEVEL_FRAMES = 9000
ROUNDS = 50
COPIES = 8
CROWD_FRAMES = 5000
CROWD_VISITS = 500
CROWD_MOST = dict(zip(CATEGORIES, (150, 40, 60, 300, 120, 60), strict=True))


def record_level(world, scale):
    """A walk past many meshes, and what each adds to the GPU's time on that road."""
    road = world.walk()
    yield "play", [world.run_frame() for _ in islice(road, round(LEVEL_FRAMES * scale))]
    yield "catalogue", [{"asset": name, **mesh.traits} for name, mesh in world.meshes.items()]
    rounds = pd.DataFrame([_switch_each(world, road) for _ in range(max(2, round(ROUNDS * scale)))])
    yield (
        "costs",
        rounds.agg(["mean", "sem"]).T.set_axis(["ms", "se"], axis=1).reset_index(names="asset"),
    )


def _switch_each(world, road):
    """Each mesh's cost on a new stretch of the road, from frames with and without a few more."""
    for _ in islice(road, 200):
        pass
    frames = [world.run_frame()]
    for name in world.meshes:
        added = [world.add(name) for _ in range(COPIES)]
        frames.append(world.run_frame())
        for instance in added:
            world.remove(*instance)
        frames.append(world.run_frame())
    frames += [world.run_frame() for _ in range(FRAMES_IN_FLIGHT)]
    ms = np.array([frame["gpu_ms"] for frame in frames[FRAMES_IN_FLIGHT:]])
    return dict(zip(world.meshes, (ms[1::2] - (ms[:-1:2] + ms[2::2]) / 2) / COPIES, strict=True))


def record_crowd(world, scale, rng):
    """Plays of six kinds in which the CPU and the GPU each hold up some frames, and their costs."""
    most = np.array([CROWD_MOST[mesh.category] for mesh in world.meshes.values()])

    def run(mixes, **options):
        for mix in mixes:
            world.set_counts(dict(zip(world.meshes, mix, strict=True)))
            yield world.run_frame(scripts=True, **options)

    frames = round(CROWD_FRAMES * scale)
    for name, step in (("steps", True), ("ramps", False)):
        for number in (1, 2):
            yield f"{name}_{number}", (play := list(run(_wander(rng, frames, step) * most // 1)))
    cap_ms = np.median([frame["frame_ms"] for frame in play])
    yield "capped", list(run(_wander(rng, frames, True) * most // 1, least_ms=cap_ms))
    mixes = rng.uniform(0.1, 0.9, (max(12, round(CROWD_VISITS * scale)), len(most))) * most // 1
    visits = [pd.DataFrame(list(run([mix] * 10))[5:]).median() for mix in mixes]
    yield "costs", _fit_visits(pd.DataFrame(visits), list(world.meshes))


def _wander(rng, frames, step):
    """Each kind's share of its highest count, frame by frame. The kinds partly move together."""
    turns = np.cumsum(np.r_[0, rng.integers(30, 160, frames // 30 + 1)])
    own, shared = rng.random((len(turns), len(CATEGORIES))), rng.random((len(turns), 1))
    shares = 0.55 * own + 0.45 * shared
    if step:
        return shares[np.searchsorted(turns, np.arange(frames), side="right") - 1]
    return np.column_stack([np.interp(np.arange(frames), turns, share) for share in shares.T])


def _fit_visits(visits, kinds):
    """Least squares on the medians of visits to random mixes."""
    fits = {
        channel: sm.OLS(visits[channel], sm.add_constant(visits[kinds])).fit(cov_type="HC1")
        for channel in ("cpu_ms", "gpu_ms")
    }
    return [
        {"channel": channel, "kind": kind, "ms": fit.params[kind], "se": fit.bse[kind]}
        for channel, fit in fits.items()
        for kind in kinds
    ]


def record(scene, folder, seed, scale=1):
    """Write a scene's tables into a new folder. `scale` shortens the runs and shrinks the image."""
    folder.mkdir(parents=True)
    size = round(1920 * scale**0.5), round(1080 * scale**0.5)
    world = World(seed, LEVEL_MESHES if scene == "level" else len(CATEGORIES), size)
    rng = np.random.default_rng(seed)
    tables = record_level(world, scale) if scene == "level" else record_crowd(world, scale, rng)
    for name, rows in tables:
        table = pd.DataFrame(rows)
        if "frame_ms" in table:
            table.round(4).to_csv(folder / f"{name}.csv.gz", index_label="frame")
        else:
            table.to_csv(folder / f"{name}.csv", index=False, float_format="%.5g")
    return world


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scene", choices=["level", "crowd"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1, help="a factor on lengths and pixels")
    print("Recorded on", record(**vars(parser.parse_args())).renderer.device)


if __name__ == "__main__":
    main()
