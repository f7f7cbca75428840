"""What a frame may take, and the verdict on a time against it."""

from collections.abc import Iterable
from typing import Literal

import msgspec

from framecost import names
from framecost.config.budgeting import Budgeting
from framecost.errors import FramecostError
from framecost.model.cost_model import CostModel
from framecost.model.effects import Estimate
from framecost.units import duration

Verdict = Literal["fits", "unsure", "over"]
SEVERITY: dict[Verdict, int] = {"fits": 0, "unsure": 1, "over": 2}
_USUAL_FPS, _GUESSED = 60.0, "a common rate"
ROUNDING = 1 + 1e-9
"""A time may be this many times the budget and still meet it."""


class Target(msgspec.Struct, frozen=True):
    """A frame's length, and how much of it is kept back."""

    frame_ms: float
    reserve_ms: float
    assumed: str | None = None
    """Where the length came from, if the user gave none."""

    @property
    def budget_ms(self) -> float:
        """What is left to spend."""
        return self.frame_ms - self.reserve_ms


def choose_target(platform: str, model: CostModel, options: Budgeting, *, assume: bool) -> Target:
    """A platform's target. If none is given it is the capture's own, or with `assume` 60 fps."""
    if options.fps and options.ms:
        raise FramecostError("the target is given both as fps and as ms. Give one of them.")
    own = names.same(platform, options.platform_fps)
    fps = options.fps if own is None else options.platform_fps[own]
    frame_ms, assumed = 1000 / fps if fps else options.ms, None
    if frame_ms is None:
        frame_ms, assumed = _likely_target(model)
        if assumed == _GUESSED and not assume:
            raise FramecostError(
                "a budget needs a target. Add --fps 60 or --ms 16.6, or 'fps: 60' to the config."
            )
    reserve_ms = options.reserve_ms(frame_ms)
    if reserve_ms >= frame_ms:
        raise FramecostError(
            f"a reserve of {duration(reserve_ms)} leaves nothing of a {duration(frame_ms)} frame. "
            "Give less, or a share such as 10%."
        )
    return Target(frame_ms, reserve_ms, assumed)


def _likely_target(model: CostModel) -> tuple[float, str]:
    stated = model.labels.get("targetframerate", "")
    if stated.isdecimal() and 0 < int(stated[:6]) <= 1000:
        return 1000 / int(stated), "the capture's own target"
    if cap := model.frame.cap:
        return 1000 / max(round(1000 / cap.ms), 1), "the capture's frame cap"
    return 1000 / _USUAL_FPS, _GUESSED


def judge_time(time: Estimate, budget_ms: float, *, supported: bool = True) -> Verdict:
    """Fits or over only where the whole interval says so. Only a `supported` time can fit."""
    if time.low is not None and time.low > budget_ms * ROUNDING:
        return "over"
    if supported and time.high is not None and time.high <= budget_ms * ROUNDING:
        return "fits"
    return "unsure"


def worst_verdict(verdicts: Iterable[Verdict]) -> Verdict:
    """Over before unsure, and unsure before fits."""
    return max(verdicts, key=SEVERITY.__getitem__)
