"""The fits that a user would write with statsmodels, set beside framecost's."""

import warnings

import numpy as np
import statsmodels.api as sm

PEERS = ("OLS", "RLM", "GLSAR")


def peer_costs(peer, capture, kinds):
    """Each kind's cost, and the ends of its 95% interval, as three arrays."""
    design = sm.add_constant(capture[kinds].to_numpy(float))
    ms = capture["ms"].to_numpy()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if peer == "OLS":
            fit = sm.OLS(ms, design).fit()
        elif peer == "RLM":
            fit = sm.RLM(ms, design, M=sm.robust.norms.TukeyBiweight()).fit()
        else:
            fit = sm.GLSAR(ms, design, rho=8).iterative_fit(maxiter=5)
    return np.array([fit.params[1:], *fit.conf_int()[1:].T])


def own_costs(model, kinds, channel=None):
    """The same from a framecost model; NaN for a cost that it calls unknown."""
    costs = [model.channels[channel or model.time].costs[kind] for kind in kinds]
    return np.array([[cost.ms, cost.low, cost.high] for cost in costs], float).T
