"""What each kind of entity costs in a frame, from a game engine's capture logs."""

from importlib import import_module

__version__ = "0.2.0"

TYPE_CHECKING = False  # Importing it from typing would lengthen the start-up.
if TYPE_CHECKING:
    from framecost.api.assets import price as price
    from framecost.api.budgets import budget as budget
    from framecost.api.experiments import plan as plan
    from framecost.api.experiments import write_recorder as write_recorder
    from framecost.api.fitting import fit as fit
    from framecost.api.fitting import inspect as inspect
    from framecost.api.gate import accept as accept
    from framecost.api.gate import compare as compare
    from framecost.api.gate import history as history
    from framecost.api.models import load as load
    from framecost.api.reporting import report as report
    from framecost.errors import FramecostError as FramecostError
    from framecost.errors import FramecostWarning as FramecostWarning
    from framecost.model.cost_model import CostModel as CostModel

# Each name is imported on first use, so that a game that only records loads no numerics.
_MODULE_OF = {
    "CostModel": "model.cost_model",
    "FramecostError": "errors",
    "FramecostWarning": "errors",
    "accept": "api.gate",
    "budget": "api.budgets",
    "compare": "api.gate",
    "fit": "api.fitting",
    "history": "api.gate",
    "inspect": "api.fitting",
    "load": "api.models",
    "plan": "api.experiments",
    "price": "api.assets",
    "report": "api.reporting",
    "write_recorder": "api.experiments",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'framecost' has no attribute '{name}'")
    return getattr(import_module(f"framecost.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
