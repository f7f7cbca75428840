"""Whether two runs of plan, record, fit agree, and predict mixes that neither visited.

python -m benchmarks.designed_runs godot
"""

import argparse
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import framecost
from benchmarks.record import record_holdout
from examples.engines import EXAMPLES, RANGES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("engine", choices=RANGES)
    engine = parser.parse_args().engine
    models = []
    with TemporaryDirectory() as folder:
        for _ in range(2):
            command = [sys.executable, EXAMPLES / "measure.py", engine, "-o", folder]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            models.append(framecost.load(folder))
        record_holdout(engine, Path(folder, "holdout.csv"), seed=1)
        mixes = pd.read_csv(Path(folder, "holdout.csv"))

    for kind in RANGES[engine]:
        first, second = (1000 * model.channels["ms"].costs[kind].ms for model in models)
        print(f"{kind}: {first:.3g} and {second:.3g} µs, {abs(second / first - 1):.1%} apart")
    for run, model in enumerate(models, 1):
        errors = np.abs(model.work(dict(mixes.drop(columns="ms"))).ms / mixes["ms"] - 1)
        print(f"run {run} predicts {len(mixes)} other mixes within {errors.mean():.1%} on average")


if __name__ == "__main__":
    main()
