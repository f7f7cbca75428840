"""How well pooled fits price many assets, on recorded and on simulated levels."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import nnls

import framecost
from benchmarks.simulate_level import make_level, walk_level

LEVELS = Path(__file__).parent / "recordings" / "levels"
RECORDED = sorted(path.name for path in LEVELS.iterdir() if path.is_dir())
SORTS = {
    "160 assets": ({}, {}),
    "traits explain little": ({"spread": 0.3}, {}),
    "a noisy machine": ({}, {"noise": 0.12, "drift": 0.08}),
    "1,500 frames": ({}, {"frames": 1500}),
    "20 assets": ({"assets": 20}, {}),
    "600 assets": ({"assets": 600}, {}),
    "copies drawn at once": ({"first_copy_ms": 0.04}, {}),
}


def fit_level(play, catalogue, **options):
    """The model of a play, with a catalogue that is a DataFrame."""
    with tempfile.TemporaryDirectory() as folder:
        catalogue.to_csv(path := Path(folder, "catalogue.csv"))
        return framecost.fit(play, assets=path, **options)


def _median_errors(costs, true, seen):
    """Each asset's error once the run's overall speed is divided out, and that speed."""
    ratios = costs.reindex(true.index).fillna(0) / true
    speed = ratios[seen].median()
    return (ratios / speed - 1).abs(), speed


def _peer_costs(play, names):
    from sklearn.linear_model import BayesianRidge

    counts, ms = play[names].to_numpy(float), play["ms"].to_numpy()
    yield "BayesianRidge", BayesianRidge().fit(counts, ms).coef_
    yield "NNLS", nnls(np.column_stack([counts, np.ones(len(ms))]), ms, maxiter=100_000)[0][:-1]


def score_prices(model, channel, play, true, peers):
    """`true` has each asset's cost on this channel, whose time is the column `ms` of `play`."""
    costs = model.to_frame().loc[channel].reindex(true.index)
    seen = play[true.index].any()
    errors, speed = _median_errors(costs["ms"], true, seen)
    alone = framecost.fit(play).to_frame().loc["ms"]["ms"]
    scores = {
        "recorded": errors[seen].median(),
        "unrecorded": errors[~seen].median(),
        "covered": ((costs["low"] <= true) & (true <= costs["high"])).mean(),
        "overall": abs(speed - 1),
        "no catalogue": _median_errors(alone, true, seen)[0][seen].median(),
    }
    for peer, coefs in _peer_costs(play, list(true.index[seen])) if peers else ():
        own = pd.Series(coefs, true.index[seen])
        scores[peer] = _median_errors(own, true, seen)[0][seen].median()
    return scores


def score_play(play, catalogue, true, scripted, peers):
    """The same with a catalogue. `scripted` names the assets that cost more than they look."""
    model, seen = fit_level(play, catalogue), play[true.index].any()
    hidden, named = {name for name in scripted if seen[name]}, set(model.assets.outliers)
    return score_prices(model, model.time, play, true, peers) | {
        "outliers found": len(named & hidden) / len(hidden) if hidden else np.nan,
        "falsely accused": len(named - hidden) / seen.sum(),
    }


def score_recorded(name, peers):
    """One play of a recorded level."""
    folder = LEVELS / name
    catalogue, true, scripted = (
        pd.read_csv(folder / f"{table}.csv", index_col=0)
        for table in ("catalogue", "costs", "scripted")
    )
    play = pd.read_csv(folder / "play.csv.gz", comment="#")
    return score_play(play, catalogue, true["ms"], scripted.index, peers)


def score_simulated(sort, seed, peers):
    """One play of a simulated level."""
    level = make_level(seed, **SORTS[sort][0])
    play = walk_level(level, seed, **SORTS[sort][1])
    return score_play(play, level.catalogue, level.costs, level.scripted, peers)
