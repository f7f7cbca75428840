"""Every scene on every platform. The weakest decides."""

from collections.abc import Collection, Mapping
from math import inf
from typing import TYPE_CHECKING

import msgspec

from framecost.budgets.limits import MaxCount, least_of, trust_in
from framecost.budgets.owners import check_owners
from framecost.budgets.scene import Platform, SceneBudget, judge
from framecost.budgets.target import SEVERITY, target_of
from framecost.config.budgeting import Budgeting
from framecost.errors import FramecostError, nearest
from framecost.model.cost_model import CostModel
from framecost.model.prediction import given_counts, kind_named

if TYPE_CHECKING:
    import pandas as pd

TYPICAL = "typical scene"
GIVEN = "given scene"

Scene = Mapping[str, float | str]


class Budget(SceneBudget, frozen=True):
    """The scene and platform that decide, with `max_counts` that hold on every platform."""

    sheet: list[SceneBudget]
    """Each scene on each platform."""

    def to_frame(self) -> "pd.DataFrame":
        """The sheet, indexed by scene and platform."""
        import pandas as pd

        columns = ["scene", "platform", "verdict", "budget_ms", "ms", "low", "high"]
        columns += ["headroom_ms", "bottleneck", "extrapolated"]
        rows = [[getattr(cell, column) for column in columns] for cell in self.sheet]
        return pd.DataFrame(rows, columns=columns).set_index(["scene", "platform"])

    def __repr__(self) -> str:
        return f"<Budget: {self.verdict}, {self.scene} takes {self.ms} of {self.budget_ms} ms>"


def _kind_or_none(model: CostModel, name: str) -> str | None:
    try:
        return kind_named(model, name)
    except FramecostError:
        return None


def scenes_of(options: Budgeting, counts: Scene, models: Collection[CostModel]) -> dict[str, Scene]:
    """The named scene with these counts laid over it; else the counts; else all that are named."""
    if options.scene is None:
        return {GIVEN: counts} if counts else {**options.scenes} or {TYPICAL: {}}
    names = [name for name in options.scenes if name.casefold() == options.scene.casefold()]
    if not names:
        hint = nearest(options.scene, options.scenes) if options.scenes else "Give one with -c."
        raise FramecostError(f"the config has no scene '{options.scene}'. {hint}")
    name = options.scene if options.scene in names else names[0]

    def meant(written: str) -> str:
        return next(filter(None, (_kind_or_none(model, written) for model in models)), written)

    replaced = set(map(meant, counts))
    kept = {kind: n for kind, n in options.scenes[name].items() if meant(kind) not in replaced}
    return {name: {**kept, **counts}}


def check_names(
    models: Mapping[str, CostModel], scenes: Mapping[str, Scene], options: Budgeting
) -> None:
    """Refuse a kind, a thread or a platform that none of the models knows: it is a slip."""
    kinds = [kind for model in models.values() for kind in model.counts]
    for scene, counts in scenes.items():
        for name in counts:
            if not any(_kind_or_none(model, name) for model in models.values()):
                place = "" if scene == GIVEN else f"scene '{scene}': "
                hint = nearest(name, kinds)
                raise FramecostError(f"{place}the model has no count '{name}'. {hint}")
    check_owners(options.owners, models.values())
    # One model may be just one of the platforms that a shared config lists.
    for name in options.platform_fps if len(models) > 1 else []:
        if name.casefold() not in map(str.casefold, models):
            hint = nearest(name, models)
            raise FramecostError(f"platform_fps: no model is named '{name}'. {hint}")


def platforms_of(
    models: Mapping[str, CostModel],
    earlier: Mapping[str, CostModel],
    options: Budgeting,
    *,
    assume: bool,
) -> list[Platform]:
    """Each model with its target, and with the earlier model of the same name."""
    if len(models) == len(earlier) == 1:
        earlier = dict(zip(models, earlier.values(), strict=True))
    elif earlier and not earlier.keys() & models.keys():
        name = next(iter(earlier))
        raise FramecostError(
            f"the earlier model '{name}' is of none of these platforms. {nearest(name, models)} "
            "Name them when you fit, with --label platform=NAME."
        )
    return [
        Platform(
            name,
            model,
            target_of(name, model, options, assume=assume),
            trust_in(model),
            earlier.get(name),
        )
        for name, model in models.items()
    ]


def judged(
    platforms: list[Platform], scenes: Mapping[str, Scene], options: Budgeting
) -> list[SceneBudget]:
    """Each scene on each platform."""
    sheet = []
    for scene, counts in scenes.items():
        for platform in platforms:
            own = {name: n for name, n in counts.items() if _kind_or_none(platform.model, name)}
            missing = [
                name for name in counts if name not in own and counts[name] not in (0, "0", "0.0")
            ]
            try:
                given = given_counts(platform.model, own)
            except FramecostError as error:
                raise FramecostError(
                    f"scene '{scene}': " * (scene != GIVEN) + str(error)
                ) from error
            sheet.append(judge(platform, scene, given, missing, options))
    return sheet


def weakness(cell: SceneBudget) -> tuple[int, int, float]:
    """Orders by verdict, and then by the share of the budget that is taken."""
    load = inf if cell.ms is None else cell.ms / cell.budget_ms
    return SEVERITY[cell.verdict], SEVERITY[cell.frame_verdict], load


def decided(sheet: list[SceneBudget]) -> Budget:
    """The sheet under its weakest verdict."""
    weakest = max(sheet, key=weakness)
    rivals = [cell.max_counts for cell in sheet if cell.scene == weakest.scene]
    uncounted = MaxCount(note="not counted on every platform")
    limits = {
        name: least_of([each.get(name, uncounted) for each in rivals])
        for name in weakest.max_counts
    }
    everywhere = msgspec.structs.replace(weakest, max_counts=limits)
    return Budget(**msgspec.structs.asdict(everywhere), sheet=sheet)
