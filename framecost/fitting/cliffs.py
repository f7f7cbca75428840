"""Finds a count at which the time steps, as when a batch overflows or a level of detail sets in.

Such steps would otherwise be taken for changes of map, which no kind is billed for. The threshold
is that of a least-squares split, and it stands if the time jumps whenever the count crosses it
(a regression discontinuity).
"""

import numpy as np

from framecost.fitting.problem import Fit, Problem, fit_problem
from framecost.model.laws.standard import Step
from framecost.regression import Floats
from framecost.regression.least_squares import solve

_LEAST_STEP = 0.12
"""Of the frame. Less may be a machine's switch of speed."""
_FEWEST_OFF = 0.01
"""The share of the blocks that a step must put so far off the line."""
_LEAST_EXPLAINED = 0.5
_MOST_KINDS = 30
_NEAR = 4
"""Blocks to each side of a crossing."""
_FEWEST_CROSSINGS, _FEWEST_LEVELS = 3, 3
_SMALL_MOVE = 0.15
"""Of its range. A crossing at which any count moves by more may be a new map, and counts half."""
_BLURRED = 0.003
_WHOLE_FROM = 3
"""Past this count, a step starts and ends at whole counts."""
_SUDDEN = 0.8
"""The share of the step that must show right at the crossings, and remain beside a smooth curve."""


def add_cliff(line: Fit, kinds: list[str]) -> Fit | None:
    """The fit with a step in the cost of one of these kinds, if the time clearly has one."""
    problem, observed = line.problem, line.problem.observed
    if line.is_table or observed.is_coarse or not 0 < len(kinds) <= _MOST_KINDS:
        return None
    if (np.abs(observed.ms / line.fitted_ms.clip(1e-9) - 1) > _LEAST_STEP).mean() < _FEWEST_OFF:
        return None
    share, kind, law = find_step(problem, kinds, _FEWEST_LEVELS)
    if share < _LEAST_EXPLAINED or not _jumps_at_crossings(line, problem.data[kind], law):
        return None
    # A block in which the count crosses has a mean between the counts to either side.
    start, end = law.theta - _BLURRED * float(np.ptp(problem.data[kind])), law.theta + law.width
    if not law.theta:
        start, end = 0.0, min(end, 1.0)
    elif end > _WHOLE_FROM:
        start, end = np.floor(start), np.ceil(end)
    return fit_problem(problem.with_law(kind, Step(float(start), float(end - start))))


def find_step(problem: Problem, kinds: list[str], levels: int = 1) -> tuple[float, str, Step]:
    """The step that takes the largest share off the sum of squares: that share, and its kind.

    It has at least so many distinct counts to each side, or else only 0 below it.
    """
    axes, best = np.linalg.qr(problem.design)[0], (0.0, kinds[0], Step())
    resid = problem.observed.ms - axes @ (problem.observed.ms @ axes)
    for kind in kinds:
        order = np.argsort(-problem.data[kind], kind="stable")
        ranked = problem.data[kind][order]
        cuts = np.flatnonzero(np.diff(ranked))[levels - 1 :]
        cuts = cuts[(cuts <= cuts[-levels:][:1]) | (ranked[cuts + 1] == 0)]
        # The squared length of each cut's indicator, less its part along the other columns.
        sizes = cuts + 1 - (axes[order].cumsum(axis=0)[cuts] ** 2).sum(axis=1)
        shares = resid[order].cumsum()[cuts] ** 2 / (sizes * (resid @ resid) + 1e-12)
        if shares.max(initial=0) > best[0]:
            above, below = ranked[cuts[shares.argmax()] + np.arange(2)].tolist()
            best = float(shares.max()), kind, Step(below, above - below)
    return best


def _jumps_at_crossings(line: Fit, counts: Floats, law: Step) -> bool:
    """Whether the step is large, was crossed often enough, and shows in full at those moments."""
    observed, passed = line.problem.observed, law.basis(counts)[1]
    coefs = solve(np.column_stack([line.problem.design, passed]), observed.ms).coefs
    above = passed > 0.5
    crossings = np.flatnonzero((above[1:] != above[:-1]) & (np.diff(observed.run) == 0)) + 1
    crossings = crossings[np.diff(crossings, prepend=-np.inf) > _NEAR]
    every = [line.problem.data[kind] for kind in line.problem.counted]
    leaps = [np.abs(n[crossings] - n[crossings - 1]) > _SMALL_MOVE * np.ptp(n) for n in every]
    evidence = np.where(np.any(leaps, axis=0), 0.5, 1)
    if not law.theta:  # A menu has none of any kind, so there all the counts leap.
        evidence *= ~np.all(leaps, axis=0)
    if evidence.sum() < _FEWEST_CROSSINGS:
        return False
    near = (crossings[:, None] + np.arange(-_NEAR, _NEAR)).clip(0, len(counts) - 1)
    rest_ms = (observed.ms - line.problem.design @ coefs[:-1])[near]
    jump_ms = rest_ms[above[near]].mean() - rest_ms[~above[near]].mean()
    level_ms = observed.ms[near][~above[near]].mean()
    # Where the counts move in leaps, any steep curve jumps at the crossings.
    past = (counts - law.theta) / np.ptp(counts)
    bends = [past**2, past**3, past.clip(0), past.clip(0) ** 2]
    beside_ms = solve(np.column_stack([line.problem.design, *bends, passed]), observed.ms).coefs[-1]
    sudden = min(jump_ms * coefs[-1], beside_ms * coefs[-1]) > _SUDDEN * coefs[-1] ** 2
    return bool(sudden and abs(coefs[-1]) > _LEAST_STEP * level_ms)
