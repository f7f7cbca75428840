"""Steps in a cost that only some of the runs could tell from a slow spell."""

from framecost.frames.reduction import Reason
from framecost.gate.reference import Side, channel_in, moving_name
from framecost.model.cost_model import CostModel
from framecost.model.laws.base import Law
from framecost.model.laws.standard import Linear, Step

_FEW_FRAMES = 0.02


def law_in(model: CostModel, channel: str, kind: str) -> Law:
    """A kind's growth law; a line where the model has no cost for it."""
    name, own = channel_in(model, channel), moving_name(model, kind)
    term = model.channels[name].results.counted.get(own) if name and own else None
    return term.law if term else Linear()


def is_step_disputed(models: Side, channel: str, kind: str, *, heavy: bool = True) -> bool:
    """Whether some runs have a step, and another may have taken it for a spell or a map.

    That is what becomes of a step that is seldom crossed. Unless the `heavy` side of the step is in
    question, a few slow frames cast no doubt.
    """
    least = 0 if heavy else _FEW_FRAMES
    smooth = [model for model in models if not isinstance(law_in(model, channel, kind), Step)]
    return len(smooth) < len(models) and any(
        model.frames.left_out.get(Reason.SLOW_SPELL.label, 0) > least * model.frames.used
        or model.frame.stretches
        for model in smooth
    )
