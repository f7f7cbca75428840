"""False alarms and catches of the nightly gate, beside the checks that users write.

python -m benchmarks.gate pairs [--cases N] [--sort NAME]
python -m benchmarks.gate flythroughs [--cases N]
python -m benchmarks.gate recorded [FOLDER...]
python -m benchmarks.gate histories [--cases N] [--sort NAME]      needs ruptures
python -m benchmarks.gate speed
"""

import argparse
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import msgspec
import numpy as np
import pandas as pd

import framecost
from benchmarks.accuracy import RECORDINGS
from benchmarks.peers import peer_costs
from benchmarks.simulate import TROUBLED, Play, make_game, simulate

_CALM = TROUBLED | {"noise": 0.01, "drift": 0.02, "switches": 0.04, "run_spread": 0.02}
_BUSY = TROUBLED | {"run_spread": 0.02}
SORTS = {
    "calm machine": _CALM,
    "busy machine": _BUSY,
    "busy, runs alike": TROUBLED,
    "busy, runs 4% apart": TROUBLED | {"run_spread": 0.04},
    "busy, twice the jitter": _BUSY | {"noise": 0.06},
    "busy, counts ramp": _BUSY | {"motion": "ramps"},
    "busy, lively counts": _BUSY | {"hold": 16, "together": 0.3},
    "busy, planned run": _BUSY | {"motion": "shuffled"},
    "busy, 36,000 frames": _BUSY | {"frames": 36_000},
}
NIGHTS = 60
MEAN_LIMIT = 1.05
COST_LIMIT = 1.1


def print_table(rows):
    """Each row is a name, and for each column the outcomes of its cases."""
    for number, (name, columns) in enumerate(rows):
        if not number:
            print(f"| | {' | '.join(columns)} |\n|{' --- |' * (len(columns) + 1)}")
        print(
            f"| {name} | {' | '.join(f'{np.mean(c):.1%}' for c in columns.values())} |", flush=True
        )


def dearer(game, kind, factor):
    """A build with one kind dearer, or with everything dearer if none is named."""
    costs = {name: cost * factor ** (kind in (name, None)) for name, cost in game.costs.items()}
    return replace(game, costs=costs, overhead=game.overhead * factor ** (kind is None))


def played(game, play, seed):
    """A run with its own course, and with more or fewer of everything."""
    load = np.exp(0.15 * np.random.default_rng([seed, 7]).normal())
    return simulate(
        replace(game, typical={k: n * load for k, n in game.typical.items()}), play, seed
    )


def peer_names(base, new, kinds):
    """The kinds whose robust-regression cost rose by over 10%, with intervals that do not meet."""
    (before, _, high), (after, low, _) = (peer_costs("RLM", run, kinds) for run in (base, new))
    return [
        kind
        for kind, rose in zip(kinds, (low > high) & (after > COST_LIMIT * before), strict=True)
        if rose
    ]


def pairs(sort, seeds):
    found, play = defaultdict(list), Play(**SORTS[sort])
    for seed in seeds:
        game = make_game(seed)
        kinds = list(game.costs)
        kind = kinds[seed % len(kinds)]
        builds = game, game, dearer(game, kind, 1.3)
        base, same, slower = (played(build, play, 3 * seed + at) for at, build in enumerate(builds))
        model = framecost.fit(base)
        verdict = framecost.compare(model, same).verdict
        found["false alarms"].append(verdict == "regressed")
        found["passes"].append(verdict == "pass")
        found["named alone"].append(framecost.compare(model, slower).regressed == [kind])
        found["mean: false alarms"].append(same["ms"].mean() > MEAN_LIMIT * base["ms"].mean())
        found["mean: fails"].append(slower["ms"].mean() > MEAN_LIMIT * base["ms"].mean())
        found["RLM: false alarms"].append(bool(peer_names(base, same, kinds)))
        found["RLM: named alone"].append(peer_names(base, slower, kinds) == [kind])
    return found


def flythroughs(sort, seeds):
    found, play = defaultdict(list), Play(**SORTS[sort] | {"motion": "constant"})
    for seed in seeds:
        game = make_game(seed)
        base = framecost.fit(simulate(game, play, 4 * seed))
        same = framecost.compare(base, simulate(game, play, 4 * seed + 1))
        slower = framecost.compare(base, simulate(dearer(game, None, 1.15), play, 4 * seed + 2))
        rough = simulate(game, replace(play, hitch_rate=3 * play.hitch_rate), 4 * seed + 3)
        found["false alarms"].append(same.verdict == "regressed")
        found["passes"].append(same.verdict == "pass")
        found["15% slower: fails"].append(slower.verdict == "regressed")
        found["15% slower: passes"].append(slower.verdict == "pass")
        found["3x hitches: fails"].append("hitch rate" in framecost.compare(base, rough).worsened)
    return found


def recorded(folder):
    """Every ordered pair of one build's plays, and each of them against the slower build."""
    runs = [pd.read_csv(path, comment="#") for path in sorted(folder.glob("play_[0-9a]*.csv*"))]
    slower = framecost.fit(pd.read_csv(next(folder.glob("play_slower.csv*")), comment="#"))
    models, kinds = list(map(framecost.fit, runs)), list(slower.counts)
    verdicts = Counter(framecost.compare(*pair).verdict for pair in permutations(models, 2))
    named = sum(framecost.compare(model, slower).regressed == ["actors"] for model in models)
    both = list(permutations(runs, 2))
    by_mean = sum(new["ms"].mean() > MEAN_LIMIT * base["ms"].mean() for base, new in both)
    by_peer = sum(bool(peer_names(base, new, kinds)) for base, new in both)
    print(
        f"{folder}: of {len(both)} pairs {dict(verdicts)}; the mean fails {by_mean}, "
        f"RLM {by_peer}. The slower build: actors alone against {named} of {len(models)}."
    )


def library_changes(models, ruptures):
    """PELT on each cost, with a penalty at which flat histories mostly stay flat."""
    changes = []
    for kind in models[0].counts:
        series = pd.Series([m.channels["ms"].costs[kind].ms for m in models], dtype=float)
        costs = series.interpolate(limit_direction="both").to_numpy()
        variance = np.mean(np.diff(costs) ** 2) / 2
        ends = ruptures.Pelt("l2", min_size=2, jump=1).fit_predict(
            costs, 3.5 * np.log(NIGHTS) * variance
        )
        changes += [(index, kind) for index in ends[:-1]]
    return changes


def histories(sort, seeds):
    import ruptures

    found, play = defaultdict(list), Play(**SORTS[sort])
    for seed in seeds:
        game, at = make_game(seed), 10 + seed * 7 % 40
        kind = list(game.costs)[seed % len(game.costs)]

        def nights(builds, first=0, seed=seed):
            return [
                framecost.fit(played(b, play, NIGHTS * seed + n))
                for n, b in enumerate(builds, first)
            ]

        flat = nights([game] * NIGHTS)
        step = flat[:at] + nights([dearer(game, kind, 1.15)] * (NIGHTS - at), at)
        creep = nights([dearer(game, kind, 1.005**night) for night in range(NIGHTS)])
        for method, changes in (
            ("", lambda models: [(c.index, c.name) for c in framecost.history(models).changes]),
            ("ruptures: ", lambda models: library_changes(models, ruptures)),
        ):
            found[f"{method}flat, with a change"].append(bool(changes(flat)))
            placed = any(name == kind and abs(index - at) <= 1 for index, name in changes(step))
            found[f"{method}step placed"].append(placed)
            found[f"{method}creep found"].append(kind in [name for _, name in changes(creep)])
    return found


def speed():
    """Whole commands, the best of three, beside the time to import pandas and statsmodels."""

    def seconds(*arguments):
        times = []
        for _ in range(3):
            start = perf_counter()
            subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, check=True)
            times.append(perf_counter() - start)
        return min(times)

    models = [framecost.fit(simulate(make_game(0), Play(**_CALM), seed)) for seed in range(100)]
    order = np.random.default_rng(0).integers(100, size=4000)
    imports = seconds("-c", "import pandas, statsmodels.api")
    with TemporaryDirectory() as scratch:
        for build, at in enumerate(order):
            model = msgspec.structs.replace(models[at], labels={"build": str(build)})
            folder = Path(scratch, "all", "first" if build < 1000 else "rest")
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{build}.json").write_bytes(model.to_json())
        first, new = Path(scratch, "all", "first"), Path(scratch, "new.json")
        framecost.fit(simulate(make_game(0), Play(**_CALM), 101)).save(new)
        for name, arguments in {
            "compare, two models": ["compare", first / "0.json", new],
            "compare --history, 1,000 models": ["compare", "--history", first, new],
            "history, 1,000 models": ["history", first],
            "history -o, 1,000 models": ["history", first, "-o", Path(scratch, "out")],
            "history, 4,000 models": ["history", first.parent],
        }.items():
            taken = seconds("-m", "framecost", *arguments)
            print(
                f"| {name} | {taken:.2f} s | {taken / imports:.2f} of {imports:.2f} s |", flush=True
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    simulated = {"pairs": pairs, "flythroughs": flythroughs, "histories": histories}
    parser.add_argument("what", choices=[*simulated, "recorded", "speed"])
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--cases", type=int, default=300)
    parser.add_argument("--sort", action="append", choices=SORTS)
    parser.add_argument("--seed", type=int, default=5000)
    options = parser.parse_args()
    if options.what == "speed":
        speed()
    elif options.what == "recorded":
        for folder in options.folders or sorted(RECORDINGS.iterdir()):
            recorded(folder)
    else:
        seeds = range(options.seed, options.seed + options.cases)
        sorts = options.sort or list(SORTS)[: None if options.what == "pairs" else 4]
        print_table((sort, simulated[options.what](sort, seeds)) for sort in sorts)


if __name__ == "__main__":
    main()
