"""`budget`, and the opening of the models that budgets and reports are made from."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from framecost.api.arguments import Model, Models, as_list, expand_glob, keywords_override_config
from framecost.budgets.sheet import (
    Budget,
    Scene,
    check_names,
    decide,
    judge_sheet,
    make_platforms,
    select_scenes,
)
from framecost.config import Budgeting, Config, settings_from
from framecost.errors import FramecostError, valid_text
from framecost.files import MODEL_FILE
from framecost.model.cost_model import CostModel, load

MAX_PLATFORMS = 16


@keywords_override_config
def budget(
    models: Models,
    counts: Scene | None = None,
    config: Config = None,
    *,
    fps: float | None = None,
    ms: float | None = None,
    platform_fps: Mapping[str, float] | None = None,
    reserve: float | str | None = None,
    percentile: float | str | None = None,
    scene: str | None = None,
    scenes: Mapping[str, Scene] | None = None,
    owners: Mapping[str, Mapping[str, Any]] | None = None,
    earlier: "Models | None" = None,
) -> Budget:
    """Say whether a scene fits a frame budget, and how many of each kind would.

    Args:
        models: One for each platform: models, files, globs, or the folder of `fit --by`.
        counts: The scene. Kinds that are left out follow the given ones.
        config: A YAML file, or a dict of its keys. The keywords override it.
        fps, ms: The target. Either replaces every target in the config.
        platform_fps: The targets of single platforms, as in `{"Switch": 30}`.
        reserve: What is kept back of the frame: ms, or a share such as `"10%"`.
        percentile: The share of frames that must fit (95), or `"mean"`.
        scene: The one of `scenes` to judge, with `counts` laid over it.
        scenes: Counts by scene name. Without `scene` or `counts`, all are judged.
        owners: By name, each with its `kinds` and its `allowance` in ms.
        earlier: Models of an earlier build, to show the change since.
    """
    options = settings_from(config).budgeting
    return judge_models(open_by_platform(models), counts or {}, earlier, options, assume=False)


def judge_models(
    models: Mapping[str, CostModel],
    counts: Scene,
    earlier: "Models | None",
    options: Budgeting,
    *,
    assume: bool,
) -> Budget:
    """`budget` for open models. With `assume`, a missing target is guessed and is no error."""
    scenes = select_scenes(options, counts, models.values())
    check_names(models, scenes, options)
    platforms = make_platforms(models, open_earlier(earlier, options), options, assume=assume)
    return decide(judge_sheet(platforms, scenes, options))


def open_earlier(given: "Models | None", options: Budgeting) -> dict[str, CostModel]:
    """The earlier build's models by platform: the given ones, else the config's, else none."""
    earlier = given or options.earlier
    return open_by_platform(earlier) if earlier else {}


def open_by_platform(models: Models) -> dict[str, CostModel]:
    """The models, named by the first of these that tells them apart: platform, config, path."""
    if isinstance(models, Mapping):
        _check_number(len(models))
        return {str(name): _open(model) for name, model in models.items()}
    found = [each for model in as_list(models) for each in _expand(model)]
    _check_number(len(found))
    opened = [_open(model) for model in found]
    platforms = [model.labels.get("platform", "") for model in opened]
    if len(opened) == 1:
        return {platforms[0]: opened[0]}
    configs = [model.labels.get("config", "") for model in opened]
    paths = [_path_parts(model) for model in found]
    for names in (
        platforms,
        [" ".join(pair).strip() for pair in zip(platforms, configs, strict=True)],
        *([valid_text("/".join(parts[-depth:])) for parts in paths] for depth in (1, 2, 3)),
    ):
        if all(names) and len(set(names)) == len(names):
            return dict(zip(names, opened, strict=True))
    return {f"model {number}": model for number, model in enumerate(opened, 1)}


def _check_number(models: int) -> None:
    if not 0 < models <= MAX_PLATFORMS:
        raise FramecostError(
            f"{models} models were given, and a budget takes 1 to {MAX_PLATFORMS}: one for each "
            "platform. Write one with: framecost fit CAPTURE -o DIR"
        )


def _open(model: Model) -> CostModel:
    return model if isinstance(model, CostModel) else load(model)


def _expand(model: Model) -> list[Model]:
    """What a glob matches, or the models in a folder that `fit --by` wrote."""
    if isinstance(model, CostModel):
        return [model]
    if Path(model).is_dir() and not Path(model, MODEL_FILE).exists():
        return [*sorted(Path(model).glob(f"*/{MODEL_FILE}"))] or [model]
    return [*expand_glob(model)] or [model]


def _path_parts(model: Model) -> tuple[str, ...]:
    if isinstance(model, CostModel):
        return ()
    path = Path(model).resolve()
    if path.name == MODEL_FILE:
        return path.parent.parts[1:]
    return (*path.parent.parts[1:], path.name.removesuffix(".json"))
