"""Whether budgets keep their promise, and how long a report takes.

python -m benchmarks.budgets simulated [--cases N]
python -m benchmarks.budgets recorded FOLDER       FOLDER holds play_*.csv of one build
python -m benchmarks.budgets speed
"""

import argparse
import subprocess
import sys
import time
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import framecost
from benchmarks.simulate import TROUBLED, Play, make_counts, make_game, simulate
from framecost.budgets.percentiles import judged_frame

PLAYS = {
    "noise only": Play(),
    "drift, hitches and spawns": Play(**TROUBLED),
    "frequent hitches": Play(**TROUBLED | {"hitch_rate": 0.06}),
    "drift that adds": Play(**TROUBLED, additive=True),
    "counts on ramps": Play(**TROUBLED, motion="ramps"),
}
OTHER_BUILDS = ("play_slower", "play_realtime")
EMPTY_FIGURES = """
import sys
import matplotlib
matplotlib.use("Agg")
import matplotlib.pyplot as plt
for path in sys.argv[1:]:
    figure = plt.figure()
    figure.savefig(path)
    plt.close(figure)
"""


def frames_at(game, play, scene, seed):
    """Frames of another run that stays at one scene, and spawns as much as the play did."""
    long = replace(play, frames=50_000, warm_up=0)
    still = simulate(game, long, seed, pd.DataFrame(scene, index=range(long.frames)))
    counts = make_counts(game, long, np.random.default_rng(seed))
    spawning = simulate(game, Play(long.frames, noise=0, spawn=play.spawn), seed, counts)
    return (still["ms"] + spawning["ms"] - game.work(counts)).to_numpy()


def missed_at_maximum(play, seed, percentile):
    """The share of frames over budget at the most that fit, and at the two ends of its range."""
    game = make_game(seed)
    model = framecost.fit(simulate(game, play, seed))
    kind = next(iter(game.costs))
    budget_ms = 1.1 * np.percentile(frames_at(game, play, game.typical, seed), percentile)
    result = framecost.budget(model, game.typical, ms=budget_ms, percentile=percentile)
    most = result.max_counts[kind]
    return [
        (frames_at(game, play, game.typical | {kind: count}, seed + 1) > budget_ms).mean()
        if count is not None
        else np.nan
        for count in (most.count, most.low, most.high)
    ]


def simulated(cases):
    print("| capture | promised | missed, median | mean | 10th to 90th case | range holds |")
    print("|" + " --- |" * 6)
    for name, play in PLAYS.items():
        for percentile in (95, 99):
            promised = 1 - percentile / 100
            at, low, high = np.transpose(
                [missed_at_maximum(play, seed, percentile) for seed in range(7000, 7000 + cases)]
            )
            few, median, many = np.nanpercentile(at, [10, 50, 90])
            holds = ((low <= promised) & (promised <= high)).mean()
            print(
                f"| {name} | {promised:.0%} | {median:.1%} | {np.nanmean(at):.1%} "
                f"| {few:.1%} to {many:.1%} | {holds:.0%} |"
            )


def missed_on(model, play):
    """The share of another play's frames over the 95th percentile that is promised for their
    counts; over the top of its interval, where a scene just earns `fits`; and over the whole
    frame if that was with a reserve of 10%."""
    play = play.iloc[30:]
    promise = judged_frame(model, {kind: play[kind].to_numpy() for kind in model.counts}, 95)
    return [(play["ms"] > ms).mean() for ms in (promise.ms, promise.high, promise.high / 0.9)]


def recorded(folder):
    files = [p for p in sorted(folder.glob("play_*.csv*")) if not p.name.startswith(OTHER_BUILDS)]
    models = {path: framecost.fit(path) for path in files}
    plays = {path: pd.read_csv(path, comment="#") for path in files}
    print("| budget from | played | missed at the maximum | at its low end | with 10% reserve |")
    print("|" + " --- |" * 5)
    rows = {
        f"{first.name} | {second.name}": missed_on(models[first], plays[second])
        for first, second in permutations(files, 2)
    }
    shares = np.array(list(rows.values()))
    rows |= {"median |": np.median(shares, axis=0), "worst |": shares.max(axis=0)}
    rows |= {"pairs within 5% |": (shares <= 0.05).mean(axis=0)}
    for name, row in rows.items():
        print(f"| {name} | " + " | ".join(f"{share:.1%}" for share in row) + " |")


def speed():
    with TemporaryDirectory() as scratch:
        capture, fitted = Path(scratch, "play.csv"), Path(scratch, "fit")
        play = Play(frames=100_000, **TROUBLED)
        simulate(make_game(1), play, 1).to_csv(capture, index=False)
        tool = [sys.executable, "-m", "framecost"]
        jobs = {
            "fit -o": [*tool, "fit", capture, "-o", fitted],
            "report": [*tool, "report", fitted, "-o", Path(scratch, "report")],
            "budget": [*tool, "budget", fitted, "--fps", "30"],
        }
        subprocess.run(jobs["fit -o"], check=True, capture_output=True)
        images = [Path(scratch, p.name) for p in fitted.iterdir() if p.suffix in (".png", ".svg")]
        baseline = f"{len(images)} empty figures"
        jobs[baseline] = [sys.executable, "-c", EMPTY_FIGURES, *images]
        seconds = {name: [] for name in jobs}
        for _ in range(5):
            for name, command in jobs.items():
                start = time.perf_counter()
                subprocess.run(command, check=True, capture_output=True)
                seconds[name].append(time.perf_counter() - start)
    print("| job | median of 5 | against the empty figures |\n| --- | --- | --- |")
    for name, times in seconds.items():
        ratio = np.median(times) / np.median(seconds[baseline])
        print(f"| {name} | {np.median(times):.2f} s | {ratio:.2f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    jobs = parser.add_subparsers(dest="job", required=True)
    jobs.add_parser("simulated").add_argument("--cases", type=int, default=30)
    jobs.add_parser("recorded").add_argument("folder", type=Path)
    jobs.add_parser("speed")
    arguments = vars(parser.parse_args())
    {"simulated": simulated, "recorded": recorded, "speed": speed}[arguments.pop("job")](
        **arguments
    )


if __name__ == "__main__":
    main()
