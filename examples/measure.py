"""Plans an experiment, records it in an example scene, and fits the costs."""

import argparse
import subprocess
import sys
from itertools import count
from pathlib import Path

from engines import FRAME_MS, HOW_TO_INSTALL, RANGES, installed, record


def framecost(*arguments: object) -> None:
    print("\n$ framecost", *arguments, flush=True)
    command = [sys.executable, "-m", "framecost", *map(str, arguments)]
    if code := subprocess.run(command, check=False).returncode:
        sys.exit(code)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=RANGES)
    parser.add_argument("--seconds", default="30", help="how long to record")
    parser.add_argument("-o", "--output", type=Path, help="by default, reports/ENGINE")
    options = parser.parse_args()
    if not installed(options.engine):
        parser.error(f"install the engine first: {HOW_TO_INSTALL[options.engine]}")
    folder = options.output or Path("reports", options.engine)
    # Each run in a folder gets a capture and a shuffle of its own.
    run = next(run for run in count(1) if not (folder / f"run_{run}.csv").exists())

    ranges = [f"{kind}={low}..{high}" for kind, (low, high) in RANGES[options.engine].items()]
    timing = ["--seconds", options.seconds, "--frame-ms", FRAME_MS[options.engine]]
    framecost("plan", *ranges, *timing, "--seed", run, "-o", folder)
    print(f"\nRecording in {options.engine}...", flush=True)
    capture = record(options.engine, folder / f"run_{run}.csv", schedule=folder / "schedule.csv")
    framecost("fit", capture, "-o", folder)


if __name__ == "__main__":
    main()
