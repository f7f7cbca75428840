"""Finds the pairs of kinds whose work grows with the product of their counts.

Products and growth laws compete in one forward selection, since two counts that rise together make
a product look like a curve. A product stays only if it also predicts held-out stretches better.
"""

from collections.abc import Iterator
from itertools import combinations
from statistics import NormalDist

import numpy as np
from msgspec.structs import replace

from framecost.fitting.backtest import held_out_gain
from framecost.fitting.growth import choose_laws
from framecost.fitting.law_trials import LawTrials, curvature_score_test, score_test
from framecost.fitting.problem import Fit, fit_problem
from framecost.model.terms.product import Product
from framecost.regression.least_squares import solve
from framecost.regression.robust import thinning
from framecost.regression.table import likelihood_gain

_MOST_KINDS = 8
"""The kinds that move the time most are tried, each with each."""
_MOST_PRODUCTS = 4
_SCREEN_Z = 2.2
"""Of the score test. Below it, the Wald test passed mostly for slow spells of the machine."""
_ALPHA = 0.04
"""The share of games without a product in which chance alone passes the Wald test."""
_TABLE_GAIN = 10.0
"""In twice the log likelihood, before a Bonferroni term. A table's rows are often few."""
_LEAST_GAP = 0.003
"""A product must lie this share of the frame off the nearest sum of two costs."""
_BETTER_THAN_LOAD = 1.0
"""In the sum of squares. Without this rival, half of the recorded plays had some product."""
_LEAST_DF = 3
_CLEAR_Z = 4.0
_LEAST_CHANGE = 0.12
"""The share by which a standard deviation of one count must change the other's cost."""


def choose_terms(fit: Fit) -> Fit:
    """Add the products and the growth laws that the data needs."""
    fit = _add_products(fit)
    if (curved := choose_laws(fit)) is fit:
        return fit
    # A product may have stood in for a curve, and a curve may have hidden a product.
    for product in curved.problem.products:
        if product.pair not in fit.problem.options.interaction:
            without = _refit(curved, product)
            curved = curved if _is_supported(curved, without, product) else without
    return _add_products(curved)


def _add_products(fit: Fit) -> Fit:
    while len(fit.problem.products) < _MOST_PRODUCTS and fit.problem.is_automatic:
        z = {product: ms / error for product, (ms, error) in _test_products(fit).items()}
        # With few rows the product is most of the residual, and z cannot exceed √df.
        least = min(_SCREEN_Z, 0.7 * np.sqrt(max(fit.df_resid, 0)))
        if (best := max(z, key=z.__getitem__, default=None)) is None or z[best] < least:
            break
        if _load_does_better(fit, best) or _curve_does_better(fit, best, z[best] ** 2):
            break
        if not _is_supported(trial := _refit(fit, best), fit, best):
            break
        fit = trial
    return fit


def suggest_products(fit: Fit, most: int) -> list[Product]:
    """The likeliest products that the fit lacks, for surer evidence to decide on."""
    z = {product: ms / error for product, (ms, error) in _test_products(fit).items()}
    room = len(fit.problem.products) < _MOST_PRODUCTS and fit.problem.is_automatic
    return sorted((each for each in z if z[each] > 0 and room), key=lambda each: -z[each])[:most]


def _test_products(fit: Fit) -> dict[Product, tuple[float, float]]:
    """The score test of each product that may still be added."""
    problem, options, work = fit.problem, fit.problem.options, fit.work_by_kind()
    tied = {*options.pin, *(name for group in options.equal for name in group)}
    kinds = [kind for kind in work if kind not in tied and problem.data[kind].min() >= 0]
    kinds = sorted(kinds, key=lambda kind: -work[kind].std())[:_MOST_KINDS]
    products = [Product.of(*pair) for pair in combinations(kinds, 2)]
    columns = {
        product: product.columns(problem.data)[0]
        for product in products
        if product not in problem.places and product.pair not in options.no_interaction
    }
    return score_test(fit, columns) if fit.df_resid > _LEAST_DF else {}


def _refit(fit: Fit, product: Product) -> Fit:
    """The fit with this product if it lacks it, and else without it."""
    others = [term for term in fit.problem.terms if term != product]
    terms = others if product in fit.problem.places else [*others, product]
    return fit_problem(replace(fit.problem, terms=terms), fit)


def _load_does_better(fit: Fit, product: Product) -> bool:
    """Whether it is rather the whole load that bends, as it does a little when caches fill."""
    (column,), load = product.columns(fit.problem.data), sum(fit.work_by_kind().values())
    z = {key: b / se for key, (b, se) in score_test(fit, {0: column, 1: np.square(load)}).items()}
    if z[0] ** 2 > max(z.get(1, 0), 0) ** 2 + _BETTER_THAN_LOAD:
        return False
    ms, error = score_test(fit, {0: column}, np.square(load)).get(0, (0, 1))
    return ms < _CLEAR_Z * error


def _curve_does_better(fit: Fit, product: Product, explained: float) -> bool:
    """Whether a growth law for either kind would take more off the whitened sum of squares."""
    problem = fit.problem
    lines = (k for k in product.pair if problem.counted[k].is_linear)
    tests = curvature_score_test(fit, [kind for kind in lines if kind not in problem.options.shape])
    # Trying every law is slow, and hardly any gains three times what a parabola does.
    bent = (kind for kind, (ms, error) in tests.items() if 3 * (ms / error) ** 2 > explained)
    return any(LawTrials.of(fit, kind).most_explained() > explained for kind in bent)


def _is_supported(fit: Fit, without: Fit, product: Product) -> bool:
    """Whether the product is positive, clear and large enough, and holds on held-out rows."""
    ms, error = fit.coefficient(product)
    if not (ms > 0 and np.isfinite(error)):
        return False
    kinds = min(len(fit.problem.counted), _MOST_KINDS)
    pairs = kinds * (kinds - 1) / 2
    if fit.is_table:
        clear = likelihood_gain(fit, without, len(fit.fitted_ms)) > _TABLE_GAIN + 2 * np.log(pairs)
    else:
        clear = ms > NormalDist().inv_cdf(1 - _ALPHA / pairs) * error
    return clear and _gap_from_plane(fit, product) > _LEAST_GAP and held_out_gain(fit, product) > 0


def _gap_from_plane(fit: Fit, product: Product) -> float:
    """The RMS distance of the product's time from a sum of two costs, as a share of the time."""
    rows, data = thinning(len(fit.fitted_ms), 2000), fit.problem.data
    first, second = (data[kind][rows] for kind in product.pair)
    ms = fit.problem.observed.ms[rows]
    plane = np.column_stack([1 / ms, first / ms, second / ms])
    share = fit.coefficient(product)[0] * first * second / ms
    return float(np.sqrt(((share - plane @ solve(plane, share).coefs) ** 2).mean()))


def find_unfitted_dependence(fit: Fit) -> Iterator[tuple[str, str, float]]:
    """A kind, another, and how much more each of the one costs for each of the other.

    This is the clearest product that is no term, as one below zero never is, if it matters.
    """
    if not (tests := _test_products(fit)):
        return
    product, (ms, error) = max(tests.items(), key=lambda test: abs(test[1][0]) / test[1][1])
    data, work = fit.problem.data, fit.work_by_kind()
    # The product's swing is the same for both, so it is the larger share of the smaller kind's.
    kind, other = sorted(product.pair, key=lambda name: work[name].std())
    swing = abs(ms) * np.std(data[kind]) * np.std(data[other])
    if abs(ms) > _CLEAR_Z * error and swing > _LEAST_CHANGE * work[kind].std():
        yield kind, other, ms
