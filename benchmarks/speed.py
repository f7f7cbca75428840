"""Times whole commands, and their peak memory. Needs a POSIX system.

python -m benchmarks.speed peer     in alternation with a pandas + statsmodels script
python -m benchmarks.speed assets   the same on thousands of assets, where the script fits OLS
python -m benchmarks.speed wide     every command, reader and size, each also ten times as large
"""

import argparse
import compileall
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import framecost
from benchmarks.workloads import ASSET_CASES, PEER_CASES, WIDE_CASES

FRAMECOST = [sys.executable, "-m", "framecost"]
PEER = """
import sys, pandas, statsmodels.api as sm
path, rows, time, *counts = sys.argv[1:]
frames = pandas.read_csv(path, usecols=[time, *counts], nrows=int(rows))
design = sm.add_constant(frames[counts])
print(sm.RLM(frames[time], design, M=sm.robust.norms.TukeyBiweight()).fit().params)
"""
OLS_PEER = """
import sys, pandas, statsmodels.api as sm
frames = pandas.read_csv(sys.argv[1])
print(sm.OLS(frames.pop("ms"), sm.add_constant(frames)).fit().params)
"""
# A child's peak memory starts from its parent's, so a small process stands in between.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(code, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measured(command):
    """Seconds and peak megabytes of one run."""
    done = subprocess.run(
        [sys.executable, "-c", _MEASURE, *map(str, command)], capture_output=True, text=True
    )
    code, seconds, kilobytes = done.stdout.split()
    if code == "2" or "Traceback" in done.stderr:
        raise SystemExit(f"{command} failed: {done.stderr}")
    return float(seconds), int(kilobytes) / 1024


def medians(commands, repeats):
    """Each command's median seconds and peak megabytes, run in turn. Repeats follow a warm-up."""
    rounds = [[*map(measured, commands)] for _ in range(repeats + (repeats > 1))][-repeats:]
    return [tuple(map(median, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["peer", "assets", "wide"])
    parser.add_argument("--only", default="", help="the cases whose name holds this")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    # As installing does; a checkout may have been told to keep no bytecode.
    compileall.compile_dir(Path(framecost.__file__).parent, quiet=1)
    if options.what != "wide":
        print("| `fit --json` on | script | framecost | ratio | peak memory: script | framecost |")
    else:
        print("| job | size | time | memory | time at 10 × | memory at 10 × |")
    print("|" + " --- |" * 6)
    cases = {"peer": PEER_CASES, "assets": ASSET_CASES, "wide": WIDE_CASES}[options.what]
    for name, case in cases.items():
        if options.only not in name:
            continue
        with tempfile.TemporaryDirectory() as folder:
            if options.what != "wide":
                path, *more = case(Path(folder))
                pooled = options.what == "assets"
                commands = [
                    [sys.executable, "-c", OLS_PEER if pooled else PEER, path, *more],
                    [*FRAMECOST, "fit", path, "--json", *more * pooled],
                ]
                (theirs, their_mb), (ours, our_mb) = medians(commands, options.repeats)
                cells = [
                    f"{theirs:.2f} s",
                    f"{ours:.2f} s",
                    f"{theirs / ours:.1f}",
                    f"{their_mb:.0f} MB",
                    f"{our_mb:.0f} MB",
                ]
            else:
                size, unit, make = case
                commands = [make(Path(tempfile.mkdtemp(dir=folder)), n) for n in (size, 10 * size)]
                commands = [c if c[0] == sys.executable else FRAMECOST + c for c in commands]
                cells = [f"{size:,} {unit}"]
                for seconds, megabytes in medians(commands, options.repeats):
                    cells += [f"{seconds:.2f} s", f"{megabytes:.0f} MB"]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
