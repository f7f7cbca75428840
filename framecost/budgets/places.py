"""What a scene takes in maps where a kind costs more, and in slow spells with still counts."""

from collections.abc import Iterator

from framecost.errors import listed
from framecost.findings import Finding
from framecost.model.cost_model import CostModel
from framecost.model.prediction import Prediction
from framecost.model.waiting import is_display_rate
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


def check_pauses(
    model: CostModel, steady: Prediction, share: float, budget_ms: float
) -> Iterator[Finding]:
    """Objects to a scene that would not fit in slow pauses that hold this share of the frames.

    Only a display's rate shows that such a spell is a menu, and no turn of the enemy's.
    """
    for name in model.threads:
        own_ms = float(Work.at(model, steady.counts, name).steady.ms[0]) + model.gap_ms
        slow = [
            each
            for each in model.channels[name].stretches
            if each.idle and each.ms and not is_display_rate(each.ms)
            if own_ms <= budget_ms < own_ms + each.extra_ms
        ]
        if (frames := sum(each.frames for each in slow)) > share * model.frames.used:
            extra_ms = sum(each.extra_ms * each.frames for each in slow) / frames
            message = (
                f"In {frames / model.frames.used:.0%} of the frames the counts stood still and a "
                f"frame took {duration(extra_ms)} more, which would put this scene over. If those "
                "are pauses, log a column named paused. If not, count what works in them."
            )
            yield Finding("pauses", message, channel=name)
