"""`budget`, and the opening of the models that budgets and reports are made from."""

import glob
from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeAlias

import msgspec

from framecost.budgets.sheet import (
    Budget,
    Scene,
    check_names,
    decided,
    judged,
    platforms_of,
    scenes_of,
)
from framecost.config import Config, Settings, settings_from
from framecost.errors import FramecostError
from framecost.model.cost_model import CostModel, load

Model: TypeAlias = CostModel | str | PathLike[str]
Models: TypeAlias = Model | Sequence[Model] | Mapping[str, Model]

MAX_PLATFORMS = 16


def budget(
    models: Models,
    counts: Scene | None = None,
    config: Config = None,
    *,
    earlier: Models | None = None,
    **options: Any,
) -> Budget:
    """Judge a scene, or all of the config's, on one model or on one for each platform.

    Options are named as the config's keys are: `fps` or `ms`, `reserve`, `percentile`, `scene`,
    `scenes` and `owners`. Counts that are left out follow the given ones.
    """
    budgeting = budget_settings(config, **options).budgeting
    named = named_models(models)
    scenes = scenes_of(budgeting, counts or {}, named.values())
    check_names(named, scenes, budgeting)
    before = earlier or budgeting.earlier
    platforms = platforms_of(named, named_models(before) if before else {}, budgeting, assume=False)
    return decided(judged(platforms, scenes, budgeting))


def budget_settings(config: Config, **options: Any) -> Settings:
    """The settings, in which a target among the options replaces every one of the config's."""
    settings = settings_from(config)
    if options.get("fps") is not None or options.get("ms") is not None:
        bare = msgspec.structs.replace(settings.budgeting, fps=None, ms=None, platform_fps={})
        settings = msgspec.structs.replace(settings, budgeting=bare)
    return settings_from(settings, **options)


def named_models(models: Models) -> dict[str, CostModel]:
    """The models under the first of these that tells them apart: platform, build config, path."""
    if isinstance(models, Mapping):
        _check_number(len(models))
        return {str(name): _opened(model) for name, model in models.items()}
    given = [models] if isinstance(models, CostModel | str | PathLike) else models
    found = [each for model in given for each in _expanded(model)]
    _check_number(len(found))
    opened = [_opened(model) for model in found]
    platforms = [model.labels.get("platform", "") for model in opened]
    if len(opened) == 1:
        return {platforms[0]: opened[0]}
    configs = [model.labels.get("config", "") for model in opened]
    places = [_places(model) for model in found]
    for names in (
        platforms,
        [" ".join(pair).strip() for pair in zip(platforms, configs, strict=True)],
        *(["/".join(place[-depth:]) for place in places] for depth in (1, 2, 3)),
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


def _opened(model: Model) -> CostModel:
    return model if isinstance(model, CostModel) else load(model)


def _expanded(model: Model) -> Sequence[Model]:
    """What a glob matches, or the models in a folder that `fit --by` wrote."""
    if isinstance(model, CostModel):
        return [model]
    path = Path(model)
    if path.is_dir() and not (path / "model.json").exists():
        return sorted(path.glob("*/model.json")) or [path]
    return [path] if path.exists() else sorted(glob.glob(fspath(model))) or [path]  # noqa: PTH207


def _places(model: Model) -> tuple[str, ...]:
    if isinstance(model, CostModel):
        return ()
    path = Path(model).resolve()
    if path.name == "model.json":
        return path.parent.parts[1:]
    return (*path.parent.parts[1:], path.name.removesuffix(".json"))
