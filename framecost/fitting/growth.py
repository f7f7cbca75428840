"""Chooses each kind's growth law, by forward selection. A line stays unless the data rejects it."""

from collections import defaultdict

import numpy as np
from msgspec.structs import replace

from framecost.fitting.cliffs import find_step
from framecost.fitting.law_trials import LawTrials, Trial, curvature_score_test
from framecost.fitting.problem import Fit, Problem, fit_problem
from framecost.model.laws import SHAPES
from framecost.model.laws.base import Law, NonlinearLaw
from framecost.model.laws.standard import Linear, Quadratic, Step
from framecost.model.terms.standard import Alternative
from framecost.names import OVERHEAD
from framecost.regression.robust import median
from framecost.regression.table import likelihood_gain, serial_correlation

# Gains are in twice the log likelihood.
_MIN_GAIN = 10.0
"""What a curve must gain over the line, before a Bonferroni term for the number of kinds."""
_AS_GOOD = 5.0
"""Laws whose gains differ by less than this fit about equally well."""
_SCREEN_Z = 2.0
_MOST_TRIED = 6
_LEAST_GAP = 0.008
"""A curve must lie this share of the frame off its nearest line."""
_DRIFT_GAP = 0.035
"""How far drift can bend a line, as a share of the frame, unless the run shows more."""
_MOST_DRIFT = 0.07
_FEWEST_LEVELS, _MOST_LEVELS = 5, 30
"""A sweep whose last count is judged by the others has so many. Play has more changes."""


def fit_given_shapes(problem: Problem) -> Fit:
    """Fit with the laws that the user named, and search for `theta` in those that have one."""
    searched, pins = {}, problem.options.pin
    for kind, name in problem.options.shape.items():
        law, counts = SHAPES[name], problem.data[kind]
        if isinstance(law, NonlinearLaw) and kind in pins:
            law = type(law)(pins[kind])
        elif isinstance(law, NonlinearLaw):
            law = searched[kind] = law.at(0.6, np.array([counts.min(), counts.max()]))
        elif isinstance(law, Step):
            law = find_step(problem, [kind])[2]
        problem = problem.with_law(kind, law)
    fit = fit_problem(problem)
    for kind, law in 2 * list(searched.items()):
        if trial := LawTrials.of(fit, kind).best(law, lambda _: True, rounds=12):
            fit = _refit(fit, kind, trial.law)
    return fit


def choose_laws(fit: Fit) -> Fit:
    """Bend one kind after another, the likeliest first, for as long as one clearly needs it."""
    kinds = list_open_kinds(fit.problem)
    needed = _MIN_GAIN + 2 * np.log(max(len(kinds), 1))
    suspects = _screen(fit, kinds)
    for _ in range(_MOST_TRIED):
        if not suspects:
            break
        kinds.remove(kind := suspects.pop(0))
        if curved := _try_curves(fit, kind, needed):
            fit, suspects = curved, _screen(curved, kinds)
    return fit


def list_open_kinds(problem: Problem) -> list[str]:
    """The kinds that are still linear, and whose law the user left open."""
    options = problem.options
    fixed = {*options.shape, *options.pin, *(name for group in options.equal for name in group)}
    if not problem.is_automatic:
        return []
    lines = {k: problem.data[k] for k, term in problem.counted.items() if term.is_linear}
    return [kind for kind, n in lines.items() if kind not in fixed and 0 <= n.min() < n.max()]


def _screen(fit: Fit, kinds: list[str]) -> list[str]:
    """The kinds that might be curved, likeliest first."""
    # Misfit inflates the noise, so an impossible line is no fit to screen by.
    least = 0 if len(kinds) == 1 or _is_impossible(fit) else max(_SCREEN_Z, _chance_z(len(kinds)))
    # With few rows the curve is most of the residual, and z cannot exceed √df however clear it is.
    least = min(least, 0.4 * np.sqrt(max(fit.df_resid, 0)))
    z = {kind: abs(b) / se for kind, (b, se) in curvature_score_test(fit, kinds).items()}
    return sorted((kind for kind in z if z[kind] > least), key=lambda kind: -z[kind])


def _chance_z(tests: int) -> float:
    """A little more than the largest z that chance gives among so many tests."""
    return float(np.sqrt(1 + 2 * np.log(max(tests, 1))))


def _refit(fit: Fit, kind: str, law: Law) -> Fit:
    if isinstance(law, NonlinearLaw):
        law = replace(law, linearized=law.can_linearize(fit.problem.data[kind]))
    return fit_problem(fit.problem.with_law(kind, law), fit)


def _try_curves(line: Fit, kind: str, needed: float) -> Fit | None:
    """The fit with this kind's best curve, if that beats the line by the `needed` gain.

    The noise was estimated under the line, and so has absorbed some of any curve. The laws are
    therefore ranked again under the noise of the best one, until the choice stands.
    """
    gross = _fit_gross_curve(line, kind)
    fit, chosen = gross or line, None
    for _ in range(3):
        trials = LawTrials.of(fit, kind)
        if not (ranked := trials.rank()):
            return gross
        gain, trial = ranked[0]
        gap = trials.gap_from_line(trial)
        # Under the line's noise a clear curve looks slighter than it is.
        if gap < _LEAST_GAP and (chosen or gain < needed or fit.is_table):
            return _replace_impossible(line, kind, ranked)
        if trial.law == chosen:
            break
        fit, chosen = _refit(fit, kind, trial.law), trial.law
    if min(fit.df_resid, line.df_resid) < 1:
        return gross  # A curve through every row would leave nothing to judge it by.
    if fit.is_table:
        # The trials share the curve's weights, while the line may have had none.
        gain = likelihood_gain(fit, line, len(fit.fitted_ms)) - (trial.law.penalty or 0) / 2
        if serial_correlation(fit, fit.problem.observed.ms - fit.fitted_ms):
            needed *= 1 + (2 * _DRIFT_GAP / gap) ** 2  # Rows that follow each other drift too.
    else:
        # Among many changes drift can mimic a slight bend: the slighter, the clearer it must be.
        drift = max(_DRIFT_GAP, fit.run_sd / 2)
        needed *= 1 + (drift / gap) ** 2 * fit.df_resid / (fit.df_resid + 50)
    return fit if gross or gain > needed else _replace_impossible(line, kind, ranked)


def _fit_gross_curve(line: Fit, kind: str) -> Fit | None:
    """On a slow ramp the noise model takes any misfit for drift, but no machine drifts this far.

    So a line that is far off is judged as a table of some blocks, with no drift allowed.
    """
    problem = line.problem
    if line.is_table or _mean_error(line) < _MOST_DRIFT:
        return None
    rows = np.arange(len(problem.block)) % (1 + len(problem.block) // 300) == 0
    if rows.sum() <= line.solution.rank:
        return None
    plain = fit_problem(replace(problem.only(rows), per_frame=False))
    curved = _try_curves(plain, kind, _MIN_GAIN)
    if curved is None or _mean_error(plain) < max(_MOST_DRIFT, 2 * _mean_error(curved)):
        return None
    bent = problem.with_law(kind, curved.problem.counted[kind].law)
    return fit_problem(bent) if np.isfinite(bent.design).all() else None


def _mean_error(fit: Fit) -> float:
    return float(np.minimum(np.abs(fit.fitted_ms / fit.problem.observed.ms - 1), 0.5).mean())


def _is_impossible(fit: Fit) -> bool:
    """Whether the fit needs an overhead that is far below zero, as a line through a curve does."""
    overhead, error = fit.coefficient(OVERHEAD)
    return overhead < min(-2 * error, -0.3 * median(fit.problem.observed.ms))


def _replace_impossible(line: Fit, kind: str, ranked: list[tuple[float, Trial]]) -> Fit | None:
    """In place of an impossible line, a curve that fits about as well and is possible."""
    for gain, trial in ranked if _is_impossible(line) else []:
        if gain > max(ranked[0][0], 0) - _AS_GOOD:
            fit = _refit(line, kind, trial.law)
            if fit.coefficient(OVERHEAD)[0] > -0.05 * median(fit.problem.observed.ms):
                return fit
    return None


def find_alternatives(fit: Fit) -> dict[str, list[Alternative]]:
    """For each kind, the other curves that the data allows."""
    problem, found = fit.problem, defaultdict[str, list[Alternative]](list)
    if fit.df_resid < 1 or fit.method == "vsync":
        return found
    curvatures = curvature_score_test(fit, list_open_kinds(problem))
    for kind, (square, error) in curvatures.items():
        # A parabola with the line's slope in mid-range, bent as far as one standard error allows.
        middle = float(problem.data[kind].mean())
        cost = float(fit.solution.coefs[problem.places[kind][0]])
        bends = np.clip([square - error, square + error], 0, abs(cost) / (2 * middle)).tolist()
        found[kind] = [Alternative(Quadratic(), [cost - 2 * b * middle, b]) for b in bends if b > 0]
    z = {kind: abs(square) / error for kind, (square, error) in curvatures.items()}
    # Trying every law is slow, so a line needs a hint of a bend: more than chance gives so many.
    hint = _chance_z(len(z))
    suspects = sorted((kind for kind in z if z[kind] > hint), key=lambda kind: -z[kind])
    # No smooth curve is a rival to a step.
    curved = [k for k, term in problem.counted.items() if not isinstance(term.law, Linear | Step)]
    for kind in [*suspects[:_MOST_TRIED], *curved]:
        if kind not in problem.options.shape:
            allowed = LawTrials.of(fit, kind).allowed(_AS_GOOD)
            found[kind] += [Alternative(trial.law, trial.coefs.tolist()) for trial in allowed]
    for kind in curved:
        found[kind] += _continue_chord(fit, kind)
    return found


def fit_below_lone_bend(fit: Fit, kind: str) -> Fit | None:
    """The line through all but a kind's largest count, if that count alone made it a curve.

    One slow test there looks just like a knee.
    """
    problem, counts = fit.problem, fit.problem.data[kind]
    if kind in problem.options.shape or (problem.per_frame and problem.changes > _MOST_LEVELS):
        return None
    if not _FEWEST_LEVELS <= len(np.unique(counts)) <= _MOST_LEVELS or fit.method == "vsync":
        return None
    below = problem.without_nuisances().only(counts < counts.max()).with_law(kind, Linear())
    line = fit_problem(below)
    if line.df_resid < 2 or _mean_error(line) > _MOST_DRIFT or _try_curves(line, kind, _AS_GOOD):
        return None
    return line


def _continue_chord(fit: Fit, kind: str) -> list[Alternative]:
    """For a cost that levels off, the line at its mean slope: a pool may grow, or culling end."""
    counts, place = fit.problem.data[kind], fit.problem.places[kind]
    curve = Alternative(fit.problem.counted[kind].law, fit.solution.coefs[place].tolist())
    low, high = counts.min(), counts.max()
    starts = np.array([low, high - 0.01 * (high - low)])
    mean, last = curve.rise(starts, np.full(2, high)) / np.maximum(high - starts, 1e-300)
    return [Alternative(Linear(), [float(mean)])] if last < mean else []
