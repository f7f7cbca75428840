"""Records a fresh set of captures from an example scene, with its true costs.

    python -m benchmarks.record godot reports/recordings/godot --seed 100

A file that is already there is kept, so a set can be finished, or one part recorded again.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import statsmodels.api as sm

from examples.engines import FRAME_MS, RANGES, record
from framecost.config.scheduling import Scheduling
from framecost.experiments.schedule import schedule_from_ranges

SWEEP_SECONDS = 50
HOLDOUT_MIXES = 12
HOLDOUT_ROUNDS = 7
PLAYS = ("play_1", "play_2", "play_3", "play_4")
PARTS = ("sweep", "holdout", *PLAYS, "play_again", "play_slower", "capped")


def visit_medians(capture: Path) -> pd.DataFrame:
    """The counts and the frame time of each visit, without timers and memory."""
    frames = pd.read_csv(capture, comment="#").drop(columns=["frame", "event"], errors="ignore")
    medians = frames.groupby("visit").median()
    return medians.drop(columns=medians.filter(regex="_(ms|kb)$").columns)


def true_costs(sweep: Path, *, robust: bool = False) -> dict:
    """Least squares on the medians of the visits, by statsmodels: framecost has no part in it.

    The weights are for relative error, and the standard errors allow for drift (Newey-West).
    With `robust`, visits in a slow spell lose their weight (Tukey's biweight).
    """
    medians = visit_medians(sweep)
    counts = sm.add_constant(medians.drop(columns="ms"))
    expected = sm.OLS(medians["ms"], counts).fit().fittedvalues
    weights = expected**-2
    if robust:
        relative = medians["ms"] / expected, counts.div(expected, axis=0)
        weights *= sm.RLM(*relative, sm.robust.norms.TukeyBiweight()).fit().weights
    fit = sm.WLS(medians["ms"], counts, weights).fit(cov_type="HAC", cov_kwds={"maxlags": 8})
    costs = {
        name: {"ms": float(f"{fit.params[name]:.4g}"), "se": float(f"{fit.bse[name]:.2g}")}
        for name in counts
    }
    return {"overhead": costs.pop("const"), "costs": costs}


def record_sweep(engine: str, capture: Path, seed: int) -> None:
    options = Scheduling(seconds=SWEEP_SECONDS, frame_ms=FRAME_MS[engine], seed=seed)
    with TemporaryDirectory() as scratch:
        schedule = Path(scratch, "schedule.csv")
        schedule.write_text(schedule_from_ranges(RANGES[engine], options).to_csv())
        record(engine, capture, schedule=schedule)
    capture.with_name("costs.json").write_text(json.dumps(true_costs(capture), indent=1) + "\n")


def record_holdout(engine: str, table: Path, seed: int) -> None:
    """Median times of random mixes, each visited several times so that drift evens out."""
    random = np.random.default_rng(seed)
    kinds = list(RANGES[engine])
    mixes = pd.DataFrame(
        {kind: random.integers(*RANGES[engine][kind], HOLDOUT_MIXES) for kind in kinds}
    )
    visits = pd.concat([mixes.sample(frac=1, random_state=random) for _ in range(HOLDOUT_ROUNDS)])
    visits.insert(0, "frames", 15)
    visits.insert(0, "settle", [120] + [10] * (len(visits) - 1))
    with TemporaryDirectory() as scratch:
        visits.to_csv(Path(scratch, "schedule.csv"), index=False)
        run = record(engine, Path(scratch, "run.csv"), schedule=Path(scratch, "schedule.csv"))
        medians = visit_medians(run).astype(dict.fromkeys(kinds, int))
    medians.groupby(kinds).median().round(4).to_csv(table)


def record_part(engine: str, folder: Path, part: str, seed: int) -> None:
    """Record one part. Those after the plays repeat the counts of the first play."""
    path = folder / f"{part}.csv"
    if part == "sweep":
        record_sweep(engine, path, seed)
    elif part == "holdout":
        record_holdout(engine, path, seed)
    elif part == "capped":
        median_ms = pd.read_csv(folder / "play_1.csv", comment="#")["ms"].median()
        record(engine, path, seed=seed, cap=round(1000 / median_ms))
    else:
        play = PLAYS.index(part) if part in PLAYS else 0
        record(engine, path, seed=seed + play, slower=int(part == "play_slower"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("engine", choices=["godot", "panda3d"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    options = parser.parse_args()
    for part in options.only:
        if not (options.folder / f"{part}.csv").exists():
            print(f"recording {part}", flush=True)
            record_part(options.engine, options.folder, part, options.seed)
    if "sweep" in options.only:
        for kind, cost in true_costs(options.folder / "sweep.csv")["costs"].items():
            print(f"{kind}: {cost['ms'] * 1000:.4g} µs ± {cost['se'] / cost['ms']:.1%}")


if __name__ == "__main__":
    main()
