"""What a scene takes in the maps where some kind costs more than in the busiest."""

from collections.abc import Iterator

from framecost.errors import listed
from framecost.findings import Finding
from framecost.model.cost_model import CostModel
from framecost.model.prediction import Prediction
from framecost.model.work import Work
from framecost.units import duration


def check_places(model: CostModel, steady: Prediction, budget_ms: float) -> Iterator[Finding]:
    """Objects to a scene whose steady frame would not fit in such a map."""
    for name in model.threads:
        for segment in (s for s in model.channels[name].results.runs.segments if s.costs):
            own_ms = float(Work.at(model, steady.counts, name).steady.ms[0]) + model.gap_ms
            if own_ms <= budget_ms < (ms := own_ms + segment.extra_at(steady.counts)):
                message = (
                    f"In {segment.title}, where {listed(segment.costs)} cost otherwise, this scene "
                    f"takes about {duration(ms)}. To budget for one map, fit only that."
                )
                yield Finding("places", message, tuple(segment.costs), name)
