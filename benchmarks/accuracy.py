"""Cost errors and interval coverage, beside statsmodels, on simulated and recorded captures.

python -m benchmarks.accuracy simulated [--cases N] [--sort NAME] [--seed N]
python -m benchmarks.accuracy recorded [FOLDER...]
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.peers import PEERS, own_costs, peer_costs
from benchmarks.simulate import TROUBLED, Play, make_game, simulate

RECORDINGS = Path(__file__).parent / "recordings"
_REAL = TROUBLED | {"run_spread": 0.03}
SORTS = {
    "clean": {},
    "clean, even noise": {"additive": True},
    "drift and hitches": _REAL,
    "drift that adds": _REAL | {"additive": True},
    "ramps": _REAL | {"motion": "ramps"},
    "shuffled grid": _REAL | {"motion": "shuffled"},
    "short": _REAL | {"frames": 500, "hold": 16},
    "long": _REAL | {"frames": 1_000_000},
    "time logged late": _REAL | {"lag": 2},
    "physics at 30 Hz": _REAL | {"physics_hz": 30},
    "cap": _REAL | {"cap_ms": 10.0},
    "noisy cap": _REAL | {"cap_ms": 10.0, "limiter": "noisy"},
    "catch-up cap": _REAL | {"cap_ms": 10.0, "limiter": "catch-up"},
    "vsync steps": _REAL | {"cap_ms": 1000 / 240, "limiter": "vsync"},
    "sorted rows": _REAL,
    "once a second": _REAL | {"frames": 60_000, "hold": 400, "drift_frames": 6000},
    "several maps": _REAL,
}


def simulated_case(sort, seed):
    """A capture and its true costs. The size, the kinds and the noise vary with the seed."""
    rng = np.random.default_rng([seed, 3])
    varied = {
        "frames": int(10 ** rng.uniform(3.5, 4.5)),
        "hold": int(rng.integers(20, 80)),
        "noise": rng.uniform(0.005, 0.04),
        "together": rng.uniform(0.3, 0.8),
        "drift_frames": int(10 ** rng.uniform(2.3, 3.3)),
    }
    play = Play(**varied | SORTS[sort])
    kinds = rng.choice([1, 2, 3, 4, 4, 6, 10, 20])
    game = make_game(seed, min(kinds, play.frames // play.hold // 8))
    capture = simulate(game, play, seed)
    if sort == "sorted rows":
        capture = capture.sort_values("ms").drop(columns="frame")
    if sort == "once a second":
        capture = capture[::100]
    if sort == "several maps":
        second = capture["frame"] > play.frames * rng.uniform(0.3, 0.7)
        menu = capture["frame"] < play.frames // 10
        capture["ms"] = np.where(menu, rng.normal(6, 0.1, play.frames), capture["ms"] + 4 * second)
        capture.loc[menu, list(game.costs)] = 0
    return capture, game.costs, dict.fromkeys(game.costs, 0.0)


def scores(capture, truth, truth_errors):
    """One row for each method and kind. Errors are shares of the true cost."""
    kinds, true = list(truth), np.array(list(truth.values()))
    mean = capture[kinds].mean().to_numpy()
    slack = 1.96 * np.array(list(truth_errors.values()))
    fits = {"framecost": own_costs(capture, kinds)}
    fits |= {peer: peer_costs(peer, capture, kinds) for peer in PEERS}
    for method, (ms, low, high) in fits.items():
        half = (high - low) / 2
        covered = np.where(np.isnan(ms), np.nan, np.abs(ms - true) <= np.hypot(half, slack))
        yield pd.DataFrame(
            {"method": method, "error": np.abs(ms / true - 1), "covered": covered}
            | {"half": half / true, "unknown": np.isnan(ms)}
            # With the frame's level taken out, what is left is the split between the kinds.
            | {"split": np.abs(ms / true * (true @ mean) / (ms @ mean) - 1)}
        )


def summary(name, cases, *, split=False):
    """One line of the table: means over the captures, so that each counts alike."""
    rows = pd.concat(
        part.groupby("method").mean() for case in cases for part in scores(*case)
    ).groupby("method")
    means = rows.mean()
    own, peers = means.loc["framecost"], means.loc[list(PEERS), "error"]
    cells = [f"{error:.1%}" for error in (own["error"], *peers)]
    cells += [f"{own['error'] / peers.min():.2f}", f"{own['covered']:.0%}", f"{own['half']:.1%}"]
    cells += [f"{own['unknown']:.0%}", f"{means.loc[peers.idxmin(), 'covered']:.0%}"]
    if split:
        cells += [f"{own['split']:.1%}", f"{means.loc[list(PEERS), 'split'].min():.1%}"]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def recorded_cases(folder, pattern):
    """The recordings of a folder that match, with the costs from its designed run."""
    costs = json.loads((folder / "costs.json").read_text())["costs"]
    truth, errors = ({kind: cost[key] for kind, cost in costs.items()} for key in ("ms", "se"))
    return [
        (pd.read_csv(path, comment="#"), truth, errors) for path in sorted(folder.glob(pattern))
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["simulated", "recorded"])
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--cases", type=int, default=100, help="captures of each sort")
    parser.add_argument("--sort", action="append", choices=SORTS)
    parser.add_argument("--seed", type=int, default=1000)
    options = parser.parse_args()
    columns = ["captures", "framecost", *PEERS, "ratio to best", "covered", "half-width"]
    columns += ["unknown", "best peer covered"]
    columns += ["split error", "best peer's"] * (options.what == "recorded")
    print(f"| {' | '.join(columns)} |\n|{' --- |' * len(columns)}")
    if options.what == "simulated":
        for sort in options.sort or SORTS:
            number = max(options.cases // 10, 1) if sort == "long" else options.cases
            summary(sort, (simulated_case(sort, options.seed + case) for case in range(number)))
        return
    for folder in options.folders or sorted(RECORDINGS.iterdir()):
        summary(f"{folder.name}, plays", recorded_cases(folder, "play_[0-9a]*.csv*"), split=True)
        summary(f"{folder.name}, capped", recorded_cases(folder, "capped*.csv*"), split=True)


if __name__ == "__main__":
    main()
