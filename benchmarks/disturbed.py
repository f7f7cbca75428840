"""Plays with system timers, recorded while other work disturbed the machine.

    python -m benchmarks.disturbed godot reports/recordings/disturbed/godot --seed 400

The planned run that gives the true costs needs a quiet machine. A file that is there is kept.
"""

import argparse
import json
import os
import time
from multiprocessing import Process
from pathlib import Path

import numpy as np

from benchmarks.accuracy import PLAYS as PLAY_FILES
from benchmarks.accuracy import RECORDINGS, recorded_cases
from benchmarks.record import PLAYS, record_part, true_costs

DISTURBED = RECORDINGS / "disturbed"
_BUFFER_BYTES = 2**27
"""Several times a large cache."""
_PAUSE_SECONDS = 0.0005
"""Well under a frame, so that the load slows every frame a little, as a busy sibling core does."""
_MOST_BYTES_AT_ONCE = 2**21
_SPELL_SECONDS = 0.7


def disturbed_cases(engine: str) -> list:
    """Each stored play as a DataFrame, with the true costs in ms and their standard errors.

    The timers are the columns that end in `_ms`. A disturbed machine is slower as a whole, so only
    the split between the kinds can be held against the truth.
    """
    return recorded_cases(DISTURBED / engine, PLAY_FILES)


def thrash_caches(seed: int) -> None:
    """Sweep a buffer in short bursts, whose size changes now and then, until it is ended."""
    random, buffer = np.random.default_rng(seed), np.zeros(_BUFFER_BYTES // 8)
    while True:
        until = time.monotonic() + random.exponential(_SPELL_SECONDS)
        size = int(random.uniform() ** 2 * _MOST_BYTES_AT_ONCE // 8)
        while time.monotonic() < until:
            start = random.integers(len(buffer) - size)
            buffer[start : start + size] += 1
            time.sleep(_PAUSE_SECONDS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("engine", choices=["godot", "panda3d"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    # The game and the load inherit this, and so share one core and its caches. Linux only.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    for number, part in enumerate(("sweep", *PLAYS)):
        if (options.folder / f"{part}.csv").exists():
            continue
        print(f"recording {part}", flush=True)
        load = Process(target=thrash_caches, args=(options.seed + number,), daemon=True)
        if part in PLAYS:
            load.start()
        record_part(options.engine, options.folder, part, options.seed)
        if load.is_alive():
            load.terminate()
    costs = true_costs(options.folder / "sweep.csv", robust=True)
    (options.folder / "costs.json").write_text(json.dumps(costs, indent=1) + "\n")


if __name__ == "__main__":
    main()
