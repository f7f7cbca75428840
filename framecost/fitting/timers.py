"""Fits a channel together with its system timers, which show where each kind's time goes.

The own times of the largest timers, and the time outside them all, add up to the channel. So their
joint fit gives the channel's costs too, and far more surely than its own times do.
"""

from collections.abc import Callable

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost.fitting.backtest import run_backtest
from framecost.fitting.nesting import Traits, nest_timers
from framecost.fitting.problem import Fit, Problem
from framecost.fitting.products import suggest_products
from framecost.frames.reduction import TIMED_FRAMES
from framecost.frames.sampling import is_smooth
from framecost.model.laws.standard import Linear
from framecost.model.records import System
from framecost.model.terms.base import derivative_matrix
from framecost.names import same
from framecost.regression import Flags, Floats, Indices
from framecost.regression.affinity import measure_affinity
from framecost.regression.least_squares import Solution, qr_compress, solve
from framecost.regression.lines import Lines
from framecost.regression.robust import moving_mean, thinning
from framecost.regression.systems import fit_systems
from framecost.regression.variance import MIN_RUN_SD

_MOST_TIMERS = 12
_LEAST_SHARE = 0.01
"""A timer under this share of the channel is left in the time outside the others."""
_MOST_ROWS = 4000
_ROWS_PER_COLUMN = 3
_LEAST_CHANGES = 10
_MOST_UNKNOWNS = 700
"""Timers times columns. The work of the joint fit grows with their square."""
_SLIGHT = 0.003
"""Of the frame, at a kind's largest count."""
_MOST_SUGGESTED = 6
_LEAST_PRODUCT = 0.04
"""Of the frame. Timers are precise enough to show what kinds do to each other in the caches."""
_NUISANCE_Z = 2.0
_CONTRADICTION_Z = 4.0
_MOST_RAISED = 1.06
_MOST_LEVEL_SD = 0.4
"""However a machine is disturbed, it does not bring a cost that the timers show down to zero."""
_TELLING_SHARE = 0.03
_FEWEST_FOR_SPEED = 3
_SPELL_ROWS = 8
_MOST_FOLLOWING = 0.6
"""A correlation."""
_LOG_ROUNDING = 1e-4
"""Timers that come this near to their channel add up to it, but for the digits that were logged."""
_SHOWN_Z = 3.0
_SHOWN_SHARE = 0.05
"""Of a kind's largest cost in any timer."""


class _Timers(msgspec.Struct, frozen=True):
    """A channel and its largest timers, on those of a problem's rows where they were logged."""

    names: list[str]
    """The channel first."""
    row: Indices
    ms: Floats
    """Rows × names."""
    weight: Floats
    traits: Traits


def fit_timers(fit: Fit, channel: str) -> tuple[Fit, list[System]]:
    """The fit, made surer if the timers allow, and what each kind costs in each of them."""
    if (timers := _gather(fit.problem, channel)) is None:
        return fit, []
    problem, some = fit.problem, thinning(len(timers.row), _MOST_ROWS)
    width = problem.design.shape[1] - len(problem.nuisances)
    design, ms = problem.design[timers.row[some], :width], timers.ms[some]
    # Each timer's share of a row is spared most changes of the machine's speed.
    steady = design @ fit.solution.coefs[:width]
    slowness = 1 if fit.is_table else (ms[:, :1] / steady[:, None].clip(1e-9)).clip(0.3, 3)
    lines = Lines.fit(design, ms / slowness)
    nesting = nest_timers(ms, design, lines, timers.traits)
    if not nesting.parents:
        return fit, []
    own = np.array(list(nesting.own.values()))
    lines = lines.combine(own)
    if _suits_joint_fit(fit, channel, len(own)):
        fit, lines = _fit_jointly(fit, replace(timers, ms=timers.ms @ own.T)) or (fit, lines)
    return fit, _list_systems(fit, timers, nesting.parents, own, lines)


def _gather(problem: Problem, channel: str) -> _Timers | None:
    pool = problem.pool
    if not (problem.counted and any(capture.parts.columns for capture in pool.captures)):
        return None
    sample = pool.timers
    used = np.isin(sample.row, problem.block) & (sample.columns.get(channel, 0) > 0)
    if used.sum() < _ROWS_PER_COLUMN * len(problem.terms):
        return None
    columns = {name: ms[used] for name, ms in sample.columns.items()}
    weight, least = columns.pop(TIMED_FRAMES), _LEAST_SHARE * columns[channel].mean()
    means = {name: ms.mean() for name, ms in columns.items() if name not in pool.blocks.ms}
    if channel == pool.time:
        # What only its name makes a thread may be a timer that was logged late or coarsely.
        headers = (capture.header for capture in pool.captures)
        doubted = {n for h in headers for n in h.guessed_threads if n not in h.processors}
        means |= {name: ms.mean() for name, ms in columns.items() if name in doubted}
    names = sorted((name for name in means if means[name] > least), key=lambda name: -means[name])
    threads = [name for name in pool.blocks.ms if name != pool.time and name in columns]
    facts = {n: f for capture in pool.captures for n, f in capture.header.timer_facts.items()}
    stated = {name for name, each in facts.items() if same(each.thread, [channel])}
    # A frame with no threads beside it may hold the timers of any.
    unknown = set(names) - (facts.keys() if threads or stated else set())
    names = [name for name in names if name in stated or name in unknown]
    if names and channel in threads and len(threads) > 1:
        # A timer belongs to the thread whose changes from row to row are most like its own.
        parts, wholes = (np.column_stack([columns[n] for n in own]) for own in (names, threads))
        nearest = measure_affinity(parts, wholes).argmax(axis=1)
        each = zip(names, nearest, strict=True)
        names = [name for name, at in each if threads[at] == channel or name in stated]
    if not names:
        return None
    names = [channel, *names[:_MOST_TIMERS]]
    row = np.searchsorted(problem.block, sample.row[used])
    ms = np.column_stack([columns[name] for name in names])
    totals = ms * weight[:, None]
    whole_ms = (np.abs(totals - totals.round()) < 1e-6).all(axis=0)
    traits = Traits(
        stated=np.array([name in stated for name in names]),
        exclusive=np.array([name in facts and facts[name].exclusive for name in names]),
        blurred=whole_ms | np.array([is_smooth(each) for each in ms.T]),
    )
    return _Timers(names, row, ms, weight, traits)


def _suits_joint_fit(fit: Fit, channel: str, timers: int) -> bool:
    """It needs counts that change in play, a time that follows them at once, and free costs."""
    problem, options = fit.problem, fit.problem.options
    return (
        fit.method == "series"
        and ((problem.width == 1 and problem.drifts) or not _holds(fit))
        and not problem.pool.is_smoothed(channel)
        and not (options.pin or options.equal or options.non_negative or options.min_norm)
        and problem.changes >= _LEAST_CHANGES * len(problem.observed.starts)
        and timers * len(problem.terms) <= _MOST_UNKNOWNS
        and not (_holds(fit) and _is_precise(fit))
    )


def _is_precise(fit: Fit) -> bool:
    """Whether each cost is already surer than runs are alike, or is too small to matter."""
    slopes, kinds = _slopes(fit.problem), fit.problem.pool.kinds
    errors = np.linalg.norm(slopes @ fit.solution.cov_factor, axis=1)
    slight = (
        _SLIGHT
        * fit.fitted_ms.mean()
        / np.array([abs(kinds[k].max) or 1 for k in fit.problem.counted])
    )
    return bool(
        (errors < np.maximum(MIN_RUN_SD / 2 * np.abs(slopes @ fit.solution.coefs), slight)).all()
    )


def _holds(fit: Fit) -> bool:
    return fit.backtest is None or fit.backtest.holds


def _fit_jointly(own: Fit, timers: _Timers) -> tuple[Fit, Lines] | None:
    """The channel as the sum of these times. None if its own fit is surer, or contradicts that."""

    def fit_design(design: Floats, optional: Flags) -> Lines:
        run, run_sd = own.problem.observed.run[timers.row], max(own.run_sd, MIN_RUN_SD)
        return fit_systems(design[timers.row], timers.ms, timers.weight, run, run_sd, optional)

    problem = _confirm_terms(own, fit_design)
    joint = fit_design(problem.design, np.zeros(problem.design.shape[1], bool))
    old_ms, old_error = _mean_steady_ms(own)
    null_space = solve(problem.design, problem.observed.ms).null_space
    fit = replace(
        own,
        problem=problem,
        solution=Solution(joint.coefs.sum(axis=0), joint.cov_factor.sum(axis=0), null_space),
    )
    # The channel's own level is the surer, unless slow spells have raised it.
    new_ms = _mean_steady_ms(fit)[0]
    level = min(old_ms / new_ms, _MOST_RAISED)
    run_sd, level_error = (
        min(own.run_sd, _MOST_LEVEL_SD),
        min(old_error / old_ms, _MOST_LEVEL_SD / 2),
    )
    interference = (1 + own.interference) * old_ms / (level * new_ms) - 1
    lines = Lines(joint.coefs * level, joint.cov_factor * level)
    coefs = lines.coefs.sum(axis=0)
    factor = np.column_stack([lines.cov_factor.sum(axis=0), coefs * level_error])
    fit = replace(
        fit,
        solution=Solution(coefs, qr_compress(factor), null_space),
        run_sd=run_sd,
        interference=interference,
    )
    if level <= 0 or (_holds(own) and not _improves(fit, own)):
        return None
    return _backtest(fit, timers, problem.design[timers.row] @ lines.coefs.T), lines


def _confirm_terms(own: Fit, fit_design: Callable[[Floats, Flags], Lines]) -> Problem:
    """The problem with just those curves, products and nuisance terms that some timer shows.

    The channel's own fit misses slight products, and takes some slow spells for such terms.
    """
    problem, options = own.problem, own.problem.options
    spawning = {t: own.coefficient(t) for t in problem.nuisances if t.role in ("create", "free")}
    slight = {term for term, (ms, error) in spawning.items() if abs(ms) < _NUISANCE_Z * error}
    terms = [*problem.terms, *suggest_products(own, _MOST_SUGGESTED)]
    problem = replace(problem.without(slight), terms=terms, width=1, drifts=True)
    curved = [k for k, t in problem.counted.items() if not (t.is_linear or k in options.shape)]
    products = [term for term in problem.products if term.pair not in options.interaction]
    doubted = [
        *curved,
        *products,
        *(t for t in problem.nuisances if t.role in ("segment", "lag", "linger")),
    ]
    if not doubted:
        return problem
    # Each curve stands beside its line, and each product beside the squares that could mimic it.
    paired = sorted({kind for term in products for kind in term.pair} - {*curved})
    squares, lines = [problem.data[k] ** 2 for k in paired], [problem.data[k] for k in curved]
    design = np.column_stack([problem.design, *squares, *lines])
    optional = np.zeros(design.shape[1], bool)
    optional[[at for key in doubted for at in problem.places[key]]] = True
    optional[problem.design.shape[1] : design.shape[1] - len(lines)] = True
    for kind in curved:
        for at in problem.places[kind]:
            design[:, at] *= not np.array_equal(design[:, at], problem.data[kind])
    coefs = fit_design(design, optional).coefs
    unseen = {key for key in doubted if not coefs[:, problem.places[key]].any()}
    parts_ms = coefs.sum(axis=0) * design.mean(axis=0)
    unseen |= {
        t for t in products if parts_ms[problem.places[t][0]] < _LEAST_PRODUCT * parts_ms.sum()
    }
    for kind in (kind for kind in curved if kind in unseen):
        problem = problem.with_law(kind, Linear())
    terms = [term for term in problem.terms if term not in products or term not in unseen]
    return replace(problem.without(unseen - set(curved)), terms=terms)


def _mean_steady_ms(fit: Fit) -> tuple[float, float]:
    """The mean of the steady terms' time, and its standard error."""
    means = fit.problem.design.mean(axis=0)
    means[[fit.problem.places[term][0] for term in fit.problem.nuisances]] = 0
    return float(means @ fit.solution.coefs), float(np.linalg.norm(means @ fit.solution.cov_factor))


def _improves(fit: Fit, own: Fit) -> bool:
    """Whether its costs are surer on the whole, and agree with the channel's own (Hausman)."""
    rows = [(_slopes(each.problem), each.solution) for each in (fit, own)]
    known = ~(rows[0][0] @ fit.solution.null_space).any(axis=1)
    new_ms, old_ms = (slopes[known] @ solution.coefs for slopes, solution in rows)
    new, old = (np.linalg.norm(slopes[known] @ s.cov_factor, axis=1) + 1e-300 for slopes, s in rows)
    allowed = _CONTRADICTION_Z * np.hypot(old, max(own.run_sd, MIN_RUN_SD) * old_ms)
    return bool(np.log(new / old).sum() < 0 and (np.abs(new_ms - old_ms) < allowed).all())


def _backtest(fit: Fit, timers: _Timers, fitted_ms: Floats) -> Fit:
    """The fit with its backtest. One that fails only by the machine's speed is made without that.

    The speed is the median ratio of the timers to their fits, which no one system can move. It is
    believed only if it does not follow the load, as it would if the fit were wrong in them all.
    """
    problem, backtest = fit.problem, run_backtest(fit)
    large = fitted_ms.mean(axis=0) > _TELLING_SHARE * fit.fitted_ms.mean()
    if backtest is None or backtest.holds or large.sum() < _FEWEST_FOR_SPEED:
        return replace(fit, backtest=backtest)
    # Means of many rows, since a pause for another process falls in one timer at a time.
    pairs, every = zip(timers.ms.T[large], fitted_ms.T[large], strict=True), timers.weight > 0
    ratios = [
        moving_mean((ms / own.clip(1e-9)).clip(0.1, 20), every, _SPELL_ROWS) for ms, own in pairs
    ]
    slowness = np.interp(np.arange(len(problem.block)), timers.row, np.median(ratios, axis=0))
    if abs(np.corrcoef(slowness, fit.fitted_ms)[0, 1]) > _MOST_FOLLOWING:
        return replace(fit, backtest=backtest)
    calm = replace(problem, observed=replace(problem.observed, ms=problem.observed.ms / slowness))
    backtest = run_backtest(replace(fit, problem=calm, interference=0.0))
    return replace(
        fit,
        backtest=backtest and replace(backtest, slowness=float(slowness.mean())),
    )


def _slopes(problem: Problem) -> Floats:
    """Kinds × coefficients: the rows that give the cost of one more, at typical counts."""
    typical = {name: np.asarray(kind.typical) for name, kind in problem.pool.kinds.items()}
    steady = derivative_matrix(problem.terms, typical, list(problem.counted))
    return np.pad(steady, ((0, 0), (0, len(problem.nuisances))))


def _list_systems(
    fit: Fit, timers: _Timers, parents: dict[int, int], own: Floats, lines: Lines
) -> list[System]:
    """Each timer, followed by those within it, and last the time outside them all."""
    slopes, nodes = _slopes(fit.problem), [0, *parents]
    means = np.average(timers.ms, axis=0, weights=timers.weight)
    # A timer's whole time is its own and that of all within it. The channel keeps only its own.
    whole = np.linalg.inv(own[:, nodes]).round().astype(float)
    whole[0] = np.eye(len(nodes))[0]
    lines, width = lines.combine(whole), slopes.shape[1] - len(fit.problem.nuisances)
    costs = lines.coefs[:, :width] @ slopes[:, :width].T
    errors = np.linalg.norm(slopes[:, :width] @ lines.cov_factor[:, :width], axis=2)
    clear = costs > np.maximum(_SHOWN_Z * errors, _SHOWN_SHARE * costs.max(axis=0))
    clear &= ~(slopes @ fit.solution.null_space).any(axis=1)

    totals = whole @ own @ means
    totals[np.abs(totals) < _LOG_ROUNDING * means[0]] = 0

    def describe(node: int) -> System:
        at, parent = nodes.index(node), parents.get(node)
        each = zip(fit.problem.counted, costs[at].tolist(), clear[at], strict=True)
        return System(
            timer=timers.names[node] if node else None,
            within=timers.names[parent] if parent else None,
            mean_ms=float(totals[at]),
            costs_ms={kind: ms for kind, ms, shown in each if shown},
        )

    def descend(node: int) -> list[int]:
        return [
            each for child in parents if parents[child] == node for each in (child, *descend(child))
        ]

    return [describe(node) for node in (*descend(0), 0)]
