"""Draw calls and the like: what they do apart from the counts is the camera's doing."""

from dataclasses import dataclass, replace

import numpy as np

from framecost.config.fitting import Fitting
from framecost.fitting.problem import Fit, Problem, solved
from framecost.names import OVERHEAD
from framecost.regression import Floats


@dataclass(frozen=True, slots=True)
class CameraLoad:
    """A load less what the entities bring with them."""

    key: tuple[str, str]
    residual: Floats
    """One value for each of the pool's blocks."""
    root: dict[str, Floats]
    """The uncertainty of how much each kind brings, as rows of a covariance's root."""

    def doubts(self, fit: Fit) -> Floats | None:
        """That uncertainty as it passes into a fit's coefficients."""
        if self.key not in fit.problem.nuisances:
            return None
        places = fit.problem.columns()
        width = len(fit.solution.coefficients) - len(fit.problem.nuisances)
        doubts = np.zeros((width, len(self.root[OVERHEAD])))
        for name, row in self.root.items():
            if name == OVERHEAD or fit.problem.laws[name].name in ("linear", "quadratic", "knee"):
                doubts[places[name][0]] = row * fit.nuisance(self.key)[0]
        return doubts


def camera_load(problem: Problem, name: str, load: Floats) -> CameraLoad | None:
    """The part of a load that the counts do not explain, unless there is none."""
    if not (np.isfinite(load).all() and load.min() >= 0 and np.ptp(load)):
        return None
    # Lifted, because the estimator's errors are relative and a load may be near zero.
    lifted = replace(problem.runs, ms=load + 3 * load.mean())
    fit = solved(replace(problem, runs=lifted, fitting=Fitting(), nuisances={}))
    residual = lifted.ms - fit.fitted_ms
    if residual.std() < 0.005 * load.mean():
        return None
    root = dict(zip([OVERHEAD, *problem.laws], fit.solution.root, strict=True))
    return CameraLoad(("load", name), residual, root)
