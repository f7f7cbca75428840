"""Scores fits of the GPU recordings: costs, prices, and where the timer queries put them."""

import numpy as np
import pandas as pd

import framecost
from benchmarks.accuracy import RECORDINGS
from benchmarks.assets import score_prices
from benchmarks.peers import PEERS, own_costs, peer_costs

FOLDER = RECORDINGS / "gpu"
CROWDS, LEVELS = (sorted(p.name for p in FOLDER.glob(f"{each}_*")) for each in ("crowd", "level"))
PLAYS = {"steps": ("steps_1", "steps_2"), "ramps": ("ramps_1", "ramps_2"), "capped": ("capped",)}
PASSES = ("shadows_ms", "opaque_ms", "translucent_ms", "post_ms")
GPU, CPU = "gpu_ms", "cpu_ms"


def score_crowd(crowd, name, peers):
    """One play of six kinds, of which only the characters load the CPU."""
    play = pd.read_csv(FOLDER / crowd / f"{name}.csv.gz")
    costs = pd.read_csv(FOLDER / crowd / "costs.csv", index_col=["channel", "kind"])
    true, errors = costs.loc[GPU].to_numpy().T
    kinds, model = list(costs.loc[GPU].index), framecost.fit(play)
    ms, low, high = own_costs(model, kinds, GPU)
    scripts = costs.loc[CPU, "ms"]
    scores = {
        "GPU error": np.abs(ms / true - 1).mean(),
        "covered": np.mean(np.abs(ms - true) <= np.hypot((high - low) / 2, 1.96 * errors)),
        "CPU error": abs(model.channels[CPU].costs[scripts.idxmax()].ms / scripts.max() - 1),
        "passes placed": _share_placed(model),
    }
    for peer in PEERS if peers else ():
        own = peer_costs(peer, play.assign(ms=play[GPU]), kinds)[0]
        scores[peer] = np.abs(own / true - 1).mean()
    return scores


def score_level(level, peers):
    """One walk past 150 meshes, some of which cast no shadow."""
    play = pd.read_csv(FOLDER / level / "play.csv.gz")
    catalogue, costs = (
        pd.read_csv(FOLDER / level / f"{table}.csv", index_col=0)
        for table in ("catalogue", "costs")
    )
    model = framecost.fit(play, assets=FOLDER / level / "catalogue.csv")
    alone = play[[GPU, *costs.index]].rename(columns={GPU: "ms"})
    systems = {each.timer: each.costs_ms for each in model.channels[GPU].systems}
    seen = costs.index[play[costs.index].any()]
    in_shadows = pd.Series(systems.get(PASSES[0], {})).reindex(seen).fillna(0) / costs["ms"][seen]
    return score_prices(model, GPU, alone, costs["ms"], peers) | {
        "passes placed": _share_placed(model),
        "shadows right": ((in_shadows > 0.1) == catalogue["casts_shadow"][seen]).mean(),
    }


def _share_placed(model):
    """The passes that are listed under the GPU, within no other pass, and not under the CPU."""
    on_gpu = {each.timer for each in model.channels[GPU].systems if not each.within}
    return len(on_gpu.intersection(PASSES) - {s.timer for s in model.channels[CPU].systems}) / 4
