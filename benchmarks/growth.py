"""How often the right growth law is chosen, and how well curves predict past their range.

The scoreboard runs the simulated cases. For other people's scaling experiments:

python -m benchmarks.growth FOLDER
"""

import argparse
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import framecost
from benchmarks.simulate import TROUBLED, Game, Play, make_game, simulate

LAWS = {
    "linear": lambda n, top: n,
    "nlogn": lambda n, top: n * np.log2(np.maximum(n, 1)) / np.log2(top),
    "quadratic": lambda n, top: 0.2 * n + 0.8 * n**2 / top,
    "knee": lambda n, top: 0.3 * n + 1.75 * np.maximum(n - 0.6 * top, 0),
    "blowup": lambda n, top: 0.5 * n / (1 - n / (2 * top)),
    "saturating": lambda n, top: top * (1 - np.exp(-3 * n / top)),
}
# Costs that level off in other ways than the law that is fitted.
OTHER_CURVES = {
    "full pool": lambda n, top: np.minimum(2 * n, top),
    "square root": lambda n, top: np.sqrt(n * top),
    "level, then rising": lambda n, top: top * np.tanh(4 * n / top) * 0.7 + 0.3 * n,
}
# Knees at small counts, as where a cache overflows or further threads join in.
EARLY_KNEES = {
    "dearer early": lambda n, top: 0.25 * n + 0.75 * np.maximum(n - 0.01 * top, 0),
    "cheaper early": lambda n, top: 8 * n - 7 * np.maximum(n - 0.01 * top, 0),
}
STEPS = {"step": lambda n, top: 0.7 * n + 0.3 * top * (n > 0.7 * top)}
CURVES = LAWS | OTHER_CURVES | EARLY_KNEES | STEPS


def experiment(law, seed, drift):
    """A scaling experiment: 24 shuffled counts of one kind, from 1 to a largest, 40 frames each."""
    rng = np.random.default_rng([seed, 4])
    top = int(10 ** rng.uniform(2.5, 4))
    levels = np.round(np.append(np.geomspace(1, top / 10, 8), np.linspace(top / 8, top, 16)))
    game = Game(
        {"boids": 20 / top}, {"boids": top / 2}, 0.5, {"boids": lambda n: CURVES[law](n, top)}
    )
    counts = pd.DataFrame({"boids": np.repeat(np.tile(rng.permutation(levels), 2), 40)})
    play = Play(frames=len(counts), **(TROUBLED if drift else {}))
    return game, simulate(game, play, seed, counts), top


def gameplay(law, seed, drift):
    """Four kinds that wander together, the first of them curved and half of the frame."""
    game = make_game(seed)
    kind = next(iter(game.costs))
    play = Play(**(TROUBLED if drift else {}))
    top = simulate(game, play, seed)[kind].max()
    costs = game.costs | {kind: 20 / top}
    game = replace(game, costs=costs, bends={kind: lambda n: CURVES[law](n, top)})
    return game, simulate(game, play, seed), top


def ramp(law, seed, drift):
    """One kind that rises once, slowly, through 5 or 500 counts: drift can pass for a curve."""
    game, _, top = experiment(law, seed, drift=False)
    levels = np.linspace(top / 8, top, 5 if seed % 4 < 2 else 500).round()
    counts = pd.DataFrame({"boids": np.repeat(levels, 5000 // len(levels))})
    return game, simulate(game, Play(frames=5000, **(TROUBLED if drift else {})), seed, counts), top


def few_mixes(law, seed, drift):
    """The same through 5 counts that are each 2% off the law, as real mixes are."""
    game, capture, top = ramp(law, 4 * seed, drift)
    off = np.random.default_rng([seed, 10]).normal(1, 0.02, 5)
    return game, capture.assign(ms=capture["ms"] * off.repeat(1000)), top


def table(law, seed, drift):
    """A summary table of 6 to 14 evenly spaced counts, each 1% off, or 3% with `drift`."""
    game, _, top = experiment(law, seed, drift=False)
    rng = np.random.default_rng([seed, 6])
    counts = pd.DataFrame({"boids": np.linspace(top / 10, top, rng.integers(6, 15)).round()})
    ms = game.work(counts) * rng.normal(1, 0.03 if drift else 0.01, len(counts))
    return game, counts.assign(ms=ms), top


def doubling_table(law, seed, drift):
    """A table of 5 to 8 counts that double, as benchmarks publish them: 4% off, or 8%."""
    game, _, top = experiment(law, seed, drift=False)
    rng = np.random.default_rng([seed, 12])
    counts = pd.DataFrame({"boids": (top / 2.0 ** np.arange(rng.integers(5, 9))).round()})
    ms = game.work(counts) * rng.normal(1, 0.08 if drift else 0.04, len(counts))
    return game, counts.assign(ms=ms), top


def decades_table(law, seed, drift):
    """A table of 10 to 16 counts that span four decades: 2% off, or 5% with `drift`."""
    rng, top = np.random.default_rng([seed, 13]), 100_000
    game = Game(
        {"boids": 20 / top}, {"boids": top / 2}, 0.02, {"boids": lambda n: CURVES[law](n, top)}
    )
    counts = pd.DataFrame({"boids": np.geomspace(10, top, rng.integers(10, 17)).round()})
    ms = game.work(counts) * rng.normal(1, 0.05 if drift else 0.02, len(counts))
    return game, counts.assign(ms=ms), top


def two_kind_table(law, seed, drift):
    """A table of 7 to 9 rows with a second, linear kind, each row 0.3% off, or 1% with `drift`."""
    game, _, top = experiment(law, seed, drift=False)
    game = replace(game, costs=game.costs | {"props": 0.01}, typical=game.typical | {"props": 150})
    rng = np.random.default_rng([seed, 11])
    boids = np.linspace(0, top, rng.integers(7, 10)).round()
    counts = pd.DataFrame({"boids": boids, "props": rng.integers(40, 300, len(boids))})
    ms = game.work(counts) * rng.normal(1, 0.01 if drift else 0.003, len(counts))
    return game, counts.assign(ms=ms), top


def score_law(make, law, seed):
    """Odd seeds have drift. The scene holds 1.5 times the largest count that was measured."""
    game, capture, top = make(law, seed, seed % 2)
    model = framecost.fit(capture)
    first, *others = (cost.law for cost in model.channels["ms"].costs.values())
    scene = game.typical | {next(iter(game.costs)): 1.5 * top}
    found, true = model.predict(scene), game.work(scene)
    return {
        "right law": first == law and set(others) <= {"linear"} if law in LAWS | STEPS else np.nan,
        "error": min(abs((found.ms or np.inf) / true - 1), 1),
        "covered": (found.low or np.inf) <= true <= (found.high or np.inf),
        **score_verdicts(model, game, top),
    }


def score_verdicts(model, game, top):
    """Scenes at 1.3, 2 and 3 times the largest count, against a budget that their mean frame
    truly misses by 10%, and against one that leaves 25% to spare."""
    false_fits, unsure = [], []
    for factor in (1.3, 2, 3):
        with np.errstate(divide="ignore"):
            scene = game.typical | {next(iter(game.costs)): factor * top}
            true = float(game.work(scene))
        if 0 < true < np.inf:
            roomy = framecost.budget(model, scene, ms=1.25 * true, percentile="mean")
            unsure.append(roomy.verdict == "unsure")
        else:
            true = game.work(game.typical | {next(iter(game.costs)): 1.8 * top})  # It blew up.
        tight = framecost.budget(model, scene, ms=true / 1.1, percentile="mean")
        false_fits.append(tight.verdict == "fits")
    return {"false fits": np.mean(false_fits), "unsure with room": np.mean(unsure)}


def score_all_pairs(power, seed):
    """A cost of n + n^power at 4 to 7 counts that about triple, 2% off and 500 frames long."""
    rng = np.random.default_rng([seed, 13])
    top, levels = 60_000, 4 + seed % 4
    boids = (top / np.cumprod([1, *rng.uniform(2, 4, levels - 1)]))[::-1].round()
    ms = (0.8 + 15 * boids / top + 40 * (boids / top) ** power) * rng.normal(1, 0.02, levels)
    ms = ms.repeat(500) * rng.normal(1, 0.01, 500 * levels)
    model = framecost.fit(pd.DataFrame({"boids": boids.repeat(500), "ms": ms}))
    found, true = model.predict(boids=1.5 * top), 23.3 + 40 * 1.5**power
    return {
        "called a blow-up": model.channels["ms"].costs["boids"].law == "blowup",
        "error": min(abs((found.ms or np.inf) / true - 1), 1),
    }


def public_experiments(folder):
    """Each experiment as one table of `n` and `ms` for each run of it."""
    dodge = pd.read_csv(next((folder / "godot_dodge").glob("*.csv")))
    yield "godot_dodge", [pd.DataFrame({"n": dodge["mobs_spawned"], "ms": 1000 / dodge["fps"]})]
    yield (
        "boids_frameview",
        [
            pd.DataFrame(
                {
                    "n": int(path.parent.name.split("_")[0]),
                    "ms": pd.read_csv(path)["MsBetweenPresents"],
                }
            )
            for path in sorted((folder / "boids_frameview").glob("*/*.csv"))
        ],
    )
    methods = pd.read_csv(folder / "boids_methods" / "data_numObjects.csv")
    for method, rows in methods.groupby("method"):
        yield (
            f"boids_methods, {method}",
            [pd.DataFrame({"n": rows["N"], "ms": rows["avg_frame_ms"]})],
        )
    yield (
        "unity_octree",
        [
            pd.DataFrame({"n": int(path.name.split("_")[0]), "ms": 1000 / pd.read_csv(path)["fps"]})
            for path in sorted((folder / "unity_octree").glob("*.csv"))
        ],
    )


def extra_p(medians, count):
    """Extra-P's default model of these medians, at this count; NaN if it is not installed."""
    try:
        from extrap.entities.coordinate import Coordinate
        from extrap.entities.measurement import Measurement
        from extrap.modelers.single_parameter.basic import SingleParameterModeler
    except ImportError:
        return np.nan
    points = [Measurement(Coordinate(float(n)), None, None, [ms]) for n, ms in medians.items()]
    warnings.simplefilter("ignore")  # It asks for five counts, and some experiments leave four.
    return float(SingleParameterModeler().create_model(points).hypothesis.function.evaluate(count))


def public(folder):
    print("| experiment | law | worst miss in range | last count: framecost | line | Extra-P |")
    print("|" + " --- |" * 6)
    for name, runs in public_experiments(folder):
        # Where every count differs, they are judged in bins of 100.
        width = 100 if name == "godot_dodge" else 1
        rows = pd.concat(runs)
        bins = rows.groupby((rows["n"] - 1) // width).median()
        medians = bins.set_index("n")["ms"]
        model = framecost.fit(runs, count="n", time="ms")
        worst = max(abs(model.predict(n=n).ms / ms - 1) for n, ms in medians.items())
        count, true = medians.index[-1], medians.iloc[-1]
        seen = [run[(run["n"] - 1) // width < bins.index[-1]] for run in runs]
        own = framecost.fit([run for run in seen if len(run)], count="n", time="ms").predict(
            n=count
        )
        line = np.polyval(np.polyfit(*pd.concat(seen).to_numpy().T, 1), count)
        guesses = (own.ms or np.nan, line, extra_p(medians.iloc[:-1], count))
        cells = [name, model.channels["ms"].costs["n"].law, f"{worst:.1%}"]
        print(f"| {' | '.join(cells + [f'{abs(ms / true - 1):.1%}' for ms in guesses])} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    public(parser.parse_args().folder)
