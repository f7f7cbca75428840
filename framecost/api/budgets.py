"""`budget`."""

from collections.abc import Mapping
from typing import Any

from framecost.api.arguments import Models, StrPath, keywords_override_config
from framecost.api.assets import apply_files
from framecost.api.models import open_by_platform
from framecost.budgets.advice import Budget, advise, decide
from framecost.budgets.sheet import Scene, judge_models
from framecost.config import Budgeting, Config, settings_from
from framecost.model.cost_model import CostModel


@keywords_override_config
def budget(
    models: Models,
    counts: Scene | None = None,
    config: Config = None,
    *,
    fps: float | None = None,
    ms: float | None = None,
    platform_fps: Mapping[str, float] | None = None,
    memory: str | Mapping[str, str] | None = None,
    platform_memory: Mapping[str, str | Mapping[str, str]] | None = None,
    reserve: float | str | None = None,
    percentile: float | str | None = None,
    scene: str | None = None,
    scenes: Mapping[str, Scene] | None = None,
    platform_scenes: Mapping[str, Mapping[str, Scene]] | None = None,
    owners: Mapping[str, Mapping[str, Any]] | None = None,
    floors: Mapping[str, float | str] | None = None,
    priorities: Mapping[str, float] | None = None,
    earlier: "Models | None" = None,
    assets: StrPath | None = None,
    decimal: str | None = None,
) -> Budget:
    """Say whether a scene fits a frame budget, how many of each kind would, and what to cut.

    Args:
        models: One for each platform: models, files, globs, or the folder of `fit --by`.
        counts: The scene. Kinds that are left out follow the given ones. With no scene at
            all, the play is judged as it was recorded.
        config: A YAML file, or a dict of its keys. The keywords override it.
        fps, ms: The target. Either replaces every target in the config. By default it is the
            capture's own target or cap.
        platform_fps: The targets of single platforms, as in `{"Switch": 30}`.
        memory: The most memory, as in `"512 MB"`, or by column: `{"heap_mb": "512 MB"}`.
        platform_memory: The same for single platforms, as in `{"Switch": "3 GB"}`.
        reserve: What is kept back of the frame: ms, or a share such as `"10%"`.
        percentile: The share of frames that must fit (95), or `"mean"`.
        scene: The one of `scenes`, or a file of kinds and counts. `counts` are laid over it.
        scenes: Counts by scene name. Without `scene` or `counts`, all are judged.
        platform_scenes: By platform, counts to lay over those scenes.
        owners: By name, each with its `kinds`, `timers`, `groups` or `overhead`, and its
            `allowance` in ms or as a share of the budget, such as `"20%"`.
        floors: By kind, the count, or the share such as `"50%"`, that a cut must leave.
        priorities: By kind, a number (0). Lower ones are cut to their floors first.
        earlier: Models of an earlier build, to show the change since.
        assets: A catalogue with assets that are newer than the models, or have changed since.
        decimal: `"point"` or `"comma"`, where 1,234 in those files could be read both ways.
    """
    named, settings = apply_files(open_by_platform(models), settings_from(config))
    options = settings.budgeting
    before = open_earlier(earlier, options)
    platforms, sheet = judge_models(named, counts or {}, before, options, assume=False)
    return decide(platforms, advise(platforms, sheet, options), options)


def open_earlier(given: "Models | None", options: Budgeting) -> dict[str, CostModel]:
    """The earlier build's models by platform: the given ones, else the config's, else none."""
    earlier = given or options.earlier
    return open_by_platform(earlier) if earlier else {}
