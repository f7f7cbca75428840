"""Seeded, simulated levels of many assets, streamed in cells along a road."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.signal import lfilter

CATEGORIES = ("Rock", "Crate", "Tree", "Wall", "Statue", "Lamp", "Critter", "Door")


@dataclass(frozen=True)
class Level:
    """A catalogue, each asset's true cost in ms, and the assets that are dearer than they look."""

    catalogue: pd.DataFrame
    costs: pd.Series
    scripted: list[str]
    unplaced: list[str]
    overhead: float
    first_copies: pd.Series
    """What each takes once, for being in the scene at all."""

    def work(self, counts):
        """The true frame time, for counts with a column for each asset."""
        copies, first = self.costs.to_numpy(), self.first_copies.to_numpy()
        return self.overhead + counts @ copies + (counts > 0) @ first


def make_level(seed, assets=160, spread=0.04, scripted=0.03, unplaced=0.12, first_copy_ms=0.0):
    """`spread` is how far a log cost lies from what the traits and the category give."""
    rng = np.random.default_rng(seed)
    category = rng.integers(len(CATEGORIES), size=assets)
    names = [f"SM_{CATEGORIES[c]}_{number:04}" for number, c in enumerate(category)]
    sizes = rng.normal(6.5, 0.6, len(CATEGORIES))[category]
    triangles = np.exp(rng.normal(sizes, 0.8)).round()
    materials, lit = rng.integers(1, 5, assets), rng.integers(2, size=assets)
    animated = 0.01 * (category == CATEGORIES.index("Critter"))
    costs = 0.002 + 0.003 * materials + 1.5e-5 * triangles * (1 + 0.6 * lit) + animated
    costs *= np.exp(rng.normal(0, spread, assets))
    dear = rng.choice(assets, round(scripted * assets), replace=False)
    costs[dear] *= rng.uniform(2, 5, len(dear))
    catalogue = pd.DataFrame(
        {"category": np.array(CATEGORIES)[category], "triangles": triangles}
        | {"materials": materials, "lit": lit},
        pd.Index(names, name="asset"),
    )
    absent = list(rng.choice(names, round(unplaced * assets), replace=False))
    first = first_copy_ms * catalogue["materials"]
    return Level(catalogue, pd.Series(costs, names), [names[at] for at in dear], absent, 1.0, first)


def walk_level(level, seed, frames=9000, cell_frames=12, noise=0.03, drift=0.03):
    """One play. Each cell holds a few assets of its region, and stays for a while."""
    rng = np.random.default_rng([seed, 1])
    names = level.costs.index
    popularity = rng.lognormal(0, 0.8, len(names)) * ~names.isin(level.unplaced)
    steps = np.zeros((frames + 1, len(names)), np.int16)
    for cell, start in enumerate(np.sort(rng.integers(-300, frames, frames // cell_frames))):
        if cell % 40 == 0:
            region = popularity * (rng.random(len(names)) < 0.3) + 1e-3 * popularity
        chosen = rng.choice(len(names), 4, replace=False, p=region / region.sum())
        end = np.clip(start + rng.integers(150, 450), 0, frames)
        copies = rng.geometric(0.4, len(chosen))
        steps[max(start, 0), chosen] += copies
        steps[end, chosen] -= copies
    counts = steps[:-1].cumsum(axis=0, dtype=np.int16)
    work = np.concatenate([level.work(part) for part in np.array_split(counts, 20)])
    wander = lfilter([(1 - 0.998**2) ** 0.5], [1, -0.998], rng.normal(0, drift, frames))
    ms = work * np.exp(wander + noise * rng.standard_t(5, frames))
    play = pd.DataFrame(counts, columns=names)
    play.insert(0, "ms", ms.round(4))
    return play
