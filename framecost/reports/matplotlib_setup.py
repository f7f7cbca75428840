"""Imports matplotlib whatever `MPLBACKEND` holds. Import this before any module that plots.

matplotlib refuses to load if that variable names a backend that is not installed, as when Jupyter
starts a program from another environment. framecost saves figures without any backend.
"""

import os
import sys
from contextlib import suppress

if "matplotlib" not in sys.modules and (_backend := os.environ.pop("MPLBACKEND", "")):
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = _backend
    # The caller's own plots still get it.
    with suppress(ValueError):
        matplotlib.rcParams["backend"] = _backend
