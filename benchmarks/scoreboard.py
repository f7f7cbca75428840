"""Measures accuracy, coverage, curves, budgets, plans and the gate, in a few minutes.

python -m benchmarks.scoreboard                       print every table
python -m benchmarks.scoreboard --write               and rewrite docs/scoreboard.md
python -m benchmarks.scoreboard --save before.json    keep each case's scores
python -m benchmarks.scoreboard --against before.json say which figures a change has moved
"""

import argparse
import json
import os
import textwrap
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import permutations, product
from multiprocessing import get_context
from pathlib import Path

import pandas as pd

from benchmarks import (
    accuracy,
    asset_gate,
    assets,
    budgets,
    caps,
    gate,
    growth,
    hitches,
    logs,
    memory,
    periodic,
    plan_promises,
    products,
    regressions,
    routes,
    slow_frames,
    timers,
)
from benchmarks.gpu import score as gpu

PAGE = Path(__file__).parent.parent / "docs" / "scoreboard.md"
INTRODUCTION = """\
# Scoreboard

`python -m benchmarks.scoreboard --write{options}` writes this page.
Every figure is a mean over the cases of its row, and a rate from n cases has a standard error of
up to 50/√n points.
[Method](method.md) explains what is measured here, and [Speed](speed.md) has the timings.
"""
RECORDED = """Each set was recorded in Godot 3 or Panda3D on a shared 2-core virtual machine, and
is in `benchmarks/recordings`. The sets numbered 4 are held out: no rule was chosen on them. The
others also decide which rules the estimator and the gate keep, so they are no independent test. The
sets numbered 3 and 4 had a quieter machine. None has system timers."""


@dataclass(frozen=True)
class Table:
    """Each row is a list of cases, and each case a call that returns its scores by name."""

    title: str
    method: str
    rows: dict[str, list]


def tables(first_seed, scale, peers):
    """Every table of the scoreboard."""

    def seeded(number, score, *arguments, **options):
        seeds = range(first_seed, first_seed + max(round(number * scale), 1))
        return [partial(score, *arguments, seed, **options) for seed in seeds]

    curves = {growth.experiment: 30, growth.ramp: 40, growth.gameplay: 40}
    curves |= {growth.table: 80, growth.doubling_table: 40, growth.two_kind_table: 40}
    sets = accuracy.SETS
    yield Table(
        "Costs: recorded play",
        f"""{RECORDED} The true costs come from a planned run, with standard errors of 1 to 4%.
        "Error" is the mean absolute error of the costs, and "covered" how often the 95% interval
        held the truth. "Split error" is what is left once the run's overall speed is divided out:
        the machine ran up to a third slower in some plays than in the planned run, which no method
        can see from one run. The last columns are the errors of statsmodels' OLS, RLM (Tukey) and
        GLSAR (8 lags).""",
        {
            f"{name}{suffix}": [
                partial(accuracy.score_recorded, name, pattern, at, peers) for at in range(plays)
            ]
            for suffix, pattern, plays in (("", accuracy.PLAYS, 5), (", capped", "capped*", 1))
            for name in sets
        },
    )
    yield Table(
        "Costs: simulated play",
        """Captures of 1 to 20 kinds and 3,000 to 30,000 frames ("short" has 500, "long" 1,000,000).
        All but the clean and calm rows and the last have 4% drift, 8% switches of speed, 1%
        hitches, spawn
        costs, warm-up, and runs that differ by 3%, which alone is an error of 2.4%. Costs that
        were called unknown are counted apart.""",
        {
            sort: seeded(2 if sort == "long" else 40, accuracy.score_simulated, sort, peers=peers)
            for sort in accuracy.SORTS
        }
        | {"one mix in each run": seeded(60, accuracy.score_runs, peers=peers)},
    )
    yield Table(
        "Costs: recorded play, logged in other ways",
        """The plays above, whose frames take 3 to 4 ms, as other loggers would have written
        them. The first row is the floor: what the same method reaches on the frames themselves.""",
        {
            way: [
                partial(logs.score_recorded, way, name, at, peers)
                for name in sets
                for at in range(5)
            ]
            for way in logs.WAYS
        },
    )
    yield Table(
        "Costs: simulated play, logged in other ways",
        'Half of the cases are those of "drift and hitches" above, and half those of "ramps".',
        {way: seeded(12, logs.score_simulated, way, peers=peers) for way in logs.WAYS},
    )
    yield Table(
        "Costs: frame caps",
        """Simulated play under a limiter, at 60 fps or at a rate that no display has. A cost is
        wrong if its interval misses the truth.""",
        {
            f"{share:.0%} of frames at {fps} fps": seeded(20, accuracy.score_cap, share, 1000 / fps)
            for fps in (60, 53)
            for share in (0, 0.15, 0.5, 0.9, 0.97, 1)
        },
    )
    yield Table(
        "Costs: hard caps, and floors that are none",
        """Simulated. "Caps right" is how often just the true caps were found, each within 2%. The
        last five rows have no cap.""",
        {sort: seeded(20, caps.score_caps, sort) for sort in (*caps.CAPPED, *caps.UNCAPPED)},
    )
    yield Table(
        "Costs: threads",
        "Simulated Unreal captures whose bottleneck switches between the game thread and the GPU.",
        {"three threads": seeded(10, accuracy.score_threads)},
    )
    yield Table(
        "Costs: recorded on a GPU",
        """Plays of six kinds, drawn by an NVIDIA H100 with timer queries around four passes
        (`benchmarks/recordings/gpu`). The CPU holds up some frames and the GPU others. The CPU's
        error is that of the one kind that loads it. A pass is placed if it is listed under the GPU
        alone, and within no other pass. The last columns are statsmodels' errors on the GPU's time.
        The second set is held out.""",
        {
            f"{crowd}, {sort}": [partial(gpu.score_crowd, crowd, name, peers) for name in names]
            for crowd in gpu.CROWDS
            for sort, names in gpu.PLAYS.items()
        },
    )
    yield Table(
        "Assets: recorded levels",
        """One play of each level in `benchmarks/recordings/levels`, whose README says how quiet the
        machine was. "Recorded" and "unrecorded" are the median errors of the assets' costs, with
        the run's overall speed divided out; "overall" is how far that was off. "Covered" is how
        often the 95% interval held the truth, with nothing divided out. The next columns are the
        error for recorded assets without a catalogue, and by scikit-learn's BayesianRidge and
        scipy's NNLS.""",
        {name: [partial(assets.score_recorded, name, peers)] for name in assets.RECORDED},
    )
    yield Table(
        "Assets: recorded on a GPU",
        """The same for the GPU's time, on one walk past 150 meshes. "Shadows right" is the share of
        the recorded meshes that have over a tenth of their cost in the shadow pass just if they
        cast a shadow. The second and third levels are held out.""",
        {name: [partial(gpu.score_level, name, peers)] for name in gpu.LEVELS},
    )
    yield Table(
        "Assets: simulated levels",
        """9,000 frames with 3% jitter and 3% drift, unless the row says otherwise. Costs lie 4%
        from what the traits give (30% in the second row), and 3% of the assets cost 2 to 5 times
        as much. Any other that is named as an outlier counts as falsely accused.""",
        {sort: seeded(6, assets.score_simulated, sort, peers=peers) for sort in assets.SORTS},
    )
    yield Table(
        "Curves",
        """Simulated; half of the cases have drift. An experiment sweeps one kind from 1 up, a ramp
        raises it once, slowly, a table has 6 to 14 rows, or 10 to 16 over four decades,
        and in gameplay one of four wandering kinds is curved. The error and the
        coverage are those of the frame at 1.5 times the largest measured count. Over gameplay's
        narrow range, n log n lies within about 1% of a line. The last columns judge scenes at 1.3,
        2 and 3 times that count: how often one that is 10% over its budget "fits", and how often
        one with 25% to spare is "unsure".""",
        {
            f"{make.__name__.replace('_', ' ')}, {law}": seeded(number, growth.score_law, make, law)
            for make, number in curves.items()
            for law in growth.LAWS
        }
        | {
            f"{make.__name__}, {curve}": seeded(20, growth.score_law, make, curve)
            for make in (growth.experiment, growth.gameplay, growth.table)
            for curve in growth.OTHER_CURVES
        }
        | {
            f"four decades, {curve}": seeded(40, growth.score_law, growth.decades_table, curve)
            for curve in ("linear", "nlogn", "quadratic", "knee", *growth.EARLY_KNEES)
        }
        | {
            f"{make.__name__}, step": seeded(40, growth.score_law, make, "step")
            for make in (growth.experiment, growth.gameplay)
        }
        | {"five uneven mixes, linear": seeded(40, growth.score_law, growth.few_mixes, "linear")},
    )
    yield Table(
        "Curves: steep but no blow-up",
        """Simulated tests of all pairs, at 4 to 7 counts that are each 2% off their law. Powers
        above 2 stand for pairs that get dearer as caches overflow. The error
        is that of the frame at 1.5 times the largest count.""",
        {f"n^{power:g}": seeded(40, growth.score_all_pairs, power) for power in (2, 2.5, 3)},
    )
    yield Table(
        "Terms: products",
        """Simulated games of 2 to 6 kinds. In one, a product of two counts is 10% of the typical
        frame, which puts the time about 1% off a sum of costs. It is "invented" in a game that has
        none, or in which one kind is quadratic. The second to fifth rows have 4% drift and 8%
        switches of speed. The "ideal test" is generalised least squares that is told the noise's
        covariance, sees no hitch and need not rule out a curve, at 5% false finds.""",
        {sort: seeded(40, products.score_products, sort) for sort in products.SORTS},
    )
    yield Table(
        "Terms: periodic work",
        """Simulated games with drift and hitches, in which one kind does each work. The
        errors are those of two predicted scenes, with many and with few of that kind, against
        another run that stays there. The first row is the floor that drift sets.""",
        {sort: seeded(16, periodic.score_periodic, sort) for sort in periodic.SORTS},
    )
    yield Table(
        "Terms: system timers",
        """The error of the split between kinds, as above. The first six rows were recorded while
        another process thrashed the caches on the same core, which made frames up to four times
        longer. The method was chosen on the first two; the sets numbered 2 and 3 are held
        out of all but the nesting, and the load slowed those numbered 3 by only a fifth at most.
        The rest are simulated, with three timers and changes of speed of 20%.""",
        {
            f"recorded, {engine}": [partial(timers.score_recorded, engine, at) for at in range(4)]
            for engine in ("godot", "panda3d", "godot_2", "panda3d_2", "godot_3", "panda3d_3")
        }
        | {sort: seeded(16, timers.score_timers, sort) for sort in timers.SORTS},
    )
    yield Table(
        "Hitches: causes",
        """Simulated runs of 6,000 frames with drift, nested timers and events that cause nothing.
        Each also has 30 stalls of the machine, which fall in whichever timer is running. A cause is
        named if one group has just its timer, event, kinds and period. A run has a false cause if
        any group names anything else. All rows share their 40 sets of stalls.""",
        {sort: seeded(40, hitches.score_hitches, sort) for sort in hitches.SORTS},
    )
    yield Table(
        "Hitches: slow frames that grow with a count",
        """The gate's calm machine, with a boss in an eighth of each run. The p95 is that of the
        boss fight, or of the heaviest 15% of the kind's counts. It wrongly fits if over 7% of such
        frames lie above its interval. "False alarms" and "passes" are for two runs of one build,
        and "new" is against a build without these frames.""",
        {way: seeded(20, slow_frames.score_way, way) for way in slow_frames.WAYS},
    )
    yield Table(
        "Budgets: simulated",
        """A scene at the reported maximum is played in a new run, which should miss 5% of its
        frames at p95 and 1% at p99. "Range holds" is how often the true maximum lay within the
        reported range.""",
        {sort: seeded(20, budgets.score_simulated, sort) for sort in budgets.PLAYS},
    )
    yield Table(
        "Budgets: recorded",
        """A p95 budget from one play is held against every frame of another play of that build.
        It holds if at most 5% of them miss.""",
        {
            name: [partial(budgets.score_recorded, name, *at) for at in permutations(range(5), 2)]
            for name in sets
        },
    )
    yield Table(
        "Gate: simulated pairs",
        """Runs of 6,000 frames with four like-sized kinds, hitches and spawning. Each plays
        differently, at a load that varies by 15%. The calm machine has 1% jitter, 2% drift and 4%
        switches of speed; the busy one 3%, 4% and 8%. Whole runs differ by a further 2% unless the
        row says otherwise. "Named alone" is with one kind 30% dearer. Where the second run
        does not log a count, the right verdict is unsure. Beside the gate stand a limit
        of 5% on the mean frame, and RLM (a cost 10% higher, with intervals that do not meet).""",
        {
            sort: seeded(20 if "36,000" in sort else 60, gate.score_pair, sort, peers=peers)
            for sort in gate.SORTS
        },
    )
    yield Table(
        "Gate: a slight curve, with more entities",
        """The same machines. One kind comes in waves that die slowly, and is curved by so much at
        its highest count in the base. The second run has 1.7 times the entities. "Named" is with
        that kind 30% dearer.""",
        {
            f"{sort}, {bend:.0%}": seeded(40, gate.score_waves, sort, bend)
            for sort in list(gate.SORTS)[:2]
            for bend in (0.15, 0.3, 0.6)
        },
    )
    yield Table(
        "Gate: simulated flythroughs",
        "The same machines, with counts that never change.",
        {sort: seeded(60, gate.score_flythrough, sort) for sort in list(gate.SORTS)[:4]},
    )
    yield Table(
        "Gate: 15% more, added in each way",
        """The calm machine. The second run's mean frame is made 15% longer at its own counts, in
        play and in a flythrough. It should never pass. What could be the machine's doing, such as
        slow spells, is meant to be unsure in a single pair. Where nothing is added, a failure is a
        false alarm.""",
        {way: seeded(50, regressions.score_way, way, "calm machine") for way in regressions.WAYS},
    )
    yield Table(
        "Gate: maps, menus, spawning and hitches",
        """Simulated plays of three kinds, with 24 hitches of 15 ms. The build is the same in the
        first eight rows. "Error" is that of the new run's costs.""",
        {
            name: seeded(12, routes.score_pair, *plays)
            for name, plays in (routes.UNCHANGED | routes.CHANGED).items()
        },
    )
    yield Table(
        "Gate: system timers",
        """The simulated pairs, with the time split over three timers and a rest. Each kind works
        in one or two of them, and each has jitter and 1% drift of its own. "Named alone" is with
        one kind 30% dearer.""",
        {sort: seeded(60, regressions.score_timed_pair, sort) for sort in list(gate.SORTS)[:2]},
    )
    yield Table(
        "Gate: recorded pairs",
        """The 20 ordered pairs of five plays of one build, each of the five against a build
        with dearer actors, and each against the other four.""",
        {
            name: [
                partial(gate.score_recorded, name, *at, peers) for at in product(range(5), repeat=2)
            ]
            for name in sets
        },
    )
    yield Table(
        "Gate: simulated histories",
        """60 nights each. A false alarm is any change in a flat history. The step is 15% in one
        kind, and counts if placed within one build; the creep is 0.5% a night in one kind. Beside
        them stands PELT, from ruptures, on each cost.""",
        {sort: seeded(6, gate.score_history, sort, peers=peers) for sort in list(gate.SORTS)[:2]},
    )
    clean = asset_gate.CLEAN_ROADS
    roads = {"no script": clean, "14 µs": asset_gate.LIGHT_ROADS, "43 µs": asset_gate.HEAVY_ROADS}
    yield Table(
        "Gate: one asset among many",
        """Each run is another walk through a level. In the simulated ones, of 9,000 frames, one
        asset that both walks meet gets a script of 50 µs, twice the median asset's cost. A history
        has 12 nights, and the step counts if it is placed within one. The recorded walks have 6,000
        frames of `examples/panda3d_level`, whose median asset costs 14 µs; each is set against each
        of five that have no added script.""",
        {
            "pairs, 160 assets": seeded(30, asset_gate.score_pair, 160, True),
            "pairs, 160 assets, no catalogue": seeded(15, asset_gate.score_pair, 160, False),
            "pairs, 1,000 assets, 36,000 frames": seeded(
                6, asset_gate.score_pair, 1000, True, frames=36_000
            ),
            "histories, 160 assets": seeded(5, asset_gate.score_history, 160, True),
        }
        | {
            f"recorded, {script}": [
                partial(asset_gate.score_recorded, [b], r) for r in own for b in clean if b != r
            ]
            for script, own in roads.items()
        },
    )
    yield Table(
        "Plans",
        """A 60 s `plan MODEL` is followed in a simulated game with drift and hitches. These are the
        half-widths of the 95% interval of its worst-known cost.""",
        {case: seeded(15, plan_promises.score_plan, case) for case in plan_promises.CASES},
    )
    yield Table(
        "Parts of a total",
        """Simulated play with drift and hitches. The first rows have parts of one kind, whose share
        wanders about 30 to 75%, and the most that fit is twice that kind's typical count. The last
        three have eight kinds with 70, 90 and 98% of their variance in common, and no parts.""",
        {sort: seeded(20, memory.score_parts, sort) for sort in memory.PARTS}
        | {sort: seeded(20, memory.score_no_parts, sort) for sort in memory.NO_PARTS},
    )
    yield Table(
        "Memory",
        """Simulated heaps of 6,000 frames, in which 1 to 8 kinds hold 150 MB over a base of 300 MB.
        Costs that were called unknown are counted apart. "Leak found" is for the same heap growing
        by 10% over the run.""",
        {sort: seeded(20, memory.score_heap, sort) for sort in memory.HEAPS},
    )
    yield Table(
        "Frames that slow down",
        """How often the frame time is said to grow with time. The recorded plays do not. In the
        simulated ones, of 6,000 frames, the calm machine drifts by 1%, and the troubled one by 4%
        with switches of 8%.""",
        {
            "recorded plays": [
                partial(memory.score_recorded, name, at) for name in sets for at in range(5)
            ]
        }
        | {
            f"{machine}, grows {rise:.0%}": seeded(20, memory.score_slowing, rise, machine)
            for machine in ("calm", "troubled")
            for rise in (0, 0.2, 0.5)
        },
    )


def run(case):
    """One case's scores, as plain numbers."""
    return {name: float(value) for name, value in case().items()}


def markdown(table, scores):
    """A table's section of the page. `scores` holds a list of cases for each row."""
    means = pd.DataFrame({row: pd.DataFrame(cases).mean() for row, cases in scores.items()}).T
    lines = [["", "cases", *means.columns], ["---"] * (len(means.columns) + 2)]
    for row, values in means.iterrows():
        cells = ["unknown" if pd.isna(value) else f"{value:.1%}" for value in values]
        lines.append([row, str(len(scores[row])), *cells])
    method = textwrap.fill(" ".join(table.method.split()), 100, break_on_hyphens=False)
    return f"\n## {table.title}\n\n{method}\n\n" + "".join(f"| {' | '.join(c)} |\n" for c in lines)


def changes(title, before, after):
    """Each figure over all rows, and each single one that moved by two paired standard errors."""
    old, new = (pd.concat({row: pd.DataFrame(s[row]) for row in after}) for s in (before, after))
    for name in new.columns.intersection(old.columns):
        pairs = pd.DataFrame({"old": old[name], "new": new[name]}).dropna()
        for row, some in [("ALL ROWS", pairs), *pairs.groupby(level=0, sort=False)]:
            step = some["new"] - some["old"]
            clear = abs(step.mean()) > max(2 * step.sem(), 0.02 * some["old"].mean())
            if clear or (row == "ALL ROWS" and step.any()):
                means = f"{some['old'].mean():.2%} to {some['new'].mean():.2%}"
                yield f"{title} | {row} | {name}: {means} (±{step.sem():.2%}){' *' * int(clear)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", default="", help="the tables whose title holds this")
    parser.add_argument("--scale", type=float, default=1, help="a factor on the number of cases")
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--no-peers", action="store_true", help="leave out the other methods")
    parser.add_argument("--write", action="store_true", help="rewrite docs/scoreboard.md")
    parser.add_argument("--save", type=Path, help="keep each case's scores in this file")
    parser.add_argument("--against", type=Path, help="print the changes since these saved scores")
    options = parser.parse_args()
    if options.write and (options.only or options.no_peers):
        parser.error("--write needs every table, with its peers")
    before = json.loads(options.against.read_text()) if options.against else None
    page = INTRODUCTION.format(options=f" --scale {options.scale:g} --seed {options.seed}")
    scores = {}
    # Each case takes one core.
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for table in tables(options.seed, options.scale, not (options.no_peers or before)):
            if options.only.casefold() not in table.title.casefold():
                continue
            running = {row: pool.map(run, cases) for row, cases in table.rows.items()}
            own = scores[table.title] = {row: list(cases) for row, cases in running.items()}
            page += (section := markdown(table, own))
            lines = (
                changes(table.title, before[table.title], own)
                if before and table.title in before
                else [section]
            )
            print(*lines, sep="\n", flush=True)
    if options.save:
        options.save.write_text(json.dumps(scores))
    if options.write:
        PAGE.write_text(page, "utf-8")


if __name__ == "__main__":
    main()
