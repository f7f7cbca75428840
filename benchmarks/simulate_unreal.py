"""A simulated capture in the layout of Unreal's CSV Profiler, with known costs on each thread."""

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.simulate import Game, Play, disturbance, make_counts, wander

TYPICAL = {"Enemy": 120.0, "Projectile": 300.0, "Prop": 900.0, "Torch": 40.0}
THREADS = {
    "GameThreadTime": Game(
        {"Enemy": 0.045, "Projectile": 0.008, "Prop": 0.0015, "Torch": 0.0}, TYPICAL, 2.0
    ),
    "RenderThreadTime": Game(
        {"Enemy": 0.012, "Projectile": 0.0, "Prop": 0.002, "Torch": 0.025}, TYPICAL, 1.5
    ),
    "GPUTime": Game({"Enemy": 0.012, "Projectile": 0.0, "Prop": 0.002, "Torch": 0.1}, TYPICAL, 4.0),
}
GAP_MS = 0.2


def frame_ms(scene):
    """The true steady frame: the slowest thread's."""
    return max(thread.work(scene) for thread in THREADS.values()) + GAP_MS


def simulate_unreal(seed, frames=20_000, columns=300, cap_ms=0.0, editor=False, scaling=False):
    """The columns of a capture whose bottleneck switches between the game thread and the GPU."""
    rng = np.random.default_rng([seed, 5])
    play = Play(frames=frames, together=0.2, noise=0.02, drift=0.015, hold=60)
    counts = make_counts(THREADS["GPUTime"], play, rng)
    enemies = counts["Enemy"]
    camera = 250 * wander(rng, frames, 150)[:, 0]
    data = {f"ActorCount/{name}": n * (n > 5) for name, n in counts.items()}
    data |= {
        "ActorCount/Enemy": enemies * (2 if editor else 1),
        "ActorCount/AIController": enemies,
        "ActorCount/StaticMeshActor": np.full(frames, 233),
        "Ticks/Enemy": enemies,
        "Ticks/CharacterMovementComponent": enemies + 1,
        "Ticks/SkeletalMeshComponent": 2 * enemies + 3,
        "Ticks/Projectile": counts["Projectile"],
        "Ticks/NiagaraComponent": counts["Projectile"] + counts["Torch"],
    }
    for prefix, total in (("ActorCount/", "ActorCount/TotalActorCount"), ("Ticks/", "Ticks/Total")):
        data[total] = sum(n for name, n in data.items() if name.startswith(prefix))
    data["ActorCount/TotalActorCount"] += 22
    data["Basic/TicksQueued"] = data["Ticks/Total"]
    draws = 900 + 6 * enemies + counts["Prop"] + camera
    data |= {
        "RHI/DrawCalls": draws.round().astype(int),
        "RHI/PrimitivesDrawn": (800 * draws).astype(int),
    }
    for name, thread in THREADS.items():
        work = thread.work(counts) + (0 if name == "GameThreadTime" else 0.001 * camera)
        data[name] = work * (1 + disturbance(play, rng))
    data["GameThreadTime"] += (rng.random(frames) < 0.003) * rng.uniform(8, 40, frames)
    if scaling:
        share = np.minimum(10.5 / data["GPUTime"], 1)
        data["GPUTime"] = data["GPUTime"] * share
        data["DynamicResolutionPercentage"] = 100 * np.sqrt(share)
    slowest = np.max([data[name] for name in THREADS], axis=0)
    data["FrameTime"] = np.maximum(slowest + GAP_MS, cap_ms * rng.normal(1, 0.01, frames))
    data |= {
        "RHIThreadTime": rng.normal(0.4, 0.02, frames),
        "MaxFrameTime": np.full(frames, 33.3333),
        "PhysicalUsedMB": 2400 + 0.5 * enemies + np.arange(frames) / 500,
        "Exclusive/GameThread/Animation": 0.03 * enemies * rng.normal(1, 0.03, frames),
        "Exclusive/GameThread/TickActors": (0.015 * enemies + 0.008 * counts["Projectile"])
        * rng.normal(1, 0.03, frames),
    }
    for number in range(columns - len(data) - 1):
        data[f"Exclusive/RenderThread/Pass{number}"] = rng.uniform(0.1, 0.12, frames)
    return pd.DataFrame(data)


def write_unreal(path, table, **metadata):
    """Write the table as the profiler does: EVENTS first, and the header again at the end."""
    header = ",".join(["EVENTS", *table.columns])
    pairs = {"platform": "Windows", "config": "Development", "loginid": "0" * 32} | metadata
    trailer = ",".join(f"[{key}],{value}" for key, value in pairs.items())
    with path.open("wb") as stream:
        stream.write(f"{header}\n".encode())
        rows = pl.DataFrame(
            {"EVENTS": [None] * len(table)} | {c: table[c].to_numpy() for c in table}
        )
        rows.write_csv(stream, include_header=False, float_precision=4)
        stream.write(f'{header}\n[HasHeaderRowAtEnd],1,{trailer},[commandline]," Game"'.encode())
    return path
