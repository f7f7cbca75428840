"""Whether the gate and the history name the one asset that got dearer, and no other."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import framecost
from benchmarks.accuracy import RECORDINGS
from benchmarks.simulate_level import make_level, walk_level

SCRIPT_MS = 0.05
"""About twice what the median asset costs."""
CLEAN_ROADS = range(1, 6)
LIGHT_ROADS, HEAVY_ROADS = range(6, 10), range(10, 14)
SCRIPTED_ROADS = dict(
    enumerate(2 * ["SM_Crate_09", "SM_Crate_09", "SM_Statue_02", "SM_Critter_05"], 6)
)
"""In benchmarks/recordings/level_nights, the asset that was given a script."""
NIGHTS, STEP_NIGHT = 12, 7


def with_script(level, asset, ms=SCRIPT_MS):
    return replace(level, costs=level.costs + ms * (level.costs.index == asset))


def fit_night(level, seed, catalogue=True, frames=9000, **options):
    """A walk of its own, on a machine whose speed differs by 2% from run to run."""
    play = walk_level(level, seed, frames)
    play["ms"] *= np.random.default_rng([seed, 2]).lognormal(0, 0.02)
    with TemporaryDirectory() as folder:
        level.catalogue.to_csv(path := Path(folder, "catalogue.csv"))
        return framecost.fit(play, assets=path if catalogue else None, **options)


def choose_asset(level, seeds, frames=9000):
    """A random one of those that all these walks meet."""
    met = np.all([walk_level(level, s, frames)[level.costs.index].any() for s in seeds], axis=0)
    return np.random.default_rng(seeds).choice(level.costs.index[met])


def score_pair(assets, catalogue, seed, frames=9000):
    """A base against another walk of its build, and against one in which an asset has a script."""
    level = make_level(seed, assets)
    asset = choose_asset(level, [3 * seed, 3 * seed + 2], frames)
    builds = level, level, with_script(level, asset)
    base, same, slower = (
        fit_night(b, 3 * seed + at, catalogue, frames) for at, b in enumerate(builds)
    )
    clean, changed = framecost.compare(base, same), framecost.compare(base, slower)
    return {
        "false alarms": clean.verdict == "regressed" or bool(_list_dearer(clean)),
        "passes": clean.verdict == "pass",
        "named alone": _list_dearer(changed) == [asset] and set(changed.regressed) <= {asset},
        "another named": bool({*_list_dearer(changed), *changed.regressed} - {asset}),
    }


@cache
def _fit_recorded(road):
    catalogue = RECORDINGS / "levels" / "level_1" / "catalogue.csv"
    return framecost.fit(RECORDINGS / "level_nights" / f"road_{road}.csv.gz", assets=catalogue)


def score_recorded(bases, road):
    """The clean roads `bases` of the recorded level against another road."""
    result = framecost.compare([_fit_recorded(base) for base in bases], _fit_recorded(road))
    named = {*_list_dearer(result), *result.regressed, *result.worsened}
    if road in CLEAN_ROADS:
        return {"false alarms": bool(named), "passes": result.verdict == "pass"}
    asset = SCRIPTED_ROADS[road]
    return {"named alone": named == {asset}, "another named": bool(named - {asset})}


def _list_dearer(result):
    return [a.name for c in result.channels.values() for a in c.assets if a.change.ms > 0]


def score_history(assets, catalogue, seed):
    """Nights of one build, and the same nights with a script on one asset from `STEP_NIGHT`."""
    level, seeds = make_level(seed, assets), range(100 * seed, 100 * seed + NIGHTS)
    asset = choose_asset(level, seeds[STEP_NIGHT - 1 : STEP_NIGHT + 1])
    flat = [fit_night(level, each, catalogue) for each in seeds]
    slower = [fit_night(with_script(level, asset), s, catalogue) for s in seeds[STEP_NIGHT:]]
    changes = framecost.history([*flat[:STEP_NIGHT], *slower]).changes
    named = [change for change in changes if change.name == asset]
    return {
        "false alarms": bool(framecost.history(flat).changes),
        "named alone": len(changes) == len(named) == 1 and abs(named[0].index - STEP_NIGHT) <= 1,
        "another named": len(changes) > len(named),
    }
