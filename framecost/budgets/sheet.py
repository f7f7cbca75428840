"""Every scene on every platform. The weakest decides."""

from collections.abc import Callable, Collection, Mapping
from math import inf

from framecost import names
from framecost.budgets.limits import find_support
from framecost.budgets.memory import check_limits
from framecost.budgets.owners import check_owners, list_allowances
from framecost.budgets.scene import Platform, SceneBudget, judge_scene
from framecost.budgets.target import SEVERITY, choose_target
from framecost.config.budgeting import Budgeting
from framecost.errors import FramecostError, nearest
from framecost.model.cost_model import CostModel
from framecost.model.prediction import find_kind, parse_count, parse_counts
from framecost.model.shares import add_sums

RECORDED = "recorded play"
TYPICAL = "typical scene"
GIVEN = "given scene"

Scene = Mapping[str, float | str]
Scenes = Mapping[str, Mapping[str, Scene]]
"""By platform, and then by name."""


def select_scenes(
    options: Budgeting, counts: Scene, models: Collection[CostModel], platform: str = ""
) -> dict[str, Scene]:
    """A platform's scenes: the named one with these counts laid over it; else the counts; else all
    that are named; else the play as it was recorded."""

    def meant(written: str) -> str:
        return next(filter(None, (find_kind(model, written) for model in models)), written)

    def overlay(scene: Scene, changes: Scene) -> Scene:
        replaced = set(map(meant, changes))
        return {**{k: n for k, n in scene.items() if meant(k) not in replaced}, **changes}

    scenes: dict[str, Scene] = {**options.scenes}
    own = names.same(platform, options.platform_scenes)
    for written, changes in (options.platform_scenes[own] if own is not None else {}).items():
        name = names.same(written, scenes) or written
        scenes[name] = overlay(scenes.get(name, {}), changes)
    if options.scene is None:
        return {GIVEN: counts} if counts else scenes or {RECORDED: {}}
    every = [*options.scenes, *(n for each in options.platform_scenes.values() for n in each)]
    if (chosen := names.same(options.scene, every)) is None:
        hint = nearest(options.scene, every) if every else "Give one with -c."
        raise FramecostError(f"the config has no scene '{options.scene}'. {hint}")
    if chosen not in scenes and len(models) == 1:
        raise FramecostError(f"scene '{chosen}' is only another platform's. Give that one's model.")
    return {chosen: overlay(scenes[chosen], counts)} if chosen in scenes else {}


def _select_kinds(model: CostModel, pattern: str) -> list[str]:
    return names.select(pattern, add_sums(model.shares, model.typical), model.aliases)


def check_names(
    models: Mapping[str, CostModel], scenes: Scenes, options: Budgeting, *, every: bool
) -> None:
    """Refuse a kind or a thread that none of the models knows: it is a slip.

    So is a platform, if the models are those of `every` platform.
    """

    def require(name: str, place: str, find: Callable[[CostModel, str], object]) -> None:
        if not any(find(model, name) for model in models.values()):
            hint = nearest(name, [kind for model in models.values() for kind in model.counts])
            raise FramecostError(f"{place}the model has no count '{name}'. {hint}")

    for scene, counts in (each for own in scenes.values() for each in own.items()):
        for name in counts:
            require(name, f"scene '{scene}': " * (scene != GIVEN), find_kind)
    for key in ("floors", "priorities"):
        for pattern in getattr(options, key):
            require(pattern, f"{key}: ", _select_kinds)
    check_owners(options.owners, models.values())
    check_limits(models, options)
    keys = "platform_fps", "platform_memory", "platform_scenes"
    platforms = [(key, name) for key in keys for name in getattr(options, key)]
    for owner, its in options.owners.items():
        platforms += [(f"owner '{owner}'", name) for name in its.platform_allowance]
    for place, name in platforms if every else ():
        if names.same(name, models) is None:
            raise FramecostError(f"{place}: no model is named '{name}'. {nearest(name, models)}")


def make_platforms(
    models: Mapping[str, CostModel],
    earlier: Mapping[str, CostModel],
    options: Budgeting,
    *,
    assume: bool,
) -> dict[str, Platform]:
    """Each model with its target, and with the earlier model of the same name."""
    if len(models) == len(earlier) == 1:
        earlier = dict(zip(models, earlier.values(), strict=True))
    elif earlier and not earlier.keys() & models.keys():
        name = next(iter(earlier))
        raise FramecostError(
            f"the earlier model '{name}' is of none of these platforms. {nearest(name, models)} "
            "Name them when you fit, with --label platform=NAME."
        )

    def make(name: str, model: CostModel, before: CostModel | None) -> Platform:
        support = find_support(model)
        floors, priorities = options.least_counts.items(), options.priorities.items()
        return Platform(
            name,
            model,
            choose_target(name, models[name], options, assume=assume),
            support,
            list(list_allowances(options.owners, name, model, support)),
            {kind: least for each, least in floors for kind in _select_kinds(model, each)},
            {kind: rank for each, rank in priorities for kind in _select_kinds(model, each)},
            make(name, before, None) if before else None,
        )

    return {name: make(name, model, earlier.get(name)) for name, model in models.items()}


def judge_sheet(
    platforms: Mapping[str, Platform], scenes: Scenes, options: Budgeting
) -> list[SceneBudget]:
    """Each scene on each platform that has it."""
    sheet = []
    for scene in dict.fromkeys(name for own in scenes.values() for name in own):
        for platform in (each for name, each in platforms.items() if scene in scenes[name]):
            counts = scenes[platform.name][scene]
            own = {name: n for name, n in counts.items() if find_kind(platform.model, name)}
            try:
                given = parse_counts(platform.model, own)
                lacking = {k: parse_count(k, n) for k, n in counts.items() if k not in own}
            except FramecostError as error:
                raise FramecostError(
                    f"scene '{scene}': " * (scene != GIVEN) + str(error)
                ) from error
            missing = {name: count for name, count in lacking.items() if count}
            as_played = scene == RECORDED and not counts
            sheet.append(
                judge_scene(platform, scene, None if as_played else given, missing, options)
            )
    return sheet


def judge_models(
    models: Mapping[str, CostModel],
    counts: Scene,
    earlier: Mapping[str, CostModel],
    options: Budgeting,
    *,
    assume: bool,
) -> tuple[dict[str, Platform], list[SceneBudget]]:
    """The platforms and their sheet. With `assume`, a target that nothing tells is guessed."""
    scenes = {name: select_scenes(options, counts, models.values(), name) for name in models}
    # One model may be just one of the platforms that a shared config lists.
    check_names(models, scenes, options, every=len(models) > 1)
    platforms = make_platforms(models, earlier, options, assume=assume)
    judged = {name: each for name, each in platforms.items() if scenes[name]}
    return judged, judge_sheet(judged, scenes, options)


def weakness(cell: SceneBudget) -> tuple[int, int, float]:
    """Orders by verdict, and then by the share of the budget that is taken."""
    load = inf if cell.ms is None else cell.ms / cell.budget_ms
    return SEVERITY[cell.verdict], SEVERITY[cell.frame_verdict], load
