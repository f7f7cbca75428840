"""Records a streamed level of many meshes offscreen, and measures what they really cost."""

import argparse
import csv
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from level import Level
from panda3d.core import PandaSystem
from true_costs import clock_ns, measure_costs

from framecost.recorders import Recorder


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=1, help="which meshes, and which level")
    add("--assets", type=int, default=160, help="how many meshes")
    add(
        "--script",
        action="append",
        default=[],
        metavar="ASSET",
        help="add to its script",
    )
    add("--catalogue", type=Path, help="write the assets and their traits here")
    add("--capture", type=Path, help="record a play, or the schedule, here")
    add("--schedule", help="a file from `framecost plan`; without it, it plays")
    add("--frames", type=int, default=9000, help="how long to play")
    add("--road", type=int, default=1, help="which way through the level")
    add("--costs", type=Path, help="measure the true costs, and write them here")
    add("--rounds", type=int, default=110, help="how often each true cost is measured")
    add("--scripted", type=Path, help="write the names of the assets with a script here")
    options = parser.parse_args()
    paths = [options.catalogue, options.capture, options.costs, options.scripted]
    if not any(paths):
        parser.error("give --capture, --catalogue, --costs or --scripted")
    for path in paths:
        if path and path.exists():
            parser.error(f"{path} exists; name a new file")
    return options


def write_table(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def record(level: Level, options: argparse.Namespace) -> None:
    with Recorder(
        options.capture,
        level.assets,
        schedule=options.schedule,
        set_counts=level.set_counts,
        clock_ns=clock_ns,
        build="+".join(["example", *sorted(set(options.script))]),
        map=f"level-{options.seed}",
        engine=f"Panda3D {PandaSystem.get_version_string()}",
    ) as recorder:
        recorder.frame(level.counts)
        if options.schedule:
            while not recorder.finished:
                level.run_frame()
                recorder.frame(level.counts)
        else:
            for _ in islice(level.walk(options.road), options.frames):
                level.run_frame()
                recorder.frame(level.counts)
    level.set_counts(dict.fromkeys(level.assets, 0))


def main() -> None:
    options = parse_options()
    level = Level(options.seed, options.assets, options.script)
    if options.catalogue:
        rows = [{"asset": name, **asset.traits} for name, asset in level.assets.items()]
        write_table(options.catalogue, rows[0], [row.values() for row in rows])
    if options.scripted:
        write_table(options.scripted, ["asset"], [[name] for name in sorted(level.scripted)])
    if options.capture:
        record(level, options)
    if options.costs:
        costs = measure_costs(level, options.rounds)
        rows = [[name, f"{ms:.6f}", f"{se:.6f}"] for name, (ms, se) in costs.items()]
        write_table(options.costs, ["asset", "ms", "se"], rows)


if __name__ == "__main__":
    main()
