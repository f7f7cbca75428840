"""Which systems each kind's cost is spent in, where the capture has part timers."""

import numpy as np

from framecost.fitting.channel import Setup
from framecost.model.records import PartTimer
from framecost.regression.least_squares import solve

_MOST_PARTS = 60
_MOST_ROWS = 4000
_PIECES = 10


def part_timers(setup: Setup, curved: set[str]) -> dict[str, PartTimer]:
    """The largest timers. Their costs are plain straight lines, so curved kinds get none."""
    pool = setup.pool
    blocks = pool.blocks_at(lambda capture: capture.part_rows)
    rows = slice(None, None, 1 + len(blocks) // _MOST_ROWS)
    timers = {
        name: np.nan_to_num(pool.joined(lambda c: (c.parts_ms, c.part_rows), name, 0)[rows])
        for name in dict.fromkeys(name for capture in pool.captures for name in capture.parts_ms)
    }
    if not timers or not len(blocks):
        return {}
    names = sorted(timers, key=lambda name: -timers[name].mean())[:_MOST_PARTS]
    ms = np.column_stack([timers[name] for name in names])
    counts = {kind: n[blocks[rows]] for kind, n in setup.problem.counts.items()}
    design = np.column_stack([np.ones(len(ms)), *counts.values()])
    solution = solve(design, ms[:, 0])
    basis = design @ solution.root
    costs = solution.root @ (basis.T @ ms)
    miss = ms - design @ costs
    # Drift is shared by neighbouring frames, so the errors come from whole pieces of the run.
    pieces = np.array_split(np.arange(len(ms)), min(_PIECES, len(ms)))
    slips = np.array([solution.root @ (basis[piece].T @ miss[piece]) for piece in pieces])
    clear = (costs > 5 * np.linalg.norm(slips, axis=0)) & ~solution.undecided[:, None]
    clear &= (costs > 0.03 * (costs * clear).max(axis=1, keepdims=True)) & (
        len(ms) > 3 * len(costs)
    )
    spent = costs * design.mean(axis=0)[:, None]
    clear &= spent > 0.003 * np.nanmean(pool.blocks.ms[pool.time])
    errors = np.std([ms[piece].mean(axis=0) for piece in pieces], axis=0) / np.sqrt(
        max(len(pieces) - 1, 1)
    )
    return {
        name: PartTimer(
            float(ms[:, at].mean()),
            float(errors[at]),
            {
                kind: float(costs[i, at])
                for i, kind in enumerate(counts, 1)
                if clear[i, at] and kind not in curved
            },
        )
        for at, name in enumerate(names)
    }
